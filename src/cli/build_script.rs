//! The public API: applying a project from a build script.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::model::features::Features;
use crate::ops::report::Report;
use crate::ops::{self, Settings};
use crate::sys::fs;
use crate::sys::progress::Silent;

/// Applies a project's layers and fixes into a folder. It never writes to the project, so its lock must be up to date.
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

    /// Writes the tree into a folder under `folder`, touching only files that differ, and returns its path.
    /// Prints cargo's `rerun-if-changed` line for each file that the tree came from.
    pub fn run(self, folder: impl AsRef<Path>) -> Result<PathBuf, Error> {
        let mut settings = Settings::new(&self.project, &Silent);
        settings.references.splice(..0, self.references);
        (settings.features, settings.is_offline, settings.is_locked) =
            (self.features, self.is_offline, true);
        let made = std::cell::Cell::new(None);
        let report = Report::of(|report| {
            ops::apply::apply_for_build(&settings, &fs::absolute(folder.as_ref()), report)
                .map(|result| made.set(Some(result)))
        });
        let (tree, inputs) = made
            .take()
            .ok_or_else(|| Error(super::text::problems(&report)))?;
        println!("cargo:rerun-if-env-changed=FIXSTACK_REFERENCE");
        inputs
            .iter()
            .for_each(|input| println!("cargo:rerun-if-changed={}", input.display()));
        super::text::problems(&report)
            .lines()
            .for_each(|line| println!("cargo:warning={line}"));
        Ok(tree)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

/// As `Display`, since this is what a build script's `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
