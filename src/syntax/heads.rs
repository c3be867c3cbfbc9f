//! Finds what stands above a declaration or a loop, and applies to whatever comes next: a template
//! head, an attribute, an annotation or a loop's `#pragma`.

use std::ops::Range;

use super::lexer::{SourceText, Syntax, TokenKind};
use super::template_arguments;

/// The first token of the head that ends just before `token`, if one does.
pub fn before(source: &SourceText<'_>, token: usize) -> Option<usize> {
    let last = token.checked_sub(1)?;
    match source.syntax {
        Syntax::Rust => rust_attribute(source, last),
        Syntax::Java | Syntax::Kotlin | Syntax::JavaScript | Syntax::Swift => {
            annotation(source, last)
        }
        Syntax::CSharp => opener(source, last, b"[").filter(|first| source.starts_line(*first)),
        Syntax::C => match source.directive_of(last) {
            Some(hash) if source.directive_of(token) != Some(hash) => {
                is_loop_pragma(source, hash, token).then_some(hash)
            }
            _ => c_attribute(source, last).or_else(|| template_head(source, last)),
        },
        _ => None,
    }
}

/// The first token of all the heads that stand before `token`, or else that token.
pub fn first_before(source: &SourceText<'_>, mut token: usize) -> usize {
    while let Some(head) = before(source, token) {
        token = head;
    }
    token
}

/// Whether these tokens end a statement, a declaration, or a field of Rust: what a head is for.
pub fn ends_item(source: &SourceText<'_>, tokens: &Range<usize>) -> bool {
    let last = source.raw_before(tokens.end);
    !tokens.is_empty()
        && (matches!(last, b";" | b"}") || (source.syntax == Syntax::Rust && last == b","))
}

/// The bracket that the one at `closer` closes, if it is of this kind.
fn opener(source: &SourceText<'_>, closer: usize, kind: &[u8]) -> Option<usize> {
    let partner = source.tokens[closer].partner?;
    (partner < closer && source.raw(partner) == kind).then_some(partner)
}

fn rust_attribute(source: &SourceText<'_>, last: usize) -> Option<usize> {
    let first = opener(source, last, b"[")?;
    (source.raw_before(first) == b"#").then(|| first - 1)
}

/// `@Name` or `@path.Name(...)`.
fn annotation(source: &SourceText<'_>, last: usize) -> Option<usize> {
    let mut name = match opener(source, last, b"(") {
        Some(arguments) => arguments.checked_sub(1)?,
        None => last,
    };
    while source.raw_before(name) == b"." {
        name = name.checked_sub(2)?;
    }
    (source.kind(name) == Some(TokenKind::Word) && source.raw_before(name) == b"@")
        .then(|| name - 1)
}

/// `[[...]]`, `__attribute__((...))` and their like.
fn c_attribute(source: &SourceText<'_>, last: usize) -> Option<usize> {
    if let Some(first) = opener(source, last, b"[") {
        return (source.raw(first + 1) == b"[").then_some(first);
    }
    let arguments = opener(source, last, b"(")?;
    let is_attribute = matches!(
        source.raw_before(arguments),
        b"__attribute__" | b"__declspec" | b"alignas"
    );
    is_attribute.then(|| arguments - 1)
}

fn template_head(source: &SourceText<'_>, last: usize) -> Option<usize> {
    if source.raw(last) != b">" {
        return None;
    }
    (last.saturating_sub(template_arguments::MOST_TOKENS)..last).rfind(|at| {
        source.raw(*at) == b"template" && template_arguments::skip(source, at + 1) == last + 1
    })
}

/// Whether the directive at `hash` is a `#pragma` that is about the loop at `keyword`.
fn is_loop_pragma(source: &SourceText<'_>, hash: usize, keyword: usize) -> bool {
    let is_about_loops = |at: usize| {
        matches!(
            source.raw(at),
            b"for" | b"loop" | b"simd" | b"taskloop" | b"unroll" | b"nounroll" | b"ivdep"
        )
    };
    source.raw(hash + 1) == b"pragma"
        && matches!(source.raw(keyword), b"for" | b"while" | b"do")
        && (hash + 2..keyword).any(is_about_loops)
}
