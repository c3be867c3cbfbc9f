//! Runs the tests that records link.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::build::BuildReport;
use super::build_folder::BuildFolder;
use super::ending::Ending;
use super::log::Log;
use super::setup::Setup;
use super::suite;
use super::test_job::TestJob;
use super::test_run::CaseResult;
use super::test_run::TestRun;
use super::{cc_test, parallel, shell_test, source_test};
use crate::diagnostic::{Result, count};
use crate::model::test::{Test, TestKind};
use crate::model::verdict::{Level, ProofGap, Verdict};
use crate::tree::{Digest, Tree};
use crate::worktree::Worktree;

#[derive(Clone, Serialize, Deserialize)]
pub struct TestReport {
    pub name: String,
    pub level: Level,
    pub result: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Always false: every test runs. Released programs read the field.
    #[serde(default)]
    pub reused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub output: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// The test's result without the fix, or `unviable`. Only `--prove` sets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without: Option<String>,
    /// The result of each case that a test of the suite names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<CaseResult>,
    #[serde(skip)]
    pub(super) seconds: f64,
    /// Why the test did not start, if that is certain.
    #[serde(skip)]
    pub(super) unviable: Option<ProofGap>,
    /// All that the test printed, without colour.
    #[serde(skip)]
    pub(super) printed: Arc<str>,
    /// The folder of the tree in which it ran.
    #[serde(skip)]
    pub(super) tree_folder: PathBuf,
}

impl TestReport {
    pub fn not_run(test: &Test) -> Self {
        Self {
            name: test.name.clone(),
            level: test.level(),
            result: Verdict::NotRun,
            reason: None,
            reused: false,
            log: None,
            output: Vec::new(),
            digest: None,
            without: None,
            cases: Vec::new(),
            seconds: 0.0,
            unviable: None,
            printed: Arc::default(),
            tree_folder: PathBuf::new(),
        }
    }

    /// Whether the test was started, and found nothing to run, or skipped itself.
    pub fn has_declined(&self) -> bool {
        self.result == Verdict::NotRun && self.log.is_some()
    }

    /// A report for each case, by its name. Any other test is one case without a name.
    pub(super) fn by_case(&self) -> BTreeMap<String, Self> {
        if self.cases.is_empty() {
            return BTreeMap::from([(String::new(), self.clone())]);
        }
        let bare = Self {
            cases: Vec::new(),
            ..self.clone()
        };
        let of_case = |case: &CaseResult| Self {
            result: case.result,
            reason: Some(case.reason()),
            unviable: case.unviable,
            printed: case.printed.clone(),
            cases: vec![case.clone()],
            ..bare.clone()
        };
        let cases = self.cases.iter();
        cases
            .map(|case| (case.name.clone(), of_case(case)))
            .collect()
    }
}

/// The results of building a tree and running tests on it.
pub struct Results {
    pub build: BuildReport,
    /// One report for each job, in their order.
    pub tests: Vec<TestReport>,
}

/// When the build steps run.
#[derive(Clone, Copy, PartialEq)]
pub enum Building {
    Always,
    IfTestsNeedIt,
}

