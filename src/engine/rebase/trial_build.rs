//! Verifies a carried stack before the pins move.

use super::intent::BumpTrial;
use super::lost_tests;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::plans;
use crate::engine::transaction::Transaction;
use crate::engine::verification::evidence::{HostResults, TestedTree};
use crate::engine::verification::findings::{self, NotRunPolicy};
use crate::engine::verification::{self, BuildIn, Plan, Verification};
use crate::engine::workspace::Workspace;
use crate::evaluate::{self, Evaluation};
use crate::model::evidence::Recipe;
use crate::model::verdict::Proof;
use crate::project::Project;
use crate::stack::Stack;
use crate::verify::Trust;

/// Builds, tests and proves the carried stack, and also returns what speaks against it.
pub(super) fn run(
    workspace: &Workspace,
    project: &Project,
    evaluation: &Evaluation,
    old: &Stack,
    trial: &BumpTrial,
    build_in: BuildIn,
) -> Result<(Verification, Vec<Diagnostic>)> {
    let steps = &evaluation.stack.steps;
    let plan = Plan {
        project,
        evaluation,
        selected: &steps.iter().map(|step| step.fix.id).collect(),
        proves: true,
        trust: if trial.records {
            Trust::ForEvidence
        } else {
            Trust::Incremental
        },
        building: &trial.building,
    };
    let verification = verification::run(workspace, &plan, build_in)?;

    let mut errors = findings::of_build(&verification.build, NotRunPolicy::Allow);
    for results in &verification.fixes {
        let fix = project.fix(results.id)?;
        errors.extend(findings::of_tests(fix, results, NotRunPolicy::Allow));
        if let Some(finding) = findings::of_proof(fix, results, NotRunPolicy::Allow) {
            workspace.context.warn(match results.proof.proof {
                Proof::PassesWithout => finding.about("this may no longer be needed"),
                _ => finding,
            });
        }
    }
    errors.extend(lost_tests::find(workspace, &plan, old, &verification)?);
    if trial.records {
        errors.extend(findings::of_unexplained(&verification.unexplained));
    }
    Ok((verification, errors))
}

/// Adds the results to the evidence, once the bump is stored.
pub(super) fn record<'a>(
    workspace: &'a Workspace,
    project: &Project,
    evaluation: &Evaluation,
    verification: &Verification,
) -> evaluate::Result<Transaction<'a>> {
    let tree = TestedTree {
        tree: &evaluation.digest,
        stack: &evaluation.stack.digest(),
    };
    let results = HostResults {
        host: workspace.evaluator()?.host_name(),
        host_steps: Recipe::of_host(&workspace.evaluator()?.host),
        build: verification.build.clone(),
        fixes: verification.fixes.clone(),
    };
    plans::record_evidence(workspace, project, tree, &[results])
}
