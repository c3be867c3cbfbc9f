//! Finds a commit: in a local repository, a reference, the cache, and last on the network.

use super::{Sources, is_remote};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::manifest::check_argument;
use crate::model::upstream::is_hash;
use crate::sys::fs;
use crate::sys::git::Git;

impl Sources<'_> {
    /// The repository that the location names on this machine, then the references.
    fn local_repositories(&self, location: &str) -> Result<Vec<Git>> {
        let path = location
            .strip_prefix("file://")
            .or((!is_remote(location)).then_some(location));
        let own = path
            .map(|path| Git::open(&self.root.join(path)))
            .transpose()?
            .flatten();
        let all: Vec<Git> = own
            .into_iter()
            .chain(self.references.iter().cloned())
            .collect();
        all.iter()
            .try_for_each(|git| self.objects.add(git, false))?;
        Ok(all)
    }

    fn cached_repository(&self, location: &str) -> Result<Option<Git>> {
        let git = Git::open(&self.cached("git", location))?;
        git.iter().try_for_each(|git| self.objects.add(git, true))?;
        Ok(git)
    }

    /// The full hash of a revision. A name counts only in a repository that also has the commit `related`.
    pub fn resolve(&self, location: &str, rev: &str, related: Option<&str>) -> Result<String> {
        check_argument(rev)?;
        let can_fetch = is_remote(location) && !self.is_offline;
        let local = self.local_repositories(location)?;
        if let Some(commit) = self.look_up(&local, rev, related)? {
            return Ok(commit);
        }
        // A name may have moved since it was cached.
        if let Some(cached) = self
            .cached_repository(location)?
            .filter(|_| is_hash(rev) || !can_fetch)
            && let Some(commit) = self.look_up(&[cached], rev, None)?
        {
            return Ok(commit);
        }
        if can_fetch
            && let Some(commit) = self.progress.during(&format!("fetching {location}"), || {
                self.fetch(location, rev)
            })?
        {
            return Ok(commit);
        }
        let message = format!("cannot find `{rev}` of {location}");
        let searched = local.iter().map(|git| {
            format!(
                "searched {}{}",
                git.folder.display(),
                if git.is_shallow() {
                    ", a shallow clone"
                } else {
                    ""
                }
            )
        });
        Err(match () {
            () if local.iter().any(Git::is_shallow) => {
                Diagnostic::environment(message).help("deepen the clone with `git fetch --unshallow`")
            }
            () if is_remote(location) && self.is_offline => Diagnostic::environment(message)
                .help("name a clone that has it with --reference, or run without --offline"),
            () if !can_fetch && local.len() == self.references.len() => Diagnostic::environment(message)
                .help("there is no git repository at that path: correct it, or name a clone with --reference"),
            () if rev.len() == 40 && is_hash(rev) => {
                Diagnostic::environment(message).help("check the hash, and that the repository has fetched the commit")
            }
            () => Diagnostic::invalid(message).help("check the revision's spelling"),
        }
        .notes(searched))
    }

    fn look_up(
        &self,
        repositories: &[Git],
        rev: &str,
        related: Option<&str>,
    ) -> Result<Option<String>> {
        if rev.len() == 40 && is_hash(rev) && self.objects.holder(rev)?.is_some() {
            return Ok(Some(rev.to_lowercase()));
        }
        for git in repositories {
            let is_related = || {
                related
                    .filter(|_| !is_hash(rev) && self.references.contains(git))
                    .map_or(Ok(true), |commit| {
                        git.resolve(commit).map(|found| found.is_some())
                    })
            };
            for name in [rev.to_owned(), format!("origin/{rev}")] {
                if let Some(commit) = git.resolve(&name)?
                    && is_related()?
                {
                    return Ok(Some(commit));
                }
            }
        }
        Ok(None)
    }

    fn fetch(&self, location: &str, rev: &str) -> Result<Option<String>> {
        let place = self.cached("git", location);
        let _lock = self.lock_cached(&place)?;
        let git = match Git::open(&place)?
            .filter(|git| git.list_commits(&["--all", "--max-count=1"]).is_ok())
        {
            Some(git) => git,
            None => fs::remove(&place).and_then(|()| Git::create_bare(&place))?,
        };
        // Only a fetch that was killed can have left these, since we hold the lock.
        let stale = fs::walk(&place, &|folder| folder == "objects")?;
        stale
            .iter()
            .filter(|file| file.ends_with(".lock"))
            .try_for_each(|file| fs::remove(&place.join(file.as_str())))?;
        let exact = (rev.starts_with("refs/") || (rev.len() == 40 && is_hash(rev))).then(|| {
            format!(
                "+{rev}:{}{rev}",
                if rev.starts_with("refs/") {
                    ""
                } else {
                    "refs/pins/"
                }
            )
        });
        if exact.is_none_or(|refspec| git.fetch(location, &[&refspec]).is_err()) {
            let unreachable = |error: Diagnostic| {
                error.help(
                    "check the location and the network, or name a local clone with --reference",
                )
            };
            git.fetch(
                location,
                &[
                    "+refs/heads/*:refs/remotes/origin/*",
                    "+refs/tags/*:refs/tags/*",
                ],
            )
            .map_err(unreachable)?;
            if rev.starts_with("HEAD") {
                git.fetch(location, &["+HEAD:refs/remotes/origin/HEAD"])
                    .map_err(unreachable)?;
            }
        }
        self.objects.add(&git, true)?;
        self.look_up(&[git], rev, None)
    }

    /// Every commit that the repositories at hand know as the tip of `branch`.
    pub fn tips(&self, location: &str, branch: &str) -> Result<Vec<String>> {
        let mut tips = Vec::new();
        for git in self.local_repositories(location)? {
            tips.extend(self.look_up(&[git], branch, None)?);
        }
        if tips.is_empty() {
            tips.extend(self.resolve(location, branch, None).ok());
        }
        Ok(tips)
    }

    pub fn add_repository(&self, git: &Git) -> Result<()> {
        self.objects.add(git, false)
    }
}
