//! Finds the commit that a revision means.
//!
//! A hash means the same everywhere, so it is taken from the nearest repository that has it. A name
//! belongs to one repository, which is asked if it can be.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::fetch::{CachedRemote, cached_name, list_remote, with_network_help};
use super::forks::ForkSet;
use super::not_found::{FailedSearch, leads_nowhere};
use super::offline_names::OfflineNames;
use super::reference::{Reference, RemoteMatch};
use super::remotes::Remotes;
use super::revision::{Revision, is_full_hash};
use super::tags::Tags;
use crate::diagnostic::{Diagnostic, Result};
use crate::git::commands::{Git, RemoteRefs};
use crate::git::objects::{Objects, RepositoryOwner};
use crate::model::{CommitId, Location, check_argument, is_hash};
use crate::source::cache::{CacheArea, SourceCache};
use crate::source::network::Network;
use crate::sys::fs;
use crate::sys::warnings::Warnings;

/// The commits that are known as the tip of a branch.
pub struct Tips {
    pub commits: Vec<CommitId>,
    /// The reason that the remote could not be asked, so that the commits may be out of date.
    pub unreachable: Option<Diagnostic>,
}

/// Resolves revisions. Each repository that it opens on the way is added to `objects`.
pub struct Repositories {
    /// The folder at which relative locations start.
    root: PathBuf,
    /// The user's own clones, which may be of any project.
    references: Vec<Git>,
    fork_set: Mutex<ForkSet>,
    /// What this run has learnt of the tags of each location.
    seen_tags: Mutex<BTreeMap<String, Tags>>,
    network: Network,
    cache: Arc<SourceCache>,
    objects: Arc<Objects>,
    warnings: Arc<Warnings>,
}

impl Repositories {
    pub fn new(
        root: &Path,
        references: &[PathBuf],
        network: Network,
        cache: &Arc<SourceCache>,
        objects: &Arc<Objects>,
        warnings: &Arc<Warnings>,
    ) -> Result<Self> {
        let references = references.iter().map(|path| open_reference(path));
        Ok(Self {
            root: root.to_owned(),
            references: references.collect::<Result<_>>()?,
            fork_set: Mutex::default(),
            seen_tags: Mutex::default(),
            network,
            cache: Arc::clone(cache),
            objects: Arc::clone(objects),
            warnings: Arc::clone(warnings),
        })
    }

    pub fn set_forks(&self, fork_set: ForkSet) {
        *self.fork_set.lock().unwrap_or_else(PoisonError::into_inner) = fork_set;
    }

    /// The full hash of a revision of the repository at `location`.
    pub fn resolve(
        &self,
        location: &Location,
        rev: &str,
        related: Option<&CommitId>,
    ) -> Result<CommitId> {
        check_argument(rev)?;
        let revision = Revision::parse(rev);
        let own = self.open_local(location)?;
        self.with_seen_tags(location, |tags| tags.prefer(revision.base));

        let Some(base) = self.resolve_base(location, own.as_ref(), &revision, related)? else {
            return Err(self.not_found(location, own.as_ref(), rev)?);
        };
        if revision.suffix.is_empty() {
            return Ok(base);
        }

        let Some(git) = self.objects.repository_with(&base)? else {
            return Err(self.not_found(location, own.as_ref(), rev)?);
        };
        let commit = git.resolve(&format!("{base}{}", revision.suffix))?;
        commit.ok_or_else(|| leads_nowhere(&git, location, rev))
    }

    /// The commit that a revision of `server` had when the `clone` last fetched from it.
    pub fn resolve_in_clone(
        &self,
        clone: &Location,
        server: &Location,
        rev: &str,
    ) -> Result<CommitId> {
        check_argument(rev)?;
        let Revision { base, suffix, .. } = Revision::parse(rev);
        if let Some(git) = self.open_local(clone)?
            && let Some(tip) = Reference::new(&git, server, &self.root)?
                .answers(base)?
                .first()
        {
            return self.resolve(clone, &format!("{tip}{suffix}"), None);
        }
        self.resolve(clone, rev, None)
    }

