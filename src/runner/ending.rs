//! How a build step or a test ended.

use crate::model::verdict::Verdict;
use crate::sys::process::{Exit, Finished};
use crate::text::encoding;

/// A message quotes at most this much of the end of a command's output.
const TAIL_BYTES: usize = 4000;
const TAIL_LINES: usize = 8;
const TAIL_COLUMNS: usize = 300;

pub struct Ending {
    pub result: Verdict,
    pub reason: Option<String>,
    /// The output of the commands that did not pass.
    pub output: Vec<u8>,
}

impl Ending {
    pub fn new(result: Verdict, reason: impl Into<String>) -> Self {
        Self {
            result,
            reason: Some(reason.into()),
            output: Vec::new(),
        }
    }

    pub fn passed() -> Self {
        Self {
            result: Verdict::Passed,
            reason: None,
            output: Vec::new(),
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
            Exit::Code(0) => return Self::passed(),
            Exit::TimedOut | Exit::Flooded => Verdict::TimedOut,
            Exit::Code(_) | Exit::Signal(_) => Verdict::Failed,
        };
        Self {
            result,
            reason: Some(format!("{subject} {}", finished.exit)),
            output: finished.output,
        }
    }

    /// The end of the output, for a message.
    pub fn last_lines(&self) -> Vec<String> {
        let start = self.output.len().saturating_sub(TAIL_BYTES);
        let mut lines: Vec<String> = encoding::lossy(&self.output[start..])
            .lines()
            .rev()
            .filter(|line| !line.trim().is_empty())
            .take(TAIL_LINES)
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
