//! Tells what one commit does to the lines of a hunk.
//!
//! A diff of lines shows an edited line as one that goes and one that comes. A diff of their words
//! shows that the two are one, however they are wrapped.

use std::cmp::Reverse;
use std::ops::Range;

use crate::presence::changed_lines::{statements, without};
use crate::presence::later_text::{occurrences, words};
use crate::text::diff::{self, Region};
use crate::text::lines;

/// A longer run of changed lines counts as written anew, since a diff of its words takes seconds.
const MOST_EDITED_LINES: usize = 200;

/// A line comes from one that is at most this far from where a diff of words puts it.
const NEAR_LINES: usize = 8;

/// What one commit does to one hunk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HunkFate {
    /// It is left alone, or moved.
    Stays,
    /// Some of its words change.
    Edited,
    /// The code that it replaced stands in its place.
    Restored,
    /// It only added lines, and those are gone.
    Dropped,
    /// New code stands there.
    Rewritten,
    /// It goes with the code around it, or to a place that cannot be followed.
    Removed,
}

/// A stretch of text that a commit changes, and the lines of it that are a hunk's own.
pub struct Rewriting<'t> {
    pub old: &'t [&'t [u8]],
    pub new: &'t [&'t [u8]],
    pub changed: Region,
    pub own: Range<usize>,
}

impl Rewriting<'_> {
    /// What becomes of the hunk, and the lines of the new text that then stand for it. `other` has the
    /// lines that would be there without the hunk.
    pub fn fate(&self, other: &[&[u8]]) -> (HunkFate, Range<usize>) {
        let Region { old, new } = &self.changed;
        let (was, is) = (&self.old[old.clone()], &self.new[new.clone()]);
        let origins = origins(was, is);
        let origin = |line: usize| origins[line - new.start].map(|at| old.start + at);

        // The hunk's place lies between what has become of the lines above it and of those below.
        let is_above = |line: &usize| origin(*line).is_some_and(|at| at < self.own.start);
        let is_below = |line: &usize| origin(*line).is_some_and(|at| at >= self.own.end);
        let start = new.clone().rfind(is_above).map_or(new.start, |it| it + 1);
        let place = start..(start..new.end).find(is_below).unwrap_or(new.end);
        if has_come(other, was, is) {
            return (HunkFate::Restored, place);
        }

        let own = statements(&self.old[self.own.clone()]).len();
        let heirs: Vec<usize> = place.clone().filter(|it| origin(*it).is_some()).collect();
        if let (Some(first), Some(last)) = (heirs.first(), heirs.last()) {
            let is_mostly_kept = heirs.len() * 2 >= own;
            let fate = if is_mostly_kept {
                HunkFate::Stays
            } else {
                HunkFate::Rewritten
            };
            return (fate, *first..last + 1);
        }

        let has_new_code = !statements(&self.new[place.clone()]).is_empty();
        let lost_neighbours = statements(was)
            .len()
            .saturating_sub(own + statements(is).len());
        let fate = match (own, lost_neighbours) {
            (0, 0 | 1) => HunkFate::Stays,
            (1.., _) if has_new_code => HunkFate::Rewritten,
            (1.., 0 | 1) if other.is_empty() => HunkFate::Dropped,
            _ => HunkFate::Removed,
        };
        (fate, place)
    }
}

/// Whether `is` has these lines, in any layout, where `was` had not.
fn has_come(wanted: &[&[u8]], was: &[&[u8]], is: &[&[u8]]) -> bool {
    // Where the change has made a line longer, the old words were there all along.
    let has_lines = |text: &[&[u8]]| wanted.iter().all(|line| text.contains(line));
    let count = |text: &[&[u8]]| occurrences(&words(&statements(text)), &words(wanted));
    count(is) > count(was) || (has_lines(is) && !has_lines(was))
}

/// For each line of `new`, the line of `old` that it comes from, if over half of its words are old ones.
fn origins(old: &[&[u8]], new: &[&[u8]]) -> Vec<Option<usize>> {
    let regions = diff::regions(old, new);
    let mut origins = diff::track(&Vec::from_iter((0..old.len()).map(Some)), &regions, &None);
    for region in regions {
        if region.old.len() + region.new.len() > MOST_EDITED_LINES {
            continue;
        }
        let edited = origins_by_words(&old[region.old.clone()], &new[region.new.clone()]);
        for (line, origin) in region.new.zip(edited) {
            origins[line] = origin.map(|at| region.old.start + at);
        }
    }

    // A lone bracket may be anyone's.
    for (origin, line) in origins.iter_mut().zip(new) {
        origin.take_if(|_| !lines::has_word(line));
    }
    origins
}

fn origins_by_words(old: &[&[u8]], new: &[&[u8]]) -> Vec<Option<usize>> {
    let (old_lines, old_words) = numbered_words(old);
    let (new_lines, new_words) = numbered_words(new);
    let sources: Vec<Option<usize>> = old_lines.into_iter().map(Some).collect();
    let mut sources =
        diff::track(&sources, &diff::regions(&old_words, &new_words), &None).into_iter();

    let mut origins = vec![None; new.len()];
    for line in new_lines.chunk_by(|a, b| a == b) {
        let inherited: Vec<usize> = sources.by_ref().take(line.len()).flatten().collect();
        if inherited.len() * 2 > line.len() {
            // The diff may have taken a bracket here and a comma there.
            let around = inherited[0].saturating_sub(NEAR_LINES)..inherited[0] + NEAR_LINES;
            let near = diff::overlap(&(0..old.len()), &around);
            origins[line[0]] = near.max_by_key(|at| {
                let likeness = likeness(old[*at], new[line[0]]);
                (likeness, Reverse(at.abs_diff(inherited[0])))
            });
        }
    }
    origins
}

/// The share of the words of two lines, in percent, that both have.
fn likeness(one: &[u8], other: &[u8]) -> usize {
    let (one, other) = (words(&[one]), words(&[other]));
    let shared = one.len() - without(&one, &other).len();
    200 * shared / (one.len() + other.len()).max(1)
}

/// The words of the lines that say something, and the line of each.
fn numbered_words<'a>(text: &[&'a [u8]]) -> (Vec<usize>, Vec<&'a [u8]>) {
    let worded = text
        .iter()
        .enumerate()
        .filter(|(_, it)| lines::has_word(it));
    let words = worded.flat_map(|(at, line)| lines::words(line).map(move |word| (at, word)));
    words.unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_or_wrapped_line_has_an_origin_and_a_new_one_has_none() {
        let old = lines::split(b"log(p);\nif (n < 0) return;\ntotal += use(p, n);\n");
        let new = lines::split(b"trace(p);\ntotal +=\n  eat(p, n);\ndone = true\n");

        assert_eq!(origins(&old, &new), [Some(0), Some(2), Some(2), None]);
    }
}
