//! Tells whether other fixes still have the change of a fix that was retired for that reason.
//!
//! Its patch is never carried again, so it soon fits nowhere. What lasts through renames and changes close by
//! is which lines it adds to a file, or else which it removes.

use std::cmp::Ordering;
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;

use super::step::is_missing_from;
use crate::diagnostic::Result;
use crate::model::fix::Fix;
use crate::text::lines;
use crate::tree::{Delta, Entry, Tree, TreePath, content};

/// The change of a fix, as it was before it was retired.
pub struct HeldChange<'a> {
    fix: &'a Arc<Fix>,
    /// There are none for anchored edits, and for a patch that only moves lines.
    lines: Vec<HeldLine<'a>>,
}

struct HeldLine<'a> {
    path: &'a TreePath,
    text: &'a [u8],
    /// Whether the file has it more or less often after the fix.
    trend: Ordering,
}

impl<'a> HeldChange<'a> {
    pub fn of(fix: &'a Arc<Fix>) -> Self {
        let mut held = Vec::new();
        for (path, sides) in fix.only_diff().into_iter().flat_map(|it| it.sides()) {
            let [old, new] = sides.map(|side| side.into_iter().map(<[u8]>::trim_ascii).counts());
            let texts = old
                .keys()
                .chain(new.keys())
                .unique()
                .filter(|it| lines::has_word(it));
            let own = texts.map(|text| HeldLine {
                path,
                text,
                trend: new.get(text).cmp(&old.get(text)),
            });
            let mut by_trend = own.into_group_map_by(|it| it.trend);
            let added = by_trend.remove(&Ordering::Greater);
            held.extend(
                added
                    .or(by_trend.remove(&Ordering::Less))
                    .unwrap_or_default(),
            );
        }
        Self { fix, lines: held }
    }

    /// `changes` are those of the fixes that give the tree. A later one may build on what holds the lines,
    /// and the pin may have taken some.
    pub fn is_lost(&self, changes: &[&Delta], tree: &Tree) -> Result<bool> {
        if self.is_part_of(changes, tree)? {
            return Ok(false);
        }
        for line in &self.lines {
            if !line.is_as_wanted_in(tree)? && !line.is_changed_by(changes, tree)? {
                return Ok(true);
            }
        }
        Ok(is_missing_from(self.fix, tree))
    }

    /// Whether these changes alone have all its lines.
    pub fn is_part_of(&self, changes: &[&Delta], tree: &Tree) -> Result<bool> {
        for line in &self.lines {
            if !line.is_changed_by(changes, tree)? {
                return Ok(false);
            }
        }
        Ok(!self.lines.is_empty())
    }
}

impl HeldLine<'_> {
    fn is_as_wanted_in(&self, tree: &Tree) -> Result<bool> {
        let Some(file) = tree.get(self.path) else {
            return Ok(false);
        };
        Ok((self.count_in(Some(file))? > 0) == self.trend.is_gt())
    }

    /// If the tree lacks its file, that may have any other name now.
    fn is_changed_by(&self, changes: &[&Delta], tree: &Tree) -> Result<bool> {
        let files = changes.iter().copied().flatten();
        for file in files.filter(|it| it.path == *self.path || tree.get(self.path).is_none()) {
            let before = self.count_in(file.before.as_ref())?;
            if self.count_in(file.after.as_ref())?.cmp(&before) == self.trend {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn count_in(&self, file: Option<&Entry>) -> Result<usize> {
        let text = content(file)?;
        Ok(text
            .lines()
            .filter(|it| it.trim_ascii() == self.text)
            .count())
    }
}
