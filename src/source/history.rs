//! Commits between two pins, and how pins relate. The `git` program walks the history.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::objects::Objects;
use super::{git_commit, git_tree};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::stack::history::FirstParentCommit;
use crate::sys::git::Git;
use crate::tree::TreePath;

const DEEPEN: &str = "deepen it with `git fetch --unshallow`";

/// The merge base of two commits. A shallow clone that finds none proves nothing, and is an error.
pub fn merge_base(objects: &Objects, a: &CommitId, b: &CommitId) -> Result<Option<CommitId>> {
    let git = repository_with(objects, a)?;
    let base = git.merge_base(a, b)?;
    if base.is_none() && (git.is_shallow() || repository_with(objects, b)?.is_shallow()) {
        return Err(too_shallow(&git, a, b));
    }
    Ok(base)
}

pub fn is_ancestor(objects: &Objects, ancestor: &CommitId, commit: &CommitId) -> Result<bool> {
    if ancestor == commit {
        return Ok(true);
    }
    let base = merge_base(objects, commit, ancestor)?;
    Ok(base.as_ref() == Some(ancestor))
}

/// The commits of `old..new`, oldest first.
pub fn range(objects: &Objects, old: &CommitId, new: &CommitId) -> Result<Vec<Commit>> {
    let git = repository_with(objects, new)?;
    if git.is_shallow() && git.merge_base(old, new)?.is_none() {
        return Err(too_shallow(&git, old, new));
    }

    let ids = git.list_commits(&[
        "--topo-order",
        "--reverse",
        new.as_str(),
        &format!("^{old}"),
        "--",
    ])?;
    read_commits(objects, &ids)
}

/// The latest commits that change something under `path`, or anywhere if it is empty.
pub fn log(objects: &Objects, tip: &CommitId, path: &str, most: usize) -> Result<Vec<Commit>> {
    let limit = format!("--max-count={most}");
    let mut arguments = vec![
        "--topo-order",
        "--reverse",
        "--no-merges",
        &limit,
        tip.as_str(),
        "--",
    ];
    if !path.is_empty() {
        arguments.push(path);
    }

    let ids = repository_with(objects, tip)?.list_commits(&arguments)?;
    read_commits(objects, &ids)
}

/// The commits that change some files.
pub struct FileLog {
    /// They come oldest first, without merges.
    pub commits: Vec<Commit>,
    /// Why there may be more.
    pub gap: Option<Diagnostic>,
}

/// The commits up to `tip` that may change one of the files: those after `base`, or else those
/// within the limit of a search.
pub fn log_of_files(
    objects: &Objects,
    tip: &CommitId,
    base: Option<&CommitId>,
    paths: &BTreeSet<&TreePath>,
) -> Result<FileLog> {
    // More paths than this could be too many for a command line, and slow git down.
    const MOST_PATHS: usize = 200;

    let git = repository_with(objects, tip)?;
    let base = match base {
        Some(base) => Some(base.clone()),
        None => git.resolve(&format!("{tip}~{}", limits::SEARCHED_COMMITS))?,
    };
    let after_base = base.as_ref().map(|base| format!("^{base}"));

    let mut arguments = vec!["--topo-order", "--reverse", "--no-merges", tip.as_str()];
    arguments.extend(after_base.as_deref());
    let mut gap = None;
    if base.is_none() && git.is_shallow() {
        // Its oldest commits have no parents at hand to be compared with.
        arguments.push("--min-parents=1");
        let error = Diagnostic::environment("a shallow clone lacks the older commits");
        gap = Some(error.in_file(git.folder.display()).help(DEEPEN));
    }
    arguments.push("--");
    if paths.len() <= MOST_PATHS {
        arguments.extend(paths.iter().map(|path| path.as_str()));
    }

    let commits = read_commits(objects, &git.list_commits(&arguments)?)?;
    Ok(FileLog { commits, gap })
}

/// The steps from `old` to the last commit of `range`, along first parents.
pub fn first_parent_commits(
    objects: &Arc<Objects>,
    old: &CommitId,
    range: &[Commit],
) -> Result<Vec<FirstParentCommit>> {
    let mut ids = first_parents_newest_first(range);
    ids.push(old);
    ids.reverse();

    ids.par_windows(2)
        .map(|pair| {
            Ok(FirstParentCommit {
                commit: pair[1].clone(),
                delta: git_tree::diff(objects, Some(pair[0]), pair[1])?,
            })
        })
        .collect()
}

/// Follows first parents from the last commit of `range` for as long as they lie in it.
fn first_parents_newest_first(range: &[Commit]) -> Vec<&CommitId> {
    let by_id: HashMap<&CommitId, &Commit> =
        range.iter().map(|commit| (&commit.id, commit)).collect();

    let mut ids = Vec::new();
    let mut next = range.last();
    while let Some(commit) = next {
        ids.push(&commit.id);
        next = commit
            .parents
            .first()
            .and_then(|parent| by_id.get(parent))
            .copied();
    }
    ids
}

fn read_commits(objects: &Objects, ids: &[CommitId]) -> Result<Vec<Commit>> {
    ids.par_iter()
        .map(|id| git_commit::read(objects, id))
        .collect()
}

fn repository_with(objects: &Objects, commit: &CommitId) -> Result<Git> {
    objects.repository_with(commit)?.ok_or_else(|| {
        Diagnostic::environment(format!("no repository at hand has commit {commit}"))
            .help("name one with --reference")
    })
}

fn too_shallow(git: &Git, a: &CommitId, b: &CommitId) -> Diagnostic {
    let message = format!(
        "a shallow clone lacks the history between {} and {}",
        a.short(),
        b.short()
    );
    Diagnostic::environment(message)
        .in_file(git.folder.display())
        .help(DEEPEN)
}
