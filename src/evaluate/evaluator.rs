//! Applies a project's layers and fixes to its source, in memory.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::context::Context;
use super::failure::{Failure, Result};
use super::{omissions, pins};
use crate::diagnostic::{self, Diagnostic};
use crate::git::objects::Objects;
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::host::Host;
use crate::model::pins::Pins;
use crate::project::{self, Files, Project};
use crate::source::Sources;
use crate::stack::Stack;
use crate::stack::by_file::StackResult;
use crate::stack::layer::ForkLayer;
use crate::tree::{Digest, PathFilter, TreePath, case_clashes};

/// A machine's means to evaluate a project: its machine file, and the sources that it can reach.
pub struct Evaluator {
    pub context: Context,
    pub host: Host,
    pub sources: Sources,
    /// The stacks that were last applied. Several steps of one command often ask for the same one.
    recent: Mutex<Vec<RecentStack>>,
}

/// How many stacks an evaluator keeps. Each holds every version of its files.
const MOST_RECENT_STACKS: usize = 4;

struct RecentStack {
    pins: Pins,
    features: Features,
    layering: Digest,
    /// All of the project's fixes, since their order is part of the stack.
    fixes: Vec<Arc<Fix>>,
    stack: Stack,
}

impl RecentStack {
    fn is_for(&self, project: &Project, pins: &Pins, features: &Features) -> bool {
        let own = self.fixes.iter().map(Arc::as_ptr);
        (&self.pins, &self.features, &self.layering) == (pins, features, &project.layering)
            && own.eq(project.fixes.iter().map(Arc::as_ptr))
    }
}

/// A stack in which every layer and fix applies: the whole [`Stack`], or only what it comes to.
#[derive(Clone)]
pub struct Evaluation<S = Stack> {
    pub pins: Pins,
    pub features: Features,
    pub stack: S,
    /// The digest of the stack's tree.
    pub digest: Digest,
}

impl Evaluation {
    pub fn finished(&self) -> Evaluation<StackResult> {
        Evaluation {
            pins: self.pins.clone(),
            features: self.features.clone(),
            stack: StackResult::of(&self.stack),
            digest: self.digest.clone(),
        }
    }
}

impl Evaluator {
    pub fn new(context: &Context, files: &Files) -> diagnostic::Result<Self> {
        let host = project::read_host(files)?;
        let clones = host.clones.iter();
        let clones: Vec<PathBuf> = clones
            .map(|clone| clone_path(files.root(), clone))
            .collect();
        Ok(Self {
            context: context.clone(),
            sources: context.sources(files.root(), &clones)?,
            host,
            recent: Mutex::default(),
        })
    }

