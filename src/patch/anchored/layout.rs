//! Makes inserted text look at home, and leaves no hole where text went.

use std::ops::Range;

use super::replacement::Replacement;
use crate::cxx::comments;
use crate::cxx::lexer::{Language, Source, is_word_byte};
use crate::text::line_end::LineEnd;
use crate::text::lines;

/// A line end, and the indentation of the line at `offset`.
pub fn line_break(text: &[u8], offset: usize) -> Vec<u8> {
    [
        LineEnd::at(text, offset).as_bytes(),
        lines::indentation(text, offset),
    ]
    .concat()
}

/// `new` with each line after its first indented and ended like the line at `offset`.
pub fn fitted(text: &[u8], offset: usize, new: &str) -> Vec<u8> {
    let Some((first, others)) = new.split_once('\n') else {
        return new.into();
    };
    let line_end = LineEnd::at(text, offset);
    let indentation = lines::indentation(text, offset);

    let mut result = Vec::from(first);
    let mut others = others.split('\n').peekable();
    while let Some(line) = others.next() {
        result.extend_from_slice(line_end.as_bytes());
        // An empty line is not indented, unless it is the last, which other text continues.
        if !line.is_empty() || others.peek().is_none() {
            result.extend_from_slice(indentation);
        }
        result.extend_from_slice(line.as_bytes());
    }
    result
}

/// The bytes to take away so that `span` goes without a trace.
pub fn erasure(text: &[u8], span: &Range<usize>) -> Range<usize> {
    let starts_line = lines::starts_its_line(text, span.start);
    let ends_line = lines::ends_its_line(text, span.end);

    if starts_line && ends_line {
        erasure_of_lines(text, span)
    } else if ends_line {
        span.start - count_spaces(text[..span.start].iter().rev())..span.end
    } else if starts_line || text[span.start - 1] == b' ' {
        span.start..span.end + count_spaces(text[span.end..].iter())
    } else {
        span.clone()
    }
}

/// The whole lines of `span`, and a blank line below them that would follow another or a `{`.
fn erasure_of_lines(text: &[u8], span: &Range<usize>) -> Range<usize> {
    let start = lines::start_of_line(text, span.start);
    let end = lines::end_of_line(text, span.end);

    let start_above = lines::start_of_line(text, start.saturating_sub(1));
    let above = text[start_above..start].trim_ascii();
    let needs_no_gap = above.is_empty() || above.ends_with(b"{");
    if needs_no_gap && lines::ends_its_line(text, end) {
        return start..lines::end_of_line(text, end);
    }
    start..end
}

fn count_spaces<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|byte| lines::is_space(**byte)).count()
}

/// Puts `code` in the place of `span`, with the white space that keeps the meaning of both the code
/// and its neighbours. Empty code erases the span.
pub fn replace_code(source: &Source<'_>, span: &Range<usize>, mut code: Vec<u8>) -> Replacement {
    let Source { text, language, .. } = *source;
    let span = if code.is_empty() {
        erasure(text, span)
    } else {
        span.clone()
    };

    if must_end_line(&code, language) && !lines::ends_its_line(text, span.end) {
        code.extend(line_break(text, span.start));
    }
    if starts_with_directive(&code, language) && !lines::starts_its_line(text, span.start) {
        code.splice(..0, line_break(text, span.start));
    }

    let before = text[..span.start].last();
    if would_fuse(code.last().or(before), text.get(span.end)) {
        code.push(b' ');
    }
    if would_fuse(before, code.first()) {
        code.insert(0, b' ');
    }
    Replacement::new(span, code)
}

/// Whether two bytes would run together: two words, two signs such as `-` and `-`, or a `/*`.
fn would_fuse(left: Option<&u8>, right: Option<&u8>) -> bool {
    let (Some(&left), Some(&right)) = (left, right) else {
        return false;
    };
    (is_word_byte(left) && is_word_byte(right))
        || matches!(&[left, right], b"++" | b"--" | b"&&" | b"||" | b"/*")
}

/// Whether the code ends in a line comment or a directive, which would swallow what follows.
pub fn must_end_line(code: &[u8], language: Language) -> bool {
    let source = Source::new(code, language);
    let ends_in_directive = source
        .tokens
        .last()
        .is_some_and(|token| token.directive.is_some() && !code[token.span.end..].contains(&b'\n'));
    let ends_in_line_comment = source
        .comments
        .last()
        .is_some_and(|comment| comment.end == code.len() && !comments::is_enclosed(code, comment));
    ends_in_directive || ends_in_line_comment
}

/// Whether the code starts with a directive. In a macro, `#name` is none.
fn starts_with_directive(code: &[u8], language: Language) -> bool {
    const PREFIXES: &[&[u8]] = &[
        b"if", b"el", b"endif", b"define", b"undef", b"include", b"pragma",
    ];

    Source::new(code, language)
        .directive_name(0)
        .is_some_and(|name| PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}
