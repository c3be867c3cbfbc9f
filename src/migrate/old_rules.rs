//! Applies a stack by the rules of the releases that wrote format 1.
//!
//! A result counts only if it is the very tree that the lock has.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::evaluate::Evaluator;
use crate::model::features::{self, Features};
use crate::model::fix::{Fix, Part};
use crate::model::lock::Lock;
use crate::patch::unified::Strictness;
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::layer::{Layer, LayerStep};
use crate::stack::merge::Merger;
use crate::stack::merge_file::MergeRules;
use crate::stack::step::Step;
use crate::tree::Tree;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Today,
    /// Today's rules, blind to the function that a hunk names. Where they failed, or an edit took
    /// other code than the lock says, it fell back on those of c838208.
    OfC6e7077,
    /// A hunk went to its stated line or its only match, no edit was checked, and merges paired
    /// lines otherwise than git.
    OfC838208,
}

/// The stack that the lock has for one combination of features.
pub struct LockedStack {
    pub features: Features,
    pub stack: Stack,
    /// The newest rules that give it.
    pub rules: Rules,
}

/// The stack of the locked fixes, if some rules give the locked tree for these features.
pub fn locked_stack(
    evaluator: &Evaluator,
    project: &Project,
    lock: &Lock,
    features: &Features,
) -> Result<Option<LockedStack>> {
    let pins = lock.pins();
    let pin = evaluator.sources.tree(&pins.source)?;
    let layers = evaluator.layers(project, &pins, features)?;
    let mut fixes = project.active_fixes(features);
    fixes.retain(|fix| lock.fix(fix.id).is_some());

    for rules in [Rules::Today, Rules::OfC6e7077, Rules::OfC838208] {
        let mut stack = Stack::new(pin.clone(), &[], &[], project.order(), None)?;
        if rules.apply(&layers, &fixes, lock, &mut stack).is_some()
            && lock.bases.get(&features::label(features)) == Some(&stack.tree.digest())
        {
            let features = features.clone();
            return Ok(Some(LockedStack {
                features,
                stack,
                rules,
            }));
        }
    }
    Ok(None)
}

impl Rules {
    /// Puts the layers and fixes on a stack that has only its pin. None if one does not apply.
    fn apply(
        self,
        layers: &[Arc<Layer>],
        fixes: &[Arc<Fix>],
        lock: &Lock,
        stack: &mut Stack,
    ) -> Option<()> {
        for layer in layers {
            let step = self.layer_step(layer, &stack.base)?;
            stack.base.apply(&step.delta);
            stack.layers.push(step);
        }
        stack.tree = stack.base.clone();
        for fix in fixes {
            let step = self.step(fix, &stack.tree, lock)?;
            stack.tree.apply(&step.delta);
            stack.steps.push(step);
        }
        Some(())
    }

    fn layer_step(self, layer: &Arc<Layer>, onto: &Tree) -> Option<LayerStep> {
        let merge = |rules: MergeRules| {
            let step = LayerStep::new(layer, onto, &Merger::with_rules(rules)).ok()?;
            step.conflicts.is_empty().then_some(step)
        };
        match self {
            Self::Today => merge(MergeRules::Git),
            Self::OfC6e7077 => merge(MergeRules::Git).or_else(|| merge(MergeRules::Format1)),
            Self::OfC838208 => merge(MergeRules::Format1),
        }
    }

    fn step(self, fix: &Arc<Fix>, onto: &Tree, lock: &Lock) -> Option<Step> {
        let apply = |fix: &Arc<Fix>, strictness: Strictness| {
            let step = Step::with_strictness(fix, onto, strictness).ok()?;
            step.problems.is_empty().then_some(step)
        };
        if self == Self::Today {
            return apply(fix, Strictness::Strict);
        }

        let blind = without_headings(fix);
        let unchecked = apply(&blind, Strictness::Format1);
        if self == Self::OfC838208 {
            return unchecked;
        }
        let Some(checked) = apply(&blind, Strictness::Strict) else {
            return unchecked;
        };

        let locked = &lock.fix(fix.id)?.removes;
        let as_locked = |step: &Step| step.removes() == *locked && checked.removes() != *locked;
        Some(unchecked.filter(as_locked).unwrap_or(checked))
    }
}

fn without_headings(fix: &Fix) -> Arc<Fix> {
    let mut fix = fix.clone();
    for part in &mut fix.parts {
        if let Part::Diff { patch, .. } = part {
            *patch = patch.without_headings();
        }
    }
    Arc::new(fix)
}
