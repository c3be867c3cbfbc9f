//! `fixstack.yaml`: the source, its layers, and how to build it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::build::{self, BuildStep};
use super::commit_id::check_hashes;
use super::features;
use super::format::FORMAT;
use super::in_place::InPlaceFolder;
use super::links::without_secrets;
use super::location::Location;
use super::overlay::{OutputFolder, Overlay};
use super::scalars::{self, Strings};
use super::source::{Source, check_argument_at};
use super::suite::{self, Suite};
use super::test_paths;
use super::yaml::Document;
use super::yaml::errors::spelling_help;
use crate::diagnostic::{Diagnostic, Result};
use crate::tree::{PathFilter, TreePath};

/// The name of the pinned source as a destination.
pub const SOURCE: &str = "source";
/// The folder for diffs and whole files, unless the manifest names one.
pub const PATCHES: &str = "patches";
/// The one that is taken where the host has that name for an overlay.
pub const SPARE_PATCHES: &str = "fixes/patches";

/// A fixstack project.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    /// `Name <address>`, for exports.
    pub author: Option<String>,
    pub source: Source,
    #[serde(default)]
    pub layers: Vec<Layer>,
    /// In the order in which the host copies them.
    #[serde(default)]
    pub overlays: Vec<Overlay>,
    /// Committed copies of the whole tree.
    #[serde(default)]
    pub outputs: Vec<OutputFolder>,
    /// A committed folder of packages for upstream, which `export` writes and `check` holds true.
    pub exports: Option<String>,
    /// The folders of the patches that another build reads too. `import patches --in-place` adds one.
    #[serde(default, rename = "in-place")]
    pub in_place: Vec<InPlaceFolder>,
    /// The folder for diffs and whole files: `patches`, or `fixes/patches` if that is an overlay.
    patches: Option<String>,
    /// Keyed by a layer's name, or `source`.
    #[serde(default, deserialize_with = "scalars::unique_keys")]
    pub upstreams: BTreeMap<String, Destination>,
    /// An empty list says that there is nothing to build.
    pub build: Option<Vec<BuildStep>>,
    pub suite: Option<Suite>,
    /// Globs of the tree's test files, which a proof leaves in place; in place of the default ones.
    #[serde(rename = "test-paths")]
    pub test_paths: Option<Strings>,
    // A line break in a doc comment would show in the schema.
    #[doc = "The combinations of features that are built; by default none, and those that each \
             `when` asks for."]
    #[serde(default)]
    pub features: Vec<Strings>,
    /// Findings of `drift` that need no fix, by their symbol or their commit, each with the reason.
    #[serde(default, rename = "harmless-drift")]
    #[serde(deserialize_with = "scalars::unique_keys")]
    pub harmless_drift: BTreeMap<String, String>,
}

/// A fork's own change, `base..rev`, merged onto the pin.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub name: String,
    #[cfg_attr(feature = "cli", schemars(with = "String"))]
    pub git: Location,
    pub branch: Option<String>,
    pub rev: String,
    /// By default the merge base of `rev` and the pin.
    pub base: Option<String>,
    /// Globs; the last that matches decides, and `!` excludes.
    #[serde(default)]
    pub paths: Strings,
    /// Upstream commits that the layer's resolutions undo on purpose.
    #[serde(default)]
    pub reverts: Strings,
    /// Each folder of the layer that is a port, and upstream's folder that it was ported from.
    #[serde(default, rename = "ported-from")]
    #[serde(deserialize_with = "scalars::unique_keys")]
    pub ported_from: BTreeMap<String, String>,
    /// Upstream commits to those folders that need no port, each with the reason.
    #[serde(default, rename = "not-ported")]
    #[serde(deserialize_with = "scalars::unique_keys")]
    pub not_ported: BTreeMap<String, String>,
    /// The features that the layer is for.
    #[serde(default)]
    pub when: Strings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Destination {
    /// What sentences call it, such as `the fork`.
    pub label: Option<String>,
    /// The issue that tracks its candidates.
    pub tracking: Option<String>,
    #[serde(deserialize_with = "scalars::any_case")]
    pub policy: Policy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    #[default]
    Propose,
    Hold,
}

impl Manifest {
    /// Parses the manifest, and checks all that can be checked without another file.
    pub fn read(document: &Document) -> Result<Self> {
        let mut manifest = document.parse_versioned(FORMAT, |manifest: &Self| manifest.format)?;
        for destination in manifest.upstreams.values_mut() {
            destination.tracking = destination.tracking.as_deref().map(without_secrets);
        }

        manifest.source.validate(document)?;
        for (index, layer) in manifest.layers.iter().enumerate() {
            let earlier = &manifest.layers[..index];
            layer.validate(earlier, document, &format!("layers.{index}"))?;
        }
        for name in manifest.upstreams.keys() {
            document.locate(
                &format!("upstreams.{name}"),
                manifest.check_destination(name),
            )?;
        }
        let folders = manifest.copied_folders();
        for (index, folder) in folders.iter().enumerate() {
            let key = match index.checked_sub(manifest.overlays.len()) {
                Some(index) => format!("outputs.{index}"),
                None => format!("overlays.{index}"),
            };
            folder.validate(&folders[..index], document, &key)?;
        }
        for (index, folder) in manifest.in_place.iter().enumerate() {
            folder.validate(document, &format!("in-place.{index}"))?;
        }
        document.locate("patches", TreePath::new(manifest.patches()))?;
        if manifest.is_in_an_overlay(manifest.patches()) {
            return Err(document
                .invalid("patches", "the host would copy the patches with an overlay")
                .help(format!("name another folder, such as `{SPARE_PATCHES}`")));
        }
        check_reasons(&manifest.harmless_drift, document, "harmless-drift")?;
        build::validate(manifest.build.as_deref().unwrap_or_default(), document)?;
        suite::validate(manifest.suite.as_ref(), document)?;
        test_paths::validate(manifest.test_paths.as_ref(), document)?;
        Ok(manifest)
    }

