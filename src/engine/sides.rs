//! The project as other branches had it, whose fixes git has brought into this one.

use std::collections::BTreeSet;

use super::host_repository::{HostMerge, HostRepository};
use super::records::record_files::Records;
use super::workspace::Workspace;
use crate::diagnostic::Result;
use crate::evaluate::{lock, pins};
use crate::model::CommitId;
use crate::model::lock::Lock;
use crate::model::pins::Pins;
use crate::project::{Files, LOCK, Project, RecordFile};
use crate::text::merge;
use crate::tree::Digest;
use crate::{limits, migrate};

/// Merges that nobody has settled are followed back so far.
const MOST_NESTED_MERGES: usize = 8;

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

/// The branches that git has put together, ours first, while the project is not yet one. Otherwise there
/// are none.
pub fn of_unsettled_merge(workspace: &Workspace) -> Result<Vec<Branch>> {
    let Some(host) = HostRepository::of(workspace.root()) else {
        return Ok(Vec::new());
    };
    let Some(head) = host.head()? else {
        return Ok(Vec::new());
    };
    let search = SideSearch {
        workspace,
        host,
        head,
        records: Records::of(Files::new(workspace.root()))?,
    };

    let is_torn = search.is_torn()?;
    let commits = match search.unsettled_merge(is_torn)? {
        Some(merge) => merge.sides,
        None if is_torn => vec![search.head.clone()],
        None => return search.of_committed_squash(),
    };
    let mut sides = Vec::new();
    for commit in &commits {
        sides.extend(search.branches_at(commit, MOST_NESTED_MERGES)?);
    }
    if is_torn && !sides.is_empty() {
        search.add_squashed(&mut sides)?;
    }
    Ok(sides)
}

struct SideSearch<'a> {
    workspace: &'a Workspace,
    host: HostRepository,
    head: CommitId,
    records: Records,
}

