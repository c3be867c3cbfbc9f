//! Fetches from a remote into a bare repository of the cache.

use std::path::Path;

use crate::diagnostic::{Diagnostic, Result};
use crate::model::upstream::is_hash;
use crate::sys::fs;
use crate::sys::git::Git;

const BRANCHES_AND_TAGS: &[&str] = &[
    "+refs/heads/*:refs/remotes/origin/*",
    "+refs/tags/*:refs/tags/*",
];
const DEFAULT_BRANCH: &[&str] = &["+HEAD:refs/remotes/origin/HEAD"];

/// Fetches what it takes to resolve `rev` into the repository at `folder`, whose lock the caller
/// must hold.
pub fn fetch(folder: &Path, location: &str, rev: &str) -> Result<Git> {
    let git = open_or_create(folder)?;
    remove_stale_locks(folder)?;

    // One ref is the least to fetch, but not every server gives out a commit by its hash.
    if let Some(refspec) = exact_refspec(rev)
        && git.fetch(location, &[&refspec]).is_ok()
    {
        return Ok(git);
    }

    git.fetch(location, BRANCHES_AND_TAGS)
        .map_err(with_network_help)?;
    if rev.starts_with("HEAD") {
        git.fetch(location, DEFAULT_BRANCH)
            .map_err(with_network_help)?;
    }
    Ok(git)
}

/// Whether the revision is a commit's hash that is not abbreviated.
pub fn is_full_hash(rev: &str) -> bool {
    rev.len() == 40 && is_hash(rev)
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

/// The refspec for just this revision, if it is a full ref or a full hash.
fn exact_refspec(rev: &str) -> Option<String> {
    if rev.starts_with("refs/") {
        Some(format!("+{rev}:{rev}"))
    } else if is_full_hash(rev) {
        Some(format!("+{rev}:refs/pins/{rev}"))
    } else {
        None
    }
}

fn with_network_help(error: Diagnostic) -> Diagnostic {
    error.help("check the location and the network, or name a local clone with --reference")
}
