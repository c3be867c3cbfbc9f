//! Turns the tree's paths into those of the repository that a package is for.

use serde::Serialize;

/// How the tree lies to the repository that a package is for. Both paths have a final slash, and at
/// most one is not empty.
#[derive(Clone, Default, Serialize)]
pub(super) struct TreePlace {
    /// The folder of that repository which is the tree.
    pub subdir: String,
    /// The folder of the tree which is that repository.
    pub submodule: String,
}

impl TreePlace {
    /// A path or a glob of the tree as that repository has it, if it does.
    pub fn in_target(&self, glob: &str) -> String {
        if self.subdir.is_empty() && self.submodule.is_empty() {
            return glob.to_owned();
        }
        if let Some(excluded) = glob.strip_prefix('!') {
            return format!("!{}", self.in_target(excluded));
        }
        match format!("{glob}/").strip_prefix(&self.submodule) {
            Some("") => "**".to_owned(),
            Some(inner) => format!("{}{}", self.subdir, inner.trim_end_matches('/')),
            None => glob.to_owned(),
        }
    }
}
