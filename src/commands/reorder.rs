//! `reorder`: moves a fix to another place in the stack. Every number stays, and so does the tree.

use super::stack_edit::{self, StopOptions};
use crate::engine::Workspace;
use crate::engine::rebase::{Intent, RebaseKind};
use crate::engine::records::placing::{self, Beside};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The fix to move
    #[arg(value_name = "N", required_unless_present = "stopped")]
    #[arg(conflicts_with = "stopped", requires = "place")]
    id: Option<FixId>,
    /// Put it directly before this fix
    #[arg(long, value_name = "M", group = "place", conflicts_with = "stopped")]
    before: Option<FixId>,
    /// Put it directly after this fix
    #[arg(long, value_name = "M", group = "place", conflicts_with = "stopped")]
    after: Option<FixId>,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Reorder)? {
        return Ok(output);
    }
    let (Some(id), Some(place)) = (args.id, Beside::of(args.before, args.after)) else {
        return Err(stack_edit::missing_arguments("reorder 3 --before 1"));
    };

    let project = workspace.project()?;
    if placing::order_with(&project, id, place)? == project.ids() {
        let message = format!("{} comes directly {place} already", project.fix(id)?);
        return Ok(Output::of_project(&project).with_message(message));
    }

    stack_edit::run(&workspace, Intent::Reorder { id, place })
}
