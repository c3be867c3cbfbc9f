//! The project as other branches had it, whose fixes git has brought into this one.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;

use super::host_repository::HostRepository;
use super::records::record_files::Records;
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::evaluate::lock;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::lock::{Lock, LockedFix};
use crate::model::pins::Pins;
use crate::project::{Files, LOCK, Project};
use crate::tree::{Digest, TreePath};
use crate::{limits, migrate};

/// A fix whose branch is gone is held against so many of the host's earlier pins. Each may be a download.
const MOST_EARLIER_PINS: usize = 3;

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

/// For each of the pins other than `own` that some fixes were locked on, the project with the fixes that
/// were right there. The host's other locks know those pins.
///
/// Such a fix has come from another branch. If git has merged the lock, its entry says what it was made
/// on. If someone has kept one side of the lock, it has no entry. If that branch is gone too, it may
/// have been on any of the host's earlier pins.
pub fn on_other_pins(
    workspace: &Workspace,
    project: &Project,
    own: &Pins,
) -> Result<Vec<(Project, Pins)>> {
    let strays: Vec<&LockedFix> = project.lock.iter().flat_map(Lock::strays).collect();
    let locked = project.lock.iter().flat_map(|lock| &lock.fixes);
    let locked: BTreeSet<&Digest> = locked.map(|fix| &fix.patch).collect();
    let mut arrived = as_on_disk(project, |fix| !locked.contains(&fix.patch_digest))?;
    arrived.retain(|(_, stored)| !locked.contains(&stored.patch_digest));

    let unlocked = arrived.iter().map(|(_, stored)| &stored.patch_digest);
    let wanted = unlocked.chain(strays.iter().map(|fix| &fix.patch));
    let wanted: Vec<String> = wanted.map(Digest::to_string).collect();
    let Some(host) = wanted
        .first()
        .and_then(|_| HostRepository::of(workspace.root()))
    else {
        return Ok(Vec::new());
    };

    let has_wanted = |text: &[u8]| wanted.iter().any(|patch| text.contains_str(patch));
    let mut locks = host.locks(!strays.is_empty(), has_wanted)?;
    let has_patch = |lock: &Lock, patch: &Digest| lock.fixes.iter().any(|it| it.patch == *patch);
    let mut orphans = BTreeSet::new();
    for (id, stored) in &arrived {
        let is_known = locks.iter().any(|it| has_patch(it, &stored.patch_digest));
        if !is_known && host.has_committed(stored)? {
            orphans.insert(*id);
        }
    }
    if !orphans.is_empty() {
        let earlier = host.recent_locks()?.into_iter();
        let earlier = earlier.unique_by(|lock| lock.pins().short_digest());
        let earlier = earlier.filter(|lock| lock.pins() != *own);
        locks.extend(earlier.take(MOST_EARLIER_PINS));
    }

    let by_pins = locks
        .iter()
        .into_group_map_by(|it| it.pins().short_digest());
    let mut branches = Vec::new();
    for (digest, locks) in by_pins.into_iter().sorted_by_key(|it| it.0.clone()) {
        if digest == own.short_digest() {
            continue;
        }
        let is_locked = |patch: &Digest| locks.iter().any(|lock| has_patch(lock, patch));
        let mut branch = Project::load(project.files.clone())?;
        branch.fixes.retain(|fix| {
            let mut stored = arrived.iter().filter(|(id, _)| *id == fix.id);
            orphans.contains(&fix.id)
                || is_locked(&fix.patch_digest)
                || stored.any(|(_, stored)| is_locked(&stored.patch_digest))
        });
        let mut pins = locks[0].pins();
        pins.take_access_from(&project.manifest);
        branches.push((branch, pins));
    }
    Ok(branches)
}

/// Some fixes as they are on disk, by the numbers that they are to have. A planned number changes the
/// name of a patch, and with that its digest.
fn as_on_disk(
    project: &Project,
    is_wanted: impl Fn(&Fix) -> bool,
) -> Result<Vec<(FixId, Arc<Fix>)>> {
    let mut wanted = project.fixes.iter().filter(|fix| is_wanted(fix)).peekable();
    if wanted.peek().is_none() || project.files.changes.0.is_empty() {
        return Ok(wanted.map(|fix| (fix.id, fix.clone())).collect());
    }

    let records = Records::of(Files::new(project.files.root()))?;
    let read = |path: &TreePath| records.files.require(path, limits::PATCH_BYTES);
    let mut fixes = Vec::new();
    for fix in wanted {
        for record in records.all.iter().filter(|record| record.slug == fix.slug) {
            let document = records.document(record);
            let stored = document.and_then(|it| Fix::new(record.id, &record.slug, it, &read));
            fixes.extend(stored.ok().map(|stored| (fix.id, Arc::new(stored))));
        }
    }
    Ok(fixes)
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
