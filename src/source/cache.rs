//! What is kept so as not to be fetched or read twice: on disk for all projects, and in memory for
//! this run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::diagnostic::Result;
use crate::sys::lock::FileLock;
use crate::sys::progress::Progress;
use crate::tree::{Tree, sha256};

/// How long to wait for another run, which may be fetching a large repository.
const LOCK_TIMEOUT: Duration = Duration::from_secs(3600);

/// The folders of the cache on disk.
#[derive(Clone, Copy, strum::AsRefStr)]
#[strum(serialize_all = "lowercase")]
pub enum CacheArea {
    /// Bare repositories, by location.
    Git,
    /// Archives as they were downloaded, by sha256.
    Downloads,
    /// Unpacked archives, by sha256.
    Archives,
    /// The indexes of source folders, by path.
    Folders,
}

pub struct SourceCache {
    folder: PathBuf,
    /// Who is told when the cache is being filled, or waited for.
    pub progress: &'static dyn Progress,
    /// The trees that this run has loaded, by commit or digest.
    trees: Mutex<HashMap<String, Tree>>,
}

impl SourceCache {
    pub fn new(folder: &Path, progress: &'static dyn Progress) -> Self {
        Self {
            folder: folder.to_owned(),
            progress,
            trees: Mutex::default(),
        }
    }

    /// The path at which the entry for `key` is, or would be.
    pub fn path(&self, area: CacheArea, key: &str) -> PathBuf {
        self.folder
            .join(area.as_ref())
            .join(&sha256(key).as_str()[..32])
    }

    /// Locks an entry. Projects share the cache, so whoever fills an entry must hold its lock.
    pub fn lock(&self, entry: &Path) -> Result<FileLock> {
        let lock_file = entry.with_added_extension("lock");
        FileLock::acquire(&lock_file, LOCK_TIMEOUT, self.progress)
    }

    /// The tree that this run has for `key`, or else the one that `load` gives.
    pub fn tree(&self, key: &str, load: impl FnOnce() -> Result<Tree>) -> Result<Tree> {
        if let Some(tree) = self.trees().get(key) {
            return Ok(tree.clone());
        }

        // The mutex is free meanwhile, since `load` may come here for another tree.
        let tree = load()?;
        self.trees().insert(key.to_owned(), tree.clone());
        Ok(tree)
    }

    fn trees(&self) -> MutexGuard<'_, HashMap<String, Tree>> {
        self.trees.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
