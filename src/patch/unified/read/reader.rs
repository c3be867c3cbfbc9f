//! A cursor over the lines of a patch file.

use crate::diagnostic::{Diagnostic, Place};
use crate::patch::unified::hunk::HunkLine;
use crate::patch::unified::patch::DamageSign;
use crate::text::line_end::{self, LineEnd};
use crate::text::lines;

/// A patch file that is being read.
pub struct Reader<'a> {
    /// The name of the patch file, for messages.
    pub name: &'a str,
    /// The number of leading folders to take off each path.
    pub strip: usize,
    lines: Vec<&'a [u8]>,
    /// The index of the current line.
    position: usize,
    /// The line end of the current file's header. If that is CRLF, each line of the file's hunks
    /// has one CR too many.
    line_end: LineEnd,
    doubts: Vec<DamageSign>,
}

impl<'a> Reader<'a> {
    pub fn new(name: &'a str, text: &'a [u8], strip: usize) -> Self {
        Self {
            name,
            strip,
            lines: lines::split(text),
            position: 0,
            line_end: LineEnd::Lf,
            doubts: Vec::new(),
        }
    }

    /// Every line of the patch, with its line end.
    pub fn all_lines(&self) -> &[&'a [u8]] {
        &self.lines
    }

    /// The current line, without its line end.
    pub fn line(&self) -> &'a [u8] {
        self.peek(0)
    }

    /// The line `ahead` of the current one, without its line end. Lines past the end are empty.
    pub fn peek(&self, ahead: usize) -> &'a [u8] {
        match self.lines.get(self.position + ahead) {
            Some(line) => line_end::chomp(line),
            None => b"",
        }
    }

    /// The current line and all that follow, without their line ends.
    pub fn upcoming(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.lines_left()).map(|ahead| self.peek(ahead))
    }

    /// The number of the current line, from 1.
    pub fn line_number(&self) -> usize {
        self.position + 1
    }

    pub fn lines_left(&self) -> usize {
        self.lines.len().saturating_sub(self.position)
    }

    pub fn is_done(&self) -> bool {
        self.lines_left() == 0
    }

    pub fn advance(&mut self, lines: usize) {
        self.position += lines;
    }

    /// Whether the two lines that name a file, in a unified or a context diff, start `ahead`.
    pub fn starts_file(&self, ahead: usize) -> bool {
        let starts = |offset, prefix: &[u8]| self.peek(ahead + offset).starts_with(prefix);
        let is_unified = starts(0, b"--- ") && starts(1, b"+++ ");
        is_unified || (starts(0, b"*** ") && starts(1, b"--- ") && starts(2, b"********"))
    }

    /// Passes the two lines that name a file. The second sets the line end for the file's hunks.
    pub fn pass_names(&mut self) {
        self.line_end = LineEnd::of(self.lines[self.position + 1]);
        self.advance(2);
    }

    /// Takes a line of a hunk, and the `\ No newline` line after it if there is one. A CR that
    /// belongs to the patched file stays.
    pub fn take_hunk_line(&mut self) -> HunkLine<'a> {
        let text = self.line_end.strip(self.lines[self.position]);
        let has_newline = !self.peek(1).starts_with(b"\\ ");
        self.advance(if has_newline { 1 } else { 2 });
        HunkLine { text, has_newline }
    }

    /// The place of the current line, or of the last one if all have been read.
    pub fn place(&self) -> Place {
        self.place_of(self.line_number().min(self.lines.len()))
    }

    pub fn place_of(&self, line_number: usize) -> Place {
        Place::at(self.name, line_number, 1)
    }

    /// An error at the current line.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::invalid(message).at(self.place())
    }

    /// Notes that the current line is a sign of a damaged or incomplete patch.
    pub fn doubt(&mut self, message: &str, help: &str) {
        self.doubt_at(self.line_number().min(self.lines.len()), message, help);
    }

    /// Notes that the current line is a translated notice of a change that the patch lacks.
    pub fn doubt_translated(&mut self, message: &str, help: &str) {
        self.doubts.push(DamageSign {
            diagnostic: self.error(message).help(help),
            is_translated: true,
        });
    }

    /// Notes a doubt about an earlier line.
    pub fn doubt_at(&mut self, line_number: usize, message: &str, help: &str) {
        let doubt = Diagnostic::invalid(message).at(self.place_of(line_number));
        self.doubts.push(DamageSign {
            diagnostic: doubt.help(help),
            is_translated: false,
        });
    }

    pub fn into_doubts(self) -> Vec<DamageSign> {
        self.doubts
    }
}

/// Reads a line number or a count. It must fit 32 bits, so that sums of them cannot overflow.
pub fn parse_number(text: &str) -> Option<usize> {
    let number: u32 = text.parse().ok()?;
    Some(number as usize)
}
