//! Which fixes need which: by `needs`, and by trying without.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::Stack;
use super::carry_fix::{Transfer, transfer};
use super::merge::Merger;
use crate::cxx::lexer::Language;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::text::lines;
use crate::tree::{Delta, Tree, TreePath, content};

pub struct Reduced {
    pub tree: Tree,
    /// The other fixes that had to go too.
    pub dependents: BTreeSet<FixId>,
}

impl Stack {
    /// The tree without these fixes, and without those that depend on them.
    pub fn without(&self, merger: &Merger, left_out: &BTreeSet<FixId>) -> Result<Reduced> {
        let first = left_out.first().copied().unwrap_or(FixId::MAX);
        let (mut was, mut lost_headers) = (self.before(first), Vec::new());
        let mut reduced = Reduced {
            tree: was.clone(),
            dependents: BTreeSet::new(),
        };
        for step in self
            .steps
            .iter()
            .filter(|step| step.fix.id >= first && !step.fix.is_retired())
        {
            let is_out = |id: &FixId| left_out.contains(id) || reduced.dependents.contains(id);
            if !is_out(&step.fix.id) {
                let is_wanting = step.fix.record.needs.iter().any(is_out)
                    || includes_any(&step.delta, &lost_headers)?;
                match (!is_wanting)
                    .then(|| transfer(merger, step, &was, &reduced.tree))
                    .transpose()?
                {
                    Some(moved) if applies(&moved) => reduced.tree.apply(&moved.merged.delta),
                    _ => drop(reduced.dependents.insert(step.fix.id)),
                }
            }
            if left_out.contains(&step.fix.id) || reduced.dependents.contains(&step.fix.id) {
                let created = step.delta.iter().filter(|change| {
                    change.before.is_none() && Language::of(&change.path) == Language::C
                });
                lost_headers.extend(created.map(|change| &change.path));
            }
            was.apply(&step.delta);
        }
        Ok(reduced)
    }

    /// For each fix, all the earlier ones that it needs, directly or not.
    pub fn needs(&self, merger: &Merger) -> Result<BTreeMap<FixId, BTreeSet<FixId>>> {
        let live: Vec<FixId> = self
            .steps
            .iter()
            .filter(|step| !step.fix.is_retired())
            .map(|step| step.fix.id)
            .collect();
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
        self.step(id)
            .map(|step| transfer(merger, step, &self.before(id), onto))
            .transpose()
    }
}

/// Whether the delta adds an `#include` of one of the files.
fn includes_any(delta: &Delta, headers: &[&TreePath]) -> Result<bool> {
    let names_one = |line: &&[u8]| {
        let name = line
            .trim_ascii_start()
            .strip_prefix(b"#include")
            .and_then(|rest| rest.split(|byte| b"\"<>".contains(byte)).nth(1));
        name.is_some_and(|name| {
            headers.iter().any(|header| {
                header
                    .as_bytes()
                    .strip_suffix(name)
                    .is_some_and(|front| matches!(front, [] | [.., b'/']))
            })
        })
    };
    for change in delta
        .iter()
        .filter(|change| !headers.is_empty() && Language::of(&change.path) == Language::C)
    {
        let count = |entry| {
            content(entry).map(|text| lines::split(&text).into_iter().filter(names_one).count())
        };
        if count(change.after.as_ref())? > count(change.before.as_ref())? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// An edit that removes other code than before has met a tree that it was not written for.
fn applies(transfer: &Transfer) -> bool {
    transfer.outcome.is_carried() || transfer.outcome == Outcome::Retired
}
