//! Gives the work tree what is to be verified: the stack, a part of it, or the user's edits too.

use std::collections::BTreeSet;

use crate::diagnostic::{Diagnostic, listing};
use crate::engine::{Committed, Workspace, plans};
use crate::evaluate::{Evaluation, Result};
use crate::model::FixId;
use crate::worktree::{OnEdit, View};

pub struct TreeRequest<'a> {
    pub workspace: &'a Workspace,
    /// Whether the tree keeps its edits, and the part of the stack that it has.
    pub is_dirty: bool,
    pub upto: Option<FixId>,
    /// The fixes that the tree must have.
    pub tested: &'a [FixId],
    /// The operation's name in the log.
    pub description: &'a str,
}

/// The stack that the tree has been given.
pub struct Prepared {
    pub evaluation: Evaluation,
    pub committed: Committed,
}

impl TreeRequest<'_> {
    /// What the tree is to show. The fix that `capture` writes to stays the same.
    pub fn view(&self) -> Result<View> {
        if let Some(last) = self.upto.filter(|last| *last > 0) {
            self.workspace.project()?.fix(last)?;
        }

        let features = &self.workspace.context.features;
        let mut view = self.workspace.worktree().view().clone();
        if !self.is_dirty || self.upto.is_some() {
            view.upto = self.upto;
        }
        if !self.is_dirty || !features.is_empty() {
            view.features.clone_from(features);
        }
        Ok(view)
    }

    pub fn write(&self, view: View) -> Result<Prepared> {
        let left_edit = self.edit_left_for(&view);
        let mut worktree = self.workspace.worktree();
        let mut edits = BTreeSet::new();
        if worktree.is_written() && !self.is_dirty {
            edits = worktree.uncaptured()?;
        }

        if let Some(id) = left_edit
            && !edits.is_empty()
        {
            let message = format!("your work on fix {id} is not captured: {}", listing(&edits));
            let help = "`fixstack verify --dirty` tests it as it is; or run `fixstack capture`";
            return Err(Diagnostic::finding(message).help(help).into());
        }

        let prepared = if self.is_dirty || self.upto.is_some() {
            self.write_part(view)
        } else {
            self.write_whole(view)
        };
        let prepared = match prepared {
            Err(failure) if !edits.is_empty() && !failure.is_environmental() => {
                Err(failure.note("`fixstack verify --dirty` tests the tree with your edits"))
            }
            other => other,
        }?;

        if let Some(id) = left_edit {
            let message = format!("you are editing fix {id}, and the tree no longer ends with it");
            self.workspace
                .context
                .warn(Diagnostic::finding(message).help(format!(
                "`fixstack edit {id}` goes back; `fixstack verify --dirty` leaves the tree as it is"
            )));
        }
        Ok(prepared)
    }

    /// The fix at which `edit` has left the tree, if this view goes elsewhere.
    fn edit_left_for(&self, view: &View) -> Option<FixId> {
        let worktree = self.workspace.worktree();
        let present = worktree.view();
        let edited = present.editing_id()?;
        (present.upto == Some(edited) && view.upto != present.upto).then_some(edited)
    }

    fn write_whole(&self, view: View) -> Result<Prepared> {
        let evaluation = self.workspace.evaluate()?;
        let transaction = plans::write_and_render(self.workspace, evaluation.clone(), view)?;
        Ok(Prepared {
            evaluation,
            committed: transaction.commit(self.description)?,
        })
    }

    fn write_part(&self, view: View) -> Result<Prepared> {
        let on_edit = if self.is_dirty {
            OnEdit::Keep
        } else {
            OnEdit::Refuse
        };
        let features = view.features.clone();
        let workspace = self.workspace;
        let partial = plans::write_part(workspace, workspace.worktree(), view, on_edit)?;

        let stack = partial.stack;
        if let Some(id) = self.tested.iter().find(|id| stack.step(**id).is_none()) {
            let error = Diagnostic::invalid(format!("the tree ends before fix {id}"));
            let help = format!("leave it out of --only, or pass `--upto {id}`");
            return Err(error.help(help).into());
        }
        Ok(Prepared {
            committed: partial.transaction.commit(self.description)?,
            evaluation: Evaluation {
                pins: partial.pins,
                features,
                digest: stack.tree.digest(),
                stack,
            },
        })
    }
}
