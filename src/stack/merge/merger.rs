//! Three-way merge of a delta onto another tree, following renames on either side.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::conflict::{Conflict, ConflictKind};
use super::file::{FileMerge, MergeCache, MergeRules, merge_file};
use super::graft::{Graft, graft};
use super::match_files::{FileToMerge, MatchedFiles, match_files};
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::presence::landed::FileLandings;
use crate::syntax::analysis::Analyses;
use crate::text::merge::{Merged, Side};
use crate::text::rename::Renames;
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
    pub fn renamed<'a>(&'a self, path: &'a TreePath) -> &'a TreePath {
        self.renames.get(path).unwrap_or(path)
    }

    /// Settles each conflict in which the two sides' changes only touch, and do not overlap.
    pub fn settle_touching_changes(&mut self) -> Result<()> {
        let mut changes: Vec<Change> = self.delta.iter().cloned().collect();
        for conflict in std::mem::take(&mut self.conflicts) {
            let [base, local, upstream] =
                [&conflict.base, &conflict.local, &conflict.upstream].map(Option::as_ref);
            match graft(base, local, upstream)? {
                Graft::Done(after) if conflict.kind == ConflictKind::Content => {
                    changes.push(Change {
                        path: conflict.path,
                        before: conflict.upstream,
                        after,
                    });
                }
                _ => self.conflicts.push(conflict),
            }
        }
        self.delta = changes.into_iter().collect();
        Ok(())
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
                base: None,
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
    rules: MergeRules,
    cache: MergeCache,
    pub renames: Renames,
    /// What the checks after a merge have found out about the same versions.
    pub analyses: Analyses,
    pub landings: FileLandings,
}

impl Merger {
    pub fn with_rules(rules: MergeRules) -> Self {
        Self {
            rules,
            ..Self::default()
        }
    }

    /// Brings `delta`, which was made on `was`, onto `onto`.
    pub fn merge(&self, delta: &Delta, was: &Tree, onto: &Tree) -> Result<MergedDelta> {
        let MatchedFiles { files, renames } =
            match_files(delta, was, onto, self.rules, &self.renames)?;
        let (ours_only, contested): (Vec<_>, Vec<_>) = files.into_values().partition(|file| {
            file.dispute.is_none() && file.versions.base == file.versions.upstream
        });
        let mut result = MergedDelta {
            renames,
            was_merged: !contested.is_empty(),
            ..MergedDelta::default()
        };

        let mut changes: Vec<Change> = ours_only
            .iter()
            .map(|file| onto.change(&file.path, file.versions.local.cloned()))
            .collect();
        let merges: Vec<Result<FileMerge>> = contested
            .par_iter()
            .map(|file| match file.dispute {
                Some(kind) => Ok(FileMerge::Conflict { kind, text: None }),
                None => merge_file(file.versions, self.rules, &self.cache),
            })
            .collect();
        for (file, merge) in contested.iter().zip(merges) {
            match merge? {
                FileMerge::Clean(entry) => changes.push(onto.change(&file.path, entry)),
                FileMerge::Conflict { kind, text } => {
                    result.conflicts.push(conflict(file, kind, text, onto));
                }
            }
        }

        result.delta = changes.into_iter().collect();
        result.set_aside_clashes(onto);
        Ok(result)
    }
}

fn conflict(
    file: &FileToMerge<'_>,
    kind: ConflictKind,
    text: Option<Arc<Merged>>,
    onto: &Tree,
) -> Conflict {
    let local = file.versions.local.map(|local| Entry {
        mode: file.versions.merged_mode().unwrap_or(local.mode),
        blob: local.blob.clone(),
    });
    Conflict {
        path: file.path.clone(),
        origin: file.origin.clone(),
        kind,
        base: file.versions.base.cloned(),
        upstream: onto.get(&file.path).cloned(),
        local,
        text,
    }
}
