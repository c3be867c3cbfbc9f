//! The steps of a build, as the manifest or the machine file lists them.

use serde::{Deserialize, Serialize};

use super::scalars::{self, Strings};
use super::yaml::Document;
use crate::diagnostic::Result;
use crate::tree::PathFilter;

/// One step of the build: exactly one of `run`, `cmake`, `cc` and `symbols`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct BuildStep {
    pub name: Option<String>,
    /// A shell command, run in the tree.
    pub run: Option<String>,
    #[serde(deserialize_with = "scalars::empty_as_default")]
    pub cmake: Option<Cmake>,
    pub cc: Option<Cc>,
    pub symbols: Option<Symbols>,
    /// Seconds.
    pub timeout: Option<f64>,
    /// The features that the step is for.
    pub when: Strings,
}

/// Configures and builds with CMake, going on past errors.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Cmake {
    #[serde(deserialize_with = "scalars::defines")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "super::schemas::defines"))]
    pub defines: Vec<String>,
    pub targets: Strings,
}

/// Compiles files of the tree into a static archive.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Cc {
    /// Globs. The word `changed` stands for the C and C++ units that fixes touch.
    pub files: Strings,
    #[serde(default)]
    pub include: Strings,
    #[serde(default, deserialize_with = "scalars::defines")]
    #[cfg_attr(feature = "cli", schemars(schema_with = "super::schemas::defines"))]
    pub defines: Vec<String>,
    #[serde(default)]
    pub flags: Strings,
    /// A command, in place of `$CC` or `$CXX`.
    pub compiler: Option<String>,
}

/// Fails on symbols that the static archives use and nowhere define.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Symbols {
    /// Of the demangled name, such as `lib::`.
    pub prefix: String,
    /// Globs in the build folder; by default every `.a` file there.
    #[serde(default)]
    pub archives: Strings,
}

/// What a build step does.
pub enum StepKind<'a> {
    Run(&'a str),
    Cmake(&'a Cmake),
    Cc(&'a Cc),
    Symbols(&'a Symbols),
}

impl BuildStep {
    /// The kinds that the step is written as. After validation there is exactly one.
    pub fn kinds(&self) -> impl Iterator<Item = StepKind<'_>> {
        let kinds = [
            self.run.as_deref().map(StepKind::Run),
            self.cmake.as_ref().map(StepKind::Cmake),
            self.cc.as_ref().map(StepKind::Cc),
            self.symbols.as_ref().map(StepKind::Symbols),
        ];
        kinds.into_iter().flatten()
    }

    fn validate(&self, document: &Document, key: &str) -> Result<()> {
        if self.kinds().count() != 1 {
            let message = "a build step has exactly one of `run`, `cmake`, `cc` and `symbols`";
            return Err(document.invalid(key, message).help("make one step of each"));
        }
        if let Some(cc) = &self.cc {
            document.locate(&format!("{key}.cc.files"), PathFilter::new(&cc.files))?;
        }
        validate_timeout(self.timeout, document, key)
    }
}

/// Checks the steps that a document has under its `build` key.
pub fn validate(steps: &[BuildStep], document: &Document) -> Result<()> {
    for (index, step) in steps.iter().enumerate() {
        step.validate(document, &format!("build.{index}"))?;
    }
    Ok(())
}

/// Checks the `timeout` of the step or test at `key`.
pub fn validate_timeout(seconds: Option<f64>, document: &Document, key: &str) -> Result<()> {
    if seconds.is_none_or(|seconds| seconds > 0.0 && seconds < 1e9) {
        return Ok(());
    }
    Err(document
        .invalid(&format!("{key}.timeout"), "the time-out is out of range")
        .help("give a number of seconds above 0"))
}
