//! Refuses a match whose wildcards have run further than its pattern shows.

use std::ops::Range;

use super::operation::EditOperation;
use super::refusal::Refusal;
use super::replacement::Replacement;
use crate::syntax::lexer::Syntax;
use crate::syntax::matcher::TokenMatch;
use crate::syntax::outline::Outline;
use crate::syntax::pattern::Pattern;
use crate::syntax::{conditionals, controls};
use crate::text::encoding;

const MATCH_LESS: &str = "match less, or make one edit for each part";

/// A match, and the pattern that made it.
pub struct Reach<'a> {
    pub outline: &'a Outline<'a>,
    pub pattern: &'a Pattern,
    pub found: &'a TokenMatch,
    /// The captures that the edit writes where only one statement can stand.
    pub lone_statements: &'a [String],
}

impl Reach<'_> {
    pub fn check(
        &self,
        operation: EditOperation,
        replacement: &Replacement,
    ) -> Result<(), Refusal> {
        self.check_lone_statements()?;
        // What is inserted before a match does not depend on where that ends.
        if operation == EditOperation::InsertBefore {
            return Ok(());
        }
        if let Some(token) = self.token_outside_block() {
            return Err(self.refusal(token, "matches across the end of a block"));
        }
        if operation == EditOperation::InsertAfter {
            return Ok(());
        }

        let source = &self.outline.source;
        let tokens = &self.found.tokens;
        if let Some(hash) = source.directive_of(tokens.start)
            && hash < tokens.start
            && source.directive_of(tokens.end - 1) != Some(hash)
            && !self.found.wildcards.is_empty()
        {
            return Err(self.refusal(tokens.start, "matches across the end of a directive"));
        }

        let is_removed = |token: usize| {
            let offset = source.start_of(token);
            replacement
                .removed
                .iter()
                .any(|bytes| bytes.contains(&offset))
        };
        for run in &self.found.wildcards {
            let mut cut = conditionals::unmatched(source, &run.tokens).into_iter();
            if let Some(hash) = cut.find(|hash| is_removed(*hash)) {
                return Err(self.refusal(
                    hash,
                    "would remove a part of an `#if` that it does not name",
                ));
            }
            if let Some(name) = self
                .other_function_in(&run.tokens)
                .filter(|name| is_removed(*name))
            {
                let title = encoding::lossy(source.raw(name));
                return Err(self.refusal(
                    name,
                    &format!("would remove `{title}`, which it does not name"),
                ));
            }
        }
        Ok(())
    }

    fn check_lone_statements(&self) -> Result<(), Refusal> {
        let Outline { source, lines, .. } = self.outline;
        for name in self.lone_statements {
            let Some(tokens) = self.found.capture(name) else {
                continue;
            };
            let are_several = match source.syntax {
                Syntax::Python => !lines.starting_inside(tokens).is_empty(),
                _ => controls::are_several_statements(source, tokens),
            };
            if are_several {
                let reason = format!("would put the statements of `${name}` where only one fits");
                let help = "give the capture a block of its own in `with`";
                return Err(Refusal::new(source.start_of(tokens.start), reason, help));
            }
        }
        Ok(())
    }

    /// A token of Python that lies outside the block in which the match, or a wildcard, starts.
    fn token_outside_block(&self) -> Option<usize> {
        let Outline { source, lines, .. } = self.outline;
        let tokens = &self.found.tokens;

        let depth = lines.depth_at(tokens.start);
        let mut inner = lines.starting_inside(tokens).iter();
        if let Some(line) = inner.find(|line| line.depth < depth) {
            return Some(line.tokens.start);
        }
        for run in &self.found.wildcards {
            let own_depth = lines.depth_at(run.tokens.start);
            for line in lines.starting_inside(&run.tokens) {
                // `...` may pass over the further clauses of the statement that is matched.
                let is_skipped_clause = run.name.is_none() && line.is_clause(source);
                if line.depth < own_depth && !is_skipped_clause {
                    return Some(line.tokens.start);
                }
            }
        }
        self.pattern.misplaced_token(self.found, lines)
    }

    /// The name of a function among these tokens that stands beside the one in which the match
    /// starts.
    fn other_function_in(&self, tokens: &Range<usize>) -> Option<usize> {
        let start = self.found.tokens.start;
        let own = self
            .outline
            .functions()
            .filter(|it| it.tokens.contains(&start))
            .last()?;
        let mut names = self.outline.functions().map(|other| other.name.start);
        names.find(|name| *name >= own.tokens.end && tokens.contains(name))
    }

    fn refusal(&self, token: usize, reason: &str) -> Refusal {
        Refusal::new(self.outline.source.start_of(token), reason, MATCH_LESS)
    }
}
