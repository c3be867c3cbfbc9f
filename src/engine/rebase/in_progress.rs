//! A rebase that is under way in this run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::intent::BumpTrial;
use super::intent::{Intent, RebaseKind, Request};
use super::pass::{Combination, Pass, PassInput, PinnedProject};
use super::state::{Decision, RebaseProgress, RebaseState, Subject};
use super::{lost_pin, pause, renumber, stack_edit};
use crate::diagnostic::Result;
use crate::engine::log;
use crate::engine::proposal::OnEditedCopy;
use crate::engine::records::placing::Beside;
use crate::engine::sides::{self, Branch};
use crate::engine::work_tree::checkout::Checkout;
use crate::engine::work_tree::snapshots;
use crate::engine::work_tree::tree_history;
use crate::engine::workspace::Workspace;
use crate::evaluate::pins;
use crate::model::FixId;
use crate::model::features::Features;
use crate::model::fix::{self, Fix, Part};
use crate::project::{Files, Project};
use crate::stack::carry::Decisions;
use crate::stack::{Item, Stack};
use crate::tree::{Delta, Digest, FileContent, Hasher, Tree};
use crate::worktree::snapshot::{StoredFile, UncapturedEdit};
use crate::worktree::{OnEdit, View, Worktree};
use crate::{limits, migrate};

pub struct Rebase<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) state: RebaseState,
    /// The project when the rebase began.
    pub(super) began: Arc<Project>,
    /// The project as its files are now.
    pub(super) stored: Arc<Project>,
    /// The stored project with the intent's changes to its records.
    pub(super) project: Arc<Project>,
    /// The changes that the intent gives to fixes. The user's resolutions go before them.
    pub(super) planned: Decisions,
    /// The branches that the project was merged from, if the lock does not have both yet.
    pub(super) sides: Vec<Branch>,
    pub(super) worktree: Worktree,
    /// Whether the state is on disk.
    pub(super) is_paused: bool,
    pub on_edited_copy: OnEditedCopy,
}

impl<'a> Rebase<'a> {
    /// A rebase of the project as it is now. Nothing happens until it is run.
    pub fn new(workspace: &'a Workspace, request: Request) -> Result<Self> {
        let project = stored_project(workspace, &request.intent)?;
        let worktree = workspace.worktree();

        let mut tree_before = worktree.empty_snapshot();
        if !worktree.is_written() && !request.command().only_edits_records() {
            tree_before.view = View::whole(&request.features);
        }
        let state = RebaseState {
            request,
            files: BTreeMap::new(),
            progress: RebaseProgress::default(),
            tree_before,
            set_aside: Vec::new(),
            last_operation: 0,
        };
        let mut rebase = Self {
            workspace,
            state,
            began: project.clone(),
            stored: project.clone(),
            sides: sides::ahead_of_lock(workspace, &project)?,
            project,
            planned: Decisions::default(),
            worktree,
            is_paused: false,
            on_edited_copy: OnEditedCopy::Refuse,
        };
        rebase.plan()?;
        Ok(rebase)
    }

    /// A rebase that changes the stack on the pins that it has.
    pub fn on_same_pins(
        workspace: &'a Workspace,
        features: &Features,
        intent: Intent,
    ) -> Result<Self> {
        let project = stored_project(workspace, &intent)?;
        let pins = pins::settled(&project, &workspace.evaluator()?.sources)?;
        Self::new(workspace, Request::on_pins(pins, features, intent))
    }

    /// Works out what the intent does to the records and to the fixes' changes.
    pub(super) fn plan(&mut self) -> Result<()> {
        let request = &self.state.request;
        let changes = stack_edit::records(&self.workspace.context, &request.intent, &self.stored)?;
        if !changes.0.is_empty() {
            self.project = Arc::new(self.stored.with(&changes)?);
        }

        let mut planned =
            stack_edit::decisions(self.workspace, request, &self.began, &self.project)?;
        planned
            .fixes
            .retain(|id, _| self.has_patch_as_it_began(*id));
        self.planned = planned;
        Ok(())
    }

    /// Whether the user has left a fix's patch alone since the rebase began.
    pub(super) fn has_patch_as_it_began(&self, id: FixId) -> bool {
        let (Ok(old), Ok(new)) = (self.began.fix(id), self.stored.fix(id)) else {
            return false;
        };
        old.patch_digest == new.patch_digest
            || without_notes(&self.began, old) == without_notes(&self.stored, new)
    }

    /// Gives a fix a new change, which is made of these edits of a tree that showed `shown`.
    pub fn capture(
        &mut self,
        id: FixId,
        delta: &Delta,
        edits: Vec<StoredFile>,
        shown: &Tree,
    ) -> Result<()> {
        let decision = Decision::new(self.identity(self.project.fix(id)?), delta)?;
        self.state
            .progress
            .decided
            .insert(Subject::fix(id), decision);

        let snapshot = &mut self.state.tree_before;
        snapshot.written = self.worktree.outdated_files(shown)?;
        for file in edits.iter().cloned() {
            let base = FileContent::of(shown.get(&file.path))?;
            snapshot.taken.push(UncapturedEdit { file, base });
        }
        self.state.progress.to_adopt = edits;
        Ok(())
    }

