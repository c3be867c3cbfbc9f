//! Results as JUnit XML: a suite for the build, and one for each fix.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::report::Report;
use super::results::RunDetail;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::fix::stem;
use crate::model::verdict::{Proof, Verdict};

fn case(
    suite: &str,
    name: &str,
    result: Verdict,
    reason: Option<&String>,
    output: &[String],
) -> TestCase {
    let mut status = match result {
        Verdict::Passed => TestCaseStatus::success(),
        Verdict::NotRun => TestCaseStatus::skipped(),
        Verdict::Failed | Verdict::TimedOut => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status
        .set_message(reason.cloned().unwrap_or_default())
        .set_description(output.join("\n"));
    let mut case = TestCase::new(name, status);
    case.set_classname(suite);
    case
}

pub fn xml(name: &str, run: &RunDetail, report: &Report) -> Result<String> {
    let mut junit = quick_junit::Report::new(name);
    let mut build = TestSuite::new("build");
    build.add_test_case(case(
        "build",
        "build",
        report.build.result,
        report.build.reason.as_ref(),
        &[],
    ));
    junit.add_test_suite(build);
    for fix in report
        .fixes
        .iter()
        .filter(|fix| run.selected.contains(&fix.id))
    {
        let name = stem(fix.id, &fix.slug);
        let mut suite = TestSuite::new(&name);
        suite.add_property(("title", fix.title.as_str()));
        suite.add_test_cases(fix.tests.iter().map(|test| {
            case(
                &name,
                &test.name,
                test.result,
                test.reason.as_ref(),
                &test.output,
            )
        }));
        let proof = match fix.proof.proof {
            Proof::Proven => Verdict::Passed,
            Proof::PassesWithout => Verdict::Failed,
            Proof::NotRun | Proof::Unviable => Verdict::NotRun,
        };
        suite.add_test_cases(
            run.proved
                .then(|| case(&name, "proof", proof, fix.proof.proof_reason.as_ref(), &[])),
        );
        junit.add_test_suite(suite);
    }
    junit
        .to_string()
        .map_err(|error| Diagnostic::environment(format!("cannot write JUnit XML: {error}")))
}
