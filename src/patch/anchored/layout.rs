//! Makes inserted text look at home, and leaves no hole where text went.

use std::ops::Range;

use crate::cxx::comments::starts_its_line;
use crate::text::line_end::LineEnd;
use crate::text::lines;

pub fn indentation(text: &[u8], offset: usize) -> &[u8] {
    let line = &text[lines::start_of_line(text, offset)..];
    &line[..line
        .iter()
        .take_while(|byte| matches!(byte, b' ' | b'\t'))
        .count()]
}

/// A line end, and the indentation of the line at `offset`.
pub fn line_break(text: &[u8], offset: usize) -> Vec<u8> {
    [
        LineEnd::at(text, offset).as_str().as_bytes(),
        indentation(text, offset),
    ]
    .concat()
}

/// `new` with each line after its first indented and ended like the line at `offset`.
pub fn fitted(text: &[u8], offset: usize, new: &str) -> Vec<u8> {
    let lines: Vec<&str> = new.split('\n').collect();
    let mut result = lines[0].as_bytes().to_vec();
    for (index, line) in lines.iter().enumerate().skip(1) {
        result.extend(LineEnd::at(text, offset).as_str().bytes());
        if !line.is_empty() || index + 1 == lines.len() {
            result.extend([indentation(text, offset), line.as_bytes()].concat());
        }
    }
    result
}

pub fn ends_its_line(text: &[u8], offset: usize) -> bool {
    lines::is_blank(&text[offset..lines::end_of_line(text, offset)])
}

/// What to take away so that `span` goes without a trace: its whole lines, and one of two blank lines around them.
pub fn erasure(text: &[u8], span: &Range<usize>) -> Range<usize> {
    let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t');
    match (
        starts_its_line(text, span.start),
        ends_its_line(text, span.end),
    ) {
        (true, true) => {
            let (start, end) = (
                lines::start_of_line(text, span.start),
                lines::end_of_line(text, span.end),
            );
            let above = start.checked_sub(1).map_or(&b""[..], |last| {
                text[lines::start_of_line(text, last)..start].trim_ascii()
            });
            let leaves_gap =
                (above.is_empty() || above.ends_with(b"{")) && ends_its_line(text, end);
            start..if leaves_gap {
                lines::end_of_line(text, end)
            } else {
                end
            }
        }
        (false, true) => {
            span.start - text[..span.start].iter().rev().take_while(is_space).count()..span.end
        }
        (starts, false) if starts || text[span.start - 1] == b' ' => {
            span.start..span.end + text[span.end..].iter().take_while(is_space).count()
        }
        _ => span.clone(),
    }
}
