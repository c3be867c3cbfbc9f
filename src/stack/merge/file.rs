//! Three-way merge of one file: its existence, its mode and its content.

use std::sync::{Arc, OnceLock};

use super::conflict::ConflictKind;
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::text::Alignment;
use crate::text::line_end::LineEnd;
use crate::text::lines::is_binary;
use crate::text::merge::Merged;
use crate::tree::{Blob, BlobId, Entry, Mode, content};

/// The rules by which a merge tells a clean result from a conflict.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MergeRules {
    /// What `git merge-tree` does.
    #[default]
    Git,
    /// The looser rules under which a lock of format 1 may have been written.
    Format1,
}

/// The three versions of one file. Each is None where the file does not exist.
#[derive(Clone, Copy)]
pub struct FileVersions<'a> {
    pub base: Option<&'a Entry>,
    pub upstream: Option<&'a Entry>,
    pub local: Option<&'a Entry>,
}

impl FileVersions<'_> {
    /// The mode of the side that changed it. None if both did, in different ways.
    pub fn merged_mode(&self) -> Option<Mode> {
        let [base, upstream, local] = self.all().map(|entry| Some(entry?.mode));
        if upstream == base || upstream == local {
            local
        } else if local == base {
            upstream
        } else {
            None
        }
    }

    fn has_link(&self) -> bool {
        self.all().into_iter().flatten().any(is_link)
    }

    fn all(&self) -> [Option<&Entry>; 3] {
        [self.base, self.upstream, self.local]
    }
}

/// The result of merging one file.
pub enum FileMerge {
    /// The merged file, or None if it is deleted.
    Clean(Option<Entry>),
    Conflict {
        kind: ConflictKind,
        text: Option<Arc<Merged>>,
    },
}

const UNMERGEABLE: FileMerge = FileMerge::Conflict {
    kind: ConflictKind::Unmergeable,
    text: None,
};

/// The result of merging three texts by lines.
#[derive(Clone)]
enum LineMerge {
    Clean(Blob),
    Conflict(Arc<Merged>),
}

impl LineMerge {
    fn new(base: &[u8], upstream: &[u8], local: &[u8], rules: MergeRules) -> Self {
        let alignment = match rules {
            MergeRules::Git => Alignment::Histogram,
            MergeRules::Format1 => Alignment::Myers,
        };
        let mut merged = Merged::new(base, upstream, local, alignment);

        // A side that converts the line ends changes every line, and means none of them.
        if merged.conflicts() > 0
            && let Some(line_end) = new_line_end(base, [upstream, local])
        {
            let [base, upstream, local] =
                [base, upstream, local].map(|text| line_end.convert(text));
            merged = Merged::new(&base, &upstream, &local, alignment);
        }

        match merged.into_clean_text() {
            Ok(text) => Self::Clean(Blob::new(text)),
            Err(merged) => Self::Conflict(Arc::new(merged)),
        }
    }
}

/// The line end to which a side has converted the whole file, unless the other has its own idea.
fn new_line_end(base: &[u8], sides: [&[u8]; 2]) -> Option<LineEnd> {
    let old = LineEnd::uniform(base);
    let mut converted = sides
        .map(LineEnd::uniform)
        .into_iter()
        .filter(|end| *end != old);
    let new = converted.next()??;
    (!base.is_empty() && converted.all(|other| other == Some(new))).then_some(new)
}

/// The ids of the base, upstream and local blobs.
type MergeKey = [Option<BlobId>; 3];

/// Merges by lines that were made before, shared between threads.
#[derive(Default)]
pub struct MergeCache {
    known: Memo<MergeKey, Arc<OnceLock<LineMerge>>>,
}

impl MergeCache {
    fn get_or_merge(&self, file: FileVersions<'_>, merge: impl FnOnce() -> LineMerge) -> LineMerge {
        let key = file.all().map(|entry| Some(entry?.blob.id()));
        // A thread that wants a merge which is under way waits for it.
        let slot = self.known.keep(key, Arc::default());
        slot.get_or_init(merge).clone()
    }
}

/// Merges a file that both sides have changed.
pub fn merge_file(
    file: FileVersions<'_>,
    rules: MergeRules,
    cache: &MergeCache,
) -> Result<FileMerge> {
    if file.upstream == file.local {
        return Ok(FileMerge::Clean(file.local.cloned()));
    }

    let old = content(file.base)?;
    let theirs = content(file.upstream)?;
    let ours = content(file.local)?;
    let is_text = !(is_binary(&old) || is_binary(&theirs) || is_binary(&ours) || file.has_link());

    let (Some(upstream), Some(local)) = (file.upstream, file.local) else {
        let kind = match file.upstream {
            None => ConflictKind::DeletedUpstream,
            Some(_) => ConflictKind::DeletedLocally,
        };
        let text = is_text.then(|| Arc::new(Merged::whole_file_from(&old, &theirs, &ours)));
        return Ok(FileMerge::Conflict { kind, text });
    };
    if is_link(upstream) != is_link(local) {
        return Ok(UNMERGEABLE);
    }
    let Some(mode) = file.merged_mode() else {
        return Ok(UNMERGEABLE);
    };

    let clean = |blob: Blob| Ok(FileMerge::Clean(Some(Entry { mode, blob })));
    if theirs == ours || (file.base.is_some() && old == theirs) {
        return clean(local.blob.clone());
    }
    if file.base.is_some() && old == ours {
        return clean(upstream.blob.clone());
    }
    if !is_text {
        return Ok(UNMERGEABLE);
    }

    match cache.get_or_merge(file, || LineMerge::new(&old, &theirs, &ours, rules)) {
        LineMerge::Clean(blob) => clean(blob),
        LineMerge::Conflict(text) => Ok(FileMerge::Conflict {
            kind: match file.base {
                Some(_) => ConflictKind::Content,
                None => ConflictKind::BothAdded,
            },
            text: Some(text),
        }),
    }
}

fn is_link(entry: &Entry) -> bool {
    entry.mode == Mode::Link
}
