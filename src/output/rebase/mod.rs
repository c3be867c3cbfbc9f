//! How a bump or a capture is reported.

mod conflicts;
mod describe;
mod outcomes;
mod summary;

pub use self::describe::{aborted, describe, settled};
