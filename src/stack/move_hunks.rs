//! Moves hunks from one fix to another, past the fixes in between.

use std::collections::BTreeMap;

use super::applied::Stack;
use super::hunks::{self, Hunk};
use super::step::Step;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, Tree, TreePath, content};

impl Stack {
    /// The new delta of each fix from `from` to `to`, once the chosen hunks of `from` have gone to
    /// `to`. The final tree stays the same. `is_chosen` gets each hunk with its index.
    pub fn with_hunks_moved(
        &self,
        from: FixId,
        to: FixId,
        is_chosen: &dyn Fn(usize, &Hunk) -> bool,
    ) -> Result<BTreeMap<FixId, Delta>> {
        let mut span = FixSpan::new(self, from, to);
        let Some(giver) = self.step(from) else {
            return Ok(span.into_deltas());
        };

        let all_hunks = hunks::of_delta(&giver.delta)?;
        for change in &giver.delta {
            let (chosen, others): (Vec<_>, Vec<_>) = all_hunks
                .iter()
                .enumerate()
                .filter(|(_, hunk)| hunk.path == change.path)
                .partition(|(index, hunk)| is_chosen(*index, hunk));
            if chosen.is_empty() {
                continue;
            }

            // Moving later takes the hunks out of the versions in between; moving earlier puts
            // them in.
            let is_later = from < to;
            let base = if is_later {
                &change.after
            } else {
                &change.before
            };
            let kept = if is_later { others } else { chosen };
            let altered = hunks::with_hunks(change, kept.into_iter().map(|(_, hunk)| hunk))?;
            span.alter_file(&change.path, base.as_ref(), altered.as_ref())?;
        }
        Ok(span.into_deltas())
    }
}

/// The two fixes of a move and those between them, with the changes that each is to have.
struct FixSpan<'a> {
    from: FixId,
    to: FixId,
    /// The tree before the first of the fixes.
    start: Tree,
    steps: Vec<&'a Step>,
    /// For each step, its changes as they stand so far.
    changes: Vec<Vec<Change>>,
}

impl<'a> FixSpan<'a> {
    fn new(stack: &'a Stack, from: FixId, to: FixId) -> Self {
        let ids = from.min(to)..=from.max(to);
        let steps: Vec<&Step> = stack
            .steps
            .iter()
            .filter(|step| ids.contains(&step.fix.id))
            .collect();
        let changes = steps
            .iter()
            .map(|step| step.delta.iter().cloned().collect())
            .collect();
        Self {
            from,
            to,
            start: stack.before(*ids.start()),
            steps,
            changes,
        }
    }

    /// Repeats the change from `base` to `altered` in the version of the file that each fix
    /// leaves. The last fix leaves the file as it did, and so makes up the difference.
    fn alter_file(
        &mut self,
        path: &TreePath,
        base: Option<&Entry>,
        altered: Option<&Entry>,
    ) -> Result<()> {
        let mut original = self.start.get(path);
        let mut before = original.cloned();
        for (index, step) in self.steps.iter().enumerate() {
            if let Some(change) = step.delta.get(path) {
                original = change.after.as_ref();
            }
            let after = if index + 1 == self.steps.len() {
                original.cloned()
            } else {
                match graft(base, altered, original)? {
                    Graft::Done(file) => file,
                    Graft::Impossible => return Err(self.cannot_pass(path)),
                }
            };

            let changes = &mut self.changes[index];
            changes.retain(|change| change.path != *path);
            changes.push(Change {
                path: path.clone(),
                before,
                after: after.clone(),
            });
            before = after;
        }
        Ok(())
    }

    fn cannot_pass(&self, path: &TreePath) -> Diagnostic {
        let Self { from, to, .. } = self;
        Diagnostic::finding(format!(
            "a hunk of {path} cannot pass the fixes between {from} and {to}, which change the \
             same lines"
        ))
        .help("move their hunks first, or choose a nearer fix")
    }

    fn into_deltas(self) -> BTreeMap<FixId, Delta> {
        let ids = self.steps.iter().map(|step| step.fix.id);
        let deltas = self.changes.into_iter().map(Delta::from_iter);
        ids.zip(deltas).collect()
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
    let Some(mode) = onto.or(altered).map(|entry| entry.mode) else {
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
