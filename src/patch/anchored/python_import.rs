//! Adds an import to a Python module.

use std::ops::Range;

use super::layout;
use super::refusal::Refusal;
use super::replacement::Replacement;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::syntax::outline::Outline;
use crate::text::lines;

/// One name of an import statement.
#[derive(PartialEq)]
struct ImportedName {
    /// The module after `from`. It is empty for a plain `import`.
    from: Vec<u8>,
    /// The tokens of the name, with its `as` and alias.
    name: Vec<Vec<u8>>,
}

/// Inserts an import below those that open the module, unless the module has all of its names.
/// `subject` is a module's name or a whole statement.
pub fn insertion(outline: &Outline<'_>, subject: &str) -> Result<Option<Replacement>, Refusal> {
    let subject = subject.trim();
    let statement = match subject.split_whitespace().next() {
        Some("import" | "from") => subject.to_owned(),
        _ => format!("import {subject}"),
    };
    let added = Outline::new(statement.as_bytes(), Syntax::Python);
    if added.lines.lines.len() != 1
        || added.count_errors() > 0
        || added.lines.count_faults(&added.source) > 0
    {
        let help = "write `module`, `module as name`, or `from module import name`";
        return Err(Refusal::new(0, "is not an import of Python", help));
    }

    let wanted = imported_names(&added.source, &added.source.all_tokens());
    let mut present = Vec::new();
    for line in outline.lines.lines.iter().filter(|line| line.depth == 0) {
        present.extend(imported_names(&outline.source, &line.tokens));
    }
    if wanted.iter().all(|name| present.contains(name)) {
        return Ok(None);
    }

    let offset = offset_for(outline, is_future(&added.source, 0));
    Ok(Some(layout::insert_line(
        outline.source.text,
        offset,
        &statement,
    )))
}

/// The offset below the docstring and the imports that open a module. An import from `__future__`
/// must come before any other.
fn offset_for(outline: &Outline<'_>, is_future_import: bool) -> usize {
    let source = &outline.source;
    let mut offset = layout::after_file_comments(source);

    for (index, line) in outline.lines.lines.iter().enumerate() {
        let first = line.tokens.start;
        let goes_above = (index == 0 && line.is_string(source))
            || is_future(source, first)
            || (!is_future_import && matches!(source.raw(first), b"import" | b"from"));
        if !goes_above {
            break;
        }
        offset = lines::end_of_line(source.text, source.span(&line.tokens).end);
    }
    offset
}

fn is_future(source: &SourceText<'_>, first: usize) -> bool {
    source.raw(first) == b"from" && source.raw(first + 1) == b"__future__"
}

/// The names that a logical line imports, if it starts with an import.
fn imported_names(source: &SourceText<'_>, line: &Range<usize>) -> Vec<ImportedName> {
    if !matches!(source.raw(line.start), b"import" | b"from") {
        return Vec::new();
    }
    let all = line.clone().map(|at| source.raw(at));
    let tokens: Vec<&[u8]> = all.filter(|token| !matches!(*token, b"(" | b")")).collect();

    let mut names = Vec::new();
    for statement in tokens.split(|token| *token == b";") {
        let Some(keyword) = statement.iter().position(|token| *token == b"import") else {
            continue;
        };
        let from = statement.get(1..keyword).unwrap_or_default().concat();
        for name in statement[keyword + 1..].split(|token| *token == b",") {
            if !name.is_empty() {
                let name = name.iter().map(|token| token.to_vec()).collect();
                names.push(ImportedName {
                    from: from.clone(),
                    name,
                });
            }
        }
    }
    names
}