    /// Has the tree's view follow the fix that is being edited, if that is among these former files
    /// of records with their new numbers.
    pub fn follow_new_numbers(&mut self, moves: &[(String, FixId)]) -> Result<()> {
        let view = &mut self.state.tree_before.view;
        for (file, id) in moves {
            let fix = self.project.fix(*id)?;
            let Some(editing) = &mut view.editing else {
                break;
            };
            let had_that_name = file.contains(&fix::stem(editing.id, &fix.slug));
            if had_that_name && editing.slug.as_ref() == Some(&fix.slug) {
                editing.id = *id;
                view.upto = view.upto.and(Some(*id));
                break;
            }
        }
        Ok(())
    }

    pub fn command(&self) -> RebaseKind {
        self.state.request.command()
    }

    /// Says whether and how a bump is to be verified before its pins move. What a stopped bump was
    /// asked for stays, unless it is asked for anew.
    pub fn set_verify(&mut self, mut trial: Option<BumpTrial>) {
        let Intent::Bump { verify, .. } = &mut self.state.request.intent else {
            return;
        };
        if let (Some(old), Some(new)) = (verify.take(), &mut trial) {
            new.building.build = new.building.build.take().or(old.building.build);
            new.building.symbols = new.building.symbols.take().or(old.building.symbols);
            new.records |= old.records;
            new.is_in_place |= old.is_in_place;
        }
        *verify = trial;
    }

    /// The digest by which the state knows a fix's patch. A note that has been added above a diff
    /// since the rebase began does not change it.
    pub(super) fn identity(&self, fix: &Fix) -> Digest {
        match self.began.fix(fix.id) {
            Ok(old)
                if old.patch_digest != fix.patch_digest
                    && without_notes(&self.began, old) == without_notes(&self.project, fix) =>
            {
                old.patch_digest.clone()
            }
            _ => fix.patch_digest.clone(),
        }
    }

    /// Whether an item's patch is still the one with this identity.
    pub(super) fn still_has(&self, item: &Item, identity: &Digest) -> bool {
        match item {
            Item::Layer(name) => self.project.layer(name).is_ok(),
            Item::Fix(id) => {
                let fix = self.project.fix(*id);
                fix.is_ok_and(|fix| self.identity(fix) == *identity)
            }
        }
    }

    /// Carries the stack, with all that has been decided so far.
    pub fn pass(&self) -> Result<Pass> {
        let request = &self.state.request;
        let mut resolved_with = BTreeMap::new();
        for (subject, decision) in &self.state.progress.decided {
            if let (Item::Fix(id), Some(features)) = (&subject.item, &decision.resolved_with) {
                resolved_with.insert(*id, features.clone());
            }
        }

        let input = PassInput {
            old: PinnedProject {
                project: &self.began,
                pins: request.starting_pins(),
            },
            new: PinnedProject {
                project: &self.project,
                pins: &request.new,
            },
            request,
            decisions: &self.decisions(),
            resolved_with: &resolved_with,
            accepted: &self.state.progress.reviewed,
            sides: &self.sides,
        };
        Pass::new(self.workspace, &input)
    }

    fn decisions(&self) -> Decisions {
        let progress = &self.state.progress;
        let mut decisions = Decisions {
            reviewed: progress.reviewed.clone(),
            lost_pin: lost_pin::of(&self.state.request, &self.began),
            ..self.planned.clone()
        };
        if self.command().only_edits_records() {
            decisions.reviewed.extend(self.project.ids());
        }

        for (subject, decision) in &progress.decided {
            if !self.still_has(&subject.item, &decision.patch) {
                continue;
            }
            match (&subject.item, &subject.layer_file) {
                (Item::Fix(id), _) => {
                    decisions.fixes.insert(*id, decision.delta());
                    decisions.by_user.insert(*id);
                    if decision.has_addition {
                        decisions.additions.remove(id);
                    }
                }
                (Item::Layer(name), Some(path)) => {
                    let files = decisions.layers.entry(name.clone()).or_default();
                    files.insert(path.clone(), decision.delta());
                }
                (Item::Layer(_), None) => {}
            }
        }
        decisions
    }

