//! Captures the edits that were made in the overlays' copies, rather than in the tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::records::draft;
use super::work_tree::edits::{fold_edits, refuse_retired};
use super::{OnEditedCopy, Workspace, overlays, plans, size_limits};
use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::rebase::{self, Intent, Rebase, Request, Run, RunOptions};
use crate::evaluate::{Failure, Result, pins};
use crate::model::fix::Fix;
use crate::model::overlay::Overlay;
use crate::model::{FixId, features};
use crate::overlay::edits::{BuildEdits, edits_by_build, is_named};
use crate::overlay::{CopyState, WrongCopy};
use crate::project::{Changes, Project};
use crate::stack::merge::Merger;
use crate::tree::TreePath;
use crate::worktree::OnEdit;

/// The fix that is to have the edits.
pub struct ReceivingFix<'a> {
    /// Without a number, or with the next free one, it is a new fix.
    pub id: Option<FixId>,
    pub title: Option<&'a str>,
}

/// Returns nothing if no copy has been edited. The `added` files are taken even if they are
/// ignored.
pub fn run(
    workspace: &Workspace,
    target: &ReceivingFix<'_>,
    added: &[TreePath],
) -> Result<Option<Run>> {
    let project = workspace.project()?;
    let existing = existing_fix(&project, target)?;
    let edited = edited_copies(&project)?;
    if let Some(path) = added
        .iter()
        .find(|path| !edited.iter().any(|copy| is_named(copy, path)))
    {
        let error = Diagnostic::invalid(format!("no overlay has a new or edited file {path}"));
        return Err(error.help("give the path from the tree's root").into());
    }
    if edited.is_empty() {
        return Ok(None);
    }

    let evaluator = workspace.evaluator()?;
    let pins = pins::settled(&project, &evaluator.sources)?;
    let builds = edits_by_build(evaluator, &project, &pins, &edited, added)?;
    if builds.is_empty() {
        return Ok(None);
    }
    let chosen = choose(&project, existing, &builds)?;
    let BuildEdits {
        overlay,
        stack,
        edits,
    } = chosen;

    let id = existing.map_or(project.next_id(), |fix| fix.id);
    let own_change = stack.step(id).map(|step| step.delta.clone());
    let before = stack.before(id);
    let delta = fold_edits(
        id,
        edits,
        &stack.tree,
        &before,
        &own_change.unwrap_or_default(),
    )?;

    // All that can be refused comes before the first change.
    let mut worktree = workspace.worktree();
    let view = worktree.view().clone();
    let shown = view.tree_of(&evaluator.stack(&project, &pins, &view.features)?);
    if worktree.is_lost() {
        worktree.check(&shown, OnEdit::Refuse)?;
    }
    if existing.is_none_or(Fix::is_draft) {
        size_limits::check_patch(&project, &format!("patch of fix {id}"), &delta)?;
    }

    let mut changes = passed_on(chosen, &builds)?;
    match existing {
        Some(fix) if !fix.is_draft() => {}
        Some(fix) => changes.extend(with_features(fix, overlay)?),
        None => changes.extend(new_record(id, target, chosen)?),
    }
    plans::create(workspace, &changes).commit(&format!("capture into fix {id}"))?;

    let features = view.features.clone();
    let request = Request::on_pins(pins, &features, Intent::Capture { id, view });
    let mut rebase = Rebase::new(workspace, request)?;
    rebase.on_edited_copy = OnEditedCopy::Keep;
    rebase.capture(id, &delta, Vec::new(), &shown)?;

    Ok(Some(rebase::run(rebase, &RunOptions::default())?))
}

/// The edits for just the builds that have the fix. For a new fix, they are the first.
fn choose<'b>(
    project: &Project,
    fix: Option<&Fix>,
    builds: &'b [BuildEdits],
) -> diagnostic::Result<&'b BuildEdits> {
    let Some(fix) = fix.filter(|fix| !fix.is_draft()) else {
        return Ok(&builds[0]);
    };

    let combinations = project.combinations();
    let is_for_same_builds = |build: &&BuildEdits| {
        combinations.iter().all(|features| {
            features::holds(&fix.record.when, features) == build.overlay.is_copied_for(features)
        })
    };
    builds.iter().find(is_for_same_builds).ok_or_else(|| {
        let folders = listing(builds.iter().map(|build| &build.overlay.dir));
        let error = Diagnostic::invalid(format!("{fix} is not for the builds that copy {folders}"));
        error.at(fix.document.place("when")).help(
            "name a fix whose `when` is that overlay's `features`, or leave out the number for a \
             new fix",
        )
    })
}

