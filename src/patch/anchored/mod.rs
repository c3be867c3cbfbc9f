//! Edits that name code instead of quoting it.

mod code;
mod comment;
mod edit;
mod function;
mod include;
mod layout;
mod operation;
mod removed;
mod replacement;
#[cfg(test)]
mod tests;

pub use self::edit::{Attempt, Edit};
pub use self::operation::Operation;
pub use self::removed::Removed;
