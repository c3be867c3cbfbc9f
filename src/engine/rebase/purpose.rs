//! Holds what a pass has carried against what the command was meant to do.

use super::in_progress::Rebase;
use super::intent::Intent;
use super::pass::{Combination, Pass};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::fix::Fix;
use crate::model::upstream::Status;
use crate::model::verdict::Outcome;
use crate::model::{FixId, features};
use crate::stack::carry::CarriedFix;

/// Refuses a result that defeats the command's purpose, and warns of one that may surprise.
pub(super) fn check(rebase: &Rebase<'_>, pass: &Pass) -> Result<()> {
    let context = &rebase.workspace.context;
    let intent = &rebase.state.request.intent;
    let amended = intent.amended();
    let effect_on = |combination: &Combination| combination.side_effect(&amended);
    let mut effects: Vec<String> = Vec::new();

    match intent {
        // Only the user's resolutions may change the tree.
        Intent::Reorder { .. } => {
            for effect in pass.combinations.iter().filter_map(effect_on) {
                let message = format!("in the new order, {effect}");
                if !rebase.is_paused {
                    return Err(Diagnostic::finding(message)
                        .note("nothing was changed")
                        .help(
                            "the fixes change the same lines: choose another place, or join them \
                         with `fixstack fold`",
                        ));
                }
                effects.push(message);
            }
        }
        Intent::Fold { .. } | Intent::Move { .. } => {
            if !rebase.is_paused && effect_on(&pass.combinations[0]).is_some() {
                let message = "moving these hunks would change the tree, so nothing was changed";
                return Err(Diagnostic::finding(message).help("move fewer hunks at a time"));
            }
            effects = changed_trees(pass, "moving these hunks");
        }
        Intent::Renumber(moves) if moves.iter().all(|it| !it.is_duplicate) => {
            effects = changed_trees(pass, "the new order");
        }
        Intent::Retire { ids, .. } => {
            for id in ids {
                check_retire(rebase, *id, pass)?;
            }
        }
        Intent::Restore(id) => check_restore(rebase, *id, pass)?,
        Intent::Import { picks, .. } => {
            let in_place = picks.iter().filter(|it| it.in_place.is_some());
            for picked in in_place.filter(|it| pass.is_emptied(it.id())) {
                let fix = rebase.project.fix(picked.id())?;
                let warning = Diagnostic::finding(format!("{fix} changes nothing, and is retired"));
                let help = "its patch moves to fixes/retired; take it out of the build's list";
                context.warn(warning.in_file(&picked.files.patch_file).help(help));
            }
        }
        Intent::PutBack { fixes, .. } => {
            for id in fixes.iter().filter(|id| pass.is_emptied(**id)) {
                let fix = rebase.project.fix(*id)?;
                let warning = Diagnostic::finding(format!("{fix} now changes nothing"));
                let help = format!("run `fixstack retire {id}`");
                context.warn(warning.in_file(&fix.document.file).help(help));
            }
        }
        _ => {}
    }

    if let Intent::Fold { from, into } = intent {
        let (from, into) = (rebase.stored.fix(*from)?, rebase.stored.fix(*into)?);
        context
            .warnings
            .extend(holds_more_than_was_sent(from, into));
    }
    if matches!(intent, Intent::Capture { .. } | Intent::Move { .. }) {
        for id in &amended {
            context.warnings.extend(
                rebase
                    .project
                    .fix(*id)
                    .ok()
                    .and_then(|fix| request_is_behind(fix)),
            );
        }
    }
    for effect in effects {
        let help = "if you did not mean that, run `fixstack undo`";
        context.warn(Diagnostic::finding(effect).help(help));
    }
    Ok(())
}

/// Names each tree that this operation has changed, although it should leave them all alone.
fn changed_trees(pass: &Pass, operation: &str) -> Vec<String> {
    let mut changed = Vec::new();
    for Combination {
        features,
        old,
        carried,
    } in &pass.combinations
    {
        let difference = old.tree.diff(&carried.tree);
        if old.is_sound() && !difference.is_empty() {
            changed.push(format!(
                "{operation} has changed the tree for features `{}`: {}",
                features::label(features),
                listing(difference.paths())
            ));
        }
    }
    changed
}

/// A fix that says it needs the retired one, and whose patch rests on it, is not merged away from it.
fn check_retire(rebase: &Rebase<'_>, id: FixId, pass: &Pass) -> Result<()> {
    let mut fixes = pass.combinations.iter().flat_map(|it| &it.carried.fixes);
    let needs_it =
        |it: &&CarriedFix| it.outcome == Outcome::Merged && it.fix.record.needs.contains(&id);
    let Some(CarriedFix { fix, .. }) = fixes.find(needs_it).filter(|_| !rebase.is_paused) else {
        return Ok(());
    };
    let message = format!("{fix} would lose a fix that it needs, so nothing was changed");
    let help = format!(
        "run `fixstack retire {}` first, or take the number out of its `needs`",
        fix.id
    );
    Err(Diagnostic::finding(message)
        .at(fix.document.place("needs"))
        .help(help))
}

fn check_restore(rebase: &Rebase<'_>, id: FixId, pass: &Pass) -> Result<()> {
    if !pass.is_emptied(id) {
        return Ok(());
    }
    let fix = rebase.stored.fix(id)?;
    let help = if rebase.is_paused {
        "run `fixstack restore --abort`, and it stays retired"
    } else {
        "it stays retired; a bump warns if the pin loses its change"
    };
    Err(Diagnostic::finding(format!(
        "{fix} would change nothing: the tree has its content"
    ))
    .at(fix.document.place("retired"))
    .help(help))
}

fn request_is_behind(fix: &Fix) -> Option<Diagnostic> {
    let upstream = &fix.record.upstream;
    let url = upstream
        .url
        .as_ref()
        .filter(|_| upstream.status == Status::Submitted)?;
    let message = format!("{fix} has changed, so its request is behind: {url}");
    Some(Diagnostic::finding(message).in_file(&fix.document.file).help(format!(
        "`fixstack export` makes the next version; once that is sent, run `fixstack mark {} submitted`",
        fix.id
    )))
}

fn holds_more_than_was_sent(from: &Fix, into: &Fix) -> Option<Diagnostic> {
    let upstream = &into.record.upstream;
    if !upstream.status.can_land() || upstream.reference() == from.record.upstream.reference() {
        return None;
    }
    let message = format!("{into} is `{}`, and now holds more", upstream.status);
    let warning = Diagnostic::finding(message).in_file(&into.document.file);
    Some(warning.help("if upstream does not have all of it, run `fixstack mark`"))
}
