//! Carries a stack commit by commit, to find where things first break.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::carried::Carried;
use super::decisions::Decisions;
use super::landing::Landings;
use super::rebase_fix::RebaseCache;
use super::whole_stack::{CarryInput, carry};
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::fix::Fix;
use crate::stack::applied::Stack;
use crate::stack::item::ItemOutcome;
use crate::stack::layer::ForkLayer;
use crate::stack::merge::Merger;
use crate::stack::merge::folder_rename::innermost_folder;
use crate::tree::{Change, Delta, Tree, TreePath, is_inside};

/// A forecast keeps every version that it merges, and drops them after this many commits.
const COMMITS_PER_ROUND: usize = 96;

/// A commit on the first-parent line, and what it changed.
pub struct FirstParentCommit {
    pub commit: CommitId,
    pub delta: Delta,
}

/// The commits by which the pin, or one layer's fork, moves.
#[derive(Default)]
pub struct CommitRange {
    /// The layer whose fork moves, or None for the pin.
    pub layer: Option<String>,
    /// The first-parent commits, oldest first.
    pub commits: Vec<FirstParentCommit>,
    pub landings: Landings,
}

/// The outcomes at one commit of a range. They hold until the next commit that has outcomes.
pub struct CommitOutcomes {
    /// The index of the first-parent commit.
    pub index: usize,
    pub outcomes: Vec<ItemOutcome>,
}

/// The pin or the fork's head at one commit of a range.
pub(super) struct CommitTree {
    pub index: usize,
    tree: Tree,
}

/// One of a stack's pins, at another commit.
pub enum MovedPin {
    /// The source's tree there.
    Source(Tree),
    /// The layer, with its fork there.
    Fork(ForkLayer),
}

/// Carries one stack to commit after commit, as a bump would with nothing decided.
pub struct CommitCarrier<'a> {
    merger: &'a Merger,
    stack: &'a Stack,
    rebases: RebaseCache,
}

impl<'a> CommitCarrier<'a> {
    pub fn new(merger: &'a Merger, stack: &'a Stack) -> Self {
        Self {
            merger,
            stack,
            rebases: RebaseCache::default(),
        }
    }

    pub fn carry(&self, moved: MovedPin, landings: &Landings) -> Result<Carried> {
        self.carry_with(moved, &self.stack.fixes(), landings)
    }

    pub(super) fn carry_layers(&self, moved: MovedPin) -> Result<Carried> {
        self.carry_with(moved, &[], &Landings::new())
    }

    fn carry_with(
        &self,
        moved: MovedPin,
        fixes: &[Arc<Fix>],
        landings: &Landings,
    ) -> Result<Carried> {
        let mut pin = self.stack.pin.clone();
        let mut layers = self.stack.layer_inputs();
        match moved {
            MovedPin::Source(tree) => pin = tree,
            MovedPin::Fork(moved) => {
                if let Some(layer) = layers.iter_mut().find(|layer| layer.name == moved.name) {
                    *layer = Arc::new(moved);
                }
            }
        }

        let input = CarryInput {
            pin: &pin,
            layers: &layers,
            fixes,
            landings,
            decisions: &Decisions::default(),
            written_for: &BTreeMap::new(),
            rebases: &self.rebases,
            explains: false,
        };
        carry(self.merger, self.stack, &input)
    }
}

impl CommitRange {
    /// Carries the stack to each commit that can change an outcome.
    pub fn forecast(&self, stack: &Stack) -> Result<Vec<CommitOutcomes>> {
        let mut watched = stack.watched_paths();
        // Whatever a fork changes becomes part of its layer.
        if self.layer.is_some() {
            for commit in &self.commits {
                watched.extend(commit.delta.paths().cloned());
            }
        }
        // A landing can be taken back in a file that its code has moved to.
        for turn in self.landings.values().flatten().flat_map(|it| &it.turns) {
            let commit = self.commits.get(turn.index);
            watched.extend(commit.iter().flat_map(|it| it.delta.paths()).cloned());
        }

        let mut outcomes = Vec::new();
        for round in self.trees(stack, watched).chunks(COMMITS_PER_ROUND) {
            let merger = Merger::default();
            let carrier = CommitCarrier::new(&merger, stack);
            let at_commit = |at: &CommitTree| {
                Ok(CommitOutcomes {
                    index: at.index,
                    outcomes: self.outcomes_at(&carrier, at)?,
                })
            };
            outcomes.extend(
                round
                    .par_iter()
                    .map(at_commit)
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        Ok(outcomes)
    }

    /// The tree that moves, as it is before the first commit.
    pub fn start<'s>(&self, stack: &'s Stack) -> &'s Tree {
        let moving_layer = self.layer.as_ref().and_then(|name| stack.layer_step(name));
        moving_layer.map_or(&stack.pin, |step| &step.layer.head)
    }

    /// The moving tree at each commit that changes a watched file. Other files keep
    /// their old content, which costs nothing to carry.
    pub(super) fn trees(&self, stack: &Stack, mut watched: BTreeSet<TreePath>) -> Vec<CommitTree> {
        let mut tree = self.start(stack).clone();
        let mut trees = Vec::new();
        for (index, commit) in self.commits.iter().enumerate() {
            watch_renames(&commit.delta, &tree, &mut watched);
            let relevant = commit.delta.filtered(|path| watched.contains(path));
            if !relevant.is_empty() {
                tree.apply(&relevant);
                let tree = tree.clone();
                trees.push(CommitTree { index, tree });
            }
        }
        trees
    }

    fn outcomes_at(
        &self,
        carrier: &CommitCarrier<'_>,
        at: &CommitTree,
    ) -> Result<Vec<ItemOutcome>> {
        let stack = carrier.stack;

        // To judge a landing is costly, and none absorbs a fix whose files are as they were.
        let start = self.start(stack);
        let has_moved = |path: &TreePath| start.get(path) != at.tree.get(path);
        let mut landed = self.landings.clone();
        landed.retain(|id, _| {
            stack
                .step(*id)
                .is_some_and(|step| step.fix.paths().into_iter().any(has_moved))
        });
        for landings in landed.values_mut() {
            *landings = landings
                .iter()
                .filter_map(|it| it.as_of(at.index))
                .collect();
        }

        let carried = carrier.carry(self.moved_pin(stack, at), &landed)?;
        Ok(carried.outcomes().collect())
    }

    pub(super) fn moved_pin(&self, stack: &Stack, at: &CommitTree) -> MovedPin {
        match self.layer.as_ref().and_then(|name| stack.layer_step(name)) {
            Some(step) => MovedPin::Fork(step.layer.with_head(at.tree.clone())),
            None => MovedPin::Source(at.tree.clone()),
        }
    }
}

/// If the delta deletes a watched file, or one beside a file that the stack adds to `tree`, watches
/// every file that could be part of its rename.
fn watch_renames(delta: &Delta, tree: &Tree, watched: &mut BTreeSet<TreePath>) {
    let is_beside_added = |path: &TreePath| {
        let added = watched.iter().filter(|added| tree.get(added).is_none());
        let mut folders = added.filter_map(|added| innermost_folder(added, tree));
        folders.any(|folder| is_inside(path, folder))
    };
    let deletes_watched = |change: &Change| {
        change.after.is_none() && (watched.contains(&change.path) || is_beside_added(&change.path))
    };
    if !delta.iter().any(deletes_watched) {
        return;
    }
    for change in delta {
        if change.before.is_none() || change.after.is_none() {
            watched.insert(change.path.clone());
        }
    }
}
