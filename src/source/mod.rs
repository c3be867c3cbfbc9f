//! Where trees come from: git commits, archives and folders.

mod archive;
mod folder;
mod history;
mod objects;
mod repositories;
mod unpack;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use self::objects::Objects;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::lock::{SourceKind, SourcePin};
use crate::sys::git::Git;
use crate::sys::lock::FileLock;
use crate::sys::progress::Progress;
use crate::tree::{Tree, sha256};

pub struct Sources<'a> {
    /// Relative locations start here.
    root: PathBuf,
    cache: PathBuf,
    references: Vec<Git>,
    is_offline: bool,
    progress: &'a dyn Progress,
    objects: Arc<Objects>,
    /// By commit or digest.
    trees: Mutex<HashMap<String, Tree>>,
}

/// A location that names another machine, as a URL or as `host:path`.
pub fn is_remote(location: &str) -> bool {
    location
        .split_once(':')
        .is_some_and(|(scheme, _)| !scheme.contains('/'))
}

impl<'a> Sources<'a> {
    pub fn new(
        root: &Path,
        cache: &Path,
        references: &[PathBuf],
        is_offline: bool,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let open = |path: &PathBuf| {
            Git::open(path)?.ok_or_else(|| {
                Diagnostic::environment(format!(
                    "the reference {} is not a git repository",
                    path.display()
                ))
                .help("name the top folder of a clone, or a bare repository")
            })
        };
        let references = references.iter().map(open).collect::<Result<_>>()?;
        Ok(Self {
            root: root.to_owned(),
            cache: cache.to_owned(),
            references,
            is_offline,
            progress,
            objects: Arc::default(),
            trees: Mutex::default(),
        })
    }

    pub fn tree(&self, pin: &SourcePin) -> Result<Tree> {
        match pin.kind {
            SourceKind::Git => self.git_tree(&pin.location, &pin.pin),
            SourceKind::Archive => self.remembered(&format!("{} {:?}", pin.pin, pin.strip), || {
                self.archive_tree(pin)
            }),
            SourceKind::Path => self.remembered(&pin.pin, || self.folder_tree(pin)),
        }
    }

    pub fn git_tree(&self, location: &str, commit: &str) -> Result<Tree> {
        self.remembered(commit, || {
            self.objects.tree(&self.resolve(location, commit, None)?)
        })
    }

    fn remembered(&self, key: &str, make: impl FnOnce() -> Result<Tree>) -> Result<Tree> {
        let trees = || self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        let known = trees().get(key).cloned();
        let tree = known.map_or_else(make, Ok)?;
        trees().insert(key.to_owned(), tree.clone());
        Ok(tree)
    }

    /// The place in the cache for something of this kind and name.
    fn cached(&self, kind: &str, name: &str) -> PathBuf {
        self.cache.join(kind).join(&sha256(name)[..32])
    }

    /// Projects share the cache, so whoever fills a place holds its lock.
    fn lock_cached(&self, place: &Path) -> Result<FileLock> {
        FileLock::acquire(
            &place.with_added_extension("lock"),
            Duration::from_secs(3600),
            self.progress,
        )
    }
}
