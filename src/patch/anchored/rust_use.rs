//! Adds a `use` declaration to a Rust module.

use std::ops::Range;

use super::layout;
use super::refusal::Refusal;
use super::replacement::Replacement;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::syntax::outline::Outline;
use crate::syntax::{comments, heads};
use crate::text::encoding;

/// A `use` at the top level of a file.
struct UseDeclaration {
    /// The tokens from the first attribute to the semicolon.
    tokens: Range<usize>,
    is_public: bool,
    is_conditional: bool,
    paths: Vec<UsePath>,
}

/// One leaf of a declaration's tree.
#[derive(Clone, Default, PartialEq)]
struct UsePath {
    segments: Vec<Vec<u8>>,
    alias: Option<Vec<u8>>,
}

impl UsePath {
    /// The name that comes into scope, unless there is none or there are many.
    fn bound_name(&self) -> Option<&[u8]> {
        let name = self.alias.as_ref().or(self.segments.last())?;
        (name != b"*" && name != b"_").then_some(name)
    }
}

/// Inserts a `use` below those that open the file, unless the file has all of its paths. `subject`
/// is a path or a whole declaration.
pub fn insertion(source: &SourceText<'_>, subject: &str) -> Result<Option<Replacement>, Refusal> {
    let subject = subject.trim().trim_end_matches(';');
    let statement = if subject.split_whitespace().any(|word| word == "use") {
        format!("{subject};")
    } else {
        format!("use {subject};")
    };
    let added = Outline::new(statement.as_bytes(), Syntax::Rust);
    let mut wanted = declarations(&added.source);
    let Some(wanted) = wanted
        .pop()
        .filter(|only| only.tokens == added.source.all_tokens() && added.count_errors() == 0)
    else {
        let help = "write a path, such as `std::fmt` or `std::io::{Read, Write}`";
        return Err(Refusal::new(0, "is not a `use` of Rust", help));
    };

    let present = declarations(source);
    let is_present = |path: &UsePath| {
        let serves = |found: &UseDeclaration| {
            found.is_conditional == wanted.is_conditional && (found.is_public || !wanted.is_public)
        };
        present
            .iter()
            .any(|found| serves(found) && found.paths.contains(path))
    };
    if wanted.paths.iter().all(is_present) {
        return Ok(None);
    }

    for name in wanted.paths.iter().filter_map(UsePath::bound_name) {
        let binds_it = |found: &&UseDeclaration| {
            found
                .paths
                .iter()
                .any(|path| path.bound_name() == Some(name))
        };
        if let Some(earlier) = present.iter().find(binds_it) {
            let reason = format!("would import `{}` a second time", encoding::lossy(name));
            let help = "leave that name out, or change the other `use` with `replace`";
            return Err(Refusal::new(
                source.start_of(earlier.tokens.start),
                reason,
                help,
            ));
        }
    }
    let offset = offset_for(source, &present);
    Ok(Some(layout::insert_line(source.text, offset, &statement)))
}

/// The offset below the first run of declarations, or else below the inner attributes and docs.
fn offset_for(source: &SourceText<'_>, present: &[UseDeclaration]) -> usize {
    let below =
        |end: usize| layout::next_line_outside_comments(source, source.gap_before(end).start);

    let first_run = present
        .chunk_by(|above, next| above.tokens.end == next.tokens.start)
        .next();
    if let Some(last) = first_run.and_then(<[UseDeclaration]>::last) {
        return below(last.tokens.end);
    }

    let mut first_item = 0;
    let mut offset = layout::after_file_comments(source);
    while source.raw(first_item) == b"#" && source.raw(first_item + 1) == b"!" {
        first_item = match source.bracketed(first_item + 2, b"[") {
            Some(attribute) => attribute.end,
            None => source.token_from(layout::next_line_outside_comments(
                source,
                source.start_of(first_item),
            )),
        };
        offset = below(first_item);
    }
    for comment in source
        .comments
        .iter()
        .take_while(|it| it.start < source.start_of(first_item))
    {
        if comments::is_about_file(source, comment) {
            offset = offset.max(layout::next_line_outside_comments(source, comment.end));
        }
    }
    offset.min(comments::start_of_doc_comments(source, first_item))
}

fn declarations(source: &SourceText<'_>) -> Vec<UseDeclaration> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(token) = source.tokens.get(at) {
        if source.raw(at) == b"use" && source.raw(at + 1) != b"<" {
            found.extend(declaration(source, at));
        }
        at = token.partner.unwrap_or(at).max(at) + 1;
    }
    found
}

fn declaration(source: &SourceText<'_>, keyword: usize) -> Option<UseDeclaration> {
    let semicolon = (keyword..source.tokens.len()).find(|at| source.raw(*at) == b";")?;

    let mut start = keyword;
    if source.raw_before(start) == b")" {
        start = source.tokens[start - 1].partner?;
    }
    let is_public = source.raw_before(start) == b"pub";
    start -= usize::from(is_public);
    while let Some(attribute) = heads::before(source, start) {
        start = attribute;
    }

    Some(UseDeclaration {
        tokens: start..semicolon + 1,
        is_public,
        is_conditional: (start..keyword).any(|at| source.raw(at) == b"cfg"),
        paths: flatten(source, keyword + 1..semicolon + 1),
    })
}

/// The leaves of a tree such as `a::{self, b as c};`.
fn flatten(source: &SourceText<'_>, tokens: Range<usize>) -> Vec<UsePath> {
    let mut leaves = Vec::new();
    let mut groups: Vec<UsePath> = Vec::new();
    let mut path = UsePath::default();

    for at in tokens {
        match source.raw(at) {
            b"::" | b"as" => {}
            b"{" => groups.push(path.clone()),
            end @ (b"," | b"}" | b";") => {
                if !matches!(source.raw_before(at), b"," | b"{" | b"}") {
                    leaves.push(path);
                }
                if end == b"}" {
                    groups.pop();
                }
                path = groups.last().cloned().unwrap_or_default();
            }
            alias if source.raw_before(at) == b"as" => path.alias = Some(alias.to_vec()),
            b"self" if !path.segments.is_empty() => {}
            segment => path.segments.push(segment.to_vec()),
        }
    }
    leaves
}
