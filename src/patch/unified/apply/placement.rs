//! Places the hunks of one file together: by their text, their stated lines and their order.

use std::borrow::Cow;
use std::ops::Range;

use super::candidates::{Candidate, Candidates};
use super::crossing::{self, SettledHunk};
use super::edges::{self, Edge};
use super::heading::other_function;
use super::neighbours::{NearestWitnesses, Witness};
use super::search::Haystack;
use crate::patch::unified::hunk::Hunk;

/// Where a hunk goes, or why it goes nowhere. Lines are counted from 0.
pub enum Placement {
    At(usize),
    AlreadyApplied,
    Ambiguous {
        candidates: Vec<Candidate>,
        /// The neighbour for which the hunk's stated line does not count, though it fits there.
        moved: Option<Witness>,
    },
    /// The hunk has nothing but its stated line, and a neighbour has moved.
    WithoutContext(Witness),
    /// The hunk fits only at this line, away from the edge at which it was made.
    OffEdge {
        edge: Edge,
        line: usize,
    },
    /// The hunk fits only at this line, on the wrong side of the one at `other` in the patch file.
    OutOfOrder {
        line: usize,
        other: usize,
    },
    /// Order leaves only this line, but a likeness of the hunk is nearer to where it belongs.
    LookAlike(usize),
    /// The hunk fits at this line, and nowhere in the function that its header names.
    InOtherFunction(usize),
    Nowhere,
}

/// A hunk, with the line ends that the file needs, and its place.
pub struct PlacedHunk<'a> {
    pub hunk: Cow<'a, Hunk>,
    pub placement: Placement,
}

/// Places all hunks of a file. The answers are in the order of the patch.
pub fn place_together<'a>(hunks: &'a [Hunk], haystack: &Haystack<'_>) -> Vec<PlacedHunk<'a>> {
    if let Some(placed) = all_as_stated(hunks, haystack) {
        return placed;
    }

    let mut order: Vec<usize> = (0..hunks.len()).collect();
    order.sort_by_key(|index| hunks[*index].old.start);
    let found = order.iter().map(|index| search(&hunks[*index], haystack));
    let placed = OrderedHunks::new(found.collect(), haystack).into_placements();

    let mut numbered: Vec<_> = order.into_iter().zip(placed).collect();
    numbered.sort_by_key(|(index, _)| *index);
    numbered.into_iter().map(|(_, placed)| placed).collect()
}

/// The usual case, which takes no search: every hunk stands at its stated line.
fn all_as_stated<'a>(hunks: &'a [Hunk], haystack: &Haystack<'_>) -> Option<Vec<PlacedHunk<'a>>> {
    let mut placed = Vec::with_capacity(hunks.len());
    for written in hunks {
        let hunk = without_context_adapted(written, haystack);
        if !stands_as_stated(&hunk, haystack) {
            return None;
        }
        let placement = Placement::At(hunk.old.start);
        placed.push(PlacedHunk { hunk, placement });
    }
    Some(placed)
}

/// Whether the hunk fits at its stated line, and nothing that takes no search speaks against it.
fn stands_as_stated(hunk: &Hunk, haystack: &Haystack<'_>) -> bool {
    let line = hunk.old.start;
    if !haystack.fits(hunk, line)
        || haystack.added_already(hunk, line).is_some()
        || other_function(hunk, line, haystack).is_some()
    {
        return false;
    }
    !hunk.shows_end_of_file() || haystack.line_at_end(hunk).is_none_or(|end| end == line)
}

/// A hunk with no old line to match takes the file's line end, unless it was made from this file.
fn without_context_adapted<'a>(hunk: &'a Hunk, haystack: &Haystack<'_>) -> Cow<'a, Hunk> {
    if hunk.old.lines == 0
        && !haystack.is_original()
        && let Some(line_end) = haystack.line_end()
    {
        return Cow::Owned(hunk.with_line_end(line_end));
    }
    Cow::Borrowed(hunk)
}

/// Finds a hunk as it is written, or else with the file's line end: its own may be the doing of an
/// editor or a checkout.
fn search<'a>(hunk: &'a Hunk, haystack: &Haystack<'_>) -> Candidates<'a> {
    let found = Candidates::find(without_context_adapted(hunk, haystack), haystack);
    if found.list.is_empty()
        && found.in_other_function.is_none()
        && let Some(line_end) = haystack.line_end()
    {
        return Candidates::find(Cow::Owned(hunk.with_line_end(line_end)), haystack);
    }
    found
}

