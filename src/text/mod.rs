//! Lines, their differences and their merges, all on bytes.

pub mod diff;
pub mod encoding;
pub mod line_end;
pub mod lines;
pub mod merge;
mod slide;

/// For a pattern that is written in the program.
pub fn fixed_regex(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern)
        .unwrap_or_else(|error| unreachable!("a fixed pattern is valid: {error}"))
}
