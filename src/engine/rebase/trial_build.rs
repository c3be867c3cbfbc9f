//! Verifies a carried stack before the pins move.

use super::in_progress::Rebase;
use super::pass::Pass;
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::verification::findings::{self, NotRunPolicy};
use crate::engine::verification::{self, BuildIn, Plan, Verification};
use crate::evaluate::Evaluation;
use crate::project::Project;
use crate::verify::build_options::BuildOptions;
use crate::verify::errors::BuildError;
use crate::verify::{self, Trust};

/// Builds, tests and proves the carried stack, and also returns what speaks against it.
pub(super) fn run(
    pass: &Pass,
    rebase: &Rebase<'_>,
    project: &Project,
    evaluation: &Evaluation,
    building: &BuildOptions,
    build_in: BuildIn,
) -> Result<(Verification, Vec<Diagnostic>)> {
    let workspace = rebase.workspace;
    let steps = &evaluation.stack.steps;
    let plan = Plan {
        project,
        evaluation,
        selected: &steps.iter().map(|step| step.fix.id).collect(),
        proves: true,
        trust: Trust::Incremental,
        building,
    };
    let mut verification = verification::run(workspace, &plan, build_in)?;
    verification.build.errors =
        with_likely_commits(pass, rebase, evaluation, &verification.build.errors)?;

    let mut errors = findings::of_build(&verification.build, NotRunPolicy::Allow);
    for results in &verification.fixes {
        let fix = project.fix(results.id)?;
        errors.extend(findings::of_tests(fix, results, NotRunPolicy::Allow));
        if let Some(finding) = findings::of_proof(fix, results, NotRunPolicy::Allow) {
            workspace
                .context
                .warn(finding.about("this may no longer be needed"));
        }
    }
    Ok((verification, errors))
}

/// Names the upstream commit that is likely to have caused each build error.
fn with_likely_commits(
    pass: &Pass,
    rebase: &Rebase<'_>,
    evaluation: &Evaluation,
    errors: &[BuildError],
) -> Result<Vec<BuildError>> {
    let Some(history) = pass.histories.first().filter(|_| !errors.is_empty()) else {
        return Ok(errors.to_vec());
    };
    let sources = &rebase.workspace.evaluator()?.sources;

    // A fork was written against its base, so the cause may lie before the old pin.
    let mut from = &history.from;
    if history.range.layer.is_none() {
        for layer in &evaluation.pins.layers {
            if sources.is_ancestor(&layer.base, from)? {
                from = &layer.base;
            }
        }
    }

    let range = sources.range(from, &history.to)?;
    let commits = sources
        .view(&evaluation.pins)
        .first_parent_commits(from, &range)?;
    verify::with_likely_commits(errors, &evaluation.stack.tree, &commits)
}
