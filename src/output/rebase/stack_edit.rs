//! The output of a rebase that moves no pin and captures nothing, such as a pick or a fold.

use itertools::Itertools;

use super::conflicts;
use super::outcomes::Outcomes;
use crate::diagnostic::{Diagnostic, count, listing};
use crate::engine::rebase::{Conclusion, Intent, RebaseKind, Renumbered, Run};
use crate::model::FixId;
use crate::model::verdict::Outcome;
use crate::output::command_output::Output;
use crate::output::line::Line;
use crate::output::reports::FixReport;
use crate::output::styles;
use crate::output::table::table;
use crate::project::Project;
use crate::stack::Item;

/// `lines` go before the rest of the text.
pub(super) fn describe(mut lines: Vec<Line>, run: &Run, outcomes: Outcomes) -> Output {
    let intent = &run.request.intent;
    let is_finished = matches!(run.conclusion, Conclusion::Finished);
    let errors = errors(run, intent, &outcomes);

    let mut output = Output::default();
    output.layers = outcomes.layers;
    output.fixes = outcomes.fixes.into_values().collect();
    run.project
        .sort_by_position(&mut output.fixes, |fix| fix.id);
    lines.extend(outcome_table(&output.fixes, intent, is_finished));

    let is_picked = |id: FixId| intent.picks().iter().any(|picked| picked.id() == id);
    if is_finished {
        // A pick that changes nothing gets no record.
        let is_left_out = |fix: &FixReport| is_picked(fix.id) && run.pass.is_emptied(fix.id);
        output.fixes.retain(|fix| !is_left_out(fix));
        let conclusion = conclusion(run, intent, &output.fixes);
        if let Some(stack) = run
            .stack
            .as_ref()
            .filter(|_| intent.command().only_edits_records())
        {
            output = Output::of_stack(stack).with_detail("message", &conclusion.iter().join("\n"));
        }
        lines.extend(conclusion);
    } else if run.is_stopped && run.pass.needs_a_person() {
        lines.push(conflicts::stopped_line());
    }

    if intent.command() == RebaseKind::Pick {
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

fn errors(run: &Run, intent: &Intent, outcomes: &Outcomes) -> Vec<Diagnostic> {
    let errors = match &run.conclusion {
        Conclusion::Finished => Vec::new(),
        Conclusion::Failed(errors) => errors.clone(),
        Conclusion::NeedsAPerson => {
            conflicts::findings(&run.pass, outcomes, Some(run.request.command()))
        }
    };
    let relocated = |error: Diagnostic| {
        let picks = intent.picks().iter();
        picks.fold(error, |error, picked| picked.relocate(error))
    };
    errors.into_iter().map(relocated).collect()
}

/// A row for each fix that was not simply carried.
fn outcome_table(fixes: &[FixReport], intent: &Intent, is_finished: bool) -> Vec<Line> {
    // To merge the later fixes is what an edit of the records is expected to do.
    let is_quiet = is_finished && intent.command().only_edits_records();
    let amended = intent.amended();

    let mut rows = Vec::new();
    for fix in fixes.iter().filter(|fix| !fix.is_retired()) {
        let Some(outcome) = fix.outcome.filter(|outcome| *outcome > Outcome::Moved) else {
            continue;
        };
        // A fix that the command itself empties has not been absorbed by anything.
        let is_expected = if outcome.is_emptied() {
            amended.contains(&fix.id)
        } else {
            is_quiet
        };
        if is_expected {
            continue;
        }
        let remark = if !outcome.is_emptied() {
            fix.reason.as_deref().unwrap_or_default()
        } else if !is_finished {
            "it would change nothing"
        } else if intent.picks().iter().any(|picked| picked.id() == fix.id) {
            "it changes nothing, and gets no record"
        } else {
            "it has nothing left to change, and is retired"
        };
        rows.push([
            format!("  fix {} ({})", fix.id, fix.slug).into(),
            Line::result(outcome),
            remark.into(),
        ]);
    }
    table(rows)
}

fn conclusion(run: &Run, intent: &Intent, fixes: &[FixReport]) -> Vec<Line> {
    let name = |id: &FixId| run.began.name_of(*id);
    match intent {
        Intent::Pick(picks) => {
            let added = fixes.iter();
            let added = added.filter(|fix| picks.iter().any(|picked| picked.id() == fix.id));
            let line = |fix: &FixReport| {
                format!("picked fix {} ({}): {}", fix.id, fix.standing(), fix.title)
            };
            added.map(line).map(Line::from).collect()
        }
        Intent::Reorder { id, place } => vec![
            format!("{} now comes {place}", name(id)).into(),
            format!("the order is {}", listing(run.project.ids())).into(),
        ],
        Intent::Drop(id) => {
            let sentence = format!("dropped fix {id}; `fixstack undo` brings it back");
            vec![Line::markup(&sentence)]
        }
        Intent::Restore(id) => vec![format!("{} is applied again", name(id)).into()],
        Intent::Retire { ids, .. } => ids
            .iter()
            .map(|id| retired(&run.began, *id).into())
            .collect(),
        Intent::Fold { from, into } => {
            let file = run.project.fix(*into).map(|fix| fix.document.file.as_str());
            let file = file.unwrap_or_default();
            let (from, into) = (name(from), name(into));
            vec![format!("folded {from} into {into}: read its rationale in {file}").into()]
        }
        Intent::Move {
            from, to, amount, ..
        } => vec![format!("moved {amount} from {} to {}", name(from), name(to)).into()],
        Intent::Renumber(moves) => {
            let line = |moved: &Renumbered| format!("{} is now fix {}", moved.file, moved.to);
            moves.iter().map(line).map(Line::from).collect()
        }
        Intent::PutBack {
            commit,
            subject,
            fixes,
        } => {
            let fixes = listing(fixes.iter().copied().map(Item::Fix));
            let rest = format!(" \"{subject}\" back into {fixes}; the result is ");
            let doubt = Line::styled(styles::DOUBTFUL, "not verified");
            vec![Line::from("put ") + Line::commit(commit.short()) + rest + doubt]
        }
        Intent::Import { picks, .. } => {
            vec![format!("imported {}", count(picks.len(), "record")).into()]
        }
        Intent::Bump { .. } | Intent::Capture { .. } => Vec::new(),
    }
}

pub fn retired(project: &Project, id: FixId) -> String {
    let name = project.name_of(id);
    format!("{name} is retired; its number, its entry and its tests stay")
}
