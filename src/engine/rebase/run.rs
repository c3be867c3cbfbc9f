//! Runs a rebase until it finishes, or has to pause.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::handover;
use super::in_progress::Rebase;
use super::new_top::NewTop;
use super::pass::{Pass, PinnedProject};
use super::request::{RebaseKind, Request};
use super::{lost_pin, move_pins, pause, rewrite, surgery_result, undone};
use crate::diagnostic::{self, Diagnostic};
use crate::engine::checkout::{Checkout, WrittenTree};
use crate::engine::findings::{self, NotRunPolicy};
use crate::engine::proposal::Proposal;
use crate::engine::transaction::{Transaction, TreeBefore, TreeUpdate};
use crate::engine::verification::{self, BuildIn, Plan, Verification};
use crate::evaluate::{Evaluation, Failure, Result, lock};
use crate::history::undone::AuditEntry;
use crate::model::features::Features;
use crate::project::{Changes, Project};
use crate::stack::Stack;
use crate::verify::build_options::BuildOptions;
use crate::verify::errors::BuildError;
use crate::verify::{self, Trust};
use crate::worktree::{Editing, OnEdit, View};

#[derive(Default)]
pub struct RunOptions<'a> {
    /// The fixes and layers to take as the tree shows them, by number or name.
    pub accepted: &'a [String],
    /// Whether to leave the project and its tree as they are.
    pub is_dry_run: bool,
}

/// What a run of a rebase came to.
pub struct Run {
    pub request: Request,
    /// The project as the run found it.
    pub project: Arc<Project>,
    pub is_dry_run: bool,
    pub pass: Pass,
    pub conclusion: Conclusion,
    pub tree: Option<WrittenTree>,
    pub verification: Option<Verification>,
    /// The committed files that changed.
    pub updated: Vec<String>,
    /// The upstream commits that the new stack undoes, and the old one did not.
    pub undone: Vec<AuditEntry>,
}

pub enum Conclusion {
    /// The new stack is stored, or in a dry run it could have been.
    Finished,
    /// The pass has outcomes that a person must settle.
    NeedsAPerson,
    Failed(Vec<Diagnostic>),
}

pub fn run(mut rebase: Rebase<'_>, options: &RunOptions<'_>) -> diagnostic::Result<Run> {
    let mut markers = Vec::new();
    if rebase.is_paused {
        markers = handover::take_resolutions(&mut rebase, options.accepted)?;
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
        project: rebase.project.clone(),
        is_dry_run: options.is_dry_run,
        pass,
        conclusion: Conclusion::Finished,
        tree: None,
        verification: None,
        updated: Vec::new(),
        undone: Vec::new(),
    };

    if !markers.is_empty() {
        run.conclusion = Conclusion::Failed(markers);
    } else if run.pass.needs_a_person() {
        run.conclusion = Conclusion::NeedsAPerson;
        if !options.is_dry_run {
            match handover::hand_over(&mut rebase, &mut run.pass) {
                Ok(tree) => run.tree = Some(tree),
                Err(error) => run.conclusion = Conclusion::Failed(vec![error]),
            }
        }
    } else {
        let finished = if options.is_dry_run {
            run.preview(&rebase)
        } else {
            run.finish(&mut rebase)
        };
        if let Err(failure) = finished {
            run.conclusion = Conclusion::Failed(failure.errors);
        }
    }
    Ok(run)
}

impl Run {
    /// The project with its new pins, patches and resolutions, checked against the pass.
    fn propose(&mut self, rebase: &Rebase<'_>) -> Result<Proposal> {
        let workspace = rebase.workspace;
        let request = &self.request;
        if let Some(surgery) = &request.surgery {
            surgery_result::check(rebase, surgery, &self.pass)?;
        }

        let rewritten = Arc::new(rebase.project.with(&rewrites(rebase, &self.pass)?)?);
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

        let evaluation = evaluator.accept(&rewritten, request.new.clone(), features, stack)?;
        Proposal::with_evaluation(workspace, rewritten, evaluation)
    }

    fn preview(&mut self, rebase: &Rebase<'_>) -> Result<()> {
        let proposal = self.propose(rebase)?;
        proposal.changes_lock(rebase.workspace)?;

        let (Some(building), Some(evaluation)) =
            (self.request.verify.clone(), &proposal.evaluation)
        else {
            return Ok(());
        };
        let findings = self.verify(
            rebase,
            &proposal.project,
            evaluation,
            &building,
            BuildIn::Scratch,
        )?;
        Failure::unless_empty(findings)
    }

    fn finish(&mut self, rebase: &mut Rebase<'_>) -> Result<()> {
        let workspace = rebase.workspace;
        let mut proposal = self.propose(rebase)?;
        proposal.on_edited_copy = rebase.on_edited_copy;
        let project = proposal.project.clone();
        let mut transaction = Transaction::new(workspace, proposal)?;

        // The tree is written first, so captured edits must be safe elsewhere by then.
        rebase.adopt_edits()?;
        transaction.tree_before = tree_before(rebase)?;
        if let Some(evaluation) = transaction.evaluation() {
            transaction.tree_update = TreeUpdate::Required(checkout(rebase, evaluation)?);
        }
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

        if let Some(building) = self.request.verify.clone()
            && let Some(evaluation) = transaction.evaluation()
        {
            let findings =
                self.verify(rebase, &project, evaluation, &building, BuildIn::WorkTree)?;
            if !findings.is_empty() {
                return Err(pause_unverified(rebase, findings)?);
            }
        }

        self.updated = transaction.commit(&self.request.description())?.updated;
        Ok(handover::warn_of_new_files(rebase)?)
    }

