//! The edits that the user has made in an open file, away from its conflicts.
//!
//! They are part of that file's resolution, unless another fix has lost its change. Then they may
//! be its port, and only the user knows.

use std::collections::BTreeSet;

use super::Rebase;
use super::other_edits::has_lost_the_change;
use super::state::{Open, StoredSides};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::work_tree::tree_history;
use crate::stack::Item;
use crate::text::merge::conflict_spans;
use crate::text::{diff, lines};
use crate::tree::{Change, Entry};

pub(super) struct BesideConflict {
    /// Whose conflict the file has.
    pub item: Item,
    /// From the bare resolution to the file as the user has left it.
    pub change: Change,
}

pub(super) fn find(rebase: &Rebase<'_>) -> Result<Vec<BesideConflict>> {
    let repository = tree_history::repository(rebase.workspace);
    let mut found = Vec::new();
    for open in &rebase.state.progress.open {
        let marked = open.shown.filter(|_| open.sides.is_some());
        let marked = marked.and_then(|shown| repository.entry(shown));
        let Some((marked, left)) = marked.zip(rebase.worktree.read(&open.path)?) else {
            continue;
        };

        let (marked_text, left_text) = (marked.blob.bytes()?, left.blob.bytes()?);
        let conflicts = conflict_spans(&marked_text);
        let (old, new) = (lines::split(&marked_text), lines::split(&left_text));
        let regions = diff::regions(&old, &new);
        let is_at_conflict =
            |region: &&diff::Region| conflicts.iter().any(|it| diff::touches(it, &region.old));
        let bare = diff::with_regions(&old, &new, regions.iter().filter(is_at_conflict));

        if bare != left_text {
            found.push(BesideConflict {
                item: open.item.clone(),
                change: Change {
                    path: open.path.clone(),
                    before: Some(Entry::new(left.mode, bare)),
                    after: Some(left),
                },
            });
        }
    }
    Ok(found)
}

/// An error if a fix that the user has not accepted has lost its change, and these may be its port.
pub(super) fn question(
    rebase: &Rebase<'_>,
    edits: &[BesideConflict],
    accepted: &BTreeSet<Item>,
) -> Result<Option<Diagnostic>> {
    for item in losers(rebase)? {
        let of_others = edits.iter().filter(|edit| edit.item != item);
        let files: Vec<_> = of_others.map(|edit| &edit.change.path).collect();
        if let Item::Fix(id) = item
            && !files.is_empty()
            && !accepted.contains(&item)
        {
            let message = format!(
                "fix {id} has lost its change, and your edits beside the conflicts of {} may be its port",
                listing(files)
            );
            return Ok(Some(Diagnostic::finding(message).help(format!(
                "`fixstack capture {id} -- FILE` gives it those edits; `--accept {id}` leaves them with \
                 the resolution"
            ))));
        }
    }
    Ok(None)
}

/// The layers and fixes that have lost their change to a file in the user's resolution.
pub(super) fn losers(rebase: &Rebase<'_>) -> Result<BTreeSet<Item>> {
    let progress = &rebase.state.progress;
    let mut items = BTreeSet::new();
    for open in &progress.open {
        let mut waiting = progress.waiting.iter();
        let is_waiting =
            waiting.any(|it| it.item == open.item && rebase.still_has(&it.item, &it.patch));
        if is_waiting && (has_lost_the_change(&rebase.worktree, open)? || is_deleted(rebase, open)?)
        {
            items.insert(open.item.clone());
        }
    }
    Ok(items)
}

/// Whether the user has deleted a file that both sides have, and no open file is its new name.
fn is_deleted(rebase: &Rebase<'_>, open: &Open) -> Result<bool> {
    let mut others = rebase.state.progress.open.iter();
    let has_both_sides = |it: &StoredSides| it.local.is_some() && it.upstream.is_some();
    Ok(open.sides.as_ref().is_some_and(has_both_sides)
        && rebase.worktree.read(&open.path)?.is_none()
        && !others.any(|other| other.origin == open.origin && other.path != open.path))
}
