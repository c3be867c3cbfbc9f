//! Adds an include line, outside any `#if` and before any code.

use super::layout::{insert_line, next_line_outside_comments};
use super::refusal::Refusal;
use super::replacement::Replacement;
use super::{python_import, rust_use};
use crate::syntax::comments;
use crate::syntax::lexer::{Include, SourceText, Syntax};
use crate::syntax::outline::Outline;
use crate::text::{encoding, lines};

/// The index of the `#` of an include guard's `#ifndef X`.
const GUARD_IFNDEF: usize = 0;
/// The index of the `#` of its `#define X`.
const GUARD_DEFINE: usize = 3;

/// The insertion of a line that includes a C header or a CMake module, or that imports a name.
pub fn replacement(outline: &Outline<'_>, subject: &str) -> Result<Replacement, Refusal> {
    let source = &outline.source;
    let insertion = match source.syntax {
        Syntax::C => c_include(source, subject),
        Syntax::CMake => cmake_include(source, subject),
        Syntax::Python => python_import::insertion(outline, subject)?,
        Syntax::Rust => rust_use::insertion(source, subject)?,
        _ => {
            let reason = "knows only the C family, CMake, Python and Rust";
            let help = "write the line with `insert-before` or `insert-after`";
            let refusal = Refusal::new(0, reason, help);
            if source.syntax != Syntax::Text {
                return Err(refusal);
            }

            // It may be CMake under another name, which is what a lock of format 1 took it for.
            cmake_include(source, subject).map(|insertion| Replacement {
                doubt: Some(refusal),
                ..insertion
            })
        }
    };
    Ok(insertion.unwrap_or_else(Replacement::done))
}

/// Inserts an `#include`, unless the file has it.
fn c_include(source: &SourceText<'_>, header: &str) -> Option<Replacement> {
    let name = if header.starts_with(['<', '"']) {
        header.to_owned()
    } else {
        format!("\"{header}\"")
    };

    let preamble = IncludePreamble::read(source);
    if preamble.includes(name.as_bytes()) {
        return None;
    }
    let offset = preamble.offset_for(source, name.as_bytes());
    Some(insert_line(
        source.text,
        offset,
        &format!("#include {name}"),
    ))
}

/// The unconditional directives that come before a C file's code.
struct IncludePreamble<'a> {
    lines: Vec<Include<'a>>,
    /// The offset of the line below the include guard or `#pragma once`.
    after_guard: Option<usize>,
    /// The offset of the line below the macros that headers read, and any `#if` around them.
    after_feature_macros: Option<usize>,
}

impl<'a> IncludePreamble<'a> {
    fn read(source: &SourceText<'a>) -> Self {
        let text = source.text;
        let mut lines = Vec::new();
        let mut after_guard = None;
        let mut after_feature_macros = None;
        let mut has_feature_macro = false;
        let mut has_code = false;
        let mut depth = 0;
        if has_guard(source) {
            after_guard = Some(lines::end_of_line(text, source.start_of(GUARD_DEFINE)));
            // The guard's own `#ifndef` is no condition.
            depth = -1;
        }

        for (index, token) in source.tokens.iter().enumerate() {
            if depth == 0 && token.directive.is_none() {
                break;
            }
            has_code |= token.directive.is_none();
            let Some(directive) = source.directive_name(index) else {
                continue;
            };
            depth += depth_change(directive);
            has_feature_macro |= directive == b"define" && is_feature_macro(source.raw(index + 2));
            if depth != 0 {
                continue;
            }

            let offset = token.span.start;
            if std::mem::take(&mut has_feature_macro) && !has_code {
                after_feature_macros = Some(next_line_outside_comments(source, offset));
            }
            lines.extend(source.include_at(index));
            if directive == b"pragma" && source.raw(index + 2) == b"once" {
                after_guard = Some(lines::end_of_line(text, offset));
            }
        }
        Self {
            lines,
            after_guard,
            after_feature_macros,
        }
    }

