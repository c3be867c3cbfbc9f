//! `fixstack.evidence.json`: results by digest, from any number of hosts.

use serde::{Deserialize, Serialize};

use super::verdict::{Level, Proof, Verdict};
use super::{FORMAT, FixId, yaml};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::text::encoding;
use crate::tree::Digest;

pub const FILE: &str = "fixstack.evidence.json";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    format: u32,
    #[serde(default)]
    pub tests: Vec<Observation<Verdict>>,
    #[serde(default)]
    pub proofs: Vec<Observation<Proof>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Observation<T> {
    pub fix: FixId,
    /// The test's name; empty for a proof.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub host: String,
    pub tree: Digest,
    /// Of the test; for a proof, of the fix's patch and all its tests.
    pub test: Digest,
    pub result: T,
    pub level: Option<Level>,
}

impl Default for Evidence {
    fn default() -> Self {
        Self {
            format: FORMAT,
            tests: Vec::new(),
            proofs: Vec::new(),
        }
    }
}

impl Evidence {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let text = encoding::decode(FILE, bytes)?.text;
        let unreadable = |error: serde_json::Error| {
            Diagnostic::invalid(format!("the evidence cannot be read: {error}"))
                .at(Place::at(FILE, error.line(), error.column()))
                .help("restore it from version control, or delete it and run `fixstack verify --record`")
        };
        let value: serde_json::Value = serde_json::from_str(&text).map_err(unreadable)?;
        let format = value["format"]
            .as_u64()
            .map_or(FORMAT, |format| u32::try_from(format).unwrap_or(u32::MAX));
        yaml::check_format(format).map_err(|error| error.in_file(FILE))?;
        serde_json::from_str(&text).map_err(unreadable)
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }
}

/// Adds what a host saw, in place of what it saw before of the same test on this tree or on one that is gone.
pub fn record<T: Ord>(
    list: &mut Vec<Observation<T>>,
    new: Observation<T>,
    is_present: impl Fn(&Digest) -> bool,
) {
    list.retain(|old| {
        (old.fix, &old.name, &old.host) != (new.fix, &new.name, &new.host)
            || (old.tree != new.tree && is_present(&old.tree))
    });
    list.insert(list.partition_point(|old| *old < new), new);
}
