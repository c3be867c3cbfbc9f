//! Finds the hunks of an overlay that only undo upstream.
//!
//! A copy that was not kept up to date takes upstream's later changes back, and no entry means
//! to do that.

use std::collections::BTreeSet;
use std::path::Path;

use super::importer::Importer;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::stack::Stack;
use crate::stack::attribute::{self, Attribution, Basis};
use crate::stack::hunks::Hunk;
use crate::sys::fs;
use crate::tree::{Change, TreePath, content};

/// How far back the history of each file is searched.
const MOST_COMMITS: usize = 50;

struct UpstreamChange {
    description: String,
    change: Change,
}

/// Warns of each such hunk, and takes it from an entry that only names its file.
pub(super) fn call_out(
    importer: &Importer<'_>,
    stack: &Stack,
    change: &Change,
    attributions: &mut [Attribution],
    folder: &Path,
) -> Result<()> {
    let context = importer.context;
    let file = fs::relative(&context.folder, &folder.join(change.path.as_str()));
    let mut called_out = BTreeSet::new();

    for upstream in upstream_changes(importer, stack, &change.path)? {
        // A partial clone may lack old versions, and then there is nothing to compare with.
        let Ok(older) = content(upstream.change.before.as_ref()) else {
            continue;
        };
        let Ok(newer) = content(upstream.change.after.as_ref()) else {
            continue;
        };

        let hunks = attributions.iter().map(|attribution| &attribution.hunk);
        for index in attribute::undoing(change, hunks, &older, &newer)? {
            if !called_out.insert(index) {
                continue;
            }
            let attribution = &mut attributions[index];
            attribution.owner = attribution.owner.filter(|owner| owner.basis != Basis::File);
            context.warn(
                Diagnostic::finding(format!("this hunk only undoes {}", upstream.description))
                    .at(Place::at(&file, line_of(&attribution.hunk), 1))
                    .help("if that is not meant, take it out with `fixstack edit N` and `capture`"),
            );
        }
    }
    Ok(())
}

/// Upstream's edits of a file: each recent commit, newest first, and then all since a fork's base.
fn upstream_changes(
    importer: &Importer<'_>,
    stack: &Stack,
    path: &TreePath,
) -> Result<Vec<UpstreamChange>> {
    let sources = importer.sources;
    let source = &importer.pins.source;
    let mut changes = Vec::new();

    if let Some(pin) = source.commit()
        && stack.pin.get(path).is_some()
    {
        for commit in sources.log(&pin, path, MOST_COMMITS)?.into_iter().rev() {
            let delta = sources.change_of(&commit).unwrap_or_default();
            if let Some(change) = delta.get(path) {
                changes.push(UpstreamChange {
                    description: format!("upstream's {} \"{}\"", commit.id.short(), commit.subject),
                    change: change.clone(),
                });
            }
        }
    }
    for step in &stack.layers {
        changes.push(UpstreamChange {
            description: "a change that upstream made after the fork's base".to_owned(),
            change: step.layer.base.change(path, stack.pin.get(path).cloned()),
        });
    }

    changes.retain(|upstream| upstream.change.before.is_some());
    Ok(changes)
}

/// The line of the overlay's file at which a hunk starts.
pub(super) fn line_of(hunk: &Hunk) -> usize {
    hunk.region
        .as_ref()
        .map_or(1, |region| region.new.start + 1)
}
