//! Finds the commit since which a file of a layer or fix is in conflict.
//!
//! To carry the whole stack to each commit for each conflict would take the cube of a long stack. So
//! only the files of the one fix move through the range. A merge of the file in conflict rules most
//! commits out, and the fix is judged as in a bump only at the others.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::absorption::{self, HistoryVerdict};
use super::commits::{CommitCarrier, CommitRange, CommitTree, FirstParentCommit};
use super::landing::{FixOnNewTree, Landing};
use super::rebase_fix::rebase_onto_new_code;
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::model::{CommitId, FixId};
use crate::stack::applied::Stack;
use crate::stack::item::{Item, ItemFile, ItemOutcome};
use crate::stack::merge::Merger;
use crate::stack::step::Step;
use crate::text::merge::Side;
use crate::tree::{Delta, Tree, TreePath};

impl CommitRange {
    /// For each item and file in conflict, the first commit with which that file stops the item.
    pub fn causes(
        &self,
        merger: &Merger,
        stack: &Stack,
        conflicts: &[ItemFile],
    ) -> Result<BTreeMap<ItemFile, CommitId>> {
        let carrier = CommitCarrier::new(merger, stack);
        let find = |conflict: &ItemFile| {
            let cause = self.cause(&carrier, stack, conflict)?;
            Ok(cause.map(|index| (conflict.clone(), self.commits[index].commit.clone())))
        };
        let causes: Vec<_> = conflicts.par_iter().map(find).collect::<Result<_>>()?;
        Ok(causes.into_iter().flatten().collect())
    }

    /// The index of the commit. There is none if no commit changes the file.
    fn cause(
        &self,
        carrier: &CommitCarrier<'_>,
        stack: &Stack,
        conflict: &ItemFile,
    ) -> Result<Option<usize>> {
        let path = &conflict.path;
        let changes_file = |commit: &FirstParentCommit| commit.delta.get(path).is_some();
        let Some(first_change) = self.commits.iter().position(changes_file) else {
            return Ok(None);
        };
        let trees = |watched: &BTreeSet<TreePath>| {
            let mut trees = self.trees(stack, watched.clone());
            trees.retain(|at| at.index >= first_change);
            trees
        };

        let layered = |at: &CommitTree| carrier.carry_layers(self.moved_pin(stack, at));
        let stop = match &conflict.item {
            Item::Layer(_) => first_stop(&trees(&BTreeSet::from([path.clone()])), |at| {
                let is_stopped =
                    |it: ItemOutcome| it.item == conflict.item && is_broken(it.outcome);
                Ok(layered(at)?.outcomes().any(is_stopped))
            })?,
            Item::Fix(id) => match stack.step(*id) {
                Some(step) => {
                    let trial = FixTrial::new(self, carrier, stack, step, path);
                    trial.first_stop(&trees(&trial.watched))?
                }
                None => None,
            },
        };

        // A fix that waited on another's resolution cannot be tried on the way. Its file is in
        // conflict as of its last change, at the latest.
        Ok(stop.or_else(|| self.commits.iter().rposition(changes_file)))
    }

    /// The commits that a fix's record names, up to the commit at `index`.
    fn landings_upto(&self, id: FixId, index: usize) -> Vec<Landing> {
        let all = self.landings.get(&id).into_iter().flatten();
        all.filter_map(|it| it.as_of(index)).collect()
    }
}

/// One fix of a stack, for trials at the commits of a range.
struct FixTrial<'a> {
    range: &'a CommitRange,
    carrier: &'a CommitCarrier<'a>,
    /// No other trial meets the same versions, and a shared merger would keep them all.
    merger: Merger,
    stack: &'a Stack,
    step: &'a Step,
    /// The file in conflict.
    path: &'a TreePath,
    /// The files that bear on the fix's outcome: its own, and those of the commits that it names.
    watched: BTreeSet<TreePath>,
    /// The tree that the fix was applied to.
    was: Tree,
}

