//! One hunk, as the text that it expects and the text that it leaves.

use bytes::Bytes;

use crate::text::line_end::LineEnd;
use crate::tree::{Splice, count_lines, line_start};

#[derive(Clone, Debug)]
pub struct Side {
    /// The stated line, from 0.
    pub start: usize,
    pub text: Bytes,
    pub lines: usize,
}

#[derive(Clone, Debug)]
pub struct Hunk {
    /// Where it stands in the patch file.
    pub line: usize,
    pub old: Side,
    pub new: Side,
    /// Lines of context before the first change, and after the last.
    pub leading: usize,
    pub trailing: usize,
    pub adds: bool,
}

impl Hunk {
    /// The change itself, without context, for the hunk placed at `line`.
    pub fn splice(&self, line: usize) -> Splice {
        let offset = |line: usize| line_start(&self.new.text, line);
        Splice {
            lines: line + self.leading..line + self.old.lines - self.trailing,
            with: self
                .new
                .text
                .slice(offset(self.leading)..offset(self.new.lines - self.trailing)),
        }
    }

    pub fn with_newline(&self, newline: LineEnd) -> Self {
        let convert = |side: &Side| Side {
            text: newline.convert(&side.text).into(),
            ..*side
        };
        Self {
            old: convert(&self.old),
            new: convert(&self.new),
            ..*self
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    Context,
    Removed,
    Added,
}

#[derive(Default)]
pub struct HunkBuilder {
    old: Vec<u8>,
    new: Vec<u8>,
    leading: Option<usize>,
    context_run: usize,
    adds: bool,
}

impl HunkBuilder {
    /// Adds a line, given without its newline.
    pub fn push(&mut self, tag: Tag, line: &[u8], has_newline: bool) {
        for (side, skipped_by) in [(&mut self.old, Tag::Added), (&mut self.new, Tag::Removed)] {
            if tag != skipped_by {
                end_line(side);
                side.extend_from_slice(line);
                side.extend(has_newline.then_some(b'\n'));
            }
        }
        if tag == Tag::Context {
            self.context_run += usize::from(has_newline || !line.is_empty());
        } else {
            self.leading.get_or_insert(self.context_run);
            self.context_run = 0;
        }
        self.adds |= tag == Tag::Added;
    }

    /// Takes the line numbers as the patch states them: from 1, or the line before for an empty side.
    pub fn finish(self, line: usize, old_start: usize, new_start: usize) -> Hunk {
        let side = |text: Vec<u8>, stated: usize| {
            let lines = count_lines(&text);
            Side {
                start: if lines == 0 {
                    stated
                } else {
                    stated.saturating_sub(1)
                },
                text: text.into(),
                lines,
            }
        };
        let (leading, trailing) = self
            .leading
            .map_or((self.context_run, 0), |leading| (leading, self.context_run));
        Hunk {
            line,
            old: side(self.old, old_start),
            new: side(self.new, new_start),
            leading,
            trailing,
            adds: self.adds,
        }
    }
}

/// Only a side's last line can be without a newline.
fn end_line(side: &mut Vec<u8>) {
    if side.last().is_some_and(|byte| *byte != b'\n') {
        side.push(b'\n');
    }
}
