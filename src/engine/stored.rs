//! Files of a tree with their content, as the log and a paused rebase hold them.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::project::rescue::DisplacedFile;
use crate::tree::{Delta, Entry, FileContent, Tree, TreePath, Version};
use crate::worktree::Worktree;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredFile {
    pub path: TreePath,
    /// The content, or None for a file that is deleted.
    content: Option<FileContent>,
}

impl StoredFile {
    pub fn new(path: &TreePath, entry: Option<&Entry>) -> Result<Self> {
        Ok(Self {
            path: path.clone(),
            content: FileContent::of(entry)?,
        })
    }

    /// The file as it is on disk now.
    pub fn read(worktree: &Worktree, path: &TreePath) -> Result<Self> {
        Self::new(path, worktree.read(path)?.as_ref())
    }

    pub fn entry(&self) -> Option<Entry> {
        self.content.as_ref().map(FileContent::entry)
    }

    pub fn version(&self) -> Option<Version> {
        self.entry().as_ref().map(Entry::version)
    }
}

/// The tree with these files laid over it.
pub fn laid_over(tree: &Tree, files: &[StoredFile]) -> Tree {
    let mut tree = tree.clone();
    for file in files {
        tree.set(file.path.clone(), file.entry());
    }
    tree
}

/// What laying these files over the tree would change.
pub fn changes_to(tree: &Tree, files: &[StoredFile]) -> Delta {
    files
        .iter()
        .map(|file| tree.change(&file.path, file.entry()))
        .collect()
}

/// The files that have content, by their names, as `rescue` takes them.
pub fn copies(files: &[StoredFile]) -> Vec<DisplacedFile> {
    files
        .iter()
        .filter_map(|file| Some(DisplacedFile::new(&file.path, file.entry()?)))
        .collect()
}

/// Lets the work tree take these hand edits for its own writing, and so overwrite them. They must
/// be safe elsewhere by the time that its state is saved.
pub fn adopt(worktree: &mut Worktree, edits: &[StoredFile]) {
    for edit in edits {
        worktree.adopt(&edit.path, edit.version());
    }
}
