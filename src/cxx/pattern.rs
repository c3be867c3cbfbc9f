//! Token patterns: `$name` captures the shortest balanced run, and `...` skips one.

use std::ops::Range;

use super::lexer::{Kind, Language, Source};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// A stretch of a pattern or of its replacement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Capture(String),
    Skip,
}

/// Splits text at its wildcards. `$$` and `\$` are a dollar sign, `\...` is three dots, `${x}` is itself.
pub fn pieces(text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut literal = String::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let name = rest.strip_prefix('$').map_or("", |after| {
            let end = after
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(after.len());
            if after.starts_with(|c: char| c.is_ascii_digit()) {
                ""
            } else {
                &after[..end]
            }
        });
        let escape = [("$$", "$"), ("\\$", "$"), ("\\...", "...")]
            .into_iter()
            .find(|(sign, _)| rest.starts_with(sign));
        let length = if let Some((sign, meaning)) = escape {
            literal.push_str(meaning);
            sign.len()
        } else if !name.is_empty() {
            pieces.extend([
                Piece::Text(std::mem::take(&mut literal)),
                Piece::Capture(name.to_owned()),
            ]);
            name.len() + 1
        } else if rest.starts_with("...") {
            pieces.extend([Piece::Text(std::mem::take(&mut literal)), Piece::Skip]);
            3
        } else {
            literal.push(first);
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    pieces.push(Piece::Text(literal));
    pieces
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Element {
    Token(Vec<u8>),
    Run { name: Option<String> },
}

#[derive(Clone, Debug)]
pub struct Pattern(Vec<Element>);

#[derive(Clone, Debug)]
pub struct Match {
    pub tokens: Range<usize>,
    pub captures: Vec<(String, Range<usize>)>,
}

impl Pattern {
    pub fn new(text: &str, language: Language) -> Result<Self> {
        let pattern = Self::from_pieces(&pieces(text), language);
        let wildcards = pattern
            .0
            .iter()
            .filter(|element| matches!(element, Element::Run { .. }))
            .count();
        if pattern.is_vague() {
            return Err(Diagnostic::invalid(format!("the pattern `{text}` names no code"))
                .help("write at least one token; comments are matched by `replace-comment` and its kin"));
        }
        if wildcards > limits::PATTERN_WILDCARDS {
            let limit = limits::PATTERN_WILDCARDS;
            return Err(Diagnostic::invalid(format!(
                "the pattern has {wildcards} wildcards, over the limit of {limit}"
            ))
            .help("split the edit in two"));
        }
        Ok(pattern)
    }

    /// Wildcards count between tokens only: inside a string or comment they are plain text.
    pub fn from_pieces(pieces: &[Piece], language: Language) -> Self {
        let mut text = String::new();
        let mut wildcards = Vec::new();
        for piece in pieces {
            let start = text.len();
            match piece {
                Piece::Text(literal) => text.push_str(literal),
                Piece::Capture(name) => text.extend(["$", name]),
                Piece::Skip => text.push_str("..."),
            }
            match piece {
                Piece::Text(_) => {}
                Piece::Capture(name) => wildcards.push((start..text.len(), Some(name.clone()))),
                Piece::Skip => wildcards.push((start..text.len(), None)),
            }
        }
        let source = Source::new(text.as_bytes(), language);
        let mut elements = Vec::new();
        let mut covered = 0;
        for (index, token) in source.tokens.iter().enumerate() {
            match wildcards.binary_search_by_key(&token.span.start, |(span, _)| span.start) {
                _ if token.span.start < covered => {}
                Ok(at) => {
                    elements.push(Element::Run {
                        name: wildcards[at].1.clone(),
                    });
                    covered = wildcards[at].0.end;
                }
                Err(_) => elements.push(Element::Token(source.key(index).into_owned())),
            }
        }
        Self(elements)
    }

    /// Whether it has no token of its own, and so would match anything.
    pub fn is_vague(&self) -> bool {
        !self
            .0
            .iter()
            .any(|element| matches!(element, Element::Token(_)))
    }

    pub fn captures(&self, wanted: &str) -> bool {
        self.0
            .iter()
            .any(|element| matches!(element, Element::Run { name: Some(name) } if name == wanted))
    }

    /// Every match in `scope`, from the left, none overlapping.
    pub fn find_all(&self, source: &Source<'_>, scope: &Range<usize>) -> Result<Vec<Match>> {
        let mut search = Search {
            source,
            end: scope.end,
            whole: false,
            captures: Vec::new(),
            steps: 0,
        };
        let mut matches = Vec::new();
        let mut start = scope.start;
        while start < scope.end {
            let Some(mut found) = search.at(&self.0, start)? else {
                start += 1;
                continue;
            };
            if matches!(self.0[0], Element::Run { .. }) {
                // A leading wildcard is as short as any other.
                for later in (start + 1..found.tokens.end).rev() {
                    if let Some(shorter) = search
                        .at(&self.0, later)?
                        .filter(|other| other.tokens.end == found.tokens.end)
                    {
                        found = shorter;
                        break;
                    }
                }
            }
            start = found.tokens.end.max(start + 1);
            matches.push(found);
        }
        Ok(matches)
    }

    /// Whether the pattern covers exactly these tokens.
    pub fn covers(&self, source: &Source<'_>, tokens: &Range<usize>) -> Result<bool> {
        let mut search = Search {
            source,
            end: tokens.end,
            whole: true,
            captures: Vec::new(),
            steps: 0,
        };
        Ok(search.at(&self.0, tokens.start)?.is_some())
    }
}

struct Search<'a> {
    source: &'a Source<'a>,
    end: usize,
    whole: bool,
    captures: Vec<(&'a str, Range<usize>)>,
    steps: usize,
}

impl<'a> Search<'a> {
    fn at(&mut self, elements: &'a [Element], start: usize) -> Result<Option<Match>> {
        self.captures.clear();
        Ok(self.rest(elements, start)?.map(|end| Match {
            tokens: start..end,
            captures: self
                .captures
                .iter()
                .map(|(name, run)| ((*name).to_owned(), run.clone()))
                .collect(),
        }))
    }

    fn rest(&mut self, elements: &'a [Element], mut at: usize) -> Result<Option<usize>> {
        for (index, element) in elements.iter().enumerate() {
            self.spend(1)?;
            match element {
                Element::Token(key) if at < self.end && *self.source.key(at) == key[..] => at += 1,
                Element::Token(_) => return Ok(None),
                Element::Run { name } => {
                    return self.run(name.as_deref(), &elements[index + 1..], at);
                }
            }
        }
        Ok((!self.whole || at == self.end).then_some(at))
    }

    fn run(
        &mut self,
        name: Option<&'a str>,
        after: &'a [Element],
        start: usize,
    ) -> Result<Option<usize>> {
        if let Some((_, earlier)) = self
            .captures
            .iter()
            .find(|(known, _)| Some(*known) == name)
            .cloned()
        {
            let end = start + earlier.len();
            self.spend(earlier.len())?;
            let same = end <= self.end
                && earlier
                    .zip(start..end)
                    .all(|(a, b)| self.source.key(a) == self.source.key(b));
            return if same {
                self.rest(after, end)
            } else {
                Ok(None)
            };
        }
        let kept = self.captures.len();
        // A capture that starts inside a statement stays inside it.
        let may_span = name.is_none()
            || start == 0
            || matches!(self.source.raw(start - 1), b";" | b"{" | b"}" | b"(");
        let mut end = if name.is_some() {
            self.step(start)
        } else {
            Some(start)
        };
        while let Some(at) = end {
            self.spend(1)?;
            self.captures.extend(name.map(|name| (name, start..at)));
            if let Some(found) = self.rest(after, at)? {
                return Ok(Some(found));
            }
            self.captures.truncate(kept);
            end = self
                .step(at)
                .filter(|_| may_span || self.source.raw(at - 1) != b";");
        }
        Ok(None)
    }

    /// Past one token, or one pair of brackets with all that it holds.
    fn step(&self, at: usize) -> Option<usize> {
        let token = self.source.tokens.get(at)?;
        let last = match token.kind {
            Kind::Open => token.partner?,
            Kind::Close => return None,
            _ => at,
        };
        (last < self.end).then_some(last + 1)
    }

    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps <= limits::PATTERN_STEPS + self.end {
            return Ok(());
        }
        Err(Diagnostic::invalid(format!(
            "the pattern takes more than the limit of {} steps to match",
            limits::PATTERN_STEPS
        ))
        .help("narrow it with `within`, or put tokens between its wildcards"))
    }
}
