//! Changes many files together.
//!
//! The user's files are all written aside first, so a full disk changes none of them. A file that we
//! can make again is overwritten where it lies, which is several times quicker.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;

use super::fault;
use super::fs::{self, Stat};
use crate::diagnostic::{Diagnostic, Result};
use crate::tree::{Entry, Mode};

const TEMPORARY_PREFIX: &str = ".fixstack-tmp-";

/// Changes to the files under one folder.
pub struct Batch<'a> {
    pub root: &'a Path,
    /// Each path from the root, with its new content. A path without content is removed.
    pub files: Vec<(&'a str, Option<&'a Entry>)>,
    pub owner: Owner,
}

/// Whose files a batch changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The user's files. Their folders may be links, and no file is ever missing in between.
    User,
    /// The user's edits in a tree. No file is ever missing, and nothing may go through a link.
    UserInTree,
    /// Files that we can make again, whose paths come from patches: nothing may go through a link.
    Us,
}

/// A batch that is written aside, and ready to be put in place.
pub struct Staged<'a> {
    batch: &'a Batch<'a>,
    /// What has been prepared for each of the batch's files.
    prepared: Vec<PreparedFile>,
}

enum PreparedFile {
    Removal,
    /// The new file has been written under this name.
    Aside(PathBuf),
    /// The old file is to get the new content, while it has this name.
    InPlace(PathBuf),
}

/// For each folder of a batch, the folder in which its files are written aside.
///
/// That is the folder itself, unless a file that is about to go still has its name.
type StagingFolders<'a> = BTreeMap<&'a str, &'a str>;

impl Batch<'_> {
    pub fn write(&self) -> Result<()> {
        self.stage()?.commit()?;
        Ok(())
    }

    /// Waits until the files that have been written, and the folders above them, are on the disk.
    pub fn flush(&self) -> Result<()> {
        let mut paths = BTreeSet::from([""]);
        for (path, entry) in &self.files {
            if entry.is_some_and(|entry| entry.mode != Mode::Link) {
                paths.insert(path);
            }
            // A folder goes with its last file.
            paths.extend(folders_above(path).filter(|folder| self.root.join(folder).is_dir()));
        }
        paths
            .into_par_iter()
            .try_for_each(|path| fs::flush(&self.root.join(path)))
    }

    /// Writes every file aside. If that fails, nothing of it is left behind.
    pub fn stage(&self) -> Result<Staged<'_>> {
        let mut created = Vec::new();
        let written = self
            .prepare_folders(&mut created)
            .and_then(|staging| self.write_aside(&staging));

        match written {
            Ok(prepared) => Ok(Staged {
                batch: self,
                prepared,
            }),
            Err(error) => {
                sweep(self.root, self.paths());
                for folder in created.iter().rev() {
                    _ = std::fs::remove_dir(folder);
                }
                Err(error)
            }
        }
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(path, _)| *path)
    }

    fn removed_paths(&self) -> impl Iterator<Item = &str> {
        self.files
            .iter()
            .filter(|(_, entry)| entry.is_none())
            .map(|(path, _)| *path)
    }

    /// Makes the folders that are missing, and adds them to `created`, outermost first.
    fn prepare_folders(&self, created: &mut Vec<PathBuf>) -> Result<StagingFolders<'_>> {
        fs::create_folder(self.root)?;
        let removed: BTreeSet<&str> = self.removed_paths().collect();
        let folders: BTreeSet<&str> = self.paths().flat_map(folders_above).collect();

        let mut staging = StagingFolders::from([("", "")]);
        for folder in folders {
            let parent = folder_of(folder);
            let is_blocked = staging[parent] != parent || removed.contains(folder);
            if is_blocked {
                staging.insert(folder, staging[parent]);
            } else {
                self.ensure_folder(folder, created)?;
                staging.insert(folder, folder);
            }
        }

        // A removal or a write in place writes nothing aside, so nothing else would show in time
        // that it must fail.
        let changing: BTreeSet<&str> = self.paths().map(|path| staging[folder_of(path)]).collect();
        for folder in changing {
            fs::require_writable(&self.root.join(folder))?;
        }
        Ok(staging)
    }

    fn ensure_folder(&self, folder: &str, created: &mut Vec<PathBuf>) -> Result<()> {
        let path = self.root.join(folder);
        let stat = match self.owner {
            Owner::User => Stat::of_target(&path),
            Owner::UserInTree | Owner::Us => Stat::of(&path),
        };

        match stat {
            Some(stat) if stat.is_folder() => Ok(()),
            Some(_) => Err(Diagnostic::finding(format!(
                "{} is a file or a symbolic link, where a folder belongs",
                fs::shown(&path)
            ))
            .help("move it away; nothing is written through a link")),
            None => {
                std::fs::create_dir(&path).map_err(|error| fs::failed("create", &path, &error))?;
                created.push(path);
                Ok(())
            }
        }
    }

    fn write_aside(&self, staging: &StagingFolders<'_>) -> Result<Vec<PreparedFile>> {
        let files = self.files.par_iter().enumerate();
        files
            .map(|(index, (path, entry))| {
                let Some(entry) = entry else {
                    return Ok(PreparedFile::Removal);
                };
                let folder = self.root.join(staging[folder_of(path)]);
                let temporary = folder.join(format!("{TEMPORARY_PREFIX}{index}"));
                let is_beside = staging[folder_of(path)] == folder_of(path);
                if self.owner == Owner::Us
                    && is_beside
                    && can_be_reused(&self.root.join(path), entry.mode)
                {
                    return Ok(PreparedFile::InPlace(temporary));
                }
                fs::create(&temporary, entry.mode, &entry.blob.read_once()?)
                    .map_err(|error| fs::failed("write", &self.root.join(path), &error))?;
                Ok(PreparedFile::Aside(temporary))
            })
            .collect()
    }
}

