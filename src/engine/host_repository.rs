//! Earlier versions of a project, from the git repository that it is committed in.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::diagnostic::Result;
use crate::git::commands::{Git, PathInRepository};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::{CommitId, Location};
use crate::project::{Changes, FIXES, Files, LOCK};
use crate::source::Sources;
use crate::sys::fs;

/// What git calls the commit that is being merged, rebased or picked.
const INCOMING: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"];
/// For each way to bring in one commit's change: where that change ends, and where it starts.
const SINGLE_CHANGES: [[&str; 2]; 3] = [
    ["CHERRY_PICK_HEAD", "CHERRY_PICK_HEAD^"],
    ["REBASE_HEAD", "REBASE_HEAD^"],
    ["REVERT_HEAD^", "REVERT_HEAD"],
];
/// A branch is looked for among so many of the commits that branches have been at.
const MOST_TIPS: usize = 200;
/// The usual names of the branch that the others are merged into.
const MAIN_BRANCHES: [&str; 5] = ["origin/HEAD", "origin/main", "main", "master", "HEAD"];

/// The commits whose files git has merged, ours first.
pub struct HostMerge {
    pub sides: Vec<CommitId>,
    /// The commit that the changes were counted from, if there are just two sides.
    pub base: Option<CommitId>,
}

pub struct HostRepository {
    git: Git,
    root: PathBuf,
    /// The way from the repository's top to the project's root.
    prefix: String,
}

impl HostRepository {
    /// There is none outside a repository, or without git.
    pub fn of(root: &Path) -> Option<Self> {
        let PathInRepository { git, prefix } = Git::around(root).ok()??;
        let root = root.to_owned();
        Some(Self { git, root, prefix })
    }

    /// The locks that the last commits of any branch have had.
    pub fn recent_locks(&self) -> Result<Vec<Lock>> {
        self.locks(true, |_| true)
    }

    /// The locks whose text is wanted, at the tips of the newest branches and on the sides of the last
    /// merge. With `in_history`, those of earlier commits count too, which takes longer.
    pub fn locks(&self, in_history: bool, is_wanted: impl Fn(&[u8]) -> bool) -> Result<Vec<Lock>> {
        let file = format!("{}{LOCK}", self.prefix);
        let mut arguments = vec!["--max-count=50", "--ignore-missing", "--all"];
        arguments.extend(INCOMING);
        arguments.extend(["ORIG_HEAD", "HEAD^1", "HEAD^2"]);
        if in_history {
            arguments.extend(["--", &file]);
        } else {
            arguments.push("--no-walk");
        }
        let commits = self.git.list_commits(&arguments)?;

        let mut locks = Vec::new();
        let versions = self.git.ids_of_file(&commits, &file)?.into_iter();
        for (commit, _) in versions.unique_by(|(_, id)| id.clone()) {
            let bytes = self.git.read_file(&commit, &file)?.unwrap_or_default();
            if is_wanted(&bytes) {
                locks.extend(Lock::from_bytes(&bytes));
            }
        }
        Ok(locks)
    }

    /// The lock of a commit, if that has one which can be read.
    pub fn lock_at(&self, commit: &CommitId) -> Result<Option<Lock>> {
        let bytes = self
            .git
            .read_file(commit, &format!("{}{LOCK}", self.prefix))?;
        Ok(bytes.and_then(|bytes| Lock::from_bytes(&bytes)))
    }

