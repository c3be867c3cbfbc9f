//! Edits that name their place in the code, and quote none of it.
//!
//! A diff breaks when upstream reformats its context, and copies upstream's text into the project. An edit
//! such as `delete-function: read_int` finds its place among the file's tokens. [`Edit`] is the entry point.
//! Each operation has a file, and `check` looks at whatever they produce:
//!
//! ```text
//! let attempt = edit.attempt(&path, text)?;    // the new text, or why there is none
//! ```

mod anchor;
mod check;
mod code;
mod comment;
mod edit;
mod function;
mod in_literals;
mod include;
mod layout;
mod nearest;
mod operation;
mod pairing;
mod python_import;
mod python_layout;
mod reach;
mod refusal;
mod removed;
mod replacement;
mod rust_use;
mod template;
#[cfg(test)]
mod tests;
mod within;

pub use self::edit::{Attempt, Edit};
pub use self::operation::EditOperation;
pub use self::pairing::{Balance, Pairing};
pub use self::removed::Removed;
