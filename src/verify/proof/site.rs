//! The places in which a proof can build and test its trees.

use std::cell::{Cell, RefCell};

use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::sys::interrupt::HeldInterrupts;
use crate::tree::Tree;
use crate::verify::build::BuildReport;
use crate::verify::build_folder::BuildFolder;
use crate::verify::build_state::FullBuild;
use crate::verify::scratch::Scratch;
use crate::verify::test::{Building, Results, TestReport};
use crate::verify::test_job::TestJob;
use crate::worktree::{PROOF_INTERRUPTED, Worktree};

pub trait Site {
    /// Runs tests on a tree, after building it if they need that. `label` starts the logs' names.
    fn run(&self, label: &str, tree: &Tree, jobs: &[TestJob<'_>]) -> Result<Results>;

    /// Runs tests once more on the tree that was last built here.
    fn rerun(
        &self,
        label: &str,
        tree: &Tree,
        build: &BuildReport,
        jobs: &[TestJob<'_>],
    ) -> Result<Vec<TestReport>>;
}

impl Site for Scratch<'_> {
    fn run(&self, label: &str, tree: &Tree, jobs: &[TestJob<'_>]) -> Result<Results> {
        self.verify(label, tree, jobs, Building::IfTestsNeedIt)
    }

    fn rerun(
        &self,
        label: &str,
        tree: &Tree,
        build: &BuildReport,
        jobs: &[TestJob<'_>],
    ) -> Result<Vec<TestReport>> {
        self.folder.labelled(label).test(tree, build, jobs)
    }
}

/// The scratch folder, emptied before each tree, to confirm what was seen of the fix `id`.
pub struct CleanScratch<'a> {
    pub scratch: &'a Scratch<'a>,
    pub id: FixId,
}

impl Site for CleanScratch<'_> {
    fn run(&self, label: &str, tree: &Tree, jobs: &[TestJob<'_>]) -> Result<Results> {
        self.scratch.start_over(&FullBuild::Confirming(self.id))?;
        self.scratch.run(label, tree, jobs)
    }

    fn rerun(
        &self,
        label: &str,
        tree: &Tree,
        build: &BuildReport,
        jobs: &[TestJob<'_>],
    ) -> Result<Vec<TestReport>> {
        self.scratch.rerun(label, tree, build, jobs)
    }
}

/// The user's own tree and build, which the proofs change for a while.
pub struct InPlace<'a> {
    pub(super) folder: &'a BuildFolder<'a>,
    worktree: RefCell<Worktree>,
    /// The tree with every fix, which the folder holds between proofs.
    pub(super) whole: &'a Tree,
    last_build: Cell<LastBuild>,
    /// A field is dropped after `drop` has run, so Ctrl-C ends the program once the tree is back.
    _interrupts: HeldInterrupts,
}

#[derive(Clone, Copy, PartialEq)]
enum LastBuild {
    OfWholeTree,
    OfOtherTree,
    /// The whole tree built before the proofs, and no longer does.
    Broken,
}

impl<'a> InPlace<'a> {
    /// The folder must hold `whole`, and its build.
    pub fn new(folder: &'a BuildFolder<'a>, worktree: Worktree, whole: &'a Tree) -> Self {
        Self {
            folder,
            worktree: RefCell::new(worktree),
            whole,
            last_build: Cell::new(LastBuild::OfWholeTree),
            _interrupts: HeldInterrupts::new(),
        }
    }

    /// Whether the tree lacks something.
    pub(super) fn is_under_proof(&self) -> bool {
        self.worktree.borrow().is_under_proof()
    }

    pub(super) fn is_broken(&self) -> bool {
        self.last_build.get() == LastBuild::Broken
    }

    /// Brings back the whole tree and its build. The tests run too, since they may build as well.
    pub(super) fn restore(&self, label: &str, jobs: &[TestJob<'_>]) -> Result<()> {
        self.run(label, self.whole, jobs)?;
        Ok(())
    }

    /// Builds the whole tree from nothing.
    pub(super) fn repair(&self, label: &str) -> Result<()> {
        let cause = FullBuild::Repairing;
        self.folder
            .start_over(&mut self.worktree.borrow_mut(), &cause)?;
        self.last_build.set(LastBuild::OfOtherTree);
        self.restore(label, &[])?;

        if self.is_broken() {
            let error = Diagnostic::finding("the tree has every fix again, but no longer builds");
            return Err(error.help("run `fixstack verify` to see its errors"));
        }
        Ok(())
    }

    /// Writes a tree, and builds it.
    pub(super) fn build(&self, label: &str, tree: &Tree) -> Result<BuildReport> {
        Ok(self.try_tree(label, tree, &[], Building::Always)?.build)
    }

    fn try_tree(
        &self,
        label: &str,
        tree: &Tree,
        jobs: &[TestJob<'_>],
        building: Building,
    ) -> Result<Results> {
        let folder = self.folder.labelled(label);
        let mut worktree = self.worktree.borrow_mut();
        let is_whole = self.whole.diff(tree).is_empty();

        // Tests that only search the tree do so in memory.
        let needs_files =
            building == Building::Always || jobs.iter().any(|job| !job.test.reads_tree_only());
        if worktree.is_under_proof() || (needs_files && !is_whole) {
            let warning = worktree.write_for_proof(self.whole, tree)?;
            folder.setup.warnings.extend(warning);
        }

        let building = if is_whole && self.last_build.get() != LastBuild::OfWholeTree {
            Building::Always
        } else {
            building
        };
        // To note products takes a walk of the whole tree, and only a program can make any.
        let results = if needs_files || building.is_due(jobs) {
            worktree.noting_products(|| folder.try_tree(tree, jobs, building))?
        } else {
            folder.try_tree(tree, jobs, building)?
        };

        if building.is_due(jobs) {
            self.last_build.set(if !is_whole {
                LastBuild::OfOtherTree
            } else if results.build.result.is_failure() {
                LastBuild::Broken
            } else {
                LastBuild::OfWholeTree
            });
        }
        // The snapshot covers the build too: after a kill, its files must be built once more.
        if is_whole {
            worktree.end_proof()?;
        }
        Ok(results)
    }
}

impl Site for InPlace<'_> {
    fn run(&self, label: &str, tree: &Tree, jobs: &[TestJob<'_>]) -> Result<Results> {
        self.try_tree(label, tree, jobs, Building::IfTestsNeedIt)
    }

    fn rerun(
        &self,
        label: &str,
        tree: &Tree,
        build: &BuildReport,
        jobs: &[TestJob<'_>],
    ) -> Result<Vec<TestReport>> {
        let test = || self.folder.labelled(label).test(tree, build, jobs);
        if jobs.iter().all(|job| job.test.reads_tree_only()) {
            return test();
        }
        self.worktree.borrow_mut().noting_products(test)
    }
}

impl Drop for InPlace<'_> {
    /// After an error or Ctrl-C the tree still lacks a fix. If it cannot be put back now, the next
    /// command does that.
    fn drop(&mut self) {
        let worktree = self.worktree.get_mut();
        if worktree.is_under_proof()
            && let Ok(warning) = worktree.put_back_after_proof()
        {
            let progress = self.folder.setup.progress;
            progress.notice(PROOF_INTERRUPTED);
            if let Some(warning) = warning {
                progress.notice(&warning.message);
            }
        }
    }
}
