//! One hunk, as the text that it expects and the text that it leaves.

use bytes::Bytes;

use crate::text::line_end::LineEnd;
use crate::tree::{Splice, count_lines, line_start};

/// A run of changed lines with their context.
#[derive(Clone, Debug)]
pub struct Hunk {
    /// The line of the patch file, from 1, at which the hunk starts.
    pub line: usize,
    pub old: HunkSide,
    pub new: HunkSide,
    /// The text after the header's line numbers, which usually names the function. It may be empty.
    pub heading: Bytes,
    /// The number of context lines before the first change.
    pub leading: usize,
    /// The number of context lines after the last change.
    pub trailing: usize,
    pub adds_lines: bool,
}

impl Hunk {
    /// The change itself, without context, for the hunk placed at `line`.
    pub fn splice(&self, line: usize) -> Splice {
        let start = line_start(&self.new.text, self.leading);
        let end = line_start(&self.new.text, self.new.lines - self.trailing);
        Splice {
            lines: line + self.leading..line + self.old.lines - self.trailing,
            with: self.new.text.slice(start..end),
        }
    }

    pub fn with_line_end(&self, line_end: LineEnd) -> Self {
        Self {
            old: self.old.with_line_end(line_end),
            new: self.new.with_line_end(line_end),
            heading: self.heading.clone(),
            ..*self
        }
    }

    /// The hunk with only the nearest line of its context on each side.
    pub fn with_nearest_context(&self) -> Self {
        let above = self.leading.saturating_sub(1);
        let below = self.trailing.saturating_sub(1);
        let trimmed = |side: &HunkSide| {
            let bytes = line_start(&side.text, above)..line_start(&side.text, side.lines - below);
            HunkSide {
                start: side.start + above,
                text: side.text.slice(bytes),
                lines: side.lines - above - below,
            }
        };
        Self {
            old: trimmed(&self.old),
            new: trimmed(&self.new),
            leading: self.leading - above,
            trailing: self.trailing - below,
            heading: self.heading.clone(),
            ..*self
        }
    }

    pub fn has_context_on_both_sides(&self) -> bool {
        self.leading > 0 && self.trailing > 0
    }

    /// Whether the context above is cut short, as the start of a file cuts it.
    pub fn shows_start_of_file(&self) -> bool {
        self.old.start == 0 && self.leading < self.trailing
    }

    /// Whether the context below is cut short, as the end of a file cuts it.
    pub fn shows_end_of_file(&self) -> bool {
        self.trailing < self.leading
    }

    /// Whether all that the hunk does is add lines above its context.
    pub fn only_prepends(&self) -> bool {
        self.leading == 0 && self.trailing == self.old.lines
    }

    /// Whether all that the hunk does is add lines below its context.
    pub fn only_appends(&self) -> bool {
        self.trailing == 0 && self.leading == self.old.lines
    }
}

/// The lines of a hunk before its change, or after it.
#[derive(Clone, Debug)]
pub struct HunkSide {
    /// The line, from 0, at which the patch says that the text stands.
    pub start: usize,
    pub text: Bytes,
    /// The number of lines in `text`.
    pub lines: usize,
}

impl HunkSide {
    /// Takes the line as a patch states it: from 1, or the line before if the side is empty.
    fn new(text: Vec<u8>, stated_line: usize) -> Self {
        let lines = count_lines(&text);
        let start = if lines == 0 {
            stated_line
        } else {
            stated_line.saturating_sub(1)
        };
        Self {
            start,
            text: text.into(),
            lines,
        }
    }

    fn with_line_end(&self, line_end: LineEnd) -> Self {
        Self {
            text: line_end.convert(&self.text).into(),
            ..*self
        }
    }

    /// Whether the last line has no newline, so that it can only stand at the end of a file.
    pub fn lacks_final_newline(&self) -> bool {
        !self.text.is_empty() && !self.text.ends_with(b"\n")
    }
}

/// What a hunk does with one of its lines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Removed,
    Added,
}

impl LineKind {
    pub fn is_on_old_side(self) -> bool {
        self != Self::Added
    }

    pub fn is_on_new_side(self) -> bool {
        self != Self::Removed
    }
}

/// One line of a hunk.
#[derive(Clone, Copy)]
pub struct HunkLine<'a> {
    /// The line without its newline.
    pub text: &'a [u8],
    pub has_newline: bool,
}

impl HunkLine<'_> {
    pub const BLANK: Self = Self {
        text: b"",
        has_newline: true,
    };

    /// The line without its first `width` bytes, which say what kind of line it is.
    pub fn without_prefix(self, width: usize) -> Self {
        Self {
            text: self.text.get(width..).unwrap_or_default(),
            ..self
        }
    }

    fn append_to(self, side: &mut Vec<u8>) {
        // Only a side's last line can be without a newline.
        if side.last().is_some_and(|byte| *byte != b'\n') {
            side.push(b'\n');
        }
        side.extend_from_slice(self.text);
        if self.has_newline {
            side.push(b'\n');
        }
    }
}

/// A hunk whose lines are still being read.
#[derive(Default)]
pub struct HunkBuilder {
    old: Vec<u8>,
    new: Vec<u8>,
    /// The number of context lines before the first change, or so far if there has been none.
    leading: usize,
    /// The number of context lines since the last change.
    trailing: usize,
    has_change: bool,
    adds_lines: bool,
}

impl HunkBuilder {
    pub fn push(&mut self, kind: LineKind, line: HunkLine<'_>) {
        if kind.is_on_old_side() {
            line.append_to(&mut self.old);
        }
        if kind.is_on_new_side() {
            line.append_to(&mut self.new);
        }

        if kind != LineKind::Context {
            self.has_change = true;
            self.adds_lines |= kind == LineKind::Added;
            self.trailing = 0;
        } else if line.has_newline || !line.text.is_empty() {
            if self.has_change {
                self.trailing += 1;
            } else {
                self.leading += 1;
            }
        }
    }

    /// Takes the hunk's line in the patch file, and the line numbers and the heading that its
    /// header states.
    pub fn finish(self, line: usize, old_start: usize, new_start: usize, heading: &[u8]) -> Hunk {
        Hunk {
            line,
            heading: Bytes::copy_from_slice(heading.trim_ascii()),
            old: HunkSide::new(self.old, old_start),
            new: HunkSide::new(self.new, new_start),
            leading: self.leading,
            trailing: self.trailing,
            adds_lines: self.adds_lines,
        }
    }
}
