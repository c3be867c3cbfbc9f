//! Commits between two pins, and how pins relate. The `git` program walks the history.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::objects::Objects;
use super::{git_commit, git_tree};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::commit::Commit;
use crate::stack::history::Waypoint;
use crate::sys::git::Git;
use crate::tree::short;

/// The merge base of two commits. A shallow clone that finds none proves nothing, and is an error.
pub fn merge_base(objects: &Objects, a: &str, b: &str) -> Result<Option<String>> {
    let git = repository_with(objects, a)?;
    let base = git.merge_base(a, b)?;
    if base.is_none() && (git.is_shallow() || repository_with(objects, b)?.is_shallow()) {
        return Err(too_shallow(&git, a, b));
    }
    Ok(base)
}

pub fn is_ancestor(objects: &Objects, ancestor: &str, commit: &str) -> Result<bool> {
    if ancestor == commit {
        return Ok(true);
    }
    let base = merge_base(objects, commit, ancestor)?;
    Ok(base.as_deref() == Some(ancestor))
}

/// The commits of `old..new`, oldest first.
pub fn range(objects: &Objects, old: &str, new: &str) -> Result<Vec<Commit>> {
    let git = repository_with(objects, new)?;
    if git.is_shallow() && git.merge_base(old, new)?.is_none() {
        return Err(too_shallow(&git, old, new));
    }

    let ids = git.list_commits(&["--topo-order", "--reverse", new, &format!("^{old}"), "--"])?;
    read_commits(objects, &ids)
}

/// The latest commits that change something under `path`, or anywhere if it is empty.
pub fn log(objects: &Objects, tip: &str, path: &str, most: usize) -> Result<Vec<Commit>> {
    let limit = format!("--max-count={most}");
    let mut arguments = vec![
        "--topo-order",
        "--reverse",
        "--no-merges",
        &limit,
        tip,
        "--",
    ];
    if !path.is_empty() {
        arguments.push(path);
    }

    let ids = repository_with(objects, tip)?.list_commits(&arguments)?;
    read_commits(objects, &ids)
}

/// The steps from `old` to the last commit of `range`, along first parents.
pub fn first_parent_changes(
    objects: &Arc<Objects>,
    old: &str,
    range: &[Commit],
) -> Result<Vec<Waypoint>> {
    let mut ids = first_parents_newest_first(range);
    ids.push(old);
    ids.reverse();

    ids.par_windows(2)
        .map(|pair| {
            Ok(Waypoint {
                commit: pair[1].to_owned(),
                delta: git_tree::diff(objects, Some(pair[0]), pair[1])?,
            })
        })
        .collect()
}

/// Follows first parents from the last commit of `range` for as long as they lie in it.
fn first_parents_newest_first(range: &[Commit]) -> Vec<&str> {
    let by_id: HashMap<&String, &Commit> =
        range.iter().map(|commit| (&commit.id, commit)).collect();

    let mut ids = Vec::new();
    let mut next = range.last();
    while let Some(commit) = next {
        ids.push(commit.id.as_str());
        next = commit
            .parents
            .first()
            .and_then(|parent| by_id.get(parent))
            .copied();
    }
    ids
}

fn read_commits(objects: &Objects, ids: &[String]) -> Result<Vec<Commit>> {
    ids.par_iter()
        .map(|id| git_commit::read(objects, id))
        .collect()
}

fn repository_with(objects: &Objects, commit: &str) -> Result<Git> {
    objects.repository_with(commit)?.ok_or_else(|| {
        Diagnostic::environment(format!("no repository at hand has commit {commit}"))
            .help("name one with --reference")
    })
}

fn too_shallow(git: &Git, a: &str, b: &str) -> Diagnostic {
    let message = format!(
        "a shallow clone lacks the history between {} and {}",
        short(a),
        short(b)
    );
    Diagnostic::environment(message)
        .in_file(git.folder.display())
        .help("deepen it with `git fetch --unshallow`")
}
