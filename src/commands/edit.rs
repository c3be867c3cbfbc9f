//! `edit`: shows the tree as of a fix, so that the user can amend it.

use crate::engine::rebase::pause;
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The fix
    #[arg(value_name = "N")]
    id: FixId,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    pause::require_none(workspace.root())?;

    let fix = project.fix(args.id)?;
    let partial = plans::begin_edit(&workspace, fix)?;
    let committed = partial.transaction.commit(&format!("edit {fix}"))?;

    Ok(Output::of_stack(&partial.stack)
        .with_tree(committed.tree)
        .with_updated(committed.updated)
        .with_message(format!(
            "the tree stands as of {fix}: edit .fixstack/tree, then run `fixstack capture`"
        )))
}
