//! Matches a token pattern at one place, by backtracking within a budget.

use std::ops::Range;

use super::lexer::{Kind, Source};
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
    /// The captures, in the order of the text.
    pub captures: Vec<CapturedRun>,
}

/// The tokens that a `$name` stands for.
#[derive(Clone, Debug)]
pub struct CapturedRun<Name = String> {
    pub name: Name,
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
    source: &'a Source<'a>,
    /// The index of the first token that no match may take.
    end: usize,
    extent: Extent,
    /// The captures of the present attempt. They borrow their names, since most are given up.
    captures: Vec<CapturedRun<&'a str>>,
    steps: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(
        pattern: &'a [PatternElement],
        source: &'a Source<'a>,
        end: usize,
        extent: Extent,
    ) -> Self {
        Self {
            pattern,
            source,
            end,
            extent,
            captures: Vec::new(),
            steps: 0,
        }
    }

    /// The match that starts at the token `start`, if there is one.
    pub fn match_at(&mut self, start: usize) -> Result<Option<TokenMatch>> {
        self.captures.clear();
        let Some(end) = self.match_elements(self.pattern, start)? else {
            return Ok(None);
        };

        let captures = self.captures.iter().map(|run| CapturedRun {
            name: run.name.to_owned(),
            tokens: run.tokens.clone(),
        });
        Ok(Some(TokenMatch {
            tokens: start..end,
            captures: captures.collect(),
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
            self.spend(1)?;
            if let Some(end) = self.match_elements(after, run_end)? {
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
        if let Some(earlier) = self.captures.iter().find(|run| run.name == name) {
            return self.match_repeat(earlier.tokens.clone(), after, start);
        }

        // A capture that starts inside a statement stays inside it.
        let may_span_statements =
            start == 0 || matches!(self.source.raw_before(start), b";" | b"{" | b"}" | b"(");
        let earlier_captures = self.captures.len();

        let mut run_end = start;
        while let Some(next) = self.step_over(run_end) {
            run_end = next;
            self.spend(1)?;
            let tokens = start..run_end;
            self.captures.push(CapturedRun { name, tokens });
            if let Some(end) = self.match_elements(after, run_end)? {
                return Ok(Some(end));
            }

            self.captures.truncate(earlier_captures);
            if !may_span_statements && self.source.raw_before(run_end) == b";" {
                break;
            }
        }
        Ok(None)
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
        self.match_elements(after, end)
    }

    /// The index past one token, or past one pair of brackets with all that it holds.
    fn step_over(&self, at: usize) -> Option<usize> {
        let token = self.source.tokens.get(at)?;
        let last = match token.kind {
            Kind::Open => token.partner?,
            Kind::Close => return None,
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
