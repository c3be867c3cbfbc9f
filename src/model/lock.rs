//! `fixstack.lock`: what the records came to, so that `check` and `render` need no source.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::commit_id::CommitId;
use super::fix_id::FixId;
use super::format::FORMAT;
use super::manifest::SOURCE;
use super::overlay::Overlay;
use super::shape::TreeShape;
use super::yaml::{self, Document};
use crate::diagnostic::Result;
use crate::tree::{Digest, Hasher, TreePath, short};

/// The exact inputs of the stack, and digests of what they produce.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    pub format: u32,
    pub source: SourcePin,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<LayerPin>,
    /// A digest of the layers' paths, features and resolutions.
    pub layering: Digest,
    /// The tree's digest for each combination of features in which everything applies.
    pub trees: BTreeMap<String, Digest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overlays: Vec<LockedOverlay>,
    /// With overlays, a digest of them and of all that they were made from. It shows a lock that
    /// git has put together from two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<Digest>,
    /// The fixes, in order of application. `to_text` writes them itself.
    #[serde(default, skip_serializing)]
    pub fixes: Vec<LockedFix>,
}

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

/// What one overlay holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockedOverlay {
    pub declared: Overlay,
    /// The digest of each file, by its name in the overlay.
    pub files: BTreeMap<TreePath, Digest>,
}

/// What one fix came to when it was last applied.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct LockedFix {
    pub id: FixId,
    /// The digest of the whole record.
    pub digest: Digest,
    /// The digest of the patch alone.
    pub patch: Digest,
    /// The layer that owns its files, if one does.
    pub owner: Option<String>,
    pub files: Vec<TreePath>,
    /// For each edit that removes something: the digest of those tokens and comment words.
    #[serde(default)]
    pub removes: Vec<Digest>,
}

impl Lock {
    pub fn read(document: &Document) -> Result<Self> {
        let parsed = document.parse_versioned(|lock: &Self| lock.format);
        parsed.map_err(|error| {
            // A newer format and an unfinished merge have remedies of their own. For the rest,
            // the usual advice is to edit the file, which is wrong for a generated one.
            if error.message.contains("format") || error.message.contains("markers") {
                return error;
            }
            error.help(
                "restore the lock from version control, or delete it and run `fixstack apply`",
            )
        })
    }

    /// Reads an earlier version of the file, of which nobody could mend an error.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::read(&Document::new("", bytes).ok()?).ok()
    }

    /// A lock with no trees and no fixes yet.
    pub fn new(pins: &Pins, layering: Digest) -> Self {
        let Pins { source, layers } = pins.clone();
        Self {
            format: FORMAT,
            source,
            layers,
            layering,
            trees: BTreeMap::new(),
            overlays: Vec::new(),
            seal: None,
            fixes: Vec::new(),
        }
    }

    /// The content of the lock file.
    pub fn to_text(&self) -> Result<String> {
        let mut text = "# Generated by fixstack. Commit it, and do not edit it.\n".to_owned();
        text += &yaml::to_text(self)?;

        // For 500 fixes, the YAML library would take a tenth of a whole `apply`.
        if !self.fixes.is_empty() {
            text += "fixes:\n";
            text += &self.fixes.iter().map(LockedFixYaml).join("");
        }
        Ok(text)
    }

    pub fn pins(&self) -> Pins {
        Pins {
            source: self.source.clone(),
            layers: self.layers.clone(),
        }
    }

    pub fn fix(&self, id: FixId) -> Option<&LockedFix> {
        // The quick search can miss only where fixes have been reordered.
        match self.fixes.binary_search_by_key(&id, |fix| fix.id) {
            Ok(index) => Some(&self.fixes[index]),
            Err(_) => self.fixes.iter().find(|fix| fix.id == id),
        }
    }

    /// The seal that goes with the rest of the lock. The records' prose does not count.
    pub fn fitting_seal(&self) -> Option<Digest> {
        if self.overlays.is_empty() {
            return None;
        }
        let mut hasher = Hasher::default();
        hasher.value(&(self.pins(), &self.layering, &self.trees, &self.overlays));
        for fix in &self.fixes {
            hasher.field(fix.id.to_le_bytes()).digest(&fix.patch);
        }
        Some(hasher.finish())
    }

    /// Whether the lock was made for just these overlays.
    pub fn is_for_overlays(&self, overlays: &[Overlay]) -> bool {
        self.overlays.iter().map(|it| &it.declared).eq(overlays)
    }

    /// The digest of a file in an overlay's folder.
    pub fn copy(&self, overlay: &Overlay, name: &TreePath) -> Option<&Digest> {
        let mut overlays = self.overlays.iter();
        let locked = overlays.find(|it| it.declared.folder() == overlay.folder())?;
        locked.files.get(name)
    }

    /// The name of the layer that owns a fix's files, or else that of the source.
    pub fn owner(&self, id: FixId) -> &str {
        self.fix(id)
            .and_then(|fix| fix.owner.as_deref())
            .unwrap_or(SOURCE)
    }
}

/// Writes a fix as an item of the lock's `fixes` list.
struct LockedFixYaml<'a>(&'a LockedFix);

impl fmt::Display for LockedFixYaml<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(fix) = self;
        writeln!(f, "- id: {}", fix.id)?;
        writeln!(f, "  digest: {}", fix.digest)?;
        writeln!(f, "  patch: {}", fix.patch)?;
        if let Some(owner) = &fix.owner {
            writeln!(f, "  owner: {}", yaml_string(owner))?;
        }

        if fix.files.is_empty() {
            writeln!(f, "  files: []")?;
        } else {
            writeln!(f, "  files:")?;
            for file in &fix.files {
                writeln!(f, "  - {}", yaml_string(file))?;
            }
        }

        if !fix.removes.is_empty() {
            writeln!(f, "  removes:")?;
            for digest in &fix.removes {
                writeln!(f, "  - {digest}")?;
            }
        }
        Ok(())
    }
}

/// Puts text in quotes, unless YAML could not take it for anything but a string.
fn yaml_string(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_./+".contains(c);
    // Numbers do not start with a letter, and words such as `null` hold no sign.
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.contains(['/', '.', '-'])
        && text.chars().all(is_safe);

    if is_plain {
        text.to_owned()
    } else {
        serde_json::to_string(text).unwrap_or_default()
    }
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
