//! An output folder that may be committed, and shared with other files: a ledger in it lists what we wrote.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Synced;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::limits;
use crate::project;
use crate::sys::batch::{self, Batch, Owner};
use crate::sys::fs;
use crate::text::encoding;
use crate::text::line_end;
use crate::tree::{BlobId, Entry, TreePath};

pub const LEDGER: &str = ".fixstack-files";

/// Line ends do not count, since a checkout may convert them.
fn mark(entry: &Entry) -> Result<String> {
    Ok(BlobId::of(&line_end::undo_crlf(&entry.blob.bytes()?)).to_string())
}

fn read(folder: &Path) -> Result<BTreeSet<(TreePath, String)>> {
    let text = fs::read(&folder.join(LEDGER), limits::LOCK_BYTES)?
        .map(|(bytes, _)| encoding::lossy(&bytes).into_owned())
        .unwrap_or_default();
    let line = |line: &str| {
        line.split_once(' ')
            .filter(|(id, _)| id.len() == 40)
            .and_then(|(id, path)| Some((TreePath::new(path).ok()?, id.to_owned())))
    };
    Ok(text.lines().filter_map(line).collect())
}

fn write(folder: &Path, files: &BTreeSet<(TreePath, String)>) -> Result<()> {
    let lines: String = files
        .iter()
        .map(|(path, id)| format!("{id} {path}\n"))
        .collect();
    fs::write(
        &folder.join(LEDGER),
        format!("# The files here that fixstack wrote, and may replace or remove.\n{lines}")
            .as_bytes(),
    )
}

/// Makes the folder hold `files`, and drops those of ours that are no longer wanted.
/// A file that someone else wrote or edited is refused, unless `rescue` names a work folder to keep a copy in.
pub fn publish(
    folder: &Path,
    files: &BTreeMap<TreePath, Entry>,
    rescue: Option<&Path>,
) -> Result<Synced> {
    let ledger = read(folder)?;
    let paths: BTreeSet<&TreePath> = files
        .keys()
        .chain(ledger.iter().map(|(path, _)| path))
        .collect();
    batch::sweep(folder, paths.iter().map(|path| path.as_str()));
    let (mut plan, mut foreign) = (Vec::new(), Vec::new());
    for path in paths {
        let (found, wanted) = (
            fs::read_entry(&folder.join(path.as_str()))?,
            files.get(path),
        );
        if found.as_ref() != wanted {
            plan.push((path, wanted));
            let is_ours =
                |found: &Entry| mark(found).is_ok_and(|id| ledger.contains(&(path.clone(), id)));
            foreign.extend(
                found
                    .filter(|found| !is_ours(found))
                    .map(|found| (path.to_string(), found)),
            );
        }
    }
    let mut synced = Synced::default();
    match rescue {
        Some(work) => synced
            .warnings
            .extend(project::rescue::rescue(work, &foreign)?),
        None if foreign.is_empty() => {}
        None => {
            return Err(Diagnostic::finding(format!(
                "these files are not as fixstack wrote them: {}",
                listing(foreign.iter().map(|(path, _)| path))
            ))
            .in_file(folder.display())
            .help("make the change in a fix; --force overwrites them, and keeps a copy of each"));
        }
    }
    let new = files
        .iter()
        .map(|(path, entry)| Ok((path.clone(), mark(entry)?)))
        .collect::<Result<BTreeSet<_>>>()?;
    if !plan.is_empty() {
        // While the files change, both versions count as ours.
        write(folder, &(&ledger | &new))?;
        Batch {
            root: folder,
            files: plan
                .iter()
                .map(|(path, entry)| (path.as_str(), *entry))
                .collect(),
            owner: Owner::Us,
        }
        .write()?;
    }
    if !plan.is_empty() || ledger != new {
        write(folder, &new)?;
    }
    for (path, entry) in plan {
        if entry.is_some() {
            &mut synced.written
        } else {
            &mut synced.removed
        }
        .push(path.clone());
    }
    Ok(synced)
}
