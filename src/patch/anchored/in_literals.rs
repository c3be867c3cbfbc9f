//! Decides when a pattern is meant to match inside a literal.
//!
//! The lexer of a language's family does not know all of its literals, such as Python's `'...'`,
//! and so finds words in them. Records rely on that, to change a flag, a version or a docstring.

use super::anchor::Anchor;
use super::replacement::Replacement;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::syntax::outline::Outline;
use crate::syntax::pattern::Pattern;

/// Whether the anchor can match inside literals at all.
pub fn are_searched(anchor: &Anchor, syntax: Syntax) -> bool {
    match anchor {
        Anchor::Code(_) => true,
        Anchor::Comment(_) => holds_code_in_literals(syntax),
        Anchor::Header | Anchor::Function(_) => false,
    }
}

/// Whether `all`, the matches by the family's lexer, are meant, given the matches `in_code`.
///
/// They are not if code is found only in a literal: that is an example, or what is left after
/// upstream has changed the code itself.
pub fn are_meant(
    outline: &Outline<'_>,
    anchor: &Anchor,
    in_code: &[Replacement],
    all: &[Replacement],
) -> bool {
    let source = &outline.source;
    let Anchor::Code(pattern) = anchor else {
        return true;
    };
    let may_lie_in_literal = holds_code_in_literals(source.syntax)
        || !in_code.is_empty()
        || !reads_as_code(pattern, source.syntax);

    all.iter().all(|found| {
        let bytes = &found.matched;
        if source.comment_at(bytes.start).is_some() {
            return false;
        }
        if holds_code_in_literals(source.syntax)
            || in_code.iter().any(|other| other.matched == *bytes)
        {
            return true;
        }
        match source.literal_at(bytes.start) {
            Some(literal) if bytes.end <= literal.end => {
                may_lie_in_literal || bytes == literal || is_interpolated(source, literal.start)
            }
            // The pattern has a wildcard inside quotes, or only one of two quotes.
            _ => {
                let has_literal = source
                    .literals
                    .iter()
                    .any(|it| it.start < bytes.end && bytes.start < it.end);
                has_literal
                    && outline
                        .lines
                        .starting_inside(&source.tokens_in(bytes))
                        .is_empty()
            }
        }
    })
}

/// Whether a language's long literals are mostly code, as here-documents are.
fn holds_code_in_literals(syntax: Syntax) -> bool {
    matches!(syntax, Syntax::CMake | Syntax::Shell)
}

/// Whether a pattern has a call, an assignment or a statement of the language.
fn reads_as_code(pattern: &Pattern, syntax: Syntax) -> bool {
    // Python ends no statement with a semicolon, so such code is what a string holds for a
    // compiler.
    if syntax == Syntax::Python && pattern.tokens().last() == Some(b";") {
        return false;
    }
    let starts_statement = matches!(
        pattern.tokens().next(),
        Some(b"return" | b"import" | b"raise" | b"def" | b"fn" | b"if")
    );
    let is_option = pattern.tokens().next() == Some(b"-");
    let has_code_sign = pattern
        .tokens()
        .any(|token| matches!(token, b"(" | b"[" | b"{" | b"=" | b"+=" | b";"));
    starts_statement || (has_code_sign && !is_option)
}

/// Whether the literal at `start` is one of Python's f-strings or JavaScript's templates.
fn is_interpolated(source: &SourceText<'_>, start: usize) -> bool {
    let prefix = source
        .raw_before(source.token_from(start))
        .to_ascii_lowercase();
    match source.syntax {
        Syntax::Python => matches!(&prefix[..], b"f" | b"rf" | b"fr"),
        Syntax::JavaScript => source.text[start] == b'`',
        _ => false,
    }
}
