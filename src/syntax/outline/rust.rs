//! Finds Rust's items, also among the arguments and rules of macros.
//!
//! It goes by the tokens. Each item begins with its keyword, so that is enough, and a grammar would
//! take twenty times as long and see nothing inside a macro.

use std::ops::Range;

use super::definition::{Definition, Doubt};
use crate::syntax::heads;
use crate::syntax::lexer::{SourceText, TokenKind};

/// Items within items are read to this depth.
const DEEPEST_ITEM: usize = 64;

/// A function, a type, a module, a trait or an `impl`. All indices are tokens.
pub struct RustItem {
    /// From its keyword up to its body, or its `;`.
    pub head: Range<usize>,
    /// That of an `impl` is the name of its type.
    pub name: Range<usize>,
    /// The name of the trait in `impl Trait for Type`.
    pub implemented: Option<usize>,
    /// A function's parameters, with their brackets.
    pub parameters: Option<Range<usize>>,
    /// With its braces.
    pub body: Option<Range<usize>>,
    /// The items that it stands in, outermost first, by their indices.
    pub owners: Vec<usize>,
}

/// Every item, in the order of the text.
pub fn items(source: &SourceText<'_>) -> Vec<RustItem> {
    let mut found: Vec<RustItem> = Vec::new();
    let mut owners: Vec<usize> = Vec::new();
    let mut at = 0;
    while at < source.tokens.len() {
        let Some(mut item) = item_at(source, at) else {
            at += 1;
            continue;
        };
        owners.retain(|owner| found[*owner].body.as_ref().is_some_and(|it| at < it.end));
        at = item.head.end;
        if owners.len() < DEEPEST_ITEM {
            item.owners.clone_from(&owners);
            owners.push(found.len());
            found.push(item);
        }
    }
    found
}

/// The functions that have a body.
pub fn definitions(source: &SourceText<'_>) -> Vec<Definition> {
    let items = items(source);
    let function = |item: &RustItem| {
        let parameters = item.parameters.clone()?;
        let start = start_of_qualifiers(source, item.head.start);
        let tokens = start..item.body.as_ref()?.end;

        let mut definition = Definition::function(item.name.clone(), Some(parameters), tokens);
        definition.tokens.start = heads::first_before(source, start);
        definition.owner_paths = owner_paths(&items, item);
        let before = source.raw_before(definition.tokens.start);
        if !matches!(before, b"" | b";" | b"{" | b"}" | b"]" | b"(") {
            definition.doubt(Doubt::Start);
        }
        Some(definition)
    };
    items.iter().filter_map(function).collect()
}

fn item_at(source: &SourceText<'_>, keyword: usize) -> Option<RustItem> {
    let word = source.raw(keyword);
    let name = match word {
        b"fn" | b"mod" | b"trait" | b"struct" | b"enum" | b"type" => name_at(source, keyword + 1)?,
        b"impl" => keyword..keyword + 1,
        _ => return None,
    };
    let after_generics = past_generics(source, name.end);
    let end = find(source, after_generics, |_| false);

    let mut item = RustItem {
        head: keyword..end,
        name,
        implemented: None,
        parameters: (source.bracketed(after_generics, b"(")).filter(|_| word == b"fn"),
        body: source.bracketed(end, b"{"),
        owners: Vec::new(),
    };
    if word == b"impl" {
        let mut type_start = after_generics;
        let first_end = find(source, type_start, |it| matches!(it, b"for" | b"where"));
        if source.raw(first_end) == b"for" {
            item.implemented = Some(name_of_type(source, type_start));
            type_start = first_end + 1;
        }
        let name = name_of_type(source, type_start);
        item.name = name..name + 1;
    }
    Some(item)
}

/// A name, or the `$name` that stands for one in a macro.
fn name_at(source: &SourceText<'_>, start: usize) -> Option<Range<usize>> {
    let last = match (source.raw(start), source.raw(start + 1)) {
        (b"$", _) => start + 1,
        (b"r", b"#") => start + 2,
        _ => start,
    };
    (source.kind(last) == Some(TokenKind::Word)).then_some(start..last + 1)
}

/// The first wanted token that is in no bracket, or else the end of the head that holds `start`.
fn find(source: &SourceText<'_>, start: usize, is_wanted: impl Fn(&[u8]) -> bool) -> usize {
    let mut at = start;
    let mut angles = 0_usize;
    while let Some(token) = source.tokens.get(at) {
        let raw = source.raw(at);
        let is_argument = angles > 0 && matches!(source.raw_before(at), b"<" | b"," | b"=");
        let ends_head = raw == b";" || (raw == b"{" && !is_argument);
        if ends_head || token.kind == TokenKind::Close || (angles == 0 && is_wanted(raw)) {
            break;
        }
        // In a head, `<` never compares.
        match raw {
            b"<" => angles += 1,
            b">" => angles = angles.saturating_sub(1),
            _ => {}
        }
        at = token.partner.unwrap_or(at) + 1;
    }
    at
}

