//! Three-way merges of text, and the markers that show their conflicts.

mod markers;
mod three_way;

pub use self::markers::{ConflictStyle, first_conflict, leftover_marker, new_conflict};
pub use self::three_way::{Merged, Side};
