//! Which fixes need which: by `needs`, and by trying without.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::Stack;
use super::carry_fix::{Transfer, transfer};
use super::merge::Merger;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::tree::Tree;

pub struct Reduced {
    pub tree: Tree,
    /// The other fixes that had to go too.
    pub dependents: BTreeSet<FixId>,
}

impl Stack {
    /// The tree without these fixes, and without those that depend on them.
    pub fn without(&self, merger: &Merger, left_out: &BTreeSet<FixId>) -> Result<Reduced> {
        let first = left_out.first().copied().unwrap_or(FixId::MAX);
        let mut was = self.before(first);
        let mut reduced = Reduced { tree: was.clone(), dependents: BTreeSet::new() };
        for step in self.steps.iter().filter(|step| step.fix.id >= first && !step.fix.is_retired()) {
            let is_out = |id: &FixId| left_out.contains(id) || reduced.dependents.contains(id);
            if !is_out(&step.fix.id) {
                let is_wanting = step.fix.record.needs.iter().any(is_out);
                match (!is_wanting).then(|| transfer(merger, step, &was, &reduced.tree)).transpose()? {
                    Some(moved) if applies(&moved) => reduced.tree.apply(&moved.merged.delta),
                    _ => drop(reduced.dependents.insert(step.fix.id)),
                }
            }
            was.apply(&step.delta);
        }
        Ok(reduced)
    }

    /// For each fix, all the earlier ones that it needs, directly or not.
    pub fn needs(&self, merger: &Merger) -> Result<BTreeMap<FixId, BTreeSet<FixId>>> {
        let live: Vec<FixId> =
            self.steps.iter().filter(|step| !step.fix.is_retired()).map(|step| step.fix.id).collect();
        let dependents = live
            .par_iter()
            .map(|id| Ok(self.without(merger, &BTreeSet::from([*id]))?.dependents))
            .collect::<Result<Vec<_>>>()?;
        let needs_of = |id: &FixId| {
            live.iter()
                .zip(&dependents)
                .filter(|(_, dependents)| dependents.contains(id))
                .map(|(needed, _)| *needed)
                .collect()
        };
        Ok(live.iter().map(|id| (*id, needs_of(id))).collect())
    }

    /// One fix brought onto a tree of another origin, such as the bare fork.
    pub fn transplant(&self, merger: &Merger, id: FixId, onto: &Tree) -> Result<Option<Transfer>> {
        self.step(id).map(|step| transfer(merger, step, &self.before(id), onto)).transpose()
    }
}

/// An edit that removes other code than before has met a tree that it was not written for.
fn applies(transfer: &Transfer) -> bool {
    transfer.outcome.is_carried() || transfer.outcome == Outcome::Retired
}
