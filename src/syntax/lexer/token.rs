//! One token of a source text.

use std::ops::Range;

/// The class of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name, a keyword or a number.
    Word,
    /// A string or character literal.
    Quoted,
    /// `(`, `[` or `{`.
    Open,
    /// `)`, `]` or `}`.
    Close,
    /// An operator, or any other byte.
    Sign,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// The token's bytes in the text.
    pub span: Range<usize>,
    /// The offset of the `#` of the preprocessor line that holds the token.
    pub directive: Option<usize>,
    /// The index of the other bracket of its pair.
    pub partner: Option<usize>,
    /// Whether this is several string literals in a row. A formatter splits them at will, so they
    /// count as one.
    pub is_joined: bool,
    /// Whether this is the first token of a logical line of Python.
    pub starts_statement: bool,
}

impl Token {
    /// The token as it is written in `text`.
    pub(super) fn raw<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.span.clone()]
    }

    pub(super) fn is_string(&self, text: &[u8]) -> bool {
        self.kind == TokenKind::Quoted && text[self.span.start] == b'"'
    }

    /// Whether this is the `#` that starts a preprocessor line.
    pub(super) fn starts_directive(&self) -> bool {
        self.directive == Some(self.span.start)
    }
}
