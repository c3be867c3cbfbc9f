//! `cargo test`, whose cases are named as in `tiles::tests::partial`, or in full as
//! `tests/grid.rs::partial`. What it prints is the only report that a stable toolchain has.

use std::sync::LazyLock;

use itertools::Itertools;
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
            let names = call
                .wanted
                .iter()
                .map(|it| it.split_once(".rs::").map_or(&**it, |it| it.1));
            let has_examples = names.clone().any(|name| name.contains(".rs"));
            arguments.extend((!has_examples).then_some("--exact"));
            arguments.extend(names.filter_map(|name| name.rsplit(' ').next()));
        }
        arguments.into_iter().map(str::to_owned).collect()
    }

    fn read(&self, call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let printed = &answer.printed;
        let mut cases = Vec::new();
        for of_program in printed.split("  Running ") {
            let heading = of_program.trim_start_matches("unittests ");
            let file = heading.split(' ').next().unwrap_or_default();
            let of_file = cases_in(of_program).into_iter();
            cases.extend(of_file.map(|case| (format!("{file}::{}", case.name), case)));
        }
        if call.lists && !cases.is_empty() {
            // The examples of one item have one name, and no program.
            let cases = cases.into_iter().unique_by(|(name, _)| name.clone());
            return SuiteReport::with_full_names(cases.collect(), Course::Finished, true);
        }

        let begun = START.find_iter(printed).count();
        let course = if begun > 0 && begun <= printed.matches("\ntest result: ").count() {
            Course::Finished
        } else {
            answer.course_without_report(begun > 0)
        };
        SuiteReport::with_full_names(cases, course, false)
    }

    fn compiles(&self) -> bool {
        true
    }

    fn covers(&self, _name: &str, _case: &str) -> bool {
        false
    }
}

/// The cases that one program has listed, or run.
fn cases_in(printed: &str) -> Vec<CaseResult> {
    let case = |name: &str, result, failure| {
        CaseResult::new(&LINE_NUMBER.replace(name, ""), result, failure)
    };
    let listed = printed
        .lines()
        .filter_map(|line| line.strip_suffix(": test"));
    let listed = listed.map(|name| case(name, Verdict::NotRun, ""));

    let run = RESULT
        .captures_iter(printed)
        .map(|groups| match &groups[2] {
            "ok" => case(&groups[1], Verdict::Passed, ""),
            "FAILED" => case(&groups[1], Verdict::Failed, failure_of(&groups[1], printed)),
            _ => case(&groups[1], Verdict::NotRun, ""),
        });
    listed.chain(run).collect()
}

/// What a case has printed, which stands under its name once all have run.
fn failure_of<'a>(case: &str, printed: &'a str) -> &'a str {
    let Some((_, rest)) = printed.split_once(&format!("---- {case} stdout ----\n")) else {
        return "";
    };
    let ends = ["\n---- ", "\nfailures:\n"].map(|end| rest.find(end).unwrap_or(rest.len()));
    &rest[..ends[0].min(ends[1])]
}
