//! Takes a fix out, and sees whether its tests notice. All in a scratch tree: the user's is never touched.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::build::BuildReport;
use super::test::{Reuse, TestJob, TestReport};
use super::{Setup, Site};
use crate::diagnostic::{Result, listing};
use crate::model::FixId;
use crate::model::verdict::{Level, Proof, Verdict};
use crate::stack::Stack;
use crate::stack::merge::Merger;
use crate::sys::fs;
use crate::tree::Tree;
use crate::worktree::{OnEdit, View, Worktree};

pub struct Scratch<'a> {
    site: Site<'a>,
    work: &'a Path,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ProofReport {
    pub proof: Proof,
    pub proof_level: Option<Level>,
    pub proof_reason: Option<String>,
    /// The fixes that depend on this one, and were taken out with it.
    pub taken_out_with: BTreeSet<FixId>,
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

/// One test without the fix and, if it failed there, with the fix put back.
struct Trial {
    without: TestReport,
    restored: Option<Verdict>,
}

impl Trial {
    fn notices(&self) -> bool {
        self.without.result == Verdict::Failed && !self.without.is_unviable
    }

    fn proves(&self) -> bool {
        self.notices() && self.restored == Some(Verdict::Passed)
    }
}

impl<'a> Scratch<'a> {
    pub fn new(setup: &'a Setup<'a>, work: &'a Path) -> Self {
        Self {
            site: Site::new(setup, work.join("scratch")),
            work,
        }
    }

