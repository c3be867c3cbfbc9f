//! Adds the results of runs to the committed evidence.

use super::run::FixResults;
use crate::diagnostic::Result;
use crate::drift::Finding;
use crate::model::evidence::Recipe;
use crate::model::evidence::RecordedBuild;
use crate::model::evidence::{self, Evidence, Observation};
use crate::model::lock::Lock;
use crate::model::verdict::{Proof, ProofGap, Verdict};
use crate::project::{Changes, Project};
use crate::tree::Digest;
use crate::tree::short;
use crate::verify::build::BuildReport;
use itertools::Itertools;
use std::collections::BTreeSet;

/// What one host found.
pub struct HostResults {
    pub host: String,
    /// A digest of its machine file's steps, if that is known.
    pub host_steps: Option<Digest>,
    pub build: BuildReport,
    pub fixes: Vec<FixResults>,
}

/// The digest of a tree on which tests ran, and that of its stack.
#[derive(Clone, Copy)]
pub struct TestedTree<'a> {
    pub tree: &'a Digest,
    pub stack: &'a Digest,
}

/// The evidence file with these runs of the `tested` project's tree added. What did not run leaves
/// older evidence standing.
pub fn with_runs(
    stored: Option<Evidence>,
    tested: &Project,
    lock: &Lock,
    on: TestedTree<'_>,
    runs: &[HostResults],
) -> Result<Changes> {
    let mut evidence = stored.unwrap_or_default();
    let TestedTree { tree, stack } = on;
    evidence.link(tree, stack);
    let present = evidence.present_trees(lock);
    let is_present = |tree: &Digest| present.contains(tree);

    let findings: BTreeSet<String> = tested.stored_drift()?.iter().map(Finding::id).collect();

    let pin = short(&lock.source.pin);

    for HostResults {
        host,
        host_steps,
        build,
        fixes,
    } in runs
    {
        let recipe = Recipe {
            steps: Recipe::of_manifest(&tested.manifest),
            host_steps: host_steps.clone(),
        };
        if build.result != Verdict::NotRun {
            // A finding that is closed is not tried again.
            let earlier = evidence.closed_by(host).filter(|id| findings.contains(*id));
            let closes = earlier.chain(&build.closes).sorted().dedup();
            let built = RecordedBuild {
                host: host.clone(),
                tree: tree.clone(),
                result: build.result,
                recipe: recipe.clone(),
                closes: closes.cloned().collect(),
            };
            evidence.record_build(built, &present);
        }

        for results in fixes {
            let fix = tested.fix(results.id)?;
            let fingerprints = tested.fingerprints(fix)?;

            for (test, digest) in results.tests.iter().zip(fingerprints.tests) {
                if test.result == Verdict::NotRun {
                    continue;
                }
                let seen = Observation {
                    fix: results.id,
                    name: test.name.clone(),
                    host: host.clone(),
                    tree: tree.clone(),
                    test: digest,
                    result: test.result,
                    level: Some(test.level),
                    recipe: recipe.clone(),
                    pin: Some(pin.to_owned()),
                    patch: Some(fix.patch_digest.clone()),
                };
                evidence::record(&mut evidence.tests, seen, is_present);
            }

            // That a fix has nothing to prove holds on every host.
            if results.proof.proof_gap == Some(ProofGap::OnlyTests) {
                evidence.proofs.retain(|seen| seen.fix != results.id);
            }
            // A proof that this host has tried again, and failed to repeat, is withdrawn.
            let has_run = results.tests.iter().any(|it| it.result != Verdict::NotRun);
            if results.proof.proof_reason.is_some() && has_run {
                evidence
                    .proofs
                    .retain(|it| (it.fix, &it.host, &it.tree) != (fix.id, host, tree));
            }
            if results.proof.proof != Proof::NotRun {
                let seen = Observation {
                    fix: results.id,
                    name: String::new(),
                    host: host.clone(),
                    tree: tree.clone(),
                    test: fingerprints.proof,
                    result: results.proof.proof,
                    level: results.proof.proof_level,
                    recipe: recipe.clone(),
                    pin: Some(pin.to_owned()),
                    patch: Some(fix.patch_digest.clone()),
                };
                evidence::record(&mut evidence.proofs, seen, is_present);
            }
        }
    }

    let mut changes = Changes::default();
    changes.write(evidence::FILE, evidence.to_text());
    Ok(changes)
}
