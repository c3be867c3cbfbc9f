//! A file that could not be merged.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::text::merge::{Merged, Side};
use crate::tree::{Entry, TreePath};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConflictKind {
    Content,
    BothAdded,
    DeletedUpstream,
    DeletedLocally,
    /// Binary files, links, or modes.
    Unmergeable,
    /// A file stands where the other side has a folder.
    FileAndFolder,
    /// The patch as written does not apply.
    Patch,
    /// One side renamed the file, and the other deleted it or gave it another name.
    Renamed,
    /// One side added the file, and the other left no one folder in the place of its folder.
    FolderSplit,
}

/// A file on which upstream and a layer or fix disagree, with both versions.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub path: TreePath,
    /// The file's path before it was renamed.
    pub origin: TreePath,
    pub kind: ConflictKind,
    /// The version that both sides started from.
    pub base: Option<Entry>,
    pub upstream: Option<Entry>,
    pub local: Option<Entry>,
    /// The merge by lines, if the file is text.
    pub text: Option<Arc<Merged>>,
}

impl Conflict {
    /// The number of places in conflict. A file with no merge by lines counts as one.
    pub fn hunks(&self) -> usize {
        self.text.as_ref().map_or(1, |text| text.conflicts())
    }

    /// Whether upstream has no lines left at any of the places in conflict.
    pub fn is_over_deleted_lines(&self) -> bool {
        self.text
            .as_ref()
            .is_some_and(|text| text.has_no_upstream_lines())
    }

    /// The file with that side taken at each place in conflict. None if that side deletes it.
    pub fn entry(&self, side: Side<'_>) -> Option<Entry> {
        // The tree has no room for our file, whichever side is asked for.
        if self.kind == ConflictKind::FileAndFolder {
            return self.upstream.clone();
        }

        let whole = match side {
            Side::Upstream => &self.upstream,
            Side::Local | Side::Marked(_) => &self.local,
        };
        let Some(text) = &self.text else {
            return whole.clone();
        };
        // Markers need a file to stand in, even where we delete it.
        if whole.is_none() && !matches!(side, Side::Marked(_)) {
            return None;
        }

        let mode = self.local.as_ref().or(self.upstream.as_ref())?.mode;
        Some(Entry::new(mode, text.text(side)))
    }
}
