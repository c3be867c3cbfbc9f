//! Tests that are a shell command: their own (`run`) or one of the machine file's (`runner`).

use itertools::Itertools;

use super::build_folder::BuildFolder;
use super::ending::Ending;
use super::log::{Log, NOT_FOUND};
use super::shell::Script;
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
    let finished = script(folder, command, job.timeout_seconds()).run(folder, log)?;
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
            let not_run = Ending::not_run("the command found no test, or none of them passed");
            let output = ending.output;
            TestRun::unviable(ProofGap::NoSuchTest, Ending { output, ..not_run })
        }
        _ => ending.into(),
    })
}

/// A script with the variables that a test has.
pub fn script<'a>(folder: &BuildFolder<'_>, text: &'a str, timeout_seconds: f64) -> Script<'a> {
    let mut switches = vec![
        // CTest hides what a test prints, and that is what tells a defect from a missing file.
        "CTEST_OUTPUT_ON_FAILURE",
        // Python takes cached bytecode for current if the source kept its size within one second.
        "PYTHONDONTWRITEBYTECODE",
    ];
    // Automake hides it too. Other builds take this variable for a wish to see every command.
    if folder.tree().join("Makefile.am").exists() {
        switches.push("VERBOSE");
    }
    Script {
        text,
        timeout_seconds: Some(timeout_seconds),
        variables: switches
            .into_iter()
            .map(|name| (name, "1".to_owned()))
            .collect(),
    }
}

/// The command of the machine file's runner `name`, with a test's arguments.
pub fn runner_command(host: &Host, name: &str, arguments: &[String]) -> String {
    let runner = host
        .runners
        .get(name)
        .map(|text| text.trim_end().to_owned());
    let arguments = arguments.iter().map(|argument| process::quote(argument));
    runner.into_iter().chain(arguments).join(" ")
}
