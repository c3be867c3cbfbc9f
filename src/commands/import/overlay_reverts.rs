//! Finds the hunks of an overlay that only undo upstream.
//!
//! A copy that was not kept up to date takes upstream's later changes back, and no entry means
//! to do that.

use std::collections::BTreeSet;

use super::importer::Importer;
use crate::diagnostic::Result;
use crate::import::attribute::{self, Attribution, Basis};
use crate::tree::{Change, content};

/// Takes each such hunk from an entry that only names its file.
pub(super) fn disown(
    importer: &Importer<'_>,
    change: &Change,
    attributions: &mut [Attribution],
) -> Result<()> {
    let is_by_file = |attribution: &Attribution| {
        attribution
            .owner
            .is_some_and(|owner| owner.basis == Basis::File)
    };
    let Some(pin) = importer.pins.source.commit() else {
        return Ok(());
    };
    if change.before.is_none() || !attributions.iter().any(is_by_file) {
        return Ok(());
    }

    let view = importer.view();
    let log = view.log_of_files(&pin, None, &BTreeSet::from([&change.path]))?;
    for commit in &log.commits {
        // A partial clone may lack old versions, and then there is nothing to compare with.
        let delta = view.change_of(commit).unwrap_or_default();
        let Some(upstream) = delta.get(&change.path).filter(|edit| edit.before.is_some()) else {
            continue;
        };
        let (Ok(older), Ok(newer)) = (
            content(upstream.before.as_ref()),
            content(upstream.after.as_ref()),
        ) else {
            continue;
        };

        let hunks = attributions.iter().map(|attribution| &attribution.hunk);
        for index in attribute::undoing(change, hunks, &older, &newer)? {
            if is_by_file(&attributions[index]) {
                attributions[index].owner = None;
            }
        }
    }
    Ok(())
}
