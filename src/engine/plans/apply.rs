//! Brings what is generated up to date with the records: the tree, the lock and LOCAL_FIXES.md.

use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::engine::in_place;
use crate::engine::proposal::{OnEditedCopy, Proposal};
use crate::engine::rebase::pause;
use crate::engine::transaction::{Transaction, TreeUpdate};
use crate::engine::work_tree::checkout::{Checkout, steps_shown};
use crate::engine::work_tree::edits::{refuse_retired, refuse_uncaptured};
use crate::engine::work_tree::tree_history::{self, Detail};
use crate::engine::workspace::Workspace;
use crate::evaluate::{Evaluation, Failure, Result, features_including, lock, pins};
use crate::model::fix::Fix;
use crate::model::pins::Pins;
use crate::project::Files;
use crate::stack::Stack;
use crate::tree::Tree;
use crate::worktree::snapshot::StoredFile;
use crate::worktree::{Editing, OnEdit, View, Worktree};

/// Writes the whole stack into a folder, and stores the lock.
pub fn write_tree<'a>(
    workspace: &'a Workspace,
    worktree: Worktree,
    on_edit: OnEdit,
) -> Result<Transaction<'a>> {
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let features = &workspace.context.features;

    // A commit of each fix needs every version on the way.
    let has_commits = worktree.folder == workspace.tree_folder()
        && !tree_history::is_long(&project.active_fixes(features));
    let evaluation = has_commits
        .then(|| evaluator.evaluate(&project, features))
        .transpose()?;
    let finished = match &evaluation {
        Some(evaluation) => evaluation.finished(),
        None => evaluator.evaluate_finished(&project, features)?,
    };

    let (tree, digest) = (finished.stack.tree.clone(), finished.digest.clone());
    let proposal = Proposal {
        evaluation,
        ..Proposal::with_finished(workspace, project, finished)?
    };
    let mut checkout =
        Checkout::with_digest(worktree, tree, digest, View::whole(features), on_edit);
    checkout.warns_of_edits = false;

    let mut transaction = Transaction::of_lock(workspace, proposal)?;
    transaction.tree_update = TreeUpdate::Required(checkout);
    transaction.history_detail = Detail::Squashed;
    transaction.is_plain_apply = true;
    Ok(transaction)
}

/// A transaction that writes the first fixes of the stack.
pub struct Partial<'a> {
    pub transaction: Transaction<'a>,
    /// The stack without the fixes that the tree is to lack.
    pub stack: Stack,
    pub pins: Pins,
}

/// Writes the stack as far as the view goes. Later fixes need not apply: this is how one gets a
/// tree in which to mend them.
pub fn write_part<'a>(
    workspace: &'a Workspace,
    worktree: Worktree,
    view: View,
    on_edit: OnEdit,
) -> Result<Partial<'a>> {
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let pins = pins::settled(&project, &evaluator.sources)?;
    let whole = evaluator.stack(&project, &pins, &view.features)?;

    let mut stack = whole.clone();
    stack
        .steps
        .truncate(steps_shown(&project, &view, &whole).len());
    check_part(workspace, &stack, &view)?;

    let tree = view.tree_of(&whole);
    stack.tree = tree.clone();
    let shown_pins = pins.clone();
    let mut transaction = if whole.is_sound() {
        let evaluation = evaluator.accept(&project, pins, &view.features, whole)?;
        match Proposal::with_evaluation(workspace, project.clone(), evaluation) {
            Ok(proposal) => Transaction::of_lock(workspace, proposal)?,
            // A fix that no overlay can hold has to be mended in this very tree.
            Err(failure)
                if view.editing.is_some() && !project.manifest.copied_folders().is_empty() =>
            {
                let warning = failure.into_warning("the lock is not updated");
                workspace.context.warn(warning);
                Transaction::of_records(workspace, project)
            }
            Err(failure) => return Err(failure),
        }
    } else {
        Transaction::of_records(workspace, project)
    };
    if view.editing.is_none() {
        transaction.history_detail = Detail::Squashed;
    }
    transaction.tree_update = TreeUpdate::Required(Checkout::new(worktree, tree, view, on_edit));
    Ok(Partial {
        transaction,
        stack,
        pins: shown_pins,
    })
}

/// Writes the stack as of a fix, for the user to amend it.
pub fn begin_edit<'a>(workspace: &'a Workspace, fix: &Fix) -> Result<Partial<'a>> {
    let mut worktree = workspace.worktree();
    refuse_retired(fix)?;
    refuse_uncaptured(&mut worktree, fix.id)?;

    let view = View {
        features: features_including(&*workspace.project()?, &workspace.context.features, fix)?,
        upto: Some(fix.id),
        editing: Some(Editing::of(fix)),
    };
    write_part(workspace, worktree, view, OnEdit::Refuse)
}

