//! A folder as a source. Its pin is the digest of its files.
//!
//! People update such a folder in place, which loses the pinned version. So the project's work
//! folder keeps a listing of that version, and copies of the files that the stack depends on.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use bytes::Bytes;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::changes::{self, ChangedFolder};
use crate::diagnostic::{Diagnostic, Result};
use crate::git::folder;
use crate::git::objects::Objects;
use crate::limits;
use crate::model::Location;
use crate::model::pins::SourcePin;
use crate::project::WORK;
use crate::source::cache::{CacheArea, SourceCache};
use crate::sys::fs::{self, Stat};
use crate::sys::state::Layout;
use crate::tree::{Blob, BlobId, BlobStore, Digest, Entry, Mode, Tree, TreePath, short};

/// A kept listing may be all that is left of an old pin, so its layout stays.
const KEPT_LAYOUT: Layout = Layout::RELEASED[0];
const INDEX_LAYOUT: Layout = Layout::new("fixstack folder index 1");

const CHANGED_FOLDER_HELP: &str =
    "put the pinned folder back, and give the new version to `fixstack bump` as another folder";

/// A file of a folder, as the listing of a pinned version stores it.
#[derive(PartialEq, Serialize, Deserialize)]
struct ListedFile {
    path: TreePath,
    mode: Mode,
    id: BlobId,
}

impl ListedFile {
    fn new(path: TreePath, entry: &Entry) -> Self {
        Self {
            path,
            mode: entry.mode,
            id: entry.blob.id(),
        }
    }
}

/// A file as the cache's index stores it, so that it is read again only when it has changed.
#[derive(PartialEq, Serialize, Deserialize)]
struct IndexedFile {
    file: ListedFile,
    /// The state in which the file was read, unless it was too new to be trusted.
    stat: Option<Stat>,
}

/// A folder as it is now.
pub struct ScannedFolder {
    pub tree: Tree,
    pub digest: Digest,
}

/// Makes trees of folders.
pub struct Folders {
    /// The project's root, at which relative locations start.
    root: PathBuf,
    cache: Arc<SourceCache>,
}

impl Folders {
    pub fn new(root: &Path, cache: &Arc<SourceCache>) -> Self {
        Self {
            root: root.to_owned(),
            cache: Arc::clone(cache),
        }
    }

    /// The pinned version of a folder: the folder itself if it is unchanged, or else what was kept.
    pub fn tree(&self, pin: &SourcePin) -> Result<Tree> {
        let error = match self.scan(&pin.location) {
            Ok(scanned) if scanned.digest.as_str() == pin.pin => return Ok(scanned.tree),
            Ok(_) => changed_without_copy(pin),
            Err(error) => error,
        };

        match self.load_kept_listing(pin) {
            Some(files) => self.tree_of(&self.root.join(pin.location.as_written()), files),
            None => Err(self.explain_change(pin, error)),
        }
    }

    /// Adds to an error how the folder differs from its pin, as far as that can be found out.
    pub fn explain_change(&self, pin: &SourcePin, error: Diagnostic) -> Diagnostic {
        let explained = || {
            let folder = self.root.join(pin.location.as_written());
            let committed = folder::committed(&folder)
                .into_iter()
                .map(|file| ListedFile {
                    path: file.path,
                    mode: file.mode,
                    id: file.id,
                });
            let kept = self.load_kept_listing(pin);

            let changed = ChangedFolder {
                pin,
                path: &folder,
                found: &self.scan(&pin.location)?.tree,
                committed: self.tree_of(&folder, committed.collect())?,
                kept: kept.map(|files| self.tree_of(&folder, files)).transpose()?,
            };
            changed.explain(error.clone())
        };
        explained().unwrap_or(error)
    }

    /// Warns of what git will not give to a clone as the folder has it now.
    pub fn clone_warnings(&self, location: &Location) -> Vec<Diagnostic> {
        let Ok(scanned) = self.scan(location) else {
            return Vec::new();
        };
        changes::clone_warnings(&self.root, location.as_written(), &scanned.tree)
    }

    pub fn scan(&self, location: &Location) -> Result<ScannedFolder> {
        let folder = fs::absolute(&self.root.join(location.as_written()));
        self.check_folder(&folder)?;

        let index = self.refresh_index(&folder)?;
        let files = index.into_iter().map(|indexed| indexed.file).collect();
        let tree = self.tree_of(&folder, files)?;

        // The folder need not be scanned again when this digest is asked for as a pin.
        let digest = tree.digest();
        let tree = self.cache.tree(digest.as_str(), || Ok(tree))?;
        Ok(ScannedFolder { tree, digest })
    }

    /// Keeps the listing of a pinned folder, and copies of its `watched` files.
    pub fn keep(&self, pin: &SourcePin, tree: &Tree, watched: &BTreeSet<TreePath>) -> Result<()> {
        for entry in watched.iter().filter_map(|path| tree.get(path)) {
            self.keep_copy(&entry.blob)?;
        }

        if self.load_kept_listing(pin).is_none() {
            let files: Vec<ListedFile> = tree
                .iter()
                .map(|(path, entry)| ListedFile::new(path.clone(), entry))
                .collect();
            KEPT_LAYOUT.save(&self.kept_folder().join(&pin.pin), &files)?;
        }
        Ok(())
    }

