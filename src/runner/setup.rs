//! The settings that all builds and tests of one command share.

use std::collections::BTreeSet;
use std::path::Path;

use super::compiler::Compilers;
use crate::model::build::BuildStep;
use crate::model::features::Features;
use crate::model::host::Host;
use crate::sys::progress::Progress;
use crate::sys::warnings::Warnings;
use crate::tree::TreePath;

/// The settings that are the same in whichever folder a tree is built.
pub struct Setup<'a> {
    /// The project's root.
    pub root: &'a Path,
    pub host: &'a Host,
    pub steps: Vec<BuildStep>,
    pub features: &'a Features,
    /// The paths that `files: changed` chooses from.
    pub changed: BTreeSet<TreePath>,
    /// Whether nothing that an earlier run built may be used.
    pub is_fresh: bool,
    /// The most commands that run at a time.
    pub jobs: usize,
    pub progress: &'a dyn Progress,
    pub warnings: &'a Warnings,
    pub compilers: Compilers,
}
