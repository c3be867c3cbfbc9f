//! Turns tokens into names, texts and line numbers, for every reader of declarations and of uses.

use std::ops::Range;

use bstr::ByteSlice;

use super::declaration::{Declaration, DeclarationKind};
use crate::syntax::lexer::{SourceText, TokenKind};

pub struct Excerpter<'a> {
    pub source: &'a SourceText<'a>,
    newlines: Vec<usize>,
}

impl<'a> Excerpter<'a> {
    pub fn new(source: &'a SourceText<'a>) -> Self {
        Self {
            source,
            newlines: memchr::memchr_iter(b'\n', source.text).collect(),
        }
    }

    pub fn word(&self, token: usize) -> String {
        self.source.raw(token).to_str_lossy().into_owned()
    }

    pub fn is_name(&self, token: usize) -> bool {
        self.source.kind(token) == Some(TokenKind::Word)
            && !self.source.raw(token)[0].is_ascii_digit()
    }

    pub fn line(&self, token: usize) -> usize {
        let offset = self.source.start_of(token);
        self.newlines.partition_point(|newline| *newline < offset) + 1
    }

    pub fn lines(&self, tokens: &Range<usize>) -> Range<usize> {
        self.line(tokens.start)..self.line(tokens.end.max(tokens.start + 1) - 1) + 1
    }

    /// The tokens on one line, without comments and directives.
    pub fn text(&self, tokens: &Range<usize>) -> String {
        let source = self.source;
        let directive = |at: usize| source.tokens.get(at).map(|token| token.directive);
        let mut text = Vec::new();
        for at in tokens.clone() {
            if directive(at) != directive(tokens.start) {
                continue;
            }
            let is_at_bracket = source.raw_before(at) == b"(" || source.raw(at) == b")";
            if !text.is_empty() && !is_at_bracket && !source.gap_before(at).is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(source.raw(at));
        }
        text.to_str_lossy().into_owned()
    }

    /// The declaration of the name at `name`, which is written as the tokens `head`.
    pub fn declaration(
        &self,
        kind: DeclarationKind,
        name: usize,
        head: &Range<usize>,
    ) -> Declaration {
        Declaration {
            kind,
            name: self.word(name),
            text: self.text(head),
            lines: self.lines(head),
            ..Declaration::default()
        }
    }
}