impl SideSearch<'_> {
    /// Whether git has left what no command of ours would: markers in the lock, or a number twice.
    fn is_torn(&self) -> Result<bool> {
        let lock = self.records.files.read(LOCK, limits::LOCK_BYTES)?;
        if lock.is_some_and(|file| merge::new_conflict(&file.bytes, b"").is_some()) {
            return Ok(true);
        }

        // A record that git does not know may be a copy, which is no branch's.
        let mut clashing = self.records.all.iter();
        let mut is_torn = false;
        while let Some(record) = clashing.find(|it| self.records.shares_number(it)) {
            if !self.host.has_staged(&record.file)? {
                return Ok(false);
            }
            is_torn = true;
        }
        Ok(is_torn)
    }

    fn unsettled_merge(&self, is_torn: bool) -> Result<Option<HostMerge>> {
        if let Some(merge) = self.host.merge_under_way()? {
            return Ok((is_torn || self.has_lock_of(&merge)?).then_some(merge));
        }
        let Some((commit, merge)) = self.host.last_merge(&self.head)? else {
            return Ok(None);
        };

        // A merge stays settled, although a later change may give the lock of a side again.
        let is_last = commit == self.head;
        let is_unsettled = if is_torn {
            is_last || self.branch_at(&commit)?.is_none()
        } else {
            self.has_lock_of(&merge)?
                && !self.lock_fits(self.records.files.clone(), is_last)?
                && !self.lock_fits(self.files_at(&self.head)?, is_last)?
        };
        Ok(is_unsettled.then_some(merge))
    }

    /// Whether more than one side has changed the lock, and the one on disk is still one of theirs, or a
    /// mix of them that does not fit the records.
    fn has_lock_of(&self, merge: &HostMerge) -> Result<bool> {
        let mut locks = Vec::new();
        for side in &merge.sides {
            let Some(lock) = self.host.lock_at(side)? else {
                return Ok(false);
            };
            locks.push(lock);
        }
        let common = merge.base.as_ref().map(|base| self.host.lock_at(base));
        let common = common.transpose()?.flatten();
        if locks.iter().all(|it| *it == locks[0]) || common.is_some_and(|it| locks.contains(&it)) {
            return Ok(false);
        }

        Ok(match self.stored_lock()? {
            Some(stored) if !locks.contains(&stored) => {
                is_made_of(&stored, &locks) && !self.lock_fits(self.records.files.clone(), false)?
            }
            _ => true,
        })
    }

    fn stored_lock(&self) -> Result<Option<Lock>> {
        let stored = self.records.files.read(LOCK, limits::LOCK_BYTES)?;
        Ok(stored.and_then(|file| Lock::from_bytes(&file.bytes)))
    }

    /// Whether the lock on disk was made for these records. Format 1 cannot show that.
    fn lock_fits(&self, files: Files, with_pins: bool) -> Result<bool> {
        let (Some(stored), Ok(project)) = (self.stored_lock()?, Project::load(files)) else {
            return Ok(false);
        };
        let has_moved =
            with_pins && pins::has_moved(&project, &self.workspace.evaluator()?.sources);
        Ok(!stored.is_format_1() && lock::is_for_patches_of(&stored, &project) && !has_moved)
    }

    fn files_at(&self, commit: &CommitId) -> Result<Files> {
        let sources = &self.workspace.evaluator()?.sources;
        self.host.files_at(sources, commit)
    }

    /// The project of a commit, unless that has no lock, or is an unsettled merge itself.
    fn branch_at(&self, commit: &CommitId) -> Result<Option<Branch>> {
        let committed = self.files_at(commit)?;
        let records = Records::of(committed.clone())?;
        let has_clash = records.all.iter().any(|it| records.shares_number(it));
        let Some(lock) = self.host.lock_at(commit)?.filter(|_| !has_clash) else {
            return Ok(None);
        };

        let project = migrate::open(self.workspace.evaluator()?, committed.clone())
            .map_err(|error| error.about(format!("in {}", commit.short())))?;
        let pins = project.lock.as_ref().unwrap_or(&lock).pins();
        Ok(Some(Branch {
            project,
            pins,
            committed,
        }))
    }

    /// The project of a commit, or else the last ones that went into it.
    fn branches_at(&self, commit: &CommitId, depth: usize) -> Result<Vec<Branch>> {
        if let Some(branch) = self.branch_at(commit)? {
            return Ok(vec![branch]);
        }
        if depth > 0
            && let Some((merge_commit, merge)) = self.host.last_merge(commit)?
            && self.branch_at(&merge_commit)?.is_none()
        {
            let mut branches = Vec::new();
            for side in &merge.sides {
                branches.extend(self.branches_at(side, depth - 1)?);
            }
            return Ok(branches);
        }
        for earlier in self.host.line_up_to(commit)? {
            if let Some(branch) = self.branch_at(&earlier)? {
                return Ok(vec![branch]);
            }
        }
        Ok(Vec::new())
    }

    /// The sides of a squash or a rebase that was finished without `render`, if the other side was on
    /// other pins and is still there. Fixes from the same pins apply as they are written.
    fn of_committed_squash(&self) -> Result<Vec<Branch>> {
        let Some(stored) = self.stored_lock()?.filter(|it| !it.is_format_1()) else {
            return Ok(Vec::new());
        };
        let mut sides: Vec<Branch> = Vec::new();
        let has_arrived = |record: &&RecordFile| {
            stored.fix(record.id).is_none() || stored.strays().any(|it| it.id == record.id)
        };
        for record in self.records.all.iter().filter(has_arrived) {
            if sides.iter().any(|side| side.has(record)) || !self.host.has_staged(&record.file)? {
                continue;
            }
            for tip in self.host.tips_with(&record.file)? {
                let is_its_own =
                    |lock: Lock| lock.fix(record.id).is_some() && lock.pins() != stored.pins();
                if self.host.lock_at(&tip)?.is_some_and(is_its_own) {
                    sides.extend(self.branch_at(&tip)?);
                    break;
                }
            }
        }
        if sides.is_empty() {
            return Ok(sides);
        }
        for commit in self.host.line_up_to(&self.head)? {
            if let Ok(Some(own)) = self.branch_at(&commit)
                && own.pins == stored.pins()
                && (own.project.lock.as_ref())
                    .is_some_and(|it| lock::is_for_patches_of(it, &own.project))
            {
                sides.insert(0, own);
                return Ok(sides);
            }
        }
        Ok(Vec::new())
    }

    /// Adds a branch for each record that no side has. A squash or a rebase names none, but it may
    /// still be there.
    fn add_squashed(&self, sides: &mut Vec<Branch>) -> Result<()> {
        for record in &self.records.all {
            if sides.iter().any(|side| side.has(record)) {
                continue;
            }
            for tip in self.host.tips_with(&record.file)? {
                if let Ok(Some(branch)) = self.branch_at(&tip) {
                    sides.push(branch);
                    break;
                }
            }
        }
        Ok(())
    }
}

impl Branch {
    pub fn has(&self, record: &RecordFile) -> bool {
        let mut fixes = self.project.fixes.iter();
        fixes.any(|fix| fix.document.file == record.file)
    }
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
