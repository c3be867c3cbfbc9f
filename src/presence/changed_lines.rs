//! A change as the lines that it takes out and puts in, wherever they stand.

use foldhash::{HashMap, HashMapExt};

use crate::text::diff::Region;
use crate::text::lines;

/// The lines that a change takes out and puts in. A line that comes twice counts twice.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ChangedLines<'a> {
    pub removed: Vec<&'a [u8]>,
    pub added: Vec<&'a [u8]>,
}

impl<'a> ChangedLines<'a> {
    /// The lines of some regions of the diff from `old` to `new`.
    pub fn of<'r>(
        old: &[&'a [u8]],
        new: &[&'a [u8]],
        regions: impl IntoIterator<Item = &'r Region>,
    ) -> Self {
        let mut changed = Self::default();
        for region in regions {
            changed.removed.extend(&old[region.old.clone()]);
            changed.added.extend(&new[region.new.clone()]);
        }
        changed
    }

    /// The lines of which one side has more than the other, in whatever order they stand.
    pub fn between(old: &[&'a [u8]], new: &[&'a [u8]]) -> Self {
        Self {
            removed: without(old, new),
            added: without(new, old),
        }
    }

    pub fn without_blanks(mut self) -> Self {
        self.removed.retain(|line| !lines::is_blank(line));
        self.added.retain(|line| !lines::is_blank(line));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// Whether the change is to more than blank lines and brackets.
    pub fn has_word(&self) -> bool {
        let mut all = self.removed.iter().chain(&self.added);
        all.any(|line| lines::has_word(line))
    }

    /// Whether `whole` takes out and puts in all that this change does.
    pub fn is_part_of(&self, whole: &Self) -> bool {
        is_among(&self.removed, &whole.removed) && is_among(&self.added, &whole.added)
    }

    /// Whether some code is as it was before this change: it has all that the change takes out. If
    /// the change only adds, the code lacks some of that.
    pub fn is_missing_from(&self, code: &[&[u8]]) -> bool {
        if self.removed.is_empty() {
            return !code.is_empty() && !is_among(&self.added, code);
        }
        is_among(&self.removed, code)
    }
}

/// Whether `others` has each of the items, at least as often.
pub(super) fn is_among(items: &[&[u8]], others: &[&[u8]]) -> bool {
    without(items, others).is_empty()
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

/// The lines that say something, unlike a blank one or a lone `}`.
pub(super) fn worded<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let lines = lines.iter().copied();
    lines.filter(|line| lines::has_word(line)).collect()
}

/// The lines that say something, without their indentation.
pub(super) fn statements<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    let lines = worded(lines).into_iter();
    lines.map(<[u8]>::trim_ascii).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(old: &'static str, new: &'static str) -> ChangedLines<'static> {
        ChangedLines::between(&lines::split(old.as_bytes()), &lines::split(new.as_bytes()))
    }

    #[test]
    fn a_line_that_is_added_twice_is_not_part_of_adding_it_once() {
        let once = change("a\n", "b\n");
        let twice = change("a\n", "b\nb\n");

        assert!(once.is_part_of(&twice));
        assert!(!twice.is_part_of(&once));
    }

    #[test]
    fn code_lacks_a_change_if_it_has_the_old_lines_or_else_lacks_the_new() {
        let is_missing = |change: &ChangedLines<'_>, code: &str| {
            change.is_missing_from(&lines::split(code.as_bytes()))
        };
        let replacement = change("bug\n", "fix\n");
        assert!(is_missing(&replacement, "a\nbug\n"));
        assert!(!is_missing(&replacement, "a\n"));

        let addition = change("", "guard\n");
        assert!(is_missing(&addition, "a\n"));
        assert!(!is_missing(&addition, "guard\na\n"));
        assert!(!is_missing(&addition, ""));
    }
}
