//! Tells where a function of CMake, Python or the shell starts and ends.

use std::ops::Range;

use crate::cxx::lexer::Source;
use crate::text::lines;

/// The tokens of the definition that has its name at `name`, if that is a definition's.
pub fn definition(
    source: &Source<'_>,
    name: usize,
    parameters: Option<&Range<usize>>,
) -> Option<Range<usize>> {
    if source.raw_before(name) == b"(" {
        let keyword = source.raw_before(name - 1).to_ascii_lowercase();
        if matches!(&keyword[..], b"function" | b"macro") {
            return cmake_function(source, name - 2, &keyword);
        }
    }

    let after_parameters = parameters?.end;
    if source.raw_before(name) == b"def" {
        return Some(name - 1..python_body_end(source, name, after_parameters));
    }

    // The shell writes `name() { ... }`.
    let body = source.bracketed(after_parameters, b"{")?;
    Some(name..body.end)
}

/// The tokens from the `function(` or `macro(` at `start` to the end of the command that closes it.
fn cmake_function(source: &Source<'_>, start: usize, keyword: &[u8]) -> Option<Range<usize>> {
    let closing_keyword = [b"end", keyword].concat();
    let commands = (start..source.tokens.len()).filter(|at| source.raw(at + 1) == b"(");

    let mut depth = 0;
    for at in commands {
        let command = source.raw(at);
        if command.eq_ignore_ascii_case(keyword) {
            depth += 1;
        } else if command.eq_ignore_ascii_case(&closing_keyword) {
            depth -= 1;
        }
        if depth == 0 {
            return Some(start..source.bracketed(at + 1, b"(")?.end);
        }
    }
    None
}

/// The first token after a `def`'s parameters that starts a line and is indented no further.
fn python_body_end(source: &Source<'_>, name: usize, after_parameters: usize) -> usize {
    let indentation = |at: usize| lines::indentation(source.text, source.start_of(at)).len();
    let own_indentation = indentation(name);

    (after_parameters..source.tokens.len())
        .find(|at| starts_line(source, *at) && indentation(*at) <= own_indentation)
        .unwrap_or(source.tokens.len())
}

fn starts_line(source: &Source<'_>, at: usize) -> bool {
    let gap = source.tokens[at - 1].span.end..source.start_of(at);
    source.text[gap].contains(&b'\n')
}
