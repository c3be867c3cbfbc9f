//! Three-way merge of text, with conflicts as data.

use std::iter::Peekable;
use std::ops::Range;

use super::markers::{ConflictLines, ConflictStyle};
use crate::text::align::Alignment;
use crate::text::diff::Region;
use crate::text::differences::{self, Difference};
use crate::text::lines;
use crate::tree::count_lines;

/// A stretch of a merged text.
#[derive(Clone, Debug)]
enum Segment {
    Settled(Vec<u8>),
    Conflict(ConflictLines),
}

/// The lines to take where the two sides disagree.
#[derive(Clone, Copy)]
pub enum Side<'a> {
    Upstream,
    Local,
    /// Both, between conflict markers; the text labels the local side.
    Marked(&'a str),
}

/// The result of a merge, which may hold conflicts.
#[derive(Clone, Debug, Default)]
pub struct Merged {
    segments: Vec<Segment>,
}

impl Merged {
    /// Merges as git does: changes of the two sides that overlap or touch are one conflict, unless
    /// they are the same.
    pub fn new(base: &[u8], upstream: &[u8], local: &[u8], alignment: Alignment) -> Self {
        let likely_length = (upstream.len() + local.len()).saturating_sub(base.len());
        let mut upstream = SideChanges::new(base, upstream, alignment);
        let mut local = SideChanges::new(base, local, alignment);

        let mut merged = Self {
            segments: vec![Segment::Settled(Vec::with_capacity(likely_length))],
        };
        let mut merged_upto = 0;
        while let Some(changed) = next_changed_lines(&mut upstream, &mut local) {
            merged.push_settled(&base[merged_upto..changed.start]);
            match (
                upstream.take_version(&changed),
                local.take_version(&changed),
            ) {
                (Some(upstream), Some(local)) => {
                    merged.push_conflict(&base[changed.clone()], upstream, local);
                }
                (upstream, local) => merged.push_settled(upstream.or(local).unwrap_or_default()),
            }
            merged_upto = changed.end;
        }
        merged.push_settled(&base[merged_upto..]);
        merged
    }

    /// One conflict over a whole file, as when one side deleted it.
    pub fn whole_file(upstream: &[u8], local: &[u8]) -> Self {
        Self::whole_file_from(b"", upstream, local)
    }

    /// The same as `whole_file`, where the file had this content before.
    pub fn whole_file_from(base: &[u8], upstream: &[u8], local: &[u8]) -> Self {
        let conflict = Segment::Conflict(ConflictLines {
            base: base.to_vec(),
            upstream: upstream.to_vec(),
            local: local.to_vec(),
            ..ConflictLines::default()
        });
        Self {
            segments: vec![conflict],
        }
    }

    /// The local text, with a conflict wherever it differs from upstream's.
    pub fn of_every_difference(upstream: &[u8], local: &[u8]) -> Self {
        let mut merged = Self::default();
        let mut merged_upto = 0;
        for Difference { bytes, .. } in differences::to_merge(upstream, local, Alignment::Histogram)
        {
            merged.push_settled(&local[merged_upto..bytes.new.start]);
            merged_upto = bytes.new.end;
            merged.segments.push(Segment::Conflict(ConflictLines {
                upstream: upstream[bytes.old].to_vec(),
                local: local[bytes.new].to_vec(),
                ..ConflictLines::default()
            }));
        }
        merged.push_settled(&local[merged_upto..]);
        merged
    }

    fn push_settled(&mut self, lines: &[u8]) {
        match self.segments.last_mut() {
            Some(Segment::Settled(text)) => text.extend_from_slice(lines),
            _ => self.segments.push(Segment::Settled(lines.to_vec())),
        }
    }

    /// Adds a conflict, unless both sides have made the same change.
    fn push_conflict(&mut self, base: &[u8], upstream: &[u8], local: &[u8]) {
        if upstream == local {
            return self.push_settled(upstream);
        }

        let upstream = lines::split(upstream);
        let local = lines::split(local);
        let head = count_equal(upstream.iter(), local.iter());
        let tail = count_equal(upstream[head..].iter().rev(), local[head..].iter().rev());
        self.segments.push(Segment::Conflict(ConflictLines {
            base: base.to_vec(),
            head: upstream[..head].concat(),
            upstream: upstream[head..upstream.len() - tail].concat(),
            local: local[head..local.len() - tail].concat(),
            tail: upstream[upstream.len() - tail..].concat(),
        }));
    }

    /// The number of conflicts.
    pub fn conflicts(&self) -> usize {
        self.segments
            .iter()
            .filter(|segment| matches!(segment, Segment::Conflict(_)))
            .count()
    }

    /// Whether upstream's side of every conflict is empty.
    pub fn has_no_upstream_lines(&self) -> bool {
        self.segments.iter().all(|segment| match segment {
            Segment::Settled(_) => true,
            Segment::Conflict(lines) => lines.upstream.is_empty(),
        })
    }

