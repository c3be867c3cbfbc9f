//! The settings that all builds and tests of one command share.

use std::collections::BTreeSet;
use std::path::Path;

use super::compiler::Compilers;
use crate::model::FixId;
use crate::model::build::BuildStep;
use crate::model::features::Features;
use crate::model::host::Host;
use crate::model::suite::Suite;
use crate::sys::progress::Progress;
use crate::sys::warnings::Warnings;
use crate::tree::TreePath;

/// What stands for uncaptured edits among the fixes that a build has seen. No fix has this number.
pub const UNCAPTURED: FixId = 0;

/// How far a run counts on what earlier ones built.
#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    Incremental,
    /// The results are to be recorded, so they must not rest on what a removed fix has made.
    ForEvidence,
    Nothing,
}

/// The settings that are the same in whichever folder a tree is built.
pub struct Setup<'a> {
    /// The project's root.
    pub root: &'a Path,
    pub host: &'a Host,
    pub steps: Vec<BuildStep>,
    /// Whether the manifest says `build: []`, as opposed to saying nothing.
    pub has_nothing_to_build: bool,
    pub suite: Option<Suite>,
    pub features: &'a Features,
    /// The paths that `files: changed` chooses from.
    pub changed: BTreeSet<TreePath>,
    /// The fixes that the tree has.
    pub applied: BTreeSet<FixId>,
    pub trust: Trust,
    /// The most commands that run at a time.
    pub jobs: usize,
    pub progress: &'a dyn Progress,
    pub warnings: &'a Warnings,
    pub compilers: Compilers,
}
