//! Drops a paused rebase, and puts the tree back.

use super::request::RebaseKind;
use super::state::RebaseState;
use super::{handover, pause};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::checkout::{Checkout, WrittenTree};
use crate::engine::workspace::Workspace;
use crate::engine::{stored, tree_state};
use crate::migrate;
use crate::project::Files;
use crate::sys::fs;
use crate::worktree::{OnEdit, View};

/// Whatever is wrong with the project or the source, the user must be able to get out, so a tree
/// that cannot be put back is only a warning. Returns the tree, if it was written.
pub fn abort(workspace: &Workspace, command: RebaseKind) -> Result<Option<WrittenTree>> {
    let root = workspace.root();
    if !pause::exists(root) {
        let error = Diagnostic::invalid(format!("no {command} has stopped"));
        return Err(error.help("there is nothing to drop"));
    }
    let state = pause::load(root).ok().flatten();

    let restored = match &state {
        Some(state) => {
            pause::require_owner(state, command)?;
            workspace.keep_copies(&state.resolved_files(|_, _| true))?;
            handover::before_abort(workspace, state).and_then(|()| restore(workspace, state))
        }
        None => write_present_stack(workspace),
    };
    if let Err(error) = &restored {
        workspace
            .context
            .warn(error.clone().about("the tree could not be put back"));
        if let Some(state) = &state {
            workspace.keep_copies(&stored::copies(&state.tree_before.taken))?;
        }
    }

    fs::remove(&root.join(pause::FILE))?;
    handover::after_abort(workspace, restored.as_ref().ok())?;
    Ok(restored.ok())
}

/// Writes the tree as the rebase found it. The records of that time are in the state, so the
/// present ones need not even load.
fn restore(workspace: &Workspace, state: &RebaseState) -> Result<WrittenTree> {
    let before = &state.tree_before;
    let evaluator = workspace.evaluator()?;
    let began = migrate::open(
        evaluator,
        Files::from_snapshot(workspace.root(), &state.snapshot),
    )?;
    let mut request = state.request.clone();
    request.take_access_from(&began.manifest);
    let pins = request.starting_pins();
    let stack = evaluator.stack(&began, pins, &before.view.features)?;

    let expected = before.view.tree_of(&stack);
    let edits = before.taken.clone();
    let mut restoration = before.restoration(workspace.worktree(), expected, edits, OnEdit::Rescue);
    workspace.keep_copies(&stored::copies(&restoration.stranded))?;
    restoration.checkout.write(&workspace.context)
}

/// Writes the tree that the records give now, for a rebase whose state is damaged.
fn write_present_stack(workspace: &Workspace) -> Result<WrittenTree> {
    let view = View::whole(&workspace.context.features);
    let tree = tree_state::expected_tree(workspace, &*workspace.project()?, &view)?;
    Checkout::new(workspace.worktree(), tree, view, OnEdit::Rescue).write(&workspace.context)
}
