//! Where equal lines let a change stand in several places, puts it where git would, so that merges agree with git's.

use std::ops::Range;

/// One side of a diff, with a cursor on its runs of changed lines. Between two unchanged lines lies an empty run.
pub struct Runs<'a> {
    lines: &'a [&'a [u8]],
    is_changed: &'a mut [bool],
    run: Range<usize>,
}

impl<'a> Runs<'a> {
    pub fn new(lines: &'a [&'a [u8]], is_changed: &'a mut [bool]) -> Self {
        let mut runs = Self {
            lines,
            is_changed,
            run: 0..0,
        };
        runs.widen();
        runs
    }

    fn widen(&mut self) {
        self.run.start -= self.is_changed[..self.run.start]
            .iter()
            .rev()
            .take_while(|changed| **changed)
            .count();
        self.run.end += self.is_changed[self.run.end..]
            .iter()
            .take_while(|changed| **changed)
            .count();
    }

    fn go_to(&mut self, line: usize) {
        self.run = line..line;
        self.widen();
    }

    fn next(&mut self) {
        self.go_to(self.run.end + 1);
    }

    fn previous(&mut self) {
        self.go_to(self.run.start - 1);
    }

    /// Moves the run one line up or down, if the text stays the same.
    fn slide(&mut self, is_down: bool) -> bool {
        let Range { start, end } = self.run;
        let (taken, freed) = if is_down {
            (end, start)
        } else {
            (start.wrapping_sub(1), end - 1)
        };
        let can_slide = self.lines.get(taken) == Some(&self.lines[freed]);
        if can_slide {
            (self.is_changed[taken], self.is_changed[freed]) = (true, false);
            self.run = if is_down {
                start + 1..end + 1
            } else {
                start - 1..end - 1
            };
            self.widen();
        }
        can_slide
    }

    /// Each run joins those that it can reach, then goes as low as it can, or as low as it still faces a run of `other`.
    pub fn settle(mut self, mut other: Self) {
        loop {
            let (mut size, mut faces_other) = (0, false);
            while self.run.len() != size {
                size = self.run.len();
                while self.slide(false) {
                    other.previous();
                }
                faces_other = !other.run.is_empty();
                while self.slide(true) {
                    other.next();
                    faces_other |= !other.run.is_empty();
                }
            }
            while faces_other && other.run.is_empty() && self.slide(false) {
                other.previous();
            }
            if self.run.end == self.lines.len() {
                return;
            }
            self.next();
            other.next();
        }
    }
}
