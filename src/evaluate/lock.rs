//! Works out the lock that a project should have.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::evaluator::{Evaluation, Evaluator};
use super::{overlays, pins, seals};
use crate::diagnostic::{Diagnostic, Kind, Result};
use crate::model::FixId;
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::lock::{Lock, LockedFix, LockedOverlay};
use crate::model::locked_file::{LockedFile, VersionChange};
use crate::model::pins::Pins;
use crate::project::{LOCK, Project};
use crate::stack::by_file::{FixResult, StackResult, StepEffect};
use crate::stack::held::HeldChange;
use crate::tree::{Digest, Hasher, TreePath};

/// The lock that goes with an evaluation. The other combinations of features are applied too,
/// unless the stored lock shows that nothing which decides a tree has changed.
pub fn for_evaluation(
    evaluator: &Evaluator,
    project: &Project,
    evaluation: &Evaluation,
) -> Result<Lock> {
    for_result(evaluator, project, &evaluation.finished())
}

/// The same as `for_evaluation`, from what the stack comes to.
pub fn for_result(
    evaluator: &Evaluator,
    project: &Project,
    evaluation: &Evaluation<StackResult>,
) -> Result<Lock> {
    if let Some(lock) = reworded(project).filter(|lock| lock.pins() == evaluation.pins) {
        let locked = lock.stack_digest(&features::label(&evaluation.features));
        if locked.is_none_or(|it| it == evaluation.digest || it == evaluation.stack.digest()) {
            return Ok(lock);
        }
        evaluator.context.warn(other_tree_warning());
    }
    from_every_combination(evaluator, project, &evaluation.pins, Some(evaluation))
}

pub fn other_tree_warning() -> Diagnostic {
    let message = "the same pins and patches now give another tree than the lock has";
    let help = "a merge or an earlier release may have written it: check `fixstack show`";
    Diagnostic::finding(message).in_file(LOCK).help(help)
}

/// The lock, if it can be told without the source: only the records' prose has changed.
pub fn without_source(evaluator: &Evaluator, project: &Project) -> Option<Lock> {
    reworded(project).filter(|lock| lock.pins() == pins::offline(project, &evaluator.sources))
}

/// Whether all of the lock was made from the patches and layers that the project has now.
pub fn is_for_patches_of(lock: &Lock, project: &Project) -> bool {
    let locked = lock.fixes.iter().map(|fix| (fix.id, &fix.patch));
    let present = project.fixes.iter().map(|fix| (fix.id, &fix.patch_digest));
    lock.layering == project.layering
        && locked.eq(present)
        && lock.strays().next().is_none()
        && lock.seal == lock.fitting_seal()
        && seals::broken(lock, project).is_empty()
}

/// Whether the lock has every tree and every overlay of the project, as long as the pins are its.
pub fn has_trees_of(lock: &Lock, project: &Project) -> bool {
    let labels: BTreeSet<String> = project.combinations().iter().map(features::label).collect();
    lock.bases.keys().eq(&labels)
        && lock.is_for_copies_of(&project.manifest)
        && is_for_patches_of(lock, project)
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
    let stored = project
        .lock
        .as_ref()
        .filter(|it| has_trees_of(it, project))?;
    let mut lock = stored.clone();
    for (locked, fix) in lock.fixes.iter_mut().zip(&project.fixes) {
        locked.digest.clone_from(&fix.digest);
    }
    // Format 1 is only read. What replaces it takes the source to work out.
    (!lock.is_format_1() || lock == *stored).then_some(lock)
}

/// What a fix does, in the first combination of features that has it.
#[derive(Default)]
struct FixEffect {
    owner: Option<String>,
    files: Vec<TreePath>,
    removes: Vec<Digest>,
}

impl FixEffect {
    fn of(stack: &StackResult, effect: &StepEffect) -> Self {
        Self {
            owner: stack.owner(effect).map(str::to_owned),
            files: effect.files.clone(),
            removes: effect.removes.clone(),
        }
    }
}

