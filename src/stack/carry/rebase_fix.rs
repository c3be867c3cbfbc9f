//! Brings one fix onto another tree, in the way that suits its kind of patch.

use super::rebase_diff::rebase_diff;
use super::rebase_parts::rebase_parts;
use super::rebased::RebasedFix;
use super::same_function;
use crate::diagnostic::Result;
use crate::model::fix::Part;
use crate::stack::merge::Merger;
use crate::stack::merge::folder_rename::lost_folder;
use crate::stack::step::Step;
use crate::tree::{Delta, Tree, TreePath};

/// The same as `rebase_fix`, and checks that the fix has not landed in a look-alike of its code
/// that is new in `onto`.
pub fn rebase_onto_new_code(
    merger: &Merger,
    step: &Step,
    was: &Tree,
    onto: &Tree,
) -> Result<RebasedFix> {
    let mut rebased = rebase_fix(merger, step, was, onto)?;
    same_function::check(&mut rebased, &step.delta, was, onto, &merger.analyses)?;
    Ok(rebased)
}

/// Brings `step`, which was applied to `was`, onto `onto`.
pub fn rebase_fix(merger: &Merger, step: &Step, was: &Tree, onto: &Tree) -> Result<RebasedFix> {
    // A fix that did not apply has no result to merge.
    if !step.problems.is_empty() {
        return Ok(RebasedFix::as_written(Step::new(&step.fix, onto)?, onto));
    }

    let paths = step.fix.paths();
    let is_untouched = paths.iter().all(|path| was.get(path) == onto.get(path));
    if is_untouched
        && !may_meet_a_renamed_folder(&step.delta, was, onto)
        && onto.check_room_for(&step.delta).is_ok()
    {
        return Ok(RebasedFix::with_delta(step.outcome, step.delta.clone()));
    }

    match &step.fix.parts[..] {
        [Part::Diff { patch, .. }] => rebase_diff(merger, Some(patch), &step.delta, was, onto),
        _ => rebase_parts(merger, step, was, onto),
    }
}

/// Whether one side may have added a file to a folder that the other has renamed.
pub fn may_meet_a_renamed_folder(delta: &Delta, was: &Tree, onto: &Tree) -> bool {
    delta
        .iter()
        .any(|change| match (&change.before, &change.after) {
            (None, _) => lost_folder(&change.path, was, onto).is_some(),
            (_, None) => has_gained_a_neighbour(&change.path, was, onto),
            _ => false,
        })
}

/// Whether `onto` has a new file under the top folder of `path`.
fn has_gained_a_neighbour(path: &TreePath, was: &Tree, onto: &Tree) -> bool {
    let Some(folder) = path.folders().next() else {
        return false;
    };
    onto.files_in(folder).any(|other| was.get(other).is_none())
}
