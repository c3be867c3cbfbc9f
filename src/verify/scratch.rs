//! A second build folder, for trees other than the user's, which is thus never touched.

use std::path::Path;

use super::build_folder::BuildFolder;
use super::build_state::FullBuild;
use super::setup::Setup;
use super::test::{Building, Results};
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

impl<'a> Scratch<'a> {
    /// The folder for proofs, trial bumps and exports.
    pub fn new(setup: &'a Setup<'a>, work: &'a Path) -> Self {
        Self::named("scratch", setup, work)
    }

    pub(super) fn named(name: &str, setup: &'a Setup<'a>, work: &'a Path) -> Self {
        Self {
            folder: BuildFolder::new(setup, work.join(name)),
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
        let builds = building.is_due(jobs);
        if builds {
            match folder.full_build() {
                Some(FullBuild::First) => self.start_over(&FullBuild::FirstInScratch)?,
                Some(cause) => self.start_over(&cause)?,
                None => {}
            }
        }

        let needs_files = builds || jobs.iter().any(|job| !job.test.reads_tree_only());
        if needs_files {
            self.check_out(tree)?;
        }

        folder.try_tree(tree, jobs, building)
    }

    /// Writes what differs of a tree.
    pub(super) fn check_out(&self, tree: &Tree) -> Result<Worktree> {
        let mut worktree = Worktree::open(&self.folder.tree(), self.work);
        worktree.sync(tree, &tree.digest(), &View::default(), OnEdit::Discard)?;
        Ok(worktree)
    }

    /// Nothing here is the user's, so no product has to survive a full build.
    pub(super) fn start_over(&self, cause: &FullBuild) -> Result<()> {
        self.clean()?;
        self.folder.begin_full_build(cause, false)
    }

    /// Removes the tree and all that was built from it.
    pub fn clean(&self) -> Result<()> {
        fs::remove(&self.folder.tree())?;
        self.folder.remove_products()
    }
}
