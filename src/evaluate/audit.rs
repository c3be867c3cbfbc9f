//! Finds the upstream commits that a stack undoes, in the history of its pins.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::undone::{UndoneCommit, UndoneCommits};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::model::commit::Commit;
use crate::model::lock::Pins;
use crate::project::Project;
use crate::source::Sources;
use crate::stack::undoing::{FileCommit, OwnChange, undone_commits};
use crate::stack::{Item, Stack};
use crate::tree::{Change, Delta, Tree, TreePath};

/// A search of one project's stacks.
pub struct Audit<'a> {
    pub project: &'a Project,
    pub sources: &'a Sources,
    pub pins: &'a Pins,
    /// The layers and fixes to look at, if not all.
    pub items: Option<&'a BTreeSet<Item>>,
    /// The commits that there is other cause to look at, besides those that `reverts` names.
    pub suspects: &'a BTreeSet<CommitId>,
}

#[derive(Default)]
pub struct AuditResult {
    pub undone: UndoneCommits,
    /// Why part of the history could not be searched.
    pub gaps: Vec<Diagnostic>,
}

/// The commits of the source or of one fork, and the changes to hold against them.
struct Search<'a> {
    tip: CommitId,
    /// The commit before the first that counts. None for as far back as any search goes.
    base: Option<&'a CommitId>,
    /// The tree that the commits have led to.
    upstream: &'a Tree,
    changes: Vec<ItemChange<'a>>,
}

#[derive(Clone)]
struct ItemChange<'a> {
    item: Item,
    change: &'a Change,
}

impl Audit<'_> {
    pub fn run<'s>(&self, stacks: impl IntoIterator<Item = &'s Stack>) -> AuditResult {
        let mut result = AuditResult::default();
        for stack in stacks {
            for search in self.searches(stack) {
                if let Err(gap) = self.search(&search, stack, &mut result) {
                    result.gaps.push(gap);
                }
            }
        }
        result.gaps.dedup();
        result
    }

    /// A fix can undo the source or a fork. A fork's own change is what its authors meant, so a
    /// layer can undo only by its resolutions, and only what is newer than its base.
    fn searches<'s>(&'s self, stack: &'s Stack) -> Vec<Search<'s>> {
        let mut of_fixes = Vec::new();
        for step in &stack.steps {
            of_fixes.extend(self.changes(Item::Fix(step.fix.id), [&step.delta]));
        }

        let mut searches = Vec::new();
        let source = self.pins.source.commit();
        if let Some(tip) = &source {
            searches.push(Search {
                tip: tip.clone(),
                base: None,
                upstream: &stack.base,
                changes: of_fixes.clone(),
            });
        }
        for step in &stack.layers {
            let Some(pin) = self.pins.layer(&step.layer.name) else {
                continue;
            };
            let mut in_layer = of_fixes.clone();
            in_layer.retain(|own| step.layer.delta.get(&own.change.path).is_some());
            searches.push(Search {
                tip: pin.commit.clone(),
                base: Some(&pin.base),
                upstream: &stack.base,
                changes: in_layer,
            });

            if let Some(tip) = &source {
                searches.push(Search {
                    tip: tip.clone(),
                    base: Some(&pin.base),
                    upstream: &stack.pin,
                    changes: self.changes(Item::Layer(pin.name.clone()), step.resolved.values()),
                });
            }
        }
        searches.retain(|search| !search.changes.is_empty());
        searches
    }

    fn changes<'s>(
        &self,
        item: Item,
        deltas: impl IntoIterator<Item = &'s Delta>,
    ) -> Vec<ItemChange<'s>> {
        if self.items.is_some_and(|items| !items.contains(&item)) {
            return Vec::new();
        }
        let changes = deltas.into_iter().flatten();
        changes
            .map(|change| ItemChange {
                item: item.clone(),
                change,
            })
            .collect()
    }

    fn search(&self, search: &Search<'_>, stack: &Stack, result: &mut AuditResult) -> Result<()> {
        let by_path = search
            .changes
            .iter()
            .into_group_map_by(|own| &own.change.path);
        let paths: BTreeSet<&TreePath> = by_path.keys().copied().collect();
        let log = self
            .sources
            .log_of_files(&search.tip, search.base, &paths)?;
        result.gaps.extend(log.gap);
        let histories = self.file_histories(&log.commits, &paths)?;

        let found = histories.par_iter().map(|(path, history)| {
            let changes = by_path[path].iter().map(|own| OwnChange {
                change: own.change,
                upstream: search.upstream.get(path),
                result: stack.tree.get(path),
            });
            undone_commits(&changes.collect::<Vec<_>>(), history)
        });
        let found = found.collect::<Result<Vec<_>>>()?;

        for (path, per_item) in histories.keys().zip(found) {
            for (own, commits) in by_path[path].iter().zip(per_item) {
                for undone in commits {
                    let commit = self.sources.commit(&undone.commit)?;
                    let entry = result.undone.entry(commit.id.clone());
                    entry
                        .or_insert_with(|| UndoneCommit::new(commit))
                        .add(&own.item, path);
                }
            }
        }
        Ok(())
    }

    /// What the commits did to each of the files, oldest first.
    fn file_histories(
        &self,
        commits: &[Commit],
        paths: &BTreeSet<&TreePath>,
    ) -> Result<BTreeMap<TreePath, Vec<FileCommit>>> {
        // A first commit only adds files.
        let commits: Vec<&Commit> = commits
            .iter()
            .filter(|commit| !commit.parents.is_empty())
            .collect();
        let deltas = commits
            .par_iter()
            .map(|commit| self.sources.change_of(commit));
        let deltas = deltas.collect::<Result<Vec<_>>>()?;
        let marked = self.project.all_reverts();

        let mut histories: BTreeMap<TreePath, Vec<FileCommit>> = BTreeMap::new();
        for (commit, delta) in commits.into_iter().zip(deltas) {
            let is_suspect = self.suspects.contains(&commit.id)
                || marked.iter().any(|hash| commit.id.is_named_by(hash));
            for change in delta.iter().filter(|change| paths.contains(&change.path)) {
                histories
                    .entry(change.path.clone())
                    .or_default()
                    .push(FileCommit {
                        commit: commit.id.clone(),
                        change: change.clone(),
                        is_suspect,
                    });
            }
        }
        Ok(histories)
    }
}