/// The hunks of a file in the order of their stated lines, each with the places left for it.
struct OrderedHunks<'a, 'h, 'f> {
    hunks: Vec<Candidates<'a>>,
    neighbours: Vec<NearestWitnesses>,
    /// Whether each hunk's text alone left it no choice.
    was_unique: Vec<bool>,
    /// The hunks that stand above an earlier one or below a later one, once all are narrowed.
    crossed: Vec<usize>,
    haystack: &'h Haystack<'f>,
}

impl<'a, 'h, 'f> OrderedHunks<'a, 'h, 'f> {
    fn new(hunks: Vec<Candidates<'a>>, haystack: &'h Haystack<'f>) -> Self {
        Self {
            neighbours: NearestWitnesses::of_each(&hunks),
            was_unique: hunks.iter().map(|hunk| hunk.only().is_some()).collect(),
            crossed: Vec::new(),
            hunks,
            haystack,
        }
    }

    fn into_placements(mut self) -> Vec<PlacedHunk<'a>> {
        for index in 0..self.hunks.len() {
            for shift in self.neighbours[index].expected_shifts() {
                self.hunks[index].add_applied_rivals(shift, self.haystack);
            }
            if let Some(candidate) = self.choice_by_position(index) {
                self.hunks[index].settle(candidate);
            }
        }
        self.narrow_by_order();
        self.crossed = crossing::out_of_order(&self.hunks);

