//! Cuts the hunks of a copy into pieces that each have one cause.

use std::collections::VecDeque;
use std::ops::Range;

use super::provenance::{LineCause, Provenance};
use crate::text::diff::Region;
use crate::text::lines::{self, has_word};

pub struct Piece {
    pub region: Region,
    pub cause: LineCause,
}

/// Lines of one side that have the same cause.
struct LineRun {
    length: usize,
    cause: LineCause,
}

/// A line that differs.
struct DifferingLine {
    cause: LineCause,
    has_word: bool,
}

/// The pieces of a region in which the two files differ, in order.
pub fn split(provenance: &Provenance, region: &Region) -> Vec<Piece> {
    let [original, copy] = provenance.texts();
    let old = lines_of(&original.text, &original.causes, &region.old);
    let new = lines_of(&copy.text, &copy.causes, &region.new);

    let mut all = new.iter().chain(&old);
    let first = all.clone().find(|line| line.has_word).or(all.next());
    let main = first.map_or(LineCause::Unknown, |line| line.cause);
    let mut removed = runs(&old, main);
    let mut added = runs(&new, main);

    let mut pieces = Vec::new();
    let mut old_line = region.old.start;
    let mut new_line = region.new.start;
    while let Some(cause) = next_cause(&removed, &added) {
        let region = Region {
            old: take_run(&mut removed, cause, &mut old_line),
            new: take_run(&mut added, cause, &mut new_line),
        };
        pieces.push(Piece { region, cause });
    }
    pieces
}

fn lines_of(text: &[u8], causes: &[Option<LineCause>], run: &Range<usize>) -> Vec<DifferingLine> {
    let pairs = lines::split(text).into_iter().zip(causes);
    let wanted = pairs.skip(run.start).take(run.len());
    wanted
        .map(|(line, cause)| DifferingLine {
            cause: cause.unwrap_or(LineCause::Unknown),
            has_word: has_word(line),
        })
        .collect()
}

/// Diffs pair blank lines and lone braces by chance, so such a line goes with a neighbour that
/// says something, or else with `main`.
fn runs(lines: &[DifferingLine], main: LineCause) -> VecDeque<LineRun> {
    let mut runs: VecDeque<LineRun> = VecDeque::new();
    for (index, line) in lines.iter().enumerate() {
        let next_worded = lines[index..].iter().find(|line| line.has_word);
        let below = next_worded.map(|line| line.cause);
        let above = runs.back().map(|run| run.cause);
        let cause = if below == Some(line.cause) {
            line.cause
        } else {
            above.or(below).unwrap_or(main)
        };

        match runs.back_mut() {
            Some(run) if run.cause == cause => run.length += 1,
            _ => runs.push_back(LineRun { length: 1, cause }),
        }
    }
    runs
}

/// Removed lines wait for the added lines of the same cause, if there are any to come.
fn next_cause(removed: &VecDeque<LineRun>, added: &VecDeque<LineRun>) -> Option<LineCause> {
    match removed.front() {
        Some(first) if added.iter().all(|run| run.cause != first.cause) => Some(first.cause),
        _ => Some(added.front()?.cause),
    }
}

/// The lines of the first run if it has this cause, or else none. `line` moves past them.
fn take_run(runs: &mut VecDeque<LineRun>, cause: LineCause, line: &mut usize) -> Range<usize> {
    let start = *line;
    if let Some(run) = runs.pop_front_if(|run| run.cause == cause) {
        *line += run.length;
    }
    start..*line
}
