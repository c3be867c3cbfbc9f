//! Trees of files as values: cheap to copy, compare and change.

mod blob;
mod delta;
mod digest;
mod filter;
mod path;
mod rope;
#[cfg(test)]
pub mod testing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::blob::{Blob, BlobStore};
pub use self::delta::{Change, Delta};
pub use self::digest::{BlobId, Digest, Hasher, sha256, short};
pub use self::filter::PathFilter;
pub use self::path::{TreePath, is_git_folder, utf8_name};
pub use self::rope::{Rope, Splice, count_lines, line_start};
use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    File,
    Executable,
    Link,
}

impl Mode {
    pub fn from_unix(bits: u32) -> Self {
        match bits {
            _ if bits & 0o170_000 == 0o120_000 => Self::Link,
            _ if bits & 0o100 != 0 => Self::Executable,
            _ => Self::File,
        }
    }

    pub fn git(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: Mode,
    pub blob: Blob,
}

/// All that tells one version of a file from another.
pub type Version = (Mode, BlobId);

impl Entry {
    pub fn new(mode: Mode, bytes: impl Into<Bytes>) -> Self {
        Self {
            mode,
            blob: Blob::new(bytes),
        }
    }

    pub fn version(&self) -> Version {
        (self.mode, self.blob.id())
    }
}

/// The bytes of a file, or none for one that is not there.
pub fn content(entry: Option<&Entry>) -> Result<Bytes> {
    entry.map_or(Ok(Bytes::new()), |entry| entry.blob.bytes())
}

/// A shared listing plus the changes made to it since, so a copy costs only the changes.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    listing: Arc<Vec<(TreePath, Entry)>>,
    changed: BTreeMap<TreePath, Option<Entry>>,
}

