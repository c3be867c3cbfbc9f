//! Checks that no statement moves into or out of an `if`, an `else` or a loop without braces.

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::controls::{self, Control};
use crate::syntax::lexer::SourceText;
use crate::text::encoding;

const WRITE_BRACES: &str =
    "replace the statement, and write braces around `with`: `{}` if it is empty";

pub fn check(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    if !controls::has_optional_braces(old.syntax) {
        return Ok(());
    }

    let last_splice = comparison.splices.last().map_or(0, |splice| splice.old.end);
    for keyword in 0..old.token_from(last_splice) {
        let Some(before) = controls::at(old, keyword).filter(|it| !it.body.is_empty()) else {
            continue;
        };
        let end = before
            .next
            .map_or(old.text.len(), |next| old.start_of(next))
            + 1;
        if comparison.touches(&(old.start_of(keyword)..end))
            && let Some(moved) = comparison.token(keyword)
            && let Some(after) = controls::at(&comparison.new.source, moved)
            && let Some(change) = change_of_body(comparison, keyword, &before, &after)
        {
            let name = encoding::lossy(old.raw(keyword));
            return Err(comparison.refusal_at(
                keyword,
                &format!("would {change} `{name}`"),
                WRITE_BRACES,
            ));
        }
    }
    comparison
        .splices
        .iter()
        .try_for_each(|splice| check_else(comparison, splice))
}

/// What the edit would wrongly do to a control, as the words before its keyword in a message.
fn change_of_body(
    comparison: &Comparison<'_>,
    keyword: usize,
    before: &Control,
    after: &Control,
) -> Option<&'static str> {
    let old = &comparison.old.source;
    let new = &comparison.new.source;
    // This is the end of a `do`, or a loop that has no statement to lose.
    if old.raw(keyword) == b"while" && old.raw(before.body.start) == b";" {
        return None;
    }
    if after.body.is_empty() {
        return Some("leave no statement under an unbraced");
    }

    let next = before.next.and_then(|next| comparison.token(next));
    if next.is_some_and(|next| after.body.contains(&next)) {
        return Some("move the next statement under an unbraced");
    }
    let last_kept = before
        .body
        .clone()
        .rev()
        .find_map(|at| comparison.token(at));
    if last_kept.is_some_and(|last| last >= after.body.end) {
        return Some("move a statement out from under its");
    }

    let was_before_else = before.next.is_some_and(|next| old.raw(next) == b"else");
    let following = after.next?;
    let Some(splice) = comparison.writer(following) else {
        let gains_else =
            old.raw(keyword) == b"if" && new.raw(following) == b"else" && !was_before_else;
        return gains_else.then_some("hand an `else` to another");
    };

    let body = old.span(&before.body);
    let is_for_body = body.start <= splice.matched.start && splice.matched.end <= body.end;
    let has_braces =
        old.raw(before.body.start) == b"{" && comparison.token(before.body.start).is_some();
    let is_meant_outside = has_braces
        || new.raw(following) == b"else"
        || (splice.old.is_empty() && ends_for_good(old, keyword, before));
    (is_for_body && !is_meant_outside).then_some("write a second statement outside an unbraced")
}

/// Whether what is inserted after a control's statement cannot be meant to join it: the statement
/// jumps away, or is the rest of an `else if`.
fn ends_for_good(source: &SourceText<'_>, keyword: usize, control: &Control) -> bool {
    match source.raw(control.body.start) {
        b"return" | b"break" | b"continue" | b"goto" | b"throw" => true,
        b"if" => source.raw(keyword) == b"else",
        _ => false,
    }
}

/// Checks that an `else` just after a splice still has an `if`.
fn check_else(comparison: &Comparison<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    let has_if = |source: &SourceText<'_>, token: usize| {
        let mut keywords = (0..token).rev().filter(|at| source.raw(*at) == b"if");
        keywords.any(|at| controls::at(source, at).is_some_and(|it| it.next == Some(token)))
    };

    let next = old.token_from(splice.old.end);
    if old.raw(next) == b"else"
        && let Some(moved) = comparison.token(next)
        && has_if(old, next)
        && !has_if(&comparison.new.source, moved)
    {
        let help = "match the whole statement, as in `if (...) {...} else {...}`";
        return Err(splice.refusal("would part an `else` from its `if`", help));
    }
    Ok(())
}
