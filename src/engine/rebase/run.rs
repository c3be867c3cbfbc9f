//! Runs a rebase until it finishes, or has to stop.

use std::sync::Arc;

use super::drift;
use super::in_progress::Rebase;
use super::intent::{Intent, RebaseKind, Request};
use super::pass::{Pass, PinnedProject};
use super::resolutions::{self, Accepted};
use super::seen;
use super::state::RebaseState;
use super::subdir_move::SubdirMove;
use super::without_fix::{self, WithoutFix};
use super::{
    handover, lost_pin, move_pins, pause, picked, purpose, renumber, rewrite, stack_edit,
    trial_build, undone,
};
use crate::diagnostic::{self, Diagnostic, listing};
use crate::drift::Finding;
use crate::engine::host_submodule;
use crate::engine::in_place;
use crate::engine::proposal::Proposal;
use crate::engine::transaction::{Transaction, TreeBefore, TreeUpdate};
use crate::engine::verification::{BuildIn, Verification};
use crate::engine::work_tree::checkout::{Checkout, WrittenTree};
use crate::evaluate::{Failure, Result, lock};
use crate::history::undone::AuditEntry;
use crate::model::FixId;
use crate::model::features::Features;
use crate::project::{Changes, Project};
use crate::stack::Stack;
use crate::tree::Tree;
use crate::worktree::snapshot::UncapturedEdit;
use crate::worktree::{Editing, View};

#[derive(Default)]
pub struct RunOptions<'a> {
    pub accepted: Accepted<'a>,
    /// Whether to leave the project and its tree as they are.
    pub is_dry_run: bool,
    /// What the log calls the change, in place of the request's own words.
    pub description: Option<&'a str>,
}

/// What a run of a rebase came to.
pub struct Run {
    pub request: Request,
    /// The project when the rebase began.
    pub began: Arc<Project>,
    /// The project as the run found it, with the changes of the intent to its records.
    pub project: Arc<Project>,
    pub is_dry_run: bool,
    /// Whether the rebase waits for `--continue` or `--abort` now.
    pub is_stopped: bool,
    pub pass: Pass,
    pub conclusion: Conclusion,
    pub tree: Option<WrittenTree>,
    /// The stack of the new records, once they are stored.
    pub stack: Option<Stack>,
    pub verification: Option<Verification>,
    /// The committed files that changed.
    pub updated: Vec<String>,
    /// The upstream commits that the new stack undoes, and the old one did not.
    pub undone: Vec<AuditEntry>,
    /// What a bump has found of drift, open or not, if it has looked.
    pub drift: Option<Vec<Finding>>,
    /// How the fixes that have stopped a bump with `--verify` fare without their code.
    pub without: Vec<WithoutFix>,
}

pub enum Conclusion {
    /// The new stack is stored, or in a dry run it could have been.
    Finished,
    /// The pass has outcomes that a person must settle.
    NeedsAPerson,
    Failed(Vec<Diagnostic>),
}

pub fn run(mut rebase: Rebase<'_>, options: &RunOptions<'_>) -> diagnostic::Result<Run> {
    let mut refusals = Vec::new();
    if rebase.is_paused {
        refusals = resolutions::take(&mut rebase, options.accepted)?;
    }

    let pass = if rebase.is_paused || options.is_dry_run {
        rebase.pass()?
    } else {
        rebase.begin()?
    };
    let warnings = &rebase.workspace.context.warnings;
    warnings.extend(lost_pin::warnings(&rebase.state.request, &rebase.project));

    let mut run = Run {
        request: rebase.state.request.clone(),
        began: rebase.began.clone(),
        project: rebase.project.clone(),
        is_dry_run: options.is_dry_run,
        is_stopped: false,
        pass,
        conclusion: Conclusion::Finished,
        tree: None,
        stack: None,
        verification: None,
        updated: Vec::new(),
        undone: Vec::new(),
        drift: None,
        without: Vec::new(),
    };

    if !refusals.is_empty() {
        run.conclusion = Conclusion::Failed(refusals);
        handover::restore_git_conflicts(&rebase, &run.pass)?;
    } else if run.pass.needs_a_person() {
        run.conclusion = Conclusion::NeedsAPerson;
        run.drift = drift::of_bump(&rebase, &run.pass, &rebase.project, &[]);
        if !options.is_dry_run {
            match handover::hand_over(&mut rebase, &mut run.pass) {
                Ok(tree) => run.tree = Some(tree),
                Err(error) => run.conclusion = Conclusion::Failed(vec![error]),
            }
        }
        if let (Conclusion::NeedsAPerson, Some(trial)) = (&run.conclusion, run.request.verify()) {
            // The stop stands whether or not the tests can be tried.
            match without_fix::try_each(rebase.workspace, &run.project, run.pass.shown(), trial) {
                Ok(results) => run.without = results,
                Err(error) => rebase.workspace.context.warn(error),
            }
        }
    } else {
        let finished = if options.is_dry_run {
            run.preview(&rebase)
        } else {
            run.finish(&mut rebase, options.description)
        };
        if let Err(failure) = finished {
            run.conclusion = Conclusion::Failed(failure.errors);
        }
    }
    run.is_stopped = pause::exists(rebase.workspace.root());
    Ok(run)
}

