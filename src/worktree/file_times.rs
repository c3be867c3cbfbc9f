//! Gives files times in the order that their archive had, by which `make` tells that a generated
//! file is up to date.
//!
//! The times themselves are the present. The archive's own would be older than what was built from
//! an earlier version of the file.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::folder::Worktree;
use super::plan::Update;
use super::state::Tracked;
use crate::diagnostic::Result;
use crate::sys::{checksummed, fs};
use crate::tree::{Entry, Tree, TreePath};

impl Worktree {
    /// Orders the times of the `written` files, if the tree comes from an archive. An archive that
    /// is new to the folder has its own order, which concerns the unchanged files too.
    pub(super) fn follow_archive(&mut self, tree: &Tree, written: &[Update<'_>]) -> Result<()> {
        let Some(order) = tree
            .iter()
            .find_map(|(_, entry)| entry.blob.archive_order())
        else {
            return Ok(());
        };

        let followed = checksummed::load(&self.archive_file()).intact();
        if followed == Some(order.archive) {
            return self.order_times_of(written);
        }
        self.order_times(tree.iter().collect())?;
        checksummed::save(&self.archive_file(), &order.archive)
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

    fn archive_file(&self) -> PathBuf {
        self.side_file("archive")
    }
}
