//! A file before and after an edit, and the way from a place in one to the same place in the other.

use std::ops::Range;

use crate::patch::anchored::refusal::Refusal;
use crate::patch::anchored::replacement::Replacement;
use crate::syntax::outline::Outline;

/// Bytes and tokens are "kept" if they lie outside every splice, and else "removed" or "written".
pub struct Comparison<'a> {
    pub old: &'a Outline<'a>,
    pub new: &'a Outline<'a>,
    /// There is at least one, and they are in order.
    pub splices: Vec<TokenSplice>,
}

/// One place at which the texts differ.
pub struct TokenSplice {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// The old bytes that the edit's subject names.
    pub matched: Range<usize>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Outline<'a>, new: &'a Outline<'a>, replacements: &[Replacement]) -> Self {
        let mut splices: Vec<TokenSplice> = Vec::new();
        for replacement in replacements {
            let start = match splices.last() {
                Some(previous) => previous.new.end + (replacement.span.start - previous.old.end),
                None => replacement.span.start,
            };
            splices.push(TokenSplice {
                old: replacement.span.clone(),
                new: start..start + replacement.text.len(),
                matched: replacement.matched.clone(),
            });
        }
        Self { old, new, splices }
    }

    /// The new offset of a byte that is kept.
    pub fn offset(&self, old: usize) -> Option<usize> {
        let before = self.splices.partition_point(|splice| splice.old.end <= old);
        if self
            .splices
            .get(before)
            .is_some_and(|next| next.old.start <= old)
        {
            return None;
        }
        Some(match before.checked_sub(1) {
            Some(last) => self.splices[last].new.end + (old - self.splices[last].old.end),
            None => old,
        })
    }

    /// The new index of a token that is kept.
    pub fn token(&self, old: usize) -> Option<usize> {
        let offset = self.offset(self.old.source.tokens.get(old)?.span.start)?;
        let tokens = &self.new.source.tokens;
        let index = tokens.partition_point(|token| token.span.end <= offset);
        (index < tokens.len()).then_some(index)
    }

    /// The splice that wrote a token of the new text.
    pub fn writer(&self, new: usize) -> Option<&TokenSplice> {
        let offset = self.new.source.start_of(new);
        let index = self
            .splices
            .partition_point(|splice| splice.new.end <= offset);
        self.splices
            .get(index)
            .filter(|splice| splice.new.start <= offset)
    }

    /// Whether a splice removes any of these old bytes, or inserts between two of them.
    pub fn touches(&self, bytes: &Range<usize>) -> bool {
        let index = self
            .splices
            .partition_point(|splice| splice.old.end <= bytes.start);
        self.splices
            .get(index)
            .is_some_and(|splice| splice.old.start < bytes.end)
    }

    pub fn removed_tokens(&self, splice: &TokenSplice) -> Range<usize> {
        self.old.source.tokens_in(&splice.old)
    }

    pub fn written_tokens(&self, splice: &TokenSplice) -> Range<usize> {
        self.new.source.tokens_in(&splice.new)
    }

    /// A refusal at the first match.
    pub fn refusal(&self, reason: &str, help: &'static str) -> Refusal {
        self.splices[0].refusal(reason, help)
    }

    /// A refusal at a token of the old text.
    pub fn refusal_at(&self, token: usize, reason: &str, help: &'static str) -> Refusal {
        Refusal::new(self.old.source.start_of(token), reason, help)
    }
}

impl TokenSplice {
    pub fn refusal(&self, reason: &str, help: &'static str) -> Refusal {
        Refusal::new(self.matched.start, reason, help)
    }
}