impl Run {
    /// Whether the command has failed before it began, and has left everything as it was.
    pub fn is_refused(&self) -> bool {
        matches!(self.conclusion, Conclusion::Failed(_))
            && !self.is_stopped
            && !self.is_dry_run
            && self.tree.is_none()
    }

    /// The project with its new pins, patches and resolutions, checked against the pass.
    fn propose(&mut self, rebase: &Rebase<'_>) -> Result<Proposal> {
        let workspace = rebase.workspace;
        let request = &self.request;
        purpose::check(rebase, &self.pass)?;

        let rewritten = rebase.project.with(&rewrites(rebase, &self.pass)?)?;
        let notes = stack_edit::notes(&request.intent, &rebase.stored, &rewritten)?;
        let rewritten = rewritten.and(&notes)?;
        let seen = seen::changes(rebase, &rewritten)?;
        let rewritten = rewritten.and(&seen)?;
        let in_place = in_place::changes(&workspace.context, &rebase.stored, &rewritten)?;
        let mut rewritten = Arc::new(rewritten.and(&in_place)?);
        let pinned = PinnedProject {
            project: &rewritten,
            pins: &request.new,
        };
        let evaluator = workspace.evaluator()?;
        let mut stacks = rewrite::reapply(evaluator, pinned, &self.pass)?;

        self.undone = undone::newly_undone(rebase, &self.pass, &rewritten, &stacks)?;
        let warnings = self
            .undone
            .iter()
            .filter_map(|entry| entry.finding(&rewritten));
        workspace.context.warnings.extend(warnings);
        self.drift = drift::of_bump(rebase, &self.pass, &rewritten, &stacks);

        // The tree is the one that `apply` would write, even where no combination is without
        // features.
        let mut stack = stacks.swap_remove(0);
        let mut features = &self.pass.combinations[0].features;
        if *features != request.features
            && let Some(in_use) = sound_stack(rebase, pinned, &request.features)
        {
            stack = in_use;
            features = &request.features;
        }

        if let Some(findings) = &self.drift {
            let stored = rewritten.storing_drift(&request.new, findings.clone());
            rewritten = Arc::new(rewritten.with(&stored)?);
        }
        let evaluation = evaluator.accept(&rewritten, request.new.clone(), features, stack)?;
        Ok(Proposal {
            has_searched_drift: self.drift.is_some(),
            ..Proposal::with_evaluation(workspace, rewritten, evaluation)?
        })
    }

    fn preview(&mut self, rebase: &Rebase<'_>) -> Result<()> {
        let proposal = self.propose(rebase)?;
        proposal.changes_lock(rebase.workspace)?;

        let (Some(trial), Some(evaluation)) =
            (self.request.verify().cloned(), &proposal.evaluation)
        else {
            return Ok(());
        };
        let project = &proposal.project;
        let (verification, findings) = trial_build::run(
            rebase.workspace,
            project,
            evaluation,
            &self.pass.with_features(&evaluation.features).old,
            &trial,
            BuildIn::Scratch,
        )?;
        self.verification = Some(verification);
        Failure::unless_empty(findings)
    }

