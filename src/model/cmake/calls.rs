//! Reads a CMake file as a list of calls. Nothing is run.

use std::ops::Range;

use crate::syntax::lexer::{SourceText, Syntax, Token, TokenKind};
use crate::text::lines;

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

/// The calls of a file, in order. One that is never closed is left out.
pub(super) fn calls(text: &str) -> Vec<Call<'_>> {
    let mut calls = Vec::new();
    let mut name: Option<Argument<'_>> = None;
    let mut arguments = Vec::new();
    let mut depth = 0;
    for span in words(text) {
        match &text[span.clone()] {
            "(" => depth += 1,
            ")" if depth > 1 => depth -= 1,
            ")" => {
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
            _ if depth == 0 => name = Some(unquoted(text, span)),
            _ => arguments.push(unquoted(text, span)),
        }
    }
    calls
}

/// The bytes of each parenthesis and argument. Tokens that touch, as in `${A}/b`, are one argument.
fn words(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let is_sign = |token: &Token, sign: &[u8]| {
        bytes[token.span.clone()] == *sign && !bytes[..token.span.start].ends_with(b"\\")
    };

    // The lexer starts a comment only after a space, and CMake anywhere.
    let mut tokens = SourceText::new(bytes, Syntax::CMake).tokens;
    let mut comment_end = 0;
    tokens.retain(|token| {
        if is_sign(token, b"#") {
            comment_end = lines::end_of_content(bytes, token.span.start);
        }
        token.span.start >= comment_end
    });

    let stands_alone = |token: &Token| {
        token.kind == TokenKind::Quoted || is_sign(token, b"(") || is_sign(token, b")")
    };
    let are_joined = |one: &Token, next: &Token| {
        one.span.end == next.span.start && !stands_alone(one) && !stands_alone(next)
    };

    let runs = tokens.chunk_by(are_joined);
    runs.map(|run| run[0].span.start..run[run.len() - 1].span.end)
        .collect()
}

/// An argument without the `"` or `[=[` and `]=]` around it.
fn unquoted(text: &str, span: Range<usize>) -> Argument<'_> {
    let written = &text[span.clone()];
    let signs = written.bytes().skip(1).take_while(|it| *it == b'=').count();
    let margin = match written.as_bytes() {
        [b'"', .., b'"'] => 1,
        [b'[', rest @ .., b']'] if rest.get(signs) == Some(&b'[') => signs + 2,
        _ => 0,
    };
    let inside = span.start + margin..span.end - margin;
    Argument {
        text: text.get(inside.clone()).unwrap_or_default(),
        start: inside.start,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<Vec<&str>> {
        let words = |call: &Call<'_>| {
            let arguments = call
                .arguments
                .iter()
                .map(|it| &text[it.start..][..it.text.len()]);
            let name = &text[call.start..][..call.name.len()];
            std::iter::once(name).chain(arguments).collect()
        };
        calls(text).iter().map(words).collect()
    }

    #[test]
    fn arguments_lose_their_quotes_and_keep_their_signs() {
        let text = "set(A \"b c\" \"d\" [=[e)]=] ${F}/g.git h\\) [i])";
        let wanted = ["set", "A", "b c", "d", "e)", "${F}/g.git", "h\\)", "[i]"];
        assert_eq!(read(text), [wanted]);
    }

    #[test]
    fn comments_and_calls_that_are_never_closed_are_left_out() {
        let text = "# a(b)\n#[[ c(d)\n]] e(f# g)\n h)\nif((i)) j(";
        assert_eq!(read(text), [vec!["e", "f", "h"], vec!["if", "i"]]);
    }
}
