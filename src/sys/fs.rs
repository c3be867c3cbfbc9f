//! Reading and writing single files, with errors that say what to do.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{Access, CWD, OFlags, RenameFlags, renameat_with};
use serde::{Deserialize, Serialize};

use super::fault;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::tree::{Entry, Mode, TreePath, is_git_folder, utf8_name};

pub fn failed(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    let help = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space, then run the command again"
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            "check the permissions of the file and its folder, then run the command again"
        }
        _ => "check the path, then run the command again",
    };
    Diagnostic::environment(format!("cannot {action} {}: {error}", path.display())).help(help)
}

/// Turns "not there" into none.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// What shows that a file has not changed, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub size: u64,
    inode: u64,
    mode: u32,
    modified: i64,
    /// In nanoseconds. No tool can set it back.
    pub changed: i64,
}

impl Stat {
    pub fn new(metadata: &Metadata) -> Self {
        let time = |seconds: i64, nanoseconds: i64| {
            seconds
                .saturating_mul(1_000_000_000)
                .saturating_add(nanoseconds)
        };
        let (modified, changed) = (
            time(metadata.mtime(), metadata.mtime_nsec()),
            time(metadata.ctime(), metadata.ctime_nsec()),
        );
        Self {
            size: metadata.len(),
            inode: metadata.ino(),
            mode: metadata.mode(),
            modified,
            changed,
        }
    }

    /// Of a link itself.
    pub fn of(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path)
            .ok()
            .map(|metadata| Self::new(&metadata))
    }

    pub fn of_target(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|metadata| Self::new(&metadata))
    }

    pub fn is_folder(&self) -> bool {
        self.mode & 0o170_000 == 0o040_000
    }

    pub fn mode(&self) -> Mode {
        Mode::from_unix(self.mode)
    }

    /// File times move in ticks. Only once the file's tick had passed at `moment` must a later edit show.
    pub fn was_settled_at(&self, moment: SystemTime) -> bool {
        let tick = if self.changed % 1_000_000_000 == 0 {
            2_000_000_000
        } else {
            20_000_000
        };
        moment
            .duration_since(UNIX_EPOCH)
            .is_ok_and(|moment| i128::from(self.changed) + tick < moment.as_nanos() as i128)
    }
}

/// A regular file, through links. None if it is not there.
pub fn read(path: &Path, limit: u64) -> Result<Option<(Vec<u8>, Stat)>> {
    let fail = |error: io::Error| failed("read", path, &error);
    // Opening a pipe would wait for ever.
    let opened = File::options()
        .read(true)
        .custom_flags(OFlags::NONBLOCK.bits() as i32)
        .open(path);
    let Some(file) = optional(opened).map_err(fail)? else {
        return Ok(None);
    };
    let metadata = file.metadata().map_err(fail)?;
    if !metadata.is_file() {
        return Err(
            Diagnostic::invalid(format!("{} is not a regular file", path.display()))
                .help("name a file"),
        );
    }
    if metadata.len() > limit {
        return Err(limits::too_large(path.display(), limit));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len())
        .read_to_end(&mut bytes)
        .map_err(fail)?;
    Ok(Some((bytes, Stat::new(&metadata))))
}

/// A file that the user named, and that must be there.
pub fn read_named(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let missing =
        || Diagnostic::invalid(format!("{} does not exist", path.display())).help("check the path");
    read(path, limit)?
        .map(|(bytes, _)| bytes)
        .ok_or_else(missing)
}

/// A file or link as a tree holds it. None for a folder, or for nothing.
pub fn read_entry(path: &Path) -> Result<Option<Entry>> {
    match Stat::of(path).filter(|stat| !stat.is_folder()) {
        None => Ok(None),
        Some(stat) if stat.mode() == Mode::Link => {
            let target = fs::read_link(path).map_err(|error| failed("read", path, &error))?;
            Ok(Some(Entry::new(
                Mode::Link,
                target.into_os_string().into_vec(),
            )))
        }
        Some(stat) => {
            Ok(read(path, limits::FILE_BYTES)?.map(|(bytes, _)| Entry::new(stat.mode(), bytes)))
        }
    }
}

