//! The one front to all kinds of source, through which the rest of the program gets its trees.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::archive::fetch::Archives;
use super::cache::{CacheFolders, SourceCache};
use super::folder::read::{Folders, ScannedFolder};
use super::git::forks::ForkSet;
use super::git::repositories::{Repositories, Tips};
use super::git::submodules::{Declarations, Submodules};
use super::git::tags::Tags;
use super::git::{commit, history};
use super::network::Network;
use super::source_tree::SourceTree;
use super::view::{Snapshots, SourceView};
use crate::diagnostic::{Diagnostic, Result};
use crate::git::commands::Git;
use crate::git::objects::{Objects, RepositoryOwner};
use crate::model::checksum::Algorithm;
use crate::model::commit::Commit;
use crate::model::pins::{Pins, SourceKind, SourcePin};
use crate::model::repository::RepositoryName;
use crate::model::shape::TreeShape;
use crate::model::{CommitId, Location};
use crate::sys::progress::Progress;
use crate::sys::warnings::Warnings;
use crate::tree::{Blob, Digest, Tree, TreePath};

/// A project's access to repositories, archives and folders.
///
/// A commit can be read once `resolve`, a view's `tree` or `add_repository` has opened a repository
/// that has it.
pub struct Sources {
    cache: Arc<SourceCache>,
    objects: Arc<Objects>,
    repositories: Repositories,
    archives: Archives,
    folders: Folders,
    snapshots: Snapshots,
    declarations: Declarations,
    warnings: Arc<Warnings>,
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
            snapshots: Snapshots::default(),
            declarations: Declarations::default(),
            warnings: Arc::clone(warnings),
            cache,
            objects,
        })
    }

    /// The tree of a pinned source of any kind.
    pub fn tree(&self, pin: &SourcePin) -> Result<Tree> {
        Ok(self.snapshot(pin)?.tree.clone())
    }

    pub fn snapshot(&self, pin: &SourcePin) -> Result<Arc<SourceTree>> {
        if let Some(commit) = pin.commit() {
            // The pin itself must have the folder where `subdir` says.
            let shape = TreeShape {
                former_subdirs: Vec::new(),
                ..pin.shape.clone()
            };
            return self.view_of(&shape).snapshot(&pin.location, &commit);
        }
        let snapshot = SourceTree::of_files(self.all_files(pin)?, &pin.shape, &pin.label())?;
        Ok(Arc::new(snapshot))
    }

    /// The files of a pinned source from its top, as they are stored, and without submodules.
    pub fn whole_tree(&self, pin: &SourcePin) -> Result<Tree> {
        self.tree(&SourcePin {
            shape: TreeShape::default(),
            ..pin.clone()
        })
    }

    /// Whether a pinned source has the folder that is the tree of this shape.
    pub fn has_folder_of(&self, pin: &SourcePin, shape: &TreeShape) -> Result<bool> {
        let Some(subdir) = &shape.subdir else {
            return Ok(true);
        };
        match pin.commit() {
            Some(commit) => self.view_of(shape).has_path(&pin.location, &commit, subdir),
            None => Ok(self.all_files(pin)?.files_in(subdir).next().is_some()),
        }
    }

    /// The files of an archive or a folder, whatever the shape of the tree.
    fn all_files(&self, pin: &SourcePin) -> Result<Tree> {
        if pin.kind == SourceKind::Archive {
            let key = format!("{} {:?}", pin.pin, pin.strip);
            return self.cache.tree(&key, || self.archives.tree(pin));
        }
        self.cache.tree(&pin.pin, || self.folders.tree(pin))
    }

    /// Upstream's commits as a tree on these pins has them.
    pub fn view(&self, pins: &Pins) -> SourceView<'_> {
        let source = &pins.source;
        let own = source.history().cloned();
        let forks = pins.layers.iter().map(|layer| layer.git.clone());
        SourceView {
            locations: own.into_iter().chain(forks).collect(),
            pin: source.commit(),
            ..self.view_of(&source.shape_in_history())
        }
    }

    pub fn view_of(&self, shape: &TreeShape) -> SourceView<'_> {
        SourceView {
            submodules: Submodules {
                objects: &self.objects,
                repositories: &self.repositories,
                declarations: &self.declarations,
                may_fetch: true,
            },
            snapshots: &self.snapshots,
            warnings: &self.warnings,
            shape: shape.clone(),
            locations: Vec::new(),
            pin: None,
        }
    }

    /// The commits of any repository, such as the host's, with their files as git stores them.
    pub fn as_stored(&self) -> SourceView<'_> {
        self.view_of(&TreeShape::default())
    }

    /// The files of a pinned git source to which a checkout gives other line ends than git stores.
    pub fn converted_files(&self, pin: &SourcePin) -> Result<Vec<TreePath>> {
        match pin.commit() {
            Some(commit) => self
                .view_of(&pin.shape)
                .converted_files(&pin.location, &commit),
            None => Ok(Vec::new()),
        }
    }

    /// Says which repositories the project has, so that one's name is not taken for another's.
    pub fn set_forks(&self, fork_set: ForkSet) {
        self.repositories.set_forks(fork_set);
    }

    /// The full hash of a revision. Online, a name is asked of the remote. Offline, a reference of
    /// unknown origin answers for it only if it also has the commit `related`.
    pub fn resolve(
        &self,
        location: &Location,
        rev: &str,
        related: Option<&CommitId>,
    ) -> Result<CommitId> {
        self.repositories.resolve(location, rev, related)
    }

    /// The commit that a revision of `server` had when the `clone` last fetched from it.
    pub fn resolve_in_clone(
        &self,
        clone: &Location,
        server: &Location,
        rev: &str,
    ) -> Result<CommitId> {
        self.repositories.resolve_in_clone(clone, server, rev)
    }

    /// The remote's tip of `branch`, or else every commit that is known here as that tip.
    pub fn tips(&self, location: &Location, branch: &str) -> Result<Tips> {
        self.repositories.tips(location, branch)
    }

    /// The tags that are known for a location without asking the network. They only help a reader,
    /// so a repository that cannot be read has none.
    pub fn tags(&self, location: &Location) -> Tags {
        self.repositories.tags(location).unwrap_or_default()
    }

    /// The same as `tags`, but the remote is asked if it can be.
    pub fn current_tags(&self, location: &Location) -> Result<Tags> {
        self.repositories.current_tags(location)
    }

    /// The names by which a location is known: its own if it is remote, or else those of the
    /// remotes of the repository at that path.
    pub fn repository_names(&self, location: &Location) -> Vec<RepositoryName> {
        let hosted = self.repositories.hosted(location);
        let names = hosted.iter().filter_map(RepositoryName::of);
        names.unique().collect()
    }

    /// The address of the pages of a location, or of the repository that it was cloned from.
    pub fn web_address(&self, location: &Location) -> Option<String> {
        let hosted = self.repositories.hosted(location);
        hosted.iter().find_map(Location::web_address)
    }

    pub fn warn(&self, warning: Diagnostic) {
        self.warnings.push(warning);
    }

    /// Makes the commits of one more repository readable.
    pub fn add_repository(&self, git: &Git) -> Result<()> {
        self.objects.add(git, RepositoryOwner::User)
    }

    pub fn commit(&self, id: &CommitId) -> Result<Commit> {
        commit::read(&self.objects, id)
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

    /// Those of the commits that the user's clones have, but on no branch and under no tag. The cache
    /// has only the branches that were asked for, and so cannot tell.
    pub fn on_no_branch(&self, commits: &[&CommitId]) -> Result<BTreeSet<CommitId>> {
        let mut stray: Option<BTreeSet<CommitId>> = None;
        let Some(last) = commits.last() else {
            return Ok(BTreeSet::new());
        };
        for clone in self.objects.clones_with(last)? {
            let mut arguments = vec!["--ignore-missing"];
            arguments.extend(commits.iter().map(|commit| commit.as_str()));
            arguments.extend(["--not", "--branches", "--tags", "--remotes"]);
            let own: BTreeSet<CommitId> = clone.list_commits(&arguments)?.into_iter().collect();
            stray = Some(stray.map_or(own.clone(), |so_far| &so_far & &own));
        }
        let mut stray = stray.unwrap_or_default();
        stray.retain(|commit| commits.contains(&commit));
        Ok(stray)
    }

    /// The commits that `new` has and `old` lacks, oldest first.
    pub fn range(&self, old: &CommitId, new: &CommitId) -> Result<Vec<Commit>> {
        history::range(&self.objects, old, new, &self.warnings)
    }

    /// The sha256 of an archive that is about to be pinned.
    pub fn archive_digest(&self, location: &Location) -> Result<Digest> {
        self.archives.digest(location)
    }

    /// A pinned archive's checksum of another kind. If the pin has one already, it must be that.
    pub fn archive_checksum(&self, pin: &SourcePin, algorithm: Algorithm) -> Result<String> {
        self.archives.checksum(pin, algorithm)
    }

    /// A source folder as it is now, and its digest.
    pub fn scan_folder(&self, location: &Location) -> Result<ScannedFolder> {
        self.folders.scan(location)
    }

    /// Adds to an error how a source folder differs from its pin.
    pub fn explain_changed_folder(&self, pin: &SourcePin, error: Diagnostic) -> Diagnostic {
        self.folders.explain_change(pin, error)
    }

    /// Warns of the files of a source folder that a clone would lack, or get in another form.
    pub fn folder_warnings(&self, location: &Location) -> Vec<Diagnostic> {
        self.folders.clone_warnings(location)
    }

    /// Keeps a folder's listing and its `watched` files, so that the source can be bumped after a
    /// change in place.
    pub fn keep_folder(&self, pin: &SourcePin, watched: &BTreeSet<TreePath>) -> Result<()> {
        let watched = watched.iter().map(|path| pin.shape.source_path(path));
        let watched = watched.collect::<Result<_>>()?;
        self.folders.keep(pin, &self.all_files(pin)?, &watched)
    }
}
