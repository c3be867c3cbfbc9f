//! The part of a file to which an edit is confined.

use std::ops::Range;

use super::pairing::Pairing;
use super::refusal::{Checks, Refusal, USE_A_DIFF};
use super::{function, nearest};
use crate::diagnostic::{Diagnostic, Result};
use crate::syntax::comments;
use crate::syntax::lexer::SourceText;
use crate::syntax::outline::{Definition, Doubt, Outline, Selector};
use crate::text::lines;
use crate::tree::TreePath;

/// A whole file, or one function.
#[derive(Clone)]
pub struct SearchArea {
    pub tokens: Range<usize>,
    /// The bytes in which comments are searched. A function's leading comment is among them.
    pub bytes: Range<usize>,
    /// The first token of the decorators or attributes that stand above `tokens`.
    decorated_start: usize,
}

/// What the search for a scope comes to.
pub enum Lookup {
    Found(SearchArea),
    Missing(Diagnostic),
    Ambiguous(Diagnostic),
    Refused(Diagnostic),
}

impl SearchArea {
    /// The function that `within` names, or else the whole file.
    pub fn find(
        path: &TreePath,
        outline: &Outline<'_>,
        within: Option<&str>,
        pairing: Pairing,
        checks: Checks,
    ) -> Result<Lookup> {
        let source = &outline.source;
        let Some(name) = within else {
            return Ok(Lookup::Found(Self {
                tokens: source.all_tokens(),
                bytes: 0..source.text.len(),
                decorated_start: 0,
            }));
        };

        let selector = Selector::new(name, source.syntax)?;
        let refused = |refusal: Refusal| {
            let place = nearest::quote_line(path, source.text, refusal.offset);
            let problem = Diagnostic::finding(format!("`within: {name}` {}", refusal.reason));
            Lookup::Refused(
                problem
                    .note(format!("refused for {place}"))
                    .help(refusal.help),
            )
        };

        Ok(
            match selector.find_all(outline, &source.all_tokens())?.as_slice() {
                [only] if pairing != Pairing::Alone => Lookup::Found(Self::of(
                    source,
                    up_to_next_function(outline, only),
                    only.tokens.start,
                )),
                [only] if only.doubt == Some(Doubt::End) && checks == Checks::Made => {
                    let offset = source.start_of(only.name.start);
                    refused(Refusal::new(
                        offset,
                        "cannot tell where the function ends",
                        USE_A_DIFF,
                    ))
                }
                [only] => Lookup::Found(Self::of(source, only.undecorated(), only.tokens.start)),
                [] => match function::check_absent(outline, &source.all_tokens(), &selector) {
                    Err(refusal) => refused(refusal),
                    Ok(()) => Lookup::Missing(
                        Diagnostic::finding(format!(
                            "`within: {name}` matches no function in {path}"
                        ))
                        .notes(nearest::to_function(path, outline, &selector))
                        .help("check the function's name and parameters"),
                    ),
                },
                several => Lookup::Ambiguous(ambiguous(path, source, name, several)),
            },
        )
    }

    fn of(source: &SourceText<'_>, tokens: Range<usize>, decorated_start: usize) -> Self {
        Self {
            bytes: comments::with_leading_comment(source, source.span(&tokens)),
            tokens,
            decorated_start,
        }
    }

    pub fn with_decorators(&self, source: &SourceText<'_>) -> Self {
        if self.decorated_start == self.tokens.start {
            return self.clone();
        }
        Self::of(
            source,
            self.decorated_start..self.tokens.end,
            self.decorated_start,
        )
    }

    /// The same bytes, in another lexing of the text.
    pub fn in_source(&self, source: &SourceText<'_>) -> Self {
        let tokens = source.tokens_in(&self.bytes);
        Self {
            decorated_start: tokens.start,
            tokens,
            bytes: self.bytes.clone(),
        }
    }
}

/// A function's tokens while an earlier edit has left a bracket or an `#if` open in it. They end,
/// at the latest, where a function starts that is indented no further.
fn up_to_next_function(outline: &Outline<'_>, own: &Definition) -> Range<usize> {
    let source = &outline.source;
    let indentation = |function: &Definition| {
        lines::indentation(source.text, source.start_of(function.tokens.start)).len()
    };
    let is_next = |other: &&Definition| {
        other.tokens.start > own.name.start && indentation(other) <= indentation(own)
    };

    let next = outline.functions().find(is_next);
    own.signature_start..next.map_or(own.tokens.end, |next| next.tokens.start.min(own.tokens.end))
}

fn ambiguous(
    path: &TreePath,
    source: &SourceText<'_>,
    name: &str,
    found: &[Definition],
) -> Diagnostic {
    let starts = found
        .iter()
        .map(|function| source.start_of(function.signature_start));
    Diagnostic::finding(format!(
        "`within: {name}` matches {} functions",
        found.len()
    ))
    .note(nearest::found_at(path, source.text, starts))
    .help("pick one by its class or parameters, as in `name(const Grid& ...)`")
}
