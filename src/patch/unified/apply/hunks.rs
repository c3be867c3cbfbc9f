//! Applies the hunks of one file, or notes why each does not fit.

use itertools::Itertools;

use super::candidates::Candidate;
use super::edges::Edge;
use super::heading::other_function;
use super::neighbours::Witness;
use super::outcome::Tally;
use super::placement::{PlacedHunk, Placement, place_together};
use super::search::Haystack;
use super::strictness::Strictness;
use crate::diagnostic::{Diagnostic, count, listing};
use crate::patch::unified::hunk::Hunk;
use crate::text::encoding;
use crate::tree::{Splice, TreePath};

const CORRECT_THE_LINES: &str =
    "correct the lines in this file's `@@` headers, or give the hunk more context";
const CONFIRM_THE_PLACE: &str = "if that is the place, correct the lines in this file's `@@` \
    headers; if not, make the change again";

/// So many of a patch's failures are searched for a cause.
const MOST_EXAMINED_HUNKS: usize = 50;

/// A file in which hunks are to be placed.
pub struct HunkPlacer<'a> {
    pub path: &'a TreePath,
    pub haystack: Haystack<'a>,
    pub strictness: Strictness,
}

/// The change of a hunk that has found its place.
struct HunkSplice {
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
    fn place_all(&self, hunks: &[Hunk], tally: &mut Tally<'_>) -> Vec<HunkSplice> {
        let path = self.path;
        let mut placed = Vec::new();
        // The distance of the previous hunk from its stated line.
        let mut drift = 0;

        for (number, found) in (1..).zip(place_together(hunks, &self.haystack)) {
            let PlacedHunk {
                hunk,
                mut placement,
            } = found;
            if self.strictness == Strictness::Lax
                && let expected = hunk.old.start.saturating_add_signed(drift)
                && let Some(line) = self.haystack.nearest_line(&hunk, expected)
                && !matches!(placement, Placement::At(strict) if strict == line)
            {
                tally.warn(hunk.line, self.placed_by_nearness(&hunk, line));
                placement = Placement::At(line);
            }

            if self.strictness == Strictness::Format1
                && let Some(line) = self.line_by_itself(&hunk)
            {
                placement = Placement::At(line);
            }

            let problem = match placement {
                Placement::At(line) => {
                    drift = line as isize - hunk.old.start as isize;
                    tally.any_fits = true;
                    tally.any_moved |= drift != 0;
                    placed.push(HunkSplice {
                        splice: hunk.splice(line),
                        patch_line: hunk.line,
                    });
                    continue;
                }
                Placement::AlreadyApplied => {
                    tally.reject_as_present(path, hunk.line, &format!("hunk {number}"));
                    continue;
                }
                Placement::Ambiguous { candidates, moved } => {
                    let shift = moved.map(|witness| shift_note(witness, hunks));
                    self.ambiguous(number, &candidates, shift)
                }
                Placement::WithoutContext(witness) => self
                    .without_context(number)
                    .note(shift_note(witness, hunks)),
                Placement::OffEdge { edge, line } => self.off_edge(number, edge, line),
                Placement::OutOfOrder { line, other } => {
                    self.out_of_order(number, line, number_at(other, hunks))
                }
                Placement::LookAlike(line) => self.look_alike(number, line),
                Placement::InOtherFunction(line) => self.in_other_function(number, &hunk, line),
                Placement::Nowhere => {
                    // Each look reads the whole file, and mail changes every hunk alike.
                    let is_early = tally.problem_count() < MOST_EXAMINED_HUNKS;
                    self.unmatched(number, is_early.then_some(&hunk))
                }
            };
            tally.reject(path, hunk.line, problem);
        }
        placed
    }

    fn line_by_itself(&self, hunk: &Hunk) -> Option<usize> {
        if self.haystack.fits(hunk, hunk.old.start) {
            return Some(hunk.old.start);
        }
        self.haystack
            .fitting_lines(hunk)
            .into_iter()
            .exactly_one()
            .ok()
    }

    fn placed_by_nearness(&self, hunk: &Hunk, line: usize) -> String {
        let doubt = match other_function(hunk, line, &self.haystack) {
            Some(head) => format!(
                "in `{}`, although it is for `{}`",
                encoding::lossy(head.trim_ascii()),
                encoding::lossy(&hunk.heading)
            ),
            None => "which may not be the place that its author meant".to_owned(),
        };
        let path = self.path;
        format!(
            "this hunk was placed at {path}:{} by nearness, {doubt}",
            line + 1
        )
    }

