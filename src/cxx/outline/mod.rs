//! Finds the definitions of functions.

mod c;
mod owners;
mod script;
mod selector;

pub use self::c::functions_at;
pub use self::selector::Selector;
