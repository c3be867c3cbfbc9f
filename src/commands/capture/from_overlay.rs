//! Captures the edits that were made in the overlays' copies, rather than in the tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::edits::{fold_edits, refuse_retired};
use crate::engine::overlays::{self, Difference, State};
use crate::engine::rebase::{self, Amended, Rebase, Request, Run, RunOptions};
use crate::engine::{Workspace, draft, intent};
use crate::evaluate::{Failure, Result, pins};
use crate::model::FixId;
use crate::model::features;
use crate::model::fix::Fix;
use crate::model::overlay::Overlay;
use crate::project::{Changes, Project};
use crate::tree::{Delta, Tree};

/// The fix that is to have the edits.
pub(super) struct Target<'a> {
    /// Without a number, or with the next free one, it is a new fix.
    pub id: Option<FixId>,
    pub title: Option<&'a str>,
}

/// Returns nothing if no copy has been edited.
pub(super) fn run(workspace: &Workspace, target: &Target<'_>) -> Result<Option<Run>> {
    let project = workspace.project()?;
    let existing = existing_fix(&project, target)?;
    let mut edited = edited_copies(&project)?;
    if edited.is_empty() {
        return Ok(None);
    }

    // One fix is for one set of builds.
    let overlay = match existing.filter(|fix| !fix.is_draft()) {
        Some(fix) => overlay_for(&project, fix, &edited)?,
        None => edited[0].overlay.clone(),
    };
    let is_for_other_builds = |copy: &mut Difference| copy.overlay.features() != overlay.features();
    let left: Vec<Difference> = edited.extract_if(.., is_for_other_builds).collect();

    let evaluator = workspace.evaluator()?;
    let pins = pins::settled(&project, &evaluator.sources)?;
    let stack = evaluator.sound_stack(&project, &pins, &overlay.features())?;
    let edits = as_edits(&edited, &stack.tree)?;
    let id = existing.map_or(project.next_id(), |fix| fix.id);
    let own_change = stack.step(id).map(|step| step.delta.clone());
    let before = stack.before(id);
    let delta = fold_edits(
        id,
        &edits,
        &stack.tree,
        &before,
        &own_change.unwrap_or_default(),
    )?;

    match existing {
        Some(fix) if !fix.is_draft() => {}
        Some(fix) => fit_draft(workspace, fix, &overlay)?,
        None => begin_fix(workspace, target, &edits, &overlay)?,
    }

    let view = workspace.worktree().view().clone();
    let shown = view.tree_of(&evaluator.stack(&*workspace.project()?, &pins, &view.features)?);
    let request = Request {
        old: pins.clone(),
        new: pins,
        features: view.features.clone(),
        verify: None,
        amended: Some(Amended { id, view }),
    };
    let mut rebase = Rebase::new(workspace, request)?;
    rebase.capture(id, &delta, Vec::new(), &shown)?;

    if !left.is_empty() {
        let files = listing(left.iter().map(Difference::file));
        let warning = Diagnostic::finding(format!("left for a fix with other features: {files}"));
        workspace
            .context
            .warn(warning.help("run `fixstack capture --from-overlay` again"));
    }
    Ok(Some(rebase::run(rebase, &RunOptions::default())?))
}

/// The fix that the target names, or else the last one if that has no patch yet.
fn existing_fix<'p>(
    project: &'p Project,
    target: &Target<'_>,
) -> diagnostic::Result<Option<&'p Fix>> {
    let fix = match target.id {
        Some(id) if id == project.next_id() => return Ok(None),
        Some(id) => project.fix(id)?,
        None => match project.fixes.last() {
            Some(last) if last.is_draft() && target.title.is_none() => last,
            _ => return Ok(None),
        },
    };
    refuse_retired(fix)?;
    if target.title.is_some() {
        let error = Diagnostic::invalid(format!("--title is for a new fix, and {fix} exists"));
        return Err(error.help("leave out the number or the title"));
    }
    Ok(Some(fix))
}

