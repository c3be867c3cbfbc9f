//! Checks that directives keep their extent, and that conditionals stay whole.

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::conditionals::{self, Conditional};
use crate::syntax::lexer::SourceText;

const MATCH_WHOLE: &str = "match the whole directive, and write it out in `with`";

pub fn check_extents(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    if !comparison.old.source.syntax.has_directives() {
        return Ok(());
    }
    for splice in &comparison.splices {
        check_next_token(comparison, splice)?;
        check_written(comparison, splice)?;
    }
    Ok(())
}

/// Checks that the token after a splice is in the directive that it was in, or in none. The tokens
/// after it go where it goes.
fn check_next_token(comparison: &Comparison<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    let token = old.token_from(splice.old.end);
    let Some(moved) = comparison.token(token) else {
        return Ok(());
    };

    let reason = match (
        old.directive_of(token),
        comparison.new.source.directive_of(moved),
    ) {
        (None, None) => return Ok(()),
        (Some(before), Some(after)) if comparison.token(before) == Some(after) => return Ok(()),
        (Some(before), Some(after))
            if comparison.token(before).is_none() && comparison.writer(after).is_some() =>
        {
            return Ok(());
        }
        (Some(_), None) => "would push code out of a directive",
        (_, Some(_)) => "would pull code into a directive",
    };
    Err(splice.refusal(reason, MATCH_WHOLE))
}

/// Checks that no directive is written where it would not be one.
fn check_written(comparison: &Comparison<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let new = &comparison.new.source;
    for at in comparison.written_tokens(splice) {
        if new.raw(at) != b"#" || new.directive_name(at).is_some() {
            continue;
        }
        // In a macro, `#name` quotes a parameter, but these are not the names of any.
        let is_directive = matches!(
            new.raw(at + 1),
            b"if"
                | b"ifdef"
                | b"ifndef"
                | b"elif"
                | b"else"
                | b"endif"
                | b"define"
                | b"undef"
                | b"include"
        ) || (new.raw(at + 1) == b"pragma" && new.starts_line(at));
        if is_directive {
            let reason = "would write a directive inside a macro or in the middle of a line";
            return Err(splice.refusal(
                reason,
                "put each directive on a line of its own, outside any macro",
            ));
        }
    }
    Ok(())
}

pub fn check_conditionals(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    if count_faults(&comparison.new.source) > count_faults(&comparison.old.source) {
        let help =
            "keep each `#if` with its `#else` and `#endif`, in this edit or another of the fix";
        return Err(comparison.refusal("would leave `#if` and `#endif` unbalanced", help));
    }
    Ok(())
}

/// The number of directives that lack their `#if` or `#endif`, or that follow an `#else`.
fn count_faults(source: &SourceText<'_>) -> usize {
    let mut faults = conditionals::unmatched(source, &source.all_tokens()).len();
    let mut has_else = Vec::new();

    for &hash in &source.directives {
        match Conditional::at(source, hash) {
            Some(Conditional::If) => has_else.push(false),
            Some(Conditional::Else) => {
                faults += usize::from(has_else.pop() == Some(true));
                has_else.push(source.raw(hash + 1) == b"else");
            }
            Some(Conditional::Endif) => _ = has_else.pop(),
            None => {}
        }
    }
    faults
}
