//! How a rebase reads: each item's outcome, its conflicts, and the report of a bump.
//!
//! Every command that can stop has the same `Run` to show, so all share these words. [`describe`] is the
//! entry point:
//!
//! ```text
//! let output = output::rebase::describe(&workspace, &run, report_file)?;
//! ```

mod conflicts;
mod describe;
mod outcomes;
mod patch_changes;
mod stack_edit;
mod summary;

pub use self::describe::{aborted, describe, describe_after, settled};
pub use self::stack_edit::retired;
