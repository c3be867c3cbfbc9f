//! Begins a bump, or takes up the same one again after a kill.

use super::old_pins;
use super::target::{self, BumpTarget};
use crate::engine::host_submodule;
use crate::engine::rebase::BumpTrial;
use crate::engine::rebase::{self, Intent, Rebase, RebaseKind, Request, pause};
use crate::engine::{OnEditedCopy, Workspace, overlays};
use crate::evaluate::{Failure, Result, pins};
use crate::model::pins::Pins;
use crate::overlay::WrongCopy;

/// The rebase that moves the pins to the target. `verify` says how to build before they move.
pub fn begin<'a>(
    workspace: &'a Workspace,
    target: &BumpTarget<'_>,
    verify: Option<BumpTrial>,
    is_dry_run: bool,
) -> Result<Rebase<'a>> {
    let project = workspace.project()?;
    let paused = if is_dry_run {
        None
    } else {
        pause::load(workspace.root())?
    };

    if workspace.context.references.is_empty() {
        host_submodule::require_source(&project)?;
    }
    let mut old = pins::locked(&project, &workspace.evaluator()?.sources)?;
    if !target.is_without_old_pin && paused.is_none() {
        old = old_pins::or_recompressed(workspace, old, target)?;
        old_pins::require(&project, &workspace.evaluator()?.sources, &old, target)?;
    }
    let new = target::new_pins(workspace, &old, target)?;

    // The same command again is how one recovers from a kill.
    if let Some(state) = paused {
        if state.request.command() != RebaseKind::Bump || state.request.new != new {
            return Err(pause::in_the_way(state.request.command()).into());
        }
        let mut rebase = rebase::resume(workspace, state)?;
        rebase.set_verify(verify);
        return Ok(rebase);
    }

    // The bump would carry the records, and leave an edited copy behind on the old pin. Once the
    // pin has been moved by hand, no capture can take that edit any more.
    let has_moved = pins::has_moved(&project, &workspace.evaluator()?.sources);
    if !is_dry_run && new != old && !has_moved {
        let differences = overlays::differences(&project)?;
        let hand_made = differences.iter().filter(|found| found.is_hand_made());
        Failure::unless_empty(hand_made.map(WrongCopy::finding).collect())?;
    }

    let request = Request {
        old,
        new,
        features: workspace.context.features.clone(),
        intent: Intent::Bump {
            verify,
            is_without_old_pin: target.is_without_old_pin,
        },
    };
    let mut rebase = Rebase::new(workspace, request)?;
    if has_moved {
        rebase.on_edited_copy = OnEditedCopy::Yield;
    }
    Ok(rebase)
}

/// The pins that the project has, and those that a bump to `to` would give it. Without `to`, these
/// are a stopped bump's, or else the manifest's.
pub fn way(workspace: &Workspace, to: Option<&str>, layer: Option<&str>) -> Result<[Pins; 2]> {
    let old = pins::locked(&*workspace.project()?, &workspace.evaluator()?.sources)?;
    if to.is_none()
        && let Some(state) = pause::load(workspace.root())?
    {
        let mut new = state.request.new;
        new.take_access_from(&workspace.project()?.manifest);
        return Ok([old, new]);
    }

    let target = BumpTarget {
        to,
        layer,
        sha256: None,
        is_without_old_pin: false,
    };
    let new = target::new_pins(workspace, &old, &target)?;
    Ok([old, new])
}
