//! How a bump has changed each patch that it rewrites.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::diagnostic::Result;
use crate::engine::rebase::Run;
use crate::engine::rebase::pass::Combination;
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::render::range_diff::range_diff;
use crate::stack::carry::{CarriedFix, CarriedLayer};
use crate::stack::{Item, Stack};
use crate::tree::TreePath;

/// A fix's patch, or a layer's resolutions, before and after.
#[derive(Serialize)]
pub(super) struct PatchChange {
    fix: Option<FixId>,
    title: Option<String>,
    layer: Option<String>,
    /// It is empty if only line numbers differ.
    range_diff: String,
}

/// The changes in order of application, as far as the stack has been carried.
pub(super) fn of(run: &Run) -> Result<Vec<PatchChange>> {
    let mut changes = Vec::new();
    if run.request.captured_id().is_some() {
        return Ok(changes);
    }

    // As in the rewrite, the first combination that has an item decides its patch.
    let mut seen = BTreeSet::new();
    for Combination { old, carried, .. } in &run.pass.combinations {
        for layer in &carried.layers {
            if seen.insert(Item::Layer(layer.name.clone())) {
                changes.extend(of_layer(layer, old)?);
            }
        }
        for fix in &carried.fixes {
            if seen.insert(Item::Fix(fix.fix.id)) {
                changes.extend(of_fix(fix, old)?);
            }
        }
    }

    let position = |id: FixId| run.project.fixes.iter().position(|fix| fix.id == id);
    changes.sort_by_cached_key(|change| change.fix.and_then(position));
    Ok(changes)
}

fn of_fix(carried: &CarriedFix, old: &Stack) -> Result<Option<PatchChange>> {
    let CarriedFix { fix, merged, .. } = carried;
    let Some(step) = old.step(fix.id).filter(|_| carried.outcome.is_carried()) else {
        return Ok(None);
    };

    // A record may have been fitted by hand while the bump waited.
    let is_rewritten = carried.outcome == Outcome::Merged
        || !merged.renames.is_empty()
        || step.fix.patch_digest != fix.patch_digest;
    if !is_rewritten {
        return Ok(None);
    }
    Ok(Some(PatchChange {
        fix: Some(fix.id),
        title: Some(fix.title()),
        layer: None,
        range_diff: range_diff(&step.delta, &merged.delta, &merged.renames)?,
    }))
}

/// Compares what the layer does to the files that have a resolution, or had one.
fn of_layer(carried: &CarriedLayer, old: &Stack) -> Result<Option<PatchChange>> {
    let step = old.layer_step(&carried.name);
    let Some(step) = step.filter(|_| carried.outcome.is_carried()) else {
        return Ok(None);
    };

    let is_resolved = |path: &TreePath| {
        step.resolved.contains_key(path) || carried.resolutions.contains_key(path)
    };
    let range_diff = range_diff(
        &step.delta.filtered(is_resolved),
        &carried.merged.delta.filtered(is_resolved),
        &carried.merged.renames,
    )?;
    Ok((!range_diff.is_empty()).then(|| PatchChange {
        fix: None,
        title: None,
        layer: Some(carried.name.clone()),
        range_diff,
    }))
}
