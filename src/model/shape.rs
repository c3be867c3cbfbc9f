//! The choices by which a version of the source becomes a tree.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::tree::TreePath;

/// The default takes every file of one repository, as it is stored there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeShape {
    /// The folder of the source that is the tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subdir: Option<TreePath>,
    /// Where that folder is in the commits that lack `subdir`, such as an older fork's.
    #[serde(rename = "former-subdirs", skip_serializing_if = "Vec::is_empty")]
    pub former_subdirs: Vec<TreePath>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub submodules: bool,
    #[serde(skip_serializing_if = "Eol::is_stored")]
    pub eol: Eol,
}

/// The line ends of the files that `.gitattributes` marks with `eol=crlf`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Eol {
    /// LF, as git stores them.
    #[default]
    Stored,
    /// CRLF, as git checks them out.
    Checkout,
}

impl Eol {
    pub fn is_stored(&self) -> bool {
        *self == Self::Stored
    }
}

impl TreeShape {
    /// The way from the source's top to the tree, with a final slash. It is empty for the top.
    pub fn prefix(&self) -> String {
        let subdir = self.subdir.as_ref();
        subdir.map_or_else(String::new, |subdir| format!("{subdir}/"))
    }

    /// The path from the source's top to a file of the tree.
    pub fn source_path(&self, path: &str) -> Result<TreePath> {
        TreePath::new(&format!("{}{path}", self.prefix()))
    }

    /// Whether one tree is a part of the other.
    pub fn is_wider_or_narrower_than(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(Self::prefix);
        own != other && (own.starts_with(&other) || other.starts_with(&own))
    }

    /// The manifest's keys in which two shapes differ.
    pub fn differing_keys(&self, other: &Self) -> Vec<&'static str> {
        let keys = [
            ("subdir", self.subdir != other.subdir),
            (
                "former-subdirs",
                self.former_subdirs != other.former_subdirs,
            ),
            ("submodules", self.submodules != other.submodules),
            ("eol", self.eol != other.eol),
        ];
        let differing = keys.into_iter().filter(|(_, differs)| *differs);
        differing.map(|(key, _)| key).collect()
    }
}
