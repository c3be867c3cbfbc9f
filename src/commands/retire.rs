//! `retire`: stops applying a fix, and keeps its number, its entry and its tests.

use crate::engine::{Workspace, intent};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::Output;
use crate::project::Changes;

const USUAL_REASON: &str = "No longer needed.";

#[derive(clap::Args)]
pub struct Args {
    /// The fix
    #[arg(value_name = "N")]
    id: FixId,
    /// Why it is no longer applied
    #[arg(long, value_name = "TEXT", default_value = USUAL_REASON)]
    reason: String,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    let fix = project.fix(args.id)?;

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

    let mut document = fix.document.clone();
    document.set("retired", args.reason.as_str())?;
    let mut changes = Changes::default();
    changes.save(&document);

    let transaction = intent::edit_records(&workspace, &changes)?;
    let committed = transaction.commit(&format!("retire {fix}"))?;
    Ok(Output::of_commit(&committed).with_message(format!(
        "{fix} is retired; its number, its entry and its tests stay"
    )))
}
