//! Which lines differ.

use std::ops::Range;

use bstr::ByteSlice;
use foldhash::{HashMap, HashMapExt};

use super::align::Alignment;
use super::slide::RunCursor;

/// Lines of the old text, and the lines of the new text that stand in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Region {
    /// All the bytes of two texts.
    pub(super) fn whole(old: &[u8], new: &[u8]) -> Self {
        Self {
            old: 0..old.len(),
            new: 0..new.len(),
        }
    }
}

/// The regions in which two lists of lines differ, in order, and placed as git places them.
pub fn regions(old: &[&[u8]], new: &[&[u8]]) -> Vec<Region> {
    aligned_regions(old, new, Alignment::Myers)
}

/// The regions in which two lists of lines differ, when their lines are paired in this way.
pub fn aligned_regions(old: &[&[u8]], new: &[&[u8]], alignment: Alignment) -> Vec<Region> {
    let mut removed = vec![true; old.len()];
    let mut added = vec![true; new.len()];
    for run in alignment.common_runs(old, new) {
        removed[run.old].fill(false);
        added[run.new].fill(false);
    }

    RunCursor::new(old, &mut removed).settle(RunCursor::new(new, &mut added));
    RunCursor::new(new, &mut added).settle(RunCursor::new(old, &mut removed));

    pair_runs(&removed, &added)
}

/// Pairs each run of removed lines with the run of added lines opposite it.
fn pair_runs(removed: &[bool], added: &[bool]) -> Vec<Region> {
    let mut regions = Vec::new();
    let mut old_line = 0;
    let mut new_line = 0;

    while old_line <= removed.len() {
        let old = run_at(removed, old_line);
        let new = run_at(added, new_line);
        // One line that both texts have follows each pair of runs.
        old_line = old.end + 1;
        new_line = new.end + 1;
        if !old.is_empty() || !new.is_empty() {
            regions.push(Region { old, new });
        }
    }
    regions
}

/// The run of changed lines that starts at `start`, which may be empty.
fn run_at(is_changed: &[bool], start: usize) -> Range<usize> {
    let length = is_changed[start..]
        .iter()
        .take_while(|changed| **changed)
        .count();
    start..start + length
}

/// Follows a value for each line through a change: new lines get `fresh`.
pub fn track<T: Clone>(values: &[T], regions: &[Region], fresh: &T) -> Vec<T> {
    let mut tracked = Vec::with_capacity(values.len());
    let mut at = 0;
    for region in regions {
        tracked.extend_from_slice(&values[at..region.old.start]);
        tracked.extend(std::iter::repeat_n(fresh, region.new.len()).cloned());
        at = region.old.end;
    }
    tracked.extend_from_slice(&values[at..]);
    tracked
}

/// Whether two runs of lines overlap or touch, as those of a conflict do.
pub fn touches(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start <= other.end && other.start <= one.end
}

/// The lines that two runs share, which may be none.
pub fn overlap(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    let start = one.start.max(other.start);
    start..one.end.min(other.end).max(start)
}

/// Follows some lines of the old text through a change. The result is widened by each of the
/// regions that touches them.
pub fn follow(lines: &Range<usize>, regions: &[Region]) -> Region {
    let first = regions.partition_point(|region| region.old.end < lines.start);
    let past = regions.partition_point(|region| region.old.start <= lines.end);

    let mut old = lines.clone();
    for region in &regions[first..past] {
        old = old.start.min(region.old.start)..old.end.max(region.old.end);
    }
    let shifted = |line: usize, earlier: &[Region]| match earlier.last() {
        Some(region) => region.new.end + (line - region.old.end),
        None => line,
    };
    let new = shifted(old.start, &regions[..first])..shifted(old.end, &regions[..past]);
    Region { old, new }
}

/// The old text with only some of its regions changed.
pub fn with_regions<'a>(
    old: &[&[u8]],
    new: &[&[u8]],
    chosen: impl IntoIterator<Item = &'a Region>,
) -> Vec<u8> {
    let mut result: Vec<&[u8]> = Vec::new();
    let mut at = 0;
    for region in chosen {
        result.extend(&old[at..region.old.start]);
        result.extend(&new[region.new.clone()]);
        at = region.old.end;
    }
    result.extend(&old[at..]);
    result.concat()
}

/// The share of the larger text, in percent, that both have. This is git's measure for renames,
/// taken by lines, whose ends do not count.
pub fn likeness(a: &[u8], b: &[u8]) -> usize {
    let [a, b] = [a, b].map(|text| text.lines().collect::<Vec<&[u8]>>());
    let size = |lines: &[&[u8]]| lines.iter().map(|line| line.len() + 1).sum::<usize>();

    let mut unmatched: HashMap<&[u8], usize> = HashMap::with_capacity(a.len());
    for line in &a {
        *unmatched.entry(line).or_default() += 1;
    }

    let mut shared_bytes = 0;
    for line in &b {
        if let Some(left) = unmatched.get_mut(line)
            && *left > 0
        {
            *left -= 1;
            shared_bytes += line.len() + 1;
        }
    }

    shared_bytes * 100 / size(&a).max(size(&b)).max(1)
}
