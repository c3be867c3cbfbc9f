//! What is kept so as not to be fetched or read twice: on disk for all projects, and in memory for
//! this run.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::diagnostic::Result;
use crate::memo::Memo;
use crate::sys::fs;
use crate::sys::lock::FileLock;
use crate::sys::progress::Progress;
use crate::tree::{Tree, sha256};

/// How long to wait for another run, which may be fetching a large repository.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3600);

/// The folders of the cache on disk.
#[derive(Clone, Copy)]
pub enum CacheArea {
    /// Bare repositories, by location.
    Git,
    /// Archives as they were downloaded, by sha256.
    Downloads,
    /// The sha256 of the last download, by URL.
    Urls,
    /// Unpacked archives, by sha256.
    Archives,
    /// The indexes of source folders, by path.
    Folders,
}

impl CacheArea {
    fn folder(self) -> &'static str {
        match self {
            Self::Git => "git",
            Self::Downloads => "downloads",
            Self::Urls => "urls",
            Self::Archives => "archives",
            Self::Folders => "folders",
        }
    }
}

/// Where the cache on disk may be.
pub struct CacheFolders {
    /// The user's cache, which all projects share.
    pub shared: Option<PathBuf>,
    /// What is filled instead where that cannot be written, as in a sandboxed build.
    pub spare: PathBuf,
}

pub struct SourceCache {
    folders: CacheFolders,
    /// The one of the folders that this run fills.
    writable: OnceLock<PathBuf>,
    /// Who is told when the cache is being filled, or waited for.
    pub progress: &'static dyn Progress,
    /// The trees that this run has loaded, by commit or digest.
    trees: Memo<String, Tree>,
}

impl SourceCache {
    pub fn new(folders: CacheFolders, progress: &'static dyn Progress) -> Self {
        Self {
            folders,
            writable: OnceLock::new(),
            progress,
            trees: Memo::default(),
        }
    }

    /// The path at which the entry for `key` is written.
    pub fn path(&self, area: CacheArea, key: &str) -> PathBuf {
        let folder = self.writable.get_or_init(|| match &self.folders.shared {
            Some(shared) if takes_files(shared) => shared.clone(),
            _ => self.folders.spare.clone(),
        });
        entry(folder, area, key)
    }

    /// The path at which to look for an entry. A shared cache serves even if it is read-only.
    pub fn path_to_read(&self, area: CacheArea, key: &str) -> PathBuf {
        match &self.folders.shared {
            Some(shared) if !entry(&self.folders.spare, area, key).exists() => {
                entry(shared, area, key)
            }
            _ => self.path(area, key),
        }
    }

    /// Locks an entry. Projects share the cache, so whoever fills an entry must hold its lock.
    pub fn lock(&self, entry: &Path) -> Result<FileLock> {
        let lock_file = entry.with_added_extension("lock");
        FileLock::acquire(&lock_file, LOCK_TIMEOUT, self.progress)
    }

    /// The tree that this run has for `key`, or else the one that `load` gives.
    pub fn tree(&self, key: &str, load: impl FnOnce() -> Result<Tree>) -> Result<Tree> {
        self.trees.get_or_make(&key.to_owned(), load)
    }
}

fn entry(cache: &Path, area: CacheArea, key: &str) -> PathBuf {
    cache.join(area.folder()).join(&sha256(key).as_str()[..32])
}

/// Whether a file can be made in a folder. Its permissions do not tell what a sandbox allows.
fn takes_files(folder: &Path) -> bool {
    fs::create_folder(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
}
