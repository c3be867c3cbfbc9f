//! A rebase that is under way in this run.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::pass::{Pass, PassInput, PinnedProject};
use super::request::Request;
use super::state::{Decision, Progress, RebaseState, Subject};
use super::{lost_pin, pause};
use crate::diagnostic::Result;
use crate::engine::log;
use crate::engine::proposal::OnEditedCopy;
use crate::engine::sides::{self, Branch};
use crate::engine::stored::{self, StoredFile};
use crate::engine::tree_state::TreeState;
use crate::engine::workspace::Workspace;
use crate::limits;
use crate::model::FixId;
use crate::model::fix::{Fix, Part};
use crate::project::Project;
use crate::stack::Item;
use crate::stack::carry::Decisions;
use crate::tree::{Delta, Digest, FileContent, Hasher, Tree};
use crate::worktree::{OnEdit, View, Worktree};

pub struct Rebase<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) state: RebaseState,
    /// The project when the rebase began.
    pub(super) began: Arc<Project>,
    /// The project as its files are now.
    pub(super) stored: Arc<Project>,
    /// The stored project with the request's surgery, if it has one.
    pub(super) project: Arc<Project>,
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
        let project = workspace.project()?;
        let worktree = workspace.worktree();

        let mut tree_before = TreeState::of(&worktree);
        if !worktree.is_written() {
            tree_before.view = View::whole(&request.features);
        }
        let state = RebaseState {
            request,
            snapshot: BTreeMap::new(),
            progress: Progress::default(),
            tree_before,
            last_operation: 0,
        };
        let mut rebase = Self {
            workspace,
            state,
            began: project.clone(),
            stored: project.clone(),
            sides: sides::ahead_of_lock(workspace, &project)?,
            project,
            worktree,
            is_paused: false,
            on_edited_copy: OnEditedCopy::Refuse,
        };
        rebase.plan_surgery()?;
        Ok(rebase)
    }

    pub(super) fn plan_surgery(&mut self) -> Result<()> {
        if let Some(surgery) = &self.state.request.surgery {
            self.project = Arc::new(self.stored.with(&surgery.changes(&self.stored)?)?);
        }
        Ok(())
    }

    /// Gives a fix a new change, which is made of these edits of a tree that showed `shown`.
    pub fn capture(
        &mut self,
        id: FixId,
        delta: &Delta,
        edits: Vec<StoredFile>,
        shown: &Tree,
    ) -> Result<()> {
        self.decide(id, delta)?;
        self.state
            .tree_before
            .store_outdated(&self.worktree, shown)?;
        self.state.tree_before.taken.clone_from(&edits);
        self.state.progress.to_adopt = edits;
        Ok(())
    }

    pub fn request_mut(&mut self) -> &mut Request {
        &mut self.state.request
    }

    pub(super) fn decide(&mut self, id: FixId, delta: &Delta) -> Result<()> {
        let decision = Decision::new(self.identity(self.project.fix(id)?), delta)?;
        self.state
            .progress
            .decided
            .insert(Subject::fix(id), decision);
        Ok(())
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
    pub(super) fn pass(&self) -> Result<Pass> {
        let request = &self.state.request;
        let input = PassInput {
            old: PinnedProject {
                project: &self.began,
                pins: request.starting_pins(),
            },
            new: PinnedProject {
                project: &self.project,
                pins: &request.new,
            },
            features: &request.features,
            decisions: &self.decisions(),
            renumbered: &[],
            sides: &self.sides,
            surgery: request.surgery.as_ref(),
        };
        Pass::new(self.workspace.evaluator()?, &input)
    }

    fn decisions(&self) -> Decisions {
        let progress = &self.state.progress;
        let mut decisions = Decisions {
            reviewed: progress.reviewed.clone(),
            lost_pin: lost_pin::of(&self.state.request, &self.began),
            ..Decisions::default()
        };

        for (subject, decision) in &progress.decided {
            if !self.still_has(&subject.item, &decision.patch) {
                continue;
            }
            match (&subject.item, &subject.layer_file) {
                (Item::Fix(id), _) => {
                    decisions.fixes.insert(*id, decision.delta());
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

    /// Makes the first pass, and notes what an abort or an undo needs to know.
    pub(super) fn begin(&mut self) -> Result<Pass> {
        // The pass does not look at the work tree, so that is searched meanwhile.
        let mut worktree = self.workspace.worktree();
        let mut bystanders = Ok(Vec::new());
        let tree_before = &self.state.tree_before;
        let pass = rayon::in_place_scope(|scope| {
            scope.spawn(|_| bystanders = tree_before.find_bystanders(&mut worktree));
            self.pass()
        })?;

        let state = &mut self.state;
        state.tree_before.bystanders = bystanders?;
        if state.request.is_without_old_pin {
            // No record can give this tree again, so an abort needs its files.
            let evaluator = self.workspace.evaluator()?;
            let view = &state.tree_before.view;
            let stack = evaluator.stack(&self.began, &state.request.new, &view.features)?;
            let expected = view.tree_of(&stack);
            if worktree.is_written() {
                state.tree_before.store_outdated(&worktree, &expected)?;
            }
        } else if state.request.amended.is_none() {
            state
                .tree_before
                .compare_with(self.workspace, &self.began, &worktree)?;
        }
        state.snapshot = self.began.files.snapshot();
        state.last_operation = log::newest_id(self.workspace.root())?;
        Ok(pass)
    }

    pub(super) fn save(&mut self) -> Result<()> {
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
        stored::adopt(&mut self.worktree, &edits);
        self.worktree.save()?;
        self.save()
    }

    /// What becomes of the hand edits that are no part of the rebase.
    pub(super) fn on_edit(&self) -> OnEdit {
        if !self.is_paused && self.sides.is_empty() {
            OnEdit::Refuse
        } else if !self.is_paused || self.worktree.is_lost() {
            // No other command may write the tree now, so a refusal would be a dead end.
            OnEdit::Rescue
        } else {
            OnEdit::Tolerate
        }
    }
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
