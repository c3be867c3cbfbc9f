//! Regular expressions that are part of the program.

use regex::Regex;

/// Compiles a pattern that is written in the program, never one from the user.
pub fn fixed_regex(pattern: &str) -> Regex {
    Regex::new(pattern).unwrap_or_else(|error| unreachable!("a fixed pattern is valid: {error}"))
}

/// The text of the one group that took part, in a match of alternatives that each have their own.
pub fn matched_group<'a>(groups: &regex::Captures<'a>) -> Option<&'a str> {
    let group = groups.iter().skip(1).flatten().next()?;
    Some(group.as_str())
}
