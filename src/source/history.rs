//! Commits between two pins, and how pins relate.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Sources;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::commit::Commit;
use crate::stack::history::Waypoint;
use crate::sys::git::Git;
use crate::tree::{Delta, short};

impl Sources<'_> {
    fn holder(&self, commit: &str) -> Result<Git> {
        let missing = || {
            Diagnostic::environment(format!("no repository at hand has commit {commit}"))
                .help("name one with --reference")
        };
        self.objects.holder(commit)?.ok_or_else(missing)
    }

    pub fn commit(&self, id: &str) -> Result<Commit> {
        self.objects.commit(id)
    }

    /// What a commit changed, against its first parent.
    pub fn change_of(&self, commit: &Commit) -> Result<Delta> {
        self.objects
            .diff(commit.parents.first().map(String::as_str), &commit.id)
    }

    pub fn merge_base(&self, a: &str, b: &str) -> Result<Option<String>> {
        let git = self.holder(a)?;
        match git.merge_base(a, b)? {
            None if git.is_shallow() || self.holder(b)?.is_shallow() => {
                Err(too_shallow(&git, a, b))
            }
            base => Ok(base),
        }
    }

    pub fn is_ancestor(&self, ancestor: &str, commit: &str) -> Result<bool> {
        Ok(ancestor == commit
            || self
                .merge_base(commit, ancestor)?
                .is_some_and(|base| base == ancestor))
    }

    /// The commits that `new` has and `old` lacks, oldest first.
    pub fn range(&self, old: &str, new: &str) -> Result<Vec<Commit>> {
        let git = self.holder(new)?;
        if git.is_shallow() && git.merge_base(old, new)?.is_none() {
            return Err(too_shallow(&git, old, new));
        }
        self.commits(
            &git,
            &["--topo-order", "--reverse", new, &format!("^{old}"), "--"],
        )
    }

    /// The latest commits up to `tip` that change something under `path`, oldest first.
    pub fn log(&self, tip: &str, path: &str, most: usize) -> Result<Vec<Commit>> {
        let limit = format!("--max-count={most}");
        let arguments = [
            "--topo-order",
            "--reverse",
            "--no-merges",
            &limit,
            tip,
            "--",
            path,
        ];
        self.commits(
            &self.holder(tip)?,
            &arguments[..arguments.len() - usize::from(path.is_empty())],
        )
    }

    fn commits(&self, git: &Git, arguments: &[&str]) -> Result<Vec<Commit>> {
        git.list_commits(arguments)?
            .par_iter()
            .map(|id| self.objects.commit(id))
            .collect()
    }

    /// The first-parent line of a range that starts at `old`.
    pub fn waypoints(&self, old: &str, range: &[Commit]) -> Result<Vec<Waypoint>> {
        let by_id: HashMap<&str, &Commit> = range
            .iter()
            .map(|commit| (commit.id.as_str(), commit))
            .collect();
        let line = std::iter::successors(range.last(), |commit| {
            by_id.get(commit.parents.first()?.as_str()).copied()
        });
        let mut ids: Vec<&str> = line.map(|commit| commit.id.as_str()).chain([old]).collect();
        ids.reverse();
        ids.par_windows(2)
            .map(|pair| {
                Ok(Waypoint {
                    commit: pair[1].to_owned(),
                    delta: self.objects.diff(Some(pair[0]), pair[1])?,
                })
            })
            .collect()
    }
}

fn too_shallow(git: &Git, a: &str, b: &str) -> Diagnostic {
    Diagnostic::environment(format!(
        "a shallow clone lacks the history between {} and {}",
        short(a),
        short(b)
    ))
    .in_file(git.folder.display())
    .help("deepen it with `git fetch --unshallow`")
}
