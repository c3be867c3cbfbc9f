//! What an export is asked for.

use std::path::Path;

use crate::model::FixId;
use crate::verify::build_options::BuildOptions;

pub struct PackageRequest<'a> {
    /// The fixes to export, with what they need. With none, it is every candidate.
    pub ids: &'a [FixId],
    /// Whether the named fixes make one package.
    pub is_group: bool,
    /// The destination's commit to make the packages against.
    pub onto: Option<&'a str>,
    /// How to build each package on its destination, if it is to be tested there.
    pub verify: Option<&'a BuildOptions>,
    /// The output folder, which may hold the packages of earlier exports.
    pub folder: &'a Path,
    /// Whether that is the folder which the manifest declares.
    pub is_declared: bool,
}

impl PackageRequest<'_> {
    /// Whether the other packages in the folder stay as they are. A declared one is kept up to date.
    pub fn is_partial(&self) -> bool {
        !self.ids.is_empty() && !self.is_declared
    }
}

/// The tool that is to apply a series.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SeriesFormat {
    Quilt,
    Git,
}
