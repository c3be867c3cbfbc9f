//! All that is read from one file, and the helpers that the readers share.

use std::ops::Range;

use bstr::ByteSlice;

use super::declaration::{Declaration, DeclarationKind};
use super::macros::{Macro, MacroCall};
use crate::syntax::lexer::{SourceText, TokenKind};

#[derive(Default)]
pub struct Interface {
    /// Without those that a macro's call makes.
    pub declarations: Vec<Declaration>,
    /// `#include`, `import` and `use`.
    pub imports: Vec<Import>,
    /// The namespaces that `using` opens.
    pub opened: Vec<Vec<String>>,
    /// The other names that the file gives to namespaces.
    pub namespace_aliases: Vec<(String, Vec<String>)>,
    pub macros: Vec<Macro>,
    /// The calls that stand where a declaration could.
    pub macro_calls: Vec<MacroCall>,
    /// Each block comes before those inside it.
    pub blocks: Vec<NamedBlock>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Import {
    /// The header as `#include` names it, or the last name of the module that `name` is taken from.
    pub from: String,
    /// `*` for everything, as with a header.
    pub name: String,
    /// What the importing file calls it.
    pub alias: String,
    pub line: usize,
}

/// A namespace, a class, or a function with its parameters.
pub struct NamedBlock {
    pub bytes: Range<usize>,
    /// The scope in which names inside it are looked up.
    pub scope: Vec<String>,
    pub is_function: bool,
}

impl Import {
    pub const EVERYTHING: &str = "*";
}

impl Interface {
    /// The innermost block around an offset.
    pub fn block_at(&self, offset: usize) -> Option<&NamedBlock> {
        let started = self.blocks.partition_point(|it| it.bytes.start <= offset);
        let blocks = self.blocks[..started].iter();
        blocks.rev().find(|block| offset < block.bytes.end)
    }
}

/// A source, with the means to turn its tokens into names, texts and line numbers.
pub struct Excerpter<'a> {
    pub source: &'a SourceText<'a>,
    newlines: Vec<usize>,
}

impl<'a> Excerpter<'a> {
    pub fn new(source: &'a SourceText<'a>) -> Self {
        Self {
            source,
            newlines: memchr::memchr_iter(b'\n', source.text).collect(),
        }
    }

    pub fn word(&self, token: usize) -> String {
        self.source.raw(token).to_str_lossy().into_owned()
    }

    pub fn is_name(&self, token: usize) -> bool {
        self.source.kind(token) == Some(TokenKind::Word)
            && !self.source.raw(token)[0].is_ascii_digit()
    }

    pub fn line(&self, token: usize) -> usize {
        let offset = self.source.start_of(token);
        self.newlines.partition_point(|newline| *newline < offset) + 1
    }

    pub fn lines(&self, tokens: &Range<usize>) -> Range<usize> {
        self.line(tokens.start)..self.line(tokens.end.max(tokens.start + 1) - 1) + 1
    }

    /// The tokens on one line, without comments and directives.
    pub fn text(&self, tokens: &Range<usize>) -> String {
        let source = self.source;
        let directive = |at: usize| source.tokens.get(at).map(|token| token.directive);
        let mut text = Vec::new();
        for at in tokens.clone() {
            if directive(at) != directive(tokens.start) {
                continue;
            }
            let is_at_bracket = source.raw_before(at) == b"(" || source.raw(at) == b")";
            if !text.is_empty() && !is_at_bracket && !source.gap_before(at).is_empty() {
                text.push(b' ');
            }
            text.extend_from_slice(source.raw(at));
        }
        text.to_str_lossy().into_owned()
    }

    /// The declaration of the name at `name`, which is written as the tokens `head`.
    pub fn declaration(
        &self,
        kind: DeclarationKind,
        name: usize,
        head: &Range<usize>,
    ) -> Declaration {
        Declaration {
            kind,
            name: self.word(name),
            text: self.text(head),
            lines: self.lines(head),
            ..Declaration::default()
        }
    }
}