    fn finish(&mut self, rebase: &mut Rebase<'_>, description: Option<&str>) -> Result<()> {
        let workspace = rebase.workspace;
        let mut proposal = self.propose(rebase)?;
        proposal.on_edited_copy = rebase.on_edited_copy;
        let project = proposal.project.clone();
        let view = final_view(rebase, &proposal)?;
        let mut transaction = if rebase.command().only_edits_records() && !rebase.is_paused {
            Transaction::with_tree(workspace, proposal, view)?
        } else {
            let tree = final_tree(rebase, &proposal, &view)?;
            let mut transaction = Transaction::new(workspace, proposal)?;

            // The tree is written first, so captured edits must be safe elsewhere by then.
            rebase.adopt_edits()?;
            let mut checkout = Checkout::new(workspace.worktree(), tree, view, rebase.on_edit());
            rebase.require_mergeable_edits(&mut checkout)?;
            checkout.put_back = edits_to_put_back(rebase)?;
            checkout.put_back_from = Some(self.pass.combinations[0].old.tree.clone());
            transaction.tree_update = TreeUpdate::Required(checkout);
            transaction
        };
        transaction.tree_before = tree_before(rebase)?;
        if rebase.is_paused {
            transaction.remove_state(pause::FILE);
        }
        let state = &rebase.state;
        transaction.displaced.extend(
            state.resolved_files(|subject, decision| {
                !rebase.still_has(&subject.item, &decision.patch)
            }),
        );
        self.tree = transaction.write_tree()?.cloned();

        if let Some(trial) = self.request.verify().cloned()
            && let Some(evaluation) = transaction.evaluation()
        {
            let build_in = if trial.is_in_place {
                BuildIn::WorkTreeWithProofs
            } else {
                BuildIn::WorkTree
            };
            let old = &self.pass.with_features(&evaluation.features).old;
            let (verification, findings) =
                trial_build::run(workspace, &project, evaluation, old, &trial, build_in)?;
            self.verification = Some(verification);
            if !findings.is_empty() {
                return Err(pause_unverified(rebase, findings)?);
            }
        }

        let of_request = self.request.description(&rebase.began);
        let description = description.unwrap_or(&of_request);
        let committed = transaction.commit(description)?;
        self.updated = committed.updated;
        if self.request.command() == RebaseKind::Bump {
            match host_submodule::follow(&project, &self.request.new.source) {
                Ok(moved) => self.updated.extend(moved),
                Err(problem) => workspace.context.warn(problem),
            }
        }
        if let Some(verification) = &self.verification
            && let Some(evaluation) = &committed.evaluation
            && self.request.verify().is_some_and(|trial| trial.records)
        {
            let recorded = trial_build::record(workspace, &project, evaluation, verification)?;
            self.updated.extend(recorded.commit(description)?.updated);
        }
        self.stack = committed.evaluation.map(|evaluation| evaluation.stack);
        Ok(warn_of_new_files(rebase)?)
    }
}

/// The changes to the pins, patches, resolutions and records that give what the pass carried.
fn rewrites(rebase: &Rebase<'_>, pass: &Pass) -> Result<Changes> {
    let workspace = rebase.workspace;
    let project = &rebase.project;
    let request = &rebase.state.request;

    let mut changes = Changes::default();
    if request.command() == RebaseKind::Bump {
        changes = move_pins::changes(project, &request.new, &workspace.evaluator()?.sources)?;
    }
    changes.extend(rewrite::patches(
        &workspace.context,
        project,
        pass,
        request,
    )?);
    changes.extend(rewrite::resolutions(project, pass)?);
    for document in rewrite::retirements(request, &rebase.began, project, pass)? {
        changes.save(&document);
    }

    if let Intent::Pick(picks) = &request.intent {
        changes.extend(picked::without_empty(picks, |id| pass.is_emptied(id)));
    }
    if !matches!(request.command(), RebaseKind::Bump | RebaseKind::Capture) {
        return Ok(changes);
    }
    if let Some(subdir_move) = SubdirMove::between(&request.old, &request.new) {
        changes.extend(subdir_move.retired_records(project)?);
    }
    Ok(changes)
}

fn sound_stack(
    rebase: &Rebase<'_>,
    pinned: PinnedProject<'_>,
    features: &Features,
) -> Option<Stack> {
    let evaluator = rebase.workspace.evaluator().ok()?;
    let stack = evaluator.stack(pinned.project, pinned.pins, features);
    stack.ok().filter(Stack::is_sound)
}

