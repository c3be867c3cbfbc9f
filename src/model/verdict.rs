//! The words in which results are reported.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::scalars;

/// How much of the real thing a test exercises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Source,
    Host,
    Device,
}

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    NotRun,
    Unviable,
    PassesWithout,
    Proven,
}

/// What became of a layer or a fix, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Retired,
    Clean,
    Moved,
    Absorbed,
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

    pub fn is_carried(self) -> bool {
        matches!(self, Self::Clean | Self::Moved | Self::Merged)
    }
}

macro_rules! display_as_word {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&scalars::word(self))
            }
        }
    )*};
}

display_as_word!(Level, Verdict, Proof, Outcome, super::upstream::Status);
