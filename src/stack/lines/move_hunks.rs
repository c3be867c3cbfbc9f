//! Moves hunks from one fix to another, or a whole fix, past the fixes in between.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::hunk_lines::{self, HunkLine};
use super::hunks;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::order::START;
use crate::stack::applied::Stack;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, Tree, TreePath, content};

/// The new delta of each fix that a move concerns. The final tree stays the same.
pub type MovedDeltas = BTreeMap<FixId, Delta>;

impl Stack {
    /// Gives the chosen lines of the hunks of `from` to `to`.
    pub fn with_hunks_moved(
        &self,
        from: FixId,
        to: FixId,
        chosen: &BTreeSet<HunkLine>,
    ) -> Result<MovedDeltas> {
        let giver = self.count_before(from);
        let taker = self.count_before(to);
        let mut span = FixSpan::new(self, giver.min(taker)..giver.max(taker) + 1);

        let delta = &self.steps[giver].delta;
        let all_hunks = hunks::of_delta(delta)?;
        for change in delta {
            if chosen
                .iter()
                .all(|line| all_hunks[line.hunk].path != change.path)
            {
                continue;
            }

            // Moving later takes the hunks out of the versions in between; moving earlier puts
            // them in.
            let is_later = giver < taker;
            let base = if is_later {
                &change.after
            } else {
                &change.before
            };
            let stays_in_between = |line: HunkLine| chosen.contains(&line) != is_later;
            let altered = hunk_lines::with_lines(change, &all_hunks, stays_in_between)?;
            if !span.alter_file(&change.path, base.as_ref(), altered.as_ref())? {
                return Err(cannot_pass(&change.path, from, to));
            }
        }
        Ok(span.into_deltas())
    }

    /// Gives the whole change of `from` to `to`.
    pub fn with_all_hunks_moved(&self, from: FixId, to: FixId) -> Result<MovedDeltas> {
        let all_hunks = hunks::of_delta(&self.steps[self.count_before(from)].delta)?;
        let numbered = all_hunks.iter().enumerate();
        let lines = numbered.flat_map(|(index, hunk)| hunk_lines::lines_of(index, hunk));
        self.with_hunks_moved(from, to, &lines.collect())
    }

    /// Puts a fix before the step that is at `position` now. None if it would have to pass a fix
    /// that changes the same lines.
    pub fn with_fix_moved(&self, id: FixId, position: usize) -> Result<Option<MovedDeltas>> {
        let Some(step) = self.step(id) else {
            return Ok(None);
        };
        let own = self.count_before(id);
        let is_later = own < position;
        let mut span = FixSpan::new(self, own.min(position)..position.max(own + 1));

        // An empty fix stands at the new place, and takes all of the change.
        let place = if is_later { span.fixes.len() } else { 0 };
        span.fixes
            .insert(place, SpannedFix::new(START, &Delta::default()));
        for Change {
            path,
            before,
            after,
        } in &step.delta
        {
            // No fix can change a file before it is made, or after it is deleted.
            if (before.is_none() || after.is_none()) && span.changers_of(path) > 1 {
                return Ok(None);
            }
            let [base, altered] = if is_later {
                [after, before]
            } else {
                [before, after]
            };
            if !span.alter_file(path, base.as_ref(), altered.as_ref())? {
                return Ok(None);
            }
        }

        let mut deltas = span.into_deltas();
        let moved = deltas.remove(&START).unwrap_or_default();
        deltas.insert(id, moved);
        Ok(Some(deltas))
    }
}

fn cannot_pass(path: &TreePath, from: FixId, to: FixId) -> Diagnostic {
    Diagnostic::finding(format!(
        "a hunk of {path} cannot pass the fixes between {from} and {to}, which change the same \
         lines"
    ))
    .help("move their hunks first, or choose a nearer fix")
}

/// The two fixes of a move and those between them.
struct FixSpan {
    /// The tree before the first of the fixes.
    start: Tree,
    fixes: Vec<SpannedFix>,
}

