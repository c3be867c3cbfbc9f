//! Creates, replaces, flushes and removes files.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{
    Access, AtFlags, CWD, RenameFlags, Timespec, Timestamps, renameat_with, utimensat,
};

use super::error::{failed, optional};
use super::stat::Stat;
use crate::diagnostic::Result;
use crate::sys::fault::{self, DiskChange};
use crate::tree::Mode;

pub fn require_writable(folder: &Path) -> Result<()> {
    rustix::fs::access(folder, Access::WRITE_OK)
        .map_err(|error| failed("write to", folder, &error.into()))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(|error| failed("create", path, &error))
}

/// Creates a file that does not exist, or takes the old one away first.
pub fn create(path: &Path, mode: Mode, bytes: &[u8]) -> io::Result<()> {
    fault::checkpoint(DiskChange::Create)?;
    match create_new(path, mode, bytes) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            fs::remove_file(path)?;
            create_new(path, mode, bytes)
        }
        result => result,
    }
}

fn create_new(path: &Path, mode: Mode, bytes: &[u8]) -> io::Result<()> {
    // The user's umask narrows these.
    let permissions = match mode {
        Mode::Link => return symlink(OsStr::from_bytes(bytes), path),
        Mode::Executable => 0o777,
        Mode::File => 0o666,
    };
    let mut file = File::options()
        .write(true)
        .create_new(true)
        .mode(permissions)
        .open(path)?;
    file.write_all(bytes)
}

/// Writes a file so that readers see the old content or the new, whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, bytes, rename)
}

/// Does as `write`, for a file that is rewritten often.
///
/// Renaming over a file makes ext4 put it on disk at once, and swapping the two does not.
pub fn write_state(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, bytes, swap_into_place)
}

fn write_with(
    path: &Path,
    bytes: &[u8],
    put_in_place: fn(&Path, &Path) -> io::Result<()>,
) -> Result<()> {
    // A device or a pipe, such as /dev/stdout, must not be replaced.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        return fs::write(path, bytes).map_err(|error| failed("write", path, &error));
    }

    if let Some(folder) = path.parent()
        && !folder.as_os_str().is_empty()
    {
        create_folder(folder)?;
    }

    let temporary = path.with_added_extension("fixstack-tmp");
    let written =
        create(&temporary, Mode::File, bytes).and_then(|()| put_in_place(&temporary, path));
    if let Err(error) = written {
        _ = fs::remove_file(&temporary);
        return Err(failed("write", path, &error));
    }
    Ok(())
}

/// Does as `rename`, without making ext4 put the file on disk at once.
pub fn swap_into_place(from: &Path, to: &Path) -> io::Result<()> {
    fault::checkpoint(DiskChange::Rename)?;
    match renameat_with(CWD, from, CWD, to, RenameFlags::EXCHANGE) {
        Ok(()) => fs::remove_file(from).or_else(|_| fs::remove_dir_all(from)),
        // There is nothing to swap with, or the file system cannot swap.
        Err(_) => fs::rename(from, to),
    }
}

/// Sets the time of modification of a file, or of a link itself.
pub fn set_modified(path: &Path, time: SystemTime) -> Result<()> {
    let since_epoch = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    let time = Timespec::try_from(since_epoch).unwrap_or_default();
    let times = Timestamps {
        last_access: time,
        last_modification: time,
    };
    utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)
        .map_err(|error| failed("write", path, &error.into()))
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
    fault::checkpoint(DiskChange::Rename)?;
    fs::rename(from, to)
}

/// Removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let Some(stat) = Stat::of(path) else {
        return Ok(());
    };
    let cannot_remove = |error: io::Error| failed("remove", path, &error);

    fault::checkpoint(DiskChange::Remove).map_err(cannot_remove)?;
    let removed = if stat.is_folder() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    optional(removed).map_err(cannot_remove)?;
    Ok(())
}
