//! `diff`: prints the edits of the tree that are not captured.

use std::path::PathBuf;

use serde::Serialize;

use crate::diagnostic::{self, Diagnostic};
use crate::engine::uncaptured::{self, PathSelection, Uncaptured};
use crate::engine::{Workspace, stored, tree_history};
use crate::evaluate::{Context, Result, pins};
use crate::output::Output;
use crate::patch::unified;
use crate::sys::fs::Stat;
use crate::text::encoding;
use crate::tree::{Change, Delta, Entry, Tree, TreePath};
use crate::worktree::{OnEdit, Worktree};

#[derive(clap::Args)]
pub struct Args {
    /// Only these files or folders of the tree
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

/// The `diff` field of the JSON.
#[derive(Serialize)]
struct DiffDetail {
    files: Vec<FileDiff>,
    /// The files that builds have made or rewritten, and those that an ignore rule covers.
    left_out: Vec<TreePath>,
    patch: String,
}

#[derive(Serialize)]
struct FileDiff {
    path: TreePath,
    status: FileStatus,
    added: usize,
    removed: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum FileStatus {
    Added,
    Modified,
    Deleted,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let mut worktree = workspace.worktree();
    if worktree.is_lost() {
        worktree.check(&tree_of_records(&workspace, &worktree)?, OnEdit::Refuse)?;
    }
    uncaptured::require_tree(&worktree, "compare")?;

    let selection = PathSelection::new(&workspace, &args.paths)?;
    let found = Uncaptured::find(&mut worktree, &selection)?;
    for path in selection.named() {
        require_known(&worktree, &found, path)?;
    }

    let written = as_written(&workspace, &worktree, &found)?;
    let delta = stored::changes_to(&written, &found.read(&worktree)?);
    let patch = as_text(context, &unified::write(&delta)?);
    if !delta.is_empty() {
        let repository = tree_history::repository(&workspace);
        context
            .warnings
            .extend(repository.require_head_on_stack().err());
    }

    let files: diagnostic::Result<_> = delta.iter().map(FileDiff::new).collect();
    let detail = DiffDetail {
        files: files?,
        left_out: [found.rewritten, found.products].concat(),
        patch,
    };
    let output = Output::default().with_detail("diff", &detail);
    Ok(output.with_verbatim(detail.patch))
}

fn as_text(context: &Context, patch: &[u8]) -> String {
    if str::from_utf8(patch).is_err() {
        let warning = Diagnostic::finding("the diff is not UTF-8, so some bytes are replaced here");
        context.warn(warning.help("`capture` and `git diff` in the tree keep them as they are"));
    }
    encoding::lossy(patch).into_owned()
}

/// A path that names nothing would otherwise look like one without edits.
fn require_known(worktree: &Worktree, found: &Uncaptured, path: &TreePath) -> Result<()> {
    let is_edited = found.paths.iter().any(|file| uncaptured::is_at(file, path));
    if is_edited || Stat::of(&worktree.folder.join(path.as_str())).is_some() {
        return Ok(());
    }
    let error = Diagnostic::invalid(format!("the tree has no file or folder {path}"));
    Err(error.help("give the path from the tree's root").into())
}

/// The edited files as we wrote them. The repository has them even where the records do not give
/// them, as after a conflict or a change of branch.
fn as_written(workspace: &Workspace, worktree: &Worktree, found: &Uncaptured) -> Result<Tree> {
    let repository = tree_history::repository(workspace);
    let mut written = Tree::default();
    let mut missing = Vec::new();
    for path in &found.paths {
        let Some(version) = worktree.written(path) else {
            continue;
        };
        match repository.entry(version) {
            Some(entry) => written.set(path.clone(), Some(entry)),
            None => missing.push(path),
        }
    }
    if missing.is_empty() {
        return Ok(written);
    }

    let of_records = tree_of_records(workspace, worktree)?;
    for path in missing {
        let entry = of_records.get(path);
        if entry.map(Entry::version) != worktree.written(path) {
            workspace.context.warn(Diagnostic::finding(format!(
                "the records have changed {path} since the tree was written, which shows here too"
            )));
        }
        written.set(path.clone(), entry.cloned());
    }
    Ok(written)
}

fn tree_of_records(workspace: &Workspace, worktree: &Worktree) -> Result<Tree> {
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let pins = pins::locked(&project, &evaluator.sources)?;
    let view = worktree.view();
    Ok(view.tree_of(&evaluator.stack(&project, &pins, &view.features)?))
}

impl FileDiff {
    fn new(change: &Change) -> diagnostic::Result<Self> {
        let counts = unified::line_counts(&Delta::from_iter([change.clone()]))?;
        let status = match (&change.before, &change.after) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        Ok(Self {
            path: change.path.clone(),
            status,
            added: counts.added,
            removed: counts.removed,
        })
    }
}
