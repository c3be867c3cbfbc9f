//! Token patterns: `$name` captures the shortest balanced run, and `...` skips one.

use std::ops::Range;

use super::lexer::{Language, SourceText, Syntax};
use super::logical_lines::LogicalLines;
use super::matcher::{Extent, Matcher, PatternElement, TokenMatch};
use super::statements;
use super::wildcards::{self, PatternPiece};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// A list of tokens and wildcards, which matches code however it is formatted.
#[derive(Clone, Debug)]
pub struct Pattern {
    elements: Vec<PatternElement>,
    /// The elements that start a line, if the pattern is Python that shows blocks by indenting.
    indented: Vec<IndentedElement>,
    /// Whether a wildcard at the end takes all of the value or the block that it starts.
    is_open_ended: bool,
}

#[derive(Clone, Debug)]
struct IndentedElement {
    index: usize,
    /// The number of the pattern's blocks that hold the element.
    depth: usize,
}

/// A wildcard, and its bytes in the text of its pattern.
struct WildcardSpan {
    span: Range<usize>,
    element: PatternElement,
}

impl Pattern {
    /// Reads a pattern, and refuses one that names no code or has too many wildcards.
    pub fn new(text: &str, syntax: Syntax) -> Result<Self> {
        let mut pattern = Self::from_pieces(&wildcards::split(text), syntax);
        pattern.is_open_ended = pattern
            .elements
            .last()
            .is_some_and(PatternElement::is_wildcard);
        if pattern.is_vague() {
            let message = format!("the pattern `{text}` names no code");
            return Err(Diagnostic::invalid(message).help(
                "write at least one token; comments are matched by `replace-comment` and its kin",
            ));
        }

        let limit = limits::PATTERN_WILDCARDS;
        let count = pattern
            .elements
            .iter()
            .filter(|element| element.is_wildcard())
            .count();
        if count > limit {
            let message = format!("the pattern has {count} wildcards, over the limit of {limit}");
            return Err(Diagnostic::invalid(message).help("split the edit in two"));
        }
        Ok(pattern)
    }

    /// Makes a pattern without checking it. Wildcards count between tokens only: inside a string or
    /// a comment they are plain text.
    pub fn from_pieces(pieces: &[PatternPiece], syntax: Syntax) -> Self {
        let mut text = String::new();
        let mut wildcards = Vec::new();
        for piece in pieces {
            let start = text.len();
            piece.write_to(&mut text);
            let element = match piece {
                PatternPiece::Text(_) => continue,
                PatternPiece::Capture(name) => PatternElement::Capture(name.clone()),
                PatternPiece::Skip => PatternElement::Skip,
            };
            let span = start..text.len();
            wildcards.push(WildcardSpan { span, element });
        }

        Self::from_source(&SourceText::new(text.as_bytes(), syntax), &wildcards)
    }

    /// Takes the tokens of a pattern's text, with each wildcard in the place of those that spell
    /// it.
    fn from_source(source: &SourceText<'_>, wildcards: &[WildcardSpan]) -> Self {
        let lines = LogicalLines::new(source);
        let shows_blocks = lines.shows_blocks();
        let mut elements = Vec::new();
        let mut indented = Vec::new();
        let mut wildcard_end = 0;

        for (index, token) in source.tokens.iter().enumerate() {
            if token.span.start < wildcard_end {
                continue;
            }
            if shows_blocks && token.starts_statement {
                indented.push(IndentedElement {
                    index: elements.len(),
                    depth: lines.depth_at(index),
                });
            }
            match wildcards.binary_search_by_key(&token.span.start, |found| found.span.start) {
                Ok(found) => {
                    elements.push(wildcards[found].element.clone());
                    wildcard_end = wildcards[found].span.end;
                }
                Err(_) => elements.push(PatternElement::Token(source.key(index).into_owned())),
            }
        }
        Self {
            elements,
            indented,
            is_open_ended: false,
        }
    }

    /// Makes a wildcard at the end as short as any other.
    pub fn close_end(&mut self) {
        self.is_open_ended = false;
    }

    /// The tokens that the pattern spells out.
    pub fn tokens(&self) -> impl Iterator<Item = &[u8]> {
        self.elements.iter().filter_map(|element| match element {
            PatternElement::Token(key) => Some(&key[..]),
            _ => None,
        })
    }

    /// The first matched token that stands in another block than the pattern's indentation shows.
    pub fn misplaced_token(&self, found: &TokenMatch, lines: &LogicalLines) -> Option<usize> {
        let base = lines.depth_at(found.tokens.start);
        let mut runs = found.wildcards.iter();
        let mut at = found.tokens.start;

        for (index, element) in self.elements.iter().enumerate() {
            let end = if element.is_wildcard() {
                runs.next()?.tokens.end
            } else {
                at + 1
            };
            if let Some(shown) = self.indented.iter().find(|shown| shown.index == index)
                && at < end
                && lines.depth_at(at) != base + shown.depth
            {
                return Some(at);
            }
            at = end;
        }
        None
    }

    /// Whether the pattern has no token of its own, and so would match anything.
    pub fn is_vague(&self) -> bool {
        self.elements.iter().all(PatternElement::is_wildcard)
    }

    /// Whether the pattern has a `$name` of this name.
    pub fn captures(&self, wanted: &str) -> bool {
        self.elements
            .iter()
            .any(|element| matches!(element, PatternElement::Capture(name) if name == wanted))
    }

    /// Every match in `scope`, from the left, none overlapping.
    pub fn find_all(
        &self,
        source: &SourceText<'_>,
        scope: &Range<usize>,
    ) -> Result<Vec<TokenMatch>> {
        let mut matcher = Matcher::new(&self.elements, source, scope.end, Extent::Prefix);
        let mut matches = Vec::new();

        let mut start = scope.start;
        while start < scope.end {
            let Some(mut found) = matcher.match_at(start)? else {
                start += 1;
                continue;
            };
            // A leading wildcard is as short as any other.
            if self.elements[0].is_wildcard() {
                found = matcher.with_latest_start(found)?;
            }
            if self.is_open_ended {
                extend_last_wildcard(source, &mut found, scope.end);
            }
            start = found.tokens.end.max(start + 1);
            matches.push(found);
        }
        Ok(matches)
    }

    /// Whether the pattern covers exactly these tokens.
    pub fn covers(&self, source: &SourceText<'_>, tokens: &Range<usize>) -> Result<bool> {
        let mut matcher = Matcher::new(&self.elements, source, tokens.end, Extent::Whole);
        Ok(matcher.match_at(tokens.start)?.is_some())
    }
}

/// Lets the wildcard that ends a match take all of a value, as in `x = $v`, or of a Python block.
/// The shortest run would be one token, since nothing has to match after it.
fn extend_last_wildcard(source: &SourceText<'_>, found: &mut TokenMatch, limit: usize) {
    let Some(last) = found.wildcards.last_mut() else {
        return;
    };
    let start = last.tokens.start;
    let is_python = source.syntax == Syntax::Python;
    let has_expressions = is_python || source.syntax.language() == Language::C;

    let end = if has_expressions && statements::introduces_value(source.raw_before(start)) {
        statements::end_of_expression(source, start)
    } else if is_python && source.raw_before(start) == b":" {
        let lines = LogicalLines::new(source);
        let header = lines.index_at(start - 1);
        let line = &lines.lines[header];
        if line.tokens.end != start && line.inline_body(source) != Some(start) {
            return;
        }
        lines.end_of_block(header)
    } else {
        return;
    };

    if last.tokens.end < end && end <= limit {
        last.tokens.end = end;
        found.tokens.end = end;
    }
}
