//! Who may work on a project at once: one writer, and any number of readers beside it.

use std::path::Path;
use std::time::Duration;

use super::journal;
use super::layout::WORK;
use crate::diagnostic::Result;
use crate::sys::fs;
use crate::sys::lock::{FileLock, FolderLock};
use crate::sys::progress::Progress;
use crate::sys::warnings::Warnings;

/// The sole right to change a project and its work folder.
pub struct ProjectLock {
    /// Whether taking the lock finished a change that an earlier run was killed in.
    pub has_recovered: bool,
    _file: FileLock,
}

impl ProjectLock {
    /// How long a command waits for another to end.
    pub const PATIENCE: Duration = Duration::from_secs(20);

    pub fn acquire(
        root: &Path,
        patience: Duration,
        progress: &dyn Progress,
        warnings: &Warnings,
    ) -> Result<Self> {
        let work = root.join(WORK);
        let file = FileLock::acquire(&work.join("lock"), patience, progress)?;
        if !work.join(".gitignore").exists() {
            fs::write(&work.join(".gitignore"), b"*\n")?;
        }

        let has_recovered = journal::is_pending(root);
        warnings.extend(journal::recover(root)?);
        Ok(Self {
            has_recovered,
            _file: file,
        })
    }
}

/// Runs `read` while no change to the project is half made.
///
/// It waits only for the moment in which a writer puts its files in place, and writes nothing,
/// unless a killed run has left a change to finish.
pub fn between_changes<T>(
    root: &Path,
    progress: &dyn Progress,
    warnings: &Warnings,
    read: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let writers_wait = FolderLock::shared(&root.join(WORK));
    if !journal::is_pending(root) {
        return read();
    }

    drop(writers_wait);
    let _lock = ProjectLock::acquire(root, ProjectLock::PATIENCE, progress, warnings)
        .map_err(|error| error.note("an interrupted command has to be finished first"))?;
    read()
}
