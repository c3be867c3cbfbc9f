//! `go test -json`, whose cases are named as in `TestTiles` and `TestTiles/partial`, or in full as
//! `example.org/tiles::TestTiles`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::verify::test_run::CaseResult;

pub struct Go;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct GoEvent {
    action: String,
    package: String,
    test: String,
    output: String,
}

impl GoEvent {
    fn case(&self, name: &str, result: Verdict, printed: &str) -> (String, CaseResult) {
        (
            format!("{}::{name}", self.package),
            CaseResult::new(name, result, printed),
        )
    }
}

impl Driver for Go {
    fn usual_commands(&self, _call: &SuiteCall<'_>) -> Result<Vec<String>> {
        Ok(vec!["go test ./...".to_owned()])
    }

    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String> {
        let mut arguments = vec!["-json".to_owned(), "-count=1".to_owned()];
        if call.lists {
            arguments.push("-list=^(Test|Example|Fuzz)".to_owned());
        } else if !call.wanted.is_empty() {
            let names = call
                .wanted
                .iter()
                .map(|it| it.split_once("::").map_or(&**it, |it| it.1));
            let functions = names.filter_map(|name| name.split('/').next());
            let functions = functions.unique().map(regex::escape).join("|");
            arguments.push(format!("-run=^({functions})$"));
        }
        arguments
    }

    fn read(&self, call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let lines = answer.printed.lines();
        let events: Vec<GoEvent> = lines
            .filter_map(|it| serde_json::from_str(it).ok())
            .collect();
        if call.lists && !events.is_empty() {
            let names = events.iter().map(|event| (event, event.output.trim_end()));
            let names = names.filter(|(_, it)| !it.is_empty() && !it.contains(char::is_whitespace));
            let cases = names.map(|(event, name)| event.case(name, Verdict::NotRun, ""));
            return SuiteReport::with_full_names(cases.collect(), Course::Finished, true);
        }

        let mut cases = Vec::new();
        let mut running: BTreeMap<(&str, &str), String> = BTreeMap::new();
        // A case's failure may be printed by its subtests.
        let mut of_subtests: BTreeMap<(&str, &str), String> = BTreeMap::new();
        for event in events.iter().filter(|event| !event.test.is_empty()) {
            let key = (event.package.as_str(), event.test.as_str());
            let result = match event.action.as_str() {
                "pass" => Verdict::Passed,
                "fail" => Verdict::Failed,
                "skip" => Verdict::NotRun,
                _ => {
                    *running.entry(key).or_default() += &event.output;
                    continue;
                }
            };
            let mut printed = running.remove(&key).unwrap_or_default();
            printed += &of_subtests.remove(&key).unwrap_or_default();
            if let Some((parent, _)) = event.test.rsplit_once('/').filter(|_| result.is_failure()) {
                *of_subtests.entry((key.0, parent)).or_default() += &printed;
            }
            cases.push(event.case(&event.test, result, &printed));
        }

        let has_panicked = events
            .iter()
            .any(|event| event.output.starts_with("panic: "));
        let course = if !running.is_empty() || (has_panicked && !cases.is_empty()) {
            Course::CutShort
        } else if cases.is_empty() || answer.printed.contains(" failed]") {
            answer.course_without_report(false)
        } else {
            Course::Finished
        };
        SuiteReport::with_full_names(cases, course, false)
    }

    fn compiles(&self) -> bool {
        true
    }
}
