//! `bisect`: finds the fix, or the upstream commit, at which a command begins to fail.

use crate::diagnostic::Diagnostic;
use crate::engine::Workspace;
use crate::engine::verification;
use crate::evaluate::{Context, Failure, Result, pins};
use crate::history::bisect::bisection::Bisection;
use crate::history::bisect::commits::UpstreamCommits;
use crate::history::bisect::fixes::StackItems;
use crate::history::bisect::points::BisectHistory;
use crate::history::forecast::ForecastRange;
use crate::output::{Output, bisection};
use crate::stack::Stack;
use crate::sys::fs;
use crate::verify::build_options::BuildOptions;
use crate::verify::probe::{ProbeCommand, ProbeFolder};
use crate::verify::{Setup, Trust};

#[derive(clap::Args)]
pub struct Args {
    /// A shell command, run in the built tree: exit 0 is good, 125 skips, and a failure is bad
    #[arg(long, value_name = "CMD")]
    run: String,
    /// Search upstream's commits from the pin to REV, with the stack carried to each; by default
    /// the fixes are searched
    #[arg(long, value_name = "REV")]
    to: Option<String>,
    /// Search this layer's fork, not the source
    #[arg(long, value_name = "NAME", requires = "to")]
    layer: Option<String>,
    /// How long one run of the command may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Build each tree from nothing, for a build that does not notice every change
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    building: BuildOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    if args.run.trim().is_empty() {
        let error = Diagnostic::invalid("the command after --run is empty");
        return Err(error.help("give one that fails on the defect").into());
    }

    let workspace = Workspace::to_read(context)?;
    let Some(to) = &args.to else {
        let stack = workspace.evaluate()?.stack;
        return bisect(&workspace, &stack, &StackItems::new(&stack), args);
    };

    // The lock has the last pin that worked, even where the manifest's has been moved on.
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let pins = pins::locked(&project, &evaluator.sources)?;
    let stack = evaluator.stack(&project, &pins, &context.features)?;
    Failure::unless_sound(&stack)?;

    let horizon = ForecastRange {
        layer: args.layer.as_deref(),
        to: Some(to),
    };
    let commits = UpstreamCommits::new(evaluator, &project, &pins, &stack, &horizon)?;
    bisect(&workspace, &stack, &commits, args)
}

fn bisect(
    workspace: &Workspace,
    stack: &Stack,
    history: &dyn BisectHistory,
    args: &Args,
) -> Result<Output> {
    let context = &workspace.context;
    let project = workspace.project()?;
    let changed = stack.fixed_paths();
    let setup = Setup {
        trust: if args.fresh {
            Trust::Nothing
        } else {
            Trust::Incremental
        },
        ..verification::setup(
            workspace,
            &project,
            &context.features,
            changed,
            &args.building,
        )?
    };

    // In a fresh checkout, no command that takes the project's lock has made this yet.
    let work = workspace.work();
    if !work.join(".gitignore").exists() {
        fs::write(&work.join(".gitignore"), b"*\n")?;
    }

    let folder = ProbeFolder::open(&setup, &work)?;
    let command = ProbeCommand {
        script: &args.run,
        timeout_seconds: args.timeout.into(),
    };
    let mut bisection = Bisection::new(history, context.progress);
    bisection.run(&folder, &command)?;

    let logs = fs::relative(workspace.root(), &folder.logs());
    Ok(bisection::describe(
        Output::of_project(&project),
        &bisection,
        logs,
    ))
}
