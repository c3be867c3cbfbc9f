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
    folder: BuildFolder<'a>,
    /// The project's work folder.
    work: &'a Path,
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
            let mut worktree = Worktree::open(&folder.tree(), self.work);
            worktree.sync(tree, &tree.digest(), &View::default(), OnEdit::Discard)?;
        }

        folder.try_tree(tree, jobs, building)
    }

    /// Whether the next build here starts from nothing.
    pub(super) fn starts_clean(&self) -> bool {
        let cause = self.folder.full_build();
        cause.is_some_and(|cause| matches!(cause, FullBuild::First) || cause.discards_products())
    }

    pub(super) fn start_over(&self, cause: &FullBuild) -> Result<()> {
        if cause.discards_products() {
            self.clean()?;
        }
        self.folder.begin_full_build(cause)
    }

    /// Removes the tree and all that was built from it.
    pub fn clean(&self) -> Result<()> {
        fs::remove(&self.folder.tree())?;
        self.folder.remove_products()
    }
}
