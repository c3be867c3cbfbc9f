//! Git's ignore rules: where a repository keeps them, and what they say of a path.
//!
//! gix reads and matches the patterns. The `git` program is asked only for its settings and its
//! index, so the rules hold on a machine without git too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use gix_ignore::Search;
use gix_ignore::glob::pattern::Case;
use gix_ignore::search::{Ignore, pattern_idx_matching_relative_path};

use super::commands::Git;
use super::program::{ask, git};
use crate::diagnostic::Result;
use crate::limits;
use crate::sys::fs::{self, Stat};
use crate::tree::Mode;

pub const FILE: &str = ".gitignore";

/// Lists of patterns for paths that start at one folder, the top. A later list outranks an earlier.
pub struct IgnoreRules {
    search: Search,
    case: Case,
}

impl IgnoreRules {
    /// Just these patterns, in the syntax of `.gitignore`.
    pub fn of_patterns(patterns: &[&str]) -> Self {
        Self {
            search: Search::from_overrides(patterns, Ignore::default()),
            case: Case::Sensitive,
        }
    }

    /// What the user's settings say for the work tree at `top`: `core.excludesFile` or its default,
    /// and `core.ignoreCase`.
    pub fn of_settings(top: &Path) -> Result<Self> {
        let (excludes_file, ignores_case) = rayon::join(
            || setting(top, "--path", "core.excludesFile"),
            || setting(top, "--bool", "core.ignoreCase"),
        );

        let mut rules = Self::of_patterns(&[]);
        if ignores_case.as_deref() == Some("true") {
            rules.case = Case::Fold;
        }
        if let Some(file) = excludes_file
            .map(PathBuf::from)
            .or_else(default_excludes_file)
        {
            rules.add_file("", &top.join(file))?;
        }
        Ok(rules)
    }

    /// All that the repository at `top` says of these paths.
    pub fn of_repository<'a>(top: &Path, paths: impl Iterator<Item = &'a str>) -> Result<Self> {
        let (rules, exclude_file) = rayon::join(|| Self::of_settings(top), || exclude_file(top));
        let mut rules = rules?;
        if let Some(file) = exclude_file {
            rules.add_file("", &file)?;
        }
        rules.add_gitignore_files(top, paths)?;
        Ok(rules)
    }

    /// Adds the `.gitignore` of each folder above one of the paths. Git follows no link there.
    pub fn add_gitignore_files<'a>(
        &mut self,
        top: &Path,
        paths: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        for folder in folders_above(paths) {
            let file = top.join(folder).join(FILE);
            if Stat::of(&file).is_some_and(|stat| stat.mode() != Mode::Link) {
                self.add_file(folder, &file)?;
            }
        }
        Ok(())
    }

    /// Adds a file of patterns that start at `folder`. Like git, it passes over an unreadable one.
    pub fn add_file(&mut self, folder: &str, file: &Path) -> Result<()> {
        match fs::read(file, limits::FILE_BYTES) {
            Ok(Some((bytes, _))) => self.add(folder, &bytes),
            Ok(None) | Err(_) => Ok(()),
        }
    }

    /// Adds the text of a `.gitignore` that lies in `folder`.
    pub fn add(&mut self, folder: &str, patterns: &[u8]) -> Result<()> {
        let file = Path::new(folder).join(FILE);
        let top = Some(Path::new(""));
        self.search
            .add_patterns_buffer(patterns, &file, top, Ignore::default())
            .map_err(|error| fs::failed("read", &file, &error))
    }

    /// Drops every pattern that names this file.
    pub fn drop_patterns_for(&mut self, path: &str) {
        let name_start = path.rfind('/').map(|slash| slash + 1);
        let is_folder = Some(false);
        for list in &mut self.search.patterns {
            while let Some(index) = pattern_idx_matching_relative_path(
                list,
                path.into(),
                name_start,
                is_folder,
                self.case,
            ) {
                list.patterns.remove(index);
            }
        }
    }

    /// Whether the pattern that decides on this very path ignores it. With none, there is no
    /// answer.
    pub fn verdict(&self, level: PathLevel<'_>) -> Option<bool> {
        let is_folder = Some(level.is_folder);
        let search = &self.search;
        let found =
            search.pattern_matching_relative_path(level.path.into(), is_folder, self.case)?;
        Some(!found.pattern.is_negative())
    }

    /// Whether git ignores a file, or a folder if the path ends in a slash.
    pub fn cover(&self, path: &str) -> bool {
        levels(path).any(|level| self.verdict(level) == Some(true))
    }
}

/// A path, or one of the folders above it.
#[derive(Clone, Copy)]
pub struct PathLevel<'a> {
    pub path: &'a str,
    pub is_folder: bool,
}

/// The way down to a path. Git ignores the path if it ignores any level: it does not look into an
/// ignored folder, so no exception brings back a file from there.
pub fn levels(path: &str) -> impl Iterator<Item = PathLevel<'_>> {
    let folders = path.match_indices('/').map(|(end, _)| PathLevel {
        path: &path[..end],
        is_folder: true,
    });
    let file = (!path.ends_with('/')).then_some(PathLevel {
        path,
        is_folder: false,
    });
    folders.chain(file)
}

/// The top, as the empty string, and the folders above these paths. Each comes after its parent.
pub fn folders_above<'a>(paths: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let folders = paths.flat_map(levels).filter(|level| level.is_folder);
    folders.map(|level| level.path).chain([""]).collect()
}

/// The top of the repository that `folder` lies in.
pub fn host_top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").exists())
}

/// The way from `top` down to a folder, with a final slash unless it is empty.
pub fn prefix(top: &Path, folder: &Path) -> String {
    match fs::relative(top, folder) {
        way if way.is_empty() => way,
        way => way + "/",
    }
}

/// The file for a repository's rules that are not committed.
pub fn exclude_file(top: &Path) -> Option<PathBuf> {
    let git = Git::open(top).ok()??;
    Some(git.objects().with_file_name("info/exclude"))
}

fn setting(top: &Path, type_option: &str, key: &str) -> Option<String> {
    let mut command = git();
    // The user's own settings hold even where the work tree has not been written yet.
    let existing = top.ancestors().find(|folder| folder.is_dir())?;
    command.arg("-C").arg(existing);
    command.args(["config", type_option, "--get", key]);
    ask(command).ok().flatten()
}

fn default_excludes_file() -> Option<PathBuf> {
    let settings = match std::env::var_os("XDG_CONFIG_HOME") {
        Some(settings) if !settings.is_empty() => PathBuf::from(settings),
        _ => std::env::home_dir()?.join(".config"),
    };
    Some(settings.join("git/ignore"))
}