impl<'a> FixTrial<'a> {
    fn new(
        range: &'a CommitRange,
        carrier: &'a CommitCarrier<'a>,
        stack: &'a Stack,
        step: &'a Step,
        path: &'a TreePath,
    ) -> Self {
        let landings = range.landings.get(&step.fix.id).into_iter().flatten();
        let landed = landings.flat_map(|landing| landing.change.paths());
        let watched = step.fix.paths().into_iter().chain(landed).chain([path]);
        Self {
            watched: watched.cloned().collect(),
            range,
            carrier,
            merger: Merger::default(),
            stack,
            step,
            path,
            was: stack.before(step.fix.id),
        }
    }

    fn first_stop(&self, trees: &[CommitTree]) -> Result<Option<usize>> {
        // An anchored edit, or a fix that has landed in a look-alike, can stop without a conflict.
        let is_for_merge = match trees.last() {
            Some(last) => self.step.fix.is_one_diff() && self.conflicts_at(last)?,
            None => false,
        };
        first_stop(trees, |at| {
            Ok((!is_for_merge || self.conflicts_at(at)?) && self.stops_at(at)?)
        })
    }

    /// Whether the fix's change to the file conflicts in a merge.
    fn conflicts_at(&self, at: &CommitTree) -> Result<bool> {
        let own = self.step.delta.filtered(|path| path == self.path);
        let merged = self
            .merger
            .merge(&own, &self.was, &self.onto(at, [self.path])?)?;
        Ok(!merged.conflicts.is_empty())
    }

    /// Whether a bump would stop the fix in the file.
    fn stops_at(&self, at: &CommitTree) -> Result<bool> {
        let onto = self.onto(at, &self.watched)?;
        let rebased = rebase_onto_new_code(&self.merger, self.step, &self.was, &onto)?;
        let mut conflicts = rebased.merged.conflicts.iter();
        if !conflicts.any(|conflict| conflict.origin == *self.path) {
            return Ok(false);
        }

        let on_new_tree = FixOnNewTree {
            was: &self.was,
            old: &self.step.delta,
            onto: &onto,
            rebase: &|| Ok(rebased.clone()),
        };
        let fix = &self.step.fix;
        let landings = self.range.landings_upto(fix.id, at.index);
        let verdict = absorption::by_history(fix, &landings, &on_new_tree, &self.merger)?;
        Ok(!matches!(verdict, HistoryVerdict::Landed(it) if it.outcome <= Outcome::Merged))
    }

    /// The tree below the fix at a commit, in which these files have moved. An earlier fix that has
    /// landed by then is left to upstream. The others win their own conflicts, and are merged in runs.
    fn onto<'p>(
        &self,
        at: &CommitTree,
        paths: impl IntoIterator<Item = &'p TreePath>,
    ) -> Result<Tree> {
        let Self { range, stack, .. } = self;
        let mut onto = self.carrier.carry_layers(range.moved_pin(stack, at))?.base;
        let has_landed = |step: &Step| {
            let mut landings = range.landings.get(&step.fix.id).into_iter().flatten();
            landings.any(|landing| landing.index <= at.index)
        };

        let earlier = &stack.steps[..stack.count_before(self.step.fix.id)];
        let mut moved = Vec::new();
        for path in paths {
            let changers = earlier.iter().filter(|it| it.delta.get(path).is_some());
            let changers: Vec<&Step> = changers.collect();
            for run in changers.chunk_by(|a, b| has_landed(a) == has_landed(b)) {
                if has_landed(run[0]) {
                    continue;
                }
                let changes = run.iter().filter_map(|step| step.delta.get(path));
                let delta: Delta = changes.cloned().collect();
                let merged = self.merger.merge(&delta, &stack.base, &onto)?;
                onto.apply(&merged.taking(Side::Local));
            }
            moved.push(path);
        }

        // The change of the base also has the files that a rename has brought.
        let mut tree = self.was.with(&stack.base.diff(&onto));
        for path in moved {
            tree.set(path.clone(), onto.get(path).cloned());
        }
        Ok(tree)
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
