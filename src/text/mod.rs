//! Lines, their differences and their merges, all on bytes.
//!
//! Upstream's files may have any encoding and any line ends, and must come out as they went in. So nothing
//! here decodes them; `encoding` is for the project's own files. `diff::regions` compares lists of lines,
//! and `differences::between` whole texts, at a cost that follows their change:
//!
//! ```text
//! for difference in differences::between(b"a\nb\n", b"a\nc\n") { /* lines 1..2 became 1..2 */ }
//! ```

mod align;
pub mod diff;
pub mod differences;
pub mod encoding;
pub mod excerpts;
pub mod line_end;
pub mod lines;
pub mod merge;
mod regexes;
pub mod rename;
mod slide;

pub use self::align::Alignment;
pub use self::regexes::{fixed_regex, matched_group};
