//! Three-way merge of a delta onto another tree.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::rename;
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::text::lines::is_binary;
use crate::text::merge::{Merged, Side};
use crate::tree::{Blob, BlobId, Change, Delta, Entry, Mode, Tree, TreePath, content};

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
}

#[derive(Clone, Debug)]
pub struct Conflict {
    pub path: TreePath,
    /// Its path before upstream renamed it.
    pub origin: TreePath,
    pub kind: ConflictKind,
    pub upstream: Option<Entry>,
    pub local: Option<Entry>,
    pub text: Option<Arc<Merged>>,
}

impl Conflict {
    pub fn hunks(&self) -> usize {
        self.text.as_ref().map_or(1, |text| text.conflicts())
    }

    pub fn is_over_deleted_lines(&self) -> bool {
        self.text
            .as_ref()
            .is_some_and(|text| text.has_no_upstream_lines())
    }

    pub fn entry(&self, side: Side<'_>) -> Option<Entry> {
        let (whole, either) = (
            if matches!(side, Side::Upstream) {
                &self.upstream
            } else {
                &self.local
            },
            self.local.as_ref().or(self.upstream.as_ref()),
        );
        match &self.text {
            _ if self.kind == ConflictKind::FileAndFolder => self.upstream.clone(),
            Some(text) if whole.is_some() || matches!(side, Side::Marked(_)) => {
                either.map(|entry| Entry::new(entry.mode, text.text(side)))
            }
            _ => whole.clone(),
        }
    }
}

#[derive(Clone, Default)]
pub struct MergedDelta {
    /// The files that merged.
    pub delta: Delta,
    pub conflicts: Vec<Conflict>,
    pub renames: BTreeMap<TreePath, TreePath>,
    /// Some file had changed on both sides.
    pub was_merged: bool,
}

impl MergedDelta {
    pub fn outcome(&self) -> Outcome {
        match () {
            () if !self.conflicts.is_empty() => Outcome::Conflict,
            () if self.was_merged => Outcome::Merged,
            () if !self.renames.is_empty() => Outcome::Moved,
            () => Outcome::Clean,
        }
    }

    /// The whole delta, with one side of each conflict.
    pub fn taking(&self, side: Side<'_>) -> Delta {
        let change = |conflict: &Conflict| Change {
            path: conflict.path.clone(),
            before: conflict.upstream.clone(),
            after: conflict.entry(side),
        };
        self.delta
            .iter()
            .cloned()
            .chain(self.conflicts.iter().map(change))
            .collect()
    }
}

type MergedText = Arc<OnceLock<std::result::Result<Blob, Arc<Merged>>>>;
type MergedFile = std::result::Result<Option<Entry>, (ConflictKind, Option<Arc<Merged>>)>;

/// Remembers its merges: a forecast meets the same three files at commit after commit.
#[derive(Default)]
pub struct Merger {
    known: Mutex<HashMap<[Option<BlobId>; 3], MergedText>>,
}

/// The three versions of one file, and where the result goes.
struct Triple<'a> {
    path: TreePath,
    origin: &'a TreePath,
    base: Option<&'a Entry>,
    upstream: Option<&'a Entry>,
    local: Option<&'a Entry>,
}

impl Merger {
    /// Brings `delta`, which was made on `was`, onto `onto`.
    pub fn merge(&self, delta: &Delta, was: &Tree, onto: &Tree) -> Result<MergedDelta> {
        let mut result = MergedDelta::default();
        let upstream_change = LazyCell::new(|| was.diff(onto));
        let mut triples: BTreeMap<TreePath, Triple<'_>> = BTreeMap::new();
        let mut moved: Vec<Triple<'_>> = Vec::new();
        for Change {
            path,
            before,
            after,
        } in delta
        {
            let mut triple = Triple {
                path: path.clone(),
                origin: path,
                base: before.as_ref(),
                upstream: onto.get(path),
                local: after.as_ref(),
            };
            if triple.base.is_some() && triple.upstream.is_none() {
                if let Some(new) = rename::successor(&upstream_change, path)?
                    .filter(|new| delta.get(new).is_none())
                {
                    result.renames.insert(path.clone(), new.clone());
                    (triple.upstream, triple.path) = (onto.get(&new), new);
                }
            } else if triple.local.is_none()
                && triple.upstream != triple.base
                && let Some(new) =
                    rename::successor(delta, path)?.filter(|new| onto.get(new).is_none())
            {
                // We renamed the file, so upstream's change goes with it.
                moved.push(Triple {
                    local: delta.get(&new).and_then(|change| change.after.as_ref()),
                    path: new,
                    ..triple
                });
                triple.base = triple.upstream;
            }
            triples.insert(triple.path.clone(), triple);
        }
        triples.extend(
            moved
                .into_iter()
                .map(|triple| (triple.path.clone(), triple)),
        );
        let (plain, hard): (Vec<_>, Vec<_>) = triples
            .into_values()
            .partition(|triple| triple.base == triple.upstream);
        let mut changes: Vec<Change> = plain
            .iter()
            .map(|triple| onto.change(&triple.path, triple.local.cloned()))
            .collect();
        result.was_merged = !hard.is_empty();
        for (triple, merged) in hard.iter().zip(
            hard.par_iter()
                .map(|triple| self.merge_file(triple))
                .collect::<Vec<_>>(),
        ) {
            match merged? {
                Ok(entry) => changes.push(onto.change(&triple.path, entry)),
                Err((kind, text)) => result.conflicts.push(Conflict {
                    path: triple.path.clone(),
                    origin: triple.origin.clone(),
                    kind,
                    upstream: onto.get(&triple.path).cloned(),
                    local: triple.local.map(|local| Entry {
                        mode: merged_mode(triple).unwrap_or(local.mode),
                        blob: local.blob.clone(),
                    }),
                    text,
                }),
            }
        }
        result.delta = changes.into_iter().collect();
        set_aside_clashes(&mut result, onto);
        Ok(result)
    }

