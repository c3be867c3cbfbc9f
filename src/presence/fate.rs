//! Tells by content whether a later version of a text still has an earlier change.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use crate::text::diff::{self, Region};
use crate::text::lines;

/// What has become of one changed region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The new code is there, perhaps moved, reformatted or built upon.
    Stands,
    /// The old code is back.
    Reverted,
    /// Neither is there.
    Rewritten,
}

/// The text before a change, after it, and some time later.
pub struct LaterText<'a> {
    before: &'a [&'a [u8]],
    after: &'a [&'a [u8]],
    later: &'a [&'a [u8]],
    /// What has changed between `after` and `later`.
    since: Vec<Region>,
    /// All the words of `before` and of `later`, once a region has needed them.
    words: OnceCell<[Vec<&'a [u8]>; 2]>,
}

impl<'a> LaterText<'a> {
    pub fn new(before: &'a [&'a [u8]], after: &'a [&'a [u8]], later: &'a [&'a [u8]]) -> Self {
        Self {
            before,
            after,
            later,
            since: diff::regions(after, later),
            words: OnceCell::new(),
        }
    }

    /// The lines of the later text that stand where a changed region did.
    pub fn place_of(&self, change: &Region) -> Range<usize> {
        diff::follow(&change.new, &self.since).new
    }

    /// The fate of a region in which `after` differs from `before`. Layout does not count.
    pub fn fate(&self, change: &Region) -> Fate {
        let place = diff::follow(&change.new, &self.since);
        if self.after[place.old.clone()] == self.later[place.new.clone()] {
            return Fate::Stands;
        }

        let old = words(&self.before[change.old.clone()]);
        let new = words(&self.after[change.new.clone()]);
        if old == new {
            let is_back = self.later[place.new] == self.before[change.old.clone()];
            return if is_back {
                Fate::Reverted
            } else {
                Fate::Stands
            };
        }

        let now = words(&self.later[place.new]);
        let then = words(&self.after[place.old.clone()]);
        let has_new = !new.is_empty() && occurrences(&now, &new) >= occurrences(&then, &new);
        let has_old = !old.is_empty() && occurrences(&now, &old) > occurrences(&then, &old);
        if has_old {
            return Fate::Reverted;
        }
        if has_new || self.has_moved(&new) {
            return Fate::Stands;
        }

        let around = [
            words(&self.after[place.old.start..change.new.start]),
            words(&self.after[change.new.end..place.old.end]),
        ];
        fate_by_words(&old, &new, &without(&now, &around.concat()))
    }

    /// Whether the later text has a region's new code word for word, wherever it is.
    pub fn has_verbatim(&self, change: &Region) -> bool {
        let new = words(&self.after[change.new.clone()]);
        let now = words(&self.later[self.place_of(change)]);
        new.is_empty() || occurrences(&now, &new) > 0 || self.has_moved(&new)
    }

    /// Whether the later text has these words in more places than the text before the change.
    fn has_moved(&self, new: &[&[u8]]) -> bool {
        if new.is_empty() {
            return false;
        }
        let [before, later] = self
            .words
            .get_or_init(|| [self.before, self.later].map(words));
        occurrences(later, new) > occurrences(before, new)
    }
}

/// Judges code that has been edited since by the words that the change brought and took.
fn fate_by_words(old: &[&[u8]], new: &[&[u8]], now: &[&[u8]]) -> Fate {
    let brought = without(new, old);
    let taken = without(old, new);
    let unchanged = without(new, &brought);
    let now = without(now, &unchanged);

    let is_mostly_there = |words: &[&[u8]]| without(words, &now).len() * 2 < words.len();
    match (is_mostly_there(&brought), is_mostly_there(&taken)) {
        (true, false) => Fate::Stands,
        (false, true) => Fate::Reverted,
        // The change only took code away, and that has not come back.
        (false, false) if brought.is_empty() && !taken.is_empty() => Fate::Stands,
        (false, false) if old.is_empty() && now.is_empty() => Fate::Reverted,
        _ => Fate::Rewritten,
    }
}

fn words<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    lines.iter().flat_map(|line| lines::words(line)).collect()
}

/// How often a run of words stands among others. An empty run stands nowhere.
pub fn occurrences(words: &[&[u8]], run: &[&[u8]]) -> usize {
    if run.is_empty() {
        return 0;
    }
    words
        .windows(run.len())
        .filter(|other| *other == run)
        .count()
}

/// The items that are left when each of `others` cancels one equal to it.
pub fn without<'a>(items: &[&'a [u8]], others: &[&[u8]]) -> Vec<&'a [u8]> {
    let mut unused: HashMap<&[u8], usize> = HashMap::new();
    for other in others {
        *unused.entry(other).or_default() += 1;
    }

    let mut left = Vec::new();
    for &item in items {
        match unused.get_mut(item) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(item),
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The fate of a change to the middle of three parts.
    fn fate(before: &str, after: &str, later: &str) -> Fate {
        let texts = [before, after, later].map(|middle| format!("top\n{middle}end\n"));
        let [before, after, later] = texts.each_ref().map(|text| lines::split(text.as_bytes()));
        let change = &diff::regions(&before, &after)[0];
        LaterText::new(&before, &after, &later).fate(change)
    }

    #[test]
    fn layout_and_later_edits_hide_neither_a_change_nor_its_revert() {
        let [bug, fixed] = ["t = n / 8;\n", "t = (n + 7) / 8;\n"];
        assert_eq!(fate(bug, fixed, "t =\n  (n+7)/8;\n"), Fate::Stands);
        assert_eq!(fate(bug, fixed, "u = (n + 7) / 8;\n"), Fate::Stands);
        assert_eq!(fate(bug, fixed, "t = n/8; // back\n"), Fate::Reverted);
        assert_eq!(fate(bug, fixed, "t = n / TILE;\n"), Fate::Rewritten);
    }

    #[test]
    fn added_and_removed_lines_have_fates_too() {
        assert_eq!(fate("", "lock();\n", ""), Fate::Reverted);
        assert_eq!(fate("", "lock();\n", "log();\nlock();\n"), Fate::Stands);
        assert_eq!(fate("free(p);\n", "", "free( p );\n"), Fate::Reverted);
        assert_eq!(fate("free(p);\n", "", "done = 1\n"), Fate::Stands);
    }
}
