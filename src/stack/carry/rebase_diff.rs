//! Brings what a diff or a whole-file copy did onto another tree, by merging it.

use super::rebased::RebasedFix;
use crate::diagnostic::Result;
use crate::model::verdict::Outcome;
use crate::patch::unified::{Patch, Strictness};
use crate::presence::LaterText;
use crate::stack::merge::{Conflict, ConflictKind, MergedDelta, Merger};
use crate::text::{diff, lines};
use crate::tree::{Change, Delta, Tree, content};

/// Brings `delta`, which `patch` or else a copy made on `was`, onto `onto`.
///
/// The merge decides the result. The patch tells whether the record still holds as written, and
/// gets a second chance where the merge conflicts.
pub fn rebase_diff(
    merger: &Merger,
    patch: Option<&Patch>,
    delta: &Delta,
    was: &Tree,
    onto: &Tree,
) -> Result<RebasedFix> {
    let merged = merger.merge(delta, was, onto)?;
    if merged.changes_nothing() && !delta.is_empty() {
        let outcome = if deleted_lines_have_moved(delta, onto)? {
            Outcome::Gone
        } else {
            Outcome::Absorbed
        };
        return Ok(RebasedFix::new(outcome, merged));
    }
    if all_files_are_gone(&merged) {
        return Ok(RebasedFix::new(Outcome::Gone, merged));
    }

    let Some(patch) = patch else {
        return Ok(RebasedFix::new(merged.outcome(), merged));
    };
    if merged.conflicts.is_empty() {
        let outcome = outcome_of_clean_merge(patch, &merged, onto);
        return Ok(RebasedFix::new(outcome, merged));
    }
    retry_as_written(patch, merged, was, onto)
}

/// Whether upstream deleted every file that is left for the fix to change.
fn all_files_are_gone(merged: &MergedDelta) -> bool {
    let is_gone = |conflict: &Conflict| conflict.kind == ConflictKind::DeletedUpstream;
    merged.delta.is_empty() && !merged.conflicts.is_empty() && merged.conflicts.iter().all(is_gone)
}

/// Tells `clean` and `moved` from `merged`, by whether the patch gives what the merge gave.
fn outcome_of_clean_merge(patch: &Patch, merged: &MergedDelta, onto: &Tree) -> Outcome {
    let renamed_back = with_old_names(onto, merged);
    let target = renamed_back.as_ref().unwrap_or(onto);
    let Ok(Ok(applied)) = patch.apply(target, Strictness::Strict) else {
        return Outcome::Merged;
    };

    let agrees = |change: &Change| {
        let by_merge = merged.delta.get(merged.renamed(&change.path));
        by_merge.is_some_and(|by_merge| by_merge.after == change.after)
    };
    if !applied.delta.iter().all(agrees) {
        Outcome::Merged
    } else if applied.moved || renamed_back.is_some() {
        Outcome::Moved
    } else {
        Outcome::Clean
    }
}

/// After a merge with conflicts, sees whether the patch applies anyway or is there already.
fn retry_as_written(
    patch: &Patch,
    merged: MergedDelta,
    was: &Tree,
    onto: &Tree,
) -> Result<RebasedFix> {
    let renamed_back = with_old_names(onto, &merged);
    let target = renamed_back.as_ref().unwrap_or(onto);

    // Where upstream has moved the code within its file, a merge sees a deletion. Where it has
    // other code in that place, whatever matches elsewhere is a look-alike.
    if !merged.conflicts.iter().all(Conflict::is_over_deleted_lines) {
        return Ok(RebasedFix::new(Outcome::Conflict, merged));
    }
    Ok(match patch.apply(target, Strictness::Strict) {
        Ok(Ok(applied))
            if renamed_back.is_none()
                && patch.is_unambiguous_on(was)?
                && patch.is_unambiguous_on(onto)? =>
        {
            RebasedFix::with_delta(Outcome::Moved, applied.delta)
        }
        // Looking applied shows nothing if the patch looked so on the old tree too.
        Ok(Err(rejection)) if rejection.is_present && !patch.seems_applied_to(was)? => {
            let mut absorbed = RebasedFix::empty(Outcome::Absorbed);
            absorbed.merged.renames = merged.renames;
            absorbed
        }
        _ => RebasedFix::new(Outcome::Conflict, merged),
    })
}

/// The tree with each renamed file also at the old path, which the patch names. None if there are
/// no renames.
fn with_old_names(onto: &Tree, merged: &MergedDelta) -> Option<Tree> {
    if merged.renames.is_empty() {
        return None;
    }
    let copies = merged
        .renames
        .iter()
        .map(|(old, new)| onto.change(old, onto.get(new).cloned()))
        .collect();
    Some(onto.with(&copies))
}

/// Whether the delta only deletes lines, and all of them stand elsewhere in their file. Upstream
/// has then moved the code, which merges just as if it had taken the fix.
fn deleted_lines_have_moved(delta: &Delta, onto: &Tree) -> Result<bool> {
    for change in delta {
        let before = content(change.before.as_ref())?;
        let after = content(change.after.as_ref())?;
        let upstream = content(onto.get(&change.path))?;
        let before = lines::split(&before);
        let after = lines::split(&after);
        let upstream = lines::split(&upstream);

        let later = LaterText::new(&before, &after, &upstream);
        let has_moved =
            |region: &diff::Region| region.new.is_empty() && later.has_old_lines(region);
        if before == after || !diff::regions(&before, &after).iter().all(has_moved) {
            return Ok(false);
        }
    }
    Ok(true)
}
