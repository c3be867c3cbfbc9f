//! `capture`: turns edits into a fix's patch, and rebases the later fixes.

use std::path::PathBuf;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, listing};
use crate::engine::capture_from_overlay::{self, ReceivingFix};
use crate::engine::rebase::{
    self, Accepted, Intent, Rebase, RebaseKind, RebaseState, Request, RunOptions, pause,
};
use crate::engine::work_tree::edits::{fold_edits, refuse_markers, refuse_retired};
use crate::engine::work_tree::tree_history;
use crate::engine::work_tree::uncaptured::{self, PathSelection, Uncaptured};
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result, pins};
use crate::model::fix::Fix;
use crate::model::{FixId, features};
use crate::output::{self, Output};
use crate::project::Project;
use crate::worktree::snapshot::{self, StoredFile};
use crate::worktree::{OnEdit, View, Worktree};

#[derive(clap::Args)]
pub struct Args {
    /// The fix to write to; by default the one that `new` or `edit` began
    #[arg(value_name = "N")]
    id: Option<FixId>,
    /// Take only the edits of these files or folders; the others stay in the tree
    #[arg(
        value_name = "PATH",
        last = true,
        conflicts_with_all = ["from_overlay", "resume", "accept", "abort"]
    )]
    paths: Vec<PathBuf>,
    /// Take this file although it is ignored, or a build has made or rewritten it
    #[arg(long, value_name = "FILE")]
    add: Vec<PathBuf>,
    /// Take the edits of the declared overlays' copies, not the tree's; with no N, as a new fix
    #[arg(long, conflicts_with_all = ["resume", "accept", "abort"])]
    from_overlay: bool,
    /// With --from-overlay: what the new fix does, in a line
    #[arg(long, requires = "from_overlay")]
    title: Option<String>,
    /// Go on after resolving the conflicts of later fixes
    #[arg(long = "continue")]
    resume: bool,
    /// Go on, and take this later fix as the tree shows it: for `review`, and conflicts without
    /// markers
    #[arg(long, value_name = "N", value_delimiter = ',', conflicts_with = "id")]
    accept: Vec<String>,
    /// Drop a stopped capture; your edits stay in the tree
    #[arg(long, conflicts_with_all = ["id", "add", "resume", "accept"])]
    abort: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if args.abort {
        let tree = rebase::abort(&workspace, RebaseKind::Capture)?;
        return Ok(output::rebase::aborted(RebaseKind::Capture, tree));
    }

    if args.from_overlay {
        return begin_from_overlay(&workspace, args);
    }
    match pause::load(workspace.root())? {
        Some(state) if !args.paths.is_empty() && args.id.is_none() => {
            Err(pause::in_the_way(state.request.command()).into())
        }
        Some(state) => go_on(&workspace, state, args),
        None if args.accept.is_empty() => begin(&workspace, args),
        None => {
            let error = Diagnostic::invalid("no capture has stopped");
            Err(error.help("leave out --accept").into())
        }
    }
}

fn begin_from_overlay(workspace: &Workspace, args: &Args) -> Result<Output> {
    pause::require_none(workspace.root())?;
    let target = ReceivingFix {
        id: args.id,
        title: args.title.as_deref(),
    };
    let added = PathSelection::new(workspace, &args.add)?;
    Ok(
        match capture_from_overlay::run(workspace, &target, added.named())? {
            Some(run) => output::rebase::describe(workspace, &run, None)?,
            None => Output::default().with_message("nothing to capture: no copy has been edited"),
        },
    )
}

fn begin(workspace: &Workspace, args: &Args) -> Result<Output> {
    let project = workspace.project()?;
    let mut worktree = workspace.worktree();
    let view = worktree.view().clone();
    let fix = fix_to_amend(&project, &view, args)?;

    let evaluator = workspace.evaluator()?;
    let pins = pins::settled(&project, &evaluator.sources)?;
    let stack = evaluator.stack(&project, &pins, &view.features)?;
    let shown = view.tree_of(&stack);
    if worktree.is_lost() {
        worktree.check(&shown, OnEdit::Refuse)?;
        worktree.save()?;
    }

    if !worktree.edits_in_the_way(&shown)?.is_empty() {
        tree_history::repository(workspace).require_head_on_stack()?;
        plans::follow_records(workspace, shown.clone())?.commit("capture")?;
        worktree = workspace.worktree();
    }

    tree_history::note_unseen_rules(workspace, &mut worktree, &pins, &shown.diff(&stack.tree))?;
    let files = edited_files(workspace, &mut worktree, args)?;
    if !files.is_empty() {
        tree_history::repository(workspace).require_head_on_stack()?;
    }
    let edits = snapshot::changes_to(&shown, &files);
    shown.check_room_for(&edits)?;
    refuse_markers(&edits, &worktree.folder)?;
    if edits.is_empty() {
        let evaluation = evaluator.accept(&project, pins, &view.features, stack)?;
        let upto = view.upto.filter(|_| !args.paths.is_empty());
        let view = View { upto, ..view };
        let committed =
            plans::settle_edits(workspace, evaluation, view, files)?.commit("capture")?;
        return Ok(
            Output::of_commit(&committed).with_message("nothing to capture: the tree has no edits")
        );
    }

    let own_change = stack.step(fix.id).map(|step| step.delta.clone());
    let before = stack.before(fix.id);
    let delta = fold_edits(
        fix.id,
        &edits,
        &shown,
        &before,
        &own_change.unwrap_or_default(),
    )?;
    let features = view.features.clone();
    let request = Request::on_pins(pins, &features, Intent::Capture { id: fix.id, view });
    let mut rebase = Rebase::new(workspace, request)?;
    rebase.capture(fix.id, &delta, files, &shown)?;

    let run = rebase::run(rebase, &RunOptions::default())?;
    Ok(output::rebase::describe(workspace, &run, None)?)
}