    fn includes(&self, name: &[u8]) -> bool {
        self.lines.iter().any(|line| line.operand.starts_with(name))
    }

    /// Where a header goes: in sorted order among those that are quoted as it is.
    fn offset_for(&self, source: &SourceText<'_>, name: &[u8]) -> usize {
        let alike: Vec<&Include<'_>> = self
            .lines
            .iter()
            .filter(|line| line.operand.first() == name.first())
            .collect();

        // The first include is the file's own header by custom, and stays first.
        if let Some(next) = alike.iter().skip(1).find(|line| line.operand > name) {
            return lines::start_of_line(source.text, next.offset);
        }
        if let Some(last) = alike.last().copied().or(self.lines.last()) {
            return next_line_outside_comments(source, last.offset);
        }
        let after_preamble = self.after_guard.max(self.after_feature_macros);
        after_preamble.unwrap_or_else(|| after_heading(source))
    }
}

/// Whether a macro changes what the system's headers declare, as `_GNU_SOURCE` does.
fn is_feature_macro(name: &[u8]) -> bool {
    let is_reserved = name.starts_with(b"_");
    (is_reserved && (name.ends_with(b"_SOURCE") || name.ends_with(b"_BITS")))
        || name.starts_with(b"__STDC_")
        || matches!(name, b"_USE_MATH_DEFINES" | b"_WIN32_WINNT" | b"NOMINMAX")
}

/// How a directive changes the number of open conditions.
fn depth_change(directive: &[u8]) -> i32 {
    match directive {
        [b'i', b'f', ..] => 1,
        b"endif" => -1,
        _ => 0,
    }
}

/// Whether the file starts with `#ifndef X` and `#define X`, and ends with the `#endif` of that.
fn has_guard(source: &SourceText<'_>) -> bool {
    let opens_guard = source.directive_name(GUARD_IFNDEF) == Some(b"ifndef")
        && source.directive_name(GUARD_DEFINE) == Some(b"define")
        && source.raw(GUARD_IFNDEF + 2) == source.raw(GUARD_DEFINE + 2);
    if !opens_guard {
        return false;
    }

    let mut depth = 0;
    for index in source.all_tokens() {
        depth += source.directive_name(index).map_or(0, depth_change);
        if depth == 0 {
            return index + 2 == source.tokens.len();
        }
    }
    false
}

/// Inserts an `include()` below the last command that sets the file up, unless the file has it.
fn cmake_include(source: &SourceText<'_>, module: &str) -> Option<Replacement> {
    let mut offset = after_heading(source);
    let mut depth = 0;

    let mut command = 0;
    while let Some(opener) = source.tokens.get(command + 1)
        && let Some(closer) = opener.partner
        && closer > command
    {
        let arguments = &source.text[opener.span.end..source.start_of(closer)];
        match &source.raw(command).to_ascii_lowercase()[..] {
            b"if" | b"function" | b"macro" | b"foreach" | b"while" => depth += 1,
            [b'e', b'n', b'd', ..] => depth -= 1,
            b"include" if depth == 0 && arguments.trim_ascii() == module.as_bytes() => return None,
            b"include" | b"project" | b"cmake_minimum_required" if depth == 0 => {
                offset = lines::end_of_line(source.text, source.start_of(closer));
            }
            _ => {}
        }
        command = closer + 1;
    }
    Some(insert_line(
        source.text,
        offset,
        &format!("include({module})"),
    ))
}

/// The offset past a comment that opens the file and stands apart from what follows, such as a
/// licence. Without one, it is the start of the file's text.
fn after_heading(source: &SourceText<'_>) -> usize {
    let text = source.text;
    let first_token = source.start_of(0);

    if let Some(heading) = comments::blocks(source).first()
        && heading.span.end <= first_token
    {
        let line_below = lines::end_of_line(text, heading.span.end);
        if line_below < lines::start_of_line(text, first_token) {
            return next_line_outside_comments(source, line_below);
        }
    }
    encoding::utf8_bom_length(text)
}
