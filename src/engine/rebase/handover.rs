//! Hands the tree to the user when a rebase stops.

use super::in_progress::Rebase;
use super::pass::Pass;
use super::state::{Open, Waiting};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::work_tree::checkout::{Checkout, WrittenTree};
use crate::engine::work_tree::commits::CommitLine;
use crate::engine::work_tree::snapshots;
use crate::engine::work_tree::tree_history;
use crate::engine::workspace::Workspace;
use crate::git::commands;
use crate::stack::carry::Carried;
use crate::stack::{Item, ItemOutcome};
use crate::text::merge::ConflictStyle;
use crate::tree::{Digest, Tree};
use crate::worktree::{OnEdit, View, snapshot};

/// Writes the conflicts into the tree, and saves what is needed to read the resolutions.
pub(super) fn hand_over(rebase: &mut Rebase<'_>, pass: &mut Pass) -> Result<WrittenTree> {
    rebase.adopt_edits()?;
    let style = conflict_style(rebase.workspace);
    for combination in &mut pass.combinations {
        combination.carried.mark_conflicts(style);
    }

    let shown = pass.shown();
    let workspace = rebase.workspace;
    let view = View::whole(&shown.features);
    let checkout_of =
        |tree: Tree, on_edit| Checkout::new(workspace.worktree(), tree, view.clone(), on_edit);
    rebase.require_mergeable_edits(&mut checkout_of(
        shown.carried.tree.clone(),
        rebase.on_edit(),
    ))?;
    set_edits_aside(rebase, &shown.carried)?;
    let mut checkout = checkout_of(shown.carried.shown(), rebase.on_edit());
    checkout.require_clean_merge(workspace)?;

    // Until the tree is written, nothing in it may pass for a resolution.
    rebase.state.progress.open.clear();
    rebase.save()?;
    let written = checkout.write(workspace)?;

    let mut waiting = Vec::new();
    for ItemOutcome { item, outcome } in shown.carried.outcomes() {
        if !outcome.needs_a_person() {
            continue;
        }
        let patch = match &item {
            Item::Fix(id) => rebase.identity(rebase.project.fix(*id)?),
            Item::Layer(_) => Digest::default(),
        };
        let mut fixes = shown.carried.fixes.iter();
        waiting.push(Waiting {
            has_addition: fixes.any(|it| it.has_addition && Item::Fix(it.fix.id) == item),
            item,
            outcome,
            patch,
        });
    }
    let progress = &mut rebase.state.progress;
    progress.waiting = waiting;
    progress.open = shown
        .carried
        .open
        .iter()
        .map(|file| Open::new(file, shown.carried.conflict_in(file)))
        .collect::<Result<_>>()?;
    rebase.save()?;

    show_conflicts_in_git(rebase, &shown.carried);
    Ok(written)
}

/// Marks the conflicts as unmerged once more, if a reset or a stash has made git forget them.
pub(super) fn restore_git_conflicts(rebase: &Rebase<'_>, pass: &Pass) -> Result<()> {
    let repository = tree_history::repository(rebase.workspace);
    let carried = &pass.shown().carried;
    for file in &carried.open {
        if repository.has_dropped_conflict(&file.path, file.sides.is_some())? {
            show_conflicts_in_git(rebase, carried);
            break;
        }
    }
    Ok(())
}

fn show_conflicts_in_git(rebase: &Rebase<'_>, carried: &Carried) {
    let pins = &rebase.state.request.new;
    let line = CommitLine::new(rebase.workspace, &rebase.project, pins, &carried.pin);
    tree_history::follow_conflicts(rebase.workspace, line, carried);
}

fn conflict_style(workspace: &Workspace) -> ConflictStyle {
    let in_tree = tree_history::repository(workspace).config_file();
    let name = commands::conflict_style(workspace.root(), &in_tree);
    name.and_then(|name| ConflictStyle::named(&name))
        .unwrap_or_default()
}

/// Takes out of the tree the uncaptured edits that would be overwritten, or pass for a resolution.
fn set_edits_aside(rebase: &mut Rebase<'_>, carried: &Carried) -> Result<()> {
    if rebase.on_edit() != OnEdit::Keep || rebase.worktree.is_lost() {
        return Ok(());
    }

    let worktree = &mut rebase.worktree;
    let mut paths = worktree.uncaptured()?;
    paths.retain(|path| carried.open.iter().any(|file| file.path == *path));
    paths.extend(worktree.edits_in_the_way(&carried.shown())?);
    if paths.is_empty() {
        return Ok(());
    }

    let edits = snapshots::read_edits(rebase.workspace, worktree, &paths)?;
    rebase.state.progress.to_adopt = snapshot::files_of(&edits);
    rebase.state.set_aside.extend(edits);
    rebase.adopt_edits()?;

    let message = format!(
        "your other edits of {} are put away, since the conflict needs those files",
        listing(&paths)
    );
    let help = "they come back with `--continue` or `--abort`";
    let warning = Diagnostic::finding(message).help(help);
    rebase.workspace.context.warn(warning);
    Ok(())
}
