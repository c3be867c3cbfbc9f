//! A folder of patch files that another build reads too, as the manifest declares it.

use serde::{Deserialize, Serialize};

use super::scalars::Strings;
use super::yaml::Document;
use crate::diagnostic::Result;
use crate::tree::{PathFilter, TreePath};

/// The folder that keeps the patch of a retired fix out of that build's sight.
pub const RETIRED: &str = "fixes/retired";

/// Patch files that stay where another build reads them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct InPlaceFolder {
    /// The folder, from the project's root.
    pub dir: String,
    /// Globs of the names of this source's patches; by default all that are there.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub names: Strings,
    /// The file in which that build lists the patches; by default it takes all, in order of name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed_in: Option<String>,
    /// What that file calls this source, where it may fetch several; by default all that it says counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dependency: Option<String>,
    /// Whether the folder is named after the source's version, and so moves with a bump.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_version: bool,
    /// Conditions and other texts of the build that `check` cannot work out, and that you know to be harmless.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub vouched_for: Strings,
}

impl InPlaceFolder {
    /// The way from the project's root to the folder's file of this name.
    pub fn file(&self, name: &str) -> String {
        match self.dir.trim_start_matches("./").trim_end_matches('/') {
            "" | "." => name.to_owned(),
            folder => format!("{folder}/{name}"),
        }
    }

    /// The name that a file of the project has in the folder, if it is one of this source's patches.
    pub fn name_of<'f>(&self, file: &'f str) -> Option<&'f str> {
        let name = file.strip_prefix(&self.file(""))?;
        let is_own = || PathFilter::new(&self.names).is_ok_and(|it| it.matches(name));
        // Only a list can lead the build into a folder below.
        let is_below =
            name.contains('/') && (self.listed_in.is_none() || name.starts_with(RETIRED));
        (!is_below && is_own()).then_some(name)
    }

    pub(super) fn validate(&self, document: &Document, key: &str) -> Result<()> {
        document.locate(&format!("{key}.dir"), tidy_way(&self.file("name")))?;
        document.locate(&format!("{key}.names"), PathFilter::new(&self.names))?;
        Ok(())
    }
}

/// Whether a file is named as builds expect a patch to be.
pub fn is_patch_name(name: &str) -> bool {
    let name = name
        .trim_end_matches(".gz")
        .trim_end_matches(".bz2")
        .trim_end_matches(".xz");
    name.ends_with(".patch") || name.ends_with(".diff")
}

/// Checks the way from the project's root to a diff. It may go up first, and then only down.
pub fn tidy_way(way: &str) -> Result<String> {
    let down = way.trim_start_matches("../");
    let up = &way[..way.len() - down.len()];
    Ok(format!("{up}{}", TreePath::new(down)?))
}
