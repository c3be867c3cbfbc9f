//! The numbers of releases, and the names of archives and tags that have one in them.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::diagnostic::{Diagnostic, Result};
use crate::text::fixed_regex;

pub const PLACEHOLDER: &str = "{version}";
/// Any version, as a regular expression.
pub const PATTERN: &str = r"[\w.+~-]+";

/// An archive's location or a tag, with `{version}` in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VersionTemplate(String);

impl VersionTemplate {
    /// There is none if the text has no placeholder.
    pub fn new(text: &str) -> Option<Self> {
        text.contains(PLACEHOLDER).then(|| Self(text.to_owned()))
    }

    /// The template that gives this name with this version. A lone number may be anything, so it counts
    /// only in its last place.
    pub fn of_name(name: &str, version: &str) -> Option<Self> {
        let places = occurrences(name, version).into_iter().rev();
        let mut text = name.to_owned();
        for place in places.take(if version.contains('.') { usize::MAX } else { 1 }) {
            text.replace_range(place, PLACEHOLDER);
        }
        Self::new(&text)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The text before the version.
    pub fn start(&self) -> &str {
        self.0.split(PLACEHOLDER).next().unwrap_or_default()
    }

    pub fn fill(&self, version: &str) -> String {
        self.0.replace(PLACEHOLDER, version)
    }

    /// The version with which the template gives this name.
    pub fn version_in<'n>(&self, name: &'n str) -> Option<&'n str> {
        let added = name.len().checked_sub(self.fill("").len())?;
        let length = added / self.0.matches(PLACEHOLDER).count();
        let version = name.strip_prefix(self.start())?.get(..length)?;
        (check(version).is_ok() && self.fill(version) == name).then_some(version)
    }
}

/// Refuses a text that would do more in a URL or a tag than name a release.
pub fn check(version: &str) -> Result<()> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._+~-".contains(c);
    if version.starts_with(|c: char| c.is_ascii_alphanumeric()) && version.chars().all(is_allowed) {
        return Ok(());
    }
    Err(Diagnostic::invalid(format!("{version:?} is no version"))
        .help("a version has letters, digits and `._+~-` only, as in 1.7.19"))
}

/// The version that the name of an archive or a tag seems to have.
pub fn guess(name: &str) -> Option<&str> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        let stage = r"[-.]?(?:rc|alpha|beta|pre|dev|post|a|b|p)\.?[0-9]+|[a-z]";
        fixed_regex(&format!(
            r"(?:^|[-_/@=vV])([0-9]+(?:\.[0-9]+)*(?:{stage})?)(?-u:\b)"
        ))
    });

    let all = |text| VERSION.captures_iter(text).map(|it| it.extract::<1>().1[0]);
    let dotted = |text| all(text).filter(|it| it.contains('.')).last();
    let (folders, file) = name.rsplit_once('/').unwrap_or(("", name));
    // The server's own name may be a number.
    let below_server = match folders.split_once("://") {
        Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
        None => folders,
    };
    let last_folder = below_server.rsplit('/').next().unwrap_or_default();
    dotted(file).or(all(file).last()).or(dotted(last_folder))
}

/// The places at which a text has the version as a whole: `1.2` is not in `3.1.2` or `1.25`.
pub fn occurrences(text: &str, version: &str) -> Vec<Range<usize>> {
    let is_digit = |c: char| c.is_ascii_digit();
    let is_whole = |place: &Range<usize>| {
        let (before, after) = (&text[..place.start], &text[place.end..]);
        let has_more_before = before.trim_end_matches('.').ends_with(is_digit);
        let has_more_after = after.starts_with(char::is_alphanumeric)
            || after.trim_start_matches('.').starts_with(is_digit);
        !has_more_before && !has_more_after
    };
    let starts = text.match_indices(version).map(|(start, _)| start);
    let places = starts.map(|start| start..start + version.len());
    places.filter(is_whole).collect()
}

/// The version in a tag, whose numbers may also be joined by `_` or `-`.
pub fn in_tag(tag: &str) -> Option<&str> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        let stage = r"[-._]?(?i:rc|alpha|beta|pre|dev|post|a|b|p)\.?[0-9]+|z?[a-z]";
        fixed_regex(&format!(
            r"^(?:[a-zA-Z][a-zA-Z0-9]*[-_/@]|@)*[a-zA-Z]*([0-9]+(?:[-._][0-9]+)*(?:{stage})?(?:\+[\w.]+)?)(?-u:\b)"
        ))
    });

    Some(VERSION.captures(tag)?.get(1)?.as_str())
}

/// Whether a version is a release, and so no release candidate or snapshot.
pub fn is_final(version: &str) -> bool {
    let (numbers, patch_level, _) = rank(version);
    !numbers.is_empty() && patch_level.is_some()
}

