//! The record of what we wrote into a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::view::{FirstView, View};
use crate::diagnostic::Result;
use crate::sys::checksummed::{Layout, Loaded};
use crate::sys::fs::Stat;
use crate::tree::{Digest, Entry, TreePath, Version};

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

#[derive(Default, Serialize, Deserialize)]
pub struct State<V = View> {
    pub files: BTreeMap<TreePath, Tracked>,
    /// What a sync has set out to write. After a kill, a file may be as tracked or as pending.
    pub pending: BTreeMap<TreePath, Option<Version>>,
    /// The files that appeared while a build or a test ran.
    pub products: BTreeSet<TreePath>,
    pub view: V,
    /// The digest of the tracked files, once a sync is complete.
    pub digest: Option<Digest>,
}

impl State {
    pub fn load(file: &Path) -> Loaded<Self> {
        match Layout::SECOND.load(file) {
            Loaded::Damaged => Self::load_first_layout(file),
            loaded => loaded,
        }
    }

    /// Hand edits and stopped work must outlast an upgrade, so this state is not just rebuilt.
    fn load_first_layout(file: &Path) -> Loaded<Self> {
        let Loaded::Intact(old, stat) = Layout::FIRST.load::<State<FirstView>>(file) else {
            return Loaded::Damaged;
        };
        let state = Self {
            files: old.files,
            pending: old.pending,
            products: old.products,
            view: old.view.into(),
            digest: old.digest,
        };
        Loaded::Intact(state, stat)
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        Layout::SECOND.save(file, self)
    }
}
