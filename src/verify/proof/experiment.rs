//! The course of one proof: which trees are built, and which tests run on each.
//!
//! A test must pass, fail twice without the fix, and pass again, all in one folder.

use itertools::izip;

use super::failure::{FailureCause, Runs};
use super::site::Site;
use super::taken_out::TakenOut;
use super::trial::{CaseFailure, Standing, Trial};
use crate::diagnostic::Result;
use crate::model::FixId;
use crate::model::verdict::Verdict;
use crate::sys::progress::Progress;
use crate::tree::{Entry, Tree, TreePath};
use crate::verify::build::BuildReport;
use crate::verify::test::{Results, TestReport, uses_build};
use crate::verify::test_job::{JobMode, TestJob};

/// Without the fix, a test hangs if it takes this many times as long, and at least these seconds.
const HANG_FACTOR: f64 = 10.0;
const SHORTEST_HANG_SECONDS: f64 = 10.0;

/// Trees that differ by one fix, and the place in which they are tried.
pub struct Experiment<'a> {
    pub id: FixId,
    pub taken_out: &'a TakenOut,
    /// The project's files that make up the fix's tests.
    pub own_files: &'a [(TreePath, Entry)],
    pub site: &'a dyn Site,
    /// The start of each line of progress.
    pub task: &'a str,
    pub progress: &'a dyn Progress,
}

/// A test, and how it passed with the fix.
pub type Passing<'j> = (TestJob<'j>, TestReport);

#[derive(Clone, Copy)]
pub enum Phase {
    Before,
    Without,
    WithoutAgain,
    /// Only the files that the fix adds are back.
    WithNewFiles,
    With,
    /// Some other tree, which tests an explanation of a pass.
    Control,
}

