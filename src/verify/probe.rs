//! Builds one tree after another in a folder of their own, and asks a command about each.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::build::BuildReport;
use super::build_folder::BuildFolder;
use super::build_state::FullBuild;
use super::ending::Ending;
use super::log::NOT_FOUND;
use super::scratch::Scratch;
use super::setup::{Setup, Trust};
use super::shell_test::{self, NOT_EXECUTABLE};
use super::tally;
use super::test_run::SKIPPED;
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::sys::fs::{self, Stat};
use crate::sys::lock::FileLock;
use crate::sys::process::Exit;
use crate::tree::Tree;

const FOLDER: &str = "bisect";

/// The exit code with which a script tells `git bisect run` to skip a commit.
const SKIPPED_FOR_GIT: Exit = Exit::Code(125);
/// A shell exits with this plus the number of the signal that ended its last command.
const SIGNAL_BASE: i32 = 128;
const LAST_SIGNAL: i32 = 64;

/// A shell command that says whether a tree is good.
pub struct ProbeCommand<'a> {
    pub script: &'a str,
    pub timeout_seconds: f64,
}

/// What came of building a tree and running the command on it.
#[derive(Clone)]
pub struct Probe {
    pub result: ProbeResult,
    /// The reason for any result but a pass.
    pub reason: Option<String>,
    /// The log that shows the result, from the project's root.
    pub log: Option<String>,
    /// The end of the output of a failure.
    pub output: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ProbeResult {
    Passed,
    Failed,
    /// The command has said that it cannot judge this tree.
    Declined,
    BuildFailed,
    /// A build step could not run, as when its compiler is missing.
    BuildNotRun,
    NotFound,
    Killed,
    TimedOut,
}

/// The scratch folder of a bisection. It has a lock of its own, so the project stays free.
pub struct ProbeFolder<'a> {
    scratch: Scratch<'a>,
    path: PathBuf,
    _lock: FileLock,
}

impl<'a> ProbeFolder<'a> {
    /// Takes the folder, with what an earlier search has built there and without its logs.
    pub fn open(setup: &'a Setup<'a>, work: &'a Path) -> Result<Self> {
        let path = work.join(FOLDER);
        let probes = Self {
            _lock: FileLock::acquire(&path.join("lock"), Duration::ZERO, setup.progress)?,
            scratch: Scratch::named(FOLDER, setup, work),
            path,
        };
        fs::remove(&probes.logs())?;

        // A compiler that was killed leaves half an object, which looks newer than its source.
        if probes.unfinished_mark().exists() {
            probes.scratch.clean()?;
        }
        Ok(probes)
    }

    pub fn logs(&self) -> PathBuf {
        self.path.join("logs")
    }

    /// Writes what differs of a tree, builds it, and runs the command. `label` starts the names of
    /// the logs.
    pub fn probe(&self, label: &str, tree: &Tree, command: &ProbeCommand<'_>) -> Result<Probe> {
        let folder = self.scratch.folder.labelled(label);
        if folder.setup.trust == Trust::Nothing {
            self.scratch.start_over(&FullBuild::Fresh)?;
        } else if let Some(cause) = folder.full_build() {
            self.scratch.start_over(&cause)?;
        }
        let worktree = self.scratch.check_out(tree)?;

        fs::write(&self.unfinished_mark(), b"")?;
        let build = folder.build(tree)?;
        let built = worktree.untracked()?;
        let probe = match Probe::of_build(&build) {
            Some(unbuilt) => unbuilt,
            None => run(&folder, command)?,
        };

        // A log or a lock file from a bad tree could make a good one fail.
        worktree.remove_leftovers(&built)?;
        self.outwait_products()?;
        fs::remove(&self.unfinished_mark())?;
        Ok(probe)
    }

    /// Waits for the file system's clock to tick. To `make`, a source that is written in the same
    /// tick as its product has not changed.
    fn outwait_products(&self) -> Result<()> {
        let mark = self.unfinished_mark();
        fs::write(&mark, b"")?;

        // The limit is for a file server whose clock is ahead of ours.
        const PAUSE: Duration = Duration::from_millis(10);
        const MOST_PAUSES: usize = 250;
        for _ in 0..MOST_PAUSES {
            if Stat::of(&mark).is_none_or(|stat| stat.was_settled_at(SystemTime::now())) {
                break;
            }
            std::thread::sleep(PAUSE);
        }
        Ok(())
    }

    /// A file that exists while a build or the command is running.
    fn unfinished_mark(&self) -> PathBuf {
        self.path.join("unfinished")
    }
}

fn run(folder: &BuildFolder<'_>, command: &ProbeCommand<'_>) -> Result<Probe> {
    let log = folder.create_log("run")?;
    let script = shell_test::script(folder, command.script, command.timeout_seconds);
    let finished = script.run(folder, &log)?;
    let exit = match finished.exit {
        Exit::Code(code) if (1..=LAST_SIGNAL).contains(&(code - SIGNAL_BASE)) => {
            Exit::Signal(code - SIGNAL_BASE)
        }
        exit => exit,
    };
    let ending = Ending::of_command("the command", finished);
    let result = match exit {
        Exit::Code(0) if tally::passed(&ending.output) == Some(0) => ProbeResult::Declined,
        Exit::Code(0) => ProbeResult::Passed,
        SKIPPED | SKIPPED_FOR_GIT => ProbeResult::Declined,
        NOT_FOUND | NOT_EXECUTABLE => ProbeResult::NotFound,
        Exit::Code(_) => ProbeResult::Failed,
        Exit::Signal(_) => ProbeResult::Killed,
        Exit::TimedOut | Exit::Flooded => ProbeResult::TimedOut,
    };

    let reason = match result {
        ProbeResult::Passed => None,
        ProbeResult::Declined if exit == Exit::Code(0) => {
            Some("the command found no test, or none of them passed".to_owned())
        }
        ProbeResult::NotFound => Some("the command was not found, or cannot be run".to_owned()),
        _ => Some(format!("the command {exit}")),
    };
    Ok(Probe {
        result,
        reason,
        output: ending.last_lines(folder.setup.root),
        log: Some(log.name),
    })
}

impl Probe {
    /// The probe that ends with this build, unless the command can run after it.
    fn of_build(build: &BuildReport) -> Option<Self> {
        let mut steps = build.steps.iter();
        let step = steps.find(|step| step.result == build.result)?;
        let (result, ending) = match build.result {
            Verdict::Passed => return None,
            Verdict::NotRun => (ProbeResult::BuildNotRun, "cannot run"),
            Verdict::Failed | Verdict::TimedOut => (ProbeResult::BuildFailed, "fails"),
        };

        let reason = build.reason.as_deref().unwrap_or_default();
        Some(Self {
            result,
            reason: Some(format!("the build {ending} at {reason}")),
            log: Some(step.log.clone()),
            output: step.output.clone(),
        })
    }
}
