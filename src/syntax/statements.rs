//! Tells where statements and expressions start and end.

use std::ops::Range;

use super::conditionals::{self, Conditional};
use super::lexer::{Language, SourceText, Syntax, TokenKind};
use crate::text::lines;

/// Whether the token goes on with a statement that starts before it.
pub fn is_inside(source: &SourceText<'_>, token: usize) -> bool {
    let Some(own) = source.tokens.get(token) else {
        return false;
    };
    if source.syntax == Syntax::Python {
        return !own.starts_statement && !matches!(source.raw_before(token), b";" | b":");
    }
    if source.syntax.language() != Language::C || own.directive.is_some() {
        return false;
    }

    let Some(previous) = code_read_before(source, token) else {
        return false;
    };
    if matches!(source.raw(previous), b";" | b"{" | b"}" | b":") {
        return false;
    }
    // A macro may need no semicolon, so only the layout tells whether it is complete.
    let indentation = |at: usize| lines::indentation(source.text, source.start_of(at)).len();
    let line_above = source.tokens[previous].partner.unwrap_or(previous);
    let is_bare_macro = source.kind(previous) == Some(TokenKind::Word)
        && !source.raw(previous).iter().any(u8::is_ascii_lowercase);
    !source.starts_line(token)
        || is_operator(source, previous)
        || (indentation(token) > indentation(line_above) && !is_bare_macro)
}

/// The token that the compiler reads before this one: none of a directive or of another branch.
fn code_read_before(source: &SourceText<'_>, token: usize) -> Option<usize> {
    let mut at = token;
    while let Some(hash) = source.directive_of(at.checked_sub(1)?) {
        at = match Conditional::at(source, hash) {
            Some(Conditional::Else) => *conditionals::earlier_branches(source, hash).first()?,
            _ => hash,
        };
    }
    Some(at - 1)
}

/// Whether a token joins the operands on its two sides.
pub fn is_operator(source: &SourceText<'_>, token: usize) -> bool {
    source.kind(token) == Some(TokenKind::Sign)
        && !matches!(source.raw(token), b";" | b"," | b":" | b">" | b"#" | b"@")
}

/// Whether all of an expression follows this token, as it follows `=` or `return`.
pub fn introduces_value(token: &[u8]) -> bool {
    matches!(
        token,
        b"=" | b"+=" | b"-=" | b"*=" | b"/=" | b"|=" | b"&=" | b"return" | b"raise" | b"throw"
    )
}

/// The tokens outside any further brackets, from `start` to the bracket that closes around it.
pub fn outer_tokens<'a>(
    source: &'a SourceText<'_>,
    start: usize,
) -> impl Iterator<Item = usize> + 'a {
    let next = |at: &usize| Some(source.tokens.get(*at)?.partner.unwrap_or(*at).max(*at) + 1);
    std::iter::successors(Some(start), next).take_while(|at| {
        source
            .kind(*at)
            .is_some_and(|kind| kind != TokenKind::Close)
    })
}

/// The token past the expression that starts at `start`.
pub fn end_of_expression(source: &SourceText<'_>, start: usize) -> usize {
    let needs_no_semicolon = matches!(
        source.syntax,
        Syntax::Go | Syntax::JavaScript | Syntax::Kotlin | Syntax::Swift
    );
    let is_tuple = |comma: usize| {
        let mut before = (0..comma).rev();
        let first = before.find(|at| source.tokens[*at].starts_statement);
        first.is_some_and(|first| outer_tokens(source, first).any(|at| at == comma))
    };

    let mut end = start;
    for at in outer_tokens(source, start) {
        let token = &source.tokens[at];
        let is_past = match source.raw(at) {
            b";" => true,
            b"," => !is_tuple(at),
            _ if at == start => token.starts_statement,
            _ if needs_no_semicolon && source.starts_line(at) => {
                !is_operator(source, at - 1) && !is_operator(source, at)
            }
            _ => token.starts_statement || token.directive != source.tokens[start].directive,
        };
        if is_past {
            break;
        }
        end = token.partner.unwrap_or(at).max(at) + 1;
    }
    end
}

/// The token past the first statement among these tokens, if another one starts there.
pub fn start_of_second(source: &SourceText<'_>, tokens: &Range<usize>) -> Option<usize> {
    outer_tokens(source, tokens.start)
        .skip(1)
        .take_while(|at| *at < tokens.end)
        .find(|at| source.raw_before(*at) == b";" || source.tokens[*at].starts_statement)
}
