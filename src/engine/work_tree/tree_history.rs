//! Has git in the work tree follow what a command has written there.
//!
//! The records are the truth, and the repository only a picture of them. So where it cannot follow,
//! the command warns and goes on.

use std::sync::Arc;

use super::checkout::{WrittenTree, steps_shown};
use super::commits::{self, CommitLine};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::workspace::Workspace;
use crate::evaluate::{Evaluation, pins};
use crate::git::writer::{History, Storage, UnmergedFile};
use crate::model::fix::Fix;
use crate::model::pins::Pins;
use crate::model::verdict::Outcome;
use crate::project::{Project, WORK};
use crate::stack::Stack;
use crate::stack::by_file::StackResult;
use crate::stack::carry::Carried;
use crate::stack::merge::ConflictKind;
use crate::stack::step::Step;
use crate::text::merge::Side;
use crate::tree::{Delta, Tree};
use crate::worktree::repository::{Repository, TreeFiles};
use crate::worktree::{UnseenRules, Worktree};

/// A plain `apply` makes one commit of fixes that change more files than this, counted for each.
/// A commit of each would have it hash every version on the way.
const MOST_UNSQUASHED_CHANGES: usize = 250;
/// A plain `apply` does not copy a pin with more files than this into an empty repository.
const MOST_COPIED_FILES: usize = 10_000;

const AS_WRITTEN: &str = "The tree as it was last written, which the records no longer give";

/// How much history a command writes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    Full,
    /// A long stack is one commit, and a very large tree has none.
    Squashed,
}

/// What a command knows of the work tree that it leaves.
#[derive(Default)]
pub struct TreeChange<'a> {
    /// The project afterwards, if that is not yet on disk.
    pub project: Option<&'a Project>,
    /// What its stack comes to, if that has been worked out.
    pub finished: Option<&'a Evaluation<StackResult>>,
    /// The whole stack, if that has been worked out too.
    pub evaluation: Option<&'a Evaluation>,
    pub written: Option<&'a WrittenTree>,
    pub detail: Detail,
}

pub fn repository(workspace: &Workspace) -> Repository {
    Repository::in_work_folder(&workspace.work())
}

/// Whether a plain `apply` makes one commit of these fixes, and so needs no version on the way.
pub fn is_long<'f>(fixes: impl IntoIterator<Item = &'f Arc<Fix>>) -> bool {
    let changes: usize = fixes.into_iter().map(|fix| fix.inputs.len()).sum();
    changes > MOST_UNSQUASHED_CHANGES
}

/// Shows the stack that the tree holds.
pub fn follow(workspace: &Workspace, change: &TreeChange<'_>) {
    let mut worktree = workspace.worktree();
    if !worktree.is_written() {
        return;
    }

    let files = match change.written {
        Some(tree) if !tree.written.is_empty() || !tree.removed.is_empty() => TreeFiles::Rewritten,
        _ => TreeFiles::Untouched,
    };
    let update = RepositoryUpdate {
        workspace,
        files,
        detail: change.detail,
    };
    if let Err(error) = update.follow(&mut worktree, change) {
        workspace.context.warn(stale_warning(error));
    }
}

/// The same as `follow`, for the project as it is stored.
pub fn follow_stored(workspace: &Workspace, written: Option<&WrittenTree>) {
    let change = TreeChange {
        written,
        ..TreeChange::default()
    };
    follow(workspace, &change);
}

/// Shows a stack that a rebase has carried as far as it could, and its conflicts as unmerged.
pub fn follow_conflicts(workspace: &Workspace, mut line: CommitLine<'_>, carried: &Carried) {
    for layer in &carried.layers {
        line.add_layer(&layer.name, &layer.merged.taking(Side::Upstream));
    }
    for fix in &carried.fixes {
        if fix.outcome <= Outcome::Review {
            line.add_fix(&fix.fix, &fix.merged.delta);
        }
    }

    let unmerged = unmerged_files(carried);
    let mut merged = carried.shown();
    for file in &unmerged {
        merged.set(file.path.clone(), file.upstream.clone());
    }
    let message = "What has merged of the fixes that wait for you".to_owned();
    line.add_other(message, &line.top().diff(&merged));

    let history = History {
        unmerged,
        ..line.into_history()
    };
    let update = RepositoryUpdate {
        workspace,
        files: TreeFiles::Rewritten,
        detail: Detail::Full,
    };
    if let Err(error) = update.show(&mut workspace.worktree(), &history) {
        workspace.context.warn(stale_warning(error));
    }
}

/// Notes the source's ignore rules that the tree does not show. `hidden` is the change that the
/// fixes above its view make.
pub fn note_unseen_rules(
    workspace: &Workspace,
    worktree: &mut Worktree,
    pins: &Pins,
    hidden: &Delta,
) -> Result<()> {
    let mut unseen = UnseenRules::default();
    if !hidden.is_empty() || pins.source.shape.subdir.is_some() {
        let source = workspace.evaluator()?.sources.snapshot(&pins.source)?;
        unseen = UnseenRules::of(&source, hidden)?;
    }
    worktree.note_unseen_rules(unseen)
}

/// The open files whose conflict lies between versions of one file.
fn unmerged_files(carried: &Carried) -> Vec<UnmergedFile> {
    let mut files = Vec::new();
    for file in &carried.open {
        let Some(conflict) = carried.conflict_in(file) else {
            continue;
        };
        let has_sides = file.sides.is_some()
            || matches!(
                conflict.kind,
                ConflictKind::Unmergeable | ConflictKind::DeletedLocally
            )
            || (conflict.kind == ConflictKind::DeletedUpstream && file.shown.is_some());
        if has_sides {
            files.push(UnmergedFile {
                path: file.path.clone(),
                base: conflict.base.clone(),
                upstream: conflict.upstream.clone(),
                local: conflict.local.clone(),
                shown: file.shown.clone(),
            });
        }
    }
    files
}

