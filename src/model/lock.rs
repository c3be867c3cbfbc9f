//! `fixstack.lock`: what the records came to, so that `check` and `render` need no source.
//!
//! The lock confirms a tree, and never decides one: the same pins and records give the same tree
//! without it. It is laid out for git's merge. All that a fix changes stands in that fix's own
//! lines, and the lines at the top change only with the pins, the layers and the overlays.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::fix_id::FixId;
use super::format::LOCK_FORMAT;
use super::locked_file::{LockedFile, VersionChange, stack_digest};
use super::manifest::{Manifest, SOURCE};
use super::overlay::Overlay;
use super::pins::{LayerPin, Pins, SourcePin};
use super::yaml::{self, Document};
use crate::diagnostic::{Cause, Result};
use crate::tree::{Digest, Hasher, TreePath, Version, tree_digest};

/// The exact inputs of the stack, and digests of what they produce.
///
/// A lock of format 1 reads as one whose bases are the whole trees, and whose fixes have no results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock {
    pub format: u32,
    pub source: SourcePin,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<LayerPin>,
    /// A digest of the layers' paths, features and resolutions.
    pub layering: Digest,
    /// The digest of the pin with its layers, for each combination of features in which everything
    /// applies.
    #[serde(alias = "trees")]
    pub bases: BTreeMap<String, Digest>,
    /// What the overlays would hold without the fixes. `copies` gives what they do hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overlays: Vec<LockedOverlay>,
    /// A digest of the fields above. It shows a lock that git has put together from two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<Digest>,
    /// The fixes, in order of application. `to_text` writes them itself.
    #[serde(default, skip_serializing)]
    pub fixes: Vec<LockedFix>,
}

/// What one overlay holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockedOverlay {
    pub declared: Overlay,
    /// The digest of each file, by its name in the overlay.
    pub files: BTreeMap<TreePath, Digest>,
}

/// What one fix came to when it was last applied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LockedFix {
    pub id: FixId,
    /// The digest of the whole record.
    pub digest: Digest,
    /// The digest of the patch alone.
    pub patch: Digest,
    /// A short digest of the pins that it was applied on. It shows an entry that git has brought from
    /// a branch with other pins, by a squash or a cherry-pick too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pins: Option<String>,
    /// The layer that owns its files, if one does.
    pub owner: Option<String>,
    pub files: Vec<TreePath>,
    /// For each edit that removes something: the digest of those tokens and comment words.
    #[serde(default)]
    pub removes: Vec<Digest>,
    /// The files that this fix is the first to name. In one sorted list for all fixes, two branches
    /// that each add a file would often add it at the same line.
    #[serde(default)]
    pub results: Vec<LockedFile>,
}

