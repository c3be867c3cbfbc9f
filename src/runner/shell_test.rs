//! Tests that are a shell command: their own (`run`) or one of the host file's (`runner`).

use std::path::Path;

use itertools::Itertools;

use super::build_folder::BuildFolder;
use super::ending::Ending;
use super::errors;
use super::log::{Log, Logging, NOT_FOUND};
use super::test_job::TestJob;
use super::test_run::{SKIPPED, TestRun};
use crate::diagnostic::Result;
use crate::model::host::Host;
use crate::sys::process::{self, Exit};

/// The shell's exit code for a program that cannot be executed.
const NOT_EXECUTABLE: Exit = Exit::Code(126);

const INTERPRETERS: [&str; 7] = ["sh", "bash", "python", "python3", "perl", "ruby", "node"];

pub fn run(
    folder: &BuildFolder<'_>,
    job: &TestJob<'_>,
    command: &str,
    log: &Log,
) -> Result<TestRun> {
    let timeout = Some(job.timeout_seconds());
    let finished = log.run(folder.shell(command), timeout, Logging::Live)?;

    let is_unviable = match finished.exit {
        SKIPPED => return Ok(Ending::not_run("the command skipped itself").into()),
        NOT_FOUND if job.test.runner.is_some() => {
            return Ok(Ending::not_run("the runner's command was not found").into());
        }
        Exit::Code(0) => false,
        NOT_FOUND | NOT_EXECUTABLE => true,
        _ => lacks_script(command, &folder.tree()) || errors::shows_build_failure(&finished.output),
    };
    Ok(TestRun {
        is_unviable,
        ..Ending::of_command("the command", finished).into()
    })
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

/// Whether the command hands an interpreter a script that the tree does not have.
fn lacks_script(command: &str, tree: &Path) -> bool {
    let Some((program, script)) = command.split_whitespace().next_tuple() else {
        return false;
    };
    let is_relative_path = script.starts_with(|c: char| c.is_alphanumeric() || c == '.');
    INTERPRETERS.contains(&program) && is_relative_path && !tree.join(script).exists()
}
