//! Edits of comments, found by their words.

use std::ops::Range;

use super::layout;
use super::operation::EditOperation;
use super::replacement::Replacement;
use crate::syntax::comments::{self, CommentBlock};
use crate::syntax::lexer::{Language, SourceText};
use crate::syntax::phrase::Phrase;
use crate::text::{encoding, lines};

/// The column at which comments are wrapped.
const WIDTH: usize = 80;
/// The room that prose has on a line, however deep it is indented.
const LEAST_ROOM: usize = 20;
/// The break between two lines of a `/* */` comment.
const ENCLOSED_BREAK: &str = "\n * ";

/// What the operation does to each comment that starts within `scope` and holds the phrase.
pub fn replacements(
    source: &SourceText<'_>,
    scope: &Range<usize>,
    phrase: &Phrase,
    operation: EditOperation,
    with: &str,
) -> Vec<Replacement> {
    let prose = prose_lines(with, source.syntax.language());
    let result = Phrase::literal(&prose.join("\n"));

    let mut replacements = Vec::new();
    for block in &comments::blocks(source) {
        if !scope.contains(&block.span.start) {
            continue;
        }
        let found = phrase.find_all(source.text, block);
        if found.is_empty() {
            continue;
        }

        let editor = CommentEditor {
            text: source.text,
            block,
            prose: &prose,
            existing: result.find_all(source.text, block),
        };
        match operation {
            EditOperation::RewordComment => replacements.extend(editor.reword(&found)),
            EditOperation::AppendComment => replacements.push(editor.append()),
            _ => replacements.push(editor.replace()),
        }
    }
    replacements
}

/// The lines of `with`, without the comment markers that its author may have written.
fn prose_lines(with: &str, language: Language) -> Vec<String> {
    let enclosed = with
        .trim()
        .strip_prefix("/*")
        .and_then(|rest| rest.strip_suffix("*/"));
    let body = enclosed.unwrap_or(with);
    let is_marked = body
        .lines()
        .all(|line| line.trim_start().starts_with(language.line_comment()));

    let mut prose = Vec::new();
    for line in body.lines() {
        let line = if is_marked {
            comments::without_marker(line).trim()
        } else {
            line.trim_end()
        };
        // These two signs would end a block comment early.
        prose.push(line.replace("*/", "* /"));
    }
    prose
}

/// The prose that an edit writes, and the comment that it is written into.
struct CommentEditor<'a> {
    text: &'a [u8],
    block: &'a CommentBlock,
    prose: &'a [String],
    /// The places at which the block has that prose already, as ranges of its words.
    existing: Vec<Range<usize>>,
}

impl CommentEditor<'_> {
    /// Puts the prose in the place of the whole comment. Without prose, the comment goes.
    fn replace(&self) -> Replacement {
        let span = &self.block.span;
        let mut replacement = if self.prose.is_empty() {
            Replacement::new(layout::erasure(self.text, span), Vec::new())
        } else if self.is_enclosed() {
            let marker = encoding::lossy(self.marker());
            let comment = format!("{marker} {} */", self.prose.join(ENCLOSED_BREAK));
            Replacement::new(
                span.clone(),
                layout::fitted(self.text, span.start, &comment),
            )
        } else {
            let comment = line_comments(self.text, span.start, self.marker(), self.prose);
            Replacement::new(span.clone(), comment)
        };

        replacement.is_done = self.existing.contains(&(0..self.block.words.len()));
        replacement.removing(span.clone())
    }

    /// Adds the prose as further lines of the comment.
    fn append(&self) -> Replacement {
        let span = &self.block.span;
        let mut replacement = if self.is_enclosed() {
            let after_words = self.block.words.last().map_or(span.end, |word| word.end);
            let added = format!("{ENCLOSED_BREAK}{}", self.prose.join(ENCLOSED_BREAK));
            Replacement::insertion(after_words, layout::fitted(self.text, span.start, &added))
        } else {
            let mut added = layout::line_break(self.text, span.start);
            added.extend(line_comments(
                self.text,
                span.start,
                self.marker(),
                self.prose,
            ));
            Replacement::insertion(span.end, added)
        };

        replacement.is_done = !self.existing.is_empty();
        replacement
    }

    /// Puts the prose in the place of each of these ranges of the block's words.
    fn reword(&self, found: &[Range<usize>]) -> Vec<Replacement> {
        let with = self.prose.join(" ");
        // Two matches may share a line, which only one of them could wrap.
        let may_wrap = found.len() == 1
            && !self.is_enclosed()
            && lines::starts_its_line(self.text, self.block.span.start);

        let mut replacements = Vec::new();
        for words in found {
            let bytes = self.block.words[words.start].start..self.block.words[words.end - 1].end;
            let mut replacement = if may_wrap && let Some(wrapped) = self.rewrap(&bytes, &with) {
                wrapped
            } else {
                Replacement::new(bytes.clone(), with.clone().into_bytes())
            };

            replacement.is_done = self
                .existing
                .iter()
                .any(|result| result.start <= words.start && words.end <= result.end);
            replacements.push(replacement.removing(bytes));
        }
        replacements
    }

    /// Replaces some bytes and wraps the lines that hold them anew, unless those are not UTF-8.
    fn rewrap(&self, bytes: &Range<usize>, with: &str) -> Option<Replacement> {
        let text = self.text;
        let indentation = lines::indentation(text, bytes.start);
        let start = lines::start_of_line(text, bytes.start) + indentation.len();
        let end = lines::end_of_content(text, bytes.end);

        let marker = comments::marker(&text[start..bytes.start]);
        encoding::strict(&text[start..end])?;
        let before = encoding::strict(&text[start + marker.len()..bytes.start])?;
        let after = encoding::strict(&text[bytes.end..end])?;
        let prose = [before, with, after].concat();
        let comment = line_comments(text, start, marker, &[lines::one_line(&prose)]);
        Some(Replacement::new(start..end, comment))
    }

    fn is_enclosed(&self) -> bool {
        comments::is_enclosed(self.text, &self.block.span)
    }

    /// The marker with which the comment starts.
    fn marker(&self) -> &[u8] {
        comments::marker(&self.text[self.block.span.clone()])
    }
}

/// Writes lines of prose as line comments that start at `offset`, and wraps those too long.
fn line_comments(text: &[u8], offset: usize, marker: &[u8], prose: &[String]) -> Vec<u8> {
    let marker = encoding::lossy(marker);
    let margin = lines::indentation(text, offset).len() + marker.len() + " ".len();
    let room = WIDTH.saturating_sub(margin).max(LEAST_ROOM);

    let mut wrapped = Vec::new();
    for line in prose {
        if line.chars().count() > room {
            wrapped.extend(lines::wrap(line, room));
        } else {
            wrapped.push(line.clone());
        }
    }

    let marked: Vec<String> = wrapped
        .iter()
        .map(|line| format!("{marker} {line}").trim_end().to_owned())
        .collect();
    layout::fitted(text, offset, &marked.join("\n"))
}
