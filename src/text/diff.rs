//! Which lines differ.

use std::collections::HashMap;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::lines;
use super::slide::Runs;

/// Lines of the old text, and the lines of the new text that stand in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn regions(old: &[&[u8]], new: &[&[u8]]) -> Vec<Region> {
    let (mut removed, mut added) = (vec![true; old.len()], vec![true; new.len()]);
    for operation in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        if let (DiffTag::Equal, old, new) = operation.as_tag_tuple() {
            removed[old].fill(false);
            added[new].fill(false);
        }
    }
    Runs::new(old, &mut removed).settle(Runs::new(new, &mut added));
    Runs::new(new, &mut added).settle(Runs::new(old, &mut removed));
    let run_at = |changed: &[bool], start: usize| {
        start
            ..start
                + changed[start..]
                    .iter()
                    .take_while(|changed| **changed)
                    .count()
    };
    let mut regions = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    while old_at <= old.len() {
        let region = Region {
            old: run_at(&removed, old_at),
            new: run_at(&added, new_at),
        };
        (old_at, new_at) = (region.old.end + 1, region.new.end + 1);
        regions.extend((!region.old.is_empty() || !region.new.is_empty()).then_some(region));
    }
    regions
}

/// Follows a value for each line through a change: new lines get `fresh`.
pub fn track<T: Clone>(values: &[T], regions: &[Region], fresh: &T) -> Vec<T> {
    let mut tracked = Vec::with_capacity(values.len());
    let mut at = 0;
    for region in regions {
        tracked.extend_from_slice(&values[at..region.old.start]);
        tracked.extend(region.new.clone().map(|_| fresh.clone()));
        at = region.old.end;
    }
    tracked.extend_from_slice(&values[at..]);
    tracked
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

/// The share of the larger text, in percent, that both have. Git's measure for renames, by lines.
pub fn likeness(a: &[u8], b: &[u8]) -> usize {
    let mut unmatched: HashMap<&[u8], usize> = HashMap::new();
    for line in lines::split(a) {
        *unmatched.entry(line).or_default() += 1;
    }
    let mut shared = 0;
    for line in lines::split(b) {
        if let Some(left) = unmatched.get_mut(line).filter(|left| **left > 0) {
            *left -= 1;
            shared += line.len();
        }
    }
    shared * 100 / a.len().max(b.len()).max(1)
}
