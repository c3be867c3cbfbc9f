//! Works out the lock that a project should have.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::evaluator::{Evaluation, Evaluator};
use super::{overlays, pins};
use crate::diagnostic::{Diagnostic, Kind, Result};
use crate::model::FixId;
use crate::model::features;
use crate::model::fix::Fix;
use crate::model::lock::{Lock, LockedFix, Pins};
use crate::project::{LOCK, Project};
use crate::stack::Stack;
use crate::stack::step::Step;
use crate::tree::{Digest, Hasher, TreePath};

/// The lock that goes with an evaluation. The other combinations of features are applied too,
/// unless the stored lock shows that nothing which decides a tree has changed.
pub fn for_evaluation(
    evaluator: &Evaluator,
    project: &Project,
    evaluation: &Evaluation,
) -> Result<Lock> {
    if let Some(lock) = reworded(project).filter(|lock| lock.pins() == evaluation.pins) {
        let locked_tree = lock.trees.get(&features::label(&evaluation.features));
        if locked_tree.is_none_or(|digest| *digest == evaluation.digest) {
            return Ok(lock);
        }

        let message = "the same pins and patches now give another tree than the lock has";
        let help = "a merge or an earlier release may have written it: check `fixstack show`";
        let warning = Diagnostic::finding(message).in_file(LOCK).help(help);
        evaluator.context.warnings.extend([warning]);
    }
    from_every_combination(evaluator, project, evaluation)
}

/// The lock, if it can be told without the source: only the records' prose has changed.
pub fn without_source(evaluator: &Evaluator, project: &Project) -> Option<Lock> {
    reworded(project).filter(|lock| lock.pins() == pins::offline(project, &evaluator.sources))
}

/// Whether the stored lock was made from the patches and layers that the project has now.
pub fn is_for_patches_of(lock: &Lock, project: &Project) -> bool {
    let locked = lock.fixes.iter().map(|fix| (fix.id, &fix.patch));
    let present = project.fixes.iter().map(|fix| (fix.id, &fix.patch_digest));
    lock.layering == project.layering && locked.eq(present)
}

/// Whether two projects agree in all that decides their trees, apart from their pins.
pub fn have_same_patches(one: &Project, other: &Project) -> bool {
    let ours = one.fixes.iter().map(|fix| (fix.id, &fix.patch_digest));
    let theirs = other.fixes.iter().map(|fix| (fix.id, &fix.patch_digest));
    one.layering == other.layering && ours.eq(theirs)
}

/// A digest of all that decides the project's trees, apart from its pins.
pub fn patches_digest(project: &Project) -> Digest {
    let mut hasher = Hasher::default();
    hasher.digest(&project.layering);
    for fix in &project.fixes {
        hasher.field(fix.id.to_le_bytes()).digest(&fix.patch_digest);
    }
    hasher.finish()
}

/// Whether the stored lock has to be replaced by this one. Under `--locked` that is an error.
pub fn must_change(context: &Context, project: &Project, lock: &Lock) -> Result<bool> {
    let differs = project.lock.as_ref() != Some(lock);
    if differs && context.is_locked {
        let message = "the lock is missing or out of date, and --locked forbids writing it";
        return Err(Diagnostic::finding(message)
            .in_file(LOCK)
            .help("run `fixstack apply`, and commit the lock"));
    }
    Ok(differs)
}

/// The stored lock with the records' new digests, if nothing that decides a tree has changed.
fn reworded(project: &Project) -> Option<Lock> {
    let stored = project.lock.as_ref()?;
    let labels: BTreeSet<String> = project.combinations().iter().map(features::label).collect();
    if !is_for_patches_of(stored, project)
        || !stored.trees.keys().eq(&labels)
        || !stored.is_for_overlays(&project.manifest.overlays)
        || stored.seal != stored.fitting_seal()
    {
        return None;
    }

    let mut lock = Lock::new(&stored.pins(), stored.layering.clone());
    lock.trees = stored.trees.clone();
    lock.overlays = stored.overlays.clone();
    lock.seal = stored.seal.clone();
    for (locked, fix) in stored.fixes.iter().zip(&project.fixes) {
        lock.fixes.push(LockedFix {
            digest: fix.digest.clone(),
            ..locked.clone()
        });
    }
    Some(lock)
}

