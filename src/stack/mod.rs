//! Layers and fixes over a tree: what each did, and what becomes of it on another tree.

pub mod attribute;
pub mod blame;
pub mod carry;
mod carry_fix;
mod carry_layer;
pub mod dependencies;
pub mod history;
pub mod hunks;
pub mod layer;
pub mod merge;
pub mod refit;
mod rename;
pub mod step;
pub mod suspects;

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::layer::{Layer, LayerStep};
use self::merge::Merger;
use self::step::Step;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::verdict::Outcome;
use crate::tree::{Tree, TreePath};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Item {
    Layer(String),
    Fix(FixId),
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layer(name) => write!(f, "layer {name}"),
            Self::Fix(id) => write!(f, "fix {id}"),
        }
    }
}

#[derive(Clone)]
pub struct Stack {
    pub pin: Tree,
    pub layers: Vec<LayerStep>,
    /// The pin with its layers.
    pub base: Tree,
    pub steps: Vec<Step>,
    /// Without the fixes that do not apply.
    pub tree: Tree,
}

impl Stack {
    /// Applies everything, going on past what does not apply; `problems` lists that.
    pub fn new(pin: Tree, layers: &[Arc<Layer>], fixes: &[Arc<Fix>]) -> Result<Self> {
        let merger = Merger::default();
        let mut tree = pin.clone();
        let mut layer_steps = Vec::new();
        for layer in layers {
            let step = LayerStep::new(layer, &tree, &merger)?;
            tree.apply(&step.delta);
            layer_steps.push(step);
        }
        let base = tree.clone();
        // Another thread reads the files that the fixes need, from the far end, so that none is read twice.
        let read_ahead = || {
            let mut seen = HashSet::new();
            let named: Vec<&TreePath> = fixes
                .iter()
                .flat_map(|fix| fix.paths())
                .filter(|path| seen.insert(*path))
                .collect();
            named
                .iter()
                .rev()
                .filter_map(|path| base.get(path))
                .for_each(|entry| _ = entry.blob.rope());
        };
        let (steps, ()) = rayon::join(|| apply_in_order(fixes, &mut tree), read_ahead);
        Ok(Self {
            pin,
            layers: layer_steps,
            steps: steps?,
            base,
            tree,
        })
    }

    pub fn problems(&self) -> Vec<Diagnostic> {
        let of_fixes = self
            .steps
            .iter()
            .flat_map(|step| step.problems.iter().map(|(_, problem)| problem.clone()));
        self.layers
            .iter()
            .filter_map(LayerStep::problem)
            .chain(of_fixes)
            .collect()
    }

    pub fn is_sound(&self) -> bool {
        self.layers.iter().all(|layer| layer.conflicts.is_empty())
            && self
                .steps
                .iter()
                .all(|step| step.problems.is_empty() && step.outcome != Outcome::Blocked)
    }

    pub fn step(&self, id: FixId) -> Option<&Step> {
        self.steps.iter().find(|step| step.fix.id == id)
    }

    /// The tree with the fixes whose numbers are below `id`.
    pub fn before(&self, id: FixId) -> Tree {
        let mut tree = self.base.clone();
        self.steps
            .iter()
            .take_while(|step| step.fix.id < id)
            .for_each(|step| tree.apply(&step.delta));
        tree
    }

    /// The last layer that changes a file which the fix changes.
    pub fn owner(&self, step: &Step) -> Option<&str> {
        let owns = |layer: &&LayerStep| {
            step.delta
                .paths()
                .any(|path| layer.delta.get(path).is_some())
        };
        self.layers
            .iter()
            .rfind(owns)
            .map(|layer| layer.layer.name.as_str())
    }

    pub fn fixes(&self) -> Vec<Arc<Fix>> {
        self.steps.iter().map(|step| step.fix.clone()).collect()
    }

    pub fn layer_inputs(&self) -> Vec<Arc<Layer>> {
        self.layers.iter().map(|step| step.layer.clone()).collect()
    }

    /// The files that fixes change.
    pub fn fixed_paths(&self) -> BTreeSet<TreePath> {
        self.steps
            .iter()
            .flat_map(|step| step.delta.paths())
            .cloned()
            .collect()
    }

    /// The files on which any layer or fix depends.
    pub fn watched_paths(&self) -> BTreeSet<TreePath> {
        let of_layers = self
            .layers
            .iter()
            .flat_map(|step| step.layer.delta.paths().chain(step.delta.paths()));
        of_layers
            .chain(self.steps.iter().flat_map(|step| step.fix.paths()))
            .cloned()
            .collect()
    }
}

fn apply_in_order(fixes: &[Arc<Fix>], tree: &mut Tree) -> Result<Vec<Step>> {
    let mut steps: Vec<Step> = Vec::with_capacity(fixes.len());
    let mut failed: Vec<&Arc<Fix>> = Vec::new();
    for fix in fixes {
        let mut step = Step::new(fix, tree)?;
        let is_cause = |other: &&&Arc<Fix>| {
            fix.record.needs.contains(&other.id)
                || step
                    .problems
                    .iter()
                    .any(|(path, _)| other.paths().contains(&path))
        };
        if let Some(cause) = failed.iter().find(is_cause).filter(|_| !fix.is_retired()) {
            step = Step::blocked(fix, cause);
        }
        if step.outcome.needs_a_person() {
            failed.push(fix);
        }
        tree.apply(&step.delta);
        steps.push(step);
    }
    Ok(steps)
}
