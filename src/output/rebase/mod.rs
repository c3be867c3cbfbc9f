//! How a bump, a capture or a surgery is reported.

mod conflicts;
mod describe;
mod outcomes;
mod patch_changes;
mod summary;
mod surgery;

pub use self::describe::{aborted, describe, describe_after, resumed, settled};
