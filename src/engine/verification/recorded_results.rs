//! What the committed evidence says of each fix, in few words.

use std::collections::BTreeSet;
use std::iter;

use serde::Serialize;

use crate::diagnostic::Result;
use crate::evaluate::Evaluator;
use crate::evaluate::{lock, pins};
use crate::model::FixId;
use crate::model::evidence::Evidence;
use crate::model::evidence::{Currency, Recipe};
use crate::model::fix::Fix;
use crate::model::pins::SourceKind;
use crate::model::verdict::{Proof, Verdict};
use crate::project::Project;
use crate::render::verification::Observations;

/// The recorded results of one fix. A stale result counts as nothing else.
#[derive(Default, Serialize)]
pub struct FixEvidence {
    fix: FixId,
    pub tests: usize,
    pub passed: usize,
    /// The tests that fail or time out on any host.
    pub failed: usize,
    pub stale: usize,
    pub proof: Option<Proof>,
    pub proof_is_stale: bool,
    /// Whether the tree that the proof is of has been built.
    pub is_built: bool,
    history: Vec<PastResult>,
}

/// What a host last saw of a test, which does not hold for the project as it is.
#[derive(Serialize)]
struct PastResult {
    test: String,
    host: String,
    result: Verdict,
    pin: Option<String>,
    fix_has_changed: Option<bool>,
}

/// The tests that one host has no result of, for the project as it is.
#[derive(Serialize)]
pub struct YetToRun {
    pub host: String,
    pub tests: Vec<UnrunTest>,
}

#[derive(Serialize)]
pub struct UnrunTest {
    pub fix: FixId,
    pub name: String,
}

/// The recorded results, and what they must have been seen on.
pub struct RecordedResults {
    evidence: Evidence,
    currency: Currency,
}

impl RecordedResults {
    pub fn of(project: &Project, evaluator: &Evaluator) -> Result<Option<Self>> {
        let Some(evidence) = project.evidence()? else {
            return Ok(None);
        };
        let written = pins::written(project);

        // A lock that has fallen behind has the trees of other patches, or of another pin. Only a
        // folder's own files could tell whether it has moved.
        let has_moved =
            written.source.kind != SourceKind::Path && !pins::moves(project, &written).is_empty();
        let mut currency = match &project.lock {
            Some(lock) if !has_moved && lock::is_for_patches_of(lock, project) => {
                evidence.currency(lock, &project.manifest)
            }
            _ => Currency::default(),
        };
        currency.own_host = Some((evaluator.host_name(), Recipe::of_host(&evaluator.host)));
        Ok(Some(Self { evidence, currency }))
    }

    /// For each host that has recorded anything, the tests that lack a fresh result from it. A test
    /// that needs a device counts only for a host that has run such a test.
    pub fn yet_to_run(&self, project: &Project) -> Result<Vec<YetToRun>> {
        let Self { evidence, currency } = self;
        let mut tests = Vec::new();
        for fix in &project.fixes {
            for (test, digest) in iter::zip(&fix.record.tests, project.fingerprints(fix)?.tests) {
                let seen =
                    Observations::select(&evidence.tests, fix.id, &test.name, &digest, currency);
                tests.push((fix.id, test, seen));
            }
        }

        let builders = evidence.builds.iter().map(|build| &build.host);
        let hosts: BTreeSet<&String> = builders
            .chain(evidence.tests.iter().map(|it| &it.host))
            .collect();
        let mut all = Vec::new();
        for host in hosts {
            let has_run = |seen: &Observations<'_, Verdict>| {
                seen.has_fresh_from(host) || seen.history().any(|it| it.host == *host)
            };
            let ran = tests.iter().filter(|(.., seen)| has_run(seen));
            let devices: BTreeSet<&String> =
                ran.flat_map(|(_, test, _)| test.requires.iter()).collect();

            let mut open = Vec::new();
            for (fix, test, seen) in &tests {
                if !seen.has_fresh_from(host) && test.requires.iter().all(|it| devices.contains(it))
                {
                    open.push(UnrunTest {
                        fix: *fix,
                        name: test.name.clone(),
                    });
                }
            }
            if !open.is_empty() {
                all.push(YetToRun {
                    host: host.clone(),
                    tests: open,
                });
            }
        }
        Ok(all)
    }

    pub fn of_fix(&self, project: &Project, fix: &Fix) -> Result<FixEvidence> {
        let Self { evidence, currency } = self;
        let fingerprints = project.fingerprints(fix)?;
        let mut found = FixEvidence::none(fix);

        for (test, digest) in iter::zip(&fix.record.tests, &fingerprints.tests) {
            let seen = Observations::select(&evidence.tests, fix.id, &test.name, digest, currency);
            found.history.extend(seen.history().map(|past| PastResult {
                test: test.name.clone(),
                host: past.host.clone(),
                result: past.result,
                pin: past.pin.clone(),
                fix_has_changed: past.had_other_patch(&fix.patch_digest),
            }));
            if seen.include(Verdict::Failed) || seen.include(Verdict::TimedOut) {
                found.failed += 1;
            } else if seen.include(Verdict::Passed) {
                found.passed += 1;
            } else if seen.is_stale() {
                found.stale += 1;
            }
        }

        // As in LOCAL_FIXES.md, one host's proof is enough, and a failure outweighs it.
        if !fix.is_retired() && found.failed == 0 {
            let seen =
                Observations::select(&evidence.proofs, fix.id, "", &fingerprints.proof, currency);
            let mut proofs = [Proof::Proven, Proof::PassesWithout, Proof::Unviable].into_iter();
            found.proof = proofs.find(|proof| seen.include(*proof));
            found.proof_is_stale = seen.is_stale();
            found.is_built = seen.are_on_a_built_tree(&evidence.builds);
        }
        Ok(found)
    }
}

impl FixEvidence {
    /// The evidence of a fix for which nothing is recorded.
    pub fn none(fix: &Fix) -> Self {
        Self {
            fix: fix.id,
            tests: fix.record.tests.len(),
            ..Self::default()
        }
    }

    /// Whether a test failed on an earlier tree, and has not been run there since.
    pub fn has_failed_before(&self) -> bool {
        let mut results = self.history.iter().map(|past| past.result);
        results.any(|result| matches!(result, Verdict::Failed | Verdict::TimedOut))
    }

    pub fn has_stale(&self) -> bool {
        self.stale > 0 || self.proof_is_stale
    }
}
