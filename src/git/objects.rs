//! Reads git objects from any of the repositories at hand, in this process.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use bytes::Bytes;
use gix_hash::{Kind, ObjectId, Prefix};
use gix_object::{Find, FindHeader};

use super::commands::Git;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::memo::Memo;
use crate::model::CommitId;
use crate::sys::fs;
use crate::tree::{BlobId, BlobStore};

/// The memory that each handle may use for the bases of deltas in packs.
const DELTA_CACHE_BYTES: usize = 24 << 20;

type OdbHandle = gix_odb::Cache<gix_odb::store::Handle<Arc<gix_odb::Store>>>;

/// Whose a repository is, which decides what happens when it is damaged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RepositoryOwner {
    User,
    /// The repository is ours to throw away and fetch again.
    Cache,
}

/// The objects of one repository.
struct ObjectDatabase {
    git: Git,
    owner: RepositoryOwner,
    store: Arc<gix_odb::Store>,
    /// The handles that are not in use. Each serves one thread at a time.
    idle_handles: Mutex<Vec<OdbHandle>>,
}

impl ObjectDatabase {
    fn open(git: &Git, owner: RepositoryOwner) -> Result<Self> {
        let options = gix_odb::store::init::Options {
            alloc_limit_bytes: Some(limits::FILE_BYTES as usize),
            ..Default::default()
        };
        let handle = gix_odb::at_opts(git.objects(), Kind::Sha1, None, options)
            .map_err(|error| fs::failed("read", &git.objects(), &error))?;

        Ok(Self {
            git: git.clone(),
            owner,
            store: handle.store(),
            idle_handles: Mutex::default(),
        })
    }

    fn find(&self, id: &ObjectId) -> Result<Option<Vec<u8>>> {
        let handle = self.take_handle();
        let mut buffer = Vec::new();
        let found = handle.try_find(id, &mut buffer);
        self.idle_handles().push(handle);

        match found {
            Ok(object) => Ok(object.map(|object| object.data.to_vec())),
            Err(error) => Err(self.handle_damage(format!("object {id} cannot be read: {error}"))),
        }
    }

    fn has_commit(&self, id: &ObjectId) -> Result<bool> {
        // A commit starts by naming its tree.
        Ok(self
            .find(id)?
            .is_some_and(|data| data.starts_with(b"tree ")))
    }

    fn blob_with_prefix(&self, prefix: Prefix) -> Option<ObjectId> {
        let handle = self.take_handle();
        let id = handle.lookup_prefix(prefix, None).ok()??.ok()?;
        let is_blob = handle.try_header(&id).ok()??.kind.is_blob();
        self.idle_handles().push(handle);
        is_blob.then_some(id)
    }

    fn take_handle(&self) -> OdbHandle {
        if let Some(handle) = self.idle_handles().pop() {
            return handle;
        }

        let handle = self.store.to_cache_arc();
        // The cache pays when history is walked. A build script reads each file once.
        #[cfg(feature = "cli")]
        let handle = handle.with_pack_cache(|| {
            let cache = gix_pack::cache::lru::MemoryCappedHashmap::new(DELTA_CACHE_BYTES);
            Box::new(cache)
        });
        handle
    }

    fn idle_handles(&self) -> MutexGuard<'_, Vec<OdbHandle>> {
        self.idle_handles
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Removes the repository if it is the cache's, and returns the error to report.
    fn handle_damage(&self, message: String) -> Diagnostic {
        let error = Diagnostic::environment(message).in_file(fs::shown(&self.git.folder));
        if self.owner == RepositoryOwner::Cache && fs::remove(&self.git.folder).is_ok() {
            return error
                .help("the damaged cache was removed: run the command again")
                .retryable();
        }
        error.help("run `git fsck` there, or clone it again")
    }
}

/// The objects of all repositories that this run has opened, as one store.
#[derive(Default)]
pub struct Objects {
    databases: RwLock<Vec<Arc<ObjectDatabase>>>,
    /// The merge bases that have been found, by their two commits.
    merge_bases: Memo<[CommitId; 2], CommitId>,
}

impl Objects {
    /// The objects of the repository at `path`, which need not be there or be sound.
    pub fn at_hand(path: &Path) -> Self {
        let objects = Self::default();
        if let Ok(Some(git)) = Git::open(path) {
            _ = objects.add(&git, RepositoryOwner::User);
        }
        objects
    }

