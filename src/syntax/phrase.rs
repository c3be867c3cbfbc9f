//! Finds words in comments, however they are wrapped.

use std::ops::Range;

use super::comments::{self, CommentBlock};
use super::wildcards::{self, PatternPiece};
use crate::diagnostic::{Diagnostic, Result};

/// Runs of words, with any words between one run and the next.
#[derive(Clone, Debug)]
pub struct Phrase {
    /// None of the runs is empty.
    runs: Vec<WordRun>,
}

impl Phrase {
    /// Reads a phrase in which `...` stands for any words.
    pub fn new(text: &str) -> Result<Self> {
        let mut runs = Vec::new();
        for pieces in wildcards::split(text).split(|piece| *piece == PatternPiece::Skip) {
            let mut run = String::new();
            for piece in pieces {
                piece.write_to(&mut run);
            }
            runs.extend(WordRun::new(&run));
        }

        if runs.is_empty() {
            let error = Diagnostic::invalid("no words are given");
            return Err(error.help("quote a few words of the comment"));
        }
        Ok(Self { runs })
    }

    /// A phrase without wildcards. If the text has no words, it is found nowhere.
    pub fn literal(text: &str) -> Self {
        Self {
            runs: Vec::from_iter(WordRun::new(text)),
        }
    }

    /// The words that the phrase spells out.
    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        let words = self.runs.iter().flat_map(|run| &run.words);
        words.map(Vec::as_slice)
    }

    /// Each place of the phrase in a block, as a range of the block's words.
    pub fn find_all(&self, text: &[u8], block: &CommentBlock) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        let mut from = 0;
        while let Some(found) = self.find(text, block, from) {
            from = found.end;
            places.push(found);
        }
        places
    }

    fn find(&self, text: &[u8], block: &CommentBlock, from: usize) -> Option<Range<usize>> {
        let (first, others) = self.runs.split_first()?;
        let mut found = first.find(text, block, from)?;
        for run in others {
            found.end = run.find(text, block, found.end)?.end;
        }
        Some(found)
    }
}

/// Words that must follow each other directly.
#[derive(Clone, Debug)]
struct WordRun {
    words: Vec<Vec<u8>>,
}

impl WordRun {
    /// The words of a text apart from its comment markers, if it has any.
    fn new(text: &str) -> Option<Self> {
        let mut words = Vec::new();
        for line in text.lines() {
            let prose = comments::without_marker(line).as_bytes();
            words.extend(comments::words(prose).map(|word| prose[word].to_vec()));
        }
        (!words.is_empty()).then_some(Self { words })
    }

    /// The first place of the run in a block, from the block's word `from` on.
    fn find(&self, text: &[u8], block: &CommentBlock, from: usize) -> Option<Range<usize>> {
        let length = self.words.len();
        let distance = block.words[from..].windows(length).position(|window| {
            let found = window.iter().map(|word| &text[word.clone()]);
            found.eq(&self.words)
        })?;

        let start = from + distance;
        Some(start..start + length)
    }
}
