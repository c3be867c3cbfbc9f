//! Plans the changes that bring the overlays' folders to a proposal's lock.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::attributes;
use super::survey::{CopyState, Difference, survey};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::proposal::{OnEditedCopy, Proposal};
use crate::engine::workspace::Workspace;
use crate::evaluate::overlays::{self, OverlayFiles};
use crate::evaluate::pin_copies;
use crate::project::Changes;
use crate::project::rescue::DisplacedFile;

#[derive(Default)]
pub struct Update {
    pub changes: Changes,
    /// Those of the changed files that stand for files of the tree.
    pub copies: BTreeSet<String>,
    /// The hand edits that the changes overwrite.
    pub displaced: Vec<DisplacedFile>,
}

pub fn update(workspace: &Workspace, proposal: &Proposal) -> Result<Update> {
    let Proposal { project, lock, .. } = proposal;
    let mut update = Update::default();
    if project.manifest.overlays.is_empty() || workspace.context.is_locked {
        return Ok(update);
    }
    update.changes = pin_copies::true_upstream_files(project, &lock.pins())?;
    update
        .changes
        .extend(attributes::for_new_overlays(project)?);

    // While every copy is right, or only edited, the source is not needed.
    let all = LazyCell::new(|| wanted_copies(workspace, proposal));
    let mut left = Vec::new();
    for difference in survey(project, lock)? {
        let stored = project.lock.as_ref();
        let locked = stored.and_then(|stored| stored.copy(&difference.overlay, &difference.name));
        let must_change = locked != difference.wanted.as_ref();
        let is_needless = difference.wanted.is_none()
            && all
                .as_ref()
                .is_ok_and(|all| changes_nothing(&difference, all));

        let keeps_a_copy = match (difference.state, proposal.on_edited_copy) {
            _ if is_needless => false,
            (CopyState::Edited, OnEditedCopy::Refuse) if must_change => {
                let note = "this copy has to change, so nothing was done";
                return Err(difference.finding().note(note));
            }
            (CopyState::Edited, OnEditedCopy::Yield) if must_change => true,
            (CopyState::Edited, OnEditedCopy::Force) => true,
            (CopyState::Edited | CopyState::Extra, _) => {
                left.push(difference);
                continue;
            }
            (CopyState::Unmerged, _) => true,
            // Someone may have gone back to an earlier version on purpose.
            (CopyState::Stale, _) => difference.digest.as_ref() != locked,
            (CopyState::Missing | CopyState::OfOtherPins | CopyState::Converted, _) => false,
        };

        let all = all.as_ref().map_err(Diagnostic::clone)?;
        let copies = all
            .iter()
            .find(|copies| copies.overlay == difference.overlay);
        let wanted = copies.and_then(|copies| copies.files.get(&difference.name));
        update.changes.set(difference.file(), wanted.cloned());
        update.copies.insert(difference.file());
        if keeps_a_copy && let Some(found) = difference.found.clone() {
            // A copy of an overlay outside the root must stay inside the rescue folder.
            let name = difference.file().replace("../", "");
            update.displaced.push(DisplacedFile::new(&name, found));
        }
    }

    workspace.context.warnings.extend(warning(&left));
    Ok(update)
}

fn wanted_copies(workspace: &Workspace, proposal: &Proposal) -> Result<Vec<OverlayFiles>> {
    let known = proposal.evaluation.iter();
    let trees: BTreeMap<_, _> = known
        .map(|evaluation| (evaluation.features.clone(), evaluation.stack.tree.clone()))
        .collect();
    let pins = proposal.lock.pins();
    overlays::copies(workspace.evaluator()?, &proposal.project, &pins, trees)
}

/// Whether a file is just what it is copied over. The next bump would leave it stale.
fn changes_nothing(difference: &Difference, all: &[OverlayFiles]) -> bool {
    let path = difference.overlay.tree_path(&difference.name);
    let copies = all
        .iter()
        .find(|copies| copies.overlay == difference.overlay);
    let beneath = copies
        .zip(path.ok())
        .and_then(|(copies, path)| copies.beneath.get(&path));
    beneath == difference.found.as_ref()
}

fn warning(left: &[Difference]) -> Option<Diagnostic> {
    let mut warning = left.first()?.finding();
    if left.len() > 1 {
        let others = listing(left[1..].iter().map(Difference::file));
        warning = warning.note(format!("nor has any record the changes in {others}"));
    }
    Some(warning)
}
