//! Changes many files together. All are written aside first, so a full disk changes nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::fs::{self, Stat};
use crate::diagnostic::{Diagnostic, Result};
use crate::tree::{Entry, Mode};

const TEMPORARY: &str = ".fixstack-tmp-";

pub struct Batch<'a> {
    pub root: &'a Path,
    /// None removes the file.
    pub files: Vec<(&'a str, Option<&'a Entry>)>,
    pub owner: Owner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// The user's files. Their folders may be links, and no file is ever missing in between.
    User,
    /// Files that we can make again, whose paths come from patches: nothing may go through a link.
    Us,
}

/// Written aside, and ready to be put in place.
pub struct Staged<'a> {
    batch: &'a Batch<'a>,
    temporaries: Vec<Option<PathBuf>>,
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders above a path, innermost first, without the root.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| Some(folder_of(folder)))
        .take_while(|folder| !folder.is_empty())
}

impl Batch<'_> {
    pub fn write(&self) -> Result<()> {
        self.stage()?.commit().map(drop)
    }

    /// Waits until the files that have been written, and the folders above them, are on the disk.
    pub fn flush(&self) -> Result<()> {
        let mut paths = BTreeSet::from([""]);
        for (path, entry) in &self.files {
            if entry.is_some_and(|entry| entry.mode != Mode::Link) {
                paths.insert(path);
            }
            // A folder goes with its last file.
            paths.extend(folders(path).filter(|folder| self.root.join(folder).is_dir()));
        }
        paths
            .into_par_iter()
            .try_for_each(|path| fs::flush(&self.root.join(path)))
    }

    pub fn stage(&self) -> Result<Staged<'_>> {
        let mut created = Vec::new();
        let staged = self.prepare_folders(&mut created).and_then(|homes| {
            let stage = |(index, (path, entry)): (usize, &(&str, Option<&Entry>))| {
                let Some(entry) = entry else { return Ok(None) };
                let temporary = self
                    .root
                    .join(homes[folder_of(path)])
                    .join(format!("{TEMPORARY}{index}"));
                fs::create(&temporary, entry.mode, &entry.blob.read_once()?)
                    .map_err(|error| fs::failed("write", &self.root.join(path), &error))?;
                Ok(Some(temporary))
            };
            self.files.par_iter().enumerate().map(stage).collect()
        });
        staged
            .map(|temporaries| Staged {
                batch: self,
                temporaries,
            })
            .inspect_err(|_| {
                sweep(self.root, self.files.iter().map(|(path, _)| *path));
                created
                    .iter()
                    .rev()
                    .for_each(|folder| _ = std::fs::remove_dir(folder));
            })
    }

    /// For each folder, where its files are written aside: in itself, unless a file that is about to go has its name.
    fn prepare_folders(&self, created: &mut Vec<PathBuf>) -> Result<BTreeMap<&str, &str>> {
        fs::create_folder(self.root)?;
        let removed: BTreeSet<&str> = self
            .files
            .iter()
            .filter(|(_, entry)| entry.is_none())
            .map(|(path, _)| *path)
            .collect();
        let mut homes = BTreeMap::from([("", "")]);
        for folder in self
            .files
            .iter()
            .flat_map(|(path, _)| folders(path))
            .collect::<BTreeSet<_>>()
        {
            let (outer, full) = (homes[folder_of(folder)], self.root.join(folder));
            let stat = if self.owner == Owner::Us {
                Stat::of(&full)
            } else {
                Stat::of_target(&full)
            };
            match stat {
                _ if outer != folder_of(folder) || removed.contains(folder) => {
                    homes.insert(folder, outer);
                }
                Some(stat) if !stat.is_folder() => {
                    let problem = Diagnostic::finding(format!(
                        "{} is a file or a symbolic link, where a folder belongs",
                        full.display()
                    ));
                    return Err(problem.help("move it away; nothing is written through a link"));
                }
                _ => {
                    if stat.is_none() {
                        std::fs::create_dir(&full)
                            .map_err(|error| fs::failed("create", &full, &error))?;
                        created.push(full);
                    }
                    homes.insert(folder, folder);
                }
            }
        }
        for folder in removed
            .iter()
            .map(|path| self.root.join(homes[folder_of(path)]))
            .collect::<BTreeSet<_>>()
        {
            fs::require_writable(&folder)?;
        }
        Ok(homes)
    }
}

impl Staged<'_> {
    /// Returns the state of each file that was written.
    pub fn commit(self) -> Result<Vec<Option<Stat>>> {
        let Batch { root, files, owner } = self.batch;
        let removed = || {
            files
                .iter()
                .filter(|(_, entry)| entry.is_none())
                .map(|(path, _)| *path)
        };
        removed().try_for_each(|path| fs::remove(&root.join(path)))?;
        for folder in removed()
            .flat_map(folders)
            .collect::<BTreeSet<_>>()
            .iter()
            .rev()
        {
            // Only an empty one goes.
            _ = std::fs::remove_dir(root.join(folder));
        }
        let place = |((path, _), temporary): (&(&str, Option<&Entry>), &Option<PathBuf>)| {
            let (Some(temporary), target) = (temporary, root.join(path)) else {
                return Ok(None);
            };
            if temporary.parent() != target.parent() {
                fs::create_folder(&root.join(folder_of(path)))?;
            }
            let put = if *owner == Owner::Us {
                replace(temporary, &target)
            } else {
                fs::rename(temporary, &target)
            };
            put.map_err(|error| fs::failed("write", &target, &error))?;
            Ok(Stat::of(&target))
        };
        files.par_iter().zip(&self.temporaries).map(place).collect()
    }
}

/// Like a rename, but the target may be missing in between. Freeing a file's blocks can cost ten times as much as
/// writing it, so the old file is moved aside, filled with the new content, and moved back.
fn replace(new: &Path, target: &Path) -> io::Result<()> {
    let (old, wanted) = (
        fs::optional(target.symlink_metadata())?,
        new.symlink_metadata()?,
    );
    let is_reusable = |old: &Metadata| {
        old.is_file()
            && old.nlink() == 1
            && (old.mode(), old.uid()) == (wanted.mode(), wanted.uid())
    };
    let Some(mut file) = old
        .filter(is_reusable)
        .and_then(|_| File::options().write(true).open(target).ok())
    else {
        return fs::rename(new, target);
    };
    let aside = new.with_added_extension("old");
    fs::rename(target, &aside)?;
    if io::copy(&mut File::open(new)?, &mut file)
        .and_then(|length| file.set_len(length))
        .is_err()
    {
        return std::fs::remove_file(&aside).and_then(|()| fs::rename(new, target));
    }
    fs::rename(&aside, target).and_then(|()| std::fs::remove_file(new))
}

/// Whether a file of this name is one that a batch has written aside.
pub fn is_temporary(name: &str) -> bool {
    name.starts_with(TEMPORARY)
}

/// Removes what an interrupted batch for these paths left lying about.
pub fn sweep<'a>(root: &Path, paths: impl Iterator<Item = &'a str>) {
    for folder in paths.flat_map(folders).chain([""]).collect::<BTreeSet<_>>() {
        let items = std::fs::read_dir(root.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        items
            .filter(|item| item.file_name().to_string_lossy().starts_with(TEMPORARY))
            .for_each(|item| _ = std::fs::remove_file(item.path()));
    }
}
