//! The exact versions of the source and of its layers.

use serde::{Deserialize, Serialize};

use super::commit_id::CommitId;
use super::location::Location;
use super::manifest::Manifest;
use super::shape::TreeShape;
use crate::tree::Hasher;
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
    pub location: Location,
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
    pub git: Location,
    /// The revision as the manifest writes it.
    pub rev: String,
    pub commit: CommitId,
    /// The base as the manifest writes it, if that is a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_rev: Option<String>,
    pub base: CommitId,
}

impl Pins {
    /// Tells apart the versions that one project has been on.
    pub fn short_digest(&self) -> String {
        let layers: Vec<_> = self
            .layers
            .iter()
            .map(|it| (&it.commit, &it.base))
            .collect();
        let digest = Hasher::default()
            .value(&(&self.source.pin, layers))
            .finish();
        digest.to_string().chars().take(12).collect()
    }

    /// Gives pins that were stored in their public form the logins and folders of the manifest.
    pub fn take_access_from(&mut self, manifest: &Manifest) {
        let source = &mut self.source;
        source.location = source.location.with_access_of(&manifest.source.location());
        for pin in &mut self.layers {
            if let Some(layer) = manifest.layers.iter().find(|layer| layer.name == pin.name) {
                pin.git = pin.git.with_access_of(&layer.git);
            }
        }
    }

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
            SourceKind::Archive => format!("{} ({})", self.location.file_name(), short(&self.pin)),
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
pub fn commit_label(location: &Location, commit: &CommitId) -> String {
    format!("{}@{}", location.short_name(), commit.short())
}