    /// Adds a repository, unless it is there already.
    pub fn add(&self, git: &Git, owner: RepositoryOwner) -> Result<()> {
        let mut databases = self
            .databases
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if databases.iter().all(|known| known.git != *git) {
            databases.push(Arc::new(ObjectDatabase::open(git, owner)?));
        }
        Ok(())
    }

    /// A repository that has the commit, set up to read the others' objects too. A complete one is
    /// preferred to a shallow one.
    pub fn repository_with(&self, commit: &CommitId) -> Result<Option<Git>> {
        let id = object_id(commit)?;
        let databases = self.databases();

        let mut candidates = Vec::new();
        for database in &databases {
            if database.has_commit(&id)? {
                candidates.push(&database.git);
            }
        }
        let Some(best) = candidates.into_iter().min_by_key(|git| git.is_shallow()) else {
            return Ok(None);
        };

        let all: Vec<Git> = databases
            .iter()
            .map(|database| database.git.clone())
            .collect();
        Ok(Some(best.borrowing(&all)))
    }

    /// The user's own repositories that have the commit.
    pub fn clones_with(&self, commit: &CommitId) -> Result<Vec<Git>> {
        let id = object_id(commit)?;
        let mut clones = Vec::new();
        for database in self.databases() {
            if database.owner == RepositoryOwner::User && database.has_commit(&id)? {
                clones.push(database.git.clone());
            }
        }
        Ok(clones)
    }

    pub fn is_cache(&self, git: &Git) -> bool {
        let databases = self.databases();
        let mut caches = databases
            .iter()
            .filter(|it| it.owner == RepositoryOwner::Cache);
        caches.any(|cache| cache.git.folder == git.folder)
    }

    /// The content of an object, from the first repository that has it.
    pub fn find(&self, id: &ObjectId) -> Result<Vec<u8>> {
        let databases = self.databases();
        for database in &databases {
            if let Some(data) = database.find(id)? {
                return Ok(data);
            }
        }

        // The cache fetches whole histories, so what it lacks it has lost.
        if let [only] = &databases[..]
            && only.owner == RepositoryOwner::Cache
        {
            return Err(only.handle_damage(format!("object {id} is missing")));
        }
        Err(missing_object(id, &databases))
    }

    /// The one file whose id starts with these digits, in the first repository that has one.
    pub fn blob_with_prefix(&self, digits: &str) -> Option<BlobId> {
        let prefix = Prefix::from_hex(digits).ok()?;
        let databases = self.databases();
        let id = databases
            .iter()
            .find_map(|it| it.blob_with_prefix(prefix))?;
        Some(BlobId(id.as_bytes().try_into().ok()?))
    }

    pub fn known_merge_base(&self, a: &CommitId, b: &CommitId) -> Option<CommitId> {
        self.merge_bases.get(&[a.clone(), b.clone()])
    }

    pub fn note_merge_base(&self, a: &CommitId, b: &CommitId, base: &CommitId) {
        self.merge_bases.keep([a.clone(), b.clone()], base.clone());
        self.merge_bases.keep([b.clone(), a.clone()], base.clone());
    }

    /// A copy of the list, so that no lock is held while objects are read.
    fn databases(&self) -> Vec<Arc<ObjectDatabase>> {
        self.databases
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }
}

impl BlobStore for Objects {
    fn read(&self, id: BlobId) -> Result<Bytes> {
        self.find(&ObjectId::from(id.0)).map(Bytes::from)
    }
}

fn missing_object(id: &ObjectId, searched: &[Arc<ObjectDatabase>]) -> Diagnostic {
    let message = format!(
        "object {id} is in none of the repositories at hand, \
         so one of them is a partial or shallow clone"
    );
    let notes = searched
        .iter()
        .map(|database| format!("searched {}", fs::shown(&database.git.folder)));
    Diagnostic::environment(message).notes(notes).help(
        "complete it with `git fetch --refetch --no-filter` or `git fetch --unshallow`, \
         or leave it out and let fixstack fetch",
    )
}

/// Parses a commit's full hash.
pub fn object_id(commit: &CommitId) -> Result<ObjectId> {
    let hash = commit.as_str();
    if hash.len() == 40
        && let Ok(id) = ObjectId::from_hex(hash.as_bytes())
    {
        return Ok(id);
    }
    Err(
        Diagnostic::invalid(format!("`{hash}` is not a SHA-1 commit"))
            .help("repositories that use SHA-256 are not supported"),
    )
}