    /// The remote's tip of `branch` if it can be asked, or else each that is known on this machine.
    pub fn tips(&self, location: &Location, branch: &str) -> Result<Tips> {
        let own = self.open_local(location)?;
        let mut tips = Tips {
            commits: Vec::new(),
            unreachable: None,
        };

        if let Some(git) = &own {
            tips.commits.extend(resolve_own_name(git, branch)?);
        } else if self.can_fetch(location) {
            match self.ask_remote(location, branch, None) {
                Ok(tip) => {
                    tips.commits.extend(tip);
                    return Ok(tips);
                }
                Err(error) => tips.unreachable = Some(error),
            }
        }
        let known = self.offline_names(location)?.every_answer(branch)?;
        tips.commits.extend(known);
        Ok(tips)
    }

    /// The location itself if it is remote, or else the hosted repositories that the one at its path
    /// fetches from.
    pub fn hosted(&self, location: &Location) -> Vec<Location> {
        let Some(path) = location.local_path() else {
            return vec![location.clone()];
        };
        let Ok(Some(git)) = Git::open(&self.root.join(path)) else {
            return Vec::new();
        };
        Remotes::of(&git).map_or_else(|_| Vec::new(), |remotes| remotes.hosted())
    }

    /// The URLs that the repository at a local path was cloned or fetches from.
    pub fn remote_urls(&self, location: &Location) -> Result<Vec<Location>> {
        match self.open_local(location)? {
            Some(git) => Ok(Remotes::of(&git)?.urls()),
            None => Ok(Vec::new()),
        }
    }

    /// The tags of the location itself, or else those of the cache and of the user's clones.
    pub fn tags(&self, location: &Location) -> Result<Tags> {
        let mut tags = self.with_seen_tags(location, |tags| tags.clone());
        if tags.is_from_remote {
            return Ok(tags);
        }
        if let Some(own) = self.open_local(location)? {
            tags.commits = own.tags()?;
            return Ok(tags);
        }

        let names = self.offline_names(location)?;
        let clones = names.references.iter();
        let clones = clones.filter(|reference| reference.remote_match != RemoteMatch::Foreign);
        for git in names.cache.iter().chain(clones.map(|clone| clone.git)) {
            tags.commits.extend(git.tags()?);
        }
        Ok(tags)
    }

    pub fn current_tags(&self, location: &Location) -> Result<Tags> {
        if self.can_fetch(location) && !self.with_seen_tags(location, |it| it.is_from_remote) {
            self.list_remote(location).map_err(with_network_help)?;
        }
        self.tags(location)
    }

    fn with_seen_tags<T>(&self, location: &Location, work: impl FnOnce(&mut Tags) -> T) -> T {
        let mut seen = self
            .seen_tags
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        work(seen.entry(location.as_written().to_owned()).or_default())
    }

    fn can_fetch(&self, location: &Location) -> bool {
        location.is_remote() && self.network == Network::Online
    }

    /// Opens the references, and returns the repository that the location names on this machine.
    fn open_local(&self, location: &Location) -> Result<Option<Git>> {
        let own = match location.local_path() {
            Some(path) => Git::open(&self.root.join(path))?,
            None => None,
        };
        for git in own.iter().chain(&self.references) {
            self.objects.add(git, RepositoryOwner::User)?;
        }
        Ok(own)
    }

    fn open_cache(&self, location: &Location) -> Result<Option<Git>> {
        let cache = Git::open(&self.cache.path_to_read(CacheArea::Git, location.public()))?;
        if let Some(git) = &cache {
            self.objects.add(git, RepositoryOwner::Cache)?;
        }
        Ok(cache)
    }

