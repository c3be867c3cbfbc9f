//! Proves one fix after another, and decides when an incremental build is not to be trusted.

use super::experiment::Experiment;
use super::report::ProofReport;
use super::site::{CleanScratch, InPlace};
use super::subject::ProofSubject;
use super::taken_out::{PartedFix, TakenOut};
use super::verdict::Trial;
use crate::diagnostic::Result;
use crate::model::verdict::Proof;
use crate::stack::Stack;
use crate::stack::lines::dependencies::Dependencies;
use crate::sys::progress::Progress;
use crate::verify::scratch::Scratch;
use crate::verify::test::TestReport;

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
        let part = |subject: &ProofSubject<'_>| {
            PartedFix::new(self.stack, subject.step, &subject.test_paths)
        };
        let is_provable = |subject: &&ProofSubject<'_>| subject.obstacle(&part(subject)).is_none();
        let total = subjects.iter().filter(is_provable).count();

        let dependencies = Dependencies::new(self.stack)?;
        let mut results = Vec::new();
        let mut number = 0;
        for subject in subjects {
            let parted = part(subject);
            if let Some(proof) = subject.obstacle(&parted) {
                let tests = subject.baseline.to_vec();
                results.push(ProofResults { proof, tests });
                continue;
            }

            number += 1;
            let task = format!("proving fix {} ({number} of {total})", subject.step.fix.id);
            results.push(self.prove(subject, &dependencies, parted, task)?);
        }
        Ok(results)
    }

    fn prove(
        &self,
        subject: &ProofSubject<'_>,
        dependencies: &Dependencies<'_>,
        parted: PartedFix,
        task: String,
    ) -> Result<ProofResults> {
        let id = subject.step.fix.id;
        let kept = parted.tests.paths().cloned().collect();
        let taken_out = TakenOut::new(self.stack, dependencies, id, parted, &subject.test_paths)?;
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
            subject,
            taken_out,
            task,
            progress: self.progress,
        };

        let Findings { trials, mut proof } = self.investigate(&experiment)?;

        let mut tests = subject.baseline.to_vec();
        for trial in &trials {
            tests[trial.job.index].without = Some(trial.result_without());
        }
        proof.kept = kept;
        proof.taken_out = experiment.taken_out.files().cloned().collect();
        proof.taken_out_with = experiment.taken_out.dependents.clone();
        Ok(ProofResults { proof, tests })
    }

    /// Tries the fix on incremental builds, and again on clean ones if those leave a doubt.
    fn investigate<'a>(&self, experiment: &Experiment<'a>) -> Result<Findings<'a>> {
        let id = experiment.id;
        let starts_clean = self.in_place.is_none() && self.scratch.starts_clean();
        let mut trials = self.incremental_trials(experiment)?;
        let mut proof = experiment.judge(&trials)?;

        // `passes-without` has people delete the fix, so it must not rest on a stale object.
        let fails_once_restored = trials.iter().any(Trial::fails_once_restored);
        let is_in_doubt = match proof.proof {
            Proof::PassesWithout => !starts_clean,
            Proof::NotRun => fails_once_restored,
            Proof::Proven | Proof::Unviable => false,
        };
        let mut has_stale_product = false;
        if is_in_doubt && trials.iter().any(Trial::could_be_stale) {
            let scratch = self.scratch;
            trials = experiment.trials(&CleanScratch { scratch, id })?;
            proof = experiment.judge(&trials)?;

            if proof.proof == Proof::Proven {
                let reason = "it took clean builds: the incremental build misses a dependency";
                proof.proof_reason = Some(reason.to_owned());
                has_stale_product = fails_once_restored;
            }
        }

        if let Some(in_place) = &self.in_place
            && (has_stale_product || in_place.is_broken())
        {
            in_place.repair(&format!("repaired-{id}"))?;
        }
        Ok(Findings { trials, proof })
    }

    fn incremental_trials<'a>(&self, experiment: &Experiment<'a>) -> Result<Vec<Trial<'a>>> {
        let Some(in_place) = &self.in_place else {
            return experiment.trials(self.scratch);
        };

        let trials = experiment.trials(in_place)?;
        if in_place.is_under_proof() {
            let task = format!("{}: restoring the tree and the build", experiment.task);
            let jobs = trials.iter().map(|trial| trial.job.clone());
            let jobs: Vec<_> = jobs.filter(|job| job.test.needs_build()).collect();
            let label = format!("restored-{}", experiment.id);
            self.progress
                .during_step(&task, || in_place.restore(&label, &jobs))?;
        }
        Ok(trials)
    }
}
