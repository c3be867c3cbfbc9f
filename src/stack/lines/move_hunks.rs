//! Moves hunks from one fix to another, or a whole fix, past the fixes in between.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::hunks;
use super::hunks::DeltaLine;
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::order::START;
use crate::stack::applied::Stack;
use crate::stack::carry::{Addition, Decisions};
use crate::stack::merge::Graft;
use crate::stack::merge::graft;
use crate::tree::{Change, Delta, Entry, Tree, TreePath};

/// The new delta of each fix that a move concerns. The final tree stays the same.
pub type MovedDeltas = BTreeMap<FixId, Delta>;

impl Stack {
    /// The decisions that give the chosen lines of the hunks of `from` to `to`. Where a fix in
    /// between changes the same lines, they leave that to a merge, which will conflict.
    pub fn moving_hunks(
        &self,
        from: FixId,
        to: FixId,
        chosen: &BTreeSet<DeltaLine>,
    ) -> Result<Decisions> {
        let mut decisions = Decisions::default();
        if let Some(mut deltas) = self.with_hunks_moved(from, to, chosen)? {
            let is_changed = |id, delta: &Delta| self.step(id).is_some_and(|it| it.delta != *delta);
            deltas.retain(|id, delta| [from, to].contains(id) || is_changed(*id, delta));
            decisions.fixes = deltas;
            return Ok(decisions);
        }

        let given = &self.steps[self.count_before(from)].delta;
        let own = self.steps[self.count_before(to)].delta.clone();
        let is_later = self.order.precedes(from, to);
        let [first, second] = split(given, |line| chosen.contains(&line) != is_later)?;
        let [kept, start, addition] = if is_later {
            [first, second, own]
        } else {
            [second, own, first]
        };
        decisions.fixes = BTreeMap::from([(from, kept), (to, start)]);
        decisions.additions.insert(to, Addition::Change(addition));
        Ok(decisions)
    }

    /// Every changed line of a fix.
    pub fn hunk_lines_of(&self, id: FixId) -> Result<BTreeSet<DeltaLine>> {
        let all_hunks = hunks::of_delta(&self.steps[self.count_before(id)].delta)?;
        let numbered = all_hunks.iter().enumerate();
        let lines = numbered.flat_map(|(index, hunk)| hunks::lines_of(index, hunk));
        Ok(lines.collect())
    }

    /// None if a hunk would have to pass a fix that changes the same lines.
    fn with_hunks_moved(
        &self,
        from: FixId,
        to: FixId,
        chosen: &BTreeSet<DeltaLine>,
    ) -> Result<Option<MovedDeltas>> {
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
            let stays_in_between = |line: DeltaLine| chosen.contains(&line) != is_later;
            let altered = hunks::with_lines(change, &all_hunks, stays_in_between)?;
            if !span.alter_file(&change.path, base.as_ref(), altered.as_ref())? {
                return Ok(None);
            }
        }
        Ok(Some(span.into_deltas()))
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

/// A change as two in a row: the lines that `is_first` names, and then the others.
fn split(delta: &Delta, is_first: impl Fn(DeltaLine) -> bool) -> Result<[Delta; 2]> {
    let all_hunks = hunks::of_delta(delta)?;
    let (mut first, mut second) = (Vec::new(), Vec::new());
    for change in delta {
        let between = hunks::with_lines(change, &all_hunks, &is_first)?;
        first.push(Change {
            after: between.clone(),
            ..change.clone()
        });
        second.push(Change {
            before: between,
            ..change.clone()
        });
    }
    Ok([first, second].map(Delta::from_iter))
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
            let change = fix.original.get(path);
            if let Some(change) = change {
                original.clone_from(&change.after);
            }
            let after = if index == last {
                original.clone()
            } else if change.is_none() && index > 0 {
                before.clone()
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
