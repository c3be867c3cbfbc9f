//! The one front to all kinds of source, through which the rest of the program gets its trees.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::archive::Archives;
use super::cache::{CacheFolders, SourceCache};
use super::family::Family;
use super::folder::{Folders, ScannedFolder};
use super::history::FileLog;
use super::location::Network;
use super::objects::{Objects, RepositoryOwner};
use super::repositories::{Repositories, Tips};
use super::tags::Tags;
use super::{git_commit, git_tree, history};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::model::lock::{SourceKind, SourcePin};
use crate::model::repository::RepositoryName;
use crate::stack::history::FirstParentCommit;
use crate::sys::git::Git;
use crate::sys::progress::Progress;
use crate::sys::warnings::Warnings;
use crate::tree::{Blob, Delta, Digest, Entry, Tree, TreePath};

/// A project's access to repositories, archives and folders.
///
/// A commit can be read once `resolve`, `git_tree` or `add_repository` has opened a repository
/// that has it.
pub struct Sources {
    cache: Arc<SourceCache>,
    objects: Arc<Objects>,
    repositories: Repositories,
    archives: Archives,
    folders: Folders,
}

impl Sources {
    /// Relative locations start at `root`. `references` are local clones, which are searched
    /// before the cache and the network.
    pub fn new(
        root: &Path,
        cache: CacheFolders,
        references: &[PathBuf],
        network: Network,
        progress: &'static dyn Progress,
        warnings: &Arc<Warnings>,
    ) -> Result<Self> {
        let cache = Arc::new(SourceCache::new(cache, progress));
        let objects = Arc::new(Objects::default());

        Ok(Self {
            repositories: Repositories::new(root, references, network, &cache, &objects, warnings)?,
            archives: Archives::new(root, network, &cache),
            folders: Folders::new(root, &cache),
            cache,
            objects,
        })
    }

    /// The tree of a pinned source of any kind.
    pub fn tree(&self, pin: &SourcePin) -> Result<Tree> {
        match pin.kind {
            SourceKind::Git => self.git_tree(&pin.location, &CommitId::from_hex(&pin.pin)),
            SourceKind::Archive => {
                let key = format!("{} {:?}", pin.pin, pin.strip);
                self.cache.tree(&key, || self.archives.tree(pin))
            }
            SourceKind::Path => self.cache.tree(&pin.pin, || self.folders.tree(pin)),
        }
    }

    /// The tree of a commit, which is fetched from `location` if need be.
    pub fn git_tree(&self, location: &str, commit: &CommitId) -> Result<Tree> {
        self.cache.tree(commit.as_str(), || {
            let commit = self.resolve(location, commit.as_str(), None)?;
            git_tree::read(&self.objects, &commit)
        })
    }

    /// Says which repositories the project has, so that one's name is not taken for another's.
    pub fn set_family(&self, family: Family) {
        self.repositories.set_family(family);
    }

    /// The full hash of a revision. Online, a name is asked of the remote. Offline, a reference of
    /// unknown origin answers for it only if it also has the commit `related`.
    pub fn resolve(
        &self,
        location: &str,
        rev: &str,
        related: Option<&CommitId>,
    ) -> Result<CommitId> {
        self.repositories.resolve(location, rev, related)
    }

    /// The remote's tip of `branch`, or else every commit that is known here as that tip.
    pub fn tips(&self, location: &str, branch: &str) -> Result<Tips> {
        self.repositories.tips(location, branch)
    }

    /// The tags that are known for a location without asking the network. They only help a reader,
    /// so a repository that cannot be read has none.
    pub fn tags(&self, location: &str) -> Tags {
        self.repositories.tags(location).unwrap_or_default()
    }

    /// The names by which a location is known: its own if it is remote, or else those of the
    /// remotes of the repository at that path.
    pub fn repository_names(&self, location: &str) -> Vec<RepositoryName> {
        self.repositories.names(location)
    }

    /// Makes the commits of one more repository readable.
    pub fn add_repository(&self, git: &Git) -> Result<()> {
        self.objects.add(git, RepositoryOwner::User)
    }

    pub fn commit(&self, id: &CommitId) -> Result<Commit> {
        git_commit::read(&self.objects, id)
    }

    /// What a commit changed, against its first parent.
    pub fn change_of(&self, commit: &Commit) -> Result<Delta> {
        let parent = commit.parents.first();
        git_tree::diff(&self.objects, parent, &commit.id)
    }

    /// One file of a commit, if it has one at that path.
    pub fn file_at(&self, commit: &CommitId, path: &str) -> Result<Option<Entry>> {
        git_tree::file(&self.objects, commit, path)
    }

    /// The version of a file that a patch names by the start of its id, if a repository has it.
    pub fn blob(&self, digits: &str) -> Option<Blob> {
        let id = self.objects.blob_with_prefix(digits)?;
        Some(Blob::stored(id, self.objects.clone()))
    }

    /// The best common ancestor of two commits, or `None` if they are unrelated.
    pub fn merge_base(&self, a: &CommitId, b: &CommitId) -> Result<Option<CommitId>> {
        history::merge_base(&self.objects, a, b)
    }

    /// Whether `ancestor` is `commit` itself or one of its ancestors.
    pub fn is_ancestor(&self, ancestor: &CommitId, commit: &CommitId) -> Result<bool> {
        history::is_ancestor(&self.objects, ancestor, commit)
    }

    /// The commits that `new` has and `old` lacks, oldest first.
    pub fn range(&self, old: &CommitId, new: &CommitId) -> Result<Vec<Commit>> {
        history::range(&self.objects, old, new)
    }

    /// The latest commits up to `tip` that change something under `path`, oldest first.
    pub fn log(&self, tip: &CommitId, path: &str, most: usize) -> Result<Vec<Commit>> {
        history::log(&self.objects, tip, path, most)
    }

    /// The commits up to `tip`, and after `base` if that is given, that may change these files.
    pub fn log_of_files(
        &self,
        tip: &CommitId,
        base: Option<&CommitId>,
        paths: &BTreeSet<&TreePath>,
    ) -> Result<FileLog> {
        history::log_of_files(&self.objects, tip, base, paths)
    }

    /// The change of each commit on the first-parent line of a range that starts at `old`.
    pub fn first_parent_commits(
        &self,
        old: &CommitId,
        range: &[Commit],
    ) -> Result<Vec<FirstParentCommit>> {
        history::first_parent_commits(&self.objects, old, range)
    }

    /// The sha256 of an archive that is about to be pinned.
    pub fn archive_digest(&self, location: &str) -> Result<Digest> {
        self.archives.digest(location)
    }

    /// A source folder as it is now, and its digest.
    pub fn scan_folder(&self, location: &str) -> Result<ScannedFolder> {
        self.folders.scan(location)
    }

    /// Adds to an error how a source folder differs from its pin.
    pub fn explain_changed_folder(&self, pin: &SourcePin, error: Diagnostic) -> Diagnostic {
        self.folders.explain_change(pin, error)
    }

    /// Warns of the files of a source folder that a clone would lack, or get in another form.
    pub fn folder_warnings(&self, location: &str) -> Vec<Diagnostic> {
        self.folders.clone_warnings(location)
    }

    /// Keeps a folder's listing and its `watched` files, so that the source can be bumped after a
    /// change in place.
    pub fn keep_folder(
        &self,
        pin: &SourcePin,
        tree: &Tree,
        watched: &BTreeSet<TreePath>,
    ) -> Result<()> {
        self.folders.keep(pin, tree, watched)
    }
}