/// The copies that have been edited or added. A copy that is only out of date is no edit: to take
/// it would undo what has happened since.
fn edited_copies(project: &Project) -> Result<Vec<Difference>> {
    if project.manifest.overlays.is_empty() {
        let error = Diagnostic::invalid("the manifest declares no overlay");
        return Err(error.help("add `overlays: [{dir: FOLDER}]` to it").into());
    }
    let is_current = project.lock.as_ref().is_some_and(|stored| {
        let has_patch = |fix: &Arc<Fix>| {
            let locked = stored.fix(fix.id);
            fix.is_draft() || locked.is_some_and(|locked| locked.patch == fix.patch_digest)
        };
        stored.is_for_overlays(&project.manifest.overlays)
            && stored.layering == project.layering
            && stored
                .fixes
                .iter()
                .all(|locked| project.fix(locked.id).is_ok())
            && project.fixes.iter().all(has_patch)
    });
    if !is_current {
        let error = Diagnostic::finding("the copies were not written from the present records");
        return Err(error
            .help("run `fixstack overlay` first, or take your change to the records back")
            .into());
    }

    let mut differences = overlays::differences(project)?;
    let is_unsafe = |copy: &&Difference| matches!(copy.state, State::OfOtherPins | State::Unmerged);
    Failure::unless_empty(
        differences
            .iter()
            .filter(is_unsafe)
            .map(Difference::finding)
            .collect(),
    )?;

    // To take back one's own last edit also gives a copy that an earlier lock had.
    differences.retain(|copy| copy.is_hand_made() || copy.state == State::Stale);
    Ok(differences)
}

/// The first overlay with edits that is copied in just the builds that have the fix.
fn overlay_for(project: &Project, fix: &Fix, edited: &[Difference]) -> diagnostic::Result<Overlay> {
    let combinations = project.combinations();
    let is_for_same_builds = |copy: &&Difference| {
        combinations.iter().all(|features| {
            features::holds(&fix.record.when, features) == copy.overlay.is_copied_for(features)
        })
    };
    if let Some(copy) = edited.iter().find(is_for_same_builds) {
        return Ok(copy.overlay.clone());
    }

    let files = listing(edited.iter().map(Difference::file));
    let error = Diagnostic::invalid(format!("{fix} is not for the builds that copy {files}"));
    Err(error.at(fix.document.place("when")).help(
        "name a fix whose `when` is that overlay's `features`, or leave out the number for a new fix",
    ))
}

/// The change to the tree that the copies stand for.
fn as_edits(copies: &[Difference], tree: &Tree) -> diagnostic::Result<Delta> {
    let mut changes = Vec::new();
    for copy in copies {
        changes.push(tree.change(&copy.overlay.tree_path(&copy.name)?, copy.found.clone()));
    }
    let edits = Delta::from_iter(changes);
    tree.check_room_for(&edits)?;
    Ok(edits)
}

fn begin_fix(
    workspace: &Workspace,
    target: &Target<'_>,
    edits: &Delta,
    overlay: &Overlay,
) -> Result<()> {
    let names: BTreeSet<&str> = edits.paths().map(|path| path.file_name()).collect();
    let default_title = format!("Change {}", listing(names));
    let title = draft::title(target.title.unwrap_or(&default_title))?;

    let id = workspace.project()?.next_id();
    let changes = draft::files(id, &title, None, &overlay.features());
    intent::add_draft(workspace, &changes)?.commit(&format!("new fix {id}: {title}"))?;
    Ok(())
}

/// Gives a fix that has no patch yet the features of the overlay.
fn fit_draft(workspace: &Workspace, fix: &Fix, overlay: &Overlay) -> Result<()> {
    if fix.record.when == overlay.features {
        return Ok(());
    }
    let mut document = fix.document.clone();
    document.set("when", overlay.features.to_vec())?;

    let mut changes = Changes::default();
    changes.save(&document);
    intent::add_draft(workspace, &changes)?.commit(&format!("capture into fix {}", fix.id))?;
    Ok(())
}
