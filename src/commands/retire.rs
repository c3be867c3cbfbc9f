//! `retire`: stops applying a fix, and keeps its number, its entry and its tests.

use itertools::Itertools;

use super::stack_edit::{self, StopOptions};
use crate::diagnostic::Diagnostic;
use crate::engine::rebase::{self, Intent, RebaseKind, pause};
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::output::{self, Output};

const USUAL_REASON: &str = "No longer needed.";

#[derive(clap::Args)]
pub struct Args {
    /// The fixes
    #[arg(
        value_name = "N",
        required_unless_present = "stopped",
        conflicts_with = "stopped"
    )]
    #[arg(value_delimiter = ',')]
    ids: Vec<FixId>,
    /// Why it is no longer applied
    #[arg(long, value_name = "TEXT", default_value = USUAL_REASON)]
    reason: String,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Retire)? {
        return Ok(output);
    }
    if args.ids.is_empty() {
        return Err(stack_edit::missing_arguments("retire 3"));
    }

    let project = workspace.project()?;
    let mut ids = Vec::new();
    let mut remarks = Vec::new();
    for id in args.ids.iter().copied().unique() {
        match already_retired(project.fix(id)?, &args.reason) {
            Some(remark) => remarks.push(remark),
            None => ids.push(id),
        }
    }
    if ids.is_empty() {
        return Ok(Output::default().with_message(remarks.join("\n")));
    }
    context
        .warnings
        .extend(remarks.into_iter().map(Diagnostic::finding));

    let staying = project.fixes.iter();
    for other in staying.filter(|fix| !fix.is_retired() && !ids.contains(&fix.id)) {
        for id in other.record.needs.iter().filter(|id| ids.contains(id)) {
            let message = format!("{other} needs {}", project.name_of(*id));
            let warning = other.document.invalid("needs", message);
            context.warn(warning.help("check that it still works"));
        }
    }

    let intent = Intent::Retire {
        ids: ids.clone(),
        reason: args.reason.clone(),
    };
    if !pause::exists(workspace.root()) && workspace.evaluate().is_ok() {
        return stack_edit::run(&workspace, intent);
    }

    // With no stack to merge from, only the records change.
    let changes = rebase::retired(&project, &ids, &args.reason)?;
    let transaction = plans::edit_records(&workspace, &changes)?;
    let committed = transaction.commit(&intent.description(&project))?;
    let mut lines = ids.iter().map(|id| output::rebase::retired(&project, *id));
    Ok(Output::of_commit(&committed).with_message(lines.join("\n")))
}

/// What to say of a fix that is retired. It keeps its reason, which may be the evidence that
/// upstream took it.
fn already_retired(fix: &Fix, new_reason: &str) -> Option<String> {
    let reason = fix.record.retired.as_ref()?.trim();
    let mut remark = format!("{fix} is retired already: {reason}");
    if new_reason != USUAL_REASON && new_reason.trim() != reason {
        remark += &format!("\nto change that reason, edit {}", fix.document.file);
    }
    Some(remark)
}
