//! The repository's folder, its settings, and our note of what it shows.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::host;
use crate::diagnostic::Result;
use crate::git::objects::Objects;
use crate::git::writer::{ObjectStore, Storage};
use crate::model::CommitId;
use crate::sys::fs;
use crate::sys::state::Layout;
use crate::tree::{Blob, BlobStore, Delta, Digest, Entry, Version};
use crate::worktree::folder::Worktree;
use crate::worktree::ignore_rules;

/// The stamp tells the user's commits from ours, also after an upgrade, so its layout stays.
const LAYOUT: Layout = Layout::RELEASED[0];

/// The path of the tree is relative, so that the project can be moved.
const CONFIG: &str = "\
[core]
\trepositoryformatversion = 0
\tbare = false
\tworktree = ../tree
\tfilemode = true
\tsymlinks = true
\tautocrlf = false
\tlogAllRefUpdates = true
[mergetool]
\tkeepBackup = false
\twriteToTemp = true
";

/// The tree has upstream's bytes as they are stored, whatever its `.gitattributes` would convert.
const ATTRIBUTES: &str = "* -text -eol -ident -filter -working-tree-encoding\n";

/// Git names this branch when it finds no commit, which tells the user how to get them.
const UNBORN_HEAD: &str = "ref: refs/heads/run-fixstack-apply--history\n";

pub struct Repository {
    /// The project's work folder, which holds the repository and the tree.
    pub(super) work: PathBuf,
    pub(super) folder: PathBuf,
}

/// What the repository was last made to show.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct RepositoryStamp {
    /// The last commit of our history, if the repository has one.
    pub commit: Option<CommitId>,
    /// The digest of what we had written into the tree then.
    pub digest: Option<Digest>,
    pub has_conflicts: bool,
}

impl Repository {
    pub fn in_work_folder(work: &Path) -> Self {
        Self {
            work: work.to_owned(),
            folder: work.join(".git"),
        }
    }

    /// Whether the repository was made for the files that we last wrote into the tree.
    pub fn is_current(&self, worktree: &Worktree) -> bool {
        let stamp = self.stamp();
        stamp.digest.is_some() && stamp.digest.as_ref() == worktree.digest()
    }

    pub fn has_history(&self) -> bool {
        self.stamp().commit.is_some()
    }

    /// The objects that the repository has now.
    pub(super) fn objects(&self) -> Objects {
        Objects::at_hand(&self.work)
    }

    /// A version of a file, if the repository has it.
    pub fn entry(&self, version: Version) -> Option<Entry> {
        let bytes = self.objects().read(version.blob).ok()?;
        Some(Entry::new(version.mode, bytes))
    }

    /// The version of a file that a patch names by the start of its id, if the repository has it.
    pub fn blob_with_prefix(&self, digits: &str) -> Option<Blob> {
        let objects = self.objects();
        let bytes = objects.read(objects.blob_with_prefix(digits)?).ok()?;
        Some(Blob::new(bytes))
    }

    pub fn config_file(&self) -> PathBuf {
        self.folder.join("config")
    }

    pub fn hide_from_host(&self) -> Result<()> {
        host::hide_work_folder(self.work.parent().unwrap_or(&self.work))
    }

    /// Makes a repository without commits. That keeps git in the tree from finding the host's. It
    /// gets only the files that `change` writes, from which an edit of one can be merged.
    pub fn leave_empty(&self, worktree: &Worktree, change: &Delta) -> Result<()> {
        self.create()?;
        let mut objects = ObjectStore::for_folder(&self.folder.join("objects"))?;
        for entry in change.iter().filter_map(|change| change.after.as_ref()) {
            objects.add_blob(&entry.blob);
        }
        objects.store(Storage::Plain)?;
        self.save_stamp(&RepositoryStamp {
            digest: worktree.digest().cloned(),
            ..RepositoryStamp::default()
        })
    }

    pub(super) fn create(&self) -> Result<()> {
        self.hide_from_host()?;
        if self.folder.join("HEAD").exists() {
            return Ok(());
        }

        fs::create_folder(&self.folder.join("objects"))?;
        fs::create_folder(&self.folder.join("refs"))?;
        self.write("config", CONFIG)?;
        self.write("info/attributes", ATTRIBUTES)?;
        self.write("info/exclude", ignore_rules::usual().join("\n") + "\n")?;
        // Tools such as ripgrep apply this file in any repository, and `*` would hide the tree.
        fs::write(&self.work.join(".gitignore"), b"/*\n")?;
        // This file is what makes the folder a repository.
        self.write("HEAD", UNBORN_HEAD)
    }

    /// The text of one of the repository's files. One that is not there counts as empty.
    pub(super) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.join(name)).unwrap_or_default()
    }

    /// Writes a file, unless it has this content.
    pub(super) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let file = self.folder.join(name);
        if std::fs::read(&file).is_ok_and(|old| old == content.as_ref()) {
            return Ok(());
        }

        // Beside a ref, the temporary file that a kill leaves would pass for another ref.
        let aside = self.folder.join("fixstack-next");
        fs::write(&aside, content.as_ref())?;
        fs::create_folder(file.parent().unwrap_or(&self.folder))?;
        fs::swap_into_place(&aside, &file).map_err(|error| fs::failed("write", &file, &error))
    }

    pub(super) fn stamp(&self) -> RepositoryStamp {
        LAYOUT.load(&self.stamp_file()).intact().unwrap_or_default()
    }

    pub(super) fn save_stamp(&self, stamp: &RepositoryStamp) -> Result<()> {
        LAYOUT.save(&self.stamp_file(), stamp)
    }

    pub(super) fn stamp_file(&self) -> PathBuf {
        self.folder.join("fixstack-stamp")
    }
}
