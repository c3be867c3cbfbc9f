//! An overlay as the manifest declares it: a folder of whole files that a host copies over the pin.

use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::features::{self, Features};
use super::scalars::Strings;
use super::yaml::Document;
use crate::diagnostic::Result;
use crate::tree::{PathFilter, TreePath, is_inside};

/// The file at an overlay's top that says, in lines of `key: value`, where its files come from.
pub const UPSTREAM: &str = "UPSTREAM";

/// The keys of that file which name a commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UpstreamKey {
    /// The fork's commit, or without a fork the pin.
    Commit,
    MergeBase,
    Pin,
}

impl UpstreamKey {
    pub fn of(key: &str) -> Option<Self> {
        if key == "commit" {
            Some(Self::Commit)
        } else if key.ends_with("merge_base") {
            Some(Self::MergeBase)
        } else if key.starts_with("retargeted") || key.ends_with("pin") {
            Some(Self::Pin)
        } else {
            None
        }
    }
}

/// A folder of whole files that the host's build copies over the pin.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Overlay {
    /// The folder, from the project's root.
    pub dir: String,
    /// The host copies it only in builds that have all of these features.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub features: Strings,
    /// The folder of the tree to which it is copied; by default the tree's root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prefix: Option<String>,
    /// Globs of the tree's files that it may hold; the last that matches decides, and `!` excludes.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub paths: Strings,
    /// Whether it is one of the manifest's `outputs`, which the host takes in place of the pin.
    #[serde(default, rename = "output", skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "cli", schemars(skip))]
    pub is_output: bool,
}

/// A committed copy of the whole tree, such as a vendored folder.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct OutputFolder {
    /// The folder, from the project's root.
    pub dir: String,
    /// The features of the tree that it has.
    #[serde(default)]
    pub features: Strings,
}

impl OutputFolder {
    /// It is kept as an overlay that lies over nothing.
    pub fn as_overlay(&self) -> Overlay {
        Overlay {
            dir: self.dir.clone(),
            features: self.features.clone(),
            is_output: true,
            ..Overlay::default()
        }
    }
}

impl Overlay {
    /// The folder from the project's root, without a leading `./` or a final slash. It is empty for
    /// the root itself.
    pub fn folder(&self) -> &str {
        bare(&self.dir)
    }

    pub fn features(&self) -> Features {
        self.features.iter().cloned().collect()
    }

    /// What messages call it.
    pub fn noun(&self) -> &'static str {
        if self.is_output { "output" } else { "overlay" }
    }

    /// Whether a build with these features copies the overlay.
    pub fn is_copied_for(&self, features: &Features) -> bool {
        self.features.iter().all(|name| features.contains(name))
    }

    /// The file of the tree for which the overlay's file of this name stands.
    pub fn tree_path(&self, name: &str) -> Result<TreePath> {
        TreePath::new(&joined(self.prefix(), name))
    }

    /// The name that a file of the tree has in the overlay, if it lies under the prefix.
    pub fn name_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        match self.prefix() {
            "" => Some(path),
            prefix => path.strip_prefix(prefix)?.strip_prefix('/'),
        }
    }

    /// The way from the project's root to the overlay's file of this name.
    pub fn file(&self, name: &str) -> String {
        joined(self.folder(), name)
    }

    fn prefix(&self) -> &str {
        self.prefix.as_deref().map_or("", bare)
    }

    /// Whether one of two folders is the other, or holds it.
    pub(super) fn overlaps(&self, folder: &str) -> bool {
        let own = self.folder();
        own == folder || is_inside(own, folder) || is_inside(folder, own)
    }

    /// Checks the overlay that stands at `key`, after the `earlier` ones.
    pub(super) fn validate(&self, earlier: &[Self], document: &Document, key: &str) -> Result<()> {
        let subkey = |name: &str| format!("{key}.{name}");
        let invalid_dir = |message: String| document.invalid(&subkey("dir"), message);

        let noun = self.noun();
        if self.is_output && key.starts_with("overlays") {
            let error = document.invalid(&subkey("output"), "an overlay has no key `output`");
            return Err(error.help("list the folder under `outputs`"));
        }
        if !is_plain_way(self.folder()) || (self.is_output && self.folder().is_empty()) {
            let message = format!("`{}` cannot be an {noun}'s folder", self.dir);
            return Err(invalid_dir(message)
                .help("give the shortest way to it from the project's root, such as `patches`"));
        }
        // An overlay at the root leaves the project's own folders out.
        let is_nested = |other: &&Self| {
            other.overlaps(self.folder()) || other.folder().is_empty() || self.folder().is_empty()
        };
        if let Some(other) = earlier.iter().find(is_nested) {
            let message = format!("the {noun}s `{}` and `{}` share files", other.dir, self.dir);
            return Err(invalid_dir(message).help("give each a folder of its own"));
        }
        if let Some(own) = ["fixes", ".fixstack"].iter().find(|own| self.overlaps(own)) {
            let message = format!("`{own}` is the project's own folder, and holds no {noun}");
            return Err(invalid_dir(message).help(format!("give the {noun} a folder of its own")));
        }

        for name in self.features.iter() {
            if !features::is_name(name) || name == "default" {
                return Err(document
                    .invalid(
                        &subkey("features"),
                        format!("`{name}` cannot name a feature"),
                    )
                    .help("list the features of the builds that copy it, such as [cuda]"));
            }
        }
        if !self.prefix().is_empty() {
            document.locate(&subkey("prefix"), TreePath::new(self.prefix()))?;
        }
        document.locate(&subkey("paths"), PathFilter::new(&self.paths))?;
        Ok(())
    }
}

fn bare(folder: &str) -> &str {
    match folder.trim_start_matches("./").trim_end_matches('/') {
        "." => "",
        bare => bare,
    }
}

fn joined(folder: &str, name: &str) -> String {
    match folder {
        "" => name.to_owned(),
        _ => format!("{folder}/{name}"),
    }
}

/// Whether a way goes up, if at all, and then down into a folder that is not git's.
fn is_plain_way(folder: &str) -> bool {
    let down = folder.trim_start_matches("../");
    let is_name = |part: Component<'_>| matches!(part, Component::Normal(_));
    folder.is_empty() || (Path::new(down).components().all(is_name) && TreePath::new(down).is_ok())
}
