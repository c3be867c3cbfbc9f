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
}

impl TestJob<'_> {
    /// The name that the test's log and products go by.
    pub(super) fn file_stem(&self) -> String {
        let name = slug(&self.test.name);
        format!("{:04}-{}-{name}", self.fix, self.index + 1)
    }

    pub(super) fn timeout_seconds(&self) -> f64 {
        self.test.timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)
    }

    /// Whether no other test may run meanwhile. A device, or the host project's own build, serves
    /// one test at a time.
    pub(super) fn runs_alone(&self) -> bool {
        self.test.exclusive || self.test.runner.is_some() || !self.test.requires.is_empty()
    }
}
