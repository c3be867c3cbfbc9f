//! The words in which results are reported.

use serde::{Deserialize, Serialize};

use super::scalars::display_as_stored;

display_as_stored!(Level, Verdict, Proof, Outcome);

/// How much of the real thing a test exercises, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// The test only reads the tree.
    Source,
    /// The test runs code, on any host.
    Host,
    /// The test needs a capability, such as a GPU.
    Device,
}

/// The result of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    NotRun,
    Passed,
    TimedOut,
    Failed,
}

impl Verdict {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::TimedOut)
    }
}

/// The result of running a fix's tests without the fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    NotRun,
    /// The attempt shows nothing, as when the tree does not build without the fix.
    Unviable,
    PassesWithout,
    /// A test fails on the defect without the fix.
    Proven,
}

/// What stands in the way of a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofGap {
    /// The fix changes nothing but test files.
    OnlyTests,
    /// Later fixes have replaced all of its code.
    Replaced,
    /// Tests went out with the code.
    Inseparable,
    /// Nothing shows that the tests read the fix's code.
    NotReached,
    /// The tests fail only once another fix is out too.
    Covered,
    BuildError,
    /// The framework could not load the case, or set it up.
    NotStarted,
    /// The test needs a name, or parameters, that only the fix has.
    CannotCall,
    NoSuchTest,
    MissingFile,
    ImportError,
    /// The test failed, and its `fails-with` does not match.
    OtherFailure,
}

/// What became of a layer or a fix, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Retired,
    Clean,
    Moved,
    Absorbed,
    /// The user has resolved a conflict so that the fix changes nothing.
    GivenUp,
    Merged,
    Review,
    Blocked,
    Gone,
    Conflict,
}

impl Outcome {
    pub fn needs_a_person(self) -> bool {
        self >= Self::Review
    }

    /// Whether a fix is left with nothing to change.
    pub fn is_emptied(self) -> bool {
        matches!(self, Self::Absorbed | Self::GivenUp)
    }

    /// Whether the change is still applied, with nothing left to decide.
    pub fn is_carried(self) -> bool {
        matches!(self, Self::Clean | Self::Moved | Self::Merged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_shown_as_stored_and_can_be_padded() {
        let stored = serde_json::to_value(Proof::PassesWithout).unwrap();
        assert_eq!(stored, Proof::PassesWithout.to_string());
        assert_eq!(format!("{:9}|", Verdict::NotRun), "not-run  |");
    }
}
