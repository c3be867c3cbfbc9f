//! doctest for C++, whose cases have the names that `TEST_CASE` gives. Its own XML is read, since its
//! JUnit report does not tell an expected failure.

use itertools::Itertools;
use roxmltree::{Document, Node};

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use super::junit::{attribute, well_formed};
use super::programs;
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::verify::test_run::CaseResult;

pub struct Doctest;

impl Driver for Doctest {
    fn usual_commands(&self, call: &SuiteCall<'_>) -> Result<Vec<String>> {
        programs::with_any(call, &["[doctest] "])
    }

    fn arguments(&self, call: &SuiteCall<'_>) -> Vec<String> {
        let out = format!("--out={}", call.report.display());
        let mut arguments = vec!["--reporters=xml".to_owned(), out];
        if call.lists {
            arguments.push("--list-test-cases".to_owned());
        } else if !call.wanted.is_empty() {
            // The wildcard stands for the signs that part and escape the names.
            let mut names = call.wanted.iter().map(|it| it.replace([',', '\\'], "?"));
            arguments.push("--case-sensitive".to_owned());
            arguments.push(format!("--test-case={}", names.join(",")));
        }
        arguments
    }

    fn read(&self, _call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let xml = well_formed(&answer.written);
        let Ok(document) = Document::parse(&xml) else {
            let has_begun = xml.contains("<TestCase ");
            return SuiteReport::without_cases(answer.course_without_report(has_begun));
        };

        let cases = document
            .descendants()
            .filter(|it| it.has_tag_name("TestCase"));
        let has_crashed = document.descendants().any(|it| is_set(it, "crash"));
        SuiteReport {
            cases: cases.map(result).collect(),
            course: if has_crashed {
                Course::CutShort
            } else {
                Course::Finished
            },
        }
    }

    fn covers(&self, _name: &str, _case: &str) -> bool {
        false
    }
}

fn is_set(node: Node<'_, '_>, name: &str) -> bool {
    attribute(node, name) == "true"
}

fn verdict(case: Node<'_, '_>, totals: Node<'_, '_>) -> Verdict {
    let has_failures = attribute(totals, "failures") != "0"
        || case.descendants().any(|it| it.has_tag_name("Exception"));
    let expects_failures = is_set(case, "should_fail")
        || is_set(case, "may_fail")
        || totals.has_attribute("expected_failures");

    // Only from 2.4.7 on does doctest give its own verdict.
    if attribute(totals, "test_case_success") == "false" || (has_failures && !expects_failures) {
        Verdict::Failed
    } else if has_failures || is_set(case, "should_fail") {
        Verdict::NotRun
    } else {
        Verdict::Passed
    }
}

fn result(case: Node<'_, '_>) -> CaseResult {
    let totals = case
        .children()
        .find(|it| it.has_tag_name("OverallResultsAsserts"));
    let result = totals.map_or(Verdict::NotRun, |totals| verdict(case, totals));

    let is_failure = |node: &Node<'_, '_>| {
        attribute(*node, "success") == "false"
            || node.has_tag_name("Exception")
            || node.has_tag_name("Message")
    };
    let mut failures = case.descendants().filter(is_failure).map(|failure| {
        let place = failure
            .ancestors()
            .find(|it| it.has_attribute("line"))
            .unwrap_or(case);
        let texts = failure.descendants().filter(Node::is_text);
        let texts = texts.filter_map(|it| it.text()).map(str::trim);
        let said = texts.filter(|it| !it.is_empty()).join(", which is ");
        format!(
            "{}:{}: FAILED: {said}",
            attribute(place, "filename"),
            attribute(place, "line")
        )
    });
    CaseResult::new(attribute(case, "name"), result, &failures.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_without_doctests_own_verdict_goes_by_its_failures() {
        for (flags, failures, expected) in [
            ("", 0, Verdict::Passed),
            ("", 1, Verdict::Failed),
            ("may_fail='true'", 1, Verdict::NotRun),
        ] {
            let xml = format!(
                "<TestCase name='a' {flags}><OverallResultsAsserts failures='{failures}'/></TestCase>"
            );
            let document = Document::parse(&xml).unwrap();

            assert_eq!(result(document.root_element()).result, expected, "{xml}");
        }
    }
}
