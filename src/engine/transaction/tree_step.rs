//! The first half of a transaction: it writes the work tree, and notes what an undo needs of it.

use super::{Transaction, TreeBefore, TreeUpdate};
use crate::diagnostic::Result;
use crate::engine::operation::Role;
use crate::engine::rebase::pause;
use crate::engine::work_tree::checkout::{Checkout, WrittenTree};
use crate::engine::work_tree::snapshots;
use crate::engine::work_tree::tree_history::{self, TreeChange};
use crate::evaluate::lock;
use crate::sys::fs;
use crate::tree::TreePath;
use crate::worktree::snapshot::{Snapshot, StoredFile};
use crate::worktree::{OnEdit, View, Worktree};

impl Transaction<'_> {
    /// The first half of a commit, for a caller that tests the tree before the rest.
    pub(in crate::engine) fn write_tree(&mut self) -> Result<Option<&WrittenTree>> {
        self.check_files()?;
        let changes_files = !self.updated()?.is_empty();
        if changes_files {
            fs::require_writable(self.workspace.root())?;
        }

        let mut update = std::mem::replace(&mut self.tree_update, TreeUpdate::Nothing);
        if changes_files && matches!(self.tree_before, TreeBefore::AsFound) {
            self.tree_before = TreeBefore::Known(self.look_at_tree(&mut update)?);
        }

        let workspace = self.workspace;
        match &mut update {
            TreeUpdate::Nothing => {}
            TreeUpdate::View(view) => self.set_view(view)?,
            TreeUpdate::Required(checkout) => self.written = Some(checkout.write(workspace)?),
            TreeUpdate::IfPossible(checkout) => match checkout.write(workspace) {
                Ok(written) => self.written = Some(written),
                Err(error) => {
                    let warning = error.about("the tree is not updated");
                    workspace.context.warn(warning);
                    self.set_view(&checkout.view)?;
                }
            },
        }

        if !matches!(update, TreeUpdate::Nothing) {
            self.update_history();
        }
        if let TreeUpdate::Required(checkout) | TreeUpdate::IfPossible(checkout) = update {
            self.note_edits(checkout);
        }
        Ok(self.written.as_ref())
    }

    /// Lets an undo restore the edits that a checkout has rewritten, however large they are.
    fn note_edits(&mut self, checkout: Checkout) {
        let (TreeBefore::Known(snapshot) | TreeBefore::Paused(snapshot)) = &mut self.tree_before
        else {
            return;
        };
        for edit in checkout.merged {
            if !snapshot.has_uncaptured(&edit.file.path) {
                snapshot.uncaptured.push(edit);
            }
        }

        // What comes back at the end of a stopped command may be newer than the snapshot.
        if checkout.put_back.is_empty() || !matches!(self.role, Role::Change) {
            self.placed = checkout.placed;
        }
    }

    /// Has git in the work tree follow, unless that tree is not this transaction's.
    fn update_history(&self) {
        let workspace = self.workspace;
        let is_ours = match &self.written {
            Some(tree) => tree.folder == workspace.tree_folder(),
            None => !pause::exists(workspace.root()),
        };
        if is_ours {
            let change = TreeChange {
                project: self.project.as_deref(),
                finished: self.finished.as_ref(),
                evaluation: self.evaluation.as_ref(),
                written: self.written.as_ref(),
                detail: self.history_detail,
            };
            tree_history::follow(workspace, &change);
        }
    }

    fn set_view(&self, view: &View) -> Result<()> {
        let mut worktree = self.workspace.worktree();
        worktree.set_view(view);
        worktree.save()
    }

    /// Notes what an undo needs to know of the work tree.
    fn look_at_tree(&self, update: &mut TreeUpdate) -> Result<Snapshot> {
        let checkout = match update {
            TreeUpdate::Required(checkout) | TreeUpdate::IfPossible(checkout)
                if checkout.worktree.folder == self.workspace.tree_folder() =>
            {
                checkout
            }
            _ => {
                let mut worktree = self.workspace.worktree();
                let mut snapshot = worktree.empty_snapshot();
                self.add_uncaptured(&mut snapshot, &mut worktree)?;
                return Ok(snapshot);
            }
        };

        let worktree = &mut checkout.worktree;
        let mut snapshot = worktree.empty_snapshot();
        if !worktree.is_written() {
            snapshot.view = View::whole(&checkout.view.features);
            return Ok(snapshot);
        }
        snapshot.written = self.outdated_files(worktree)?;

        let mut taken: Vec<TreePath> = checkout.taken.iter().map(|it| it.path.clone()).collect();
        if checkout.on_edit == OnEdit::Rescue {
            taken.extend(worktree.hand_edits()?.into_keys());
        }
        snapshot.taken = snapshots::read_edits(self.workspace, worktree, &taken)?;
        self.add_uncaptured(&mut snapshot, worktree)?;
        Ok(snapshot)
    }

    fn add_uncaptured(&self, snapshot: &mut Snapshot, worktree: &mut Worktree) -> Result<()> {
        if self.is_plain_apply || !worktree.is_written() {
            return Ok(());
        }
        let paths = worktree.uncaptured()?;
        snapshots::add_uncaptured(snapshot, self.workspace, worktree, paths)
    }

    fn outdated_files(&self, worktree: &Worktree) -> Result<Vec<StoredFile>> {
        let Ok(before) = self.workspace.project() else {
            return Ok(Vec::new());
        };

        // Where no patch changes, the stack that we have is the old one too.
        let view = worktree.view();
        if let Some(finished) = &self.finished
            && finished.features == view.features
            && view.upto.is_none()
            && let Some(after) = &self.project
            && lock::have_same_patches(&before, after)
        {
            return worktree.outdated_files(&finished.stack.tree);
        }
        snapshots::outdated_files(self.workspace, &before, worktree)
    }

    /// Takes the work tree back after the committed files could not follow it.
    pub(super) fn put_tree_back(&self) -> Result<()> {
        let workspace = self.workspace;
        let TreeBefore::Known(snapshot) = &self.tree_before else {
            return Ok(());
        };
        if self
            .written
            .as_ref()
            .is_none_or(|tree| tree.folder != workspace.tree_folder())
        {
            return self.set_view(&snapshot.view);
        }

        let project = workspace.project()?;
        let expected = snapshots::expected_tree(workspace, &project, &snapshot.view)?;
        let was_placed = |path: &TreePath| self.placed.iter().any(|file| file.path == *path);
        let rewritten = snapshot
            .uncaptured
            .iter()
            .filter(|it| was_placed(&it.file.path));
        let edits = snapshot.taken.iter().chain(rewritten).cloned().collect();
        let mut checkout = Checkout::restoring(workspace.worktree(), snapshot, expected, edits)?;
        checkout.taken.clone_from(&self.placed);
        let written = checkout.write(workspace)?;
        tree_history::follow_stored(workspace, Some(&written));
        Ok(())
    }
}
