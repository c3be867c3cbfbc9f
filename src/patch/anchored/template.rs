//! Writes out an edit's `with`: indented like its place, and with its captures filled in.

use std::ops::Range;

use super::layout::{self, Margin};
use super::python_layout;
use crate::syntax::controls;
use crate::syntax::lexer::{Language, SourceText, Syntax};
use crate::syntax::matcher::TokenMatch;
use crate::syntax::outline::Outline;
use crate::syntax::wildcards::{self, PatternPiece};
use crate::text::{encoding, lines};

/// The text that an edit writes.
pub struct EditTemplate {
    pub pieces: Vec<PatternPiece>,
    /// The pieces as one text, with `$name` for each capture.
    text: String,
}

impl EditTemplate {
    /// Reads a text in which `$name` is a capture.
    pub fn new(with: &str) -> Self {
        let pieces = wildcards::split_replacement(with);
        let mut text = String::new();
        for piece in &pieces {
            piece.write_to(&mut text);
        }
        Self { pieces, text }
    }

    /// Reads a text that has neither captures nor escapes.
    pub fn literal(with: &str) -> Self {
        Self {
            pieces: vec![PatternPiece::Text(with.to_owned())],
            text: with.to_owned(),
        }
    }

    pub fn lex(&self, syntax: Syntax) -> Outline<'_> {
        Outline::new(self.text.as_bytes(), syntax)
    }

    /// Whether the text's first line brings an indentation of its own.
    pub fn is_indented(&self) -> bool {
        self.text.starts_with([' ', '\t'])
    }

    /// The names of the captures that the text uses.
    pub fn captures(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            PatternPiece::Capture(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The names of the captures that stand where only one statement can: under an `if` without
    /// braces, or after the colon of a one-line statement of Python.
    pub fn lone_statements(&self, syntax: Syntax) -> Vec<String> {
        let Outline { source, lines, .. } = &self.lex(syntax);
        let mut bodies: Vec<usize> = lines
            .lines
            .iter()
            .filter_map(|line| line.inline_body(source))
            .collect();
        if controls::has_optional_braces(syntax) {
            let all = source
                .all_tokens()
                .filter_map(|at| controls::at(source, at));
            bodies.extend(all.map(|control| control.body.start));
        }

        bodies.retain(|first| source.raw(*first) == b"$");
        bodies
            .iter()
            .map(|first| encoding::lossy(source.raw(first + 1)).into_owned())
            .collect()
    }

    /// The text to write before the token `position`, or in its place.
    pub fn expand(
        &self,
        outline: &Outline<'_>,
        position: usize,
        margin: &Margin<'_>,
        found: Option<&TokenMatch>,
    ) -> Vec<u8> {
        let verbatim = self.verbatim_ranges(outline, position);
        let mut writer = Writer {
            outline,
            margin,
            code: Vec::new(),
            is_in_directive: false,
        };

        let mut offset = 0;
        for piece in &self.pieces {
            let mut spelling = String::new();
            piece.write_to(&mut spelling);

            if let PatternPiece::Capture(name) = piece
                && let Some(tokens) = found.and_then(|found| found.capture(name))
            {
                writer.write_capture(tokens);
            } else {
                let is_verbatim =
                    |at: usize| verbatim.iter().any(|range| range.contains(&(offset + at)));
                writer.write_text(&margin.fit(&spelling, is_verbatim));
            }
            offset += spelling.len();
        }
        writer.code
    }

    /// The literals of the text whose value an indentation would change.
    fn verbatim_ranges(&self, outline: &Outline<'_>, position: usize) -> Vec<Range<usize>> {
        let syntax = outline.source.syntax;
        let own = self.lex(syntax);

        let is_verbatim = |literal: &&Range<usize>| match syntax {
            // These take the indentation of a text block off again.
            Syntax::CSharp | Syntax::Java | Syntax::Swift => {
                !own.source.text[literal.start..].starts_with(b"\"\"\"")
            }
            // So does whatever shows a docstring.
            Syntax::Python => !python_layout::is_docstring(&own, literal, outline, position),
            _ => true,
        };
        own.source
            .literals
            .iter()
            .filter(is_verbatim)
            .cloned()
            .collect()
    }
}

struct Writer<'a> {
    outline: &'a Outline<'a>,
    margin: &'a Margin<'a>,
    code: Vec<u8>,
    /// Whether the code ends in a captured directive, which nothing may follow on its line.
    is_in_directive: bool,
}

impl Writer<'_> {
    fn write_text(&mut self, text: &[u8]) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.is_in_directive) && !lines::ends_its_line(text, 0) {
            self.code.extend(self.margin.line_break());
            self.code.extend_from_slice(text.trim_ascii_start());
            return;
        }

        // In `-$x` a capture's own `-` must not make a `--`. Words may be meant to join.
        let syntax = self.outline.source.syntax;
        if syntax.language() == Language::C
            && let Some(&last) = self.code.last()
            && layout::would_make_one_sign(last, text[0], syntax)
        {
            self.code.push(b' ');
        }
        self.code.extend_from_slice(text);
    }

    fn write_capture(&mut self, tokens: &Range<usize>) {
        let source = &self.outline.source;
        if source.syntax == Syntax::Python {
            let indentation = self.indentation_of_last_line();
            let moved = python_layout::reindent_capture(self.outline, tokens, &indentation);
            self.code.extend(moved);
            return;
        }

        let is_mid_line = !lines::starts_its_line(&self.code, self.code.len());
        if source.directive_name(tokens.start).is_some() && is_mid_line {
            self.code.truncate(self.code.trim_ascii_end().len());
            self.code.extend_from_slice(self.margin.line_end.as_bytes());
            self.code.extend_from_slice(lines::indentation(
                source.text,
                source.start_of(tokens.start),
            ));
            self.is_in_directive = false;
        }
        self.write_text(&source.text[source.span(tokens)]);
        self.is_in_directive = ends_with_directive(source, tokens);
    }

    fn indentation_of_last_line(&self) -> Vec<u8> {
        let own = lines::indentation(&self.code, self.code.len());
        if self.code.contains(&b'\n') {
            return own.to_vec();
        }
        [self.margin.indentation, own].concat()
    }
}

/// Whether the last of these tokens ends a directive that starts among them.
fn ends_with_directive(source: &SourceText<'_>, tokens: &Range<usize>) -> bool {
    let hash = source.directive_of(tokens.end - 1);
    hash.is_some_and(|hash| hash >= tokens.start) && source.directive_of(tokens.end) != hash
}
