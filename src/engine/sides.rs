//! The project as each of two merged branches had it.

use super::host_repository::HostRepository;
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::evaluate::lock;
use crate::limits;
use crate::model::lock::{Lock, Pins};
use crate::project::{Files, LOCK, Project};

/// One branch's project, with the pins that its patches were written for.
pub struct Branch {
    pub project: Project,
    pub pins: Pins,
}

/// The same as `of_unsettled_merge`, but git is asked only if the lock lacks some patch.
pub fn ahead_of_lock(workspace: &Workspace, project: &Project) -> Result<Vec<Branch>> {
    match &project.lock {
        Some(stored) if !lock::is_for_patches_of(stored, project) => of_unsettled_merge(workspace),
        _ => Ok(Vec::new()),
    }
}

/// Both sides of a merge in which each has changed the lock, while the lock on disk is still one of
/// theirs, a mix of the two, or in conflict. Otherwise there are none.
pub fn of_unsettled_merge(workspace: &Workspace) -> Result<Vec<Branch>> {
    let Some(host) = HostRepository::of(workspace.root()) else {
        return Ok(Vec::new());
    };
    let commits = host.merged_commits()?;
    let [ours, theirs] = &commits[..] else {
        return Ok(Vec::new());
    };

    let (Some(our_lock), Some(their_lock)) = (host.lock_at(ours)?, host.lock_at(theirs)?) else {
        return Ok(Vec::new());
    };
    let locks = [our_lock, their_lock];
    let stored = Files::new(workspace.root()).read(LOCK, limits::LOCK_BYTES)?;
    let stored = stored.and_then(|file| Lock::from_bytes(&file.bytes));
    if locks[0] == locks[1] || stored.is_some_and(|stored| !is_made_of(&stored, &locks)) {
        return Ok(Vec::new());
    }
    if host
        .common_lock(ours, theirs)?
        .is_some_and(|common| locks.contains(&common))
    {
        return Ok(Vec::new());
    }

    let mut sides = Vec::new();
    for (commit, lock) in commits.iter().zip(locks) {
        let files = host.files_at(&workspace.evaluator()?.sources, commit)?;
        let project =
            Project::load(files).map_err(|error| error.about(format!("in {}", commit.short())))?;
        let pins = lock.pins();
        sides.push(Branch { project, pins });
    }
    Ok(sides)
}

/// Whether a lock has no tree of its own, as one that was made for the merged records would.
fn is_made_of(stored: &Lock, sides: &[Lock]) -> bool {
    let is_inherited = |(label, tree)| sides.iter().any(|side| side.trees.get(label) == Some(tree));
    let is_sealed = stored.seal.is_some() && stored.seal == stored.fitting_seal();
    sides.contains(stored) || (!is_sealed && stored.trees.iter().all(is_inherited))
}
