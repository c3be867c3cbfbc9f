//! A patch once it has been read: its files, and what becomes of each.

use bstr::ByteSlice;
use bytes::Bytes;

use super::binary::BinaryPatch;
use super::hunk::Hunk;
use super::prefixes::NamePrefixes;
use crate::diagnostic::{Diagnostic, Result};
use crate::text::line_end::LineEnd;
use crate::text::lines;
use crate::tree::{Mode, TreePath};

/// The content of one patch file, which may be a mailbox of several commits.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The name of the patch file, for messages.
    pub(super) name: String,
    /// The text before the first file: mail headers, a message, DEP-3 fields.
    pub header: Bytes,
    /// The same text of each later message of a mailbox.
    pub later_headers: Vec<Bytes>,
    /// The lines that `git format-patch` puts below the diff, with its version.
    pub signature: Bytes,
    /// What `strip` has taken off its names, if that can be written again.
    pub prefixes: Option<NamePrefixes>,
    pub(super) files: Vec<FilePatch>,
    /// Signs that the patch does not say all that its author meant. Other tools pass over them.
    pub(super) doubts: Vec<DamageSign>,
}

/// A sign that a patch is damaged or incomplete.
#[derive(Clone, Debug)]
pub struct DamageSign {
    pub diagnostic: Diagnostic,
    /// Whether it is a notice of diff's in another language than English. A lock of format 1 may
    /// have been written in spite of one.
    pub is_translated: bool,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// For each of its files, the lines of its hunks before and after it, with their context.
    pub fn sides(&self) -> impl Iterator<Item = (&TreePath, [Vec<&[u8]>; 2])> {
        self.files.iter().filter_map(|file| {
            let old = file.hunks.iter().flat_map(|it| lines::split(&it.old.text));
            let new = file.hunks.iter().flat_map(|it| lines::split(&it.new.text));
            Some((
                file.new.as_ref().or(file.old.as_ref())?,
                [old.collect(), new.collect()],
            ))
        })
    }

    /// Every path that the patch mentions.
    pub fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.files
            .iter()
            .flat_map(|file| file.old.iter().chain(&file.new))
    }

    /// The text of this patch with another diff. A mailbox becomes one mail, with all its messages.
    pub fn text_around(&self, diff: &[u8]) -> Vec<u8> {
        // What follows a line of three dashes is no part of a mail's message.
        let end_of_message =
            |header: &[u8]| header.find("\n---\n").map_or(header.len(), |it| it + 1);

        let header = LineEnd::Lf.convert(&self.header);
        let (message, rest) = header.split_at(end_of_message(&header));
        let mut text = message.to_vec();
        for later in &self.later_headers {
            let later = LineEnd::Lf.convert(later);
            let message = &later[..end_of_message(&later)];
            // Its first line would start another mail.
            text.push(b'\n');
            text.extend(message.lines_with_terminator().skip(1).flatten());
        }
        [&text, rest, diff, &LineEnd::Lf.convert(&self.signature)].concat()
    }

    /// Whether it has a binary file or a symbolic link, which not every tool can apply.
    pub fn needs_git(&self) -> bool {
        let mut files = self.files.iter();
        files.any(|file| file.binary.is_some() || file.mode == Some(Mode::Link))
    }

    /// Puts a folder in front of every path.
    pub fn move_into(&mut self, folder: &TreePath) -> Result<()> {
        for file in &mut self.files {
            let names = [&mut file.old, &mut file.new, &mut file.truncated_name];
            for path in names.into_iter().flatten() {
                *path = TreePath::new(&format!("{folder}/{path}"))?;
            }
        }
        Ok(())
    }

    /// The patch as it would be if no hunk's header named a function.
    pub fn without_headings(&self) -> Self {
        let mut patch = self.clone();
        for hunk in patch.files.iter_mut().flat_map(|file| &mut file.hunks) {
            hunk.heading.clear();
        }
        patch
    }

    /// The patch with only these of its files, by their positions in it.
    pub fn only(&self, positions: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            header: self.header.clone(),
            later_headers: self.later_headers.clone(),
            signature: self.signature.clone(),
            prefixes: self.prefixes.clone(),
            files: positions.iter().map(|at| self.files[*at].clone()).collect(),
            doubts: self.doubts.clone(),
        }
    }
}

/// The part of a patch that changes one file.
#[derive(Clone, Debug, Default)]
pub struct FilePatch {
    /// The line of the patch file, from 1, at which this part starts.
    pub line: usize,
    /// The number of the mailbox's message, or of the log's commit, that holds this part.
    pub message: usize,
    /// The old path, unless the file is created.
    pub old: Option<TreePath>,
    /// The new path, unless the file is deleted.
    pub new: Option<TreePath>,
    /// The new path as GNU patch reads it: without a tab after it, it stops at the first space.
    pub truncated_name: Option<TreePath>,
    pub relation: Relation,
    /// The new mode, if the patch sets one.
    pub mode: Option<Mode>,
    pub index: Option<IndexLine>,
    pub hunks: Vec<Hunk>,
    pub binary: Option<BinaryPatch>,
    /// Whether the patch ends here without a newline. An editor may have dropped that, or a
    /// download may have broken off.
    pub may_be_cut: bool,
}

/// How a file's new path relates to its old one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Relation {
    /// Both names stand for one file, as `x.orig` and `x` do.
    #[default]
    Same,
    Rename,
    Copy,
}

/// Git's ids for the old and the new content of a file. They are usually abbreviated.
#[derive(Clone, Debug)]
pub struct IndexLine {
    pub old_id: String,
    pub new_id: String,
}
