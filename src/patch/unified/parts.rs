//! Takes a patch apart by file and by hunk, for where it does not apply whole.

use bytes::Bytes;

use super::apply::Strictness;
use super::patch::{FilePatch, Patch, Relation};
use crate::text::line_end;
use crate::tree::{Delta, Mode, Tree, TreePath};

/// What a patch does to one file.
pub struct FilePart<'a> {
    patch: &'a Patch,
    file: &'a FilePatch,
}

impl Patch {
    pub fn file_parts(&self) -> impl Iterator<Item = FilePart<'_>> {
        self.files.iter().map(|file| FilePart { patch: self, file })
    }

    /// What those files and hunks do to the tree that fit it exactly.
    pub fn fitting_change(&self, tree: &Tree) -> Delta {
        let mut result = tree.clone();
        for part in self.file_parts() {
            if let Some(delta) = part.apply(&result).or_else(|| part.fitting_hunks(&result)) {
                result.apply(&delta);
            }
        }
        tree.diff(&result)
    }

    /// The patch's change to a tree in which the outer lines of its context have changed. A merge
    /// would give the same, since those lines do not touch the change. None unless each hunk has
    /// just one place.
    pub fn change_by_nearest_context(&self, tree: &Tree) -> Option<Delta> {
        let mut narrowed = self.clone();
        for hunk in narrowed.files.iter_mut().flat_map(|file| &mut file.hunks) {
            *hunk = hunk.with_nearest_context();
        }
        let applied = narrowed.apply(tree, Strictness::Strict).ok()?.ok()?;
        narrowed
            .is_unambiguous_on(tree)
            .ok()?
            .then_some(applied.delta)
    }

    fn apply_only(&self, file: FilePatch, tree: &Tree) -> Option<Delta> {
        let alone = Self {
            name: self.name.clone(),
            header: self.header.clone(),
            later_headers: Vec::new(),
            signature: Bytes::new(),
            prefixes: None,
            files: vec![file],
            doubts: Vec::new(),
        };
        let applied = alone.apply(tree, Strictness::Strict).ok()?.ok()?;
        Some(applied.delta)
    }
}

impl<'a> FilePart<'a> {
    /// The file that the part starts from, or creates.
    pub fn path(&self, tree: &Tree) -> Option<&TreePath> {
        let FilePatch { old, new, .. } = self.file;
        let has_old = old.as_ref().is_some_and(|old| tree.get(old).is_some());
        // The old name may be a backup's, such as `x.orig`.
        if self.file.relation == Relation::Same && !has_old {
            return new.as_ref().or(old.as_ref());
        }
        old.as_ref().or(new.as_ref())
    }

    /// The file's old and new path, as far as it has them.
    pub fn paths(&self) -> impl Iterator<Item = &'a TreePath> + use<'a> {
        self.file.old.iter().chain(&self.file.new)
    }

    /// A checksum of what the part does, whichever line ends the patch was saved with.
    pub fn checksum(&self) -> u32 {
        let file = self.file;
        let mut sum = crc32fast::Hasher::new();
        let relation = file.relation as u8;
        sum.update(&[
            relation,
            file.old.is_some().into(),
            file.new.is_some().into(),
        ]);
        sum.update(file.mode.map_or("", Mode::git).as_bytes());
        sum.update(self.original_id().unwrap_or_default().as_bytes());
        if let Some(binary) = &file.binary {
            sum.update(&binary.compressed);
        }
        for hunk in &file.hunks {
            sum.update(&hunk.heading);
            for side in [&hunk.old, &hunk.new] {
                sum.update(&(side.start as u64).to_le_bytes());
                sum.update(&line_end::undo_crlf(&side.text));
            }
        }
        sum.finalize()
    }

    pub fn creates(&self) -> bool {
        self.file.old.is_none()
    }

    /// The start of git's id for the version that the part was made from.
    pub fn original_id(&self) -> Option<&str> {
        Some(&self.file.index.as_ref()?.old_id)
    }

    /// The part's change to the tree, if all of it fits exactly.
    pub fn apply(&self, tree: &Tree) -> Option<Delta> {
        self.patch.apply_only(self.file.clone(), tree)
    }

    fn fitting_hunks(&self, tree: &Tree) -> Option<Delta> {
        let mut fitting = FilePatch {
            hunks: Vec::new(),
            index: None,
            ..self.file.clone()
        };
        let mut change = None;
        for hunk in &self.file.hunks {
            fitting.hunks.push(hunk.clone());
            match self.patch.apply_only(fitting.clone(), tree) {
                Some(delta) => change = Some(delta),
                None => _ = fitting.hunks.pop(),
            }
        }
        change
    }
}
