//! Knows the code that a hunk has replaced, when it comes back.

use std::ops::Range;

use crate::presence::changed_lines::{ChangedLines, without};
use crate::presence::later_text::{occurrences, words};
use crate::text::lines;

/// The side of a hunk that is not in the text now.
#[derive(Clone)]
pub struct OldCode {
    own: Vec<Vec<u8>>,
    /// The same, between the nearest line above that counts and the nearest below.
    in_context: Vec<Vec<u8>>,
    /// The words that only this side has, and those that only the other has.
    words: [Vec<Vec<u8>>; 2],
    /// Whether blank lines and lone brackets count.
    is_verbatim: bool,
}

impl OldCode {
    /// Some lines of `text`, which have become `new`.
    pub fn new(text: &[&[u8]], place: &Range<usize>, new: &[&[u8]], is_verbatim: bool) -> Self {
        let counts = |line: &[u8]| is_verbatim || lines::has_word(line);
        let place = place.start.min(text.len())..place.end.min(text.len());
        let above = (0..place.start).rfind(|at| counts(text[*at]));
        let below = (place.end..text.len()).find(|at| counts(text[*at]));
        let wider = above.unwrap_or(place.start)..below.map_or(place.end, |at| at + 1);

        let counted = |lines: &[&[u8]]| {
            let counted = lines.iter().filter(|line| counts(line));
            counted.map(|line| line.to_vec()).collect()
        };
        let owned = |words: Vec<&[u8]>| words.into_iter().map(<[u8]>::to_vec).collect();
        let edit = ChangedLines::between(&words(&text[place.clone()]), &words(new));
        Self {
            own: counted(&text[place]),
            in_context: counted(&text[wider]),
            words: [owned(edit.removed), owned(edit.added)],
            is_verbatim,
        }
    }

    pub fn lines(&self) -> Vec<&[u8]> {
        borrowed(&self.own)
    }

    /// How often it stands between its old neighbours, at or next to some lines of a text. That does not
    /// depend on how a diff has paired the lines.
    pub fn copies_at(&self, text: &[&[u8]], place: &Range<usize>) -> usize {
        let counts = |line: &&[u8]| self.is_verbatim || lines::has_word(line);
        let reach = self.in_context.len();
        let above = text[..place.start].iter().copied().rev().filter(counts);
        let mut near: Vec<&[u8]> = above.take(reach).collect();
        near.reverse();
        near.extend(text[place.clone()].iter().copied().filter(counts));
        near.extend(text[place.end..].iter().copied().filter(counts).take(reach));
        occurrences(&near, &borrowed(&self.in_context))
    }

    /// Whether an edit takes out just the words that the hunk had brought, and brings back those that it
    /// had taken out. Other names of the line may have been changed in between, or by the same edit.
    pub fn is_restored_by(&self, was: &[&[u8]], is: &[&[u8]]) -> bool {
        let edit = ChangedLines::between(&words(was), &words(is));
        let opposite = ChangedLines {
            added: borrowed(&self.words[0]),
            removed: borrowed(&self.words[1]),
        };
        let old_names = without(&edit.removed, &opposite.removed);
        let new_names = without(&edit.added, &opposite.added);
        let is_renaming = old_names.len() == new_names.len()
            && old_names.iter().chain(&new_names).all(|it| is_name(it));
        !opposite.is_empty() && opposite.is_part_of(&edit) && is_renaming
    }
}

/// A number is none: 1.2.0 is no return from 1.1.1 to 1.1.0.
fn is_name(word: &[u8]) -> bool {
    lines::has_word(word) && !word.first().is_some_and(u8::is_ascii_digit)
}

fn borrowed(lines: &[Vec<u8>]) -> Vec<&[u8]> {
    lines.iter().map(Vec::as_slice).collect()
}
