//! Edits that name code instead of quoting it.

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
pub use self::operation::Operation;
pub use self::pairing::{Balance, Pairing};
pub use self::removed::Removed;
