//! Finds the files of a recipe among the host's.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::git::{folder, ignore};
use crate::sys::fs;
use crate::text::fixed_regex;

static PRIORITY: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r#"(?m)^BBFILE_PRIORITY_\S+\s*\??=\s*["'](\d+)"#));

/// Whether a file is a recipe, or a part of one.
pub fn is_part(file: &str) -> bool {
    let endings = [".bb", ".bbappend", ".inc"];
    endings.iter().any(|it| file.ends_with(it))
}

/// All the host's files that BitBake could read.
pub(super) struct Layers {
    files: Vec<PathBuf>,
}

impl Layers {
    /// Outside a repository, they are those in the folder of the list and below it.
    pub fn around(list: &Path) -> Self {
        let home = list.parent().unwrap_or(list);
        let globs = ["*.bb", "*.bbappend", "*.bbclass", "*.inc", "*.conf"];
        let mut files = Vec::new();
        if let Some(top) = ignore::host_top(home) {
            let found = folder::files_named(top, &globs).unwrap_or_default();
            files.extend(found.iter().map(|it| top.join(it)));
        } else {
            let found = fs::walk(home, &|it| it.starts_with('.')).unwrap_or_default();
            files.extend(found.iter().map(|it| home.join(it.as_str())));
        }
        Self { files }
    }

    /// The recipes that the list may be a part of, the likeliest first.
    pub fn recipes_for(&self, list: &Path, release: &str) -> Vec<&Path> {
        let is_beside = |it: &Path| it.parent() == list.parent() && has_extension(list, "inc");
        let mut recipes = self.with_extension("bb").collect_vec();
        recipes.retain(|it| package_of(it) == package_of(list) || is_beside(it));
        recipes.retain(|it| !has_extension(list, "bbappend") || is_for(list, it));
        // A variant such as `lib-native` has a longer name than the recipe for the target.
        recipes.sort_by_key(|it| {
            let package = package_of(it);
            (
                package == package_of(list),
                Reverse(package.len()),
                version_of(it) == release,
            )
        });
        recipes.reverse();
        recipes
    }

    /// A recipe's `.bbappend` files, in the order of their layers. Where that leaves it open, the list
    /// comes first, so that all others can undo it.
    pub fn appends_of(&self, recipe: &Path, list: &Path) -> Vec<&Path> {
        let appends = self.with_extension("bbappend");
        let appends = appends.filter(|it| is_for(it, recipe) || *it == list);
        let ordered = appends.sorted_by_cached_key(|it| (priority_of(it), *it != list));
        ordered.collect()
    }

    /// The file that an `include` or a `require` names: beside the file that has it, or in any layer.
    pub fn included(&self, taker: &Path, name: &str) -> Option<PathBuf> {
        let beside = fs::absolute(&taker.with_file_name(name));
        let in_a_layer = || self.files.iter().find(|it| it.ends_with(name)).cloned();
        Some(beside).filter(|it| it.is_file()).or_else(in_a_layer)
    }

    pub fn class(&self, name: &str) -> Option<&Path> {
        self.with_extension("bbclass").find(|it| stem(it) == name)
    }

    /// The settings of layers, machines and distributions.
    pub fn configuration(&self) -> impl Iterator<Item = &Path> {
        let files = self
            .with_extension("conf")
            .chain(self.with_extension("inc"));
        files.filter(|it| it.iter().any(|name| name == "conf"))
    }

    fn with_extension(&self, extension: &str) -> impl Iterator<Item = &Path> {
        let files = self.files.iter().map(PathBuf::as_path);
        files.filter(move |it| has_extension(it, extension))
    }
}

pub(super) fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|it| it == extension)
}

pub(super) fn package_of(file: &Path) -> &str {
    stem(file).split(['_', '%']).next().unwrap_or_default()
}

pub(super) fn version_of(file: &Path) -> &str {
    stem(file).split('_').nth(1).unwrap_or_default()
}

fn stem(file: &Path) -> &str {
    let stem = file.file_stem().and_then(|it| it.to_str());
    stem.unwrap_or_default()
}

/// A `%` ends the part of the name that has to fit. It stands for any version where the host lacks the
/// recipe.
fn is_for(append: &Path, recipe: &Path) -> bool {
    let starts = |one: &Path, other: &Path| {
        let start = stem(one).split_once('%');
        start.is_some_and(|(start, _)| stem(other).starts_with(start))
    };
    stem(append) == stem(recipe) || starts(append, recipe) || starts(recipe, append)
}

fn priority_of(file: &Path) -> Option<u32> {
    let read = |folder: &Path| std::fs::read_to_string(folder.join("conf/layer.conf")).ok();
    let settings = file.ancestors().find_map(read)?;
    PRIORITY.captures(&settings)?[1].parse().ok()
}
