//! Turns git's tree objects into the files of a tree of some shape, and into changes to those. No
//! file's content is read until it is needed, unless its line ends are to be converted.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use gix_hash::{Kind, ObjectId};
use gix_object::TreeRefIter;

use super::commit::root_tree;
use super::submodules::{self, MountedCommit, RepositoryOrigin, Submodules};
use crate::diagnostic::{Diagnostic, Result};
use crate::git::attributes::{self, Attributes};
use crate::model::shape::{Eol, TreeShape};
use crate::model::{CommitId, Location};
use crate::text::line_end::LineEnd;
use crate::tree::{Blob, BlobId, BlobStore, Change, Entry, Mode, TreePath, utf8_name};

/// What a name in a git tree stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GitTreeItem {
    File { mode: Mode, id: ObjectId },
    Folder(ObjectId),
    Submodule(ObjectId),
}

/// A folder of a commit that has been read.
pub struct GitFolder {
    pub items: BTreeMap<Vec<u8>, GitTreeItem>,
    /// The way to it from the source's top, with a final slash.
    pub path: String,
    pub repository: Arc<MountedCommit>,
    /// Those that hold for its files.
    pub attributes: Attributes,
}

/// What lies behind a name that may be a folder's.
pub enum Entered {
    Folder(GitFolder),
    /// A submodule that the tree does not have.
    LeftOut(WhyLeftOut),
    /// A submodule that the tree should have.
    Unreadable(Diagnostic),
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum WhyLeftOut {
    NotAsked,
    /// `.gitmodules` has no URL for it.
    Undeclared,
    /// `.gitmodules` says `update = none`.
    Skipped,
}

#[derive(Clone, PartialEq)]
pub struct LeftOutSubmodule {
    pub path: TreePath,
    pub why: WhyLeftOut,
}

/// How two versions of the tree differ.
#[derive(Default)]
pub struct TreeComparison {
    pub changes: Vec<Change>,
    /// The submodules that differ, and that `changes` leaves out on purpose.
    pub left_out: Vec<LeftOutSubmodule>,
    /// An error for each submodule that `changes` should have, and lacks.
    pub unreadable: Vec<Diagnostic>,
}

/// Reads the commits of the source and its forks.
pub struct GitTrees<'a> {
    pub submodules: Submodules<'a>,
    pub shape: &'a TreeShape,
    /// The places at which the relative URLs of submodules start.
    pub locations: &'a [Location],
}

