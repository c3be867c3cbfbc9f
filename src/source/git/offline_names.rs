//! Answers for a repository's branch or tag without asking it: from references and the cache.

use itertools::Itertools;

use super::fetch::{Seed, cached_name};
use super::forks::ForkSet;
use super::reference::{Reference, RemoteMatch};
use super::revision::{full_names, tracked_ref};
use crate::diagnostic::Result;
use crate::git::commands::Git;
use crate::git::objects::Objects;
use crate::model::{CommitId, Location};
use crate::sys::fs;

/// What this machine knows of the names of one location.
pub struct OfflineNames<'a> {
    pub location: &'a Location,
    pub references: Vec<Reference<'a>>,
    pub cache: Option<Git>,
    pub fork_set: ForkSet,
    pub objects: &'a Objects,
}

impl OfflineNames<'_> {
    /// The latest commit known under the name. A reference of unknown origin is asked only if no
    /// clone answers, and must have the `related` commit.
    pub fn resolve(&self, name: &str, related: Option<&CommitId>) -> Result<Option<CommitId>> {
        let mut answers = Vec::new();
        for reference in self.with_remote_match(RemoteMatch::Clone) {
            answers.extend(reference.answers(name)?.into_iter().next());
        }
        let has_clone_answered = !answers.is_empty();

        answers.extend(self.in_cache(name)?);
        if !has_clone_answered {
            answers.extend(self.of_unknown_origin(name, related)?);
        }
        self.latest(answers)
    }

    /// The commit under the name in each repository that may be the location's.
    pub fn every_answer(&self, name: &str) -> Result<Vec<CommitId>> {
        let mut answers = Vec::new();
        for reference in &self.references {
            answers.extend(reference.answers(name)?.into_iter().next());
        }
        answers.extend(self.in_cache(name)?);
        Ok(answers)
    }

    /// The refs of the location that a name may stand for, in order.
    pub fn remote_refs(&self, name: &str) -> Vec<String> {
        let mut refs = full_names(name);
        let references = self.references.iter();
        refs.extend(references.filter_map(|reference| reference.tracked_ref(name)));
        refs.extend(tracked_ref(name, "origin"));
        refs
    }

    /// The history that a fetch of `name` probably needs, and that references can give.
    pub fn seeds(&self, name: &str, related: Option<&CommitId>) -> Result<Vec<Seed>> {
        let mut seeds = Vec::new();
        for reference in &self.references {
            let mut commits = Vec::new();
            if let Some(related) = related {
                commits.extend(reference.git.resolve(related.as_str())?);
            }
            // A reference of unknown origin without the related commit may be of any project.
            if reference.remote_match == RemoteMatch::Clone || !commits.is_empty() {
                for name in [name, "HEAD"] {
                    commits.extend(reference.answers(name)?.into_iter().next());
                }
            }
            seeds.push(Seed {
                git: reference.git.clone(),
                commits: commits.into_iter().unique().collect(),
            });
        }
        Ok(seeds)
    }

    /// Says of each reference that was not believed why that is.
    pub fn doubts(&self, name: &str) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for reference in &self.references {
            notes.extend(reference.foreign_note());
            if reference.remote_match == RemoteMatch::Clone && name == "HEAD" {
                notes.push(format!(
                    "{} does not know the remote's `HEAD`, which `git remote set-head` records",
                    fs::shown(&reference.git.folder)
                ));
            }
            if reference.remote_match == RemoteMatch::Unknown
                && let Some(commit) = reference.answers(name)?.first()
            {
                notes.push(format!(
                    "{} has a `{name}` at {}, which seems to be another repository's",
                    fs::shown(&reference.git.folder),
                    commit.short()
                ));
            }
        }
        Ok(notes)
    }

    fn with_remote_match(&self, remote_match: RemoteMatch) -> impl Iterator<Item = &Reference<'_>> {
        let references = self.references.iter();
        references.filter(move |reference| reference.remote_match == remote_match)
    }

    fn in_cache(&self, name: &str) -> Result<Option<CommitId>> {
        let Some(git) = &self.cache else {
            return Ok(None);
        };
        for remote_ref in self.remote_refs(name) {
            let commit = git.resolve(&cached_name(&remote_ref))?;
            if commit.is_some() {
                return Ok(commit);
            }
        }
        Ok(None)
    }

    fn of_unknown_origin(
        &self,
        name: &str,
        related: Option<&CommitId>,
    ) -> Result<Option<CommitId>> {
        for reference in self.with_remote_match(RemoteMatch::Unknown) {
            if let Some(related) = related
                && reference.git.resolve(related.as_str())?.is_none()
            {
                continue;
            }
            for tip in reference.answers(name)? {
                if !self
                    .fork_set
                    .is_anothers(self.objects, self.location, name, &tip)?
                {
                    return Ok(Some(tip));
                }
            }
        }
        Ok(None)
    }

    /// The first of the commits, or a later one that descends from it.
    fn latest(&self, commits: Vec<CommitId>) -> Result<Option<CommitId>> {
        let mut commits = commits.into_iter();
        let Some(mut latest) = commits.next() else {
            return Ok(None);
        };
        for commit in commits {
            if commit != latest
                && let Some(git) = self.objects.repository_with(&commit)?
                && git.merge_base(&commit, &latest)?.as_ref() == Some(&latest)
            {
                latest = commit;
            }
        }
        Ok(Some(latest))
    }
}
