//! What one test has done without the fix.

use super::failure::{Diagnosis, FailureCause};
use super::report::FailureReport;
use crate::model::verdict::{Proof, ProofGap, Verdict};
use crate::verify::test::TestReport;
use crate::verify::test_job::TestJob;

pub struct Trial<'a> {
    pub job: TestJob<'a>,
    pub with: TestReport,
    pub without: TestReport,
    /// Its cases that failed or did not start. A test that is not of the suite is one case.
    pub failures: Vec<CaseFailure>,
}

pub struct CaseFailure {
    pub case: String,
    pub without: TestReport,
    pub diagnosis: Diagnosis,
    pub standing: Standing,
}

/// How far a failure has come towards being a proof.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    SeenOnce,
    Repeated,
    /// It has passed again once the fix was back.
    Proves,
}

impl CaseFailure {
    /// Whether the case ran, and failed on the defect.
    pub fn notices(&self) -> bool {
        self.diagnosis.cause == FailureCause::Defect
    }

    pub fn is_unclear(&self) -> bool {
        self.diagnosis.cause == FailureCause::DefectOrMissingFile
    }

    pub fn proves(&self) -> bool {
        self.notices() && self.standing == Standing::Proves
    }

    pub fn report(&self) -> FailureReport {
        self.diagnosis.report(&self.without)
    }
}

impl<'a> Trial<'a> {
    /// The failure that says most.
    pub fn lead(&self) -> Option<&CaseFailure> {
        let failures = self.failures.iter().rev();
        failures.max_by_key(|it| (it.notices(), it.standing))
    }

    pub fn notices(&self) -> bool {
        self.lead().is_some_and(CaseFailure::notices)
    }

    pub fn proves(&self) -> bool {
        self.lead().is_some_and(CaseFailure::proves)
    }

    pub fn fails_once_restored(&self) -> bool {
        self.lead()
            .is_some_and(|it| it.notices() && it.standing == Standing::Repeated)
    }

    pub fn passes_without(&self) -> bool {
        self.without.result == Verdict::Passed
    }

    pub fn gap(&self) -> Option<ProofGap> {
        match self.lead()?.diagnosis.cause {
            FailureCause::Defect => None,
            FailureCause::DefectOrMissingFile => Some(ProofGap::MissingFile),
            FailureCause::Other(gap) => Some(gap),
        }
    }

    /// The word for [`TestReport::without`].
    pub fn result_without(&self) -> String {
        match self.gap() {
            Some(_) => Proof::Unviable.to_string(),
            None => self.without.result.to_string(),
        }
    }

    /// The job that runs only the cases with such a failure, if there are any.
    pub fn job_for(&self, is_wanted: impl Fn(&CaseFailure) -> bool) -> Option<TestJob<'a>> {
        let wanted = self.failures.iter().filter(|it| is_wanted(it));
        let cases: Vec<String> = wanted.map(|it| it.case.clone()).collect();
        (!cases.is_empty()).then(|| self.job.of_cases(cases))
    }
}
