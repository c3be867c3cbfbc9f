//! A folder that holds a tree, together with its state.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::snapshot::{Snapshot, StoredFile};
use super::state::{LAYOUT, State, Tracked};
use super::view::View;
use crate::diagnostic::Result;
use crate::model::lock::Lock;
use crate::sys::batch;
use crate::sys::fs::{self, Stat};
use crate::sys::state::Loaded;
use crate::tree::join;
use crate::tree::{Digest, Entry, Tree, TreePath, Version, sha256};

/// What is known of how a folder came by its files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// The state says what we wrote there.
    Intact,
    /// The folder is ours, but what we wrote there is no longer known.
    Lost,
    /// Someone else filled the folder.
    Foreign,
}

pub struct Worktree {
    pub folder: PathBuf,
    /// The project's work folder, where copies of overwritten edits go.
    pub(super) work: PathBuf,
    state_file: PathBuf,
    pub(super) state: State,
    pub(super) origin: Origin,
    /// When the state was saved. A file changed in that same tick may have changed again unseen.
    pub(super) saved_at: i64,
    /// Whether the state has changed since it was saved.
    pub(super) is_dirty: bool,
    /// The paths beside which a killed sync may have left temporary files. Only `save` removes
    /// those, since to a reader a sync that is under way looks the same.
    pub(super) unswept: Vec<TreePath>,
}

impl Worktree {
    /// Opens a folder. One inside `work` is ours even without a state; any other if we filled it.
    pub fn open(folder: &Path, work: &Path) -> Self {
        Self::open_with(folder, work, |_| Loaded::Damaged)
    }

    /// The same as `open`, with a second reader for a state file that has another layout.
    pub fn open_with(
        folder: &Path,
        work: &Path,
        read_other_layout: impl FnOnce(&Path) -> Loaded<State>,
    ) -> Self {
        let mut worktree = Self {
            folder: folder.to_owned(),
            work: work.to_owned(),
            state_file: state_file(folder, work),
            state: State::default(),
            origin: Origin::Intact,
            saved_at: 0,
            is_dirty: false,
            unswept: Vec::new(),
        };

        let loaded = match LAYOUT.load(&worktree.state_file) {
            Loaded::Damaged => read_other_layout(&worktree.state_file),
            loaded => loaded,
        };
        match loaded {
            Loaded::Intact(state, stat) => {
                worktree.state = state;
                worktree.saved_at = stat.changed;
            }
            Loaded::Missing if !folder.starts_with(work) => worktree.origin = Origin::Foreign,
            Loaded::Missing | Loaded::Damaged => worktree.origin = Origin::Lost,
        }

        // Deleting the whole tree is no hand edit: it is written anew, in the same view.
        if fs::is_empty_folder(folder) {
            worktree.origin = Origin::Intact;
            worktree.state = State {
                view: worktree.state.view,
                cleared_products: worktree.state.cleared_products,
                ..State::default()
            };
        }
        worktree
    }

    pub fn view(&self) -> &View {
        &self.state.view
    }

    pub fn set_view(&mut self, view: &View) {
        if self.state.view != *view {
            self.state.view = view.clone();
            self.is_dirty = true;
        }
    }

    /// The digest of the tree that was last written whole.
    pub fn digest(&self) -> Option<&Digest> {
        self.state.digest.as_ref()
    }

    /// A snapshot with no file in it, as if the tree were what the records give.
    pub fn empty_snapshot(&self) -> Snapshot {
        Snapshot {
            view: self.view().clone(),
            digest: self.digest().cloned(),
            ..Snapshot::default()
        }
    }

    /// The files in which what we wrote has fallen behind `expected`.
    pub fn outdated_files(&self, expected: &Tree) -> Result<Vec<StoredFile>> {
        let paths = self.differences(expected);
        paths.iter().map(|path| self.stored(path)).collect()
    }

    pub fn is_written(&self) -> bool {
        !self.state.files.is_empty() || self.state.digest.is_some()
    }

    /// Whether the folder has files, and it is no longer known which of their bytes we wrote.
    pub fn is_lost(&self) -> bool {
        self.origin == Origin::Lost
    }

