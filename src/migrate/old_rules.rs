//! Applies a stack by the rules of the releases that wrote format 1.
//!
//! The locked tree tells which release's rules made it. Once a patch has been edited nothing can,
//! and the other patches get the rules by which the last of those releases would have gone on.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::evaluate::Evaluator;
use crate::evaluate::lock::is_for_patches_of;
use crate::limits;
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::lock::{Lock, LockedFix};
use crate::model::pins::Pins;
use crate::patch::unified::Strictness;
use crate::project::Project;
use crate::stack::Stack;
use crate::stack::layer::{ForkLayer, LayerStep};
use crate::stack::merge::{MergeRules, Merger};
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

/// The stack that the lock stands for with these features, if that can be told.
pub fn locked_stack(
    evaluator: &Evaluator,
    project: &Project,
    lock: &Lock,
    pins: &Pins,
    features: &Features,
) -> Result<Option<LockedStack>> {
    let pin = evaluator.sources.tree(&pins.source)?;
    let layers = evaluator.layers(project, pins, features)?;
    let fixes = project.active_fixes(features);
    let mut locked_fixes = fixes.clone();
    locked_fixes.retain(|fix| lock.fix(fix.id).is_some());

    let bare = || Stack::new(pin.clone(), &[], &[], project.order());
    let found = |stack: Stack, rules: Rules| LockedStack {
        features: features.clone(),
        stack,
        rules,
    };
    for rules in [Rules::Today, Rules::OfC6e7077, Rules::OfC838208] {
        let mut stack = bare()?;
        let step = |fix: &Arc<Fix>, onto: &Tree| rules.step(fix, onto, lock.fix(fix.id)?);
        if rules.add_layers(&layers, &mut stack).is_some()
            && add_fixes(&locked_fixes, step, &mut stack)
            && lock.bases.get(&features::label(features)) == Some(&stack.tree.digest())
        {
            return Ok(Some(found(stack, rules)));
        }
    }

    let rules = Rules::OfC6e7077;
    let mut stack = bare()?;
    if is_for_patches_of(lock, project) || rules.add_layers(&layers, &mut stack).is_none() {
        return Ok(None);
    }
    let step = |fix: &Arc<Fix>, onto: &Tree| match locked_as(project, lock, fix) {
        Some(locked) => rules.step(fix, onto, locked),
        None => apply(fix, onto, Strictness::Strict),
    };
    add_fixes(&fixes, step, &mut stack);
    Ok(Some(found(stack, rules)))
}

/// The lock's entry for a fix's patch. Its record may have a new number or a `when` by now.
fn locked_as<'l>(project: &Project, lock: &'l Lock, fix: &Fix) -> Option<&'l LockedFix> {
    let entry = |fix: &Fix| lock.fixes.iter().find(|it| it.patch == fix.patch_digest);
    entry(fix).or_else(|| {
        let mut document = fix.document.clone();
        document.remove("when").ok()?;
        let read = |path: &str| project.files.require(path, limits::PATCH_BYTES);
        entry(&Fix::new(fix.id, &fix.slug, document, &read).ok()?)
    })
}

/// Puts each fix that applies on the stack, and tells whether all did.
fn add_fixes(
    fixes: &[Arc<Fix>],
    step: impl Fn(&Arc<Fix>, &Tree) -> Option<Step>,
    stack: &mut Stack,
) -> bool {
    for fix in fixes {
        if let Some(step) = step(fix, &stack.tree) {
            stack.tree.apply(&step.delta);
            stack.steps.push(step);
        }
    }
    stack.steps.len() == fixes.len()
}

fn apply(fix: &Arc<Fix>, onto: &Tree, strictness: Strictness) -> Option<Step> {
    let step = Step::with_strictness(fix, onto, strictness).ok()?;
    step.problems.is_empty().then_some(step)
}

impl Rules {
    /// Puts the layers on a stack that has only its pin. None if one does not apply.
    fn add_layers(self, layers: &[Arc<ForkLayer>], stack: &mut Stack) -> Option<()> {
        for layer in layers {
            let step = self.layer_step(layer, &stack.base)?;
            stack.base.apply(&step.delta);
            stack.layers.push(step);
        }
        stack.tree = stack.base.clone();
        Some(())
    }

    fn layer_step(self, layer: &Arc<ForkLayer>, onto: &Tree) -> Option<LayerStep> {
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

    fn step(self, fix: &Arc<Fix>, onto: &Tree, locked: &LockedFix) -> Option<Step> {
        if self == Self::Today {
            return apply(fix, onto, Strictness::Strict);
        }

        let blind = without_headings(fix);
        let unchecked = apply(&blind, onto, Strictness::Format1);
        if self == Self::OfC838208 {
            return unchecked;
        }
        let Some(checked) = apply(&blind, onto, Strictness::Strict) else {
            return unchecked;
        };

        let locked = &locked.removes;
        let as_locked = |step: &Step| step.removes() == *locked && checked.removes() != *locked;
        Some(unchecked.filter(as_locked).unwrap_or(checked))
    }
}

fn without_headings(fix: &Fix) -> Arc<Fix> {
    Arc::new(fix.with_diffs(|patch| *patch = patch.without_headings()))
}
