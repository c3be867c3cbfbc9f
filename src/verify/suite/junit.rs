//! JUnit XML, which several frameworks write, and any command that writes it to `$FIXSTACK_JUNIT`.

use itertools::Itertools;
use roxmltree::{Document, Node};

use super::driver::{Course, Driver, SuiteAnswer, SuiteCall, SuiteReport};
use crate::diagnostic::Result;
use crate::model::verdict::Verdict;
use crate::verify::test_run::CaseResult;

pub struct Junit;

impl Driver for Junit {
    fn usual_commands(&self, _call: &SuiteCall<'_>) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn arguments(&self, _call: &SuiteCall<'_>) -> Vec<String> {
        Vec::new()
    }

    fn variables(&self, call: &SuiteCall<'_>) -> Result<Vec<(&'static str, String)>> {
        Ok(vec![("FIXSTACK_JUNIT", call.report.display().to_string())])
    }

    fn read(&self, _call: &SuiteCall<'_>, answer: &SuiteAnswer) -> SuiteReport {
        let name = |case: Node<'_, '_>| {
            let parts = ["classname", "name"].map(|key| attribute(case, key));
            parts.iter().filter(|it| !it.is_empty()).dedup().join(".")
        };
        let report = read(&answer.written, |case| Some(result(case, &name(case))));
        report.unwrap_or(SuiteReport::without_cases(Course::NotStarted))
    }

    /// Tools write a class and its case in several ways, and people leave the class out.
    fn covers(&self, name: &str, case: &str) -> bool {
        let name = name.replace("::", ".").replace('#', ".");
        let case = case.replace("::", ".");
        case == name || case.ends_with(&format!(".{name}")) || case.starts_with(&format!("{name}."))
    }
}

/// The cases of a report, as `case` reads each, unless the text is no XML.
pub fn read(
    xml: &str,
    case: impl FnMut(Node<'_, '_>) -> Option<CaseResult>,
) -> Option<SuiteReport> {
    let xml = well_formed(xml);
    let document = Document::parse(&xml).ok()?;
    let cases = document
        .descendants()
        .filter(|it| it.has_tag_name("testcase"));
    Some(SuiteReport {
        cases: cases.filter_map(case).collect(),
        course: Course::Finished,
    })
}

/// The text without the control characters that a test has printed, and XML forbids.
pub fn well_formed(xml: &str) -> String {
    let is_forbidden = |c: char| c < ' ' && !"\t\n\r".contains(c);
    xml.trim_start().replace(is_forbidden, "")
}

pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> &'a str {
    node.attribute(name).unwrap_or_default()
}

/// What a `testcase` says of itself.
pub fn result(case: Node<'_, '_>, name: &str) -> CaseResult {
    let has = |tag: &str| case.children().any(|child| child.has_tag_name(tag));
    let result = if has("failure") || has("error") {
        Verdict::Failed
    } else if has("skipped") || matches!(attribute(case, "status"), "notrun" | "disabled") {
        Verdict::NotRun
    } else {
        Verdict::Passed
    };

    let details = case.children().filter(Node::is_element);
    let mut details = details.map(|detail| match detail.text() {
        Some(text) if !text.trim().is_empty() => text,
        _ => attribute(detail, "message"),
    });
    CaseResult::new(name, result, &details.join("\n"))
}
