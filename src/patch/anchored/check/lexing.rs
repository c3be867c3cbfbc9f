//! Checks that code stays code, and that literals and comments end where they did.

use std::ops::Range;

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};

const CLOSE_IT: &str = "close each string and comment that `with` opens";

pub fn check(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    check_kept(comparison)?;
    for splice in &comparison.splices {
        check_written(comparison, splice)?;
    }
    Ok(())
}

/// Checks that an edit of comments leaves every token as it is.
pub fn check_same_tokens(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    if comparison.old.source.tokens.len() != comparison.new.source.tokens.len() {
        let help = "change the comment and the code beside it with one `replace`";
        return Err(comparison.refusal("would change the code around the comment", help));
    }
    Ok(())
}

/// Checks the literals and comments of both texts against each other. Then the rest is code in
/// both.
fn check_kept(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    let new = &comparison.new.source;

    for literal in &old.literals {
        let start = comparison.offset(literal.start);
        let last = comparison.offset(literal.end - 1);
        let keeps_start =
            start.is_none_or(|at| new.literal_at(at).is_some_and(|it| it.start == at));
        let keeps_end = last.is_none_or(|at| new.literal_at(at).is_some_and(|it| it.end == at + 1));
        let is_commented_out = start.is_some_and(|at| new.comment_at(at).is_some());
        if !keeps_start || !keeps_end || is_commented_out {
            return Err(Refusal::new(
                literal.start,
                "would change where a literal ends",
                CLOSE_IT,
            ));
        }
    }
    for comment in &old.comments {
        if comparison
            .offset(comment.start)
            .is_some_and(|at| new.comment_at(at).is_none())
        {
            return Err(Refusal::new(
                comment.start,
                "would turn a comment into code",
                CLOSE_IT,
            ));
        }
    }

    // Only what starts at or after a splice, and before the lexer is back in step, can differ. That
    // is the first token after it.
    for splice in &comparison.splices {
        let next = old.token_from(splice.old.end);
        let is_code = old.kind(next).is_some_and(|kind| kind != TokenKind::Quoted);
        if is_code
            && let Some(at) = comparison.offset(old.start_of(next))
            && (new.comment_at(at).is_some() || new.literal_at(at).is_some())
        {
            let reason = "would make the code after it part of a comment or a literal";
            return Err(splice.refusal(reason, CLOSE_IT));
        }
    }
    Ok(())
}

/// Checks that the written text leaves nothing open, even where no code follows to be swallowed.
fn check_written(comparison: &Comparison<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let old = &comparison.old.source;
    let new = &comparison.new.source;
    if new.syntax == Syntax::Text {
        return Ok(());
    }

    let stray_quotes = |source: &SourceText<'_>, tokens: Range<usize>| {
        let is_stray = |at: &usize| {
            source.raw(*at) == b"\"" || (source.raw(*at) == b"'" && source.syntax == Syntax::Python)
        };
        tokens.filter(is_stray).count()
    };
    if stray_quotes(new, comparison.written_tokens(splice))
        > stray_quotes(old, comparison.removed_tokens(splice))
    {
        return Err(splice.refusal("would leave a string open", CLOSE_IT));
    }

    let first = new
        .comments
        .partition_point(|comment| comment.end <= splice.new.start);
    let written = new.comments[first..]
        .iter()
        .take_while(|comment| comment.start < splice.new.end);
    for comment in written.filter(|comment| comment.end > splice.new.start) {
        let content = &new.text[comment.clone()];
        if content.starts_with(b"/*") && !content.ends_with(b"*/") {
            return Err(splice.refusal("would leave a comment open", CLOSE_IT));
        }
        let was_continued = old
            .comment_at(splice.old.start)
            .is_some_and(|it| old.text[..it.end].ends_with(b"\\"));
        if new.syntax == Syntax::C
            && content.starts_with(b"//")
            && content.ends_with(b"\\")
            && !was_continued
        {
            let reason = "would end a `//` comment in a backslash, which swallows the next line";
            return Err(splice.refusal(reason, "write the comment as `/* ... */`"));
        }
    }
    Ok(())
}