/// What a fix does, in the first combination of features that has it.
#[derive(Default)]
struct FixEffect {
    owner: Option<String>,
    files: Vec<TreePath>,
    removes: Vec<Digest>,
}

impl FixEffect {
    fn of(stack: &Stack, step: &Step) -> Self {
        Self {
            owner: stack.owner(step).map(str::to_owned),
            files: step.delta.paths().cloned().collect(),
            removes: step.removes(),
        }
    }
}

/// A combination that does not apply is left out with a warning, so that `check` fails.
fn from_every_combination(
    evaluator: &Evaluator,
    project: &Project,
    known: &Evaluation,
) -> Result<Lock> {
    let mut lock = Lock::new(&known.pins, project.layering.clone());
    let mut effects = BTreeMap::new();
    let mut trees = BTreeMap::new();
    let combinations = project.combinations();

    for features in &combinations {
        let label = features::label(features);
        if *features == known.features {
            lock.trees.insert(label, known.digest.clone());
            add_effects(&mut effects, &known.stack);
            trees.insert(features.clone(), known.stack.tree.clone());
            continue;
        }
        match evaluator.sound_stack(project, &known.pins, features) {
            Ok(stack) => {
                lock.trees.insert(label, stack.tree.digest());
                add_effects(&mut effects, &stack);
                trees.insert(features.clone(), stack.tree);
            }
            Err(problem) if problem.kind == Kind::Invalid => return Err(problem),
            Err(problem) => evaluator
                .context
                .warn(problem.about(format!("with features `{label}`"))),
        }
    }

    if trees.len() == combinations.len() {
        for copies in overlays::copies(evaluator, project, &known.pins, trees)? {
            lock.overlays.push(copies.locked()?);
        }
    } else if let Some(stored) = &project.lock {
        // The overlays cannot be worked out, so their files stay as they are.
        lock.overlays.clone_from(&stored.overlays);
    }

    for fix in &project.fixes {
        let is_used = combinations
            .iter()
            .any(|features| features::holds(&fix.record.when, features));
        let effect = match effects.remove(&fix.id) {
            Some(effect) => effect,
            None if is_used => continue,
            None => FixEffect::default(),
        };
        let entry = locked_fix(project, fix, effect);
        if removes_other_code(project, &known.pins, &entry) {
            evaluator.context.warn(removal_warning(fix));
        }
        lock.fixes.push(entry);
    }
    lock.seal = lock.fitting_seal();
    Ok(lock)
}

fn add_effects(effects: &mut BTreeMap<FixId, FixEffect>, stack: &Stack) {
    for step in &stack.steps {
        effects
            .entry(step.fix.id)
            .or_insert_with(|| FixEffect::of(stack, step));
    }
}

fn locked_fix(project: &Project, fix: &Fix, effect: FixEffect) -> LockedFix {
    // A retired fix has no files left to tell its destination by.
    let owner = if fix.is_retired() {
        let stored = project.lock.as_ref().and_then(|lock| lock.fix(fix.id));
        stored.and_then(|stored| stored.owner.clone())
    } else {
        effect.owner
    };
    LockedFix {
        id: fix.id,
        digest: fix.digest.clone(),
        patch: fix.patch_digest.clone(),
        owner,
        files: effect.files,
        removes: effect.removes,
    }
}

/// Whether the same patch, on the same pins, now removes other code than the stored lock says.
fn removes_other_code(project: &Project, pins: &Pins, entry: &LockedFix) -> bool {
    let Some(lock) = &project.lock else {
        return false;
    };
    let differs = |old: &LockedFix| old.patch == entry.patch && old.removes != entry.removes;
    lock.fix(entry.id).is_some_and(differs) && lock.pins() == *pins
}

fn removal_warning(fix: &Fix) -> Diagnostic {
    let message = format!("{fix} now removes or overwrites other code than before");
    Diagnostic::finding(message)
        .in_file(&fix.document.file)
        .help(format!(
            "an earlier fix has changed it: look at `fixstack show {}`",
            fix.id
        ))
}