    /// What the evidence calls this machine.
    pub fn host_name(&self) -> String {
        let platform = || format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH);
        self.host.name.clone().unwrap_or_else(platform)
    }

    /// Checks the features in use against a project, and passes its warnings on.
    pub fn admit(&self, project: &Project) -> diagnostic::Result<()> {
        project.check_features(&self.context.features)?;
        self.context
            .warnings
            .extend(project.warnings.iter().cloned());
        Ok(())
    }

    /// The layers that these features switch on, as of these pins.
    pub fn layers(
        &self,
        project: &Project,
        pins: &Pins,
        features: &Features,
    ) -> diagnostic::Result<Vec<Arc<ForkLayer>>> {
        let mut layers = Vec::new();
        for layer in &project.manifest.layers {
            let Some(pin) = pins.layer(&layer.name) else {
                continue;
            };
            if !features::holds(&layer.when, features) {
                continue;
            }

            let view = self.sources.view(pins);
            let head = view.tree(&pin.git, &pin.commit)?;
            let base = view.tree_before(&pin.git, &pin.base)?;
            let filter = PathFilter::new(&layer.paths)?;
            let resolutions = project.resolutions.get(&layer.name).cloned();
            let layer = ForkLayer::new(
                &layer.name,
                base,
                head,
                filter,
                resolutions.unwrap_or_default(),
            );
            layers.push(Arc::new(layer));
        }
        Ok(layers)
    }

    /// The stack for these pins and features, whether or not all of it applies.
    pub fn stack(
        &self,
        project: &Project,
        pins: &Pins,
        features: &Features,
    ) -> diagnostic::Result<Stack> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = recent()
            .iter()
            .find(|it| it.is_for(project, pins, features))
        {
            return Ok(known.stack.clone());
        }

        let stack = self.with_fixes(project, pins, features, &project.active_fixes(features))?;
        let mut recent = recent();
        recent.truncate(MOST_RECENT_STACKS - 1);
        recent.insert(
            0,
            RecentStack {
                pins: pins.clone(),
                features: features.clone(),
                layering: project.layering.clone(),
                fixes: project.fixes.clone(),
                stack: stack.clone(),
            },
        );
        Ok(stack)
    }

    fn with_fixes(
        &self,
        project: &Project,
        pins: &Pins,
        features: &Features,
        fixes: &[Arc<Fix>],
    ) -> diagnostic::Result<Stack> {
        let layers = self.layers(project, pins, features)?;
        Stack::new(
            self.sources.tree(&pins.source)?,
            &layers,
            fixes,
            project.order(),
        )
    }

    /// What the stack comes to, with the work spared that the index remembers. The first problem is
    /// an error.
    pub fn finished(
        &self,
        project: &Project,
        pins: &Pins,
        features: &Features,
    ) -> diagnostic::Result<StackResult> {
        match self.by_file(project, pins, features) {
            Some(finished) => Ok(finished),
            None => Ok(StackResult::of(&self.sound_stack(project, pins, features)?)),
        }
    }

    fn by_file(&self, project: &Project, pins: &Pins, features: &Features) -> Option<StackResult> {
        let index = &project.files.index;
        let label = features::label(features);
        let layered = self.with_fixes(project, pins, features, &[]).ok()?;
        // The repository beside the work tree has the versions that were last written.
        let written = Arc::new(Objects::at_hand(&project.root().join(project::WORK)));
        let (finished, results) = StackResult::by_file(
            &layered,
            &project.active_fixes(features),
            &index.results(&label),
            written,
        )?;
        index.note_results(&label, results);
        Some(finished)
    }

    /// The same as `evaluate`, for a caller that needs no version on the way.
    pub fn evaluate_finished(
        &self,
        project: &Project,
        features: &Features,
    ) -> Result<Evaluation<StackResult>> {
        let pins = pins::settled(project, &self.sources)?;
        let Some(finished) = self.by_file(project, &pins, features) else {
            return Ok(self.evaluate(project, features)?.finished());
        };
        Ok(Evaluation {
            digest: self.inspect(project, &pins, &finished)?,
            pins,
            features: features.clone(),
            stack: finished,
        })
    }

    /// The same as `stack`, but the first problem is an error.
    pub fn sound_stack(
        &self,
        project: &Project,
        pins: &Pins,
        features: &Features,
    ) -> diagnostic::Result<Stack> {
        let stack = self.stack(project, pins, features)?;
        match stack.problems().into_iter().next() {
            Some(problem) => Err(problem),
            None => Ok(stack),
        }
    }

    /// The stack for each combination of features, and for those in use. All of each must apply.
    pub fn sound_stacks(&self, project: &Project, pins: &Pins) -> Result<Vec<Stack>> {
        let mut stacks = Vec::new();
        for features in project.combinations_with(&self.context.features) {
            let stack = self.stack(project, pins, &features)?;
            Failure::unless_sound(&stack)?;
            stacks.push(stack);
        }
        Ok(stacks)
    }

    /// The stack on the manifest's pins, which must be the lock's. All of it must apply.
    pub fn evaluate(&self, project: &Project, features: &Features) -> Result<Evaluation> {
        let pins = pins::settled(project, &self.sources)?;
        let stack = self.stack(project, &pins, features);
        let stack = stack.map_err(|error| pins::with_way_out(error, project, &self.context))?;
        self.accept(project, pins, features, stack)
    }

    /// Makes an evaluation of a stack, if all of it applies.
    pub fn accept(
        &self,
        project: &Project,
        pins: Pins,
        features: &Features,
        stack: Stack,
    ) -> Result<Evaluation> {
        Failure::unless_sound(&stack)?;
        Ok(Evaluation {
            digest: self.inspect(project, &pins, &StackResult::of(&stack))?,
            pins,
            features: features.clone(),
            stack,
        })
    }

    /// Warns of what a checkout of the tree would lack or confuse, and returns the tree's digest.
    fn inspect(
        &self,
        project: &Project,
        pins: &Pins,
        finished: &StackResult,
    ) -> diagnostic::Result<Digest> {
        let tree = &finished.tree;
        let (digest, warnings) = rayon::join(
            || tree.digest(),
            || case_warnings(tree.iter().map(|(path, _)| path)),
        );
        self.context.warnings.extend(warnings);
        let omitted = omissions::warnings(project, &self.sources, pins, finished)?;
        self.context.warnings.extend(omitted);
        Ok(digest)
    }
}

fn clone_path(root: &Path, clone: &str) -> PathBuf {
    match clone.strip_prefix("~/") {
        Some(rest) => root.join(format!(
            "{}/{rest}",
            std::env::var("HOME").unwrap_or_default()
        )),
        None => root.join(clone),
    }
}

/// Warnings for the first few pairs of paths that a file system which ignores case would join.
pub fn case_warnings<'a>(paths: impl IntoIterator<Item = &'a TreePath>) -> Vec<Diagnostic> {
    const MOST: usize = 20;
    case_clashes(paths)
        .into_iter()
        .take(MOST)
        .map(|(one, other)| {
            Diagnostic::finding(format!("{one} and {other} differ only in case"))
                .help("on macOS they are one path: rename one of them")
        })
        .collect()
}

/// The preferred features if they include the fix, or else the first combination that does.
pub fn features_including(
    project: &Project,
    preferred: &Features,
    fix: &Fix,
) -> diagnostic::Result<Features> {
    let mut candidates = [preferred.clone()]
        .into_iter()
        .chain(project.combinations());
    candidates
        .find(|features| features::holds(&fix.record.when, features))
        .ok_or_else(|| {
            fix.document
                .invalid("when", format!("no combination of features includes {fix}"))
                .help("add one under `features:` in the manifest")
        })
}
