//! An output folder that may be committed, and shared with other files.
//!
//! A ledger in the folder lists what we wrote, so that nothing else is replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;

use crate::diagnostic::{Diagnostic, Result, listing};
use crate::limits;
use crate::project::rescue::{DisplacedFile, rescue};
use crate::sys::batch::{self, Batch, Owner};
use crate::sys::fs;
use crate::text::{encoding, line_end, lines};
use crate::tree::{BlobId, Entry, TreePath};
use crate::worktree::Synced;
use crate::worktree::overlay::LEDGER;

const HEADING: &str = "# The files here that fixstack wrote, and may replace or remove.\n";
/// What starts the line that names the project whose files they are.
const OWNER: &str = "# project: ";
const CHECKLIST_TITLE: &str = "# Upstreaming checklist";
const BLOB_ID_DIGITS: usize = 40;

/// A line of the ledger: one version of one file.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct LedgerLine {
    path: TreePath,
    blob_id: String,
}

impl LedgerLine {
    fn new(path: &TreePath, entry: &Entry) -> Result<Self> {
        // Line ends do not count, since a checkout may convert them.
        let mut text = line_end::undo_crlf(&entry.blob.bytes()?).to_vec();
        // A checklist is there to be ticked.
        if path.as_str() == "README.md" && text.contains_str(CHECKLIST_TITLE) {
            text = text
                .replace("\n- [x] ", "\n- [ ] ")
                .replace("\n- [X] ", "\n- [ ] ");
        }
        let blob_id = BlobId::of(&text);
        Ok(Self {
            path: path.clone(),
            blob_id: blob_id.to_string(),
        })
    }

    fn parse(text: &str) -> Option<Self> {
        let (blob_id, path) = text.split_once(' ')?;
        if blob_id.len() != BLOB_ID_DIGITS {
            return None;
        }
        Some(Self {
            path: TreePath::new(path).ok()?,
            blob_id: blob_id.to_owned(),
        })
    }
}

/// The files that the project `owner` has written into the folder, and that are still there.
pub fn published(folder: &Path, owner: &str) -> Result<BTreeSet<TreePath>> {
    let text = read(folder)?;
    if other_owner(&text, owner).is_some() {
        return Ok(BTreeSet::new());
    }
    let paths = text
        .lines()
        .filter_map(LedgerLine::parse)
        .map(|line| line.path);
    let is_there = |path: &TreePath| fs::Stat::of(&folder.join(path.as_str())).is_some();
    Ok(paths.filter(is_there).collect())
}

/// The files of the ledger that are gone, or no longer as we wrote them.
pub fn altered(folder: &Path) -> Result<Vec<TreePath>> {
    let mut altered = Vec::new();
    for listed in read(folder)?.lines().filter_map(LedgerLine::parse) {
        let found = fs::read_entry(&folder.join(listed.path.as_str()))?;
        let line = found.map(|found| LedgerLine::new(&listed.path, &found));
        if line.transpose()?.as_ref() != Some(&listed) {
            altered.push(listed.path);
        }
    }
    Ok(altered)
}

/// The files that [`publish`] would write or remove.
pub fn differing(
    folder: &Path,
    owner: &str,
    files: &BTreeMap<TreePath, Entry>,
    kept: &BTreeSet<TreePath>,
) -> Result<BTreeSet<TreePath>> {
    let mut differing = &published(folder, owner)? - kept;
    for (path, wanted) in files {
        let found = fs::read_entry(&folder.join(path.as_str()))?;
        let found = found
            .map(|found| LedgerLine::new(path, &found))
            .transpose()?;
        if found == Some(LedgerLine::new(path, wanted)?) {
            differing.remove(path);
        } else {
            differing.insert(path.clone());
        }
    }
    Ok(differing)
}

/// Whether we wrote this very version of a file into the folder. `ledger` is from [`read`].
pub(super) fn lists(ledger: &str, path: &TreePath, found: &Entry) -> Result<bool> {
    let line = LedgerLine::new(path, found)?;
    Ok(ledger
        .lines()
        .filter_map(LedgerLine::parse)
        .any(|listed| listed == line))
}

