//! Deletes functions, with the comments that belong to them.

use std::ops::Range;

use super::layout::{self, Margin};
use super::refusal::{Refusal, Tried, USE_A_DIFF};
use super::replacement::Replacement;
use super::template::EditTemplate;
use crate::syntax::comments;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::syntax::outline::{Definition, DefinitionRole, Doubt, Outline, Selector};
use crate::text::lines;

/// Deletes each function that is selected. `with` stands once, where the first of them stood.
pub fn replacements(
    outline: &Outline<'_>,
    scope: &Range<usize>,
    selector: &Selector,
    with: &str,
) -> Tried<Vec<Replacement>> {
    let source = &outline.source;
    let mut functions = selector.find_all(outline, scope)?;
    // A call that is picked by its arguments is meant, as in `add_test(NAME slow ...)`.
    let may_be_call = selector.has_parameters() && source.syntax != Syntax::Python;
    functions.retain(|found| {
        found.role == DefinitionRole::Function
            || (found.role == DefinitionRole::Call && may_be_call)
    });
    if functions.is_empty() {
        check_absent(outline, scope, selector)?;
    }

    let mut replacements: Vec<Replacement> = Vec::new();
    for function in &functions {
        let span = whole_span(source, &function.tokens);
        let text = if replacements.is_empty() {
            let margin = Margin::at(source.text, span.start);
            EditTemplate::literal(with).expand(outline, function.tokens.start, &margin, None)
        } else {
            Vec::new()
        };

        let mut replacement = layout::replace_code(source, &span, text).removing(span);
        replacement.doubt = check_certain(source, function).err();
        // Two erased neighbours may both claim the space between them.
        if let Some(previous) = replacements.last() {
            replacement.span.start = replacement.span.start.max(previous.span.end);
        }
        replacements.push(replacement);
    }
    Ok(replacements)
}

fn check_certain(source: &SourceText<'_>, function: &Definition) -> Result<(), Refusal> {
    let reason = match function.doubt {
        None => return Ok(()),
        Some(Doubt::Start) => "cannot tell whether what stands before the function is part of it",
        Some(Doubt::End) => "cannot tell where the function ends",
        Some(Doubt::Entangled) => "cannot take the function out of the code around it",
    };
    Err(Refusal::new(
        source.start_of(function.name.start),
        reason,
        USE_A_DIFF,
    ))
}

/// Refuses to call a function missing where it may be defined in a form that is not known.
pub fn check_absent(
    outline: &Outline<'_>,
    scope: &Range<usize>,
    selector: &Selector,
) -> Result<(), Refusal> {
    let source = &outline.source;
    let is_script = matches!(source.syntax, Syntax::CMake | Syntax::Shell | Syntax::Text);
    if is_script && selector.has_owners() {
        let reason = "cannot check a function's owner in this language";
        return Err(Refusal::new(0, reason, "name the function alone"));
    }

    let may_define = |name: usize| match source.syntax {
        Syntax::Text => true,
        Syntax::Python => source.raw_before(name) == b"def",
        Syntax::Rust => source.raw_before(name) == b"fn" && outline.count_errors() > 0,
        Syntax::CMake => {
            source.raw_before(name) == b"("
                && source
                    .raw_before(name - 1)
                    .eq_ignore_ascii_case(b"function")
        }
        Syntax::JavaScript | Syntax::Kotlin | Syntax::Swift | Syntax::Go => {
            source.raw(name + 1) == b"="
        }
        Syntax::CSharp => source
            .bracketed(name + 1, b"(")
            .is_some_and(|list| source.raw(list.end) == b"="),
        Syntax::C | Syntax::Java | Syntax::Shell => false,
    };
    match selector.find_mention(outline, scope, may_define) {
        Some(name) => {
            let reason = "finds the name, but cannot tell whether a function is defined there";
            Err(Refusal::new(source.start_of(name), reason, USE_A_DIFF))
        }
        None => Ok(()),
    }
}

/// The bytes of a function, with a `;` after it, the comment above it and the one beside its end.
fn whole_span(source: &SourceText<'_>, function: &Range<usize>) -> Range<usize> {
    let mut tokens = function.clone();
    if source.raw(tokens.end) == b";" {
        tokens.end += 1;
    }

    let start = comments::start_of_doc_comments(source, tokens.start);
    let mut span = comments::with_leading_comment(source, start..source.span(&tokens).end);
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
