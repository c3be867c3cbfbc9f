//! GoogleTest, whose cases are named as in `Tiles.RoundsUp`.

use itertools::Itertools;

use super::driver::{Driver, SuiteAnswer, SuiteCall, SuiteReport};
use super::junit::{self, attribute};
use super::programs;
use crate::diagnostic::Result;

pub struct Gtest;

impl Driver for Gtest {
    fn usual_commands(&self, call: &SuiteCall<'_>) -> Result<Vec<String>> {
        // The second is for a program that has GoogleTest as a shared library.
        programs::with_any(call, &["gtest_", "_ZN7testing4Test"])
    }

    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String> {
        let mut arguments = vec![format!("--gtest_output=xml:{}", call.report.display())];
        if call.lists {
            arguments.push("--gtest_list_tests".to_owned());
        } else if !call.wanted.is_empty() {
            let mut patterns = call.wanted.iter().map(|it| format!("{it}:{it}.*:{it}/*"));
            arguments.push(format!("--gtest_filter={}", patterns.join(":")));
        }
        arguments
    }

    fn read(&self, _call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let report = junit::read(&answer.written, |node| {
            let suite = attribute(node.parent()?, "name");
            Some(junit::result(
                node,
                &format!("{suite}.{}", attribute(node, "name")),
            ))
        });
        let course = answer.course_without_report(answer.printed.contains("[ RUN      ] "));
        report.unwrap_or(SuiteReport::without_cases(course))
    }
}