impl GitTrees<'_> {
    pub fn top(&self, commit: &CommitId) -> Result<GitFolder> {
        let origin = RepositoryOrigin::Project(self.locations.to_vec());
        self.mount(commit.clone(), String::new(), origin)
    }

    /// Follows a path from a commit's top. Only the folders on the way are read.
    pub fn descend(&self, commit: &CommitId, path: &str) -> Result<Entered> {
        let mut folder = self.top(commit)?;
        for name in path.split_terminator('/') {
            match self.enter(&folder, name)? {
                Entered::Folder(inner) => folder = inner,
                other => return Ok(other),
            }
        }
        Ok(Entered::Folder(folder))
    }

    /// The way from a commit's top to the tree, with a final slash. A commit from before upstream
    /// moved that folder has it at a former path.
    pub fn prefix_in(&self, commit: &CommitId) -> Result<String> {
        let prefix = self.shape.prefix();
        let former = &self.shape.former_subdirs;
        if !former.is_empty() && !self.has(commit, &prefix)? {
            for subdir in former {
                if self.has(commit, subdir)? {
                    return Ok(format!("{subdir}/"));
                }
            }
        }
        Ok(prefix)
    }

    /// Whether a commit has a folder or a submodule at this path from its top.
    pub fn has(&self, commit: &CommitId, path: &str) -> Result<bool> {
        Ok(!matches!(self.descend(commit, path)?, Entered::Nothing))
    }

    /// The folder of a commit that is the tree.
    pub fn tree_folder(&self, commit: &CommitId) -> Result<Entered> {
        self.descend(commit, &self.prefix_in(commit)?)
    }

    /// One file of a commit, by its path from the top.
    pub fn file(&self, commit: &CommitId, path: &str) -> Result<Option<Entry>> {
        let (way, name) = path.rsplit_once('/').unwrap_or(("", path));
        match self.descend(commit, way)? {
            Entered::Folder(folder) => self.entry(&folder, name),
            _ => Ok(None),
        }
    }

    /// What changed in the tree between two commits. Without an `old` one, every file is new. A
    /// commit without the tree's folder has no files.
    pub fn compare(&self, old: Option<&CommitId>, new: &CommitId) -> Result<TreeComparison> {
        let old = match old {
            Some(old) => self.tree_folder(old)?,
            None => Entered::Nothing,
        };

        let mut comparison = TreeComparison::default();
        self.compare_folders("", old, self.tree_folder(new)?, &mut comparison)?;
        Ok(comparison)
    }

    /// Compares two versions of the folder whose path in the tree, with its slash, is `prefix`.
    pub fn compare_folders(
        &self,
        prefix: &str,
        old: Entered,
        new: Entered,
        comparison: &mut TreeComparison,
    ) -> Result<()> {
        let (old, new) = match (old, new) {
            (_, Entered::Unreadable(error)) | (Entered::Unreadable(error), _) => {
                comparison.unreadable.push(error);
                return Ok(());
            }
            (old, new) => (old.into_folder(), new.into_folder()),
        };

        // The same object gives the same files, unless the rules for reading it have changed.
        let has_same_rules = match (&old, &new) {
            (Some(old), Some(new)) => self.has_same_rules(old, new),
            _ => false,
        };
        let sides = [old.as_ref(), new.as_ref()];
        let removed = old.iter().flat_map(|old| old.items.keys());
        let removed = removed.filter(|name| item(new.as_ref(), name).is_none());

        for name in new.iter().flat_map(|new| new.items.keys()).chain(removed) {
            let items = sides.map(|side| item(side, name));
            if items[0] != items[1] || !has_same_rules {
                self.compare_items(prefix, utf8_name(name)?, sides, items, comparison)?;
            }
        }
        Ok(())
    }

    /// A name may be a folder on one side and a file on the other, so both steps can apply.
    fn compare_items(
        &self,
        prefix: &str,
        name: &str,
        sides: [Option<&GitFolder>; 2],
        items: [Option<GitTreeItem>; 2],
        comparison: &mut TreeComparison,
    ) -> Result<()> {
        let path = TreePath::new(&format!("{prefix}{name}"))?;
        let is_file = |item: &GitTreeItem| matches!(item, GitTreeItem::File { .. });

        if !items.iter().flatten().all(is_file) {
            let [old, new] = sides.map(|side| match side {
                Some(folder) => self.enter(folder, name),
                None => Ok(Entered::Nothing),
            });
            let (old, new) = (old?, new?);
            if let (_, Entered::LeftOut(why)) | (Entered::LeftOut(why), _) = (&old, &new)
                && items[0] != items[1]
            {
                let path = path.clone();
                comparison
                    .left_out
                    .push(LeftOutSubmodule { path, why: *why });
            }
            self.compare_folders(&format!("{path}/"), old, new, comparison)?;
        }

        let entry = |side: usize| match sides[side].zip(items[side]) {
            Some((folder, item)) => self.entry_of(folder, name, item),
            None => Ok(None),
        };
        let change = Change {
            path,
            before: entry(0)?,
            after: entry(1)?,
        };
        if change.before != change.after {
            comparison.changes.push(change);
        }
        Ok(())
    }

    fn has_same_rules(&self, old: &GitFolder, new: &GitFolder) -> bool {
        (self.shape.eol == Eol::Stored || old.attributes == new.attributes)
            && (!self.shape.submodules || old.repository.modules == new.repository.modules)
    }

    fn converts_in(&self, folder: &GitFolder) -> bool {
        self.shape.eol == Eol::Checkout && folder.attributes.mention_crlf()
    }

    pub fn enter(&self, folder: &GitFolder, name: &str) -> Result<Entered> {
        let path = format!("{}{name}", folder.path);
        match item(Some(folder), name.as_bytes()) {
            Some(GitTreeItem::Folder(id)) => {
                let mut inner = GitFolder {
                    items: self.read_items(id)?,
                    path: path + "/",
                    repository: folder.repository.clone(),
                    attributes: folder.attributes.clone(),
                };
                self.add_attributes(&mut inner)?;
                Ok(Entered::Folder(inner))
            }
            Some(GitTreeItem::Submodule(id)) if self.shape.submodules => {
                let commit = CommitId::from_hex(id.to_string());
                let entered = self.enter_submodule(&folder.repository, path, commit);
                Ok(entered.unwrap_or_else(Entered::Unreadable))
            }
            Some(GitTreeItem::Submodule(_)) => Ok(Entered::LeftOut(WhyLeftOut::NotAsked)),
            Some(GitTreeItem::File { .. }) | None => Ok(Entered::Nothing),
        }
    }

    fn enter_submodule(
        &self,
        parent: &Arc<MountedCommit>,
        path: String,
        commit: CommitId,
    ) -> Result<Entered> {
        let declared = self
            .submodules
            .declaration(parent, &path)?
            .unwrap_or_default();
        let Some(url) = declared.url.clone() else {
            return Ok(Entered::LeftOut(WhyLeftOut::Undeclared));
        };
        if declared.is_skipped {
            return Ok(Entered::LeftOut(WhyLeftOut::Skipped));
        }

        self.submodules.open(parent, &declared, &commit)?;
        let parent = parent.clone();
        let origin = RepositoryOrigin::Submodule { parent, url };
        Ok(Entered::Folder(self.mount(commit, path + "/", origin)?))
    }

    /// The top folder of a commit. The attributes of a repository around it do not reach in.
    fn mount(&self, commit: CommitId, path: String, origin: RepositoryOrigin) -> Result<GitFolder> {
        let items = self.read_items(root_tree(self.submodules.objects, &commit)?)?;
        let modules = match items.get(submodules::FILE.as_bytes()) {
            Some(GitTreeItem::File { id, mode }) if *mode != Mode::Link => Some(*id),
            _ => None,
        };
        let repository = MountedCommit {
            commit,
            mount: path.clone(),
            modules,
            origin,
        };

        let mut folder = GitFolder {
            items,
            attributes: Attributes::of_repository_at(&path),
            path,
            repository: Arc::new(repository),
        };
        self.add_attributes(&mut folder)?;
        Ok(folder)
    }

    /// Attributes matter for line ends, and above the tree, where nothing else could read them.
    fn add_attributes(&self, folder: &mut GitFolder) -> Result<()> {
        let subdir = self.shape.subdir.as_ref();
        let is_above = subdir.is_some_and(|subdir| subdir.starts_with(&folder.path));
        if (is_above || self.shape.eol == Eol::Checkout)
            && let Some(item) = item(Some(folder), attributes::FILE.as_bytes())
            && let Some(file) = self.stored_entry(item)
        {
            folder.attributes.add(&folder.path, &file)?;
        }
        Ok(())
    }

    pub fn entry(&self, folder: &GitFolder, name: &str) -> Result<Option<Entry>> {
        match item(Some(folder), name.as_bytes()) {
            Some(item) => self.entry_of(folder, name, item),
            None => Ok(None),
        }
    }

    fn entry_of(&self, folder: &GitFolder, name: &str, item: GitTreeItem) -> Result<Option<Entry>> {
        let Some(mut entry) = self.stored_entry(item) else {
            return Ok(None);
        };
        if self.converts_in(folder)
            && entry.mode != Mode::Link
            && let Some(rule) = folder
                .attributes
                .crlf_rule(&format!("{}{name}", folder.path))?
        {
            let stored = entry.blob.read_once()?;
            if rule.converts(&stored) {
                let id = BlobId::of(&LineEnd::CrLf.convert(&stored));
                entry.blob = Blob::stored(id, Arc::new(WithCrlf(entry.blob)));
            }
        }
        Ok(Some(entry))
    }

    pub fn stored_entry(&self, item: GitTreeItem) -> Option<Entry> {
        let GitTreeItem::File { mode, id } = item else {
            return None;
        };
        let id = BlobId(id.as_bytes().try_into().ok()?);
        let blob = Blob::stored(id, self.submodules.objects.clone());
        Some(Entry { mode, blob })
    }

    fn read_items(&self, id: ObjectId) -> Result<BTreeMap<Vec<u8>, GitTreeItem>> {
        let mut items = BTreeMap::new();
        let data = self.submodules.objects.find(&id)?;
        for entry in TreeRefIter::from_bytes(&data, Kind::Sha1) {
            let entry = entry.map_err(|_| malformed(&id))?;
            let item = if entry.mode.is_commit() {
                GitTreeItem::Submodule(entry.oid.to_owned())
            } else if entry.mode.is_tree() {
                GitTreeItem::Folder(entry.oid.to_owned())
            } else {
                GitTreeItem::File {
                    mode: Mode::from_unix(entry.mode.value().into()),
                    id: entry.oid.to_owned(),
                }
            };
            items.insert(entry.filename.to_vec(), item);
        }
        Ok(items)
    }
}

impl Entered {
    fn into_folder(self) -> Option<GitFolder> {
        match self {
            Self::Folder(folder) => Some(folder),
            _ => None,
        }
    }
}

pub fn item(folder: Option<&GitFolder>, name: &[u8]) -> Option<GitTreeItem> {
    folder?.items.get(name).copied()
}

/// Converts a stored file anew when it is read, so that a tree need not hold its content.
struct WithCrlf(Blob);

impl BlobStore for WithCrlf {
    fn read(&self, _: BlobId) -> Result<Bytes> {
        Ok(LineEnd::CrLf.convert(&self.0.read_once()?).into())
    }
}

fn malformed(id: &ObjectId) -> Diagnostic {
    Diagnostic::environment(format!("tree {id} is malformed"))
        .help("run `git fsck` in its repository")
}
