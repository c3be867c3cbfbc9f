//! Takes a fix out, and sees whether its tests notice.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::scratch::{Building, Scratch};
use super::test::TestReport;
use super::test_job::TestJob;
use crate::diagnostic::{Result, listing};
use crate::model::FixId;
use crate::model::verdict::{Level, Proof, Verdict};
use crate::stack::Stack;
use crate::stack::merge::Merger;
use crate::tree::Tree;

#[derive(Clone, Serialize, Deserialize)]
pub struct ProofReport {
    pub proof: Proof,
    pub proof_level: Option<Level>,
    pub proof_reason: Option<String>,
    /// The fixes that depend on this one, and were taken out with it.
    pub taken_out_with: BTreeSet<FixId>,
}

impl ProofReport {
    pub fn not_run(reason: impl Into<String>) -> Self {
        Self {
            proof_reason: Some(reason.into()),
            ..Self::default()
        }
    }
}

impl Default for ProofReport {
    fn default() -> Self {
        Self {
            proof: Proof::NotRun,
            proof_level: None,
            proof_reason: None,
            taken_out_with: BTreeSet::new(),
        }
    }
}

/// The results of trying to prove one fix.
pub struct ProofResults {
    pub proof: ProofReport,
    /// The baseline's reports, with `without` set on each test that ran without the fix.
    pub tests: Vec<TestReport>,
}

impl Scratch<'_> {
    /// Tries to prove the fix `id`. `jobs` are all of its tests, and `baseline` their results with
    /// the fix.
    pub fn prove(
        &self,
        stack: &Stack,
        id: FixId,
        jobs: &[TestJob<'_>],
        baseline: &[TestReport],
    ) -> Result<ProofResults> {
        let mut tests = baseline.to_vec();
        if let Some(reason) = obstacle(stack, id, baseline) {
            let proof = ProofReport::not_run(reason);
            return Ok(ProofResults { proof, tests });
        }

        let merger = Merger::default();
        let reduced = stack.without(&merger, &BTreeSet::from([id]))?;
        // The fix alone must make the difference, so it comes back without its dependents.
        let restored = if reduced.dependents.is_empty() {
            stack.tree.clone()
        } else {
            stack.without(&merger, &reduced.dependents)?.tree
        };
        let passing = jobs
            .iter()
            .zip(baseline)
            .filter(|(_, test)| test.result == Verdict::Passed)
            .map(|(job, _)| job.clone());
        let experiment = Experiment {
            scratch: self,
            id,
            without_fix: &reduced.tree,
            with_fix: &restored,
            jobs: passing.collect(),
        };

        let mut trials = experiment.trials(Rebuild::Incremental)?;
        let needs_clean_builds =
            !trials.iter().any(Trial::proves) && trials.iter().any(Trial::could_be_stale);
        if needs_clean_builds {
            trials = experiment.trials(Rebuild::Clean)?;
        }

        for trial in &trials {
            tests[trial.job.index].without = Some(trial.result_without());
        }
        let mut proof = judge(&trials, &skipped_names(baseline));
        if needs_clean_builds && proof.proof == Proof::Proven {
            let reason = "it took clean builds: the incremental build misses a dependency";
            proof.proof_reason = Some(reason.to_owned());
        }
        proof.taken_out_with = reduced.dependents;
        Ok(ProofResults { proof, tests })
    }
}

/// The reason why there is no point in taking the fix out, if there is one.
fn obstacle(stack: &Stack, id: FixId, baseline: &[TestReport]) -> Option<String> {
    if let Some(step) = stack.step(id) {
        if step.fix.is_retired() {
            return Some("it is retired".to_owned());
        }
        if step.delta.is_empty() {
            return Some("it changes nothing".to_owned());
        }
    }

    if baseline.is_empty() {
        return Some("it has no test".to_owned());
    }
    if baseline.iter().any(|test| test.result.is_failure()) {
        return Some("a test fails even with the fix".to_owned());
    }
    if baseline.iter().all(|test| test.result == Verdict::NotRun) {
        let skipped = listing(skipped_names(baseline));
        return Some(format!("no test could run: {skipped}"));
    }
    None
}

fn skipped_names(baseline: &[TestReport]) -> Vec<&str> {
    baseline
        .iter()
        .filter(|test| test.result == Verdict::NotRun)
        .map(|test| test.name.as_str())
        .collect()
}

/// Whether a build may use what the one before it left.
#[derive(Clone, Copy, PartialEq)]
enum Rebuild {
    Incremental,
    Clean,
}

