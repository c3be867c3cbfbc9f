//! What the work tree was before an operation, in a form that is small enough to keep.
//!
//! Nearly all of a work tree follows from the records. Only the files that do not are stored.

use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::stored::{self, StoredFile};
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::evaluate::{lock, pins};
use crate::model::features;
use crate::project::Project;
use crate::sys::fs::Stat;
use crate::tree::{Digest, Tree, TreePath};
use crate::worktree::{OnEdit, View, Worktree};

/// The largest hand edit to store, if the operation leaves it alone.
const LARGEST_BYSTANDER: u64 = 1 << 20;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TreeState {
    pub view: View,
    /// The digest of what we had written, if that is known.
    pub digest: Option<Digest>,
    /// The files that we had written, and that the records no longer gave.
    outdated: Vec<StoredFile>,
    /// The hand edits that the operation took in or overwrote.
    pub taken: Vec<StoredFile>,
    /// The hand edits that the operation left alone.
    pub bystanders: Vec<StoredFile>,
}

/// The way back to a state.
pub struct Restoration {
    pub checkout: Checkout,
    /// The hand edits that cannot be put back, since the records have changed under them.
    pub stranded: Vec<StoredFile>,
}

impl TreeState {
    /// The state with no file in it, as if the tree were what the records give.
    pub fn of(worktree: &Worktree) -> Self {
        Self {
            view: worktree.view().clone(),
            digest: worktree.digest().cloned(),
            ..Self::default()
        }
    }

    /// Stores the files in which the work tree has fallen behind `expected`.
    pub fn store_outdated(&mut self, worktree: &Worktree, expected: &Tree) -> Result<()> {
        for path in worktree.differences(expected) {
            self.outdated.push(StoredFile::read(worktree, &path)?);
        }
        Ok(())
    }

    /// Stores the files in which the work tree has fallen behind the project.
    pub fn compare_with(
        &mut self,
        workspace: &Workspace,
        project: &Project,
        worktree: &Worktree,
    ) -> Result<()> {
        if !worktree.is_written() || is_current(project, worktree) {
            return Ok(());
        }
        // What cannot be evaluated now cannot be restored later either.
        match expected_tree(workspace, project, &self.view) {
            Ok(expected) => self.store_outdated(worktree, &expected),
            Err(_) => Ok(()),
        }
    }

    /// The hand edits that are not taken.
    pub fn find_bystanders(&self, worktree: &mut Worktree) -> Result<Vec<StoredFile>> {
        let mut bystanders = Vec::new();
        if !worktree.is_written() {
            return Ok(bystanders);
        }
        for path in worktree.uncaptured()? {
            let is_taken = self.taken.iter().any(|file| file.path == path);
            if !is_taken && too_large_to_store(worktree, &path).is_none() {
                bystanders.push(StoredFile::read(worktree, &path)?);
            }
        }
        Ok(bystanders)
    }

    /// Keeps the state the same, for records that gave `then` and now give `now`.
    pub fn follow_records(&mut self, then: &Tree, now: &Tree) -> Result<()> {
        let written = stored::laid_over(then, &self.outdated);
        self.outdated = Vec::new();
        for change in &now.diff(&written) {
            let file = StoredFile::new(&change.path, change.after.as_ref())?;
            self.outdated.push(file);
        }
        Ok(())
    }

    /// The way back to this state with these of its hand edits. `expected` is what the records
    /// give for its view.
    pub fn restoration(
        &self,
        worktree: Worktree,
        expected: Tree,
        edits: Vec<StoredFile>,
        on_edit: OnEdit,
    ) -> Restoration {
        let view = self.view.clone();
        let written = stored::laid_over(&expected, &self.outdated);

        // An edit is a whole file, so on another tree it would take back what has changed there.
        if self
            .digest
            .as_ref()
            .is_some_and(|digest| *digest != written.digest())
        {
            return Restoration {
                checkout: Checkout::new(worktree, expected, view, on_edit),
                stranded: edits,
            };
        }

        let mut checkout = Checkout::new(worktree, written, view, on_edit);
        checkout.put_back = edits;
        Restoration {
            checkout,
            stranded: Vec::new(),
        }
    }
}

/// The metadata of a hand edit that is too large to be stored as a bystander.
pub fn too_large_to_store(worktree: &Worktree, path: &TreePath) -> Option<Stat> {
    Stat::of(&worktree.folder.join(path.as_str())).filter(|stat| stat.size > LARGEST_BYSTANDER)
}

/// The tree that a project gives for a view, on its locked pins, whether or not all of it applies.
pub fn expected_tree(workspace: &Workspace, project: &Project, view: &View) -> Result<Tree> {
    let evaluator = workspace.evaluator()?;
    let pins = pins::locked(project, &evaluator.sources)?;
    Ok(view.tree_of(&evaluator.stack(project, &pins, &view.features)?))
}

/// Whether the lock shows that the work tree has the whole stack as the records give it.
fn is_current(project: &Project, worktree: &Worktree) -> bool {
    let Some(lock) = &project.lock else {
        return false;
    };
    let view = worktree.view();

    view.upto.is_none()
        && worktree.has_locked_tree(lock, &features::label(&view.features))
        && lock::is_for_patches_of(lock, project)
}
