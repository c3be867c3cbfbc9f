//! From records to tree and lock, and from planned changes to committed files.

use std::sync::Arc;

use super::pins;
use super::report::Report;
use super::workspace::{Claim, Workspace};
use crate::diagnostic::{Diagnostic, Kind, Result};
use crate::model::features::{self, Features};
use crate::model::lock::{LayerPin, Lock, LockedFix, Pins, SourceKind};
use crate::model::notes::GENERATED_MARK;
use crate::project::{Changes, LOCK, PAGE, Project, WORK, journal};
use crate::render::LOCAL_FIXES;
use crate::stack::Stack;
use crate::stack::layer::Layer;
use crate::sys::fs;
use crate::tree::{Digest, Entry, Mode, PathFilter, case_clashes};

pub struct Computed {
    pub pins: Pins,
    pub stack: Stack,
    pub digest: Digest,
    pub lock: Lock,
}

impl Workspace<'_> {
    pub fn layers(
        &self,
        project: &Project,
        pins: &Pins,
        features: &Features,
    ) -> Result<Vec<Arc<Layer>>> {
        let active = project
            .manifest
            .layers
            .iter()
            .filter(|layer| features::holds(&layer.when, features));
        let load = |(layer, pin): (&crate::model::manifest::Layer, &LayerPin)| {
            let (head, base) = (
                self.sources.git_tree(&pin.git, &pin.commit)?,
                self.sources.git_tree(&pin.git, &pin.base)?,
            );
            let resolutions = project
                .resolutions
                .get(&layer.name)
                .cloned()
                .unwrap_or_default();
            Ok(Arc::new(Layer::new(
                &layer.name,
                base,
                head,
                PathFilter::new(&layer.paths)?,
                resolutions,
            )))
        };
        active
            .filter_map(|layer| Some((layer, pins.layer(&layer.name)?)))
            .map(load)
            .collect()
    }

    pub fn stack(&self, project: &Project, pins: &Pins, features: &Features) -> Result<Stack> {
        Stack::new(
            self.sources.tree(&pins.source)?,
            &self.layers(project, pins, features)?,
            &project.active_fixes(features),
        )
    }

    /// The stack for the features in use, which must apply, and the lock that goes with it.
    pub fn compute(&self, report: &mut Report) -> Result<Computed> {
        self.compute_for(
            &self.project,
            pins::settled(&self.project, &self.sources)?,
            &self.settings.features,
            report,
        )
    }

    pub fn compute_for(
        &self,
        project: &Project,
        pins: Pins,
        features: &Features,
        report: &mut Report,
    ) -> Result<Computed> {
        let stack = self.stack(project, &pins, features)?;
        report.describe(&stack);
        report.stop_at(stack.problems())?;
        self.complete(project, pins, features, stack, report)
    }

    /// Gives a stack that applies its digest and its lock.
    pub fn complete(
        &self,
        project: &Project,
        pins: Pins,
        features: &Features,
        stack: Stack,
        report: &mut Report,
    ) -> Result<Computed> {
        let (digest, clashes) = rayon::join(
            || stack.tree.digest(),
            || case_clashes(stack.tree.iter().map(|(path, _)| path)),
        );
        let warning = |(a, b): &(&str, &str)| {
            Diagnostic::finding(format!("{a} and {b} differ only in case"))
                .help("on macOS they are one path: rename one of them")
        };
        report.warnings.extend(clashes.iter().take(20).map(warning));
        let agrees = |lock: &Lock| {
            lock.pins() == pins
                && lock
                    .trees
                    .get(&features::label(features))
                    .is_none_or(|locked| *locked == digest)
        };
        let lock = match reworded_lock(project).filter(agrees) {
            Some(lock) => lock,
            None => self.new_lock(project, &pins, (features, &stack, &digest), report)?,
        };
        if pins.source.kind == SourceKind::Path && self.claim.is_some() {
            let mut watched = stack.watched_paths();
            watched.extend(project.fixes.iter().flat_map(|fix| fix.paths()).cloned());
            self.sources
                .keep_folder(&pins.source, &stack.pin, &watched)?;
        }
        Ok(Computed {
            pins,
            stack,
            digest,
            lock,
        })
    }

    /// Applies every combination of features. One that does not apply is left out, so that `check` fails.
    fn new_lock(
        &self,
        project: &Project,
        pins: &Pins,
        known: (&Features, &Stack, &Digest),
        report: &mut Report,
    ) -> Result<Lock> {
        let mut lock = Lock::new(pins, project.layering.clone());
        let combinations = project.combinations();
        let mut entries = std::collections::BTreeMap::new();
        for features in &combinations {
            let label = features::label(features);
            let other = (features != known.0).then(|| self.stack(project, pins, features));
            let stack = other
                .as_ref()
                .map_or(Ok(known.1), |other| other.as_ref().map_err(Clone::clone));
            let stack = match stack
                .and_then(|stack| stack.problems().into_iter().next().map_or(Ok(stack), Err))
            {
                Ok(stack) => stack,
                Err(problem) if problem.kind == Kind::Invalid => return Err(problem),
                Err(problem) => {
                    report
                        .warnings
                        .push(problem.about(format!("with features `{label}`")));
                    continue;
                }
            };
            lock.trees.insert(
                label,
                if other.is_some() {
                    stack.tree.digest()
                } else {
                    known.2.clone()
                },
            );
            for step in &stack.steps {
                let removes = step
                    .parts
                    .iter()
                    .filter_map(|part| Some(part.removed.as_ref()?.digest.clone()))
                    .collect();
                entries.entry(step.fix.id).or_insert((
                    stack.owner(step).map(str::to_owned),
                    step.delta.paths().cloned().collect(),
                    removes,
                ));
            }
        }
        for fix in &project.fixes {
            let old = project
                .lock
                .as_ref()
                .and_then(|old| Some((old.pins() == *pins, old.fix(fix.id)?)));
            let is_used = combinations
                .iter()
                .any(|features| features::holds(&fix.record.when, features));
            let Some((owner, files, removes)) = entries
                .remove(&fix.id)
                .or_else(|| (!is_used).then(Default::default))
            else {
                continue;
            };
            if old.is_some_and(|(same_pins, old)| {
                same_pins && old.patch == fix.patch_digest && old.removes != removes
            }) {
                let warning = Diagnostic::finding(format!(
                    "{fix} now removes or overwrites other code than before"
                ))
                .in_file(&fix.document.file);
                report.warnings.push(warning.help(format!(
                    "an earlier fix has changed it: look at `fixstack show {}`",
                    fix.id
                )));
            }
            // A retired fix has no files left to tell its destination by.
            let owner = owner.or_else(|| old.filter(|_| fix.is_retired())?.1.owner.clone());
            lock.fixes.push(LockedFix {
                id: fix.id,
                digest: fix.digest.clone(),
                patch: fix.patch_digest.clone(),
                owner,
                files,
                removes,
            });
        }
        Ok(lock)
    }

    /// The lock, in a form that needs the source only if a patch has changed.
    pub fn lock_for(&self, project: &Project, report: &mut Report) -> Result<Lock> {
        match reworded_lock(project)
            .filter(|lock| lock.pins() == pins::offline(project, &self.sources))
        {
            Some(lock) => Ok(lock),
            None => Ok(self
                .compute_for(
                    project,
                    pins::settled(project, &self.sources)?,
                    &self.settings.features,
                    report,
                )?
                .lock),
        }
    }

    /// Plans the lock's file, if it is to change.
    pub fn lock_change(&self, lock: &Lock) -> Result<Changes> {
        let mut changes = Changes::default();
        if self.project.lock.as_ref() != Some(lock) {
            if self.settings.is_locked {
                return Err(Diagnostic::finding(
                    "the lock is missing or out of date, and --locked forbids writing it",
                )
                .in_file(LOCK)
                .help("run `fixstack apply`, and commit the lock"));
            }
            if self.claim.is_some() {
                // Said now, before the tree has been changed.
                fs::require_writable(self.root())?;
            }
            changes.write(LOCK, lock.to_text()?);
        }
        Ok(changes)
    }

    /// For commands that only read: they still create a lock that is missing.
    pub fn create_missing_lock(&self, lock: &Lock, report: &mut Report) -> Result<()> {
        let changes = self.lock_change(lock)?;
        if self.project.lock.is_some() {
            return Ok(());
        }
        let _claim = self
            .claim
            .is_none()
            .then(|| Claim::new(self.settings, report))
            .transpose()?;
        self.commit(&self.project, &changes, report)
    }

    /// Writes the changes planned in `project`, and `more`.
    pub fn commit(&self, project: &Project, more: &Changes, report: &mut Report) -> Result<()> {
        if !more.0.is_empty() || !project.files.changes.0.is_empty() {
            let files = project.files.with(more);
            let updated: Vec<String> = files.changed()?.into_iter().map(str::to_owned).collect();
            journal::commit(&files, journal::Durability::Flushed)?;
            report
                .updated
                .extend(updated.into_iter().filter(|file| !file.starts_with(WORK)));
        }
        Ok(())
    }

    /// Writes the changes planned in `project`, with its lock and its page.
    pub fn commit_with_page(
        &self,
        project: &Project,
        lock: &Lock,
        report: &mut Report,
    ) -> Result<()> {
        let mut changes = self.lock_change(lock)?;
        let page = project.local_fixes(lock)?;
        let old = project.files.text(PAGE)?;
        if old.as_ref() != Some(&page) {
            if let Some(old) = old.filter(|old| {
                !old.contains(GENERATED_MARK) && !project.files.exists(LOCAL_FIXES.file)
            }) {
                report.warnings.extend(crate::project::rescue::rescue(
                    &self.work(),
                    &[(PAGE.to_owned(), Entry::new(Mode::File, old))],
                )?);
            }
            changes.write(PAGE, page);
        }
        self.commit(project, &changes, report)
    }
}

/// The old lock with the records' new digests, if nothing that decides a tree has changed.
fn reworded_lock(project: &Project) -> Option<Lock> {
    let lock = project.lock.as_ref()?;
    let labels: std::collections::BTreeSet<String> =
        project.combinations().iter().map(features::label).collect();
    let same_patches = lock.fixes.len() == project.fixes.len()
        && lock
            .fixes
            .iter()
            .zip(&project.fixes)
            .all(|(old, fix)| old.id == fix.id && old.patch == fix.patch_digest);
    (same_patches && lock.layering == project.layering && lock.trees.keys().eq(&labels)).then(
        || {
            let fixes = lock
                .fixes
                .iter()
                .zip(&project.fixes)
                .map(|(old, fix)| LockedFix {
                    digest: fix.digest.clone(),
                    ..old.clone()
                });
            Lock {
                fixes: fixes.collect(),
                trees: lock.trees.clone(),
                ..Lock::new(&lock.pins(), lock.layering.clone())
            }
        },
    )
}
