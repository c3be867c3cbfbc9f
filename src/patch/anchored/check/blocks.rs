//! Checks that each line of Python stays in its block, and that the indentation is sound.

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::lexer::Syntax;
use crate::syntax::logical_lines::LogicalLine;

const MATCH_WHOLE: &str = "match the whole statement with its block, and write it out in `with`";

pub fn check(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    let Comparison { old, new, .. } = comparison;
    if old.source.syntax != Syntax::Python {
        return Ok(());
    }

    if new.lines.count_faults(&new.source) > old.lines.count_faults(&old.source) {
        let reason = "would leave a wrong indentation or an incomplete statement";
        return Err(comparison.refusal(reason, MATCH_WHOLE));
    }
    for (index, line) in old.lines.lines.iter().enumerate() {
        if !keeps_its_place(comparison, index) {
            let reason = "would give a line to another block or statement";
            return Err(comparison.refusal_at(line.tokens.start, reason, MATCH_WHOLE));
        }
    }
    for splice in &comparison.splices {
        if splits_line(comparison, splice) {
            return Err(
                splice.refusal("would move code out of its one-line statement", MATCH_WHOLE)
            );
        }
    }
    Ok(())
}

/// Whether the old line at `index` is still a line, and has the owner that it had.
fn keeps_its_place(comparison: &Comparison<'_>, index: usize) -> bool {
    let Comparison { old, new, .. } = comparison;
    let line = &old.lines.lines[index];
    let Some(first) = comparison.token(line.tokens.start) else {
        return true;
    };
    let moved = new.lines.index_at(first);
    let new_first = new.lines.lines[moved].tokens.start;
    if new_first != first && comparison.writer(new_first).is_none() {
        return false;
    }

    match (
        old.lines.owner(&old.source, index),
        new.lines.owner(&new.source, moved),
    ) {
        (None, None) => true,
        (Some(before), Some(after)) => {
            let after = &new.lines.lines[after];
            // An `elif` that the edit turns into an `if` takes the clauses below it along.
            let writer = comparison.writer(after.tokens.start);
            let is_new_head =
                line.is_clause(&old.source) && writer.is_some_and(|it| !it.old.is_empty());
            is_new_head || is_same_line(comparison, &old.lines.lines[before], after)
        }
        _ => false,
    }
}

/// Whether a new line is an old one, or was written in its place.
fn is_same_line(comparison: &Comparison<'_>, old: &LogicalLine, new: &LogicalLine) -> bool {
    let is_rewritten = |old: usize, new: usize| {
        comparison.token(old).is_none() && comparison.writer(new).is_some()
    };
    let mut kept = old.tokens.clone().filter_map(|at| comparison.token(at));

    kept.any(|at| new.tokens.contains(&at))
        || is_rewritten(old.tokens.start, new.tokens.start)
        || is_rewritten(old.tokens.end - 1, new.tokens.end - 1)
}

/// Whether a splice starts a new line in the middle of a statement, or after `if x: y()` where it
/// is meant for the body.
fn splits_line(comparison: &Comparison<'_>, splice: &TokenSplice) -> bool {
    let Comparison { old, new, .. } = comparison;
    let first = old.source.token_from(splice.matched.start);
    let Some(line) = old.lines.at(first) else {
        return false;
    };
    let written = comparison.written_tokens(splice);

    let next = old.source.token_from(splice.old.end);
    let is_pushed_down = old
        .source
        .tokens
        .get(next)
        .is_some_and(|token| !token.starts_statement)
        && comparison
            .token(next)
            .is_some_and(|moved| new.source.tokens[moved].starts_statement)
        && !(written.is_empty() && first == line.tokens.start)
        && old.source.raw_before(next) != b";";
    if is_pushed_down {
        return true;
    }

    let Some(body) = line.inline_body(&old.source).filter(|body| *body <= first) else {
        return false;
    };
    let jumps_away = matches!(
        old.source.raw(body),
        b"return" | b"raise" | b"continue" | b"break"
    );
    let mut new_lines = written.filter(|at| new.source.tokens[*at].starts_statement);
    let adds_statement = new_lines
        .next()
        .and_then(|at| new.lines.at(at))
        .is_some_and(|line| !line.is_clause(&new.source));
    adds_statement && !(jumps_away && splice.old.is_empty())
}
