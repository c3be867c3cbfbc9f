//! Keeps a bare repository of the cache in step with its remote.

use std::collections::BTreeMap;
use std::path::Path;

use super::revision::{BRANCHES, TAGS};
use crate::diagnostic::{Diagnostic, Result};
use crate::git::commands::{Git, Refs, RemoteRefs};
use crate::model::{CommitId, Location};
use crate::sys::fs;

/// Where the cache keeps the remote's branches, and its `HEAD`.
const TRACKING: &str = "refs/remotes/origin/";
/// Where the cache holds commits by their hash, whatever becomes of the remote's names.
const PINS: &str = "refs/pins/";

/// The commits that one of the user's repositories can give, so that they are not downloaded.
pub struct Seed {
    pub git: Git,
    pub commits: Vec<CommitId>,
}

/// The cache's repository for one location. Whoever has one must hold the lock of its folder.
pub struct CachedRemote<'a> {
    pub git: Git,
    location: &'a Location,
}

impl<'a> CachedRemote<'a> {
    pub fn open(folder: &Path, location: &'a Location) -> Result<Self> {
        let git = open_or_create(folder)?;
        remove_stale_locks(folder)?;
        Ok(Self { git, location })
    }

    /// Fetches one commit, which is the least to fetch. Not every server gives one out by its hash.
    pub fn fetch_commit(&self, hash: &str) -> Result<()> {
        self.fetch(&[&pin_refspec(hash)])
    }

    fn fetch(&self, refspecs: &[&str]) -> Result<()> {
        let fetched = self.git.fetch(self.location.as_written(), refspecs);
        fetched.map_err(|error| self.location.hide_secrets_in(error))
    }

    /// Makes the branches, the tags, `HEAD` and the `wanted` ref what the remote has `listed`.
    pub fn update(
        &self,
        listed: &Refs,
        wanted: Option<&str>,
        seeds: impl FnOnce() -> Result<Vec<Seed>>,
    ) -> Result<()> {
        let is_followed = |name: &str| is_always_fetched(name) || Some(name) == wanted;
        let cached = self.git.refs()?;
        self.prune(&cached, listed, is_followed)?;

        let is_current = |(name, id): (&String, &String)| {
            !is_followed(name) || cached.get(&cached_name(name)) == Some(id)
        };
        if listed.iter().all(is_current) {
            return Ok(());
        }
        for seed in seeds()? {
            self.copy_from(&seed);
        }

        let mut refspecs = vec![
            format!("+{BRANCHES}*:{TRACKING}*"),
            format!("+{TAGS}*:{TAGS}*"),
        ];
        let others = wanted.filter(|name| !is_always_fetched(name));
        for name in others.into_iter().chain(["HEAD"]) {
            if listed.contains_key(name) {
                refspecs.push(format!("+{name}:{}", cached_name(name)));
            }
        }
        let refspecs: Vec<&str> = refspecs.iter().map(String::as_str).collect();
        self.fetch(&refspecs).map_err(with_network_help)
    }

    /// Removes each name that the remote no longer has, or that has moved and will not be fetched.
    /// Its commit stays, since a project may be pinned to it.
    fn prune(
        &self,
        cached: &Refs,
        listed: &Refs,
        is_followed: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let by_cached_name: BTreeMap<String, (&String, &String)> = listed
            .iter()
            .map(|(name, id)| (cached_name(name), (name, id)))
            .collect();

        let mut pins = Refs::new();
        let mut stale = Vec::new();
        for (name, id) in cached {
            let is_kept = match by_cached_name.get(name) {
                Some((remote_name, remote_id)) => is_followed(remote_name) || *remote_id == id,
                None => name.starts_with(PINS),
            };
            if !is_kept {
                pins.insert(format!("{PINS}{id}"), id.clone());
                stale.push(name.as_str());
            }
        }

        if stale.is_empty() {
            return Ok(());
        }
        self.git.update_refs(&pins, &stale)
    }

    /// Copies the history, and does not borrow it: the cache must outlive the user's clone.
    fn copy_from(&self, seed: &Seed) {
        let commits = seed.commits.iter();
        let refspecs: Vec<String> = commits.map(|id| pin_refspec(id.as_str())).collect();
        let refspecs: Vec<&str> = refspecs.iter().map(String::as_str).collect();

        // What a partial or damaged clone cannot give is downloaded.
        if !refspecs.is_empty() && !seed.git.is_shallow() {
            _ = self.git.copy_from(&seed.git, &refspecs);
        }
    }
}

/// Asks the remote for its refs, with the settings of its repository in the cache, at `folder`.
pub fn list_remote(folder: &Path, location: &Location) -> Result<RemoteRefs> {
    Git::list_remote(folder, location.as_written()).map_err(|error| location.hide_secrets_in(error))
}

/// The name under which the cache keeps one of the remote's refs.
pub fn cached_name(name: &str) -> String {
    if name == "HEAD" {
        return format!("{TRACKING}HEAD");
    }
    if let Some(branch) = name.strip_prefix(BRANCHES) {
        return format!("{TRACKING}{branch}");
    }
    // The remote may be a clone too, whose own tracking refs must not meet ours.
    match name.strip_prefix("refs/remotes/") {
        Some(rest) => format!("refs/their-remotes/{rest}"),
        None => name.to_owned(),
    }
}

pub fn with_network_help(error: Diagnostic) -> Diagnostic {
    error.help("check the location and the network, or name a local clone with --reference")
}

fn is_always_fetched(name: &str) -> bool {
    name == "HEAD" || name.starts_with(BRANCHES) || name.starts_with(TAGS)
}

fn pin_refspec(hash: &str) -> String {
    format!("+{hash}:{PINS}{hash}")
}

/// Opens the repository, or makes it anew if it is missing or its refs cannot be read.
fn open_or_create(folder: &Path) -> Result<Git> {
    if let Some(git) = Git::open(folder)?
        && git.list_commits(&["--all", "--max-count=1"]).is_ok()
    {
        return Ok(git);
    }
    fs::remove(folder)?;
    Git::create_bare(folder)
}

/// Removes git's own lock files. Since we hold our lock, only a killed fetch can have left them.
fn remove_stale_locks(folder: &Path) -> Result<()> {
    for file in fs::walk(folder, &|inner| inner == "objects")? {
        if file.ends_with(".lock") {
            fs::remove(&folder.join(file.as_str()))?;
        }
    }
    Ok(())
}