    fn check_folder(&self, folder: &Path) -> Result<()> {
        let name = fs::shown(folder);
        if !folder.is_dir() {
            let message = format!("the source folder {name} does not exist");
            return Err(Diagnostic::environment(message)
                .help("check `path`, which starts at the project's root"));
        }
        if self.root.starts_with(folder) {
            let message = format!("the source folder {name} holds the project itself");
            return Err(Diagnostic::invalid(message).help("keep the source in a folder of its own"));
        }
        Ok(())
    }

    /// Lists the folder's files in the order of their paths, and brings its index up to date.
    fn refresh_index(&self, folder: &Path) -> Result<Vec<IndexedFile>> {
        let index_path = self
            .cache
            .path(CacheArea::Folders, &folder.to_string_lossy());
        let old_index: Vec<IndexedFile> =
            INDEX_LAYOUT.load(&index_path).intact().unwrap_or_default();

        let now = SystemTime::now();
        let found: Vec<Option<IndexedFile>> = fs::walk(folder, &|inner| inner == WORK)?
            .into_par_iter()
            .map(|path| index_file(folder, path, &old_index, now))
            .collect::<Result<_>>()?;
        let index: Vec<IndexedFile> = found.into_iter().flatten().collect();

        // A failure to save is no error: without the index, the folder is only read again.
        if index != old_index
            && let Ok(_lock) = self.cache.lock(&index_path)
        {
            _ = INDEX_LAYOUT.save(&index_path, &index);
        }
        Ok(index)
    }

    /// A tree of the listed files, whose content is read when it is needed.
    fn tree_of(&self, folder: &Path, files: Vec<ListedFile>) -> Result<Tree> {
        let store = Arc::new(FolderStore {
            folder: folder.to_owned(),
            paths: files
                .iter()
                .map(|file| (file.id, file.path.clone()))
                .collect(),
            copies: self.copies_folder(),
            work: self.root.join(WORK),
            written: OnceLock::new(),
        });

        let entries = files.into_iter().map(|ListedFile { path, mode, id }| {
            let blob = Blob::stored(id, store.clone());
            (path, Entry { mode, blob })
        });
        Tree::new(entries.collect())
    }

    fn load_kept_listing(&self, pin: &SourcePin) -> Option<Vec<ListedFile>> {
        KEPT_LAYOUT
            .load(&self.kept_folder().join(&pin.pin))
            .intact()
    }

    fn keep_copy(&self, blob: &Blob) -> Result<()> {
        let copy = self.copies_folder().join(blob.id().to_string());
        if let Some((bytes, _)) = fs::read(&copy, limits::FILE_BYTES)?
            && BlobId::of(&bytes) == blob.id()
        {
            return Ok(());
        }
        fs::write(&copy, &blob.bytes()?)
    }

    /// The folder with the listings of pinned versions, each named by its digest.
    fn kept_folder(&self) -> PathBuf {
        self.root.join(WORK).join("pinned")
    }

    /// The folder with the copies of pinned files, each named by its blob id.
    fn copies_folder(&self) -> PathBuf {
        self.kept_folder().join("files")
    }
}

/// Hashes a file, unless the old index has it in the same state. It is `None` if it has vanished.
fn index_file(
    folder: &Path,
    path: TreePath,
    old_index: &[IndexedFile],
    now: SystemTime,
) -> Result<Option<IndexedFile>> {
    let full_path = folder.join(path.as_str());
    let stat = Stat::of(&full_path).filter(|stat| stat.was_settled_at(now));

    if stat.is_some()
        && let Ok(position) = old_index.binary_search_by(|old| old.file.path.cmp(&path))
        && old_index[position].stat == stat
    {
        let ListedFile { mode, id, .. } = old_index[position].file;
        let file = ListedFile { path, mode, id };
        return Ok(Some(IndexedFile { file, stat }));
    }

    let Some(entry) = fs::read_entry(&full_path)? else {
        return Ok(None);
    };
    let file = ListedFile::new(path, &entry);
    Ok(Some(IndexedFile { file, stat }))
}

fn changed_without_copy(pin: &SourcePin) -> Diagnostic {
    let message = format!(
        "the folder {} is no longer as it was pinned ({}), and no copy was kept here",
        pin.location,
        short(&pin.pin)
    );
    Diagnostic::environment(message).help(CHANGED_FOLDER_HELP)
}

/// Reads blobs from a folder or, where that has changed, from the copies that were kept.
struct FolderStore {
    folder: PathBuf,
    paths: HashMap<BlobId, TreePath>,
    copies: PathBuf,
    work: PathBuf,
    /// The repository beside the work tree, which has every file of the pin that was last written.
    written: OnceLock<Objects>,
}

impl BlobStore for FolderStore {
    fn read(&self, id: BlobId) -> Result<Bytes> {
        let path = self.paths.get(&id).map_or("", TreePath::as_str);
        let original = self.folder.join(path);
        let copy = self.copies.join(id.to_string());

        for candidate in [&original, &copy] {
            if let Some(entry) = fs::read_entry(candidate)?
                && entry.blob.id() == id
            {
                return entry.blob.bytes();
            }
        }

        let written = self.written.get_or_init(|| Objects::at_hand(&self.work));
        if let Ok(bytes) = written.read(id) {
            return Ok(bytes);
        }

        let message = format!("{} is no longer as it was pinned", fs::shown(&original));
        Err(Diagnostic::environment(message).help(CHANGED_FOLDER_HELP))
    }
}
