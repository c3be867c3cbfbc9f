//! Gives a folder what `tar x` would, beyond the files: empty folders, and times in the order that
//! the archive had, by which `make` tells that a generated file is up to date.
//!
//! The times themselves are the present. The archive's own would be older than what was built from
//! an earlier version of the file.

use std::time::{Duration, SystemTime};

use super::folder::Worktree;
use super::plan::Update;
use super::state::Tracked;
use crate::diagnostic::Result;
use crate::sys::fs;
use crate::tree::{ArchiveLayout, Entry, Tree, TreePath};

impl Worktree {
    /// Completes a sync that has `written` these files, if the tree comes from an archive. An
    /// archive that is new to the folder has its own order, which concerns the unchanged files too.
    pub(super) fn follow_archive(&mut self, tree: &Tree, written: &[Update<'_>]) -> Result<()> {
        let Some(order) = tree
            .iter()
            .find_map(|(_, entry)| entry.blob.archive_order())
        else {
            return Ok(());
        };

        if self.state.archive.as_ref() == Some(&order.archive) {
            self.order_times_of(written)?;
        } else {
            self.order_times(tree.iter().collect())?;
            self.state.archive = Some(ArchiveLayout::clone(&order.archive));
        }
        self.create_empty_folders();
        Ok(())
    }

    /// Creates the archive's empty folders, wherever no file or link is in the way.
    pub(super) fn create_empty_folders(&self) {
        for path in self.empty_folders() {
            for folder in path.folders().chain([path.as_str()]) {
                _ = std::fs::create_dir(self.folder.join(folder));
                if !self.stat(folder).is_some_and(|stat| stat.is_folder()) {
                    break;
                }
            }
        }
    }

    /// Removes those of the archive's empty folders whose names the files are about to take.
    pub(super) fn make_room_for(&self, updates: &[Update<'_>]) {
        for path in self.empty_folders() {
            let names: Vec<&str> = path.folders().chain([path.as_str()]).collect();
            let is_needed = updates
                .iter()
                .any(|update| names.contains(&update.path.as_str()));
            let is_folder = |name: &&str| self.stat(name).is_some_and(|stat| stat.is_folder());
            if is_needed && names.iter().all(is_folder) {
                for name in names.iter().rev() {
                    // This fails unless the folder is empty.
                    _ = std::fs::remove_dir(self.folder.join(name));
                }
            }
        }
    }

    fn empty_folders(&self) -> &[TreePath] {
        let archive = self.state.archive.as_ref();
        archive.map_or(&[], |archive| &archive.empty_folders)
    }

    pub(super) fn order_times_of(&mut self, written: &[Update<'_>]) -> Result<()> {
        let files = written
            .iter()
            .filter_map(|update| Some((&update.path, update.entry?)));
        self.order_times(files.collect())
    }

    /// Files that are not as the archive has them come last, as after `tar x` and `patch`.
    fn order_times(&mut self, files: Vec<(&TreePath, &Entry)>) -> Result<()> {
        let rank = |entry: &Entry| entry.blob.archive_order().map(|order| order.rank);
        let ranks = files.iter().filter_map(|(_, entry)| rank(entry));
        let last = ranks.max().map_or(0, |rank| rank + 1);

        let now = SystemTime::now();
        for (path, entry) in files {
            let Some(&tracked) = self.state.files.get(path) else {
                continue;
            };
            let stat_before = self.stat(path);
            if stat_before.is_none() {
                continue;
            }

            let time = now + Duration::from_nanos(rank(entry).unwrap_or(last).into());
            fs::set_modified(&self.folder.join(path.as_str()), time)?;
            // A hand edit must still show as one.
            if tracked.stat == stat_before {
                let stat = self.stat(path);
                self.track(path.clone(), Some(Tracked { stat, ..tracked }));
            }
        }
        Ok(())
    }
}
