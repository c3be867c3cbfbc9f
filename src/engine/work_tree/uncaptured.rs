//! The edits of the work tree that no fix has yet.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::workspace::Workspace;
use crate::tree::{TreePath, is_inside};
use crate::worktree::snapshot::StoredFile;
use crate::worktree::{ChangedFiles, NewFiles, Worktree};

/// The files and folders of the tree that a command's arguments name.
pub struct PathSelection {
    /// None if the whole tree is meant.
    paths: Option<Vec<TreePath>>,
}

impl PathSelection {
    pub fn new(workspace: &Workspace, arguments: &[PathBuf]) -> Result<Self> {
        let mut paths = Vec::new();
        let mut is_whole = arguments.is_empty();
        for argument in arguments {
            if workspace.names_tree_root(argument) {
                is_whole = true;
            } else {
                paths.push(workspace.tree_path(argument)?);
            }
        }
        Ok(Self {
            paths: (!is_whole).then_some(paths),
        })
    }

    /// The paths that were named, unless the whole tree is meant.
    pub fn named(&self) -> &[TreePath] {
        self.paths.as_deref().unwrap_or_default()
    }

    pub fn covers(&self, path: &TreePath) -> bool {
        self.paths.is_none() || self.named().iter().any(|named| is_at(path, named))
    }
}

/// Whether a file is the one that is named, or lies in a folder of that name.
pub fn is_at(file: &TreePath, named: &TreePath) -> bool {
    file == named || is_inside(file, named)
}

/// What a selection of the tree holds beyond what we wrote there.
#[derive(Default)]
pub struct Uncaptured {
    /// The files that the user has changed, deleted or added.
    pub paths: BTreeSet<TreePath>,
    /// The new files that are left out as products, or by an ignore rule.
    pub products: Vec<TreePath>,
    /// The files that are left out since a build has rewritten them.
    pub rewritten: Vec<TreePath>,
    /// Those of `paths` that the user edited after a build had rewritten them.
    pub mixed: Vec<TreePath>,
}

impl Uncaptured {
    /// A file that the selection names by itself is never left out.
    pub fn find(worktree: &mut Worktree, selection: &PathSelection) -> Result<Self> {
        let ChangedFiles {
            edited,
            rewritten,
            mixed,
        } = worktree.changed_files()?;
        let NewFiles { added, products } = worktree.new_files()?;
        let selected = |mut paths: Vec<TreePath>| {
            paths.retain(|path| selection.covers(path));
            paths
        };

        let mut found = Self {
            paths: selected([edited, added].concat()).into_iter().collect(),
            products: selected(products),
            rewritten: selected(rewritten),
            mixed: selected(mixed),
        };
        for path in selection.named() {
            if found.products.contains(path) || found.rewritten.contains(path) {
                found.take_in(path.clone());
            }
        }
        Ok(found)
    }

    /// Counts a file as the user's, whatever has left it out.
    pub fn take_in(&mut self, path: TreePath) {
        self.products.retain(|other| *other != path);
        self.rewritten.retain(|other| *other != path);
        self.paths.insert(path);
    }

    pub fn read(&self, worktree: &Worktree) -> Result<Vec<StoredFile>> {
        let paths = self.paths.iter();
        paths.map(|path| worktree.stored(path)).collect()
    }
}

/// Fails if no tree has been written. `purpose` says what it was wanted for.
pub fn require_tree(worktree: &Worktree, purpose: &str) -> Result<()> {
    if worktree.is_written() {
        return Ok(());
    }
    let error = Diagnostic::invalid(format!("there is no tree to {purpose}"));
    Err(error.help("run `fixstack apply`, and edit .fixstack/tree"))
}
