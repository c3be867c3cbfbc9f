//! `overlay`: each file that differs from the pin, whole, for a host build that copies files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, count, listing};
use crate::engine::overlays::{self, Difference};
use crate::engine::{OnEditedCopy, Proposal, Workspace, plans};
use crate::evaluate::{Context, Failure, Result, pin_copies};
use crate::output::Output;
use crate::project::MANIFEST;
use crate::stack::Stack;
use crate::sys::fs;
use crate::tree::join;
use crate::tree::{Entry, TreePath};
use crate::worktree::{ledger, overlay};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that the manifest does not declare; by default all that it does
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Write nothing, and fail on any byte there that no record explains
    #[arg(long)]
    check: bool,
    /// Overwrite files that fixstack did not write, keeping a copy of each in .fixstack/rescued
    #[arg(long, conflicts_with = "check")]
    force: bool,
}

/// The files in which a tree differs from its pin, by what an overlay can do with them.
#[derive(Default)]
struct Copies {
    files: BTreeMap<TreePath, Entry>,
    deleted: Vec<TreePath>,
    /// The files whose names an overlay keeps for itself.
    reserved: Vec<TreePath>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = if args.check {
        Workspace::to_read(context)?
    } else {
        Workspace::to_write(context)?
    };
    let project = workspace.project()?;
    let is_declared = |folder: &PathBuf| {
        let mut declared = project.manifest.overlays.iter();
        declared.any(|overlay| fs::absolute(&project.root().join(overlay.folder())) == *folder)
    };

    match args.out.as_ref().map(|folder| context.path(folder)) {
        Some(folder) if !is_declared(&folder) => one_folder(&workspace, &folder, args),
        None if project.manifest.overlays.is_empty() => {
            let error = Diagnostic::invalid("the manifest declares no overlay").in_file(MANIFEST);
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
            .extend(differences.iter().map(Difference::finding));
        output
            .errors
            .extend(pin_copies::findings(&project, &lock.pins())?);
    }
    if !differences.is_empty() || !output.errors.is_empty() {
        return Ok(output);
    }

    let files = count(lock.copies().iter().map(|it| it.files.len()).sum(), "file");
    Ok(output.with_message(format!(
        "the overlays have {files}, as the records give them"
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
    let copies = Copies::of(stack);
    context.warnings.extend(copies.reserved_warning());
    let mut output = Output::of_stack(stack)
        .with_updated(updated)
        .with_errors(copies.deletion_error());

    if args.check {
        output
            .errors
            .extend(differences(workspace, folder, &copies)?);
    } else {
        let owner = &workspace.project()?.manifest.name;
        let rescue = args.force.then(|| workspace.work());
        let synced = ledger::publish(
            folder,
            owner,
            &copies.files,
            &BTreeSet::new(),
            rescue.as_deref(),
        )
        .map_err(|error| Failure::from(error).with_stack(stack))?;
        output.written = synced.written;
        output.removed = synced.removed;
        context.warnings.extend(synced.warnings);
        context
            .warnings
            .extend(differences(workspace, folder, &copies)?);
    }

    if !output.errors.is_empty() {
        return Ok(output);
    }
    let files = count(copies.files.len(), "file");
    Ok(output.with_message(format!("the overlay has {files}, as the records give them")))
}

impl Copies {
    fn of(stack: &Stack) -> Self {
        let mut copies = Self::default();
        for change in &stack.pin.diff(&stack.tree) {
            let path = change.path.clone();
            match &change.after {
                None => copies.deleted.push(path),
                Some(_) if overlay::is_reserved(&path) => copies.reserved.push(path),
                Some(entry) => {
                    copies.files.insert(path, entry.clone());
                }
            }
        }
        copies
    }

    fn deletion_error(&self) -> Option<Diagnostic> {
        if self.deleted.is_empty() {
            return None;
        }
        let message = format!(
            "a deletion cannot be expressed as a copy: {}",
            listing(&self.deleted)
        );
        Some(Diagnostic::finding(message).help(
            "a build from this overlay would keep the file: empty it in the fix instead, or build \
             from `fixstack apply --out`",
        ))
    }

    fn reserved_warning(&self) -> Option<Diagnostic> {
        if self.reserved.is_empty() {
            return None;
        }
        Some(Diagnostic::finding(format!(
            "left out, since an overlay keeps these names for itself: {}",
            listing(&self.reserved)
        )))
    }
}

/// One finding for each file of the folder that is not as it should be.
fn differences(workspace: &Workspace, folder: &Path, wanted: &Copies) -> Result<Vec<Diagnostic>> {
    let found = overlay::read(&*workspace.project()?, folder)?;

    let mut findings = Vec::new();
    for (path, found, wanted) in join(found.iter(), wanted.files.iter()) {
        let finding = |problem: &str| Diagnostic::finding(format!("{path} {problem}"));
        let finding = match (found, wanted) {
            _ if found == wanted => continue,
            (None, _) => {
                finding("is missing from the overlay").help("run `fixstack overlay --out DIR`")
            }
            (_, None) => finding("is in the overlay, and no layer or fix changes it")
                .help("delete it, or add it in the tree and run `fixstack capture`"),
            _ => finding("is not what the records give").help(
                "make the change in the tree and run `fixstack capture`; then write the overlay \
                 again",
            ),
        };
        findings.push(finding.in_file(fs::relative(workspace.root(), &folder.join(path.as_str()))));
    }
    Ok(findings)
}
