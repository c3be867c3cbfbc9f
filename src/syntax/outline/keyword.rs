//! Finds the functions of Go, JavaScript, Kotlin and Swift, in which a line end may end a
//! statement.

use std::ops::Range;

use super::c;
use super::definition::{Definition, DefinitionRole, Doubt};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::syntax::{conditionals, template_arguments};

/// How far to look for a body after the parameters.
const SIGNATURE_TOKENS: usize = 200;

pub fn definitions(source: &SourceText<'_>) -> Vec<Definition> {
    let words = source
        .all_tokens()
        .filter(|at| source.kind(*at) == Some(TokenKind::Word));
    words.filter_map(|name| definition(source, name)).collect()
}

fn definition(source: &SourceText<'_>, name: usize) -> Option<Definition> {
    if is_keyword(source.raw(name)) {
        return None;
    }
    let after_name = match source.bracketed(name + 1, b"[") {
        Some(types) if source.syntax == Syntax::Go => types.end,
        _ => template_arguments::skip(source, name + 1),
    };
    let parameters = source.bracketed(after_name, b"(")?;

    let signature_start = start_on_line(source, name);
    let modifiers = signature_start..name;
    let is_declared = is_declared(source, &modifiers);
    let follows = source.raw(parameters.end);
    if !is_declared && follows != b"{" {
        return None;
    }

    let end = body_end(source, parameters.end);
    if end.is_none() && !has_keyword(source, &modifiers) {
        return None;
    }
    let tokens = signature_start..end.unwrap_or(parameters.end);
    let mut definition = Definition::function(name..name + 1, Some(parameters), tokens);
    if !is_declared {
        definition.role = DefinitionRole::Call;
    } else if end.is_none() {
        // A declaration without a body is no definition. An expression is a body of unknown extent.
        let mut rest =
            (definition.tokens.end..source.tokens.len()).take_while(|at| !source.starts_line(*at));
        rest.find(|at| source.raw(*at) == b"=")?;
        definition.doubt(Doubt::End);
    }

    while let Some(annotation) = annotation_before(source, definition.tokens.start) {
        definition.tokens.start = annotation;
    }
    if !starts_statement(source, definition.tokens.start) {
        definition.doubt(Doubt::Start);
    }
    if !ends_statement(source, &definition.tokens) || has_overload_above(source, &definition) {
        definition.doubt(Doubt::Entangled);
    }
    if source.syntax == Syntax::Go {
        definition.owner_paths = vec![Vec::from_iter(receiver_type(source, name))];
    }
    Some(definition)
}

fn is_keyword(word: &[u8]) -> bool {
    matches!(word, b"func" | b"fun" | b"function")
}

fn has_keyword(source: &SourceText<'_>, modifiers: &Range<usize>) -> bool {
    modifiers.clone().any(|at| is_keyword(source.raw(at)))
}

/// Whether the tokens before a name on its line make it that of a function that is being defined.
fn is_declared(source: &SourceText<'_>, modifiers: &Range<usize>) -> bool {
    let name = modifiers.end;
    let before = source.raw_before(name);
    match (source.syntax, source.raw(name)) {
        (Syntax::Go, _) => {
            let has_receiver = source
                .bracketed(modifiers.start + 1, b"(")
                .is_some_and(|list| list.end == name);
            source.raw(modifiers.start) == b"func" && (before == b"func" || has_receiver)
        }
        (_, word) if c::is_control_keyword(word) => false,
        (Syntax::JavaScript, _) if before == b"function" => true,
        (Syntax::JavaScript, _) => {
            let is_modifier = |at| {
                is_modifier(source.raw(at))
                    || matches!(source.raw(at), b"*" | b"#" | b"$" | b"function")
            };
            let mut first = name;
            while first > modifiers.start && is_modifier(first - 1) {
                first -= 1;
            }
            while let Some(annotation) = annotation_before(source, first) {
                first = annotation;
            }
            first <= modifiers.start
        }
        (Syntax::Swift, b"init") | (Syntax::Kotlin, b"constructor") => before != b".",
        _ => {
            is_keyword(before) || (matches!(before, b"." | b">") && has_keyword(source, modifiers))
        }
    }
}

fn is_modifier(word: &[u8]) -> bool {
    const MODIFIERS: &str = "abstract async default export fileprivate final get inline internal \
        mutating open override private protected public set static suspend";

    MODIFIERS
        .split(' ')
        .any(|modifier| modifier.as_bytes() == word)
}

