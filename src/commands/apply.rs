//! `apply`: computes the tree, and writes what differs.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Kind};
use crate::engine::rebase::pause;
use crate::engine::work_tree::tree_history;
use crate::engine::{Committed, Workspace, plans};
use crate::evaluate::{Context, Evaluation, Result};
use crate::migrate;
use crate::model::FixId;
use crate::model::pins::SourceKind;
use crate::output::Output;
use crate::output::reports::{FixReport, LayerReport, TreeReport};
use crate::project::{LastApply, Project};
use crate::stack::by_file::{FixResult, StackResult};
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

/// What the index keeps, so that a run with nothing to do can say the same as the last one.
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
    let index = workspace.index();
    let (worktree, last) = rayon::join(
        || migrate::open_worktree(&folder, &work),
        || index.last_apply(root, &context.features),
    );
    let last = last.filter(|last| {
        worktree.digest() == Some(&last.digest) && !args.force && has_git(&workspace, &worktree)
    });

    let output = match (args.upto, last) {
        (Some(id), _) => apply_part(&workspace, worktree, id, on_edit)?,
        (None, Some(last)) => repeat(context, worktree, last)?,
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
    if is_forced {
        workspace.index().forget_results();
    }
    let earlier_warnings = workspace.context.warnings.to_vec().len();

    let project = workspace.project()?;
    let transaction = plans::write_tree(workspace, worktree, on_edit)?;
    let warnings = workspace
        .context
        .warnings
        .to_vec()
        .split_off(earlier_warnings);
    // The entries of the index are complete by now, and are stored while the tree is written.
    let committed = rayon::in_place_scope(|scope| {
        scope.spawn(|_| project.save_index());
        transaction.commit("apply")
    })?;
    let mut output = output_of(&committed);
    if committed.tree.as_ref().is_some_and(|tree| tree.has_edits) {
        let mut worktree = workspace.worktree();
        let edits = worktree.hand_edits()?;
        // The edits are still for the fix that was begun.
        worktree.set_view(&view);
        worktree.save()?;
        output.errors.push(hand_edit_error(&worktree, &edits));
    }

    if let Some(finished) = &committed.finished {
        note_answer(&project, started, finished, &output, warnings);
    }
    project.save_index();

    // The program is about to end, and freeing a large stack takes as long as writing it.
    std::mem::forget((committed, project));
    Ok(output)
}

fn output_of(committed: &Committed) -> Output {
    let mut output = Output::default();
    if let Some(Evaluation { stack, .. }) = &committed.finished {
        for step in &stack.layers {
            output.layers.push(LayerReport {
                outcome: Some(step.outcome),
                files: step.delta.paths().cloned().collect(),
                ..LayerReport::new(&step.layer.name)
            });
        }
        for FixResult { fix, effect } in &stack.fixes {
            output.fixes.push(FixReport {
                outcome: Some(effect.outcome),
                files: effect.files.clone(),
                ..FixReport::new(fix)
            });
        }
    }
    output
        .with_tree(committed.tree.clone())
        .with_updated(committed.updated.clone())
}

/// Keeps what a run with nothing to do is to say.
fn note_answer(
    project: &Project,
    started: SystemTime,
    finished: &Evaluation<StackResult>,
    output: &Output,
    warnings: Vec<Diagnostic>,
) {
    // A folder can change, and a source can come within reach, while the project stays the same.
    let is_of_environment = |warning: &Diagnostic| warning.kind == Kind::Environment;
    if finished.pins.source.kind == SourceKind::Path
        || warnings.iter().any(is_of_environment)
        || !output.updated.is_empty()
    {
        return;
    }

    let summary = Summary {
        layers: output.layers.clone(),
        fixes: output.fixes.clone(),
        warnings,
    };
    let apply = LastApply {
        features: finished.features.clone(),
        digest: finished.digest.clone(),
        summary: serde_json::to_vec(&summary).unwrap_or_default().into(),
        inputs: project.inputs(),
    };
    project.files.index.note_apply(apply, started);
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

/// Answers from the index, for a tree that is up to date but for hand edits.
fn repeat(context: &Context, mut worktree: Worktree, last: LastApply) -> Result<Output> {
    let (edits, summary) = rayon::join(
        || worktree.hand_edits(),
        || serde_json::from_slice::<Summary>(&last.summary),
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
        digest: last.digest,
    });
    if !edits.is_empty() {
        return Ok(output.with_errors([hand_edit_error(&worktree, &edits)]));
    }

    worktree.set_view(&View::whole(&context.features));
    worktree.save()?;
    Ok(output)
}
