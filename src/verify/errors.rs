//! Reads the errors of compilers and linkers out of a build's output.

use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::build_folder::BuildFolder;
use super::compiler_messages::{self, Located, Severity};
use crate::model::CommitId;
use crate::tree::{Tree, TreePath, content};

/// The most errors that are kept of one output.
const MOST_ERRORS: usize = 1000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildError {
    pub path: Option<TreePath>,
    pub line: Option<usize>,
    pub message: String,
    /// A symbol that is used and nowhere defined.
    pub symbol: Option<String>,
    /// The author of the line: `upstream`, `layer NAME` or `fix N`.
    pub owner: Option<String>,
    /// The commit of the finding of `drift` that is about this line or symbol.
    pub likely_commit: Option<CommitId>,
}

impl BuildError {
    pub fn undefined(symbol: &str) -> Self {
        Self {
            message: format!("`{symbol}` is used and nowhere defined"),
            symbol: Some(symbol.to_owned()),
            ..Self::default()
        }
    }

    fn at(location: Option<TreeLine>, message: &str) -> Self {
        Self {
            line: location.as_ref().map(|location| location.line),
            path: location.map(|location| location.path),
            message: message.to_owned(),
            ..Self::default()
        }
    }

    fn repeats(&self, other: &Self) -> bool {
        self.path == other.path && self.line == other.line && self.message == other.message
    }
}

/// A line of one of the tree's files.
struct TreeLine {
    path: TreePath,
    line: usize,
}

/// Follows the folder that a build is in, from which its compilers name files.
struct Whereabouts<'a> {
    tree: &'a Tree,
    tree_folder: PathBuf,
    products: PathBuf,
    /// The folders that make or ninja has entered and not yet left.
    entered: Vec<PathBuf>,
}

impl Whereabouts<'_> {
    fn follow(&mut self, line: &str) {
        let folder = |quoted: &str| self.tree_folder.join(quoted.trim_matches(['`', '\'']));
        if let Some((_, quoted)) = line.split_once(": Entering directory ") {
            self.entered.push(folder(quoted));
        } else if let Some((_, quoted)) = line.split_once(": Leaving directory ") {
            let left = folder(quoted);
            self.entered.retain(|entered| *entered != left);
        }
    }

    /// The line of an error. A command may have changed its folder without a word, so of the files
    /// that the name could mean, the one counts that has the line which the compiler `quoted`.
    fn find_quoted(&self, located: &Located<'_>, quoted: &str) -> Option<TreeLine> {
        let has_line = |path: &TreePath| {
            let text = content(self.tree.get(path)).unwrap_or_default();
            let line = located
                .line
                .checked_sub(1)
                .and_then(|index| text.lines().nth(index));
            let line = line.unwrap_or_default().trim_ascii();
            !line.is_empty() && quoted.trim_end().as_bytes().ends_with(line)
        };

        let named = self.find(located);
        if named.as_ref().is_some_and(|named| has_line(&named.path)) {
            return named;
        }
        let name = format!("/{}", located.file.trim_start_matches("./"));
        let paths = self.tree.iter().map(|(path, _)| path);
        match paths
            .filter(|path| path.ends_with(&name) && has_line(path))
            .exactly_one()
        {
            Ok(path) => Some(TreeLine {
                path: path.clone(),
                line: located.line,
            }),
            Err(_) => named,
        }
    }

    /// The line that a compiler names, unless it is outside the tree.
    fn find(&self, located: &Located<'_>) -> Option<TreeLine> {
        let usual = [&self.tree_folder, &self.products];
        for folder in self.entered.iter().rev().chain(usual) {
            let file = without_dots(&folder.join(located.file));
            if let Ok(inner) = file.strip_prefix(&self.tree_folder)
                && let Ok(path) = TreePath::new(&inner.to_string_lossy())
                && self.tree.get(&path).is_some()
            {
                let line = located.line;
                return Some(TreeLine { path, line });
            }
        }
        None
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// The distinct errors in the output of building `tree` in `folder`.
pub(super) fn parse(output: &str, folder: &BuildFolder<'_>, tree: &Tree) -> Vec<BuildError> {
    let mut whereabouts = Whereabouts {
        tree,
        tree_folder: folder.tree(),
        products: folder.products(),
        entered: Vec::new(),
    };
    let mut errors = Vec::new();
    // An error inside a system header belongs to the line of the tree that led there.
    let mut context = None;

    let padded = [""].into_iter().chain(output.lines()).chain([""]);
    for (previous, line, next) in padded.tuple_windows() {
        whereabouts.follow(line);
        if let Some(symbol) = compiler_messages::undefined_symbol(line) {
            add_if_new(&mut errors, BuildError::undefined(symbol));
            continue;
        }
        let Some(located) = compiler_messages::located(line, previous) else {
            continue;
        };

        match located.severity {
            Severity::Error => {
                let location = whereabouts.find_quoted(&located, next).or(context.take());
                add_if_new(&mut errors, BuildError::at(location, located.message));
            }
            Severity::Note => {}
            Severity::Context => context = whereabouts.find(&located).or(context),
        }
    }
    errors
}

fn add_if_new(errors: &mut Vec<BuildError>, error: BuildError) {
    if errors.len() < MOST_ERRORS && !errors.iter().any(|known| error.repeats(known)) {
        errors.push(error);
    }
}