/// Whether a version is numbered as another is. A date is no successor of `1.2`, and `2.0.0-1` is a
/// release only where the other is written so too.
pub fn is_numbered_like(version: &str, other: &str) -> bool {
    let has_dash = |text: &str| split(text).0.contains('-');
    let has_parts = |text: &str| rank(text).0.len() > 1;
    (has_dash(other) || !has_dash(version)) && (has_parts(version) || !has_parts(other))
}

/// What versions are sorted by: the numbers, the patch level, and the numbers of what follows. A version
/// with any other word after its numbers comes before the release that has those numbers alone.
pub fn rank(version: &str) -> (Vec<u64>, Option<u64>, Vec<u64>) {
    let numbers = |text: &str| {
        let runs = text.split(|c: char| !c.is_ascii_digit());
        runs.filter_map(|run| run.parse().ok()).collect_vec()
    };
    let (release, stage) = split(version);
    let before_build = stage.split('+').next().unwrap_or_default();
    (numbers(release), patch_level(before_build), numbers(stage))
}

/// The numbers at the start, and all that follows them.
fn split(version: &str) -> (&str, &str) {
    let rest = version.trim_start_matches(|c: char| c.is_ascii_digit() || "-._".contains(c));
    let numbers = &version[..version.len() - rest.len()];
    (numbers.trim_end_matches(['-', '.', '_']), rest)
}

/// How far the end of a version such as `3.5a`, `9.8p1` or `1.0.post1` puts it past its numbers.
fn patch_level(stage: &str) -> Option<u64> {
    match stage.as_bytes() {
        [] => Some(0),
        [letter @ b'a'..=b'z'] => Some(u64::from(*letter)),
        [b'z', letter @ b'a'..=b'z'] => Some(u64::from(b'z') + u64::from(*letter)),
        _ => {
            let number = stage
                .strip_prefix("post")
                .or(stage.strip_prefix(['p', 'P']))?;
            number.parse::<u64>().ok()?.checked_add(1)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_in_a_name_is_found() {
        for (name, version) in [
            ("https://h.org/o/lib/archive/v1.7.18.tar.gz", Some("1.7.18")),
            ("../bzip2-1.0.8-linux-64.tgz", Some("1.0.8")),
            ("lib-2.0.0-rc.1.zip", Some("2.0.0-rc.1")),
            ("ssl-1.1.1w.tar.gz", Some("1.1.1w")),
            ("/srv/3.1/lib-4.tgz", Some("4")),
            ("https://h.org/lib/1.2/download", Some("1.2")),
            ("http://127.0.0.1/lib.tgz", None),
            ("https://h.org/archive/12ab34cd.zip", None),
        ] {
            assert_eq!(guess(name), version, "{name}");
        }
    }

    #[test]
    fn a_template_gives_names_and_reads_them() {
        let template = VersionTemplate::of_name("dl/1.2/lib-1.2.tgz?x=3.1.2", "1.2").unwrap();

        assert_eq!(template.fill("1.10"), "dl/1.10/lib-1.10.tgz?x=3.1.2");
        assert_eq!(template.version_in(&template.fill("2")), Some("2"));
        assert_eq!(template.version_in("dl/2/lib-3.tgz?x=3.1.2"), None);
    }

    #[test]
    fn versions_are_sorted_by_their_numbers() {
        let sorted = ["1.2", "1.9.9", "1.10-rc2", "1.10-rc10", "1.10", "1.10.1"];
        assert!(sorted.is_sorted_by(|a, b| rank(a) < rank(b)));
    }

    #[test]
    fn the_version_in_a_tag_is_found() {
        for (tag, version) in [
            ("2023-11-01", "2023-11-01"),
            ("curl-8_9_0", "8_9_0"),
            ("bzip2-1.0.8", "1.0.8"),
            ("re2/v1.2", "1.2"),
            ("OpenSSL_1_1_1t", "1_1_1t"),
            ("V_9_7_P1", "9_7_P1"),
            ("b4000", "4000"),
            ("go1.22.1", "1.22.1"),
            ("v1.0.0+1.2", "1.0.0+1.2"),
            ("release-2.1.12-stable", "2.1.12"),
        ] {
            assert_eq!(in_tag(tag), Some(version));
        }
    }

    #[test]
    fn a_patch_level_follows_its_release() {
        for [candidate, releases @ ..] in [
            ["3.5-rc", "3.5", "3.5a", "3.5b", "3.6"],
            ["1.9b1", "1.9", "1.9p2", "1.9p10", "1.10"],
            ["1.0a1", "1.0", "1.0.post0", "1.0.post1", "1.0.1"],
        ] {
            assert!(!is_final(candidate) && rank(candidate) < rank(releases[0]));
            assert!(releases.into_iter().all(is_final));
            assert!(releases.is_sorted_by(|a, b| rank(a) < rank(b)));
        }
    }
}
