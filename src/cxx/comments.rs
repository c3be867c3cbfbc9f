//! Comment blocks, and their words apart from markers and wrapping.

use std::ops::Range;

use super::lexer::{Source, is_word_byte};
use super::pattern::{Piece, pieces};
use crate::diagnostic::{Diagnostic, Result};
use crate::text::lines;

/// One `/* */` comment, one comment after code, or line comments on successive lines.
#[derive(Clone, Debug)]
pub struct Block {
    pub span: Range<usize>,
    /// Words and single signs.
    pub words: Vec<Range<usize>>,
}

pub fn blocks(source: &Source<'_>) -> Vec<Block> {
    let text = source.text;
    let mut blocks: Vec<Block> = Vec::new();
    let mut can_go_on = false;
    for comment in &source.comments {
        let is_line = !text[comment.clone()].starts_with(b"/*");
        let alone = starts_its_line(text, comment.start);
        let words = comment_words(text, comment);
        match blocks.last_mut() {
            Some(block)
                if can_go_on
                    && is_line
                    && alone
                    && on_next_line(text, block.span.end, comment.start) =>
            {
                block.span.end = comment.end;
                block.words.extend(words);
            }
            _ => blocks.push(Block {
                span: comment.clone(),
                words,
            }),
        }
        can_go_on = is_line && alone;
    }
    blocks
}

pub fn starts_its_line(text: &[u8], offset: usize) -> bool {
    text[..offset]
        .iter()
        .rev()
        .take_while(|byte| **byte != b'\n')
        .all(u8::is_ascii_whitespace)
}

/// Whether only one line break lies between `end` and `start`.
pub fn on_next_line(text: &[u8], end: usize, start: usize) -> bool {
    text.get(end..start)
        .is_some_and(|gap| lines::is_blank(gap) && lines::number_at(gap, gap.len()) == 2)
}

/// The marker that opens a line of a comment: `//`, `///`, `#`, `/**` or `*`.
pub fn marker(line: &[u8]) -> &[u8] {
    let signs: &[u8] = match line {
        [b'/', b'/', ..] => b"/!",
        [b'#', ..] => b"#",
        [b'/', b'*', ..] | [b'*', ..] => b"*",
        _ => return b"",
    };
    &line[..1 + line[1..]
        .iter()
        .take_while(|byte| signs.contains(byte))
        .count()]
}

pub fn comment_words(text: &[u8], comment: &Range<usize>) -> Vec<Range<usize>> {
    let whole = &text[comment.clone()];
    let inside = if whole.starts_with(b"/*") {
        whole.strip_suffix(b"*/").unwrap_or(whole)
    } else {
        whole
    };
    let mut found = Vec::new();
    let mut at = comment.start;
    for line in lines::split(inside) {
        let bare = line.trim_ascii_start();
        let skipped = line.len() - bare.len() + marker(bare).len();
        found.extend(
            words(&line[skipped..]).map(|word| at + skipped + word.start..at + skipped + word.end),
        );
        at += line.len();
    }
    found
}

fn words(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at
            + text[at..]
                .iter()
                .position(|byte| !byte.is_ascii_whitespace())?;
        at = start
            + text[start..]
                .iter()
                .take_while(|byte| is_word_byte(**byte))
                .count()
                .max(1);
        Some(start..at)
    })
}

/// Runs of words, with any words between one run and the next.
#[derive(Clone, Debug)]
pub struct Phrase(Vec<Vec<Vec<u8>>>);

impl Phrase {
    /// `...` stands for any words.
    pub fn new(text: &str) -> Result<Self> {
        let mut runs = vec![String::new()];
        for piece in pieces(text) {
            let last = runs.len() - 1;
            match piece {
                Piece::Text(literal) => runs[last].push_str(&literal),
                Piece::Capture(name) => runs[last].extend(["$", &name]),
                Piece::Skip => runs.push(String::new()),
            }
        }
        let phrase = Self(runs.iter().flat_map(|run| Self::literal(run).0).collect());
        if phrase.0.is_empty() {
            return Err(
                Diagnostic::invalid("no words are given").help("quote a few words of the comment")
            );
        }
        Ok(phrase)
    }

    pub fn literal(text: &str) -> Self {
        let unmarked = text
            .lines()
            .map(str::trim_start)
            .map(|line| &line.as_bytes()[marker(line.as_bytes()).len()..]);
        let run: Vec<Vec<u8>> = unmarked
            .flat_map(|line| words(line).map(|word| line[word].to_vec()))
            .collect();
        Self(if run.is_empty() {
            Vec::new()
        } else {
            vec![run]
        })
    }

    /// Each place in the block, as a range of its words.
    pub fn find_all(&self, text: &[u8], block: &Block) -> Vec<Range<usize>> {
        let find = |run: &[Vec<u8>], from: usize| {
            let fits = |window: &[Range<usize>]| {
                window
                    .iter()
                    .zip(run)
                    .all(|(word, wanted)| text[word.clone()] == wanted[..])
            };
            block.words[from..]
                .windows(run.len())
                .position(fits)
                .map(|at| from + at..from + at + run.len())
        };
        let mut from = 0;
        let next = || {
            let (first, others) = self.0.split_first()?;
            let mut found = find(first, from)?;
            for run in others {
                found.end = find(run, found.end)?.end;
            }
            from = found.end;
            Some(found)
        };
        std::iter::from_fn(next).collect()
    }
}