    fn offline_names<'a>(&'a self, location: &'a Location) -> Result<OfflineNames<'a>> {
        let references = self.references.iter();
        let references = references.map(|git| Reference::new(git, location, &self.root));
        let fork_set = self
            .fork_set
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .clone();
        Ok(OfflineNames {
            location,
            references: references.collect::<Result<_>>()?,
            cache: self.open_cache(location)?,
            fork_set,
            objects: &self.objects,
        })
    }

    /// The commit at which a revision starts. `own` is the location itself, if it is at hand.
    fn resolve_base(
        &self,
        location: &Location,
        own: Option<&Git>,
        revision: &Revision<'_>,
        related: Option<&CommitId>,
    ) -> Result<Option<CommitId>> {
        let base = revision.base;
        if is_hash(base)
            && let Some(commit) = self.find_hash(location, own, base)?
        {
            return Ok(Some(commit));
        }

        let named = if let Some(git) = own {
            resolve_own_name(git, base)?
        } else if !self.can_fetch(location) {
            self.offline_names(location)?.resolve(base, related)?
        } else if is_full_hash(base) {
            None
        } else {
            self.ask_remote(location, base, related)
                .or_else(|error| self.as_last_seen(location, base, related, error))?
        };
        let (None, Some(hash)) = (&named, revision.hash()) else {
            return Ok(named);
        };

        let found = self.find_hash(location, own, hash)?;
        if found.is_some() || !self.can_fetch(location) {
            return Ok(found);
        }
        self.fetch_hash(location, hash)?;
        self.find_hash(location, own, hash)
    }

    /// Finds a commit by its hash, or the start of it, on this machine.
    fn find_hash(
        &self,
        location: &Location,
        own: Option<&Git>,
        hash: &str,
    ) -> Result<Option<CommitId>> {
        // The pins of a plain `apply` are found without running git.
        if is_full_hash(hash) {
            let commit = CommitId::from_hex(hash.to_lowercase());
            let is_at_hand = || {
                self.objects
                    .repository_with(&commit)
                    .map(|git| git.is_some())
            };
            if is_at_hand()? || (self.open_cache(location)?.is_some() && is_at_hand()?) {
                return Ok(Some(commit));
            }
        }

        let users: Vec<&Git> = own.into_iter().chain(&self.references).collect();
        if let Some(commit) = self.find_hash_in(&users, hash)? {
            return Ok(Some(commit));
        }
        match self.open_cache(location)? {
            Some(cache) => self.find_hash_in(&[&cache], hash),
            None => Ok(None),
        }
    }

