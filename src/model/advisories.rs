//! The names of the vulnerabilities that a fix mends.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::diagnostic::{Diagnostic, Result};
use crate::text::fixed_regex;

/// Those of the `CVE:` lines of a message, as Yocto and Buildroot write them. A mention in a sentence
/// may say anything of a vulnerability, and does not count.
pub fn in_trailers(message: &str) -> Vec<String> {
    static TRAILER: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?m)^(?:# *)?CVE:.*"));
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"CVE-[0-9]{4}-[0-9]{4,}|GHSA(?:-[0-9a-z]{4}){3}"));

    if !message.contains("CVE:") {
        return Vec::new();
    }
    let trailers = TRAILER.find_iter(message);
    let names = trailers.flat_map(|line| NAME.find_iter(line.as_str()));
    names
        .map(|name| name.as_str().to_owned())
        .unique()
        .collect()
}

/// Refuses a name that no scanner could match.
pub(super) fn check(names: &[String]) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    let is_name = |name: &&String| name.contains('-') && name.chars().all(is_allowed);
    match names.iter().find(|name| !is_name(name)) {
        Some(name) => Err(
            Diagnostic::invalid(format!("`{name}` is no advisory's name"))
                .help("list names such as [CVE-2025-12345, RUSTSEC-2025-0001]"),
        ),
        None => Ok(()),
    }
}
