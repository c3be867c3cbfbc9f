//! What an export has made.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use serde::Serialize;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::verification::FixResults;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::tree::{Entry, Mode, TreePath};
use crate::verify::build::BuildReport;

/// The fields that are not skipped are the `export` field of the JSON.
#[derive(Default, Serialize)]
pub struct Exported {
    pub folder: String,
    /// The packages, in the order in which to submit them.
    pub packages: Vec<PackageSummary>,
    /// The packages of earlier exports that stay in the folder.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<KeptPackage>,
    pub left_out: Vec<LeftOutFix>,
    /// The command for a series whose titles a plain `git am` would cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apply_command: Option<&'static str>,
    /// The files for the output folder.
    #[serde(skip)]
    pub files: BTreeMap<TreePath, Entry>,
    /// The files of the kept packages.
    #[serde(skip)]
    pub kept_files: BTreeSet<TreePath>,
    /// The worst of the packages' builds.
    #[serde(skip)]
    pub build: BuildReport,
    #[serde(skip)]
    pub results: Vec<FixResults>,
    #[serde(skip)]
    pub errors: Vec<Diagnostic>,
}

#[derive(Serialize)]
pub struct PackageSummary {
    pub name: String,
    pub fixes: Vec<FixId>,
    pub needs: Vec<FixId>,
    pub target: String,
    /// It counts from 1, and goes up when a submitted fix is amended.
    pub version: usize,
}

#[derive(Serialize)]
pub struct KeptPackage {
    pub name: String,
    /// Those of its fixes that the project still has.
    pub fixes: Vec<FixId>,
}

#[derive(Serialize)]
pub struct LeftOutFix {
    pub id: FixId,
    pub title: String,
    pub reason: String,
}

impl Exported {
    pub fn add_file(&mut self, path: &str, bytes: impl Into<Bytes>) -> Result<()> {
        self.files
            .insert(TreePath::new(path)?, Entry::new(Mode::File, bytes));
        Ok(())
    }

    pub fn leave_out(&mut self, fix: &Fix, reason: &str) {
        self.left_out.push(LeftOutFix {
            id: fix.id,
            title: fix.title(),
            reason: reason.to_owned(),
        });
    }
}

/// Names for patch files that a shell's `*.patch` lists in the order given. They stay as they are
/// if they sort so already, and else each gets its position in front.
pub(super) fn sortable(names: Vec<String>) -> Vec<String> {
    if names.is_sorted() {
        return names;
    }
    let numbered = (1..).zip(names);
    numbered
        .map(|(position, name)| format!("{position:04}-{name}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_are_out_of_order_get_a_position() {
        let named = |names: [&str; 2]| sortable(names.map(String::from).to_vec());

        assert_eq!(named(["0001-a", "0003-b"]), ["0001-a", "0003-b"]);
        assert_eq!(named(["0003-b", "0001-a"]), ["0001-0003-b", "0002-0001-a"]);
    }
}
