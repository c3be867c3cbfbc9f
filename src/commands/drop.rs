//! `drop`: deletes a fix, with its record and its patch.

use super::stack_edit::{self, StopOptions};
use crate::engine::Workspace;
use crate::engine::rebase::{Intent, RebaseKind};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::Output;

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
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Drop)? {
        return Ok(output);
    }
    let Some(id) = args.id else {
        return Err(stack_edit::missing_arguments("drop 3"));
    };

    stack_edit::run(&workspace, Intent::Drop(id))
}
