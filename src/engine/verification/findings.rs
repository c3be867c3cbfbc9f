//! The errors that follow from the results of a build, of tests and of proofs.

use std::collections::BTreeSet;

use super::run::FixResults;
use crate::diagnostic::{Cause, Diagnostic, Place, listing};
use crate::model::fix::Fix;
use crate::model::verdict::{Proof, ProofGap, Verdict};
use crate::tree::TreePath;
use crate::verify::build::BuildReport;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NotRunPolicy {
    /// Only what has failed is an error.
    Allow,
    /// What has not run is an error too.
    Fail,
}

pub fn of_build(build: &BuildReport, not_run: NotRunPolicy) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for error in &build.errors {
        let mut finding = Diagnostic::finding(&error.message).caused_by(Cause::CompileError);
        if let Some(owner) = &error.owner {
            finding = finding.note(format!("this line belongs to {owner}"));
        }
        if let Some(commit) = &error.likely_commit {
            finding = finding.note(format!("likely cause: upstream's {}", commit.short()));
        }
        if let Some(path) = &error.path {
            finding = finding.in_tree().at(Place {
                file: path.to_string(),
                line: error.line,
                column: None,
            });
        }
        findings.push(finding);
    }

    for step in build.steps.iter().filter(|step| step.result.is_failure()) {
        let reason = step.reason.as_deref().unwrap_or_default();
        let message = format!("build step `{}` {}: {reason}", step.name, step.result);
        let mut finding = Diagnostic::finding(message).caused_by(Cause::Build);
        if build.errors.is_empty() {
            finding = finding.notes(step.output.iter().cloned());
        }
        findings.push(finding.help(format!("its output is in {}", step.log)));
    }

    if not_run == NotRunPolicy::Fail && build.result == Verdict::NotRun {
        let reason = build.reason.as_deref().unwrap_or_default();
        let message = format!("the build is not-run: {reason}");
        findings.push(Diagnostic::finding(message).caused_by(Cause::Build));
    }
    findings
}

/// The error of a run that was to be recorded, if the tree had these files besides the records'.
pub fn of_unexplained(files: &BTreeSet<TreePath>) -> Option<Diagnostic> {
    let message = format!(
        "nothing is recorded, since the tree had files that no record explains: {}",
        listing(files)
    );
    let finding = Diagnostic::finding(message).help("capture or delete them, and verify again");
    (!files.is_empty()).then_some(finding)
}

pub fn of_tests(fix: &Fix, results: &FixResults, not_run: NotRunPolicy) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for (index, test) in results.tests.iter().enumerate() {
        let is_missed = not_run == NotRunPolicy::Fail && test.result == Verdict::NotRun;
        if !test.result.is_failure() && !is_missed {
            continue;
        }

        let reason = test.reason.as_deref().unwrap_or_default();
        let message = format!("{fix}: test `{}` {}: {reason}", test.name, test.result);
        let mut finding = Diagnostic::finding(message)
            .caused_by(Cause::Test {
                fix: fix.id,
                name: test.name.clone(),
            })
            .at(fix.document.place(&format!("tests.{index}")))
            .notes(test.output.iter().cloned());
        if let Some(log) = &test.log {
            finding = finding.help(format!("its output is in {log}"));
        }
        findings.push(finding);
    }
    findings
}

pub fn of_proof(fix: &Fix, results: &FixResults, not_run: NotRunPolicy) -> Option<Diagnostic> {
    let report = &results.proof;
    let proof = report.proof;
    let has_something_to_prove = !fix.is_retired() && report.proof_gap != Some(ProofGap::OnlyTests);
    let help = match proof {
        Proof::PassesWithout if report.proof_gap == Some(ProofGap::Replaced) => {
            remedy(ProofGap::Replaced).to_owned()
        }
        Proof::PassesWithout => format!(
            "write a test that fails without the fix; if the defect is gone, run `fixstack retire \
             {}`",
            fix.id
        ),
        // Such a test guards nothing.
        Proof::Unviable if report.proof_gap == Some(ProofGap::NotReached) => {
            remedy(ProofGap::NotReached).to_owned()
        }
        Proof::NotRun | Proof::Unviable
            if not_run == NotRunPolicy::Fail && has_something_to_prove =>
        {
            let general = "give it a test that runs here, and fails at run time without the fix";
            report.proof_gap.map_or(general, remedy).to_owned()
        }
        _ => return None,
    };

    let reason = report.proof_reason.as_deref().unwrap_or_default();
    let finding = Diagnostic::finding(format!("{fix} is not proven ({proof}): {reason}"))
        .caused_by(Cause::Proof { fix: fix.id });
    Some(finding.at(fix.document.place("tests")).help(help))
}

/// What to do about a gap in a proof.
pub fn remedy(gap: ProofGap) -> &'static str {
    match gap {
        ProofGap::OnlyTests => {
            "if the fix itself lies in one of these files, leave that out of the record's \
             `test-paths`; `[]` leaves out all"
        }
        ProofGap::Replaced => {
            "it can be retired, once `fixstack move` has given any tests in its patch to the later \
             fix"
        }
        ProofGap::Inseparable => {
            "list the files that hold the test, its data and its registration under the record's \
             `test-paths`, and no file of the fix itself"
        }
        ProofGap::NotReached => {
            "`fixstack link N` looks for a test that does; if this one reads an installed copy of \
             the work tree, prove with `--in-place`"
        }
        ProofGap::Covered => {
            "keep at least one of them, or give each a test that fails without it alone"
        }
        ProofGap::NotStarted | ProofGap::CannotCall => {
            "write a test that the old code can run, and that fails on what it does"
        }
        ProofGap::NoSuchTest => {
            "list the files that hold and register the test under the record's `test-paths`, and \
             see that it does not skip itself without the fix"
        }
        ProofGap::BuildError => {
            "the build and the test must compile without the fix; if a `run` test prints this \
             error as part of the defect, have `fails-with` match the error's own line"
        }
        ProofGap::ImportError | ProofGap::MissingFile => {
            "list the test's own files under `test-paths`; if this failure is the defect, have the \
             test print it, and match that with `fails-with`"
        }
        ProofGap::OtherFailure => "if these lines show the defect, make `fails-with` match them",
    }
}
