//! Lines, their differences and their merges, all on bytes.

mod align;
pub mod diff;
pub mod differences;
pub mod encoding;
mod excerpts;
pub mod line_end;
pub mod lines;
pub mod merge;
mod regexes;
pub mod rename;
mod slide;

pub use self::align::Alignment;
pub use self::regexes::{fixed_regex, matched_group};
