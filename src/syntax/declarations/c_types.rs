//! Reads the types and parameters of C and C++, and gives each type one spelling.

use std::ops::Range;

use bstr::ByteSlice;

use super::declaration::{Parameter, ParameterList};
use super::excerpter::Excerpter;
use super::lists;
use crate::syntax::lexer::{SourceText, TokenKind};
use crate::syntax::outline::{is_among, is_macro_name};

/// Words beside a type that are no part of it.
const SPECIFIERS: &str = "class consteval constexpr constinit enum explicit extern friend inline \
    mutable register restrict static struct thread_local typedef typename union virtual volatile";

const BUILT_IN_TYPES: &str = "auto bool char double float int long short signed unsigned void";

/// The names that a template's head gives to its parameters.
pub type TemplateNames<'a> = [&'a [u8]];

pub fn is_built_in_type(word: &[u8]) -> bool {
    is_among(word, BUILT_IN_TYPES)
}

/// Whether the word is one like `__attribute__` or `__device__`, and not a type like `__half`.
pub fn is_attribute(word: &[u8]) -> bool {
    (word.starts_with(b"__") && word.ends_with(b"__"))
        || is_among(word, "__declspec __restrict alignas _Alignas")
}

/// A type without specifiers, attributes and namespaces, and with `const` in front.
pub fn type_text(
    source: &SourceText<'_>,
    tokens: impl Iterator<Item = usize>,
    generic: &TemplateNames<'_>,
) -> String {
    let mut words: Vec<&[u8]> = Vec::new();
    let mut skipped_until = 0;
    for at in tokens {
        let word = source.raw(at);
        if at < skipped_until || source.tokens[at].directive.is_some() {
            continue;
        }
        if word == b"[" && source.raw(at + 1) == b"[" {
            skipped_until = lists::step(source, at);
        } else if is_attribute(word) {
            skipped_until = source.bracketed(at + 1, b"(").map_or(0, |list| list.end);
        } else if is_macro_name(word)
            && let Some(list) = source.bracketed(at + 1, b"(")
        {
            // `API(int)` holds the type, and `DEPRECATED("why")` leaves nothing.
            words.extend(lists::inside(&list).map(|at| source.raw(at)));
            words.retain(|word| !word.starts_with(b"\""));
            skipped_until = list.end;
        } else if generic.contains(&word) {
            words.push(b"$");
        } else if word != b"::"
            && !(source.raw(at + 1) == b"::" && source.kind(at) == Some(TokenKind::Word))
            && !is_among(word, SPECIFIERS)
            && source.kind(at) != Some(TokenKind::Quoted)
        {
            words.push(word);
        }
    }

    // In `API int` the macro is an attribute, and in `const BOOL` it is the type.
    let is_type_name = |word: &&[u8]| {
        *word != b"const" && (*word == b"$" || word[0].is_ascii_alphabetic() || word[0] == b'_')
    };
    while let Some(first) = words.iter().position(is_type_name)
        && is_macro_name(words[first])
        && words.get(first + 1).is_some_and(|next| {
            is_type_name(next) || *next == b"const" && words[first + 1..].iter().any(is_type_name)
        })
    {
        words.remove(first);
    }
    // `unsigned int` is `unsigned`.
    if words
        .iter()
        .any(|word| is_among(word, "unsigned long short"))
    {
        words.retain(|word| *word != b"int");
    }
    with_const_in_front(words).join(&b' ').to_str_lossy().into()
}

/// Makes `const T &` of `T const &`, and drops a `const` that only binds the variable itself.
fn with_const_in_front(mut words: Vec<&[u8]>) -> Vec<&[u8]> {
    if words.last() == Some(&&b"const"[..]) {
        words.pop();
    }
    let after_template = words.iter().rposition(|word| *word == b">").unwrap_or(0);
    let is_indirection = |word: &&[u8]| matches!(*word, b"*" | b"&" | b"&&" | b"[");
    match words[after_template..].iter().position(is_indirection) {
        Some(index) if index > 0 && words[after_template + index - 1] == b"const" => {
            words[..after_template + index].rotate_right(1);
        }
        None if words.first() == Some(&&b"const"[..]) => _ = words.remove(0),
        _ => {}
    }
    words
}

/// The name that a parameter or a variable declares, unless the tokens are only a type.
pub fn declared_name(excerpter: &Excerpter<'_>, tokens: &Range<usize>) -> Option<usize> {
    let source = excerpter.source;
    let mut outermost = lists::outermost(source, tokens.clone());
    if let Some(opener) = outermost.find(|at| opens_pointer_name(source, *at)) {
        return Some(lists::step(source, opener) - 2).filter(|name| excerpter.is_name(*name));
    }

    let is_suffix = |at: &usize| source.raw(*at) == b"[" || is_attribute(source.raw(*at));
    let outermost: Vec<usize> = lists::outermost(source, tokens.clone()).collect();
    let name = *outermost.iter().rfind(|at| !is_suffix(at))?;
    let word = source.raw(name);
    let is_type = |at: usize| {
        let word = source.raw(at);
        excerpter.is_name(at) && word != b"const" && !is_among(word, SPECIFIERS)
    };
    let is_name = is_type(name)
        && !is_built_in_type(word)
        && source.raw_before(name) != b"::"
        && (tokens.start..name).any(is_type);
    is_name.then_some(name)
}

/// Whether the bracket is the first of `void (*name)(int)`.
pub fn opens_pointer_name(source: &SourceText<'_>, at: usize) -> bool {
    source.raw(at) == b"("
        && matches!(source.raw(at + 1), b"*" | b"&" | b"^")
        && matches!(source.raw(lists::step(source, at)), b"(" | b"[")
}

/// Reads the parameters between a pair of brackets.
pub fn parameters(
    excerpter: &Excerpter<'_>,
    brackets: &Range<usize>,
    generic: &TemplateNames<'_>,
) -> ParameterList {
    let source = excerpter.source;
    let mut parameters = ParameterList {
        is_const: source.raw(brackets.end) == b"const",
        ..ParameterList::default()
    };
    for item in lists::parameters(source, lists::inside(brackets)) {
        let default = lists::find(source, &item, b"=");
        let declared = item.start..default.unwrap_or(item.end);
        if lists::find(source, &declared, b"...").is_some() {
            parameters.takes_more = true;
            continue;
        }

        let name = declared_name(excerpter, &declared);
        let value_type = type_text(source, declared.filter(|at| Some(*at) != name), generic);
        // An array is passed as a pointer.
        let value_type = match value_type.split_once(" [") {
            Some((element, _)) if !element.contains(['(', '<']) => format!("{element} *"),
            _ => value_type,
        };
        if value_type != "void" {
            parameters.list.push(Parameter {
                name: name.map(|name| excerpter.word(name)).unwrap_or_default(),
                value_type,
                is_optional: default.is_some(),
                is_keyword_only: false,
            });
        }
    }
    parameters
}
