//! The source's `.gitignore` files that the work tree does not show: those above its `subdir`, and
//! those that come with a fix above the one that is being edited.
//!
//! They are noted beside the tree, so that telling its new files takes no source.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::git::ignore::{self, IgnoreRules};
use crate::limits;
use crate::source::Snapshot;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::{Delta, Mode};

const FILE: &str = "state/unseen-ignore-rules.json";

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct UnseenRules {
    /// The way from the source's top to the tree.
    pub(super) prefix: String,
    /// Each file's folder, from the source's top, and its patterns.
    files: Vec<(String, String)>,
}

impl UnseenRules {
    /// The rules above a source's tree, and those that the `hidden` change of that tree brings.
    pub fn of(source: &Snapshot, hidden: &Delta) -> Result<Self> {
        let prefix = source.prefix.clone();
        let mut entries = source.outer_ignore_files.clone();
        for change in hidden.iter() {
            if change.path.file_name() == ignore::FILE
                && let Some(file) = &change.after
            {
                let folder = change.path.trim_end_matches(ignore::FILE);
                entries.push((format!("{prefix}{folder}"), file.clone()));
            }
        }
        entries.sort_by_key(|(folder, _)| folder.len());

        let mut files = Vec::new();
        for (folder, file) in entries {
            if file.mode != Mode::Link {
                files.push((folder, encoding::lossy(&file.blob.bytes()?).into_owned()));
            }
        }
        Ok(Self { prefix, files })
    }

    /// What has been noted in the `work` folder.
    pub(super) fn load(work: &Path) -> Result<Self> {
        let stored = fs::read(&work.join(FILE), limits::FILE_BYTES)?;
        let parsed = stored.and_then(|(bytes, _)| serde_json::from_slice(&bytes).ok());
        Ok(parsed.unwrap_or_default())
    }

    pub fn save(&self, work: &Path) -> Result<()> {
        if *self == Self::load(work)? {
            return Ok(());
        }
        fs::write(
            &work.join(FILE),
            &serde_json::to_vec(self).unwrap_or_default(),
        )
    }

    pub(super) fn to_rules(&self) -> Result<IgnoreRules> {
        let mut rules = IgnoreRules::of_patterns(&[]);
        for (folder, patterns) in &self.files {
            rules.add(folder, patterns.as_bytes())?;
        }
        Ok(rules)
    }
}
