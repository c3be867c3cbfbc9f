//! Finds the lines of a file at which a hunk fits.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::ops::Range;

use bstr::{ByteSlice, Finder};
use bytes::Bytes;

use super::line_index::LineIndex;
use crate::patch::unified::hunk::{Hunk, HunkSide};
use crate::text::line_end::LineEnd;
use crate::text::lines;
use crate::tree::{Rope, count_lines};

/// A search stops at this many matches: enough to know that a hunk is ambiguous, and to list where.
pub const MOST_MATCHES: usize = 200;

/// After so many searches through the whole text, an index of its lines costs less.
const MOST_PLAIN_SEARCHES: usize = 64;

/// The text in which hunks are searched for.
pub struct Haystack<'a> {
    rope: &'a Rope,
    /// The text in one piece, for the rare hunk that is not at its line.
    whole: OnceCell<Bytes>,
    line_end: OnceCell<Option<LineEnd>>,
    searches: Cell<usize>,
    index: OnceCell<LineIndex>,
    is_original: &'a dyn Fn() -> bool,
}

impl<'a> Haystack<'a> {
    pub fn new(rope: &'a Rope, is_original: &'a dyn Fn() -> bool) -> Self {
        Self {
            rope,
            whole: OnceCell::new(),
            line_end: OnceCell::new(),
            searches: Cell::new(0),
            index: OnceCell::new(),
            is_original,
        }
    }

    fn whole(&self) -> &Bytes {
        self.whole.get_or_init(|| self.rope.to_bytes())
    }

    /// The line end that all lines share, if they do.
    pub fn line_end(&self) -> Option<LineEnd> {
        *self.line_end.get_or_init(|| LineEnd::uniform(self.whole()))
    }

    pub fn line_count(&self) -> usize {
        self.rope.line_count()
    }

