//! `drop`: deletes a fix, with its record and its patch.

use crate::diagnostic::Diagnostic;
use crate::engine::Workspace;
use crate::engine::rebase::{self, RebaseKind, StopOptions, Surgery};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::{self, Output};

#[derive(clap::Args)]
pub struct Args {
    /// The fix to delete; `fixstack retire` would keep its number, entry and tests
    #[arg(value_name = "N", required_unless_present = "stopped")]
    #[arg(conflicts_with = "stopped")]
    id: Option<FixId>,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(resumed) = args.stopped.resume(&workspace, RebaseKind::Drop)? {
        return Ok(output::rebase::resumed(
            &workspace,
            RebaseKind::Drop,
            resumed,
        )?);
    }
    let Some(id) = args.id else {
        let error = Diagnostic::invalid("a fix is needed");
        return Err(error.help("as in `fixstack drop 3`").into());
    };

    let run = rebase::operate(&workspace, Surgery::Drop(id))?;
    Ok(output::rebase::describe(&workspace, &run, None)?)
}
