//! One entry of the undo log: what a command changed, and what it takes to go back.

use serde::{Deserialize, Serialize};

use crate::tree::{Digest, FileContent, TreePath, Version};
use crate::worktree::snapshot::Snapshot;

#[derive(Clone, Serialize, Deserialize)]
pub struct Operation {
    pub id: u64,
    /// What was done. An undo or a redo has the description of what it undid or redid.
    pub description: String,
    /// The time, in seconds since 1970.
    pub time: i64,
    pub role: Role,
    pub files: Vec<ChangedFile>,
    /// The digest of the project's patches afterwards, if the project loaded.
    pub(super) patches: Option<Digest>,
    /// The work tree before the operation, or None if a paused rebase had it.
    pub(super) tree: Option<Snapshot>,
    /// The edited files that the operation wrote into the tree, and that a snapshot can give again.
    pub(super) put_back: Vec<PutBack>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Change,
    /// The operation took back the one with this id.
    Reverts(Direction, u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    Undo,
    Redo,
}

/// A committed file that an operation wrote or removed.
#[derive(Clone, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub(super) before: Option<FileContent>,
    pub(super) after: Option<Version>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PutBack {
    pub path: TreePath,
    pub version: Option<Version>,
}

impl Operation {
    pub fn direction(&self) -> Option<Direction> {
        match self.role {
            Role::Change => None,
            Role::Reverts(direction, _) => Some(direction),
        }
    }

    /// Takes in a later transaction of the same command.
    pub(super) fn join(mut self, later: Self) -> Self {
        for file in later.files {
            match self.files.iter_mut().find(|known| known.path == file.path) {
                Some(known) => known.after = file.after,
                None => self.files.push(file),
            }
        }
        self.patches = later.patches;
        self
    }
}
