//! Changes committed files as one. Once the journal is written, the next run finishes what this one could not.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Files, LOCK, StoredEntry, WORK};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::limits;
use crate::sys::batch::{self, Batch, Owner};
use crate::sys::fs;
use crate::sys::sealed::{self, Loaded};
use crate::tree::{BlobId, Entry};

#[derive(Serialize, Deserialize)]
struct Item {
    file: String,
    before: Option<BlobId>,
    after: Option<StoredEntry>,
}

pub fn file(root: &Path) -> PathBuf {
    root.join(WORK).join("journal")
}

fn id_on_disk(root: &Path, file: &str) -> Result<Option<BlobId>> {
    Ok(fs::read(&root.join(file), limits::FILE_BYTES)?.map(|(bytes, _)| BlobId::of(&bytes)))
}

/// Makes the planned changes, and returns the files that differed. The caller holds the project's lock.
pub fn commit(files: &Files) -> Result<Vec<String>> {
    let root = files.root();
    let mut items = Vec::new();
    for (file, after) in &files.changes.0 {
        let before = files
            .read_from_disk(file, limits::FILE_BYTES)?
            .map(|(bytes, mode)| Entry::new(mode, bytes));
        let id = before.as_ref().map(|entry| entry.blob.id());
        if before == *after {
            continue;
        }
        if id_on_disk(root, file)? != id {
            return Err(
                Diagnostic::finding("this file changed while fixstack was at work")
                    .in_file(file)
                    .help("nothing was written: run the command again"),
            );
        }
        items.push(Item {
            file: file.clone(),
            before: id,
            after: StoredEntry::new(after.as_ref())?,
        });
    }
    match &items[..] {
        [] => {}
        // The usual change, which one rename makes whole.
        [
            Item {
                file,
                after: Some(after),
                ..
            },
        ] if file == LOCK => fs::write(&root.join(file), &after.entry().blob.bytes()?)?,
        _ => sealed::save(&file(root), &items).and_then(|()| carry_out(root, &items, true))?,
    }
    Ok(items.into_iter().map(|item| item.file).collect())
}

/// Finishes an interrupted change. A file edited since is saved first; the result says where.
pub fn recover(root: &Path) -> Result<Vec<Diagnostic>> {
    let items: Vec<Item> = match sealed::load(&file(root)) {
        Loaded::Missing => return Ok(Vec::new()),
        Loaded::Intact(items, _) => items,
        Loaded::Damaged => {
            fs::remove(&file(root))?;
            return Ok(vec![
                Diagnostic::finding("the journal of an interrupted command was damaged")
                    .help("run `fixstack check`, and compare the records with version control"),
            ]);
        }
    };
    let mut edited = Vec::new();
    for item in &items {
        let found = fs::read_entry(&root.join(&item.file))?;
        let id = found.as_ref().map(|entry| entry.blob.id());
        if id != item.before && id != item.after.as_ref().map(|after| after.entry().blob.id()) {
            edited.extend(found.map(|entry| (item.file.replace("../", ""), entry)));
        }
    }
    let rescued = rescue(&root.join(WORK), &edited)?;
    batch::sweep(root, items.iter().map(|item| item.file.as_str()));
    carry_out(root, &items, false)?;
    Ok(rescued.into_iter().collect())
}

fn carry_out(root: &Path, items: &[Item], can_give_up: bool) -> Result<()> {
    let entries: Vec<Option<Entry>> = items
        .iter()
        .map(|item| item.after.as_ref().map(StoredEntry::entry))
        .collect();
    let batch = Batch {
        root,
        files: items
            .iter()
            .zip(&entries)
            .map(|(item, entry)| (item.file.as_str(), entry.as_ref()))
            .collect(),
        owner: Owner::User,
    };
    let staged = batch.stage();
    if staged.is_err() && can_give_up {
        fs::remove(&file(root))?;
    }
    staged?.commit()?;
    fs::remove(&file(root))
}

/// Keeps a copy of files that are about to be overwritten, and says where.
pub fn rescue(work: &Path, files: &[(String, Entry)]) -> Result<Option<Diagnostic>> {
    if files.is_empty() {
        return Ok(None);
    }
    let folder = (1..)
        .map(|number: u32| work.join("rescued").join(number.to_string()))
        .find(|folder| !folder.exists())
        .unwrap_or_default();
    Batch {
        root: &folder,
        files: files
            .iter()
            .map(|(file, entry)| (file.trim_start_matches('/'), Some(entry)))
            .collect(),
        owner: Owner::Us,
    }
    .write()?;
    let names = listing(files.iter().map(|(file, _)| file));
    Ok(Some(Diagnostic::finding(format!(
        "your version of {names} was replaced, and is kept in {}",
        folder.display()
    ))))
}
