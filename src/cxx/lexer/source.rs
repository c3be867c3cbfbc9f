//! A text with its tokens and comments.

use std::borrow::Cow;
use std::ops::Range;

use super::language::Language;
use super::token::Token;
use super::{brackets, scan};
use crate::text::encoding;

/// A lexed text. Tokens are addressed by their index, and bytes by their offset.
pub struct Source<'a> {
    pub text: &'a [u8],
    pub language: Language,
    pub tokens: Vec<Token>,
    /// The bytes of each comment, in order.
    pub comments: Vec<Range<usize>>,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a [u8], language: Language) -> Self {
        const BYTES_PER_TOKEN: usize = 5;

        let mut source = Self {
            text,
            language,
            tokens: Vec::with_capacity(text.len() / BYTES_PER_TOKEN),
            comments: Vec::new(),
        };
        source.tokenize();
        brackets::pair(text, &mut source.tokens);
        source
    }

    fn tokenize(&mut self) {
        let mut at = encoding::utf8_bom_length(self.text);
        let mut directive = None;
        let mut line_has_token = false;

        while let Some(&byte) = self.text.get(at) {
            let rest = &self.text[at..];
            if byte == b'\n' {
                directive = None;
                line_has_token = false;
                at += 1;
            } else if byte.is_ascii_whitespace() {
                at += 1;
            } else if let Some(length) = scan::continuation_length(rest) {
                at += length;
            } else if let Some(length) = scan::comment_length(self.text, at, self.language) {
                self.comments.push(at..at + length);
                at += length;
            } else {
                if byte == b'#' && !line_has_token && self.language == Language::C {
                    directive = Some(at);
                }
                let lexeme = scan::token(rest, self.language);
                self.push(Token {
                    kind: lexeme.kind,
                    span: at..at + lexeme.length,
                    directive,
                    partner: None,
                    is_joined: false,
                });
                line_has_token = true;
                at += lexeme.length;
            }
        }
    }

    /// Adds a token. A string literal joins the one before it.
    fn push(&mut self, token: Token) {
        if self.language == Language::C
            && token.is_string(self.text)
            && let Some(last) = self.tokens.last_mut()
            && last.is_string(self.text)
            && last.directive == token.directive
        {
            last.span.end = token.span.end;
            last.is_joined = true;
        } else {
            self.tokens.push(token);
        }
    }

    /// The directive's name, if the token is the `#` that starts one.
    pub fn directive_name(&self, index: usize) -> Option<&'a [u8]> {
        let token = self.tokens.get(index)?;
        token.starts_directive().then(|| self.raw(index + 1))
    }

    /// A token as written. It is empty for an index out of range.
    pub fn raw(&self, index: usize) -> &'a [u8] {
        match self.tokens.get(index) {
            Some(token) => token.raw(self.text),
            None => b"",
        }
    }

    /// The token before this one, as written. It is empty at the start of the text.
    pub fn raw_before(&self, index: usize) -> &'a [u8] {
        match index.checked_sub(1) {
            Some(previous) => self.raw(previous),
            None => b"",
        }
    }

    /// The bytes by which a token is compared: as written, but with adjacent strings as one.
    pub fn key(&self, index: usize) -> Cow<'a, [u8]> {
        match self.tokens.get(index) {
            Some(token) if token.is_joined => join_strings(token.raw(self.text)).into(),
            _ => self.raw(index).into(),
        }
    }

    /// The key of every token.
    pub fn keys(&self) -> Vec<Cow<'a, [u8]>> {
        self.all_tokens().map(|index| self.key(index)).collect()
    }

    pub fn all_tokens(&self) -> Range<usize> {
        0..self.tokens.len()
    }

    /// The tokens from the bracket at `index` to its partner, if that bracket is `opener`.
    pub fn bracketed(&self, index: usize, opener: &[u8]) -> Option<Range<usize>> {
        if self.raw(index) != opener {
            return None;
        }
        let closer = self.tokens[index].partner?;
        Some(index..closer + 1)
    }

    /// The offset at which a token starts, or the end of the text for an index out of range.
    pub fn start_of(&self, index: usize) -> usize {
        self.tokens
            .get(index)
            .map_or(self.text.len(), |token| token.span.start)
    }

    /// The bytes from the first of these tokens to the last.
    pub fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        let start = self.start_of(tokens.start);
        if tokens.is_empty() {
            return start..start;
        }
        start..self.tokens[tokens.end - 1].span.end
    }

    /// The index of the first token that starts at or after `offset`.
    pub fn token_from(&self, offset: usize) -> usize {
        self.tokens
            .partition_point(|token| token.span.start < offset)
    }

    /// The tokens that start within these bytes.
    pub fn tokens_in(&self, bytes: &Range<usize>) -> Range<usize> {
        self.token_from(bytes.start)..self.token_from(bytes.end)
    }
}

/// Writes C's adjacent string literals as one, without the space and comments between them.
fn join_strings(literals: &[u8]) -> Vec<u8> {
    let mut joined = vec![b'"'];
    let mut at = 0;
    while at < literals.len() {
        let rest = &literals[at..];
        if rest[0] == b'"'
            && let Some(length) = scan::literal_length(rest)
        {
            joined.extend_from_slice(&rest[1..length - 1]);
            at += length;
        } else {
            at += scan::comment_length(literals, at, Language::C).unwrap_or(1);
        }
    }
    joined.push(b'"');
    joined
}
