//! Splits parameters and arguments at their commas.

use std::ops::Range;

use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::syntax::template_arguments;

/// The index past a token, or past its partner if it opens a bracket.
pub fn step(source: &SourceText<'_>, at: usize) -> usize {
    match source.tokens.get(at) {
        Some(token) if token.kind == TokenKind::Open => token.partner.unwrap_or(at) + 1,
        _ => at + 1,
    }
}

/// The tokens that are in no bracket of their own. An opening bracket stands for its pair.
pub fn outermost<'a>(
    source: &'a SourceText<'_>,
    tokens: Range<usize>,
) -> impl Iterator<Item = usize> + 'a {
    let all = std::iter::successors(Some(tokens.start), |at| Some(step(source, *at)));
    all.take_while(move |at| *at < tokens.end)
}

/// The first of the outermost tokens that is written so.
pub fn find(source: &SourceText<'_>, tokens: &Range<usize>, text: &[u8]) -> Option<usize> {
    outermost(source, tokens.clone()).find(|at| source.raw(*at) == text)
}

/// The tokens between a pair of brackets.
pub fn inside(brackets: &Range<usize>) -> Range<usize> {
    brackets.start + 1..brackets.end - 1
}

/// Splits declarations, in which `<` opens a bracket until a default value begins.
pub fn parameters(source: &SourceText<'_>, tokens: Range<usize>) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    let mut start = tokens.start;
    let mut at = start;
    let mut depth = 0_usize;
    while at < tokens.end {
        match source.raw(at) {
            b"<" if source.syntax != Syntax::Python => depth += 1,
            b">" => depth = depth.saturating_sub(1),
            b"=" if depth == 0 => {
                at = end_of_expression(source, at + 1..tokens.end);
                continue;
            }
            b"," if depth == 0 => {
                items.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
        at = step(source, at);
    }

    items.push(start..tokens.end);
    items.retain(|item| !item.is_empty());
    items
}

/// Splits expressions.
pub fn arguments(source: &SourceText<'_>, tokens: Range<usize>) -> Vec<Range<usize>> {
    let mut items = Vec::new();
    let mut start = tokens.start;
    while start < tokens.end {
        let end = end_of_expression(source, start..tokens.end);
        items.push(start..end);
        start = end + 1;
    }
    items
}

/// The comma that ends the first expression, or the end of the tokens.
fn end_of_expression(source: &SourceText<'_>, tokens: Range<usize>) -> usize {
    let mut at = tokens.start;
    while at < tokens.end && source.raw(at) != b"," {
        let rest = at + 1..tokens.end;
        let starts_value = at == tokens.start || source.raw_before(at) == b"move";
        let end_of_commas = match (source.syntax, source.raw(at)) {
            (Syntax::Python, b"lambda") => find(source, &rest, b":"),
            (Syntax::Rust, b"|") if starts_value => find(source, &rest, b"|"),
            (Syntax::C | Syntax::Rust, b"<") => end_of_type_arguments(source, at, tokens.end),
            _ => None,
        };
        at = step(source, end_of_commas.unwrap_or(at));
    }
    at.min(tokens.end)
}

/// The `>` of this `<`, if what follows shows that the two do not compare, as in `pair<A, B>{}`.
fn end_of_type_arguments(source: &SourceText<'_>, opener: usize, limit: usize) -> Option<usize> {
    let end = template_arguments::skip(source, opener);
    let is_no_operand = matches!(source.raw(end), b"(" | b"{" | b"::" | b"," | b")");
    (opener < end && end <= limit && is_no_operand).then(|| end - 1)
}
