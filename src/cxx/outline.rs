//! Finds the definitions of a function by its name.

use std::ops::Range;

use super::lexer::{Kind, Language, Source};
use super::pattern::Pattern;
use crate::diagnostic::{Diagnostic, Result};
use crate::text::lines;

/// `Plan::tile`, or `tile(const Grid& ...)` to pick an overload.
#[derive(Clone, Debug)]
pub struct Selector {
    /// Outermost first; the last is the function's own name, as tokens.
    path: Vec<Vec<Vec<u8>>>,
    parameters: Option<Pattern>,
}

impl Selector {
    pub fn new(text: &str, language: Language) -> Result<Self> {
        let own_brackets = text
            .find("operator()")
            .map_or(0, |at| at + "operator()".len());
        let (name, parameters) = text.split_at(
            text[own_brackets..]
                .find('(')
                .map_or(text.len(), |at| own_brackets + at),
        );
        let tokens = |part: &str| -> Vec<Vec<u8>> {
            let source = Source::new(part.as_bytes(), language);
            (0..source.tokens.len())
                .map(|index| source.raw(index).to_vec())
                .collect()
        };
        let path: Vec<_> = name
            .trim_start_matches("::")
            .split("::")
            .map(tokens)
            .collect();
        if path.iter().any(Vec::is_empty) {
            return Err(
                Diagnostic::invalid(format!("`{text}` is not a function's name"))
                    .help("write `name`, `Class::name`, or `name(parameter pattern)`"),
            );
        }
        let parameters = (!parameters.is_empty())
            .then(|| Pattern::new(parameters, language))
            .transpose()?;
        Ok(Self { path, parameters })
    }

    /// The tokens of each definition, from its first specifier to its closing bracket.
    pub fn find_all(&self, source: &Source<'_>, scope: &Range<usize>) -> Result<Vec<Range<usize>>> {
        let Some((name, owners)) = self.path.split_last() else {
            return Ok(Vec::new());
        };
        let (mut definitions, mut calls): (Vec<Range<usize>>, _) = (Vec::new(), Vec::new());
        for at in scope.clone().filter(|at| {
            name.iter()
                .zip(*at..)
                .all(|(part, at)| source.raw(at) == part)
        }) {
            if definitions.last().is_some_and(|last| at < last.end) {
                continue;
            }
            let after = at + name.len();
            let parameters = group(source, skip_template_arguments(source, after), b"(");
            if let Some(pattern) = &self.parameters
                && !parameters
                    .as_ref()
                    .map_or(Ok(false), |tokens| pattern.covers(source, tokens))?
            {
                continue;
            }
            match source.language {
                Language::C => definitions.extend(
                    parameters.and_then(|tokens| c_function(source, at, tokens.end, owners)),
                ),
                Language::Words => {
                    definitions.extend(script_function(source, at, parameters.as_ref()));
                    calls.extend(
                        parameters
                            .or_else(|| group(source, after, b"{"))
                            .map(|tokens| at..tokens.end),
                    );
                }
            }
        }
        // In CMake the only thing of that name may be a command, with its arguments as the body.
        Ok(if definitions.is_empty() {
            calls
        } else {
            definitions
        })
    }
}

/// The names of the C functions whose definitions hold the line that starts at `offset`.
pub fn functions_at<'a>(source: &Source<'a>, offset: usize) -> Vec<&'a [u8]> {
    let target = source.tokens_in(&(0..offset)).end;
    let holds = |at: &usize| {
        let parameters =
            group(source, at + 1, b"(").filter(|_| source.tokens[*at].kind == Kind::Word);
        parameters
            .and_then(|tokens| body_end(source, tokens.end))
            .is_some_and(|end| target < end)
    };
    source
        .tokens_in(&(0..lines::end_of_line(source.text, offset)))
        .filter(holds)
        .map(|at| source.raw(at))
        .collect()
}

fn group(source: &Source<'_>, at: usize, opener: &[u8]) -> Option<Range<usize>> {
    (source.raw(at) == opener)
        .then(|| Some(at..source.tokens[at].partner? + 1))
        .flatten()
}

/// How far to look for the other end of `<...>`, which may turn out to be a comparison.
const TEMPLATE_TOKENS: usize = 64;

fn skip_template_arguments(source: &Source<'_>, start: usize) -> usize {
    let mut depth = 0;
    for at in start..start + TEMPLATE_TOKENS {
        match source.raw(at) {
            b"<" => depth += 1,
            _ if depth == 0 => break,
            b">" if depth == 1 => return at + 1,
            b">" => depth -= 1,
            b";" | b"{" | b"}" => break,
            _ => {}
        }
    }
    start
}

fn c_function(
    source: &Source<'_>,
    name: usize,
    after_parameters: usize,
    owners: &[Vec<Vec<u8>>],
) -> Option<Range<usize>> {
    let before = source.raw(name.wrapping_sub(1));
    let is_initialiser = before == b"," || (before == b":" && !is_label(source, name - 1));
    if source.tokens[name].directive.is_some()
        || is_initialiser
        || matches!(before, b"." | b"->" | b"~" | b"(" | b"=")
    {
        return None;
    }
    let mut end = body_end(source, after_parameters)?;
    while let Some(handler) = group(source, end + 1, b"(").filter(|_| source.raw(end) == b"catch") {
        end = group(source, handler.end, b"{")?.end;
    }
    let start = declaration_start(source, name);
    let known = if owners.is_empty() {
        Vec::new()
    } else {
        owner_names(source, start, name)
    };
    let fits = owners.len() <= known.len()
        && owners
            .iter()
            .rev()
            .zip(known)
            .all(|(wanted, found)| wanted[0] == found);
    fits.then_some(start..end)
}