    /// Whether the last commit has the fix's patch as it is on disk, so that it is no edit under way.
    pub fn has_committed(&self, fix: &Fix) -> Result<bool> {
        let Some(head) = self.head()? else {
            return Ok(false);
        };
        let patches = fix.patch_files();
        let patches = patches.iter().map(|path| path.as_str());
        for file in patches.chain([fix.document.file.as_str()]) {
            let committed = self
                .git
                .read_file(&head, &format!("{}{file}", self.prefix))?;
            let on_disk = std::fs::read(self.root.join(file)).unwrap_or_default();
            if !committed.is_some_and(|bytes| bytes.lines().eq(on_disk.lines())) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn head(&self) -> Result<Option<CommitId>> {
        self.git.resolve("HEAD")
    }

    /// The merge, squash, rebase, pick or revert that is under way.
    pub fn merge_under_way(&self) -> Result<Option<HostMerge>> {
        let Some(head) = self.head()? else {
            return Ok(None);
        };
        let state = |name: &str| self.git.folder.join(name);
        let text_of = |name: &str| std::fs::read_to_string(state(name)).unwrap_or_default();

        // A squash names its branch only in the message that it prepares, newest commit first.
        let (heads, message) = (text_of("MERGE_HEAD"), text_of("SQUASH_MSG"));
        let squashed = message.lines().find_map(|it| it.strip_prefix("commit "));
        let mut sides = vec![head.clone()];
        for hash in heads.lines().chain(squashed.filter(|_| heads.is_empty())) {
            sides.extend(self.git.resolve(hash.trim())?);
        }
        if sides.len() > 1 {
            return self.merge_of(sides).map(Some);
        }

        // Git leaves `REBASE_HEAD` behind when the rebase is over.
        let is_rebasing = state("rebase-merge").exists() || state("rebase-apply").exists();
        for [change, base] in SINGLE_CHANGES {
            if (change != "REBASE_HEAD" || is_rebasing)
                && let Some(incoming) = self.git.resolve(change)?
            {
                let (sides, base) = (vec![head, incoming], self.git.resolve(base)?);
                return Ok(Some(HostMerge { sides, base }));
            }
        }
        Ok(None)
    }

    /// The last merge that a commit has, which may be that commit itself.
    pub fn last_merge(&self, commit: &CommitId) -> Result<Option<(CommitId, HostMerge)>> {
        let last = ["--merges", "--max-count=1", commit.as_str()];
        let Some(merge) = self.git.list_commits(&last)?.pop() else {
            return Ok(None);
        };
        let parents = ["--no-walk=unsorted", &format!("{merge}^@")];
        let sides = self.merge_of(self.git.list_commits(&parents)?)?;
        Ok(Some((merge, sides)))
    }

    fn merge_of(&self, sides: Vec<CommitId>) -> Result<HostMerge> {
        let base = match &sides[..] {
            [ours, theirs] => self.git.merge_base(ours, theirs)?,
            _ => None,
        };
        Ok(HostMerge { sides, base })
    }

    /// A commit, and the last few before it on its own line that changed the project.
    pub fn line_up_to(&self, commit: &CommitId) -> Result<Vec<CommitId>> {
        let records = format!("{}{FIXES}", self.prefix);
        let lock = format!("{}{LOCK}", self.prefix);
        let arguments = ["--first-parent", "--max-count=20", commit.as_str()];
        (self.git).list_commits(&[&arguments[..], &["--", &records, &lock]].concat())
    }

    /// The commits up to this one that changed a file of the project which fits one of these globs, newest first.
    pub fn changing(&self, commit: &CommitId, globs: &[String]) -> Result<Vec<CommitId>> {
        let prefix = globset::escape(&self.prefix);
        let paths = globs
            .iter()
            .map(|glob| format!("{prefix}{glob}"))
            .collect_vec();
        let mut arguments = vec![commit.as_str(), "--"];
        arguments.extend(paths.iter().map(String::as_str));
        self.git.list_commits_by_globs(&arguments)
    }

    /// The newest commits that a branch is or was at, and that have this file of the project.
    pub fn tips_with(&self, file: &str) -> Result<Vec<CommitId>> {
        let arguments = ["--no-walk", "--branches", "--remotes", "--reflog"];
        let mut tips = self.git.list_commits(&arguments)?;
        tips.truncate(MOST_TIPS);
        let versions = self
            .git
            .ids_of_file(&tips, &format!("{}{file}", self.prefix))?;
        Ok(versions.into_iter().map(|(commit, _)| commit).collect())
    }

    /// Whether a commit has the very folder of records that one of the others has.
    pub fn has_records_of_one(&self, commit: &CommitId, others: &[CommitId]) -> Result<bool> {
        let all = [std::slice::from_ref(commit), others].concat();
        let folders = (self.git).ids_of_file(&all, &format!("{}{FIXES}", self.prefix))?;
        let mut ids = folders.iter().map(|(_, id)| id);
        Ok(ids.next().is_none_or(|own| ids.contains(own)))
    }

    /// Whether the index has this file of the project, as it has what a merge has brought.
    pub fn has_staged(&self, file: &str) -> Result<bool> {
        Ok(self
            .git
            .staged(&format!("{}{file}", self.prefix))?
            .is_some())
    }

    /// The project's files as a commit has them.
    pub fn files_at(&self, sources: &Sources, commit: &CommitId) -> Result<Files> {
        // The folder of a linked work tree has no objects of its own to be opened by.
        sources.add_repository(&self.git)?;
        let tree = sources
            .as_stored()
            .tree(&Location::of_path(&self.git.folder), commit)?;

        let mut files = Changes::default();
        for (path, entry) in tree.iter() {
            let way = fs::way_to(Path::new(&self.prefix), Path::new(path.as_str()));
            files.set(way, Some(entry.clone()));
        }
        Ok(Files::detached(&self.root, files))
    }

    /// The index of the one of these files that came to the main branch before the others.
    pub fn first_on_main(&self, files: &[&str]) -> Result<Option<usize>> {
        let paths: Vec<String> = files
            .iter()
            .map(|file| format!("{}{file}", self.prefix))
            .collect();

        for branch in MAIN_BRANCHES {
            let mut arguments = vec!["--ignore-missing", "--first-parent", branch, "--"];
            arguments.extend(paths.iter().map(String::as_str));
            let Some(oldest) = self.git.list_commits(&arguments)?.pop() else {
                continue;
            };

            let mut present = Vec::new();
            for (index, path) in paths.iter().enumerate() {
                if self.git.read_file(&oldest, path)?.is_some() {
                    present.push(index);
                }
            }
            if let [only] = present[..] {
                return Ok(Some(only));
            }
        }
        Ok(None)
    }
}
