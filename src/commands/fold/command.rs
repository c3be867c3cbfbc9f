//! The arguments of `fold`, and how it makes one change of two. The tree stays the same.

use std::collections::BTreeSet;

use super::record::JoinedRecord;
use crate::diagnostic::{self, Diagnostic};
use crate::engine::edits::refuse_retired;
use crate::engine::rebase::pause;
use crate::engine::{Workspace, intent, log, patch_notes, removal};
use crate::evaluate::{Context, Result, features_including};
use crate::model::fix::Fix;
use crate::model::{FixId, evidence};
use crate::output::Output;
use crate::project::{Changes, Project};

#[derive(clap::Args)]
pub struct Args {
    /// The fix that goes
    #[arg(value_name = "N")]
    from: FixId,
    /// The fix that it joins, which keeps its number, place, title and status
    #[arg(value_name = "M")]
    into: FixId,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    pause::require_none(workspace.root())?;

    let description = format!("fold fix {} into fix {}", args.from, args.into);
    if log::recovered(&workspace)?.is_some_and(|operation| operation.description == description) {
        return Ok(Output::default().with_message("the interrupted fold has been finished"));
    }

    let from = project.fix(args.from)?;
    let into = project.fix(args.into)?;
    check_pair(from, into)?;
    check_needs(&project, from, into)?;

    let features = features_including(&project, &context.features, from)?;
    let before = workspace.evaluator()?.evaluate(&project, &features)?;
    let moved = before.stack.with_all_hunks_moved(from.id, into.id);
    let mut deltas = moved.map_err(|error| {
        if error.kind != diagnostic::Kind::Finding {
            return error;
        }
        error.help(format!(
            "run `fixstack reorder {} --after {}`, which lets you resolve that, and fold then",
            from.id, into.id
        ))
    })?;
    deltas.remove(&from.id);

    let changes = records(&project, from, into)?;
    let notes: Vec<_> = [into, from]
        .into_iter()
        .flat_map(|fix| patch_notes::of(fix))
        .collect();
    let keep_notes = |folded: &Project| patch_notes::give_to(folded, into.id, &notes);
    let transaction = intent::redistribute(&workspace, &before, deltas, changes, keep_notes)?;
    let committed = transaction.commit(&description)?;

    let upstream = &into.record.upstream;
    if upstream.status.can_land() && upstream.reference() != from.record.upstream.reference() {
        let message = format!("{into} is `{}`, and now holds more", upstream.status);
        let warning = Diagnostic::finding(message).in_file(&into.document.file);
        context.warn(warning.help("if upstream does not have all of it, run `fixstack mark`"));
    }
    Ok(Output::of_commit(&committed).with_message(format!(
        "folded {from} into {into}: read its rationale in {}",
        into.document.file
    )))
}

fn check_pair(from: &Fix, into: &Fix) -> diagnostic::Result<()> {
    if from.id == into.id {
        let error = Diagnostic::invalid(format!("{from} cannot be folded into itself"));
        return Err(error.help("name the fix that goes, and then the one that it joins"));
    }
    refuse_retired(from)?;
    refuse_retired(into)?;

    let terms = |fix: &Fix| fix.record.when.iter().cloned().collect::<BTreeSet<_>>();
    if terms(from) != terms(into) {
        let message = format!("{from} and {into} are for different features");
        let error = from.document.invalid("when", message);
        return Err(error.help("give both the same `when` first"));
    }
    Ok(())
}

/// Refuses to take a change past a fix that it needs, or that needs it.
fn check_needs(project: &Project, from: &Fix, into: &Fix) -> diagnostic::Result<()> {
    let order = project.order();
    for other in project.fixes.iter().filter(|other| other.id != into.id) {
        let (needing, needed) = if order.precedes(into.id, other.id) {
            (from, &**other)
        } else {
            (&**other, from)
        };
        if needing.record.needs.contains(&needed.id) {
            let message = format!("{needing} needs {needed}, and would then come before it");
            return Err(Diagnostic::finding(message)
                .at(needing.document.place("needs"))
                .help("fold them the other way round, or reorder them first"));
        }
    }
    Ok(())
}

/// The changes to the records and to the evidence. The patches are rewritten afterwards.
fn records(project: &Project, from: &Fix, into: &Fix) -> diagnostic::Result<Changes> {
    let joined = JoinedRecord::new(project, from, into)?;
    let mut changes = Changes::default();
    changes.save(&joined.document);

    for other in project.fixes.iter().filter(|other| other.id != into.id) {
        let needs = &other.record.needs;
        if needs.contains(&from.id) {
            let heir = |id: &FixId| if *id == from.id { into.id } else { *id };
            let needs: BTreeSet<FixId> = needs.iter().map(heir).collect();
            let mut document = other.document.clone();
            document.set("needs", Vec::from_iter(needs))?;
            changes.save(&document);
        }
    }

    if let Some(stored) = project.evidence()? {
        let mut results = stored.clone();
        results.hand_over(from.id, into.id, &joined.kept_test_names);
        if results != stored {
            changes.write(evidence::FILE, results.to_text());
        }
    }

    let with_joined = project.with(&changes)?;
    changes.extend(removal::changes(&with_joined, from)?);
    Ok(changes)
}