/// The changes that bring the edits into other edited copies of the same files, which are laid over
/// them. Those could not be rewritten from the records without losing their own edits.
fn passed_on(own: &BuildEdits, builds: &[BuildEdits]) -> diagnostic::Result<Changes> {
    let mut changes = Changes::default();
    for other in builds {
        if other.overlay == own.overlay || !own.overlay.is_copied_for(&other.overlay.features()) {
            continue;
        }

        let shared = own.edits.filtered(|path| other.edits.get(path).is_some());
        let as_edited = other.stack.tree.with(&other.edits);
        let merged = Merger::default().merge(&shared, &own.stack.tree, &as_edited)?;
        if !merged.conflicts.is_empty() {
            let files = listing(merged.conflict_paths());
            let folders = format!("{} and {}", own.overlay.dir, other.overlay.dir);
            return Err(Diagnostic::finding(format!(
                "{folders} have conflicting edits of {files}"
            ))
            .help("make those lines agree, and capture; then edit the second copy again"));
        }
        for change in &merged.delta {
            if let Some(name) = other.overlay.name_of(&change.path) {
                changes.set(other.overlay.file(name), change.after.clone());
            }
        }
    }
    Ok(changes)
}

/// The fix that the target names, or else the last one if that has no patch yet.
fn existing_fix<'p>(
    project: &'p Project,
    target: &ReceivingFix<'_>,
) -> diagnostic::Result<Option<&'p Fix>> {
    let fix = match target.id {
        Some(id) if id == project.next_id() => return Ok(None),
        Some(id) => project.fix(id)?,
        None => match project.newest_fix() {
            // The same command again, as after a refusal, must not make a second record.
            Some(last)
                if last.is_draft() && target.title.is_none_or(|it| it == last.record.title) =>
            {
                return Ok(Some(last));
            }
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
fn edited_copies(project: &Project) -> Result<Vec<WrongCopy>> {
    if project.manifest.copied_folders().is_empty() {
        let error = Diagnostic::invalid("the manifest declares no overlay");
        return Err(error.help("add `overlays: [{dir: FOLDER}]` to it").into());
    }
    let is_current = project.lock.as_ref().is_some_and(|stored| {
        let has_patch = |fix: &Arc<Fix>| {
            let locked = stored.fix(fix.id);
            fix.is_draft() || locked.is_some_and(|locked| locked.patch == fix.patch_digest)
        };
        stored.is_for_copies_of(&project.manifest)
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
            .help("run `fixstack overlay` first. If a copy has edits too, capture those before you change \
 the records: `git stash push -- FILE` puts a record or a patch aside meanwhile")
            .into());
    }

    let mut differences = overlays::differences(project)?;
    let is_unsafe =
        |copy: &&WrongCopy| matches!(copy.state, CopyState::OfOtherPins | CopyState::Unmerged);
    Failure::unless_empty(
        differences
            .iter()
            .filter(is_unsafe)
            .map(WrongCopy::finding)
            .collect(),
    )?;

    // To take back one's own last edit also gives a copy that an earlier lock had.
    differences.retain(|copy| copy.is_hand_made() || copy.state == CopyState::Stale);
    Ok(differences)
}

fn new_record(
    id: FixId,
    target: &ReceivingFix<'_>,
    build: &BuildEdits,
) -> diagnostic::Result<Changes> {
    let names: BTreeSet<&str> = build.edits.paths().map(|path| path.file_name()).collect();
    let default_title = format!("Change {}", listing(names));
    let title = draft::title(target.title.unwrap_or(&default_title))?;
    Ok(draft::files(id, &title, None, &build.overlay.features()))
}

/// Gives a fix that has no patch yet the features of the overlay.
fn with_features(fix: &Fix, overlay: &Overlay) -> diagnostic::Result<Changes> {
    let mut changes = Changes::default();
    if fix.record.when != overlay.features {
        let mut document = fix.document.clone();
        document.set("when", overlay.features.to_vec())?;
        changes.save(&document);
    }
    Ok(changes)
}
