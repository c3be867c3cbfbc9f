//! Plans the changes that bring the declared overlays' folders to a lock.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::attributes;
use super::survey::{CopyState, WrongCopy};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::evaluate::overlays::OverlayFiles;
use crate::evaluate::pin_copies;
use crate::model::lock::Lock;
use crate::project::rescue::DisplacedFile;
use crate::project::{Changes, Project};
use crate::worktree::overlay::FOLDER_KEEPER;

/// What becomes of a copy that has been edited by hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnEditedCopy {
    /// It stays, and is an error if the copy has to change.
    Refuse,
    /// It stays, since it has the change already.
    Keep,
    /// It is set aside if the copy has to change.
    Yield,
    /// It is set aside.
    Force,
}

#[derive(Default)]
pub struct OverlayUpdate {
    pub changes: Changes,
    /// Those of the changed files that stand for files of the tree.
    pub copies: BTreeSet<String>,
    /// The hand edits that the changes overwrite.
    pub displaced: Vec<DisplacedFile>,
    /// Names the hand edits that stay.
    pub warning: Option<Diagnostic>,
}

/// Plans the changes for the `wrong` copies that a survey against `lock` has found. `wanted_copies`
/// needs the source, so it is not called while every copy is right, or only edited.
pub fn update(
    project: &Project,
    lock: &Lock,
    wrong: Vec<WrongCopy>,
    on_edited_copy: OnEditedCopy,
    wanted_copies: impl FnOnce() -> Result<Vec<OverlayFiles>>,
) -> Result<OverlayUpdate> {
    let mut update = OverlayUpdate {
        changes: pin_copies::true_upstream_files(project, &lock.pins())?,
        ..OverlayUpdate::default()
    };
    update
        .changes
        .extend(attributes::for_new_overlays(project)?);

    let all = LazyCell::new(wanted_copies);
    let mut left = Vec::new();
    for copy in wrong {
        let stored = project.lock.as_ref();
        let locked = stored.and_then(|stored| stored.copy(&copy.overlay, &copy.name));
        let must_change = locked != copy.wanted.as_ref();
        let is_output = copy.overlay.is_output;
        // Someone may have put the release itself into an output, which has nothing to be lost.
        let is_needless = (copy.wanted.is_none() || is_output)
            && all.as_ref().is_ok_and(|all| changes_nothing(&copy, all));
        let is_new_output = is_output && !stored.is_some_and(|it| it.has_folder(&copy.overlay));

        let is_rescued = match (copy.state, on_edited_copy) {
            _ if is_needless => false,
            // An output is never left as a mixture of two versions.
            (CopyState::Edited | CopyState::Extra, OnEditedCopy::Force) if is_output => true,
            (CopyState::Edited | CopyState::Extra, _) if is_new_output => {
                return Err(foreign_folder(&copy));
            }
            (CopyState::Edited | CopyState::Extra, OnEditedCopy::Yield) if is_output => true,
            (CopyState::Edited, OnEditedCopy::Refuse) if must_change => {
                let note = "this copy has to change, so nothing was done";
                return Err(copy.finding().note(note));
            }
            (CopyState::Edited, OnEditedCopy::Yield) if must_change => true,
            (CopyState::Edited, OnEditedCopy::Force) => true,
            (CopyState::Edited | CopyState::Extra, _) => {
                left.push(copy);
                continue;
            }
            (CopyState::Unmerged, _) => true,
            // Someone may have gone back to an earlier version on purpose.
            (CopyState::Stale, _) => copy.digest.as_ref() != locked,
            (CopyState::Missing | CopyState::OfOtherPins | CopyState::Converted, _) => false,
        };

        let all = all.as_ref().map_err(Diagnostic::clone)?;
        let copies = all.iter().find(|copies| copies.overlay == copy.overlay);
        let wanted = copies.and_then(|copies| copies.files.get(&copy.name));
        update.changes.set(copy.file(), wanted.cloned());
        update.copies.insert(copy.file());
        if is_rescued && let Some(found) = copy.found.clone() {
            // A copy of an overlay outside the root must stay inside the rescue folder.
            let name = copy.file().replace("../", "");
            update.displaced.push(DisplacedFile::new(&name, found));
        }
    }

    update.changes.extend(folder_keepers(project, lock));
    update.warning = warning(&left);
    Ok(update)
}

/// The host's build goes on copying an overlay that has no files, and git keeps no empty folder.
fn folder_keepers(project: &Project, lock: &Lock) -> Changes {
    let stored = project.lock.as_ref().map(Lock::copies).unwrap_or_default();
    let mut changes = Changes::default();
    for now in lock.copies() {
        if now.declared.is_output || now.declared.folder().is_empty() {
            continue;
        }
        let before = stored.iter().find(|it| it.declared == now.declared);
        let had_files = before.is_some_and(|it| !it.files.is_empty());
        let is_there = project.root().join(now.declared.folder()).is_dir();
        let keeper = now.declared.file(FOLDER_KEEPER);
        if now.files.is_empty() && (had_files || !is_there) {
            changes.write(keeper, "");
        } else if !now.files.is_empty() && !had_files && project.files.exists(&keeper) {
            changes.remove(keeper);
        }
    }
    changes
}

/// Whether a file is just what it is copied over. The next bump would leave it stale.
fn changes_nothing(copy: &WrongCopy, all: &[OverlayFiles]) -> bool {
    let path = copy.overlay.tree_path(&copy.name);
    let copies = all.iter().find(|copies| copies.overlay == copy.overlay);
    let beneath = copies
        .zip(path.ok())
        .and_then(|(copies, path)| copies.beneath.get(&path));
    beneath == copy.found.as_ref()
}

fn foreign_folder(copy: &WrongCopy) -> Diagnostic {
    let folder = copy.overlay.folder();
    let message = format!("{folder} has files that are neither the pin's nor the tree's");
    Diagnostic::finding(message)
        .in_file(copy.file())
        .note("it may be another version, or have fixes of its own, so nothing was done")
        .help("`fixstack overlay --force` replaces the folder, and keeps a copy of such files")
}

fn warning(left: &[WrongCopy]) -> Option<Diagnostic> {
    let mut warning = left.first()?.finding();
    if left.len() > 1 {
        let others = listing(left[1..].iter().map(WrongCopy::file));
        warning = warning.note(format!("nor has any record the changes in {others}"));
    }
    Some(warning)
}