impl Experiment<'_> {
    /// Runs the tests with the fix. One that fails gets a second run, as it may have had to
    /// write a snapshot in this folder.
    pub fn first_runs<'j>(&self, jobs: &[TestJob<'j>]) -> Result<Vec<Passing<'j>>> {
        let tree = &self.taken_out.with_fix;
        let Results { build, tests } = self.run(Phase::Before, tree, jobs)?;

        let mut passing = Vec::new();
        for (job, mut report) in izip!(jobs, tests) {
            if report.result == Verdict::Failed {
                let again = self.rerun(Phase::Before, tree, &build, std::slice::from_ref(job))?;
                report = again.into_iter().next().unwrap_or(report);
            }
            if report.result == Verdict::Passed {
                passing.push((job.clone(), report));
            }
        }
        Ok(passing)
    }

    pub fn trials<'j>(&self, passing: &[Passing<'j>]) -> Result<Vec<Trial<'j>>> {
        let without_fix = &self.taken_out.without_fix;
        let (build, mut trials) = self.try_on(Phase::Without, without_fix, passing)?;

        let may_count = |it: &CaseFailure| it.notices() || it.is_unclear();
        let again =
            |jobs: &[TestJob<'j>]| self.rerun(Phase::WithoutAgain, without_fix, &build, jobs);
        self.follow_up(&mut trials, may_count, again, |failure, _, again| {
            let is_alike = |it: &CaseFailure| it.diagnosis.cause == failure.diagnosis.cause;
            if again.is_some_and(is_alike) {
                failure.standing = Standing::Repeated;
            }
        })?;

        // A test that still fails beside the fix's new files did not fail for want of them.
        if let Some(tree) = self.taken_out.with_missing_files() {
            let run = |jobs: &[TestJob<'j>]| Ok(self.run(Phase::WithNewFiles, &tree, jobs)?.tests);
            self.follow_up(
                &mut trials,
                CaseFailure::is_unclear,
                run,
                |failure, _, control| {
                    if control.is_some_and(may_count) {
                        failure.diagnosis.cause = FailureCause::Defect;
                    }
                },
            )?;
        }

        let is_repeated = |it: &CaseFailure| it.notices() && it.standing == Standing::Repeated;
        let with_fix = &self.taken_out.with_fix;
        let restore = |jobs: &[TestJob<'j>]| Ok(self.run(Phase::With, with_fix, jobs)?.tests);
        self.follow_up(&mut trials, is_repeated, restore, |failure, result, _| {
            if result == Verdict::Passed {
                failure.standing = Standing::Proves;
            }
        })?;
        Ok(trials)
    }

    /// Runs tests once on a tree that lacks something, and finds out why each failure came.
    pub fn try_on<'j>(
        &self,
        phase: Phase,
        tree: &Tree,
        passing: &[Passing<'j>],
    ) -> Result<(BuildReport, Vec<Trial<'j>>)> {
        let jobs: Vec<TestJob<'j>> = passing.iter().map(watching_for_a_hang).collect();
        let Results { build, tests } = self.run(phase, tree, &jobs)?;

        let mut trials = Vec::new();
        for (job, (_, with), without) in izip!(jobs, passing, tests) {
            trials.push(Trial {
                failures: self.failures(&job, with, &without)?,
                job,
                with: with.clone(),
                without,
            });
        }
        Ok((build, trials))
    }

    /// Runs the cases with some kind of failure once more. `note` gets each such failure, with the
    /// case's new result and any new failure.
    fn follow_up<'j>(
        &self,
        trials: &mut [Trial<'j>],
        is_wanted: impl Fn(&CaseFailure) -> bool,
        run: impl FnOnce(&[TestJob<'j>]) -> Result<Vec<TestReport>>,
        note: impl Fn(&mut CaseFailure, Verdict, Option<&CaseFailure>),
    ) -> Result<()> {
        let wanted = trials
            .iter_mut()
            .filter_map(|it| Some((it.job_for(&is_wanted)?, it)));
        let (jobs, trials): (Vec<_>, Vec<_>) = wanted.unzip();

        for (job, trial, report) in izip!(&jobs, trials, run(&jobs)?) {
            let cases = report.by_case();
            let new_failures = self.failures(job, &trial.with, &report)?;
            for failure in trial.failures.iter_mut().filter(|it| is_wanted(it)) {
                let result = cases
                    .get(&failure.case)
                    .map_or(Verdict::NotRun, |it| it.result);
                let again = new_failures.iter().find(|it| it.case == failure.case);
                note(failure, result, again);
            }
        }
        Ok(())
    }

    fn failures(
        &self,
        job: &TestJob<'_>,
        with: &TestReport,
        without: &TestReport,
    ) -> Result<Vec<CaseFailure>> {
        let passed = with.by_case();
        let mut failures = Vec::new();
        for (case, without) in without.by_case() {
            let runs = Runs {
                test: job.test,
                with: passed.get(&case).unwrap_or(with),
                without: &without,
                own_files: self.own_files,
            };
            if let Some(diagnosis) = runs.diagnose(self.taken_out)? {
                failures.push(CaseFailure {
                    case,
                    without,
                    diagnosis,
                    standing: Standing::SeenOnce,
                });
            }
        }
        Ok(failures)
    }

    pub fn run(&self, phase: Phase, tree: &Tree, jobs: &[TestJob<'_>]) -> Result<Results> {
        if jobs.is_empty() {
            return Ok(Results {
                build: BuildReport::default(),
                tests: Vec::new(),
            });
        }
        let mut results = self.during(phase, |label| self.site.run(label, tree, jobs))?;

        // For a test that a failed build kept from running, the build's errors are the failure.
        let mut steps = results.build.steps.iter();
        if let Some(step) = steps.find(|step| step.result.is_failure()) {
            for (job, test) in izip!(jobs, &mut results.tests) {
                if uses_build(job.test) {
                    test.printed = step.printed.clone();
                    test.log = Some(step.log.clone());
                }
            }
        }
        Ok(results)
    }

    /// Runs tests once more on the tree that was tried last. That is not worth a line of progress.
    pub fn rerun(
        &self,
        phase: Phase,
        tree: &Tree,
        build: &BuildReport,
        jobs: &[TestJob<'_>],
    ) -> Result<Vec<TestReport>> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        self.site.rerun(&self.label(phase), tree, build, jobs)
    }

    /// Gives the work the start of its logs' names, and shows it as progress.
    pub fn during<T>(&self, phase: Phase, work: impl FnOnce(&str) -> T) -> T {
        let description = match phase {
            Phase::Before => "with it",
            Phase::Without | Phase::WithoutAgain => "without it",
            Phase::WithNewFiles => "with only its new files",
            Phase::With => "with it back",
            Phase::Control => "seeing why its tests pass",
        };
        let task = format!("{}: {description}", self.task);
        self.progress
            .during_step(&task, || work(&self.label(phase)))
    }

    fn label(&self, phase: Phase) -> String {
        let name = match phase {
            Phase::Before => "before",
            Phase::Without => "without",
            Phase::WithoutAgain => "again",
            Phase::WithNewFiles => "new-files",
            Phase::With => "with",
            Phase::Control => "control",
        };
        format!("{name}-{}", self.id)
    }
}

/// A shell command may compile, so how long it took with the fix says nothing.
fn watching_for_a_hang<'j>((job, with): &Passing<'j>) -> TestJob<'j> {
    let mut job = job.clone();
    if job.test.cc.is_some() || !job.test.suite.is_empty() {
        let seconds = (with.seconds * HANG_FACTOR).max(SHORTEST_HANG_SECONDS);
        job.mode = JobMode::RunWithin(seconds.min(job.longest_seconds()));
    }
    job
}
