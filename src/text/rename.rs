//! Finds where a renamed file went.

use super::diff::likeness;
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::tree::{BlobId, Delta, Entry, TreePath};

/// Git's threshold for a rename, in percent.
const LEAST_LIKENESS: usize = 50;
/// The likeness of the very same content, which beats the same lines in another order.
const IDENTICAL: usize = 101;
/// Past this many new files, only those with the same name are compared by content.
const MOST_CANDIDATES: usize = 2000;

/// A file that a delta adds or deletes, and so may be one end of a rename.
#[derive(Clone, Copy)]
struct RenameEnd<'a> {
    path: &'a TreePath,
    entry: &'a Entry,
}

/// How alike two files are. Content counts first, and the name breaks a tie.
#[derive(PartialEq, Eq, PartialOrd, Ord, Clone, Copy)]
struct Similarity {
    likeness: usize,
    has_same_name: bool,
}

/// The same as [`Renames::successor`], for a question that is asked once.
pub fn successor(delta: &Delta, path: &TreePath) -> Result<Option<TreePath>> {
    Renames::default().successor(delta, path)
}

/// Finds renames, and remembers how alike the files are that it has compared. Each fix of a deleted
/// file asks about the same pairs.
#[derive(Default)]
pub struct Renames {
    known: Memo<[BlobId; 2], usize>,
}

impl Renames {
    /// The file that `delta` adds as the successor of `path`, which it deletes. None if two are as
    /// likely.
    pub fn successor(&self, delta: &Delta, path: &TreePath) -> Result<Option<TreePath>> {
        let mut added = Vec::new();
        let mut deleted = Vec::new();
        for change in delta {
            let path = &change.path;
            match (&change.before, &change.after) {
                (None, Some(entry)) => added.push(RenameEnd { path, entry }),
                (Some(entry), None) => deleted.push(RenameEnd { path, entry }),
                _ => {}
            }
        }

        let Some(&old) = deleted.iter().find(|file| file.path == path) else {
            return Ok(None);
        };
        let Some(new) = self.most_similar(old, &added)? else {
            return Ok(None);
        };

        // Another deleted file may be more like the new one.
        let is_mutual = self
            .most_similar(new, &deleted)?
            .is_some_and(|file| file.path == path);
        Ok(is_mutual.then(|| new.path.clone()))
    }

    /// The candidate that is most like the file, if it is alike enough and has no equal.
    fn most_similar<'a>(
        &self,
        file: RenameEnd<'_>,
        candidates: &[RenameEnd<'a>],
    ) -> Result<Option<RenameEnd<'a>>> {
        let text = file.entry.blob.bytes()?;
        if text.is_empty() {
            return Ok(None);
        }

        let is_identical = |other: &RenameEnd<'_>| other.entry.blob == file.entry.blob;
        let has_identical = candidates.iter().any(is_identical);
        let mut scored = Vec::new();
        for candidate in candidates {
            let has_same_name = candidate.path.file_name() == file.path.file_name();
            let likeness = if is_identical(candidate) {
                IDENTICAL
            } else if has_identical || (candidates.len() > MOST_CANDIDATES && !has_same_name) {
                continue;
            } else {
                self.likeness(file.entry, &text, candidate.entry)
            };
            if likeness >= LEAST_LIKENESS {
                let similarity = Similarity {
                    likeness,
                    has_same_name,
                };
                scored.push((similarity, *candidate));
            }
        }

        scored.sort_by_key(|(similarity, _)| *similarity);
        Ok(match scored[..] {
            [.., (second, _), (first, _)] if second == first => None,
            [.., (_, best)] => Some(best),
            [] => None,
        })
    }

    /// How alike another file is to `file`, whose content is `text`.
    fn likeness(&self, file: &Entry, text: &[u8], other: &Entry) -> usize {
        let pair = [file.blob.id(), other.blob.id()];
        if let Some(likeness) = self.known.get(&pair) {
            return likeness;
        }

        // A folder that was changed in place keeps only the files that the stack uses, so the other
        // file may be unreadable.
        let other = other.blob.read_once();
        let found = other.map_or(0, |other| likeness(text, &other));
        self.known.keep(pair, found)
    }
}
