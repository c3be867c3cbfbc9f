//! The exact versions of the source and of its layers.

use serde::{Deserialize, Serialize};

use super::commit_id::CommitId;
use super::location::Location;
use super::manifest::Manifest;
use super::shape::TreeShape;
use super::version;
use crate::tree::Hasher;
use crate::tree::TreePath;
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
    /// What `{version}` stands for in the manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The archive's checksum as the host's files have it, unless that is the sha256.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checksum: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<ArchiveRepository>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strip: Option<usize>,
    #[serde(flatten)]
    pub shape: TreeShape,
    /// The full commit, the archive's sha256, or the digest of the folder's files.
    pub pin: String,
}

/// The git repository that an archive was made from. It has no say in the tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArchiveRepository {
    pub git: Location,
    /// Its folder that the archive has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subdir: Option<String>,
    /// The tag of a release, with `{version}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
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
        let written = manifest.source.location_of(source.version.as_deref());
        source.location = source.location.with_access_of(&written);
        if let Some(repository) = &mut source.repository
            && let Some(written) = &manifest.source.repository
        {
            repository.git = repository.git.with_access_of(written);
        }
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

    /// The repository that has the source's history.
    pub fn history(&self) -> Option<&Location> {
        match self.kind {
            SourceKind::Git => Some(&self.location),
            _ => self.repository.as_ref().map(|repository| &repository.git),
        }
    }

    /// The shape in which that repository's commits have the tree's paths.
    pub fn shape_in_history(&self) -> TreeShape {
        let mut shape = self.shape.clone();
        if let Some(top) = self.repository.as_ref().and_then(|it| it.subdir.as_ref()) {
            let folder = format!("{top}/{}", shape.prefix());
            shape.subdir = TreePath::new(folder.trim_end_matches('/')).ok();
        }
        shape
    }

    /// The version that the manifest states, or else the one in an archive's name.
    pub fn release(&self) -> Option<&str> {
        let in_name = || version::guess(self.location.public());
        let is_archive = self.kind == SourceKind::Archive;
        (self.version.as_deref()).or_else(|| in_name().filter(|_| is_archive))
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
