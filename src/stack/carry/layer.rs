//! What becomes of a layer and its resolutions when the pin or the fork moves.

use std::collections::BTreeMap;

use super::carried::CarriedLayer;
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::stack::layer::{ForkLayer, LayerStep};
use crate::stack::merge::{Conflict, MergedDelta, Merger};
use crate::text::rename;
use crate::tree::{Change, Delta, Tree, TreePath};

/// One layer to carry, and the trees to carry it between.
pub struct LayerCarry<'a> {
    pub merger: &'a Merger,
    /// The layer as it is now.
    pub layer: &'a ForkLayer,
    /// What the layer did to `was`. None if the layer is new.
    pub old: Option<&'a LayerStep>,
    /// What the user has made of the layer's conflicts during this bump.
    pub decided: Option<&'a BTreeMap<TreePath, Delta>>,
    pub was: &'a Tree,
    pub onto: &'a Tree,
}

impl LayerCarry<'_> {
    /// Merges the files that have no resolution, and carries the resolution of each of the others.
    pub fn run(&self) -> Result<CarriedLayer> {
        let mut merged = self.merge_files(|path| !self.is_resolved(path))?;
        let mut changes: Vec<Change> = merged.delta.iter().cloned().collect();
        let mut resolutions = BTreeMap::new();
        for path in self.layer.delta.paths() {
            let Some(resolved) = self.carry_resolution(path)? else {
                continue;
            };

            // A resolution is dropped once a plain merge gives the same file on new pins.
            let plain = self.merge_plainly(path)?;
            let is_redundant =
                plain.conflicts.is_empty() && plain.delta == resolved.delta && self.has_moved();
            if resolved.conflicts.is_empty() && !is_redundant {
                resolutions.insert(path.clone(), resolved.delta.clone());
            }

            changes.extend(resolved.delta.iter().cloned());
            for conflict in resolved.conflicts {
                let origin = path.clone();
                merged.conflicts.push(Conflict { origin, ..conflict });
            }
            merged.was_merged = true;
        }
        merged.delta = changes.into_iter().collect();
        merged.conflicts.sort_by(|a, b| a.path.cmp(&b.path));

        Ok(CarriedLayer {
            name: self.layer.name.clone(),
            outcome: self.outcome(&merged),
            merged,
            resolutions,
            left_out: self.left_out(),
        })
    }

    /// Whether the layer's change, or the tree beneath it, is another than before.
    fn has_moved(&self) -> bool {
        let is_same_change = |old: &LayerStep| old.layer.delta == self.layer.delta;
        !self.old.is_some_and(is_same_change) || !self.was.diff(self.onto).is_empty()
    }

    /// What the fork only took over from upstream is not its own change, and is not listed.
    fn left_out(&self) -> Vec<TreePath> {
        let Some(old) = self.old else {
            return Vec::new();
        };
        let ForkLayer {
            base, head, filter, ..
        } = self.layer;
        let is_own = |path: &TreePath| base.get(path) != head.get(path);

        let moved = old.layer.head.diff(head);
        let paths = moved
            .paths()
            .filter(|path| !filter.matches(path) && is_own(path));
        paths.cloned().collect()
    }

    fn merge_files(&self, is_chosen: impl Fn(&TreePath) -> bool) -> Result<MergedDelta> {
        self.layer.merge_files(self.merger, self.onto, is_chosen)
    }

    /// The name that the fork has given to a file. A resolution goes by the old name, and covers both.
    fn new_name(&self, path: &TreePath) -> Result<Option<TreePath>> {
        rename::successor(&self.layer.delta, path)
    }

    /// Merges one file as if it had no resolution, with its other name if the fork has renamed it.
    fn merge_plainly(&self, path: &TreePath) -> Result<MergedDelta> {
        let mut names = vec![path.clone()];
        for gone in self.layer.delta.iter().filter(|it| it.after.is_none()) {
            match self.new_name(&gone.path)? {
                Some(new) if gone.path == *path => names.push(new),
                Some(new) if new == *path => names.push(gone.path.clone()),
                _ => {}
            }
        }
        self.merge_files(|other| names.contains(other))
    }

    fn decision(&self, path: &TreePath) -> Option<&Delta> {
        self.decided?.get(path)
    }

    fn is_resolved(&self, path: &TreePath) -> bool {
        self.decision(path).is_some() || self.old.is_some_and(|old| old.resolved.contains_key(path))
    }

    /// Brings the user's decision on a file, or else its stored resolution, onto the new tree.
    /// None if it has neither.
    fn carry_resolution(&self, path: &TreePath) -> Result<Option<MergedDelta>> {
        if let Some(decision) = self.decision(path) {
            let mut merged = self.merger.merge(decision, self.onto, self.onto)?;
            // The user has resolved the file under its new name, so the old one goes.
            if decision.get(path).is_none() && self.new_name(path)?.is_some() {
                let deletion = self.onto.change(path, None);
                merged.delta = merged.delta.iter().cloned().chain([deletion]).collect();
            }
            return Ok(Some(merged));
        }
        if let Some(old) = self.old
            && let Some(stored) = old.resolved.get(path)
        {
            let resolved = self.merger.merge(stored, self.was, self.onto)?;
            return self.with_fork_change(resolved, &old.layer, path).map(Some);
        }
        Ok(None)
    }

    /// Merges into a resolved file what the fork has done to it since `old`.
    fn with_fork_change(
        &self,
        resolved: MergedDelta,
        old: &ForkLayer,
        path: &TreePath,
    ) -> Result<MergedDelta> {
        let former_new_name = rename::successor(&old.delta, path)?;
        let names = [Some(path.clone()), former_new_name, self.new_name(path)?];
        let change_of = |name: &TreePath| old.head.change(name, self.layer.head.get(name).cloned());
        let fork_change: Delta = names.iter().flatten().map(change_of).collect();
        if fork_change.is_empty() {
            return Ok(resolved);
        }
        // The resolution fits neither side any more, so the user starts from a plain merge.
        if !resolved.conflicts.is_empty() {
            return self.merge_plainly(path);
        }

        let resolved_tree = self.onto.with(&resolved.delta);
        let mut merged = self.merger.merge(&fork_change, &old.head, &resolved_tree)?;
        merged.delta = if merged.conflicts.is_empty() {
            resolved
                .delta
                .iter()
                .chain(&merged.delta)
                .cloned()
                .collect()
        } else {
            Delta::default()
        };
        Ok(merged)
    }

    fn outcome(&self, merged: &MergedDelta) -> Outcome {
        if merged.conflicts.is_empty()
            && let Some(old) = self.old
        {
            if merged.delta.is_empty() && !old.delta.is_empty() {
                let is_by_user = self.decided.is_some_and(|files| !files.is_empty());
                return if is_by_user {
                    Outcome::GivenUp
                } else {
                    Outcome::Absorbed
                };
            }
            // A merge that gives what it gave before is no news.
            if merged.delta == old.delta && old.conflicts.is_empty() {
                return Outcome::Clean;
            }
        }
        merged.outcome()
    }
}