/// Two trees that differ by one fix, and the tests that should tell them apart.
struct Experiment<'a> {
    scratch: &'a Scratch<'a>,
    id: FixId,
    without_fix: &'a Tree,
    with_fix: &'a Tree,
    jobs: Vec<TestJob<'a>>,
}

impl Experiment<'_> {
    fn trials(&self, rebuild: Rebuild) -> Result<Vec<Trial<'_>>> {
        let reports = self.run("without", self.without_fix, &self.jobs, rebuild)?;
        let mut trials = Vec::new();
        for (job, without) in self.jobs.iter().zip(reports) {
            trials.push(Trial {
                job,
                without,
                restored: None,
            });
        }

        // A failure counts only if the test passes again, in the same place, once the fix is back.
        let noticing: Vec<_> = trials.iter_mut().filter(|trial| trial.notices()).collect();
        let jobs: Vec<_> = noticing.iter().map(|trial| trial.job.clone()).collect();
        let reports = self.run("with", self.with_fix, &jobs, rebuild)?;
        for (trial, report) in noticing.into_iter().zip(reports) {
            trial.restored = Some(report.result);
        }
        Ok(trials)
    }

    fn run(
        &self,
        label: &str,
        tree: &Tree,
        jobs: &[TestJob<'_>],
        rebuild: Rebuild,
    ) -> Result<Vec<TestReport>> {
        let scratch = self.scratch;
        if rebuild == Rebuild::Clean {
            scratch.clean()?;
        }

        let label = format!("{label}-{}", self.id);
        let task = format!("proving fix {}", self.id);
        let results = scratch.folder.setup.progress.during(&task, || {
            scratch.verify(&label, tree, jobs, Building::IfTestsNeedIt)
        })?;
        Ok(results.tests)
    }
}

/// One test without the fix and, if it failed there, with the fix put back.
struct Trial<'a> {
    job: &'a TestJob<'a>,
    without: TestReport,
    restored: Option<Verdict>,
}

impl Trial<'_> {
    /// Whether the test ran and failed without the fix.
    fn notices(&self) -> bool {
        self.without.result == Verdict::Failed && !self.without.is_unviable
    }

    fn proves(&self) -> bool {
        self.notices() && self.restored == Some(Verdict::Passed)
    }

    fn passes_without(&self) -> bool {
        self.without.result == Verdict::Passed
    }

    /// Whether the result could come from an object that the build failed to remake.
    fn could_be_stale(&self) -> bool {
        self.job.test.needs_build() && (self.notices() || self.passes_without())
    }

    /// The word for [`TestReport::without`].
    fn result_without(&self) -> String {
        if self.without.is_unviable {
            Proof::Unviable.to_string()
        } else {
            self.without.result.to_string()
        }
    }
}

/// Says what the trials show. `skipped` names the tests that could not run even with the fix.
fn judge(trials: &[Trial<'_>], skipped: &[&str]) -> ProofReport {
    let proving = trials.iter().filter(|trial| trial.proves());
    if let Some(level) = proving.map(|trial| trial.without.level).max() {
        return ProofReport {
            proof: Proof::Proven,
            proof_level: Some(level),
            ..ProofReport::default()
        };
    }

    if let Some(trial) = trials.iter().find(|trial| trial.notices()) {
        let name = &trial.without.name;
        let reason = format!("{name} fails without the fix, but also once it is back");
        return ProofReport::not_run(reason);
    }
    if let Some(trial) = trials.iter().find(|trial| trial.without.is_unviable) {
        let name = &trial.without.name;
        let reason = format!("without the fix {name} cannot be built, which proves nothing");
        return ProofReport {
            proof: Proof::Unviable,
            proof_reason: Some(reason),
            ..ProofReport::default()
        };
    }
    if let Some(trial) = trials.iter().find(|trial| !trial.passes_without()) {
        let name = &trial.without.name;
        return ProofReport::not_run(format!(
            "without the fix {name} timed out or did not run, which proves nothing"
        ));
    }
    if !skipped.is_empty() {
        let skipped = listing(skipped);
        return ProofReport::not_run(format!(
            "the tests that ran pass without the fix, and {skipped} could not run"
        ));
    }

    let reason = "its tests pass without it: \
                  they are vacuous, or upstream has fixed the defect another way";
    ProofReport {
        proof: Proof::PassesWithout,
        proof_level: trials.iter().map(|trial| trial.without.level).max(),
        proof_reason: Some(reason.to_owned()),
        ..ProofReport::default()
    }
}
