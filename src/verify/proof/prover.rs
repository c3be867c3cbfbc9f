//! Proves one fix after another, and decides when an incremental build is not to be trusted.

use super::controls::Controls;
use super::experiment::{Experiment, Passing};
use super::parting::{PartedFix, TestPaths};
use super::report::ProofReport;
use super::site::{CleanScratch, InPlace, Site};
use super::subject::ProofSubject;
use super::taken_out::TakenOut;
use super::trial::Trial;
use super::verdict::judge;
use crate::diagnostic::{Result, listing};
use crate::model::FixId;
use crate::model::verdict::{Proof, ProofGap, Verdict};
use crate::stack::Stack;
use crate::stack::lines::dependencies::Dependencies;
use crate::stack::step::Step;
use crate::sys::progress::Progress;
use crate::verify::scratch::Scratch;
use crate::verify::test::{TestReport, uses_build};
use crate::verify::test_job::TestJob;

/// Proves the fixes of one stack.
pub struct Prover<'a> {
    pub stack: &'a Stack,
    pub scratch: &'a Scratch<'a>,
    /// The user's build, if it is to be used in place of the scratch one.
    pub in_place: Option<InPlace<'a>>,
    pub progress: &'a dyn Progress,
}

/// The results of trying to prove one fix.
pub struct ProofResults {
    pub proof: ProofReport,
    /// The baseline's reports, with `without` set on each test that ran without the fix.
    pub tests: Vec<TestReport>,
}

struct Findings<'a> {
    trials: Vec<Trial<'a>>,
    proof: ProofReport,
}

