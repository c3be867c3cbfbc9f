//! From the trials of a fix's tests to the word that is said of the fix.

use super::inline_tests::is_named_like_a_test;
use super::report::ProofReport;
use super::taken_out::TakenOut;
use super::trial::{CaseFailure, Standing, Trial};
use crate::diagnostic::{Result, listing};
use crate::model::verdict::{Proof, ProofGap, Verdict};

/// Says what the trials show. `skipped` names the tests that could not run even with the fix.
pub fn judge(trials: &[Trial<'_>], skipped: &[&str], taken_out: &TakenOut) -> Result<ProofReport> {
    let proving = trials.iter().rev().filter(|trial| trial.proves());
    let best = proving.max_by_key(|trial| trial.without.level);
    if let Some(failure) = best.and_then(Trial::lead) {
        let hangs = failure.without.result == Verdict::TimedOut;
        return Ok(ProofReport {
            proof: Proof::Proven,
            proof_level: Some(failure.without.level),
            proof_reason: hangs
                .then(|| "without the fix the test hangs: it timed out twice".to_owned()),
            proof_failure: Some(failure.report()),
            ..ProofReport::default()
        });
    }

    let mut failures = trials.iter().filter_map(Trial::lead);
    if let Some(failure) = failures.find(|failure| failure.notices()) {
        let name = &failure.without.name;
        let reason = match failure.standing {
            Standing::SeenOnce => format!("`{name}` failed without the fix, but not a second time"),
            _ => format!("`{name}` fails without the fix, but also once it is back"),
        };
        return Ok(ProofReport {
            proof_failure: Some(failure.report()),
            ..ProofReport::new(Proof::NotRun, reason)
        });
    }

    for trial in trials {
        if let Some(report) = unviable(trial, taken_out)? {
            return Ok(report);
        }
    }

    if let Some(trial) = trials.iter().find(|trial| !trial.passes_without()) {
        let name = &trial.without.name;
        let reason = format!(
            "without the fix `{name}` did not run or was expected to fail, which proves nothing"
        );
        return Ok(ProofReport::new(Proof::NotRun, reason));
    }
    if !skipped.is_empty() {
        let skipped = listing(skipped);
        let reason =
            format!("the tests that ran pass without the fix, and {skipped} could not run");
        return Ok(ProofReport::new(Proof::NotRun, reason));
    }

    if taken_out.is_only_documentation() {
        let reason = "it changes only test files and documentation, so there is nothing to prove";
        return Ok(ProofReport {
            proof_gap: Some(ProofGap::OnlyTests),
            ..ProofReport::new(Proof::NotRun, reason)
        });
    }

    let reason =
        "its tests pass without it: they miss the defect, or upstream has fixed it another way";
    Ok(ProofReport {
        proof_level: trials.iter().map(|trial| trial.without.level).max(),
        ..ProofReport::new(Proof::PassesWithout, reason)
    })
}

/// The report of a trial in which the test that passes with the fix may never have run.
fn unviable(trial: &Trial<'_>, taken_out: &TakenOut) -> Result<Option<ProofReport>> {
    let name = &trial.without.name;
    let report = |gap: ProofGap, reason: String| {
        Some(ProofReport {
            proof_gap: Some(gap),
            proof_failure: trial.lead().map(CaseFailure::report),
            ..ProofReport::new(Proof::Unviable, reason)
        })
    };

    if let Some(loss) = lost_tests(trial, taken_out)? {
        let reason = format!("tests and code cannot be parted: {loss}");
        return Ok(report(ProofGap::Inseparable, reason));
    }

    let Some(gap) = trial.gap() else {
        return Ok(None);
    };
    let happening = match gap {
        _ if trial.lead().is_some_and(CaseFailure::is_unclear) => {
            let files = listing(taken_out.missing_files());
            format!("may just miss {files}")
        }
        ProofGap::BuildError => "cannot be built".to_owned(),
        ProofGap::ImportError => "misses a module, a name or a library".to_owned(),
        ProofGap::NotStarted => "cannot be loaded or set up".to_owned(),
        ProofGap::CannotCall => "cannot call the old code".to_owned(),
        ProofGap::MissingFile => "misses a file or a command".to_owned(),
        ProofGap::OtherFailure => "fails, but not with its `fails-with`".to_owned(),
        _ => "misses or skips a test".to_owned(),
    };
    let reason = format!("without the fix `{name}` {happening}, which proves nothing");
    Ok(report(gap, reason))
}

/// Says which tests went out with the code, if that could explain how the trial ended.
fn lost_tests(trial: &Trial<'_>, taken_out: &TakenOut) -> Result<Option<String>> {
    // A test that is no longer there is not found, or else passes.
    let is_not_found = matches!(
        trial.gap(),
        Some(ProofGap::NoSuchTest | ProofGap::Inseparable)
    );
    let may_be_gone = is_not_found || trial.passes_without();
    if !may_be_gone || trial.job.test.reads_tree_only() {
        return Ok(None);
    }

    let mut mixed = taken_out.files_with_inline_tests(trial.job.test)?;
    if mixed.is_empty() {
        mixed.extend(taken_out.files().filter(|path| is_named_like_a_test(path)));
    }
    if !mixed.is_empty() {
        let files = listing(mixed);
        let loss = format!("the fix changes tests in {files}, which went out with its code");
        return Ok(Some(loss));
    }

    if taken_out.tests_of_dependents.is_empty() {
        return Ok(None);
    }
    let files = listing(&taken_out.tests_of_dependents);
    let loss = format!("the fixes that went out with it took their tests in {files}");
    Ok(Some(loss))
}