struct RepositoryUpdate<'a> {
    workspace: &'a Workspace,
    files: TreeFiles,
    detail: Detail,
}

impl RepositoryUpdate<'_> {
    fn follow(&self, worktree: &mut Worktree, change: &TreeChange<'_>) -> Result<()> {
        let stored;
        let project = match change.project {
            Some(project) => project,
            None => match self.workspace.project() {
                Ok(project) => {
                    stored = project;
                    &stored
                }
                Err(_) => return self.show_files_alone(worktree),
            },
        };

        let features = &worktree.view().features;
        if let Some(evaluation) = change.evaluation.filter(|it| it.features == *features) {
            return self.show_stack(worktree, project, &evaluation.pins, &evaluation.stack);
        }
        if let Some(finished) = change.finished.filter(|_| self.detail == Detail::Squashed) {
            return self.show_finished(worktree, project, &finished.pins, &finished.stack, &[]);
        }
        let evaluated = self.workspace.evaluator().and_then(|evaluator| {
            let pins = match change.evaluation {
                Some(evaluation) => evaluation.pins.clone(),
                None => pins::locked(project, &evaluator.sources)?,
            };
            Ok((evaluator.stack(project, &pins, features)?, pins))
        });
        match evaluated {
            Ok((stack, pins)) => self.show_stack(worktree, project, &pins, &stack),
            Err(_) => self.show_files_alone(worktree),
        }
    }

    fn show_stack(
        &self,
        worktree: &mut Worktree,
        project: &Project,
        pins: &Pins,
        stack: &Stack,
    ) -> Result<()> {
        let steps = steps_shown(project, worktree.view(), stack);
        let mut finished = StackResult::of(stack);
        finished.fixes.truncate(steps.len());
        self.show_finished(worktree, project, pins, &finished, steps)
    }

    /// `finished` has the whole tree, and the fixes that the view shows. `steps` are those of the
    /// fixes, and may be missing if they are to be squashed.
    fn show_finished(
        &self,
        worktree: &mut Worktree,
        project: &Project,
        pins: &Pins,
        finished: &StackResult,
        steps: &[Step],
    ) -> Result<()> {
        let mut shown = finished.tree.clone();
        if worktree.view().upto.is_some() {
            shown = finished.base.clone();
            steps.iter().for_each(|step| shown.apply(&step.delta));
        }
        note_unseen_rules(self.workspace, worktree, pins, &shown.diff(&finished.tree))?;

        let repository = repository(self.workspace);
        let may_squash = self.detail == Detail::Squashed;
        if may_squash
            && !repository.has_history()
            && finished.pin.iter().count() > MOST_COPIED_FILES
        {
            return repository.leave_empty(worktree, &finished.pin.diff(&shown));
        }

        let mut line = CommitLine::new(self.workspace, project, pins, &finished.pin);
        for step in &finished.layers {
            line.add_layer(&step.layer.name, &step.delta);
        }
        if !may_squash || !is_long(finished.fixes.iter().map(|it| &it.fix)) {
            for step in steps {
                line.add_fix(&step.fix, &step.delta);
            }
        } else if self.is_needless(worktree) {
            return Ok(());
        } else {
            line.add_fixes_as_one(finished.fixes.len(), &finished.base.diff(&shown));
        }

        // A tree that has fallen behind the records must not pass for one that the user has edited.
        let behind = as_written(worktree, &shown)?;
        if !behind.is_empty() && self.is_needless(worktree) {
            return Ok(());
        }
        line.add_other(AS_WRITTEN.to_owned(), &behind);
        self.show(worktree, &line.into_history())
    }

    /// Shows the tree's files where the stack cannot be worked out.
    fn show_files_alone(&self, worktree: &mut Worktree) -> Result<()> {
        if self.is_needless(worktree) {
            return Ok(());
        }
        let nothing = Tree::default();
        let files = nothing.with(&as_written(worktree, &nothing)?);
        self.show(worktree, &commits::of_files_alone(files, AS_WRITTEN))
    }

    /// Whether the repository fits the tree's files as it is.
    fn is_needless(&self, worktree: &Worktree) -> bool {
        self.files == TreeFiles::Untouched && repository(self.workspace).is_current(worktree)
    }

    fn show(&self, worktree: &mut Worktree, history: &History) -> Result<()> {
        let storage = match self.detail {
            Detail::Full => Storage::Compressed,
            Detail::Squashed => Storage::Plain,
        };
        let repository = repository(self.workspace);
        let warnings = repository.show(worktree, history, self.files, storage)?;
        self.workspace.context.warnings.extend(warnings);
        Ok(())
    }
}

/// The change that turns `tree` into what we last wrote.
fn as_written(worktree: &Worktree, tree: &Tree) -> Result<Delta> {
    let mut changes = Vec::new();
    for path in worktree.differences(tree) {
        let entry = match worktree.written(&path) {
            Some(_) => worktree.read(&path)?,
            None => None,
        };
        changes.push(tree.change(&path, entry));
    }
    Ok(changes.into_iter().collect())
}

fn stale_warning(error: Diagnostic) -> Diagnostic {
    error
        .about(format!("git in {WORK}/tree is not up to date"))
        .help(format!(
            "`fixstack apply` tries again; if {WORK}/.git is damaged, move it away first"
        ))
}
