//! Reads a CMake file as a list of calls. Nothing is run.

use std::ops::Range;

use crate::text::encoding;

/// One call, such as `set(NAME value)`.
pub(super) struct Call<'a> {
    pub name: &'a str,
    /// The offset of the name in the file.
    pub start: usize,
    pub arguments: Vec<Argument<'a>>,
}

/// An argument as it is written, without its quotes or brackets.
#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Call<'_> {
    /// Whether the call is of this command. CMake ignores the case of their names.
    pub fn is(&self, command: &str) -> bool {
        self.name.eq_ignore_ascii_case(command)
    }
}

impl Argument<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

enum Token<'a> {
    Open,
    Close,
    Word(Argument<'a>),
}

/// The calls of a file, in order. One that is never closed is left out.
pub(super) fn calls(text: &str) -> Vec<Call<'_>> {
    let mut scanner = Scanner {
        text,
        at: encoding::utf8_bom_length(text.as_bytes()),
    };
    let mut calls = Vec::new();
    let mut name = None;
    let mut arguments = Vec::new();
    let mut depth = 0;

    while let Some(token) = scanner.next_token() {
        match token {
            Token::Word(word) if depth == 0 => name = Some(word),
            Token::Word(word) => arguments.push(word),
            Token::Open => depth += 1,
            Token::Close if depth > 1 => depth -= 1,
            Token::Close => {
                depth = 0;
                let arguments = std::mem::take(&mut arguments);
                if let Some(name) = name.take() {
                    calls.push(Call {
                        name: name.text,
                        start: name.start,
                        arguments,
                    });
                }
            }
        }
    }
    calls
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn next_token(&mut self) -> Option<Token<'a>> {
        self.skip_space_and_comments();
        if let Some(word) = self.bracketed() {
            return Some(Token::Word(word));
        }

        if self.skip("(") {
            Some(Token::Open)
        } else if self.skip(")") {
            Some(Token::Close)
        } else if self.skip("\"") {
            let word = self.word_until(|c| c == '"');
            self.skip("\"");
            Some(Token::Word(word))
        } else if self.rest().is_empty() {
            None
        } else {
            let word = self.word_until(|c| c.is_whitespace() || "()#\"".contains(c));
            Some(Token::Word(word))
        }
    }

    fn skip_space_and_comments(&mut self) {
        loop {
            self.at = self.text.len() - self.rest().trim_start().len();
            if !self.skip("#") {
                return;
            }
            if self.bracketed().is_none() {
                self.at += self.rest().find('\n').unwrap_or(self.rest().len());
            }
        }
    }

    /// Takes `[[text]]` or `[=[text]=]`, with any number of equals signs.
    fn bracketed(&mut self) -> Option<Argument<'a>> {
        let inside = self.rest().strip_prefix('[')?;
        let body = inside.trim_start_matches('=').strip_prefix('[')?;
        let close = format!("]{}]", "=".repeat(inside.len() - body.len() - 1));

        let start = self.text.len() - body.len();
        let text = body.split(&close).next()?;
        self.at = start + text.len();
        self.skip(&close);
        Some(Argument { text, start })
    }

    /// Takes the text up to the first end that no backslash escapes.
    fn word_until(&mut self, is_end: impl Fn(char) -> bool) -> Argument<'a> {
        let rest = self.rest();
        let mut length = rest.len();
        let mut characters = rest.char_indices();
        while let Some((offset, character)) = characters.next() {
            if character == '\\' {
                characters.next();
            } else if is_end(character) {
                length = offset;
                break;
            }
        }

        let start = self.at;
        self.at += length;
        Argument {
            text: &rest[..length],
            start,
        }
    }

    fn skip(&mut self, expected: &str) -> bool {
        let is_next = self.rest().starts_with(expected);
        if is_next {
            self.at += expected.len();
        }
        is_next
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }
}
