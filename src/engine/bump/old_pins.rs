//! Makes sure that a bump has the pins that it merges from, and else names the way out.

use super::target::{self, BumpTarget};
use crate::diagnostic::{Diagnostic, Kind, Result};
use crate::engine::Workspace;
use crate::evaluate::lock;
use crate::model::features;
use crate::model::pins::{Pins, SourceKind};
use crate::project::Project;
use crate::source::Sources;

pub(super) fn require(
    project: &Project,
    sources: &Sources,
    old: &Pins,
    target: &BumpTarget<'_>,
) -> Result<()> {
    let found = sources.tree(&old.source);
    found.map_err(|error| with_way_out(error, old.source.kind, target))?;

    for layer in &old.layers {
        if project.layer(&layer.name).is_ok() {
            let found = sources.resolve(&layer.git, layer.commit.as_str(), None);
            found.map_err(|error| with_way_out(error, SourceKind::Git, target))?;
        }
    }
    Ok(())
}

fn with_way_out(error: Diagnostic, kind: SourceKind, target: &BumpTarget<'_>) -> Diagnostic {
    if error.retry || error.kind != Kind::Environment {
        return error;
    }

    let mut words = vec!["fixstack", "bump"];
    words.extend(target.to);
    words.extend(target.layer.into_iter().flat_map(|name| ["--layer", name]));
    words.extend(target.sha256.into_iter().flat_map(|sum| ["--sha256", sum]));
    words.push("--without-old-pin");
    let command = shlex::try_join(words).unwrap_or_default();

    let how = match kind {
        SourceKind::Git => error.help.as_deref().unwrap_or("get the old pin"),
        SourceKind::Archive => "put the old archive back",
        SourceKind::Path => "put the old folder back, and give the new one under another name",
    };
    let help = format!(
        "{how}; or run `{command}` if the old pin is gone for good, which applies the records as \
         they are written"
    );
    error.help(help)
}

/// The pins to bump from. A server may pack the same files anew: if the old archive is gone and the
/// new one gives every tree of the lock, the new one stands in for it.
pub(super) fn or_recompressed(
    workspace: &Workspace,
    old: Pins,
    target: &BumpTarget<'_>,
) -> Result<Pins> {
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
