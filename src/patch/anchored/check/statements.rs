//! Checks that an edit of a part of a statement leaves the rest of it with the meaning it had.

use std::ops::Range;

use super::comparison::{Comparison, TokenSplice};
use crate::patch::anchored::refusal::Refusal;
use crate::syntax::lexer::{Language, SourceText, Syntax, TokenKind};
use crate::syntax::{comments, heads, statements};

const MATCH_WHOLE: &str = "match the whole statement, with what stands above it";

pub fn check(comparison: &Comparison<'_>) -> Result<(), Refusal> {
    let syntax = comparison.old.source.syntax;
    if syntax.language() != Language::C && syntax != Syntax::Python {
        return Ok(());
    }

    for splice in &comparison.splices {
        let change = SpliceTokens {
            old: &comparison.old.source,
            new: &comparison.new.source,
            matched: comparison.old.source.tokens_in(&splice.matched),
            removed: comparison.removed_tokens(splice),
            written: comparison.written_tokens(splice),
        };
        if let Some(reason) = change.fault() {
            return Err(splice.refusal(reason, MATCH_WHOLE));
        }
        check_doc_comment(&change, splice)?;
    }
    Ok(())
}

/// The tokens of one splice.
struct SpliceTokens<'a> {
    old: &'a SourceText<'a>,
    new: &'a SourceText<'a>,
    matched: Range<usize>,
    removed: Range<usize>,
    written: Range<usize>,
}

impl SpliceTokens<'_> {
    fn fault(&self) -> Option<&'static str> {
        let adds_or_drops_whole = self.drops_whole() || self.adds_whole();
        if adds_or_drops_whole && heads::before(self.old, self.removed.start).is_some() {
            return Some("would hand an attribute, a template head or a pragma to other code");
        }
        if self.cuts_value_short() {
            return Some("matches only the start of an expression");
        }
        if !statements::is_inside(self.old, self.removed.start) {
            return None;
        }

        if self.written.is_empty() && ends_statement(self.old, &self.removed) {
            return Some("would join the next statement to the start of this one");
        }
        self.pushes_match_out()
            .then_some("would put a statement into the middle of another")
    }

    /// Whether an item or a statement goes up to its end, and nothing takes its place.
    fn drops_whole(&self) -> bool {
        self.written.is_empty() && heads::ends_item(self.old, &self.removed)
    }

    fn adds_whole(&self) -> bool {
        self.removed.is_empty() && heads::ends_item(self.new, &self.written)
    }

    /// Whether the match ends in the first name of a longer value, which `with` does not end in:
    /// `x = int(n)` for `x = n`, where the code has `x = n.size`.
    fn cuts_value_short(&self) -> bool {
        let Self { old, new, .. } = self;
        if self.removed.is_empty() || self.written.is_empty() {
            return false;
        }

        let mut outer = statements::outer_tokens(old, self.removed.start)
            .take_while(|at| *at < self.removed.end);
        let Some(sign) = outer.find(|at| statements::introduces_value(old.raw(*at))) else {
            return false;
        };
        let value = sign + 1..statements::end_of_expression(old, sign + 1);
        value.contains(&(self.removed.end - 1))
            && value.contains(&self.removed.end)
            && old.kind(self.removed.end - 1) == Some(TokenKind::Word)
            && new.kind(self.written.end - 1) == Some(TokenKind::Close)
    }

    /// Whether the statement around the match would end before the matched code comes.
    fn pushes_match_out(&self) -> bool {
        let Self { old, new, .. } = self;
        if self.removed.is_empty() {
            let is_before_match = self.removed.start == self.matched.start;
            return is_before_match && ends_statement(new, &self.written);
        }
        if statements::start_of_second(old, &self.removed).is_some() {
            return false;
        }
        let Some(second) = statements::start_of_second(new, &self.written) else {
            return false;
        };

        let keys = |source: &SourceText<'_>, tokens: Range<usize>| -> Vec<Vec<u8>> {
            tokens.map(|at| source.key(at).into_owned()).collect()
        };
        let matched = keys(old, self.removed.clone());
        let starts_as_before = new.raw(self.written.start) == old.raw(self.removed.start);
        !starts_as_before
            && keys(new, second..self.written.end)
                .windows(matched.len())
                .any(|later| later == matched)
    }
}

/// Rust's doc comments are attributes, which the next item would take.
fn check_doc_comment(change: &SpliceTokens<'_>, splice: &TokenSplice) -> Result<(), Refusal> {
    let docs = comments::start_of_doc_comments(change.old, change.removed.start);
    if change.drops_whole() && docs < splice.old.start {
        let help = "delete the comment first, with `replace-comment` and `with: \"\"`";
        return Err(splice.refusal("would hand a doc comment to other code", help));
    }
    Ok(())
}

fn ends_statement(source: &SourceText<'_>, tokens: &Range<usize>) -> bool {
    !tokens.is_empty() && source.raw_before(tokens.end) == b";"
}
