//! A test of a fix, as it is handed to the runner.

use crate::model::FixId;
use crate::model::record::slug;
use crate::model::test::Test;
use crate::tree::Digest;

const DEFAULT_TIMEOUT_SECONDS: f64 = 600.0;

#[derive(Clone)]
pub struct TestJob<'a> {
    pub fix: FixId,
    /// The test's place in the record, from 0.
    pub index: usize,
    pub test: &'a Test,
    /// A digest of the test and its files.
    pub digest: Digest,
    /// The cases of the suite to run. With none, it runs them all.
    pub(super) cases: Vec<String>,
    pub(super) mode: JobMode,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum JobMode {
    Run,
    /// The test is taken to hang after this many seconds, unless it has a time-out of its own.
    RunWithin(f64),
    /// The suite only names its cases. The job's `cases` are the test files that are of interest.
    List,
}

impl<'a> TestJob<'a> {
    pub fn new(fix: FixId, index: usize, test: &'a Test, digest: Digest) -> Self {
        Self {
            fix,
            index,
            test,
            digest,
            cases: test.suite.to_vec(),
            mode: JobMode::Run,
        }
    }

    /// The same job for only these cases, if it is one of the suite.
    pub(super) fn of_cases(&self, cases: impl IntoIterator<Item = String>) -> Self {
        let mut job = self.clone();
        if !self.test.suite.is_empty() {
            job.cases = cases.into_iter().collect();
        }
        job
    }

    /// The name that the test's log and products go by.
    pub(super) fn file_stem(&self) -> String {
        let name = slug(&self.test.name);
        format!("{:04}-{}-{name}", self.fix, self.index + 1)
    }

    pub(super) fn timeout_seconds(&self) -> f64 {
        match self.mode {
            JobMode::RunWithin(seconds) => self.test.timeout.unwrap_or(seconds),
            JobMode::Run | JobMode::List => self.longest_seconds(),
        }
    }

    /// The time-out for what may have to compile first.
    pub(super) fn longest_seconds(&self) -> f64 {
        self.test.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)
    }

    /// Whether no other test may run meanwhile. A device, a suite, or the host project's own build, serves
    /// one test at a time.
    pub(super) fn runs_alone(&self) -> bool {
        let test = self.test;
        test.exclusive
            || test.runner.is_some()
            || !test.requires.is_empty()
            || !test.suite.is_empty()
    }
}
