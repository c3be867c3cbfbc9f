//! A second build folder, for trees other than the user's, which is thus never touched.

use std::path::Path;

use super::build::BuildReport;
use super::build_folder::BuildFolder;
use super::pass_cache::Reuse;
use super::setup::Setup;
use super::test::{Results, names_products};
use super::test_job::TestJob;
use crate::diagnostic::Result;
use crate::sys::fs;
use crate::tree::Tree;
use crate::worktree::{OnEdit, View, Worktree};

pub struct Scratch<'a> {
    pub(super) folder: BuildFolder<'a>,
    /// The project's work folder.
    work: &'a Path,
}

/// When the build steps run.
#[derive(Clone, Copy, PartialEq)]
pub enum Building {
    Always,
    IfTestsNeedIt,
}

impl<'a> Scratch<'a> {
    pub fn new(setup: &'a Setup<'a>, work: &'a Path) -> Self {
        Self {
            folder: BuildFolder::new(setup, work.join("scratch")),
            work,
        }
    }

    /// Writes a tree here, builds it and runs tests on it. `label` starts the names of the logs.
    pub fn verify(
        &self,
        label: &str,
        tree: &Tree,
        jobs: &[TestJob<'_>],
        building: Building,
    ) -> Result<Results> {
        let folder = self.folder.labelled(label);
        let needs_build = |job: &TestJob<'_>| job.test.needs_build() || names_products(job.test);
        let builds = building == Building::Always || jobs.iter().any(needs_build);

        let needs_files = builds || jobs.iter().any(|job| !job.test.reads_tree_only());
        if needs_files {
            let mut worktree = Worktree::open(&folder.tree(), self.work);
            worktree.sync(tree, &tree.digest(), &View::default(), OnEdit::Discard)?;
        }

        let build = if builds {
            folder.build(tree)?
        } else {
            BuildReport::default()
        };
        let tests = folder.test(tree, &build, jobs, Reuse::Never)?;
        Ok(Results { build, tests })
    }

    /// Removes the tree and all that was built from it.
    pub(super) fn clean(&self) -> Result<()> {
        fs::remove(&self.folder.products())?;
        fs::remove(&self.folder.tree())
    }
}
