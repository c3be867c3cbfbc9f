//! The public API: applying a project from a build script.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::evaluate::{Context, Failure};
use crate::host_build::write_tree;
use crate::model::features::Features;
use crate::sys::fs;
use crate::sys::progress::Silent;
use crate::text::lines::printable;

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
        for input in written.inputs.iter().chain(&written.source_folder) {
            // Cargo takes a file that does not exist as always changed.
            if input.exists() {
                println!("cargo:rerun-if-changed={}", input.display());
            }
        }
        for line in warnings.lines() {
            println!("cargo:warning={line}");
        }
        Ok(written.folder)
    }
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