/// The index past the `<...>` that starts at `start`, or `start` if none does.
pub(super) fn past_generics(source: &SourceText<'_>, start: usize) -> usize {
    if source.raw(start) != b"<" {
        return start;
    }
    let end = find(source, start + 1, |it| it == b">");
    end + usize::from(source.raw(end) == b">")
}

/// The token `Name` of a type such as `&'a mut path::Name<T>`.
fn name_of_type(source: &SourceText<'_>, start: usize) -> usize {
    let mut at = start;
    loop {
        match source.raw(at) {
            b"&" | b"&&" | b"*" | b"!" | b"::" | b"$" | b"#" => at += 1,
            b"mut" | b"const" | b"dyn" => at += 1,
            b"'" => at += 2,
            lifetime if lifetime.starts_with(b"'") => at += 1,
            _ if source.raw(at + 1) == b"::" => at += 2,
            _ => return at.min(source.tokens.len() - 1),
        }
    }
}

/// The first of the words such as `pub(crate) unsafe extern "C"` before an item's keyword.
fn start_of_qualifiers(source: &SourceText<'_>, keyword: usize) -> usize {
    let mut start = keyword;
    while let Some(last) = start.checked_sub(1) {
        let opener = source.tokens[last].partner.unwrap_or(last);
        start = match (source.raw_before(opener), source.raw(last)) {
            (b"pub", b")") => opener - 1,
            (_, b"pub" | b"const" | b"async" | b"safe" | b"unsafe" | b"default" | b"extern") => {
                last
            }
            (b"extern", _) => last - 1,
            _ => break,
        };
    }
    start
}

/// Each way to qualify a function, innermost name first. In `impl Trait for Type` it belongs to
/// `Type`, to `Trait`, or to both.
fn owner_paths(items: &[RustItem], function: &RustItem) -> Vec<Vec<usize>> {
    let mut owners = function.owners.iter().rev().map(|at| &items[*at]);
    let Some(innermost) = owners.next() else {
        return vec![Vec::new()];
    };
    let outer: Vec<usize> = owners.map(|it| it.name.start).collect();

    let own = innermost.name.start;
    let choices = match innermost.implemented {
        Some(implemented) => vec![vec![own], vec![implemented], vec![implemented, own]],
        None => vec![vec![own]],
    };
    let paths = choices.iter().map(|inner| [&inner[..], &outer].concat());
    paths.collect()
}

#[cfg(test)]
mod tests {
    use crate::syntax::lexer::Syntax;
    use crate::syntax::outline::Outline;
    use crate::text::encoding;

    /// Each function's title, and its text.
    fn functions(text: &str) -> Vec<String> {
        let outline = Outline::new(text.as_bytes(), Syntax::Rust);
        let shown = outline.functions().map(|it| {
            let title = outline.title(it);
            let own = &text[outline.source.span(&it.tokens)];
            format!("{}: {own}", encoding::lossy(&title))
        });
        shown.collect()
    }

    #[test]
    fn a_function_has_its_attributes_and_qualifiers() {
        let function = "#[inline] pub(crate) unsafe extern \"C\" fn f() {}";
        let text = format!("use a; {function} type F = fn(u8); extern {{ fn g(); }}");

        assert_eq!(functions(&text), [format!("f: {function}")]);
    }

    #[test]
    fn the_brackets_of_a_type_do_not_end_a_head() {
        let function = "fn f<F: Fn(u8) -> u8>(a: impl Into<u8>) -> Tile<{ N }, [u8; 2]> { a < 1 }";
        let text = format!("impl<'a, T> From<Vec<T>> for &'a mut a::Grid<T> {{ {function} }}");

        assert_eq!(functions(&text), [format!("Grid::f: {function}")]);
    }

    #[test]
    fn functions_are_found_in_macros_and_in_other_functions() {
        let text = "cfg_unix! { mod m { fn f() { fn g() {} } } } \
            macro_rules! a { () => { impl <$($rest)+ { fn $name() {} } } }";
        let found = functions(text);

        assert_eq!(
            found[..2],
            ["m::f: fn f() { fn g() {} }", "f::g: fn g() {}"]
        );
        assert!(found[2].ends_with("$name: fn $name() {}"));
    }
}
