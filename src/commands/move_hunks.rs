//! `move`: gives hunks of one fix to another. The tree stays the same.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;

use super::stack_edit::{self, StopOptions};
use crate::diagnostic::{self, Diagnostic, count, listing};
use crate::engine::Workspace;
use crate::engine::rebase::{Intent, RebaseKind};
use crate::evaluate::{Context, Failure, Result, features_including};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::output::Output;
use crate::stack::Stack;
use crate::stack::lines::hunk_lines::{HunkLine, lines_of};
use crate::stack::lines::hunk_names::HunkName;
use crate::stack::lines::hunks;
use crate::stack::step::Step;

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
    let chosen = chosen_lines(&workspace, stack, giver, args)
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

/// The lines that the arguments name, among those of the giver's hunks.
fn chosen_lines(
    workspace: &Workspace,
    stack: &Stack,
    giver: &Step,
    args: &Args,
) -> Result<BTreeSet<HunkLine>> {
    let all = hunks::of_delta(&giver.delta)?;
    let names = stack.hunk_names(giver)?;
    let lacks = |what: String, option: &str| {
        let error = Diagnostic::invalid(format!("{} has no {what}", giver.fix));
        error.help(format!(
            "`fixstack show {} {option}` lists them",
            giver.fix.id
        ))
    };

    let mut chosen = BTreeSet::new();
    for typed in &args.hunk {
        let mut parts = typed.splitn(2, ':');
        let name = parts.next().unwrap_or_default();
        let Some(index) = hunk_named(&names, name)? else {
            return Err(lacks(format!("hunk {name}"), "--hunks").into());
        };

        let mut lines: Vec<HunkLine> = lines_of(index, &all[index]).collect();
        if let Some(range) = parts.next() {
            let Some(some) = line_range(range).and_then(|range| lines.get(range)) else {
                return Err(lacks(format!("lines `{range}` in hunk {name}"), "--lines").into());
            };
            lines = some.to_vec();
        }
        chosen.extend(lines);
    }

    for file in &args.file {
        let path = workspace.tree_path(file)?;
        if giver.delta.get(&path).is_none() {
            return Err(lacks(format!("hunk in {path}"), "--hunks").into());
        }
        for (index, hunk) in all.iter().enumerate().filter(|(_, hunk)| hunk.path == path) {
            chosen.extend(lines_of(index, hunk));
        }
    }
    Ok(chosen)
}

/// The index of the hunk with this name, or with this number from 1.
fn hunk_named(names: &[HunkName], typed: &str) -> diagnostic::Result<Option<usize>> {
    if let Ok(number) = typed.parse::<usize>() {
        return Ok(number.checked_sub(1).filter(|index| *index < names.len()));
    }

    let matching: Vec<usize> = names.iter().positions(|name| name.matches(typed)).collect();
    if matching.len() > 1 {
        let full_names = listing(matching.iter().map(|index| &names[*index]));
        let error = Diagnostic::invalid(format!("several hunks are named {typed}"));
        return Err(error.help(format!("choose among {full_names}")));
    }
    Ok(matching.first().copied())
}

/// Reads `2` or `2-5`, which count from 1, as a range of indexes.
fn line_range(text: &str) -> Option<Range<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let start = first.parse::<usize>().ok()?.checked_sub(1)?;
    let end = last.parse().ok()?;
    (start < end).then_some(start..end)
}
