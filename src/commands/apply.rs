//! `apply`: computes the tree, and writes what differs.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{self, Diagnostic, Kind};
use crate::engine::rebase::pause;
use crate::engine::{Workspace, plans, tree_history};
use crate::evaluate::cache::{self, Cached};
use crate::evaluate::{Context, Evaluation, Result};
use crate::migrate;
use crate::model::FixId;
use crate::model::pins::SourceKind;
use crate::output::Output;
use crate::output::reports::{FixReport, LayerReport, TreeReport};
use crate::project::Files;
use crate::sys::fs;
use crate::worktree::{OnEdit, View, Worktree, hand_edit_error};

#[derive(clap::Args)]
pub struct Args {
    /// Write the tree here, not to .fixstack/tree
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Stop after fix N; 0 is the pin with its layers
    #[arg(long, value_name = "N")]
    upto: Option<FixId>,
    /// Overwrite hand edits, or take over a folder, keeping what is replaced in .fixstack/rescued
    #[arg(long)]
    force: bool,
    /// Give git in the tree a commit for each fix, however long the stack or large the tree
    #[arg(long, conflicts_with = "out")]
    history: bool,
}

/// What the cache keeps, so that a run with nothing to do can say the same as the last one.
#[derive(Serialize, Deserialize)]
struct Summary {
    layers: Vec<LayerReport>,
    fixes: Vec<FixReport>,
    warnings: Vec<Diagnostic>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let started = SystemTime::now();
    let folder = target_folder(&workspace, args)?;
    let on_edit = if args.force {
        OnEdit::Rescue
    } else {
        OnEdit::Refuse
    };

    let root = workspace.root();
    let work = workspace.work();
    let (worktree, cached) = rayon::join(
        || migrate::open_worktree(&folder, &work),
        || cache::look_up(root, &context.features),
    );
    let cached = cached.filter(|cached| {
        worktree.digest() == Some(&cached.digest) && !args.force && has_git(&workspace, &worktree)
    });

    let output = match (args.upto, cached) {
        (Some(last), _) => apply_part(&workspace, worktree, last, on_edit)?,
        (None, Some(cached)) => repeat(context, worktree, cached)?,
        (None, None) => apply_all(&workspace, worktree, args.force, started)?,
    };
    if !output.errors.is_empty() {
        return Ok(output);
    }
    if args.history {
        tree_history::follow_stored(&workspace, None);
    }
    let lines = output.tree_line().into_iter().collect();
    Ok(output.with_lines(lines))
}

/// Whether the folder needs nothing done for git, as it does after an upgrade or a killed run.
fn has_git(workspace: &Workspace, worktree: &Worktree) -> bool {
    let repository = tree_history::repository(workspace);
    worktree.folder != workspace.tree_folder()
        || (repository.is_current(worktree) && repository.hide_from_host().is_ok())
}

fn target_folder(workspace: &Workspace, args: &Args) -> Result<PathBuf> {
    let tree = workspace.tree_folder();
    let folder = match &args.out {
        Some(out) => workspace.context.path(out),
        None => tree.clone(),
    };
    if workspace.root().starts_with(&folder) || folder == workspace.work() {
        let error = Diagnostic::invalid(format!("{} holds the project itself", fs::shown(&folder)));
        return Err(error.help("name a folder of its own").into());
    }

    // Whatever is written into the tree during a pause would pass for the user's resolution.
    let real = |path: &Path| path.canonicalize().unwrap_or(path.to_owned());
    if folder.starts_with(&tree) || real(&folder).starts_with(real(&tree)) {
        pause::require_none(workspace.root())?;
    }
    Ok(folder)
}

