//! The project as other branches had it, whose fixes git has brought into this one.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::host_repository::HostRepository;
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::evaluate::lock;
use crate::model::lock::{Lock, LockedFix};
use crate::model::pins::Pins;
use crate::project::{Files, LOCK, Project};
use crate::tree::Digest;
use crate::{limits, migrate};

/// One branch's project, with the pins that its patches were written for.
pub struct Branch {
    pub project: Project,
    pub pins: Pins,
    /// The files as the branch has them, without any migration.
    pub committed: Files,
}

/// The same as `of_unsettled_merge`, but git is asked only if the lock lacks some patch.
pub fn ahead_of_lock(workspace: &Workspace, project: &Project) -> Result<Vec<Branch>> {
    match &project.lock {
        Some(stored) if !lock::is_for_patches_of(stored, project) => of_unsettled_merge(workspace),
        _ => Ok(Vec::new()),
    }
}

/// The projects, with their pins, from which fixes have come that were written for other pins than
/// `own`.
///
/// Where git could not merge the lock, only the two sides know that. Where it could, it may have left
/// no second side, as in a squash, but each entry of the lock says what it was made on.
pub fn on_other_pins(
    workspace: &Workspace,
    project: &Project,
    own: &Pins,
) -> Result<Vec<(Project, Pins)>> {
    if project.files.changes.0.is_empty() {
        let mut merged = ahead_of_lock(workspace, project)?;
        merged.retain(|side| side.pins != *own);
        if !merged.is_empty() {
            return Ok(merged.into_iter().map(|it| (it.project, it.pins)).collect());
        }
    }
    of_strays(workspace, project)
}

/// For each of the other pins that some fixes were locked on, the project with the fixes that were
/// right there. The host's history knows those pins.
fn of_strays(workspace: &Workspace, project: &Project) -> Result<Vec<(Project, Pins)>> {
    let strays: Vec<&LockedFix> = project.lock.iter().flat_map(Lock::strays).collect();
    let Some(host) = strays
        .first()
        .and_then(|_| HostRepository::of(workspace.root()))
    else {
        return Ok(Vec::new());
    };

    let mut branches = Vec::new();
    for lock in host
        .recent_locks()?
        .iter()
        .unique_by(|it| it.pins().short_digest())
    {
        let mut pins = lock.pins();
        let digest = Some(pins.short_digest());
        let locked_there: Vec<_> = strays
            .iter()
            .copied()
            .filter(|it| it.pins == digest)
            .collect();
        if locked_there.is_empty() {
            continue;
        }
        let mut branch = Project::load(project.files.clone())?;
        branch.fixes.retain(|fix| {
            let mut known = lock.fixes.iter().chain(locked_there.iter().copied());
            known.any(|locked| locked.patch == fix.patch_digest)
        });
        pins.take_access_from(&project.manifest);
        branches.push((branch, pins));
    }
    Ok(branches)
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
    if locks[0] == locks[1] {
        return Ok(Vec::new());
    }
    if host
        .common_lock(ours, theirs)?
        .is_some_and(|common| locks.contains(&common))
    {
        return Ok(Vec::new());
    }

    if let Some(stored) = stored
        && !locks.contains(&stored)
        && (!is_made_of(&stored, &locks) || fits_the_merge(&stored, workspace, &host)?)
    {
        return Ok(Vec::new());
    }

    let evaluator = workspace.evaluator()?;
    let mut sides = Vec::new();
    for (commit, lock) in commits.iter().zip(&locks) {
        let committed = host.files_at(&evaluator.sources, commit)?;
        let project = migrate::open(evaluator, committed.clone())
            .map_err(|error| error.about(format!("in {}", commit.short())))?;
        let pins = project.lock.as_ref().unwrap_or(lock).pins();
        sides.push(Branch {
            project,
            pins,
            committed,
        });
    }
    Ok(sides)
}

/// Whether a lock has nothing of its own, as one that was made for the merged records would.
fn is_made_of(stored: &Lock, sides: &[Lock]) -> bool {
    let inherited: BTreeSet<&Digest> = sides.iter().flat_map(digests).collect();
    digests(stored).all(|digest| inherited.contains(digest))
}

fn digests(lock: &Lock) -> impl Iterator<Item = &Digest> {
    let seals = lock.results().map(|file| &file.seal);
    lock.bases.values().chain(&lock.seal).chain(seals)
}

/// Whether git has merged the lock rightly: it fits the records as they are, or as they were
/// committed. Format 1 cannot show that.
fn fits_the_merge(stored: &Lock, workspace: &Workspace, host: &HostRepository) -> Result<bool> {
    let fits = |files: Files| {
        let project = Project::load(files);
        project.is_ok_and(|project| lock::is_for_patches_of(stored, &project))
    };
    if stored.is_format_1() {
        return Ok(false);
    }
    if fits(Files::new(workspace.root())) {
        return Ok(true);
    }
    match host.head()? {
        Some(head) => Ok(fits(host.files_at(&workspace.evaluator()?.sources, &head)?)),
        None => Ok(false),
    }
}
