//! What becomes of a layer and its resolutions when the pin or the fork moves.

use std::collections::BTreeMap;

use super::layer::{Layer, LayerStep};
use super::merge::{Conflict, MergedDelta, Merger};
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::tree::{Change, Delta, Tree, TreePath};

pub struct CarriedLayer {
    pub name: String,
    pub outcome: Outcome,
    pub merged: MergedDelta,
    /// The resolutions that it needs now.
    pub resolutions: BTreeMap<TreePath, Delta>,
}

/// `decided` holds what the user has made of conflicts during this bump.
pub fn carry(
    merger: &Merger,
    old: Option<&LayerStep>,
    layer: &Layer,
    decided: Option<&BTreeMap<TreePath, Delta>>,
    was: &Tree,
    onto: &Tree,
) -> Result<CarriedLayer> {
    let decision = |path: &TreePath| decided.and_then(|decided| decided.get(path));
    let stored = |path: &TreePath| old.and_then(|old| old.resolved.get(path));
    let is_resolved = |path: &TreePath| decision(path).or(stored(path)).is_some();
    let mut merged = merger.merge(
        &layer.delta.filtered(|path| !is_resolved(path)),
        &layer.base,
        onto,
    )?;
    let mut resolutions = BTreeMap::new();
    let mut changes: Vec<Change> = merged.delta.iter().cloned().collect();
    for path in layer.delta.paths().filter(|path| is_resolved(path)) {
        let plain = merger.merge(
            &layer.delta.filtered(|other| other == path),
            &layer.base,
            onto,
        )?;
        let carried = match (decision(path), stored(path).zip(old)) {
            (Some(decision), _) => merger.merge(decision, onto, onto)?,
            (None, Some((resolution, old))) => with_fork_change(
                merger,
                merger.merge(resolution, was, onto)?,
                &old.layer,
                layer,
                path,
                onto,
            )?,
            (None, None) => continue,
        };
        if carried.conflicts.is_empty()
            && !(plain.conflicts.is_empty() && plain.delta == carried.delta)
        {
            resolutions.insert(path.clone(), carried.delta.clone());
        }
        changes.extend(carried.delta.iter().cloned());
        merged
            .conflicts
            .extend(carried.conflicts.into_iter().map(|conflict| Conflict {
                origin: path.clone(),
                ..conflict
            }));
        merged.was_merged = true;
    }
    merged.delta = changes.into_iter().collect();
    merged.conflicts.sort_by(|a, b| a.path.cmp(&b.path));
    let outcome = match merged.outcome() {
        Outcome::Conflict => Outcome::Conflict,
        _ if merged.delta.is_empty() && old.is_some_and(|old| !old.delta.is_empty()) => {
            Outcome::Absorbed
        }
        _ if old.is_some_and(|old| old.delta == merged.delta && old.conflicts.is_empty()) => {
            Outcome::Clean
        }
        outcome => outcome,
    };
    Ok(CarriedLayer {
        name: layer.name.clone(),
        outcome,
        merged,
        resolutions,
    })
}

/// Merges what the fork has done to the file since into the resolved file.
fn with_fork_change(
    merger: &Merger,
    resolved: MergedDelta,
    old: &Layer,
    new: &Layer,
    path: &TreePath,
    onto: &Tree,
) -> Result<MergedDelta> {
    let fork_change = Delta::from_iter([old.head.change(path, new.head.get(path).cloned())]);
    if fork_change.is_empty() {
        return Ok(resolved);
    }
    if !resolved.conflicts.is_empty() {
        return merger.merge(&new.delta.filtered(|other| other == path), &new.base, onto);
    }
    let mut merged = merger.merge(&fork_change, &old.head, &onto.with(&resolved.delta))?;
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