    /// Builds a tree here and runs tests on it. `label` names its logs.
    pub fn verify(
        &mut self,
        label: &str,
        tree: &Tree,
        jobs: &[TestJob<'_>],
        always_builds: bool,
    ) -> Result<(BuildReport, Vec<TestReport>)> {
        self.site.log_prefix = format!("{label}-");
        let builds = always_builds
            || jobs.iter().any(|job| {
                job.test.needs_build()
                    || job
                        .test
                        .flags
                        .iter()
                        .any(|flag| flag.contains("FIXSTACK_BUILD"))
            });
        if builds || jobs.iter().any(|job| !job.test.reads_tree_only()) {
            Worktree::open(&self.site.tree(), self.work).sync(
                tree,
                &tree.digest(),
                &View::default(),
                OnEdit::Discard,
            )?;
        }
        let build = if builds {
            self.site.build(tree)?
        } else {
            BuildReport::default()
        };
        let tests = self.site.test(tree, &build, jobs, &Reuse::Never)?;
        Ok((build, tests))
    }

    pub fn clean(&self) -> Result<()> {
        [self.site.build_folder(), self.site.tree()]
            .iter()
            .try_for_each(|folder| fs::remove(folder))
    }

    /// `baseline` holds the results of `jobs` with the fix, and gains those without it.
    pub fn prove(
        &mut self,
        stack: &Stack,
        id: FixId,
        jobs: &[TestJob<'_>],
        baseline: &mut [TestReport],
    ) -> Result<ProofReport> {
        let unproved = |reason: String| {
            Ok(ProofReport {
                proof_reason: Some(reason),
                ..ProofReport::default()
            })
        };
        let skipped: Vec<String> = baseline
            .iter()
            .filter(|test| test.result == Verdict::NotRun)
            .map(|test| test.name.clone())
            .collect();
        let passing: Vec<TestJob<'_>> = jobs
            .iter()
            .zip(&*baseline)
            .filter(|(_, test)| test.result == Verdict::Passed)
            .map(|(job, _)| job.clone())
            .collect();
        match stack.step(id) {
            Some(step) if step.fix.is_retired() => return unproved("it is retired".to_owned()),
            Some(step) if step.delta.is_empty() => {
                return unproved("it changes nothing".to_owned());
            }
            _ if jobs.is_empty() => return unproved("it has no test".to_owned()),
            _ if baseline.iter().any(|test| test.result.is_failure()) => {
                return unproved("a test fails even with the fix".to_owned());
            }
            _ if passing.is_empty() => {
                return unproved(format!("no test could run: {}", listing(&skipped)));
            }
            _ => {}
        }
        let merger = Merger::default();
        let reduced = stack.without(&merger, &BTreeSet::from([id]))?;
        // The fix alone must make the difference, so it comes back without its dependents.
        let restored = if reduced.dependents.is_empty() {
            stack.tree.clone()
        } else {
            stack.without(&merger, &reduced.dependents)?.tree
        };
        let mut trials = self.trials(id, &reduced.tree, &restored, &passing, false)?;
        let could_be_stale = |(job, trial): (&TestJob<'_>, &Trial)| {
            job.test.needs_build() && (trial.notices() || trial.without.result == Verdict::Passed)
        };
        let mut note = None;
        if !trials.iter().any(Trial::proves) && passing.iter().zip(&trials).any(could_be_stale) {
            trials = self.trials(id, &reduced.tree, &restored, &passing, true)?;
            note = trials.iter().any(Trial::proves).then(|| {
                "it took clean builds: the incremental build misses a dependency".to_owned()
            });
        }
        for (job, trial) in passing.iter().zip(&trials) {
            baseline[job.index].without = Some(if trial.without.is_unviable {
                Proof::Unviable.to_string()
            } else {
                trial.without.result.to_string()
            });
        }
        let (proof, proof_level, reason) = judge(&trials, &skipped);
        Ok(ProofReport {
            proof,
            proof_level,
            proof_reason: reason.or(note),
            taken_out_with: reduced.dependents,
        })
    }

    /// A failure counts only if the test passes again, in the same place, once the fix is back.
    fn trials(
        &mut self,
        id: FixId,
        reduced: &Tree,
        restored: &Tree,
        jobs: &[TestJob<'_>],
        is_clean: bool,
    ) -> Result<Vec<Trial>> {
        let mut run = |label: String, tree: &Tree, jobs: &[TestJob<'_>]| {
            is_clean.then(|| self.clean()).transpose()?;
            self.site
                .setup
                .progress
                .during(&format!("proving fix {id}"), || {
                    self.verify(&label, tree, jobs, false)
                })
                .map(|(_, tests)| tests)
        };
        let mut trials: Vec<Trial> = run(format!("without-{id}"), reduced, jobs)?
            .into_iter()
            .map(|without| Trial {
                without,
                restored: None,
            })
            .collect();
        let noticing: Vec<TestJob<'_>> = jobs
            .iter()
            .zip(&trials)
            .filter(|(_, trial)| trial.notices())
            .map(|(job, _)| job.clone())
            .collect();
        let again = run(format!("with-{id}"), restored, &noticing)?;
        trials
            .iter_mut()
            .filter(|trial| trial.notices())
            .zip(again)
            .for_each(|(trial, test)| trial.restored = Some(test.result));
        Ok(trials)
    }
}

fn judge(trials: &[Trial], skipped: &[String]) -> (Proof, Option<Level>, Option<String>) {
    if let Some(level) = trials
        .iter()
        .filter(|trial| trial.proves())
        .map(|trial| trial.without.level)
        .max()
    {
        return (Proof::Proven, Some(level), None);
    }
    let first = |test: fn(&Trial) -> bool| {
        trials
            .iter()
            .find(|trial| test(trial))
            .map(|trial| &trial.without.name)
    };
    let (proof, reason) = if let Some(name) = first(Trial::notices) {
        (
            Proof::NotRun,
            format!("{name} fails without the fix, but also once it is back"),
        )
    } else if let Some(name) = first(|trial| trial.without.is_unviable) {
        (
            Proof::Unviable,
            format!("without the fix {name} cannot be built, which proves nothing"),
        )
    } else if let Some(name) = first(|trial| trial.without.result != Verdict::Passed) {
        (
            Proof::NotRun,
            format!("without the fix {name} timed out or did not run, which proves nothing"),
        )
    } else if !skipped.is_empty() {
        (
            Proof::NotRun,
            format!(
                "the tests that ran pass without the fix, and {} could not run",
                listing(skipped)
            ),
        )
    } else {
        let reason = "its tests pass without it: they are vacuous, or upstream has fixed the defect another way";
        return (
            Proof::PassesWithout,
            trials.iter().map(|trial| trial.without.level).max(),
            Some(reason.to_owned()),
        );
    };
    (proof, None, Some(reason))
}
