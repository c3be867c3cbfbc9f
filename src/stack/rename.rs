//! Finds where a file went.

use crate::diagnostic::Result;
use crate::text::diff::likeness;
use crate::tree::{Delta, Entry, TreePath};

/// Git's threshold, in percent.
const LEAST_LIKENESS: usize = 50;
/// Past this many new files, only those with the same name are compared by content.
const MOST_CANDIDATES: usize = 2000;

/// The file that `delta` adds as the successor of `path`, which it deletes. None if two are as likely.
pub fn successor(delta: &Delta, path: &TreePath) -> Result<Option<TreePath>> {
    let added: Vec<_> = delta
        .iter()
        .filter(|change| change.before.is_none())
        .filter_map(|change| Some((&change.path, change.after.as_ref()?)))
        .collect();
    let deleted: Vec<_> = delta
        .iter()
        .filter(|change| change.after.is_none())
        .filter_map(|change| Some((&change.path, change.before.as_ref()?)))
        .collect();
    let Some(own) = deleted.iter().find(|(other, _)| *other == path) else {
        return Ok(None);
    };
    let Some(found) = best(*own, &added)? else {
        return Ok(None);
    };
    // Another deleted file may have the better claim to it.
    Ok(best(found, &deleted)?
        .filter(|(claimant, _)| *claimant == path)
        .map(|_| found.0.clone()))
}

type File<'a> = (&'a TreePath, &'a Entry);

fn best<'a>((path, entry): File<'_>, candidates: &[File<'a>]) -> Result<Option<File<'a>>> {
    let text = entry.blob.bytes()?;
    let has_twin = candidates.iter().any(|(_, other)| other.blob == entry.blob);
    let mut scored = Vec::new();
    for candidate in candidates.iter().filter(|_| !text.is_empty()) {
        let same_name = candidate.0.file_name() == path.file_name();
        let score = match () {
            () if candidate.1.blob == entry.blob => 101,
            () if has_twin || (candidates.len() > MOST_CANDIDATES && !same_name) => continue,
            // Of a folder that was changed in place, only the files that the stack uses were kept.
            () => candidate
                .1
                .blob
                .read_once()
                .map_or(0, |other| likeness(&text, &other)),
        };
        scored.extend((score >= LEAST_LIKENESS).then_some(((score, same_name), *candidate)));
    }
    scored.sort_by_key(|(score, _)| *score);
    Ok(match &scored[..] {
        [.., (second, _), (first, _)] if second == first => None,
        _ => scored.last().map(|(_, file)| *file),
    })
}