    /// `shift` says why the stated line does not count, if the hunk fits there.
    fn ambiguous(
        &self,
        number: usize,
        candidates: &[Candidate],
        shift: Option<String>,
    ) -> Diagnostic {
        let path = self.path;
        let place = |candidate: &Candidate| {
            let remark = if candidate.is_applied {
                " (already changed)"
            } else {
                ""
            };
            format!("{path}:{}{remark}", candidate.line + 1)
        };
        let found = format!("found at {}", listing(candidates.iter().map(place)));

        if candidates.iter().all(|candidate| candidate.shift != 0) {
            let message =
                format!("hunk {number} is not at its line, and fits {path} in several places");
            return Diagnostic::finding(message)
                .note(found)
                .help(CORRECT_THE_LINES);
        }
        let problem =
            Diagnostic::finding(format!("hunk {number} fits {path} in several places")).note(found);
        match shift {
            Some(shift) => problem.note(shift).help(CORRECT_THE_LINES),
            None => problem
                .note("its line says one, and its short context says the end of the file")
                .help("correct the line in its `@@` header, or give it more context"),
        }
    }

    fn without_context(&self, number: usize) -> Diagnostic {
        let message = format!(
            "hunk {number} has no context, and {} has shifted",
            self.path
        );
        Diagnostic::finding(message).help(CORRECT_THE_LINES)
    }

    fn off_edge(&self, number: usize, edge: Edge, line: usize) -> Diagnostic {
        let edge = match edge {
            Edge::Start => "start",
            Edge::End => "end",
        };
        let path = self.path;
        let message =
            format!("hunk {number} was made at the {edge} of {path}, and does not fit there");
        Diagnostic::finding(message)
            .note(format!("found at {path}:{}", line + 1))
            .help(CONFIRM_THE_PLACE)
    }

    fn out_of_order(&self, number: usize, line: usize, other: usize) -> Diagnostic {
        let path = self.path;
        let message = format!("hunk {number} fits {path} only on the other side of hunk {other}");
        Diagnostic::finding(message)
            .note(format!("found at {path}:{}", line + 1))
            .help(CONFIRM_THE_PLACE)
    }

    fn look_alike(&self, number: usize, line: usize) -> Diagnostic {
        let path = self.path;
        let message = format!("hunk {number} fits {path} in several places, but not near its line");
        Diagnostic::finding(message)
            .note(format!("the only match in order is at {path}:{}", line + 1))
            .help(CONFIRM_THE_PLACE)
    }

    fn in_other_function(&self, number: usize, hunk: &Hunk, line: usize) -> Diagnostic {
        let path = self.path;
        let head = other_function(hunk, line, &self.haystack).unwrap_or_default();
        let [named, head] = [&hunk.heading[..], head.trim_ascii()].map(encoding::lossy);
        let message = format!("hunk {number} is for `{named}`, and does not fit there in {path}");
        Diagnostic::finding(message)
            .note(format!("found at {path}:{}, in `{head}`", line + 1))
            .help(
                "if that is the place, correct the name in its `@@` header; if not, make the \
                 change again",
            )
    }

    fn unmatched(&self, number: usize, examined: Option<&Hunk>) -> Diagnostic {
        let help = if examined.is_some_and(|hunk| self.haystack.differs_in_white_space(hunk)) {
            "it matches but for white space, which mail or an editor may have changed: get the \
             original patch"
        } else {
            "the file is not what the patch was made for: make the change again, with \
             `fixstack edit` and `capture`"
        };
        Diagnostic::finding(format!("hunk {number} matches nowhere in {}", self.path)).help(help)
    }
}

/// Says which neighbour shows that a hunk's stated line is out of date.
fn shift_note(witness: Witness, hunks: &[Hunk]) -> String {
    let number = number_at(witness.patch_line, hunks);
    let distance = match witness.shift {
        Some(shift) if shift < 0 => format!(" up {}", count(shift.unsigned_abs(), "line")),
        Some(shift) => format!(" down {}", count(shift.unsigned_abs(), "line")),
        None => String::new(),
    };
    format!("its stated line does not count, since hunk {number} has moved{distance}")
}

/// The number, from 1, of the hunk at this line of the patch file.
fn number_at(patch_line: usize, hunks: &[Hunk]) -> usize {
    hunks.iter().filter(|hunk| hunk.line <= patch_line).count()
}

/// The first of these sorted hunks that starts before the one above it ends.
fn first_overlap(sorted: &[HunkSplice]) -> Option<&HunkSplice> {
    for (above, below) in sorted.iter().tuple_windows() {
        if above.splice.lines.end > below.splice.lines.start {
            return Some(below);
        }
    }
    None
}
