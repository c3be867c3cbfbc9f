//! Finds the definitions of functions.

mod c;
mod c_prefix;
mod definition;
mod file;
mod keyword;
mod owners;
mod python;
mod rust;
mod script;
mod selector;

pub use self::definition::{Definition, Doubt, Role};
pub use self::file::Outline;
pub use self::selector::Selector;