    /// The merged text if there is no conflict, and else the merge itself.
    pub fn into_clean_text(mut self) -> Result<Vec<u8>, Self> {
        match &mut self.segments[..] {
            [Segment::Settled(text)] => Ok(std::mem::take(text)),
            _ => Err(self),
        }
    }

    /// The merged text, with `side` in the place of each conflict.
    pub fn text(&self, side: Side<'_>) -> Vec<u8> {
        self.text_in_style(side, ConflictStyle::default())
    }

    /// The same as `text`, with a say in how conflicts are marked.
    pub fn text_in_style(&self, side: Side<'_>, style: ConflictStyle) -> Vec<u8> {
        let mut text = Vec::new();
        for segment in &self.segments {
            match segment {
                Segment::Settled(lines) => text.extend_from_slice(lines),
                Segment::Conflict(lines) => match side {
                    Side::Upstream => text.extend(lines.around(&lines.upstream)),
                    Side::Local => text.extend(lines.around(&lines.local)),
                    Side::Marked(label) => lines.write(&mut text, label, style),
                },
            }
        }
        text
    }

    /// The lines of `text(Side::Local)` that are in conflict.
    pub fn local_conflict_lines(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut line = 0;
        for segment in &self.segments {
            match segment {
                Segment::Settled(text) => line += count_lines(text),
                Segment::Conflict(lines) => {
                    let start = line + count_lines(&lines.head);
                    let end = start + count_lines(&lines.local);
                    ranges.push(start..end);
                    line = end + count_lines(&lines.tail);
                }
            }
        }
        ranges
    }
}

/// What one side changed in the base, taken in order as the merge advances. Places are in bytes.
struct SideChanges<'a> {
    text: &'a [u8],
    pending: Peekable<std::vec::IntoIter<Difference>>,
    /// The changes within the lines that are being merged, as one region.
    taken: Option<Region>,
}

impl<'a> SideChanges<'a> {
    fn new(base: &[u8], text: &'a [u8], alignment: Alignment) -> Self {
        let differences = differences::to_merge(base, text, alignment);
        Self {
            text,
            pending: differences.into_iter().peekable(),
            taken: None,
        }
    }

    /// The place in the base at which the next change starts.
    fn next_start(&mut self) -> Option<usize> {
        self.pending.peek().map(|next| next.bytes.old.start)
    }

    /// Takes the next change if it starts at or before `offset` in the base, and returns its end.
    fn take_touching(&mut self, offset: usize) -> Option<usize> {
        let is_touching = |next: &Difference| next.bytes.old.start <= offset;
        let region = self.pending.next_if(is_touching)?.bytes;
        let taken = self.taken.get_or_insert_with(|| region.clone());
        taken.old.end = region.old.end;
        taken.new.end = region.new.end;
        Some(region.old.end)
    }

    /// Hands over this side's version of this part of the base, if it changed any of it.
    fn take_version(&mut self, in_base: &Range<usize>) -> Option<&'a [u8]> {
        let taken = self.taken.take()?;
        let unchanged_before = taken.old.start - in_base.start;
        let unchanged_after = in_base.end - taken.old.end;
        Some(&self.text[taken.new.start - unchanged_before..taken.new.end + unchanged_after])
    }
}

/// Takes the next change, with all that overlap or touch it, and returns their part of the base.
fn next_changed_lines(
    upstream: &mut SideChanges<'_>,
    local: &mut SideChanges<'_>,
) -> Option<Range<usize>> {
    let starts = [upstream.next_start(), local.next_start()];
    let start = starts.into_iter().flatten().min()?;

    let mut end = start;
    while let Some(reached) = upstream
        .take_touching(end)
        .or_else(|| local.take_touching(end))
    {
        end = end.max(reached);
    }
    Some(start..end)
}

/// The number of items with which both lists start.
fn count_equal<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::merge::markers;

    #[test]
    fn a_text_that_is_compared_by_excerpts_merges_and_conflicts_like_any_other() {
        let text = |marked: &[usize]| {
            let mark = |line| if marked.contains(&line) { "!" } else { "" };
            let lines = (0..50_000).map(|line| format!("{line:099}{}\n", mark(line)));
            lines.collect::<String>().into_bytes()
        };
        let base = text(&[]);
        let local = text(&[0, 25_000, 49_999]);
        let merge = |marked| Merged::new(&base, &text(marked), &local, Alignment::Histogram);

        let clean = merge(&[2, 40_000]).into_clean_text().ok();
        assert!(clean == Some(text(&[0, 2, 25_000, 40_000, 49_999])));
        assert_eq!(merge(&[2, 25_001]).conflicts(), 1);
    }

    #[test]
    fn markers_hold_only_what_differs() {
        let merged = Merged::new(
            b"a\nb\nz",
            b"a\nsame\nup\nz",
            b"a\nsame\nmine\nz",
            Alignment::Histogram,
        );
        let marked = merged.text(Side::Marked("fix 1"));
        assert_eq!(
            marked,
            b"a\nsame\n<<<<<<< upstream\nup\n=======\nmine\n>>>>>>> fix 1\nz"
        );
        assert_eq!(markers::leftover_marker(&marked, [b"", b""]), Some(3));
    }
}
