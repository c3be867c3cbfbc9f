//! The arguments of `capture`, and how it takes edits from the tree.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::from_overlay::{self, ReceivingFix};
use crate::diagnostic::{Diagnostic, listing};
use crate::engine::edits::{fold_edits, refuse_markers, refuse_retired};
use crate::engine::rebase::{
    self, Amended, Rebase, RebaseKind, RebaseState, Request, RunOptions, pause,
};
use crate::engine::stored::{self, StoredFile};
use crate::engine::{Workspace, intent};
use crate::evaluate::{Context, Result, pins};
use crate::model::FixId;
use crate::model::features;
use crate::model::fix::Fix;
use crate::output::{self, Output};
use crate::project::Project;
use crate::tree::{Delta, Entry, Tree};
use crate::worktree::{NewFiles, OnEdit, View, Worktree};

#[derive(clap::Args)]
pub struct Args {
    /// The fix to write to; by default the one that `new` or `edit` began
    #[arg(value_name = "N")]
    id: Option<FixId>,
    /// Take this new file although it looks like a build product
    #[arg(long, value_name = "FILE")]
    add: Vec<PathBuf>,
    /// Take the edits of the declared overlays' copies, not the tree's; with no N, as a new fix
    #[arg(long, conflicts_with_all = ["add", "resume", "accept", "abort"])]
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
    Ok(match from_overlay::run(workspace, &target)? {
        Some(run) => output::rebase::describe(workspace, &run, None)?,
        None => Output::default().with_message("nothing to capture: no copy has been edited"),
    })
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

    let files = edited_files(workspace, &mut worktree, &args.add)?;
    let edits = stored::changes_to(&shown, &files);
    check_edits(&worktree, &shown, &edits)?;
    if edits.is_empty() {
        let evaluation = evaluator.accept(pins, &view.features, stack)?;
        let whole = View { upto: None, ..view };
        let committed =
            intent::write_and_render(workspace, evaluation, whole, files)?.commit("capture")?;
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
    let request = Request {
        old: pins.clone(),
        new: pins,
        features: view.features.clone(),
        verify: None,
        amended: Some(Amended { id: fix.id, view }),
        surgery: None,
    };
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
        && state.request.amended_id() != Some(id)
    {
        accepted.push(id.to_string());
    }
    let is_bump = state.request.command() == RebaseKind::Bump;
    let report_file = is_bump.then(|| workspace.bump_report_file());

    let options = RunOptions {
        accepted: &accepted,
        is_dry_run: false,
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

/// Each file of the tree that is not as we wrote it, except build products that are not `forced`.
fn edited_files(
    workspace: &Workspace,
    worktree: &mut Worktree,
    forced: &[PathBuf],
) -> Result<Vec<StoredFile>> {
    if !worktree.is_written() {
        let error = Diagnostic::invalid("there is no tree to capture from");
        return Err(error
            .help("run `fixstack apply`, and edit .fixstack/tree")
            .into());
    }
    let mut paths: BTreeSet<_> = worktree.hand_edits()?.into_keys().collect();
    let NewFiles {
        added,
        mut products,
    } = worktree.new_files()?;
    paths.extend(added);

    for file in forced {
        let path = workspace.tree_path(file)?;
        if !matches!(worktree.read(&path), Ok(Some(_))) {
            let error = Diagnostic::invalid(format!("the tree has no file {path}"));
            return Err(error.help("give the path from the tree's root").into());
        }
        paths.insert(path);
    }

    products.retain(|path| !paths.contains(path));
    if !products.is_empty() {
        let message = format!("left out as build products: {}", listing(&products));
        workspace
            .context
            .warn(Diagnostic::finding(message).help("`--add FILE` takes one in"));
    }

    let mut files = Vec::new();
    for path in &paths {
        files.push(StoredFile::read(worktree, path)?);
    }
    Ok(files)
}

/// The edits must have been made on what the records give now, and must make a valid tree.
fn check_edits(worktree: &Worktree, shown: &Tree, edits: &Delta) -> Result<()> {
    for change in edits {
        if change.before.as_ref().map(Entry::version) != worktree.written(&change.path) {
            let message = format!(
                "both you and the records have changed {} since the tree was written",
                change.path
            );
            let help = "`fixstack apply --force` writes the tree anew and keeps a copy of your \
                edits: make them again there";
            return Err(Diagnostic::finding(message).help(help).into());
        }
    }

    shown.check_room_for(edits)?;
    Ok(refuse_markers(edits, &worktree.folder)?)
}
