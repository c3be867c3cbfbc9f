//! The name of a git commit.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::tree::short;

/// A commit's full hash in hexadecimal. The default is empty, for a commit that is not known yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommitId(String);

impl CommitId {
    /// Takes a full hash. Any other revision has to be resolved first.
    pub fn from_hex(hex: impl Into<String>) -> Self {
        Self(hex.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The start of the hash, as people read it.
    pub fn short(&self) -> &str {
        short(&self.0)
    }

    pub fn is_unknown(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.0.starts_with(prefix)
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
