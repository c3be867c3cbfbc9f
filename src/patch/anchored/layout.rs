//! Makes inserted text look at home, and leaves no hole where text went.

use std::ops::Range;

use super::replacement::Replacement;
use crate::syntax::comments;
use crate::syntax::lexer::{Language, SourceText, Syntax, is_word_byte};
use crate::text::line_end::{self, LineEnd};
use crate::text::{encoding, lines};

/// How new lines are ended and indented.
pub struct Margin<'a> {
    pub line_end: LineEnd,
    pub indentation: &'a [u8],
}

impl<'a> Margin<'a> {
    /// The margin of the line that holds `offset`.
    pub fn at(text: &'a [u8], offset: usize) -> Self {
        Self {
            line_end: LineEnd::at(text, offset),
            indentation: lines::indentation(text, offset),
        }
    }

    pub fn line_break(&self) -> Vec<u8> {
        [self.line_end.as_bytes(), self.indentation].concat()
    }

    /// `new` with this margin on each line after its first. A line is not indented if
    /// `is_verbatim` holds for the offset of the newline before it.
    pub fn fit(&self, new: &str, is_verbatim: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut result = Vec::new();
        for (at, byte) in new.bytes().enumerate() {
            if byte != b'\n' {
                result.push(byte);
                continue;
            }
            result.extend_from_slice(self.line_end.as_bytes());
            // An empty line is not indented, unless it is the last, which other text continues.
            if !new[at + 1..].starts_with('\n') && !is_verbatim(at) {
                result.extend_from_slice(self.indentation);
            }
        }
        result
    }
}

/// A line end, and the indentation of the line at `offset`.
pub fn line_break(text: &[u8], offset: usize) -> Vec<u8> {
    Margin::at(text, offset).line_break()
}

/// Prose with each line after its first indented and ended like the line at `offset`.
pub fn fitted(text: &[u8], offset: usize, prose: &str) -> Vec<u8> {
    Margin::at(text, offset).fit(prose, |_| false)
}

/// Inserts a whole line at `offset`, which is the start of a line or the end of the text.
pub fn insert_line(text: &[u8], offset: usize, line: &str) -> Replacement {
    let line_end = LineEnd::at(text, offset);

    let mut inserted = Vec::new();
    if offset == text.len() && !text.is_empty() && !text.ends_with(b"\n") {
        inserted.extend_from_slice(line_end.as_bytes());
    }
    inserted.extend(line_end.convert(line.as_bytes()));
    inserted.extend_from_slice(line_end.as_bytes());
    Replacement::insertion(offset, inserted)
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

/// The bytes to take away if `span` is the last line of a macro or a command. The backslash above
/// it goes too, since it would join the next line to what is left.
fn erasure_of_continuation(source: &SourceText<'_>, span: &Range<usize>) -> Option<Range<usize>> {
    let text = source.text;
    let above =
        line_end::chomp(&text[..lines::start_of_line(text, span.start)]).strip_suffix(b"\\")?;
    let below = lines::end_of_line(text, span.end);

    let is_whole_line =
        lines::starts_its_line(text, span.start) && lines::ends_its_line(text, span.end);
    let is_harmless = below < text.len() && lines::ends_its_line(text, below);
    if !is_whole_line || is_harmless || source.comment_at(above.len()).is_some() {
        return None;
    }
    Some(above.len() - count_spaces(above.iter().rev())..span.end)
}

fn count_spaces<'a>(bytes: impl Iterator<Item = &'a u8>) -> usize {
    bytes.take_while(|byte| lines::is_space(**byte)).count()
}

