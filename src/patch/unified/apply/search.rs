//! Finds the lines of a file at which a hunk fits.

use std::cell::OnceCell;

use bstr::{ByteSlice, Finder};
use bytes::Bytes;

use crate::patch::unified::hunk::{Hunk, Side};
use crate::text::lines;
use crate::tree::{Rope, count_lines};

/// Where a hunk goes. Lines are counted from 0.
#[derive(Debug, PartialEq, Eq)]
pub enum Placement {
    At(usize),
    AlreadyApplied,
    Ambiguous(Vec<usize>),
    Nowhere,
}

/// The text in which hunks are searched for.
pub struct Haystack<'a> {
    rope: &'a Rope,
    /// The text in one piece, for the rare hunk that is not at its line.
    whole: OnceCell<Bytes>,
}

impl<'a> Haystack<'a> {
    pub fn new(rope: &'a Rope) -> Self {
        Self {
            rope,
            whole: OnceCell::new(),
        }
    }

    pub fn whole(&self) -> &[u8] {
        self.whole.get_or_init(|| self.rope.to_bytes())
    }

    /// Places a hunk at its stated line, or at the only one that fits. Nearness does not count.
    pub fn place(&self, hunk: &Hunk) -> Placement {
        if self.fits(hunk, hunk.old.start) {
            return Placement::At(hunk.old.start);
        }
        if hunk.new.lines > 0
            && shows_change(hunk)
            && self.rope.holds(hunk.new.start, &hunk.new.text)
        {
            return Placement::AlreadyApplied;
        }

        let lines = self.fitting_lines(hunk);
        match lines[..] {
            [] if shows_change(hunk) && !self.find(&hunk.new).is_empty() => {
                Placement::AlreadyApplied
            }
            [] => Placement::Nowhere,
            [only] => Placement::At(only),
            _ => Placement::Ambiguous(lines),
        }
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

    /// Whether the lines that the hunk would add at `line` stand there already. With context on one
    /// side only, the old side still matches once they do.
    pub fn would_add_twice(&self, hunk: &Hunk, line: usize) -> bool {
        if hunk.new.lines <= hunk.old.lines {
            return false;
        }
        let has_new_side_at = |line: usize| self.rope.holds(line, &hunk.new.text);

        if hunk.trailing == 0 && has_new_side_at(line) {
            return true;
        }
        let added = hunk.new.lines - hunk.old.lines;
        hunk.leading == 0 && hunk.old.lines > 0 && line >= added && has_new_side_at(line - added)
    }

    /// Whether the hunk would match but for white space, which mail and editors change.
    pub fn differs_in_white_space(&self, hunk: &Hunk) -> bool {
        let old = without_white_space(&hunk.old.text);
        !old.is_empty() && without_white_space(self.whole()).contains_str(old)
    }

    fn fits(&self, hunk: &Hunk, line: usize) -> bool {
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
    fn find(&self, side: &Side) -> Vec<usize> {
        // This is enough to know that a hunk is ambiguous, and to list where.
        const MOST_MATCHES: usize = 200;

        if side.lines == 0 {
            return Vec::new();
        }
        let text = self.whole();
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
