//! A path that cannot leave its tree.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use gix_validate::path::component;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// A path that is relative, separated by `/`, and free of `.`, `..` and `.git`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TreePath(Arc<str>);

impl TreePath {
    /// Checks a path, and drops harmless parts such as `./` and a doubled `/`.
    pub fn new(text: &str) -> Result<Self> {
        if text.starts_with('/') {
            return Err(invalid_path(text, "is absolute"));
        }
        if text.contains('\0') {
            return Err(invalid_path(text, "holds a NUL byte"));
        }

        let mut depth = 0;
        let mut is_tidy = true;
        for name in text.split('/') {
            if is_redundant(name) {
                is_tidy = false;
            } else if name == ".." {
                return Err(invalid_path(text, "leads outside the tree"));
            } else if is_git_folder(name) {
                return Err(invalid_path(text, "leads into .git"));
            } else {
                depth += 1;
            }
        }
        if depth == 0 {
            return Err(invalid_path(text, "names no file"));
        }
        if text.len() > limits::PATH_BYTES || depth > limits::PATH_DEPTH {
            return Err(invalid_path(text, "is too long"));
        }

        if is_tidy {
            return Ok(Self(text.into()));
        }
        let tidied = text.split('/').filter(|name| !is_redundant(name)).join("/");
        Ok(Self(tidied.into()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::new(utf8_name(bytes)?)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn file_name(&self) -> &str {
        self.rsplit('/').next().unwrap_or(self)
    }

    /// The part of the file's name after its last dot, which is empty if it has no dot.
    pub fn extension(&self) -> &str {
        self.file_name()
            .rsplit_once('.')
            .map_or("", |(_, extension)| extension)
    }

    /// The folders above this path, outermost first.
    pub fn folders(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.match_indices('/').map(|(end, _)| &self[..end])
    }
}

/// Whether a part of a path leads nowhere.
fn is_redundant(name: &str) -> bool {
    matches!(name, "" | ".")
}

fn invalid_path(text: &str, why: &str) -> Diagnostic {
    Diagnostic::invalid(format!("the path {text:?} {why}"))
        .help("use a relative path that stays inside the tree and out of .git")
}

/// Whether `path` lies in `folder`, at any depth.
pub fn is_inside(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// Reads a file name, which must be UTF-8.
pub fn utf8_name(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| {
        Diagnostic::invalid(format!(
            "the file name \"{}\" is not UTF-8",
            bytes.escape_ascii()
        ))
        .help("rename the file; only its content may be in another encoding")
    })
}

/// Whether a name is `.git` on some file system. macOS ignores case and some invisible characters.
pub fn is_git_folder(name: &str) -> bool {
    const UNIX_AND_MACOS: component::Options = component::Options {
        protect_hfs: true,
        protect_ntfs: false,
        protect_windows: false,
    };
    let checked = component(name.into(), None, UNIX_AND_MACOS);
    matches!(checked, Err(component::Error::DotGitDir))
}

impl TryFrom<String> for TreePath {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        Self::new(&text).map_err(|error| error.message.clone())
    }
}

impl Deref for TreePath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for TreePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TreePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_that_escape_are_refused() {
        for path in [
            "/etc/x",
            "../x",
            "a/../../x",
            ".git/config",
            "a/.GIT/hooks/x",
            ".g\u{200c}it/x",
            "",
            "./",
        ] {
            assert!(TreePath::new(path).is_err(), "{path}");
        }
    }

    #[test]
    fn harmless_spellings_are_tidied() {
        assert_eq!(
            TreePath::new("./a//b/.gitignore").unwrap().as_str(),
            "a/b/.gitignore"
        );
    }
}