struct SpannedFix {
    id: FixId,
    original: Delta,
    /// Its changes as they stand so far.
    changes: Vec<Change>,
}

impl SpannedFix {
    fn new(id: FixId, delta: &Delta) -> Self {
        Self {
            id,
            original: delta.clone(),
            changes: delta.iter().cloned().collect(),
        }
    }
}

impl FixSpan {
    fn new(stack: &Stack, positions: Range<usize>) -> Self {
        let start = stack.with_steps(positions.start);
        let steps = stack.steps[positions].iter();
        let fixes = steps.map(|step| SpannedFix::new(step.fix.id, &step.delta));
        Self {
            start,
            fixes: fixes.collect(),
        }
    }

    fn changers_of(&self, path: &TreePath) -> usize {
        let fixes = self.fixes.iter();
        fixes.filter(|fix| fix.original.get(path).is_some()).count()
    }

    /// Repeats the change from `base` to `altered` in the version of the file that each fix
    /// leaves, and tells whether that could be done. The last fix leaves the file as it did, and so
    /// makes up the difference.
    fn alter_file(
        &mut self,
        path: &TreePath,
        base: Option<&Entry>,
        altered: Option<&Entry>,
    ) -> Result<bool> {
        let last = self.fixes.len() - 1;
        let mut original = self.start.get(path).cloned();
        let mut before = original.clone();
        for (index, fix) in self.fixes.iter_mut().enumerate() {
            if let Some(change) = fix.original.get(path) {
                original.clone_from(&change.after);
            }
            let after = if index == last {
                original.clone()
            } else {
                match graft(base, altered, original.as_ref())? {
                    Graft::Done(file) => file,
                    Graft::Impossible => return Ok(false),
                }
            };

            fix.changes.retain(|change| change.path != *path);
            fix.changes.push(Change {
                path: path.clone(),
                before,
                after: after.clone(),
            });
            before = after;
        }
        Ok(true)
    }

    fn into_deltas(self) -> MovedDeltas {
        let fixes = self.fixes.into_iter();
        fixes
            .map(|fix| (fix.id, Delta::from_iter(fix.changes)))
            .collect()
    }
}

/// The result of repeating a change on another version of its file.
enum Graft {
    /// The changed file, or None if it is deleted.
    Done(Option<Entry>),
    Impossible,
}

/// Repeats on `onto` the change from `base` to `altered`. Unlike a merge, it lets changes touch.
fn graft(base: Option<&Entry>, altered: Option<&Entry>, onto: Option<&Entry>) -> Result<Graft> {
    if onto == base {
        return Ok(Graft::Done(altered.cloned()));
    }
    // A change of mode goes along, and any other leaves the mode alone.
    let mode_of = |entry: Option<&Entry>| entry.map(|entry| entry.mode);
    let new_mode = mode_of(altered).filter(|mode| Some(*mode) != mode_of(base));
    let Some(mode) = new_mode.or(mode_of(onto)).or(mode_of(altered)) else {
        return Ok(Graft::Impossible);
    };
    let texts = [content(base)?, content(altered)?, content(onto)?];
    if texts.iter().any(|text| lines::is_binary(text)) {
        return Ok(Graft::Impossible);
    }

    let [base, altered, onto] = texts.each_ref().map(|text| lines::split(text));
    let others = diff::regions(&base, &onto);
    let mut regions = diff::regions(&base, &altered);
    for region in &mut regions {
        if others.iter().any(|other| overlap(other, region)) {
            return Ok(Graft::Impossible);
        }
        // The region keeps its distance from the nearest other change above it.
        if let Some(above) = others
            .iter()
            .rfind(|other| other.old.end <= region.old.start)
        {
            let start = above.new.end + (region.old.start - above.old.end);
            region.old = start..start + region.old.len();
        }
    }

    let text = diff::with_regions(&onto, &altered, &regions);
    Ok(Graft::Done(Some(Entry::new(mode, text))))
}

/// Whether two changes to the same text overlap in it.
fn overlap(a: &Region, b: &Region) -> bool {
    a.old.start < b.old.end && b.old.start < a.old.end
}