/// All of the part must apply, except the fix that is about to be edited.
fn check_part(workspace: &Workspace, part: &Stack, view: &View) -> Result<()> {
    let mut needed = part.clone();
    let edited = needed
        .steps
        .pop_if(|step| Some(step.fix.id) == view.editing_id());

    let help = "the tree lacks this fix: make its change again, then run `fixstack capture`";
    let problems = edited.into_iter().flat_map(|step| step.problems);
    let warnings: Vec<Diagnostic> = problems
        .map(|problem| problem.diagnostic.help(help))
        .collect();
    workspace.context.warnings.extend(warnings);

    Failure::unless_empty(needed.problems()).map_err(|failure| failure.with_stack(part))
}

/// Stores the lock, the overlays and LOCAL_FIXES.md.
pub fn render(workspace: &Workspace) -> Result<Transaction<'_>> {
    write_overlays(workspace, OnEditedCopy::Refuse)
}

/// The same as `render`, with a say in what becomes of hand edits in the overlays.
pub fn write_overlays(workspace: &Workspace, on_edit: OnEditedCopy) -> Result<Transaction<'_>> {
    let project = workspace.project()?;
    let in_place = in_place::changes(&workspace.context, &project, &project)?;
    let project = if in_place.0.is_empty() || pause::exists(workspace.root()) {
        project
    } else {
        Arc::new(project.with(&in_place)?)
    };
    let mut proposal = Proposal::new(workspace, project)?;
    proposal.on_edited_copy = on_edit;
    Transaction::new(workspace, proposal)
}

/// Writes the view of the stack into the work tree, and stores the lock and LOCAL_FIXES.md.
pub fn write_and_render<'a>(
    workspace: &'a Workspace,
    evaluation: Evaluation,
    view: View,
) -> Result<Transaction<'a>> {
    let checkout = Checkout::of(workspace.worktree(), &evaluation, view, OnEdit::Refuse);
    render_with(workspace, evaluation, checkout)
}

/// Merges the uncaptured edits onto the tree that the records now give for the view, as after a
/// `git pull`.
pub fn follow_records<'a>(workspace: &'a Workspace, tree: Tree) -> Result<Transaction<'a>> {
    let worktree = workspace.worktree();
    let view = worktree.view().clone();
    let mut checkout = Checkout::new(worktree, tree, view, OnEdit::Keep);
    checkout.warns_of_edits = false;

    let mut transaction = Transaction::of_files(workspace, Files::new(workspace.root()), None);
    transaction.tree_update = TreeUpdate::Required(checkout);
    Ok(transaction)
}

/// Ends a capture that has found nothing to take. The `settled` files are hand edits that the
/// records have anyway, and any others stay.
pub fn settle_edits<'a>(
    workspace: &'a Workspace,
    evaluation: Evaluation,
    view: View,
    settled: Vec<StoredFile>,
) -> Result<Transaction<'a>> {
    let mut checkout = Checkout::of(workspace.worktree(), &evaluation, view, OnEdit::Keep);
    checkout.taken = settled;
    render_with(workspace, evaluation, checkout)
}

fn render_with(
    workspace: &Workspace,
    evaluation: Evaluation,
    checkout: Checkout,
) -> Result<Transaction<'_>> {
    let proposal = Proposal::with_evaluation(workspace, workspace.project()?, evaluation)?;
    let mut transaction = Transaction::new(workspace, proposal)?;
    transaction.tree_update = TreeUpdate::Required(checkout);
    Ok(transaction)
}

/// For a command that only reads: stores the lock if there is none and the project is free and
/// writable. Returns the files that changed. Under `--locked`, a stale lock is an error.
pub fn store_missing_lock(workspace: &Workspace, evaluation: &Evaluation) -> Result<Vec<String>> {
    let project = workspace.project()?;
    if workspace.context.is_locked {
        let lock = lock::for_evaluation(workspace.evaluator()?, &project, evaluation)?;
        lock::must_change(&workspace.context, &project, &lock)?;
    }
    if project.lock.is_some() || !workspace.try_to_write() {
        return Ok(Vec::new());
    }

    let proposal = Proposal::with_evaluation(workspace, project, evaluation.clone())?;
    match Transaction::of_lock(workspace, proposal)?.commit("write the lock") {
        Ok(committed) => Ok(committed.updated),
        Err(failure) => {
            workspace
                .context
                .warn(failure.into_warning("the lock is not written"));
            Ok(Vec::new())
        }
    }
}
