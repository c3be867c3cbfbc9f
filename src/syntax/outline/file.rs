//! A source with its structure, each part of which is worked out when it is first needed.

use std::cell::OnceCell;

use tree_sitter::Tree;

use super::definition::{Definition, DefinitionRole};
use super::{c, c_prefix, keyword, owners, python, rust, script};
use crate::syntax::grammar;
use crate::syntax::lexer::{SourceText, Syntax};
use crate::syntax::logical_lines::LogicalLines;

pub struct Outline<'a> {
    pub source: SourceText<'a>,
    pub lines: LogicalLines,
    tree: OnceCell<Option<Tree>>,
    definitions: OnceCell<Vec<Definition>>,
}

impl<'a> Outline<'a> {
    pub fn new(text: &'a [u8], syntax: Syntax) -> Self {
        let source = SourceText::new(text, syntax);
        Self {
            lines: LogicalLines::new(&source),
            source,
            tree: OnceCell::new(),
            definitions: OnceCell::new(),
        }
    }

    fn tree(&self) -> Option<&Tree> {
        let parse = || grammar::parse(self.source.text, self.source.syntax);
        self.tree.get_or_init(parse).as_ref()
    }

    /// The number of syntax errors that the grammar finds. Without a grammar, it is 0.
    pub fn count_errors(&self) -> usize {
        self.tree().map_or(0, grammar::count_errors)
    }

    /// Every definition, nested ones too, in the order of their names.
    pub fn definitions(&self) -> &[Definition] {
        self.definitions.get_or_init(|| {
            use Syntax::*;

            let source = &self.source;
            match source.syntax {
                Python => python::definitions(source, &self.lines, || self.tree()),
                Rust => rust::definitions(source),
                C | CSharp | Java => c::definitions(source),
                Go | JavaScript | Kotlin | Swift => keyword::definitions(source),
                _ => script::definitions(source),
            }
        })
    }

    pub fn functions(&self) -> impl Iterator<Item = &Definition> {
        let all = self.definitions().iter();
        all.filter(|found| found.role == DefinitionRole::Function)
    }

    /// The definition whose name starts at this token.
    pub fn named_at(&self, name: usize) -> Option<&Definition> {
        let all = self.definitions();
        let index = all.partition_point(|found| found.name.start < name);
        all.get(index).filter(|found| found.name.start == name)
    }

    /// Each list of names by which a definition can be qualified, innermost first.
    pub fn owner_paths(&self, definition: &Definition) -> Vec<Vec<&'a [u8]>> {
        let source = &self.source;
        if definition.owner_paths.is_empty() {
            return vec![owners::names(source, definition)];
        }
        let names = |path: &Vec<usize>| path.iter().map(|token| source.raw(*token)).collect();
        definition.owner_paths.iter().map(names).collect()
    }

    /// The name that tells a function from the others of its block: `Tile::size` with its
    /// qualifiers, `TEST_CASE("adds")` with a macro's arguments, and Go's with its receiver.
    pub fn written_name(&self, definition: &Definition) -> Vec<u8> {
        let source = &self.source;
        if source.syntax == Syntax::Go {
            return self.title(definition);
        }

        let start = owners::start_of_qualifiers(source, definition.name.start);
        let is_macro = c_prefix::is_macro_name(source.raw(definition.name.start));
        let end = match &definition.parameters {
            Some(arguments) if is_macro => arguments.end,
            _ => definition.name.end,
        };
        source.text[source.span(&(start..end))].to_vec()
    }

    /// A definition's name with that of its innermost owner, for a message.
    pub fn title(&self, definition: &Definition) -> Vec<u8> {
        let name = &self.source.text[self.source.span(&definition.name)];
        match self.owner_paths(definition)[0].first() {
            Some(owner) => [owner, &b"::"[..], name].concat(),
            None => name.to_vec(),
        }
    }
}
