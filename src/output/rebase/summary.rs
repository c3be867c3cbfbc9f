//! What moved in a bump, what upstream did to our files, and what became of our own change.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;

use crate::diagnostic::Result;
use crate::engine::rebase::Run;
use crate::engine::rebase::pass::{Combination, Pass};
use crate::model::commit::Commit;
use crate::model::manifest::SOURCE;
use crate::source::Sources;
use crate::text::differences::{self, Difference};
use crate::text::lines;
use crate::tree::Tree;
use crate::tree::{Change, TreePath, content};

#[derive(Serialize)]
pub(super) struct PinMove {
    /// `source`, or a layer's name.
    pub name: String,
    pub from: String,
    pub to: String,
    pub from_date: Option<String>,
    pub to_date: Option<String>,
    pub commits: Option<usize>,
}

impl PinMove {
    fn without_history(name: &str, from: String, to: String) -> Self {
        Self {
            name: name.to_owned(),
            from,
            to,
            from_date: None,
            to_date: None,
            commits: None,
        }
    }
}

/// An upstream commit, with those of its files that we change too.
#[derive(Serialize)]
pub(super) struct TouchingCommit {
    #[serde(flatten)]
    commit: Commit,
    files: Vec<TreePath>,
}

/// The files outside a layer's `paths` that its fork has changed since the old pins.
#[derive(Serialize)]
pub(super) struct LeftOut {
    pub layer: String,
    pub paths: Vec<TreePath>,
}

/// A file whose difference from the pin is not what it was.
#[derive(Clone, Serialize)]
pub(super) struct DeltaChange {
    path: TreePath,
    /// The numbers of added and of removed lines.
    before: [usize; 2],
    after: [usize; 2],
}

/// The lines that a change adds and removes, sorted: where they stand does not matter here.
#[derive(Default, PartialEq)]
struct SortedLines {
    added: Vec<Vec<u8>>,
    removed: Vec<Vec<u8>>,
}

pub(super) fn moves(sources: &Sources, run: &Run) -> Result<Vec<PinMove>> {
    let old = &run.request.old.source;
    let new = &run.request.new.source;
    let has_history = run.pass.histories.iter().any(|it| it.name == SOURCE);

    let mut moves = Vec::new();
    let is_same_commit = old.commit().is_some() && old.commit() == new.commit();
    if !has_history && !is_same_commit && old != new {
        moves.push(PinMove::without_history(SOURCE, old.label(), new.label()));
    }
    for layer in &run.request.new.layers {
        if let Some(old) = run.request.old.layer(&layer.name)
            && run.request.is_without_old_pin()
            && old.commit != layer.commit
        {
            moves.push(PinMove::without_history(
                &layer.name,
                old.label(),
                layer.label(),
            ));
        }
    }
    for history in &run.pass.histories {
        moves.push(PinMove {
            name: history.name.clone(),
            from: history.from.to_string(),
            to: history.to.to_string(),
            from_date: Some(sources.commit(&history.from)?.date),
            to_date: Some(sources.commit(&history.to)?.date),
            commits: Some(history.commits.len()),
        });
    }
    Ok(moves)
}

pub(super) fn touching_commits(pass: &Pass) -> Vec<TouchingCommit> {
    let stacks = pass.combinations.iter().map(|combination| &combination.old);
    let ours: BTreeSet<TreePath> = stacks.flat_map(|stack| stack.watched_paths()).collect();

    let mut touching = Vec::new();
    for history in &pass.histories {
        for on_line in &history.range.commits {
            let files = on_line.delta.paths().filter(|path| ours.contains(*path));
            let files: Vec<TreePath> = files.cloned().collect();
            if !files.is_empty()
                && let Some(commit) = history.commit(&on_line.commit)
            {
                let commit = commit.clone();
                touching.push(TouchingCommit { commit, files });
            }
        }
    }
    touching
}

pub(super) fn left_out(pass: &Pass) -> Vec<LeftOut> {
    let mut all: Vec<LeftOut> = Vec::new();
    for combination in &pass.combinations {
        for carried in &combination.carried.layers {
            let is_known = all.iter().any(|known| known.layer == carried.name);
            if !is_known && !carried.left_out.is_empty() {
                all.push(LeftOut {
                    layer: carried.name.clone(),
                    paths: carried.left_out.clone(),
                });
            }
        }
    }
    all
}

/// Whose changes to the pin are compared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DeltaScope {
    WithForks,
    /// The fixes, and the files in which we have resolved a layer's conflicts.
    Own,
}

pub(super) fn delta_changes(pass: &Pass, scope: DeltaScope) -> Result<Vec<DeltaChange>> {
    let mut changes: Vec<DeltaChange> = Vec::new();
    for Combination { old, carried, .. } in &pass.combinations {
        let was_resolved = old.layers.iter().flat_map(|it| it.resolved.keys());
        let is_resolved = carried.layers.iter().flat_map(|it| it.resolutions.keys());
        let resolved: BTreeSet<&TreePath> = was_resolved.chain(is_resolved).collect();
        let own_change = |pin: &Tree, base: &Tree, tree: &Tree| {
            let is_left_out =
                |path: &TreePath| scope == DeltaScope::Own && !resolved.contains(path);
            pin.with(&pin.diff(base).filtered(is_left_out)).diff(tree)
        };
        let before = own_change(&old.pin, &old.base, &old.tree);
        let after = own_change(&carried.pin, &carried.base, &carried.tree);
        let mut paths: BTreeSet<&TreePath> = before.paths().chain(after.paths()).collect();
        paths.retain(|path| before.get(path) != after.get(path));
        for known in &changes {
            paths.remove(&known.path);
        }

        let compared = paths
            .into_par_iter()
            .map(|path| DeltaChange::new(path, before.get(path), after.get(path)))
            .collect::<Result<Vec<_>>>()?;
        changes.extend(compared.into_iter().flatten());
    }
    Ok(changes)
}

impl DeltaChange {
    /// Returns None if both changes add and remove the same lines.
    fn new(
        path: &TreePath,
        before: Option<&Change>,
        after: Option<&Change>,
    ) -> Result<Option<Self>> {
        let before = SortedLines::of(before)?;
        let after = SortedLines::of(after)?;
        if before == after {
            return Ok(None);
        }
        Ok(Some(Self {
            path: path.clone(),
            before: [before.added.len(), before.removed.len()],
            after: [after.added.len(), after.removed.len()],
        }))
    }
}

impl SortedLines {
    fn of(change: Option<&Change>) -> Result<Self> {
        let mut changed = Self::default();
        let Some(change) = change else {
            return Ok(changed);
        };
        let old = content(change.before.as_ref())?;
        let new = content(change.after.as_ref())?;

        let owned_lines = |text| lines::split(text).into_iter().map(<[u8]>::to_vec);
        for Difference { bytes, .. } in differences::between(&old, &new) {
            changed.added.extend(owned_lines(&new[bytes.new]));
            changed.removed.extend(owned_lines(&old[bytes.old]));
        }
        changed.added.sort_unstable();
        changed.removed.sort_unstable();
        Ok(changed)
    }
}
