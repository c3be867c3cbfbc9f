//! A fix that is up for proof, and whether there is any point in trying.

use super::parting::{PartedFix, TestPaths};
use super::report::ProofReport;
use crate::diagnostic::listing;
use crate::model::FixId;
use crate::model::verdict::{Proof, ProofGap, Verdict};
use crate::stack::step::Step;
use crate::tree::{Entry, TreePath};
use crate::verify::test::TestReport;
use crate::verify::test_job::TestJob;

pub struct ProofSubject<'a> {
    pub step: &'a Step,
    pub test_paths: TestPaths,
    /// The project's files that make up its tests.
    pub own_files: Vec<(TreePath, Entry)>,
    pub jobs: &'a [TestJob<'a>],
    /// The results of its tests with every fix in place.
    pub baseline: &'a [TestReport],
}

impl ProofSubject<'_> {
    /// The report of a fix that there is no point in taking out, if this is one.
    pub(super) fn obstacle(&self, parted: &PartedFix) -> Option<ProofReport> {
        let baseline = self.baseline;
        let reason = if self.step.fix.is_retired() {
            "it is retired".to_owned()
        } else if self.step.delta.is_empty() {
            "it changes nothing".to_owned()
        } else if parted.code.is_empty() {
            let reason = "it changes only test files, so there is nothing to prove";
            return Some(ProofReport {
                proof_gap: Some(ProofGap::OnlyTests),
                kept: parted.tests.paths().cloned().collect(),
                ..ProofReport::new(Proof::NotRun, reason)
            });
        } else if baseline.is_empty() {
            "it has no test".to_owned()
        } else if baseline.iter().any(|test| test.result.is_failure()) {
            "a test fails even with the fix".to_owned()
        } else if baseline.iter().all(|test| test.result == Verdict::NotRun) {
            format!("no test could run: {}", listing(self.skipped_names()))
        } else {
            return None;
        };
        Some(ProofReport::new(Proof::NotRun, reason))
    }

    /// The report of a fix without which the tree is the same. The baseline is its run without it.
    pub(super) fn replaced_by(&self, later: &[FixId]) -> ProofReport {
        let passed = self
            .baseline
            .iter()
            .filter(|test| test.result == Verdict::Passed);
        let reason = format!(
            "fix {} has replaced all of its code, so the tree is the same without it",
            listing(later)
        );
        ProofReport {
            proof_level: passed.map(|test| test.level).max(),
            proof_gap: Some(ProofGap::Replaced),
            ..ProofReport::new(Proof::PassesWithout, reason)
        }
    }

    pub(super) fn skipped_names(&self) -> Vec<&str> {
        self.baseline
            .iter()
            .filter(|test| test.result == Verdict::NotRun)
            .map(|test| test.name.as_str())
            .collect()
    }
}
