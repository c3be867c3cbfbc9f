//! Makes a folder equal to a tree, writing only what differs.

use super::folder::Worktree;
use super::plan::{OnEdit, Update};
use super::snapshot::StoredFile;
use super::state::{HandEdits, Pending, Tracked};
use super::view::View;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::batch::{Batch, Owner};
use crate::sys::fs;
use crate::tree::{Digest, Entry, Tree, TreePath, is_inside};

/// What writing a tree into a folder did.
#[derive(Default)]
pub struct Synced {
    pub written: Vec<TreePath>,
    pub removed: Vec<TreePath>,
    /// The hand edits that have stayed.
    pub kept: HandEdits,
    pub warnings: Vec<Diagnostic>,
}

impl Synced {
    /// Notes that a path now holds `entry`, or nothing.
    pub fn record(&mut self, path: TreePath, entry: Option<&Entry>) {
        match entry {
            Some(_) => self.written.push(path),
            None => self.removed.push(path),
        }
    }
}

impl Worktree {
    /// Makes the folder hold `tree`, whose digest is `digest`, and remembers it as `view`.
    pub fn sync(
        &mut self,
        tree: &Tree,
        digest: &Digest,
        view: &View,
        on_edit: OnEdit,
    ) -> Result<Synced> {
        let plan = self.plan(tree, on_edit)?;
        let mut synced = Synced {
            kept: plan.kept,
            warnings: plan.warnings,
            ..Synced::default()
        };

        if !plan.updates.is_empty() {
            self.save_as_pending(&plan.updates)?;
            self.write(&plan.updates)?;
            self.follow_archive(tree, &plan.updates)?;
        }
        for Update { path, entry } in plan.updates {
            synced.record(path, entry);
        }

        if self.digest() != Some(digest) {
            // Even an empty tree has its folder.
            fs::create_folder(&self.folder)?;
            self.state.digest = Some(digest.clone());
            self.is_dirty = true;
        }
        self.set_view(view);
        self.save()?;
        Ok(synced)
    }

    /// Writes files that are to count as the user's edits of `tree`. Each may be the only copy of
    /// that work, so it is never missing, and is on the disk before anything is removed.
    pub fn write_edits(&mut self, tree: &Tree, files: &[StoredFile]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        self.hand_edits()?;
        for file in files {
            let pending = Pending {
                written: tree.get(&file.path).map(Entry::version),
                on_disk: file.version(),
            };
            if pending.written != self.written(&file.path) {
                self.state.digest = None;
            }
            self.state.pending.insert(file.path.clone(), pending);
        }
        self.is_dirty = true;
        self.save()?;

        let entries: Vec<Option<Entry>> = files.iter().map(StoredFile::entry).collect();
        let names = files.iter().map(|file| file.path.as_str());
        let (written, removed): (Vec<_>, Vec<_>) = names
            .zip(entries.iter().map(Option::as_ref))
            .partition(|(_, entry)| entry.is_some());
        // A file that gives its name to a folder, or the reverse, has to go first.
        let is_in_the_way = |(old, _): &(&str, _)| {
            let mut names = written.iter().map(|(new, _)| *new);
            names.any(|new| is_inside(new, old) || is_inside(old, new))
        };
        let (in_the_way, removed): (Vec<_>, Vec<_>) = removed.into_iter().partition(is_in_the_way);
        for files in [[in_the_way, written].concat(), removed] {
            let batch = Batch {
                root: &self.folder,
                files,
                owner: Owner::UserInTree,
            };
            batch.write()?;
            batch.flush()?;
        }

        self.hand_edits()?;
        self.save()
    }

    /// Fails as `sync` would, and leaves the folder as it is.
    pub fn check(&mut self, tree: &Tree, on_edit: OnEdit) -> Result<()> {
        self.plan(tree, on_edit)?;
        Ok(())
    }

    /// Saves what is about to be written, so that after a kill it does not pass for hand edits.
    pub(super) fn save_as_pending(&mut self, updates: &[Update<'_>]) -> Result<()> {
        for Update { path, entry } in updates {
            let pending = Pending::unedited(entry.map(Entry::version));
            self.state.pending.insert(path.clone(), pending);
        }
        self.state.digest = None;
        self.is_dirty = true;
        self.save()
    }

    pub(super) fn write(&mut self, updates: &[Update<'_>]) -> Result<()> {
        self.make_room_for(updates);
        let batch = Batch {
            root: &self.folder,
            files: updates
                .iter()
                .map(|update| (update.path.as_str(), update.entry))
                .collect(),
            owner: Owner::Us,
        };
        let stats = batch.stage()?.commit()?;

        self.state.pending.clear();
        for (update, stat) in updates.iter().zip(stats) {
            let tracked = update.entry.map(|entry| Tracked::new(entry, stat));
            self.track(update.path.clone(), tracked);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;
    use crate::tree::testing::{any_tree, seeded};

    fn sync(folder: &Path, work: &Path, tree: &Tree) -> Synced {
        Worktree::open(folder, work)
            .sync(tree, &tree.digest(), &View::default(), OnEdit::Refuse)
            .unwrap()
    }

    fn read_tree(folder: &Path) -> Tree {
        let mut files = Vec::new();
        for path in fs::walk(folder, &|_| false).unwrap() {
            let entry = fs::read_entry(&folder.join(path.as_str())).unwrap();
            files.push((path, entry.unwrap()));
        }
        Tree::new(files.into_iter().collect()).unwrap()
    }

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn sync_from_any_tree_to_any_other_is_exact(old in any_tree(), new in any_tree()) {
            let work = tempfile::tempdir().unwrap();
            let folder = work.path().join("tree");
            sync(&folder, work.path(), &old);

            let synced = sync(&folder, work.path(), &new);

            prop_assert_eq!(read_tree(&folder).digest(), new.digest());
            let touched = synced.written.len() + synced.removed.len();
            prop_assert_eq!(touched, old.diff(&new).iter().count());
        }
    }
}