/// Puts `code` in the place of `span`, with the white space that keeps the meaning of both the code
/// and its neighbours. Empty code erases the span.
pub fn replace_code(
    source: &SourceText<'_>,
    span: &Range<usize>,
    mut code: Vec<u8>,
) -> Replacement {
    let SourceText { text, syntax, .. } = *source;
    let matched = span.clone();
    let span = if code.is_empty() {
        erasure_of_continuation(source, span).unwrap_or_else(|| erasure(text, span))
    } else {
        span.clone()
    };

    if must_end_line(&code, syntax) && !lines::ends_its_line(text, span.end) {
        code.extend(line_break(text, span.start));
    }
    if starts_with_directive(&code, syntax) && !lines::starts_its_line(text, span.start) {
        code.splice(..0, line_break(text, span.start));
    }

    let before = text[..span.start].last();
    if would_fuse(code.last().or(before), text.get(span.end), syntax) {
        code.push(b' ');
    }
    if would_fuse(before, code.first(), syntax) {
        code.insert(0, b' ');
    }
    Replacement {
        matched,
        ..Replacement::new(span, code)
    }
}

/// Whether two bytes would run together: two words, or two signs such as `-` and `-`.
fn would_fuse(left: Option<&u8>, right: Option<&u8>, syntax: Syntax) -> bool {
    let (Some(&left), Some(&right)) = (left, right) else {
        return false;
    };
    (is_word_byte(left) && is_word_byte(right)) || would_make_one_sign(left, right, syntax)
}

pub fn would_make_one_sign(left: u8, right: u8, syntax: Syntax) -> bool {
    matches!(&[left, right], b"++" | b"--" | b"&&" | b"||" | b"/*")
        || (syntax.language() == Language::C && [left, right] == *b"//")
}

/// Whether the code ends in a line comment, a directive or a here-document, which would swallow
/// what follows.
pub fn must_end_line(code: &[u8], syntax: Syntax) -> bool {
    let source = SourceText::new(code, syntax);
    let ends_in_directive = source
        .tokens
        .last()
        .is_some_and(|token| token.directive.is_some() && !code[token.span.end..].contains(&b'\n'));
    let ends_in_line_comment = source
        .comments
        .last()
        .is_some_and(|comment| comment.end == code.len() && !comments::is_enclosed(code, comment));
    let ends_in_here_document = source
        .literals
        .last()
        .is_some_and(|literal| literal.end == code.len() && code[literal.start] == b'\n');
    ends_in_directive || ends_in_line_comment || ends_in_here_document
}

/// Whether the code starts with a directive. In a macro, `#name` is none.
fn starts_with_directive(code: &[u8], syntax: Syntax) -> bool {
    const PREFIXES: &[&[u8]] = &[
        b"if", b"el", b"endif", b"define", b"undef", b"include", b"pragma", b"error", b"warning",
    ];

    SourceText::new(code, syntax)
        .directive_name(0)
        .is_some_and(|name| PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

/// The start of the first line below that of `offset` that does not start inside a comment.
pub fn next_line_outside_comments(source: &SourceText<'_>, offset: usize) -> usize {
    let mut start = lines::end_of_line(source.text, offset);
    for comment in &source.comments {
        if comment.start < start && start < comment.end {
            start = lines::end_of_line(source.text, comment.end);
        }
    }
    start
}

/// The offset past the comments that are about the whole file: a `#!` line and its like, and the
/// first block that a blank line sets apart, such as a licence.
pub fn after_file_comments(source: &SourceText<'_>) -> usize {
    let text = source.text;
    let first_token = source.start_of(0);
    let mut offset = encoding::utf8_bom_length(text);

    let blocks = comments::blocks(source);
    let mut lines_below = blocks
        .iter()
        .map(|block| lines::end_of_line(text, block.span.end));
    if let Some(blank) =
        lines_below.find(|below| *below <= first_token && lines::ends_its_line(text, *below))
    {
        offset = lines::end_of_line(text, blank);
    }
    for comment in source
        .comments
        .iter()
        .take_while(|comment| comment.start < first_token)
    {
        if comments::is_about_file(source, comment) {
            offset = offset.max(lines::end_of_line(text, comment.end));
        }
    }
    offset
}
