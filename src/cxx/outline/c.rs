//! Tells where the definition of a C or C++ function starts and ends, without parsing it.

use std::ops::Range;

use crate::cxx::lexer::{Kind, Source};
use crate::text::lines;

/// How far to look for the other end of `<...>`, which may turn out to be a comparison.
pub const TEMPLATE_TOKENS: usize = 64;
/// How far to look for a body after the parameters.
const SIGNATURE_TOKENS: usize = 2000;

/// The names of the C functions whose definitions hold the line that starts at `offset`.
pub fn functions_at<'a>(source: &Source<'a>, offset: usize) -> Vec<&'a [u8]> {
    let first_of_line = source.token_from(offset);
    let past_line = source.token_from(lines::end_of_line(source.text, offset));

    let mut names = Vec::new();
    for name in 0..past_line {
        if source.tokens[name].kind == Kind::Word
            && let Some(parameters) = source.bracketed(name + 1, b"(")
            && let Some(end) = body_end(source, parameters.end)
            && first_of_line < end
        {
            names.push(source.raw(name));
        }
    }
    names
}

/// The tokens of the definition with this name and these parameters, if they are a definition's.
pub fn definition(
    source: &Source<'_>,
    name: usize,
    parameters: &Range<usize>,
) -> Option<Range<usize>> {
    if !can_name_definition(source, name) {
        return None;
    }

    // The handlers of a function-try-block belong to the function.
    let mut end = body_end(source, parameters.end)?;
    while source.raw(end) == b"catch"
        && let Some(caught) = source.bracketed(end + 1, b"(")
    {
        end = source.bracketed(caught.end, b"{")?.end;
    }
    Some(declaration_start(source, name)..end)
}

/// Whether the tokens before a name allow it to be that of a function that is being defined.
fn can_name_definition(source: &Source<'_>, name: usize) -> bool {
    if source.tokens[name].directive.is_some() {
        return false;
    }
    match source.raw_before(name) {
        // Any other colon starts a constructor's initialisers.
        b":" => ends_access_label(source, name - 1),
        b"," | b"." | b"->" | b"~" | b"(" | b"=" => false,
        _ => true,
    }
}

/// The index past the `<...>` that starts at `start`, or `start` if none does.
pub fn skip_template_arguments(source: &Source<'_>, start: usize) -> usize {
    if source.raw(start) != b"<" {
        return start;
    }

    let mut depth = 0;
    for at in start..start + TEMPLATE_TOKENS {
        match source.raw(at) {
            b"<" => depth += 1,
            b">" if depth == 1 => return at + 1,
            b">" => depth -= 1,
            b";" | b"{" | b"}" => break,
            _ => {}
        }
    }
    start
}

/// The index past the body, if what follows the parameters is a definition's, and not a call's or a
/// declaration's.
fn body_end(source: &Source<'_>, after_parameters: usize) -> Option<usize> {
    let mut in_initialisers = false;
    // A trailing return type or a `requires` clause may hold any word.
    let mut in_trailer = false;

    let mut at = after_parameters;
    for _ in 0..SIGNATURE_TOKENS {
        let token = source.tokens.get(at)?;
        if token.directive.is_some() {
            at += 1;
            continue;
        }

        match (token.kind, source.raw(at)) {
            // Among the initialisers, `name{...}` gives a member its value.
            (Kind::Open, b"{") if !(in_initialisers && follows_name(source, at)) => {
                return Some(token.partner? + 1);
            }
            (Kind::Open, _) => at = token.partner?,
            (Kind::Close, _) | (_, b";" | b"=" | b"." | b"?") => return None,
            (_, b":") => in_initialisers = true,
            (_, b"->" | b"requires") => in_trailer = true,
            (_, word) => {
                if !in_initialisers && !in_trailer && !is_function_qualifier(word) {
                    return None;
                }
            }
        }
        at += 1;
    }
    None
}

fn follows_name(source: &Source<'_>, at: usize) -> bool {
    source.tokens[at - 1].kind == Kind::Word || source.raw_before(at) == b">"
}

/// Whether a token may stand between a function's parameters and its body.
fn is_function_qualifier(token: &[u8]) -> bool {
    const QUALIFIERS: &[&[u8]] = &[
        b"const",
        b"volatile",
        b"noexcept",
        b"throw",
        b"throws",
        b"override",
        b"final",
        b"try",
        b"&",
        b"&&",
    ];

    QUALIFIERS.contains(&token) || is_macro_name(token) || token.starts_with(b"__")
}

/// Whether a word is in capitals, as the names of macros are by custom.
fn is_macro_name(word: &[u8]) -> bool {
    let is_capital = |byte: &u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_');
    word.len() > 1 && word.iter().all(is_capital)
}

/// Whether the token is the colon of `public:` or its like.
fn ends_access_label(source: &Source<'_>, at: usize) -> bool {
    source.raw(at) == b":" && matches!(source.raw_before(at), b"public" | b"private" | b"protected")
}

/// The first token of the declaration that holds the token `inside`.
pub fn declaration_start(source: &Source<'_>, inside: usize) -> usize {
    let mut start = inside;
    while let Some(earlier) = extend_declaration(source, start) {
        start = earlier;
    }
    start
}

/// The start of the token or the pair of brackets before `start`, if it is of the same declaration.
fn extend_declaration(source: &Source<'_>, start: usize) -> Option<usize> {
    let last = start.checked_sub(1)?;
    let token = &source.tokens[last];
    let is_boundary = token.directive.is_some()
        || matches!(source.raw(last), b";" | b"}")
        || ends_access_label(source, last);
    if is_boundary {
        return None;
    }

    // A macro that needs no semicolon is a declaration of its own, unless it is plainly an
    // attribute: on the same line or, if it has no arguments, on the line above.
    let newlines = lines::count_newlines(&source.text[token.span.end..source.start_of(start)]);
    match token.kind {
        Kind::Open => None,
        Kind::Close => {
            let opener = token.partner?;
            let stands_alone = newlines > 0 && is_macro_name(source.raw_before(opener));
            (!stands_alone).then_some(opener)
        }
        _ => {
            let stands_alone = newlines > 1 && is_macro_name(source.raw(last));
            (!stands_alone).then_some(last)
        }
    }
}
