//! One fix applied, as written, to one tree.

use std::borrow::Cow;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::{Fix, Part};
use crate::model::verdict::Outcome;
use crate::patch::anchored::{Attempt, Edit, Operation, Removed};
use crate::patch::unified::Strictness;
use crate::tree::{Delta, Entry, Mode, Tree, TreePath, sha256};

#[derive(Clone)]
pub struct Step {
    pub fix: Arc<Fix>,
    pub outcome: Outcome,
    /// Empty if there are problems: a fix applies whole or not at all.
    pub delta: Delta,
    pub parts: Vec<AppliedPart>,
    pub problems: Vec<(TreePath, Diagnostic)>,
}

#[derive(Clone, Default)]
pub struct AppliedPart {
    pub delta: Delta,
    pub removed: Option<Removed>,
    /// The lines at which an edit matched.
    pub lines: Vec<usize>,
    pub moved: bool,
}

pub enum Misfit {
    Present,
    Missing,
    Other,
}

pub type Tried = std::result::Result<AppliedPart, (Misfit, Vec<(TreePath, Diagnostic)>)>;

impl Step {
    pub fn new(fix: &Arc<Fix>, tree: &Tree) -> Result<Self> {
        let mut step = Self::empty(
            fix,
            if fix.is_retired() {
                Outcome::Retired
            } else {
                Outcome::Clean
            },
        );
        let mut tree = Cow::Borrowed(tree);
        let mut is_present = true;
        for (index, part) in fix.parts.iter().enumerate() {
            let explain =
                |problem: Diagnostic| problem.or_at(|| fix.place_of_part(index)).about(fix);
            // After one edit of a file has failed, the later ones would only add noise.
            if matches!(part, Part::Edit(edit) if !is_present && step.problems.iter().any(|(path, _)| *path == edit.file))
            {
                continue;
            }
            match apply_part(part, &tree).map_err(explain)? {
                Ok(applied) => {
                    is_present &= applied.delta.is_empty();
                    if index + 1 < fix.parts.len() {
                        tree.to_mut().apply(&applied.delta);
                    }
                    step.parts.push(applied);
                }
                Err((misfit, problems)) => {
                    is_present &= matches!(misfit, Misfit::Present);
                    step.problems.extend(
                        problems
                            .into_iter()
                            .map(|(path, problem)| (path, explain(problem))),
                    );
                }
            }
        }
        if !step.problems.is_empty() {
            step.outcome = if is_present {
                Outcome::Absorbed
            } else {
                Outcome::Conflict
            };
            step.parts.clear();
        } else if step.parts.iter().any(|part| part.moved) {
            step.outcome = Outcome::Moved;
        }
        step.delta = step
            .parts
            .iter()
            .flat_map(|part| part.delta.iter().cloned())
            .collect();
        Ok(step)
    }

    pub fn empty(fix: &Arc<Fix>, outcome: Outcome) -> Self {
        Self {
            fix: fix.clone(),
            outcome,
            delta: Delta::default(),
            parts: Vec::new(),
            problems: Vec::new(),
        }
    }

    pub fn blocked(fix: &Arc<Fix>, cause: &Fix) -> Self {
        let problem =
            Diagnostic::finding(format!("{fix} waits on {cause}")).in_file(&fix.document.file);
        let problems = fix
            .paths()
            .first()
            .map(|path| ((*path).clone(), problem))
            .into_iter()
            .collect();
        Self {
            problems,
            ..Self::empty(fix, Outcome::Blocked)
        }
    }
}

pub fn apply_part(part: &Part, tree: &Tree) -> Result<Tried> {
    match part {
        Part::Diff { patch, .. } => Ok(match patch.apply(tree, Strictness::Strict)? {
            Ok(applied) => Ok(AppliedPart {
                delta: applied.delta,
                moved: applied.moved,
                ..AppliedPart::default()
            }),
            Err(rejection) => Err((
                if rejection.is_present {
                    Misfit::Present
                } else {
                    Misfit::Other
                },
                rejection.problems,
            )),
        }),
        Part::Copy { to, entry, .. } => {
            let old = tree.get(to);
            // A whole-file copy says what is in the file; an executable stays one.
            let mode = if old.is_some_and(|old| old.mode == Mode::Executable) {
                Mode::Executable
            } else {
                entry.mode
            };
            let delta = Delta::from_iter([tree.change(
                to,
                Some(Entry {
                    mode,
                    blob: entry.blob.clone(),
                }),
            )]);
            tree.check_room_for(&delta)?;
            if delta.is_empty() {
                return Ok(Err((
                    Misfit::Present,
                    vec![(to.clone(), changes_nothing(to, "copy"))],
                )));
            }
            let removed = old.map(|old| Removed {
                digest: sha256(old.blob.id().0),
                text: Vec::new(),
            });
            Ok(Ok(AppliedPart {
                delta,
                removed,
                ..AppliedPart::default()
            }))
        }
        Part::Edit(edit) => apply_edit(edit, &edit.file, tree),
    }
}

/// Applies an edit to the file at `path`, which differs from its own after a rename.
pub fn apply_edit(edit: &Edit, path: &TreePath, tree: &Tree) -> Result<Tried> {
    let misfit =
        |misfit: Misfit, problem: Diagnostic| Ok(Err((misfit, vec![(path.clone(), problem)])));
    let Some(entry) = tree.get(path).filter(|entry| entry.mode != Mode::Link) else {
        let problem = Diagnostic::finding(format!("the tree has no regular file {path}"));
        return misfit(
            Misfit::Missing,
            problem
                .help("check the path, and that the layer or fix that adds the file comes first"),
        );
    };
    match edit.attempt(path, &entry.blob.bytes()?)? {
        Attempt::Applied {
            text,
            removed,
            lines,
        } => {
            let delta = Delta::from_iter([tree.change(path, Some(Entry::new(entry.mode, text)))]);
            if delta.is_empty() {
                return misfit(Misfit::Present, changes_nothing(path, edit.operation.key()));
            }
            Ok(Ok(AppliedPart {
                delta,
                removed,
                lines,
                moved: false,
            }))
        }
        // Two fixes may both need a header.
        Attempt::Done if edit.operation == Operation::Include => Ok(Ok(AppliedPart::default())),
        Attempt::Done => misfit(Misfit::Present, changes_nothing(path, edit.operation.key())),
        Attempt::Missing(problem) => misfit(Misfit::Missing, problem),
        Attempt::Miscounted(problem) => misfit(Misfit::Other, problem),
    }
}

fn changes_nothing(path: &TreePath, operation: &str) -> Diagnostic {
    Diagnostic::finding(format!(
        "the result of this `{operation}` is already in {path}"
    ))
    .help("take the edit out, or retire the fix")
}
