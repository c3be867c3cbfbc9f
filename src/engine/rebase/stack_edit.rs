//! What each intent means for the records and for the fixes' changes, before the stack is carried.

use std::collections::BTreeMap;

use super::intent::{Intent, Request};
use super::{fold, picked, renumber};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::records::patch_notes;
use crate::engine::records::placing;
use crate::engine::records::removal;
use crate::engine::workspace::Workspace;
use crate::evaluate::{Context, features_including};
use crate::history::patch_base::BaseSearch;
use crate::history::restore;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::project::{Changes, Project};
use crate::stack::carry::Decisions;
use crate::stack::step::Step;
use crate::tree::Tree;

/// The changes to the records, before any patch is rewritten.
pub(super) fn records(context: &Context, intent: &Intent, project: &Project) -> Result<Changes> {
    let mut changes = Changes::default();
    match intent {
        Intent::Bump { .. } | Intent::Capture { .. } | Intent::PutBack { .. } => {}
        Intent::Pick(picks) | Intent::Import { picks, .. } => return picked::files(project, picks),
        Intent::Reorder { id, place } => return placing::moved(project, *id, *place),
        Intent::Drop(id) => return dropped(project, project.fix(*id)?),
        Intent::Retire { ids, reason } => return retired(project, ids, reason),
        Intent::Restore(id) => {
            let mut document = project.fix(*id)?.document.clone();
            document.remove("retired")?;
            changes.save(&document);
        }
        Intent::Fold { from, into } => {
            return fold::records(project, project.fix(*from)?, project.fix(*into)?);
        }
        Intent::Move {
            from,
            removes_giver,
            ..
        } => {
            if *removes_giver {
                return removal::changes(project, project.fix(*from)?);
            }
        }
        Intent::Renumber(moves) => return renumber::records(context, project, moves),
    }
    Ok(changes)
}

/// The changes to the records that retire these fixes.
pub fn retired(project: &Project, ids: &[FixId], reason: &str) -> Result<Changes> {
    let mut changes = Changes::default();
    for id in ids {
        let mut document = project.fix(*id)?.document.clone();
        document.set("retired", reason)?;
        changes.save(&document);
    }
    Ok(changes)
}

/// Deletes a fix that no applied one needs. A retired one forgets that it did.
fn dropped(project: &Project, fix: &Fix) -> Result<Changes> {
    let mut changes = Changes::default();
    for other in &project.fixes {
        let Some(index) = other.record.needs.iter().position(|id| *id == fix.id) else {
            continue;
        };
        if !other.is_retired() {
            return Err(Diagnostic::finding(format!("{other} needs {fix}"))
                .at(other.document.place("needs"))
                .help("drop or retire that fix first, or take the number out of its `needs`"));
        }
        let mut document = other.document.clone();
        document.remove(&format!("needs.{index}"))?;
        changes.save(&document);
    }

    let unneeded = project.with(&changes)?;
    changes.extend(removal::changes(&unneeded, fix)?);
    Ok(changes)
}

/// The changes that the intent gives to fixes in place of their patches. They are worked out anew
/// in each run, from the project that the rebase `began` with. `edited` has the intent's records.
pub(super) fn decisions(
    workspace: &Workspace,
    request: &Request,
    began: &Project,
    edited: &Project,
) -> Result<Decisions> {
    let evaluator = workspace.evaluator()?;
    let stack = || evaluator.stack(began, &request.old, &request.features);
    match &request.intent {
        Intent::Fold { from, into } => {
            let stack = stack()?;
            stack.moving_hunks(*from, *into, &stack.hunk_lines_of(*from)?)
        }
        Intent::Move {
            from, to, lines, ..
        } => stack()?.moving_hunks(*from, *to, lines),
        Intent::PutBack { commit, fixes, .. } => {
            let mut stacks = Vec::new();
            for features in began.combinations_with(&request.features) {
                stacks.push(evaluator.stack(began, &request.old, &features)?);
            }
            let step = |id: &FixId| stacks.iter().find_map(|stack| stack.step(*id));
            let steps: Vec<&Step> = fixes.iter().filter_map(step).collect();
            restore::decisions(&evaluator.sources, &request.old, commit, &steps)
        }
        Intent::Restore(id) => restored_without_base(workspace, request, began, edited, *id),
        _ => Ok(Decisions::default()),
    }
}

/// An earlier fix may have been amended since this one was retired. In another clone no version of
/// the file that its patch fits is then at hand, and the nearest context has to place it.
fn restored_without_base(
    workspace: &Workspace,
    request: &Request,
    began: &Project,
    edited: &Project,
    id: FixId,
) -> Result<Decisions> {
    let mut decisions = Decisions::default();
    let fix = edited.fix(id)?;
    let (Some(patch), Ok(features)) = (
        fix.only_diff(),
        features_including(edited, &request.features, fix),
    ) else {
        return Ok(decisions);
    };

    let stack = workspace
        .evaluator()?
        .stack(began, &request.old, &features)?;
    let onto = stack.before(id);
    let base = workspace
        .base_search(&request.old, &stack)?
        .base_of(patch, &onto)?;
    if Step::new(fix, &base)?.outcome == Outcome::Conflict
        && let Some(delta) = patch.change_by_nearest_context(&onto)
    {
        decisions.fixes.insert(id, delta);
    }
    Ok(decisions)
}

/// For each fix that the old stack has elsewhere or not at all, the tree that it was written for.
/// `edited` is the project with the intent's records.
pub(super) fn bases(
    intent: &Intent,
    search: &BaseSearch<'_>,
    edited: &Project,
) -> Result<BTreeMap<FixId, Tree>> {
    let mut bases = BTreeMap::new();
    match intent {
        Intent::Pick(picks) | Intent::Import { picks, .. } => {
            return picked::bases(search, edited, picks);
        }
        Intent::Restore(id) => {
            // The pin may have moved since its patch was last applied.
            if let Some(patch) = edited.fix(*id)?.only_diff() {
                bases.insert(*id, search.base_of(patch, &search.stack.before(*id))?);
            }
        }
        Intent::Renumber(moves) => {
            // Several fixes move at once only when a branch brought them, each on top of the last.
            let mut tree = search
                .stack
                .before(moves.first().map_or(0, |first| first.from));
            for moved in moves {
                let step = Step::new(edited.fix(moved.to)?, &tree)?;
                if step.problems.is_empty() {
                    bases.insert(moved.to, tree.clone());
                    tree.apply(&step.delta);
                }
            }
        }
        _ => {}
    }
    Ok(bases)
}

/// The changes that keep the notes above the diffs whose hunks have all gone to another fix.
/// `rewritten` is the project with its new patches.
pub(super) fn notes(intent: &Intent, stored: &Project, rewritten: &Project) -> Result<Changes> {
    match intent {
        Intent::Fold { from, into } => {
            let mut notes = patch_notes::of(stored.fix(*into)?);
            notes.extend(patch_notes::of(stored.fix(*from)?));
            patch_notes::give_to(rewritten, *into, &notes)
        }
        Intent::Move { from, to, .. } => {
            let kept = rewritten.fix(*from).map(|fix| patch_notes::of(fix));
            let kept = kept.unwrap_or_default();
            let mut lost = patch_notes::of(stored.fix(*from)?);
            lost.retain(|note| !kept.contains(note));
            patch_notes::give_to(rewritten, *to, &lost)
        }
        _ => Ok(Changes::default()),
    }
}