    /// Whether it is a folder that the user has named, and not one in the work folder.
    pub(super) fn is_out_folder(&self) -> bool {
        !self.folder.starts_with(&self.work)
    }

    /// The version that we last wrote at a path.
    pub fn written(&self, path: &str) -> Option<Version> {
        self.state.files.get(path).map(|tracked| tracked.version)
    }

    /// Whether the tree that was last written whole is the lock's, for the features with this label.
    pub fn has_locked_tree(&self, lock: &Lock, label: &str) -> bool {
        let files = self.state.files.iter();
        let versions = files.map(|(path, tracked)| (path, tracked.version));
        self.digest().is_some() && lock.has_tree(label, versions)
    }

    /// The paths at which what we wrote differs from `tree`.
    pub fn differences(&self, tree: &Tree) -> Vec<TreePath> {
        let mut paths = Vec::new();
        for (path, tracked, entry) in join(self.state.files.iter(), tree.iter()) {
            if tracked.map(|tracked| tracked.version) != entry.map(Entry::version) {
                paths.push(path.clone());
            }
        }
        paths
    }

    /// The files in the folder that we did not write.
    pub fn untracked(&self) -> Result<BTreeSet<TreePath>> {
        let mut paths = fs::walk(&self.folder, &|_| false)?;
        paths.retain(|path| !self.is_tracked(path) && !batch::is_temporary(path.file_name()));
        Ok(paths.into_iter().collect())
    }

    /// Reads what is on disk. Whatever lies behind a symbolic link is not in the tree.
    pub fn read(&self, path: &TreePath) -> Result<Option<Entry>> {
        for folder in path.folders() {
            if !self.stat(folder).is_some_and(|stat| stat.is_folder()) {
                return Ok(None);
            }
        }
        fs::read_entry(&self.folder.join(path.as_str()))
    }

    /// Takes edits as our own, so that a sync may overwrite them. They must be safe elsewhere by
    /// the time that the state is saved. A file that has changed again since stays a hand edit.
    pub fn adopt(&mut self, edits: &[StoredFile]) {
        for edit in edits {
            let tracked = edit.entry().as_ref().map(Tracked::unverified);
            self.track(edit.path.clone(), tracked);
            self.state.digest = None;
        }
    }

    /// The file as it is on disk now.
    pub fn stored(&self, path: &TreePath) -> Result<StoredFile> {
        StoredFile::new(path, self.read(path)?.as_ref())
    }

    /// Saves the state, if it has changed.
    pub fn save(&mut self) -> Result<()> {
        let was_dirty = std::mem::take(&mut self.is_dirty);
        // Saved, a lost state would pass for an intact one.
        if !was_dirty || self.is_lost() {
            return Ok(());
        }

        if !self.unswept.is_empty() {
            batch::sweep(&self.folder, self.unswept.iter().map(TreePath::as_str));
            self.unswept.clear();
        }
        LAYOUT.save(&self.state_file, &self.state)
    }

    pub(super) fn stat(&self, path: &str) -> Option<Stat> {
        Stat::of(&self.folder.join(path))
    }

    pub(super) fn is_tracked(&self, path: &TreePath) -> bool {
        self.state.files.contains_key(path)
    }

    /// Records what we wrote at a path, or that we have nothing there.
    pub(super) fn track(&mut self, path: TreePath, tracked: Option<Tracked>) {
        self.state.rewritten.remove(&path);
        match tracked {
            Some(tracked) => self.state.files.insert(path, tracked),
            None => self.state.files.remove(&path),
        };
        self.is_dirty = true;
    }
}

/// The file for a folder's state. A folder outside `work` goes by a digest of its path.
pub(super) fn state_file(folder: &Path, work: &Path) -> PathBuf {
    let name = match folder.strip_prefix(work) {
        Ok(inner) => inner.to_string_lossy().replace('/', "-"),
        Err(_) => sha256(folder.to_string_lossy().as_bytes()).as_str()[..32].to_owned(),
    };
    work.join("state").join(name)
}