    /// The lines before `line`, the nearest first.
    pub fn lines_above(&self, line: usize) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let runs = self.text_above(line);
        runs.flat_map(|run| run.lines_with_terminator().rev())
    }

    /// The text before `line`, in runs of whole lines, the nearest first.
    pub fn text_above(&self, line: usize) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.rope.text_above(line)
    }

    /// Whether some line starts with this text, after its indentation.
    pub fn has_line_starting(&self, start: &[u8]) -> bool {
        let text = self.whole();
        let mut found = text.find_iter(start);
        found.any(|offset| lines::is_blank(&text[lines::start_of_line(text, offset)..offset]))
    }

    /// Whether this is the very file that the patch was made from. Asking may hash the file.
    pub fn is_original(&self) -> bool {
        (self.is_original)()
    }

    /// The line that GNU patch chooses: the nearest to `expected`, and the later of two as near.
    pub fn nearest_line(&self, hunk: &Hunk, expected: usize) -> Option<usize> {
        // GNU patch takes less context below than above to mean the end of the file.
        if hunk.trailing < hunk.leading
            && let Some(last) = self.fitting_lines(hunk).pop()
            && last + hunk.old.lines == count_lines(self.whole())
        {
            return Some(last);
        }
        if self.fits(hunk, expected) {
            return Some(expected);
        }
        self.fitting_lines(hunk)
            .into_iter()
            .min_by_key(|line| (line.abs_diff(expected), *line < expected))
    }

    /// Every line at which the hunk fits.
    pub fn fitting_lines(&self, hunk: &Hunk) -> Vec<usize> {
        let mut lines = self.find(&hunk.old);
        if hunk.new.lacks_final_newline() {
            lines.retain(|line| self.fits(hunk, *line));
        }
        lines
    }

    /// The line at which the hunk covers the file's last lines, if it fits there.
    pub fn line_at_end(&self, hunk: &Hunk) -> Option<usize> {
        let line = self.line_count().checked_sub(hunk.old.lines)?;
        self.fits(hunk, line).then_some(line)
    }

    /// Every line at which the hunk's new side stands, if that shows the change to be made.
    pub fn applied_lines(&self, hunk: &Hunk) -> Vec<usize> {
        if !shows_change(hunk) {
            return Vec::new();
        }
        self.find(&hunk.new)
    }

    pub fn is_applied_as_stated(&self, hunk: &Hunk) -> bool {
        hunk.new.lines > 0 && shows_change(hunk) && self.rope.holds(hunk.new.start, &hunk.new.text)
    }

    /// The line of the new side, if the lines that the hunk would add at `line` stand there
    /// already. With context on one side only, the old side still matches once they do.
    pub fn added_already(&self, hunk: &Hunk, line: usize) -> Option<usize> {
        if hunk.new.lines <= hunk.old.lines {
            return None;
        }
        let has_new_side_at = |line: usize| self.rope.holds(line, &hunk.new.text);
        let added = hunk.new.lines - hunk.old.lines;

        let start = if hunk.trailing == 0 && has_new_side_at(line) {
            line
        } else if hunk.leading == 0 && hunk.old.lines > 0 {
            line.checked_sub(added)
                .filter(|start| has_new_side_at(*start))?
        } else {
            return None;
        };
        // On the file that the patch was made from, repeated lines are what its author meant.
        (!self.is_original()).then_some(start)
    }

    /// Whether some stretch within these lines, as long as the hunk's old side, holds at least half
    /// of that side's lines that have a word. A likeness never places a hunk. It shows that the
    /// hunk's own place may have been edited, which casts doubt on a match elsewhere.
    pub fn has_likeness(&self, hunk: &Hunk, within: Range<usize>) -> bool {
        if within.is_empty() || within.end > self.line_count() {
            return false;
        }
        let text = self.rope.lines(within);
        let text = lines::split(&text);
        let mut wanted = lines::split(&hunk.old.text);
        wanted.retain(|line| line.iter().any(u8::is_ascii_alphanumeric));

        // The stretch slides down, and this is how many more times it would need each line.
        let mut missing: HashMap<&[u8], isize> = HashMap::new();
        for line in &wanted {
            *missing.entry(line).or_default() += 1;
        }
        let mut held = 0;
        for (index, line) in text.iter().enumerate() {
            if let Some(count) = missing.get_mut(line) {
                held += usize::from(*count > 0);
                *count -= 1;
            }
            if let Some(left) = index.checked_sub(hunk.old.lines)
                && let Some(count) = missing.get_mut(text[left])
            {
                *count += 1;
                held -= usize::from(*count > 0);
            }
            if held * 2 >= wanted.len() {
                return true;
            }
        }
        false
    }

    /// Whether the hunk would match but for white space, which mail and editors change.
    pub fn differs_in_white_space(&self, hunk: &Hunk) -> bool {
        let old = without_white_space(&hunk.old.text);
        !old.is_empty() && without_white_space(self.whole()).contains_str(old)
    }

    pub fn fits(&self, hunk: &Hunk, line: usize) -> bool {
        if !self.rope.holds(line, &hunk.old.text) {
            return false;
        }
        let reaches_end = || line + hunk.old.lines == self.rope.line_count();

        if hunk.new.lacks_final_newline() && !reaches_end() {
            return false;
        }
        let joins_last_line =
            hunk.old.lines == 0 && self.rope.lacks_final_newline() && reaches_end();
        !joins_last_line
    }

    /// The lines at which the text of a side stands as whole lines.
    fn find(&self, side: &HunkSide) -> Vec<usize> {
        if side.lines == 0 {
            return Vec::new();
        }
        let text = self.whole();
        self.searches.set(self.searches.get() + 1);
        if self.searches.get() > MOST_PLAIN_SEARCHES {
            let index = self.index.get_or_init(|| LineIndex::new(text.clone()));
            return index.find(&side.text).take(MOST_MATCHES).collect();
        }

        let finder = Finder::new(&side.text);

        let mut found = Vec::new();
        let mut from = 0;
        let mut line = 0;
        while found.len() < MOST_MATCHES
            && let Some(distance) = finder.find(&text[from..])
        {
            let start = from + distance;
            line += lines::count_newlines(&text[from..start]);

            let starts_line = start == 0 || text[start - 1] == b'\n';
            let ends_line = !side.lacks_final_newline() || start + side.text.len() == text.len();
            if starts_line && ends_line {
                found.push(line);
            }

            // Matches may overlap, so the search goes on with the very next line.
            from = lines::end_of_line(text, start);
            line += 1;
        }
        found
    }
}

/// Whether finding the new side shows that the hunk was applied. If it only removes lines at the
/// edge of its context, its new side is there either way.
fn shows_change(hunk: &Hunk) -> bool {
    hunk.adds_lines || hunk.has_context_on_both_sides()
}

fn without_white_space(text: &[u8]) -> Vec<u8> {
    let visible = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    visible.copied().collect()
}
