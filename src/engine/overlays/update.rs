//! Plans the changes that bring the overlays' folders to a proposal's lock.

use std::collections::BTreeMap;

use super::attributes;
use super::survey::{Difference, State, survey};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::engine::proposal::Proposal;
use crate::engine::workspace::Workspace;
use crate::evaluate::overlays::{self, Copies};
use crate::evaluate::pin_copies;
use crate::project::Changes;
use crate::project::rescue::DisplacedFile;
use crate::worktree::OnEdit;

#[derive(Default)]
pub struct Update {
    pub changes: Changes,
    /// The hand edits that the changes overwrite.
    pub displaced: Vec<DisplacedFile>,
}

/// A hand edit of a copy stays while that copy need not change. Otherwise the proposal says
/// whether it is refused or set aside.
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

    let mut outdated = Vec::new();
    let mut left = Vec::new();
    for difference in survey(project, lock)? {
        let stored = project.lock.as_ref();
        let locked = stored.and_then(|stored| stored.copy(&difference.overlay, &difference.name));
        let must_change = locked != difference.wanted.as_ref();

        match (difference.state, proposal.on_edited_copy) {
            (State::Extra, _) => left.push(difference),
            (State::Edited, OnEdit::Rescue) | (State::Unmerged, _) => {
                // A copy of an overlay outside the root must stay inside the rescue folder.
                let name = difference.file().replace("../", "");
                let found = difference.found.clone();
                update
                    .displaced
                    .extend(found.map(|entry| DisplacedFile::new(&name, entry)));
                outdated.push(difference);
            }
            (State::Edited, _) if must_change => {
                return Err(difference
                    .finding()
                    .note("its copy has to change, so nothing was done"));
            }
            (State::Edited, _) => left.push(difference),
            _ => outdated.push(difference),
        }
    }

    // Without a stack at hand, the source is not fetched just to look at extra files.
    let has_extra = left
        .iter()
        .any(|difference| difference.state == State::Extra);
    if !outdated.is_empty() || (has_extra && proposal.evaluation.is_some()) {
        let all = wanted_copies(workspace, proposal)?;
        outdated.extend(left.extract_if(.., |difference| changes_nothing(difference, &all)));
        for difference in &outdated {
            let copies = all
                .iter()
                .find(|copies| copies.overlay == difference.overlay);
            let wanted = copies.and_then(|copies| copies.files.get(&difference.name));
            update.changes.set(difference.file(), wanted.cloned());
        }
    }

    workspace.context.warnings.extend(warning(&left));
    Ok(update)
}

fn wanted_copies(workspace: &Workspace, proposal: &Proposal) -> Result<Vec<Copies>> {
    let known = proposal.evaluation.iter();
    let trees: BTreeMap<_, _> = known
        .map(|evaluation| (evaluation.features.clone(), evaluation.stack.tree.clone()))
        .collect();
    let pins = proposal.lock.pins();
    overlays::copies(workspace.evaluator()?, &proposal.project, &pins, trees)
}

/// Whether an extra file is just what it is copied over. The next bump would leave it stale.
fn changes_nothing(difference: &Difference, all: &[Copies]) -> bool {
    let path = difference.overlay.tree_path(&difference.name);
    let copies = all
        .iter()
        .find(|copies| copies.overlay == difference.overlay);
    let beneath = copies
        .zip(path.ok())
        .and_then(|(copies, path)| copies.beneath.get(&path));
    difference.state == State::Extra && beneath == difference.found.as_ref()
}

fn warning(left: &[Difference]) -> Option<Diagnostic> {
    let mut warning = left.first()?.finding();
    if left.len() > 1 {
        let others = listing(left[1..].iter().map(Difference::file));
        warning = warning.note(format!("nor has any record the changes in {others}"));
    }
    Some(warning)
}
