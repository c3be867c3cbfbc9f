//! Runs a `cc` test's program once for each case, and compares what it does with what is expected.

use std::path::Path;
use std::time::Duration;

use super::build_folder::BuildFolder;
use super::ending::Ending;
use super::log::Log;
use super::tally;
use super::test_job::TestJob;
use super::test_run::SKIPPED;
use crate::diagnostic::{Result, count};
use crate::model::test::Case;
use crate::model::verdict::Verdict;
use crate::sys::fs;
use crate::sys::process::{self, Exit, Finished, Streams};
use crate::text::encoding;

/// The most characters of an output that a reason quotes.
const QUOTED_CHARACTERS: usize = 200;

/// Runs every case, and returns the ending of the first of the worst, with the output of all those.
pub fn run(
    folder: &BuildFolder<'_>,
    job: &TestJob<'_>,
    program: &Path,
    log: &Log<'_>,
) -> Result<Ending> {
    let timeout = Duration::from_secs_f64(job.timeout_seconds());
    let run_case = |case: &Case, label: &str| -> Result<Ending> {
        let finished = execute(folder, program, case, timeout)?;
        let stdout = encoding::lossy(&finished.output);
        let stderr = encoding::lossy(&finished.errors);
        log.line(&format!("{label} {}\n{stdout}{stderr}", finished.exit))?;
        Ok(judge(case, label, finished))
    };
    if job.test.cases.is_empty() {
        return run_case(&Case::default(), "the program");
    }

    let mut worst = Ending::passed();
    let mut failures = 0;
    for (number, case) in (1..).zip(&job.test.cases) {
        let label = match &case.name {
            Some(name) => format!("case {name}"),
            None => format!("case {number}"),
        };
        let ending = run_case(case, &label)?;
        if ending.result.is_failure() {
            failures += 1;
        }
        if severity(ending.result) > severity(worst.result) {
            worst = ending;
        } else if ending.result == worst.result {
            worst.output += &ending.output;
        }
    }

    if failures > 1
        && let Some(reason) = &mut worst.reason
    {
        *reason += &format!(" ({} failed)", count(failures, "case"));
    }
    Ok(worst)
}

/// The rank of a case's result. A test of which a case was skipped has not passed.
fn severity(result: Verdict) -> u8 {
    match result {
        Verdict::Passed => 0,
        Verdict::NotRun => 1,
        Verdict::TimedOut => 2,
        Verdict::Failed => 3,
    }
}

fn execute(
    folder: &BuildFolder<'_>,
    program: &Path,
    case: &Case,
    timeout: Duration,
) -> Result<Finished> {
    let mut command = folder.command(program);
    command.args(case.args.iter());
    for (name, value) in &case.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    process::run(command, Some(timeout), &Streams::Apart)
        .map_err(|error| fs::failed("run", program, &error))
}

fn judge(case: &Case, label: &str, finished: Finished) -> Ending {
    let output = encoding::without_colour(&[&finished.output[..], &finished.errors].concat());
    let ending = match finished.exit {
        Exit::Code(code) if code == case.exit => {
            let on_stdout = difference("stdout", &finished.output, case.stdout.as_deref());
            let on_stderr = difference("stderr", &finished.errors, case.stderr.as_deref());
            match on_stdout.or(on_stderr) {
                Some(difference) => Ending::failed(format!("{label} {difference}")),
                None if tally::passed(&output) == Some(0) => {
                    Ending::not_run(format!("{label} found no test, or none of them passed"))
                }
                None => Ending::passed(),
            }
        }
        Exit::Code(0) => Ending::failed(format!("{label} exited with 0, expected {}", case.exit)),
        SKIPPED => Ending::not_run(format!("{label} skipped itself")),
        exit @ (Exit::TimedOut | Exit::Flooded) => {
            Ending::new(Verdict::TimedOut, format!("{label} {exit}"))
        }
        exit => Ending::failed(format!("{label} {exit}")),
    };
    Ending { output, ..ending }
}

/// Says how a stream differs from what is expected of it, but for white space at its end.
fn difference(stream: &str, printed: &[u8], expected: Option<&str>) -> Option<String> {
    let expected = expected?.trim_end();
    let printed = encoding::lossy(printed);
    let printed = printed.trim_end();
    if printed == expected {
        return None;
    }

    let printed: String = printed.chars().take(QUOTED_CHARACTERS).collect();
    let expected: String = expected.chars().take(QUOTED_CHARACTERS).collect();
    Some(format!(
        "printed {printed:?} on {stream}, expected {expected:?}"
    ))
}
