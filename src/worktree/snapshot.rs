//! A snapshot of the work tree: where the user's bytes are while we overwrite them.
//!
//! Nearly all of a work tree follows from the records, so a snapshot holds only the files that do
//! not. It holds each uncaptured edit together with the version that the edit was made on, and so
//! the edit can be merged onto whatever tree comes later.
//!
//! A stopped command, an entry of the undo log and a proof in place each keep one. Each has its
//! files whole, and needs no repository or cache beside it.

use serde::{Deserialize, Serialize};

use super::view::View;
use crate::diagnostic::Result;
use crate::project::rescue::DisplacedFile;
use crate::tree::{Change, Delta, Digest, Entry, FileContent, Tree, TreePath, Version};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub view: View,
    /// The digest of what we had written, if that is known.
    pub digest: Option<Digest>,
    /// The files that we had written, and that the records may not give again.
    pub written: Vec<StoredFile>,
    /// The edits that the operation took into a fix, or overwrote.
    pub taken: Vec<UncapturedEdit>,
    /// The edits that the operation left to the user.
    pub uncaptured: Vec<UncapturedEdit>,
}

impl Snapshot {
    /// Keeps the snapshot true for records that gave `then`, and now give `now`.
    pub fn follow_records(&mut self, then: &Tree, now: &Tree) -> Result<()> {
        let written = laid_over(then, &self.written);
        self.written = Vec::new();
        for change in &now.diff(&written) {
            let file = StoredFile::new(&change.path, change.after.as_ref())?;
            self.written.push(file);
        }
        Ok(())
    }

    /// The tree that we had written, where the records give `expected` for the snapshot's view.
    /// None if they have changed since, so that it cannot be had again.
    pub fn written_tree(&self, expected: &Tree) -> Option<Tree> {
        let written = laid_over(expected, &self.written);
        let is_the_same = self
            .digest
            .as_ref()
            .is_none_or(|it| *it == written.digest());
        is_the_same.then_some(written)
    }

    pub fn has_uncaptured(&self, path: &TreePath) -> bool {
        self.uncaptured.iter().any(|edit| edit.file.path == *path)
    }
}

/// A file that the user has changed, deleted or added.
#[derive(Clone, Serialize, Deserialize)]
pub struct UncapturedEdit {
    pub file: StoredFile,
    /// The version that the user edited. None for a new file, or if that version is lost.
    pub base: Option<FileContent>,
}

impl UncapturedEdit {
    pub fn change(&self) -> Change {
        Change {
            path: self.file.path.clone(),
            before: self.base.as_ref().map(FileContent::entry),
            after: self.file.entry(),
        }
    }
}

/// The user's files of some edits.
pub fn files_of(edits: &[UncapturedEdit]) -> Vec<StoredFile> {
    edits.iter().map(|edit| edit.file.clone()).collect()
}

/// A file of a tree, with its content.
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
