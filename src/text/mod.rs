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

/// The place of the first bracket that leads outward, and has no partner that leads inward.
pub fn unmatched(
    characters: impl Iterator<Item = (usize, char)>,
    [inward, outward]: [char; 2],
) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, character) in characters {
        if character == inward {
            depth += 1;
        } else if character == outward && depth == 0 {
            return Some(at);
        } else if character == outward {
            depth -= 1;
        }
    }
    None
}
