//! What one run of a test comes to, whatever its kind.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ending::Ending;
use crate::model::verdict::ProofGap;
use crate::model::verdict::Verdict;
use crate::sys::process::Exit;

/// The exit code with which a test skips itself, by Automake's convention.
pub const SKIPPED: Exit = Exit::Code(77);

/// One case of the suite.
#[derive(Clone, Serialize, Deserialize)]
pub struct CaseResult {
    pub name: String,
    pub result: Verdict,
    /// How many of the report's cases its name stands for.
    #[serde(skip)]
    pub(super) size: usize,
    /// Why it did not start, if it did not.
    #[serde(skip)]
    pub(super) unviable: Option<ProofGap>,
    /// What the framework has of its failure.
    #[serde(skip)]
    pub(super) printed: Arc<str>,
}

impl CaseResult {
    pub(super) fn new(name: &str, result: Verdict, printed: &str) -> Self {
        Self {
            name: name.to_owned(),
            result,
            size: 1,
            unviable: None,
            printed: printed.into(),
        }
    }

    /// Such as "`a` has failed".
    pub(super) fn reason(&self) -> String {
        let happening = match (self.result, self.unviable) {
            (Verdict::Passed, _) => "has passed",
            (Verdict::NotRun, Some(ProofGap::NoSuchTest)) => "is not in the suite's report",
            (Verdict::NotRun, _) => "was skipped, or is expected to fail",
            (_, Some(_)) => "could not be started",
            (Verdict::Failed, None) => "has failed",
            (Verdict::TimedOut, None) => "did not end in time",
        };
        format!("`{}` {happening}", self.name)
    }
}

pub struct TestRun {
    pub ending: Ending,
    /// Why the test did not start, if that is certain.
    pub unviable: Option<ProofGap>,
    /// What became of each case that a test of the suite names.
    pub cases: Vec<CaseResult>,
}

impl TestRun {
    pub fn unviable(gap: ProofGap, ending: Ending) -> Self {
        Self {
            unviable: Some(gap),
            ..ending.into()
        }
    }
}

impl From<Ending> for TestRun {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            unviable: None,
            cases: Vec::new(),
        }
    }
}
