//! Starts a project, adds records to it, and edits them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::engine::in_place;
use crate::engine::proposal::Proposal;
use crate::engine::rebase::pause;
use crate::engine::transaction::{Transaction, TreeUpdate};
use crate::engine::verification::evidence::{self, HostResults, TestedTree};
use crate::engine::work_tree::checkout::Checkout;
use crate::engine::workspace::Workspace;
use crate::evaluate::Result;
use crate::model::FixId;
use crate::model::features::Features;
use crate::project::{Changes, Files, Project};
use crate::tree::Tree;
use crate::worktree::{Editing, OnEdit, View, Worktree};

/// Writes files as they are: a project's first, or those that a rebase is about to work on.
pub fn create<'a>(workspace: &'a Workspace, changes: &Changes) -> Transaction<'a> {
    Transaction::of_files(workspace, Files::new(workspace.root()).with(changes), None)
}

/// Changes or adds records, and rebases nothing: the patches must apply as they are written. If the
/// lock cannot follow yet, the records are stored alone.
pub fn edit_records<'a>(workspace: &'a Workspace, changes: &Changes) -> Result<Transaction<'a>> {
    let before = workspace.project()?;
    let mut after = before.with(changes)?;
    // A stopped command counts on the patches being where they were.
    if !pause::exists(workspace.root()) {
        let in_place = in_place::changes(&workspace.context, &before, &after)?;
        after = after.and(&in_place)?;
    }
    let after = Arc::new(after);
    if pause::exists(workspace.root()) {
        return Ok(Transaction::of_records(workspace, after));
    }

    match Proposal::new(workspace, after.clone()) {
        Ok(proposal) if changes_a_patch(&before, &after) => {
            Transaction::with_tree(workspace, proposal, workspace.worktree().view().clone())
        }
        Ok(proposal) => Transaction::new(workspace, proposal),
        // A change must not break a stack that applies.
        Err(failure) if !failure.is_environmental() && Proposal::new(workspace, before).is_ok() => {
            Err(failure.note("with this change the stack would not apply, so nothing was changed"))
        }
        Err(failure) => {
            let warning = failure.into_warning("the lock and LOCAL_FIXES.md are not updated");
            workspace.context.warn(warning);
            Ok(Transaction::of_records(workspace, after))
        }
    }
}

fn changes_a_patch(before: &Project, after: &Project) -> bool {
    let first_new = before.next_id();
    let existing = after.fixes.iter().filter(|fix| fix.id < first_new);
    let mut pairs = before.fixes.iter().zip(existing);
    pairs.any(|(old, new)| old.patch_digest != new.patch_digest)
}

/// Stores the record of a fix that has no patch yet, and makes the tree ready to write it in.
pub fn begin_fix<'a>(
    workspace: &'a Workspace,
    changes: &Changes,
    id: FixId,
) -> Result<Transaction<'a>> {
    let project = workspace.project()?.with(changes)?;
    let editing = Some(Editing::of(project.fix(id)?));
    let mut transaction = edit_records(workspace, changes)?;

    let mut worktree = workspace.worktree();
    transaction.tree_update = TreeUpdate::View(View {
        editing: editing.clone(),
        ..worktree.view().clone()
    });
    if pause::exists(workspace.root()) {
        return Ok(transaction);
    }

    let features = &workspace.context.features;
    let evaluation = match transaction.evaluation() {
        Some(evaluation) => Ok(evaluation.clone()),
        None => workspace.evaluator()?.evaluate(&project, features),
    };
    match evaluation {
        Ok(evaluation) => {
            // Edits that are there already were made on the whole stack, and stay on it.
            let is_last = project.fixes.last().is_some_and(|last| last.id == id);
            let hides_later_fixes = !is_last && !has_edits(&mut worktree)?;
            if !is_last && !hides_later_fixes {
                let message = "the tree has edits, so it keeps the later fixes too";
                let help = format!("`fixstack capture` merges the edits down to fix {id}");
                workspace
                    .context
                    .warn(Diagnostic::finding(message).help(help));
            }
            let view = View {
                editing,
                upto: hides_later_fixes.then_some(id),
                ..View::whole(features)
            };
            let checkout = Checkout::of(worktree, &evaluation, view, OnEdit::Keep);
            transaction.tree_update = TreeUpdate::IfPossible(checkout);
        }
        // The record stands even if the tree cannot be brought up to date now.
        Err(failure) => workspace
            .context
            .warn(failure.into_warning("the tree is not updated")),
    }
    Ok(transaction)
}

fn has_edits(worktree: &mut Worktree) -> Result<bool> {
    Ok(worktree.is_written() && !worktree.uncaptured()?.is_empty())
}

/// Adds fixes on top of the stack, if they give the wanted tree for each set of features.
pub fn append_fixes<'a>(
    workspace: &'a Workspace,
    changes: &Changes,
    wanted: &BTreeMap<Features, Tree>,
) -> Result<Transaction<'a>> {
    let project = Arc::new(workspace.project()?.with(changes)?);
    let evaluator = workspace.evaluator()?;
    let evaluation = evaluator.evaluate(&project, &workspace.context.features)?;

    for (features, wanted) in wanted {
        let tree = if *features == evaluation.features {
            evaluation.stack.tree.clone()
        } else {
            evaluator.evaluate(&project, features)?.stack.tree
        };
        if let Some(path) = tree.diff(wanted).paths().next() {
            let message = format!(
                "the imported records would not give {path} as it should be, so nothing was \
                 imported"
            );
            return Err(Diagnostic::finding(message)
                .help("please report this")
                .into());
        }
    }

    let proposal = Proposal::with_evaluation(workspace, project, evaluation)?;
    Transaction::with_tree(workspace, proposal, workspace.worktree().view().clone())
}

/// Adds the results of runs of a tree to the evidence. `tested` is the project that they ran on.
pub fn record_evidence<'a>(
    workspace: &'a Workspace,
    tested: &Project,
    tree: TestedTree<'_>,
    runs: &[HostResults],
) -> Result<Transaction<'a>> {
    let project = workspace.project()?;
    let mut proposal = Proposal::new(workspace, project.clone())?;

    let changes = evidence::with_runs(project.evidence()?, tested, &proposal.lock, tree, runs)?;
    proposal.project = Arc::new(project.with(&changes)?);
    Transaction::new(workspace, proposal)
}
