//! Tells the `impl` blocks of one type apart, as in `<Cell as From<u8>>::from`.

use super::definition::Definition;
use super::rust;
use crate::syntax::lexer::{SourceText, Syntax};

/// The `<Type as Trait>` of a selector.
#[derive(Clone, Debug)]
pub struct ImplSelector {
    /// `Type::Trait`, without paths or arguments.
    owners: String,
    /// The tokens of the trait's arguments.
    arguments: Vec<Vec<u8>>,
    /// The tokens from the trait's name to the end of the type.
    written: Vec<Vec<u8>>,
}

impl ImplSelector {
    /// That part of a selector, if it has one, and the function's name.
    pub fn split(selector: &str) -> Option<(Self, &str)> {
        let (own_type, rest) = selector.strip_prefix('<')?.split_once(" as ")?;
        let (implemented, name) = rest.rsplit_once(">::")?;
        let text = format!("impl {implemented} for {own_type} {{}}");
        let source = SourceText::new(text.as_bytes(), Syntax::Rust);
        let item = rust::items(&source).into_iter().next()?;

        let implemented = item.implemented?;
        let word = |at: usize| &text[source.span(&(at..at + 1))];
        let tokens = (implemented..item.head.end).map(|at| source.raw(at).to_vec());
        let selector = Self {
            owners: format!("{}::{}", word(item.name.start), word(implemented)),
            arguments: arguments_of(&source, implemented),
            written: tokens.collect(),
        };
        Some((selector, name))
    }

    pub fn path_of(&self, name: &str) -> String {
        format!("{}::{name}", self.owners)
    }

    /// A trait that is named without arguments stands for it with any.
    pub fn has_trait_of(&self, source: &SourceText<'_>, function: &Definition) -> bool {
        let arguments = trait_of(function).map(|name| arguments_of(source, name));
        self.arguments.is_empty() || arguments.is_some_and(|it| it == self.arguments)
    }

    pub fn has_type_of(&self, source: &SourceText<'_>, function: &Definition) -> bool {
        trait_of(function).is_some_and(|name| {
            let mut tokens = (name..).zip(&self.written);
            tokens.all(|(at, token)| source.raw(at) == token)
        })
    }
}

/// The last path of a method goes through its trait.
fn trait_of(function: &Definition) -> Option<usize> {
    function.owner_paths.last()?.first().copied()
}

fn arguments_of(source: &SourceText<'_>, name: usize) -> Vec<Vec<u8>> {
    let tokens = name + 1..rust::past_generics(source, name + 1);
    tokens.map(|at| source.raw(at).to_vec()).collect()
}

#[cfg(test)]
mod tests {
    use crate::syntax::lexer::Syntax;
    use crate::syntax::outline::{Outline, Selector};

    #[test]
    fn a_trait_counts_with_its_arguments_and_without_its_path() {
        let text = "impl From<u8> for Cell { fn from(a: u8) {} }\n\
            impl From<a::Id> for Cell { fn from(b: Id) {} }\n\
            impl fmt::Display for Cell { fn fmt(c: C) {} }\n\
            impl Sum for &Cell { fn sum(d: D) {} }\n\
            impl Sum for Cell { fn sum(e: E) {} }\n";
        let outline = Outline::new(text.as_bytes(), Syntax::Rust);
        let first_parameters = |selector: &str| {
            let selector = Selector::new(selector, Syntax::Rust).unwrap();
            let found = selector.find_all(&outline, &outline.source.all_tokens());
            let names = found.unwrap().into_iter();
            Vec::from_iter(names.map(|it| outline.source.raw(it.name.end + 1)[0]))
        };

        assert_eq!(first_parameters("<Cell as From>::from"), b"ab");
        assert_eq!(first_parameters("<Cell as From<a::Id>>::from"), b"b");
        assert_eq!(first_parameters("<Cell as From<char>>::from"), b"");
        assert_eq!(first_parameters("<Cell as fmt::Display>::fmt"), b"c");
        assert_eq!(first_parameters("<&Cell as Sum>::sum"), b"d");
    }
}
