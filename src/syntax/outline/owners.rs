//! Finds the classes and namespaces that a function belongs to, in a language of braces.

use super::c_prefix;
use super::definition::Definition;
use crate::syntax::lexer::{Language, SourceText, Syntax, TokenKind};
use crate::syntax::template_arguments;

/// The qualifiers before a function's name, then the classes and namespaces around its definition.
/// The innermost comes first.
pub fn names<'a>(source: &SourceText<'a>, definition: &Definition) -> Vec<&'a [u8]> {
    let mut names = Vec::new();
    if source.syntax.language() != Language::C {
        return names;
    }
    let name = definition.name.start;
    names.extend(qualifiers(source, name));

    for opener in (0..definition.tokens.start).rev() {
        if let Some(body) = source.bracketed(opener, b"{")
            && body.end > name
            && let Some(owner) = scope_name(source, opener)
        {
            names.push(source.raw(owner));
            names.extend(qualifiers(source, owner));
        }
    }
    names
}

/// The token `A`, for the last name of `A::B<T>::name`.
pub fn start_of_qualifiers(source: &SourceText<'_>, name: usize) -> usize {
    let mut start = name;
    while let Some(owner) = qualifier(source, start) {
        start = owner;
    }
    start
}

/// `B` and then `A`, for the last name of `A::B<T>::name`.
pub fn qualifiers<'a>(source: &SourceText<'a>, name: usize) -> Vec<&'a [u8]> {
    let owners = std::iter::successors(qualifier(source, name), |at| qualifier(source, *at));
    owners.map(|owner| source.raw(owner)).collect()
}

/// The word that `::` joins to the front of a name, past any template arguments.
fn qualifier(source: &SourceText<'_>, name: usize) -> Option<usize> {
    if source.raw_before(name) != b"::" {
        return None;
    }
    let colons = name - 1;
    (colons.saturating_sub(template_arguments::MOST_TOKENS)..colons).rfind(|word| {
        source.tokens[*word].kind == TokenKind::Word
            && template_arguments::skip(source, word + 1) == colons
    })
}

/// The name of the class or namespace whose body a brace opens.
fn scope_name(source: &SourceText<'_>, brace: usize) -> Option<usize> {
    let is_c = source.syntax == Syntax::C;
    let keyword =
        (c_prefix::run_start(source, brace)..brace).rfind(|at| match source.raw(*at) {
            b"class" | b"struct" | b"union" | b"namespace" => true,
            b"actor" | b"enum" | b"extension" | b"interface" | b"object" | b"record" => !is_c,
            _ => false,
        })?;
    if !is_c {
        return Some(keyword + 1);
    }

    // Attributes may come before the name, and base classes after it.
    (keyword + 1..brace)
        .take_while(|at| !matches!(source.raw(*at), b":" | b"<" | b"final"))
        .last()
}
