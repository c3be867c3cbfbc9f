//! How a build step or a test ended.

use std::path::Path;

use crate::model::verdict::Verdict;
use crate::sys::process::{Exit, Finished};
use crate::text::encoding;

/// A message quotes at most this much of the end of a command's output.
const TAIL_LINES: usize = 8;
const TAIL_COLUMNS: usize = 300;

pub struct Ending {
    pub result: Verdict,
    pub reason: Option<String>,
    /// What the commands printed, without colour.
    pub output: String,
}

impl Ending {
    pub fn new(result: Verdict, reason: impl Into<String>) -> Self {
        Self {
            result,
            reason: Some(reason.into()),
            output: String::new(),
        }
    }

    pub fn passed() -> Self {
        Self {
            result: Verdict::Passed,
            reason: None,
            output: String::new(),
        }
    }

    pub fn failed(reason: impl Into<String>) -> Self {
        Self::new(Verdict::Failed, reason)
    }

    pub fn not_run(reason: impl Into<String>) -> Self {
        Self::new(Verdict::NotRun, reason)
    }

    /// Judges a command by its exit. `subject` names it in the reason, as in "the linker".
    pub fn of_command(subject: &str, finished: Finished) -> Self {
        let result = match finished.exit {
            Exit::Code(0) => Verdict::Passed,
            Exit::TimedOut | Exit::Flooded => Verdict::TimedOut,
            Exit::Code(_) | Exit::Signal(_) => Verdict::Failed,
        };
        Self {
            result,
            reason: result
                .is_failure()
                .then(|| format!("{subject} {}", finished.exit)),
            output: encoding::without_colour(&finished.output),
        }
    }

    /// The end of the output of a failure, for a message. Paths in the project start at its `root`.
    pub fn last_lines(&self, root: &Path) -> Vec<String> {
        if !self.result.is_failure() {
            return Vec::new();
        }
        let mut lines: Vec<String> = self
            .output
            .lines()
            .rev()
            .filter(|line| !line.trim().is_empty())
            .take(TAIL_LINES)
            .map(|line| line.replace(&format!("{}/", root.display()), ""))
            .map(|line| line.chars().take(TAIL_COLUMNS).collect())
            .collect();
        lines.reverse();
        lines
    }
}

/// The ending of a build step, with what only some kinds of step can tell.
pub struct StepEnding {
    pub ending: Ending,
    /// The units that a `cc` step had to compile.
    pub compiled: Vec<String>,
    /// The symbols that a `symbols` step found to be used and nowhere defined.
    pub undefined: Vec<String>,
}

impl From<Ending> for StepEnding {
    fn from(ending: Ending) -> Self {
        Self {
            ending,
            compiled: Vec::new(),
            undefined: Vec::new(),
        }
    }
}