impl Prover<'_> {
    /// Tries to prove each fix. The results are in the order of the subjects.
    pub fn prove_all(&self, subjects: &[ProofSubject<'_>]) -> Result<Vec<ProofResults>> {
        let mut parted = Vec::new();
        for subject in subjects {
            let parts = self.part(subject.step, &subject.test_paths)?;
            parted.push((subject, subject.obstacle(&parts), parts));
        }
        let total = parted
            .iter()
            .filter(|(_, obstacle, _)| obstacle.is_none())
            .count();
        let dependencies = Dependencies::new(self.stack)?;

        let mut results = Vec::new();
        let mut number = 0;
        for (subject, obstacle, parts) in parted {
            if let Some(proof) = obstacle {
                let tests = subject.baseline.to_vec();
                results.push(ProofResults { proof, tests });
                continue;
            }
            number += 1;
            let task = format!("proving fix {} ({number} of {total})", subject.step.fix.id);
            results.push(self.prove(subject, &dependencies, parts, &task)?);
        }
        Ok(results)
    }

    pub(super) fn part(&self, step: &Step, paths: &TestPaths) -> Result<PartedFix> {
        PartedFix::new(&step.delta, &self.stack.before(step.fix.id), paths)
    }

    pub(super) fn site(&self) -> &dyn Site {
        match &self.in_place {
            Some(in_place) => in_place,
            None => self.scratch,
        }
    }

    fn prove(
        &self,
        subject: &ProofSubject<'_>,
        dependencies: &Dependencies<'_>,
        parted: PartedFix,
        task: &str,
    ) -> Result<ProofResults> {
        let id = subject.step.fix.id;
        let kept = parted.tests.paths().cloned().collect();
        let taken_out = TakenOut::new(
            self.stack,
            dependencies,
            id,
            parted,
            &subject.test_paths.filter,
        )?;
        if let Some(later) = taken_out.replacing_fixes(self.stack, id) {
            self.progress
                .step(&format!("{task}: none of its code is left"));
            return Ok(ProofResults {
                proof: ProofReport {
                    kept,
                    ..subject.replaced_by(&later)
                },
                tests: subject.baseline.to_vec(),
            });
        }

        let experiment = Experiment {
            id,
            taken_out: &taken_out,
            own_files: &subject.own_files,
            site: self.site(),
            task,
            progress: self.progress,
        };
        let Findings { trials, mut proof } =
            self.investigate(&experiment, subject, dependencies)?;

        let mut tests = subject.baseline.to_vec();
        for trial in &trials {
            tests[trial.job.index].without = Some(trial.result_without());
        }
        proof.kept = kept;
        proof.taken_out = taken_out.files().cloned().collect();
        proof.taken_out_with = taken_out.dependents.clone();
        Ok(ProofResults { proof, tests })
    }

    /// Tries the fix on incremental builds, and again on clean ones if those leave a doubt.
    fn investigate<'a>(
        &self,
        experiment: &Experiment<'_>,
        subject: &ProofSubject<'a>,
        dependencies: &Dependencies<'_>,
    ) -> Result<Findings<'a>> {
        let id = experiment.id;
        let passed = subject
            .jobs
            .iter()
            .cloned()
            .zip(subject.baseline.iter().cloned());
        let baseline: Vec<Passing<'a>> = passed
            .filter(|(_, it)| it.result == Verdict::Passed)
            .collect();
        let jobs: Vec<TestJob<'a>> = baseline.iter().map(|(job, _)| job.clone()).collect();

        let has_run_here = self.in_place.is_some() && experiment.taken_out.dependents.is_empty();
        let passing = if has_run_here {
            baseline
        } else {
            experiment.first_runs(&jobs)?
        };
        let mut trials = experiment.trials(&passing)?;
        let mut proof = judge(&trials, &subject.skipped_names(), experiment.taken_out)?;

        if passing.len() < jobs.len() && !trials.iter().any(|it| it.lead().is_some()) {
            let is_lost = |job: &&TestJob<'_>| passing.iter().all(|it| it.0.index != job.index);
            let names = listing(jobs.iter().filter(is_lost).map(|job| &job.test.name));
            let reason = format!("in the proof's tree, {names} does not pass even with the fix");
            proof = ProofReport::new(Proof::NotRun, reason);
        } else if proof.proof == Proof::PassesWithout {
            let controls = Controls {
                experiment,
                passing: &passing,
                stack: self.stack,
                dependencies,
                test_paths: &subject.test_paths,
            };
            proof = controls.objection()?.unwrap_or(proof);
        }

        // A build that has missed the change looks like a test that does not read it.
        let fails_once_restored = trials.iter().any(Trial::fails_once_restored);
        let is_in_doubt = proof.proof_gap == Some(ProofGap::NotReached)
            || (proof.proof == Proof::NotRun && fails_once_restored);
        let mut has_stale_product = false;
        if is_in_doubt && jobs.iter().any(|job| uses_build(job.test)) {
            let scratch = self.scratch;
            let site = &CleanScratch { scratch, id };
            let task = &format!("{}, on clean builds", experiment.task);
            let clean = Experiment {
                site,
                task,
                ..*experiment
            }
            .trials(&passing)?;
            if clean.iter().any(Trial::proves) {
                proof = judge(&clean, &[], experiment.taken_out)?;
                let reason = "it took clean builds: the incremental build misses a dependency";
                proof.proof_reason = Some(reason.to_owned());
                trials = clean;
                has_stale_product = fails_once_restored;
            }
        }

        self.restore(id, experiment.task, &jobs, has_stale_product)?;
        Ok(Findings { trials, proof })
    }

    /// Gives the user's tree and build back whole. The tests run too, since they may build as well.
    pub(super) fn restore(
        &self,
        id: FixId,
        task: &str,
        jobs: &[TestJob<'_>],
        has_stale_product: bool,
    ) -> Result<()> {
        let Some(in_place) = &self.in_place else {
            return Ok(());
        };
        if in_place.is_under_proof() {
            let task = format!("{task}: restoring the tree and the build");
            let mut jobs = jobs.to_vec();
            jobs.retain(|job| job.test.needs_build());
            let label = format!("restored-{id}");
            self.progress
                .during_step(&task, || in_place.restore(&label, &jobs))?;
        }
        if has_stale_product || in_place.is_broken() {
            in_place.repair(&format!("repaired-{id}"))?;
        }
        Ok(())
    }
}
