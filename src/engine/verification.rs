//! Builds a stack, runs its fixes' tests, and proves them.

use std::collections::BTreeSet;

use super::build_options::BuildOptions;
use super::workspace::Workspace;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::evaluate::Evaluation;
use crate::model::FixId;
use crate::model::build::{BuildStep, Symbols};
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::host::Host;
use crate::project::Project;
use crate::runner::build::BuildReport;
use crate::runner::proof::ProofReport;
use crate::runner::test::TestReport;
use crate::runner::{self, BuildFolder, Building, Results, Reuse, Scratch, Setup, TestJob};
use crate::tree::{Tree, TreePath};

/// What is to be verified.
pub struct Plan<'a> {
    pub project: &'a Project,
    pub evaluation: &'a Evaluation,
    /// The fixes whose tests run.
    pub selected: &'a BTreeSet<FixId>,
    pub proves: bool,
    pub building: &'a BuildOptions,
}

/// Where the stack is built.
#[derive(Clone, Copy)]
pub enum BuildIn<'a> {
    /// In the user's tree, which holds the stack already.
    WorkTree(Reuse<'a>),
    Scratch,
}

pub struct Verification {
    /// The features that were built.
    pub features: Features,
    pub build: BuildReport,
    /// The results of each selected fix, in order of application.
    pub fixes: Vec<FixResults>,
}

#[derive(Clone)]
pub struct FixResults {
    pub id: FixId,
    pub tests: Vec<TestReport>,
    pub proof: ProofReport,
}

pub fn run(workspace: &Workspace, plan: &Plan<'_>, build_in: BuildIn<'_>) -> Result<Verification> {
    let stack = &plan.evaluation.stack;
    let features = &plan.evaluation.features;
    let setup = setup(
        workspace,
        plan.project,
        features,
        stack.fixed_paths(),
        plan.building,
    )?;
    let work = workspace.work();
    let scratch = Scratch::new(&setup, &work);

    let mut fixes = stack.fixes();
    fixes.retain(|fix| plan.selected.contains(&fix.id));
    let mut jobs = Vec::new();
    for fix in &fixes {
        jobs.push(test_jobs(plan.project, fix)?);
    }

    let all_jobs = jobs.concat();
    let Results { mut build, tests } = match build_in {
        BuildIn::Scratch => scratch.verify("bump", &stack.tree, &all_jobs, Building::Always)?,
        BuildIn::WorkTree(reuse) => in_work_tree(workspace, &setup, &stack.tree, &all_jobs, reuse)?,
    };
    build.errors = runner::with_owners(&build.errors, stack)?;

    let mut remaining_tests = tests.into_iter();
    let mut results = Vec::new();
    for (fix, jobs) in fixes.iter().zip(&jobs) {
        let mut tested = FixResults {
            id: fix.id,
            tests: remaining_tests.by_ref().take(jobs.len()).collect(),
            proof: ProofReport::default(),
        };
        if plan.proves && build.result.is_failure() {
            tested.proof.proof_reason = Some("the build fails even with the fix".to_owned());
        } else if plan.proves {
            let proved = scratch.prove(stack, fix.id, jobs, &tested.tests)?;
            tested.proof = proved.proof;
            tested.tests = proved.tests;
        }
        results.push(tested);
    }

    Ok(Verification {
        features: features.clone(),
        build,
        fixes: results,
    })
}

fn in_work_tree(
    workspace: &Workspace,
    setup: &Setup<'_>,
    tree: &Tree,
    jobs: &[TestJob<'_>],
    reuse: Reuse<'_>,
) -> Result<Results> {
    let mut worktree = workspace.worktree();
    let folder = BuildFolder::new(setup, workspace.work());
    let results = worktree.noting_products(|| folder.verify(tree, jobs, reuse))?;

    let altered = worktree.hand_edits()?;
    if !altered.is_empty() {
        let message = format!(
            "files of the tree changed during the build or the tests: {}",
            listing(altered.keys())
        );
        let help = "they now count as hand edits; let builds write to $FIXSTACK_BUILD";
        workspace
            .context
            .warn(Diagnostic::finding(message).help(help));
    }
    Ok(results)
}

/// How this machine builds a tree for these features, in which fixes have changed these files.
pub fn setup<'a>(
    workspace: &'a Workspace,
    project: &Project,
    features: &'a Features,
    changed: BTreeSet<TreePath>,
    options: &BuildOptions,
) -> Result<Setup<'a>> {
    let host = &workspace.evaluator()?.host;
    Ok(Setup {
        root: workspace.root(),
        host,
        steps: build_steps(project, host, features, options),
        features,
        changed,
        jobs: workspace.context.jobs(),
        progress: workspace.context.progress,
        compilers: Default::default(),
    })
}

/// The command line's steps if it has any, or else the host file's, or else the manifest's.
fn build_steps(
    project: &Project,
    host: &Host,
    features: &Features,
    options: &BuildOptions,
) -> Vec<BuildStep> {
    let mut steps = if let Some(script) = &options.build {
        vec![BuildStep {
            run: Some(script.clone()),
            ..BuildStep::default()
        }]
    } else if !host.build.is_empty() {
        host.build.clone()
    } else {
        project.manifest.build.clone()
    };
    steps.retain(|step| features::holds(&step.when, features));

    if let Some(prefix) = &options.symbols {
        let symbols = Symbols {
            prefix: prefix.clone(),
            ..Symbols::default()
        };
        steps.push(BuildStep {
            symbols: Some(symbols),
            ..BuildStep::default()
        });
    }
    steps
}

/// One job for each of a fix's tests.
pub fn test_jobs<'a>(project: &Project, fix: &'a Fix) -> Result<Vec<TestJob<'a>>> {
    let digests = project.fingerprints(fix)?.tests;
    let tests = fix.record.tests.iter().zip(digests).enumerate();
    let jobs = tests.map(|(index, (test, digest))| TestJob {
        fix: fix.id,
        index,
        test,
        digest,
    });
    Ok(jobs.collect())
}
