//! Earlier versions of a project, from the git repository that it is committed in.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::diagnostic::Result;
use crate::git::commands::{Git, PathInRepository};
use crate::model::fix::Fix;
use crate::model::lock::Lock;
use crate::model::{CommitId, Location};
use crate::project::{Changes, Files, LOCK};
use crate::source::Sources;
use crate::sys::fs;

/// What git calls the commit that is being merged, rebased or picked.
const INCOMING: [&str; 3] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD"];
/// The usual names of the branch that the others are merged into.
const MAIN_BRANCHES: [&str; 5] = ["origin/HEAD", "origin/main", "main", "master", "HEAD"];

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
        for commit in self.git.with_distinct_file(&commits, &file)? {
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

    /// The lock that two commits started from.
    pub fn common_lock(&self, one: &CommitId, other: &CommitId) -> Result<Option<Lock>> {
        match self.git.merge_base(one, other)? {
            Some(base) => self.lock_at(&base),
            None => Ok(None),
        }
    }

    /// The two sides of the merge that is under way, or else those of the last one.
    pub fn merged_commits(&self) -> Result<Vec<CommitId>> {
        if let Some(incoming) = self.incoming()? {
            return Ok(self.head()?.into_iter().chain([incoming]).collect());
        }

        let last = ["--ignore-missing", "--merges", "--max-count=1", "HEAD"];
        let Some(merge) = self.git.list_commits(&last)?.pop() else {
            return Ok(Vec::new());
        };
        let mut parents = Vec::new();
        for number in [1, 2] {
            parents.extend(self.git.resolve(&format!("{merge}^{number}"))?);
        }
        Ok(parents)
    }

    /// The commit that is being merged, squashed, rebased or picked.
    fn incoming(&self) -> Result<Option<CommitId>> {
        let state = |name: &str| self.git.folder.join(name);
        // Git leaves `REBASE_HEAD` behind when the rebase is over.
        let is_rebasing = state("rebase-merge").exists() || state("rebase-apply").exists();
        for name in INCOMING {
            if (name != "REBASE_HEAD" || is_rebasing)
                && let Some(incoming) = self.git.resolve(name)?
            {
                return Ok(Some(incoming));
            }
        }

        // A squash names its branch only in the message that it prepares, newest commit first.
        let message = std::fs::read_to_string(state("SQUASH_MSG")).unwrap_or_default();
        match message.lines().find_map(|it| it.strip_prefix("commit ")) {
            Some(hash) => self.git.resolve(hash.trim()),
            None => Ok(None),
        }
    }

    /// The project's files as a commit has them.
    pub fn files_at(&self, sources: &Sources, commit: &CommitId) -> Result<Files> {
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
