//! Locks between processes. The system drops each with its process, so none is ever stale.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::fs;
use super::progress::Progress;
use crate::diagnostic::{Diagnostic, Result};

const RETRY_INTERVAL: Duration = Duration::from_millis(15);

/// An exclusive lock on a file that exists for that purpose.
pub struct FileLock(#[expect(dead_code, reason = "held until dropped")] File);

impl FileLock {
    /// Takes the lock, waiting for its holder for at most `patience`.
    pub fn acquire(path: &Path, patience: Duration, progress: &dyn Progress) -> Result<Self> {
        let file = open_or_create(path)?;
        let start = Instant::now();
        let mut has_said_so = false;

        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(fs::failed("lock", path, &error)),
                Err(TryLockError::WouldBlock) => {}
            }

            if start.elapsed() >= patience {
                let message = format!("another fixstack is at work, and holds {}", fs::shown(path));
                return Err(Diagnostic::environment(message)
                    .help("run the command again when it has ended"));
            }
            if !has_said_so {
                progress.notice("waiting for another fixstack to end");
                has_said_so = true;
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    }
}

fn open_or_create(path: &Path) -> Result<File> {
    let open = || File::options().create(true).append(true).open(path);
    if let Ok(file) = open() {
        return Ok(file);
    }

    if let Some(folder) = path.parent() {
        fs::create_folder(folder)?;
    }
    open().map_err(|error| fs::failed("create", path, &error))
}

/// A brief lock on a folder itself, which a reader can take without the right to write.
///
/// It only keeps readers from seeing half of a change. Where the folder is missing, or its file
/// system has no such locks, work goes on without one.
pub struct FolderLock(#[expect(dead_code, reason = "held until dropped")] Option<File>);

impl FolderLock {
    pub fn shared(folder: &Path) -> Self {
        let file = File::open(folder).ok();
        Self(file.filter(|file| file.lock_shared().is_ok()))
    }

    pub fn exclusive(folder: &Path) -> Self {
        let file = File::open(folder).ok();
        Self(file.filter(|file| file.lock().is_ok()))
    }
}
