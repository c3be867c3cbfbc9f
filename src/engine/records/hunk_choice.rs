//! Finds the lines that the user wants to move from one fix to another.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use itertools::Itertools;

use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::Workspace;
use crate::evaluate::Result;
use crate::model::fix::Fix;
use crate::stack::Stack;
use crate::stack::lines::hunk_names::HunkName;
use crate::stack::lines::hunks;
use crate::stack::lines::hunks::{DeltaLine, lines_of};
use crate::stack::step::Step;

/// The step of the fix that has the hunks, if the other fix can take them.
pub fn giver<'a>(stack: &'a Stack, from: &Fix, to: &Fix) -> diagnostic::Result<&'a Step> {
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

/// The lines that the user names, among those of the giver's hunks: by hunk, as `2`, `2:1-3` or a
/// hunk's name, and by file.
pub fn chosen_lines(
    workspace: &Workspace,
    stack: &Stack,
    giver: &Step,
    typed_hunks: &[String],
    files: &[PathBuf],
) -> Result<BTreeSet<DeltaLine>> {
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
    for typed in typed_hunks {
        let mut parts = typed.splitn(2, ':');
        let name = parts.next().unwrap_or_default();
        let Some(index) = hunk_named(&names, name)? else {
            return Err(lacks(format!("hunk {name}"), "--hunks").into());
        };

        let mut lines: Vec<DeltaLine> = lines_of(index, &all[index]).collect();
        if let Some(range) = parts.next() {
            let Some(some) = line_range(range).and_then(|range| lines.get(range)) else {
                return Err(lacks(format!("lines `{range}` in hunk {name}"), "--lines").into());
            };
            lines = some.to_vec();
        }
        chosen.extend(lines);
    }

    for file in files {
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
