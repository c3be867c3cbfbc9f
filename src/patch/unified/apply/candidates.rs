//! The places in a file that one hunk may mean, before its neighbours are considered.

use std::borrow::Cow;
use std::ops::Range;

use super::heading::other_function;
use super::search::{Haystack, MOST_MATCHES};
use crate::patch::unified::hunk::{Hunk, HunkSide};

/// One place where a side of a hunk stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The line, from 0, at which the side starts.
    pub line: usize,
    /// The distance from the stated line.
    pub shift: isize,
    /// Whether it is the new side that stands there.
    pub is_applied: bool,
}

impl Candidate {
    fn to_change(hunk: &Hunk, line: usize) -> Self {
        Self {
            line,
            shift: distance(hunk.old.start, line),
            is_applied: false,
        }
    }

    fn applied(hunk: &Hunk, line: usize) -> Self {
        // The new side's stated line assumes that the hunks above are applied too.
        let shift = if line == hunk.old.start {
            0
        } else {
            distance(hunk.new.start, line)
        };
        Self {
            line,
            shift,
            is_applied: true,
        }
    }

    pub fn side(self, hunk: &Hunk) -> &HunkSide {
        if self.is_applied {
            &hunk.new
        } else {
            &hunk.old
        }
    }

    /// The lines that the hunk covers here, with its context.
    pub fn lines(self, hunk: &Hunk) -> Range<usize> {
        self.line..self.line + self.side(hunk).lines
    }

    /// The lines that the hunk covers here, without its context.
    pub fn changed_lines(self, hunk: &Hunk) -> Range<usize> {
        let lines = self.lines(hunk);
        lines.start + hunk.leading..lines.end - hunk.trailing
    }
}

/// A hunk, and the places that are still possible for it.
pub struct Candidates<'a> {
    /// The hunk, with the line ends by which it was found.
    pub hunk: Cow<'a, Hunk>,
    /// The places, in the order of the file.
    pub list: Vec<Candidate>,
    /// Whether the search went to the end of the file, and did not stop at its limit.
    pub is_complete: bool,
    /// The first line at which the hunk's text fits, but in another function than it names.
    pub in_other_function: Option<usize>,
}

impl<'a> Candidates<'a> {
    /// Finds the old side everywhere, and the new side at its stated line. Only if there is
    /// neither does the new side count wherever it stands.
    pub fn find(hunk: Cow<'a, Hunk>, haystack: &Haystack<'_>) -> Self {
        let mut lines = haystack.fitting_lines(&hunk);
        let mut found = Self {
            list: Vec::new(),
            is_complete: lines.len() < MOST_MATCHES,
            in_other_function: None,
            hunk,
        };
        let hunk = &*found.hunk;

        // The search misses these two if it stops early, or has no text to look for.
        let fits_as_stated = haystack.fits(hunk, hunk.old.start);
        if fits_as_stated {
            lines.push(hunk.old.start);
        }
        if hunk.shows_end_of_file() {
            lines.extend(haystack.line_at_end(hunk));
        }

        for line in lines {
            if other_function(hunk, line, haystack).is_some() {
                found.in_other_function.get_or_insert(line);
                continue;
            }
            found.list.push(match haystack.added_already(hunk, line) {
                Some(line) => Candidate::applied(hunk, line),
                None => Candidate::to_change(hunk, line),
            });
        }
        if !fits_as_stated
            && haystack.is_applied_as_stated(hunk)
            && !is_applied_elsewhere(hunk, hunk.new.start, haystack)
        {
            found.list.push(Candidate::applied(hunk, hunk.new.start));
        }
        if found.list.is_empty() {
            found.list = found.applied_places(haystack);
            found.is_complete = found.list.len() < MOST_MATCHES;
        }
        found.sort();
        found
    }

    /// Adds each place that has the change already, and is nearer to the expected shift than any
    /// that lacks it. The hunk may well mean that one, and the others be look-alikes.
    pub fn add_applied_rivals(&mut self, expected_shift: isize, haystack: &Haystack<'_>) {
        let gap = |candidate: &Candidate| candidate.shift.abs_diff(expected_shift);
        let least_gap = self.list.iter().map(gap).min().unwrap_or(0);
        if least_gap == 0 || self.hunk.old.lines == 0 {
            return;
        }

        let mut rivals = self.applied_places(haystack);
        rivals.retain(|rival| gap(rival) < least_gap && !self.overlaps(*rival));
        self.list.extend(rivals);
        self.sort();
    }

    /// The one place that is left, if there is just one.
    pub fn only(&self) -> Option<Candidate> {
        match self.list[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    pub fn with_shift(&self, shift: isize) -> Option<Candidate> {
        let mut list = self.list.iter().copied();
        list.find(|candidate| candidate.shift == shift)
    }

    pub fn settle(&mut self, candidate: Candidate) {
        self.list = vec![candidate];
        self.is_complete = true;
    }

    /// Keeps the places whose changed lines pass a test, unless none does.
    pub fn narrow(&mut self, is_possible: impl Fn(Range<usize>) -> bool) {
        let mut kept = self.list.clone();
        kept.retain(|candidate| is_possible(candidate.changed_lines(&self.hunk)));
        if self.is_complete && !kept.is_empty() {
            self.list = kept;
        }
    }

    fn applied_places(&self, haystack: &Haystack<'_>) -> Vec<Candidate> {
        let lines = haystack.applied_lines(&self.hunk).into_iter();
        lines
            .filter(|line| !is_applied_elsewhere(&self.hunk, *line, haystack))
            .map(|line| Candidate::applied(&self.hunk, line))
            .collect()
    }

    fn overlaps(&self, other: Candidate) -> bool {
        let other = other.lines(&self.hunk);
        self.list.iter().any(|candidate| {
            let lines = candidate.lines(&self.hunk);
            lines.start < other.end && other.start < lines.end
        })
    }

    fn sort(&mut self) {
        self.list
            .sort_by_key(|candidate| (candidate.line, candidate.is_applied));
        self.list.dedup();
    }
}

/// Whether the new side at this line is a look-alike's. If the heading is gone, another hunk of the
/// same patch may have renamed the function.
fn is_applied_elsewhere(hunk: &Hunk, line: usize, haystack: &Haystack<'_>) -> bool {
    other_function(hunk, line, haystack).is_some() && haystack.has_line_starting(&hunk.heading)
}

fn distance(from: usize, to: usize) -> isize {
    to.wrapping_sub(from).cast_signed()
}
