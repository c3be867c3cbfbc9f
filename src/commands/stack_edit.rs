//! What the commands that change the stack have in common: they run a rebase, which can stop.

use crate::diagnostic::Diagnostic;
use crate::engine::rebase::{self, Intent, Rebase, RebaseKind, RunOptions, pause};
use crate::engine::{Workspace, log};
use crate::evaluate::{Failure, Result};
use crate::model::features::Features;
use crate::output::{self, Output};

/// The options of a command that can stop at a conflict.
#[derive(clap::Args)]
#[group(id = "stopped", multiple = true)]
pub struct StopOptions {
    /// Go on after a stop, taking your edits in the tree as the resolution
    #[arg(long = "continue")]
    resume: bool,
    /// Go on, and take this fix as the tree shows it: for `review`, and conflicts without markers
    #[arg(long, value_name = "N", value_delimiter = ',')]
    accept: Vec<String>,
    /// Give up after a stop, and put the tree back
    #[arg(long, conflicts_with_all = ["resume", "accept"])]
    pub abort: bool,
}

impl StopOptions {
    pub fn is_given(&self) -> bool {
        self.abort || self.resume || !self.accept.is_empty()
    }

    /// Does what the options ask of the stopped command. Returns nothing if a new one may begin.
    pub fn resume(&self, workspace: &Workspace, command: RebaseKind) -> Result<Option<Output>> {
        if self.abort {
            let tree = rebase::abort(workspace, command)?;
            return Ok(Some(output::rebase::aborted(command, tree)));
        }
        if !self.is_given() {
            clear_way(workspace, command)?;
            return Ok(None);
        }

        let Some(state) = pause::load(workspace.root())? else {
            if log::recovered(workspace)?.is_some() {
                return Ok(Some(finished(&command.to_string())));
            }
            let error = Diagnostic::invalid(format!("no {command} has stopped"));
            return Err(error.help("there is nothing to go on with").into());
        };
        pause::require_owner(&state, command)?;

        let mut options = RunOptions::default();
        options.accepted.items = &self.accept;
        let run = rebase::run(rebase::resume(workspace, state)?, &options)?;
        Ok(Some(output::rebase::describe(workspace, &run, None)?))
    }
}

/// Fails while another rebase is stopped. One that was killed before it could show its conflicts is
/// dropped, since the same command again is how one recovers.
fn clear_way(workspace: &Workspace, command: RebaseKind) -> Result<()> {
    if let Ok(Some(state)) = pause::load(workspace.root())
        && state.request.command() == command
        && state.progress.waiting.is_empty()
    {
        rebase::abort(workspace, command)?;
    }
    // To retire a fix is one way to settle its conflict.
    if command != RebaseKind::Retire {
        pause::require_none(workspace.root())?;
    }
    Ok(())
}

/// If opening the project has finished this very operation for a killed run, the output that says
/// so. To make it a second time would act on other fixes or hunks.
pub fn recovered(workspace: &Workspace, is_this: impl Fn(&str) -> bool) -> Result<Option<Output>> {
    let operation = log::recovered(workspace)?;
    let operation = operation.filter(|it| it.direction().is_none() && is_this(&it.description));
    Ok(operation.map(|it| finished(&format!("`{}`", it.description))))
}

fn finished(what: &str) -> Output {
    Output::default().with_message(format!("the interrupted {what} has been finished"))
}

/// Changes the stack, or stops where that needs a person.
pub fn run(workspace: &Workspace, intent: Intent) -> Result<Output> {
    run_with_features(workspace, &workspace.context.features, intent)
}

pub fn run_with_features(
    workspace: &Workspace,
    features: &Features,
    intent: Intent,
) -> Result<Output> {
    let rebase = Rebase::on_same_pins(workspace, features, intent)?;
    let run = rebase::run(rebase, &RunOptions::default())?;
    Ok(output::rebase::describe(workspace, &run, None)?)
}

/// The error for a command that has neither its arguments nor an option for a stop.
pub fn missing_arguments(example: &str) -> Failure {
    let error = Diagnostic::invalid("an argument is missing");
    error.help(format!("as in `fixstack {example}`")).into()
}
