//! Lists of globs that select paths.

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use crate::diagnostic::{Diagnostic, Result};

/// A selection of paths. The last glob that matches decides, and `!` excludes. A folder's name
/// selects all that is in it.
#[derive(Clone, Debug, Default)]
pub struct PathFilter {
    globs: GlobSet,
    /// Whether each glob selects what it matches, rather than excludes it.
    includes: Vec<bool>,
}

impl PathFilter {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let mut globs = GlobSetBuilder::new();
        let mut includes = Vec::new();

        for pattern in patterns {
            let is_include = !pattern.starts_with('!');
            let bare = pattern.strip_prefix('!').unwrap_or(pattern);
            let bare = bare.trim_start_matches("./").trim_end_matches('/');

            globs.add(glob(bare)?);
            includes.push(is_include);

            // The pattern may name a folder.
            if !bare.ends_with('*') {
                globs.add(glob(&format!("{bare}/**"))?);
                includes.push(is_include);
            }
        }

        Ok(Self {
            globs: globs.build().map_err(invalid_glob)?,
            includes,
        })
    }

    /// Whether the path is selected. A list that only excludes selects everything else.
    pub fn matches(&self, path: &str) -> bool {
        match self.globs.matches(path).last() {
            Some(&last) => self.includes[last],
            None => !self.includes.contains(&true),
        }
    }
}

fn glob(pattern: &str) -> Result<Glob> {
    GlobBuilder::new(pattern)
        .literal_separator(true)
        .build()
        .map_err(invalid_glob)
}

fn invalid_glob(error: globset::Error) -> Diagnostic {
    Diagnostic::invalid(error.to_string())
        .help("`*` matches within a name, `**` across folders, and a leading `!` excludes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_matching_glob_decides() {
        let filter =
            PathFilter::new(&["*.txt", "lib", "!lib/gpu/**", "lib/gpu/keep.c"].map(String::from))
                .unwrap();
        let selected = [
            "a.txt",
            "doc/a.txt",
            "lib/a/b.c",
            "lib/gpu/x.c",
            "lib/gpu/keep.c",
        ]
        .map(|p| filter.matches(p));
        assert_eq!(selected, [true, false, true, false, true]);
        assert!(PathFilter::new(&["!x".into()]).unwrap().matches("y"));
    }
}
