//! Reads files, and lists folders.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;

use super::error::{failed, optional};
use super::path::shown;
use super::stat::Stat;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::tree::{Entry, Mode, TreePath, is_git_folder, utf8_name};

/// Reads a regular file of at most `limit` bytes, through links. Returns none if it is not there.
pub fn read(path: &Path, limit: u64) -> Result<Option<(Vec<u8>, Stat)>> {
    let cannot_read = |error: io::Error| failed("read", path, &error);

    // Without the flag, opening a pipe would wait for ever.
    let opened = File::options()
        .read(true)
        .custom_flags(OFlags::NONBLOCK.bits() as i32)
        .open(path);
    let Some(file) = optional(opened).map_err(cannot_read)? else {
        return Ok(None);
    };

    let metadata = file.metadata().map_err(cannot_read)?;
    if !metadata.is_file() {
        let message = format!("{} is not a regular file", shown(path));
        return Err(Diagnostic::invalid(message).help("name a file"));
    }
    if metadata.len() > limit {
        return Err(limits::too_large(shown(path), limit));
    }

    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len())
        .read_to_end(&mut bytes)
        .map_err(cannot_read)?;
    Ok(Some((bytes, Stat::new(&metadata))))
}

/// Reads a file that the user named, and that must be there.
pub fn read_named(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let Some((bytes, _)) = read(path, limit)? else {
        let message = format!("{} does not exist", shown(path));
        return Err(Diagnostic::invalid(message).help("check the path"));
    };
    Ok(bytes)
}

/// Reads a file or a link as a tree holds it. Returns none for a folder, or if nothing is there.
pub fn read_entry(path: &Path) -> Result<Option<Entry>> {
    let mode = match Stat::of(path) {
        Some(stat) if !stat.is_folder() => stat.mode(),
        _ => return Ok(None),
    };

    if mode == Mode::Link {
        let target = fs::read_link(path).map_err(|error| failed("read", path, &error))?;
        return Ok(Some(Entry::new(mode, target.into_os_string().into_vec())));
    }

    let found = read(path, limits::FILE_BYTES)?;
    Ok(found.map(|(bytes, _)| Entry::new(mode, bytes)))
}

/// Lists every file and link under `root`, sorted, but for `.git` and the folders to `skip`.
pub fn walk(root: &Path, skip: &dyn Fn(&str) -> bool) -> Result<Vec<TreePath>> {
    let mut found = Vec::new();
    let mut prefixes = vec![String::new()];

    while let Some(prefix) = prefixes.pop() {
        let folder = root.join(&prefix);
        let cannot_list = |error: io::Error| failed("list", &folder, &error);
        let Some(items) = optional(fs::read_dir(&folder)).map_err(cannot_list)? else {
            continue;
        };

        for item in items {
            let item = item.map_err(cannot_list)?;
            let kind = item.file_type().map_err(cannot_list)?;
            let name = item.file_name();
            let name = utf8_name(name.as_bytes()).map_err(|error| error.in_file(shown(&folder)))?;
            if is_git_folder(name) {
                continue;
            }

            let path = format!("{prefix}{name}");
            if kind.is_file() || kind.is_symlink() {
                found.push(TreePath::new(&path)?);
            } else if kind.is_dir() && !skip(&path) {
                prefixes.push(path + "/");
            }
        }
    }

    found.sort();
    Ok(found)
}

/// Whether the path is a folder with nothing in it, or does not exist.
pub fn is_empty_folder(path: &Path) -> bool {
    match fs::read_dir(path) {
        Ok(mut items) => items.next().is_none(),
        Err(_) => !path.exists(),
    }
}
