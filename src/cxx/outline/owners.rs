//! Finds the classes and namespaces that a C++ function belongs to.

use super::c::{self, TEMPLATE_TOKENS};
use crate::cxx::lexer::{Kind, Source};

/// The qualifiers before a function's name, then the classes and namespaces around its definition,
/// which starts at the token `start`. The innermost comes first.
pub fn names<'a>(source: &Source<'a>, start: usize, name: usize) -> Vec<&'a [u8]> {
    let mut names = Vec::new();
    push_qualifiers(source, name, &mut names);

    for opener in (0..start).rev() {
        if let Some(body) = source.bracketed(opener, b"{")
            && body.end > name
            && let Some(owner) = scope_name(source, opener)
        {
            names.push(source.raw(owner));
            push_qualifiers(source, owner, &mut names);
        }
    }
    names
}

/// Adds `B` and then `A`, for the last name of `A::B<T>::name`.
fn push_qualifiers<'a>(source: &Source<'a>, name: usize, names: &mut Vec<&'a [u8]>) {
    let mut at = name;
    while let Some(owner) = qualifier(source, at) {
        names.push(source.raw(owner));
        at = owner;
    }
}

/// The word that `::` joins to the front of a name, past any template arguments.
fn qualifier(source: &Source<'_>, name: usize) -> Option<usize> {
    if source.raw_before(name) != b"::" {
        return None;
    }
    let colons = name - 1;
    (colons.saturating_sub(TEMPLATE_TOKENS)..colons).rfind(|word| {
        source.tokens[*word].kind == Kind::Word
            && c::skip_template_arguments(source, word + 1) == colons
    })
}

/// The name of the class or namespace whose body a brace opens.
fn scope_name(source: &Source<'_>, brace: usize) -> Option<usize> {
    let keyword = (c::declaration_start(source, brace)..brace).rfind(|at| {
        matches!(
            source.raw(*at),
            b"class" | b"struct" | b"union" | b"namespace"
        )
    })?;

    // Attributes may come before the name, and base classes after it.
    (keyword + 1..brace)
        .take_while(|at| !matches!(source.raw(*at), b":" | b"<" | b"final"))
        .last()
}
