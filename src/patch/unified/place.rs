//! Where a hunk goes: its stated line, or the only place that fits. Never the nearest.

use std::cell::OnceCell;

use bytes::Bytes;
use memchr::memmem;

use super::hunk::{Hunk, Side};
use crate::text::lines;
use crate::tree::Rope;

#[derive(Debug, PartialEq, Eq)]
pub enum Placement {
    At(usize),
    AlreadyApplied,
    Ambiguous(Vec<usize>),
    Nowhere,
}

pub struct Target<'a> {
    rope: &'a Rope,
    /// In one piece, for the rare hunk that is not at its line.
    whole: OnceCell<Bytes>,
}

impl<'a> Target<'a> {
    pub fn new(rope: &'a Rope) -> Self {
        Self {
            rope,
            whole: OnceCell::new(),
        }
    }

    pub fn whole(&self) -> &Bytes {
        self.whole.get_or_init(|| self.rope.to_bytes())
    }

    /// `is_original` says whether this is the very file that the patch was made from.
    pub fn place(&self, hunk: &Hunk, is_original: &dyn Fn() -> bool) -> Placement {
        let line = if self.fits(hunk, hunk.old.start) {
            hunk.old.start
        } else if hunk.new.lines > 0
            && self.rope.holds(hunk.new.start, &hunk.new.text)
            && shows_change(hunk)
        {
            return Placement::AlreadyApplied;
        } else {
            match self.places(hunk)[..] {
                [only] => only,
                [] if shows_change(hunk) && !self.find(&hunk.new).is_empty() => {
                    return Placement::AlreadyApplied;
                }
                [] => return Placement::Nowhere,
                ref several => return Placement::Ambiguous(several.to_vec()),
            }
        };
        if self.would_add_twice(hunk, line) && !is_original() {
            Placement::AlreadyApplied
        } else {
            Placement::At(line)
        }
    }

    /// Every line at which the hunk fits.
    pub fn places(&self, hunk: &Hunk) -> Vec<usize> {
        let mut places = self.find(&hunk.old);
        if !ends_a_line(&hunk.new) {
            places.retain(|line| self.fits(hunk, *line));
        }
        places
    }

    fn fits(&self, hunk: &Hunk, line: usize) -> bool {
        let reaches_end = || line + hunk.old.lines == self.rope.line_count();
        let joins_last_line =
            || hunk.old.lines == 0 && reaches_end() && self.rope.lacks_final_newline();
        self.rope.holds(line, &hunk.old.text)
            && (ends_a_line(&hunk.new) || reaches_end())
            && !joins_last_line()
    }

    /// With context on one side only, the old side still matches once the lines are there.
    fn would_add_twice(&self, hunk: &Hunk, line: usize) -> bool {
        let Some(added) = hunk
            .new
            .lines
            .checked_sub(hunk.old.lines)
            .filter(|added| *added > 0)
        else {
            return false;
        };
        let holds = |line: usize| self.rope.holds(line, &hunk.new.text);
        (hunk.trailing == 0 && holds(line))
            || (hunk.leading == 0
                && hunk.old.lines > 0
                && line.checked_sub(added).is_some_and(holds))
    }

    fn find(&self, side: &Side) -> Vec<usize> {
        let (whole, finder) = (self.whole(), memmem::Finder::new(&side.text));
        let mut found = Vec::new();
        let (mut from, mut line) = (0, 0);
        while let Some(offset) = finder
            .find(&whole[from..])
            .filter(|_| side.lines > 0)
            .map(|offset| from + offset)
        {
            line += lines::number_at(&whole[from..], offset - from) - 1;
            let starts_line = offset == 0 || whole[offset - 1] == b'\n';
            if starts_line && (ends_a_line(side) || offset + side.text.len() == whole.len()) {
                found.push(line);
            }
            (from, line) = (lines::end_of_line(whole, offset), line + 1);
            // Enough to know that the hunk is ambiguous, and to list where.
            if found.len() == 200 {
                break;
            }
        }
        found
    }

    /// Whether the hunk would match but for white space, which mail and editors change.
    pub fn differs_in_white_space(&self, hunk: &Hunk) -> bool {
        let bare = |text: &[u8]| {
            text.iter()
                .copied()
                .filter(|byte| !byte.is_ascii_whitespace())
                .collect::<Vec<u8>>()
        };
        let old = bare(&hunk.old.text);
        !old.is_empty() && memmem::find(&bare(self.whole()), &old).is_some()
    }
}

fn ends_a_line(side: &Side) -> bool {
    side.text.is_empty() || side.text.ends_with(b"\n")
}

/// A hunk that only removes lines at the edge of its context has a new side that is there either way.
fn shows_change(hunk: &Hunk) -> bool {
    hunk.adds || (hunk.leading > 0 && hunk.trailing > 0)
}
