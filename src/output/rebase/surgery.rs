//! The output of a pick, a reorder, a drop or a restore.

use super::conflicts;
use super::outcomes::Outcomes;
use crate::diagnostic::{Diagnostic, listing};
use crate::engine::rebase::{Conclusion, Run, Surgery};
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::output::command_output::Output;
use crate::output::reports::FixReport;
use crate::output::table::table;

/// `lines` go before the rest of the text.
pub(super) fn describe(
    mut lines: Vec<String>,
    run: &Run,
    surgery: &Surgery,
    outcomes: Outcomes,
) -> Output {
    let is_finished = matches!(run.conclusion, Conclusion::Finished);
    let errors = errors(run, surgery, &outcomes);

    let mut output = Output::default();
    output.layers = outcomes.layers;
    output.fixes = outcomes.fixes.into_values().collect();
    run.project
        .sort_by_position(&mut output.fixes, |fix| fix.id);
    lines.extend(outcome_table(&output.fixes, surgery, is_finished));

    let is_picked = |id: FixId| surgery.picks().iter().any(|picked| picked.id == id);
    if is_finished {
        // A pick that changes nothing gets no record.
        let is_left_out = |fix: &FixReport| is_picked(fix.id) && run.pass.is_absorbed(fix.id);
        output.fixes.retain(|fix| !is_left_out(fix));
        lines.extend(conclusion(run, surgery, &output.fixes));
    } else if run.pass.needs_a_person() {
        lines.push("stopped; no committed file has changed".to_owned());
    }

    if !surgery.picks().is_empty() {
        let ids = output.fixes.iter().map(|fix| fix.id);
        let picked: Vec<FixId> = ids.filter(|id| is_picked(*id)).collect();
        output = output.with_detail("picked", &picked);
    }
    output
        .with_updated(run.updated.clone())
        .with_tree(run.tree.clone())
        .with_errors(errors)
        .with_detail("finished", &is_finished)
        .with_lines(lines)
}

fn errors(run: &Run, surgery: &Surgery, outcomes: &Outcomes) -> Vec<Diagnostic> {
    let errors = match &run.conclusion {
        Conclusion::Finished => Vec::new(),
        Conclusion::Failed(errors) => errors.clone(),
        Conclusion::NeedsAPerson => {
            conflicts::findings(&run.pass, outcomes, Some(run.request.command()))
        }
    };
    let relocated = |error: Diagnostic| {
        let picks = surgery.picks().iter();
        picks.fold(error, |error, picked| picked.relocate(error))
    };
    errors.into_iter().map(relocated).collect()
}

/// A row for each fix that was not simply carried.
fn outcome_table(fixes: &[FixReport], surgery: &Surgery, is_finished: bool) -> Vec<String> {
    let mut rows = Vec::new();
    for fix in fixes.iter().filter(|fix| !fix.is_retired()) {
        let Some(outcome) = fix.outcome.filter(|outcome| *outcome > Outcome::Moved) else {
            continue;
        };
        let is_picked = surgery.picks().iter().any(|picked| picked.id == fix.id);
        let remark = match outcome {
            Outcome::Absorbed if !is_finished => "it would change nothing",
            Outcome::Absorbed if is_picked => "it changes nothing, and gets no record",
            Outcome::Absorbed => "it has nothing left to change, and is retired",
            _ => fix.reason.as_deref().unwrap_or_default(),
        };
        rows.push([
            format!("  fix {} ({})", fix.id, fix.slug),
            outcome.to_string(),
            remark.to_owned(),
        ]);
    }
    table(&rows)
}

fn conclusion(run: &Run, surgery: &Surgery, fixes: &[FixReport]) -> Vec<String> {
    let name = |id: &FixId| match run.project.fix(*id) {
        Ok(fix) => fix.to_string(),
        Err(_) => format!("fix {id}"),
    };
    match surgery {
        Surgery::Pick(picks) => {
            let added = fixes.iter();
            let added = added.filter(|fix| picks.iter().any(|picked| picked.id == fix.id));
            let line = |fix: &FixReport| {
                format!("picked fix {} ({}): {}", fix.id, fix.standing(), fix.title)
            };
            added.map(line).collect()
        }
        Surgery::Reorder { id, place } => vec![
            format!("{} now comes {place}", name(id)),
            format!("the order is {}", listing(run.project.ids())),
        ],
        Surgery::Drop(id) => vec![format!("dropped fix {id}; `fixstack undo` brings it back")],
        Surgery::Restore(id) => vec![format!("{} is applied again", name(id))],
    }
}
