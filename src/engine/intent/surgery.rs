//! Gives fixes other changes or other places, and rebases the rest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::restack::Restack;
use crate::diagnostic::{self, Diagnostic};
use crate::engine::proposal::Proposal;
use crate::engine::rebase::pass::Renumbered;
use crate::engine::removal;
use crate::engine::transaction::Transaction;
use crate::engine::workspace::Workspace;
use crate::evaluate::{Evaluation, Result};
use crate::migrate;
use crate::model::{FixId, evidence};
use crate::project::{Changes, Files, Project};
use crate::tree::Delta;
use crate::worktree::View;

/// Gives fixes other deltas, and the tree the result.
pub fn amend(workspace: &Workspace, deltas: BTreeMap<FixId, Delta>) -> Result<Transaction<'_>> {
    let project = workspace.project()?;
    let mut restack = Restack::new(workspace, &project, project.clone());
    restack.decisions.fixes = deltas;

    let view = workspace.worktree().view().clone();
    Transaction::with_tree(workspace, restack.run()?.proposal, view)
}

/// Gives fixes of an evaluation other deltas, which together make the same tree. `records` are the
/// changes that go with that. `add_prose` may add text to the project once its patches are
/// rewritten.
pub fn redistribute<'a>(
    workspace: &'a Workspace,
    before: &Evaluation,
    deltas: BTreeMap<FixId, Delta>,
    records: Changes,
    add_prose: impl FnOnce(&Project) -> diagnostic::Result<Changes>,
) -> Result<Transaction<'a>> {
    let project = workspace.project()?;
    let mut new = project.with(&records)?;
    let mut changed = BTreeMap::new();
    for (id, delta) in deltas {
        let fix = project.fix(id)?;
        if fix.record.unattributed && delta.is_empty() {
            // That record was only there to hold these hunks.
            new = new.with(&removal::changes(&new, fix)?)?;
        } else if new.fix(id)?.patch_digest != fix.patch_digest
            || before
                .stack
                .step(id)
                .is_some_and(|step| step.delta != delta)
        {
            changed.insert(id, delta);
        }
    }

    let mut restack = Restack::new(workspace, &project, Arc::new(new));
    restack.features = &before.features;
    restack.decisions.fixes = changed;
    let restacked = restack.run()?;

    let changed_trees = &restacked.changed_trees;
    if changed_trees
        .iter()
        .any(|tree| tree.features == before.features)
    {
        let message = "moving these hunks would change the tree, so nothing was changed";
        return Err(Diagnostic::finding(message)
            .help("move fewer hunks at a time")
            .into());
    }
    for tree in changed_trees {
        workspace.context.warn(tree.warning("the move"));
    }

    let mut proposal = restacked.proposal;
    let prose = add_prose(&proposal.project)?;
    if !prose.0.is_empty() {
        proposal = Proposal::new(workspace, Arc::new(proposal.project.with(&prose)?))?;
    }

    // A view as of a fix that is gone would show some other part of the stack.
    let mut view = workspace.worktree().view().clone();
    let is_gone = |id: FixId| proposal.project.fix(id).is_err();
    if view.upto.is_some_and(is_gone) || view.editing_id().is_some_and(is_gone) {
        view = View::whole(&view.features);
    }
    Transaction::with_tree(workspace, proposal, view)
}

/// Records under new numbers.
pub struct Renumbering {
    /// The project's files, with the records and patches under their new names.
    pub files: Files,
    pub moves: Vec<Renumbered>,
    /// The former files of the records that shared their numbers with others.
    pub duplicates: Vec<String>,
}

/// Moves fixes to the places of their new numbers.
pub fn renumber<'a>(workspace: &'a Workspace, renumbering: Renumbering) -> Result<Transaction<'a>> {
    let evaluator = workspace.evaluator()?;
    let mut new = migrate::open(evaluator, renumbering.files)?;
    evaluator.admit(&new)?;
    // Results that were recorded under a number used twice cannot be told apart.
    if renumbering.duplicates.is_empty() {
        new = with_evidence_renumbered(new, &renumbering.moves)?;
    }
    let new = Arc::new(new);
    if renumbering.moves.is_empty() {
        return Transaction::new(workspace, Proposal::new(workspace, new)?);
    }

    // With a number used twice there has never been a stack, except without the duplicates.
    let mut without_duplicates = Changes::default();
    for file in &renumbering.duplicates {
        without_duplicates.remove(file);
    }
    let old = migrate::open(
        evaluator,
        Files::new(workspace.root()).with(&without_duplicates),
    )?;
    let view = renumbered_view(workspace.worktree().view(), &new, &renumbering.moves);

    let mut restack = Restack::new(workspace, &old, new);
    restack.renumbered = &renumbering.moves;
    let restacked = restack.run()?;

    if renumbering.duplicates.is_empty() {
        for tree in &restacked.changed_trees {
            workspace.context.warn(tree.warning("the new order"));
        }
    }
    Transaction::with_tree(workspace, restacked.proposal, view)
}

fn with_evidence_renumbered(project: Project, moves: &[Renumbered]) -> Result<Project> {
    let Some(stored) = project.evidence()? else {
        return Ok(project);
    };
    let mut renumbered = stored.clone();
    for Renumbered { from, to } in moves {
        renumbered.renumber(*from, *to);
    }
    if renumbered == stored {
        return Ok(project);
    }

    let mut changes = Changes::default();
    changes.write(evidence::FILE, renumbered.to_text());
    Ok(project.with(&changes)?)
}

/// The view that shows and edits the same fix as before.
fn renumbered_view(old: &View, project: &Project, moves: &[Renumbered]) -> View {
    let mut view = old.clone();
    for Renumbered { from, to } in moves {
        let is_this_fix = match (&old.editing, project.fix(*to)) {
            (Some(editing), Ok(fix)) if editing.id == *from => {
                editing.slug.as_ref().is_none_or(|slug| *slug == fix.slug)
            }
            _ => false,
        };
        if is_this_fix && let Some(editing) = &mut view.editing {
            editing.id = *to;
        }
        if old.upto == Some(*from) && (is_this_fix || project.fix(*from).is_err()) {
            view.upto = Some(*to);
        }
    }
    view
}
