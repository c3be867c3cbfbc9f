//! Checks that brackets, and the blocks of scripts, balance as they did.

use std::ops::Range;

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::pairing::Balance;
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::conditionals::{self, Assumption};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};

pub fn check(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    let Some(splice) = comparison
        .splices
        .iter()
        .find(|splice| !is_balanced(comparison, splice))
    else {
        return Ok(());
    };
    // The edit may be there to supply a bracket that upstream forgot.
    if has_unpaired(&comparison.old.source) && !has_unpaired(&comparison.new.source) {
        return Ok(());
    }
    let help = "open and close in `with` as many brackets and blocks as the pattern does";
    Err(splice.refusal("would leave brackets or blocks unbalanced", help))
}

fn is_balanced(comparison: &Comparison<'_>, splice: &TokenSplice) -> bool {
    let old = &comparison.old.source;
    let new = &comparison.new.source;

    Assumption::BOTH.into_iter().all(|assumption| {
        let removed = counted(old, comparison.removed_tokens(splice), assumption);
        let written = counted(new, comparison.written_tokens(splice), assumption);
        let before = Balance::of(old, removed.into_iter());
        let after = Balance::of(new, written.iter().copied());

        // A `)` stands alone in the shell's `case`, and in prose.
        let has_lone_parentheses = matches!(old.syntax, Syntax::Shell | Syntax::Text);
        before.braces == after.braces
            && before.blocks == after.blocks
            && before.squares == after.squares
            && (has_lone_parentheses
                || (before.parentheses == after.parentheses && !has_crossing(new, &written)))
    })
}

/// The tokens that the compiler sees, and those of a directive that starts before them. A whole
/// macro may open what another one closes.
fn counted(source: &SourceText<'_>, tokens: Range<usize>, assumption: Assumption) -> Vec<usize> {
    let around = source
        .directive_of(tokens.start)
        .filter(|hash| *hash < tokens.start);
    let in_directive = tokens
        .clone()
        .take_while(|at| around.is_some() && source.directive_of(*at) == around);
    in_directive
        .chain(conditionals::live_code(source, tokens, assumption))
        .collect()
}

/// Whether a bracket closes while one of another kind is open, as in `([)]`.
fn has_crossing(source: &SourceText<'_>, tokens: &[usize]) -> bool {
    let mut expected: Vec<&[u8]> = Vec::new();
    for &at in tokens {
        match source.raw(at) {
            b"(" => expected.push(b")"),
            b"[" => expected.push(b"]"),
            b"{" => expected.push(b"}"),
            closer @ (b")" | b"]" | b"}")
                if expected.pop().is_some_and(|wanted| wanted != closer) =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}

fn has_unpaired(source: &SourceText<'_>) -> bool {
    let mut tokens = source.tokens.iter();
    tokens.any(|token| {
        matches!(token.kind, TokenKind::Open | TokenKind::Close) && token.partner.is_none()
    })
}
