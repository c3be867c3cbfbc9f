//! Reads the errors of compilers and linkers out of a build's output.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::model::CommitId;
use crate::text::{encoding, fixed_regex};
use crate::tree::{Tree, TreePath};

/// The most errors that are kept of one output.
const MOST_ERRORS: usize = 1000;

/// A compiler's line that starts with a place: an error, a note, or context for the next error.
static LOCATED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(concat!(
        r"^(?:In file included from|\s+from)? ?",
        r"(?<file>[^:\s][^:]*):(?<line>\d+)(?::\d+)?[:,] ?",
        r"(?:(?:fatal )?(?<kind>error|note): )?",
        r"(?<message>.*)$",
    ))
});

/// An undefined symbol, in the words of GNU ld, of lld and of Apple's linker.
static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(concat!(
        r"undefined reference to [`‘](.+)['’]",
        r"|undefined symbol: (.+)",
        r#"|^\s+"(.+)", referenced from"#,
    ))
});

/// The signs that a C compiler, Cargo or a linker has failed.
static BUILD_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(concat!(
        r"(?m):\d+:\d+: (fatal )?error: ",
        r"|^error: could not compile",
        r"|^error\[E\d+\]",
        r"|^error: failed to run custom build",
        r"|ld returned \d+ exit",
        r"|linker command failed",
    ))
});

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildError {
    pub path: Option<TreePath>,
    pub line: Option<usize>,
    pub message: String,
    /// A symbol that is used and nowhere defined.
    pub symbol: Option<String>,
    /// The author of the line: `upstream`, `layer NAME` or `fix N`.
    pub owner: Option<String>,
    /// A guess at the commit that brought the error, from the names that the two share.
    pub likely_commit: Option<CommitId>,
    /// The files that the compiler's notes on the error point to.
    #[serde(skip)]
    pub(super) related: Vec<TreePath>,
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

impl TreeLine {
    /// The line that a compiler names, unless it is outside the tree, which lies in `folder`.
    fn find(file: &str, line: &str, folder: &Path, tree: &Tree) -> Option<Self> {
        let relative = match Path::new(file).strip_prefix(folder) {
            Ok(relative) => relative.to_str()?,
            // This is how a compiler that runs in `build/` sees the tree.
            Err(_) => file.strip_prefix("../tree/").unwrap_or(file),
        };
        let path = TreePath::new(relative).ok()?;
        tree.get(&path)?;
        Some(Self {
            path,
            line: line.parse().ok()?,
        })
    }
}

/// Whether a test's output shows that what it meant to run could not be built.
pub(super) fn shows_build_failure(output: &[u8]) -> bool {
    BUILD_FAILURE.is_match(&encoding::lossy(output))
}

/// The distinct errors in the output of building `tree`, which lies in `folder`.
pub(super) fn parse(output: &[u8], folder: &Path, tree: &Tree) -> Vec<BuildError> {
    let mut errors = Vec::new();
    // An error inside a system header belongs to the line of the tree that led there.
    let mut context = None;
    for line in encoding::lossy(output).lines() {
        if let Some(symbol) = undefined_symbol(line) {
            add_if_new(&mut errors, BuildError::undefined(symbol));
            continue;
        }
        let Some(groups) = LOCATED.captures(line) else {
            continue;
        };

        let location = TreeLine::find(&groups["file"], &groups["line"], folder, tree);
        match groups.name("kind").map(|kind| kind.as_str()) {
            Some("error") => {
                let location = location.or(context.take());
                add_if_new(&mut errors, BuildError::at(location, &groups["message"]));
            }
            Some(_note) => {
                if let Some(error) = errors.last_mut()
                    && let Some(location) = location
                {
                    error.related.push(location.path);
                }
            }
            None => context = location.or(context),
        }
    }
    errors
}

fn undefined_symbol(line: &str) -> Option<&str> {
    let groups = UNDEFINED.captures(line)?;
    // Each linker's wording has a group of its own, and only one of them has matched.
    let symbol = groups.iter().skip(1).flatten().next()?;
    Some(symbol.as_str())
}

fn add_if_new(errors: &mut Vec<BuildError>, error: BuildError) {
    if errors.len() < MOST_ERRORS && !errors.iter().any(|known| error.repeats(known)) {
        errors.push(error);
    }
}
