//! Where two texts differ, by lines and by bytes.

use std::ops::Range;

use super::align::Alignment;
use super::diff::{Region, aligned_regions};
use super::{excerpts, lines};

/// A region of two texts, by its lines and by their bytes.
pub struct Difference {
    pub lines: Region,
    pub bytes: Region,
}

/// The same as `diff::regions` for two texts, at a cost that follows their change.
pub fn between(old: &[u8], new: &[u8]) -> Vec<Difference> {
    let excerpts = excerpts::around_changes(old, new);
    within(&excerpts, old, new, Alignment::Myers)
}

/// The differences from which a merge starts. Which lines are paired depends on how often each
/// occurs in the whole text, so only a very long text is compared by excerpts.
pub(super) fn to_merge(old: &[u8], new: &[u8], alignment: Alignment) -> Vec<Difference> {
    let excerpts = if old.len() > excerpts::LONGEST_BYTES {
        excerpts::around_changes(old, new)
    } else {
        vec![Region::whole(old, new)]
    };
    within(&excerpts, old, new, alignment)
}

fn within(excerpts: &[Region], old: &[u8], new: &[u8], alignment: Alignment) -> Vec<Difference> {
    let mut old_cursor = LineCursor::default();
    let mut new_cursor = LineCursor::default();

    let mut differences = Vec::new();
    for excerpt in excerpts {
        let old_lines = old_cursor.enter(old, &excerpt.old);
        let new_lines = new_cursor.enter(new, &excerpt.new);
        for region in aligned_regions(&old_lines, &new_lines, alignment) {
            let old = old_cursor.locate(&old_lines, &region.old);
            let new = new_cursor.locate(&new_lines, &region.new);
            differences.push(Difference {
                lines: Region {
                    old: old.lines,
                    new: new.lines,
                },
                bytes: Region {
                    old: old.bytes,
                    new: new.bytes,
                },
            });
        }
    }
    differences
}

/// Goes down one text, and tells where the lines of its excerpts stand in the whole.
#[derive(Default)]
struct LineCursor {
    line: usize,
    byte: usize,
    /// The line at which the current excerpt starts.
    first_line: usize,
}

/// Some lines of a text, and their bytes.
struct LineSpan {
    lines: Range<usize>,
    bytes: Range<usize>,
}

impl LineCursor {
    /// Moves to the start of an excerpt, and returns its lines.
    fn enter<'a>(&mut self, text: &'a [u8], excerpt: &Range<usize>) -> Vec<&'a [u8]> {
        self.line += lines::count_newlines(&text[self.byte..excerpt.start]);
        self.byte = excerpt.start;
        self.first_line = self.line;
        lines::split(&text[excerpt.clone()])
    }

    fn locate(&mut self, excerpt: &[&[u8]], run: &Range<usize>) -> LineSpan {
        LineSpan {
            lines: self.first_line + run.start..self.first_line + run.end,
            bytes: self.advance(excerpt, run.start)..self.advance(excerpt, run.end),
        }
    }

    /// Moves to a line of the excerpt, and returns its offset in the text.
    fn advance(&mut self, excerpt: &[&[u8]], line: usize) -> usize {
        let passed = &excerpt[self.line - self.first_line..line];
        self.line += passed.len();
        self.byte += passed.iter().map(|line| line.len()).sum::<usize>();
        self.byte
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::text::diff;
    use crate::tree::testing::seeded;

    /// A text of 5 MB, in which these lines are marked.
    fn long_text(marked: &[usize]) -> Vec<u8> {
        let mut text = String::new();
        for line in 0..50_000 {
            let mark = if marked.contains(&line) { "!" } else { "" };
            text += &format!("{line:099}{mark}\n");
        }
        text.into_bytes()
    }

    #[test]
    fn changes_far_apart_get_a_short_excerpt_each() {
        let old = long_text(&[]);
        let new = long_text(&[100, 49_000]);

        let excerpts = excerpts::around_changes(&old, &new);
        let lines = between(&old, &new).into_iter();

        let lengths: Vec<usize> = excerpts.iter().map(|it| it.old.len()).collect();
        assert_eq!(lengths, [12_900, 12_900]);
        let lines: Vec<Range<usize>> = lines.map(|it| it.lines.new).collect();
        assert_eq!(lines, [100..101, 49_000..49_001]);
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn an_excerpt_gives_the_diff_of_the_whole_text(
            old in prop::collection::vec(0..12u8, 0..400),
            splices in prop::collection::vec((0..400usize, 0..4usize, "[a-l]{0,3}"), 0..4),
            has_final_newline: bool,
        ) {
            let mut new = old.clone();
            for (at, removed, added) in splices {
                let at = at.min(new.len());
                let end = new.len().min(at + removed);
                new.splice(at..end, added.bytes().map(|letter| letter - b'a'));
            }
            let old = old.iter().map(|line| format!("{line}\n")).join("");
            let new = new.iter().join("\n") + if has_final_newline { "\n" } else { "" };
            let [old_lines, new_lines] = [&old, &new].map(|text| lines::split(text.as_bytes()));

            let differences = between(old.as_bytes(), new.as_bytes());

            let regions: Vec<Region> = differences.iter().map(|it| it.lines.clone()).collect();
            prop_assert_eq!(regions, diff::regions(&old_lines, &new_lines));
            for Difference { lines, bytes } in differences {
                prop_assert_eq!(old[bytes.old].as_bytes(), old_lines[lines.old].concat());
                prop_assert_eq!(new[bytes.new].as_bytes(), new_lines[lines.new].concat());
            }
        }
    }
}
