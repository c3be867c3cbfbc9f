//! Three-way merge of a delta onto another tree, following renames on either side.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::conflict::{Conflict, ConflictKind};
use super::merge_file::{FileMerge, FileVersions, MergeCache, merge_file};
use super::rename;
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::text::merge::{Merged, Side};
use crate::tree::{Change, Delta, Entry, Tree, TreePath};

/// A delta after its merge onto another tree.
#[derive(Clone, Default)]
pub struct MergedDelta {
    /// The change to the files that merged.
    pub delta: Delta,
    pub conflicts: Vec<Conflict>,
    /// The files that upstream renamed, from the old path to the new.
    pub renames: BTreeMap<TreePath, TreePath>,
    /// Whether some file had changed on both sides.
    pub was_merged: bool,
}

impl MergedDelta {
    pub fn outcome(&self) -> Outcome {
        if !self.conflicts.is_empty() {
            Outcome::Conflict
        } else if self.was_merged {
            Outcome::Merged
        } else if !self.renames.is_empty() {
            Outcome::Moved
        } else {
            Outcome::Clean
        }
    }

    /// Whether the merge leaves the tree as it is, with no conflict.
    pub fn changes_nothing(&self) -> bool {
        self.delta.is_empty() && self.conflicts.is_empty()
    }

    /// The whole delta, with one side of each conflict.
    pub fn taking(&self, side: Side<'_>) -> Delta {
        let resolved = self.conflicts.iter().map(|conflict| Change {
            path: conflict.path.clone(),
            before: conflict.upstream.clone(),
            after: conflict.entry(side),
        });
        self.delta.iter().cloned().chain(resolved).collect()
    }

    pub fn conflict_paths(&self) -> impl Iterator<Item = &TreePath> {
        self.conflicts.iter().map(|conflict| &conflict.path)
    }

    /// The path that a file has in the new tree.
    pub(super) fn renamed<'a>(&'a self, path: &'a TreePath) -> &'a TreePath {
        self.renames.get(path).unwrap_or(path)
    }

    /// Makes a conflict of each new file that `onto` has no room for.
    fn set_aside_clashes(&mut self, onto: &Tree) {
        let stays = |path: &str| {
            let change = self.delta.get(path);
            change.is_none_or(|change| change.after.is_some())
        };
        let clashes: Vec<Conflict> = self
            .delta
            .iter()
            .filter(|change| change.before.is_none() && onto.in_the_way(&change.path).any(stays))
            .map(|change| Conflict {
                path: change.path.clone(),
                origin: change.path.clone(),
                kind: ConflictKind::FileAndFolder,
                upstream: None,
                local: change.after.clone(),
                text: None,
            })
            .collect();
        if clashes.is_empty() {
            return;
        }

        self.delta = self
            .delta
            .filtered(|path| clashes.iter().all(|clash| clash.path != *path));
        self.conflicts.extend(clashes);
    }
}

/// Merges deltas onto trees. It remembers its merges, because a forecast meets the same three
/// versions of a file at commit after commit.
#[derive(Default)]
pub struct Merger {
    cache: MergeCache,
}

impl Merger {
    /// Brings `delta`, which was made on `was`, onto `onto`.
    pub fn merge(&self, delta: &Delta, was: &Tree, onto: &Tree) -> Result<MergedDelta> {
        let mut result = MergedDelta::default();
        let (ours_only, contested): (Vec<_>, Vec<_>) =
            match_files(delta, was, onto, &mut result.renames)?
                .into_values()
                .partition(|file| file.versions.base == file.versions.upstream);
        result.was_merged = !contested.is_empty();

        let mut changes: Vec<Change> = ours_only
            .iter()
            .map(|file| onto.change(&file.path, file.versions.local.cloned()))
            .collect();
        let merges: Vec<Result<FileMerge>> = contested
            .par_iter()
            .map(|file| merge_file(file.versions, &self.cache))
            .collect();
        for (file, merge) in contested.iter().zip(merges) {
            match merge? {
                FileMerge::Clean(entry) => changes.push(onto.change(&file.path, entry)),
                FileMerge::Conflict { kind, text } => {
                    result.conflicts.push(file.conflict(kind, text, onto));
                }
            }
        }

        result.delta = changes.into_iter().collect();
        result.set_aside_clashes(onto);
        Ok(result)
    }
}

/// The three versions of one file, and where their merge goes.
struct FileToMerge<'a> {
    path: TreePath,
    /// The file's path in the tree that the delta was made on.
    origin: &'a TreePath,
    versions: FileVersions<'a>,
}

impl FileToMerge<'_> {
    fn conflict(&self, kind: ConflictKind, text: Option<Arc<Merged>>, onto: &Tree) -> Conflict {
        let local = self.versions.local.map(|local| Entry {
            mode: self.versions.merged_mode().unwrap_or(local.mode),
            blob: local.blob.clone(),
        });
        Conflict {
            path: self.path.clone(),
            origin: self.origin.clone(),
            kind,
            upstream: onto.get(&self.path).cloned(),
            local,
            text,
        }
    }
}

/// Finds upstream's version of each file that the delta changes, and notes in `renames` the files
/// that upstream renamed.
fn match_files<'a>(
    delta: &'a Delta,
    was: &Tree,
    onto: &'a Tree,
    renames: &mut BTreeMap<TreePath, TreePath>,
) -> Result<BTreeMap<TreePath, FileToMerge<'a>>> {
    // Comparing whole trees is needed only when a file has gone.
    let upstream_change = LazyCell::new(|| was.diff(onto));
    let mut files = BTreeMap::new();
    let mut renamed_locally = Vec::new();
    for change in delta {
        let origin = &change.path;
        let mut path = origin.clone();
        let mut versions = FileVersions {
            base: change.before.as_ref(),
            upstream: onto.get(origin),
            local: change.after.as_ref(),
        };

        if versions.base.is_some() && versions.upstream.is_none() {
            if let Some(new) = rename::successor(&upstream_change, origin)?
                && delta.get(&new).is_none()
            {
                // Upstream renamed the file, so our change goes with it.
                renames.insert(origin.clone(), new.clone());
                versions.upstream = onto.get(&new);
                path = new;
            }
        } else if versions.local.is_none()
            && versions.upstream != versions.base
            && let Some(new) = rename::successor(delta, origin)?
            && onto.get(&new).is_none()
        {
            // We renamed the file, so upstream's change goes with it, and the old path just goes.
            let local = delta.get(&new).and_then(|added| added.after.as_ref());
            renamed_locally.push(FileToMerge {
                path: new,
                origin,
                versions: FileVersions { local, ..versions },
            });
            versions.base = versions.upstream;
        }

        let file = FileToMerge {
            path,
            origin,
            versions,
        };
        files.insert(file.path.clone(), file);
    }

    // Each of these replaces what the loop took for a file that we add.
    for file in renamed_locally {
        files.insert(file.path.clone(), file);
    }
    Ok(files)
}
