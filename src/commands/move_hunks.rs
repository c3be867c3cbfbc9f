//! `move`: gives hunks of one fix to another. The tree stays the same.

use std::path::PathBuf;

use itertools::Itertools;

use super::stack_edit::{self, StopOptions};
use crate::diagnostic::count;
use crate::engine::Workspace;
use crate::engine::rebase::{Intent, RebaseKind};
use crate::engine::records::hunk_choice::{chosen_lines, giver};
use crate::evaluate::{Context, Failure, Result, features_including};
use crate::model::FixId;
use crate::output::Output;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("which").multiple(true)))]
pub struct Args {
    /// The fix that has the hunks
    #[arg(
        required_unless_present = "stopped",
        conflicts_with = "stopped",
        requires = "which"
    )]
    from: Option<FixId>,
    /// The fix that is to have them
    #[arg(required_unless_present = "stopped", conflicts_with = "stopped")]
    to: Option<FixId>,
    /// A hunk's name or number, as `show FROM --hunks` lists it; K:2 or K:2-5 splits off those
    /// lines, as `show FROM --lines` counts them
    #[arg(long, value_name = "K", value_delimiter = ',', group = "which")]
    hunk: Vec<String>,
    /// Every hunk of this file
    #[arg(long, value_name = "FILE", group = "which")]
    file: Vec<PathBuf>,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Move)? {
        return Ok(output);
    }
    let (Some(from), Some(to)) = (args.from, args.to) else {
        return Err(stack_edit::missing_arguments("move 3 1 --hunk 2"));
    };

    let named = args.named_hunks();
    let description = format!("move {named} from fix {from} to fix {to}");
    if let Some(output) = stack_edit::recovered(&workspace, |it| it == description)? {
        return Ok(output);
    }

    let project = workspace.project()?;
    let (from, to) = (project.fix(from)?, project.fix(to)?);
    let features = features_including(&project, &context.features, from)?;
    let before = workspace.evaluator()?.evaluate(&project, &features)?;
    let stack = &before.stack;

    let giver = giver(stack, from, to).map_err(|error| Failure::from(error).with_stack(stack))?;
    let chosen = chosen_lines(&workspace, stack, giver, &args.hunk, &args.file)
        .map_err(|failure| failure.with_stack(stack))?;

    let mut hunks = count(
        chosen.iter().dedup_by(|a, b| a.hunk == b.hunk).count(),
        "hunk",
    );
    if args.hunk.iter().any(|typed| typed.contains(':')) {
        hunks = format!("{} of {hunks}", count(chosen.len(), "line"));
    }
    let intent = Intent::Move {
        from: from.id,
        to: to.id,
        removes_giver: from.record.unattributed && chosen == stack.hunk_lines_of(from.id)?,
        lines: chosen,
        named,
        amount: hunks,
    };
    stack_edit::run_with_features(&workspace, &features, intent)
}

impl Args {
    fn named_hunks(&self) -> String {
        let numbers = self.hunk.iter().map(|number| format!("hunk {number}"));
        let files = self.file.iter().map(|file| file.display().to_string());
        numbers.chain(files).join(", ")
    }
}
