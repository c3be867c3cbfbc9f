//! `pick`: brings in commits, pull requests and patch files as fixes.

use super::stack_edit::StopOptions;
use crate::engine::Workspace;
use crate::engine::rebase::RebaseKind;
use crate::evaluate::{Context, Result};
use crate::import::pick::{self, PickRequest, Picked, Skipped};
use crate::model::FixId;
use crate::output::{self, Line, Output};

#[derive(clap::Args)]
pub struct Args {
    /// A commit or its URL; a range A..B; a pull request, as '#12' or its URL; a patch file or a
    /// mailbox, with - for standard input; or a folder of patches
    #[arg(value_name = "WHAT", required_unless_present_any = ["stopped", "refresh"])]
    #[arg(conflicts_with = "stopped")]
    what: Vec<String>,
    /// Make fix N, which carries a pull request, follow the request's present head
    #[arg(long, value_name = "N", conflicts_with_all = ["what", "stopped"])]
    refresh: Option<FixId>,
    /// The repository that has the commits, or a layer's name; by default the source
    #[arg(long, value_name = "REPO", conflicts_with = "stopped")]
    from: Option<String>,
    /// Folders to drop from the names in a patch file
    #[arg(short = 'p', long, value_name = "N", default_value_t = 1)]
    strip: usize,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Pick)? {
        return Ok(output);
    }

    let request = PickRequest {
        what: &args.what,
        from: args.from.as_deref(),
        strip: args.strip,
    };
    let evaluation = workspace.evaluate()?;
    let Picked { run, skipped } = match args.refresh {
        Some(id) => pick::refresh(&workspace, &evaluation, id, request.from)?,
        None => pick::pick(&workspace, &evaluation, &request)?,
    };

    let line = |it: &Skipped| format!("{} is not picked: {}", it.what, it.reason);
    let lines: Vec<Line> = skipped.iter().map(line).map(Line::from).collect();
    let output = match run {
        Some(run) => output::rebase::describe_after(lines, &workspace, &run, None)?,
        None => Output::of_stack(&evaluation.stack)
            .with_detail("picked", &[(); 0])
            .with_lines(lines),
    };
    Ok(output.with_detail("skipped", &skipped))
}
