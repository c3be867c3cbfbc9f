//! What the lock holds of one file that the fixes name.
//!
//! The lock has no digest of a whole tree, since every branch would change that line. It has the
//! digest of the tree without fixes, and an entry like this for each file that a fix names:
//!
//! ```yaml
//! - path: lib/gemm.cpp
//!   seal: 5c1d…
//!   changes:
//!     "default": 100644:3b18…..100644:9daf…
//! ```
//!
//! So branches that change different files change different lines.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::tree::{BlobId, Digest, Entry, Hasher, Mode, TreePath, Version};

/// Stands for a file that does not exist.
const NO_FILE: &str = "none";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockedFile {
    pub path: TreePath,
    /// A digest of this entry and of all that it was made from: see `evaluate::seals`.
    pub seal: Digest,
    /// What the fixes together do to the file, for each combination of features.
    #[serde(default)]
    pub changes: BTreeMap<String, VersionChange>,
    /// The digest of the file's copy in each overlay that has one, by the overlay's folder.
    #[serde(default)]
    pub copies: BTreeMap<String, Digest>,
}

/// A file without the fixes, and with them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct VersionChange {
    pub before: Option<Version>,
    pub after: Option<Version>,
}

impl VersionChange {
    pub fn new(before: Option<&Entry>, after: Option<&Entry>) -> Self {
        Self {
            before: before.map(Entry::version),
            after: after.map(Entry::version),
        }
    }
}

impl fmt::Display for VersionChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (version, ending) in [(self.before, ".."), (self.after, "")] {
            match version {
                Some(Version { mode, blob }) => write!(f, "{}:{blob}{ending}", mode.git())?,
                None => write!(f, "{NO_FILE}{ending}")?,
            }
        }
        Ok(())
    }
}

impl From<VersionChange> for String {
    fn from(change: VersionChange) -> Self {
        change.to_string()
    }
}

impl TryFrom<String> for VersionChange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let malformed = || format!("`{text}` is not two versions of a file");
        let side = |side: &str| match side {
            NO_FILE => Ok(None),
            _ => parse_version(side).map(Some).ok_or_else(malformed),
        };

        let (before, after) = text.split_once("..").ok_or_else(malformed)?;
        Ok(Self {
            before: side(before)?,
            after: side(after)?,
        })
    }
}

fn parse_version(text: &str) -> Option<Version> {
    let (mode, blob) = text.split_once(':')?;
    Some(Version {
        mode: Mode::from_unix(u32::from_str_radix(mode, 8).ok()?),
        blob: BlobId::from_hex(blob)?,
    })
}

/// Names a tree by the digest of its base and the changes to that, which come in the order of their
/// paths. Unlike the tree's own digest, this one can be told from the lock alone. Without changes
/// the two are the same.
pub fn stack_digest<'a>(
    base: &Digest,
    changes: impl Iterator<Item = (&'a TreePath, VersionChange)>,
) -> Digest {
    let mut changes = changes.filter(|(_, it)| it.before != it.after).peekable();
    if changes.peek().is_none() {
        return base.clone();
    }

    let mut hasher = Hasher::default();
    hasher.digest(base);
    for (path, change) in changes {
        hasher.field(path.as_bytes()).field(change.to_string());
    }
    hasher.finish()
}
