//! A fork's own change, merged three ways onto a tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::merge::{Conflict, Merger};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::verdict::Outcome;
use crate::patch::unified::{Patch, Strictness};
use crate::text::merge::Side;
use crate::tree::{Delta, PathFilter, Tree, TreePath};

#[derive(Clone)]
pub struct Layer {
    pub name: String,
    pub base: Tree,
    pub head: Tree,
    pub filter: PathFilter,
    /// From base to head, within the filter.
    pub delta: Delta,
    pub resolutions: BTreeMap<TreePath, Patch>,
}

impl Layer {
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

    pub fn with_head(&self, head: Tree) -> Self {
        Self::new(
            &self.name,
            self.base.clone(),
            head,
            self.filter.clone(),
            BTreeMap::new(),
        )
    }
}

#[derive(Clone)]
pub struct LayerStep {
    pub layer: Arc<Layer>,
    pub outcome: Outcome,
    /// With the layer's side of any conflict.
    pub delta: Delta,
    /// What each stored resolution did.
    pub resolved: BTreeMap<TreePath, Delta>,
    pub conflicts: Vec<Conflict>,
}

impl LayerStep {
    pub fn new(layer: &Arc<Layer>, tree: &Tree, merger: &Merger) -> Result<Self> {
        let mut resolved = BTreeMap::new();
        for (path, patch) in layer
            .resolutions
            .iter()
            .filter(|(path, _)| layer.delta.get(path).is_some())
        {
            let applied = patch.apply(tree, Strictness::Strict)?.map_err(|mut rejection| {
                let (_, problem) = rejection.problems.swap_remove(0);
                problem
                    .about(format!("layer {}", layer.name))
                    .help("restore the resolution, or delete it and run `fixstack bump` to resolve the file again")
            })?;
            resolved.insert(path.clone(), applied.delta);
        }
        let merged = merger.merge(
            &layer.delta.filtered(|path| !resolved.contains_key(path)),
            &layer.base,
            tree,
        )?;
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

    pub fn problem(&self) -> Option<Diagnostic> {
        let paths = listing(self.conflicts.iter().map(|conflict| &conflict.path));
        let problem = Diagnostic::finding(format!(
            "layer {} conflicts with the pin in {paths}",
            self.layer.name
        ));
        (!self.conflicts.is_empty()).then(|| {
            problem.help("run `fixstack bump` with no revision, and resolve them in the tree")
        })
    }
}
