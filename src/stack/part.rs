//! Applies one part of a fix: a diff, a whole-file copy or an anchored edit.

use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::Part;
use crate::patch::FileProblem;
use crate::patch::anchored::{Attempt, Edit, EditOperation, Removed};
use crate::patch::unified::{Patch, Strictness};
use crate::tree::{Delta, Entry, Mode, Tree, TreePath, sha256};

/// Whether a part applied, and with what result.
pub enum PartResult {
    Applied(AppliedPart),
    Failed(ApplyFailure),
}

/// What one part did to the tree.
#[derive(Clone, Default)]
pub struct AppliedPart {
    pub delta: Delta,
    /// The code that an edit or a copy took out.
    pub removed: Option<Removed>,
    /// The lines at which an edit matched.
    pub lines: Vec<usize>,
    /// Whether a hunk of a diff applied elsewhere than at its stated line.
    pub moved: bool,
}

/// Why a part does not apply.
pub struct ApplyFailure {
    pub kind: ApplyFailureKind,
    pub problems: Vec<FileProblem>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ApplyFailureKind {
    /// The tree already has the part's result.
    AlreadyApplied,
    /// The file or the code that an edit names is not there.
    TargetMissing,
    /// A hunk does not fit, or an edit matches the wrong number of times or is refused.
    Mismatch,
}

pub fn apply_part(part: &Part, tree: &Tree, strictness: Strictness) -> Result<PartResult> {
    match part {
        Part::Diff { patch, .. } => apply_diff(patch, tree, strictness),
        Part::Copy { to, entry, .. } => apply_copy(entry, to, tree),
        Part::Edit(edit) if strictness == Strictness::Format1 => {
            apply_edit(&edit.unchecked(), &edit.file, tree)
        }
        Part::Edit(edit) => apply_edit(edit, &edit.file, tree),
    }
}

pub(super) fn apply_diff(patch: &Patch, tree: &Tree, strictness: Strictness) -> Result<PartResult> {
    match patch.apply(tree, strictness)? {
        Ok(applied) => Ok(PartResult::Applied(AppliedPart {
            delta: applied.delta,
            moved: applied.moved,
            ..AppliedPart::default()
        })),
        Err(rejection) => {
            let kind = if rejection.is_present {
                ApplyFailureKind::AlreadyApplied
            } else {
                ApplyFailureKind::Mismatch
            };
            let problems = rejection.problems;
            Ok(PartResult::Failed(ApplyFailure { kind, problems }))
        }
    }
}

/// Puts a whole file at `path`.
pub fn apply_copy(copy: &Entry, path: &TreePath, tree: &Tree) -> Result<PartResult> {
    let old = tree.get(path);
    let mut new = copy.clone();
    // A copy says what is in the file; an executable stays one.
    if old.is_some_and(|old| old.mode == Mode::Executable) {
        new.mode = Mode::Executable;
    }

    let delta = Delta::from_iter([tree.change(path, Some(new))]);
    tree.check_room_for(&delta)?;
    if delta.is_empty() {
        return Ok(already_applied(path, "copy"));
    }

    let removed = old.map(|old| Removed {
        digest: sha256(old.blob.id().0),
        text: Vec::new(),
    });
    Ok(PartResult::Applied(AppliedPart {
        delta,
        removed,
        ..AppliedPart::default()
    }))
}

/// Applies an edit to the file at `path`, which differs from the edit's own after a rename.
pub fn apply_edit(edit: &Edit, path: &TreePath, tree: &Tree) -> Result<PartResult> {
    let Some(entry) = tree.get(path).filter(|entry| entry.mode != Mode::Link) else {
        let problem = Diagnostic::finding(format!("the tree has no regular file {path}"))
            .help("check the path, and that the layer or fix that adds the file comes first");
        return Ok(failed(ApplyFailureKind::TargetMissing, path, problem));
    };

    Ok(match edit.attempt(path, &entry.blob.bytes()?)? {
        Attempt::Applied {
            text,
            removed,
            lines,
        } => {
            let delta = Delta::from_iter([tree.change(path, Some(Entry::new(entry.mode, text)))]);
            if delta.is_empty() {
                return Ok(already_applied(path, edit.operation.key()));
            }
            PartResult::Applied(AppliedPart {
                delta,
                removed,
                lines,
                moved: false,
            })
        }
        // Two fixes may both need a header.
        Attempt::Done if edit.operation == EditOperation::Include => {
            PartResult::Applied(AppliedPart::default())
        }
        Attempt::Done => already_applied(path, edit.operation.key()),
        Attempt::Missing(problem) => failed(ApplyFailureKind::TargetMissing, path, problem),
        Attempt::Miscounted(problem) | Attempt::Refused(problem) => {
            failed(ApplyFailureKind::Mismatch, path, problem)
        }
    })
}

fn failed(kind: ApplyFailureKind, path: &TreePath, diagnostic: Diagnostic) -> PartResult {
    let problems = vec![FileProblem {
        path: path.clone(),
        diagnostic,
    }];
    PartResult::Failed(ApplyFailure { kind, problems })
}

fn already_applied(path: &TreePath, operation: &str) -> PartResult {
    let message = format!("the result of this `{operation}` is already in {path}");
    let problem = Diagnostic::finding(message).help("take the edit out, or retire the fix");
    failed(ApplyFailureKind::AlreadyApplied, path, problem)
}
