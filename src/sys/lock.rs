//! One run at a time. The system drops the lock with the process, so none is ever stale.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::fs;
use super::progress::Progress;
use crate::diagnostic::{Diagnostic, Result};

pub struct FileLock(#[expect(dead_code, reason = "held until dropped")] File);

impl FileLock {
    pub fn acquire(path: &Path, patience: Duration, progress: &dyn Progress) -> Result<Self> {
        let open = || File::options().create(true).append(true).open(path);
        let file = match open() {
            Ok(file) => file,
            Err(_) => path
                .parent()
                .map(fs::create_folder)
                .transpose()
                .and_then(|_| open().map_err(|error| fs::failed("create", path, &error)))?,
        };
        let (start, mut has_told) = (Instant::now(), false);
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self(file)),
                Err(TryLockError::Error(error)) => return Err(fs::failed("lock", path, &error)),
                Err(TryLockError::WouldBlock) if start.elapsed() > patience => {
                    return Err(Diagnostic::environment(format!(
                        "another fixstack is at work, and holds {}",
                        path.display()
                    ))
                    .help("run the command again when it has ended"));
                }
                Err(TryLockError::WouldBlock) => {
                    if !std::mem::replace(&mut has_told, true) {
                        progress.notice("waiting for another fixstack to end");
                    }
                    std::thread::sleep(Duration::from_millis(15));
                }
            }
        }
    }
}
