//! Edits of comments, found by their words.

use std::ops::Range;

use super::{Operation, Site, layout};
use crate::cxx::comments::{self, Block, Phrase, marker, starts_its_line};
use crate::cxx::lexer::{Language, Source};
use crate::text::line_end;
use crate::text::{encoding, lines};

const WIDTH: usize = 80;

pub fn sites(
    source: &Source<'_>,
    scope: &Range<usize>,
    phrase: &Phrase,
    operation: Operation,
    with: &str,
) -> Vec<Site> {
    let text = source.text;
    let bare = with
        .trim()
        .strip_prefix("/*")
        .and_then(|rest| rest.strip_suffix("*/"))
        .unwrap_or(with);
    let is_marked = bare.lines().all(|line| {
        line.trim_start()
            .starts_with(if source.language == Language::C {
                "//"
            } else {
                "#"
            })
    });
    let unmarked = |line: &'_ str| {
        if is_marked {
            line.trim_start()[marker(line.trim_start().as_bytes()).len()..]
                .trim()
                .to_owned()
        } else {
            line.trim_end().to_owned()
        }
    };
    // These two signs would end a block comment early.
    let new_lines: Vec<String> = bare
        .lines()
        .map(|line| unmarked(line).replace("*/", "* /"))
        .collect();
    let written = Phrase::literal(&new_lines.join("\n"));
    let mut sites = Vec::new();
    for block in comments::blocks(source)
        .iter()
        .filter(|block| scope.contains(&block.span.start))
    {
        let (found, results) = (phrase.find_all(text, block), written.find_all(text, block));
        match operation {
            _ if found.is_empty() => {}
            Operation::RewordComment => sites.extend(found.iter().map(|words| {
                Site {
                    is_done: results
                        .iter()
                        .any(|result| result.start <= words.start && words.end <= result.end),
                    ..reworded(
                        text,
                        block,
                        block.words[words.start].start..block.words[words.end - 1].end,
                        &new_lines.join(" "),
                        found.len() == 1,
                    )
                }
            })),
            Operation::AppendComment => sites.push(Site {
                is_done: !results.is_empty(),
                ..appended(text, block, &new_lines)
            }),
            _ => sites.push(Site {
                is_done: results.contains(&(0..block.words.len())),
                ..replaced(text, block, &new_lines)
            }),
        }
    }
    sites
}

fn is_enclosed(text: &[u8], block: &Block) -> bool {
    text[block.span.clone()].starts_with(b"/*")
}

/// Lines of prose as lines of a comment that starts at `offset`; those too long are wrapped.
fn commented(text: &[u8], offset: usize, marker: &[u8], prose: &[String]) -> Vec<u8> {
    let marker = encoding::lossy(marker);
    let room = WIDTH
        .saturating_sub(layout::indentation(text, offset).len() + marker.len() + 1)
        .max(20);
    let wrapped = prose.iter().flat_map(|line| {
        if line.chars().count() > room {
            lines::wrap(line, room)
        } else {
            vec![line.clone()]
        }
    });
    let marked: Vec<String> = wrapped
        .map(|line| format!("{marker} {line}").trim_end().to_owned())
        .collect();
    layout::fitted(text, offset, &marked.join("\n"))
}

fn replaced(text: &[u8], block: &Block, prose: &[String]) -> Site {
    let (span, own) = (block.span.clone(), marker(&text[block.span.clone()]));
    let new = if prose.is_empty() {
        return Site {
            span: layout::erasure(text, &span),
            removed: vec![span],
            ..Site::default()
        };
    } else if is_enclosed(text, block) {
        layout::fitted(
            text,
            span.start,
            &format!("{} {} */", encoding::lossy(own), prose.join("\n * ")),
        )
    } else {
        commented(text, span.start, own, prose)
    };
    Site {
        span: span.clone(),
        text: new,
        removed: vec![span],
        is_done: false,
    }
}

fn appended(text: &[u8], block: &Block, prose: &[String]) -> Site {
    let (at, new) = if is_enclosed(text, block) {
        let at = block.words.last().map_or(block.span.end, |word| word.end);
        (
            at,
            layout::fitted(
                text,
                block.span.start,
                &format!("\n * {}", prose.join("\n * ")),
            ),
        )
    } else {
        let own = marker(&text[block.span.clone()]);
        (
            block.span.end,
            [
                layout::line_break(text, block.span.start),
                commented(text, block.span.start, own, prose),
            ]
            .concat(),
        )
    };
    Site {
        span: at..at,
        text: new,
        ..Site::default()
    }
}

/// Wraps the lines that hold the words anew, unless another edit may need them or they are not UTF-8.
fn reworded(text: &[u8], block: &Block, words: Range<usize>, with: &str, may_wrap: bool) -> Site {
    let start =
        lines::start_of_line(text, words.start) + layout::indentation(text, words.start).len();
    let end =
        words.end + line_end::chomp(&text[words.end..lines::end_of_line(text, words.end)]).len();
    if !may_wrap
        || is_enclosed(text, block)
        || !starts_its_line(text, block.span.start)
        || str::from_utf8(&text[start..end]).is_err()
    {
        return Site {
            span: words.clone(),
            text: with.into(),
            removed: vec![words],
            is_done: false,
        };
    }
    let own = marker(&text[start..words.start]);
    let prose = encoding::prose(
        &[
            &text[start + own.len()..words.start],
            with.as_bytes(),
            &text[words.end..end],
        ]
        .concat(),
    );
    Site {
        span: start..end,
        text: commented(text, start, own, &[lines::one_line(&prose)]),
        removed: vec![words],
        is_done: false,
    }
}
