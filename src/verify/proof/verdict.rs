//! From the trials of a fix's tests to the word that is said of the fix.

use super::failure::{Diagnosis, FailureCause};
use super::inline_tests::is_named_like_a_test;
use super::report::{FailureReport, ProofReport};
use super::taken_out::TakenOut;
use crate::diagnostic::{Result, listing};
use crate::model::verdict::{Proof, ProofGap, Verdict};
use crate::verify::test::{TestReport, uses_build};
use crate::verify::test_job::TestJob;

/// One test without the fix and, if it failed there on the defect, with the fix put back.
pub struct Trial<'a> {
    pub job: &'a TestJob<'a>,
    pub without: TestReport,
    /// Why it failed or did not start, if it did either.
    pub diagnosis: Option<Diagnosis>,
    pub restored: Option<Verdict>,
}

impl Trial<'_> {
    pub fn cause(&self) -> Option<FailureCause> {
        self.diagnosis.as_ref().map(|diagnosis| diagnosis.cause)
    }

    /// Whether the test ran, and failed on the defect.
    pub fn notices(&self) -> bool {
        self.cause() == Some(FailureCause::Defect)
    }

    pub fn fails_once_restored(&self) -> bool {
        self.notices() && !self.proves()
    }

    /// Whether the result could come from an object that a build failed to remake.
    pub fn could_be_stale(&self) -> bool {
        uses_build(self.job.test) && (self.fails_once_restored() || self.passes_without())
    }

    /// The word for [`TestReport::without`].
    pub fn result_without(&self) -> String {
        match self.gap() {
            Some(_) => Proof::Unviable.to_string(),
            None => self.without.result.to_string(),
        }
    }

    fn proves(&self) -> bool {
        self.notices() && self.restored == Some(Verdict::Passed)
    }

    fn passes_without(&self) -> bool {
        self.without.result == Verdict::Passed
    }

    fn gap(&self) -> Option<ProofGap> {
        match self.cause()? {
            FailureCause::Defect => None,
            FailureCause::DefectOrMissingFile => Some(ProofGap::MissingFile),
            FailureCause::Other(gap) => Some(gap),
        }
    }

    fn failure(&self) -> Option<FailureReport> {
        Some(self.diagnosis.as_ref()?.report(&self.without))
    }
}

/// Says what the trials show. `skipped` names the tests that could not run even with the fix.
pub fn judge(trials: &[Trial<'_>], skipped: &[&str], taken_out: &TakenOut) -> Result<ProofReport> {
    let proving = trials.iter().rev().filter(|trial| trial.proves());
    if let Some(trial) = proving.max_by_key(|trial| trial.without.level) {
        return Ok(ProofReport {
            proof: Proof::Proven,
            proof_level: Some(trial.without.level),
            proof_failure: trial.failure(),
            ..ProofReport::default()
        });
    }

    if let Some(trial) = trials.iter().find(|trial| trial.notices()) {
        let name = &trial.without.name;
        let reason = format!("`{name}` fails without the fix, but also once it is back");
        return Ok(ProofReport {
            proof_failure: trial.failure(),
            ..ProofReport::new(Proof::NotRun, reason)
        });
    }
    for trial in trials {
        if let Some(report) = unviable(trial, taken_out)? {
            return Ok(report);
        }
    }

    if let Some(trial) = trials.iter().find(|trial| !trial.passes_without()) {
        let name = &trial.without.name;
        let reason =
            format!("without the fix `{name}` timed out or did not run, which proves nothing");
        return Ok(ProofReport::new(Proof::NotRun, reason));
    }
    if !skipped.is_empty() {
        let skipped = listing(skipped);
        let reason =
            format!("the tests that ran pass without the fix, and {skipped} could not run");
        return Ok(ProofReport::new(Proof::NotRun, reason));
    }

    if taken_out.is_only_documentation() {
        let reason = "it changes only test files and documentation, so there is nothing to prove";
        return Ok(ProofReport {
            proof_gap: Some(ProofGap::OnlyTests),
            ..ProofReport::new(Proof::NotRun, reason)
        });
    }

    let reason = "its tests pass without it: \
                  they are vacuous, or upstream has fixed the defect another way";
    Ok(ProofReport {
        proof_level: trials.iter().map(|trial| trial.without.level).max(),
        ..ProofReport::new(Proof::PassesWithout, reason)
    })
}

/// The report of a trial in which the test that passes with the fix may never have run.
fn unviable(trial: &Trial<'_>, taken_out: &TakenOut) -> Result<Option<ProofReport>> {
    let name = &trial.without.name;
    let report = |gap: ProofGap, reason: String| {
        Some(ProofReport {
            proof_gap: Some(gap),
            proof_failure: trial.failure(),
            ..ProofReport::new(Proof::Unviable, reason)
        })
    };

    if let Some(loss) = lost_tests(trial, taken_out)? {
        let reason = format!("tests and code cannot be parted: {loss}");
        return Ok(report(ProofGap::Inseparable, reason));
    }

    let Some(gap) = trial.gap() else {
        return Ok(None);
    };
    let happening = match gap {
        _ if trial.cause() == Some(FailureCause::DefectOrMissingFile) => {
            let files = listing(taken_out.missing_files());
            format!("may just miss {files}")
        }
        ProofGap::BuildError => "cannot be built".to_owned(),
        ProofGap::ImportError => "misses a module, a name or a library".to_owned(),
        ProofGap::MissingFile => "misses a file or a command".to_owned(),
        ProofGap::OtherFailure => "fails, but not with its `fails-with`".to_owned(),
        _ => "misses or skips a test".to_owned(),
    };
    let reason = format!("without the fix `{name}` {happening}, which proves nothing");
    Ok(report(gap, reason))
}

/// Says which tests went out with the code, if that could explain how the trial ended.
fn lost_tests(trial: &Trial<'_>, taken_out: &TakenOut) -> Result<Option<String>> {
    // A test that is no longer there is not found, or else passes.
    let is_not_found = matches!(
        trial.gap(),
        Some(ProofGap::NoSuchTest | ProofGap::Inseparable)
    );
    let may_be_gone = is_not_found || trial.passes_without();
    if !may_be_gone || trial.job.test.reads_tree_only() {
        return Ok(None);
    }

    let mut mixed = taken_out.files_with_inline_tests(trial.job.test)?;
    if mixed.is_empty() {
        mixed.extend(taken_out.files().filter(|path| is_named_like_a_test(path)));
    }
    if !mixed.is_empty() {
        let files = listing(mixed);
        let loss = format!("the fix changes tests in {files}, which went out with its code");
        return Ok(Some(loss));
    }

    if taken_out.tests_of_dependents.is_empty() {
        return Ok(None);
    }
    let files = listing(&taken_out.tests_of_dependents);
    let loss = format!("the fixes that went out with it took their tests in {files}");
    Ok(Some(loss))
}
