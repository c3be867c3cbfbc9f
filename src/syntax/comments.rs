//! Comment blocks, and their words apart from markers and wrapping.

use std::ops::Range;

use bstr::ByteSlice;

use super::lexer::{SourceText, Syntax, is_word_byte};
use crate::text::lines;

/// One `/* */` comment, one comment after code, or line comments on successive lines.
#[derive(Clone, Debug)]
pub struct CommentBlock {
    pub span: Range<usize>,
    /// The bytes of each word and each single sign.
    pub words: Vec<Range<usize>>,
}

/// The comments of a source, gathered into blocks.
pub fn blocks(source: &SourceText<'_>) -> Vec<CommentBlock> {
    let text = source.text;
    let mut blocks: Vec<CommentBlock> = Vec::new();
    let mut previous_is_whole_line = false;
    let mut previous_purpose = Purpose::Prose;

    for comment in &source.comments {
        let is_whole_line =
            !is_enclosed(text, comment) && lines::starts_its_line(text, comment.start);
        let words = comment_words(text, comment);

        if is_whole_line
            && previous_is_whole_line
            && let Some(block) = blocks.last_mut()
            && purpose(source, comment) == previous_purpose
            && lines::on_next_line(text, block.span.end, comment.start)
        {
            block.span.end = comment.end;
            block.words.extend(words);
        } else {
            let span = comment.clone();
            blocks.push(CommentBlock { span, words });
        }
        previous_is_whole_line = is_whole_line;
        previous_purpose = purpose(source, comment);
    }
    blocks
}

/// Who reads a comment. Lines for different readers are different blocks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Prose,
    /// Rust's `///`.
    ItemDocs,
    AboutFile,
    /// Go's `//go:noinline` and its like.
    Directive,
}

fn purpose(source: &SourceText<'_>, comment: &Range<usize>) -> Purpose {
    let content = &source.text[comment.clone()];
    match source.syntax {
        _ if is_about_file(source, comment) => Purpose::AboutFile,
        Syntax::Rust if marker(content) == b"///" => Purpose::ItemDocs,
        Syntax::Go if content.starts_with(b"//go:") => Purpose::Directive,
        _ => Purpose::Prose,
    }
}

/// Whether a comment is of the `/* */` kind.
pub fn is_enclosed(text: &[u8], comment: &Range<usize>) -> bool {
    text[comment.clone()].starts_with(b"/*")
}

fn is_shebang(text: &[u8], comment: &Range<usize>) -> bool {
    comment.start == 0 && text.starts_with(b"#!")
}

/// Whether a comment belongs to its file or module, whatever stands below it: a `#!` line, Python's
/// encoding, or an inner doc comment of Rust.
pub fn is_about_file(source: &SourceText<'_>, comment: &Range<usize>) -> bool {
    const LAST_ENCODING_LINE: usize = 2;

    let content = &source.text[comment.clone()];
    match source.syntax {
        Syntax::Rust => content.starts_with(b"//!") || content.starts_with(b"/*!"),
        Syntax::Python if content.contains_str("coding:") || content.contains_str("coding=") => {
            lines::number_at(source.text, comment.start) <= LAST_ENCODING_LINE
        }
        _ => is_shebang(source.text, comment),
    }
}

/// Extends `span` over the comments on the lines directly above it.
pub fn with_leading_comment(source: &SourceText<'_>, span: Range<usize>) -> Range<usize> {
    let comments_before = source
        .comments
        .partition_point(|comment| comment.end <= span.start);

    let opens_file = span.start <= source.start_of(0);
    let end_of_licence = if opens_file {
        end_of_licence(source)
    } else {
        0
    };

    let mut start = span.start;
    for comment in source.comments[..comments_before].iter().rev() {
        let is_directly_above = lines::starts_its_line(source.text, comment.start)
            && lines::on_next_line(source.text, comment.end, start);
        if !is_directly_above
            || comment.start < end_of_licence
            || is_about_file(source, comment)
            || belongs_to_code_above(source, comment, span.start)
        {
            break;
        }
        start = comment.start;
    }
    start..span.end
}

/// The offset past the copyright notice that comes before the file's code, or else 0.
fn end_of_licence(source: &SourceText<'_>) -> usize {
    let is_notice = |block: &CommentBlock| {
        let prose = source.text[block.span.clone()].to_ascii_lowercase();
        block.span.start < source.start_of(0)
            && (prose.contains_str("copyright") || prose.contains_str("spdx-license"))
    };
    let notice = blocks(source).into_iter().find(is_notice);
    notice.map_or(0, |block| block.span.end)
}

/// Whether a comment is indented further than the code at `below`, and so ends the Python block
/// above it, or goes on with the comment beside the code above.
fn belongs_to_code_above(source: &SourceText<'_>, comment: &Range<usize>, below: usize) -> bool {
    let text = source.text;
    let column = |offset: usize| offset - lines::start_of_line(text, offset);
    if column(comment.start) <= lines::indentation(text, below).len() {
        return false;
    }

    let gap = source.gap_before(source.token_from(comment.start));
    let beside_code = source
        .comments
        .iter()
        .find(|other| other.start >= gap.start);
    source.syntax == Syntax::Python
        || beside_code.is_some_and(|other| !lines::starts_its_line(text, other.start))
}

/// The offset of the first of Rust's doc comments before a token, or else that of the token. They
/// belong to it even across blank lines.
pub fn start_of_doc_comments(source: &SourceText<'_>, token: usize) -> usize {
    let gap = source.gap_before(token);
    let is_doc = |comment: &&Range<usize>| {
        gap.contains(&comment.start)
            && matches!(marker(&source.text[comment.start..]), b"///" | b"/**")
    };
    match source.comments.iter().find(is_doc) {
        Some(comment) if source.syntax == Syntax::Rust => comment.start,
        _ => gap.end,
    }
}

/// The marker that opens a line of a comment: `//`, `///`, `#`, `/**` or `*`.
pub fn marker(line: &[u8]) -> &[u8] {
    let later_signs: &[u8] = match line {
        [b'/', b'/', ..] => b"/!",
        [b'#', ..] => b"#",
        [b'/', b'*', ..] | [b'*', ..] => b"*",
        _ => return b"",
    };
    let later = line[1..]
        .iter()
        .take_while(|byte| later_signs.contains(byte));
    &line[..1 + later.count()]
}

/// A line of a comment without its indentation and its marker.
pub fn without_marker(line: &str) -> &str {
    let line = line.trim_start();
    &line[marker(line.as_bytes()).len()..]
}

/// The words of one comment, as ranges of `text`.
pub fn comment_words(text: &[u8], comment: &Range<usize>) -> Vec<Range<usize>> {
    let mut body = &text[comment.clone()];
    if is_enclosed(text, comment) {
        body = body.strip_suffix(b"*/").unwrap_or(body);
    }

    let mut found = Vec::new();
    let mut line_end = comment.start;
    for line in body.lines_with_terminator() {
        line_end += line.len();
        let unindented = line.trim_ascii_start();
        let prose = &unindented[marker(unindented).len()..];
        let offset = line_end - prose.len();
        found.extend(words(prose).map(|word| offset + word.start..offset + word.end));
    }
    found
}

/// The words of some prose. Each sign is a word of its own.
pub fn words(prose: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let rest = prose[end..].trim_ascii_start();
        if rest.is_empty() {
            return None;
        }
        let start = prose.len() - rest.len();
        let letters = rest.iter().take_while(|byte| is_word_byte(**byte)).count();
        end = start + letters.max(1);
        Some(start..end)
    })
}