/// The first token of the statement that holds `name`, as far as that stands on the name's line.
fn start_on_line(source: &SourceText<'_>, name: usize) -> usize {
    let mut start = name;
    while !source.starts_line(start) && !matches!(source.raw(start - 1), b";" | b"}" | b",") {
        let before = &source.tokens[start - 1];
        start = match before.kind {
            TokenKind::Open => break,
            TokenKind::Close => before.partner.unwrap_or(start - 1),
            _ => start - 1,
        };
    }
    start
}

/// The `@` of the annotation that ends just before `start`, if one does.
fn annotation_before(source: &SourceText<'_>, start: usize) -> Option<usize> {
    let mut at = start.checked_sub(1)?;
    if source.raw(at) == b")" {
        at = source.tokens[at].partner?.checked_sub(1)?;
    }
    while source.kind(at) == Some(TokenKind::Word) {
        match source.raw_before(at) {
            b"@" => return Some(at - 1),
            b"." | b":" => at = at.checked_sub(2)?,
            _ => break,
        }
    }
    None
}

/// Whether what stands before `start` is complete without it, and `start` can begin a definition.
fn starts_statement(source: &SourceText<'_>, start: usize) -> bool {
    let line = (start..source.tokens.len()).take_while(|at| source.raw(*at) != b"(");
    if line
        .into_iter()
        .any(|at| matches!(source.raw(at), b"=" | b"return" | b"?"))
    {
        return false;
    }
    let Some(last) = source.code_before(start) else {
        return true;
    };

    let is_annotation = source.raw(start_on_line(source, last)) == b"@"
        && start_on_line(source, last + 1) == start
        && (start_on_line(source, last)..last)
            .all(|at| !matches!(source.raw(at), b"var" | b"val" | b"let" | b":" | b"="));
    match source.raw(last) {
        b";" | b"{" | b"}" | b"," => true,
        word if is_modifier(word) || is_annotation => false,
        // These end a type, or an import of all names.
        b">" | b"?" | b"*" | b"!" => source.starts_line(start),
        _ => {
            source.starts_line(start)
                && !matches!(source.tokens[last].kind, TokenKind::Sign | TokenKind::Open)
        }
    }
}

/// Whether nothing after a definition needs it.
fn ends_statement(source: &SourceText<'_>, tokens: &Range<usize>) -> bool {
    !matches!(source.raw(tokens.end), b"," | b"(" | b")" | b"." | b"]")
        && conditionals::unmatched(source, tokens).is_empty()
}

/// Whether the line above is a signature of TypeScript that the definition implements.
fn has_overload_above(source: &SourceText<'_>, definition: &Definition) -> bool {
    let name = definition.name.start;
    let start = definition.tokens.start;
    if source.syntax != Syntax::JavaScript || source.raw_before(start) != b";" {
        return false;
    }
    let has_keyword = |at: usize| source.raw_before(at) == b"function";
    (start_on_line(source, start - 1)..start)
        .any(|at| source.raw(at) == source.raw(name) && has_keyword(at) == has_keyword(name))
}

/// The index past the body. A pair of braces that the signature goes on after is a type.
fn body_end(source: &SourceText<'_>, after_parameters: usize) -> Option<usize> {
    let mut at = after_parameters;
    for _ in 0..SIGNATURE_TOKENS {
        let token = source.tokens.get(at)?;
        let continues = matches!(source.raw(at), b"{" | b"->" | b"where" | b":" | b"throws");
        if token.kind == TokenKind::Close
            || matches!(source.raw(at), b";" | b"=")
            || (source.starts_line(at) && !continues)
        {
            return None;
        }

        let is_type = matches!(
            source.raw_before(at),
            b"interface" | b"struct" | b":" | b"|" | b"&" | b"<" | b","
        );
        if source.raw(at) == b"{" && !is_type {
            return Some(conditionals::closing_brace(source, at)? + 1);
        }
        if token.kind == TokenKind::Open {
            at = token.partner?;
        }
        at += 1;
    }
    None
}

/// The token `T` of Go's `func (t *T[K]) name`.
fn receiver_type(source: &SourceText<'_>, name: usize) -> Option<usize> {
    if source.raw_before(name) != b")" {
        return None;
    }
    let last = name.checked_sub(2)?;
    match source.raw(last) {
        b"]" => source.tokens[last].partner?.checked_sub(1),
        _ => Some(last),
    }
}
