//! `cargo test`, whose cases are named as in `tiles::tests::partial`. What it prints is the only report
//! that a stable toolchain has.

use std::sync::LazyLock;

use regex::Regex;

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::text::fixed_regex;
use crate::verify::test_run::CaseResult;

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(
        r"(?m)^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)",
    )
});

/// The line of an example in the documentation, which moves with every change above it.
static LINE_NUMBER: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?: -)? \(line \d+\)$"));

static START: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"(?m)^running \d+ tests?$"));

pub struct Cargo;

impl Driver for Cargo {
    fn usual_commands(&self, _call: &SuiteCall<'_>) -> Result<Vec<String>> {
        Ok(vec!["cargo test --workspace".to_owned()])
    }

    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String> {
        let own = call.own_command.unwrap_or_default();
        let has = |word: &str| own.split_whitespace().any(|it| it == word);
        let mut arguments = Vec::new();
        if !has("--") {
            arguments.extend((!has("--no-fail-fast")).then_some("--no-fail-fast"));
            arguments.push("--");
        }
        arguments.push("--format=pretty");

        if call.lists {
            arguments.push("--list");
        } else {
            // An example is named by its file, its item and its line.
            let has_examples = call.wanted.iter().any(|name| name.contains(".rs"));
            arguments.extend((!has_examples).then_some("--exact"));
            arguments.extend(call.wanted.iter().filter_map(|it| it.rsplit(' ').next()));
        }
        arguments.into_iter().map(str::to_owned).collect()
    }

    fn read(&self, call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let printed = &answer.printed;
        let name = |full: &str| LINE_NUMBER.replace(full, "").into_owned();
        if call.lists && printed.contains(": test\n") {
            let names = printed
                .lines()
                .filter_map(|line| line.strip_suffix(": test"));
            let names: Vec<String> = names.map(name).collect();
            return SuiteReport::listing(names.iter().map(String::as_str));
        }

        let cases = RESULT.captures_iter(printed).map(|groups| {
            let (result, failure) = match &groups[2] {
                "ok" => (Verdict::Passed, ""),
                "FAILED" => (Verdict::Failed, failure_of(&groups[1], printed)),
                _ => (Verdict::NotRun, ""),
            };
            CaseResult::new(&name(&groups[1]), result, failure)
        });
        let begun = START.find_iter(printed).count();
        let course = if begun > 0 && begun <= printed.matches("\ntest result: ").count() {
            Course::Finished
        } else {
            answer.course_without_report(begun > 0)
        };
        SuiteReport {
            cases: cases.collect(),
            course,
        }
    }

    fn compiles(&self) -> bool {
        true
    }

    fn covers(&self, _name: &str, _case: &str) -> bool {
        false
    }
}

/// What a case has printed, which stands under its name once all have run.
fn failure_of<'a>(case: &str, printed: &'a str) -> &'a str {
    let Some((_, rest)) = printed.split_once(&format!("---- {case} stdout ----\n")) else {
        return "";
    };
    let ends = ["\n---- ", "\nfailures:\n"].map(|end| rest.find(end).unwrap_or(rest.len()));
    &rest[..ends[0].min(ends[1])]
}
