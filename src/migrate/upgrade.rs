//! Plans the lock of format 2, and the changes by which today's rules give the old lock's trees.

use super::old_results::KeptResults;
use super::old_rules::{LockedStack, Rules, locked_stack};
use super::stored_text::load;
use crate::diagnostic::Result;
use crate::evaluate::{Evaluator, lock, pins};
use crate::limits;
use crate::model::evidence::{self, Evidence};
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

    let mut confirmed = Vec::new();
    let mut has_every_source = true;
    for label in old.bases.keys() {
        match locked_stack(evaluator, project, old, &features::of_label(label)) {
            Ok(stack) => confirmed.extend(stack),
            Err(_) => has_every_source = false,
        }
    }

    let mut changes = Changes::default();
    if confirmed.iter().any(|stack| stack.rules != Rules::Today) {
        let kept = KeptResults::of(project, &confirmed)?;
        evaluator.context.warnings.extend(kept.warnings);
        changes = kept.changes;
    }
    let mut upgraded = project.with(&changes)?;

    if has_every_source && let Ok(pins) = pins_of_today(evaluator, project, old) {
        upgraded = upgraded.with(&stated_line_ends(&upgraded, &pins)?)?;
        let migration = Migration {
            evaluator,
            before: project,
            after: &upgraded,
            old,
            confirmed: &confirmed,
        };
        let mut changes = migration.linked_evidence()?;
        changes.write(LOCK, migration.new_lock(&pins).to_text()?);
        upgraded = upgraded.with(&changes)?;
    }
    Ok(Some(upgraded))
}

/// The locked pins, with today's default for line ends if that changes no file.
fn pins_of_today(evaluator: &Evaluator, project: &Project, old: &Lock) -> Result<Pins> {
    let locked = old.pins();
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

/// The change that makes the manifest ask for LF, if only the old lock did.
fn stated_line_ends(project: &Project, pins: &Pins) -> Result<Changes> {
    let mut changes = Changes::default();
    let source = &project.manifest.source;
    if source.git.is_some() && source.eol.is_none() && pins.source.shape.eol.is_stored() {
        let mut manifest = project.document.clone();
        manifest.set("source.eol", "stored")?;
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
    confirmed: &'a [LockedStack],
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
        if self.confirmed.len() == self.old.bases.len() {
            let new = lock::from_every_combination(self.evaluator, self.after, pins, None).ok()?;
            let is_kept = |locked: &LockedStack| {
                new.stack_digest(&features::label(&locked.features)) == Some(locked.stack.digest())
            };
            if self.confirmed.iter().all(is_kept) {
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
            for LockedStack { stack, .. } in self.confirmed {
                results.link(&stack.tree.digest(), &stack.digest());
            }
            changes.write(evidence::FILE, results.to_text());
        }
        Ok(changes)
    }
}
