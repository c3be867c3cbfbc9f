//! A path that cannot leave its tree.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;

/// Relative, separated by `/`, and free of `.`, `..` and `.git`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct TreePath(Arc<str>);

impl TreePath {
    pub fn new(text: &str) -> Result<Self> {
        let refuse = |why: &str| {
            Err(Diagnostic::invalid(format!("the path {text:?} {why}"))
                .help("use a relative path that stays inside the tree and out of .git"))
        };
        if text.starts_with('/') {
            return refuse("is absolute");
        }
        if text.contains('\0') {
            return refuse("holds a NUL byte");
        }
        let (mut depth, mut tidy) = (0, true);
        for name in text.split('/') {
            match name {
                "" | "." => tidy = false,
                ".." => return refuse("leads outside the tree"),
                _ if is_git_folder(name) => return refuse("leads into .git"),
                _ => depth += 1,
            }
        }
        if depth == 0 {
            return refuse("names no file");
        }
        if text.len() > limits::PATH_BYTES || depth > limits::PATH_DEPTH {
            return refuse("is too long");
        }
        if tidy {
            return Ok(Self(text.into()));
        }
        let names: Vec<&str> = text
            .split('/')
            .filter(|name| !matches!(*name, "" | "."))
            .collect();
        Ok(Self(names.join("/").into()))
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

pub fn utf8_name(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| {
        Diagnostic::invalid(format!(
            "the file name \"{}\" is not UTF-8",
            bytes.escape_ascii()
        ))
        .help("rename the file; only its content may be in another encoding")
    })
}

/// macOS ignores case and some invisible characters in names, so these are `.git` too.
pub fn is_git_folder(name: &str) -> bool {
    let invisible = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    name.chars()
        .filter(|c| !invisible(c))
        .map(|c| c.to_ascii_lowercase())
        .eq(".git".chars())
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
