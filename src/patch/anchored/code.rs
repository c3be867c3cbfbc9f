//! Edits of functions and token patterns.

use std::ops::Range;

use super::{Operation, Site, layout};
use crate::cxx::comments::{self, Phrase, starts_its_line};
use crate::cxx::lexer::{Language, Source, is_word_byte};
use crate::cxx::pattern::{Match, Pattern, Piece, pieces};
use crate::diagnostic::Result;
use crate::text::line_end;
use crate::text::lines;

/// In text that is written, `...` is three dots.
pub fn written_pieces(with: &str) -> Vec<Piece> {
    pieces(with)
        .into_iter()
        .map(|piece| {
            if piece == Piece::Skip {
                Piece::Text("...".to_owned())
            } else {
                piece
            }
        })
        .collect()
}

pub fn with_leading_comment(source: &Source<'_>, mut span: Range<usize>) -> Range<usize> {
    for comment in source.comments[..source
        .comments
        .partition_point(|comment| comment.end <= span.start)]
        .iter()
        .rev()
    {
        if !starts_its_line(source.text, comment.start)
            || !comments::on_next_line(source.text, comment.end, span.start)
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
        let tokens = tokens.start..tokens.end + usize::from(source.raw(tokens.end) == b";");
        let mut span = with_leading_comment(source, source.span(&tokens));
        let is_beside = |comment: &&Range<usize>| {
            source
                .text
                .get(span.end..comment.start)
                .is_some_and(|gap| gap.iter().all(|byte| *byte == b' '))
        };
        span.end = source
            .comments
            .iter()
            .find(is_beside)
            .filter(|comment| layout::ends_its_line(source.text, comment.end))
            .map_or(span.end, |comment| comment.end);
        // The replacement stands once, where the first of them stood.
        let text = if sites.is_empty() {
            layout::fitted(source.text, span.start, with)
        } else {
            Vec::new()
        };
        let mut site = replacing(source, &span, text);
        site.span.start = site
            .span
            .start
            .max(sites.last().map_or(0, |last| last.span.end));
        sites.push(Site {
            removed: vec![span],
            ..site
        });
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
    let results = if result.is_vague() {
        Vec::new()
    } else {
        result.find_all(source, scope)?
    };
    let site = |found: &Match| {
        let span = source.span(&found.tokens);
        let text = fill(source, span.start, &written, found);
        let (tokens, any) = (&found.tokens, |test: &dyn Fn(&Range<usize>) -> bool| {
            results.iter().any(|result| test(&result.tokens))
        });
        match operation {
            Operation::InsertBefore => {
                let gap = source.span(&(0..tokens.start)).end.min(span.start)..span.start;
                let is_done = any(&|result| result.end == tokens.start)
                    || (result.is_vague() && has_comment(source, &gap, with));
                let joint = if starts_its_line(source.text, span.start)
                    || must_end_line(&text, source.language)
                {
                    layout::line_break(source.text, span.start)
                } else {
                    b" ".to_vec()
                };
                Site {
                    is_done,
                    ..replacing(source, &(span.start..span.start), [text, joint].concat())
                }
            }
            Operation::InsertAfter => {
                let gap = span.end..source.span(&(tokens.end..tokens.end)).start;
                let is_done = any(&|result| result.start == tokens.end)
                    || (result.is_vague() && has_comment(source, &gap, with));
                Site {
                    is_done,
                    ..inserting_after(source, &span, &gap, text)
                }
            }
            _ => {
                let is_done = any(&|result| {
                    result.start <= tokens.start && tokens.end <= result.end && result != tokens
                });
                Site {
                    removed: removed(source, found, &written),
                    is_done,
                    ..replacing(source, &span, text)
                }
            }
        }
    };
    let mut sites: Vec<Site> = Vec::new();
    for found in pattern.find_all(source, scope)? {
        let mut next = site(&found);
        if is_in_macro(source, found.tokens.start) {
            next.text = continued(&next.text);
        }
        // Two erased neighbours may both claim the space between them.
        next.span.start = next
            .span
            .start
            .max(sites.last().map_or(0, |last| last.span.end))
            .min(next.span.end);
        sites.push(next);
    }
    Ok(sites)
}

fn is_in_macro(source: &Source<'_>, token: usize) -> bool {
    let start = source.tokens[token]
        .directive
        .map(|offset| source.tokens_in(&(0..offset)).end);
    start.is_some_and(|start| start < token && source.directive_name(start) == Some(b"define"))
}

/// With a backslash before each line end, as a macro needs.
fn continued(text: &[u8]) -> Vec<u8> {
    let line = |line: &[u8]| {
        let (body, end) = line.split_at(line_end::chomp(line).len());
        [
            body,
            if end.is_empty() || body.ends_with(b"\\") {
                b""
            } else {
                b" \\"
            },
            end,
        ]
        .concat()
    };
    lines::split(text).into_iter().flat_map(line).collect()
}

fn fill(source: &Source<'_>, offset: usize, written: &[Piece], found: &Match) -> Vec<u8> {
    let mut text = Vec::new();
    for piece in written {
        match piece {
            Piece::Text(literal) => text.extend(layout::fitted(source.text, offset, literal)),
            Piece::Capture(name) => {
                let run = found.captures.iter().find(|(own, _)| own == name);
                text.extend(
                    run.iter()
                        .flat_map(|(_, tokens)| &source.text[source.span(tokens)]),
                );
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
    for (_, tokens) in found
        .captures
        .iter()
        .filter(|(name, _)| written.contains(&Piece::Capture(name.clone())))
    {
        let kept = source.span(tokens);
        removed.push(at..kept.start);
        at = kept.end;
    }
    removed.push(at..whole.end);
    removed
}

fn replacing(source: &Source<'_>, span: &Range<usize>, mut text: Vec<u8>) -> Site {
    let span = if text.is_empty() {
        layout::erasure(source.text, span)
    } else {
        span.clone()
    };
    if must_end_line(&text, source.language) && !layout::ends_its_line(source.text, span.end) {
        text.extend(layout::line_break(source.text, span.start));
    }
    if is_directive(&text, source.language) && !starts_its_line(source.text, span.start) {
        text.splice(..0, layout::line_break(source.text, span.start));
    }
    // Two words, or two signs such as `-` and `-`, must not run together.
    let fuse = |a: &u8, b: &u8| {
        (is_word_byte(*a) && is_word_byte(*b))
            || (a == b && b"+-&|".contains(a))
            || [*a, *b] == *b"/*"
    };
    let joins = |a: Option<&u8>, b: Option<&u8>| a.zip(b).is_some_and(|(a, b)| fuse(a, b));
    let (before, after) = (source.text[..span.start].last(), source.text.get(span.end));
    if joins(text.last().or(before), after) {
        text.push(b' ');
    }
    if joins(before, text.first()) {
        text.insert(0, b' ');
    }
    Site {
        span,
        text,
        ..Site::default()
    }
}

/// On a line of its own if the match ends its line, past any comment there.
fn inserting_after(
    source: &Source<'_>,
    span: &Range<usize>,
    gap: &Range<usize>,
    text: Vec<u8>,
) -> Site {
    let line_end = span.end
        + line_end::chomp(&source.text[span.end..lines::end_of_line(source.text, span.end)]).len();
    let in_comment = source
        .comments
        .iter()
        .any(|comment| comment.start < line_end && line_end < comment.end);
    if gap.end >= line_end && !in_comment && !source.text[..line_end].ends_with(b"\\") {
        let text = [layout::line_break(source.text, span.start), text].concat();
        return Site {
            span: line_end..line_end,
            text,
            ..Site::default()
        };
    }
    replacing(source, &(span.end..span.end), [b" ", &text[..]].concat())
}

/// Whether the text ends in a line comment or a directive, which would swallow what follows.
fn must_end_line(text: &[u8], language: Language) -> bool {
    let source = Source::new(text, language);
    source
        .tokens
        .last()
        .is_some_and(|token| token.directive.is_some() && !text[token.span.end..].contains(&b'\n'))
        || source.comments.last().is_some_and(|comment| {
            comment.end == text.len() && !text[comment.start..].starts_with(b"/*")
        })
}

fn is_directive(text: &[u8], language: Language) -> bool {
    let names: [&[u8]; 7] = [
        b"if", b"el", b"endif", b"define", b"undef", b"include", b"pragma",
    ];
    Source::new(text, language)
        .directive_name(0)
        .is_some_and(|name| names.iter().any(|known| name.starts_with(known)))
}

fn has_comment(source: &Source<'_>, gap: &Range<usize>, with: &str) -> bool {
    let phrase = Phrase::literal(with);
    comments::blocks(source).iter().any(|block| {
        gap.contains(&block.span.start) && !phrase.find_all(source.text, block).is_empty()
    })
}
