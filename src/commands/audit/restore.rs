//! Puts a whole upstream commit back into the fixes that undo it.
//!
//! Taking out only the hunks that purely undo it could leave half of the commit in the code.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::rebase::pause;
use crate::engine::{Workspace, intent};
use crate::evaluate::audit::Audit;
use crate::evaluate::{Context, Result, pins};
use crate::model::FixId;
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::model::is_hash;
use crate::model::lock::Pins;
use crate::output::Output;
use crate::source::Sources;
use crate::stack::step::Step;
use crate::stack::{Item, Stack, restore};
use crate::sys::fs;
use crate::text::lines::is_binary;
use crate::text::merge::Side;
use crate::tree::{Change, Delta, Entry, TreePath, content};

/// One fix with the commit put back.
struct RestoredFix<'a> {
    step: &'a Step,
    /// The change to the fix's result. A file in conflict has markers.
    edits: Delta,
    conflicts: Vec<TreePath>,
}

pub(super) fn run(context: &Context, hash: &str) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    pause::require_none(workspace.root())?;

    let evaluator = workspace.evaluator()?;
    let sources = &evaluator.sources;
    let pins = pins::settled(&project, sources)?;
    let stacks = evaluator.sound_stacks(&project, &pins)?;
    let commit = find_commit(sources, &pins, hash)?;

    let audit = Audit {
        project: &project,
        sources,
        pins: &pins,
        items: None,
        suspects: &BTreeSet::from([commit.id.clone()]),
    };
    let mut result = audit.run(&stacks);
    let undone = result.undone.remove(&commit.id);
    let items: Vec<Item> = undone
        .into_iter()
        .flat_map(|undone| undone.by.into_keys())
        .collect();

    let change = sources.change_of(&commit)?;
    let mut restored = Vec::new();
    for step in steps_to_restore(&stacks, &items, &commit) {
        restored.push(RestoredFix::new(step, &change)?);
    }
    if restored.is_empty() {
        return Err(result
            .gaps
            .pop()
            .unwrap_or_else(|| nothing_to_restore(&commit, &items))
            .into());
    }

    match restored.iter().find(|fix| !fix.conflicts.is_empty()) {
        Some(fix) => hand_over(&workspace, fix, &commit),
        None => store(&workspace, &restored, &commit),
    }
}

/// The commit with this hash, in the source's repository or in a fork's.
fn find_commit(sources: &Sources, pins: &Pins, hash: &str) -> diagnostic::Result<Commit> {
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

impl<'a> RestoredFix<'a> {
    fn new(step: &'a Step, commit: &Delta) -> diagnostic::Result<Self> {
        let mut edits = Vec::new();
        let mut conflicts = Vec::new();
        for ours in &step.delta {
            let (Some(theirs), Some(after)) = (commit.get(&ours.path), &ours.after) else {
                continue;
            };

            let has_lines = theirs.after.is_some() && !is_binary(&content(Some(after))?);
            let restored = if has_lines {
                let merged = restore::restored(ours, theirs)?;
                if merged.conflicts() > 0 {
                    conflicts.push(ours.path.clone());
                }
                let text = merged.text(Side::Marked(&step.fix.to_string()));
                Some(Entry::new(after.mode, text))
            } else {
                ours.before.clone()
            };
            edits.push(Change {
                path: ours.path.clone(),
                before: Some(after.clone()),
                after: restored,
            });
        }

        Ok(Self {
            step,
            edits: edits.into_iter().collect(),
            conflicts,
        })
    }
}

fn store(workspace: &Workspace, restored: &[RestoredFix<'_>], commit: &Commit) -> Result<Output> {
    let mut deltas: BTreeMap<FixId, Delta> = BTreeMap::new();
    for RestoredFix { step, edits, .. } in restored {
        let delta: Delta = step.delta.iter().chain(edits).cloned().collect();
        if delta.is_empty() {
            let fix = &step.fix;
            let warning = Diagnostic::finding(format!("{fix} now changes nothing"));
            let help = format!("run `fixstack retire {}`", fix.id);
            workspace
                .context
                .warn(warning.in_file(&fix.document.file).help(help));
        }
        deltas.insert(step.fix.id, delta);
    }

    let fixes = listing(deltas.keys().copied().map(Item::Fix));
    let hash = commit.id.short();
    let committed = intent::amend(workspace, deltas)?.commit(&format!("restore {hash}"))?;
    Ok(Output::of_commit(&committed).with_message(format!(
        "put {hash} \"{}\" back into {fixes}; the result is not verified",
        commit.subject
    )))
}

/// Begins an edit of the fix, and leaves the commit and its conflicts in the tree as hand edits.
fn hand_over(workspace: &Workspace, restored: &RestoredFix<'_>, commit: &Commit) -> Result<Output> {
    let fix = &restored.step.fix;
    let partial = intent::begin_edit(workspace, fix)?;
    let committed = partial.transaction.commit(&format!("edit {fix}"))?;

    for change in &restored.edits {
        let file = workspace.tree_folder().join(change.path.as_str());
        match &change.after {
            Some(entry) => fs::create(&file, entry.mode, &entry.blob.bytes()?)
                .map_err(|error| fs::failed("write", &file, &error))?,
            None => fs::remove(&file)?,
        }
    }

    let message = format!(
        "{} conflicts with {fix} in {}",
        commit.id.short(),
        listing(&restored.conflicts)
    );
    let conflict = Diagnostic::finding(message)
        .in_file(&fix.document.file)
        .help(
            "edit the conflict markers in .fixstack/tree, run `fixstack capture`, and audit again",
        );
    Ok(Output::of_stack(&partial.stack)
        .with_tree(committed.tree)
        .with_updated(committed.updated)
        .with_errors([conflict]))
}
