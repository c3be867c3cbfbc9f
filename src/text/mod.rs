//! Lines, their differences and their merges, all on bytes.

pub mod diff;
pub mod encoding;
pub mod lines;
pub mod merge;
mod slide;
