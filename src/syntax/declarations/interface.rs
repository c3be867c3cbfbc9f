//! All that is read from one file.

use std::ops::Range;

use super::declaration::Declaration;
use super::macros::{Macro, MacroCall};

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
    /// Whether it stands under a condition such as `#ifdef _WIN32`.
    pub is_for_some_platforms: bool,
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