    /// Builds, tests and proves the carried stack, and returns what speaks against it.
    fn verify(
        &mut self,
        rebase: &Rebase<'_>,
        project: &Project,
        evaluation: &Evaluation,
        building: &BuildOptions,
        build_in: BuildIn,
    ) -> diagnostic::Result<Vec<Diagnostic>> {
        let workspace = rebase.workspace;
        let steps = &evaluation.stack.steps;
        let plan = Plan {
            project,
            evaluation,
            selected: &steps.iter().map(|step| step.fix.id).collect(),
            proves: true,
            trust: Trust::Incremental,
            building,
        };
        let mut verification = verification::run(workspace, &plan, build_in)?;
        verification.build.errors =
            self.with_likely_commits(rebase, evaluation, &verification.build.errors)?;

        let mut errors = findings::of_build(&verification.build, NotRunPolicy::Allow);
        for results in &verification.fixes {
            let fix = project.fix(results.id)?;
            errors.extend(findings::of_tests(fix, results, NotRunPolicy::Allow));
            if let Some(finding) = findings::of_proof(fix, results, NotRunPolicy::Allow) {
                workspace
                    .context
                    .warn(finding.about("this may no longer be needed"));
            }
        }
        self.verification = Some(verification);
        Ok(errors)
    }

    /// Names the upstream commit that is likely to have caused each build error.
    fn with_likely_commits(
        &self,
        rebase: &Rebase<'_>,
        evaluation: &Evaluation,
        errors: &[BuildError],
    ) -> diagnostic::Result<Vec<BuildError>> {
        let Some(history) = self.pass.histories.first().filter(|_| !errors.is_empty()) else {
            return Ok(errors.to_vec());
        };
        let sources = &rebase.workspace.evaluator()?.sources;

        // A fork was written against its base, so the cause may lie before the old pin.
        let mut from = &history.from;
        if history.range.layer.is_none() {
            for layer in &evaluation.pins.layers {
                if sources.is_ancestor(&layer.base, from)? {
                    from = &layer.base;
                }
            }
        }

        let range = sources.range(from, &history.to)?;
        let commits = sources
            .view(&evaluation.pins)
            .first_parent_commits(from, &range)?;
        verify::with_likely_commits(errors, &evaluation.stack.tree, &commits)
    }
}

/// The changes to the pins, patches, resolutions and records that give what the pass carried.
fn rewrites(rebase: &Rebase<'_>, pass: &Pass) -> Result<Changes> {
    let workspace = rebase.workspace;
    let project = &rebase.project;
    let request = &rebase.state.request;

    let amended: BTreeSet<_> = request.amended_id().into_iter().collect();
    let mut changes = Changes::default();
    if request.command() == RebaseKind::Bump {
        changes = move_pins::changes(project, &request.new, &workspace.evaluator()?.sources)?;
    }
    changes.extend(rewrite::patches(
        &workspace.context,
        project,
        pass,
        &amended,
    )?);
    changes.extend(rewrite::resolutions(project, pass)?);
    for document in rewrite::retirements(request, pass)? {
        changes.save(&document);
    }

    if let Some(surgery) = &request.surgery {
        changes.extend(surgery_result::without_empty_picks(surgery, pass));
        return Ok(changes);
    }
    if let Some(new_top) = NewTop::between(&request.old, &request.new) {
        changes.extend(new_top.retired_records(project)?);
        return Ok(changes);
    }
    for fix in &project.fixes {
        let warning = rewrite::needed_again(project, fix, &pass.combinations[0]);
        workspace.context.warnings.extend(warning);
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

fn checkout(rebase: &Rebase<'_>, evaluation: &Evaluation) -> diagnostic::Result<Checkout> {
    let request = &rebase.state.request;
    let mut view = View::whole(&evaluation.features);
    if let Some(id) = request.amended_id() {
        view.editing = Some(Editing::of(rebase.project.fix(id)?));
    } else if request.surgery.is_some() {
        // A fix that has been begun still waits for its change.
        let is_draft = |it: &Editing| rebase.project.fix(it.id).is_ok_and(|fix| fix.is_draft());
        view.editing = rebase
            .state
            .tree_before
            .view
            .editing
            .clone()
            .filter(is_draft);
    }

    // A tree with hand edits in it would not verify the stack.
    let on_edit = match rebase.on_edit() {
        OnEdit::Tolerate if request.verify.is_some() => OnEdit::Refuse,
        on_edit => on_edit,
    };
    Ok(Checkout::of(
        rebase.workspace.worktree(),
        evaluation,
        handover::final_view(&rebase.state, view),
        on_edit,
    ))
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
