//! Writes conflict markers, and finds those that were left in a file.

use std::ops::Range;

use bstr::ByteSlice;

use crate::text::line_end::LineEnd;

/// The markers that git writes. The last opens the base's lines in its `diff3` style.
const MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"];

/// How a conflict is written. The names are those of git's `merge.conflictStyle`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConflictStyle {
    /// The lines in which the two sides differ.
    #[default]
    Merge,
    /// All that each side has in the place of the base's lines, and those lines too.
    Diff3,
    /// The lines in which the two sides differ, and the base's lines.
    Zdiff3,
}

impl ConflictStyle {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "merge" => Some(Self::Merge),
            "diff3" => Some(Self::Diff3),
            "zdiff3" => Some(Self::Zdiff3),
            _ => None,
        }
    }
}

/// A place at which the two sides have changed the base in different ways.
#[derive(Clone, Debug, Default)]
pub struct ConflictLines {
    pub base: Vec<u8>,
    /// The lines with which both sides start.
    pub head: Vec<u8>,
    pub upstream: Vec<u8>,
    pub local: Vec<u8>,
    /// The lines with which both sides end.
    pub tail: Vec<u8>,
}

impl ConflictLines {
    /// One side's lines, between those that both have.
    pub fn around(&self, side: &[u8]) -> Vec<u8> {
        [&self.head, side, &self.tail].concat()
    }

    /// Appends the conflict, between markers. `label` names the local side.
    pub fn write(&self, text: &mut Vec<u8>, label: &str, style: ConflictStyle) {
        if style == ConflictStyle::Diff3 {
            let whole = Self {
                base: self.base.clone(),
                upstream: self.around(&self.upstream),
                local: self.around(&self.local),
                ..Self::default()
            };
            return whole.write(text, label, ConflictStyle::Zdiff3);
        }
        let sample = if self.upstream.is_empty() {
            &self.local
        } else {
            &self.upstream
        };
        let line_end = LineEnd::at(sample, 0);

        text.extend_from_slice(&self.head);
        write_marker(text, "<<<<<<< upstream", line_end);
        text.extend_from_slice(&self.upstream);
        if style == ConflictStyle::Zdiff3 {
            write_marker(text, "||||||| base", line_end);
            text.extend_from_slice(&self.base);
        }
        write_marker(text, "=======", line_end);
        text.extend_from_slice(&self.local);
        write_marker(text, &format!(">>>>>>> {label}"), line_end);
        text.extend_from_slice(&self.tail);
    }
}

/// Appends a marker on a line of its own.
fn write_marker(text: &mut Vec<u8>, marker: &str, line_end: LineEnd) {
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.extend_from_slice(line_end.as_bytes());
    }
    text.extend_from_slice(marker.as_bytes());
    text.extend_from_slice(line_end.as_bytes());
}

/// The line, from 1, at which the first conflict that we have written into `text` starts.
pub fn first_conflict(text: &[u8]) -> Option<usize> {
    let index = text.lines().position(|line| line == b"<<<<<<< upstream")?;
    Some(index + 1)
}

/// The indices of the lines of each conflict in `text`, with its markers.
pub fn conflict_spans(text: &[u8]) -> Vec<Range<usize>> {
    let ends = marker_lines(text, b">>>>>>>");
    let span = |start: usize| Some(start - 1..*ends.iter().find(|end| **end > start)?);
    let starts = marker_lines(text, b"<<<<<<<");
    starts.into_iter().filter_map(span).collect()
}

/// The line, from 1, of a whole conflict in `text` beyond those that `before` has as content.
pub fn new_conflict(text: &[u8], before: &[u8]) -> Option<usize> {
    let line = leftover_marker(text, [before, b""])?;

    let has = |marker: &[u8]| text.lines().any(|line| line.starts_with(marker));
    let is_whole = has(b"<<<<<<< ") && has(b">>>>>>> ");
    is_whole.then_some(line)
}

/// The line, from 1, of a conflict marker in `text` beyond those that the sides have as content.
pub fn leftover_marker(text: &[u8], sides: [&[u8]; 2]) -> Option<usize> {
    for marker in MARKERS {
        let found = marker_lines(text, marker);
        let in_sides: usize = sides
            .iter()
            .map(|side| marker_lines(side, marker).len())
            .sum();
        if found.len() > in_sides {
            return found.first().copied();
        }
    }
    None
}

/// The sides of each conflict that [`without_markers`] keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeptSides {
    First,
    Second,
    Both,
}

/// A text that git has merged, without its markers and the base's lines. Git makes the markers longer in
/// a file that it takes for renamed, so the text must have no lines of its own that start like one.
pub fn without_markers(text: &[u8], kept: KeptSides) -> Vec<u8> {
    let [start, middle, end, base] = MARKERS;
    let mut rest = Vec::new();
    let mut is_wanted = true;
    for line in text.lines_with_terminator() {
        match MARKERS.into_iter().find(|it| line.starts_with(it)) {
            Some(marker) if marker == start => is_wanted = kept != KeptSides::Second,
            Some(marker) if marker == base => is_wanted = false,
            Some(marker) if marker == middle => is_wanted = kept != KeptSides::First,
            Some(marker) if marker == end => is_wanted = true,
            _ if is_wanted => rest.extend(line),
            _ => {}
        }
    }
    rest
}

/// Whether such a text has a conflict.
pub fn opens_a_conflict(text: &[u8]) -> bool {
    text.lines().any(|line| line.starts_with(MARKERS[0]))
}

/// The numbers, from 1, of the lines whose first word is `marker`.
fn marker_lines(text: &[u8], marker: &[u8]) -> Vec<usize> {
    let mut numbers = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(rest) = line.strip_prefix(marker)
            && rest.first().is_none_or(u8::is_ascii_whitespace)
        {
            numbers.push(number);
        }
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_underlined_heading_is_no_marker() {
        let page = b"Heading\n=======\n";
        assert_eq!(leftover_marker(page, [page, b""]), None);
    }
}
