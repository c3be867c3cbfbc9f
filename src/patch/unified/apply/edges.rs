//! The hold of a hunk on the start or the end of its file.
//!
//! A diff has less context on one side only where the file ends, or where someone trimmed it. The
//! file may also have grown there since. So the hold alone neither places nor refuses every hunk.

use super::candidates::{Candidate, Candidates};
use super::neighbours::NearestWitnesses;
use super::search::Haystack;
use crate::patch::unified::hunk::Hunk;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Start,
    End,
}

/// The place at the file's start, for a hunk that was made there and is still there.
pub fn held_at_start(
    candidates: &Candidates<'_>,
    neighbours: &NearestWitnesses,
) -> Option<Candidate> {
    let hunk = &candidates.hunk;
    if hunk.old.start > 0 {
        return None;
    }

    // The file may have gained a look-alike at its top, which moved this hunk with the others.
    let has_rival = |shift: &isize| *shift != 0 && candidates.with_shift(*shift).is_some();
    if !hunk.only_prepends() && neighbours.expected_shifts().iter().any(has_rival) {
        return None;
    }
    candidates.with_shift(0)
}

/// The place at the file's end, for a hunk whose context says that it was made there.
pub fn at_end(candidates: &Candidates<'_>, haystack: &Haystack<'_>) -> Option<Candidate> {
    let hunk = &candidates.hunk;
    if !hunk.shows_end_of_file() {
        return None;
    }
    let mut list = candidates.list.iter().copied();
    list.find(|candidate| candidate.lines(hunk).end == haystack.line_count())
}

/// Whether a hunk that fits at the end and elsewhere means the end. The file may have gained a
/// look-alike there, which matters to all but a hunk that appends.
pub fn means_end(hunk: &Hunk, at_end: Candidate, neighbours: &NearestWitnesses) -> bool {
    hunk.only_appends() || neighbours.expected_shifts().contains(&at_end.shift)
}

/// Whether a hunk made at the start is below it now, and the file did not merely grow above it.
pub fn has_lost_start(
    hunk: &Hunk,
    place: Candidate,
    neighbours: &NearestWitnesses,
    haystack: &Haystack<'_>,
) -> bool {
    if !hunk.shows_start_of_file() || place.line == 0 {
        return false;
    }
    // Nothing says whether new first lines belong above those that the file gained, or below.
    if hunk.only_prepends() && !place.is_applied {
        return true;
    }
    if neighbours.expected_shifts().contains(&place.shift) {
        return false;
    }
    haystack.has_likeness(hunk, 0..hunk.old.lines.min(place.line))
}

/// Whether a hunk made at the end is above it now, and the file did not merely grow below it.
pub fn has_lost_end(
    hunk: &Hunk,
    place: Candidate,
    neighbours: &NearestWitnesses,
    haystack: &Haystack<'_>,
) -> bool {
    let end = haystack.line_count();
    let below = place.lines(hunk).end;
    if !hunk.shows_end_of_file()
        || below == end
        || neighbours.expected_shifts().contains(&place.shift)
    {
        return false;
    }

    let side = place.side(hunk);
    let has_grown = end > side.start.saturating_add(side.lines);
    let last_lines = end.saturating_sub(hunk.old.lines).max(below)..end;
    !has_grown || haystack.has_likeness(hunk, last_lines)
}
