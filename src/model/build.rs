//! Build steps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::scalars::{self, Strings};
use super::yaml::Document;
use crate::diagnostic::Result;
use crate::tree::PathFilter;

/// One step of the build: exactly one of `run`, `cmake`, `cc` and `symbols`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct BuildStep {
    pub name: Option<String>,
    /// A shell command, run in the tree.
    pub run: Option<String>,
    #[serde(deserialize_with = "scalars::present")]
    pub cmake: Option<Cmake>,
    pub cc: Option<Cc>,
    pub symbols: Option<Symbols>,
    /// Seconds.
    pub timeout: Option<f64>,
    /// The features that the step is for.
    pub when: Strings,
}

/// Configures and builds with CMake, going on past errors.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Cmake {
    #[serde(deserialize_with = "scalars::defines")]
    #[schemars(schema_with = "scalars::defines_schema")]
    pub defines: Vec<String>,
    pub targets: Strings,
}

/// Compiles files of the tree into a static archive.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cc {
    /// Globs. The word `changed` stands for the C and C++ units that fixes touch.
    pub files: Strings,
    #[serde(default)]
    pub include: Strings,
    #[serde(default, deserialize_with = "scalars::defines")]
    #[schemars(schema_with = "scalars::defines_schema")]
    pub defines: Vec<String>,
    #[serde(default)]
    pub flags: Strings,
    /// In place of `$CC` or `$CXX`.
    pub compiler: Option<String>,
}

/// Fails on symbols that the static archives use and nowhere define.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Symbols {
    /// Of the demangled name, such as `lib::`.
    pub prefix: String,
    /// Globs in the build folder; by default every `.a` file there.
    #[serde(default)]
    pub archives: Strings,
}

pub enum StepKind<'a> {
    Run(&'a str),
    Cmake(&'a Cmake),
    Cc(&'a Cc),
    Symbols(&'a Symbols),
}

impl BuildStep {
    /// A step that has passed `validate` has exactly one.
    pub fn kinds(&self) -> impl Iterator<Item = StepKind<'_>> {
        let run = self.run.as_deref().map(StepKind::Run);
        [
            run,
            self.cmake.as_ref().map(StepKind::Cmake),
            self.cc.as_ref().map(StepKind::Cc),
            self.symbols.as_ref().map(StepKind::Symbols),
        ]
        .into_iter()
        .flatten()
    }
}

pub fn validate(steps: &[BuildStep], document: &Document) -> Result<()> {
    for (index, step) in steps.iter().enumerate() {
        let key = format!("build.{index}");
        if step.kinds().count() != 1 {
            return Err(document
                .invalid(
                    &key,
                    "a build step has exactly one of `run`, `cmake`, `cc` and `symbols`",
                )
                .help("make one step of each"));
        }
        if let Some(cc) = &step.cc {
            PathFilter::new(&cc.files)
                .map_err(|error| error.at(document.place(&format!("{key}.cc.files"))))?;
        }
        validate_timeout(step.timeout, document, &key)?;
    }
    Ok(())
}

pub fn validate_timeout(seconds: Option<f64>, document: &Document, key: &str) -> Result<()> {
    if seconds.is_none_or(|seconds| seconds > 0.0 && seconds < 1e9) {
        return Ok(());
    }
    Err(document
        .invalid(&format!("{key}.timeout"), "the time-out is out of range")
        .help("give a number of seconds above 0"))
}
