//! Reads compile errors out of a build's output, and says whose they are.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::stack::history::Waypoint;
use crate::stack::suspects::{FailingLine, Suspects};
use crate::stack::{Item, Stack};
use crate::text::encoding;
use crate::text::fixed_regex;
use crate::tree::{Tree, TreePath, content};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BuildError {
    pub path: Option<TreePath>,
    pub line: Option<usize>,
    pub message: String,
    /// A symbol that is used and nowhere defined.
    pub symbol: Option<String>,
    /// Who wrote the line: `upstream`, `layer NAME` or `fix N`.
    pub owner: Option<String>,
    /// A guess, from the names that the error and upstream's changes share.
    pub likely_commit: Option<String>,
    #[serde(skip)]
    related: Vec<TreePath>,
}

impl BuildError {
    pub fn undefined(symbol: &str) -> Self {
        Self {
            message: format!("`{symbol}` is used and nowhere defined"),
            symbol: Some(symbol.to_owned()),
            ..Self::default()
        }
    }
}

static LOCATED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"^(?:In file included from|\s+from)? ?([^:\s][^:]*):(\d+)(?::\d+)?[:,] ?(?:(?:fatal )?(error|note): )?(.*)$",
    )
});
static UNLINKED: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r#"undefined reference to [`‘](.+)['’]|undefined symbol: (.+)|^\s+"(.+)", referenced from"#,
    )
});
static BUILD_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?m):\d+:\d+: (fatal )?error: |^error: could not compile|^error\[E\d+\]|^error: failed to run custom build|ld returned \d+ exit|linker command failed",
    )
});

/// Whether a test's output shows that what it meant to run could not be built.
pub fn shows_build_failure(output: &[u8]) -> bool {
    BUILD_FAILURE.is_match(&encoding::lossy(output))
}

pub fn parse(output: &[u8], folder: &Path, tree: &Tree) -> Vec<BuildError> {
    let in_tree = |name: &str| {
        let name = Path::new(name)
            .strip_prefix(folder)
            .ok()
            .and_then(Path::to_str)
            .or(name.strip_prefix("../tree/"))
            .unwrap_or(name);
        TreePath::new(name)
            .ok()
            .filter(|path| tree.get(path).is_some())
    };
    let mut errors: Vec<BuildError> = Vec::new();
    // An error inside a system header belongs to the line of the tree that led there.
    let mut last_place = None;
    for line in encoding::lossy(output).lines() {
        let mut error = UNLINKED.captures(line).and_then(|groups| {
            Some(BuildError::undefined(
                groups.iter().skip(1).flatten().next()?.as_str(),
            ))
        });
        if let Some(groups) = LOCATED.captures(line).filter(|_| error.is_none()) {
            let place = in_tree(&groups[1]).zip(groups[2].parse::<usize>().ok());
            match groups.get(3).map(|kind| kind.as_str()) {
                Some("error") => {
                    let (path, line) = place.or(last_place.take()).unzip();
                    error = Some(BuildError {
                        path,
                        line,
                        message: groups[4].to_owned(),
                        ..BuildError::default()
                    });
                }
                Some(_) => errors
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.related.extend(place.clone().map(|(path, _)| path))),
                None => last_place = place.or(last_place),
            }
        }
        let is_new = |new: &BuildError| {
            errors.len() < 1000
                && !errors.iter().any(|old| {
                    (&old.path, old.line, &old.message) == (&new.path, new.line, &new.message)
                })
        };
        errors.extend(error.filter(is_new));
    }
    errors
}

/// Says of each error whose line it is.
pub fn find_owners(errors: &mut [BuildError], stack: &Stack) -> Result<()> {
    for error in errors {
        if let Some((path, line)) = error.path.as_ref().zip(error.line) {
            let owner = stack
                .blame(path)?
                .get(line.wrapping_sub(1))
                .cloned()
                .flatten();
            error.owner = Some(
                owner
                    .as_ref()
                    .map_or("upstream".to_owned(), Item::to_string),
            );
        }
    }
    Ok(())
}

/// Guesses which of the commits brought each error.
pub fn find_causes(errors: &mut [BuildError], tree: &Tree, waypoints: &[Waypoint]) -> Result<()> {
    let paths: Vec<TreePath> = errors
        .iter()
        .filter_map(|error| error.path.clone())
        .collect();
    let suspects = Suspects::new(waypoints, &paths)?;
    for error in errors {
        let text = content(error.path.as_ref().and_then(|path| tree.get(path)))?;
        let place = error
            .path
            .as_ref()
            .zip(error.line)
            .map(|(path, number)| FailingLine {
                path,
                text: &text,
                number,
            });
        error.likely_commit = suspects
            .likely(&error.message, place, &error.related)
            .map(str::to_owned);
    }
    Ok(())
}
