//! Holds a change against a later version of its text.

use std::cell::OnceCell;
use std::ops::Range;

use super::changed_lines::{without, worded};
use crate::syntax::lexer::{SourceText, Syntax};
use crate::text::diff::{self, Region};
use crate::text::lines;

/// What has become of one changed region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The new code is there, perhaps reformatted or built upon.
    Present,
    /// The new code stands in another place of the text.
    Moved,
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
    /// The diffs from `before` and from `after` to `later`. An audit rules out most commits
    /// without either.
    since_before: OnceCell<Vec<Region>>,
    since_after: OnceCell<Vec<Region>>,
    /// All the words of `before` and of `later`, once a region has needed them.
    words: OnceCell<[Vec<&'a [u8]>; 2]>,
}

impl<'a> LaterText<'a> {
    pub fn new(before: &'a [&'a [u8]], after: &'a [&'a [u8]], later: &'a [&'a [u8]]) -> Self {
        Self {
            before,
            after,
            later,
            since_before: OnceCell::new(),
            since_after: OnceCell::new(),
            words: OnceCell::new(),
        }
    }

    fn since_before(&self) -> &[Region] {
        self.since_before
            .get_or_init(|| diff::regions(self.before, self.later))
    }

    fn since_after(&self) -> &[Region] {
        self.since_after
            .get_or_init(|| diff::regions(self.after, self.later))
    }

    /// The lines of the later text that stand where a region's old lines did.
    pub fn place_of_old(&self, change: &Region) -> Range<usize> {
        diff::follow(&change.old, self.since_before()).new
    }

    /// The lines of the later text that stand where a region's new lines did.
    pub fn place_of(&self, change: &Region) -> Range<usize> {
        diff::follow(&change.new, self.since_after()).new
    }

    /// The presence of a region in which `after` differs from `before`. Layout does not count.
    pub fn presence(&self, change: &Region) -> Presence {
        let place = diff::follow(&change.new, self.since_after());
        if self.after[place.old.clone()] == self.later[place.new.clone()] {
            return Presence::Present;
        }

        let old = words(&self.before[change.old.clone()]);
        let new = words(&self.after[change.new.clone()]);
        if old == new {
            let is_back = self.later[place.new] == self.before[change.old.clone()];
            return if is_back {
                Presence::Reverted
            } else {
                Presence::Present
            };
        }

        let now = words(&self.later[place.new]);
        let then = words(&self.after[place.old.clone()]);
        let has_new = !new.is_empty() && occurrences(&now, &new) >= occurrences(&then, &new);
        let has_old = !old.is_empty() && occurrences(&now, &old) > occurrences(&then, &old);
        if has_old {
            return Presence::Reverted;
        }
        if has_new {
            return Presence::Present;
        }
        if self.has_moved(&new) {
            return Presence::Moved;
        }

        let around = [
            words(&self.after[place.old.start..change.new.start]),
            words(&self.after[change.new.end..place.old.end]),
        ];
        presence_by_words(&old, &new, &without(&now, &around.concat()))
    }

    /// Whether the later text has a region's new code word for word, wherever it is.
    pub fn has_verbatim(&self, change: &Region) -> bool {
        let new = words(&self.after[change.new.clone()]);
        let now = words(&self.later[self.place_of(change)]);
        new.is_empty() || occurrences(&now, &new) > 0 || self.has_moved(&new)
    }

    /// Whether the later text has each line that a region takes out, anywhere, and as often as the
    /// text before the change.
    pub fn has_old_lines(&self, change: &Region) -> bool {
        let mut old = self.before[change.old.clone()].chunks(1);
        old.all(|line| occurrences(self.later, line) >= occurrences(self.before, line))
    }

    /// Whether the later text has a region's very old lines in their place, and none of its new
    /// ones. This asks for more than `Presence::Reverted`, which goes by most of the words.
    ///
    /// A region that only adds has no old lines to go by, so other lines in its place count too.
    pub fn is_as_before(&self, change: &Region) -> bool {
        let instead = self.lines_instead(change);
        let old = worded(&self.before[change.old.clone()]);
        // The first line of a call is not the old code if other arguments follow it.
        if is_fragment(&old) && !instead.is_empty() {
            return false;
        }

        let has_old = self.edits_at(change).all(|edit| {
            let shared = diff::overlap(&edit.old, &change.old);
            worded(&self.before[shared]).is_empty()
        });
        let new = without(&worded(&self.after[change.new.clone()]), &old);
        has_old && !new.iter().any(|line| instead.contains(line))
    }

    /// The lines that the later text has in a region's place, and that the text before had not.
    pub fn lines_instead(&self, change: &Region) -> Vec<&'a [u8]> {
        self.edits_at(change)
            .flat_map(|edit| worded(&self.later[edit.new.clone()]))
            .collect()
    }

    /// The differences between `before` and `later` that touch a region's old lines.
    fn edits_at(&self, change: &Region) -> impl Iterator<Item = &Region> {
        let edits = self.since_before().iter();
        edits.filter(|edit| diff::touches(&edit.old, &change.old))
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

/// How many unchanged tokens must stand around each changed run, to tell it from a chance match.
#[derive(Clone, Copy)]
pub struct Neighbours {
    pub before: usize,
    pub after: usize,
}

/// How many copies `later` has of the change from `before` to `after`, wherever they stand. It
/// goes by tokens, so layout and comments do not count. A change of no token is there any number
/// of times.
pub fn count_copies(
    [before, after, later]: [&[u8]; 3],
    syntax: Syntax,
    neighbours: Neighbours,
) -> usize {
    let keys = [before, after, later].map(|text| SourceText::new(text, syntax).keys());
    let [before, after, later] = keys
        .each_ref()
        .map(|keys| keys.iter().map(AsRef::as_ref).collect::<Vec<&[u8]>>());

    let counts = diff::regions(&before, &after).into_iter().map(|region| {
        let start = region.new.start.saturating_sub(neighbours.before);
        let end = after.len().min(region.new.end + neighbours.after);
        occurrences(&later, &after[start..end])
    });
    counts.min().unwrap_or(usize::MAX)
}

/// Whether the lines open or close a parenthesis that they do not pair.
fn is_fragment(lines: &[&[u8]]) -> bool {
    let count = |sign: u8| {
        lines
            .concat()
            .into_iter()
            .filter(|byte| *byte == sign)
            .count()
    };
    count(b'(') != count(b')')
}

/// Judges code that has been edited since by the words that the change brought and took.
fn presence_by_words(old: &[&[u8]], new: &[&[u8]], now: &[&[u8]]) -> Presence {
    let brought = without(new, old);
    let taken = without(old, new);
    let unchanged = without(new, &brought);
    let now = without(now, &unchanged);

    let is_mostly_there = |words: &[&[u8]]| without(words, &now).len() * 2 < words.len();
    match (is_mostly_there(&brought), is_mostly_there(&taken)) {
        (true, false) => Presence::Present,
        (false, true) => Presence::Reverted,
        // The change only took code away, and that has not come back.
        (false, false) if brought.is_empty() && !taken.is_empty() => Presence::Present,
        (false, false) if old.is_empty() && now.is_empty() => Presence::Reverted,
        _ => Presence::Rewritten,
    }
}

pub(super) fn words<'a>(lines: &[&'a [u8]]) -> Vec<&'a [u8]> {
    lines.iter().flat_map(|line| lines::words(line)).collect()
}

