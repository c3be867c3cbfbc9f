//! Puts a commit's lines back into a text in which a fix has undone them.

use std::ops::Range;

use bytes::Bytes;

use crate::text::diff::{self, Region};
use crate::text::line_end::LineEnd;
use crate::text::merge::{Merged, Side};
use crate::text::{Alignment, lines};

/// The four versions of a file.
pub struct Texts {
    /// The file before the commit.
    pub parent: Bytes,
    /// The file after the commit.
    pub landed: Bytes,
    /// The file before the fix.
    pub before: Bytes,
    /// The file after the fix.
    pub after: Bytes,
}

impl Texts {
    /// Gives every version the fix's line ends, if it has converted the file to its own.
    pub fn with_own_line_ends(mut self) -> Self {
        let is_own = |end: &LineEnd| {
            LineEnd::uniform(&self.before) != Some(*end)
                && LineEnd::uniform(&self.parent) != Some(*end)
        };
        if let Some(end) = LineEnd::uniform(&self.after).filter(is_own) {
            for text in [&mut self.parent, &mut self.landed, &mut self.before] {
                *text = end.convert(text).into();
            }
        }
        self
    }

    /// The fix's text, merged with the commit wherever the fix has changed the commit's place.
    /// What the fix leaves alone is as upstream wants it, whatever the commit did there.
    pub fn merged(&self) -> Merged {
        let parent = lines::split(&self.parent);
        let landed = lines::split(&self.landed);
        // One change has many right diffs, and only those from the same text can be compared.
        let before = SinceParent::new(&parent, &self.before);
        let after = SinceParent::new(&parent, &self.after);

        let mut lost = diff::aligned_regions(&parent, &landed, Alignment::Histogram);
        lost.retain(|region| differ_at(&region.old, &before, &after));
        let with_lost = diff::with_regions(&parent, &landed, &lost);
        merge(&self.parent, &with_lost, &self.after)
    }

    /// Whether another way to the result gives a different one. That way takes the commit out of
    /// the text before the fix, and carries the fix's change from there.
    pub fn contradicts(&self, result: &[u8]) -> bool {
        let reverted = merge(&self.landed, &self.parent, &self.before);
        if reverted.conflicts() > 0 {
            return false;
        }
        let other = merge(&reverted.text(Side::Local), &self.before, &self.after);
        other.conflicts() == 0 && other.text(Side::Local) != result
    }
}

fn merge(base: &[u8], upstream: &[u8], local: &[u8]) -> Merged {
    Merged::new(base, upstream, local, Alignment::Histogram)
}

/// A later version of the file, and where it differs from the one before the commit.
struct SinceParent<'a> {
    lines: Vec<&'a [u8]>,
    regions: Vec<Region>,
}

impl<'a> SinceParent<'a> {
    fn new(parent: &[&[u8]], text: &'a [u8]) -> Self {
        let lines = lines::split(text);
        Self {
            regions: diff::aligned_regions(parent, &lines, Alignment::Histogram),
            lines,
        }
    }
}

/// Whether two versions differ at these lines of the parent, or in a change that reaches them.
fn differ_at(lines: &Range<usize>, one: &SinceParent<'_>, other: &SinceParent<'_>) -> bool {
    let mut lines = lines.clone();
    loop {
        let in_one = diff::follow(&lines, &one.regions);
        let in_other = diff::follow(&in_one.old, &other.regions);
        if in_other.old == lines {
            return one.lines[in_one.new] != other.lines[in_other.new];
        }
        lines = in_other.old;
    }
}
