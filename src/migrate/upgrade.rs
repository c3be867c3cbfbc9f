//! Plans the lock of format 2, and the changes by which today's rules give the old lock's trees.

use itertools::Itertools;

use super::old_results::KeptResults;
use super::old_rules::{LockedStack, Rules, locked_stack};
use super::stored_text::load;
use crate::diagnostic::Result;
use crate::evaluate::{Evaluator, lock, pins};
use crate::limits;
use crate::model::evidence::{self, Evidence, Recipe};
use crate::model::features;
use crate::model::lock::Lock;
use crate::model::pins::Pins;
use crate::project::{Changes, Files, LOCK, Project};

/// Loads a project of any format, ready to be evaluated.
pub fn open(evaluator: &Evaluator, files: Files) -> Result<Project> {
    let project = load(files)?;
    Ok(upgrade(evaluator, &project)?.unwrap_or(project))
}

/// The project with its migration planned, if its lock has format 1.
///
/// While a source cannot be read, the lock keeps format 1. A command that needs that source will
/// report it.
pub fn upgrade(evaluator: &Evaluator, project: &Project) -> Result<Option<Project>> {
    let Some(old) = project.lock.as_ref().filter(|lock| lock.is_format_1()) else {
        return Ok(None);
    };

    let locked_pins = reachable_pins(evaluator, project, old);
    let mut stacks = Vec::new();
    let mut has_every_source = true;
    // A `when` that was added by hand may have brought a combination that the lock lacks.
    let locked = old.bases.keys().map(|label| features::of_label(label));
    for features in locked.chain(project.combinations()).unique() {
        match locked_stack(evaluator, project, old, &locked_pins, &features) {
            Ok(stack) => stacks.extend(stack),
            Err(_) => has_every_source = false,
        }
    }

    let mut changes = Changes::default();
    if stacks.iter().any(|stack| stack.rules != Rules::Today) {
        let kept = KeptResults::of(project, &stacks)?;
        evaluator.context.warnings.extend(kept.warnings);
        changes = kept.changes;
    }
    let mut upgraded = project.with(&changes)?;

    if has_every_source && let Ok(pins) = pins_of_today(evaluator, project, locked_pins) {
        upgraded = upgraded.with(&stated_choices(evaluator, &upgraded, &pins)?)?;
        let migration = Migration {
            evaluator,
            before: project,
            after: &upgraded,
            old,
            stacks: &stacks,
        };
        let mut changes = migration.linked_evidence()?;
        changes.write(LOCK, migration.new_lock(&pins).to_text()?);
        upgraded = upgraded.with(&changes)?;
    }
    Ok(Some(upgraded))
}

/// The locked pins, at the places where the manifest has them now. A repository may have moved.
fn reachable_pins(evaluator: &Evaluator, project: &Project, old: &Lock) -> Pins {
    let mut locked = old.pins();
    let written = pins::offline(project, &evaluator.sources);
    let source = &mut locked.source;
    if written.source.kind == source.kind && written.source.pin == source.pin {
        source.location = written.source.location.clone();
    }
    for layer in &mut locked.layers {
        if let Some(now) = written
            .layer(&layer.name)
            .filter(|it| it.commit == layer.commit)
        {
            layer.git = now.git.clone();
        }
    }
    locked
}

/// The locked pins, with today's default for line ends if that changes no file.
fn pins_of_today(evaluator: &Evaluator, project: &Project, locked: Pins) -> Result<Pins> {
    let mut today = locked.clone();
    today.source.shape.eol = pins::eol(project);
    if today == locked || project.manifest.source.eol.is_some() {
        return Ok(locked);
    }

    let sources = &evaluator.sources;
    let mut is_same = sources.converted_files(&locked.source)?.is_empty();
    for layer in &locked.layers {
        let then = sources.view(&locked).tree(&layer.git, &layer.commit)?;
        let now = sources.view(&today).tree(&layer.git, &layer.commit)?;
        is_same &= then.diff(&now).is_empty();
    }
    Ok(if is_same { today } else { locked })
}

