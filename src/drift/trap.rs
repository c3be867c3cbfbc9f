//! Breaks a finding's line on purpose, in the way that the finding claims it is broken.
//!
//! A build that passes may never have seen the line: its file, its `#if`, its macro or its template
//! may be for another machine. A build that fails on the trap has seen it.

use std::cmp::Reverse;

use bstr::ByteSlice;

use super::finding::{CaughtBy, Finding, Watch};
use crate::diagnostic::Result;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::text::lines;
use crate::tree::{Entry, Tree, TreePath, content};

/// Some text to insert into one of our files.
#[derive(Clone, PartialEq)]
pub struct Trap {
    pub path: TreePath,
    pub line: usize,
    /// The name that the text brings in, and that an error about it is likely to quote.
    pub name: String,
    offset: usize,
    text: String,
}

impl Finding {
    /// A trap for each of the finding's lines, or none if any line cannot have one.
    /// `checks_symbols` says that the build lists the finding's symbol if it is undefined.
    pub fn traps(&self, tree: &Tree, checks_symbols: bool) -> Result<Option<Vec<Trap>>> {
        if self.caught_by == CaughtBy::Nothing {
            return Ok(None);
        }
        let text = content(tree.get(&self.path))?;
        let source = SourceText::new(&text, Syntax::of(&self.path, &text));

        let traps = self.lines.iter().map(|own| {
            let name = format!("fixstack_trap_{}_{}_", self.id(), own.line);
            let line_start: usize = lines::split(&text)
                .iter()
                .take(own.line - 1)
                .map(|line| line.len())
                .sum();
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

    /// Where the trap goes, and its text.
    fn insertion(
        &self,
        source: &SourceText<'_>,
        line_start: usize,
        name: &str,
        checks_symbols: bool,
    ) -> Option<(usize, String)> {
        let after = |word: &str| end_of_word(source, line_start, word);
        let by_compiler = self.caught_by == CaughtBy::Compiler;
        let is_c = self.path.extension() == "c";
        let before = source.code_before(source.token_from(line_start));
        let starts_statement = before.is_none_or(|at| b";{})".contains(&source.raw(at)[0]));

        match &self.watch {
            Watch::Port { .. } => None,
            Watch::Include(header) => {
                let start = line_start + source.text[line_start..].find(header)?;
                Some((start + header.len(), name.to_owned()))
            }
            // C may only warn of a name that it does not know, but two names in a row are an error.
            Watch::Use { declarations, .. } if is_c && by_compiler => {
                Some((after(&declarations.first()?.name)?, format!(" {name}")))
            }
            Watch::Use { declarations, .. } if is_c || by_compiler => {
                Some((after(&declarations.first()?.name)?, name.to_owned()))
            }
            Watch::Definition { .. } if source.syntax == Syntax::Rust => {
                Some((after("{")?, format!("fn {name}() {{}}")))
            }
            // A class that lacks a member is refused only where an object of it is made.
            Watch::Definition { .. } if by_compiler => {
                Some((after("{")?, format!("virtual void {name}() = 0;")))
            }
            Watch::Use { .. } | Watch::Definition { .. } if !starts_statement => None,
            // For a definition that we lack, what counts is that our file is part of the link.
            Watch::Use { .. } | Watch::Definition { .. } if checks_symbols => {
                Some((line_start, format!("{name}_type {name}; ")))
            }
            Watch::Use { .. } | Watch::Definition { .. } => {
                let text = format!("void {name}(void); void (*{name}_use)(void) = {name}; ");
                Some((line_start, text))
            }
        }
    }

    /// Whether only a link could notice it, and only one that takes in upstream's callers too.
    pub fn needs_whole_link(&self) -> bool {
        let is_call_in_c = matches!(self.watch, Watch::Use { .. }) && self.path.extension() == "c";
        self.caught_by == CaughtBy::Linker && !is_call_in_c
    }
}

/// The offset past the first such token of the statement that starts on a line.
fn end_of_word(source: &SourceText<'_>, line_start: usize, word: &str) -> Option<usize> {
    let ends_statement = |at: usize| source.raw(at) == b";" && source.starts_line(at + 1);
    let tokens = source.token_from(line_start)..source.tokens.len();
    let mut statement = tokens.take_while(|at| !ends_statement(*at));
    let found = statement.find(|at| source.raw(*at) == word.as_bytes())?;
    Some(source.span(&(found..found + 1)).end)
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
