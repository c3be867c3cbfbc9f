//! Tells what is left of a fix that has merged, once upstream has taken part of it.

use crate::diagnostic::Result;
use crate::syntax::analysis::Analyses;
use crate::text::differences::{self, Difference};
use crate::text::lines;
use crate::tree::{Change, Delta, content};

/// What is left of a fix once upstream has taken part of it.
pub enum Remainder {
    /// The fix changes as many lines as before.
    Whole,
    /// The fix changes fewer lines, at these places.
    Part(Vec<String>),
    /// The fix changed code, and now changes only comments.
    Comments,
}

impl Remainder {
    /// Compares what a fix did on the old tree with what it does on the new.
    pub fn of(old: &Delta, new: &Delta, analyses: &Analyses) -> Result<Self> {
        if changes_only_comments(new, analyses)? && !changes_only_comments(old, analyses)? {
            return Ok(Self::Comments);
        }

        let new = DiffSize::of(new)?;
        if new.count < DiffSize::of(old)?.count {
            return Ok(Self::Part(new.places));
        }
        Ok(Self::Whole)
    }
}

/// The file and first line of each run of lines that a delta changes.
pub fn places(delta: &Delta) -> Result<Vec<String>> {
    let mut places = DiffSize::of(delta)?.places;
    let is_of_mode = |it: &&Change| {
        let both = it.before.as_ref().zip(it.after.as_ref());
        both.is_some_and(|(old, new)| old.mode != new.mode)
    };
    let of_modes = delta.iter().filter(is_of_mode);
    places.extend(of_modes.map(|it| format!("the mode of {}", it.path)));
    Ok(places)
}

/// How many lines a delta changes, and where.
#[derive(Default)]
struct DiffSize {
    count: usize,
    /// The file and first line of each run of them.
    places: Vec<String>,
}

impl DiffSize {
    fn of(delta: &Delta) -> Result<Self> {
        let mut changed = Self::default();
        for change in delta {
            let before = content(change.before.as_ref())?;
            let after = content(change.after.as_ref())?;
            for Difference { lines: region, .. } in differences::between(&before, &after) {
                changed.count += region.old.len() + region.new.len();
                let line = region.new.start + 1;
                changed.places.push(format!("{}:{line}", change.path));
            }
        }
        Ok(changed)
    }
}

fn changes_only_comments(delta: &Delta, analyses: &Analyses) -> Result<bool> {
    for change in delta {
        if !is_in_comments(change, analyses)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_in_comments(change: &Change, analyses: &Analyses) -> Result<bool> {
    let (Some(before), Some(after)) = (&change.before, &change.after) else {
        return Ok(false);
    };
    if before.mode != after.mode {
        return Ok(false);
    }

    let before = analyses.of(&change.path, Some(before))?;
    let after = analyses.of(&change.path, Some(after))?;
    Ok(filled(before.live_lines()).eq(filled(after.live_lines())))
}

fn filled(lines: Vec<&[u8]>) -> impl Iterator<Item = &[u8]> {
    lines.into_iter().filter(|line| !lines::is_blank(line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::testing::tree_of;

    const BASE: &str = "a();\nb();\nc();\nd();\ne();\n";
    const FIXED: &str = "a(1);\nb();\nc();\nd();\ne(1);\n";

    fn delta(before: &str, after: &str) -> Delta {
        tree_of(&[("a.c", before)]).diff(&tree_of(&[("a.c", after)]))
    }

    #[test]
    fn what_is_left_of_a_fix_is_all_of_it_a_part_or_comments() {
        let left = |upstream: &str, result: &str| {
            let new = delta(upstream, result);
            Remainder::of(&delta(BASE, FIXED), &new, &Analyses::default()).unwrap()
        };
        let half = FIXED.replace("e(1)", "e()");
        let commented = format!("// Why.\n{FIXED}");

        assert!(matches!(left(BASE, FIXED), Remainder::Whole));
        assert!(matches!(left(&half, FIXED), Remainder::Part(places) if places == ["a.c:5"]));
        assert!(matches!(left(FIXED, &commented), Remainder::Comments));
    }
}
