//! The record of what we wrote into a folder, and of what builds have done there since.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::view::View;
use crate::sys::fs::Stat;
use crate::sys::state::Layout;
use crate::tree::{ArchiveLayout, Digest, Entry, TreePath, Version};

/// A file that we wrote.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracked {
    pub version: Version,
    /// The file's state when it had that version. Without one it has to be read.
    pub stat: Option<Stat>,
}

impl Tracked {
    pub fn new(entry: &Entry, stat: Option<Stat>) -> Self {
        Self {
            version: entry.version(),
            stat,
        }
    }

    /// A file that should hold `entry`, and has to be read to be sure.
    pub fn unverified(entry: &Entry) -> Self {
        Self::new(entry, None)
    }
}

/// The version that each edited file has now. A deleted file has none.
pub type HandEdits = BTreeMap<TreePath, Option<Version>>;

pub(super) const LAYOUT: Layout = Layout::new("fixstack work tree 1");

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    pub files: BTreeMap<TreePath, Tracked>,
    /// What a sync has set out to write. After a kill, a file may be as tracked or as pending.
    pub pending: BTreeMap<TreePath, Pending>,
    pub view: View,
    /// The digest of the tracked files, once a sync is complete.
    pub digest: Option<Digest>,
    /// The files that appeared while a build or a test ran. Those that the last run left have the
    /// time of modification that they had then.
    pub products: BTreeMap<TreePath, Option<i64>>,
    /// The tracked files that a build has rewritten, as it left them.
    pub rewritten: HandEdits,
    /// Until a run of builds and tests has ended: the files that were unexplained when it began.
    pub unfinished_run: Option<BTreeSet<TreePath>>,
    /// The number of the folder in `rescued` that has the products which a clean build took away.
    pub cleared_products: Option<u32>,
    /// The archive whose times and empty folders the folder has.
    pub archive: Option<ArchiveLayout>,
    pub unseen_rules: UnseenRules,
}

/// A file that is about to be written.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Pending {
    /// The tree's version.
    pub written: Option<Version>,
    /// What goes onto the disk: the tree's version, or the user's edit on top of that.
    pub on_disk: Option<Version>,
}

impl Pending {
    pub fn unedited(version: Option<Version>) -> Self {
        Self {
            written: version,
            on_disk: version,
        }
    }
}

/// The source's `.gitignore` files that the folder does not show: those above its `subdir`, and
/// those that come with a fix above the one that is being edited. With them noted here, it takes no
/// source to tell the folder's new files.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct UnseenRules {
    /// The way from the source's top to the tree.
    pub(super) prefix: String,
    /// Each file's folder, from the source's top, and its patterns.
    pub(super) files: Vec<(String, String)>,
}