/// Resumes a stopped capture. A plain `capture` also gives the edits of a stopped bump's tree to a
/// fix, which is how one mends a bump that does not build.
fn go_on(workspace: &Workspace, state: RebaseState, args: &Args) -> Result<Output> {
    let mut accepted = args.accept.clone();
    if args.resume || !accepted.is_empty() {
        pause::require_owner(&state, RebaseKind::Capture)?;
    } else if let Some(id) = chosen_fix(&*workspace.project()?, workspace.worktree().view(), args)?
        && state.request.captured_id() != Some(id)
    {
        accepted.push(id.to_string());
    }
    let is_bump = state.request.command() == RebaseKind::Bump;
    let report_file = is_bump.then(|| workspace.bump_report_file());

    let selection = PathSelection::new(workspace, &args.paths)?;
    let options = RunOptions {
        accepted: Accepted {
            items: &accepted,
            paths: Some(&selection),
        },
        is_dry_run: false,
        ..RunOptions::default()
    };
    let run = rebase::run(rebase::resume(workspace, state)?, &options)?;
    Ok(output::rebase::describe(
        workspace,
        &run,
        report_file.as_deref(),
    )?)
}

/// The fix that the arguments name, or else the one being edited, or else the last if it is a
/// draft.
fn chosen_fix(project: &Project, view: &View, args: &Args) -> Result<Option<FixId>> {
    if args.id.is_some() {
        return Ok(args.id);
    }

    if let Some(editing) = &view.editing {
        if project.fix(editing.id).is_ok_and(|fix| editing.is(fix)) {
            return Ok(Some(editing.id));
        }
        let slug = editing.slug.iter().map(|slug| format!(" ({slug})"));
        let message = format!(
            "you were editing fix {}{}, which the project no longer has",
            editing.id,
            slug.collect::<String>()
        );
        let help = "name the fix that is to have your edits, as in `fixstack capture 3`";
        return Err(Diagnostic::invalid(message).help(help).into());
    }

    let last = project.newest_fix();
    Ok(last.filter(|fix| fix.is_draft()).map(|fix| fix.id))
}

fn fix_to_amend<'p>(project: &'p Project, view: &View, args: &Args) -> Result<&'p Arc<Fix>> {
    let Some(id) = chosen_fix(project, view, args)? else {
        let help = "name one, as in `fixstack capture 3`, or begin one with `fixstack new TITLE`";
        return Err(Diagnostic::invalid("no fix is being written")
            .help(help)
            .into());
    };

    let fix = project.fix(id)?;
    refuse_retired(fix)?;
    if !features::holds(&fix.record.when, &view.features) {
        let error = Diagnostic::invalid(format!("the tree is for features that leave {fix} out"));
        return Err(error.help(format!("run `fixstack edit {id}` first")).into());
    }
    Ok(fix)
}

/// The uncaptured files that the arguments choose.
fn edited_files(
    workspace: &Workspace,
    worktree: &mut Worktree,
    args: &Args,
) -> Result<Vec<StoredFile>> {
    uncaptured::require_tree(worktree, "capture from")?;
    let selection = PathSelection::new(workspace, &args.paths)?;
    let mut found = Uncaptured::find(worktree, &selection)?;

    for path in PathSelection::new(workspace, &args.add)?.named() {
        if !matches!(worktree.read(path), Ok(Some(_))) && worktree.written(path).is_none() {
            let error = Diagnostic::invalid(format!("the tree has no file {path}"));
            return Err(error.help("give the path from the tree's root").into());
        }
        found.take_in(path.clone());
    }
    workspace.context.warnings.extend(build_warnings(&found));

    for path in selection.named() {
        if !found.paths.iter().any(|file| uncaptured::is_at(file, path)) {
            let error = Diagnostic::invalid(format!("the tree has no edits at {path}"));
            return Err(error
                .help("`fixstack status` lists the edited files")
                .into());
        }
    }
    Ok(found.read(worktree)?)
}

/// Says what is left out, and which edits are made on top of a build's.
fn build_warnings(found: &Uncaptured) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if !found.products.is_empty() {
        let names = listing(&found.products);
        let warning = Diagnostic::finding(format!("left out as build products: {names}"));
        warnings.push(warning.help("ignored files count as such; `--add FILE` takes one in"));
    }
    if !found.rewritten.is_empty() {
        let names = listing(&found.rewritten);
        let message = format!("left out, since a build rewrote them: {names}");
        warnings.push(Diagnostic::finding(message).help("`--add FILE` takes one in"));
    }
    if !found.mixed.is_empty() {
        let names = listing(&found.mixed);
        let message = format!("a build rewrote {names} before your edit, and that is captured too");
        let help = "`fixstack show` prints the patch, and `fixstack undo` takes it back";
        warnings.push(Diagnostic::finding(message).help(help));
    }
    warnings
}
