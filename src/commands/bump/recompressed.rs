//! Knows a pinned archive again after its server has packed the same files anew.

use super::target::{self, Target};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::Workspace;
use crate::evaluate::lock;
use crate::model::features;
use crate::model::pins::{Pins, SourceKind};

/// The pins to bump from. If the old archive is gone and the new one gives every tree of the
/// lock, the new one stands in for it.
pub(super) fn old_pins(workspace: &Workspace, old: Pins, target: &Target<'_>) -> Result<Pins> {
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let Some(locked) = &project.lock else {
        return Ok(old);
    };
    if old.source.kind != SourceKind::Archive
        || locked.bases.is_empty()
        || !lock::is_for_patches_of(locked, &project)
        || evaluator.sources.tree(&old.source).is_ok()
    {
        return Ok(old);
    }

    let source = target::new_pins(workspace, &old, target)?.source;
    let stand_in = Pins {
        source,
        layers: old.layers.clone(),
    };
    for combination in project.combinations() {
        let stack = evaluator.sound_stack(&project, &stand_in, &combination);
        let label = features::label(&combination);
        if !stack.is_ok_and(|stack| locked.has_tree(&label, stack.tree.versions())) {
            return Ok(old);
        }
    }

    let location = &stand_in.source.location;
    let message = format!("{location} gives the same tree as the pinned archive, which is gone");
    let warning = Diagnostic::finding(message).help("only the checksum moves: commit the result");
    workspace.context.warn(warning);
    Ok(stand_in)
}
