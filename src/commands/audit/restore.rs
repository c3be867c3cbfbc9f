//! Puts a whole upstream commit back into the fixes that undo it.
//!
//! Taking out only the hunks that purely undo it could leave half of the commit in the code.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::{self, Diagnostic, listing};
use crate::engine::rebase::pause;
use crate::engine::{Workspace, intent};
use crate::evaluate::{Context, Result, pins};
use crate::history::audit::Audit;
use crate::history::file_history::FileHistories;
use crate::history::restore::{CommitFiles, RestoredFix};
use crate::model::commit::Commit;
use crate::model::fix::Fix;
use crate::model::pins::Pins;
use crate::model::{FixId, is_hash};
use crate::output::Output;
use crate::source::Sources;
use crate::stack::step::Step;
use crate::stack::{Item, Stack};
use crate::sys::fs;
use crate::tree::Delta;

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

    let mut restored = Vec::new();
    for step in steps_to_restore(&stacks, &items, &commit) {
        let files = commit_files(sources, &pins, &commit, step)?;
        restored.push(RestoredFix::new(step, &files)?);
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

/// What the commit did to the fix's files, which upstream may have renamed since.
fn commit_files(
    sources: &Sources,
    pins: &Pins,
    commit: &Commit,
    step: &Step,
) -> diagnostic::Result<CommitFiles> {
    let forks = pins.layers.iter().map(|layer| layer.commit.clone());
    let mut files = CommitFiles::new();
    for tip in pins.source.commit().into_iter().chain(forks) {
        let histories = FileHistories::read(&sources.view(pins), &tip, None, step.delta.paths())?;
        for (path, history) in histories.by_path {
            if let Some(file) = history.into_iter().find(|file| file.commit == commit.id) {
                files.insert(path, file);
            }
        }
        if !files.is_empty() {
            break;
        }
    }
    Ok(files)
}

fn store(workspace: &Workspace, restored: &[RestoredFix<'_>], commit: &Commit) -> Result<Output> {
    let mut deltas: BTreeMap<FixId, Delta> = BTreeMap::new();
    for restored in restored {
        let step = restored.step;
        let delta = restored.delta();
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

    for (path, entry) in restored.files() {
        let file = workspace.tree_folder().join(path.as_str());
        let Some(entry) = entry else {
            fs::remove(&file)?;
            continue;
        };
        if let Some(folder) = file.parent() {
            fs::create_folder(folder)?;
        }
        fs::create(&file, entry.mode, &entry.blob.bytes()?)
            .map_err(|error| fs::failed("write", &file, &error))?;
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
