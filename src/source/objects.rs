//! Reads git objects from any of the repositories at hand, in this process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use bytes::Bytes;
use gix_hash::{Kind, ObjectId};
use gix_object::{CommitRef, Find, TreeRefIter};

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::commit::{self, Commit};
use crate::sys::fs;
use crate::sys::git::Git;
use crate::text::{encoding, lines};
use crate::tree::{Blob, BlobId, BlobStore, Change, Delta, Entry, Mode, Tree, TreePath, utf8_name};

type Handle = gix_odb::Cache<gix_odb::store::Handle<Arc<gix_odb::Store>>>;

struct Repository {
    git: Git,
    /// Ours to throw away when it is damaged.
    is_cache: bool,
    store: Arc<gix_odb::Store>,
    /// A handle serves one thread at a time.
    idle: Mutex<Vec<Handle>>,
}

#[derive(Default)]
pub struct Objects {
    repositories: RwLock<Vec<Arc<Repository>>>,
}

/// A name in a git tree: a file with its mode, or a folder.
type Listing = BTreeMap<Vec<u8>, (Option<Mode>, ObjectId)>;

impl Repository {
    fn find(&self, id: &ObjectId) -> Result<Option<Vec<u8>>> {
        const DELTA_CACHE_BYTES: usize = 24 << 20;
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let handle = idle().pop();
        let handle = handle.unwrap_or_else(|| {
            self.store.to_cache_arc().with_pack_cache(|| {
                Box::new(gix_pack::cache::lru::MemoryCappedHashmap::new(
                    DELTA_CACHE_BYTES,
                ))
            })
        });
        let mut buffer = Vec::new();
        let found = handle
            .try_find(id, &mut buffer)
            .map(|object| object.map(|object| object.data.to_vec()));
        idle().push(handle);
        found.map_err(|error| self.damaged(format!("object {id} cannot be read: {error}")))
    }

    fn damaged(&self, what: String) -> Diagnostic {
        let error = Diagnostic::environment(what).in_file(self.git.folder.display());
        if self.is_cache && fs::remove(&self.git.folder).is_ok() {
            return error
                .help("the damaged cache was removed: run the command again")
                .retryable();
        }
        error.help("run `git fsck` there, or clone it again")
    }
}

