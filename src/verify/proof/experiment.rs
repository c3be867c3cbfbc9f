//! The course of one proof: which trees are built, and which tests run on each.

use super::failure::{FailureCause, Runs};
use super::report::ProofReport;
use super::site::Site;
use super::subject::ProofSubject;
use super::taken_out::TakenOut;
use super::verdict::{Trial, judge};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::verdict::Verdict;
use crate::sys::progress::Progress;
use crate::tree::Tree;
use crate::verify::test::{TestReport, uses_build};
use crate::verify::test_job::TestJob;

/// Trees that differ by one fix, and the tests that should tell them apart.
pub struct Experiment<'a> {
    pub id: FixId,
    pub subject: &'a ProofSubject<'a>,
    pub taken_out: TakenOut,
    /// The start of each line of progress.
    pub task: String,
    pub progress: &'a dyn Progress,
}

#[derive(Clone, Copy)]
enum Phase {
    Without,
    /// Only the files that the fix adds are back.
    WithNewFiles,
    With,
}

impl<'a> Experiment<'a> {
    pub fn trials(&self, site: &dyn Site) -> Result<Vec<Trial<'a>>> {
        let subject = self.subject;
        let passes = |job: &&TestJob<'_>| subject.baseline[job.index].result == Verdict::Passed;
        let jobs: Vec<_> = subject.jobs.iter().filter(passes).collect();
        let mut trials = self.without(site, Phase::Without, &self.taken_out.without_fix, &jobs)?;

        // A test that still fails beside the fix's new files did not fail for want of them.
        let is_unclear =
            |trial: &Trial<'_>| trial.cause() == Some(FailureCause::DefectOrMissingFile);
        let unclear: Vec<_> = trials
            .iter_mut()
            .filter(|trial| is_unclear(trial))
            .collect();
        if !unclear.is_empty()
            && let Some(tree) = self.taken_out.with_missing_files()
        {
            let jobs: Vec<_> = unclear.iter().map(|trial| trial.job).collect();
            let controls = self.without(site, Phase::WithNewFiles, &tree, &jobs)?;
            for (trial, control) in unclear.into_iter().zip(controls) {
                if let Some(diagnosis) = &mut trial.diagnosis
                    && (is_unclear(&control) || control.notices())
                {
                    diagnosis.cause = FailureCause::Defect;
                }
            }
        }

        // A failure counts only if the test passes again, in the same place, once the fix is back.
        let noticing: Vec<_> = trials.iter_mut().filter(|trial| trial.notices()).collect();
        let jobs: Vec<_> = noticing.iter().map(|trial| trial.job).collect();
        let reports = self.run(site, Phase::With, &self.taken_out.with_fix, &jobs)?;
        for (trial, report) in noticing.into_iter().zip(reports) {
            trial.restored = Some(report.result);
        }
        Ok(trials)
    }

    /// Runs tests on a tree that lacks the fix, and finds out why each failure came.
    fn without(
        &self,
        site: &dyn Site,
        phase: Phase,
        tree: &Tree,
        jobs: &[&'a TestJob<'a>],
    ) -> Result<Vec<Trial<'a>>> {
        let mut trials = Vec::new();
        for (job, without) in jobs.iter().zip(self.run(site, phase, tree, jobs)?) {
            let runs = Runs {
                test: job.test,
                with: &self.subject.baseline[job.index],
                without: &without,
            };
            trials.push(Trial {
                job,
                diagnosis: runs.diagnose(&self.taken_out)?,
                without,
                restored: None,
            });
        }
        Ok(trials)
    }

    fn run(
        &self,
        site: &dyn Site,
        phase: Phase,
        tree: &Tree,
        jobs: &[&TestJob<'_>],
    ) -> Result<Vec<TestReport>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let label = format!("{}-{}", phase.label(), self.id);
        let task = format!("{}: {}", self.task, phase.description());
        let jobs: Vec<_> = jobs.iter().copied().cloned().collect();
        let mut results = self
            .progress
            .during_step(&task, || site.run(&label, tree, &jobs))?;

        // For a test that a failed build kept from running, the build's errors are the failure.
        if let Some(step) = results
            .build
            .steps
            .iter()
            .find(|step| step.result.is_failure())
        {
            for (job, test) in jobs.iter().zip(&mut results.tests) {
                if uses_build(job.test) {
                    test.printed = step.printed.clone();
                    test.log = Some(step.log.clone());
                }
            }
        }
        Ok(results.tests)
    }

    pub fn judge(&self, trials: &[Trial<'_>]) -> Result<ProofReport> {
        judge(trials, &self.subject.skipped_names(), &self.taken_out)
    }
}

impl Phase {
    /// The start of the names of its logs.
    fn label(self) -> &'static str {
        match self {
            Self::Without => "without",
            Self::WithNewFiles => "new-files",
            Self::With => "with",
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Without => "without it",
            Self::WithNewFiles => "with only its new files",
            Self::With => "with it back",
        }
    }
}
