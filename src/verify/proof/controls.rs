//! Rules out the wrong reasons for which tests pass without a fix.
//!
//! `passes-without` has people delete a fix. So the tests must read its code, nothing that they need
//! may have gone out or stayed by mistake, and no other fix may have stood in for it.

use std::collections::BTreeSet;

use super::experiment::{Experiment, Passing, Phase};
use super::parting::TestPaths;
use super::reach;
use super::report::ProofReport;
use super::taken_out::TakenOut;
use super::trial::{CaseFailure, Trial};
use crate::diagnostic::{Result, listing};
use crate::model::FixId;
use crate::model::test_paths::is_documentation;
use crate::model::verdict::{Proof, ProofGap};
use crate::stack::Stack;
use crate::stack::lines::dependencies::Dependencies;
use crate::syntax::lexer::Syntax;
use crate::tree::{Delta, Tree, TreePath};

/// More files than this are tried together, since each try is a build.
const MOST_FILES_APART: usize = 8;

pub struct Controls<'a> {
    pub experiment: &'a Experiment<'a>,
    pub passing: &'a [Passing<'a>],
    pub stack: &'a Stack,
    pub dependencies: &'a Dependencies<'a>,
    pub test_paths: &'a TestPaths,
}

impl Controls<'_> {
    /// The report that takes the place of `passes-without`, if a control speaks against it.
    pub fn objection(&self) -> Result<Option<ProofReport>> {
        let controls = [
            Self::unread_code,
            Self::lost_case,
            Self::kept_code,
            Self::covering_fix,
        ];
        for control in controls {
            if let Some(report) = control(self)? {
                return Ok(Some(report));
            }
        }
        Ok(None)
    }

    fn unread_code(&self) -> Result<Option<ProofReport>> {
        let Experiment {
            taken_out, site, ..
        } = self.experiment;
        let files: Vec<&TreePath> = taken_out.files().collect();
        let jobs: Vec<_> = self.passing.iter().map(|(job, _)| job.clone()).collect();
        let is_read =
            |label: &str| reach::is_read(*site, label, &taken_out.with_fix, &files, &jobs);
        if self.experiment.during(Phase::Control, is_read)? {
            return Ok(None);
        }
        let reason = format!(
            "its tests do not read {}: they pass whatever that holds",
            listing(files)
        );
        Ok(Some(unviable(ProofGap::NotReached, reason, None)))
    }

    /// One of the files that went out may hold the case, or its data.
    fn lost_case(&self) -> Result<Option<ProofReport>> {
        let TakenOut {
            with_fix,
            without_fix,
            ..
        } = self.experiment.taken_out;
        let all = with_fix
            .diff(without_fix)
            .filtered(|path| !is_documentation(path));
        let sources = all.filtered(|path| Syntax::of(path, b"") != Syntax::Text);

        for part in apart(&all, sources).iter().filter(|part| **part != all) {
            if with_fix.fits(part)
                && let Some(trial) = self.noticing(&with_fix.with(part))?
            {
                let rest = all.paths().filter(|path| part.get(path).is_none());
                let reason = format!(
                    "its tests fail with only {} taken out, so their case may have gone out with {}",
                    listing(part.paths()),
                    listing(rest)
                );
                return Ok(Some(unviable(ProofGap::Inseparable, reason, Some(&trial))));
            }
        }
        Ok(None)
    }

    /// One of the files that stayed may hold the fix.
    fn kept_code(&self) -> Result<Option<ProofReport>> {
        let TakenOut {
            without_fix,
            parted,
            ..
        } = self.experiment.taken_out;
        let edited = parted.tests.iter().filter(|change| change.before.is_some());
        let all: Delta = edited
            .map(|it| without_fix.change(&it.path, it.before.clone()))
            .collect();

        for part in apart(&all, all.clone()) {
            if without_fix.fits(&part)
                && let Some(trial) = self.noticing(&without_fix.with(&part))?
            {
                let files = listing(part.paths());
                let reason = format!(
                    "its tests fail once {files} is taken out too, which stayed as if it were a test"
                );
                return Ok(Some(unviable(ProofGap::Inseparable, reason, Some(&trial))));
            }
        }
        Ok(None)
    }

    fn covering_fix(&self) -> Result<Option<ProofReport>> {
        let id = self.experiment.id;
        let mut others = BTreeSet::new();
        for step in &self.stack.steps {
            let other = step.fix.id;
            let has_code = step
                .delta
                .paths()
                .any(|it| !self.test_paths.filter.matches(it));
            let is_in = other != id && !self.experiment.taken_out.dependents.contains(&other);
            if has_code && is_in && !self.dependencies.dependents(other)?.contains(&id) {
                others.insert(other);
            }
        }

        // Mostly the tests pass without any of the others, and one build settles it.
        if others.is_empty() {
            return Ok(None);
        }
        if let Some(bare) = self.lacking(&others)?
            && self
                .trials_on(&bare.without_fix)?
                .iter()
                .all(Trial::passes_without)
        {
            return Ok(None);
        }

        let each = others.iter().map(|other| BTreeSet::from([*other]));
        for suspects in each.chain((others.len() > 1).then(|| others.clone())) {
            if let Some(trees) = self.lacking(&suspects)?
                && let Some(trial) = self.noticing(&trees.without_fix)?
                && self
                    .trials_on(&trees.with_fix)?
                    .iter()
                    .all(Trial::passes_without)
            {
                let reason = format!(
                    "fix {} covers for it: its tests fail only once both are out",
                    listing(&suspects)
                );
                return Ok(Some(unviable(ProofGap::Covered, reason, Some(&trial))));
            }
        }
        Ok(None)
    }

    fn lacking(&self, others: &BTreeSet<FixId>) -> Result<Option<TakenOut>> {
        let Experiment { id, taken_out, .. } = self.experiment;
        taken_out.lacking(
            others,
            self.dependencies,
            *id,
            Some(&self.test_paths.filter),
        )
    }

    fn trials_on(&self, tree: &Tree) -> Result<Vec<Trial<'_>>> {
        Ok(self
            .experiment
            .try_on(Phase::Control, tree, self.passing)?
            .1)
    }

    /// A test that meets a defect on this tree.
    fn noticing(&self, tree: &Tree) -> Result<Option<Trial<'_>>> {
        Ok(self.trials_on(tree)?.into_iter().find(Trial::notices))
    }
}

/// Each file's change by itself, or only `together` if they are many.
fn apart(all: &Delta, together: Delta) -> Vec<Delta> {
    if all.iter().len() > MOST_FILES_APART {
        return vec![together];
    }
    all.iter()
        .map(|change| Delta::from_iter([change.clone()]))
        .collect()
}

fn unviable(gap: ProofGap, reason: String, trial: Option<&Trial<'_>>) -> ProofReport {
    ProofReport {
        proof_gap: Some(gap),
        proof_failure: trial.and_then(Trial::lead).map(CaseFailure::report),
        ..ProofReport::new(Proof::Unviable, reason)
    }
}
