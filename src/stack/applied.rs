//! A stack: layers and then fixes, applied as written to a pinned tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::layer::{ForkLayer, LayerStep};
use super::merge::Merger;
use super::step::Step;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::locked_file::{VersionChange, stack_digest};
use crate::model::order::Order;
use crate::model::verdict::Outcome;
use crate::tree::{Digest, Entry, Tree, TreePath};

/// A pinned tree, and what each layer and fix did to it.
#[derive(Clone)]
pub struct Stack {
    pub pin: Tree,
    pub layers: Vec<LayerStep>,
    /// The pin with its layers.
    pub base: Tree,
    /// One step for each fix, in order of application.
    pub steps: Vec<Step>,
    /// The base with every fix that applies.
    pub tree: Tree,
    /// The order of the project's fixes, those for other features among them.
    pub order: Order,
}

impl Stack {
    /// Applies everything, going on past what does not apply; `problems` lists that.
    pub fn new(
        pin: Tree,
        layers: &[Arc<ForkLayer>],
        fixes: &[Arc<Fix>],
        order: Order,
    ) -> Result<Self> {
        let merger = Merger::default();
        let mut base = pin.clone();
        let mut layer_steps = Vec::new();
        for layer in layers {
            let step = LayerStep::new(layer, &base, &merger)?;
            base.apply(&step.delta);
            layer_steps.push(step);
        }

        let mut tree = base.clone();
        let apply = || apply_in_order(fixes, &mut tree);
        let steps = rayon::join(apply, || read_ahead(fixes, &base)).0?;

        Ok(Self {
            pin,
            layers: layer_steps,
            base,
            steps,
            tree,
            order,
        })
    }

    /// Says why each layer or fix that does not apply does not.
    pub fn problems(&self) -> Vec<Diagnostic> {
        let of_layers = self.layers.iter().filter_map(LayerStep::problem);
        let of_fixes = self
            .steps
            .iter()
            .flat_map(|step| &step.problems)
            .map(|problem| problem.diagnostic.clone());
        of_layers.chain(of_fixes).collect()
    }

    /// The name by which the lock knows the tree: see [`stack_digest`].
    pub fn digest(&self) -> Digest {
        lock_digest(&self.base, &self.tree)
    }

    /// Whether every layer and fix applies.
    pub fn is_sound(&self) -> bool {
        let applies = |step: &Step| step.problems.is_empty() && step.outcome != Outcome::Blocked;
        self.layers.iter().all(|layer| layer.conflicts.is_empty()) && self.steps.iter().all(applies)
    }

    pub fn step(&self, id: FixId) -> Option<&Step> {
        self.steps.iter().find(|step| step.fix.id == id)
    }

    /// The step of the layer with this name.
    pub fn layer_step(&self, name: &str) -> Option<&LayerStep> {
        self.layers.iter().find(|step| step.layer.name == name)
    }

    /// The number of steps that come before a fix, which need not be among them.
    pub fn count_before(&self, id: FixId) -> usize {
        let steps = self.steps.iter();
        steps
            .take_while(|step| self.order.precedes(step.fix.id, id))
            .count()
    }

    /// The number of steps up to a fix, with its own if it has one.
    pub fn count_through(&self, id: FixId) -> usize {
        self.count_before(id) + usize::from(self.step(id).is_some())
    }

    /// The tree with the fixes that come before this one.
    pub fn before(&self, id: FixId) -> Tree {
        self.with_steps(self.count_before(id))
    }

    /// The tree with this fix and all that come before it.
    pub fn through(&self, id: FixId) -> Tree {
        self.with_steps(self.count_through(id))
    }

    /// The tree with this many of the first steps.
    pub fn with_steps(&self, count: usize) -> Tree {
        let mut tree = self.base.clone();
        for step in &self.steps[..count] {
            tree.apply(&step.delta);
        }
        tree
    }

    /// Each version that a file has in the stack, from the last to the pin's.
    pub fn versions_of<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Entry> {
        let of_layers = self.layers.iter().map(|step| &step.delta);
        let of_fixes = self.steps.iter().map(|step| &step.delta);
        let deltas = of_layers.chain(of_fixes).rev();
        let replaced = deltas.filter_map(|delta| delta.get(path)?.before.as_ref());
        self.tree.get(path).into_iter().chain(replaced)
    }

    /// The fixes that the stack was made from.
    pub fn fixes(&self) -> Vec<Arc<Fix>> {
        self.steps.iter().map(|step| step.fix.clone()).collect()
    }

    /// The layers that the stack was made from.
    pub fn layer_inputs(&self) -> Vec<Arc<ForkLayer>> {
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
        let of_layers = self.layers.iter().flat_map(LayerStep::watched_paths);
        let of_fixes = self.steps.iter().flat_map(|step| step.fix.paths());
        of_layers.chain(of_fixes).cloned().collect()
    }
}

pub(super) fn lock_digest(base: &Tree, tree: &Tree) -> Digest {
    let delta = base.diff(tree);
    let changes = delta.iter().map(|change| {
        let versions = VersionChange::new(change.before.as_ref(), change.after.as_ref());
        (&change.path, versions)
    });
    stack_digest(&base.digest(), changes)
}

fn apply_in_order(fixes: &[Arc<Fix>], tree: &mut Tree) -> Result<Vec<Step>> {
    let mut steps = Vec::with_capacity(fixes.len());
    let mut failed: Vec<&Fix> = Vec::new();
    for fix in fixes {
        let mut step = Step::new(fix, tree)?;
        if !fix.is_retired()
            && let Some(cause) = failed.iter().find(|earlier| waits_on(&step, earlier))
        {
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

/// Whether the step's fix needs the one that failed, or itself fails in one of that one's files.
fn waits_on(step: &Step, failed: &Fix) -> bool {
    step.fix.record.needs.contains(&failed.id)
        || step
            .problems
            .iter()
            .any(|problem| failed.paths().contains(&&problem.path))
}

/// Parses the patches and loads their files while another thread applies them. It starts from the
/// far end, so that the two threads do not wait for each other.
fn read_ahead(fixes: &[Arc<Fix>], base: &Tree) {
    for fix in fixes.iter().rev() {
        _ = fix.parts.len();
    }
    let named: Vec<&TreePath> = fixes.iter().flat_map(|fix| fix.paths()).unique().collect();
    for entry in named.iter().rev().filter_map(|path| base.get(path)) {
        // The fix that needs the file reports an error in reading it.
        _ = entry.blob.rope();
    }
}
