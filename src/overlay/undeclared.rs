//! An overlay in a folder that the manifest does not declare.
//!
//! No lock knows such a folder. Its files are worked out from one stack, and its ledger says what
//! was written there before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::ledger;
use super::survey::{CopyState, compare};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::overlay::Overlay;
use crate::project::Project;
use crate::stack::Stack;
use crate::sys::fs;
use crate::tree::{Entry, TreePath};
use crate::worktree::Synced;
use crate::worktree::overlay::{copy_digest, is_reserved};

pub struct UndeclaredOverlay<'a> {
    project: &'a Project,
    folder: &'a Path,
    /// The files in which the tree differs from its pin, and that the overlay can hold.
    pub files: BTreeMap<TreePath, Entry>,
    deleted: Vec<TreePath>,
    /// The files whose names an overlay keeps for itself.
    reserved: Vec<TreePath>,
}

impl<'a> UndeclaredOverlay<'a> {
    pub fn new(project: &'a Project, stack: &Stack, folder: &'a Path) -> Self {
        let mut overlay = Self {
            project,
            folder,
            files: BTreeMap::new(),
            deleted: Vec::new(),
            reserved: Vec::new(),
        };
        for change in &stack.pin.diff(&stack.tree) {
            let path = change.path.clone();
            match &change.after {
                None => overlay.deleted.push(path),
                Some(_) if is_reserved(&path) => overlay.reserved.push(path),
                Some(entry) => {
                    overlay.files.insert(path, entry.clone());
                }
            }
        }
        overlay
    }

    /// Writes the files. Hand edits are refused, unless `rescue_into` names a folder to keep them in.
    pub fn write(&self, rescue_into: Option<&Path>) -> Result<Synced> {
        let owner = &self.project.manifest.name;
        ledger::publish(
            self.folder,
            owner,
            &self.files,
            &BTreeSet::new(),
            rescue_into,
        )
    }

    /// One finding for each file of the folder that is not as it should be.
    pub fn findings(&self) -> Result<Vec<Diagnostic>> {
        let overlay = Overlay {
            dir: fs::relative(self.project.root(), self.folder),
            ..Overlay::default()
        };
        let mut wanted = BTreeMap::new();
        for (name, entry) in &self.files {
            wanted.insert(name.clone(), copy_digest(&overlay, entry)?);
        }
        let written = ledger::read(self.folder)?;

        let mut findings = Vec::new();
        for mut copy in compare(self.project, &overlay, self.folder, &wanted)? {
            if let Some(found) = &copy.found
                && copy.is_hand_made()
                && ledger::lists(&written, &copy.name, found)?
            {
                copy.state = CopyState::Stale;
            }
            findings.push(copy.problem().help(remedy(copy.state)));
        }
        Ok(findings)
    }

    pub fn deletion_error(&self) -> Option<Diagnostic> {
        if self.deleted.is_empty() {
            return None;
        }
        let message = format!(
            "a deletion cannot be expressed as a copy: {}",
            listing(&self.deleted)
        );
        Some(Diagnostic::finding(message).help(
            "a build from this overlay would keep the file: empty it in the fix instead, or build \
             from `fixstack apply --out`",
        ))
    }

    pub fn reserved_warning(&self) -> Option<Diagnostic> {
        if self.reserved.is_empty() {
            return None;
        }
        Some(Diagnostic::finding(format!(
            "left out, since an overlay keeps these names for itself: {}",
            listing(&self.reserved)
        )))
    }
}

/// `capture --from-overlay` does not read an undeclared folder, so an edit has to be made again.
fn remedy(state: CopyState) -> &'static str {
    match state {
        CopyState::Missing | CopyState::Stale | CopyState::OfOtherPins | CopyState::Converted => {
            "run `fixstack overlay --out DIR`"
        }
        CopyState::Edited | CopyState::Unmerged => {
            "make the change in the tree and run `fixstack capture`; then write the overlay again"
        }
        CopyState::Extra => "delete it, or add it in the tree and run `fixstack capture`",
    }
}
