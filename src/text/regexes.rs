//! Regular expressions that are part of the program.

use regex::Regex;

/// Compiles a pattern that is written in the program, never one from the user.
pub fn fixed_regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("a fixed pattern is valid: {error}"))
}
