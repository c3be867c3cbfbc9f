//! The file that holds a paused rebase. While it exists, the work tree is the user's to resolve in.

use std::path::Path;

use super::intent::RebaseKind;
use super::state::RebaseState;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::format_1;
use crate::project::WORK;
use crate::sys::fs;
use crate::sys::state::{Layout, Loaded};

/// The file's path from the project's root.
pub(super) const FILE: &str = ".fixstack/state/session";

const LAYOUT: Layout = Layout::with_field_names("fixstack stopped rebase 1");

pub fn exists(root: &Path) -> bool {
    root.join(FILE).exists()
}

pub fn load(root: &Path) -> Result<Option<RebaseState>> {
    let path = root.join(FILE);
    match LAYOUT.load(&path) {
        Loaded::Missing => return Ok(None),
        Loaded::Intact(state, _) => return Ok(Some(state)),
        Loaded::Damaged => {}
    }

    match format_1::rebase_state(&path, &root.join(WORK)) {
        Some(state) => Ok(Some(state)),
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
    LAYOUT.save(&path, state)?;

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

/// Fails while a rebase is paused that has given out the next numbers.
pub fn require_free_numbers(root: &Path) -> Result<()> {
    let command = load(root).ok().flatten().map(|it| it.request.command());
    match command {
        Some(command @ (RebaseKind::Pick | RebaseKind::Import | RebaseKind::Renumber)) => {
            Err(in_the_way(command))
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
    let subject = command.with_article();
    Diagnostic::finding(format!("{subject} has stopped, and waits in the tree")).help(format!(
        "finish it with `fixstack {command} --continue`, or drop it with `fixstack {command} \
         --abort`"
    ))
}
