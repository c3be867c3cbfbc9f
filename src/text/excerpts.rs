//! Finds the parts of two texts that are worth comparing by lines.
//!
//! To pass over equal bytes is many times faster than to pair their lines, and takes no memory.

use std::ops::Range;

use itertools::Itertools;
use memchr::{memchr_iter, memmem, memrchr_iter};

use super::diff::Region;
use super::lines;

/// An excerpt is cut in two if it is longer than this, and its sides share a stretch in the middle.
pub const LONGEST_BYTES: usize = 4 << 20;
/// The length of that stretch.
const LANDMARK_BYTES: usize = 2 << 10;
/// The equal lines that stay on each side of the changes, so that those can slide.
const MARGIN_LINES: usize = 64;

/// The ranges of bytes, in order and in whole lines, outside which the texts are equal.
pub fn around_changes(old: &[u8], new: &[u8]) -> Vec<Region> {
    let mut excerpts = Vec::new();
    let mut pending = vec![Region::whole(old, new)];

    while let Some(window) = pending.pop() {
        let Some(excerpt) = without_equal_ends(old, new, &window) else {
            continue;
        };
        match halves(old, new, &excerpt) {
            Some([first, second]) => pending.extend([second, first]),
            None => excerpts.push(excerpt),
        }
    }
    excerpts
}

/// None if the window's two sides are equal.
fn without_equal_ends(old: &[u8], new: &[u8], window: &Region) -> Option<Region> {
    let old = &old[window.old.clone()];
    let new = &new[window.new.clone()];
    let head = common_start(old, new);
    if head == old.len() && head == new.len() {
        return None;
    }
    let tail = common_end(&old[head..], &new[head..]);

    let above_margin = memrchr_iter(b'\n', &old[..head]).nth(MARGIN_LINES);
    let skipped_head = above_margin.map_or(0, |newline| newline + 1);
    let ending_margin = memchr_iter(b'\n', &old[old.len() - tail..]).nth(MARGIN_LINES);
    let skipped_tail = ending_margin.map_or(0, |newline| tail - newline - 1);

    let narrowed = |side: &Range<usize>| side.start + skipped_head..side.end - skipped_tail;
    Some(Region {
        old: narrowed(&window.old),
        new: narrowed(&window.new),
    })
}

/// Cuts a long excerpt within a stretch that each side has once, at about the same height.
fn halves(old: &[u8], new: &[u8], excerpt: &Region) -> Option<[Region; 2]> {
    let old = &old[excerpt.old.clone()];
    let new = &new[excerpt.new.clone()];
    if old.len() <= LONGEST_BYTES {
        return None;
    }

    let most_shift = old.len().abs_diff(new.len()) + old.len() / 16;
    let (old_cut, new_cut) = [4, 3, 5, 2, 6].into_iter().find_map(|eighths| {
        let old_start = old.len() / 8 * eighths;
        let landmark = &old[old_start..][..LANDMARK_BYTES];
        let cut = lines::start_of_line(landmark, LANDMARK_BYTES / 2);

        memmem::find_iter(old, landmark).exactly_one().ok()?;
        let new_start = memmem::find_iter(new, landmark).exactly_one().ok()?;
        let is_fit = cut > 0 && old_start.abs_diff(new_start) <= most_shift;
        is_fit.then_some((old_start + cut, new_start + cut))
    })?;

    let old_cut = excerpt.old.start + old_cut;
    let new_cut = excerpt.new.start + new_cut;
    let first = Region {
        old: excerpt.old.start..old_cut,
        new: excerpt.new.start..new_cut,
    };
    let second = Region {
        old: old_cut..excerpt.old.end,
        new: new_cut..excerpt.new.end,
    };
    Some([first, second])
}

/// Slices of this length are compared at once.
const BLOCK_BYTES: usize = 256;

fn common_start(a: &[u8], b: &[u8]) -> usize {
    let blocks = a.chunks_exact(BLOCK_BYTES).zip(b.chunks_exact(BLOCK_BYTES));
    let known = blocks.take_while(|(a, b)| a == b).count() * BLOCK_BYTES;
    let rest = a[known..].iter().zip(&b[known..]);
    known + rest.take_while(|(a, b)| a == b).count()
}

fn common_end(a: &[u8], b: &[u8]) -> usize {
    let blocks = a
        .rchunks_exact(BLOCK_BYTES)
        .zip(b.rchunks_exact(BLOCK_BYTES));
    let known = blocks.take_while(|(a, b)| a == b).count() * BLOCK_BYTES;
    let rest = a[..a.len() - known].iter().rev();
    let rest = rest.zip(b[..b.len() - known].iter().rev());
    known + rest.take_while(|(a, b)| a == b).count()
}
