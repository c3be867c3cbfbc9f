//! `node --test`, whose cases are named with their suites, as in `tiles > rounds up`. Its report in TAP
//! is the only one that has the result of a test with subtests.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::sys::process::{self, Exit};
use crate::text::fixed_regex;
use crate::verify::test_run::CaseResult;

const NESTING: &str = " > ";
const INDENT: usize = 4;

static START: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"^( *)# Subtest: (.*)$"));
static END: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^( *)(not )?ok \d+ - .*?( # (?:SKIP|TODO).*)?$"));

pub struct Node;

impl Driver for Node {
    /// It has no listing, so the files of interest are run for one.
    fn usual_commands(&self, call: &SuiteCall<'_>) -> Result<Vec<String>> {
        let arguments: Vec<String> = if call.lists {
            let is_script = |file: &&String| file.ends_with("js") || file.ends_with("ts");
            call.wanted.iter().filter(is_script).cloned().collect()
        } else {
            let names = call
                .wanted
                .iter()
                .flat_map(|name| name.split(NESTING))
                .unique();
            names
                .map(|name| format!("--test-name-pattern=^{}$", regex::escape(name)))
                .collect()
        };
        let arguments = arguments.iter().map(|it| process::quote(it)).join(" ");
        Ok(vec![format!("node --test {arguments}")])
    }

    /// After a file's name, an option would be taken for another file.
    fn arguments(&self, _call: &SuiteCall<'_>) -> Vec<String> {
        Vec::new()
    }

    fn variables(&self, _call: &SuiteCall<'_>) -> Result<Vec<(&'static str, String)>> {
        let own = std::env::var("NODE_OPTIONS").unwrap_or_default();
        Ok(vec![("NODE_OPTIONS", format!("{own} --test-reporter=tap"))])
    }

    fn read(&self, call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let mut report = SuiteReport::without_cases(Course::Finished);
        let mut names: Vec<String> = Vec::new();
        let lines: Vec<&str> = answer.printed.lines().collect();
        for (index, line) in lines.iter().enumerate() {
            if let Some(groups) = START.captures(line) {
                names.truncate(groups[1].len() / INDENT);
                names.push(groups[2].replace("\\#", "#").replace("\\\\", "\\"));
            }
            let Some(groups) = END.captures(line) else {
                continue;
            };
            names.truncate(groups[1].len() / INDENT + 1);
            let details = lines[index + 1..]
                .iter()
                .take_while(|it| it.trim() != "...");
            let details = details.copied().join("\n");

            let result = match (groups.get(2), groups.get(3)) {
                (_, Some(_)) => Verdict::NotRun,
                (Some(_), None) => Verdict::Failed,
                (None, None) => Verdict::Passed,
            };
            // A file that cannot be loaded is reported as a test, with its exit code.
            if details.contains("\n  exitCode: ") {
                report.course = Course::NotStarted;
            } else if !details.contains("type: 'suite'") {
                let error = details.find("error: ").map_or("", |at| &details[at..]);
                let error = error.split("stack: ").next().unwrap_or(error);
                report
                    .cases
                    .push(CaseResult::new(&names.join(NESTING), result, error));
            }
        }

        // Only where the cases were chosen does a hang show whose it is.
        if answer.exit == Exit::TimedOut && call.own_command.is_none() {
            report.course = Course::CutShort;
        } else if !answer.printed.contains("\n# duration_ms") {
            report.course = Course::NotStarted;
        }
        report
    }
}
