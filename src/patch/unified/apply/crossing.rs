//! Tells a hunk whose code was moved past another's from one that has met a look-alike there.

use std::collections::BTreeSet;

use super::candidates::{Candidate, Candidates};
use super::search::Haystack;
use crate::patch::unified::hunk::Hunk;

/// The indexes of all hunks that have one place left, and may have passed another such.
pub fn out_of_order(hunks: &[Candidates<'_>]) -> Vec<usize> {
    let mut settled = Vec::new();
    for (index, candidates) in hunks.iter().enumerate() {
        let place = candidates.only();
        settled.extend(place.map(|place| (index, place.changed_lines(&candidates.hunk))));
    }

    let mut crossed = BTreeSet::new();
    let mut lowest_start = None;
    for (index, lines) in &settled {
        if lowest_start >= Some(lines.end) {
            crossed.insert(*index);
        }
        lowest_start = lowest_start.max(Some(lines.start));
    }
    let mut highest_end = usize::MAX;
    for (index, lines) in settled.iter().rev() {
        if highest_end <= lines.start {
            crossed.insert(*index);
        }
        highest_end = highest_end.min(lines.end);
    }
    crossed.into_iter().collect()
}

/// A hunk with the one place that is left for it.
#[derive(Clone, Copy)]
pub struct SettledHunk<'a> {
    pub hunk: &'a Hunk,
    pub place: Candidate,
}

impl SettledHunk<'_> {
    /// Whether `lower` is stated below this hunk, and stands above it.
    pub fn is_passed_by(self, lower: Self) -> bool {
        self.hunk.old.start < lower.hunk.old.start
            && lower.place.changed_lines(lower.hunk).end
                <= self.place.changed_lines(self.hunk).start
    }

    /// Of two hunks that have crossed, the one that went further is refused, or else the later.
    pub fn is_more_to_blame_than(self, other: Self) -> bool {
        let blame = |hunk: Self| (hunk.place.shift.unsigned_abs(), hunk.hunk.old.start);
        blame(self) > blame(other)
    }

    /// Whether the two have crossed as moved code does: each has made room for the other, and
    /// neither has left a likeness on its former side.
    pub fn has_traded_with(self, lower: Self, haystack: &Haystack<'_>) -> bool {
        let above_both = 0..lower.place.line;
        let below_both = self.place.lines(self.hunk).end..haystack.line_count();

        self.place.shift > 0
            && lower.place.shift < 0
            && !haystack.has_likeness(self.hunk, above_both)
            && !haystack.has_likeness(lower.hunk, below_both)
    }
}
