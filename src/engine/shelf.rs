//! Holds the edits that a capture leaves out, while it waits at a conflict and needs their files.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::stored::{self, StoredFile};
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::sys::batch::{Batch, Owner};
use crate::sys::{checksummed, fs};
use crate::tree::{Entry, TreePath, Version};
use crate::worktree::Worktree;

#[derive(Serialize, Deserialize)]
struct ShelvedEdit {
    file: StoredFile,
    /// The version that the user edited.
    made_on: Option<Version>,
}

/// Stores the edits of these files, and lets the tree overwrite them.
pub fn put_away(workspace: &Workspace, worktree: &mut Worktree, paths: &[TreePath]) -> Result<()> {
    if paths.is_empty() {
        return Ok(());
    }

    let mut shelved = load(workspace);
    let mut files = Vec::new();
    for path in paths {
        let file = StoredFile::read(worktree, path)?;
        files.push(file.clone());
        let made_on = worktree.written(path);
        shelved.push(ShelvedEdit { file, made_on });
    }
    checksummed::save(&file(workspace), &shelved)?;
    fs::flush_with_folder(&file(workspace))?;

    stored::adopt(worktree, &files);
    worktree.save()
}

/// Makes the stored edits again. One whose file has changed under it is kept as a copy instead.
pub fn put_back(workspace: &Workspace) -> Result<()> {
    let shelved = load(workspace);
    if shelved.is_empty() {
        return Ok(());
    }

    let worktree = workspace.worktree();
    let mut stranded = Vec::new();
    for ShelvedEdit { file, made_on } in shelved {
        let found = worktree.read(&file.path)?.as_ref().map(Entry::version);
        if found == file.version() {
            continue;
        }
        if found != made_on {
            stranded.push(file);
            continue;
        }

        let entry = file.entry();
        let batch = Batch {
            root: &worktree.folder,
            files: vec![(file.path.as_str(), entry.as_ref())],
            owner: Owner::Us,
        };
        batch.write()?;
        batch.flush()?;
    }

    workspace.keep_copies(&stored::copies(&stranded))?;
    fs::remove(&file(workspace))
}

fn load(workspace: &Workspace) -> Vec<ShelvedEdit> {
    let stored = checksummed::load(&file(workspace));
    stored.intact().unwrap_or_default()
}

fn file(workspace: &Workspace) -> PathBuf {
    workspace.work().join("state/shelf")
}
