//! Finds where a renamed file went.

use super::diff::likeness;
use crate::diagnostic::Result;
use crate::tree::{Delta, Entry, TreePath};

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

/// The file that `delta` adds as the successor of `path`, which it deletes. None if two are as
/// likely.
pub fn successor(delta: &Delta, path: &TreePath) -> Result<Option<TreePath>> {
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
    let Some(new) = most_similar(old, &added)? else {
        return Ok(None);
    };

    // Another deleted file may be more like the new one.
    let is_mutual = most_similar(new, &deleted)?.is_some_and(|file| file.path == path);
    Ok(is_mutual.then(|| new.path.clone()))
}

/// The candidate that is most like the file, if it is alike enough and has no equal.
fn most_similar<'a>(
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
            // A folder that was changed in place keeps only the files that the stack uses, so a
            // candidate may be unreadable.
            let other = candidate.entry.blob.read_once();
            other.map_or(0, |other| likeness(&text, &other))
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