    fn merge_file(&self, triple: &Triple<'_>) -> Result<MergedFile> {
        let Triple {
            base,
            upstream,
            local,
            ..
        } = *triple;
        if upstream == local {
            return Ok(Ok(local.cloned()));
        }
        let [old, theirs, ours] = [content(base)?, content(upstream)?, content(local)?];
        let is_text = ![&old, &theirs, &ours].iter().any(|text| is_binary(text))
            && [base, upstream, local]
                .iter()
                .flatten()
                .all(|entry| entry.mode != Mode::Link);
        let (Some(upstream), Some(local)) = (upstream, local) else {
            let kind = if upstream.is_none() {
                ConflictKind::DeletedUpstream
            } else {
                ConflictKind::DeletedLocally
            };
            return Ok(Err((
                kind,
                is_text.then(|| Arc::new(Merged::whole_file(&theirs, &ours))),
            )));
        };
        let same_type = (upstream.mode == Mode::Link) == (local.mode == Mode::Link);
        let Some(mode) = merged_mode(triple).filter(|_| same_type) else {
            return Ok(Err((ConflictKind::Unmergeable, None)));
        };
        let blob = match () {
            () if theirs == ours || (base.is_some() && old == theirs) => local.blob.clone(),
            () if base.is_some() && old == ours => upstream.blob.clone(),
            () if !is_text => return Ok(Err((ConflictKind::Unmergeable, None))),
            () => {
                let key = [base, Some(upstream), Some(local)]
                    .map(|entry| entry.map(|entry| entry.blob.id()));
                let slot = self
                    .known
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .entry(key)
                    .or_default()
                    .clone();
                let merge = || match Merged::new(&old, &theirs, &ours) {
                    merged if merged.conflicts() == 0 => Ok(Blob::new(merged.text(Side::Local))),
                    merged => Err(Arc::new(merged)),
                };
                match slot.get_or_init(merge).clone() {
                    Ok(blob) => blob,
                    Err(text) => {
                        return Ok(Err((
                            if base.is_some() {
                                ConflictKind::Content
                            } else {
                                ConflictKind::BothAdded
                            },
                            Some(text),
                        )));
                    }
                }
            }
        };
        Ok(Ok(Some(Entry { mode, blob })))
    }
}

fn merged_mode(triple: &Triple<'_>) -> Option<Mode> {
    let [base, upstream, local] =
        [triple.base, triple.upstream, triple.local].map(|entry| entry.map(|entry| entry.mode));
    if upstream == base || upstream == local {
        local
    } else {
        upstream.filter(|_| local == base)
    }
}

fn set_aside_clashes(result: &mut MergedDelta, onto: &Tree) {
    let stays = |other: &str| {
        result
            .delta
            .get(other)
            .is_none_or(|change| change.after.is_some())
    };
    let clashes = result
        .delta
        .iter()
        .filter(|change| change.before.is_none() && onto.in_the_way(&change.path).any(stays));
    let conflicts: Vec<Conflict> = clashes
        .map(|Change { path, after, .. }| Conflict {
            path: path.clone(),
            origin: path.clone(),
            kind: ConflictKind::FileAndFolder,
            upstream: None,
            local: after.clone(),
            text: None,
        })
        .collect();
    if !conflicts.is_empty() {
        result.delta = result
            .delta
            .filtered(|path| conflicts.iter().all(|conflict| conflict.path != *path));
        result.conflicts.extend(conflicts);
    }
}