impl Tree {
    /// Of two entries for one path the later one counts.
    pub fn new(mut entries: Vec<(TreePath, Entry)>) -> Result<Self> {
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        let tree = Self {
            listing: Arc::new(entries),
            changed: BTreeMap::new(),
        };
        let mut checked = None;
        for (path, _) in tree.iter() {
            let folder = path.folders().next_back();
            if std::mem::replace(&mut checked, folder) != folder {
                tree.check_room(path)?;
            }
        }
        Ok(tree)
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        match self.changed.get(path) {
            Some(entry) => entry.as_ref(),
            None => self
                .listing
                .binary_search_by(|(own, _)| own.as_str().cmp(path))
                .ok()
                .map(|at| &self.listing[at].1),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&TreePath, &Entry)> {
        self.iter_from("")
    }

    fn iter_from<'a>(
        &'a self,
        start: &str,
    ) -> impl Iterator<Item = (&'a TreePath, &'a Entry)> + use<'a> {
        let first = self
            .listing
            .partition_point(|(path, _)| path.as_str() < start);
        let listed = self.listing[first..]
            .iter()
            .map(|(path, entry)| (path, entry));
        let changed = self
            .changed
            .range::<str, _>((Bound::Included(start), Bound::Unbounded));
        join(listed, changed).filter_map(|(path, listed, changed)| {
            Some((path, changed.map_or(listed, Option::as_ref)?))
        })
    }

    pub fn set(&mut self, path: TreePath, entry: Option<Entry>) {
        self.changed.insert(path, entry);
    }

    /// The change that would give `path` this entry.
    pub fn change(&self, path: &TreePath, after: Option<Entry>) -> Change {
        Change {
            path: path.clone(),
            before: self.get(path).cloned(),
            after,
        }
    }

    pub fn apply(&mut self, delta: &Delta) {
        for change in delta {
            self.set(change.path.clone(), change.after.clone());
        }
    }

    pub fn with(&self, delta: &Delta) -> Self {
        let mut tree = self.clone();
        tree.apply(delta);
        tree
    }

    /// Whether each file of the delta is as the delta expects to find it.
    pub fn fits(&self, delta: &Delta) -> bool {
        delta
            .iter()
            .all(|change| self.get(&change.path) == change.before.as_ref())
    }

    /// The files that would have to be a folder above `path`, or that lie in a folder of its name.
    pub fn in_the_way<'a>(&'a self, path: &'a TreePath) -> impl Iterator<Item = &'a str> {
        let prefix = format!("{path}/");
        let below = self.iter_from(&prefix).map(|(inner, _)| inner.as_str());
        let above = path.folders().filter(|folder| self.get(folder).is_some());
        above.chain(below.take_while(move |inner| inner.starts_with(&prefix)))
    }

    fn check_room(&self, path: &TreePath) -> Result<()> {
        self.in_the_way(path)
            .next()
            .map_or(Ok(()), |other| Err(self.no_room(path, other)))
    }

    /// Refuses a delta that would put a file under another file, or through a symbolic link.
    pub fn check_room_for(&self, delta: &Delta) -> Result<()> {
        for change in delta.iter().filter(|change| change.before.is_none()) {
            let stays = |other: &&str| delta.get(other).is_none_or(|other| other.after.is_some());
            let added = change
                .path
                .folders()
                .filter(|folder| delta.get(folder).is_some());
            if let Some(other) = self.in_the_way(&change.path).chain(added).find(stays) {
                return Err(self.with(delta).no_room(&change.path, other));
            }
        }
        Ok(())
    }

    fn no_room(&self, path: &TreePath, other: &str) -> Diagnostic {
        let (outer, inner) = if other.len() < path.len() {
            (other, path.as_str())
        } else {
            (path.as_str(), other)
        };
        let what = if self
            .get(outer)
            .is_some_and(|entry| entry.mode == Mode::Link)
        {
            "a symbolic link"
        } else {
            "a file"
        };
        Diagnostic::finding(format!("{inner} would lie under {outer}, which is {what}"))
            .help("name the file by its real path; nothing is written through a link")
    }

    /// What turns this tree into `other`.
    pub fn diff(&self, other: &Self) -> Delta {
        if Arc::ptr_eq(&self.listing, &other.listing) {
            let paths: BTreeSet<&TreePath> =
                self.changed.keys().chain(other.changed.keys()).collect();
            return paths
                .into_iter()
                .map(|path| self.change(path, other.get(path).cloned()))
                .collect();
        }
        join(self.iter(), other.iter())
            .filter(|(_, before, after)| before != after)
            .map(|(path, before, after)| Change {
                path: path.clone(),
                before: before.cloned(),
                after: after.cloned(),
            })
            .collect()
    }

    /// The same for the same files, whatever kind of source they came from.
    pub fn digest(&self) -> Digest {
        self.changed
            .par_iter()
            .filter_map(|(_, entry)| entry.as_ref())
            .for_each(|entry| _ = entry.blob.id());
        let mut hasher = Hasher::default();
        for (path, entry) in self.iter() {
            hasher
                .field(path.as_bytes())
                .raw(entry.mode.git().as_bytes())
                .raw(&entry.blob.id().0);
        }
        hasher.finish()
    }
}

/// Pairs of files or folders that are one on a file system that ignores case.
pub fn case_clashes<'a>(
    paths: impl IntoIterator<Item = &'a TreePath>,
) -> BTreeSet<(&'a str, &'a str)> {
    let mut seen: HashMap<String, &str> = HashMap::new();
    let mut clashes = BTreeSet::new();
    let mut previous = "";
    for path in paths {
        let fresh = |folder: &&str| {
            previous
                .strip_prefix(folder)
                .is_none_or(|rest| !rest.starts_with('/'))
        };
        for name in path.folders().filter(fresh).chain([path.as_str()]) {
            let first = *seen.entry(name.to_lowercase()).or_insert(name);
            if first != name {
                clashes.insert((first, name));
            }
        }
        previous = path;
    }
    clashes
}

/// Walks two lists that are sorted by path side by side.
pub fn join<'a, 'b: 'a, A, B>(
    left: impl Iterator<Item = (&'a TreePath, A)>,
    right: impl Iterator<Item = (&'b TreePath, B)>,
) -> impl Iterator<Item = (&'a TreePath, Option<A>, Option<B>)> {
    let (mut left, mut right) = (left.peekable(), right.peekable());
    std::iter::from_fn(move || {
        let path = left
            .peek()
            .map(|item| item.0)
            .into_iter()
            .chain(right.peek().map(|item| item.0))
            .min()?;
        let a = left.next_if(|item| item.0 == path).map(|item| item.1);
        let b = right.next_if(|item| item.0 == path).map(|item| item.1);
        Some((path, a, b))
    })
}
