//! Applies the hunks of one file, or notes why each does not fit.

use std::borrow::Cow;

use itertools::Itertools;

use super::outcome::Tally;
use super::search::{Haystack, Placement};
use super::strictness::Strictness;
use crate::diagnostic::{Diagnostic, listing};
use crate::patch::unified::hunk::Hunk;
use crate::text::line_end::LineEnd;
use crate::tree::{Splice, TreePath};

/// A file in which hunks are to be placed.
pub struct HunkPlacer<'a> {
    pub path: &'a TreePath,
    pub haystack: Haystack<'a>,
    pub strictness: Strictness,
    /// Says whether this is the very file that the patch was made from. Asking may hash the file.
    pub is_original: &'a dyn Fn() -> bool,
}

/// The change of a hunk that has found its place.
struct PlacedHunk {
    splice: Splice,
    /// The hunk's line in the patch file.
    patch_line: usize,
}

impl HunkPlacer<'_> {
    /// The changes of all hunks, in the order of the file, unless one had to be rejected.
    pub fn splices(&self, hunks: &[Hunk], tally: &mut Tally<'_>) -> Option<Vec<Splice>> {
        let earlier_problems = tally.problem_count();
        let mut placed = self.place_all(hunks, tally);

        placed.sort_by_key(|hunk| (hunk.splice.lines.start, hunk.splice.lines.end));
        if let Some(hunk) = first_overlap(&placed) {
            let message = format!("two hunks change the same lines of {}", self.path);
            let problem = Diagnostic::finding(message).help("make the patch again");
            tally.reject(self.path, hunk.patch_line, problem);
        }

        if tally.problem_count() > earlier_problems {
            return None;
        }
        Some(placed.into_iter().map(|hunk| hunk.splice).collect())
    }

    /// Places each hunk that fits, and rejects the others.
    fn place_all(&self, hunks: &[Hunk], tally: &mut Tally<'_>) -> Vec<PlacedHunk> {
        let path = self.path;
        let mut placed = Vec::new();
        // The distance of the previous hunk from its stated line.
        let mut drift = 0;

        for (number, written) in (1..).zip(hunks) {
            let mut hunk = Cow::Borrowed(written);
            let mut placement = self.place(written);
            if let Some(line_end) = self.line_end_to_adopt(written, &placement) {
                hunk = Cow::Owned(written.with_line_end(line_end));
                placement = self.place(&hunk);
            }

            if self.strictness == Strictness::Lax
                && let expected = hunk.old.start.saturating_add_signed(drift)
                && let Some(line) = self.haystack.nearest_line(&hunk, expected)
                && placement != Placement::At(line)
            {
                tally.warn(hunk.line, self.placed_by_nearness(line));
                placement = Placement::At(line);
            }

            match placement {
                Placement::At(line) => {
                    drift = line as isize - hunk.old.start as isize;
                    tally.any_fits = true;
                    tally.any_moved |= drift != 0;
                    placed.push(PlacedHunk {
                        splice: hunk.splice(line),
                        patch_line: hunk.line,
                    });
                }
                Placement::AlreadyApplied => {
                    tally.reject_as_present(path, hunk.line, &format!("hunk {number}"));
                }
                Placement::Ambiguous(lines) => {
                    tally.reject(path, hunk.line, self.ambiguous(number, &lines));
                }
                Placement::Nowhere => tally.reject(path, hunk.line, self.unmatched(number, &hunk)),
            }
        }
        placed
    }

    fn place(&self, hunk: &Hunk) -> Placement {
        let placement = self.haystack.place(hunk);
        // On the file that the patch was made from, repeated lines are what its author meant.
        if let Placement::At(line) = placement
            && self.haystack.would_add_twice(hunk, line)
            && !(self.is_original)()
        {
            return Placement::AlreadyApplied;
        }
        placement
    }

    /// The file's line end, if the hunk's own may be the doing of an editor or a checkout: the hunk
    /// matches nowhere, or has no old line to match.
    fn line_end_to_adopt(&self, hunk: &Hunk, placement: &Placement) -> Option<LineEnd> {
        if *placement == Placement::Nowhere || (hunk.old.lines == 0 && !(self.is_original)()) {
            LineEnd::uniform(self.haystack.whole())
        } else {
            None
        }
    }

    fn placed_by_nearness(&self, line: usize) -> String {
        format!(
            "this hunk was placed at {}:{} by nearness, which may not be the place that its author \
             meant",
            self.path,
            line + 1
        )
    }

    fn ambiguous(&self, number: usize, lines: &[usize]) -> Diagnostic {
        let path = self.path;
        let message =
            format!("hunk {number} is not at its line, and fits {path} in several places");
        let places = listing(lines.iter().map(|line| format!("{path}:{}", line + 1)));
        Diagnostic::finding(message)
            .note(format!("found at {places}"))
            .help("correct the line in its `@@` header, or give it more context")
    }

    fn unmatched(&self, number: usize, hunk: &Hunk) -> Diagnostic {
        let help = if self.haystack.differs_in_white_space(hunk) {
            "it matches but for white space, which mail or an editor may have changed: get the \
             original patch"
        } else {
            "the file is not what the patch was made for: make the change again, with \
             `fixstack edit` and `capture`"
        };
        Diagnostic::finding(format!("hunk {number} matches nowhere in {}", self.path)).help(help)
    }
}

/// The first of these sorted hunks that starts before the one above it ends.
fn first_overlap(sorted: &[PlacedHunk]) -> Option<&PlacedHunk> {
    for (above, below) in sorted.iter().tuple_windows() {
        if above.splice.lines.end > below.splice.lines.start {
            return Some(below);
        }
    }
    None
}