/// The lock for these pins. A combination that does not apply is left out with a warning, so that
/// `check` fails.
pub fn from_every_combination(
    evaluator: &Evaluator,
    project: &Project,
    pins: &Pins,
    known: Option<&Evaluation<StackResult>>,
) -> Result<Lock> {
    let combinations = project.combinations();
    let mut evaluated = BTreeMap::new();
    let mut stacks: BTreeMap<Features, &StackResult> = BTreeMap::new();
    for features in &combinations {
        if let Some(known) = known.filter(|known| known.features == *features) {
            stacks.insert(features.clone(), &known.stack);
            continue;
        }
        match evaluator.finished(project, pins, features) {
            Ok(stack) => _ = evaluated.insert(features.clone(), stack),
            Err(problem) if problem.kind == Kind::Invalid => return Err(problem),
            Err(problem) => {
                let subject = format!("with features `{}`", features::label(features));
                evaluator.context.warn(problem.about(subject));
            }
        }
    }
    stacks.extend(evaluated.iter().map(|(it, stack)| (it.clone(), stack)));

    let mut lock = Lock::new(pins, project.layering.clone());
    let mut effects = BTreeMap::new();
    for (features, stack) in &stacks {
        let label = features::label(features);
        lock.bases.insert(label, stack.base.digest());
        add_effects(&mut effects, stack);
    }

    let copies = if stacks.len() == combinations.len() {
        let locked = overlays::locked(evaluator, project, pins, &stacks)?;
        lock.overlays = locked.without_fixes;
        locked.with_fixes
    } else {
        // The overlays cannot be worked out, so their files stay as they are.
        lock.overlays = project.lock.iter().flat_map(Lock::copies).collect();
        lock.overlays.clone()
    };

    let mut named = BTreeSet::new();
    for fix in &project.fixes {
        let is_used = combinations
            .iter()
            .any(|features| features::holds(&fix.record.when, features));
        let effect = match effects.remove(&fix.id) {
            Some(effect) => effect,
            None if is_used => continue,
            None => FixEffect::default(),
        };
        let mut entry = locked_fix(project, pins, fix, effect);
        if removes_other_code(project, pins, &entry) {
            evaluator.context.warn(removal_warning(fix));
        }
        require_held_change(evaluator, project, pins, fix, &stacks)?;

        let mut paths: BTreeSet<TreePath> = fix.paths().into_iter().cloned().collect();
        paths.extend(seals::held_paths(project, fix));
        for path in paths.into_iter().filter(|path| named.insert(path.clone())) {
            entry.results.push(locked_file(&path, &stacks, &copies));
        }
        lock.fixes.push(entry);
    }
    seals::seal(&mut lock, project);
    Ok(lock)
}

/// A fix that is retired because other fixes have its change must not outlast that change. A lock of
/// format 1 is replaced whatever the records say, so that its project opens.
fn require_held_change(
    evaluator: &Evaluator,
    project: &Project,
    pins: &Pins,
    fix: &Fix,
    stacks: &BTreeMap<Features, &StackResult>,
) -> Result<()> {
    let is_migrated = project.lock.as_ref().is_some_and(Lock::is_format_1);
    let Some(revived) = project.held_by_others(fix).filter(|_| !is_migrated) else {
        return Ok(());
    };
    for features in stacks
        .keys()
        .filter(|it| features::holds(&fix.record.when, it))
    {
        let stack = evaluator.stack(project, pins, features)?;
        let changes: Vec<_> = stack.steps.iter().map(|it| &it.delta).collect();
        if HeldChange::of(&revived).is_lost(&changes, &stack.tree)? {
            let message =
                format!("{fix} is retired, but the other fixes no longer have its change");
            let mut help = format!(
                "run `fixstack restore {}`, or write another reason here",
                fix.id
            );
            if stacks.len() > 1 {
                help += "; if it is wanted with some features only, give it a `when` first";
            }
            return Err(Diagnostic::finding(message)
                .at(fix.document.place("retired"))
                .help(help));
        }
    }
    Ok(())
}

fn add_effects(effects: &mut BTreeMap<FixId, FixEffect>, stack: &StackResult) {
    for FixResult { fix, effect } in &stack.fixes {
        effects
            .entry(fix.id)
            .or_insert_with(|| FixEffect::of(stack, effect));
    }
}

/// A file's entry, still without its seal.
fn locked_file(
    path: &TreePath,
    stacks: &BTreeMap<Features, &StackResult>,
    overlays: &[LockedOverlay],
) -> LockedFile {
    let mut changes = BTreeMap::new();
    for (features, stack) in stacks {
        let change = VersionChange::new(stack.base.get(path), stack.tree.get(path));
        changes.insert(features::label(features), change);
    }

    let mut copies = BTreeMap::new();
    for LockedOverlay { declared, files } in overlays {
        if let Some(digest) = declared.name_of(path).and_then(|name| files.get(name)) {
            copies.insert(declared.folder().to_owned(), digest.clone());
        }
    }
    LockedFile {
        path: path.clone(),
        seal: Digest::default(),
        changes,
        copies,
    }
}

fn locked_fix(project: &Project, pins: &Pins, fix: &Fix, effect: FixEffect) -> LockedFix {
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
        pins: (!fix.is_retired()).then(|| pins.short_digest()),
        owner,
        files: effect.files,
        removes: effect.removes,
        results: Vec::new(),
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
