//! The log of the operations that have changed a project's committed files.
//!
//! Each operation is one file in `.fixstack/log`, written in the same journal as the change that it
//! describes. An undo or a redo is one more operation, and leaves the earlier entries as they are.

use std::path::{Path, PathBuf};

use super::format_1;
use super::operation::{Direction, Operation, Role};
use super::workspace::Workspace;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::lock::Lock;
use crate::project::{self, LOCK, WORK};
use crate::sys::fs::{self, Stat};
use crate::sys::state::Layout;

/// The log keeps at most this many operations.
const MOST_OPERATIONS: usize = 100;
/// The log keeps at most this many bytes, unless its newest operation alone is larger.
const MOST_BYTES: u64 = 32 << 20;

const LAYOUT: Layout = Layout::with_field_names("fixstack operation 1");

pub struct OperationLog {
    /// The operations, oldest first. None stands for one whose file is damaged.
    entries: Vec<Option<Operation>>,
}

impl OperationLog {
    pub fn read(root: &Path) -> Result<Self> {
        let entries = ids(root)?.into_iter().map(|id| read(root, id)).collect();
        Ok(Self { entries })
    }

    /// The operations since the last damaged one, oldest first. What that one did is not known,
    /// so nothing before it can be undone.
    pub fn operations(&self) -> Vec<&Operation> {
        let newest_first = self.entries.iter().rev().map_while(Option::as_ref);
        let mut operations: Vec<&Operation> = newest_first.collect();
        operations.reverse();
        operations
    }

    /// The locks that operations have replaced. What an undo took back is no earlier state.
    pub fn earlier_locks(&self) -> Vec<Lock> {
        let operations = self.entries.iter().flatten();
        operations
            .filter(|operation| operation.direction() != Some(Direction::Undo))
            .flat_map(|operation| &operation.files)
            .filter(|file| file.path == LOCK)
            .filter_map(|file| Lock::from_bytes(&file.before.as_ref()?.bytes))
            .collect()
    }

    /// A warning if some operations cannot be read.
    pub fn damage(&self) -> Option<Diagnostic> {
        let message = "an entry of the log is damaged, so the log starts after it";
        let is_damaged = self.entries.iter().any(Option::is_none);
        is_damaged.then(|| Diagnostic::finding(message).in_file(folder()))
    }

    /// The operation that an undo or a redo would take back now.
    pub fn next(&self, direction: Direction) -> Option<&Operation> {
        let mut undoable: Vec<&Operation> = Vec::new();
        let mut redoable: Vec<&Operation> = Vec::new();
        for operation in self.operations() {
            match operation.role {
                Role::Change => {
                    undoable.push(operation);
                    redoable.clear();
                }
                Role::Reverts(Direction::Undo, id) => {
                    undoable.retain(|earlier| earlier.id != id);
                    redoable.push(operation);
                }
                Role::Reverts(Direction::Redo, id) => {
                    redoable.retain(|earlier| earlier.id != id);
                    undoable.push(operation);
                }
            }
        }

        match direction {
            Direction::Undo => undoable.pop(),
            Direction::Redo => redoable.pop(),
        }
    }
}

/// The nearest folder, from `start` up, that has a manifest or a log. Once `init` is undone, a
/// project has only its log.
pub fn find_root(start: &Path) -> Result<PathBuf> {
    let with_manifest = project::find_root(start);
    for ancestor in start.ancestors() {
        if ancestor.join(folder()).is_dir() || with_manifest.as_deref() == Ok(ancestor) {
            return Ok(ancestor.to_owned());
        }
    }
    with_manifest
}

/// The newest operation, unless there is none or it is damaged.
pub(super) fn newest(root: &Path) -> Result<Option<Operation>> {
    Ok(read(root, newest_id(root)?))
}

/// The operation of a killed run that opening the workspace has just finished. The user is likely
/// to be running that command again.
pub fn recovered(workspace: &Workspace) -> Result<Option<Operation>> {
    if !workspace.has_recovered() {
        return Ok(None);
    }
    newest(workspace.root())
}

/// The id of the newest operation, or 0.
pub(super) fn newest_id(root: &Path) -> Result<u64> {
    Ok(ids(root)?.pop().unwrap_or(0))
}

pub(super) fn read(root: &Path, id: u64) -> Option<Operation> {
    let file = root.join(file(id));
    let operation = LAYOUT.load(&file).intact();
    operation.or_else(|| format_1::operation(&file))
}

/// The content of an operation's file.
pub(super) fn encode(operation: &Operation) -> Result<Vec<u8>> {
    LAYOUT.encode(operation)
}

/// The path of an operation's file, from the project's root.
pub(super) fn file(id: u64) -> String {
    format!("{}/{id}", folder())
}

/// Removes the oldest operations, so that the log stays within bounds with a new one of this size.
pub(super) fn make_room(root: &Path, new_id: u64, size: usize) -> Result<()> {
    let mut bytes = size as u64;
    let older = ids(root)?.into_iter().filter(|id| *id < new_id);

    for (newer, id) in older.rev().enumerate() {
        let path = root.join(file(id));
        bytes += Stat::of(&path).map_or(0, |stat| stat.size);
        if newer + 1 >= MOST_OPERATIONS || bytes > MOST_BYTES {
            fs::remove(&path)?;
        }
    }
    Ok(())
}

fn folder() -> String {
    format!("{WORK}/log")
}

fn ids(root: &Path) -> Result<Vec<u64>> {
    let folder = root.join(folder());
    let listing = fs::optional(std::fs::read_dir(&folder))
        .map_err(|error| fs::failed("list", &folder, &error))?;

    let mut ids = Vec::new();
    for item in listing.into_iter().flatten().flatten() {
        if let Ok(id) = item.file_name().to_string_lossy().parse::<u32>() {
            ids.push(u64::from(id));
        }
    }
    ids.sort_unstable();
    Ok(ids)
}
