//! Tells which statement an `if`, an `else` or a loop controls, in languages where braces are
//! optional.

use std::ops::Range;

use super::conditionals::{self, Assumption};
use super::lexer::{SourceText, Syntax, TokenKind};

/// Statements are followed through this many levels without braces.
const DEEPEST: usize = 100;

/// An `if`, an `else` or a loop.
pub struct Control {
    /// The tokens of the controlled statement, which are none if it is missing.
    pub body: Range<usize>,
    /// The token after that statement.
    pub next: Option<usize>,
}

/// Whether a language lets an `if` control a statement without braces.
pub fn has_optional_braces(syntax: Syntax) -> bool {
    use Syntax::*;

    matches!(syntax, C | CSharp | Java | JavaScript | Kotlin)
}

/// The control whose keyword is at `keyword`, if there is one.
pub fn at(source: &SourceText<'_>, keyword: usize) -> Option<Control> {
    let header_end = header_end(source, keyword)?;
    let Some(first) = next_code(source, header_end - 1) else {
        return Some(Control {
            body: header_end..header_end,
            next: None,
        });
    };

    Some(match last_of_statement(source, first, 0) {
        Some(last) => Control {
            body: first..last + 1,
            next: next_code(source, last),
        },
        None => Control {
            body: first..first,
            next: Some(first),
        },
    })
}

/// Whether these tokens go on after their first statement.
pub fn are_several_statements(source: &SourceText<'_>, tokens: &Range<usize>) -> bool {
    let next = last_of_statement(source, tokens.start, 0).and_then(|last| next_code(source, last));
    next.is_some_and(|next| next < tokens.end)
}

/// The index past a control's keyword and condition.
fn header_end(source: &SourceText<'_>, keyword: usize) -> Option<usize> {
    let is_control = matches!(
        source.raw(keyword),
        b"else" | b"do" | b"if" | b"for" | b"foreach" | b"while" | b"switch"
    );
    if !is_control || matches!(source.raw_before(keyword), b"#" | b".") {
        return None;
    }
    if matches!(source.raw(keyword), b"else" | b"do") {
        return Some(keyword + 1);
    }

    let has_modifier = matches!(source.raw(keyword + 1), b"constexpr" | b"await");
    let condition = source.bracketed(keyword + 1 + usize::from(has_modifier), b"(")?;
    Some(condition.end)
}

/// The token that the compiler reads after this one. A macro's tokens end with the macro.
fn next_code(source: &SourceText<'_>, at: usize) -> Option<usize> {
    let own = source.tokens[at].directive;
    if source.tokens.get(at + 1)?.directive == own {
        return Some(at + 1);
    }
    if own.is_some() {
        return None;
    }
    conditionals::live_code(source, at + 1..source.tokens.len(), Assumption::AllHold).next()
}

/// The last token of the statement that starts at `first`, if one does.
fn last_of_statement(source: &SourceText<'_>, mut first: usize, depth: usize) -> Option<usize> {
    // The loop follows a chain of `else if`.
    loop {
        let keyword = source.raw(first);
        if keyword == b"else" || source.tokens[first].kind == TokenKind::Close {
            return None;
        }
        let Some(header_end) = header_end(source, first).filter(|_| depth < DEEPEST) else {
            return last_of_plain_statement(source, first);
        };

        let last = last_of_statement(source, next_code(source, header_end - 1)?, depth + 1)?;
        let Some(next) = next_code(source, last) else {
            return Some(last);
        };
        match (keyword, source.raw(next)) {
            (b"if", b"else") => first = next_code(source, next)?,
            (b"do", b"while") => return last_of_plain_statement(source, next),
            _ => return Some(last),
        }
    }
}

/// The last token of a block, a `try`, or a statement that runs to its semicolon.
fn last_of_plain_statement(source: &SourceText<'_>, first: usize) -> Option<usize> {
    let is_block = matches!(source.raw(first), b"{" | b"try");

    let mut at = first;
    loop {
        if source.tokens[at].kind == TokenKind::Open {
            at = source.tokens[at].partner?;
        }
        let Some(next) = next_code(source, at) else {
            return Some(at);
        };

        let ends_block = is_block && source.raw(at) == b"}";
        let is_last = source.raw(at) == b";"
            || (ends_block && !matches!(source.raw(next), b"catch" | b"finally"))
            || source.tokens[next].kind == TokenKind::Close
            || source.raw(next) == b"else"
            || ends_at_line_end(source, at, next);
        if is_last {
            return Some(at);
        }
        at = next;
    }
}

/// Whether a line end between two tokens ends a statement that needs no semicolon.
fn ends_at_line_end(source: &SourceText<'_>, last: usize, next: usize) -> bool {
    matches!(source.syntax, Syntax::JavaScript | Syntax::Kotlin)
        && source.starts_line(next)
        && (source.tokens[last].kind != TokenKind::Sign
            || matches!(source.raw(last), b"++" | b"--"))
        && source.tokens[next].kind == TokenKind::Word
}
