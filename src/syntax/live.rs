//! The part of a text that has an effect: no comments, and nothing under `#if 0`.

use std::ops::Range;

use bstr::ByteSlice;

use super::conditionals::{self, Conditional};
use super::lexer::{SourceText, Syntax};

/// The text without what has no effect. Each line keeps its number, and loses the white space at
/// its end.
pub fn text(source: &SourceText<'_>) -> Vec<u8> {
    let text = source.text;
    let mut dead = disabled_branches(source);
    dead.extend(
        source
            .comments
            .iter()
            .filter(|comment| !is_instruction(source, comment))
            .cloned(),
    );

    let mut blanked = text.to_vec();
    for range in dead {
        for byte in blanked[range].iter_mut().filter(|byte| **byte != b'\n') {
            *byte = b' ';
        }
    }

    let mut trimmed = Vec::with_capacity(blanked.len());
    for line in blanked.lines() {
        trimmed.extend_from_slice(line.trim_ascii_end());
        trimmed.push(b'\n');
    }
    trimmed
}

/// The bytes from each `#if 0` to its `#else`, or past its `#endif`.
pub fn disabled_branches(source: &SourceText<'_>) -> Vec<Range<usize>> {
    let mut branches = Vec::new();
    // For each open conditional, its offset if its present branch is disabled.
    let mut open: Vec<Option<usize>> = Vec::new();

    for &hash in &source.directives {
        match Conditional::at(source, hash) {
            Some(Conditional::If) => {
                let is_off = conditionals::constant_condition(source, hash) == Some(false);
                open.push(is_off.then(|| source.start_of(hash)));
            }
            Some(Conditional::Else) => {
                let start = open.last_mut().and_then(Option::take);
                branches.extend(start.map(|start| start..source.start_of(hash)));
            }
            Some(Conditional::Endif) => {
                let end = source.span(&(hash..hash + 2)).end;
                branches.extend(open.pop().flatten().map(|start| start..end));
            }
            None => {}
        }
    }
    branches
}

/// Whether a program reads the comment, as it does a `#!` line or Go's build constraints.
fn is_instruction(source: &SourceText<'_>, comment: &Range<usize>) -> bool {
    let content = &source.text[comment.clone()];
    match source.syntax {
        Syntax::Go => {
            let next = source.token_from(comment.end);
            let is_for_cgo = source.raw(next) == b"import" && source.raw(next + 1) == b"\"C\"";
            is_for_cgo || content.starts_with(b"//go:") || content.starts_with(b"//export ")
        }
        // In a language that is not known, `#include` may well be code.
        Syntax::Text => content.get(1).is_some_and(|byte| !b" \t#".contains(byte)),
        _ => content.starts_with(b"#!"),
    }
}
