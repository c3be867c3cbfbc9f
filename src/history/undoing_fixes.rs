//! Finds the fixes into which an upstream commit can be put back.

use std::collections::BTreeSet;

use super::audit::Audit;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::model::pins::Pins;
use crate::model::{FixId, is_hash};
use crate::project::Project;
use crate::source::Sources;
use crate::stack::step::Step;
use crate::stack::{Item, Stack};

/// The commit with this hash, and the fixes that undo it without saying so. There is at least one.
pub fn find(
    project: &Project,
    sources: &Sources,
    pins: &Pins,
    stacks: &[Stack],
    hash: &str,
) -> Result<(Commit, Vec<FixId>)> {
    let commit = find_commit(sources, pins, hash)?;
    let audit = Audit {
        project,
        sources,
        pins,
        items: None,
        suspects: &BTreeSet::from([commit.id.clone()]),
    };
    let mut result = audit.run(stacks);
    let undone = result.undone.remove(&commit.id).into_iter();
    let items: Vec<Item> = undone.flat_map(|undone| undone.by.into_keys()).collect();

    let steps = steps_to_restore(stacks, &items, &commit);
    if steps.is_empty() {
        let gap = result.gaps.pop();
        return Err(gap.unwrap_or_else(|| nothing_to_restore(&commit, &items)));
    }
    Ok((commit, steps.iter().map(|step| step.fix.id).collect()))
}

/// The commit with this hash, in the source's repository or in a fork's.
fn find_commit(sources: &Sources, pins: &Pins, hash: &str) -> Result<Commit> {
    if !is_hash(hash) {
        let error = Diagnostic::invalid(format!("`{hash}` is not a commit's hash"));
        return Err(error.help("`fixstack audit` lists the commits"));
    }

    let mut found = sources.resolve(&pins.source.location, hash, None);
    for layer in &pins.layers {
        found = found.or_else(|_| sources.resolve(&layer.git, hash, None));
    }
    sources.commit(&found?)
}

/// The steps of the fixes among `items`, but for those that say they mean to undo the commit.
fn steps_to_restore<'a>(stacks: &'a [Stack], items: &[Item], commit: &Commit) -> Vec<&'a Step> {
    let means_to = |fix: &Fix| {
        fix.record
            .reverts
            .iter()
            .any(|hash| commit.id.is_named_by(hash))
    };

    let mut steps = Vec::new();
    for item in items {
        if let Item::Fix(id) = item
            && let Some(step) = stacks.iter().find_map(|stack| stack.step(*id))
            && !means_to(&step.fix)
        {
            steps.push(step);
        }
    }
    steps
}

fn nothing_to_restore(commit: &Commit, items: &[Item]) -> Diagnostic {
    let hash = commit.id.short();
    match items.first() {
        None => Diagnostic::invalid(format!("no fix undoes {hash}"))
            .help("`fixstack audit` lists the commits that are undone"),
        Some(Item::Layer(name)) => {
            Diagnostic::invalid(format!("{hash} is undone by a resolution of layer {name}")).help(
                "delete that resolution in fixes/resolutions/, and run `fixstack bump` to resolve \
                 the file again",
            )
        }
        Some(item) => Diagnostic::invalid(format!("{item} undoes {hash} on purpose"))
            .help("take the commit out of `reverts` in its record first"),
    }
}