impl Staged<'_> {
    /// Puts the files in place. Returns the metadata of each written file, in the batch's order.
    pub fn commit(self) -> Result<Vec<Option<Stat>>> {
        // Removals come first, since a new file or folder may need the name.
        self.remove_files()?;

        let files = self.batch.files.par_iter().zip(&self.prepared);
        files
            .map(|((path, entry), prepared)| match (prepared, entry) {
                (PreparedFile::Aside(temporary), _) => self.put_in_place(temporary, path),
                (PreparedFile::InPlace(aside), Some(entry)) => {
                    let target = self.batch.root.join(path);
                    overwrite(&target, aside, &entry.blob.read_once()?)
                        .map_err(|error| fs::failed("write", &target, &error))?;
                    Ok(Stat::of(&target))
                }
                _ => Ok(None),
            })
            .collect()
    }

    fn remove_files(&self) -> Result<()> {
        let root = self.batch.root;
        let mut folders = BTreeSet::new();
        for path in self.batch.removed_paths() {
            fs::remove(&root.join(path))?;
            folders.extend(folders_above(path));
        }

        for folder in folders.iter().rev() {
            // This fails unless the folder is now empty.
            _ = std::fs::remove_dir(root.join(folder));
        }
        Ok(())
    }

    fn put_in_place(&self, temporary: &Path, path: &str) -> Result<Option<Stat>> {
        let root = self.batch.root;
        let target = root.join(path);
        if temporary.parent() != target.parent() {
            fs::create_folder(&root.join(folder_of(path)))?;
        }

        fs::rename(temporary, &target).map_err(|error| fs::failed("write", &target, &error))?;
        Ok(Stat::of(&target))
    }
}

/// Whether only its content tells a file from a new one of this mode, and it has no other name.
fn can_be_reused(file: &Path, mode: Mode) -> bool {
    const OWNER_WRITES: u32 = 0o200;
    static USER: LazyLock<u32> = LazyLock::new(|| rustix::process::geteuid().as_raw());

    file.symlink_metadata().is_ok_and(|old| {
        old.is_file()
            && old.nlink() == 1
            && old.uid() == *USER
            && old.mode() & OWNER_WRITES != 0
            && Mode::from_unix(old.mode()) == mode
    })
}

/// Gives a file new content in the blocks that it has, since freeing them can cost ten times as much
/// as writing. The file has the name `aside` meanwhile, so a kill leaves it missing, and never torn.
fn overwrite(target: &Path, aside: &Path, bytes: &[u8]) -> io::Result<()> {
    fault::checkpoint(fault::DiskChange::Create)?;
    // A program that is running cannot be opened for writing.
    let Ok(mut file) = File::options().write(true).open(target) else {
        let mode = Stat::of(target).map_or(Mode::File, |stat| stat.mode());
        fs::create(aside, mode, bytes)?;
        return fs::rename(aside, target);
    };
    fs::rename(target, aside)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    fs::rename(aside, target)
}

/// Whether a file of this name is one that a batch has written aside.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX)
}

/// Removes what an interrupted batch for these paths left lying about.
pub fn sweep<'a>(root: &Path, paths: impl Iterator<Item = &'a str>) {
    let mut folders = BTreeSet::from([""]);
    folders.extend(paths.flat_map(folders_above));

    for folder in folders {
        let Ok(items) = std::fs::read_dir(root.join(folder)) else {
            continue;
        };
        for item in items.flatten() {
            if is_temporary(&item.file_name().to_string_lossy()) {
                _ = std::fs::remove_file(item.path());
            }
        }
    }
}

/// The folder that holds a path. The root is the empty string.
fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders above a path, innermost first, without the root.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| Some(folder_of(folder)))
        .take_while(|folder| !folder.is_empty())
}
