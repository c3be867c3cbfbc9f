//! Commits between two pins, and how pins relate. The `git` program walks the history.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use super::commit;
use crate::diagnostic::{Diagnostic, Result};
use crate::git::commands::Git;
use crate::git::objects::Objects;
use crate::limits;
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::sys::fs;
use crate::sys::warnings::Warnings;

/// The merge base of two commits. A shallow clone that finds none proves nothing, and is an error.
pub fn merge_base(objects: &Objects, a: &CommitId, b: &CommitId) -> Result<Option<CommitId>> {
    if let Some(base) = known_merge_base(objects, a, b).or_else(|| known_merge_base(objects, b, a))
    {
        objects.note_merge_base(a, b, &base);
        return Ok(Some(base));
    }

    let git = repository_with(objects, a)?;
    let base = git.merge_base(a, b)?;
    if let Some(base) = base.as_ref().filter(|_| !git.is_shallow()) {
        objects.note_merge_base(a, b, base);
    }
    if base.is_none() && (git.is_shallow() || repository_with(objects, b)?.is_shallow()) {
        return Err(too_shallow(objects, &git, a, b));
    }
    Ok(base)
}

/// A merge base that follows from an earlier answer. A pick asks about each commit of a range in
/// turn, and to start git for each would take longer than all the rest.
fn known_merge_base(objects: &Objects, a: &CommitId, b: &CommitId) -> Option<CommitId> {
    if let Some(base) = objects.known_merge_base(a, b) {
        return Some(base);
    }

    // A commit has the merge base of its only parent, unless `b` may descend from it.
    let [parent] = &commit::read(objects, a).ok()?.parents[..] else {
        return None;
    };
    let base = objects.known_merge_base(parent, b)?;
    (base != *parent || base == *b).then_some(base)
}

pub fn is_ancestor(objects: &Objects, ancestor: &CommitId, commit: &CommitId) -> Result<bool> {
    if ancestor == commit {
        return Ok(true);
    }
    let base = merge_base(objects, commit, ancestor)?;
    Ok(base.as_ref() == Some(ancestor))
}

/// The commits of `old..new`, oldest first.
pub fn range(
    objects: &Objects,
    old: &CommitId,
    new: &CommitId,
    warnings: &Warnings,
) -> Result<Vec<Commit>> {
    let git = repository_with(objects, new)?;
    if git.is_shallow() && git.merge_base(old, new)?.is_none() {
        // The user can deepen a clone, but not a server.
        let gap = too_shallow(objects, &git, old, new);
        if !objects.is_cache(&git) {
            return Err(gap);
        }
        warnings.push(gap.note("the oldest commit at hand counts for all that came before it"));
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
    paths: &BTreeSet<String>,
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
        gap = Some(shallow(objects, &git, "the older commits"));
    }
    arguments.push("--");
    if paths.len() <= MOST_PATHS {
        arguments.extend(paths.iter().map(String::as_str));
    }

    let commits = read_commits(objects, &git.list_commits(&arguments)?)?;
    Ok(FileLog { commits, gap })
}

/// The first-parent line that leads to the last commit of `range`, as far as it lies in that.
pub fn first_parents(range: &[Commit]) -> Vec<&CommitId> {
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
    ids.reverse();
    ids
}

fn read_commits(objects: &Objects, ids: &[CommitId]) -> Result<Vec<Commit>> {
    ids.par_iter().map(|id| commit::read(objects, id)).collect()
}

fn repository_with(objects: &Objects, commit: &CommitId) -> Result<Git> {
    objects.repository_with(commit)?.ok_or_else(|| {
        Diagnostic::environment(format!("no repository at hand has commit {commit}"))
            .help("name one with --reference")
    })
}

fn too_shallow(objects: &Objects, git: &Git, a: &CommitId, b: &CommitId) -> Diagnostic {
    let lacking = format!("the history between {} and {}", a.short(), b.short());
    shallow(objects, git, &lacking)
}

fn shallow(objects: &Objects, git: &Git, lacking: &str) -> Diagnostic {
    if objects.is_cache(git) {
        let message = format!("the server has a shallow clone, which lacks {lacking}");
        return Diagnostic::environment(message).help("name a complete clone with --reference");
    }
    Diagnostic::environment(format!("a shallow clone lacks {lacking}"))
        .in_file(fs::shown(&git.folder))
        .help("deepen it with `git fetch --unshallow`")
}
