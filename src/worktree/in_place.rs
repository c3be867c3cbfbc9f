//! Lets a proof change some files of the user's work tree for a while.
//!
//! A snapshot of those files is stored first. So whichever command comes next can put them back,
//! even if the records have changed since.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::folder::{Worktree, state_file};
use super::plan::Update;
use super::snapshot::{Snapshot, StoredFile};
use crate::diagnostic::{Diagnostic, Result};
use crate::project::rescue::{DisplacedFile, rescue};
use crate::sys::fs;
use crate::sys::state::Layout;
use crate::tree::{Entry, Tree, TreePath};

/// What the user is told when a proof in place has been cut short.
pub const PROOF_INTERRUPTED: &str = "a proof in place was interrupted: the tree has every fix again, and \
    the build will after the next `fixstack verify`";

const LAYOUT: Layout = Layout::new("fixstack proof snapshot 1");

type FilesByPath = BTreeMap<TreePath, Option<Entry>>;

impl Worktree {
    /// Whether a proof has changed the folder, and has not yet put it back.
    pub fn is_under_proof(&self) -> bool {
        self.snapshot_file().exists()
    }

    /// Makes a folder that holds `whole`, or that a proof has changed already, hold `other`. Returns a warning
    /// if someone's edit was in the way.
    pub fn write_for_proof(&mut self, whole: &Tree, other: &Tree) -> Result<Option<Diagnostic>> {
        let mut snapshot = self.before_proof().unwrap_or_else(|| self.empty_snapshot());
        for change in &whole.diff(other) {
            if snapshot.written.iter().all(|file| file.path != change.path) {
                let original = StoredFile::new(&change.path, change.before.as_ref())?;
                snapshot.written.push(original);
            }
        }
        LAYOUT.save(&self.snapshot_file(), &snapshot)?;

        let paths = snapshot.written.into_iter().map(|file| file.path);
        let files = paths.map(|path| (path.clone(), other.get(&path).cloned()));
        self.rewrite(&files.collect())
    }

    /// Drops the snapshot, once the proof has put every file back itself.
    pub fn end_proof(&mut self) -> Result<()> {
        if let Some(snapshot) = self.before_proof() {
            self.state.digest = snapshot.digest;
            self.is_dirty = true;
            self.save()?;
        }
        fs::remove(&self.snapshot_file())
    }

    /// Puts every file back, and drops the snapshot. Returns a warning if someone's edit was in the way.
    pub fn put_back_after_proof(&mut self) -> Result<Option<Diagnostic>> {
        let mut warning = None;
        // Without a state, or without files, the next sync starts from the records anyway.
        match self.before_proof() {
            Some(snapshot) if self.is_written() => {
                let originals = snapshot.written.iter();
                let files = originals.map(|it| (it.path.clone(), it.entry())).collect();
                warning = self.rewrite(&files)?;
                self.end_proof()?;
            }
            _ => fs::remove(&self.snapshot_file())?,
        }
        Ok(warning)
    }

    /// Writes the files even where they are right already, so that a build remakes whatever it
    /// made, or half made, from any of them.
    fn rewrite(&mut self, files: &FilesByPath) -> Result<Option<Diagnostic>> {
        // This takes in what a killed write had done.
        self.hand_edits()?;
        let mut displaced = Vec::new();
        for path in files.keys() {
            if let Some(found) = self.read(path)?
                && Some(found.version()) != self.written(path)
            {
                displaced.push(DisplacedFile::new(path, found));
            }
        }
        let warning = rescue(&self.work, &displaced)?;

        let mut updates = Vec::new();
        for (path, entry) in files {
            updates.push(Update {
                path: path.clone(),
                entry: entry.as_ref(),
            });
        }
        self.save_as_pending(&updates)?;
        self.write(&updates)?;
        self.order_times_of(&updates)?;
        self.save()?;
        Ok(warning)
    }

    fn before_proof(&self) -> Option<Snapshot> {
        LAYOUT.load(&self.snapshot_file()).intact()
    }

    fn snapshot_file(&self) -> PathBuf {
        snapshot_file(&self.folder, &self.work)
    }
}

/// Whether a proof has changed a folder. This is much quicker than opening the folder.
pub fn is_under_proof(folder: &Path, work: &Path) -> bool {
    snapshot_file(folder, work).exists()
}

fn snapshot_file(folder: &Path, work: &Path) -> PathBuf {
    state_file(folder, work).with_added_extension("proof")
}
