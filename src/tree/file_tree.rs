//! The tree itself: a map from paths to files.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use rayon::prelude::*;

use super::delta::{Change, Delta};
use super::digest::{Digest, Hasher};
use super::entry::{Entry, Mode, Version};
use super::join::join;
use super::path::TreePath;
use crate::diagnostic::{Diagnostic, Result};

/// A shared listing plus the changes made to it since, so a copy costs only the changes.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The files that the tree was made with, sorted by path.
    listing: Arc<Vec<(TreePath, Entry)>>,
    /// The files that override the listing. `None` is a deletion.
    changed: BTreeMap<TreePath, Option<Entry>>,
}

impl Tree {
    /// Makes a tree, unless one file lies under another. If a path comes twice, the later counts.
    pub fn new(mut entries: Vec<(TreePath, Entry)>) -> Result<Self> {
        // The sort is stable, and `dedup_by` keeps the first of each run.
        entries.reverse();
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        entries.dedup_by(|(a, _), (b, _)| a == b);
        let tree = Self {
            listing: Arc::new(entries),
            changed: BTreeMap::new(),
        };

        // The files of a folder have the same folders above them, so one check serves them all.
        let mut checked_folder = None;
        for (path, _) in tree.iter() {
            let folder = path.folders().next_back();
            if folder == checked_folder {
                continue;
            }
            if let Some(other) = tree.in_the_way(path).next() {
                return Err(tree.no_room(path, other));
            }
            checked_folder = folder;
        }
        Ok(tree)
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        match self.changed.get(path) {
            Some(entry) => entry.as_ref(),
            None => self.listed(path),
        }
    }

    fn listed(&self, path: &str) -> Option<&Entry> {
        let index = self
            .listing
            .binary_search_by(|(listed, _)| listed.as_str().cmp(path))
            .ok()?;
        let (_, entry) = &self.listing[index];
        Some(entry)
    }

    /// Every file, in path order.
    pub fn iter(&self) -> impl Iterator<Item = (&TreePath, &Entry)> {
        self.iter_from("")
    }

    /// The files whose paths do not sort before `start`.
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
            let entry = match changed {
                Some(changed) => changed.as_ref()?,
                None => listed?,
            };
            Some((path, entry))
        })
    }

    /// Writes a file, or deletes it if there is no entry.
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

    /// Gives each file of the delta its new version, whatever version it has now.
    pub fn apply(&mut self, delta: &Delta) {
        for change in delta {
            self.set(change.path.clone(), change.after.clone());
        }
    }

    /// A copy of the tree with the delta applied.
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
        let above = path.folders().filter(|folder| self.get(folder).is_some());
        above.chain(self.files_in(path).map(TreePath::as_str))
    }

    /// The files in a folder and its subfolders.
    pub fn files_in<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a TreePath> + use<'a> {
        let prefix = format!("{folder}/");
        self.iter_from(&prefix)
            .map(|(inner, _)| inner)
            .take_while(move |inner| inner.starts_with(&prefix))
    }

    /// Refuses a delta that would put a file under another file, or through a symbolic link.
    pub fn check_room_for(&self, delta: &Delta) -> Result<()> {
        let is_deleted = |path: &str| delta.get(path).is_some_and(|change| change.after.is_none());

        for change in delta.iter().filter(|change| change.before.is_none()) {
            let path = &change.path;
            let in_delta = path.folders().filter(|folder| delta.get(folder).is_some());
            let mut obstacles = self.in_the_way(path).chain(in_delta);
            if let Some(other) = obstacles.find(|other| !is_deleted(other)) {
                return Err(self.with(delta).no_room(path, other));
            }
        }
        Ok(())
    }

    /// The error for two files of which one would lie under the other.
    fn no_room(&self, path: &str, other: &str) -> Diagnostic {
        let outer = std::cmp::min_by_key(path, other, |name| name.len());
        let inner = std::cmp::max_by_key(path, other, |name| name.len());
        let what = match self.get(outer) {
            Some(entry) if entry.mode == Mode::Link => "a symbolic link",
            _ => "a file",
        };
        Diagnostic::finding(format!("{inner} would lie under {outer}, which is {what}"))
            .help("name the file by its real path; nothing is written through a link")
    }

    /// The delta that turns this tree into `other`.
    pub fn diff(&self, other: &Self) -> Delta {
        // Trees that share their listing can differ only where one of them was changed.
        if Arc::ptr_eq(&self.listing, &other.listing) {
            let change = |(path, before, after): (&TreePath, Option<&_>, Option<&_>)| Change {
                path: path.clone(),
                before: before
                    .cloned()
                    .unwrap_or_else(|| self.listed(path).cloned()),
                after: after.cloned().unwrap_or_else(|| self.listed(path).cloned()),
            };
            let changed = join(self.changed.iter(), other.changed.iter());
            return changed
                .filter(|(_, before, after)| before != after)
                .map(change)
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

    /// A digest of the paths, modes and contents, whatever kind of source they came from.
    pub fn digest(&self) -> Digest {
        self.hash_changed_files();

        tree_digest(self.versions())
    }

    /// The version of each file, in the order of the paths.
    pub fn versions(&self) -> impl Iterator<Item = (&TreePath, Version)> {
        self.iter().map(|(path, entry)| (path, entry.version()))
    }

    /// Computes the ids of the changed files in parallel. Each blob remembers its own.
    fn hash_changed_files(&self) {
        self.changed.par_iter().for_each(|(_, entry)| {
            if let Some(entry) = entry {
                entry.blob.id();
            }
        });
    }
}

/// The digest of the tree with these files, which come in the order of their paths.
pub fn tree_digest<'a>(files: impl Iterator<Item = (&'a TreePath, Version)>) -> Digest {
    let mut hasher = Hasher::default();
    for (path, version) in files {
        hasher
            .field(path.as_bytes())
            .raw(version.mode.git().as_bytes())
            .raw(&version.blob.0);
    }
    hasher.finish()
}