impl Objects {
    fn repositories(&self) -> Vec<Arc<Repository>> {
        self.repositories
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub fn add(&self, git: &Git, is_cache: bool) -> Result<()> {
        let mut repositories = self
            .repositories
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if repositories.iter().all(|known| known.git != *git) {
            let options = gix_odb::store::init::Options {
                alloc_limit_bytes: Some(limits::FILE_BYTES as usize),
                ..Default::default()
            };
            let handle = gix_odb::at_opts(git.objects(), Kind::Sha1, None, options)
                .map_err(|error| fs::failed("read", &git.objects(), &error))?;
            repositories.push(Arc::new(Repository {
                git: git.clone(),
                is_cache,
                store: handle.store(),
                idle: Mutex::default(),
            }));
        }
        Ok(())
    }

    /// A repository that has the commit, reading the others' objects too. A whole one is better than a shallow one.
    pub fn holder(&self, commit: &str) -> Result<Option<Git>> {
        let (all, id) = (self.repositories(), object_id(commit)?);
        let mut holders = Vec::new();
        for repository in &all {
            holders.extend(
                repository
                    .find(&id)?
                    .filter(|data| data.starts_with(b"tree "))
                    .map(|_| &repository.git),
            );
        }
        let others: Vec<Git> = all
            .iter()
            .map(|repository| repository.git.clone())
            .collect();
        Ok(holders
            .into_iter()
            .min_by_key(|git| git.is_shallow())
            .map(|git| git.borrowing(&others)))
    }

    fn find(&self, id: &ObjectId) -> Result<Vec<u8>> {
        let all = self.repositories();
        for repository in &all {
            if let Some(data) = repository.find(id)? {
                return Ok(data);
            }
        }
        match &all[..] {
            [only] if only.is_cache => Err(only.damaged(format!("object {id} is missing"))),
            _ => Err(Diagnostic::environment(format!("object {id} is in none of the repositories at hand, so one of them is a partial or shallow clone"))
                .notes(all.iter().map(|repository| format!("searched {}", repository.git.folder.display())))
                .help("complete it with `git fetch --refetch --no-filter` or `git fetch --unshallow`, or leave it out and let fixstack fetch")),
        }
    }

    fn parsed<T>(&self, commit: &str, read: impl FnOnce(&CommitRef<'_>) -> Option<T>) -> Result<T> {
        let data = self.find(&object_id(commit)?)?;
        let malformed = || {
            Diagnostic::environment(format!("commit {commit} is malformed"))
                .help("run `git fsck` in its repository")
        };
        CommitRef::from_bytes(&data, Kind::Sha1)
            .ok()
            .and_then(|parsed| read(&parsed))
            .ok_or_else(malformed)
    }

    pub fn commit(&self, id: &str) -> Result<Commit> {
        self.parsed(id, |parsed| {
            let (author, committer) = (parsed.author().ok()?, parsed.committer().ok()?);
            let [authored, committed] = [author, committer].map(|person| {
                person.time().map_or_else(
                    |_| commit::dates(0, 0),
                    |time| commit::dates(time.seconds, time.offset),
                )
            });
            let message = encoding::prose(parsed.message);
            let (subject, body) = message.trim().split_once("\n\n").unwrap_or((&message, ""));
            Some(Commit {
                id: id.to_owned(),
                subject: lines::one_line(subject),
                body: body.to_owned(),
                parents: parsed.parents().map(|parent| parent.to_string()).collect(),
                author: format!("{} <{}>", author.name, author.email),
                authored: authored.1,
                date: committed.0,
                committed: committed.1,
            })
        })
    }

    pub fn tree(self: &Arc<Self>, commit: &str) -> Result<Tree> {
        let mut changes = Vec::new();
        self.compare(
            "",
            None,
            Some(self.parsed(commit, |parsed| Some(parsed.tree()))?),
            &mut changes,
        )?;
        Tree::new(
            changes
                .into_iter()
                .filter_map(|change| Some((change.path, change.after?)))
                .collect(),
        )
    }

    /// What changed between two commits, reading only the folders that differ.
    pub fn diff(self: &Arc<Self>, old: Option<&str>, new: &str) -> Result<Delta> {
        let root = |commit: &str| self.parsed(commit, |parsed| Some(parsed.tree()));
        let mut changes = Vec::new();
        self.compare(
            "",
            old.map(root).transpose()?,
            Some(root(new)?),
            &mut changes,
        )?;
        Ok(changes.into_iter().collect())
    }

    fn compare(
        self: &Arc<Self>,
        prefix: &str,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let (mut old, new) = (self.listing(old)?, self.listing(new)?);
        let mut pairs: Vec<_> = new
            .into_iter()
            .map(|(name, after)| (old.remove(&name), Some(after), name))
            .collect();
        pairs.extend(
            old.into_iter()
                .map(|(name, before)| (Some(before), None, name)),
        );
        for (before, after, name) in pairs
            .into_iter()
            .filter(|(before, after, _)| before != after)
        {
            let path = TreePath::new(&format!("{prefix}{}", utf8_name(&name)?))?;
            let [old_folder, new_folder] = [before, after]
                .map(|item| item.filter(|(mode, _)| mode.is_none()).map(|(_, id)| id));
            if old_folder.is_some() || new_folder.is_some() {
                self.compare(&format!("{path}/"), old_folder, new_folder, changes)?;
            }
            let [before, after] = [before, after].map(|item| {
                let (mode, id) = item?;
                Some(Entry {
                    mode: mode?,
                    blob: Blob::stored(BlobId(id.as_bytes().try_into().ok()?), self.clone()),
                })
            });
            if before.is_some() || after.is_some() {
                changes.push(Change {
                    path,
                    before,
                    after,
                });
            }
        }
        Ok(())
    }

    /// Submodules are other repositories, and are left out.
    fn listing(&self, id: Option<ObjectId>) -> Result<Listing> {
        let Some(id) = id else {
            return Ok(Listing::new());
        };
        let data = self.find(&id)?;
        let mut listing = Listing::new();
        for item in TreeRefIter::from_bytes(&data, Kind::Sha1) {
            let item = item.map_err(|_| {
                Diagnostic::environment(format!("tree {id} is malformed"))
                    .help("run `git fsck` in its repository")
            })?;
            if !item.mode.is_commit() {
                let mode =
                    (!item.mode.is_tree()).then(|| Mode::from_unix(item.mode.value().into()));
                listing.insert(item.filename.to_vec(), (mode, item.oid.to_owned()));
            }
        }
        Ok(listing)
    }
}

impl BlobStore for Objects {
    fn read(&self, id: BlobId) -> Result<Bytes> {
        self.find(&ObjectId::from(id.0)).map(Bytes::from)
    }
}

fn object_id(hash: &str) -> Result<ObjectId> {
    let id = ObjectId::from_hex(hash.as_bytes())
        .ok()
        .filter(|_| hash.len() == 40);
    id.ok_or_else(|| {
        Diagnostic::invalid(format!("`{hash}` is not a SHA-1 commit"))
            .help("repositories that use SHA-256 are not supported")
    })
}