/// Makes the folder hold `files`, leaves the `kept` ones as they are, and drops the rest of ours.
///
/// A file that anyone but the project `owner` wrote or edited is refused, unless `rescue_into`
/// names a work folder to keep a copy in.
pub fn publish(
    folder: &Path,
    owner: &str,
    files: &BTreeMap<TreePath, Entry>,
    kept: &BTreeSet<TreePath>,
    rescue_into: Option<&Path>,
) -> Result<Synced> {
    let owner = lines::one_line(owner);
    let old_text = read(folder)?;
    if let Some(other) = other_owner(&old_text, &owner)
        && rescue_into.is_none()
    {
        return Err(other_project_error(folder, other));
    }
    let old_ledger: BTreeSet<LedgerLine> = old_text.lines().filter_map(LedgerLine::parse).collect();
    let mut paths: BTreeSet<&TreePath> = files.keys().collect();
    paths.extend(old_ledger.iter().map(|line| &line.path));
    paths.retain(|path| !kept.contains(*path));
    batch::sweep(folder, paths.iter().map(|path| path.as_str()));

    let mut synced = Synced::default();
    let mut batch = Batch {
        root: folder,
        files: Vec::new(),
        owner: Owner::Us,
    };
    let mut foreign = Vec::new();
    for path in paths {
        let found = fs::read_entry(&folder.join(path.as_str()))?;
        let wanted = files.get(path);
        if found.as_ref() == wanted {
            continue;
        }

        batch.files.push((path.as_str(), wanted));
        synced.record(path.clone(), wanted);
        if let Some(found) = found
            && !old_ledger.contains(&LedgerLine::new(path, &found)?)
        {
            foreign.push(DisplacedFile::new(path, found));
        }
    }

    if let Some(work) = rescue_into {
        synced.warnings.extend(rescue(work, &foreign)?);
    } else if !foreign.is_empty() {
        return Err(foreign_files_error(folder, &foreign));
    }

    let mut new_ledger = old_ledger.clone();
    new_ledger.retain(|line| kept.contains(&line.path));
    for (path, entry) in files {
        new_ledger.insert(LedgerLine::new(path, entry)?);
    }
    if !batch.files.is_empty() {
        // While the files change, both versions count as ours.
        write(folder, &text_of(&owner, old_ledger.union(&new_ledger)))?;
        batch.write()?;
    }
    let new_text = text_of(&owner, &new_ledger);
    let is_unused = old_text.is_empty() && new_ledger.is_empty();
    if !batch.files.is_empty() || !(is_unused || old_text.lines().eq(new_text.lines())) {
        write(folder, &new_text)?;
    }
    Ok(synced)
}

/// The project that a ledger names, unless that is `owner`.
fn other_owner<'a>(ledger: &'a str, owner: &str) -> Option<&'a str> {
    let named = ledger.lines().find_map(|line| line.strip_prefix(OWNER))?;
    (named != lines::one_line(owner)).then_some(named)
}

fn other_project_error(folder: &Path, other: &str) -> Diagnostic {
    Diagnostic::finding(format!(
        "this folder holds the files of the project `{other}`"
    ))
    .in_file(fs::shown(folder))
    .help("give each project a folder of its own; if it was only renamed, use --force")
}

fn foreign_files_error(folder: &Path, files: &[DisplacedFile]) -> Diagnostic {
    let names = listing(files.iter().map(|file| &file.name));
    let message = format!("these files are not as fixstack wrote them: {names}");
    Diagnostic::finding(message)
        .in_file(fs::shown(folder))
        .help("make the change in a fix; --force overwrites them, and keeps a copy of each")
}

pub(super) fn read(folder: &Path) -> Result<String> {
    let found = fs::read(&folder.join(LEDGER), limits::LOCK_BYTES)?;
    Ok(found.map_or_else(String::new, |(bytes, _)| {
        encoding::lossy(&bytes).into_owned()
    }))
}

fn text_of<'a>(owner: &str, lines: impl IntoIterator<Item = &'a LedgerLine>) -> String {
    let mut text = format!("{HEADING}{OWNER}{owner}\n");
    for LedgerLine { path, blob_id } in lines {
        text += &format!("{blob_id} {path}\n");
    }
    text
}

fn write(folder: &Path, text: &str) -> Result<()> {
    fs::write(&folder.join(LEDGER), text.as_bytes())
}
