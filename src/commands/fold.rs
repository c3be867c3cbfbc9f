//! `fold`: makes one fix of two. The tree stays the same.

use super::stack_edit::{self, StopOptions};
use crate::engine::Workspace;
use crate::engine::rebase::{Intent, RebaseKind};
use crate::evaluate::{Context, Result, features_including};
use crate::model::FixId;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The fix that goes
    #[arg(
        value_name = "N",
        required_unless_present = "stopped",
        conflicts_with = "stopped"
    )]
    from: Option<FixId>,
    /// The fix that it joins, which keeps its number, place, title and status
    #[arg(
        value_name = "M",
        required_unless_present = "stopped",
        conflicts_with = "stopped"
    )]
    into: Option<FixId>,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Fold)? {
        return Ok(output);
    }
    let (Some(from), Some(into)) = (args.from, args.into) else {
        return Err(stack_edit::missing_arguments("fold 3 1"));
    };

    let project = workspace.project()?;
    let intent = Intent::Fold { from, into };
    if let Some(output) =
        stack_edit::recovered(&workspace, |it| it == intent.description(&project))?
    {
        return Ok(output);
    }

    let features = features_including(&project, &context.features, project.fix(from)?)?;
    workspace.evaluator()?.evaluate(&project, &features)?;
    stack_edit::run_with_features(&workspace, &features, intent)
}