    /// Makes the first pass, and takes the snapshot that an abort or an undo needs.
    pub(super) fn begin(&mut self) -> Result<Pass> {
        // The pass does not look at the work tree, so that is searched meanwhile.
        let workspace = self.workspace;
        let mut worktree = workspace.worktree();
        let mut uncaptured = Ok(BTreeSet::new());
        let mut pass = rayon::in_place_scope(|scope| {
            if worktree.is_written() {
                scope.spawn(|_| uncaptured = worktree.uncaptured());
            }
            self.pass()
        })?;
        if let Intent::Reorder { id, place } = self.state.request.intent
            && pass.needs_a_person()
            && let Some(settled) = self.pass_with_touching_lines(&pass.shown().old, id, place)?
        {
            pass = settled;
        }

        let RebaseState {
            request,
            tree_before,
            ..
        } = &mut self.state;
        snapshots::add_uncaptured(tree_before, workspace, &worktree, uncaptured?)?;
        if request.is_without_old_pin() && worktree.is_written() {
            // No record can give this tree again, so an abort needs its files.
            let view = &tree_before.view;
            let stack = workspace
                .evaluator()?
                .stack(&self.began, &request.new, &view.features)?;
            tree_before.written = worktree.outdated_files(&view.tree_of(&stack))?;
        } else if request.captured_id().is_none() {
            tree_before.written = snapshots::outdated_files(workspace, &self.began, &worktree)?;
        }
        self.state.last_operation = log::newest_id(workspace.root())?;
        Ok(pass)
    }

    /// In a merge, changes to lines that touch conflict, since their order is in doubt. In a
    /// reorder the finished tree settles that. None if conflicts remain.
    fn pass_with_touching_lines(
        &mut self,
        old: &Stack,
        id: FixId,
        place: Beside,
    ) -> Result<Option<Pass>> {
        if !old.is_sound() {
            return Ok(None);
        }
        let position = match place {
            Beside::Before(neighbour) => old.count_before(neighbour),
            Beside::After(neighbour) => old.count_through(neighbour),
        };
        let Some(mut deltas) = old.with_fix_moved(id, position)? else {
            return Ok(None);
        };
        deltas.retain(|id, delta| old.step(*id).is_some_and(|step| step.delta != *delta));

        self.planned.fixes = deltas;
        let pass = self.pass()?;
        let has_side_effect = |it: &Combination| it.side_effect(&[]).is_some();
        if pass.needs_a_person() || pass.combinations.iter().any(has_side_effect) {
            self.planned.fixes.clear();
            return Ok(None);
        }
        Ok(Some(pass))
    }

    pub(super) fn save(&mut self) -> Result<()> {
        if !self.is_paused {
            self.state.files = self.began.files.snapshot();
        }
        pause::save(self.workspace.root(), &self.state)?;
        self.is_paused = true;
        Ok(())
    }

    /// Lets the tree overwrite the edits that the state has taken in. Each step is saved before
    /// the next, so that a rerun after a kill neither loses nor misreads an edit.
    pub(super) fn adopt_edits(&mut self) -> Result<()> {
        if self.state.progress.to_adopt.is_empty() {
            return Ok(());
        }
        self.save()?;

        let edits = std::mem::take(&mut self.state.progress.to_adopt);
        self.worktree.adopt(&edits);
        self.worktree.save()?;
        self.save()
    }

    /// What becomes of the hand edits that are no part of the rebase.
    pub(super) fn on_edit(&self) -> OnEdit {
        if self.worktree.is_lost() && (self.is_paused || !self.sides.is_empty()) {
            // No other command may write the tree now, so a refusal would be a dead end.
            OnEdit::Rescue
        } else if self.state.request.verify().is_some() {
            // A tree with edits in it would not verify the stack.
            OnEdit::Refuse
        } else {
            OnEdit::Keep
        }
    }

    /// Refuses to begin where the user's edits would get conflict markers. It lets a command pass
    /// whose records have moved already, or which is not about the tree.
    pub(super) fn require_mergeable_edits(&self, checkout: &mut Checkout) -> Result<()> {
        let command = self.command();
        let may_refuse = command != RebaseKind::Capture && !command.only_edits_records();
        if self.is_paused || !self.sides.is_empty() || !may_refuse {
            return Ok(());
        }
        if !self.state.tree_before.uncaptured.is_empty() {
            tree_history::repository(self.workspace).require_head_on_stack()?;
        }
        checkout.require_clean_merge(self.workspace)
    }
}

/// The project as its files are now. Where records share a number, it lacks those that give it up.
pub(super) fn stored_project(workspace: &Workspace, intent: &Intent) -> Result<Arc<Project>> {
    let moves = intent.renumbered();
    if moves.iter().all(|it| !it.is_duplicate) {
        return workspace.project();
    }
    let files = renumber::without_duplicates(&Files::new(workspace.root()), moves);
    let project = migrate::open(workspace.evaluator()?, files)?;
    workspace.evaluator()?.admit(&project)?;
    Ok(Arc::new(project))
}

/// A digest of a fix's patch that leaves out the prose above each diff.
fn without_notes(project: &Project, fix: &Fix) -> Digest {
    let mut hasher = Hasher::default();
    hasher.value(&(&fix.record.patch, &fix.record.when, fix.is_retired()));

    for part in &fix.parts {
        match part {
            Part::Diff { from, patch } => {
                if let Ok(FileContent { bytes, .. }) =
                    project.files.require(from, limits::PATCH_BYTES)
                {
                    hasher.field(bytes.strip_prefix(&patch.header[..]).unwrap_or(&bytes));
                }
            }
            Part::Copy { entry, .. } => {
                hasher.value(&entry.version());
            }
            Part::Edit(_) => {}
        }
    }
    hasher.finish()
}
