//! `fixstack.yaml`: the source, its layers, and how to build it.

use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::build::{self, BuildStep};
use super::features;
use super::scalars::{self, Strings};
use super::yaml::Document;
use crate::diagnostic::{Diagnostic, Result, nearest};
use crate::text::lines;
use crate::tree::{PathFilter, TreePath};

/// The name of the pinned source as a destination.
pub const SOURCE: &str = "source";

/// A fixstack project.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub format: u32,
    pub name: String,
    /// `Name <address>`, for exports.
    pub author: Option<String>,
    pub source: Source,
    #[serde(default)]
    pub layers: Vec<Layer>,
    /// The folder for diffs and whole files; by default `patches`.
    patches: Option<String>,
    /// Keyed by a layer's name, or `source`.
    #[serde(default, deserialize_with = "scalars::unique_keys")]
    pub upstreams: BTreeMap<String, Destination>,
    #[serde(default)]
    pub build: Vec<BuildStep>,
    /// The combinations of features that are built; by default none, and those that each `when` asks for.
    #[serde(default)]
    pub features: Vec<Strings>,
}

/// One of: `git` with `rev` or `rev-from`; `archive` with `sha256`; `path`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub struct Source {
    /// A URL or a local path.
    pub git: Option<String>,
    pub branch: Option<String>,
    pub rev: Option<String>,
    pub rev_from: Option<RevFrom>,
    /// A URL or a local path of a tar.gz, tar.xz or zip file.
    pub archive: Option<String>,
    pub sha256: Option<String>,
    /// Folders to drop from the archive's names; by default one, if all files lie in it.
    pub strip: Option<usize>,
    /// A folder.
    pub path: Option<String>,
}

/// The pin stands in a file of the host project.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevFrom {
    pub file: String,
    /// A regular expression whose first group is the revision.
    #[serde(rename = "match")]
    pub pattern: String,
}

/// A fork's own change, `base..rev`, merged onto the pin.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Layer {
    pub name: String,
    pub git: String,
    pub branch: Option<String>,
    pub rev: String,
    /// By default the merge base of `rev` and the pin.
    pub base: Option<String>,
    /// Globs; the last that matches decides, and `!` excludes.
    #[serde(default)]
    pub paths: Strings,
    /// The features that the layer is for.
    #[serde(default)]
    pub when: Strings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
pub struct Destination {
    /// What sentences call it, such as `the fork`.
    pub label: Option<String>,
    /// The issue that tracks its candidates.
    pub tracking: Option<String>,
    #[serde(deserialize_with = "scalars::any_case")]
    pub policy: Policy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Policy {
    #[default]
    Propose,
    Hold,
}

impl Manifest {
    pub fn read(document: &Document) -> Result<Self> {
        let manifest = document.parse_versioned(|manifest: &Self| manifest.format)?;
        manifest.source.validate(document)?;
        for (index, layer) in manifest.layers.iter().enumerate() {
            let key = |name: &str| format!("layers.{index}.{name}");
            let is_taken = layer.name == SOURCE
                || manifest.layers[..index]
                    .iter()
                    .any(|other| other.name == layer.name);
            if is_taken || !features::is_name(&layer.name) {
                let error = document.invalid(
                    &key("name"),
                    format!("`{}` cannot name this layer", layer.name),
                );
                return Err(
                    error.help("give each layer its own name, of letters, digits, `-` and `_`, other than `source`")
                );
            }
            let arguments = [
                ("git", Some(&layer.git)),
                ("rev", Some(&layer.rev)),
                ("base", layer.base.as_ref()),
                ("branch", layer.branch.as_ref()),
            ];
            check_arguments(document, &format!("layers.{index}"), &arguments)?;
            PathFilter::new(&layer.paths)
                .map_err(|error| error.at(document.place(&key("paths"))))?;
            check_when(&layer.when, document, &key("when"))?;
        }
        for name in manifest.upstreams.keys() {
            manifest
                .check_destination(name)
                .map_err(|error| error.at(document.place(&format!("upstreams.{name}"))))?;
        }
        TreePath::new(manifest.patches()).map_err(|error| error.at(document.place("patches")))?;
        build::validate(&manifest.build, document)?;
        Ok(manifest)
    }

    pub fn patches(&self) -> &str {
        self.patches.as_deref().map_or("patches", |folder| {
            folder.trim_start_matches("./").trim_end_matches('/')
        })
    }