/// The part of the stack that the tree is to show afterwards. Uncaptured work on a fix keeps the
/// tree where that work was done, since the later fixes may change its files.
fn final_view(rebase: &Rebase<'_>, proposal: &Proposal) -> diagnostic::Result<View> {
    let RebaseState {
        request,
        tree_before,
        ..
    } = &rebase.state;
    let project = &proposal.project;
    let mut view = renumber::view(&tree_before.view, request.intent.renumbered());
    let is_gone = |id: FixId| rebase.began.fix(id).is_ok() && project.fix(id).is_err();
    if view.upto.is_some_and(is_gone) || view.editing_id().is_some_and(is_gone) {
        view = View::whole(&view.features);
    }

    let has_edits = !tree_before.uncaptured.is_empty();
    let evaluation = proposal.evaluation.as_ref();
    let mut whole = View::whole(evaluation.map_or(&request.features, |it| &it.features));
    match &request.intent {
        intent if intent.command().only_edits_records() => return Ok(view),
        Intent::Capture { id, view } => {
            whole.editing = Some(Editing::of(project.fix(*id)?));
            if has_edits {
                whole.upto = view.upto;
                whole.editing = view.editing.clone().or(whole.editing);
            }
        }
        _ if has_edits && view.editing.is_some() && request.verify().is_none() => return Ok(view),
        Intent::Bump { .. } => {}
        _ => {
            // A fix that has been begun still waits for its change.
            let is_draft = |it: &Editing| project.fix(it.id).is_ok_and(|fix| fix.is_draft());
            whole.editing = view.editing.filter(is_draft);
        }
    }
    Ok(whole)
}

fn final_tree(rebase: &Rebase<'_>, proposal: &Proposal, view: &View) -> diagnostic::Result<Tree> {
    if let Some(evaluation) = &proposal.evaluation
        && evaluation.features == view.features
    {
        return Ok(view.tree_of(&evaluation.stack));
    }
    let pins = &rebase.state.request.new;
    let stack = rebase
        .workspace
        .evaluator()?
        .stack(&proposal.project, pins, &view.features)?;
    Ok(view.tree_of(&stack))
}

fn edits_to_put_back(rebase: &Rebase<'_>) -> diagnostic::Result<Vec<UncapturedEdit>> {
    let edits = &rebase.state.set_aside;
    if edits.is_empty() || rebase.state.request.verify().is_none() {
        return Ok(edits.clone());
    }
    let files = listing(edits.iter().map(|edit| &edit.file.path));
    let message = format!("your edits of {files} are to come back, so the tree cannot be verified");
    Err(Diagnostic::finding(message).help("go on with `--no-verify`, and verify afterwards"))
}

/// Names the files that the user has added, and that the finished rebase has not taken.
fn warn_of_new_files(rebase: &Rebase<'_>) -> diagnostic::Result<()> {
    if !rebase.is_paused {
        return Ok(());
    }
    let mut added = rebase.workspace.worktree().new_files()?.added;
    added.retain(|path| !rebase.state.tree_before.has_uncaptured(path));
    if !added.is_empty() {
        let message = format!("new in the tree, and in no fix yet: {}", listing(added));
        let warning = Diagnostic::finding(message).help("`fixstack capture N` adds them to fix N");
        rebase.workspace.context.warn(warning);
    }
    Ok(())
}

/// The tree that an undo goes back to. An undo restores the records as they are now, and they may
/// have changed during the pause.
fn tree_before(rebase: &Rebase<'_>) -> diagnostic::Result<TreeBefore> {
    let mut state = rebase.state.tree_before.clone();
    if !rebase.is_paused {
        return Ok(TreeBefore::Known(state));
    }

    if !lock::have_same_patches(&rebase.began, &rebase.stored) {
        let evaluator = rebase.workspace.evaluator()?;
        let old_pins = rebase.state.request.starting_pins();
        let then = evaluator.stack(&rebase.began, old_pins, &state.view.features)?;
        let now = evaluator.stack(&rebase.stored, old_pins, &state.view.features)?;
        state.follow_records(&state.view.tree_of(&then), &state.view.tree_of(&now))?;
    }
    Ok(TreeBefore::Paused(state))
}

/// Leaves the merged stack in the tree, for the user to mend.
fn pause_unverified(
    rebase: &mut Rebase<'_>,
    mut findings: Vec<Diagnostic>,
) -> diagnostic::Result<Failure> {
    rebase.state.progress.waiting.clear();
    rebase.state.progress.open.clear();
    rebase.save()?;

    let message = "the stack has merged, and is not verified: the pin has not moved";
    findings.push(Diagnostic::finding(message).help(
        "mend it in .fixstack/tree, with `fixstack new TITLE` and `fixstack capture`; or \
         `fixstack bump --continue --no-verify` moves the pin as it is",
    ));
    Ok(Failure::new(findings))
}
