//! What becomes of one fix on a tree other than the one that it was applied to.

use std::cell::LazyCell;

use super::merge::{Conflict, ConflictKind, MergedDelta, Merger};
use super::rename;
use super::step::{AppliedPart, Misfit, Step, apply_edit};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::Part;
use crate::model::verdict::Outcome;
use crate::patch::anchored::{Edit, Operation};
use crate::patch::unified::{self, Patch, Strictness};
use crate::text::encoding;
use crate::text::{diff, lines};
use crate::tree::{Change, Delta, Tree, TreePath, content};

#[derive(Clone)]
pub struct Transfer {
    pub outcome: Outcome,
    pub merged: MergedDelta,
    /// Why it needs a person.
    pub problems: Vec<Diagnostic>,
}

impl Transfer {
    pub fn new(outcome: Outcome, merged: MergedDelta) -> Self {
        Self {
            outcome,
            merged,
            problems: Vec::new(),
        }
    }

    pub fn plain(outcome: Outcome, delta: Delta) -> Self {
        Self::new(
            outcome,
            MergedDelta {
                delta,
                ..MergedDelta::default()
            },
        )
    }

    /// A fix applied as written, with nothing to merge from.
    pub fn as_written(step: Step, onto: &Tree) -> Self {
        let mut transfer = Self::plain(step.outcome, step.delta);
        for (path, problem) in step
            .problems
            .into_iter()
            .filter(|_| step.outcome != Outcome::Absorbed)
        {
            transfer.mark_failed(&path, onto);
            transfer.problems.push(problem);
        }
        transfer
    }

    /// Makes sure that the file counts as in conflict, even where the text would merge.
    fn mark_failed(&mut self, path: &TreePath, onto: &Tree) {
        if self
            .merged
            .conflicts
            .iter()
            .all(|conflict| conflict.path != *path)
        {
            let upstream = onto.get(path).cloned();
            let local = self
                .merged
                .delta
                .get(path)
                .map_or(upstream.clone(), |change| change.after.clone());
            self.merged.delta = self.merged.delta.filtered(|other| other != path);
            let (path, origin) = (path.clone(), path.clone());
            self.merged.conflicts.push(Conflict {
                path,
                origin,
                kind: ConflictKind::Patch,
                upstream,
                local,
                text: None,
            });
        }
    }
}

/// Brings `step`, which was applied to `was`, onto `onto`.
pub fn transfer(merger: &Merger, step: &Step, was: &Tree, onto: &Tree) -> Result<Transfer> {
    if !step.problems.is_empty() {
        return Ok(Transfer::as_written(Step::new(&step.fix, onto)?, onto));
    }
    if step
        .fix
        .paths()
        .iter()
        .all(|path| was.get(path) == onto.get(path))
        && onto.check_room_for(&step.delta).is_ok()
    {
        return Ok(Transfer::plain(step.outcome, step.delta.clone()));
    }
    match &step.fix.parts[..] {
        [Part::Diff { patch, .. }] => transfer_diff(merger, Some(patch), &step.delta, was, onto),
        _ => transfer_parts(merger, step, was, onto),
    }
}

/// The merge decides the result. The patch, if there is one, only tells whether it still holds as written.
fn transfer_diff(
    merger: &Merger,
    patch: Option<&Patch>,
    delta: &Delta,
    was: &Tree,
    onto: &Tree,
) -> Result<Transfer> {
    let merged = merger.merge(delta, was, onto)?;
    let is_clean = merged.conflicts.is_empty();
    if is_clean && merged.delta.is_empty() && !delta.is_empty() {
        return Ok(Transfer::new(
            if lives_on(delta, onto)? {
                Outcome::Gone
            } else {
                Outcome::Absorbed
            },
            merged,
        ));
    }
    if !is_clean
        && merged.delta.is_empty()
        && merged
            .conflicts
            .iter()
            .all(|conflict| conflict.kind == ConflictKind::DeletedUpstream)
    {
        return Ok(Transfer::new(Outcome::Gone, merged));
    }
    let Some(patch) = patch else {
        return Ok(Transfer::new(merged.outcome(), merged));
    };
    let renamed_back = (!merged.renames.is_empty()).then(|| {
        onto.with(
            &merged
                .renames
                .iter()
                .map(|(old, new)| onto.change(old, onto.get(new).cloned()))
                .collect(),
        )
    });
    let target = renamed_back.as_ref().unwrap_or(onto);
    let outcome = match patch.apply(target, Strictness::Strict).ok() {
        Some(Ok(applied)) if is_clean => {
            let agrees = |change: &Change| {
                let path = merged.renames.get(&change.path).unwrap_or(&change.path);
                merged
                    .delta
                    .get(path)
                    .is_some_and(|own| own.after == change.after)
            };
            match applied.delta.iter().all(agrees) {
                false => Outcome::Merged,
                true if applied.moved || renamed_back.is_some() => Outcome::Moved,
                true => Outcome::Clean,
            }
        }
        // Upstream moved the code within its file, which a merge sees as a deletion.
        Some(Ok(applied))
            if renamed_back.is_none()
                && merged.conflicts.iter().all(Conflict::is_over_deleted_lines)
                && patch.is_unambiguous_on(was)?
                && patch.is_unambiguous_on(onto)? =>
        {
            return Ok(Transfer::plain(Outcome::Moved, applied.delta));
        }
        Some(Err(rejection))
            if rejection.is_present && !is_clean && !patch.seems_applied_to(was)? =>
        {
            return Ok(Transfer::plain(Outcome::Absorbed, Delta::default()));
        }
        _ if is_clean => Outcome::Merged,
        _ => Outcome::Conflict,
    };
    Ok(Transfer::new(outcome, merged))
}

