//! Every line that a file has had, with the steps that wrote and removed it.
//!
//! That gives the file for any choice of steps that do not meet the others, with no merge. A merge
//! reads the whole file, so one for each of a file's fixes would cost their square.

use std::ops::Range;

use bytes::Bytes;

use crate::text::diff::Region;
use crate::tree::{count_lines, line_start};

/// The lines in the order in which they have stood. Steps are named by their positions.
#[derive(Default)]
pub(super) struct Weave {
    runs: Vec<WovenLines>,
}

/// The step that wrote some lines, and what is known of that change.
#[derive(Clone, Copy, Default)]
pub(super) struct LineWriter {
    pub position: usize,
    /// How many lines further up or down the change could as well stand.
    pub slack: usize,
    /// Whether the file must differ here without the step: the change may not have taken an earlier
    /// one back, and no later one has touched it.
    pub is_lasting: bool,
}

/// A run of lines with one writer. A change that only deletes has a run of no lines.
struct WovenLines {
    text: Bytes,
    lines: usize,
    written_by: Option<LineWriter>,
    removed_by: Option<usize>,
}

impl WovenLines {
    fn new(text: Bytes, written_by: Option<LineWriter>) -> Self {
        Self {
            lines: count_lines(&text),
            text,
            written_by,
            removed_by: None,
        }
    }

    fn position(&self) -> Option<usize> {
        self.written_by.map(|writer| writer.position)
    }
}

impl Weave {
    pub fn new(text: Bytes) -> Self {
        let runs = vec![WovenLines::new(text, None)];
        Self { runs }
    }

    /// Adds a step, which puts these texts in the place of these regions, in order.
    pub fn add<'a>(&mut self, changes: impl IntoIterator<Item = (&'a Region, Bytes, LineWriter)>) {
        let mut unread = std::mem::take(&mut self.runs);
        unread.reverse();

        let mut line = 0;
        for (region, text, writer) in changes {
            self.take(&mut unread, region.old.start - line, None);
            self.take(&mut unread, region.old.len(), Some(writer.position));
            self.runs.push(WovenLines::new(text, Some(writer)));
            line = region.old.end;
        }
        self.runs.extend(unread.into_iter().rev());
    }

    /// Takes runs from the end of `unread`, until `count` of the lines that stand now have passed.
    fn take(&mut self, unread: &mut Vec<WovenLines>, mut count: usize, removed_by: Option<usize>) {
        while count > 0
            && let Some(mut run) = unread.pop()
        {
            if run.removed_by.is_none() {
                if run.lines > count {
                    unread.push(WovenLines {
                        text: run.text.split_off(line_start(&run.text, count)),
                        lines: run.lines - count,
                        ..run
                    });
                    run.lines = count;
                }
                count -= run.lines;
                run.removed_by = removed_by;
            }
            self.runs.push(run);
        }
    }

    /// For each line that stands now, the step that wrote it. The first text's lines have none.
    pub fn writers(&self) -> impl Iterator<Item = Option<usize>> {
        let standing = self.runs.iter().filter(|run| run.removed_by.is_none());
        standing.flat_map(|run| std::iter::repeat_n(run.position(), run.lines))
    }

    /// Where each run that a step has written stands now. The range is empty for a deletion, and for
    /// lines that a later step has removed.
    pub fn places(&mut self) -> impl Iterator<Item = (Range<usize>, &mut LineWriter)> {
        let mut line = 0;
        self.runs.iter_mut().filter_map(move |run| {
            let start = line;
            if run.removed_by.is_none() {
                line += run.lines;
            }
            Some((start..line, run.written_by.as_mut()?))
        })
    }

    /// The text with only the chosen steps.
    pub fn text(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut text = Vec::new();
        for run in &self.runs {
            if run.position().is_none_or(&is_chosen) && !run.removed_by.is_some_and(&is_chosen) {
                text.extend_from_slice(&run.text);
            }
        }
        text
    }
}