        let placements: Vec<Placement> = (0..self.hunks.len())
            .map(|index| self.placement(index))
            .collect();
        let mut placed = Vec::new();
        for (candidates, placement) in self.hunks.into_iter().zip(placements) {
            placed.push(PlacedHunk {
                hunk: candidates.hunk,
                placement,
            });
        }
        placed
    }

    /// The place that the stated line, or an edge of the file, picks among a hunk's candidates.
    fn choice_by_position(&self, index: usize) -> Option<Candidate> {
        let candidates = &self.hunks[index];
        let neighbours = &self.neighbours[index];
        let as_stated = candidates
            .with_shift(0)
            .filter(|_| neighbours.moved().is_none());
        let at_end = edges::at_end(candidates, self.haystack).filter(|_| self.is_last(index));

        match (as_stated, at_end) {
            (Some(stated), Some(end)) if stated != end && !self.haystack.is_original() => None,
            (Some(stated), _) => Some(stated),
            (None, Some(end)) if edges::means_end(&candidates.hunk, end, neighbours) => Some(end),
            (None, _) => edges::held_at_start(candidates, neighbours),
        }
    }

    /// Rules out each place that leaves no room for the hunk above, or for the one below.
    fn narrow_by_order(&mut self) {
        for index in 0..self.hunks.len() {
            let first = self.room(index, Candidate::changed_lines).start;
            self.hunks[index].narrow(|lines| lines.start >= first);
        }
        for index in (0..self.hunks.len()).rev() {
            let end = self.room(index, Candidate::changed_lines).end;
            self.hunks[index].narrow(|lines| lines.end <= end);
        }
    }

    /// The lines between the highest place of the hunk above and the lowest of the one below.
    /// `extent` says which of their lines those two take up.
    fn room(&self, index: usize, extent: fn(Candidate, &Hunk) -> Range<usize>) -> Range<usize> {
        let stated = self.hunks[index].hunk.old.start;
        // A hunk without context fits everywhere, whatever its list says.
        let is_bound = |other: &&Candidates<'_>| {
            other.hunk.old.start != stated && other.hunk.old.lines > 0 && other.is_complete
        };

        let mut room = 0..self.haystack.line_count();
        if let Some(above) = self.hunks[..index].iter().rfind(is_bound)
            && let Some(highest) = above.list.first()
        {
            room.start = extent(*highest, &above.hunk).end;
        }
        if let Some(below) = self.hunks[index + 1..].iter().find(is_bound)
            && let Some(lowest) = below.list.last()
        {
            room.end = extent(*lowest, &below.hunk).start;
        }
        room
    }

    fn placement(&self, index: usize) -> Placement {
        let candidates = &self.hunks[index];
        let hunk = &*candidates.hunk;
        let moved = self.neighbours[index].moved();

        if candidates.list.is_empty() {
            let elsewhere = candidates.in_other_function;
            return elsewhere.map_or(Placement::Nowhere, Placement::InOtherFunction);
        }
        let Some(place) = candidates.only() else {
            return Placement::Ambiguous {
                candidates: candidates.list.clone(),
                moved: moved.filter(|_| candidates.with_shift(0).is_some()),
            };
        };
        if hunk.old.lines == 0
            && hunk.old.start > 0
            && let Some(witness) = moved
        {
            return Placement::WithoutContext(witness);
        }

        match self.objection(index, place) {
            None if place.is_applied => Placement::AlreadyApplied,
            None => Placement::At(place.line),
            Some(_) if place.is_applied => Placement::Nowhere,
            Some(objection) => objection,
        }
    }

    /// The reason to take the one place that is left for a look-alike.
    fn objection(&self, index: usize, place: Candidate) -> Option<Placement> {
        let hunk = &*self.hunks[index].hunk;
        let neighbours = &self.neighbours[index];
        let line = place.line;

        if self.is_first(index) && edges::has_lost_start(hunk, place, neighbours, self.haystack) {
            let edge = Edge::Start;
            return Some(Placement::OffEdge { edge, line });
        }
        if self.is_last(index) && edges::has_lost_end(hunk, place, neighbours, self.haystack) {
            let edge = Edge::End;
            return Some(Placement::OffEdge { edge, line });
        }
        if let Some(other) = self.wrongly_passed(index, place) {
            return Some(Placement::OutOfOrder { line, other });
        }

        let is_inferred = place.is_applied || !self.was_unique[index];
        if is_inferred && self.has_nearer_likeness(index, place) {
            return Some(Placement::LookAlike(line));
        }
        None
    }

    /// The line in the patch file of a hunk that this one has passed without trading places.
    fn wrongly_passed(&self, index: usize, place: Candidate) -> Option<usize> {
        self.crossed.binary_search(&index).ok()?;
        let own = SettledHunk {
            hunk: &self.hunks[index].hunk,
            place,
        };
        for candidates in self.crossed.iter().map(|other| &self.hunks[*other]) {
            let hunk = &*candidates.hunk;
            let Some(place) = candidates.only().filter(|_| hunk.old.lines > 0) else {
                continue;
            };
            let other = SettledHunk { hunk, place };
            if other.is_more_to_blame_than(own) {
                continue;
            }

            for (upper, lower) in [(own, other), (other, own)] {
                if upper.is_passed_by(lower) && !upper.has_traded_with(lower, self.haystack) {
                    return Some(hunk.line);
                }
            }
        }
        None
    }

    /// Whether what looks like the hunk's own lines, since edited, lies between `place` and where
    /// the hunk is expected, or no further beyond.
    fn has_nearer_likeness(&self, index: usize, place: Candidate) -> bool {
        let hunk = &*self.hunks[index].hunk;
        let shifts = self.neighbours[index].expected_shifts();
        let is_at_edge = place.line == 0 && place.shift == 0
            || edges::at_end(&self.hunks[index], self.haystack) == Some(place);
        if is_at_edge || shifts.contains(&place.shift) {
            return false;
        }

        let room = self.room(index, Candidate::lines);
        let lines = place.lines(hunk);
        shifts.into_iter().any(|shift| {
            let reach = place.shift.abs_diff(shift).saturating_mul(2);
            let nearer = if shift < place.shift {
                lines.start.saturating_sub(reach).max(room.start)..lines.start
            } else {
                lines.end..lines.end.saturating_add(reach).min(room.end)
            };
            self.haystack.has_likeness(hunk, nearer)
        })
    }

    /// Whether every other hunk is stated further down. Hunks typed by hand may all say line 1.
    fn is_first(&self, index: usize) -> bool {
        let next = self.hunks.get(1);
        index == 0 && next.is_none_or(|next| next.hunk.old.start > 0)
    }

    fn is_last(&self, index: usize) -> bool {
        index + 1 == self.hunks.len()
    }
}
