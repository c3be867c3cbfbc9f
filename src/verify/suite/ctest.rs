//! CTest, whose cases are the names that `add_test` gives.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::driver::{Driver, SuiteAnswer, SuiteCall, SuiteReport};
use super::junit::{self, attribute};
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::text::fixed_regex;

static LISTED: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?m)^ *Test +#\d+: (.+)$"));
static BEGUN: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?m)^ *Start +\d+: "));

pub struct Ctest;

impl Driver for Ctest {
    fn usual_commands(&self, _call: &SuiteCall<'_>) -> Result<Vec<String>> {
        Ok(vec![r#"ctest --test-dir "$FIXSTACK_BUILD""#.to_owned()])
    }

    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String> {
        if call.lists {
            return vec!["--show-only".to_owned()];
        }
        let mut arguments = vec![
            "--output-junit".to_owned(),
            call.report.display().to_string(),
        ];
        if !call.wanted.is_empty() {
            let names = call.wanted.iter().map(|name| regex::escape(name)).join("|");
            arguments.extend(["-R".to_owned(), format!("^({names})$")]);
        }
        arguments
    }

    fn read(&self, call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        if call.lists {
            let names = LISTED.captures_iter(&answer.printed);
            return SuiteReport::listing(names.filter_map(|it| Some(it.get(1)?.as_str())));
        }

        let report = junit::read(&answer.written, |node| {
            let mut case = junit::result(node, attribute(node, "name"));
            // The report does not tell a test's own time-out from another failure.
            let is_its_line = |line: &&str| line.contains(&format!(": {} .", case.name));
            let mut lines = answer.printed.lines().filter(is_its_line);
            if case.result.is_failure() && lines.any(|line| line.contains("***Timeout")) {
                case.result = Verdict::TimedOut;
            }
            Some(case)
        });
        let course = answer.course_without_report(BEGUN.is_match(&answer.printed));
        report.unwrap_or(SuiteReport::without_cases(course))
    }

    fn covers(&self, _name: &str, _case: &str) -> bool {
        false
    }
}