impl Lock {
    pub fn read(document: &Document) -> Result<Self> {
        let parsed = document.parse_versioned(LOCK_FORMAT, |lock: &Self| lock.format);
        parsed.map_err(|error| {
            // A newer format and an unfinished merge have remedies of their own. For the rest,
            // the usual advice is to edit the file, which is wrong for a generated one.
            if let Some(Cause::UnknownFormat | Cause::ConflictMarkers) = error.cause {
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
            format: LOCK_FORMAT,
            source,
            layers,
            layering,
            bases: BTreeMap::new(),
            overlays: Vec::new(),
            seal: None,
            fixes: Vec::new(),
        }
    }

    /// The fixes that were locked on other pins than these.
    pub fn strays(&self) -> impl Iterator<Item = &LockedFix> {
        let own = self.pins().short_digest();
        let fixes = self.fixes.iter();
        fixes.filter(move |fix| fix.pins.as_ref().is_some_and(|pins| *pins != own))
    }

    pub fn is_format_1(&self) -> bool {
        self.format == 1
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

    /// See [`Pins::take_access_from`].
    pub fn take_access_from(&mut self, manifest: &Manifest) {
        let mut pins = self.pins();
        pins.take_access_from(manifest);
        self.source = pins.source;
        self.layers = pins.layers;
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

    /// The entry of each file that a fix names.
    pub fn results(&self) -> impl Iterator<Item = &LockedFile> {
        self.fixes.iter().flat_map(|fix| &fix.results)
    }

    /// What the fixes do to each file that they name, in the combination with this label.
    fn changes(&self, label: &str) -> BTreeMap<&TreePath, VersionChange> {
        self.results()
            .filter_map(|file| Some((&file.path, *file.changes.get(label)?)))
            .collect()
    }

    /// The [`stack_digest`] of the combination with this label, if that is known to apply.
    pub fn stack_digest(&self, label: &str) -> Option<Digest> {
        let base = self.bases.get(label)?;
        Some(stack_digest(base, self.changes(label).into_iter()))
    }

    /// Whether just these files are the tree of the combination with this label.
    pub fn has_tree<'a>(
        &'a self,
        label: &str,
        files: impl Iterator<Item = (&'a TreePath, Version)>,
    ) -> bool {
        let mut base: BTreeMap<&TreePath, Version> = files.collect();
        for (path, change) in self.changes(label) {
            if base.remove(path) != change.after {
                return false;
            }
            base.extend(change.before.map(|before| (path, before)));
        }
        self.bases.get(label) == Some(&tree_digest(base.into_iter()))
    }

    /// The seal that goes with the fields above it. That of format 1 is for `migrate` to check.
    pub fn fitting_seal(&self) -> Option<Digest> {
        if self.is_format_1() {
            return self.seal.clone();
        }
        let fields = (self.pins(), &self.layering, &self.bases, &self.overlays);
        Some(Hasher::default().value(&fields).finish())
    }

    /// Whether the lock was made for just the manifest's overlays and outputs.
    pub fn is_for_copies_of(&self, manifest: &Manifest) -> bool {
        let locked = self.overlays.iter().map(|it| &it.declared);
        locked.eq(&manifest.copied_folders())
    }

    /// What each overlay holds, with the fixes.
    pub fn copies(&self) -> Vec<LockedOverlay> {
        let mut all = self.overlays.clone();
        for LockedOverlay { declared, files } in &mut all {
            for file in self.results() {
                let name = declared.name_of(&file.path);
                let Some(name) = name.and_then(|name| TreePath::new(name).ok()) else {
                    continue;
                };
                match file.copies.get(declared.folder()) {
                    Some(digest) => files.insert(name, digest.clone()),
                    None => files.remove(&name),
                };
            }
        }
        all
    }

    pub fn has_folder(&self, overlay: &Overlay) -> bool {
        let mut locked = self.overlays.iter();
        locked.any(|it| it.declared.folder() == overlay.folder())
    }

    /// The digest of a file in an overlay's folder.
    pub fn copy(&self, overlay: &Overlay, name: &TreePath) -> Option<&Digest> {
        let mut overlays = self.overlays.iter();
        let locked = overlays.find(|it| it.declared.folder() == overlay.folder())?;

        let is_copied = |file: &&LockedFile| locked.declared.name_of(&file.path) == Some(name);
        match self.results().find(is_copied) {
            Some(file) => file.copies.get(overlay.folder()),
            None => locked.files.get(name),
        }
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
        if let Some(pins) = &fix.pins {
            writeln!(f, "  pins: \"{pins}\"")?;
        }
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

        if !fix.results.is_empty() {
            writeln!(f, "  results:")?;
            for file in &fix.results {
                write_result(file, f)?;
            }
        }
        Ok(())
    }
}

fn write_result(file: &LockedFile, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    writeln!(f, "  - path: {}", yaml_string(&file.path))?;
    writeln!(f, "    seal: {}", file.seal)?;
    write_map("changes", &file.changes, f)?;
    write_map("copies", &file.copies, f)?;
    // Git merges the changes to two entries only if an unchanged line stands between them.
    writeln!(f)
}

fn write_map(
    key: &str,
    map: &BTreeMap<String, impl fmt::Display>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    if !map.is_empty() {
        writeln!(f, "    {key}:")?;
    }
    for (name, value) in map {
        writeln!(f, "      {}: {value}", yaml_string(name))?;
    }
    Ok(())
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
