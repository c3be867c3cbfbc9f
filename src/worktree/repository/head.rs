//! Where the user has taken HEAD and our branch, by a commit, a checkout or a reset.

use std::path::Path;

use super::setup::Repository;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::git::commands::Git;
use crate::model::CommitId;
use crate::project::WORK;
use crate::sys::fs::Stat;
use crate::tree::{BlobId, TreePath};

pub const BRANCH: &str = "refs/heads/fixstack";
pub const HEAD_ON_BRANCH: &str = "ref: refs/heads/fixstack\n";
/// The last commit of our history, wherever the user moves the branch.
pub const APPLIED: &str = "refs/applied";
/// The first commit, which holds the pin.
pub const UPSTREAM: &str = "refs/upstream";

/// What the user has done since we last set the branch.
#[derive(Default)]
pub struct HeadMoves {
    /// HEAD, if it lacks some of our history. Its files then take those fixes back.
    pub astray: Option<CommitId>,
    /// The user's commits that nothing would name once HEAD and the branch are set again.
    pub own_commits: Vec<CommitId>,
}

impl Repository {
    /// Fails if the tree's files come from a commit that lacks some of the stack.
    pub fn require_head_on_stack(&self) -> Result<()> {
        let moves = self.moves()?;
        let Some(head) = moves.astray else {
            return Ok(());
        };
        let message = format!(
            "git in {WORK}/tree is at {}, which is not on top of the fixes",
            head.short()
        );
        let error = Diagnostic::finding(message)
            .note("the fixes that it lacks would pass for your edits, and be taken back");
        if moves.own_commits.is_empty() {
            return Err(error.help(
                "go back with `git checkout --merge -B fixstack applied`; or, if the files are \
                 as you want them, run `git reset applied`",
            ));
        }

        // Either remedy takes the branch away from the user's commits.
        let kept = moves.own_commits.iter().map(|commit| self.keep(commit));
        let kept = listing(kept.collect::<Result<Vec<_>>>()?);
        Err(error.note(format!("what you committed is on the branch {kept}")).help(
            "if the files are as you want them, as after an amend, run `git reset applied`; or go \
             back without your commits, with `git checkout --merge -B fixstack applied`",
        ))
    }

    /// Gives a commit of the user's a branch of its own, and returns the name.
    pub(super) fn keep(&self, commit: &CommitId) -> Result<String> {
        let branch = format!("kept/{}", commit.short());
        self.write(&format!("refs/heads/{branch}"), format!("{commit}\n"))?;
        Ok(branch)
    }

    /// Whether the user has run `git add` on a file in conflict while it had this content.
    pub fn has_staged(&self, path: &TreePath, content: BlobId) -> Result<bool> {
        let Some(git) = Git::open(&self.work)? else {
            return Ok(false);
        };
        Ok(git.staged(path)? == Some(content.to_string()))
    }

    /// HEAD, if the tree's files come from a commit that lacks some of the stack.
    pub fn head_off_stack(&self) -> Result<Option<CommitId>> {
        Ok(self.moves()?.astray)
    }

    /// Whether `git reset` or `git stash` has made git forget a file's conflict, or may have taken its
    /// resolution out. To resolve with `git add`, `git rm` or `git checkout` leaves a trace in the index.
    /// That trace is looked for only if the file had markers, since the index has no other for certain.
    pub fn has_dropped_conflict(&self, path: &TreePath, had_markers: bool) -> Result<bool> {
        let Some(git) = Git::open(&self.work)?.filter(|_| self.stamp().has_conflicts) else {
            return Ok(false);
        };
        let changed = |file: &Path| Stat::of(file).map(|stat| stat.changed);
        let is_newer = |name: &str| changed(&self.folder.join(name)) >= changed(&self.stamp_file());
        Ok(is_newer("ORIG_HEAD")
            || is_newer("refs/stash")
            || (had_markers && !git.knows_conflict(path)?))
    }

    pub(super) fn moves(&self) -> Result<HeadMoves> {
        // A run that was killed has set the ref, and not yet the stamp.
        let stamped = self.stamp().commit;
        let applied = CommitId::from_hex(self.read(APPLIED).trim_end());
        let is_ours = |commit: &CommitId| Some(commit) == stamped.as_ref() || *commit == applied;

        // Nearly always nothing has moved, which shows without running git.
        let head_text = self.read("HEAD");
        let tip = CommitId::from_hex(self.read(BRANCH).trim_end());
        let is_packed = self.folder.join("packed-refs").exists();
        let is_on_branch = head_text == HEAD_ON_BRANCH && !tip.as_str().is_empty();
        let is_unborn = stamped.is_none() && tip.as_str().is_empty() && !is_packed;
        if is_unborn || (is_on_branch && is_ours(&tip)) {
            return Ok(HeadMoves::default());
        }
        let Some(git) = Git::open(&self.work)? else {
            return Ok(HeadMoves::default());
        };

        let head = git.resolve("HEAD")?;
        let is_detached = !head_text.starts_with("ref:");
        let detached = head.clone().filter(|_| is_detached);
        let common = |commit: &CommitId| match &stamped {
            Some(ours) => git.merge_base(ours, commit),
            None => Ok(None),
        };

        let mut moves = HeadMoves::default();
        for commit in git.resolve(BRANCH)?.into_iter().chain(detached) {
            if !is_ours(&commit) && common(&commit)?.as_ref() != Some(&commit) {
                moves.own_commits.push(commit);
            }
        }
        moves.own_commits.dedup();
        if let Some(head) = head
            && !is_ours(&head)
            && common(&head)? != stamped
        {
            moves.astray = Some(head);
        }
        Ok(moves)
    }
}
