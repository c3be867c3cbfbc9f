//! Carries a stack commit by commit, to find where things first break.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::carried::Carried;
use super::decisions::Decisions;
use super::landing::Landings;
use super::rebase_fix::{RebaseCache, rebase_onto_new_code};
use super::whole_stack::{CarryInput, carry};
use crate::diagnostic::Result;
use crate::model::CommitId;
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::stack::applied::Stack;
use crate::stack::item::{Item, ItemFile, ItemOutcome};
use crate::stack::layer::Layer;
use crate::stack::merge::Merger;
use crate::stack::merge::folder_rename::innermost_folder;
use crate::stack::step::Step;
use crate::text::merge::Side;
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
struct CommitTree {
    index: usize,
    tree: Tree,
}

/// One of a stack's pins, at another commit.
pub enum MovedPin {
    /// The source's tree there.
    Source(Tree),
    /// The layer, with its fork there.
    Fork(Layer),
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

    fn carry_layers(&self, moved: MovedPin) -> Result<Carried> {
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

    /// For each item and file in conflict, the first commit with which that file stops the item.
    pub fn causes(
        &self,
        merger: &Merger,
        stack: &Stack,
        conflicts: &[ItemFile],
    ) -> Result<BTreeMap<ItemFile, CommitId>> {
        let find = |conflict: &ItemFile| {
            let cause = self.cause(merger, stack, conflict)?;
            Ok(cause.map(|cause| (conflict.clone(), cause.commit.clone())))
        };
        let causes: Vec<_> = conflicts.par_iter().map(find).collect::<Result<_>>()?;
        Ok(causes.into_iter().flatten().collect())
    }

    /// Moves one file alone through the range, up to the commit at which it stops the item.
    fn cause(
        &self,
        merger: &Merger,
        stack: &Stack,
        conflict: &ItemFile,
    ) -> Result<Option<&FirstParentCommit>> {
        let path = &conflict.path;
        let changes_file = |commit: &FirstParentCommit| commit.delta.get(path).is_some();
        let Some(first_change) = self.commits.iter().position(changes_file) else {
            return Ok(None);
        };
        let mut trees = self.trees(stack, BTreeSet::from([path.clone()]));
        trees.retain(|at| at.index >= first_change);

        let carrier = CommitCarrier::new(merger, stack);
        let layered = |at: &CommitTree| carrier.carry_layers(self.moved_pin(stack, at));

        let index = match (&conflict.item, trees.last()) {
            (Item::Layer(_), _) => first_stop(&trees, |at| {
                let is_stopped =
                    |it: ItemOutcome| it.item == conflict.item && is_broken(it.outcome);
                Ok(layered(at)?.outcomes().any(is_stopped))
            })?,
            (Item::Fix(id), Some(last)) if let Some(step) = stack.step(*id) => {
                let fix = FixInFile::new(stack, step, path);
                // A merge of the one file is many times quicker, and mostly it is what conflicts.
                if step.fix.is_one_diff() && fix.conflicts_on(&layered(last)?.base)? {
                    first_stop(&trees, |at| fix.conflicts_on(&layered(at)?.base))?
                } else {
                    first_stop(&trees, |at| fix.stops_on(&layered(at)?.base))?
                }
            }
            (Item::Fix(_), _) => None,
        };

        // A fix that waited on another's resolution cannot be tried on the way, so the file's
        // first change gets the blame.
        Ok(Some(&self.commits[index.unwrap_or(first_change)]))
    }

    /// The tree that moves, as it is before the first commit.
    fn start<'s>(&self, stack: &'s Stack) -> &'s Tree {
        let moving_layer = self.layer.as_ref().and_then(|name| stack.layer_step(name));
        moving_layer.map_or(&stack.pin, |step| &step.layer.head)
    }

    /// The moving tree at each commit that changes a watched file. Other files keep
    /// their old content, which costs nothing to carry.
    fn trees(&self, stack: &Stack, mut watched: BTreeSet<TreePath>) -> Vec<CommitTree> {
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
            landings.retain(|landing| landing.index <= at.index);
        }

        let carried = carrier.carry(self.moved_pin(stack, at), &landed)?;
        Ok(carried.outcomes().collect())
    }

    fn moved_pin(&self, stack: &Stack, at: &CommitTree) -> MovedPin {
        match self.layer.as_ref().and_then(|name| stack.layer_step(name)) {
            Some(step) => MovedPin::Fork(step.layer.with_head(at.tree.clone())),
            None => MovedPin::Source(at.tree.clone()),
        }
    }
}

/// One fix of a stack, for trials on bases in which one of its files has moved on.
struct FixInFile<'a> {
    /// No other trial meets the same versions, and a shared merger would keep them all.
    merger: Merger,
    old_base: &'a Tree,
    step: &'a Step,
    path: &'a TreePath,
    /// The tree that the fix was applied to.
    was: Tree,
}

impl<'a> FixInFile<'a> {
    fn new(stack: &'a Stack, step: &'a Step, path: &'a TreePath) -> Self {
        Self {
            merger: Merger::default(),
            old_base: &stack.base,
            step,
            path,
            was: stack.before(step.fix.id),
        }
    }

    /// The tree below the fix on another base. The earlier fixes are merged as one change, and win
    /// their own conflicts.
    fn onto(&self, base: &Tree) -> Result<Tree> {
        let earlier = self
            .old_base
            .change(self.path, self.was.get(self.path).cloned());
        let merged = self
            .merger
            .merge(&Delta::from_iter([earlier]), self.old_base, base)?;
        let base = base.with(&merged.taking(Side::Local));
        Ok(self.was.with(&self.old_base.diff(&base)))
    }

    /// Whether the fix's change to the file conflicts in a merge.
    fn conflicts_on(&self, base: &Tree) -> Result<bool> {
        let own = self.step.delta.filtered(|path| path == self.path);
        let merged = self.merger.merge(&own, &self.was, &self.onto(base)?)?;
        Ok(!merged.conflicts.is_empty())
    }

    /// Whether the fix needs a person, for whatever reason.
    fn stops_on(&self, base: &Tree) -> Result<bool> {
        let rebased = rebase_onto_new_code(&self.merger, self.step, &self.was, &self.onto(base)?)?;
        Ok(is_broken(rebased.outcome))
    }
}

fn is_broken(outcome: Outcome) -> bool {
    outcome.needs_a_person() && outcome != Outcome::Blocked
}

/// The index of the first commit whose tree stops an item.
fn first_stop(
    trees: &[CommitTree],
    stops: impl Fn(&CommitTree) -> Result<bool>,
) -> Result<Option<usize>> {
    for at in trees {
        if stops(at)? {
            return Ok(Some(at.index));
        }
    }
    Ok(None)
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
