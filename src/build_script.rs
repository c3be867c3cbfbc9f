//! The public API: applying a project from a build script.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::diagnostic::Diagnostic;
use crate::evaluate::{self, Context, Evaluator, Failure, lock};
use crate::model::features::Features;
use crate::model::lock::{SourceKind, SourcePin};
use crate::project::{self, Files, Project, access};
use crate::sys::fs;
use crate::sys::lock::FileLock;
use crate::sys::progress::Silent;
use crate::text::lines::printable;
use crate::worktree::{OnEdit, View, Worktree};

/// Applies a project's layers and fixes into a folder. It never writes to the project, so the
/// project's lock must be up to date.
#[derive(Clone, Debug)]
#[must_use]
pub struct Apply {
    project: PathBuf,
    features: Features,
    references: Vec<PathBuf>,
    is_offline: bool,
}

/// Why a project could not be applied, in the words that the program would print.
pub struct Error(String);

/// A tree on disk, and the files that it came from.
struct Written {
    tree: PathBuf,
    inputs: Vec<PathBuf>,
}

impl Apply {
    /// `project` is the folder with `fixstack.yaml`.
    pub fn new(project: impl AsRef<Path>) -> Self {
        Self {
            project: project.as_ref().to_owned(),
            features: Features::new(),
            references: Vec::new(),
            is_offline: false,
        }
    }

    /// Switches on the layers and fixes whose `when` names this feature.
    pub fn feature(mut self, name: impl Into<String>) -> Self {
        self.features.insert(name.into());
        self
    }

    /// Adds a local git repository to read before the network, as `FIXSTACK_REFERENCE` does.
    pub fn reference(mut self, clone: impl AsRef<Path>) -> Self {
        self.references.push(fs::absolute(clone.as_ref()));
        self
    }

    /// Forbids the network.
    pub fn offline(mut self, is_offline: bool) -> Self {
        self.is_offline = is_offline;
        self
    }

    /// Writes the tree into a folder under `folder`, touching only files that differ, and returns
    /// its path. Prints cargo's `rerun-if-changed` line for each file that the tree came from.
    pub fn run(self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let mut context = Context::new(&self.project, &Silent);
        context.references.splice(..0, self.references);
        context.features = self.features;
        context.is_offline = self.is_offline;
        context.is_locked = true;
        let folder = fs::absolute(folder.as_ref());
        context.spare_cache = Some(folder.join("cache"));

        let mut result = write_tree(&context, &folder);
        if result.as_ref().is_err_and(Failure::is_worth_a_retry) {
            result = write_tree(&context, &folder);
        }

        let warnings = describe("warning", &context.warnings.to_vec());
        let written = match result {
            Ok(written) => written,
            Err(failure) => return Err(Error(warnings + &describe("error", &failure.errors))),
        };
        println!("cargo:rerun-if-env-changed=FIXSTACK_REFERENCE");
        for input in written.inputs {
            println!("cargo:rerun-if-changed={}", input.display());
        }
        for line in warnings.lines() {
            println!("cargo:warning={line}");
        }
        Ok(written.tree)
    }
}

fn write_tree(context: &Context, folder: &Path) -> evaluate::Result<Written> {
    let root = project::find_root(&context.folder)?;
    let files = Files::new(&root);
    let evaluator = Evaluator::new(context, &files)?;
    let project = access::between_changes(&root, context.progress, &context.warnings, || {
        evaluator.load(files)
    })?;

    let evaluation = evaluator.evaluate(&project, &context.features)?;
    let wanted_lock = lock::for_evaluation(&evaluator, &project, &evaluation)?;
    lock::must_change(context, &project, &wanted_lock)?;

    let patience = Duration::from_secs(3600);
    let _lock = FileLock::acquire(&folder.join("lock"), patience, context.progress)?;
    let mut worktree = Worktree::open(&folder.join("tree"), folder);
    let synced = worktree.sync(
        &evaluation.stack.tree,
        &evaluation.digest,
        &View::whole(&context.features),
        OnEdit::Rescue,
    )?;
    context.warnings.extend(synced.warnings);

    Ok(Written {
        tree: worktree.folder,
        inputs: inputs(&project, &evaluation.pins.source),
    })
}

fn inputs(project: &Project, source: &SourcePin) -> Vec<PathBuf> {
    let mut inputs = Vec::new();
    for input in project.files.inputs() {
        // Cargo takes a file that does not exist as always changed.
        if input.stat.is_some() {
            inputs.push(project.root().join(input.name));
        }
    }
    if source.kind == SourceKind::Path {
        inputs.push(project.root().join(&source.location));
    }
    inputs
}

fn describe(level: &str, problems: &[Diagnostic]) -> String {
    problems
        .iter()
        .map(|problem| printable(&format!("{level}: {problem}\n")))
        .collect()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

/// The same as `Display`, since this is what a build script's `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
