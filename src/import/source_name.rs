//! Tells whether a host means this source by a name: that of a recipe, of a download, or in a patch's name.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::importer::Importer;
use crate::model::version;
use crate::source::releases::is_named_after;
use crate::text::fixed_regex;

/// The package and the version with which a package manager starts a patch's name.
static PACKAGE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^(([@[:alpha:]](?:\S*?[^+])??)(?:[+@]|-npm-))\d+\."));

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum NameLikeness {
    Unlike,
    /// The source's name has something in front, as in `python3-lib` or `com_example_lib`.
    Prefixed,
    Same,
}

pub(super) fn likeness(importer: &Importer<'_>, name: &str) -> NameLikeness {
    let version = version::guess(name).filter(|it| it.contains('.'));
    let end = version.and_then(|it| name.rfind(it));
    let words = words_of(&name[..end.unwrap_or(name.len())]);
    let project = &importer.project.manifest.name;
    let source = &importer.pins.source;
    let location = source.location.public();

    // The scope is a part of a package's name, and its archive has that among its folders.
    if name.starts_with('@') && words.len() > 1 {
        let is_in_location = words_of(location)
            .windows(words.len())
            .any(|it| it == words);
        return if is_in_location || words == words_of(project) {
            NameLikeness::Same
        } else {
            NameLikeness::Unlike
        };
    }

    let own = words_of(project.rsplit('/').next().unwrap_or_default());
    let is_own = |words: &[String]| words == own || is_named_after(source, &words.join("-"));
    match (0..words.len()).find(|start| is_own(&words[*start..])) {
        Some(0) if location.contains("/@") => NameLikeness::Unlike,
        Some(0) => NameLikeness::Same,
        Some(_) => NameLikeness::Prefixed,
        None => NameLikeness::Unlike,
    }
}

/// The package that a patch is named after, as in `lib+1.0.0.patch`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PatchedPackage<'a> {
    pub name: &'a str,
    /// All that the patch's name has before the version.
    pub lead: &'a str,
}

impl<'a> PatchedPackage<'a> {
    pub fn of(patch: &'a str) -> Option<Self> {
        let (_, [lead, packages]) = PACKAGE.captures(patch)?.extract();
        // A package inside another follows a `++`.
        let name = packages.rsplit("++").next()?;
        Some(Self { name, lead })
    }
}

fn words_of(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|it| !it.is_empty())
        .map(str::to_lowercase)
        .collect_vec()
}
