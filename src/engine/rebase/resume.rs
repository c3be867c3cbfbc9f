//! Takes up a paused rebase, if the project is still one that it can be finished on.
//!
//! Records may change during a pause, since that is one way to settle a conflict. What the rebase
//! itself is about to write, or has taken its starting point from, may not.

use std::sync::Arc;

use super::in_progress::{self, Rebase};
use super::intent::Intent;
use super::state::RebaseState;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::proposal::OnEditedCopy;
use crate::engine::sides;
use crate::engine::workspace::Workspace;
use crate::evaluate::pins;
use crate::model::fix::Fix;
use crate::model::pins::{LayerPin, Pins, SourceKind, SourcePin};
use crate::model::{CommitId, resolution};
use crate::project::{LOCK, Project};
use crate::stack::Item;
use crate::stack::carry::Decisions;
use crate::{limits, migrate};

pub fn resume<'a>(workspace: &'a Workspace, mut state: RebaseState) -> Result<Rebase<'a>> {
    let project = in_progress::stored_project(workspace, &state.request.intent)?;
    let mut began = migrate::load(state.files_at_start(workspace))?;
    if let Some(upgraded) = migrate::upgrade(workspace.evaluator()?, &began)? {
        follow_migration(&mut state, &began, &upgraded);
        began = upgraded;
    }
    state.request.take_access_from(&began.manifest);
    let mut rebase = Rebase {
        workspace,
        state,
        began: Arc::new(began),
        stored: project.clone(),
        project: project.clone(),
        planned: Decisions::default(),
        sides: sides::ahead_of_lock(workspace, &project)?,
        worktree: workspace.worktree(),
        is_paused: true,
        // No capture can take such an edit now, so a refusal would be a dead end.
        on_edited_copy: OnEditedCopy::Yield,
    };

    let checked = check_lock(&rebase)
        .and_then(|()| check_manifest(&rebase))
        .and_then(|()| check_resolutions(&rebase))
        .and_then(|()| check_operands(&rebase))
        .and_then(|()| check_fixes(&rebase))
        .and_then(|()| rebase.plan());
    if let Err(change) = checked {
        let command = rebase.state.request.command();
        return Err(change
            .about(format!("the stopped {command} cannot go on"))
            .help(format!(
                "go back to the branch or the files that it began on, and run `fixstack {command} \
             --continue`; or run `fixstack {command} --abort`, which keeps your edits"
            )));
    }

    // Taking a layer out of the manifest is one way to settle its conflicts.
    let layers = &mut rebase.state.request.new.layers;
    layers.retain(|pin| project.layer(&pin.name).is_ok());
    Ok(rebase)
}

/// Makes a state that began on a project of format 1 speak of the migrated one, so that the user's
/// resolutions still count for the fixes whose patches the migration has rewritten.
fn follow_migration(state: &mut RebaseState, stored: &Project, upgraded: &Project) {
    let progress = &mut state.progress;
    let decided = progress.decided.iter_mut();
    let decided = decided.map(|(subject, decision)| (&subject.item, &mut decision.patch));
    let waiting = progress.waiting.iter_mut();
    for (item, patch) in decided.chain(waiting.map(|it| (&it.item, &mut it.patch))) {
        if let Item::Fix(id) = item
            && let (Ok(old), Ok(new)) = (stored.fix(*id), upgraded.fix(*id))
            && old.patch_digest == *patch
        {
            patch.clone_from(&new.patch_digest);
        }
    }

    let [old, new] = [stored, upgraded].map(|it| pins::written(it).source.shape.eol);
    for pins in [&mut state.request.old, &mut state.request.new] {
        if pins.source.shape.eol == old {
            pins.source.shape.eol = new;
        }
    }
}

/// The lock's pins must be those that the rebase carries the stack from.
fn check_lock(rebase: &Rebase<'_>) -> Result<()> {
    let Some(lock) = &rebase.project.lock else {
        return Ok(());
    };
    let old = &rebase.state.request.old;
    let moved = |what: &str, from: String, to: String| {
        let message = format!("{what} was locked at {from} when it began, and is now at {to}");
        Diagnostic::finding(message).in_file(LOCK)
    };

    if lock.source.pin != old.source.pin {
        return Err(moved("the source", old.source.label(), lock.source.label()));
    }
    for layer in &lock.layers {
        if let Some(was) = old.layer(&layer.name)
            && (was.commit != layer.commit || was.base != layer.base)
        {
            return Err(moved(
                &format!("layer {}", layer.name),
                was.label(),
                layer.label(),
            ));
        }
    }
    Ok(())
}

