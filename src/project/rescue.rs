//! Keeps a copy of a user's work that is about to be overwritten.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result, listing};
use crate::sys::batch::{Batch, Owner};
use crate::sys::fs;
use crate::tree::Entry;

/// The user's version of a file that is about to be replaced.
pub struct DisplacedFile {
    pub name: String,
    pub entry: Entry,
}

impl DisplacedFile {
    pub fn new(name: &str, entry: Entry) -> Self {
        Self {
            name: name.to_owned(),
            entry,
        }
    }
}

/// Copies the files, by their names, into a new folder under `work`. The warning says where.
pub fn rescue(work: &Path, files: &[DisplacedFile]) -> Result<Option<Diagnostic>> {
    if files.is_empty() {
        return Ok(None);
    }

    let folder = folder(work, unused_number(work));
    let batch = Batch {
        root: &folder,
        files: files
            .iter()
            .map(|file| (file.name.trim_start_matches('/'), Some(&file.entry)))
            .collect(),
        owner: Owner::Us,
    };
    batch.write()?;
    batch.flush()?;

    let names = listing(files.iter().map(|file| &file.name));
    Ok(Some(Diagnostic::finding(format!(
        "your version of {names} was replaced, and is kept in {}",
        fs::shown(&folder)
    ))))
}

/// The folder under `work` for one set of rescued files.
pub fn folder(work: &Path, number: u32) -> PathBuf {
    work.join("rescued").join(number.to_string())
}

pub fn unused_number(work: &Path) -> u32 {
    let mut number = 1;
    while folder(work, number).exists() {
        number += 1;
    }
    number
}
