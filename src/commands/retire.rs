//! `retire`: stops applying a fix, and keeps its number, its entry and its tests.

use super::stack_edit::{self, StopOptions};
use crate::engine::rebase::{self, Intent, RebaseKind, pause};
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::{self, Output};

const USUAL_REASON: &str = "No longer needed.";

#[derive(clap::Args)]
pub struct Args {
    /// The fix
    #[arg(
        value_name = "N",
        required_unless_present = "stopped",
        conflicts_with = "stopped"
    )]
    id: Option<FixId>,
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
    let Some(id) = args.id else {
        return Err(stack_edit::missing_arguments("retire 3"));
    };
    let project = workspace.project()?;
    let fix = project.fix(id)?;

    // The reason that it has may be the evidence that upstream took it.
    if let Some(reason) = &fix.record.retired {
        let mut message = format!("{fix} is retired already: {}", reason.trim());
        if args.reason != USUAL_REASON && args.reason.trim() != reason.trim() {
            message += &format!("\nto change that reason, edit {}", fix.document.file);
        }
        return Ok(Output::default().with_message(message));
    }

    for other in &project.fixes {
        if other.record.needs.contains(&fix.id) && !other.is_retired() {
            let warning = other
                .document
                .invalid("needs", format!("{other} needs {fix}"));
            context.warn(warning.help("check that it still works"));
        }
    }

    let intent = Intent::Retire {
        id,
        reason: args.reason.clone(),
    };
    if !pause::exists(workspace.root()) && workspace.evaluate().is_ok() {
        return stack_edit::run(&workspace, intent);
    }

    // With no stack to merge from, only the record changes.
    let transaction = plans::edit_records(&workspace, &rebase::retired(fix, &args.reason)?)?;
    let committed = transaction.commit(&intent.description(&project))?;
    Ok(Output::of_commit(&committed).with_message(output::rebase::retired(&project, id)))
}
