//! Matches a token pattern at one place, by backtracking within a budget.

use std::ops::Range;

use super::lexer::{SourceText, Syntax, TokenKind};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// A token or a wildcard of a pattern.
#[derive(Clone, Debug)]
pub enum PatternElement {
    /// One token, given by its key.
    Token(Vec<u8>),
    /// `$name`: a balanced run of at least one token, and the same run wherever the name recurs.
    Capture(String),
    /// `...`: a balanced run, which may be empty.
    Skip,
}

impl PatternElement {
    pub fn is_wildcard(&self) -> bool {
        !matches!(self, Self::Token(_))
    }
}

/// The tokens that a pattern matched.
#[derive(Clone, Debug)]
pub struct TokenMatch {
    pub tokens: Range<usize>,
    /// What each wildcard stands for, in the order of the text.
    pub wildcards: Vec<WildcardRun>,
}

impl TokenMatch {
    /// The tokens that a `$name` stands for, where it first occurs.
    pub fn capture(&self, name: &str) -> Option<&Range<usize>> {
        let mut runs = self.wildcards.iter();
        let run = runs.find(|run| run.name.as_deref() == Some(name))?;
        Some(&run.tokens)
    }
}

/// The tokens that a wildcard stands for.
#[derive(Clone, Debug)]
pub struct WildcardRun<Name = String> {
    /// The name of a capture, where it first occurs.
    pub name: Option<Name>,
    pub tokens: Range<usize>,
}

/// How much of the remaining tokens a match must take.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Prefix,
    Whole,
}

