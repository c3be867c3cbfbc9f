//! `restore`: applies a retired fix again.

use super::stack_edit::{self, StopOptions};
use crate::engine::Workspace;
use crate::engine::rebase::{Intent, RebaseKind};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The retired fix
    #[arg(value_name = "N", required_unless_present = "stopped")]
    #[arg(conflicts_with = "stopped")]
    id: Option<FixId>,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Restore)? {
        return Ok(output);
    }
    let Some(id) = args.id else {
        return Err(stack_edit::missing_arguments("restore 3"));
    };

    let project = workspace.project()?;
    let fix = project.fix(id).map_err(|error| {
        error.help("`fixstack list` shows the fixes, and `fixstack undo` takes back a drop")
    })?;
    if !fix.is_retired() {
        let message = format!("{fix} is not retired");
        return Ok(Output::of_project(&project).with_message(message));
    }
    for needed in &fix.record.needs {
        let needed = project.fix(*needed)?;
        if needed.is_retired() {
            let message = format!("{fix} needs {needed}, which is retired");
            let warning = fix.document.invalid("needs", message);
            context.warn(warning.help("restore that too, unless the pin has its change"));
        }
    }

    stack_edit::run(&workspace, Intent::Restore(id))
}
