//! How a bump, a capture or another change of the stack is reported.

mod conflicts;
mod describe;
mod outcomes;
mod patch_changes;
mod stack_edit;
mod summary;

pub use self::describe::{aborted, describe, describe_after, settled};
pub use self::stack_edit::retired;