    /// The folders that are written from the records: the overlays, and then the outputs.
    pub fn copied_folders(&self) -> Vec<Overlay> {
        let outputs = self.outputs.iter().map(OutputFolder::as_overlay);
        self.overlays.iter().cloned().chain(outputs).collect()
    }

    /// The folder in which another build reads this file of the project, if one does.
    pub fn in_place_folder(&self, file: &str) -> Option<&InPlaceFolder> {
        self.in_place.iter().find(|it| it.name_of(file).is_some())
    }

    /// The project's folder for diffs and whole files.
    pub fn patches(&self) -> &str {
        match &self.patches {
            Some(folder) => folder.trim_start_matches("./").trim_end_matches('/'),
            None if self.is_in_an_overlay(PATCHES) => SPARE_PATCHES,
            None => PATCHES,
        }
    }

    fn is_in_an_overlay(&self, folder: &str) -> bool {
        self.copied_folders().iter().any(|it| it.overlaps(folder))
    }

    /// Refuses a name that is neither a layer's nor `source`.
    pub fn check_destination(&self, name: &str) -> Result<()> {
        if name == SOURCE || self.layers.iter().any(|layer| layer.name == name) {
            return Ok(());
        }

        let layer_names = self.layers.iter().map(|layer| layer.name.as_str());
        let known: Vec<&str> = layer_names.chain([SOURCE]).collect();
        let message = format!("there is no layer named `{name}`");
        Err(Diagnostic::invalid(message).help(spelling_help(name, &known)))
    }

    /// The destination of this name, with its label filled in.
    pub fn destination(&self, name: &str) -> Destination {
        let mut destination = self.upstreams.get(name).cloned().unwrap_or_default();
        if destination.label.is_none() {
            let label = if name == SOURCE {
                "upstream"
            } else {
                "the fork"
            };
            destination.label = Some(label.to_owned());
        }
        destination
    }
}

impl Layer {
    /// Checks the layer that stands at `key`, after the `earlier` ones.
    fn validate(&self, earlier: &[Self], document: &Document, key: &str) -> Result<()> {
        let subkey = |name: &str| format!("{key}.{name}");

        let is_taken = self.name == SOURCE || earlier.iter().any(|other| other.name == self.name);
        if is_taken || !features::is_name(&self.name) {
            let message = format!("`{}` cannot name this layer", self.name);
            return Err(document.invalid(&subkey("name"), message).help(
                "give each layer its own name, of letters, digits, `-` and `_`, \
                 other than `source`",
            ));
        }

        document.locate(&subkey("git"), self.git.check())?;
        check_argument_at(Some(&self.rev), document, &subkey("rev"))?;
        check_argument_at(self.base.as_deref(), document, &subkey("base"))?;
        check_argument_at(self.branch.as_deref(), document, &subkey("branch"))?;
        document.locate(&subkey("paths"), PathFilter::new(&self.paths))?;
        document.locate(&subkey("reverts"), check_hashes(&self.reverts))?;
        for folder in self
            .ported_from
            .iter()
            .flat_map(|(own, origin)| [own, origin])
        {
            let folder = TreePath::new(folder.trim_end_matches('/'));
            document.locate(&subkey("ported-from"), folder)?;
        }
        let not_ported: Vec<String> = self.not_ported.keys().cloned().collect();
        document.locate(&subkey("not-ported"), check_hashes(&not_ported))?;
        check_reasons(&self.not_ported, document, &subkey("not-ported"))?;
        check_when(&self.when, document, &subkey("when"))
    }
}

fn check_reasons(reasons: &BTreeMap<String, String>, document: &Document, key: &str) -> Result<()> {
    let is_blank = |reason: &str| matches!(reason.trim(), "" | "~" | "null");
    match reasons.iter().find(|(_, reason)| is_blank(reason)) {
        Some((name, _)) => Err(document
            .invalid(key, format!("`{name}` has no reason"))
            .help("say in a sentence why it needs no fix")),
        None => Ok(()),
    }
}

/// Checks the names of the features in the `when` at `key`.
pub fn check_when(when: &[String], document: &Document, key: &str) -> Result<()> {
    for name in features::names(when) {
        // `default` is the label of the empty combination.
        if !features::is_name(name) || name == "default" {
            return Err(document
                .invalid(key, format!("`{name}` cannot name a feature"))
                .help("write a list such as [gpu, \"!debug\", \"cuda|rocm\"]"));
        }
    }
    Ok(())
}