    pub fn check_destination(&self, name: &str) -> Result<()> {
        let known = || {
            self.layers
                .iter()
                .map(|layer| layer.name.as_str())
                .chain([SOURCE])
        };
        if known().any(|known| known == name) {
            return Ok(());
        }
        let help = nearest(name, known()).map_or_else(
            || format!("use one of: {}", known().collect::<Vec<_>>().join(", ")),
            |meant| format!("did you mean `{meant}`?"),
        );
        Err(Diagnostic::invalid(format!("there is no layer named `{name}`")).help(help))
    }

    /// A destination, with its label filled in.
    pub fn destination(&self, name: &str) -> Destination {
        let mut destination = self.upstreams.get(name).cloned().unwrap_or_default();
        destination.label.get_or_insert_with(|| {
            if name == SOURCE {
                "upstream"
            } else {
                "the fork"
            }
            .to_owned()
        });
        destination
    }
}

impl Source {
    fn validate(&self, document: &Document) -> Result<()> {
        let is_set = [
            self.git.is_some(),
            self.rev.is_some() || self.rev_from.is_some(),
            self.archive.is_some(),
            self.sha256.is_some(),
            self.path.is_some(),
        ];
        let problem = match is_set {
            _ if self.rev.is_some() && self.rev_from.is_some() => {
                Some("`rev` and `rev-from` both name the pin")
            }
            [true, true, false, false, false]
            | [false, false, true, true, false]
            | [false, false, false, false, true] => None,
            [true, false, false, false, false] => Some("a git source needs `rev` or `rev-from`"),
            [false, false, true, false, false] => Some("an archive needs its `sha256`"),
            _ => Some("the source is not one of the three kinds"),
        };
        if let Some(problem) = problem {
            return Err(document
                .invalid("source", problem)
                .help("give `git` with `rev`, or `archive` with `sha256`, or `path`"));
        }
        if self
            .sha256
            .as_ref()
            .is_some_and(|sum| sum.len() != 64 || !sum.bytes().all(|byte| byte.is_ascii_hexdigit()))
        {
            return Err(document
                .invalid("source.sha256", "this is not 64 hexadecimal digits")
                .help("take it from `shasum -a 256 FILE`"));
        }
        let arguments = [
            ("git", &self.git),
            ("rev", &self.rev),
            ("branch", &self.branch),
            ("archive", &self.archive),
        ];
        check_arguments(
            document,
            "source",
            &arguments.map(|(key, value)| (key, value.as_ref())),
        )
    }
}

impl RevFrom {
    /// Where the revision stands in the host's file.
    pub fn find(&self, text: &[u8]) -> Result<Range<usize>> {
        let regex = super::test::regex(&self.pattern)?;
        let found: Vec<Range<usize>> = regex
            .captures_iter(text)
            .filter_map(|groups| Some(groups.get(1)?.range()))
            .collect();
        match &found[..] {
            [only] => Ok(only.clone()),
            [] => Err(
                Diagnostic::invalid(format!("`match` captures nothing in {}", self.file))
                    .help("put the revision in the pattern's first (group)"),
            ),
            several => Err(Diagnostic::invalid(format!(
                "`match` fits {} in {} places",
                self.file,
                several.len()
            ))
            .notes(several.iter().take(10).map(|span| {
                format!(
                    "found at {}:{}",
                    self.file,
                    lines::number_at(text, span.start)
                )
            }))
            .help("make the pattern longer, so that it fits this source's pin alone")),
        }
    }
}

/// A revision or a URL goes to another program, which must never take it for an option.
pub fn check_argument(value: &str) -> Result<()> {
    if value.is_empty() || value.starts_with('-') || value.contains(char::is_control) {
        return Err(
            Diagnostic::invalid(format!("{value:?} is neither a revision nor a location"))
                .help("it may not be empty or start with `-`; write a path as ./-name"),
        );
    }
    Ok(())
}

fn check_arguments(
    document: &Document,
    parent: &str,
    arguments: &[(&str, Option<&String>)],
) -> Result<()> {
    let mut given = arguments
        .iter()
        .filter_map(|(key, value)| Some((key, (*value)?)));
    given.try_for_each(|(key, value)| {
        check_argument(value).map_err(|error| error.at(document.place(&format!("{parent}.{key}"))))
    })
}

pub fn check_when(when: &[String], document: &Document, key: &str) -> Result<()> {
    match features::names(when).find(|name| !features::is_name(name) || *name == "default") {
        Some(name) => Err(document
            .invalid(key, format!("`{name}` cannot name a feature"))
            .help("write a list such as [gpu, \"!debug\", \"cuda|rocm\"]")),
        None => Ok(()),
    }
}
