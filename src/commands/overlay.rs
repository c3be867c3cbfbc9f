//! `overlay`: each file that differs from the pin, whole, for a host build that copies files.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, count};
use crate::engine::{OnEditedCopy, Proposal, Workspace, overlays, plans};
use crate::evaluate::{Context, Failure, Result, pin_copies};
use crate::model::overlay::Overlay;
use crate::output::Output;
use crate::overlay::{UndeclaredOverlay, WrongCopy};
use crate::project::MANIFEST;
use crate::sys::fs;

#[derive(clap::Args)]
pub struct Args {
    /// A folder that the manifest does not declare; by default its overlays and outputs
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write nothing, and fail on any byte there that no record explains
    #[arg(long)]
    check: bool,
    /// Overwrite files that fixstack did not write, keeping a copy of each in .fixstack/rescued
    #[arg(long, conflicts_with = "check")]
    force: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = if args.check {
        Workspace::to_read(context)?
    } else {
        Workspace::to_write(context)?
    };
    let project = workspace.project()?;
    let is_declared = |folder: &PathBuf| {
        let mut declared = project.manifest.copied_folders().into_iter();
        declared.any(|overlay| fs::absolute(&project.root().join(overlay.folder())) == *folder)
    };

    match args.out.as_ref().map(|folder| context.path(folder)) {
        Some(folder) if !is_declared(&folder) => one_folder(&workspace, &folder, args),
        None if project.manifest.copied_folders().is_empty() => {
            let error = Diagnostic::invalid("the manifest declares no overlay and no output")
                .in_file(MANIFEST);
            let help = "add `overlays: [{dir: FOLDER}]` to it, or name a folder with --out";
            Err(error.help(help).into())
        }
        _ => declared(&workspace, args),
    }
}

fn declared(workspace: &Workspace, args: &Args) -> Result<Output> {
    let mut output = Output::default();
    if !args.check {
        let on_edit = if args.force {
            OnEditedCopy::Force
        } else {
            OnEditedCopy::Refuse
        };
        output = Output::of_commit(&plans::write_overlays(workspace, on_edit)?.commit("overlay")?);
    }

    let Proposal { project, lock, .. } = Proposal::new(workspace, workspace.project()?)?;
    let differences = overlays::survey(&project, &lock)?;
    if args.check {
        output
            .errors
            .extend(differences.iter().map(WrongCopy::finding));
        output
            .errors
            .extend(pin_copies::findings(&project, &lock.pins())?);
    }
    if !differences.is_empty() || !output.errors.is_empty() {
        return Ok(output);
    }

    let files = count(lock.copies().iter().map(|it| it.files.len()).sum(), "file");
    workspace
        .context
        .warnings
        .extend(overlays::lost_in_a_clone(&project));
    let folders = project.manifest.copied_folders();
    let nouns = folders.iter().map(Overlay::noun).dedup().join("s and ");
    Ok(output.with_message(format!(
        "the {nouns}s have {files}, as the records give them"
    )))
}

fn one_folder(workspace: &Workspace, folder: &Path, args: &Args) -> Result<Output> {
    let context = &workspace.context;
    if folder.starts_with(workspace.tree_folder()) {
        let error = Diagnostic::invalid("the overlay cannot lie in the work tree");
        return Err(error.help("name a folder of its own").into());
    }

    let evaluation = workspace.evaluate()?;
    let stack = &evaluation.stack;
    let updated = plans::store_missing_lock(workspace, &evaluation)?;
    let project = workspace.project()?;
    let overlay = UndeclaredOverlay::new(&project, stack, folder);
    context.warnings.extend(overlay.reserved_warning());
    let mut output = Output::of_stack(stack)
        .with_updated(updated)
        .with_errors(overlay.deletion_error());

    if args.check {
        output.errors.extend(overlay.findings()?);
    } else {
        let rescue = args.force.then(|| workspace.work());
        let synced = overlay
            .write(rescue.as_deref())
            .map_err(|error| Failure::from(error).with_stack(stack))?;
        output.written = synced.written;
        output.removed = synced.removed;
        context.warnings.extend(synced.warnings);
        context.warnings.extend(overlay.findings()?);
    }

    if !output.errors.is_empty() {
        return Ok(output);
    }
    let files = count(overlay.files.len(), "file");
    Ok(output.with_message(format!("the overlay has {files}, as the records give them")))
}
