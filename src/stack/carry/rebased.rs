//! What becomes of one fix on a tree other than the one that it was applied to.

use crate::diagnostic::Diagnostic;
use crate::model::fix::Part;
use crate::model::verdict::Outcome;
use crate::stack::merge::{Conflict, ConflictKind, MergedDelta};
use crate::stack::step::Step;
use crate::tree::{Delta, Tree, TreePath};

/// One fix on another tree, judged alone: it knows nothing of earlier fixes that failed there.
#[derive(Clone)]
pub struct RebasedFix {
    pub outcome: Outcome,
    pub merged: MergedDelta,
    /// Why the fix needs a person.
    pub problems: Vec<Diagnostic>,
    /// Whether `merged` has what a decision adds to the fix.
    pub has_addition: bool,
}

impl RebasedFix {
    pub(super) fn new(outcome: Outcome, merged: MergedDelta) -> Self {
        Self {
            outcome,
            merged,
            problems: Vec::new(),
            has_addition: false,
        }
    }

    /// A fix that makes this change, with no merge and no conflict.
    pub(super) fn with_delta(outcome: Outcome, delta: Delta) -> Self {
        let merged = MergedDelta {
            delta,
            ..MergedDelta::default()
        };
        Self::new(outcome, merged)
    }

    /// A fix that changes nothing.
    pub(super) fn empty(outcome: Outcome) -> Self {
        Self::new(outcome, MergedDelta::default())
    }

    /// A fix that was tried on `onto` as written, for lack of an earlier result to merge from.
    pub(super) fn as_written(step: Step, onto: &Tree) -> Self {
        let mut rebased = Self::with_delta(step.outcome, step.delta);
        if step.outcome != Outcome::Absorbed {
            for problem in step.problems {
                rebased.mark_failed(&problem.path, onto);
                rebased.problems.push(problem.diagnostic);
            }
        }
        rebased
    }

    /// The same as `as_written`, and the user gets those hunks of a diff applied that fit.
    pub(super) fn in_part(step: Step, onto: &Tree) -> Self {
        let (Outcome::Conflict, [Part::Diff { patch, .. }]) = (step.outcome, &step.fix.parts[..])
        else {
            return Self::as_written(step, onto);
        };
        let delta = patch.fitting_change(onto);
        Self::as_written(Step { delta, ..step }, onto)
    }

    /// Asks a person to look at a fix that applies.
    pub(super) fn review(&mut self, message: String) {
        self.outcome = self.outcome.max(Outcome::Review);
        self.problems.push(Diagnostic::finding(message));
    }

    /// Stops a fix at a file that merges without markers.
    pub(super) fn conflict(&mut self, path: &TreePath, onto: &Tree, message: String) {
        self.outcome = Outcome::Conflict;
        self.problems.push(Diagnostic::finding(message));
        self.mark_failed(path, onto);
    }

    /// Makes sure that the file counts as in conflict, even where its text would merge.
    pub(super) fn mark_failed(&mut self, path: &TreePath, onto: &Tree) {
        let merged = &mut self.merged;
        if merged.conflict_paths().any(|other| other == path) {
            return;
        }

        let upstream = onto.get(path).cloned();
        let local = match merged.delta.get(path) {
            Some(change) => change.after.clone(),
            None => upstream.clone(),
        };
        merged.delta = merged.delta.filtered(|other| other != path);
        merged.conflicts.push(Conflict {
            path: path.clone(),
            origin: path.clone(),
            kind: ConflictKind::Patch,
            base: None,
            upstream,
            local,
            text: None,
        });
    }
}
