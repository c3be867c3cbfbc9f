//! Finds the cases of the suite that would prove a fix.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::experiment::{Experiment, Phase};
use super::parting::TestPaths;
use super::prover::Prover;
use super::reach;
use super::taken_out::TakenOut;
use super::touched::touched_cases;
use super::trial::Trial;
use super::verdict::judge;
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::memo::Memo;
use crate::model::FixId;
use crate::model::scalars::Strings;
use crate::model::test::Test;
use crate::model::verdict::{Proof, Verdict};
use crate::stack::lines::dependencies::Dependencies;
use crate::stack::step::Step;
use crate::tree::{Digest, TreePath};
use crate::verify::build::BuildReport;
use crate::verify::test::{Results, TestReport};
use crate::verify::test_job::{JobMode, TestJob};

/// A whole suite may take this many seconds.
const SUITE_SECONDS: f64 = 6.0 * 3600.0;

/// How often a case must pass beyond its proof, and how often where others have wavered.
const MORE_RUNS: usize = 2;
const MANY_MORE_RUNS: usize = 12;

/// What was found for one fix.
pub struct Link {
    pub id: FixId,
    pub cases: Vec<String>,
    /// Why there is no case.
    pub reason: Option<String>,
}

struct Linker<'a> {
    prover: &'a Prover<'a>,
    dependencies: Dependencies<'a>,
    /// A test that stands for the suite.
    suite: &'a Test,
    /// What the whole suite comes to on each tree. Most fixes are tried on the same.
    whole_runs: Memo<Digest, TestReport>,
}

impl Prover<'_> {
    pub fn link_all(&self, fixes: &[(&Step, TestPaths)]) -> Result<Vec<Link>> {
        let suite = Test {
            name: "suite".to_owned(),
            suite: Strings(vec![String::new()]),
            ..Test::default()
        };
        let linker = Linker {
            prover: self,
            dependencies: Dependencies::new(self.stack)?,
            suite: &suite,
            whole_runs: Memo::default(),
        };

        let mut links = Vec::new();
        for (number, (step, test_paths)) in (1..).zip(fixes) {
            let id = step.fix.id;
            let task = format!("linking fix {id} ({number} of {})", fixes.len());
            links.push(linker.link(step, test_paths, &task)?);
            self.restore(id, &task, &[], false)?;
        }
        Ok(links)
    }
}

impl<'a> Linker<'a> {
    fn link(&self, step: &Step, test_paths: &TestPaths, task: &str) -> Result<Link> {
        let id = step.fix.id;
        let Some(taken_out) = self.take_out(step, test_paths)? else {
            return Ok(Link::none(id, "it changes no code".to_owned()));
        };
        let experiment = Experiment {
            id,
            taken_out: &taken_out,
            own_files: &[],
            site: self.prover.site(),
            task,
            progress: self.prover.progress,
        };

        let tests = &taken_out.parted.tests;
        let mut own_trials = Vec::new();
        if !tests.is_empty() {
            let near = self.list(
                &experiment,
                tests.paths().map(ToString::to_string).collect(),
            )?;
            let touched = touched_cases(tests, &near)?;
            if !touched.is_empty() {
                let with = self.run(&experiment, &self.job(id, touched, JobMode::Run))?;
                own_trials = self.trials(&experiment, with)?;
            }
        }
        if let Some(link) = self.steady_cases(&experiment, &own_trials)? {
            return Ok(link);
        }

        let with = self
            .whole_runs
            .get_or_make(&taken_out.with_fix.digest(), || {
                let all = self.list(&experiment, Vec::new())?;
                self.run(
                    &experiment,
                    &self.job(id, all, JobMode::RunWithin(SUITE_SECONDS)),
                )
            })?;
        let passed = passed_cases(&with).len();
        let trials = self.trials(&experiment, with)?;
        if let Some(link) = self.steady_cases(&experiment, &trials)? {
            return Ok(link);
        }

        let files: Vec<&TreePath> = taken_out.files().collect();
        let jobs: Vec<TestJob<'_>> = trials.iter().map(|trial| trial.job.clone()).collect();
        let control = |label: &str| {
            reach::is_read(experiment.site, label, &taken_out.with_fix, &files, &jobs)
        };
        let is_read = || experiment.during(Phase::Control, control);

        let judged = judge(&trials, &[], &taken_out)?;
        let reason = match judged.proof {
            _ if passed == 0 => "no case of the suite passes, even with the fix".to_owned(),
            Proof::Proven => "the cases that failed without it are flaky".to_owned(),
            Proof::PassesWithout if !is_read()? => {
                format!(
                    "no case that passes with the fix reads {}; the build may leave that out",
                    listing(&files)
                )
            }
            Proof::PassesWithout if files.len() > 1 => format!(
                "none of {} fails without {}; if one of those holds its test, name that in the \
                 record's `test-paths`",
                count(passed, "case"),
                listing(&files)
            ),
            Proof::PassesWithout => format!("none of {} fails without it", count(passed, "case")),
            _ => judged.proof_reason.unwrap_or_default(),
        };
        Ok(Link::none(id, reason))
    }

