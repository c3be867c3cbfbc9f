//! Drops a paused rebase, and puts the tree back.

use super::intent::RebaseKind;
use super::pause;
use super::state::RebaseState;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::format_1;
use crate::engine::work_tree::checkout::{Checkout, WrittenTree};
use crate::engine::work_tree::snapshots;
use crate::engine::work_tree::tree_history;
use crate::engine::workspace::Workspace;
use crate::migrate;
use crate::sys::fs;
use crate::tree::TreePath;
use crate::worktree::{OnEdit, View, snapshot};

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
            restore(workspace, state)
        }
        None => write_present_stack(workspace),
    };
    if let Err(error) = &restored {
        workspace
            .context
            .warn(error.clone().about("the tree could not be put back"));
        if let Some(state) = &state {
            let edits = [&state.tree_before.taken[..], &state.set_aside].concat();
            workspace.keep_copies(&snapshot::copies(&snapshot::files_of(&edits)))?;
        }
    }

    fs::remove(&root.join(pause::FILE))?;
    tree_history::follow_stored(workspace, restored.as_ref().ok());
    format_1::clear_shelf(workspace)?;
    Ok(restored.ok())
}

/// Writes the tree as the rebase found it. The records of that time are in the state, so the
/// present ones need not even load.
fn restore(workspace: &Workspace, state: &RebaseState) -> Result<WrittenTree> {
    let before = &state.tree_before;
    let evaluator = workspace.evaluator()?;
    let began = migrate::open(evaluator, state.files_at_start(workspace))?;
    let mut request = state.request.clone();
    request.take_access_from(&began.manifest);
    let pins = request.starting_pins();
    let stack = evaluator.stack(&began, pins, &before.view.features)?;

    // What the user has edited during the stop goes out, and the earlier edits stay or come back.
    let mut worktree = workspace.worktree();
    let mut taken = Vec::new();
    for path in worktree.hand_edits()?.into_keys() {
        if !state.has_earlier_edit(&path) {
            taken.push(worktree.stored(&path)?);
        }
    }
    let (earlier, later): (Vec<_>, Vec<_>) =
        (state.set_aside.iter().cloned()).partition(|edit| before.has_uncaptured(&edit.file.path));
    let displaced = [&taken[..], &snapshot::files_of(&later)].concat();
    workspace.keep_copies(&snapshot::copies(&displaced))?;

    // A reset in the tree takes out the earlier edits that had stayed there.
    let in_tree = worktree.uncaptured()?;
    let has_gone = |path: &TreePath| state.has_earlier_edit(path) && !in_tree.contains(path);
    let gone = before
        .uncaptured
        .iter()
        .filter(|it| has_gone(&it.file.path));

    let is_lost = worktree.is_lost();
    let expected = before.view.tree_of(&stack);
    let mut checkout = Checkout::restoring(worktree, before, expected, before.taken.clone())?;
    checkout.put_back.extend(earlier);
    checkout.put_back.extend(gone.cloned());
    checkout.taken = taken;
    checkout.warns_of_edits = false;
    if is_lost {
        checkout.on_edit = OnEdit::Rescue;
    }
    checkout.write(workspace)
}

/// Writes the tree that the records give now, for a rebase whose state is damaged.
fn write_present_stack(workspace: &Workspace) -> Result<WrittenTree> {
    let view = View::whole(&workspace.context.features);
    let tree = snapshots::expected_tree(workspace, &*workspace.project()?, &view)?;
    Checkout::new(workspace.worktree(), tree, view, OnEdit::Rescue).write(workspace)
}
