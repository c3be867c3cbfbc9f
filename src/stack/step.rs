//! One fix applied, as written, to one tree.

use std::borrow::Cow;
use std::sync::Arc;

use super::part::{AppliedPart, ApplyFailureKind, PartResult, apply_part};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::{Fix, Part};
use crate::model::verdict::Outcome;
use crate::patch::FileProblem;
use crate::patch::unified::Strictness;
use crate::tree::{Delta, Digest, Tree, TreePath};

/// What one fix did to a tree, or why it does not apply.
#[derive(Clone)]
pub struct Step {
    pub fix: Arc<Fix>,
    pub outcome: Outcome,
    /// The change, which is empty if there are problems: a fix applies whole or not at all.
    pub delta: Delta,
    /// What each of the fix's parts did. Like `delta`, it is empty if there are problems.
    pub parts: Vec<AppliedPart>,
    pub problems: Vec<FileProblem>,
}

impl Step {
    /// Tries each part of the fix on the result of those before it.
    pub fn new(fix: &Arc<Fix>, tree: &Tree) -> Result<Self> {
        Self::with_strictness(fix, tree, Strictness::Strict)
    }

    /// A digest of what each part takes out, as the lock lists them.
    pub fn removes(&self) -> Vec<Digest> {
        let removed = self.parts.iter().filter_map(|part| part.removed.as_ref());
        removed.map(|removed| removed.digest.clone()).collect()
    }

    /// The same as `new`, by other rules than the usual ones.
    pub fn with_strictness(fix: &Arc<Fix>, tree: &Tree, strictness: Strictness) -> Result<Self> {
        let mut step = Self::empty(fix, Outcome::Clean);
        let mut tree = Cow::Borrowed(tree);
        let mut is_already_applied = true;
        for (index, part) in fix.parts.iter().enumerate() {
            // After one edit of a file has failed, the later ones would only add noise.
            if let Part::Edit(edit) = part
                && !is_already_applied
                && step.has_problem_in(&edit.file)
            {
                continue;
            }

            match apply_part(part, &tree, strictness)
                .map_err(|error| about_part(error, fix, index))?
            {
                PartResult::Applied(applied) => {
                    is_already_applied &= applied.delta.is_empty();
                    // Most fixes have one part, and so never copy the tree.
                    if index + 1 < fix.parts.len() {
                        tree.to_mut().apply(&applied.delta);
                    }
                    step.parts.push(applied);
                }
                PartResult::Failed(failure) => {
                    is_already_applied &= failure.kind == ApplyFailureKind::AlreadyApplied;
                    for FileProblem { path, diagnostic } in failure.problems {
                        let diagnostic = about_part(diagnostic, fix, index);
                        step.problems.push(FileProblem { path, diagnostic });
                    }
                }
            }
        }

        if step.problems.is_empty() {
            Ok(Self::applied(fix, step.parts))
        } else if is_already_applied {
            Ok(Self::failed(fix, Outcome::Absorbed, step.problems))
        } else {
            Ok(Self::failed(fix, Outcome::Conflict, step.problems))
        }
    }

    /// A step that changes nothing.
    pub fn empty(fix: &Arc<Fix>, outcome: Outcome) -> Self {
        Self {
            fix: fix.clone(),
            outcome,
            delta: Delta::default(),
            parts: Vec::new(),
            problems: Vec::new(),
        }
    }

    /// The step of a fix that cannot be judged until `cause` applies.
    pub fn blocked(fix: &Arc<Fix>, cause: &Fix) -> Self {
        let mut problems = Vec::new();
        if let Some(&path) = fix.paths().first() {
            problems.push(FileProblem {
                path: path.clone(),
                diagnostic: Diagnostic::finding(format!("{fix} waits on {cause}"))
                    .in_file(&fix.document.file),
            });
        }
        Self::failed(fix, Outcome::Blocked, problems)
    }

    pub(super) fn applied(fix: &Arc<Fix>, parts: Vec<AppliedPart>) -> Self {
        let outcome = if fix.is_retired() {
            Outcome::Retired
        } else if parts.iter().any(|part| part.moved) {
            Outcome::Moved
        } else {
            Outcome::Clean
        };
        let delta = match &parts[..] {
            [only] => only.delta.clone(),
            _ => parts.iter().flat_map(|part| &part.delta).cloned().collect(),
        };
        Self {
            fix: fix.clone(),
            outcome,
            delta,
            parts,
            problems: Vec::new(),
        }
    }

    fn failed(fix: &Arc<Fix>, outcome: Outcome, problems: Vec<FileProblem>) -> Self {
        Self {
            problems,
            ..Self::empty(fix, outcome)
        }
    }

    fn has_problem_in(&self, path: &TreePath) -> bool {
        self.problems.iter().any(|problem| problem.path == *path)
    }
}

/// Whether a tree has the very code that the fix was written to change.
pub fn is_missing_from(fix: &Arc<Fix>, tree: &Tree) -> bool {
    Step::new(fix, tree).is_ok_and(|step| step.problems.is_empty() && !step.delta.is_empty())
}

/// Names the fix in a diagnostic, and points to the part at `index` unless it has a place already.
pub(super) fn about_part(diagnostic: Diagnostic, fix: &Fix, index: usize) -> Diagnostic {
    diagnostic.or_at(|| fix.place_of_part(index)).about(fix)
}
