//! A function as it stands in a source.

use std::ops::Range;

/// The place of a function, or of something else that a name can select. All indices are tokens.
#[derive(Clone, Debug)]
pub struct Definition {
    pub role: DefinitionRole,
    /// The function's own name. That of an operator or a destructor has several tokens.
    pub name: Range<usize>,
    /// The parameters, with their brackets.
    pub parameters: Option<Range<usize>>,
    /// All of the definition, from its first decorator or specifier to the end of its body.
    pub tokens: Range<usize>,
    /// The first token after the decorators, attributes and directives that stand above it.
    pub signature_start: usize,
    /// The names of what holds the function, innermost first, if the grammar gives them. A method
    /// of Rust has several such paths: through its type, and through its trait.
    pub owner_paths: Vec<Vec<usize>>,
    pub doubt: Option<Doubt>,
}

/// What a `Definition` stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionRole {
    Function,
    /// A class of Python.
    Class,
    /// A call with its arguments or its block, such as `add_library(...)` or `for_each(x) {...}`.
    Call,
}

/// What is not certain about a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// Which of the tokens before it are part of it.
    Start,
    /// Where its body ends.
    End,
    /// Whether it can go without what follows it, or without the other branches of an `#if`.
    Entangled,
}

impl Definition {
    /// A function without decorators, owners or doubts.
    pub fn function(
        name: Range<usize>,
        parameters: Option<Range<usize>>,
        tokens: Range<usize>,
    ) -> Self {
        Self {
            role: DefinitionRole::Function,
            name,
            parameters,
            signature_start: tokens.start,
            tokens,
            owner_paths: Vec::new(),
            doubt: None,
        }
    }

    /// Notes a doubt. One about the end outranks the others, since it also bars `within`.
    pub fn doubt(&mut self, doubt: Doubt) {
        if self.doubt.is_none() || doubt == Doubt::End {
            self.doubt = Some(doubt);
        }
    }

    /// The tokens without the decorators and their like.
    pub fn undecorated(&self) -> Range<usize> {
        self.signature_start..self.tokens.end
    }
}