/// How often a run of words stands among others. An empty run stands nowhere.
pub(super) fn occurrences(words: &[&[u8]], run: &[&[u8]]) -> usize {
    if run.is_empty() {
        return 0;
    }
    words
        .windows(run.len())
        .filter(|other| *other == run)
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asks about a change to the middle of three parts.
    fn ask<T>(texts: [&str; 3], question: impl Fn(&LaterText<'_>, &Region) -> T) -> T {
        let texts = texts.map(|middle| format!("top\n{middle}end\n"));
        let [before, after, later] = texts.each_ref().map(|text| lines::split(text.as_bytes()));
        let change = &diff::regions(&before, &after)[0];
        question(&LaterText::new(&before, &after, &later), change)
    }

    fn presence(before: &str, after: &str, later: &str) -> Presence {
        ask([before, after, later], |text, change| text.presence(change))
    }

    #[test]
    fn new_code_in_another_place_has_moved() {
        let rest = "a\nb\nc\n";
        let later = format!("{rest}lock();\n");
        assert_eq!(
            presence(rest, &format!("lock();\n{rest}"), &later),
            Presence::Moved
        );
    }

    #[test]
    fn only_the_very_old_lines_are_as_before() {
        let is_as_before = |texts| ask(texts, |text, change| text.is_as_before(change));
        let [bug, fixed] = ["t = n / 8;\n", "t = (n + 7) / 8;\n"];

        assert!(is_as_before([bug, fixed, bug]));
        assert!(is_as_before([bug, fixed, "t = n / 8;\nlog();\n"]));
        assert!(!is_as_before([bug, fixed, "t = n/8;\n"]));
        assert!(!is_as_before([
            bug,
            fixed,
            "t = n / 8;\nt = (n + 7) / 8;\n"
        ]));
        assert!(!is_as_before(["f(a,\n", "g(a,\n", "f(a,\nb);\n"]));
    }

    #[test]
    fn a_deleted_line_is_still_there_unless_the_text_has_it_less_often() {
        let has_old = |texts| ask(texts, |text, change| text.has_old_lines(change));

        assert!(has_old(["free(p);\na\n", "a\n", "a\nfree(p);\n"]));
        assert!(!has_old(["f\na\nf\n", "a\nf\n", "a\nf\n"]));
    }

    #[test]
    fn a_copy_of_a_change_has_its_neighbours() {
        let copies = |later: &str| {
            let texts = ["t = n;", "t = n + 1;", later].map(str::as_bytes);
            let neighbours = Neighbours {
                before: 1,
                after: 1,
            };
            count_copies(texts, Syntax::C, neighbours)
        };

        assert_eq!(copies("t = n+1; u = n /* too */ + 1;"), 2);
        assert_eq!(copies("t = m + 1; u = n + 1 + k;"), 0);
    }

    #[test]
    fn layout_and_later_edits_hide_neither_a_change_nor_its_revert() {
        let [bug, fixed] = ["t = n / 8;\n", "t = (n + 7) / 8;\n"];
        assert_eq!(presence(bug, fixed, "t =\n  (n+7)/8;\n"), Presence::Present);
        assert_eq!(
            presence(bug, fixed, "u = (n + 7) / 8;\n"),
            Presence::Present
        );
        assert_eq!(
            presence(bug, fixed, "t = n/8; // back\n"),
            Presence::Reverted
        );
        assert_eq!(presence(bug, fixed, "t = n / TILE;\n"), Presence::Rewritten);
    }

    #[test]
    fn added_and_removed_lines_are_judged_too() {
        assert_eq!(presence("", "lock();\n", ""), Presence::Reverted);
        assert_eq!(
            presence("", "lock();\n", "log();\nlock();\n"),
            Presence::Present
        );
        assert_eq!(
            presence("free(p);\n", "", "free( p );\n"),
            Presence::Reverted
        );
        assert_eq!(presence("free(p);\n", "", "done = 1\n"), Presence::Present);
    }
}
