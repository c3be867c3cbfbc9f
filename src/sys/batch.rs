//! Changes many files together. All are written aside first, so a full disk changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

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
    /// The temporary file for each of the batch's files. A removal has none.
    temporaries: Vec<Option<PathBuf>>,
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
            Ok(temporaries) => Ok(Staged {
                batch: self,
                temporaries,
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

        // A removal writes nothing aside, so nothing else would show in time that it must fail.
        let losing_files: BTreeSet<PathBuf> = removed
            .iter()
            .map(|path| self.root.join(staging[folder_of(path)]))
            .collect();
        for folder in losing_files {
            fs::require_writable(&folder)?;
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

    fn write_aside(&self, staging: &StagingFolders<'_>) -> Result<Vec<Option<PathBuf>>> {
        let files = self.files.par_iter().enumerate();
        files
            .map(|(index, (path, entry))| {
                let Some(entry) = entry else {
                    return Ok(None);
                };
                let folder = self.root.join(staging[folder_of(path)]);
                let temporary = folder.join(format!("{TEMPORARY_PREFIX}{index}"));
                fs::create(&temporary, entry.mode, &entry.blob.read_once()?)
                    .map_err(|error| fs::failed("write", &self.root.join(path), &error))?;
                Ok(Some(temporary))
            })
            .collect()
    }
}

impl Staged<'_> {
    /// Puts the files in place. Returns the metadata of each written file, in the batch's order.
    pub fn commit(self) -> Result<Vec<Option<Stat>>> {
        // Removals come first, since a new file or folder may need the name.
        self.remove_files()?;

        let files = self.batch.files.par_iter().zip(&self.temporaries);
        files
            .map(|((path, _), temporary)| match temporary {
                Some(temporary) => self.put_in_place(temporary, path),
                None => Ok(None),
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

        let moved = match self.batch.owner {
            Owner::User | Owner::UserInTree => fs::rename(temporary, &target),
            Owner::Us => replace_reusing_blocks(temporary, &target),
        };
        moved.map_err(|error| fs::failed("write", &target, &error))?;
        Ok(Stat::of(&target))
    }
}

/// Has the effect of a rename, but the target may be missing in between.
///
/// Freeing a file's blocks can cost ten times as much as writing it, so the old file is moved
/// aside, filled with the new content, and moved back.
fn replace_reusing_blocks(new: &Path, target: &Path) -> io::Result<()> {
    let Some(mut old_file) = open_for_reuse(target, new)? else {
        return fs::rename(new, target);
    };
    let aside = new.with_added_extension("old");
    fs::rename(target, &aside)?;

    let mut new_file = File::open(new)?;
    let filled = io::copy(&mut new_file, &mut old_file).and_then(|size| old_file.set_len(size));
    if filled.is_err() {
        std::fs::remove_file(&aside)?;
        return fs::rename(new, target);
    }

    fs::rename(&aside, target)?;
    std::fs::remove_file(new)
}

/// Opens `target` for writing, if only its content tells it from `new` and it has no other name.
fn open_for_reuse(target: &Path, new: &Path) -> io::Result<Option<File>> {
    let Some(old) = fs::optional(target.symlink_metadata())? else {
        return Ok(None);
    };
    let wanted = new.symlink_metadata()?;

    let is_alike = old.mode() == wanted.mode() && old.uid() == wanted.uid();
    if !is_alike || !old.is_file() || old.nlink() != 1 {
        return Ok(None);
    }
    Ok(File::options().write(true).open(target).ok())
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
