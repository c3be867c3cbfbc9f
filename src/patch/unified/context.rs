//! Hunks as `diff -c` writes them.

use super::hunk::{Hunk, HunkBuilder, Tag};
use super::parse::{Reader, number};
use crate::diagnostic::Result;

#[derive(Clone, Copy)]
struct Line<'a> {
    is_changed: bool,
    text: &'a [u8],
    has_newline: bool,
}

impl<'a> Reader<'a> {
    pub fn context_hunks(&mut self) -> Result<Vec<Hunk>> {
        let mut hunks = Vec::new();
        while self.peek(0).starts_with(b"********") {
            self.at += 1;
            let header = self.at;
            let (old_start, old) = self.context_half("*** ", " ****", b'-')?;
            let (new_start, new) = self.context_half("--- ", " ----", b'+')?;
            // A half with no change of its own is left out.
            let context = |half: &[Line<'a>]| {
                half.iter()
                    .filter(|line| !line.is_changed)
                    .copied()
                    .collect::<Vec<_>>()
            };
            let old = if old.is_empty() { context(&new) } else { old };
            let new = if new.is_empty() { context(&old) } else { new };
            let (mut old, mut new) = (old.into_iter().peekable(), new.into_iter().peekable());
            let mut hunk = HunkBuilder::default();
            loop {
                for (half, tag) in [(&mut old, Tag::Removed), (&mut new, Tag::Added)] {
                    while let Some(line) = half.next_if(|line| line.is_changed) {
                        hunk.push(tag, line.text, line.has_newline);
                    }
                }
                match (old.next(), new.next()) {
                    (None, None) => break,
                    (Some(a), Some(b)) if a.text == b.text => {
                        hunk.push(Tag::Context, a.text, a.has_newline)
                    }
                    _ => {
                        return Err(self
                            .error("the two halves of this hunk disagree on their context")
                            .help("make the patch again"));
                    }
                }
            }
            hunks.push(hunk.finish(header, old_start, new_start));
        }
        if hunks.is_empty() || matches!(self.peek(0), [b'+' | b'!', b' ', ..]) {
            return Err(self
                .error("this hunk does not have the lines that its header counts")
                .help("make the patch again"));
        }
        Ok(hunks)
    }

    fn context_half(
        &mut self,
        opening: &str,
        closing: &str,
        sign: u8,
    ) -> Result<(usize, Vec<Line<'a>>)> {
        let range = str::from_utf8(self.peek(0)).ok().and_then(|line| {
            let range = line.strip_prefix(opening)?.split_once(closing)?.0;
            let (first, last) = range.split_once(',').unwrap_or((range, range));
            number(first).zip(number(last))
        });
        let Some((first, last)) = range else {
            return Err(self
                .error(format!("expected `{opening}FIRST,LAST{closing}`"))
                .help("the patch is damaged: get the original"));
        };
        self.at += 1;
        let count = if last == 0 {
            0
        } else {
            (last + 1).saturating_sub(first)
        };
        let mut half = Vec::new();
        while half.len() < count && !self.is_done() {
            let is_changed = match self.peek(0) {
                [] | [b' '] | [b' ', b' ' | b'\t', ..] => false,
                [mark] | [mark, b' ' | b'\t', ..] if *mark == sign || *mark == b'!' => true,
                _ => break,
            };
            let (line, has_newline) = self.take_content();
            half.push(Line {
                is_changed,
                text: line.get(2..).unwrap_or_default(),
                has_newline,
            });
        }
        if !half.iter().any(|line| line.is_changed)
            && half.iter().all(|line| line.text.is_empty())
            && half.len() < count
        {
            half.clear();
        } else if half.len() < count {
            return Err(self
                .error("this hunk has fewer lines than its header counts")
                .help("the patch is damaged: get the original"));
        }
        Ok((first, half))
    }
}
