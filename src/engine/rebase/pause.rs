//! The file that holds a paused rebase. While it exists, the work tree is the user's to resolve in.

use std::path::Path;

use super::first_layout::FirstState;
use super::request::RebaseKind;
use super::state::RebaseState;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::checksummed::{Layout, Loaded};
use crate::sys::fs;

/// The file's path from the project's root.
pub(super) const FILE: &str = ".fixstack/state/session";

pub fn exists(root: &Path) -> bool {
    root.join(FILE).exists()
}

pub fn load(root: &Path) -> Result<Option<RebaseState>> {
    let path = root.join(FILE);
    match Layout::SECOND.load(&path) {
        Loaded::Missing => return Ok(None),
        Loaded::Intact(state, _) => return Ok(Some(state)),
        Loaded::Damaged => {}
    }

    match Layout::FIRST.load::<FirstState>(&path).intact() {
        Some(first) => Ok(Some(first.into())),
        None => Err(
            Diagnostic::finding("the state of the stopped bump is damaged")
                .in_file(FILE)
                .help(
                    "run `fixstack bump --abort`, which keeps a copy of your edits, and bump again",
                ),
        ),
    }
}

pub(super) fn save(root: &Path, state: &RebaseState) -> Result<()> {
    let path = root.join(FILE);
    Layout::SECOND.save(&path, state)?;

    // Once the tree has adopted an edit, this file may have the only copy of it.
    if state.progress.to_adopt.is_empty() {
        return Ok(());
    }
    fs::flush_with_folder(&path)
}

/// Fails while a rebase is paused.
pub fn require_none(root: &Path) -> Result<()> {
    if !exists(root) {
        return Ok(());
    }
    let command = match load(root) {
        Ok(Some(state)) => state.request.command(),
        _ => RebaseKind::Bump,
    };
    Err(in_the_way(command))
}

/// Fails while a pick is paused, which has given out the next numbers.
pub fn require_no_pick(root: &Path) -> Result<()> {
    match load(root) {
        Ok(Some(state)) if state.request.command() == RebaseKind::Pick => {
            Err(in_the_way(RebaseKind::Pick))
        }
        _ => Ok(()),
    }
}

/// Fails if the paused rebase is another command's.
pub fn require_owner(state: &RebaseState, command: RebaseKind) -> Result<()> {
    let owner = state.request.command();
    if owner == command {
        return Ok(());
    }
    Err(in_the_way(owner))
}

/// The error for work that has to wait for this command's paused rebase.
pub fn in_the_way(command: RebaseKind) -> Diagnostic {
    Diagnostic::finding(format!("a {command} has stopped, and waits in the tree")).help(format!(
        "finish it with `fixstack {command} --continue`, or drop it with `fixstack {command} \
         --abort`"
    ))
}
