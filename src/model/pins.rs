//! The exact versions of the source and of its layers.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::commit_id::CommitId;
use super::shape::TreeShape;
use crate::tree::short;

/// The exact versions of the source and of each layer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pins {
    pub source: SourcePin,
    pub layers: Vec<LayerPin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SourceKind {
    Git,
    Archive,
    Path,
}

/// The exact version of the source, beside what the manifest asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourcePin {
    pub kind: SourceKind,
    pub location: String,
    /// The revision as the manifest writes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rev: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strip: Option<usize>,
    #[serde(flatten)]
    pub shape: TreeShape,
    /// The full commit, the archive's sha256, or the digest of the folder's files.
    pub pin: String,
}

/// The commits between which a layer's change lies, beside what the manifest asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LayerPin {
    pub name: String,
    pub git: String,
    /// The revision as the manifest writes it.
    pub rev: String,
    pub commit: CommitId,
    /// The base as the manifest writes it, if that is a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_rev: Option<String>,
    pub base: CommitId,
}

impl Pins {
    pub fn layer(&self, name: &str) -> Option<&LayerPin> {
        self.layers.iter().find(|layer| layer.name == name)
    }
}

impl SourcePin {
    /// The pinned commit, if the source is a git repository.
    pub fn commit(&self) -> Option<CommitId> {
        (self.kind == SourceKind::Git).then(|| CommitId::from_hex(&self.pin))
    }

    /// A short name for the source and its version, for people.
    pub fn label(&self) -> String {
        match self.kind {
            SourceKind::Git => commit_label(&self.location, &CommitId::from_hex(&self.pin)),
            SourceKind::Archive => {
                let file_name = self.location.rsplit('/').next().unwrap_or_default();
                format!("{file_name} ({})", short(&self.pin))
            }
            SourceKind::Path => format!("{} ({})", self.location, short(&self.pin)),
        }
    }
}

impl LayerPin {
    /// A short name for the layer's repository and commit, for people.
    pub fn label(&self) -> String {
        commit_label(&self.git, &self.commit)
    }
}

/// Names a commit as `owner/name@1234abcd` for a URL, and as `name@1234abcd` for a path.
pub fn commit_label(location: &str, commit: &CommitId) -> String {
    let bare = location
        .trim_end_matches('/')
        .trim_end_matches(".git")
        .trim_end_matches('/');
    let is_remote = location.contains(':') && !location.starts_with("file:");
    let shown = if is_remote { 2 } else { 1 };

    let names = bare.split(['/', ':']).tail(shown).join("/");
    format!("{names}@{}", commit.short())
}
