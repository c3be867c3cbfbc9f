//! Takes a change apart into hunks, and puts some of them together again.

use crate::diagnostic::Result;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

/// A run of changed lines, or the whole change of a file that cannot be taken apart.
#[derive(Clone)]
pub struct Hunk {
    pub path: TreePath,
    /// The lines that change, or None for the whole file.
    pub region: Option<Region>,
}

/// The hunks of one file. A deletion, a link, a binary file or a change of mode alone is one hunk.
pub fn of_change(change: &Change) -> Result<Vec<Hunk>> {
    let hunk = |region: Option<Region>| Hunk {
        path: change.path.clone(),
        region,
    };
    let old = content(change.before.as_ref())?;
    let new = content(change.after.as_ref())?;

    let mut versions = change.before.iter().chain(&change.after);
    let is_whole = change.after.is_none()
        || versions.any(|entry| entry.mode == Mode::Link)
        || old == new
        || lines::is_binary(&old)
        || lines::is_binary(&new);
    if is_whole {
        return Ok(vec![hunk(None)]);
    }

    let regions = diff::regions(&lines::split(&old), &lines::split(&new));
    Ok(regions.into_iter().map(Some).map(hunk).collect())
}

/// The hunks of every file, in order of path and line.
pub fn of_delta(delta: &Delta) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    for change in delta {
        hunks.extend(of_change(change)?);
    }
    Ok(hunks)
}

/// The file with only these of its hunks, which must be in order.
pub fn with_hunks<'a>(
    change: &Change,
    hunks: impl IntoIterator<Item = &'a Hunk>,
) -> Result<Option<Entry>> {
    let mut regions = Vec::new();
    for hunk in hunks {
        match &hunk.region {
            Some(region) => regions.push(region),
            None => return Ok(change.after.clone()),
        }
    }
    if regions.is_empty() {
        return Ok(change.before.clone());
    }
    let Some(after) = &change.after else {
        return Ok(None);
    };

    let old = content(change.before.as_ref())?;
    let new = after.blob.bytes()?;
    let text = diff::with_regions(&lines::split(&old), &lines::split(&new), regions);
    Ok(Some(Entry::new(after.mode, text)))
}
