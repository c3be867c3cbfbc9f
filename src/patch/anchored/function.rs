//! Deletes functions, with the comments that belong to them.

use std::ops::Range;

use super::layout;
use super::replacement::Replacement;
use crate::cxx::comments;
use crate::cxx::lexer::Source;
use crate::text::lines;

/// Deletes each of the functions. `with` stands once, where the first of them stood.
pub fn replacements(
    source: &Source<'_>,
    functions: &[Range<usize>],
    with: &str,
) -> Vec<Replacement> {
    let mut replacements: Vec<Replacement> = Vec::new();
    for tokens in functions {
        let span = whole_span(source, tokens);
        let text = if replacements.is_empty() {
            layout::fitted(source.text, span.start, with)
        } else {
            Vec::new()
        };

        let mut replacement = layout::replace_code(source, &span, text).removing(span);
        // Two erased neighbours may both claim the space between them.
        if let Some(previous) = replacements.last() {
            replacement.span.start = replacement.span.start.max(previous.span.end);
        }
        replacements.push(replacement);
    }
    replacements
}

/// The bytes of a function, with a `;` after it, the comment above it and the one beside its end.
fn whole_span(source: &Source<'_>, function: &Range<usize>) -> Range<usize> {
    let mut tokens = function.clone();
    if source.raw(tokens.end) == b";" {
        tokens.end += 1;
    }

    let mut span = comments::with_leading_comment(source, source.span(&tokens));
    if let Some(comment) = source
        .comments
        .iter()
        .find(|comment| comment.start >= span.end)
        && source.text[span.end..comment.start]
            .iter()
            .all(|byte| *byte == b' ')
        && lines::ends_its_line(source.text, comment.end)
    {
        span.end = comment.end;
    }
    span
}
