//! Edits of functions and token patterns.

use std::ops::Range;

use super::{Operation, Site, layout};
use crate::cxx::comments::{self, Phrase, starts_its_line};
use crate::cxx::lexer::{Language, Source, is_word_byte};
use crate::cxx::pattern::{Match, Pattern, Piece, pieces};
use crate::diagnostic::Result;
use crate::text::lines;

/// In text that is written, `...` is three dots.
pub fn written_pieces(with: &str) -> Vec<Piece> {
    pieces(with)
        .into_iter()
        .map(|piece| if piece == Piece::Skip { Piece::Text("...".to_owned()) } else { piece })
        .collect()
}

pub fn with_leading_comment(source: &Source<'_>, mut span: Range<usize>) -> Range<usize> {
    for comment in source.comments[..source.comments.partition_point(|comment| comment.end <= span.start)].iter().rev()
    {
        if !starts_its_line(source.text, comment.start) || !comments::on_next_line(source.text, comment.end, span.start)
        {
            break;
        }
        span.start = comment.start;
    }
    span
}

pub fn function_sites(source: &Source<'_>, functions: &[Range<usize>], with: &str) -> Vec<Site> {
    let mut sites: Vec<Site> = Vec::new();
    for tokens in functions {
        let span = with_leading_comment(source, source.span(tokens));
        // The replacement stands once, where the first of them stood.
        let text = if sites.is_empty() { layout::fitted(source.text, span.start, with) } else { Vec::new() };
        let mut site = replacing(source, &span, text);
        site.span.start = site.span.start.max(sites.last().map_or(0, |last| last.span.end));
        sites.push(Site { removed: vec![span], ..site });
    }
    sites
}

pub fn sites(
    source: &Source<'_>,
    scope: &Range<usize>,
    pattern: &Pattern,
    operation: Operation,
    with: &str,
) -> Result<Vec<Site>> {
    let written = written_pieces(with);
    let result = Pattern::from_pieces(&written, source.language);
    let results = if result.is_vague() { Vec::new() } else { result.find_all(source, scope)? };
    let site = |found: &Match| {
        let span = source.span(&found.tokens);
        let text = fill(source, span.start, &written, found);
        let (tokens, any) =
            (&found.tokens, |test: &dyn Fn(&Range<usize>) -> bool| results.iter().any(|result| test(&result.tokens)));
        match operation {
            Operation::InsertBefore => {
                let gap = source.span(&(0..tokens.start)).end.min(span.start)..span.start;
                let is_done =
                    any(&|result| result.end == tokens.start) || (result.is_vague() && has_comment(source, &gap, with));
                let joint = if starts_its_line(source.text, span.start) || ends_in_comment(&text, source.language) {
                    layout::line_break(source.text, span.start)
                } else {
                    b" ".to_vec()
                };
                Site { span: span.start..span.start, text: [text, joint].concat(), is_done, ..Site::default() }
            }
            Operation::InsertAfter => {
                let gap = span.end..source.span(&(tokens.end..tokens.end)).start;
                let is_done =
                    any(&|result| result.start == tokens.end) || (result.is_vague() && has_comment(source, &gap, with));
                Site { is_done, ..inserting_after(source, &span, &gap, text) }
            }
            _ => {
                let is_done =
                    any(&|result| result.start <= tokens.start && tokens.end <= result.end && result != tokens);
                Site { removed: removed(source, found, &written), is_done, ..replacing(source, &span, text) }
            }
        }
    };
    let mut sites: Vec<Site> = Vec::new();
    for found in pattern.find_all(source, scope)? {
        let mut next = site(&found);
        // Two erased neighbours may both claim the space between them.
        next.span.start = next.span.start.max(sites.last().map_or(0, |last| last.span.end)).min(next.span.end);
        sites.push(next);
    }
    Ok(sites)
}

fn fill(source: &Source<'_>, offset: usize, written: &[Piece], found: &Match) -> Vec<u8> {
    let mut text = Vec::new();
    for piece in written {
        match piece {
            Piece::Text(literal) => text.extend(layout::fitted(source.text, offset, literal)),
            Piece::Capture(name) => {
                let run = found.captures.iter().find(|(own, _)| own == name);
                text.extend(run.iter().flat_map(|(_, tokens)| &source.text[source.span(tokens)]));
            }
            Piece::Skip => {}
        }
    }
    text
}

fn removed(source: &Source<'_>, found: &Match, written: &[Piece]) -> Vec<Range<usize>> {
    let whole = source.span(&found.tokens);
    let mut removed = Vec::new();
    let mut at = whole.start;
    for (_, tokens) in found.captures.iter().filter(|(name, _)| written.contains(&Piece::Capture(name.clone()))) {
        let kept = source.span(tokens);
        removed.push(at..kept.start);
        at = kept.end;
    }
    removed.push(at..whole.end);
    removed
}

fn replacing(source: &Source<'_>, span: &Range<usize>, mut text: Vec<u8>) -> Site {
    let span = if text.is_empty() { layout::erasure(source.text, span) } else { span.clone() };
    if ends_in_comment(&text, source.language) && !layout::ends_its_line(source.text, span.end) {
        text.extend(layout::line_break(source.text, span.start));
    }
    // Two words must not run together.
    let joins = |a: Option<&u8>, b: Option<&u8>| a.zip(b).is_some_and(|(a, b)| is_word_byte(*a) && is_word_byte(*b));
    let (before, after) = (source.text[..span.start].last(), source.text.get(span.end));
    if joins(text.last().or(before), after) {
        text.push(b' ');
    }
    if joins(before, text.first()) {
        text.insert(0, b' ');
    }
    Site { span, text, ..Site::default() }
}

/// On a line of its own if the match ends its line, past any comment there.
fn inserting_after(source: &Source<'_>, span: &Range<usize>, gap: &Range<usize>, text: Vec<u8>) -> Site {
    let line_end = span.end + lines::chomp(&source.text[span.end..lines::end_of_line(source.text, span.end)]).len();
    let in_comment = source.comments.iter().any(|comment| comment.start < line_end && line_end < comment.end);
    if gap.end >= line_end && !in_comment && !source.text[..line_end].ends_with(b"\\") {
        let text = [layout::line_break(source.text, span.start), text].concat();
        return Site { span: line_end..line_end, text, ..Site::default() };
    }
    replacing(source, &(span.end..span.end), [b" ", &text[..]].concat())
}

fn ends_in_comment(text: &[u8], language: Language) -> bool {
    Source::new(text, language)
        .comments
        .last()
        .is_some_and(|comment| comment.end == text.len() && !text[comment.start..].starts_with(b"/*"))
}

fn has_comment(source: &Source<'_>, gap: &Range<usize>, with: &str) -> bool {
    let phrase = Phrase::literal(with);
    comments::blocks(source)
        .iter()
        .any(|block| gap.contains(&block.span.start) && !phrase.find_all(source.text, block).is_empty())
}
