//! Changes many files of a project as one.
//!
//! The whole change is first written to one file, the journal. From then on it counts as made: if
//! this run is killed, the next one finishes it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::Files;
use super::layout::WORK;
use super::rescue::{DisplacedFile, rescue};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::batch::{self, Batch, Owner};
use crate::sys::fs;
use crate::sys::lock::FolderLock;
use crate::sys::state::{Layout, Loaded};
use crate::tree::{BlobId, Entry, FileContent};

/// A journal that a release has left behind must still be finished, so its layout stays.
const LAYOUT: Layout = Layout::RELEASED[0];

/// Whether a change must outlast a power cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// It is on the disk when `commit` returns.
    Flushed,
    /// It is left to the system's cache, which is enough for files that can be generated again.
    Cached,
}

/// The change to one file.
#[derive(Serialize, Deserialize)]
struct Write {
    file: String,
    before: Option<BlobId>,
    after: Option<FileContent>,
}

fn path(root: &Path) -> PathBuf {
    root.join(WORK).join("journal")
}

/// Whether a change has been begun and not finished.
pub fn is_pending(root: &Path) -> bool {
    path(root).exists()
}

/// Makes the changes that are planned in `files`. The caller holds the project's lock.
pub fn commit(files: &Files, durability: Durability) -> Result<()> {
    let root = files.root();
    let writes = planned_writes(files)?;
    if writes.is_empty() {
        return Ok(());
    }

    let _readers_wait = FolderLock::exclusive(&root.join(WORK));
    let journal = path(root);
    LAYOUT.save(&journal, &writes)?;

    // Until a file is put in place, the change can still be given up whole.
    let entries = entries(&writes);
    let batch = batch(root, &writes, &entries);
    let staged = match durability {
        Durability::Flushed => fs::flush_with_folder(&journal).and_then(|()| batch.stage()),
        Durability::Cached => batch.stage(),
    };
    match staged {
        Ok(staged) => staged.commit()?,
        Err(error) => {
            fs::remove(&journal)?;
            return Err(error);
        }
    };

    if durability == Durability::Flushed {
        batch.flush()?;
    }
    fs::remove(&journal)
}

/// Finishes an interrupted change. A file that was edited since is saved first, with a warning.
pub fn recover(root: &Path) -> Result<Option<Diagnostic>> {
    let journal = path(root);
    let writes: Vec<Write> = match LAYOUT.load(&journal) {
        Loaded::Missing => return Ok(None),
        Loaded::Intact(writes, _) => writes,
        Loaded::Damaged => {
            fs::remove(&journal)?;
            let warning = Diagnostic::finding("the journal of an interrupted command was damaged")
                .help("run `fixstack check`, and compare the records with version control");
            return Ok(Some(warning));
        }
    };
    let entries = entries(&writes);

    let mut edited = Vec::new();
    for (write, after) in writes.iter().zip(&entries) {
        let Some(found) = fs::read_entry(&root.join(&write.file))? else {
            continue;
        };
        let id = Some(found.blob.id());
        if id != write.before && id != after.as_ref().map(|after| after.blob.id()) {
            edited.push(DisplacedFile::new(&write.file.replace("../", ""), found));
        }
    }
    let warning = rescue(&root.join(WORK), &edited)?;

    let _readers_wait = FolderLock::exclusive(&root.join(WORK));
    batch::sweep(root, writes.iter().map(|write| write.file.as_str()));
    let batch = batch(root, &writes, &entries);
    batch.write()?;
    batch.flush()?;
    fs::remove(&journal)?;
    Ok(warning)
}

/// The planned changes that differ from the disk. Fails if a file has changed since it was read.
fn planned_writes(files: &Files) -> Result<Vec<Write>> {
    let mut writes = Vec::new();
    for file in files.changed()? {
        let first_read = files.replaced_by_writing(file)?;
        let before = first_read.map(|found| BlobId::of(&found.bytes));
        let now = fs::read_entry(&files.root().join(file))?;
        if before != now.map(|found| found.blob.id()) {
            return Err(
                Diagnostic::finding("this file changed while fixstack was at work")
                    .in_file(file)
                    .help("nothing was written: run the command again"),
            );
        }

        writes.push(Write {
            file: file.to_owned(),
            before,
            after: FileContent::of(files.changes.0[file].as_ref())?,
        });
    }
    Ok(writes)
}

fn entries(writes: &[Write]) -> Vec<Option<Entry>> {
    writes
        .iter()
        .map(|write| write.after.as_ref().map(FileContent::entry))
        .collect()
}

fn batch<'a>(root: &'a Path, writes: &'a [Write], entries: &'a [Option<Entry>]) -> Batch<'a> {
    let names = writes.iter().map(|write| write.file.as_str());
    Batch {
        root,
        files: names.zip(entries.iter().map(Option::as_ref)).collect(),
        owner: Owner::User,
    }
}
