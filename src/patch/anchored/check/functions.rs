//! Checks that the functions around an edit keep their extent.

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::lexer::Syntax;
use crate::syntax::outline::{Definition, Doubt};
use crate::text::encoding;

const MATCH_WHOLE: &str =
    "match from the first attribute or specifier on, or use `delete-function`";

pub fn check(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    let Comparison { old, splices, .. } = comparison;
    let changes_code = |splice: &TokenSplice| {
        !comparison.removed_tokens(splice).is_empty()
            || !comparison.written_tokens(splice).is_empty()
    };
    if old.source.syntax == Syntax::Text || !splices.iter().any(changes_code) {
        return Ok(());
    }

    for function in old.functions().filter(|it| it.doubt != Some(Doubt::End)) {
        if !keeps_its_extent(comparison, function) {
            let title = old.title(function);
            let reason = format!("would change what belongs to `{}`", encoding::lossy(&title));
            return Err(comparison.refusal_at(function.name.start, &reason, MATCH_WHOLE));
        }
    }
    Ok(())
}

/// Whether a function starts and ends where it did, or in text that the edit wrote.
fn keeps_its_extent(comparison: &Comparison<'_>, before: &Definition) -> bool {
    let Some(name) = comparison.token(before.name.start) else {
        return true;
    };
    let is_touched = comparison.touches(&comparison.old.source.span(&before.tokens));
    let Some(after) = comparison.new.named_at(name) else {
        return is_touched;
    };
    let is_written = |token: usize| comparison.writer(token).is_some();

    let keeps_start = match comparison.token(before.tokens.start) {
        Some(start) if after.tokens.start < start => is_written(after.tokens.start),
        Some(start) => after.tokens.start == start || after.doubt == Some(Doubt::Start),
        None => true,
    };
    let last = after.tokens.end - 1;
    keeps_start
        && (is_touched || is_written(last) || comparison.token(before.tokens.end - 1) == Some(last))
}
