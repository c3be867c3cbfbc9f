//! Takes a change apart into hunks, and makes the version of a file that has only some of their lines.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::text::diff::{self, Region};
use crate::text::line_end::LineEnd;
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

/// A run of changed lines, or the whole change of a file that cannot be taken apart.
#[derive(Clone)]
pub struct DeltaHunk {
    pub path: TreePath,
    /// The lines that change, or None for the whole file.
    pub region: Option<Region>,
}

/// The hunks of one file. A deletion, a link, a binary file or a change of mode alone is one hunk.
pub fn of_change(change: &Change) -> Result<Vec<DeltaHunk>> {
    let hunk = |region: Option<Region>| DeltaHunk {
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
pub fn of_delta(delta: &Delta) -> Result<Vec<DeltaHunk>> {
    let mut hunks = Vec::new();
    for change in delta {
        hunks.extend(of_change(change)?);
    }
    Ok(hunks)
}

/// One changed line. Both indexes count from 0, and a hunk's removed lines come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct DeltaLine {
    pub hunk: usize,
    pub line: usize,
}

/// The lines of the hunk at this index. One that cannot be taken apart counts as a single line.
pub fn lines_of(index: usize, hunk: &DeltaHunk) -> impl Iterator<Item = DeltaLine> + use<> {
    let region = hunk.region.as_ref();
    let count = region.map_or(1, |region| region.old.len() + region.new.len());
    (0..count).map(move |line| DeltaLine { hunk: index, line })
}

/// The file with only these of its hunks, which must be in order.
pub fn with_hunks<'a>(
    change: &Change,
    hunks: impl IntoIterator<Item = &'a DeltaHunk>,
) -> Result<Option<Entry>> {
    let hunks: Vec<DeltaHunk> = hunks.into_iter().cloned().collect();
    with_lines(change, &hunks, |_| true)
}

/// The file with only the lines of its change that `is_taken` names. `hunks` may be of any file.
pub fn with_lines(
    change: &Change,
    hunks: &[DeltaHunk],
    is_taken: impl Fn(DeltaLine) -> bool,
) -> Result<Option<Entry>> {
    let is_touched = |(index, hunk): &(usize, &DeltaHunk)| {
        hunk.path == change.path && lines_of(*index, hunk).any(&is_taken)
    };
    let touched: Vec<(usize, &DeltaHunk)> = hunks.iter().enumerate().filter(is_touched).collect();
    if touched.is_empty() {
        return Ok(change.before.clone());
    }
    let Some(after) = &change.after else {
        return Ok(None);
    };

    let old_text = content(change.before.as_ref())?;
    let new_text = after.blob.bytes()?;
    let old = lines::split(&old_text);
    let new = lines::split(&new_text);

    let mut result: Vec<&[u8]> = Vec::new();
    let mut next_old = 0;
    for (index, hunk) in touched {
        let Some(region) = &hunk.region else {
            return Ok(change.after.clone());
        };
        let texts = old[region.old.clone()].iter();
        let texts = texts.chain(&new[region.new.clone()]);
        let mut removed: VecDeque<MarkedLine<'_>> = texts
            .zip(lines_of(index, hunk))
            .map(|(text, line)| MarkedLine {
                text,
                is_taken: is_taken(line),
            })
            .collect();
        let added = removed.split_off(region.old.len());

        result.extend(&old[next_old..region.old.start]);
        result.extend(interleave(removed, added));
        next_old = region.old.end;
    }
    result.extend(&old[next_old..]);

    let text = join(&result, LineEnd::of(&new_text));
    Ok(Some(Entry::new(after.mode, text)))
}

struct MarkedLine<'a> {
    text: &'a [u8],
    is_taken: bool,
}

/// What stands in a hunk's place. Each run of added lines that is taken replaces the corresponding
/// run of removed ones, so that a rewritten line stays between its neighbours.
fn interleave<'a>(
    mut removed: VecDeque<MarkedLine<'a>>,
    mut added: VecDeque<MarkedLine<'a>>,
) -> Vec<&'a [u8]> {
    let mut result = Vec::new();
    while !removed.is_empty() || !added.is_empty() {
        let only_inserts = added.front().is_some_and(|line| line.is_taken)
            && removed.iter().all(|line| !line.is_taken);
        if !only_inserts {
            while let Some(line) = removed.pop_front_if(|line| !line.is_taken) {
                result.push(line.text);
            }
        }
        while added.pop_front_if(|line| !line.is_taken).is_some() {}

        while removed.pop_front_if(|line| line.is_taken).is_some() {}
        while let Some(line) = added.pop_front_if(|line| line.is_taken) {
            result.push(line.text);
        }
    }
    result
}

/// Joins lines, of which one that ended its file may now have another behind it.
fn join(lines: &[&[u8]], line_end: LineEnd) -> Vec<u8> {
    let mut text = Vec::new();
    for line in lines {
        if text.last().is_some_and(|byte| *byte != b'\n') {
            text.extend(line_end.convert(b"\n"));
        }
        text.extend_from_slice(line);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stack::lines::hunks;
    use crate::tree::{Mode, TreePath};

    fn with(old: &str, new: &str, taken: &[usize]) -> String {
        let change = Change {
            path: TreePath::new("f").unwrap(),
            before: Some(Entry::new(Mode::File, old.to_owned())),
            after: Some(Entry::new(Mode::File, new.to_owned())),
        };
        let hunks = hunks::of_change(&change).unwrap();
        let file = with_lines(&change, &hunks, |it| taken.contains(&(it.line + 1))).unwrap();
        String::from_utf8(content(file.as_ref()).unwrap().to_vec()).unwrap()
    }

    #[test]
    fn a_rewritten_line_stays_between_its_neighbours() {
        let old = "a\nb\nc\n";
        let new = "A\nB\nC\n";

        assert_eq!(with(old, new, &[1, 4]), "A\nb\nc\n");
        assert_eq!(with(old, new, &[2, 5]), "a\nB\nc\n");
        assert_eq!(with(old, new, &[1, 3, 4, 6]), "A\nb\nC\n");
        assert_eq!(with(old, new, &[1, 2, 3, 4, 5, 6]), new);
        assert_eq!(with(old, new, &[]), old);
    }

    #[test]
    fn a_line_is_inserted_on_the_side_where_it_ends_up() {
        assert_eq!(with("a\n", "x\nA\ny\n", &[2]), "x\na\n");
        assert_eq!(with("a\n", "x\nA\ny\n", &[4]), "a\ny\n");
    }

    #[test]
    fn a_last_line_without_a_newline_is_not_glued_to_the_next() {
        assert_eq!(with("a", "A\ny", &[3]), "a\ny");
    }
}
