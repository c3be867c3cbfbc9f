//! `undo` and `redo`: take back the last operation, or the last undo.

use crate::diagnostic::Diagnostic;
use crate::engine::log::{self, OperationLog};
use crate::engine::operation::Direction;
use crate::engine::rebase::pause;
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::model::features::{self, Features};
use crate::output::pin_tags::PinTags;
use crate::output::{Line, Output};

pub fn run(context: &Context, direction: Direction) -> Result<Output> {
    let workspace = Workspace::to_write_at(context, log::find_root(&context.folder)?)?;

    // Running a killed undo again must not go one step further back.
    if let Some(recovered) = log::recovered(&workspace)?
        && recovered.direction() == Some(direction)
    {
        let description = recovered.description;
        let message = format!("the interrupted {direction} of `{description}` has been finished");
        return Ok(Output::default().with_message(message));
    }

    let log = OperationLog::read(workspace.root())?;
    context.warnings.extend(log.damage());
    let Some(operation) = log.next(direction) else {
        pause::require_none(workspace.root())?;
        let error = Diagnostic::invalid(format!("there is nothing to {direction}"));
        return Err(error
            .help("`fixstack log` shows the operations that are kept; old ones are dropped")
            .into());
    };

    let description = &operation.description;
    let view_before = workspace.worktree().view().clone();
    let committed = plans::revert(&workspace, operation, direction)?.commit(description)?;
    let description = PinTags::of_workspace(&workspace).add_to_labels(description);
    let mut message = match direction {
        Direction::Undo => {
            Line::from(format!("undid `{description}`"))
                + Line::markup("; `fixstack redo` brings it back")
        }
        Direction::Redo => Line::from(format!("redid `{description}`")),
    };

    let worktree = workspace.worktree();
    let view = worktree.view();
    if let Some(id) = view
        .editing_id()
        .filter(|_| view.editing != view_before.editing)
    {
        message += Line::markup(&format!("\n`fixstack capture` now writes to fix {id}"));
    }
    if committed.tree.is_some() && view.features != view_before.features {
        context.warn(features_warning(&view_before.features, &view.features));
    }
    Ok(Output::of_commit(&committed).with_styled_message(message))
}

fn features_warning(before: &Features, now: &Features) -> Diagnostic {
    Diagnostic::finding(format!(
        "the tree was for features `{}`, and is back at `{}`",
        features::label(before),
        features::label(now)
    ))
    .help("`fixstack apply` writes it for the --features that you give")
}