/// The state of one search. All of its attempts share one budget of steps.
pub struct Matcher<'a> {
    pattern: &'a [PatternElement],
    source: &'a SourceText<'a>,
    /// The index of the first token that no match may take.
    end: usize,
    extent: Extent,
    /// The wildcards of the present attempt. They borrow their names, since most are given up.
    runs: Vec<WildcardRun<&'a str>>,
    steps: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(
        pattern: &'a [PatternElement],
        source: &'a SourceText<'a>,
        end: usize,
        extent: Extent,
    ) -> Self {
        Self {
            pattern,
            source,
            end,
            extent,
            runs: Vec::new(),
            steps: 0,
        }
    }

    /// The match that starts at the token `start`, if there is one.
    pub fn match_at(&mut self, start: usize) -> Result<Option<TokenMatch>> {
        self.runs.clear();
        let Some(end) = self.match_elements(self.pattern, start)? else {
            return Ok(None);
        };

        let wildcards = self.runs.iter().map(|run| WildcardRun {
            name: run.name.map(str::to_owned),
            tokens: run.tokens.clone(),
        });
        Ok(Some(TokenMatch {
            tokens: start..end,
            wildcards: wildcards.collect(),
        }))
    }

    /// The shortest match that ends where `found` does.
    pub fn with_latest_start(&mut self, found: TokenMatch) -> Result<TokenMatch> {
        for start in (found.tokens.start + 1..found.tokens.end).rev() {
            if let Some(shorter) = self.match_at(start)?
                && shorter.tokens.end == found.tokens.end
            {
                return Ok(shorter);
            }
        }
        Ok(found)
    }

    /// Matches the last elements of the pattern from `start`, and returns where the match ends.
    fn match_elements(
        &mut self,
        elements: &'a [PatternElement],
        start: usize,
    ) -> Result<Option<usize>> {
        let mut at = start;
        for (index, element) in elements.iter().enumerate() {
            self.spend(1)?;
            let after = &elements[index + 1..];
            match element {
                PatternElement::Token(key) => {
                    if at >= self.end || *self.source.key(at) != key[..] {
                        return Ok(None);
                    }
                    at += 1;
                }
                PatternElement::Capture(name) => return self.match_capture(name, after, at),
                PatternElement::Skip => return self.match_skip(after, at),
            }
        }

        let is_complete = self.extent == Extent::Prefix || at == self.end;
        Ok(is_complete.then_some(at))
    }

    /// Skips ever longer runs, until the elements `after` match.
    fn match_skip(&mut self, after: &'a [PatternElement], start: usize) -> Result<Option<usize>> {
        let mut next = Some(start);
        while let Some(run_end) = next {
            if let Some(end) = self.match_after_run(None, start..run_end, after)? {
                return Ok(Some(end));
            }
            next = self.step_over(run_end);
        }
        Ok(None)
    }

    /// Captures ever longer runs, until the elements `after` match.
    fn match_capture(
        &mut self,
        name: &'a str,
        after: &'a [PatternElement],
        start: usize,
    ) -> Result<Option<usize>> {
        if let Some(earlier) = self.runs.iter().find(|run| run.name == Some(name)) {
            return self.match_repeat(earlier.tokens.clone(), after, start);
        }

        // A capture that starts inside a statement stays inside it.
        let may_span_statements = start == 0
            || matches!(self.source.raw_before(start), b";" | b"{" | b"}" | b"(")
            || self.starts_python_statement(start)
            || (self.source.syntax == Syntax::Python && self.source.raw_before(start) == b":");

        let mut run_end = start;
        while let Some(next) = self.step_over(run_end) {
            run_end = next;
            if let Some(end) = self.match_after_run(Some(name), start..run_end, after)? {
                return Ok(Some(end));
            }

            let ends_statement =
                self.source.raw_before(run_end) == b";" || self.starts_python_statement(run_end);
            if ends_statement && !may_span_statements {
                break;
            }
        }
        Ok(None)
    }

    fn starts_python_statement(&self, at: usize) -> bool {
        let token = self.source.tokens.get(at);
        token.is_some_and(|token| token.starts_statement)
    }

    /// Lets a wildcard stand for these tokens, if the elements `after` then match.
    fn match_after_run(
        &mut self,
        name: Option<&'a str>,
        tokens: Range<usize>,
        after: &'a [PatternElement],
    ) -> Result<Option<usize>> {
        self.spend(1)?;
        if self.splits_argument(&tokens) {
            return Ok(None);
        }
        let earlier_runs = self.runs.len();
        let run_end = tokens.end;
        self.runs.push(WildcardRun { name, tokens });

        let end = self.match_elements(after, run_end)?;
        if end.is_none() {
            self.runs.truncate(earlier_runs);
        }
        Ok(end)
    }

    /// Whether a run would start within an argument of CMake, so that `a ...` matched `a-static`.
    fn splits_argument(&self, run: &Range<usize>) -> bool {
        let source = self.source;
        source.syntax == Syntax::CMake
            && !run.is_empty()
            && source.gap_before(run.start).is_empty()
            && source.kind(run.start.wrapping_sub(1)) == Some(TokenKind::Word)
            && source.kind(run.start) == Some(TokenKind::Sign)
    }

    /// Matches the tokens of an earlier capture again, and then the elements `after`.
    fn match_repeat(
        &mut self,
        earlier: Range<usize>,
        after: &'a [PatternElement],
        start: usize,
    ) -> Result<Option<usize>> {
        self.spend(earlier.len())?;

        let end = start + earlier.len();
        let mut pairs = earlier.zip(start..end);
        if end > self.end || pairs.any(|(a, b)| self.source.key(a) != self.source.key(b)) {
            return Ok(None);
        }
        self.match_after_run(None, start..end, after)
    }

    /// The index past one token, or past one pair of brackets with all that it holds.
    fn step_over(&self, at: usize) -> Option<usize> {
        let token = self.source.tokens.get(at)?;
        let last = match token.kind {
            TokenKind::Open => token.partner?,
            TokenKind::Close => return None,
            _ => at,
        };
        (last < self.end).then_some(last + 1)
    }

    /// Counts work against the budget, which has a step for each token so that no file is too long.
    fn spend(&mut self, steps: usize) -> Result<()> {
        let limit = limits::PATTERN_STEPS;
        self.steps += steps;
        if self.steps <= limit + self.end {
            return Ok(());
        }

        let message = format!("the pattern takes more than the limit of {limit} steps to match");
        Err(Diagnostic::invalid(message)
            .help("narrow it with `within`, or put tokens between its wildcards"))
    }
}
