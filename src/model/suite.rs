//! The source's own test suite, whose cases records can link.

use serde::{Deserialize, Serialize};

use super::scalars::display_as_stored;
use super::yaml::Document;
use crate::diagnostic::Result;

display_as_stored!(Framework);

/// The source's test framework, from whose own report each case's result is read.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Suite {
    pub framework: Framework,
    /// A shell command in place of the framework's usual one. Arguments are added to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    Pytest,
    Unittest,
    Cargo,
    Ctest,
    Gtest,
    Doctest,
    Go,
    Node,
    Junit,
}

impl Framework {
    /// Whether its programs come from a build, which is mostly CMake's.
    pub fn needs_a_build(self) -> bool {
        matches!(self, Self::Ctest | Self::Gtest | Self::Doctest)
    }
}

/// Checks a document's `suite`.
pub fn validate(suite: Option<&Suite>, document: &Document) -> Result<()> {
    let Some(Suite { framework, run }) = suite else {
        return Ok(());
    };
    if run.as_ref().is_some_and(|run| run.trim().is_empty()) {
        let error = document.invalid("suite.run", "the suite's command is empty");
        return Err(error.help("leave `run` out for the framework's usual command"));
    }
    if *framework == Framework::Junit && run.is_none() {
        let error = document.invalid("suite", "`junit` has no usual command");
        return Err(error.help("add a `run` that writes JUnit XML to $FIXSTACK_JUNIT"));
    }
    Ok(())
}
