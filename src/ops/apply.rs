//! `apply`: computes the tree, and writes what differs.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::memo::Memo;
use super::pins;
use super::report::{Report, TreeReport};
use super::workspace::{Claim, Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::lock::SourceKind;
use crate::project::{Files, WORK};
use crate::sys::lock::FileLock;
use crate::worktree::{OnEdit, View, Worktree, hand_edit_error};

#[derive(Default, clap::Args)]
pub struct Options {
    /// Write the tree here, not to .fixstack/tree
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Stop after fix N; 0 is the pin with its layers
    #[arg(long, value_name = "N")]
    pub upto: Option<FixId>,
    /// Overwrite hand edits, keeping a copy of each in .fixstack/rescued
    #[arg(long)]
    pub force: bool,
}

pub fn apply(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let claim = Claim::new(settings, report)?;
    let (started, work) = (SystemTime::now(), claim.root.join(WORK));
    let folder = options
        .out
        .as_ref()
        .map_or(work.join("tree"), |out| settings.path(out));
    if claim.root.starts_with(&folder) || folder == work {
        return Err(
            Diagnostic::invalid(format!("{} holds the project itself", folder.display()))
                .help("name a folder of its own"),
        );
    }
    let view = View {
        features: settings.features.clone(),
        upto: options.upto,
        editing: None,
    };
    let has_session = claim.root.join(super::bump::SESSION).exists();
    let (mut worktree, memo) = rayon::join(
        || Worktree::open(&folder, &work),
        || Memo::recall(&claim.root, &view),
    );
    if let Some(memo) = memo
        .filter(|memo| worktree.digest() == Some(&memo.digest) && !options.force && !has_session)
    {
        let (edits, repeated) = rayon::join(|| worktree.hand_edits(), || memo.repeat(report));
        if repeated.is_some() {
            let edits = edits?;
            report.tree = Some(TreeReport {
                path: folder.display().to_string(),
                digest: memo.digest,
            });
            worktree.set_view(&view);
            return if edits.is_empty() {
                worktree.save()
            } else {
                Err(hand_edit_error(&worktree, &edits))
            };
        }
    }
    let known_warnings = report.warnings.len();
    let workspace = Workspace::load(settings, Files::new(&claim.root), Some(claim), report)?;
    if options.out.is_none() {
        workspace.require_no_session()?;
    }
    let on_edit = if options.force {
        OnEdit::Rescue
    } else {
        OnEdit::Refuse
    };
    if let Some(upto) = options.upto {
        return apply_upto(&workspace, &mut worktree, (upto, &view), on_edit, report);
    }
    let computed = workspace.compute(report)?;
    let (changes, warnings) = (
        workspace.lock_change(&computed.lock)?,
        report.warnings[known_warnings..].to_vec(),
    );
    workspace.sync(
        &mut worktree,
        (&computed.stack.tree, &computed.digest),
        &view,
        on_edit,
        report,
    )?;
    workspace.commit(&workspace.project, &changes, report)?;
    // A folder can change without any file of the project changing.
    if computed.pins.source.kind != SourceKind::Path
        && computed.lock.trees.len() == workspace.project.combinations().len()
    {
        // It only saves time, so a failure to keep it is none of the command's.
        _ = Memo::keep(
            &workspace.project.files,
            started,
            &view,
            &computed.digest,
            report,
            &warnings,
        );
    }
    // The program is about to end, and freeing a large stack piece by piece takes as long as writing it.
    std::mem::forget((computed, workspace.project));
    Ok(())
}

/// Later fixes need not apply: this is how one gets at a tree in which to mend them.
pub(super) fn apply_upto(
    workspace: &Workspace<'_>,
    worktree: &mut Worktree,
    (upto, view): (FixId, &View),
    on_edit: OnEdit,
    report: &mut Report,
) -> Result<()> {
    let project = &workspace.project;
    (upto > 0).then(|| project.fix(upto)).transpose()?;
    let pins = pins::settled(project, &workspace.sources)?;
    let whole = workspace.stack(project, &pins, &view.features)?;
    let mut part = whole.clone();
    part.steps.retain(|step| step.fix.id <= upto);
    report.describe(&part);
    if let Some(broken) = part
        .steps
        .pop_if(|step| Some(step.fix.id) == view.editing_id() && !step.problems.is_empty())
    {
        report
            .warnings
            .extend(broken.problems.into_iter().map(|problem| {
                problem.diagnostic.help(
                    "the tree lacks this fix: make its change again, then run `fixstack capture`",
                )
            }));
    }
    report.stop_at(part.problems())?;
    let tree = part.before(upto.saturating_add(1));
    let lock = whole
        .is_sound()
        .then(|| workspace.complete(project, pins, &view.features, whole, report))
        .transpose()?;
    let changes = lock
        .map(|computed| workspace.lock_change(&computed.lock))
        .transpose()?
        .unwrap_or_default();
    workspace.sync(worktree, (&tree, &tree.digest()), view, on_edit, report)?;
    workspace.commit(project, &changes, report)
}

/// For a host's build script: writes under `folder` alone, and returns the tree's path and the files that it came from.
pub fn apply_for_build(
    settings: &Settings<'_>,
    folder: &Path,
    report: &mut Report,
) -> Result<(PathBuf, Vec<PathBuf>)> {
    let workspace = Workspace::to_read(settings, report)?;
    let computed = workspace.compute(report)?;
    workspace.lock_change(&computed.lock)?;
    let _lock = FileLock::acquire(
        &folder.join("lock"),
        Duration::from_secs(3600),
        settings.progress,
    )?;
    let mut worktree = Worktree::open(&folder.join("tree"), folder);
    workspace.sync(
        &mut worktree,
        (&computed.stack.tree, &computed.digest),
        &workspace.view(),
        OnEdit::Rescue,
        report,
    )?;
    // Cargo takes a file that does not exist as always changed.
    let found = workspace
        .project
        .files
        .inputs()
        .into_iter()
        .filter(|(_, stat)| stat.is_some())
        .map(|(name, _)| name);
    let source = &computed.pins.source;
    let inputs = found.chain((source.kind == SourceKind::Path).then(|| source.location.clone()));
    Ok((
        worktree.folder,
        inputs.map(|name| workspace.root().join(name)).collect(),
    ))
}
