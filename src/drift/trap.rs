//! Breaks a finding's line on purpose, in the way that the finding claims it is broken.
//!
//! A build that passes may never have seen the line: its file, its `#if`, its macro or its template
//! may be for another machine. A build that fails on the trap has seen it.

use std::cmp::Reverse;

use bstr::ByteSlice;
use itertools::Itertools;

use super::finding::{CaughtBy, Finding, Watch};
use crate::diagnostic::Result;
use crate::syntax::conditionals::{self, Conditional};
use crate::syntax::lexer::{SourceText, Syntax, TokenKind};
use crate::syntax::template_arguments;
use crate::text::lines;
use crate::tree::{Entry, Tree, TreePath, content};

/// More arguments than any function has defaults for.
const EXTRA_ARGUMENTS: usize = 16;

/// Some text to insert into one of our files.
#[derive(Clone, PartialEq)]
pub struct Trap {
    pub path: TreePath,
    pub line: usize,
    /// The name that the text may bring in, and that an error about it then quotes.
    pub name: String,
    offset: usize,
    text: String,
}

impl Trap {
    /// The same text as a comment. A build that fails on this too has not failed in its compiler.
    pub fn disarmed(&self) -> Self {
        Self {
            text: format!("/*{}*/", self.text),
            ..self.clone()
        }
    }
}

impl Finding {
    /// A trap for each of the finding's lines, or none if any line cannot have one.
    /// `checks_symbols` says that the build lists the finding's symbol if it is undefined.
    pub fn traps(&self, tree: &Tree, checks_symbols: bool) -> Result<Option<Vec<Trap>>> {
        if self.caught_by == CaughtBy::Nothing || self.differs_by_build(tree)? {
            return Ok(None);
        }
        let text = content(tree.get(&self.path))?;
        let source = SourceText::new(&text, Syntax::of(&self.path, &text));
        let all_lines = lines::split(&text);

        let traps = self.lines.iter().map(|own| {
            let name = format!("fixstack_trap_{}_{}_", self.id(), own.line);
            let earlier = all_lines.iter().take(own.line - 1);
            let line_start = earlier.map(|line| line.len()).sum();
            let (offset, inserted) = self.insertion(&source, line_start, &name, checks_symbols)?;
            Some(Trap {
                path: self.path.clone(),
                line: lines::number_at(&text, offset),
                name,
                offset,
                text: inserted,
            })
        });
        Ok(traps.collect())
    }

    /// Whether upstream declares the name under a condition, so that another build may see it otherwise.
    fn differs_by_build(&self, tree: &Tree) -> Result<bool> {
        let Watch::Use { declarations, .. } = &self.watch else {
            return Ok(false);
        };
        let text = content(tree.get(&self.upstream_path))?;
        let source = SourceText::new(&text, Syntax::of(&self.upstream_path, &text));

        let is_declared = |at: &usize| {
            let is_named = declarations
                .iter()
                .any(|it| it.name.as_bytes() == source.raw(*at));
            is_named && (source.syntax == Syntax::C || source.raw_before(*at) == b"fn")
        };
        let Some((first, last)) = source
            .all_tokens()
            .filter(is_declared)
            .minmax()
            .into_option()
        else {
            return Ok(false);
        };
        let parameters = source.bracketed(last + 1, b"(").unwrap_or(last..last);
        let mut between = conditionals::directives_in(&source, &(first..parameters.end)).iter();
        let around = conditionals::unmatched(&source, &(0..first));

        Ok(around
            .iter()
            .any(|hash| !conditionals::is_include_guard(&source, *hash))
            || between.any(|hash| Conditional::at(&source, *hash).is_some())
            || (first..parameters.end).any(|at| source.raw(at) == b"cfg"))
    }

    /// Where the trap goes, and its text.
    fn insertion(
        &self,
        source: &SourceText<'_>,
        line_start: usize,
        name: &str,
        checks_symbols: bool,
    ) -> Option<(usize, String)> {
        let after = |at: usize| source.span(&(at..at + 1)).end;
        let find = |word: &str| find_in_statement(source, line_start, word);
        let before = source.code_before(source.token_from(line_start));
        let starts_statement = before.is_none_or(|at| b";{})".contains(&source.raw(at)[0]));

        match (&self.watch, self.caught_by) {
            (Watch::Include(header), _) => {
                let start = line_start + source.text[line_start..].find(header)?;
                Some((start + header.len(), name.to_owned()))
            }
            // A call gets wrong arguments, and keeps its name. A compiler checks those only where
            // it would check the real ones: not in an unused template, nor without a prototype.
            (Watch::Use { declarations, .. }, CaughtBy::Compiler) => {
                let declaration = declarations.first()?;
                let word = find(&declaration.name)?;
                let is_counted = declaration
                    .parameters
                    .as_ref()
                    .is_some_and(|it| !it.takes_more);
                let opener = arguments_after(source, word);
                Some(match opener.filter(|_| is_counted) {
                    Some(opener) => (after(opener), extra_arguments(source, opener)),
                    None => (after(word), name.to_owned()),
                })
            }
            (Watch::Definition { .. }, _) if source.syntax == Syntax::Rust => {
                Some((after(find("{")?), format!("fn {name}() {{}}")))
            }
            // A class that lacks a member is refused only where an object of it is made.
            (Watch::Definition { .. }, CaughtBy::Compiler) => {
                Some((after(find("{")?), format!("virtual void {name}() = 0;")))
            }
            // For a definition that we lack, what counts is that our file is part of the link.
            (_, CaughtBy::Linker) if starts_statement && checks_symbols => {
                Some((line_start, format!("{name}_type {name}; ")))
            }
            (_, CaughtBy::Linker) if starts_statement => {
                let text = format!("void {name}(void); void (*{name}_use)(void) = {name}; ");
                Some((line_start, text))
            }
            _ => None,
        }
    }
}

/// The first such token of the statement that starts on a line.
fn find_in_statement(source: &SourceText<'_>, line_start: usize, word: &str) -> Option<usize> {
    let ends_statement = |at: usize| source.raw(at) == b";" && source.starts_line(at + 1);
    let tokens = source.token_from(line_start)..source.tokens.len();
    let mut statement = tokens.take_while(|at| !ends_statement(*at));
    statement.find(|at| source.raw(*at) == word.as_bytes())
}

/// The bracket that opens the arguments of a name, as in `f<T>(`, `Tile tile{` or `make<Tile>(`.
fn arguments_after(source: &SourceText<'_>, name: usize) -> Option<usize> {
    let mut next = template_arguments::skip(source, name + 1);
    if source.raw(next) == b">" || source.kind(next) == Some(TokenKind::Word) {
        next += 1;
    }
    matches!(source.raw(next), b"(" | b"{").then_some(next)
}

fn extra_arguments(source: &SourceText<'_>, opener: usize) -> String {
    let has_own = source.tokens[opener].partner != Some(opener + 1);
    ["0"; EXTRA_ARGUMENTS].join(",") + if has_own { "," } else { "" }
}

/// The tree with these traps set. Every line keeps its number.
pub fn with_traps(tree: &Tree, traps: &[&Trap]) -> Result<Tree> {
    let mut last_first = traps.to_vec();
    last_first.sort_by_key(|trap| Reverse(trap.offset));

    let mut tree = tree.clone();
    for trap in last_first {
        let Some(entry) = tree.get(&trap.path) else {
            continue;
        };
        let mut text = entry.blob.bytes()?.to_vec();
        text.splice(trap.offset..trap.offset, trap.text.bytes());
        tree.set(trap.path.clone(), Some(Entry::new(entry.mode, text)));
    }
    Ok(tree)
}
