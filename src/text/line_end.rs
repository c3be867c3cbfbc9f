//! The one place that tells LF from CRLF, and converts between them.

use std::borrow::Cow;

use bstr::ByteSlice;
use memchr::{memchr, memchr_iter, memrchr};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineEnd {
    Lf,
    CrLf,
}

impl LineEnd {
    /// The line end of a file: CRLF only if every line has it.
    pub fn of(text: &[u8]) -> Self {
        Self::uniform(text).unwrap_or(Self::Lf)
    }

    /// The line end that all lines share, if there are any lines and they do.
    pub fn uniform(text: &[u8]) -> Option<Self> {
        let mut ends = memchr_iter(b'\n', text).map(|newline| Self::before(text, newline));
        let first = ends.next()?;
        ends.all(|end| end == first).then_some(first)
    }

    /// The line end in use at `offset`: that of its line, or else that of the line above.
    pub fn at(text: &[u8], offset: usize) -> Self {
        let following = memchr(b'\n', &text[offset..]).map(|distance| offset + distance);
        match following.or_else(|| memrchr(b'\n', text)) {
            Some(newline) => Self::before(text, newline),
            None => Self::Lf,
        }
    }

    fn before(text: &[u8], newline: usize) -> Self {
        if text[..newline].ends_with(b"\r") {
            Self::CrLf
        } else {
            Self::Lf
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
        }
    }

    pub fn as_bytes(self) -> &'static [u8] {
        self.as_str().as_bytes()
    }

    /// Takes this end off a line. In a text with LF ends, a CR before the newline is content.
    pub fn strip(self, line: &[u8]) -> &[u8] {
        match self {
            Self::Lf => line.strip_suffix(b"\n").unwrap_or(line),
            Self::CrLf => chomp(line),
        }
    }

    /// Gives this end to every line that has an end.
    pub fn convert(self, text: &[u8]) -> Vec<u8> {
        let mut converted = Vec::with_capacity(text.len());
        for line in text.lines_with_terminator() {
            if line.ends_with(b"\n") {
                converted.extend_from_slice(chomp(line));
                converted.extend_from_slice(self.as_bytes());
            } else {
                converted.extend_from_slice(line);
            }
        }
        converted
    }
}

/// A line without its end.
pub fn chomp(line: &[u8]) -> &[u8] {
    match line {
        [rest @ .., b'\r', b'\n'] | [rest @ .., b'\n' | b'\r'] => rest,
        _ => line,
    }
}

/// The length of the line end with which `text` starts, if it starts with one.
pub fn length_at_start(text: &[u8]) -> Option<usize> {
    match text {
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        _ => None,
    }
}

/// Whether `start` follows a bare CR somewhere, as the start of a line does in classic Mac OS text.
pub fn follows_bare_cr(text: &[u8], start: &str) -> bool {
    text.contains_str(format!("\r{start}"))
}

/// Undoes what autocrlf or a Windows editor does. Mixed line ends are meant, and stay.
pub fn undo_crlf(text: &[u8]) -> Cow<'_, [u8]> {
    // Most files have no CR at all, which is quicker to see than each line's end.
    if memchr(b'\r', text).is_some() && LineEnd::of(text) == LineEnd::CrLf {
        LineEnd::Lf.convert(text).into()
    } else {
        text.into()
    }
}
