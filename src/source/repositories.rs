//! Finds a commit: in a local repository, a reference, the cache, and last on the network.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cache::{CacheArea, SourceCache};
use super::fetch::{fetch, is_full_hash};
use super::location::{Network, is_remote, local_path};
use super::objects::{Objects, RepositoryOwner};
use super::remotes::Remotes;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::model::manifest::check_argument;
use crate::model::repository::RepositoryName;
use crate::model::upstream::is_hash;
use crate::sys::git::Git;

/// Resolves revisions. Each repository that it opens on the way is added to `objects`.
pub struct Repositories {
    /// The folder at which relative locations start.
    root: PathBuf,
    /// The user's own clones, which may be of any project.
    references: Vec<Git>,
    network: Network,
    cache: Arc<SourceCache>,
    objects: Arc<Objects>,
}

impl Repositories {
    pub fn new(
        root: &Path,
        references: &[PathBuf],
        network: Network,
        cache: &Arc<SourceCache>,
        objects: &Arc<Objects>,
    ) -> Result<Self> {
        let references = references.iter().map(|path| open_reference(path));
        Ok(Self {
            root: root.to_owned(),
            references: references.collect::<Result<_>>()?,
            network,
            cache: Arc::clone(cache),
            objects: Arc::clone(objects),
        })
    }

    /// The full hash of a revision, from the nearest place that has it.
    pub fn resolve(
        &self,
        location: &str,
        rev: &str,
        related: Option<&CommitId>,
    ) -> Result<CommitId> {
        check_argument(rev)?;

        let local = self.open_local(location)?;
        if let Some(commit) = self.look_up(&local, rev, related)? {
            return Ok(commit);
        }
        if let Some(commit) = self.look_up_in_cache(location, rev)? {
            return Ok(commit);
        }
        if self.can_fetch(location) {
            let task = format!("fetching {location}");
            let work = || self.fetch_and_look_up(location, rev);
            if let Some(commit) = self.cache.progress.during(&task, work)? {
                return Ok(commit);
            }
        }
        Err(self.not_found(location, rev, &local))
    }

    /// The tip of `branch` in each local repository, or else wherever `resolve` finds it.
    pub fn tips(&self, location: &str, branch: &str) -> Result<Vec<CommitId>> {
        let mut tips = Vec::new();
        for git in self.open_local(location)? {
            if let Some(tip) = self.look_up(&[git], branch, None)? {
                tips.push(tip);
            }
        }

        if tips.is_empty()
            && let Ok(tip) = self.resolve(location, branch, None)
        {
            tips.push(tip);
        }
        Ok(tips)
    }

    /// The location's own name, or the names of the remotes of the repository at a local path.
    pub fn names(&self, location: &str) -> Vec<RepositoryName> {
        let Some(path) = local_path(location) else {
            return RepositoryName::of(location).into_iter().collect();
        };
        let Ok(Some(git)) = Git::open(&self.root.join(path)) else {
            return Vec::new();
        };
        Remotes::of(&git).map_or_else(|_| Vec::new(), |remotes| remotes.names())
    }

    fn can_fetch(&self, location: &str) -> bool {
        is_remote(location) && self.network == Network::Online
    }

    /// The repository that the location names on this machine, if any, and then the references.
    fn open_local(&self, location: &str) -> Result<Vec<Git>> {
        let mut repositories = Vec::new();
        if let Some(path) = local_path(location)
            && let Some(git) = Git::open(&self.root.join(path))?
        {
            repositories.push(git);
        }
        repositories.extend_from_slice(&self.references);

        for git in &repositories {
            self.objects.add(git, RepositoryOwner::User)?;
        }
        Ok(repositories)
    }

    fn look_up_in_cache(&self, location: &str, rev: &str) -> Result<Option<CommitId>> {
        let Some(git) = Git::open(&self.cache.path(CacheArea::Git, location))? else {
            return Ok(None);
        };
        self.objects.add(&git, RepositoryOwner::Cache)?;

        // A name may have moved since it was cached, so the remote is asked if it can be.
        if !is_hash(rev) && self.can_fetch(location) {
            return Ok(None);
        }
        self.look_up(&[git], rev, None)
    }

    fn fetch_and_look_up(&self, location: &str, rev: &str) -> Result<Option<CommitId>> {
        let folder = self.cache.path(CacheArea::Git, location);
        let _lock = self.cache.lock(&folder)?;

        let git = fetch(&folder, location, rev)?;
        self.objects.add(&git, RepositoryOwner::Cache)?;
        self.look_up(&[git], rev, None)
    }

    /// Resolves a revision in the first of the repositories that knows it.
    fn look_up(
        &self,
        repositories: &[Git],
        rev: &str,
        related: Option<&CommitId>,
    ) -> Result<Option<CommitId>> {
        // A full hash means the same everywhere, and is found without running git.
        if is_full_hash(rev) {
            let commit = CommitId::from_hex(rev.to_lowercase());
            if self.objects.repository_with(&commit)?.is_some() {
                return Ok(Some(commit));
            }
        }

        for git in repositories {
            for name in [rev, &format!("origin/{rev}")] {
                if let Some(commit) = git.resolve(name)?
                    && self.is_trusted_for(git, rev, related)?
                {
                    return Ok(Some(commit));
                }
            }
        }
        Ok(None)
    }

    /// Whether `rev` means in this repository what the caller means by it. A reference may be a
    /// clone of something else, with a `main` of its own, so it must also have the related commit.
    fn is_trusted_for(&self, git: &Git, rev: &str, related: Option<&CommitId>) -> Result<bool> {
        let Some(related) = related else {
            return Ok(true);
        };
        if is_hash(rev) || !self.references.contains(git) {
            return Ok(true);
        }
        Ok(git.resolve(related.as_str())?.is_some())
    }

    /// The error for a revision that is nowhere, with the remedy for its likeliest cause.
    fn not_found(&self, location: &str, rev: &str, local: &[Git]) -> Diagnostic {
        let message = format!("cannot find `{rev}` of {location}");
        let has_only_references = local.len() == self.references.len();

        let error = if local.iter().any(Git::is_shallow) {
            Diagnostic::environment(message).help("deepen the clone with `git fetch --unshallow`")
        } else if is_remote(location) && self.network == Network::Offline {
            Diagnostic::environment(message)
                .help("name a clone that has it with --reference, or run without --offline")
        } else if !is_remote(location) && has_only_references {
            Diagnostic::environment(message).help(
                "there is no git repository at that path: \
                 correct it, or name a clone with --reference",
            )
        } else if is_full_hash(rev) {
            Diagnostic::environment(message)
                .help("check the hash, and that the repository has fetched the commit")
        } else {
            Diagnostic::invalid(message).help("check the revision's spelling")
        };
        error.notes(local.iter().map(searched_note))
    }
}

fn open_reference(path: &Path) -> Result<Git> {
    Git::open(path)?.ok_or_else(|| {
        let message = format!("the reference {} is not a git repository", path.display());
        Diagnostic::environment(message)
            .help("name the top folder of a clone, or a bare repository")
    })
}

fn searched_note(git: &Git) -> String {
    let folder = git.folder.display();
    if git.is_shallow() {
        format!("searched {folder}, a shallow clone")
    } else {
        format!("searched {folder}")
    }
}
