//! `restore`: applies a retired fix again.

use crate::diagnostic::Diagnostic;
use crate::engine::Workspace;
use crate::engine::rebase::{self, RebaseKind, StopOptions, Surgery};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::{self, Output};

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
    if let Some(resumed) = args.stopped.resume(&workspace, RebaseKind::Restore)? {
        return Ok(output::rebase::resumed(
            &workspace,
            RebaseKind::Restore,
            resumed,
        )?);
    }
    let Some(id) = args.id else {
        let error = Diagnostic::invalid("a fix is needed");
        return Err(error.help("as in `fixstack restore 3`").into());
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

    let run = rebase::operate(&workspace, Surgery::Restore(id))?;
    Ok(output::rebase::describe(&workspace, &run, None)?)
}
