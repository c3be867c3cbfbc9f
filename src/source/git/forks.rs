//! Tells a project's source from its forks by their history, where a reference does not say which
//! of them it is a copy of.

use super::revision::BRANCHES;
use crate::diagnostic::Result;
use crate::git::objects::Objects;
use crate::model::repository::RepositoryName;
use crate::model::{CommitId, Location};

/// The repositories of one project. They share their history, and mostly the name of a branch.
#[derive(Clone, Default)]
pub struct ForkSet {
    pub source: PinnedRepository,
    /// The branch that the source follows, if the manifest names it.
    pub source_branch: Option<String>,
    pub forks: Vec<PinnedRepository>,
}

#[derive(Clone, Default)]
pub struct PinnedRepository {
    pub location: Location,
    /// The pinned commit, if there is one yet.
    pub commit: Option<CommitId>,
    /// For a fork, the commit of the source at which its own work starts.
    pub base: Option<CommitId>,
}

impl ForkSet {
    /// Whether `tip`, found under `name` in a repository of unknown origin, is more likely that of
    /// another member than the one at `location`.
    pub fn is_anothers(
        &self,
        objects: &Objects,
        location: &Location,
        name: &str,
        tip: &CommitId,
    ) -> Result<bool> {
        let mut forks = self
            .forks
            .iter()
            .filter(|fork| !fork.is_at(&self.source.location));

        if self.source.is_at(location) {
            for fork in forks {
                if self.continues(objects, tip, fork)? {
                    return Ok(true);
                }
            }
            return Ok(false);
        }
        match forks.find(|fork| fork.is_at(location)) {
            Some(fork) if self.is_source_branch(name) => Ok(!self.shares_work(objects, tip, fork)?),
            _ => Ok(false),
        }
    }

    fn is_source_branch(&self, name: &str) -> bool {
        let name = name.strip_prefix(BRANCHES).unwrap_or(name);
        let name = name
            .strip_prefix("heads/")
            .or(name.strip_prefix("origin/"))
            .unwrap_or(name);
        ["HEAD", "main", "master"].contains(&name) || self.source_branch.as_deref() == Some(name)
    }

    /// Whether `tip` has any of the fork's own commits.
    fn shares_work(
        &self,
        objects: &Objects,
        tip: &CommitId,
        fork: &PinnedRepository,
    ) -> Result<bool> {
        let (Some(git), Some(commit)) = (objects.repository_with(tip)?, &fork.commit) else {
            return Ok(false);
        };
        match git.merge_base(tip, commit)? {
            Some(shared) => self.is_own_work(objects, &shared, fork),
            None => Ok(false),
        }
    }

    /// Whether the fork's commit is on the first-parent line of `tip`. Where the source has merged
    /// the fork, it is on a side line.
    fn continues(
        &self,
        objects: &Objects,
        tip: &CommitId,
        fork: &PinnedRepository,
    ) -> Result<bool> {
        let (Some(git), Some(commit)) = (objects.repository_with(tip)?, &fork.commit) else {
            return Ok(false);
        };
        if git.merge_base(tip, commit)?.as_ref() != Some(commit) {
            return Ok(false);
        }

        let line = git.list_commits(&["--first-parent", tip.as_str(), "--"])?;
        Ok(line.contains(commit) && self.is_own_work(objects, commit, fork)?)
    }

    /// Whether a commit of the fork is neither in its base nor in the source's pin.
    fn is_own_work(
        &self,
        objects: &Objects,
        commit: &CommitId,
        fork: &PinnedRepository,
    ) -> Result<bool> {
        let Some(git) = objects.repository_with(commit)? else {
            return Ok(false);
        };
        for known in [&fork.base, &self.source.commit].into_iter().flatten() {
            if git.merge_base(commit, known)?.as_ref() == Some(commit) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl PinnedRepository {
    fn is_at(&self, location: &Location) -> bool {
        let name = RepositoryName::of(location);
        self.location.is_same_place(location)
            || (name.is_some() && name == RepositoryName::of(&self.location))
    }
}
