//! Finds the pins that a fix from another branch was written for, where git no longer names that branch.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::ByteSlice;
use itertools::Itertools;

use super::host_repository::HostRepository;
use super::records::record_files::Records;
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::limits;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::lock::{Lock, LockedFix};
use crate::model::pins::Pins;
use crate::project::{Files, Project};
use crate::tree::Digest;

/// A fix whose branch is gone is held against so many of the host's earlier pins. Each may be a download.
const MOST_EARLIER_PINS: usize = 3;

/// For each of the pins other than `own` that some fixes were locked on, the project with the fixes that
/// were right there. The host's other locks know those pins.
///
/// Such a fix has come from another branch. If git has merged the lock, its entry says what it was made
/// on. If someone has kept one side of the lock, it has no entry. If that branch is gone too, it may
/// have been on any of the host's earlier pins.
pub fn of_fixes(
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
    let read = |path: &str| records.files.require(path, limits::PATCH_BYTES);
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
