//! Touches the files of a tree that its build must remake, and may not know to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::compiler::is_unit;
use super::includers;
use crate::diagnostic::Result;
use crate::sys::fs::{self, Stat};
use crate::text::{encoding, fixed_regex, matched_group};
use crate::tree::{Mode, Tree, TreePath, Version, is_git_folder};

/// What a Makefile includes, or has the compiler include. Exactly one group matches.
static INCLUDED_BY_RULES: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"(?m)^\s*[-s]?include[ \t]+(.+)$|-(?:include|imacros)[ =]*(\S+)")
});

/// What the products in a build folder were made from.
#[derive(Serialize, Deserialize)]
pub enum BuiltFrom {
    /// There are none.
    Nothing,
    /// Someone else has made them, or other steps have.
    Unknown,
    /// The version of each file, and its time. An edit that was built by hand and taken back shows
    /// only in the time.
    Files(BTreeMap<TreePath, (Version, Option<i64>)>),
}

pub struct Refresh<'a> {
    pub tree: &'a Tree,
    /// Where the tree is written.
    pub folder: PathBuf,
    pub products: PathBuf,
    /// A file that was written as the last build began.
    pub last_build: Option<Stat>,
    /// Whether the build may be make's, which knows neither an object's flags nor what it has linked.
    pub is_for_make: bool,
    /// The build's shell commands, and the flags that they inherit.
    pub scripts: String,
}

impl Refresh<'_> {
    /// Returns what the next build is made from.
    pub fn run(&self, last: &BuiltFrom) -> Result<BuiltFrom> {
        let seen =
            |path: &TreePath, version: Version| (version, self.stat(path).map(|it| it.modified));
        let files = self
            .tree
            .iter()
            .map(|(path, it)| (path.clone(), seen(path, it.version())));
        let mut files: BTreeMap<_, _> = files.collect();

        let outdated = match last {
            BuiltFrom::Nothing => BTreeSet::new(),
            BuiltFrom::Unknown => self.all_sources(),
            BuiltFrom::Files(built) => {
                let gone = built.keys().filter(|path| !files.contains_key(*path));
                self.unlink(&gone.filter(|path| is_unit(path)).collect::<Vec<_>>())?;

                let paths = built.keys().chain(files.keys());
                let changed = paths.filter(|path| built.get(*path) != files.get(*path));
                self.outdated_by(&changed.cloned().collect())?
            }
        };

        let now = SystemTime::now();
        for path in outdated {
            if let Some(file) = files.get_mut(&path)
                && self
                    .stat(&path)
                    .is_some_and(|stat| stat.mode() != Mode::Link)
            {
                fs::set_modified(&self.folder.join(path.as_str()), now)?;
                *file = seen(&path, file.0);
            }
        }
        Ok(BuiltFrom::Files(files))
    }

    /// Make does not notice that a unit has gone, so its object would stay in what was linked.
    fn unlink(&self, gone: &[&TreePath]) -> Result<()> {
        if gone.is_empty() || !self.is_for_make {
            return Ok(());
        }
        let objects = gone.iter().flat_map(|unit| {
            let name = unit.file_name();
            [
                name.trim_end_matches(unit.extension()).to_owned() + "o",
                format!("{name}.o"),
            ]
        });
        let objects: Vec<String> = objects.collect();

        for folder in [&self.folder, &self.products] {
            for name in fs::walk(folder, &is_git_folder)? {
                let file = folder.join(name.as_str());
                if *folder == self.folder && self.tree.get(&name).is_some() {
                    continue;
                }
                // `ar` would keep the member in an archive that it only updates.
                if name.extension() == "a" || objects.iter().any(|it| it == name.file_name()) {
                    fs::remove(&file)?;
                } else if Stat::of(&file).is_some_and(|stat| stat.mode() == Mode::Executable) {
                    fs::set_modified(&file, SystemTime::UNIX_EPOCH)?;
                }
            }
        }
        Ok(())
    }

    fn outdated_by(&self, changed: &BTreeSet<TreePath>) -> Result<BTreeSet<TreePath>> {
        if changed.is_empty() {
            return Ok(BTreeSet::new());
        }
        let mut outdated = includers::of(self.tree, changed)?;
        if self.is_for_make && self.bear_on_every_unit(&(changed | &outdated))? {
            outdated.extend(self.all_sources());
        }

        // The others keep their times, whose order tells make what an archive has generated already.
        let last_build = self.last_build.as_ref().map(|stat| stat.modified);
        let looks_old = |path: &&TreePath| self.stat(path).map(|stat| stat.modified) <= last_build;
        outdated.extend(changed.iter().filter(looks_old).cloned());
        Ok(outdated)
    }

    /// Whether any of the files is a Makefile, or is included by one or by a compiler's flag.
    fn bear_on_every_unit(&self, files: &BTreeSet<TreePath>) -> Result<bool> {
        if files.iter().any(is_makefile) {
            return Ok(true);
        }
        let mut rules = self.scripts.clone();
        for (_, entry) in self.tree.iter().filter(|(path, _)| is_makefile(path)) {
            rules += &encoding::lossy(&entry.blob.bytes()?);
        }

        let included = INCLUDED_BY_RULES
            .captures_iter(&rules)
            .filter_map(|it| matched_group(&it));
        let words = included.flat_map(|list| list.split([' ', '\t', '/', '"', '\'']));
        let names: BTreeSet<&str> = words.collect();
        Ok(files.iter().any(|file| names.contains(file.file_name())))
    }

    fn all_sources(&self) -> BTreeSet<TreePath> {
        let paths = self.tree.iter().map(|(path, _)| path);
        paths
            .filter(|path| includers::is_source(path))
            .cloned()
            .collect()
    }

    fn stat(&self, path: &TreePath) -> Option<Stat> {
        Stat::of(&self.folder.join(path.as_str()))
    }
}

fn is_makefile(path: &TreePath) -> bool {
    path.file_name().to_lowercase().contains("makefile") || matches!(path.extension(), "mk" | "mak")
}