/// Each pin of the manifest must be written as it was, or name what the rebase is heading for.
fn check_manifest(rebase: &Rebase<'_>) -> Result<()> {
    let document = &rebase.project.document;
    let then = pins::written(&rebase.began);
    let now = pins::written(&rebase.project);
    let heading_for = &rebase.state.request.new;

    if !names_source(&now.source, &then.source) && !names_source(&now.source, &heading_for.source) {
        let error = Diagnostic::finding("the manifest's source has changed since it began");
        return Err(error.at(document.place("source")));
    }

    for (index, layer) in now.layers.iter().enumerate() {
        if !names_layer(layer, &then) && !names_layer(layer, heading_for) {
            let message = format!(
                "layer {} has been added or moved since it began",
                layer.name
            );
            return Err(Diagnostic::finding(message).at(document.place(&format!("layers.{index}"))));
        }
    }
    Ok(())
}

fn names_source(written: &SourcePin, pin: &SourcePin) -> bool {
    let has_same_version = match written.kind {
        SourceKind::Git => {
            let rev = written.rev.as_deref().unwrap_or_default();
            written.rev == pin.rev || pins::abbreviates(rev, &CommitId::from_hex(&pin.pin))
        }
        // Only a download tells the checksum of a version that the lock does not have.
        SourceKind::Archive => written.pin.is_empty() || written.pin == pin.pin,
        SourceKind::Path => true,
    };
    has_same_version
        && written.version == pin.version
        && written.kind == pin.kind
        && written.location == pin.location
        && written.strip == pin.strip
        && written.shape == pin.shape
}

fn names_layer(written: &LayerPin, pins: &Pins) -> bool {
    let Some(pin) = pins.layer(&written.name) else {
        return false;
    };
    written.git == pin.git
        && (written.rev == pin.rev || pins::abbreviates(&written.rev, &pin.commit))
}

/// Layers are carried from the resolutions that they had, so a later edit of one would be lost.
fn check_resolutions(rebase: &Rebase<'_>) -> Result<()> {
    let projects = [&rebase.began, &rebase.project];
    for layer in &rebase.project.manifest.layers {
        let stored = projects
            .iter()
            .filter_map(|project| project.resolutions.get(&layer.name));

        for path in stored.flat_map(|resolutions| resolutions.keys()) {
            let file = resolution::file(&layer.name, path);
            let read = |project: &Project| project.files.read(&file, limits::PATCH_BYTES);
            if read(&rebase.began)? != read(&rebase.project)? {
                let error = Diagnostic::finding("this resolution has changed since it began");
                return Err(error.in_file(file));
            }
        }
    }
    Ok(())
}

/// The command must act on the fixes that it was meant for, and with the changes that they had.
fn check_operands(rebase: &Rebase<'_>) -> Result<()> {
    let intent = &rebase.state.request.intent;
    let operands = match intent {
        Intent::Reorder { id, .. } | Intent::Drop(id) | Intent::Restore(id) => &[*id][..],
        Intent::Retire { ids, .. } => ids,
        _ => &[],
    };
    for id in operands {
        check_number(rebase, rebase.began.fix(*id)?)?;
    }

    for fix in intent
        .amended()
        .iter()
        .filter_map(|id| rebase.began.fix(*id).ok())
    {
        check_number(rebase, fix)?;
        if !rebase.has_patch_as_it_began(fix.id) {
            let role = match intent {
                Intent::Capture { .. } => "which your edits are for",
                _ => "which it rewrites",
            };
            let message = format!("{fix}, {role}, has changed since it began");
            return Err(Diagnostic::finding(message).in_file(&fix.document.file));
        }
    }
    Ok(())
}

/// The user's work must go to the fixes that it was meant for.
fn check_fixes(rebase: &Rebase<'_>) -> Result<()> {
    let progress = &rebase.state.progress;
    let decided = progress.decided.keys().map(|subject| &subject.item);
    let waiting = progress.waiting.iter().map(|waiting| &waiting.item);

    for item in decided.chain(waiting) {
        if let Item::Fix(id) = item
            && let Ok(was) = rebase.began.fix(*id)
        {
            check_number(rebase, was)?;
        }
    }
    Ok(())
}

/// A fix that is still there must have its number, and no other fix may have taken that.
fn check_number(rebase: &Rebase<'_>, was: &Fix) -> Result<()> {
    let changed = |what: &str, fix: &Fix| {
        let message = format!("it began with {was}, and {what} is now {fix}");
        Err(Diagnostic::finding(message).in_file(&fix.document.file))
    };
    if let Ok(fix) = rebase.project.fix(was.id) {
        return if fix.slug == was.slug {
            Ok(())
        } else {
            changed("that number", fix)
        };
    }

    let mut fixes = rebase.project.fixes.iter();
    match fixes.find(|fix| fix.patch_digest == was.patch_digest) {
        Some(fix) => changed("that fix", fix),
        None => Ok(()),
    }
}