    fn find_hash_in(&self, repositories: &[&Git], hash: &str) -> Result<Option<CommitId>> {
        let hash = hash.to_lowercase();
        for git in repositories {
            // A tag such as 20260101 only looks like a hash.
            if let Some(commit) = git.resolve(&hash)?
                && (commit.starts_with(&hash) || !git.is_ref(&hash)?)
            {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// Asks the remote what a name means now, and fetches that commit unless a reference has it.
    fn ask_remote(
        &self,
        location: &Location,
        name: &str,
        related: Option<&CommitId>,
    ) -> Result<Option<CommitId>> {
        let names = self.offline_names(location)?;
        let listed = self.list_remote(location).map_err(|error| {
            error.help(format!(
                "check the location and the network, or run with --offline to take `{name}` as a \
                 reference or the cache last saw it"
            ))
        })?;
        let mut remote_refs = names.remote_refs(name).into_iter();
        let wanted = remote_refs.find(|name| listed.refs.contains_key(name));

        // A cache that exists is kept current, since it answers offline. None is made needlessly.
        if names.cache.is_none() {
            let Some(commit) = wanted.as_ref().and_then(|name| listed.commit(name)) else {
                return Ok(None);
            };
            if self.is_in_reference(&commit)? {
                return Ok(Some(commit));
            }
        }

        self.with_cache(location, |cache| {
            let seeds = || names.seeds(name, related);
            cache.update(&listed.refs, wanted.as_deref(), seeds)?;
            match &wanted {
                Some(wanted) => cache.git.resolve(&cached_name(wanted)),
                None => Ok(None),
            }
        })
    }

    /// What the user's references know of a name whose remote could not be asked, with a warning.
    fn as_last_seen(
        &self,
        location: &Location,
        name: &str,
        related: Option<&CommitId>,
        error: Diagnostic,
    ) -> Result<Option<CommitId>> {
        if self.references.is_empty() {
            return Err(error);
        }
        let Some(commit) = self.offline_names(location)?.resolve(name, related)? else {
            return Err(error);
        };

        let message = format!(
            "`{name}` is taken as last seen, at {}, and may have moved",
            commit.short()
        );
        let warning = Diagnostic::environment(message).note(&error.message);
        self.warnings
            .push(warning.help("check the location and the network, or run with --offline"));
        Ok(Some(commit))
    }

    fn is_in_reference(&self, commit: &CommitId) -> Result<bool> {
        for git in &self.references {
            if !git.is_shallow() && git.resolve(commit.as_str())?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn fetch_hash(&self, location: &Location, hash: &str) -> Result<()> {
        self.with_cache(location, |cache| {
            if is_full_hash(hash) && cache.fetch_commit(hash).is_ok() {
                return Ok(());
            }
            let listed = list_remote(&cache.git.folder, location).map_err(with_network_help)?;
            cache.update(&listed.refs, None, || Ok(Vec::new()))
        })
    }

    fn list_remote(&self, location: &Location) -> Result<RemoteRefs> {
        let folder = self.cache.path(CacheArea::Git, location.public());
        let list = || list_remote(&folder, location);
        let task = format!("asking {location}");
        let listed = self.cache.progress.during_prompts(&task, list)?;

        self.with_seen_tags(location, |tags| {
            tags.commits = listed.tags();
            tags.is_from_remote = true;
        });
        Ok(listed)
    }

    /// Lets `work` fetch into the location's cache, which is locked meanwhile.
    fn with_cache<T>(
        &self,
        location: &Location,
        work: impl FnOnce(&CachedRemote<'_>) -> Result<T>,
    ) -> Result<T> {
        let folder = self.cache.path(CacheArea::Git, location.public());
        let task = format!("fetching {location}");
        self.cache.progress.during_prompts(&task, || {
            let _lock = self.cache.lock(&folder)?;
            let cache = CachedRemote::open(&folder, location)?;
            let result = work(&cache)?;
            self.objects.add(&cache.git, RepositoryOwner::Cache)?;
            Ok(result)
        })
    }

    /// The error for a revision that is nowhere, with the places that were searched.
    fn not_found(&self, location: &Location, own: Option<&Git>, rev: &str) -> Result<Diagnostic> {
        let base = Revision::parse(rev).base;

        // A name is not looked for in references if its own repository can be asked.
        let has_asked_owner = !is_hash(base) && (own.is_some() || self.can_fetch(location));
        let references = self.references.iter().filter(|_| !has_asked_owner);
        let doubts = if has_asked_owner || is_hash(base) {
            Vec::new()
        } else {
            self.offline_names(location)?.doubts(base)?
        };

        let search = FailedSearch {
            location,
            rev,
            network: self.network,
            own,
            references: references.collect(),
            doubts,
        };
        Ok(search.into_error())
    }
}

/// Resolves a name in the repository that it belongs to. A clone may have it only from its origin.
fn resolve_own_name(git: &Git, name: &str) -> Result<Option<CommitId>> {
    match git.resolve(name)? {
        Some(commit) => Ok(Some(commit)),
        None => git.resolve(&format!("origin/{name}")),
    }
}

fn open_reference(path: &Path) -> Result<Git> {
    Git::open(path)?.ok_or_else(|| {
        let message = format!("the reference {} is not a git repository", fs::shown(path));
        Diagnostic::environment(message)
            .help("name the top folder of a clone, or a bare repository")
    })
}
