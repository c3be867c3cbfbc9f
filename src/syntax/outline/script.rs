//! Finds the functions of CMake, of the shell, and of text in no known language.

use std::ops::Range;

use super::definition::{Definition, Doubt};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::text::lines;

pub fn definitions(source: &SourceText<'_>) -> Vec<Definition> {
    let mut found = Vec::new();
    for at in source.all_tokens() {
        let definition = match source.syntax {
            Syntax::CMake => cmake_function(source, at),
            Syntax::Shell => shell_function(source, at),
            _ => cmake_function(source, at)
                .or_else(|| indented_function(source, at))
                .or_else(|| shell_function(source, at)),
        };
        found.extend(definition);
    }
    found
}

/// The tokens of the name that starts at `start`. It may hold signs, as `log::set-level` does.
fn name_at(source: &SourceText<'_>, start: usize) -> Option<Range<usize>> {
    let is_part = |at: usize| {
        source.kind(at) == Some(TokenKind::Word) || matches!(source.raw(at), b"-" | b":" | b".")
    };
    let continues = |at: usize| {
        at > 0
            && is_part(at - 1)
            && is_part(at)
            && source.tokens[at - 1].span.end == source.start_of(at)
    };
    if !is_part(start) || continues(start) {
        return None;
    }
    let end = (start + 1..).find(|at| !continues(*at))?;
    Some(start..end)
}

/// `function(name` or `macro(name`, up to the end of the command that closes it.
fn cmake_function(source: &SourceText<'_>, at: usize) -> Option<Definition> {
    if source.raw_before(at) != b"(" {
        return None;
    }
    let keyword = source.raw_before(at - 1).to_ascii_lowercase();
    if !matches!(&keyword[..], b"function" | b"macro") {
        return None;
    }
    let name = name_at(source, at)?;
    let start = at - 2;
    let closing_keyword = [b"end", &keyword[..]].concat();

    let mut depth = 0;
    for at in (start..source.tokens.len()).filter(|at| source.raw(at + 1) == b"(") {
        let command = source.raw(at);
        if command.eq_ignore_ascii_case(&keyword) {
            depth += 1;
        } else if command.eq_ignore_ascii_case(&closing_keyword) {
            depth -= 1;
        }
        if depth == 0 {
            let end = source.bracketed(at + 1, b"(")?.end;
            return Some(Definition::function(name, None, start..end));
        }
    }
    None
}

/// `def name(...)` in an unknown language, up to the first line that is indented no further.
fn indented_function(source: &SourceText<'_>, name: usize) -> Option<Definition> {
    if source.raw_before(name) != b"def" {
        return None;
    }
    let parameters = source.bracketed(name + 1, b"(")?;
    let own = indentation(source, name);
    let end = (parameters.end..source.tokens.len())
        .find(|at| source.starts_line(*at) && indentation(source, *at) <= own)
        .unwrap_or(source.tokens.len());

    // A word such as Ruby's `end` may close the function.
    let is_entangled = source.raw_before(parameters.end + 1) != b":" || source.raw(end) == b"end";
    let mut definition = Definition::function(name..name + 1, Some(parameters), name - 1..end);
    if is_entangled {
        definition.doubt(Doubt::Entangled);
    }
    if !stands_alone(source, name - 1) {
        definition.doubt(Doubt::Start);
    }
    Some(definition)
}

/// `name() {...}`, `function name {...}`, or either with `(...)` as its body.
fn shell_function(source: &SourceText<'_>, at: usize) -> Option<Definition> {
    let name = name_at(source, at)?;
    let is_shell = source.syntax == Syntax::Shell;
    let has_keyword = source.raw_before(at) == b"function" && !source.starts_line(at);
    let parameters = source.bracketed(name.end, b"(");
    if parameters.is_none() && !has_keyword {
        return None;
    }
    let opener = parameters.as_ref().map_or(name.end, |list| list.end);
    if source.raw(opener) != b"{" && !(is_shell && source.raw(opener) == b"(") {
        return None;
    }

    let start = at - usize::from(has_keyword);
    let closer = source.tokens[opener].partner.unwrap_or(opener);
    let mut definition = Definition::function(name, parameters, start..closer + 1);

    // A brace may be a plain word here, so the layout must agree with the pairing.
    let on_one_line = (opener + 1..=closer).all(|at| !source.starts_line(at));
    let ends_list = source.starts_line(closer) || matches!(source.raw_before(closer), b";" | b"}");
    let is_laid_out = on_one_line
        || (ends_list && !source.starts_line(closer))
        || (ends_list && indentation(source, closer) <= indentation(source, start));
    if closer == opener || (is_shell && source.raw(opener) == b"{" && !is_laid_out) {
        definition.doubt(Doubt::End);
    }

    let next = closer + 1;
    let is_followed = next < source.tokens.len() && !source.starts_line(next);
    if !is_laid_out || (is_followed && source.raw(next) != b";") {
        definition.doubt(Doubt::Entangled);
    }
    if !is_shell && !stands_alone(source, start) {
        definition.doubt(Doubt::Start);
    }
    Some(definition)
}

/// Whether, in an unknown language, nothing before `start` can be a modifier or an annotation.
fn stands_alone(source: &SourceText<'_>, start: usize) -> bool {
    if start == 0 {
        return true;
    }
    let last = source.tokens[start - 1].partner.unwrap_or(start - 1);
    let above = lines::start_of_line(source.text, source.start_of(last));
    let is_annotation = matches!(source.raw(source.token_from(above)), b"@" | b"[" | b"#");
    let ends_statement = matches!(source.raw_before(start), b";" | b"{" | b"}" | b":");

    source.starts_line(start)
        && (ends_statement || (source.newlines_before(start) > 1 && !is_annotation))
}

fn indentation(source: &SourceText<'_>, token: usize) -> usize {
    lines::indentation(source.text, source.start_of(token)).len()
}
