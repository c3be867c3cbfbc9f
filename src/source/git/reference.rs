//! What one of the user's clones knows of the names of another repository.

use std::path::Path;

use itertools::Itertools;

use super::remotes::{Remote, Remotes};
use super::revision::{BRANCHES, full_names, tracked_ref};
use crate::diagnostic::{Result, listing};
use crate::git::commands::Git;
use crate::model::repository::RepositoryName;
use crate::model::{CommitId, Location};
use crate::sys::fs;

/// How a reference stands to the repository whose name is asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RemoteMatch {
    /// One of its remotes is that repository.
    Clone,
    /// Its settings do not say what it is a copy of.
    Unknown,
    /// It was fetched from other repositories only.
    Foreign,
}

/// A reference, as seen from one location.
pub struct Reference<'a> {
    pub git: &'a Git,
    pub remote_match: RemoteMatch,
    remotes: Remotes,
    location: &'a Location,
    root: &'a Path,
}

impl<'a> Reference<'a> {
    /// A relative `location` starts at `root`.
    pub fn new(git: &'a Git, location: &'a Location, root: &'a Path) -> Result<Self> {
        let remotes = Remotes::of(git)?;
        Ok(Self {
            remote_match: remote_match(&remotes, location, root)?,
            git,
            remotes,
            location,
            root,
        })
    }

    /// The commits that may be the location's `name`, the likeliest first.
    pub fn answers(&self, name: &str) -> Result<Vec<CommitId>> {
        let mut commits = Vec::new();
        for local_ref in self.local_refs(name) {
            if let Some(commit) = self.git.resolve(&local_ref)?
                && !commits.contains(&commit)
            {
                commits.push(commit);
            }
        }
        Ok(commits)
    }

    /// The location's ref that a name such as `upstream/main` tracks in this clone.
    pub fn tracked_ref(&self, name: &str) -> Option<String> {
        let remotes = self.remotes.at(self.location, self.root);
        let mut remotes = remotes.into_iter();
        remotes.find_map(|remote| tracked_ref(name, &remote.name))
    }

    /// Says why this reference is not asked for the location's names, if it is not.
    pub fn foreign_note(&self) -> Option<String> {
        let urls = self.remotes.list.iter().map(|remote| {
            let name = RepositoryName::of(&remote.url);
            name.map_or_else(|| remote.url.to_string(), |name| name.to_string())
        });
        let folder = fs::shown(&self.git.folder);
        (self.remote_match == RemoteMatch::Foreign).then(|| {
            format!(
                "{folder} is a clone of {}, so its names do not count",
                listing(urls)
            )
        })
    }

    fn local_refs(&self, name: &str) -> Vec<String> {
        let remotes: Vec<&Remote> = match self.remote_match {
            RemoteMatch::Foreign => return Vec::new(),
            RemoteMatch::Clone if self.remotes.stands_in_for(self.location, self.root) => {
                return full_names(name);
            }
            RemoteMatch::Clone => self.remotes.at(self.location, self.root),
            RemoteMatch::Unknown => {
                let all = self.remotes.list.iter();
                all.filter(|remote| remote.name == "origin").collect()
            }
        };
        let mut wanted = full_names(name);
        wanted.extend(self.tracked_ref(name).or(tracked_ref(name, "origin")));

        let mut refs = Vec::new();
        for wanted in wanted {
            for remote in &remotes {
                refs.extend(remote.tracking_refs(&wanted));
            }
            if self.may_answer_itself(&wanted, remotes.len()) {
                refs.push(wanted);
            }
        }
        refs.into_iter().unique().collect()
    }

    /// Whether the reference's own ref may stand for the location's of the same name, failing one
    /// that tracks it. `matching` of its remotes are the location.
    fn may_answer_itself(&self, name: &str, matching: usize) -> bool {
        if self.remote_match == RemoteMatch::Unknown {
            return true;
        }
        // A clone's `HEAD` is whatever its user has checked out.
        if name == "HEAD" || name.starts_with("refs/remotes/") {
            return false;
        }
        // Tags and pull requests are fetched to their own names. A branch may be another remote's.
        !name.starts_with(BRANCHES) || matching == self.remotes.list.len()
    }
}

fn remote_match(remotes: &Remotes, location: &Location, root: &Path) -> Result<RemoteMatch> {
    if remotes.stands_in_for(location, root) || !remotes.at(location, root).is_empty() {
        return Ok(RemoteMatch::Clone);
    }
    // A path does not say which hosted repository it holds.
    if location.local_path().is_some() {
        return Ok(RemoteMatch::Unknown);
    }

    // A clone of a folder is a copy of whatever that folder is a copy of.
    let mut has_other_origin = !remotes.hosted().is_empty();
    for folder in remotes.folders() {
        let Some(git) = Git::open(&folder)? else {
            continue;
        };
        let further = Remotes::of(&git)?;
        if !further.at(location, root).is_empty() {
            return Ok(RemoteMatch::Unknown);
        }
        has_other_origin |= !further.hosted().is_empty();
    }

    if has_other_origin {
        return Ok(RemoteMatch::Foreign);
    }
    Ok(RemoteMatch::Unknown)
}
