//! Finds the upstream commits that a stack undoes, in the history of its pins.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::file_history::FileHistories;
use super::undone::{UndoneCommit, UndoneCommits};
use crate::diagnostic::{Diagnostic, Result};
use crate::model::CommitId;
use crate::model::pins::Pins;
use crate::presence::moved::MovedLines;
use crate::presence::undoing::{OwnChange, undone_commits};
use crate::project::Project;
use crate::source::Sources;
use crate::stack::layer::LayerStep;
use crate::stack::step::Step;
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
    /// The commits that move a submodule to or from a commit that is not at hand.
    pub passed_over: BTreeMap<CommitId, Diagnostic>,
}

/// The commits of the source or of one fork, and the changes to hold against them.
struct Search<'a> {
    tip: CommitId,
    /// The commit before the first that counts. None for as far back as any search goes.
    base: Option<&'a CommitId>,
    /// The tree that the commits have led to.
    upstream: &'a Tree,
    changes: Vec<ItemChange>,
}

#[derive(Clone)]
struct ItemChange {
    item: Item,
    change: Change,
    /// The file's path in the commits that are searched.
    name: TreePath,
    moved: Arc<MovedLines>,
}

impl Audit<'_> {
    pub fn run<'s>(&self, stacks: impl IntoIterator<Item = &'s Stack>) -> AuditResult {
        let mut result = AuditResult::default();
        for stack in stacks {
            let searches = self.searches(stack).unwrap_or_else(|gap| {
                result.gaps.push(gap);
                Vec::new()
            });
            for search in searches {
                if let Err(gap) = self.search(&search, stack, &mut result) {
                    result.gaps.push(gap);
                }
            }
        }
        result.gaps.dedup();
        result
    }

    /// A fix can undo the source or a fork. A fork's own change is what its authors meant, so a
    /// layer can undo only by its resolutions, and only what either side did since its base.
    fn searches<'s>(&'s self, stack: &'s Stack) -> Result<Vec<Search<'s>>> {
        let of_step = |step: &Step| self.changes(Item::Fix(step.fix.id), &step.delta);
        let of_fixes: Vec<_> = stack.steps.par_iter().map(of_step).collect::<Result<_>>()?;
        let of_fixes = of_fixes.concat();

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
        let mut below = stack.pin.clone();
        for step in &stack.layers {
            let overruled = self.overruled(step, &below)?;
            below.apply(&step.delta);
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

            searches.push(Search {
                tip: pin.commit.clone(),
                base: Some(&pin.base),
                upstream: &step.layer.head,
                changes: overruled,
            });

            if let Some(tip) = &source {
                let resolved = step.resolved.values().flatten().cloned().collect();
                searches.push(Search {
                    tip: tip.clone(),
                    base: Some(&pin.base),
                    upstream: &stack.pin,
                    changes: self.changes(Item::Layer(pin.name.clone()), &resolved)?,
                });
            }
        }
        searches.retain(|search| !search.changes.is_empty());
        Ok(searches)
    }

    fn looks_at(&self, item: &Item) -> bool {
        self.items.is_none_or(|items| items.contains(item))
    }

    fn changes(&self, item: Item, delta: &Delta) -> Result<Vec<ItemChange>> {
        if !self.looks_at(&item) {
            return Ok(Vec::new());
        }

        let moved = Arc::new(MovedLines::of(delta)?);
        let changes = delta.iter().map(|change| ItemChange {
            item: item.clone(),
            change: change.clone(),
            name: change.path.clone(),
            moved: moved.clone(),
        });
        Ok(changes.collect())
    }

    /// What a layer's resolutions changed in the fork's work. `below` is the tree before the layer.
    fn overruled(&self, step: &LayerStep, below: &Tree) -> Result<Vec<ItemChange>> {
        let item = Item::Layer(step.layer.name.clone());
        if !self.looks_at(&item) {
            return Ok(Vec::new());
        }

        let mut changes = Vec::new();
        for path in step.resolved.keys() {
            for mut own in self.changes(item.clone(), &step.overruled(path, below)?)? {
                // The source may have renamed the file, which the fork's commits do not know.
                own.name = path.clone();
                changes.push(own);
            }
        }
        Ok(changes)
    }

    fn search(&self, search: &Search<'_>, stack: &Stack, result: &mut AuditResult) -> Result<()> {
        let by_name = search.changes.iter().into_group_map_by(|own| &own.name);
        let names = by_name.keys().copied();
        let view = self.sources.view(self.pins);
        let mut histories = FileHistories::read(&view, &search.tip, search.base, names)?;
        result.gaps.extend(histories.gap);
        result.passed_over.extend(histories.passed_over);

        let marked = self.project.all_reverts();
        for file in histories.by_path.values_mut().flatten() {
            file.is_suspect = self.suspects.contains(&file.commit)
                || marked.iter().any(|hash| file.commit.is_named_by(hash));
        }

        let found = histories.by_path.par_iter().map(|(name, history)| {
            let changes = by_name[name].iter().map(|own| OwnChange {
                change: &own.change,
                upstream: search.upstream.get(name),
                result: stack.tree.get(&own.change.path),
                moved: &own.moved,
            });
            undone_commits(&changes.collect::<Vec<_>>(), history)
        });
        let found = found.collect::<Result<Vec<_>>>()?;

        for (name, per_item) in histories.by_path.keys().zip(found) {
            for (own, commits) in by_name[name].iter().zip(per_item) {
                for undone in commits {
                    let commit = self.sources.commit(&undone.commit)?;
                    let entry = result.undone.entry(commit.id.clone());
                    entry
                        .or_insert_with(|| UndoneCommit::new(commit))
                        .add(&own.item, &own.change.path);
                }
            }
        }
        Ok(())
    }
}
