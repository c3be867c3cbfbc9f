//! A fork's own change, merged three ways onto a tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::merge::Conflict;
use super::merge::{MergedDelta, Merger};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::verdict::Outcome;
use crate::patch::unified::{Patch, Strictness};
use crate::text::merge::Side;
use crate::tree::{Change, Delta, PathFilter, Tree, TreePath};

/// What a fork changed between the commit that it branched from and its head.
#[derive(Clone)]
pub struct ForkLayer {
    pub name: String,
    pub base: Tree,
    pub head: Tree,
    pub filter: PathFilter,
    /// The change from base to head, within the filter.
    pub delta: Delta,
    /// For each file whose conflict the user has resolved, the patch that replaces its merge.
    pub resolutions: BTreeMap<TreePath, Patch>,
}

impl ForkLayer {
    pub fn new(
        name: &str,
        base: Tree,
        head: Tree,
        filter: PathFilter,
        resolutions: BTreeMap<TreePath, Patch>,
    ) -> Self {
        let delta = base.diff(&head).filtered(|path| filter.matches(path));
        Self {
            name: name.to_owned(),
            base,
            head,
            filter,
            delta,
            resolutions,
        }
    }

    /// The same layer at another commit of its fork, without the resolutions.
    pub fn with_head(&self, head: Tree) -> Self {
        Self::new(
            &self.name,
            self.base.clone(),
            head,
            self.filter.clone(),
            BTreeMap::new(),
        )
    }

    /// Merges the layer's change to the chosen files onto a tree, ignoring the resolutions.
    pub fn merge_files(
        &self,
        merger: &Merger,
        onto: &Tree,
        is_chosen: impl Fn(&TreePath) -> bool,
    ) -> Result<MergedDelta> {
        merger.merge(&self.delta.filtered(is_chosen), &self.base, onto)
    }

    /// What each resolution does to the tree. Those for files that the fork no longer changes are
    /// passed over.
    fn apply_resolutions(&self, tree: &Tree) -> Result<BTreeMap<TreePath, Delta>> {
        let mut resolved = BTreeMap::new();
        for (path, patch) in &self.resolutions {
            if self.delta.get(path).is_none() {
                continue;
            }
            match patch.apply(tree, Strictness::Strict)? {
                Ok(applied) => {
                    resolved.insert(path.clone(), applied.delta);
                }
                Err(mut rejection) => {
                    let problem = rejection.problems.swap_remove(0).diagnostic;
                    return Err(problem.about(format!("layer {}", self.name)).help(
                        "restore the resolution, or delete it and run `fixstack bump` to resolve \
                         the file again",
                    ));
                }
            }
        }
        Ok(resolved)
    }
}

/// What one layer did to a tree.
#[derive(Clone)]
pub struct LayerStep {
    pub layer: Arc<ForkLayer>,
    pub outcome: Outcome,
    /// The change, with the layer's side of any conflict.
    pub delta: Delta,
    /// What each stored resolution did.
    pub resolved: BTreeMap<TreePath, Delta>,
    pub conflicts: Vec<Conflict>,
}

impl LayerStep {
    /// Applies the layer's resolutions to the tree, and merges its other files.
    pub fn new(layer: &Arc<ForkLayer>, tree: &Tree, merger: &Merger) -> Result<Self> {
        let resolved = layer.apply_resolutions(tree)?;
        let merged = layer.merge_files(merger, tree, |path| !resolved.contains_key(path))?;

        let outcome = if merged.conflicts.is_empty() && !resolved.is_empty() {
            Outcome::Merged
        } else {
            merged.outcome()
        };
        let delta = merged
            .taking(Side::Local)
            .iter()
            .chain(resolved.values().flatten())
            .cloned()
            .collect();

        Ok(Self {
            layer: layer.clone(),
            outcome,
            delta,
            resolved,
            conflicts: merged.conflicts,
        })
    }

    /// What the resolution of a file changed in the fork's work: the change from a merge in which
    /// the fork wins each conflict. `onto` is the tree before the layer.
    pub fn overruled(&self, path: &TreePath, onto: &Tree) -> Result<Delta> {
        let is_chosen = |other: &TreePath| other == path;
        let merged = self
            .layer
            .merge_files(&Merger::default(), onto, is_chosen)?;
        let resolved = onto.with(&self.delta);

        let plain = merged.taking(Side::Local);
        let changes = plain.iter().map(|change| Change {
            path: change.path.clone(),
            before: change.after.clone(),
            after: resolved.get(&change.path).cloned(),
        });
        Ok(changes.collect())
    }

    /// The files on which the layer depends.
    pub fn watched_paths(&self) -> impl Iterator<Item = &TreePath> {
        self.layer.delta.paths().chain(self.delta.paths())
    }

    /// The finding that lists the layer's conflicts, if it has any.
    pub fn problem(&self) -> Option<Diagnostic> {
        if self.conflicts.is_empty() {
            return None;
        }
        let name = &self.layer.name;
        let paths = listing(self.conflicts.iter().map(|conflict| &conflict.path));
        let problem =
            Diagnostic::finding(format!("layer {name} conflicts with the pin in {paths}"))
                .help("run `fixstack bump` with no revision, and resolve them in the tree");
        Some(problem)
    }
}
