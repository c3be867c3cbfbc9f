//! A folder as a source. Its pin is the digest of its files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use rayon::prelude::*;

use super::Sources;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::lock::SourcePin;
use crate::project::WORK;
use crate::sys::fs::{self, Stat};
use crate::sys::sealed;
use crate::tree::{
    Blob, BlobId, BlobStore, Digest, Entry, Tree, TreePath, Version, content, short,
};

/// Each file's version, and the state in which it was read if that can be trusted.
type Listing = Vec<(TreePath, Version, Option<Stat>)>;

/// The folder may have been changed in place, so what it lacks is looked for among the copies that were kept.
struct FolderStore {
    folder: PathBuf,
    paths: HashMap<BlobId, TreePath>,
    kept: PathBuf,
}

impl BlobStore for FolderStore {
    fn read(&self, id: BlobId) -> Result<Bytes> {
        let path = self
            .folder
            .join(self.paths.get(&id).map_or("", TreePath::as_str));
        for candidate in [&path, &self.kept.join(id.to_string())] {
            if let Some(entry) = fs::read_entry(candidate)?.filter(|entry| entry.blob.id() == id) {
                return entry.blob.bytes();
            }
        }
        Err(
            Diagnostic::environment(format!("{} is no longer as it was pinned", path.display()))
                .help(REMEDY),
        )
    }
}

const REMEDY: &str =
    "put the pinned folder back, and give the new version to `fixstack bump` as another folder";

impl Sources<'_> {
    /// The folder as it is now, and its digest.
    pub fn scan_folder(&self, location: &str) -> Result<(Tree, Digest)> {
        let folder = fs::absolute(&self.root.join(location));
        if !folder.is_dir() {
            return Err(Diagnostic::environment(format!(
                "the source folder {} does not exist",
                folder.display()
            ))
            .help("check `path`, which starts at the project's root"));
        }
        if self.root.starts_with(&folder) {
            return Err(Diagnostic::invalid(format!(
                "the source folder {} holds the project itself",
                folder.display()
            ))
            .help("keep the source in a folder of its own"));
        }
        let index = self.cached("folders", &folder.to_string_lossy());
        let known: Listing = sealed::load(&index).intact().unwrap_or_default();
        let now = SystemTime::now();
        let read = |path: TreePath| {
            let full = folder.join(path.as_str());
            let stat = Stat::of(&full).filter(|stat| stat.was_settled_at(now));
            let same = known
                .binary_search_by(|(own, ..)| own.cmp(&path))
                .ok()
                .map(|at| &known[at])
                .filter(|(.., own)| stat.is_some() && *own == stat);
            let version = match same {
                Some((_, version, _)) => Some(*version),
                None => fs::read_entry(&full)?.map(|entry| entry.version()),
            };
            Ok(version.map(|version| (path, version, stat)))
        };
        let files = fs::walk(&folder, &|inner| inner == WORK)?;
        let listing: Listing = files
            .into_par_iter()
            .map(read)
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        if listing != known {
            // Only a cache: without it the folder is read again.
            _ = self
                .lock_cached(&index)
                .and_then(|_lock| sealed::save(&index, &listing));
        }
        drop(known);
        let tree = self.listed_tree(
            &folder,
            listing
                .into_iter()
                .map(|(path, version, _)| (path, version))
                .collect(),
        )?;
        let digest = tree.digest();
        self.remembered(&digest, || Ok(tree))
            .map(|tree| (tree, digest))
    }

    fn listed_tree(&self, folder: &Path, listing: Vec<(TreePath, Version)>) -> Result<Tree> {
        let paths = listing
            .iter()
            .map(|(path, (_, id))| (*id, path.clone()))
            .collect();
        let store = Arc::new(FolderStore {
            folder: folder.to_owned(),
            paths,
            kept: self.kept().join("files"),
        });
        Tree::new(
            listing
                .into_iter()
                .map(|(path, (mode, id))| {
                    (
                        path,
                        Entry {
                            mode,
                            blob: Blob::stored(id, store.clone()),
                        },
                    )
                })
                .collect(),
        )
    }

    fn kept(&self) -> PathBuf {
        self.root.join(WORK).join("pinned")
    }

    pub(super) fn folder_tree(&self, pin: &SourcePin) -> Result<Tree> {
        let scanned = self.scan_folder(&pin.location);
        if let Some((tree, _)) = scanned
            .as_ref()
            .ok()
            .filter(|(_, digest)| *digest == pin.pin)
        {
            return Ok(tree.clone());
        }
        match sealed::load(&self.kept().join(&pin.pin)).intact() {
            Some(listing) => self.listed_tree(&self.root.join(&pin.location), listing),
            None => scanned.and(Err(Diagnostic::environment(format!(
                "the folder {} is no longer as it was pinned ({}), and no copy was kept here",
                pin.location,
                short(&pin.pin)
            ))
            .help(REMEDY))),
        }
    }

    /// Keeps the folder's listing and the files that the stack depends on, so that it can be bumped after a change in place.
    pub fn keep_folder(
        &self,
        pin: &SourcePin,
        tree: &Tree,
        watched: &BTreeSet<TreePath>,
    ) -> Result<()> {
        let keep = |entry: &Entry| {
            let copy = self.kept().join("files").join(entry.blob.id().to_string());
            let is_kept = fs::read(&copy, limits::FILE_BYTES)?
                .is_some_and(|(bytes, _)| BlobId::of(&bytes) == entry.blob.id());
            if is_kept {
                Ok(())
            } else {
                fs::write(&copy, &content(Some(entry))?)
            }
        };
        watched
            .iter()
            .filter_map(|path| tree.get(path))
            .try_for_each(keep)?;
        let listing = self.kept().join(&pin.pin);
        if sealed::load::<Vec<(TreePath, Version)>>(&listing)
            .intact()
            .is_none()
        {
            sealed::save(
                &listing,
                &tree
                    .iter()
                    .map(|(path, entry)| (path, entry.version()))
                    .collect::<Vec<_>>(),
            )?;
        }
        Ok(())
    }
}
