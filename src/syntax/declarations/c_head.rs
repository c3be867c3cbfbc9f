//! Tells from the first tokens of a statement in C or C++ whether it declares a function.

use std::ops::Range;

use super::excerpter::Excerpter;
use super::{c_types, lists};
use crate::syntax::outline::{self, is_among, is_macro_name};
use crate::syntax::template_arguments;

/// Words that a bracket follows, and that name no function.
pub const NOT_FUNCTIONS: &str = "decltype noexcept requires sizeof static_assert throw typeof";

/// The tokens of a statement up to the point that shows what it declares.
pub enum Head {
    Function {
        name: Range<usize>,
        parameters: Range<usize>,
    },
    /// It ends at this `;`, `=` or `{`.
    Other(usize),
}

pub fn read(excerpter: &Excerpter<'_>, tokens: &Range<usize>) -> Head {
    let source = excerpter.source;
    let mut at = tokens.start;
    while at < tokens.end {
        if source.tokens[at].directive.is_some() {
            at += 1;
            continue;
        }
        if matches!(source.raw(at), b";" | b"=" | b"{") {
            break;
        }
        if let Some(head) = disguised_function(excerpter, at) {
            return head;
        }
        if let Some(name) = outline::function_name_at(source, at)
            && let after_name = template_arguments::skip(source, name.end)
            && let Some(parameters) = source.bracketed(after_name, b"(")
            && names_function(excerpter, at, &parameters)
            && !is_annotation(excerpter, tokens.start, at)
        {
            return Head::Function { name, parameters };
        }
        at = template_arguments::skip(source, at).max(lists::step(source, at));
    }
    Head::Other(at.min(tokens.end))
}

/// `(name)(int)`, which keeps a macro off the name, and `name OF((int))`, which served
/// compilers without prototypes.
fn disguised_function(excerpter: &Excerpter<'_>, at: usize) -> Option<Head> {
    let source = excerpter.source;
    let (name, parameters) = match [0, 1, 2, 3].map(|distance| source.raw(at + distance)) {
        [b"(", _, b")", b"("] if !source.gap_before(at).is_empty() => (at + 1, at + 3),
        [_, wrapper, b"(", b"("] if is_macro_name(wrapper) && !c_types::is_attribute(wrapper) => {
            (at, at + 3)
        }
        _ => return None,
    };
    let parameters = source.bracketed(parameters, b"(")?;
    let name = excerpter.is_name(name).then_some(name..name + 1)?;
    Some(Head::Function { name, parameters })
}

/// Whether a macro follows the name of a value, as `GUARDED_BY(lock)` does, or wraps it, as in
/// `int CALLBACK(name)(int)`.
pub fn is_annotation(excerpter: &Excerpter<'_>, start: usize, at: usize) -> bool {
    let source = excerpter.source;
    let Some(brackets) = source
        .bracketed(at + 1, b"(")
        .filter(|_| is_macro_name(source.raw(at)))
    else {
        return false;
    };
    match source.raw(brackets.end) {
        b"(" => brackets.len() == 3,
        b";" | b"=" => c_types::declared_name(excerpter, &(start..at)).is_some(),
        _ => false,
    }
}

fn names_function(excerpter: &Excerpter<'_>, word: usize, brackets: &Range<usize>) -> bool {
    let source = excerpter.source;
    let name = source.raw(word);
    // In `API(int) name(`, the first brackets belong to the type.
    let is_in_type = is_macro_name(name)
        && (excerpter.is_name(brackets.end) || source.raw(brackets.end) == b"*")
        && !is_among(source.raw(brackets.end), "const noexcept override");
    excerpter.is_name(word)
        && !is_in_type
        && !is_among(name, NOT_FUNCTIONS)
        && !c_types::is_attribute(name)
        && !c_types::is_built_in_type(name)
        && !c_types::opens_pointer_name(source, brackets.start)
}
