//! Where equal lines let a change stand in several places, puts it where git would, so that merges
//! agree with git's.

use std::ops::Range;

/// A cursor on the runs of changed lines in one side of a diff.
///
/// Between two unchanged lines lies an empty run. Both sides therefore have as many runs, and two
/// cursors that move in step stay opposite each other.
pub struct RunCursor<'a> {
    lines: &'a [&'a [u8]],
    is_changed: &'a mut [bool],
    run: Range<usize>,
}

impl<'a> RunCursor<'a> {
    /// A cursor on the first run.
    pub fn new(lines: &'a [&'a [u8]], is_changed: &'a mut [bool]) -> Self {
        let mut cursor = Self {
            lines,
            is_changed,
            run: 0..0,
        };
        cursor.widen();
        cursor
    }

    /// Slides every run of this side to its place. `other` is the other side of the diff.
    pub fn settle(mut self, mut other: Self) {
        loop {
            if !self.run.is_empty() {
                self.settle_run(&mut other);
            }
            if self.run.end == self.lines.len() {
                return;
            }
            self.next();
            other.next();
        }
    }

    /// Joins the run with those that it can reach. It then goes as low as it can, or as low as it
    /// still faces changed lines of `other`.
    fn settle_run(&mut self, other: &mut Self) {
        let mut size = 0;
        let mut can_face_other = false;

        // A run that has grown may slide further than before.
        while self.run.len() != size {
            size = self.run.len();
            while self.slide_up() {
                other.previous();
            }
            can_face_other = !other.run.is_empty();
            while self.slide_down() {
                other.next();
                can_face_other |= !other.run.is_empty();
            }
        }

        if can_face_other {
            while other.run.is_empty() && self.slide_up() {
                other.previous();
            }
        }
    }

    /// Moves the run one line up if the text stays the same, and says whether it did.
    fn slide_up(&mut self) -> bool {
        let Range { start, end } = self.run;
        if start == 0 || self.lines[start - 1] != self.lines[end - 1] {
            return false;
        }

        self.is_changed[start - 1] = true;
        self.is_changed[end - 1] = false;
        self.run = start - 1..end - 1;
        self.widen();
        true
    }

    /// Moves the run one line down if the text stays the same, and says whether it did.
    fn slide_down(&mut self) -> bool {
        let Range { start, end } = self.run;
        if end == self.lines.len() || self.lines[end] != self.lines[start] {
            return false;
        }

        self.is_changed[end] = true;
        self.is_changed[start] = false;
        self.run = start + 1..end + 1;
        self.widen();
        true
    }

    fn next(&mut self) {
        self.go_to(self.run.end + 1);
    }

    fn previous(&mut self) {
        self.go_to(self.run.start - 1);
    }

    fn go_to(&mut self, line: usize) {
        self.run = line..line;
        self.widen();
    }

    /// Extends the run over the changed lines that touch it.
    fn widen(&mut self) {
        while self.run.start > 0 && self.is_changed[self.run.start - 1] {
            self.run.start -= 1;
        }
        while self.run.end < self.lines.len() && self.is_changed[self.run.end] {
            self.run.end += 1;
        }
    }
}
