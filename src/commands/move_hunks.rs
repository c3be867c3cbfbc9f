//! `move`: gives hunks of one fix to another. The tree stays the same.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::diagnostic::{self, Diagnostic, count};
use crate::engine::rebase::pause;
use crate::engine::{Workspace, intent, log};
use crate::evaluate::{Context, Failure, Result, features_including};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::output::Output;
use crate::stack::step::Step;
use crate::stack::{Stack, hunks};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("which").required(true).multiple(true)))]
pub struct Args {
    /// The fix that has the hunks
    from: FixId,
    /// The fix that is to have them
    to: FixId,
    /// A hunk's number, as `show FROM --hunks` lists it
    #[arg(long, value_name = "K", value_delimiter = ',', group = "which")]
    hunk: Vec<usize>,
    /// Every hunk of this file
    #[arg(long, value_name = "FILE", group = "which")]
    file: Vec<PathBuf>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    pause::require_none(workspace.root())?;

    // The numbers now name other hunks, so running a killed move again must not move those.
    let description = args.description();
    if log::recovered(&workspace)?.is_some_and(|operation| operation.description == description) {
        return Ok(Output::default().with_message("the interrupted move has been finished"));
    }

    let from = project.fix(args.from)?;
    let to = project.fix(args.to)?;
    let features = features_including(&project, &context.features, from)?;
    let before = workspace.evaluator()?.evaluate(&project, &features)?;
    let stack = &before.stack;

    let giver = giver(stack, from, to).map_err(|error| Failure::from(error).with_stack(stack))?;
    let chosen =
        chosen_hunks(&workspace, giver, args).map_err(|failure| failure.with_stack(stack))?;

    let deltas = stack.with_hunks_moved(from.id, to.id, &|index, _| chosen.contains(&index))?;
    let committed = intent::redistribute(&workspace, &before, deltas)?.commit(&description)?;
    let hunks = count(chosen.len(), "hunk");
    Ok(Output::of_commit(&committed).with_message(format!("moved {hunks} from {from} to {to}")))
}

impl Args {
    fn description(&self) -> String {
        let numbers = self.hunk.iter().map(|number| format!("hunk {number}"));
        let files = self.file.iter().map(|file| file.display().to_string());
        let what: Vec<String> = numbers.chain(files).collect();
        format!(
            "move {} from fix {} to fix {}",
            what.join(", "),
            self.from,
            self.to
        )
    }
}

/// The step of the fix that has the hunks, if the other fix can take them.
fn giver<'a>(stack: &'a Stack, from: &Fix, to: &Fix) -> diagnostic::Result<&'a Step> {
    let help = if from.id == to.id {
        "name another fix"
    } else if to.is_retired() {
        "name a fix that is not retired"
    } else if let Some(step) = stack.step(from.id)
        && stack.step(to.id).is_some()
    {
        return Ok(step);
    } else {
        "name another fix that applies with the same features"
    };
    Err(Diagnostic::invalid(format!("{to} cannot take hunks from {from}")).help(help))
}

/// The indices of the hunks that the arguments name, among those of the giver.
fn chosen_hunks(workspace: &Workspace, giver: &Step, args: &Args) -> Result<BTreeSet<usize>> {
    let all = hunks::of_delta(&giver.delta)?;
    let lacks = |what: String| {
        let error = Diagnostic::invalid(format!("{} has no {what}", giver.fix));
        Failure::from(error.help(format!(
            "`fixstack show {} --hunks` lists them",
            giver.fix.id
        )))
    };

    let mut chosen = BTreeSet::new();
    for number in &args.hunk {
        if !(1..=all.len()).contains(number) {
            return Err(lacks(format!("hunk {number}")));
        }
        chosen.insert(number - 1);
    }
    for file in &args.file {
        let path = workspace.tree_path(file)?;
        if giver.delta.get(&path).is_none() {
            return Err(lacks(format!("hunk in {path}")));
        }
        chosen.extend((0..all.len()).filter(|index| all[*index].path == path));
    }
    Ok(chosen)
}