fn apply_all(
    workspace: &Workspace,
    worktree: Worktree,
    is_forced: bool,
    started: SystemTime,
) -> Result<Output> {
    // Edits follow the records, but not to another part of the stack or to other features.
    let view = worktree.view().clone();
    let has_same_view = view.upto.is_none() && view.features == workspace.context.features;
    let on_edit = if is_forced {
        OnEdit::Rescue
    } else if has_same_view && worktree.folder == workspace.tree_folder() {
        OnEdit::Keep
    } else {
        OnEdit::Refuse
    };
    let earlier_warnings = workspace.context.warnings.to_vec().len();

    let project = workspace.project()?;
    let transaction = plans::write_tree(workspace, worktree, on_edit)?;
    let warnings = workspace
        .context
        .warnings
        .to_vec()
        .split_off(earlier_warnings);
    let committed = transaction.commit("apply")?;
    let mut output = Output::of_commit(&committed);
    if committed.tree.as_ref().is_some_and(|tree| tree.has_edits) {
        let mut worktree = workspace.worktree();
        let edits = worktree.hand_edits()?;
        // The edits are still for the fix that was begun.
        worktree.set_view(&view);
        worktree.save()?;
        output.errors.push(hand_edit_error(&worktree, &edits));
    }

    // The caches only save time, so a failure to store them is none of the command's.
    if let Some(evaluation) = &committed.evaluation {
        let root = workspace.root();
        let is_long = tree_history::are_one_commit_in_a_hurry(&evaluation.stack.steps);
        _ = rayon::join(
            || store_answer(&project.files, started, evaluation, &output, warnings),
            || is_long.then(|| cache::remember(root, evaluation)),
        );
    }

    // The program is about to end, and freeing a large stack takes as long as writing it.
    std::mem::forget((committed, project));
    Ok(output)
}

/// Keeps what a run with nothing to do is to say.
fn store_answer(
    files: &Files,
    started: SystemTime,
    evaluation: &Evaluation,
    output: &Output,
    warnings: Vec<Diagnostic>,
) -> diagnostic::Result<()> {
    // A folder can change, and a source can come within reach, while the project stays the same.
    let is_of_environment = |warning: &Diagnostic| warning.kind == Kind::Environment;
    if evaluation.pins.source.kind == SourceKind::Path || warnings.iter().any(is_of_environment) {
        return Ok(());
    }

    cache::store(files, started, || {
        let summary = Summary {
            layers: output.layers.clone(),
            fixes: output.fixes.clone(),
            warnings,
        };
        Cached {
            features: evaluation.features.clone(),
            digest: evaluation.digest.clone(),
            summary: serde_json::to_string(&summary).unwrap_or_default(),
        }
    })
}

fn apply_part(
    workspace: &Workspace,
    worktree: Worktree,
    last: FixId,
    on_edit: OnEdit,
) -> Result<Output> {
    if last > 0 {
        workspace.project()?.fix(last)?;
    }
    let view = View {
        upto: Some(last),
        ..View::whole(&workspace.context.features)
    };

    let partial = plans::write_part(workspace, worktree, view, on_edit)?;
    let committed = partial.transaction.commit("apply")?;
    Ok(Output::of_stack(&partial.stack)
        .with_tree(committed.tree)
        .with_updated(committed.updated))
}

/// Answers from the cache, for a tree that is up to date but for hand edits.
fn repeat(context: &Context, mut worktree: Worktree, cached: Cached) -> Result<Output> {
    let (edits, summary) = rayon::join(
        || worktree.hand_edits(),
        || serde_json::from_str::<Summary>(&cached.summary),
    );
    let edits = edits?;

    let mut output = Output::default();
    if let Ok(summary) = summary {
        output.layers = summary.layers;
        output.fixes = summary.fixes;
        context.warnings.extend(summary.warnings);
    }
    output.tree = Some(TreeReport {
        path: worktree.folder.display().to_string(),
        digest: cached.digest,
    });
    if !edits.is_empty() {
        return Ok(output.with_errors([hand_edit_error(&worktree, &edits)]));
    }

    worktree.set_view(&View::whole(&context.features));
    worktree.save()?;
    Ok(output)
}
