//! The name of a git commit.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result};
use crate::text::encoding;
use crate::tree::short;

/// A commit's full hash in hexadecimal. The default is empty, for a commit that is not known yet.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CommitId(String);

impl CommitId {
    /// The commit that `git format-patch` made a mail from.
    pub fn of_mail(message: &[u8]) -> Option<Self> {
        let hash = encoding::strict(message.strip_prefix(b"From ")?.get(..40)?)?;
        let is_commit = is_hash(hash) && hash.bytes().any(|digit| digit != b'0');
        is_commit.then(|| Self::from_hex(hash))
    }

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

    /// Whether a hash as a user writes it, whole or abbreviated, is this one.
    pub fn is_named_by(&self, hash: &str) -> bool {
        self.starts_with(&hash.to_lowercase())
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

/// Whether the text can be a commit's hash, whole or abbreviated.
pub fn is_hash(text: &str) -> bool {
    (7..=40).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Refuses any text that cannot be a commit's hash.
pub fn check_hashes(texts: &[String]) -> Result<()> {
    match texts.iter().find(|text| !is_hash(text)) {
        Some(text) => Err(
            Diagnostic::invalid(format!("`{text}` is not a commit's hash"))
                .help("give 7 to 40 hexadecimal digits"),
        ),
        None => Ok(()),
    }
}
