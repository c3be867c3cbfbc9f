//! Gives `crate::overlay` what only a workspace knows: the earlier locks, and a proposal's trees.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::host_repository::HostRepository;
use super::log::OperationLog;
use super::proposal::Proposal;
use super::workspace::Workspace;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::evaluate::overlays::{self, OverlayFiles};
use crate::git::folder;
use crate::model::lock::{Lock, LockedOverlay};
use crate::overlay::{self, OverlayUpdate, WrongCopy};
use crate::project::Project;
use crate::sys::fs;
use crate::sys::shell_word::quote;

/// Each copy that is not as the stored lock has it, if that lock is for the declared overlays.
pub fn differences(project: &Project) -> Result<Vec<WrongCopy>> {
    match &project.lock {
        Some(lock) if lock.is_for_copies_of(&project.manifest) => survey(project, lock),
        _ => Ok(Vec::new()),
    }
}

/// Each copy that is not as `lock` has it.
pub fn survey(project: &Project, lock: &Lock) -> Result<Vec<WrongCopy>> {
    overlay::survey(project, lock, || earlier_locks(project))
}

/// A warning for each output that a clone would not get as it is, as by the source's own rules for git.
pub fn lost_in_a_clone(project: &Project) -> Vec<Diagnostic> {
    const MOST_NAMED: usize = 20;

    let mut warnings = Vec::new();
    if project.manifest.outputs.is_empty() {
        return warnings;
    }
    let locked = project.lock.iter().flat_map(Lock::copies);
    for LockedOverlay { declared, files } in locked.filter(|it| it.declared.is_output) {
        let folder = project.root().join(declared.folder());
        let mut ignored = folder::ignored(&folder);
        ignored.retain(|name| files.contains_key(name.as_str()));
        if !ignored.is_empty() {
            let message = format!("git ignores {}, which a clone needs", listing(&ignored));
            // The whole folder would bring a build's products too.
            let argument = |name: &String| quote(&fs::shown(&folder.join(name))).to_string();
            let mut arguments = ignored.iter().take(MOST_NAMED).map(argument);
            let help = format!("run `git add --force {}`", arguments.join(" "));
            let warning = Diagnostic::finding(message).in_file(declared.folder());
            warnings.push(warning.help(help));
        }

        if files.keys().all(|path| !path.ends_with(".gitattributes")) {
            continue;
        }
        let mut converted = folder::untracked_to_convert(&folder);
        let tracked = folder::tracked(&folder).into_iter();
        converted
            .extend(tracked.filter_map(|it| it.changes_line_ends.then(|| it.path.to_string())));
        converted.retain(|name| files.contains_key(name.as_str()));
        if !converted.is_empty() {
            let message = format!(
                "the source's .gitattributes gives a clone other line ends in {}",
                listing(&converted)
            );
            let warning = Diagnostic::finding(message).in_file(declared.folder());
            warnings.push(warning.help(
                "make a fix that ends that file with `* -text`, and run `git add --renormalize .`",
            ));
        }
    }
    warnings
}

/// The changes that bring the declared overlays to a proposal's lock.
pub(super) fn update(workspace: &Workspace, proposal: &Proposal) -> Result<OverlayUpdate> {
    let Proposal { project, lock, .. } = proposal;
    if project.manifest.copied_folders().is_empty() || workspace.context.is_locked {
        return Ok(OverlayUpdate::default());
    }

    let wrong = survey(project, lock)?;
    let wanted = || wanted_copies(workspace, proposal);
    let update = overlay::update(project, lock, wrong, proposal.on_edited_copy, wanted)?;
    workspace.context.warnings.extend(update.warning.clone());
    Ok(update)
}

fn wanted_copies(workspace: &Workspace, proposal: &Proposal) -> Result<Vec<OverlayFiles>> {
    let known = proposal.evaluation.iter();
    let trees: BTreeMap<_, _> = known
        .map(|evaluation| (evaluation.features.clone(), evaluation.stack.tree.clone()))
        .collect();
    let pins = proposal.lock.pins();
    overlays::copies(workspace.evaluator()?, &proposal.project, &pins, trees)
}

/// The locks that the log and the host's repository remember. They only improve a message or spare
/// a refusal, so what cannot be read is left out.
fn earlier_locks(project: &Project) -> Vec<Lock> {
    let log = OperationLog::read(project.root());
    let mut locks = log.map(|log| log.earlier_locks()).unwrap_or_default();
    if let Some(host) = HostRepository::of(project.root()) {
        locks.extend(host.recent_locks().unwrap_or_default());
    }
    locks
}
