//! What follows from test results: findings, evidence and JUnit XML.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::report::{FixReport, Report};
use super::verify::Shard;
use super::workspace::Settings;
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::model::FixId;
use crate::model::evidence::{self, Observation};
use crate::model::features::Features;
use crate::model::lock::Lock;
use crate::model::verdict::{Proof, Verdict};
use crate::project::{Changes, Project};
use crate::runner::build::BuildReport;
use crate::sys::fs;
use crate::tree::{Digest, short};

#[derive(Default, clap::Args)]
pub struct ResultOptions {
    /// Fail if the build, a test or a proof was not run
    #[arg(long)]
    pub strict: bool,
    /// Add the results to fixstack.evidence.json, and show them in LOCAL_FIXES.md
    #[arg(long)]
    pub record: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
}

/// Where and what was run.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunDetail {
    pub hosts: Vec<String>,
    pub features: Features,
    pub shard: Option<Shard>,
    pub proved: bool,
    pub selected: BTreeSet<FixId>,
}

/// The evidence file with these runs added. What did not run leaves older evidence standing.
pub fn recorded<'a>(
    project: &Project,
    lock: &Lock,
    tree: &Digest,
    runs: impl IntoIterator<Item = (&'a RunDetail, &'a [FixReport])>,
) -> Result<Changes> {
    let mut evidence = project.evidence()?.unwrap_or_default();
    let is_present = |tree: &Digest| lock.trees.values().any(|own| own == tree);
    for (run, fixes) in runs {
        for report in fixes.iter().filter(|fix| run.selected.contains(&fix.id)) {
            let (fingerprints, host) = (
                project.fingerprints(project.fix(report.id)?)?,
                run.hosts.join(", "),
            );
            for (test, digest) in report
                .tests
                .iter()
                .zip(fingerprints.tests)
                .filter(|(test, _)| test.result != Verdict::NotRun)
            {
                let seen = Observation {
                    fix: report.id,
                    name: test.name.clone(),
                    host: host.clone(),
                    tree: tree.clone(),
                    test: digest,
                    result: test.result,
                    level: Some(test.level),
                };
                evidence::record(&mut evidence.tests, seen, is_present);
            }
            if report.proof.proof != Proof::NotRun {
                let (result, level) = (report.proof.proof, report.proof.proof_level);
                let seen = Observation {
                    fix: report.id,
                    name: String::new(),
                    host,
                    tree: tree.clone(),
                    test: fingerprints.proof,
                    result,
                    level,
                };
                evidence::record(&mut evidence.proofs, seen, is_present);
            }
        }
    }
    let mut changes = Changes::default();
    changes.write(evidence::FILE, evidence.to_text());
    Ok(changes)
}

pub fn build_findings(build: &BuildReport) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for error in &build.errors {
        let owner = error
            .owner
            .iter()
            .map(|owner| format!("this line belongs to {owner}"));
        let cause = error
            .likely_commit
            .iter()
            .map(|commit| format!("likely cause: upstream's {}", short(commit)));
        let finding = Diagnostic::finding(&error.message).notes(owner.chain(cause));
        findings.push(error.path.as_ref().map_or(finding.clone(), |path| {
            finding.at(Place {
                file: path.to_string(),
                line: error.line,
                column: None,
            })
        }));
    }
    for step in build.steps.iter().filter(|step| step.result.is_failure()) {
        let output = step
            .output
            .iter()
            .filter(|_| build.errors.is_empty())
            .cloned();
        let finding = Diagnostic::finding(format!(
            "build step `{}` {}: {}",
            step.name,
            step.result,
            step.reason.as_deref().unwrap_or_default()
        ));
        findings.push(
            finding
                .notes(output)
                .help(format!("its output is in {}", step.log)),
        );
    }
    findings
}

/// Failed tests; under `is_strict`, also those that did not run.
pub fn test_findings(
    project: &Project,
    report: &FixReport,
    is_strict: bool,
) -> Result<Vec<Diagnostic>> {
    let fix = project.fix(report.id)?;
    let is_finding =
        |result: Verdict| result.is_failure() || (is_strict && result == Verdict::NotRun);
    let findings = report
        .tests
        .iter()
        .enumerate()
        .filter(|(_, test)| is_finding(test.result))
        .map(|(index, test)| {
            let finding = Diagnostic::finding(format!(
                "{fix}: test `{}` {}: {}",
                test.name,
                test.result,
                test.reason.as_deref().unwrap_or_default()
            ));
            let finding = finding
                .at(fix.document.place(&format!("tests.{index}")))
                .notes(test.output.iter().cloned());
            test.log.as_ref().map_or(finding.clone(), |log| {
                finding.help(format!("its output is in {log}"))
            })
        });
    Ok(findings.collect())
}

pub fn proof_finding(
    project: &Project,
    report: &FixReport,
    is_strict: bool,
) -> Result<Option<Diagnostic>> {
    let fix = project.fix(report.id)?;
    let help = match report.proof.proof {
        Proof::PassesWithout => {
            format!(
                "write a test that fails without the fix; if the defect is gone, run `fixstack retire {}`",
                fix.id
            )
        }
        Proof::NotRun | Proof::Unviable if is_strict && !fix.is_retired() => {
            "give it a test that runs here, and fails at run time without the fix".to_owned()
        }
        _ => return Ok(None),
    };
    let reason = report.proof.proof_reason.as_deref().unwrap_or_default();
    Ok(Some(
        Diagnostic::finding(format!(
            "{fix} is not proven ({}): {reason}",
            report.proof.proof
        ))
        .at(fix.document.place("tests"))
        .help(help),
    ))
}

pub fn conclude(
    settings: &Settings<'_>,
    project: &Project,
    run: &RunDetail,
    options: &ResultOptions,
    report: &mut Report,
) -> Result<()> {
    report.errors.extend(build_findings(&report.build));
    if options.strict && report.build.result == Verdict::NotRun {
        report.errors.push(Diagnostic::finding(format!(
            "the build is not-run: {}",
            report.build.reason.as_deref().unwrap_or_default()
        )));
    }
    for fix in report
        .fixes
        .iter()
        .filter(|fix| run.selected.contains(&fix.id))
    {
        report
            .errors
            .extend(test_findings(project, fix, options.strict)?);
        report
            .errors
            .extend(proof_finding(project, fix, options.strict && run.proved)?);
    }
    options.junit.iter().try_for_each(|file| {
        fs::write(
            &settings.path(file),
            super::junit::xml(&project.manifest.name, run, report)?.as_bytes(),
        )
    })
}
