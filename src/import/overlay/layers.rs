//! Fits the layers to an overlay: which of a fork's files it carries, and how it settles conflicts.

use std::collections::BTreeMap;

use super::line_ends;
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::import::importer::Importer;
use crate::model::features::Features;
use crate::model::resolution;
use crate::stack::layer::LayerStep;
use crate::stack::lines::hunks::{self, DeltaHunk};
use crate::stack::merge::Conflict;
use crate::text::merge::Side;
use crate::tree::{Change, Delta, Entry, TreePath};
use crate::worktree::overlay;

/// A file of the fork that the overlay does not carry is no part of the build, and so it is taken
/// out of the layer's `paths`. So is a deletion that a declared overlay would have to make.
pub(super) fn narrow(
    importer: &mut Importer<'_>,
    features: &Features,
    files: &BTreeMap<TreePath, Entry>,
) -> Result<()> {
    let stack = importer.stack(features)?;
    let fixed = stack.fixed_paths();
    let mut manifest = importer.project.with(&importer.changes)?.document;

    let is_overlaid = |path: &TreePath| {
        let mut declared = importer.project.manifest.overlays.iter();
        declared.any(|it| it.is_copied_for(features) && it.name_of(path).is_some())
    };

    for step in &stack.layers {
        let mut dropped = Vec::new();
        let mut kept = Vec::new();
        for Change { path, after, .. } in &step.delta {
            let is_explained =
                files.contains_key(path) || overlay::is_reserved(path) || fixed.contains(path);
            if after.is_some() && !is_explained && step.layer.delta.get(path).is_some() {
                dropped.push(path);
            }
            if after.is_none()
                && stack.pin.get(path).is_some()
                && step.layer.delta.get(path).is_some()
                && !fixed.contains(path)
                && is_overlaid(path)
            {
                kept.push(path);
            }
        }
        if dropped.is_empty() && kept.is_empty() {
            continue;
        }

        let index = importer.project.layer_index(&step.layer.name)?;
        let layer = &importer.project.manifest.layers[index];
        let mut paths = layer.paths.to_vec();
        paths.extend(
            dropped
                .iter()
                .chain(&kept)
                .map(|path| format!("!{}", globset::escape(path))),
        );
        manifest.set(&format!("layers.{index}.paths"), paths)?;
        importer.changes.save(&manifest);

        if !kept.is_empty() {
            let message = format!(
                "layer {} deletes {}, which no overlay can do: that is now excluded in its `paths`",
                layer.name,
                listing(kept)
            );
            let warning = Diagnostic::finding(message).in_file(&manifest.file);
            importer.context.warn(warning);
        }
        if dropped.is_empty() {
            continue;
        }
        let message = format!(
            "the overlay lacks {} of layer {}, now excluded in its `paths`: {}",
            count(dropped.len(), "file"),
            layer.name,
            listing(dropped)
        );
        importer
            .context
            .warn(Diagnostic::finding(message).in_file(&manifest.file));
    }
    Ok(())
}

/// Where a layer conflicts with the pin, the overlay's lines there are the resolution.
pub(super) fn resolve_conflicts(
    importer: &mut Importer<'_>,
    features: &Features,
    files: &BTreeMap<TreePath, Entry>,
) -> Result<()> {
    // A layer's conflicts depend on how those of the layers before it are resolved.
    for index in 0..importer.project.manifest.layers.len() {
        let Some(step) = importer.stack(features)?.layers.into_iter().nth(index) else {
            break;
        };
        importer.context.warnings.extend(brought_back(&step, files));
        for conflict in &step.conflicts {
            let resolved = match files.get(&conflict.path) {
                Some(copy) => {
                    let warning = line_ends::of_conflict(conflict, copy)?;
                    importer.context.warnings.extend(warning);
                    resolved(conflict, copy)?
                }
                None => conflict.upstream.clone(),
            };
            add_resolution(importer, &step.layer.name, conflict, resolved)?;
        }
    }
    Ok(())
}

/// The warning for the copies of files that a layer deletes, or renames away.
fn brought_back(step: &LayerStep, files: &BTreeMap<TreePath, Entry>) -> Option<Diagnostic> {
    let deleted = step.delta.iter().filter(|change| change.after.is_none());
    let paths = deleted.map(|change| &change.path);
    let paths = listing(paths.filter(|path| files.contains_key(*path)));
    if paths.is_empty() {
        return None;
    }

    let name = &step.layer.name;
    let message = format!("layer {name} deletes {paths}, and the overlay's copy brings it back");
    Some(Diagnostic::finding(message).help(
        "if the copy is only left over, run `fixstack undo`, delete it, and import again; to keep \
         upstream's file, exclude it in the layer's `paths`",
    ))
}

fn add_resolution(
    importer: &mut Importer<'_>,
    layer: &str,
    conflict: &Conflict,
    resolved: Option<Entry>,
) -> Result<()> {
    let file = resolution::file(layer, &conflict.origin);
    if resolved == conflict.entry(Side::Local) {
        let message = format!(
            "in {} the overlay takes the fork's side of each conflict, which undoes upstream's \
             change there",
            conflict.path
        );
        let help = "if that is not meant, delete the resolution and run `fixstack bump`";
        importer
            .context
            .warn(Diagnostic::finding(message).in_file(&file).help(help));
    }

    let delta = Delta::from_iter([Change {
        path: conflict.path.clone(),
        before: conflict.upstream.clone(),
        after: resolved,
    }]);
    importer
        .changes
        .write(file, resolution::write(layer, &conflict.origin, &delta)?);
    importer.imported.resolutions.push(conflict.path.clone());
    Ok(())
}

/// The merged file, with the overlay's lines where they touch a conflict. The copy's other
/// differences are for fixes.
fn resolved(conflict: &Conflict, copy: &Entry) -> Result<Option<Entry>> {
    let (Some(text), Some(_), Some(_)) = (&conflict.text, &conflict.upstream, &conflict.local)
    else {
        return Ok(Some(copy.clone()));
    };
    let change = Change {
        path: conflict.path.clone(),
        before: conflict.entry(Side::Local),
        after: Some(copy.clone()),
    };

    let conflicts = text.local_conflict_lines();
    let touches_a_conflict = |hunk: &&DeltaHunk| {
        let Some(region) = &hunk.region else {
            return false;
        };
        conflicts
            .iter()
            .any(|lines| region.old.start <= lines.end && lines.start <= region.old.end)
    };
    hunks::with_hunks(
        &change,
        hunks::of_change(&change)?.iter().filter(touches_a_conflict),
    )
}
