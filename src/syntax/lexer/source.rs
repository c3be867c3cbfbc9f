//! A text with its tokens and comments.

use std::borrow::Cow;
use std::ops::Range;

use super::language::{Language, Syntax};
use super::token::{Token, TokenKind};
use super::{brackets, dialect, scan};
use crate::text::{encoding, lines};

/// A lexed text. Tokens are addressed by their index, and bytes by their offset.
pub struct SourceText<'a> {
    pub text: &'a [u8],
    pub syntax: Syntax,
    pub tokens: Vec<Token>,
    /// The bytes of each comment, in order.
    pub comments: Vec<Range<usize>>,
    /// The bytes of each literal, in order. Strings that join into one token are apart here.
    pub literals: Vec<Range<usize>>,
    /// The index of the `#` of each directive, in order.
    pub directives: Vec<usize>,
}

impl<'a> SourceText<'a> {
    /// Lexes a text by its `Syntax`, or only by its `Language`.
    pub fn new(text: &'a [u8], syntax: impl Into<Syntax>) -> Self {
        const BYTES_PER_TOKEN: usize = 5;

        let mut source = Self {
            text,
            syntax: syntax.into(),
            tokens: Vec::with_capacity(text.len() / BYTES_PER_TOKEN),
            comments: Vec::new(),
            literals: Vec::new(),
            directives: Vec::new(),
        };
        source.tokenize();
        brackets::pair(text, &mut source.tokens);
        source
    }

    fn tokenize(&mut self) {
        let Self { text, syntax, .. } = *self;
        let mut at = encoding::utf8_bom_length(text);
        let mut line = LineState::default();
        let mut previous: &[u8] = b"";

        while let Some(&byte) = text.get(at) {
            let rest = &text[at..];
            if byte == b'\n' {
                if let Some(word) = line.here_document.take()
                    && let Some(length) = dialect::here_document_length(rest, word)
                {
                    self.push(TokenKind::Quoted, at..at + length, &line);
                    at += length;
                    continue;
                }
                line.directive = None;
                line.has_token = line.open_brackets > 0;
                at += 1;
            } else if byte.is_ascii_whitespace() {
                at += 1;
            } else if let Some(length) = scan::continuation_length(rest) {
                at += length;
            } else if let Some(length) = dialect::comment_length(text, at, syntax) {
                self.comments.push(at..at + length);
                at += length;
            } else {
                let lexeme = dialect::token(rest, previous, syntax);
                previous = &rest[..lexeme.length];
                if byte == b'#' && !line.has_token && syntax.has_directives() {
                    line.directive = Some(at);
                    self.directives.push(self.tokens.len());
                }
                self.push(lexeme.kind, at..at + lexeme.length, &line);

                match (syntax, lexeme.kind) {
                    (Syntax::Python, TokenKind::Open) => line.open_brackets += 1,
                    (Syntax::Python, TokenKind::Close) if line.open_brackets > 0 => {
                        line.open_brackets -= 1;
                    }
                    (Syntax::Shell, TokenKind::Sign) if line.here_document.is_none() => {
                        line.here_document = dialect::here_document_word(text, at);
                    }
                    _ => {}
                }
                line.has_token = true;
                at += lexeme.length;
            }
        }
    }

    /// Adds a token. In C, a string literal joins the one before it.
    fn push(&mut self, kind: TokenKind, span: Range<usize>, line: &LineState<'_>) {
        if kind == TokenKind::Quoted {
            self.literals.push(span.clone());
        }
        let token = Token {
            kind,
            span,
            directive: line.directive,
            partner: None,
            is_joined: false,
            starts_statement: self.syntax == Syntax::Python && !line.has_token,
        };

        if self.syntax == Syntax::C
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

    /// The literal that holds the byte at `offset`.
    pub fn literal_at(&self, offset: usize) -> Option<&Range<usize>> {
        range_at(&self.literals, offset)
    }

    /// The comment that holds the byte at `offset`.
    pub fn comment_at(&self, offset: usize) -> Option<&Range<usize>> {
        range_at(&self.comments, offset)
    }

    /// The class of a token, unless the index is out of range.
    pub fn kind(&self, index: usize) -> Option<TokenKind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    /// The bytes between a token and the one before it, or the start of the text.
    pub fn gap_before(&self, index: usize) -> Range<usize> {
        let previous = self.tokens[..index.min(self.tokens.len())].last();
        previous.map_or(0, |token| token.span.end)..self.start_of(index)
    }

    /// The number of line ends between a token and the one before it.
    pub fn newlines_before(&self, index: usize) -> usize {
        lines::count_newlines(&self.text[self.gap_before(index)])
    }

    /// Whether a token is the first of the text or of a line.
    pub fn starts_line(&self, index: usize) -> bool {
        index == 0 || self.newlines_before(index) > 0
    }

    /// The index of the `#` of the directive that holds a token.
    pub fn directive_of(&self, index: usize) -> Option<usize> {
        Some(self.token_from(self.tokens.get(index)?.directive?))
    }

    /// The last token before this one that is in no directive.
    pub fn code_before(&self, index: usize) -> Option<usize> {
        (0..index).rfind(|at| self.tokens[*at].directive.is_none())
    }

    /// The directive's name, if the token is the `#` that starts one.
    pub fn directive_name(&self, index: usize) -> Option<&'a [u8]> {
        let token = self.tokens.get(index)?;
        token.starts_directive().then(|| self.raw(index + 1))
    }

    /// What a directive includes, if the token is the `#` of an `#include` or `#import`.
    pub fn include_at(&self, index: usize) -> Option<Include<'a>> {
        if !matches!(self.directive_name(index)?, b"include" | b"import") {
            return None;
        }
        let start = self.start_of(index + 2);
        Some(Include {
            offset: self.start_of(index),
            operand: &self.text[start..lines::end_of_content(self.text, start)],
        })
    }

    /// Every `#include`, under whatever condition.
    pub fn includes(&self) -> impl Iterator<Item = Include<'a>> {
        let hashes = self.directives.iter();
        hashes.filter_map(|hash| self.include_at(*hash))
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

/// An `#include` line.
pub struct Include<'a> {
    /// The offset of the `#`.
    pub offset: usize,
    /// The rest of the line, from the quote or `<` that opens the header's name.
    pub operand: &'a [u8],
}

impl<'a> Include<'a> {
    /// The header's name without its quotes or angle brackets. None if a macro gives it.
    pub fn name(&self) -> Option<&'a [u8]> {
        let (closer, inside) = match self.operand {
            [b'"', inside @ ..] => (b'"', inside),
            [b'<', inside @ ..] => (b'>', inside),
            _ => return None,
        };
        inside.split(|byte| *byte == closer).next()
    }

    pub fn is_quoted(&self) -> bool {
        self.operand.starts_with(b"\"")
    }
}

/// What the lexer knows of the line that it is in.
#[derive(Default)]
struct LineState<'a> {
    has_token: bool,
    /// The offset of the `#`, if the line is a directive.
    directive: Option<usize>,
    /// In Python, a line goes on while a bracket is open.
    open_brackets: usize,
    /// The last word of the here-document that starts below the line.
    here_document: Option<&'a [u8]>,
}

fn range_at(sorted: &[Range<usize>], offset: usize) -> Option<&Range<usize>> {
    let index = sorted.partition_point(|range| range.end <= offset);
    sorted.get(index).filter(|range| range.start <= offset)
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
