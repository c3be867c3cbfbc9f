//! Results as JUnit XML: a suite for the build, and one for each fix.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::reports::FixReport;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::stem;
use crate::model::verdict::{Proof, Verdict};
use crate::verify::build::BuildReport;

/// The results that a file is to hold.
pub(super) struct JunitFile<'a> {
    pub project: &'a str,
    pub build: &'a BuildReport,
    pub fixes: &'a [&'a FixReport],
    pub has_proofs: bool,
}

impl JunitFile<'_> {
    pub fn to_xml(&self) -> Result<String> {
        let mut junit = quick_junit::Report::new(xml_text(self.project));

        let mut build = TestSuite::new("build");
        let output = failure_output(self.build);
        let status = status(self.build.result, self.build.reason.as_deref(), &output);
        build.add_test_case(case("build", "build", status));
        junit.add_test_suite(build);

        for fix in self.fixes {
            junit.add_test_suite(self.suite(fix));
        }
        junit
            .to_string()
            .map_err(|error| Diagnostic::environment(format!("cannot write JUnit XML: {error}")))
    }

    fn suite(&self, fix: &FixReport) -> TestSuite {
        let name = stem(fix.id, &fix.slug);
        let mut suite = TestSuite::new(xml_text(&name));
        suite.add_property(("title", xml_text(&fix.title).as_str()));

        for test in &fix.tests {
            let status = status(test.result, test.reason.as_deref(), &test.output);
            suite.add_test_case(case(&name, &test.name, status));
        }
        if self.has_proofs {
            let verdict = match fix.proof.proof {
                Proof::Proven => Verdict::Passed,
                Proof::PassesWithout => Verdict::Failed,
                Proof::NotRun | Proof::Unviable => Verdict::NotRun,
            };
            let failure = fix.proof.proof_failure.as_ref();
            let lines = failure.map_or(&[][..], |failure| &failure.lines);
            let status = status(verdict, fix.proof.proof_reason.as_deref(), lines);
            suite.add_test_case(case(&name, "proof", status));
        }
        suite
    }
}

/// The end of each failed step's output, after those errors that came too early to be in it.
fn failure_output(build: &BuildReport) -> Vec<String> {
    let failed = build.steps.iter().filter(|step| step.result.is_failure());
    let printed: Vec<String> = failed.flat_map(|step| step.output.clone()).collect();

    let mut lines = Vec::new();
    for error in &build.errors {
        let message = &error.message;
        if printed.iter().any(|line| line.contains(message)) {
            continue;
        }
        lines.push(match (&error.path, error.line) {
            (Some(path), Some(line)) => format!("{path}:{line}: {message}"),
            _ => message.clone(),
        });
    }
    lines.extend(printed);
    lines
}

fn status(verdict: Verdict, reason: Option<&str>, output: &[String]) -> TestCaseStatus {
    let mut status = match verdict {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::NotRun => TestCaseStatus::skipped(),
        Verdict::Failed | Verdict::TimedOut => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status
        .set_message(xml_text(reason.unwrap_or_default()))
        .set_description(xml_text(&output.join("\n")));
    status
}

fn case(suite: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(xml_text(name), status);
    case.set_classname(xml_text(suite));
    case
}

/// Replaces the two characters that XML forbids and the library lets through. Tabs become spaces,
/// since the library would drop them with the control characters, and join two words.
fn xml_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('\t', "    ")
}
