//! The files of the records that a build of ours has rewritten. They are no edits of the user's.

use super::folder::Worktree;
use super::hand_edits::HandEdits;
use crate::diagnostic::Result;
use crate::sys::{checksummed, fs};
use crate::tree::TreePath;

/// The tracked files that are not as we wrote them, by who has changed them.
#[derive(Default)]
pub struct ChangedFiles {
    pub edited: Vec<TreePath>,
    /// The files that are as a build left them.
    pub rewritten: Vec<TreePath>,
    /// Those of the edited files that a build had rewritten before.
    pub mixed: Vec<TreePath>,
}

impl Worktree {
    pub fn changed_files(&mut self) -> Result<ChangedFiles> {
        let edits = self.hand_edits()?;
        Ok(self.by_author(&edits))
    }

    pub(super) fn by_author(&self, edits: &HandEdits) -> ChangedFiles {
        let rewrites = self.rewrites();

        let mut changed = ChangedFiles::default();
        for (path, version) in edits {
            let path = path.clone();
            match rewrites.get(&path) {
                Some(left) if left == version => changed.rewritten.push(path),
                Some(_) => {
                    changed.mixed.push(path.clone());
                    changed.edited.push(path);
                }
                None => changed.edited.push(path),
            }
        }
        changed
    }

    /// The version in which a build left each file that it rewrote.
    fn rewrites(&self) -> HandEdits {
        let stored = checksummed::load(&self.side_file("rewritten"));
        stored.intact().unwrap_or_default()
    }

    /// Notes what a build has done. A file that the user had `edited` before it stays an edit.
    pub(super) fn note_rewrites(&mut self, edited: &[TreePath]) -> Result<()> {
        let earlier = self.rewrites();
        let mut rewrites = HandEdits::new();
        for (path, version) in self.hand_edits()? {
            if !edited.contains(&path) {
                rewrites.insert(path, version);
            } else if let Some(left) = earlier.get(&path) {
                rewrites.insert(path, *left);
            }
        }
        self.save_rewrites(&rewrites)
    }

    /// Forgets the rewrites of files that we have written again, or taken for our own.
    pub(super) fn forget_undone_rewrites(&mut self) -> Result<()> {
        let mut rewrites = self.rewrites();
        if rewrites.is_empty() {
            return Ok(());
        }
        let edits = self.hand_edits()?;
        rewrites.retain(|path, _| edits.contains_key(path));
        self.save_rewrites(&rewrites)
    }

    fn save_rewrites(&self, rewrites: &HandEdits) -> Result<()> {
        let file = self.side_file("rewritten");
        if rewrites.is_empty() {
            return fs::remove(&file);
        }
        checksummed::save(&file, rewrites)
    }
}
