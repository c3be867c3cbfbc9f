//! `diff`: prints the edits of the tree that are not captured.

use std::path::PathBuf;

use serde::Serialize;

use crate::diagnostic::{self, Diagnostic};
use crate::engine::work_tree::snapshots;
use crate::engine::work_tree::tree_history;
use crate::engine::work_tree::uncaptured::{self, PathSelection, Uncaptured};
use crate::engine::{Workspace, overlays};
use crate::evaluate::{Context, Result, pins};
use crate::output::Output;
use crate::overlay::WrongCopy;
use crate::overlay::edits::{BuildEdits, edits_by_build};
use crate::patch::unified;
use crate::sys::fs::Stat;
use crate::text::encoding;
use crate::tree::{Change, Delta, TreePath};
use crate::worktree::snapshot::UncapturedEdit;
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
    /// The edited copies in the overlays. Their diffs follow those of the tree's files.
    copies: Vec<String>,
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
        let expected =
            snapshots::expected_tree(&workspace, &*workspace.project()?, worktree.view())?;
        worktree.check(&expected, OnEdit::Refuse)?;
    }
    uncaptured::require_tree(&worktree, "compare")?;

    let selection = PathSelection::new(&workspace, &args.paths)?;
    let found = Uncaptured::find(&mut worktree, &selection)?;
    for path in selection.named() {
        require_known(&worktree, &found, path)?;
    }

    let edits = snapshots::read_edits(&workspace, &worktree, &found.paths)?;
    let delta: Delta = edits.iter().map(UncapturedEdit::change).collect();
    let mut patch = unified::write(&delta)?;

    let mut copies = Vec::new();
    for BuildEdits { overlay, edits, .. } in edited_copies(&workspace)? {
        let edits = edits.filtered(|path| selection.covers(path));
        if !edits.is_empty() {
            patch.extend(format!("# edited in the overlay {}\n", overlay.dir).bytes());
            patch.extend(unified::write(&edits)?);
        }
        let names = edits.paths().filter_map(|path| overlay.name_of(path));
        copies.extend(names.map(|name| overlay.file(name)));
    }
    let patch = as_text(context, &patch);
    if !delta.is_empty() {
        let repository = tree_history::repository(&workspace);
        context
            .warnings
            .extend(repository.require_head_on_stack().err());
    }

    let files: diagnostic::Result<_> = delta.iter().map(FileDiff::new).collect();
    let detail = DiffDetail {
        files: files?,
        copies,
        left_out: [found.rewritten, found.products].concat(),
        patch,
    };
    let output = Output::default().with_detail("diff", &detail);
    Ok(output.with_diff(detail.patch))
}

/// The edits in the overlays. A project that does not load has none that could be told.
fn edited_copies(workspace: &Workspace) -> Result<Vec<BuildEdits>> {
    let Ok(project) = workspace.project() else {
        return Ok(Vec::new());
    };
    let mut edited = overlays::differences(&project)?;
    edited.retain(WrongCopy::is_hand_made);
    if edited.is_empty() {
        return Ok(Vec::new());
    }

    let evaluator = workspace.evaluator()?;
    let pins = pins::locked(&project, &evaluator.sources)?;
    Ok(edits_by_build(evaluator, &project, &pins, &edited, &[])?)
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
