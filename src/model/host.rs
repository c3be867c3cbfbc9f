//! `fixstack.local.yaml`: what this machine has.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::build::{self, BuildStep};
use super::scalars::{self, Strings};
use super::suite::{self, Suite};
use super::yaml::Document;
use crate::diagnostic::Result;

/// What this machine has. Not committed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Host {
    /// This machine's name in recorded evidence; by default its system and processor.
    pub name: Option<String>,
    /// Local git repositories, read before the network.
    #[serde(alias = "references")]
    pub clones: Strings,
    /// In place of the manifest's steps.
    pub build: Vec<BuildStep>,
    /// In place of the manifest's.
    pub suite: Option<Suite>,
    /// Shell commands that `runner:` tests name.
    #[serde(deserialize_with = "scalars::unique_keys")]
    pub runners: BTreeMap<String, String>,
    /// What `requires:` may ask for.
    pub capabilities: Strings,
    /// A compiler cache, such as `sccache` or `ccache`.
    pub launcher: Option<String>,
}

impl Host {
    /// Reads the machine file, which may be empty or all comments.
    pub fn read(document: &Document) -> Result<Self> {
        if document.text.lines().all(is_blank_or_comment) {
            return Ok(Self::default());
        }

        let host: Self = document.parse()?;
        build::validate(&host.build, document)?;
        suite::validate(host.suite.as_ref(), document)?;
        Ok(host)
    }
}

fn is_blank_or_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.is_empty() || line.starts_with('#')
}
