//! Every line that a file has had, with the steps that wrote and removed it.
//!
//! That gives the file for any choice of steps that do not meet the others, with no merge. A merge
//! reads the whole file, so one for each of a file's fixes would cost their square.

use bytes::Bytes;

use crate::text::diff::Region;
use crate::tree::{count_lines, line_start};

/// The lines in the order in which they have stood. Steps are named by their positions.
#[derive(Default)]
pub(super) struct Weave {
    runs: Vec<WovenLines>,
}

struct WovenLines {
    text: Bytes,
    lines: usize,
    written_by: Option<usize>,
    removed_by: Option<usize>,
}

impl WovenLines {
    fn new(text: Bytes, written_by: Option<usize>) -> Self {
        Self {
            lines: count_lines(&text),
            text,
            written_by,
            removed_by: None,
        }
    }
}

impl Weave {
    pub fn new(text: Bytes) -> Self {
        let runs = vec![WovenLines::new(text, None)];
        Self { runs }
    }

    /// Adds a step, which puts these texts in the place of these regions, in order.
    pub fn add<'a>(
        &mut self,
        position: usize,
        changes: impl Iterator<Item = (&'a Region, &'a Bytes)>,
    ) {
        let mut unread = std::mem::take(&mut self.runs);
        unread.reverse();

        let mut line = 0;
        for (region, text) in changes {
            self.take(&mut unread, region.old.start - line, None);
            self.take(&mut unread, region.old.len(), Some(position));
            self.runs
                .push(WovenLines::new(text.clone(), Some(position)));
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
        standing.flat_map(|run| std::iter::repeat_n(run.written_by, run.lines))
    }

    /// The text with only the chosen steps.
    pub fn text(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<u8> {
        let mut text = Vec::new();
        for run in &self.runs {
            if run.written_by.is_none_or(&is_chosen) && !run.removed_by.is_some_and(&is_chosen) {
                text.extend_from_slice(&run.text);
            }
        }
        text
    }
}
