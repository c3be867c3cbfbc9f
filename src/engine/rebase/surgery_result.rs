//! Holds what a pass has carried against what the surgery was meant to do.

use super::in_progress::Rebase;
use super::pass::{Combination, Pass};
use super::surgery::Surgery;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::verdict::Outcome;
use crate::model::{FixId, features};
use crate::project::Changes;

/// Refuses a result that defeats the surgery's purpose.
pub(super) fn check(rebase: &Rebase<'_>, surgery: &Surgery, pass: &Pass) -> Result<()> {
    match surgery {
        Surgery::Reorder { .. } => check_reorder(rebase, pass),
        Surgery::Restore(id) => check_restore(rebase, *id, pass),
        Surgery::Pick(_) | Surgery::Drop(_) => Ok(()),
    }
}

/// A new order is meant to leave the tree alone. Only the user's resolutions may change it.
fn check_reorder(rebase: &Rebase<'_>, pass: &Pass) -> Result<()> {
    for change in pass.combinations.iter().filter_map(side_effect) {
        let finding = Diagnostic::finding(format!("in the new order, {change}"));
        if !rebase.is_paused {
            return Err(finding.note("nothing was changed").help(
                "the fixes change the same lines: choose another place, or join them with \
                 `fixstack fold`",
            ));
        }
        let warning = finding.help("if you did not mean that, run `fixstack undo`");
        rebase.workspace.context.warn(warning);
    }
    Ok(())
}

/// Says how the carried stack differs from the old one, other than by its order.
pub(super) fn side_effect(combination: &Combination) -> Option<String> {
    let Combination { old, carried, .. } = combination;
    let difference = old.tree.diff(&carried.tree);
    let mut emptied = carried.fixes.iter();

    let effect = if old.is_sound() && !difference.is_empty() {
        format!("the tree differs in {}", listing(difference.paths()))
    } else {
        let emptied = emptied.find(|step| step.outcome == Outcome::Absorbed)?;
        format!("{} has nothing left to change", emptied.fix)
    };
    if combination.features.is_empty() {
        return Some(effect);
    }
    let label = features::label(&combination.features);
    Some(format!("{effect}, with features `{label}`"))
}

fn check_restore(rebase: &Rebase<'_>, id: FixId, pass: &Pass) -> Result<()> {
    if !pass.is_absorbed(id) {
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

/// Takes back the files of the picked fixes that have come to change nothing.
pub(super) fn without_empty_picks(surgery: &Surgery, pass: &Pass) -> Changes {
    let mut changes = Changes::default();
    for picked in surgery.picks() {
        if pass.is_absorbed(picked.id) {
            changes.remove(&picked.record_file);
            changes.remove(&picked.patch_file);
        }
    }
    changes
}
