//! Applies the files of a patch in turn, and settles which file of the tree each one means.

use std::collections::BTreeMap;

use super::file::{FileApplier, FileOutcome, is_original};
use super::outcome::{Applied, Rejection, Tally};
use super::strictness::Strictness;
use crate::diagnostic::Result;
use crate::patch::unified::patch::{FilePatch, Patch, Relation};
use crate::tree::{Delta, Entry, Tree, TreePath};

impl Patch {
    /// Applies all of the patch, or rejects it. The outer error is a patch that cannot be trusted,
    /// or a file that cannot be read.
    pub fn apply(
        &self,
        tree: &Tree,
        strictness: Strictness,
    ) -> Result<std::result::Result<Applied, Rejection>> {
        let refusal = self.doubts.iter().find(|doubt| match strictness {
            Strictness::Strict => true,
            Strictness::Format1 => !doubt.is_translated,
            Strictness::Lax => false,
        });
        if let Some(doubt) = refusal {
            return Err(doubt.diagnostic.clone());
        }

        let mut applier = PatchApplier {
            current: PatchedTree::new(tree),
            strictness,
            tally: Tally::new(self),
        };
        for files in self.files.chunk_by(|a, b| a.message == b.message) {
            let commit = MessageFiles {
                files,
                parent: applier.current.clone(),
            };
            for file in files {
                applier.apply_file(file, &commit)?;
            }
        }
        if applier.tally.problem_count() > 0 {
            return Ok(Err(applier.tally.into_rejection()));
        }

        let delta = applier.current.into_delta();
        tree.check_room_for(&delta)
            .map_err(|error| error.in_file(&self.name))?;
        Ok(Ok(applier.tally.into_applied(delta)))
    }
}

/// A tree, and the changes that the patch has made to it so far.
#[derive(Clone)]
struct PatchedTree<'a> {
    tree: &'a Tree,
    /// The new version of each changed path. `None` is a deletion.
    changed: BTreeMap<TreePath, Option<Entry>>,
}

impl<'a> PatchedTree<'a> {
    fn new(tree: &'a Tree) -> Self {
        Self {
            tree,
            changed: BTreeMap::new(),
        }
    }

    fn get(&self, path: &str) -> Option<&Entry> {
        match self.changed.get(path) {
            Some(entry) => entry.as_ref(),
            None => self.tree.get(path),
        }
    }

    fn has(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    fn set(&mut self, path: &TreePath, entry: Option<Entry>) {
        self.changed.insert(path.clone(), entry);
    }

    fn into_delta(self) -> Delta {
        self.changed
            .into_iter()
            .map(|(path, after)| self.tree.change(&path, after))
            .collect()
    }
}

/// The files of one message. Their renames and copies happen at once, so two files can swap names.
struct MessageFiles<'a> {
    files: &'a [FilePatch],
    /// The tree as it was when the message began.
    parent: PatchedTree<'a>,
}

impl MessageFiles<'_> {
    fn renames_away(&self, path: &TreePath) -> bool {
        self.files
            .iter()
            .any(|file| file.relation == Relation::Rename && file.old.as_ref() == Some(path))
    }

    /// Whether the commit creates a file at this path, or brings one there from another.
    fn replaces(&self, path: &TreePath) -> bool {
        self.files
            .iter()
            .any(|file| file.new.as_ref() == Some(path) && file.old != file.new)
    }
}

/// A patch that is being applied.
struct PatchApplier<'a> {
    current: PatchedTree<'a>,
    strictness: Strictness,
    tally: Tally<'a>,
}

impl PatchApplier<'_> {
    fn apply_file(&mut self, file: &FilePatch, commit: &MessageFiles<'_>) -> Result<()> {
        let Some(path) = self.choose_path(file) else {
            return Ok(());
        };
        let applier = FileApplier {
            file,
            path,
            before: self.starting_version(file, path, commit).cloned(),
            is_destination_taken: file.relation != Relation::Same
                && self.current.has(path)
                && !commit.renames_away(path),
            tree: self.current.tree,
            strictness: self.strictness,
        };
        let after = match applier.apply(&mut self.tally)? {
            FileOutcome::Written(entry) => Some(entry),
            FileOutcome::Deleted => None,
            FileOutcome::Rejected => return Ok(()),
        };

        if file.relation == Relation::Rename
            && let Some(old) = &file.old
            && !commit.replaces(old)
        {
            self.current.set(old, None);
        }
        self.current.set(path, after);
        self.tally.any_fits = true;
        Ok(())
    }

    /// The one of a file's names that is written or deleted.
    fn choose_path<'f>(&mut self, file: &'f FilePatch) -> Option<&'f TreePath> {
        let path = file.new.as_ref().or(file.old.as_ref())?;
        let is_lax = self.strictness == Strictness::Lax;

        if is_lax
            && file.old.is_none()
            && let Some(truncated) = &file.truncated_name
            && truncated != path
        {
            let message =
                format!("no tab follows the name, so the new file is {truncated}, not {path}");
            self.tally.warn(file.line, message);
            return Some(truncated);
        }

        if file.relation == Relation::Same
            && let Some(old) = &file.old
            && self.current.has(old)
            && (!self.current.has(path) || (is_lax && gnu_patch_prefers(old, path)))
        {
            return Some(old);
        }
        Some(path)
    }

    /// The version to which a file's hunks apply.
    fn starting_version<'s>(
        &'s self,
        file: &FilePatch,
        path: &TreePath,
        commit: &'s MessageFiles<'_>,
    ) -> Option<&'s Entry> {
        let Some(old) = &file.old else {
            return self
                .current
                .get(path)
                .filter(|_| !commit.renames_away(path));
        };
        if file.relation == Relation::Same {
            return self.current.get(path);
        }

        // An earlier file of the commit may have changed or replaced the source. Git means the
        // parent's version, unless diffs were joined and the `index` line names the current one.
        let current = self.current.get(old);
        if current.is_some_and(|entry| is_original(file, entry)) {
            current
        } else if file.relation == Relation::Copy || commit.replaces(old) {
            commit.parent.get(old).or(current)
        } else {
            current
        }
    }
}

/// Whether GNU patch takes the old name if both exist. It takes the shorter, or else the old one.
fn gnu_patch_prefers(old: &TreePath, new: &TreePath) -> bool {
    let length = |path: &TreePath| (path.folders().count(), path.file_name().len(), path.len());
    length(old) <= length(new)
}