    /// The cases that prove the fix, and go on passing with it. Among many flaky cases, some make a
    /// proof by chance.
    fn steady_cases(
        &self,
        experiment: &Experiment<'_>,
        trials: &[Trial<'a>],
    ) -> Result<Option<Link>> {
        let failures = || trials.iter().flat_map(|trial| &trial.failures);
        let proving = failures().filter(|it| it.proves());
        let mut cases: Vec<String> = proving.map(|it| it.case.clone()).collect();
        let has_wavered = failures().any(|it| it.notices() && !it.proves());

        let tree = &experiment.taken_out.with_fix;
        let build = BuildReport {
            result: Verdict::Passed,
            ..BuildReport::default()
        };
        for _ in 0..if has_wavered {
            MANY_MORE_RUNS
        } else {
            MORE_RUNS
        } {
            if !cases.is_empty() {
                let job = self.job(experiment.id, cases, JobMode::Run);
                let reports = experiment.rerun(Phase::With, tree, &build, &[job])?;
                cases = reports.iter().flat_map(passed_cases).collect();
            }
        }

        // A case stands for its subtests.
        let all: BTreeSet<String> = cases.iter().cloned().collect();
        cases.retain(|case| {
            !case
                .match_indices(" > ")
                .any(|(at, _)| all.contains(&case[..at]))
        });
        Ok((!cases.is_empty()).then_some(Link {
            id: experiment.id,
            cases,
            reason: None,
        }))
    }

    /// A fix whose code a later one has replaced is tried without that one, and without its
    /// checks, which may stand in the same case.
    fn take_out(&self, step: &Step, test_paths: &TestPaths) -> Result<Option<TakenOut>> {
        let (stack, id, filter) = (self.prover.stack, step.fix.id, &test_paths.filter);
        let parted = self.prover.part(step, test_paths)?;
        if parted.code.is_empty() {
            return Ok(None);
        }
        let taken_out = TakenOut::new(stack, &self.dependencies, id, parted, filter)?;
        let Some(later) = taken_out.replacing_fixes(stack, id) else {
            return Ok(Some(taken_out));
        };
        let alone =
            taken_out.lacking(&later.into_iter().collect(), &self.dependencies, id, None)?;
        Ok(Some(alone.unwrap_or(taken_out)))
    }

    fn job(&self, id: FixId, cases: Vec<String>, mode: JobMode) -> TestJob<'a> {
        TestJob {
            cases,
            mode,
            ..TestJob::new(id, 0, self.suite, Digest::default())
        }
    }

    /// The names of the suite's cases, or at least of those in these files.
    fn list(&self, experiment: &Experiment<'_>, files: Vec<String>) -> Result<Vec<String>> {
        let is_whole = files.is_empty();
        let listing = self.run(experiment, &self.job(experiment.id, files, JobMode::List))?;
        if listing.cases.is_empty() && (is_whole || listing.result == Verdict::NotRun) {
            let unread = "its report lists none, or its version writes no such report";
            let reason = listing.reason.as_deref().unwrap_or(unread);
            let error = Diagnostic::finding(format!("the suite has no cases to try: {reason}"));
            let log = listing.log.map(|log| format!("its output is in {log}"));
            return Err(error
                .notes(listing.output)
                .notes(log)
                .help("check the manifest's `suite`, and that the build makes the tests"));
        }
        Ok(listing
            .cases
            .into_iter()
            .map(|case| case.name)
            .unique()
            .collect())
    }

    /// Runs a job with the fix.
    fn run(&self, experiment: &Experiment<'_>, job: &TestJob<'_>) -> Result<TestReport> {
        let tree = &experiment.taken_out.with_fix;
        let Results { build, mut tests } =
            experiment.run(Phase::Before, tree, std::slice::from_ref(job))?;
        if let Some(step) = build.steps.iter().find(|it| it.result != Verdict::Passed) {
            let reason = build.reason.as_deref().unwrap_or_default();
            let error = Diagnostic::finding(format!(
                "the suite cannot run, since the build stops at {reason}"
            ));
            return Err(error
                .notes(step.output.iter().cloned())
                .help(format!("its output is in {}", step.log)));
        }
        Ok(tests.remove(0))
    }

    /// Tries the cases that have passed with the fix.
    fn trials(&self, experiment: &Experiment<'_>, with: TestReport) -> Result<Vec<Trial<'a>>> {
        let passed = passed_cases(&with);
        if passed.is_empty() {
            return Ok(Vec::new());
        }
        experiment.trials(&[(self.job(experiment.id, passed, JobMode::Run), with)])
    }
}

fn passed_cases(report: &TestReport) -> Vec<String> {
    let passed = report
        .cases
        .iter()
        .filter(|it| it.result == Verdict::Passed);
    passed.map(|case| case.name.clone()).collect()
}

impl Link {
    fn none(id: FixId, reason: String) -> Self {
        Self {
            id,
            cases: Vec::new(),
            reason: Some(reason),
        }
    }
}