impl Building {
    pub(super) fn is_due(self, jobs: &[TestJob<'_>]) -> bool {
        self == Self::Always || jobs.iter().any(|job| uses_build(job.test))
    }
}

impl BuildFolder<'_> {
    /// Builds, then runs the tests. The work tree is this folder's, and must hold `tree` already.
    pub fn verify(
        &self,
        worktree: &mut Worktree,
        tree: &Tree,
        jobs: &[TestJob<'_>],
    ) -> Result<Results> {
        self.prepare(worktree)?;

        let results = worktree.noting_products(|| {
            let build = self.build(tree)?;
            if !build.steps.is_empty() && !jobs.is_empty() {
                let task = format!("running {}", count(jobs.len(), "test"));
                self.setup.progress.step(&task);
            }
            let tests = self.test(tree, &build, jobs)?;
            Ok(Results { build, tests })
        })?;
        self.setup.warnings.extend(worktree.settle_old_products()?);
        Ok(results)
    }

    /// Builds and tests a tree that the folder holds only for a while.
    pub(super) fn try_tree(
        &self,
        tree: &Tree,
        jobs: &[TestJob<'_>],
        building: Building,
    ) -> Result<Results> {
        let build = if building.is_due(jobs) {
            self.build(tree)?
        } else {
            BuildReport::default()
        };
        let tests = self.test(tree, &build, jobs)?;
        Ok(Results { build, tests })
    }

    /// Runs the tests after `build`. The reports are in the order of the jobs.
    pub(super) fn test(
        &self,
        tree: &Tree,
        build: &BuildReport,
        jobs: &[TestJob<'_>],
    ) -> Result<Vec<TestReport>> {
        let tester = Tester {
            folder: self,
            tree,
            build,
        };
        let runs = tester.run_all(jobs)?;

        let reports = runs.into_iter().zip(jobs);
        Ok(reports
            .map(|(run, job)| run.into_report(job, self))
            .collect())
    }
}

/// A run of a test, with the name of its log if it wrote one.
struct LoggedRun {
    run: TestRun,
    log: Option<String>,
    seconds: f64,
}

impl LoggedRun {
    fn into_report(self, job: &TestJob<'_>, folder: &BuildFolder<'_>) -> TestReport {
        let Self { run, log, seconds } = self;
        TestReport {
            output: run.ending.last_lines(folder.setup.root),
            result: run.ending.result,
            reason: run.ending.reason,
            log,
            digest: Some(job.digest.clone()),
            cases: run.cases,
            seconds,
            unviable: run.unviable,
            printed: run.ending.output.into(),
            tree_folder: folder.tree(),
            ..TestReport::not_run(job.test)
        }
    }
}

/// What all the tests of one tree share.
struct Tester<'a> {
    folder: &'a BuildFolder<'a>,
    tree: &'a Tree,
    build: &'a BuildReport,
}

impl Tester<'_> {
    /// Runs side by side the tests that allow it, and then the others one by one.
    fn run_all(&self, jobs: &[TestJob<'_>]) -> Result<Vec<LoggedRun>> {
        let setup = self.folder.setup;
        let run = |job: &TestJob<'_>| {
            let task = format!("testing fix {}: {}", job.fix, job.test.name);
            setup.progress.during(&task, || self.run(job))
        };

        let side_by_side = parallel::map(jobs, setup.jobs, |job| {
            if job.runs_alone() {
                None
            } else {
                Some(run(job))
            }
        });

        let mut runs = Vec::new();
        for (job, done) in jobs.iter().zip(side_by_side) {
            match done {
                Some(result) => runs.push(result?),
                None => runs.push(run(job)?),
            }
        }
        Ok(runs)
    }

    fn run(&self, job: &TestJob<'_>) -> Result<LoggedRun> {
        let folder = self.folder;
        let test = job.test;
        if let Some(reason) = obstacle(test, folder.setup, self.build) {
            let lacks_build = uses_build(test) && self.build.result == Verdict::Failed;
            let run = TestRun {
                unviable: lacks_build.then_some(ProofGap::BuildError),
                ..Ending::not_run(reason).into()
            };
            return Ok(LoggedRun {
                run,
                log: None,
                seconds: 0.0,
            });
        }

        // A test that runs no command has no log, and leaves that of an earlier run alone.
        let mut log_name = None;
        let mut create_log = || -> Result<Log<'_>> {
            let log = folder.create_log(&format!("test-{}", job.file_stem()))?;
            log_name = Some(log.name.clone());
            Ok(log)
        };
        let start = Instant::now();
        let run = match test.kind() {
            TestKind::Absent(pattern) | TestKind::Present(pattern) => {
                source_test::run(test, pattern, self.tree)?
            }
            TestKind::Cc(file) => cc_test::run(folder, job, file, self.tree, &create_log()?)?,
            TestKind::Run(command) => shell_test::run(folder, job, command, &create_log()?)?,
            TestKind::Suite(_) => suite::run(folder, job, self.tree, &create_log()?)?,
            TestKind::Runner(name) => {
                let command = shell_test::runner_command(folder.setup.host, name, &test.args);
                shell_test::run(folder, job, &command, &create_log()?)?
            }
        };
        Ok(LoggedRun {
            run,
            log: log_name,
            seconds: start.elapsed().as_secs_f64(),
        })
    }
}

/// The reason why the test cannot run here, if there is one.
fn obstacle(test: &Test, setup: &Setup<'_>, build: &BuildReport) -> Option<String> {
    for capability in test.requires.iter() {
        if !setup.host.capabilities.contains(capability) {
            return Some(format!(
                "needs {capability}, which the machine file does not list under `capabilities`"
            ));
        }
    }
    if let Some(name) = &test.runner
        && !setup.host.runners.contains_key(name)
    {
        return Some(format!("the machine file has no runner `{name}`"));
    }

    if !test.suite.is_empty() && setup.suite.is_none() {
        return Some("neither the manifest nor the machine file has a `suite`".to_owned());
    }

    let waits_for_build = names_products(test) || (test.needs_build() && !setup.steps.is_empty());
    if waits_for_build && build.result != Verdict::Passed {
        let verb = if build.result.is_failure() {
            "has"
        } else {
            "is"
        };
        return Some(format!("the build {verb} {}", build.result));
    }
    None
}

/// Whether the test may use what the build steps make.
pub(super) fn uses_build(test: &Test) -> bool {
    test.needs_build() || names_products(test)
}

/// Whether the test's command or flags name the folder of the build's products.
fn names_products(test: &Test) -> bool {
    let mut texts = test.run.iter().chain(test.flags.iter());
    texts.any(|text| text.contains("FIXSTACK_BUILD"))
}