/// Every file and link under `root`, sorted, but for `.git` and the folders that `skip` names.
pub fn walk(root: &Path, skip: &dyn Fn(&str) -> bool) -> Result<Vec<TreePath>> {
    let mut found = Vec::new();
    let mut folders = vec![String::new()];
    while let Some(prefix) = folders.pop() {
        let folder = root.join(&prefix);
        let fail = |error: io::Error| failed("list", &folder, &error);
        for item in optional(fs::read_dir(&folder))
            .map_err(fail)?
            .into_iter()
            .flatten()
        {
            let item = item.map_err(fail)?;
            let (name, kind) = (item.file_name(), item.file_type().map_err(fail)?);
            let name =
                utf8_name(name.as_bytes()).map_err(|error| error.in_file(folder.display()))?;
            let path = format!("{prefix}{name}");
            if is_git_folder(name) || (kind.is_dir() && skip(&path)) {
            } else if kind.is_dir() {
                folders.push(path + "/");
            } else if kind.is_file() || kind.is_symlink() {
                found.push(TreePath::new(&path)?);
            }
        }
    }
    found.sort();
    Ok(found)
}

pub fn is_empty_folder(path: &Path) -> bool {
    fs::read_dir(path).map_or(!path.exists(), |mut items| items.next().is_none())
}

pub fn require_writable(folder: &Path) -> Result<()> {
    rustix::fs::access(folder, Access::WRITE_OK)
        .map_err(|error| failed("write to", folder, &error.into()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| failed("create", path, &error))
}

/// Creates a file that does not exist, or replaces a stale temporary one.
pub fn create(path: &Path, mode: Mode, bytes: &[u8]) -> io::Result<()> {
    fault::checkpoint(true)?;
    let attempt = || match mode {
        Mode::Link => std::os::unix::fs::symlink(std::ffi::OsStr::from_bytes(bytes), path),
        _ => File::options()
            .write(true)
            .create_new(true)
            .mode(if mode == Mode::Executable {
                0o777
            } else {
                0o666
            })
            .open(path)?
            .write_all(bytes),
    };
    match attempt() {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            fs::remove_file(path).and_then(|()| attempt())
        }
        result => result,
    }
}

/// Readers see the old file or the new one, whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, bytes, rename)
}

/// As `write`, for a file that is rewritten often: renaming over a file makes ext4 put it on disk at once,
/// and swapping the two does not.
pub fn write_state(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, bytes, |from, to| {
        fault::checkpoint(false)?;
        match renameat_with(CWD, from, CWD, to, RenameFlags::EXCHANGE) {
            Ok(()) => fs::remove_file(from).or_else(|_| fs::remove_dir_all(from)),
            Err(_) => fs::rename(from, to),
        }
    })
}

fn write_with(
    path: &Path,
    bytes: &[u8],
    put_in_place: fn(&Path, &Path) -> io::Result<()>,
) -> Result<()> {
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        // Such as /dev/stdout.
        return fs::write(path, bytes).map_err(|error| failed("write", path, &error));
    }
    path.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .map(create_folder)
        .transpose()?;
    let temporary = path.with_added_extension("fixstack-tmp");
    let written =
        create(&temporary, Mode::File, bytes).and_then(|()| put_in_place(&temporary, path));
    written.map_err(|error| {
        _ = fs::remove_file(&temporary);
        failed("write", path, &error)
    })
}

/// Waits until a file, or the names in a folder, are on the disk.
pub fn flush(path: &Path) -> Result<()> {
    match File::open(path).and_then(|file| file.sync_all()) {
        // Some file systems cannot flush a folder.
        Err(error) if error.kind() == ErrorKind::InvalidInput => Ok(()),
        result => result.map_err(|error| failed("flush", path, &error)),
    }
}

/// Waits until a file is on the disk under its name.
pub fn flush_with_folder(path: &Path) -> Result<()> {
    flush(path)?;
    flush(path.parent().unwrap_or(path))
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fault::checkpoint(false)?;
    fs::rename(from, to)
}

pub fn remove(path: &Path) -> Result<()> {
    let remove = |stat: Stat| {
        if stat.is_folder() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        }
    };
    let removed = Stat::of(path).map_or(Ok(()), |stat| {
        fault::checkpoint(false).and_then(|()| remove(stat))
    });
    optional(removed)
        .map(drop)
        .map_err(|error| failed("remove", path, &error))
}

/// Absolute and without links, as far as the path exists.
pub fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    fs::canonicalize(&path).unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => absolute(folder).join(name),
        _ => path.clone(),
    })
}

/// A path as messages and the manifest write it: from the project's root, if it lies below that.
pub fn relative(root: &Path, path: &Path) -> String {
    path.strip_prefix(root)
        .unwrap_or(path)
        .display()
        .to_string()
}
