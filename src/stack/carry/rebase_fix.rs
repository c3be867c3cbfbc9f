//! Brings one fix onto another tree, in the way that suits its kind of patch.

use std::cell::LazyCell;

use super::added_twice;
use super::rebase_diff::rebase_diff;
use super::rebase_parts::rebase_parts;
use super::rebased::RebasedFix;
use super::same_function;
use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::model::FixId;
use crate::model::fix::Part;
use crate::stack::merge::Merger;
use crate::stack::merge::folder_rename::lost_folder;
use crate::stack::step::Step;
use crate::tree::{Delta, Entry, Tree, TreePath, Version};

/// The same as `rebase_fix`, and checks that the fix has not landed in a look-alike of its code
/// that is new in `onto`.
pub fn rebase_onto_new_code(
    merger: &Merger,
    step: &Step,
    was: &Tree,
    onto: &Tree,
) -> Result<RebasedFix> {
    RebaseCache::default().onto_new_code(merger, step, was, onto)
}

/// A fix, and the versions of its files on a tree.
type RebaseKey = (FixId, Vec<Option<Version>>);

/// Remembers what became of the fixes of one stack. From one commit to the next, most fixes find
/// their files as they were.
#[derive(Default)]
pub struct RebaseCache {
    known: Memo<RebaseKey, RebasedFix>,
}

impl RebaseCache {
    /// The same as `rebase_onto_new_code`.
    pub fn onto_new_code(
        &self,
        merger: &Merger,
        step: &Step,
        was: &Tree,
        onto: &Tree,
    ) -> Result<RebasedFix> {
        let key = rebase_key(step, was, onto);
        if let Some(known) = self.get(key.as_ref()) {
            return Ok(known);
        }

        let mut rebased = rebase_fix(merger, step, was, onto)?;
        let upstream_change = LazyCell::new(|| was.diff(onto));
        same_function::check(
            &mut rebased,
            &step.delta,
            &upstream_change,
            onto,
            &merger.analyses,
        )?;

        added_twice::check(&mut rebased, &step.delta, onto)?;

        let has_read_other_files = LazyCell::get(&upstream_change).is_some();
        Ok(self.insert(key.filter(|_| !has_read_other_files), rebased))
    }

    /// The same as `rebase_fix`. One cache must not serve both kinds of question.
    pub fn rebase(
        &self,
        merger: &Merger,
        step: &Step,
        was: &Tree,
        onto: &Tree,
    ) -> Result<RebasedFix> {
        let key = rebase_key(step, was, onto);
        match self.get(key.as_ref()) {
            Some(known) => Ok(known),
            None => Ok(self.insert(key, rebase_fix(merger, step, was, onto)?)),
        }
    }

    fn get(&self, key: Option<&RebaseKey>) -> Option<RebasedFix> {
        self.known.get(key?)
    }

    fn insert(&self, key: Option<RebaseKey>, rebased: RebasedFix) -> RebasedFix {
        match key {
            Some(key) => self.known.keep(key, rebased),
            None => rebased,
        }
    }
}

/// None if there is nothing to save, or if other files bear on the result, as after a rename.
fn rebase_key(step: &Step, was: &Tree, onto: &Tree) -> Option<RebaseKey> {
    let paths = step.fix.paths();
    let has_gone = |path: &&TreePath| was.get(path).is_some() && onto.get(path).is_none();
    if is_untouched(step, was, onto) || paths.iter().any(has_gone) || !has_room(step, was, onto) {
        return None;
    }
    let versions = paths.iter().map(|path| onto.get(path).map(Entry::version));
    Some((step.fix.id, versions.collect()))
}

fn is_untouched(step: &Step, was: &Tree, onto: &Tree) -> bool {
    step.fix
        .paths()
        .iter()
        .all(|path| was.get(path) == onto.get(path))
}

/// Whether the files that a step adds or deletes have the same folders around them on both trees.
fn has_room(step: &Step, was: &Tree, onto: &Tree) -> bool {
    !may_meet_a_renamed_folder(&step.delta, was, onto) && onto.check_room_for(&step.delta).is_ok()
}

/// Brings `step`, which was applied to `was`, onto `onto`.
pub fn rebase_fix(merger: &Merger, step: &Step, was: &Tree, onto: &Tree) -> Result<RebasedFix> {
    // A fix that did not apply has no result to merge.
    if !step.problems.is_empty() {
        return Ok(RebasedFix::as_written(Step::new(&step.fix, onto)?, onto));
    }

    if is_untouched(step, was, onto) && has_room(step, was, onto) {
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