/// The change that makes the manifest say what only the old lock did: that it wants LF, and the
/// base of a layer.
fn stated_choices(evaluator: &Evaluator, project: &Project, pins: &Pins) -> Result<Changes> {
    let mut manifest = project.document.clone();
    let source = &project.manifest.source;
    if source.git.is_some() && source.eol.is_none() && pins.source.shape.eol.is_stored() {
        manifest.set("source.eol", "stored")?;
    }
    for (index, layer) in project.manifest.layers.iter().enumerate() {
        if let Some(pin) = pins.layer(&layer.name).filter(|pin| pin.rev == layer.rev)
            && layer.base.is_none()
            && pins::must_state_base(layer, pins, &evaluator.sources)
        {
            manifest.set(&format!("layers.{index}.base"), pin.base.as_str())?;
        }
    }

    let mut changes = Changes::default();
    if manifest.text != project.document.text {
        changes.save(&manifest);
    }
    Ok(changes)
}

struct Migration<'a> {
    evaluator: &'a Evaluator,
    before: &'a Project,
    /// The project with its old results stored, and still with its old lock.
    after: &'a Project,
    old: &'a Lock,
    /// The stacks of those trees of the old lock that could be made again.
    stacks: &'a [LockedStack],
}

impl Migration<'_> {
    /// A lock that is as current as the old one was, so that `--locked` refuses what it refused.
    fn new_lock(&self, pins: &Pins) -> Lock {
        let mut new = self
            .with_trees(pins)
            .unwrap_or_else(|| self.without_trees(pins));

        for locked in &mut new.fixes {
            let (Some(old), Ok(before), Ok(after)) = (
                self.old.fix(locked.id),
                self.before.fix(locked.id),
                self.after.fix(locked.id),
            ) else {
                continue;
            };
            let digest = if old.digest == before.digest {
                &after.digest
            } else {
                &old.digest
            };
            locked.digest.clone_from(digest);
            if old.patch == before.patch_digest {
                locked.patch.clone_from(&after.patch_digest);
            }
        }
        new
    }

    /// The lock by today's rules, if the old one was current and they give each of its trees.
    fn with_trees(&self, pins: &Pins) -> Option<Lock> {
        if !lock::has_trees_of(self.old, self.before) {
            return None;
        }
        if self.stacks.len() >= self.old.bases.len() {
            let new = lock::from_every_combination(self.evaluator, self.after, pins, None).ok()?;
            let is_kept = |locked: &LockedStack| {
                new.stack_digest(&features::label(&locked.features)) == Some(locked.stack.digest())
            };
            if self.stacks.iter().all(is_kept) {
                return Some(new);
            }
        }
        self.evaluator.context.warn(lock::other_tree_warning());
        None
    }

    /// A lock that vouches for no tree, so that the command works its own out.
    fn without_trees(&self, pins: &Pins) -> Lock {
        let mut new = Lock::new(pins, self.old.layering.clone());
        new.overlays.clone_from(&self.old.overlays);
        new.fixes.clone_from(&self.old.fixes);
        new.seal = new.fitting_seal();
        new
    }

    /// The change that ties the recorded results to the stacks, since the new lock has no digests of
    /// whole trees. Evidence that cannot be read is reported by the commands that show it.
    fn linked_evidence(&self) -> Result<Changes> {
        let mut changes = Changes::default();
        let stored = self.after.files.read(evidence::FILE, limits::LOCK_BYTES)?;
        if let Some(Ok(mut results)) = stored.map(|file| Evidence::read(&file.bytes)) {
            for LockedStack { stack, .. } in self.stacks {
                results.link(&stack.tree.digest(), &stack.digest());
            }
            results.set_steps(Recipe::of_manifest(&self.after.manifest).as_ref());
            #[cfg(feature = "cli")]
            self.carry_proofs(&mut results);
            changes.write(evidence::FILE, results.to_text());
        }
        Ok(changes)
    }

    /// A proof is for a patch, and still holds for the diff that gives the same result.
    #[cfg(feature = "cli")]
    fn carry_proofs(&self, results: &mut Evidence) {
        let proof = |project: &Project, id| {
            let fix = project.fix(id).ok()?;
            Some(project.fingerprints(fix).ok()?.proof)
        };
        for seen in &mut results.proofs {
            if proof(self.before, seen.fix).as_ref() == Some(&seen.test)
                && let Some(now) = proof(self.after, seen.fix)
            {
                seen.test = now;
            }
        }
    }
}
