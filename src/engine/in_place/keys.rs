//! The keys by which a table gives patches to packages, as `lib@1.0: lib.patch` and `"lib": [...]` do.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::downloads::unmatched;
use crate::model::in_place::is_patch_name;
use crate::text::fixed_regex;

/// A key of JSON or Starlark, one of YAML, or one of a Starlark `dict` whose values are such too.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r#"(?m)["']([^\s"']+)["'] *:|^ *([^\s"':]+): |\b(\w+) *= *dict\b"#)
});

static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"[\w@+.-]+"));

/// A key that has one version of a package.
static WITH_VERSION: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^(.+)@\d+\.\d[\w.+-]*$"));

/// A key whose value has a patch.
pub(super) struct PatchKey {
    /// It lacks the version if that is the pinned one. With any other, it is the name of another source.
    pub name: String,
    pub value: Range<usize>,
    /// The bracket that opens its table.
    table: Option<usize>,
    /// Whether it shows by itself that it is a package's: it has a version, or a patch is named after it.
    is_package: bool,
}

pub(super) fn read(code: &str, release: Option<&str>) -> Vec<PatchKey> {
    let code = code.replace(['[', '{'], "(").replace([']', '}'], ")");
    let pinned = release.map(|it| format!("@{it}"));
    let mut keys = Vec::new();
    for found in KEY.captures_iter(&code) {
        let (_, [name]) = found.extract();
        let (start, end) = (found.get_match().start(), found.get_match().end());
        let value = end..end + value_length(&code[end..]);
        let files = FILE_NAME.find_iter(&code[value.clone()]);
        let patches = files.map(|it| it.as_str()).filter(|it| is_patch_name(it));
        let stems = patches.filter_map(|it| it.rsplit_once('.')).collect_vec();
        if stems.is_empty() {
            continue;
        }

        let is_namesake = stems.iter().any(|(it, _)| letters(it).eq(letters(name)));
        let without_pin = pinned.as_ref().and_then(|it| name.strip_suffix(it));
        keys.push(PatchKey {
            name: without_pin.unwrap_or(name).to_owned(),
            value,
            table: unmatched(code[..start].char_indices().rev(), [')', '(']),
            is_package: is_namesake || WITH_VERSION.is_match(name),
        });
    }
    keys
}

/// Many keys are no packages, such as `path` or a platform. Those are that share a table with one.
pub(super) fn of_packages<'k>(keys: &'k [PatchKey], dependency: Option<&str>) -> Vec<&'k PatchKey> {
    let is_sure = |key: &&PatchKey| key.is_package || dependency == Some(&key.name);
    let tables = keys.iter().filter(is_sure).map(|it| it.table).collect_vec();
    let in_tables = keys.iter().filter(|it| tables.contains(&it.table));
    in_tables.collect()
}

/// The name by which a key would give patches to the pinned version of its package.
pub fn package_of(key: &str) -> &str {
    WITH_VERSION
        .captures(key)
        .map_or(key, |it| it.extract::<1>().1[0])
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
