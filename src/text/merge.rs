//! Three-way merge of text, with conflicts as data.

use std::ops::Range;

use super::line_end::LineEnd;
use super::{diff, lines};

#[derive(Clone, Debug)]
enum Segment {
    Settled(Vec<u8>),
    Conflict { upstream: Vec<u8>, local: Vec<u8> },
}

/// Which lines to take where the two sides disagree.
#[derive(Clone, Copy)]
pub enum Side<'a> {
    Upstream,
    Local,
    /// Both, between conflict markers; the text labels the local side.
    Marked(&'a str),
}

#[derive(Clone, Debug, Default)]
pub struct Merged(Vec<Segment>);

impl Merged {
    /// As in git, changes of the two sides that overlap or touch are one conflict, unless they are the same.
    pub fn new(base: &[u8], upstream: &[u8], local: &[u8]) -> Self {
        let (base, sides) = (lines::split(base), [upstream, local].map(lines::split));
        let mut changes = sides
            .each_ref()
            .map(|side| diff::regions(&base, side).into_iter().peekable());
        let (mut merged, mut at) = (Self::default(), 0);
        while let Some(start) = changes
            .iter_mut()
            .filter_map(|side| Some(side.peek()?.old.start))
            .min()
        {
            let (mut end, mut taken) = (start, [Vec::new(), Vec::new()]);
            while let Some((side, region)) = (0..2).find_map(|side| {
                Some((
                    side,
                    changes[side].next_if(|region| region.old.start <= end)?,
                ))
            }) {
                end = end.max(region.old.end);
                taken[side].push(region);
            }
            let version = |side: usize| {
                let (first, last) = taken[side].first().zip(taken[side].last())?;
                Some(
                    &sides[side][first.new.start - (first.old.start - start)
                        ..last.new.end + (end - last.old.end)],
                )
            };
            merged.push_settled(&base[at..start]);
            match (version(0), version(1)) {
                (Some(upstream), Some(local)) => merged.push_conflict(upstream, local),
                (upstream, local) => merged.push_settled(upstream.or(local).unwrap_or_default()),
            }
            at = end;
        }
        merged.push_settled(&base[at..]);
        merged
    }

    /// One conflict over a whole file, as when one side deleted it.
    pub fn whole_file(upstream: &[u8], local: &[u8]) -> Self {
        Self(vec![Segment::Conflict {
            upstream: upstream.to_vec(),
            local: local.to_vec(),
        }])
    }

    fn push_settled(&mut self, lines: &[&[u8]]) {
        match self.0.last_mut() {
            Some(Segment::Settled(text)) => {
                lines.iter().for_each(|line| text.extend_from_slice(line))
            }
            _ => self.0.push(Segment::Settled(lines.concat())),
        }
    }

    /// Lines with which both sides start or end are no part of the conflict.
    fn push_conflict(&mut self, upstream: &[&[u8]], local: &[&[u8]]) {
        let head = upstream
            .iter()
            .zip(local)
            .take_while(|(a, b)| a == b)
            .count();
        let tail = upstream[head..]
            .iter()
            .rev()
            .zip(local[head..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let middle = |side: &[&[u8]]| side[head..side.len() - tail].concat();
        self.push_settled(&upstream[..head]);
        if upstream != local {
            self.0.push(Segment::Conflict {
                upstream: middle(upstream),
                local: middle(local),
            });
        }
        self.push_settled(&upstream[upstream.len() - tail..]);
    }

    pub fn conflicts(&self) -> usize {
        self.0
            .iter()
            .filter(|segment| matches!(segment, Segment::Conflict { .. }))
            .count()
    }

    /// Whether upstream's side of every conflict is empty.
    pub fn has_no_upstream_lines(&self) -> bool {
        self.0.iter().all(|segment| !matches!(segment, Segment::Conflict { upstream, .. } if !upstream.is_empty()))
    }

    pub fn text(&self, side: Side<'_>) -> Vec<u8> {
        let mut text = Vec::new();
        for segment in &self.0 {
            match (segment, side) {
                (Segment::Settled(lines), _)
                | (
                    Segment::Conflict {
                        upstream: lines, ..
                    },
                    Side::Upstream,
                )
                | (Segment::Conflict { local: lines, .. }, Side::Local) => {
                    text.extend_from_slice(lines)
                }
                (Segment::Conflict { upstream, local }, Side::Marked(label)) => {
                    let newline =
                        LineEnd::at(if upstream.is_empty() { local } else { upstream }, 0).as_str();
                    let closing = format!(">>>>>>> {label}");
                    for (marker, lines) in [
                        ("<<<<<<< upstream", &upstream[..]),
                        ("=======", local),
                        (&closing, b""),
                    ] {
                        if !text.is_empty() && !text.ends_with(b"\n") {
                            text.extend_from_slice(newline.as_bytes());
                        }
                        text.extend([marker.as_bytes(), newline.as_bytes(), lines].concat());
                    }
                }
            }
        }
        text
    }

    /// The lines of `text(Side::Local)` that are in conflict.
    pub fn local_conflict_lines(&self) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut at = 0;
        for segment in &self.0 {
            let (Segment::Settled(text) | Segment::Conflict { local: text, .. }) = segment;
            let end = at + lines::split(text).len();
            if matches!(segment, Segment::Conflict { .. }) {
                ranges.push(at..end);
            }
            at = end;
        }
        ranges
    }
}

/// The line, from 1, of a whole conflict in `text` beyond those that `before` has as content.
pub fn new_conflict(text: &[u8], before: &[u8]) -> Option<usize> {
    let has = |marker: &[u8]| {
        lines::split(text)
            .iter()
            .any(|line| line.starts_with(marker))
    };
    leftover_marker(text, [before, b""]).filter(|_| has(b"<<<<<<< ") && has(b">>>>>>> "))
}

/// The line, from 1, of a conflict marker in `text` beyond those that the two sides have as content.
pub fn leftover_marker(text: &[u8], sides: [&[u8]; 2]) -> Option<usize> {
    let numbers = |text: &[u8], marker: &[u8]| -> Vec<usize> {
        let is_marker = |line: &[u8]| {
            line.strip_prefix(marker)
                .is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
        };
        (1..)
            .zip(lines::split(text))
            .filter(|(_, line)| is_marker(line))
            .map(|(number, _)| number)
            .collect()
    };
    [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"]
        .into_iter()
        .find_map(|marker| {
            let found = numbers(text, marker);
            let content: usize = sides.iter().map(|side| numbers(side, marker).len()).sum();
            found.first().copied().filter(|_| found.len() > content)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_hold_only_what_differs() {
        let merged = Merged::new(b"a\nb\nz", b"a\nsame\nup\nz", b"a\nsame\nmine\nz");
        let marked = merged.text(Side::Marked("fix 1"));
        assert_eq!(
            marked,
            b"a\nsame\n<<<<<<< upstream\nup\n=======\nmine\n>>>>>>> fix 1\nz"
        );
        assert_eq!(leftover_marker(&marked, [b"", b""]), Some(3));
    }

    #[test]
    fn an_underlined_heading_is_no_marker() {
        let page = b"Heading\n=======\n";
        assert_eq!(leftover_marker(page, [page, b""]), None);
    }
}
