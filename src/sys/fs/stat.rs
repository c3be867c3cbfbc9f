//! What shows that a file has not changed, without reading it.

use std::fs::{self, Metadata};
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{AtFlags, OFlags};
use serde::{Deserialize, Serialize};

use crate::tree::Mode;

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;
/// The longest tick of a file system that keeps whole seconds only, in nanoseconds.
const COARSE_TICK: i128 = 2_000_000_000;
/// The longest tick of any other file system, in nanoseconds.
const FINE_TICK: i128 = 20_000_000;

const FILE_TYPE_BITS: u32 = 0o170_000;
const FOLDER_TYPE: u32 = 0o040_000;

/// The metadata by which a file is recognised. Times are in nanoseconds since the epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub size: u64,
    inode: u64,
    mode: u32,
    pub modified: i64,
    /// The file's ctime, which no tool can set back.
    pub changed: i64,
}

impl Stat {
    pub fn new(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            inode: metadata.ino(),
            mode: metadata.mode(),
            modified: in_nanoseconds(metadata.mtime(), metadata.mtime_nsec()),
            changed: in_nanoseconds(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    /// Looks at a path without following a link.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        Some(Self::new(&metadata))
    }

    /// Looks at what a path leads to, through links.
    pub fn of_target(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self::new(&metadata))
    }

    pub fn is_folder(&self) -> bool {
        self.mode & FILE_TYPE_BITS == FOLDER_TYPE
    }

    pub fn mode(&self) -> Mode {
        Mode::from_unix(self.mode)
    }

    /// Whether the file has changed in a later second than this one since the epoch.
    pub fn changed_after(&self, second: i64) -> bool {
        self.changed / NANOSECONDS_PER_SECOND > second
    }

    /// Whether any edit after `moment` must show in the file's times.
    ///
    /// File times move in ticks, so an edit within the tick of the last one leaves them unchanged.
    pub fn was_settled_at(&self, moment: SystemTime) -> bool {
        let Ok(moment) = moment.duration_since(UNIX_EPOCH) else {
            return false;
        };
        let tick = if self.changed % NANOSECONDS_PER_SECOND == 0 {
            COARSE_TICK
        } else {
            FINE_TICK
        };
        i128::from(self.changed) + tick < moment.as_nanos() as i128
    }
}

/// A folder in which many files are looked at. The way to it is walked once, and not for each file.
pub struct OpenFolder(Option<OwnedFd>);

impl OpenFolder {
    /// A folder that cannot be opened has no files.
    pub fn new(path: &Path) -> Self {
        let flags = OFlags::DIRECTORY | OFlags::CLOEXEC;
        Self(rustix::fs::open(path, flags, rustix::fs::Mode::empty()).ok())
    }

    /// The same as `Stat::of`, for a path from this folder.
    pub fn stat(&self, path: &str) -> Option<Stat> {
        self.stat_with(path, AtFlags::SYMLINK_NOFOLLOW)
    }

    /// The same as `Stat::of_target`, for a path from this folder.
    pub fn stat_of_target(&self, path: &str) -> Option<Stat> {
        self.stat_with(path, AtFlags::empty())
    }

    // The types of the fields differ between systems.
    #[allow(clippy::unnecessary_cast)]
    fn stat_with(&self, path: &str, flags: AtFlags) -> Option<Stat> {
        let found = rustix::fs::statat(self.0.as_ref()?, path, flags).ok()?;
        Some(Stat {
            size: found.st_size as u64,
            inode: found.st_ino as u64,
            mode: found.st_mode as u32,
            modified: in_nanoseconds(found.st_mtime as i64, found.st_mtime_nsec as i64),
            changed: in_nanoseconds(found.st_ctime as i64, found.st_ctime_nsec as i64),
        })
    }
}

fn in_nanoseconds(seconds: i64, nanoseconds: i64) -> i64 {
    seconds
        .saturating_mul(NANOSECONDS_PER_SECOND)
        .saturating_add(nanoseconds)
}
