//! Tests that are a shell command: their own (`run`) or one of the host file's (`runner`).

use std::process::Command;

use itertools::Itertools;

use super::build_folder::BuildFolder;
use super::ending::Ending;
use super::log::{Log, Logging, NOT_FOUND};
use super::tally;
use super::test_job::TestJob;
use super::test_run::{SKIPPED, TestRun};
use crate::diagnostic::Result;
use crate::model::host::Host;
use crate::model::verdict::ProofGap;
use crate::sys::process::{self, Exit};

/// The shell's exit code for a program that cannot be executed.
pub const NOT_EXECUTABLE: Exit = Exit::Code(126);

pub fn run(
    folder: &BuildFolder<'_>,
    job: &TestJob<'_>,
    command: &str,
    log: &Log<'_>,
) -> Result<TestRun> {
    let shell = self::command(folder, command);
    let finished = log.run(shell, Some(job.timeout_seconds()), Logging::Live)?;

    let exit = finished.exit;
    let ending = Ending::of_command("the command", finished);
    Ok(match exit {
        SKIPPED => Ending::not_run("the command skipped itself").into(),
        NOT_FOUND if job.test.runner.is_some() => {
            Ending::not_run("the runner's command was not found").into()
        }
        NOT_FOUND | NOT_EXECUTABLE if job.test.fails_with.is_none() => {
            TestRun::unviable(ProofGap::MissingFile, ending)
        }
        Exit::Code(0) if tally::passed(&ending.output) == Some(0) => {
            let not_run = Ending::not_run("the command found no test, or skipped them all");
            let output = ending.output;
            TestRun::unviable(ProofGap::NoSuchTest, Ending { output, ..not_run })
        }
        _ => ending.into(),
    })
}

/// A shell that runs `script` in the tree, with the variables that a test has.
pub fn command(folder: &BuildFolder<'_>, script: &str) -> Command {
    let mut shell = folder.shell(script);
    // CTest hides what a test prints, and that is what tells a defect from a missing file.
    shell.env("CTEST_OUTPUT_ON_FAILURE", "1");
    // So does Automake. Other builds take this variable for a wish to see every command.
    if folder.tree().join("Makefile.am").exists() {
        shell.env("VERBOSE", "1");
    }
    // Python takes cached bytecode for current if the source kept its size within one second.
    shell.env("PYTHONDONTWRITEBYTECODE", "1");
    shell
}

/// The command of the host file's runner `name`, with a test's arguments.
pub fn runner_command(host: &Host, name: &str, arguments: &[String]) -> String {
    let runner = host
        .runners
        .get(name)
        .map(|text| text.trim_end().to_owned());
    let arguments = arguments.iter().map(|argument| process::quote(argument));
    runner.into_iter().chain(arguments).join(" ")
}
