//! Diffs as git, diff, quilt and svn write them.

mod apply;
mod binary;
mod context;
mod headers;
mod hunk;
mod mail;
mod parse;
mod place;
mod splice;
#[cfg(test)]
mod tests;
mod write;

use bytes::Bytes;

pub use self::apply::Strictness;
pub use self::write::{hunk_header, line_counts, write, write_hunks};
use crate::diagnostic::Diagnostic;
use crate::tree::{Mode, TreePath};

#[derive(Clone, Debug)]
pub struct Patch {
    /// The file that it came from, for messages.
    name: String,
    /// What stands before the first file: mail headers, a message, DEP-3 fields.
    pub header: Bytes,
    files: Vec<FilePatch>,
    /// Signs that the patch does not say all that its author meant. Other tools pass over them.
    doubts: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Relation {
    /// Both names stand for one file, as `x.orig` and `x` do.
    #[default]
    Same,
    Rename,
    Copy,
}

#[derive(Clone, Debug, Default)]
struct FilePatch {
    line: usize,
    /// Which message of a mailbox holds it.
    message: usize,
    /// None for a file that is created.
    old: Option<TreePath>,
    /// None for a file that is deleted.
    new: Option<TreePath>,
    /// What GNU patch takes for the new name: without a tab after it, it stops at the first space.
    cut_name: Option<TreePath>,
    relation: Relation,
    mode: Option<Mode>,
    /// The starts of git's ids for the old and the new content.
    ids: Option<(String, String)>,
    hunks: Vec<hunk::Hunk>,
    binary: Option<binary::BinaryPatch>,
    /// The patch ends here without a newline: an editor's doing, or a download's that broke off.
    may_be_cut: bool,
}

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Every name that the patch mentions.
    pub fn paths(&self) -> impl Iterator<Item = &TreePath> {
        self.files
            .iter()
            .flat_map(|file| file.old.iter().chain(&file.new))
    }
}
