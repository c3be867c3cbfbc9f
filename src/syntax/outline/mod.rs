//! Finds the functions among a file's tokens, with one file for each family of languages.
//!
//! An edit and a bump must agree on where a function ends, so both ask [`Outline`]. A `selector` is the way
//! in which a record names one:
//!
//! ```text
//! for function in Outline::new(text, Syntax::C).functions() { /* its name, its body */ }
//! ```

mod c;
mod c_prefix;
mod definition;
mod file;
mod keyword;
mod owners;
mod python;
pub mod rust;
mod rust_selector;
mod script;
mod selector;

pub use self::c::function_name_at;
pub use self::c_prefix::{ends_label, is_among, is_macro_name};
pub use self::definition::{Definition, DefinitionRole, Doubt};
pub use self::file::Outline;
pub use self::owners::{qualifiers, start_of_qualifiers};
pub use self::selector::Selector;
