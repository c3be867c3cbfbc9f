//! What a file declares, and what it takes from other files.
//!
//! An outline knows where a function with a body starts and ends. Code in another file depends on
//! less than that, and on more: on the parameters and the result, and also on prototypes, types,
//! members and macros. [`Interface::of`] reads those from the outline's tokens, for the C family,
//! Python and Rust:
//!
//! ```text
//! for declaration in &Interface::of(&outline).declarations { /* `lib::Tile::size`, its parameters */ }
//! ```

mod c;
mod c_head;
mod c_types;
mod declaration;
mod excerpter;
mod interface;
pub mod lists;
mod macros;
mod platforms;
mod python;
mod rust;

pub use self::c_types::{is_built_in_type, type_text};
pub use self::declaration::{Declaration, DeclarationKind, Form, Parameter, ParameterList};
pub use self::excerpter::Excerpter;
pub use self::interface::{Import, Interface};
pub use self::macros::{Macro, MacroCall};

use crate::syntax::lexer::Syntax;
use crate::syntax::outline::Outline;

/// Whether declarations are read in this language.
pub fn is_read(syntax: Syntax) -> bool {
    matches!(syntax, Syntax::C | Syntax::Python | Syntax::Rust)
}

impl Interface {
    /// The interface of a file. That of another language is empty.
    pub fn of(outline: &Outline<'_>) -> Self {
        match outline.source.syntax {
            Syntax::C => c::read(outline, &[], false),
            Syntax::Python => python::read(outline),
            Syntax::Rust => rust::read(&outline.source),
            _ => Self::default(),
        }
    }

    /// What the text that a macro's call expands to declares, at the place of the call.
    pub fn of_expansion(call: &MacroCall, expansion: &str) -> Self {
        let outline = Outline::new(expansion.as_bytes(), Syntax::C);
        let mut interface = c::read(&outline, &call.scope, call.is_member);
        for declaration in &mut interface.declarations {
            declaration.lines = call.lines.clone();
        }
        for inner in &mut interface.macro_calls {
            inner.lines = call.lines.clone();
        }
        interface
    }
}

#[cfg(test)]
mod tests;