/// Whether the delta only deletes lines, and all of them stand elsewhere in their file: moved, not taken.
fn lives_on(delta: &Delta, onto: &Tree) -> Result<bool> {
    for change in delta {
        let texts = [
            content(change.before.as_ref())?,
            content(change.after.as_ref())?,
            content(onto.get(&change.path))?,
        ];
        let [before, after, found] = texts.each_ref().map(|text| lines::split(text));
        let times = |text: &[&[u8]], line: &[u8]| text.iter().filter(|own| **own == line).count();
        let has_moved = |region: &diff::Region| {
            region.new.is_empty()
                && before[region.old.clone()]
                    .iter()
                    .all(|line| times(&found, line) >= times(&before, line))
        };
        if before == after || !diff::regions(&before, &after).iter().all(has_moved) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// How the parts of one fix fared.
#[derive(Default)]
struct Tally {
    applied: usize,
    /// Upstream has their result.
    present: usize,
    /// Deletions whose target is gone, which alone shows nothing.
    vanished: usize,
    missing: usize,
    broken: usize,
    failed_files: Vec<TreePath>,
}

fn transfer_parts(
    merger: &Merger,
    step: &Step,
    old_tree: &Tree,
    new_tree: &Tree,
) -> Result<Transfer> {
    let whole = merger.merge(&step.delta, old_tree, new_tree)?;
    let leaves_a_mark = step
        .fix
        .parts
        .iter()
        .any(|part| !matches!(part, Part::Edit(edit) if !edit.adds()));
    let only_includes = step
        .fix
        .parts
        .iter()
        .all(|part| matches!(part, Part::Edit(edit) if edit.operation == Operation::Include));
    if whole.conflicts.is_empty()
        && whole.delta.is_empty()
        && !step.delta.is_empty()
        && (leaves_a_mark || only_includes)
    {
        return Ok(Transfer::new(Outcome::Absorbed, whole));
    }
    let upstream_change = LazyCell::new(|| old_tree.diff(new_tree));
    let (mut was, mut onto) = (old_tree.clone(), new_tree.clone());
    let mut result = Transfer::plain(Outcome::Clean, Delta::default());
    let mut tally = Tally::default();
    for (index, (part, old)) in step.fix.parts.iter().zip(&step.parts).enumerate() {
        let explain = |problem: Diagnostic| {
            problem
                .or_at(|| step.fix.place_of_part(index))
                .about(&step.fix)
        };
        let delta = if let Part::Edit(edit) = part {
            if onto.get(&edit.file).is_none() && !result.merged.renames.contains_key(&edit.file) {
                result.merged.renames.extend(
                    rename::successor(&upstream_change, &edit.file)?
                        .map(|new| (edit.file.clone(), new)),
                );
            }
            let path = result
                .merged
                .renames
                .get(&edit.file)
                .unwrap_or(&edit.file)
                .clone();
            match apply_edit(edit, &path, &onto).map_err(explain)? {
                Ok(new) => {
                    tally.applied += usize::from(edit.operation != Operation::Include);
                    let review = review(old, &new, &path);
                    let moved = if new.lines == old.lines && path == edit.file {
                        Outcome::Clean
                    } else {
                        Outcome::Moved
                    };
                    result.outcome = result.outcome.max(if review.is_some() {
                        Outcome::Review
                    } else {
                        moved
                    });
                    result.problems.extend(review.map(explain));
                    new.delta
                }
                Err((misfit, problems)) => {
                    match misfit {
                        Misfit::Present => tally.present += 1,
                        Misfit::Missing if has_result(edit, old, &onto, &path)? => {
                            tally.present += 1
                        }
                        Misfit::Missing if !edit.adds() => tally.vanished += 1,
                        Misfit::Missing => tally.missing += 1,
                        Misfit::Other => tally.broken += 1,
                    }
                    result
                        .problems
                        .extend(problems.into_iter().map(|(_, problem)| explain(problem)));
                    tally.failed_files.push(path);
                    Delta::default()
                }
            }
        } else {
            let patch = if let Part::Diff { patch, .. } = part {
                Some(patch)
            } else {
                None
            };
            let moved = transfer_diff(merger, patch, &old.delta, &was, &onto)?;
            let only_creates = old.delta.iter().all(|change| change.before.is_none());
            match moved.outcome {
                Outcome::Absorbed => tally.present += 1,
                Outcome::Gone => tally.missing += 1,
                Outcome::Conflict => tally.broken += 1,
                // A new file of our own would apply anywhere, so it does not show that the fix still has a target.
                _ => tally.applied += usize::from(!only_creates),
            }
            if !moved.outcome.needs_a_person() {
                result.outcome = result.outcome.max(if moved.outcome == Outcome::Absorbed {
                    Outcome::Merged
                } else {
                    moved.outcome
                });
            }
            tally.failed_files.extend(
                moved
                    .merged
                    .conflicts
                    .iter()
                    .map(|conflict| conflict.path.clone()),
            );
            result.merged.renames.extend(moved.merged.renames);
            moved.merged.delta
        };
        was.apply(&old.delta);
        onto.apply(&delta);
    }
    result.merged.delta = new_tree.diff(&onto);
    Ok(conclude(result, &tally, whole, new_tree))
}

fn conclude(mut result: Transfer, tally: &Tally, whole: MergedDelta, onto: &Tree) -> Transfer {
    if tally.present > 0 && tally.missing + tally.broken == 0 && result.merged.delta.is_empty() {
        return Transfer::plain(Outcome::Absorbed, Delta::default());
    }
    if tally.failed_files.is_empty() {
        return result;
    }
    if tally.missing + tally.broken + tally.vanished == 0 && result.outcome != Outcome::Review {
        // Upstream has taken some of the edits, and the others still apply.
        return Transfer::new(Outcome::Merged, result.merged);
    }
    result.outcome = if tally.applied + tally.present + tally.broken == 0 {
        Outcome::Gone
    } else {
        Outcome::Conflict
    };
    // Where the edits failed, the merge of their old result is the best place to start from.
    let failed = |path: &TreePath| tally.failed_files.contains(path);
    let kept = result.merged.delta.filtered(|path| !failed(path));
    result.merged.delta = kept
        .iter()
        .chain(&whole.delta.filtered(failed))
        .cloned()
        .collect();
    result.merged.conflicts = whole
        .conflicts
        .into_iter()
        .filter(|conflict| failed(&conflict.path))
        .collect();
    tally
        .failed_files
        .iter()
        .for_each(|path| result.mark_failed(path, onto));
    result
}

/// Whether upstream's file has what the edit made of the old one.
fn has_result(edit: &Edit, old: &AppliedPart, onto: &Tree, path: &TreePath) -> Result<bool> {
    let Some(change) = old.delta.get(&edit.file).filter(|_| edit.adds()) else {
        return Ok(false);
    };
    edit.is_traced_in(
        &content(onto.get(path))?,
        &content(change.before.as_ref())?,
        &content(change.after.as_ref())?,
    )
}

fn review(old: &AppliedPart, new: &AppliedPart, path: &TreePath) -> Option<Diagnostic> {
    let (old, new) = old
        .removed
        .as_ref()
        .zip(new.removed.as_ref())
        .filter(|(old, new)| old.digest != new.digest)?;
    let change = encoding::lossy(&unified::write_hunks(&old.text, &new.text)).into_owned();
    let shown = change
        .lines()
        .map(|line| if line.starts_with("@@") { "..." } else { line }.to_owned());
    Some(
        Diagnostic::finding(format!(
            "upstream changed code in {path} that this edit removes"
        ))
        .notes(shown),
    )
}