/// Past the body, if what follows the parameters is a definition's and not a call's or a declaration's.
fn body_end(source: &Source<'_>, mut at: usize) -> Option<usize> {
    let (mut in_initialisers, mut in_trailer) = (false, false);
    for _ in 0..2000 {
        let token = source.tokens.get(at)?;
        let follows_name = source.tokens[at - 1].kind == Kind::Word || source.raw(at - 1) == b">";
        match source.raw(at) {
            _ if token.directive.is_some() => {}
            b"{" if !(in_initialisers && follows_name) => return Some(token.partner? + 1),
            _ if token.kind == Kind::Open => at = token.partner?,
            b":" => in_initialisers = true,
            b"->" | b"requires" => in_trailer = true,
            b";" | b"=" | b"." | b"?" => return None,
            _ if token.kind == Kind::Close => return None,
            _ if in_initialisers || in_trailer => {}
            b"const" | b"volatile" | b"noexcept" | b"throw" | b"throws" | b"override"
            | b"final" | b"try" | b"&" | b"&&" => {}
            word if is_macro_name(word) || word.starts_with(b"__") => {}
            _ => return None,
        }
        at += 1;
    }
    None
}

fn is_macro_name(word: &[u8]) -> bool {
    word.len() > 1
        && word
            .iter()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_')
}

fn is_label(source: &Source<'_>, colon: usize) -> bool {
    matches!(
        source.raw(colon.wrapping_sub(1)),
        b"public" | b"private" | b"protected"
    )
}

fn declaration_start(source: &Source<'_>, name: usize) -> usize {
    let mut start = name;
    while let Some(token) = start.checked_sub(1).map(|before| &source.tokens[before]) {
        let previous = start - 1;
        let first = if token.kind == Kind::Close {
            token.partner
        } else {
            Some(previous)
        };
        let Some(first) = first.filter(|_| token.directive.is_none() && token.kind != Kind::Open)
        else {
            break;
        };
        // A macro that needs no semicolon is a declaration of its own, unless it is plainly an attribute.
        let macro_name = source.raw(if first < previous {
            first.wrapping_sub(1)
        } else {
            first
        });
        let newlines = lines::number_at(
            &source.text[token.span.end..],
            source.tokens[start].span.start - token.span.end,
        ) - 1;
        let is_macro = is_macro_name(macro_name) && newlines > usize::from(first == previous);
        if is_macro
            || matches!(source.raw(previous), b";" | b"}")
            || (source.raw(previous) == b":" && is_label(source, previous))
        {
            break;
        }
        start = first;
    }
    start
}

/// The qualifiers before the name, then the classes and namespaces around it; innermost first.
fn owner_names<'a>(source: &Source<'a>, start: usize, name: usize) -> Vec<&'a [u8]> {
    let qualifiers = |mut at: usize, names: &mut Vec<&'a [u8]>| {
        while at >= 2 && source.raw(at - 1) == b"::" {
            let colons = at - 1;
            let owns = |word: &usize| {
                source.tokens[*word].kind == Kind::Word
                    && skip_template_arguments(source, word + 1) == colons
            };
            let Some(owner) = (colons.saturating_sub(TEMPLATE_TOKENS)..colons)
                .rev()
                .find(owns)
            else {
                break;
            };
            names.push(source.raw(owner));
            at = owner;
        }
    };
    let mut names = Vec::new();
    qualifiers(name, &mut names);
    for open in (0..start)
        .rev()
        .filter(|at| group(source, *at, b"{").is_some_and(|body| body.end > name))
    {
        let head = declaration_start(source, open)..open;
        let is_keyword = |at: &usize| {
            matches!(
                source.raw(*at),
                b"class" | b"struct" | b"union" | b"namespace"
            )
        };
        let Some(keyword) = head.rev().find(is_keyword) else {
            continue;
        };
        let own = (keyword + 1..open)
            .take_while(|at| !matches!(source.raw(*at), b":" | b"<" | b"final"))
            .last();
        if let Some(own) = own {
            names.push(source.raw(own));
            qualifiers(own, &mut names);
        }
    }
    names
}

/// CMake's `function(name)` and `macro(name)`, Python's `def name`, and the shell's `name() {}`.
fn script_function(
    source: &Source<'_>,
    name: usize,
    parameters: Option<&Range<usize>>,
) -> Option<Range<usize>> {
    let all = source.tokens.len();
    let keyword = source.raw(name.wrapping_sub(2)).to_ascii_lowercase();
    if matches!(&keyword[..], b"function" | b"macro") && source.raw(name - 1) == b"(" {
        let closing = [b"end", &keyword[..]].concat();
        let mut depth = 0;
        let end = (name - 2..all)
            .filter(|at| source.raw(at + 1) == b"(")
            .find(|at| {
                let word = source.raw(*at);
                depth += i32::from(word.eq_ignore_ascii_case(&keyword))
                    - i32::from(word.eq_ignore_ascii_case(&closing));
                depth == 0
            })?;
        return Some(name - 2..group(source, end + 1, b"(")?.end);
    }
    let after = parameters?.end;
    if source.raw(name.wrapping_sub(1)) != b"def" {
        return group(source, after, b"{").map(|body| name..body.end);
    }
    let indentation = |at: usize| {
        let line = &source.text[lines::start_of_line(source.text, source.tokens[at].span.start)..];
        line.iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t'))
            .count()
    };
    let starts_line = |at: usize| {
        source.text[source.tokens[at - 1].span.end..source.tokens[at].span.start].contains(&b'\n')
    };
    let own = indentation(name);
    Some(
        name - 1
            ..(after..all)
                .find(|at| starts_line(*at) && indentation(*at) <= own)
                .unwrap_or(all),
    )
}
