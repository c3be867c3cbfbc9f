//! The keys by which a table gives patches to packages, as `lib@1.0: lib.patch` and `"lib": [...]` do.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use semver::{Version, VersionReq};

use crate::model::in_place::is_patch_name;
use crate::text::{fixed_regex, unmatched};

/// A key of JSON or Starlark, one of YAML, or one of a Starlark `dict` whose values are such too.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r#"(?m)["']([^\s"',][^\n"']*)["'] *:|^ *([^\s"':]+): |\b(\w+) *= *dict\b"#)
});

static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"[\w@+.-]+"));

/// A package with a version or a range of them.
static WITH_VERSIONS: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^(.+)@(?:npm:)?([\d*^~<>=].*)$"));

/// The versions that a value has before its patch, as in `patch:lib@1.0#lib.patch`. Those are installed,
/// whichever the key asks for. A value inside another is percent-encoded.
static VERSIONS_IN_VALUE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"@(?:npm(?::|%(?:25)*3A))?([\d^~][^\s#@%]*)(?:#|%(?:25)*23)"));

static HYPHEN_RANGE: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(\S+) +- +(\S+)"));
static BOUND: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"([<>=^~]*) *([^\s<>=^~]+)"));

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precision {
    AnyVersion,
    Range,
    Exact,
}

/// A key whose value has a patch.
pub(super) struct PatchKey {
    /// It lacks the versions if the pinned one is among them. With any others, it is another source's name.
    pub name: String,
    pub value: Range<usize>,
    pub patches: Vec<String>,
    /// The bracket that opens its table.
    table: Option<usize>,
    /// Whether it shows by itself that it is a package's: it has a version, or a patch is named after it.
    is_package: bool,
    /// How closely it names the pinned version, if it has one path. Lists of patches add up.
    precision: Option<Precision>,
}

pub(super) fn read(code: &str, release: Option<&str>) -> Vec<PatchKey> {
    // The kind of a bracket does not matter here, so one kind stands for all.
    let code = code.replace(['[', '{'], "(").replace([']', '}'], ")");
    let mut keys = Vec::new();
    for found in KEY.captures_iter(&code) {
        let (_, [name]) = found.extract();
        let (start, end) = (found.get_match().start(), found.get_match().end());
        let value = end..end + value_length(&code[end..]);
        let text = &code[value.clone()];
        let patches = patches_in(text).map(str::to_owned).collect_vec();
        if patches.is_empty() {
            continue;
        }

        let is_namesake = patches.iter().any(|it| letters(it).eq(letters(name)));
        let is_one_path = versions_in(text).is_none() && !text.contains('(');
        let in_key = WITH_VERSIONS
            .captures(name)
            .map(|it| it.extract::<2>().1[1]);
        let versions = versions_in(text).or(in_key);
        let others = versions.filter(|it| release.is_some_and(|release| !covers(it, release)));
        let package = package_of(name);
        let precision = match versions {
            None | Some("*") => Precision::AnyVersion,
            Some(_) if versions == release => Precision::Exact,
            Some(_) => Precision::Range,
        };
        keys.push(PatchKey {
            precision: Some(precision).filter(|_| is_one_path),
            name: others.map_or(package.to_owned(), |it| format!("{package}@{it}")),
            patches,
            value,
            table: unmatched(code[..start].char_indices().rev(), [')', '(']),
            is_package: is_namesake || versions.is_some(),
        });
    }
    yield_to_more_precise(&mut keys);
    keys
}

/// Of a package's keys that have one path each, the most precise wins. The rest are for other versions.
fn yield_to_more_precise(keys: &mut [PatchKey]) {
    let precisions = keys.iter().map(|it| (it.name.clone(), it.precision));
    let highest = precisions.into_grouping_map().max();
    for key in keys {
        if key.precision.is_some() && key.precision < highest[&key.name] {
            key.name += "@*";
        }
    }
}

/// The keys that name packages, unlike `path` or a platform. If one key of a table does, all of them do.
pub(super) fn of_packages<'k>(keys: &'k [PatchKey], dependency: Option<&str>) -> Vec<&'k PatchKey> {
    let is_sure = |key: &&PatchKey| key.is_package || dependency == Some(&key.name);
    let tables = keys.iter().filter(is_sure).map(|it| it.table).collect_vec();
    let in_tables = keys.iter().filter(|it| tables.contains(&it.table));
    in_tables.collect()
}

/// The name by which a key would give patches to the pinned version of its package.
pub fn package_of(key: &str) -> &str {
    WITH_VERSIONS
        .captures(key)
        .map_or(key, |it| it.extract::<2>().1[0])
}

/// The names of a value's patches, without their endings.
pub(super) fn patches_in(value: &str) -> impl Iterator<Item = &str> {
    let files = FILE_NAME.find_iter(value).map(|it| it.as_str());
    let patches = files.filter(|it| is_patch_name(it));
    patches.filter_map(|it| Some(it.rsplit_once('.')?.0))
}

pub(super) fn versions_in(value: &str) -> Option<&str> {
    let (_, [versions]) = VERSIONS_IN_VALUE.captures(value)?.extract();
    Some(versions)
}

/// Whether a version is in a range such as `1.2.3`, `^1.2 || 2` or `>=1 <3`.
pub(super) fn covers(range: &str, version: &str) -> bool {
    // To the library, a bare version stands for all compatible ones.
    let bound = |found: Captures<'_>| match (&found[1], &found[2]) {
        ("", bare) if bare.starts_with(|c: char| c.is_ascii_digit()) => format!("={bare}"),
        (operator, version) => format!("{operator}{version}"),
    };
    let bounds = HYPHEN_RANGE.replace_all(range, ">=$1 <=$2");
    let parts = bounds.split("||");
    let parts = parts.map(|it| BOUND.captures_iter(it).map(bound).join(","));
    let mut parts = parts.filter_map(|it| VersionReq::parse(&it).ok());
    range == version
        || Version::parse(version).is_ok_and(|version| parts.any(|it| it.matches(&version)))
}

/// A value ends with its line or at a comma, outside its own brackets. All those are round here.
fn value_length(text: &str) -> usize {
    let mut depth = 0_usize;
    for (at, character) in text.char_indices() {
        match character {
            ',' | '\n' | ')' if depth == 0 => return at,
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|it| it.is_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_range_covers_the_versions_that_a_package_manager_takes() {
        for range in [
            "3.17.6",
            "3",
            "3.17",
            "3.x",
            "*",
            "^3.1.0",
            "~3.17.0",
            ">=3 <4",
            "2 || 3",
            ">= 3.1.0",
            "3.0.0 - 3.17.6",
        ] {
            assert!(covers(range, "3.17.6"), "{range}");
        }
        for range in [
            "3.17.5",
            "2",
            "3.16",
            "4.x",
            "^4.0.0",
            "~3.16.0",
            ">=2 <3",
            "3.0.0 - 3.17.5",
            "next",
        ] {
            assert!(!covers(range, "3.17.6"), "{range}");
        }
    }
}
