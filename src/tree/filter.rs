//! Lists of globs that select paths.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::diagnostic::{Diagnostic, Result};

/// The last glob that matches decides, and `!` excludes. A folder's name selects all that is in it.
#[derive(Clone, Debug, Default)]
pub struct PathFilter {
    globs: GlobSet,
    includes: Vec<bool>,
}

impl PathFilter {
    pub fn new(patterns: &[String]) -> Result<Self> {
        let invalid = |error: globset::Error| {
            Diagnostic::invalid(error.to_string())
                .help("`*` matches within a name, `**` across folders, and a leading `!` excludes")
        };
        let mut globs = GlobSetBuilder::new();
        let mut includes = Vec::new();
        for pattern in patterns {
            let bare = pattern.strip_prefix('!').unwrap_or(pattern);
            let bare = bare.trim_start_matches("./").trim_end_matches('/');
            let inside = (!bare.ends_with('*')).then(|| format!("{bare}/**"));
            for glob in [Some(bare), inside.as_deref()].into_iter().flatten() {
                globs.add(
                    GlobBuilder::new(glob)
                        .literal_separator(true)
                        .build()
                        .map_err(invalid)?,
                );
                includes.push(!pattern.starts_with('!'));
            }
        }
        Ok(Self {
            globs: globs.build().map_err(invalid)?,
            includes,
        })
    }

    pub fn matches(&self, path: &str) -> bool {
        match self.globs.matches(path).last() {
            Some(&last) => self.includes[last],
            None => !self.includes.contains(&true),
        }
    }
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
