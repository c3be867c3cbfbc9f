//! Builds a stack, runs its fixes' tests, and proves them.

use std::collections::BTreeSet;

use itertools::izip;

use super::drift;
use super::unexplained::Unexplained;
use crate::diagnostic::Result;
use crate::engine::workspace::Workspace;
use crate::evaluate::Evaluation;
use crate::model::FixId;
use crate::model::build::Cmake;
use crate::model::build::{BuildStep, Symbols};
use crate::model::features::{self, Features};
use crate::model::fix::Fix;
use crate::model::host::Host;
use crate::model::suite::Suite;
use crate::model::verdict::Proof;
use crate::model::verdict::Verdict;
use crate::project::Project;
use crate::stack::step::Step;
use crate::tree::TreePath;
use crate::verify::build::BuildReport;
use crate::verify::build_options::BuildOptions;
use crate::verify::proof::TestPaths;
use crate::verify::proof::{InPlace, ProofReport, ProofSubject, Prover};
use crate::verify::test::TestReport;
use crate::verify::{self, BuildFolder, Building, Results, Scratch, Setup, TestJob, Trust};
use crate::worktree::snapshot::{self, StoredFile};

/// What is to be verified.
pub struct Plan<'a> {
    pub project: &'a Project,
    pub evaluation: &'a Evaluation,
    /// The fixes whose tests run.
    pub selected: &'a BTreeSet<FixId>,
    pub proves: bool,
    pub trust: Trust,
    pub building: &'a BuildOptions,
}

/// Where the stack is built.
#[derive(Clone, Copy, PartialEq)]
pub enum BuildIn {
    /// In the user's tree, which holds the stack already. Proofs are built apart.
    WorkTree,
    /// In the user's tree, proofs too.
    WorkTreeWithProofs,
    /// In the user's tree, with the edits that it has on top of the stack.
    EditedWorkTree,
    Scratch,
}

pub struct Verification {
    /// The features that were built.
    pub features: Features,
    pub build: BuildReport,
    /// The results of each selected fix, in order of application.
    pub fixes: Vec<FixResults>,
    /// The files of the tree that no record explains, and on which the results may rest.
    pub unexplained: BTreeSet<TreePath>,
}

#[derive(Clone)]
pub struct FixResults {
    pub id: FixId,
    pub tests: Vec<TestReport>,
    pub proof: ProofReport,
}

pub fn run(workspace: &Workspace, plan: &Plan<'_>, build_in: BuildIn) -> Result<Verification> {
    let stack = &plan.evaluation.stack;
    let features = &plan.evaluation.features;
    let edits = edits_to_build(workspace, build_in)?;
    let tree = snapshot::laid_over(&stack.tree, &edits);

    let mut changed = stack.fixed_paths();
    changed.extend(edits.iter().map(|file| file.path.clone()));
    let applied = stack.steps.iter().filter(|step| !step.delta.is_empty());
    let mut applied: BTreeSet<FixId> = applied.map(|step| step.fix.id).collect();
    if !edits.is_empty() {
        applied.insert(verify::UNCAPTURED);
    }
    let setup = Setup {
        applied,
        trust: plan.trust,
        ..setup(workspace, plan.project, features, changed, plan.building)?
    };
    let work = workspace.work();
    let folder = BuildFolder::new(&setup, work.clone());
    let scratch = Scratch::new(&setup, &work);
    if plan.trust == Trust::Nothing {
        scratch.clean()?;
    }

    let mut steps: Vec<&Step> = stack.steps.iter().collect();
    steps.retain(|step| plan.selected.contains(&step.fix.id));
    let mut jobs = Vec::new();
    for step in &steps {
        jobs.push(test_jobs(plan.project, &step.fix)?);
    }

    let all_jobs = jobs.concat();
    let mut unexplained = Unexplained::beside(edits.iter().map(|file| file.path.clone()));
    let Results { mut build, tests } = if build_in == BuildIn::Scratch {
        scratch.verify("bump", &stack.tree, &all_jobs, Building::Always)?
    } else {
        let mut worktree = workspace.worktree();
        let results = folder.verify(&mut worktree, &tree, &all_jobs)?;
        unexplained.search(&mut worktree)?;
        results
    };
    // Edits shift lines, so the stack cannot tell whose they are.
    if edits.is_empty() {
        let is_for_evidence = plan.trust != Trust::Incremental && build_in != BuildIn::Scratch;
        if is_for_evidence && build.result == Verdict::Passed {
            build =
                drift::close_findings(workspace, plan.project, plan.evaluation, &folder, build)?;
        }
        if !build.errors.is_empty() {
            let findings = drift::unmended(workspace, plan.project, plan.evaluation);
            build.errors = verify::with_owners(&build.errors, stack)?;
            build.errors = verify::with_likely_commits(&build.errors, &findings);
        }
    }

    let mut remaining_tests = tests.into_iter();
    let mut fixes = Vec::new();
    for (step, jobs) in steps.iter().zip(&jobs) {
        fixes.push(FixResults {
            id: step.fix.id,
            tests: remaining_tests.by_ref().take(jobs.len()).collect(),
            proof: ProofReport::default(),
        });
    }

    if plan.proves && build.result.is_failure() {
        for fix in &mut fixes {
            fix.proof = ProofReport::new(Proof::NotRun, "the build fails even with the fix");
        }
    } else if plan.proves {
        let in_place = build_in == BuildIn::WorkTreeWithProofs;
        let prover = Prover {
            stack,
            scratch: &scratch,
            in_place: in_place.then(|| InPlace::new(&folder, workspace.worktree(), &stack.tree)),
            progress: setup.progress,
        };
        fixes = prove(&prover, plan.project, &steps, &jobs, &fixes)?;
        if in_place {
            unexplained.search(&mut workspace.worktree())?;
        }
    }
    workspace.context.warnings.extend(unexplained.warnings());

    Ok(Verification {
        features: features.clone(),
        build,
        fixes,
        unexplained: unexplained.into_paths(),
    })
}

/// The files in which the tree is to differ from the stack.
fn edits_to_build(workspace: &Workspace, build_in: BuildIn) -> Result<Vec<StoredFile>> {
    if build_in != BuildIn::EditedWorkTree {
        return Ok(Vec::new());
    }
    let mut worktree = workspace.worktree();
    let mut paths = worktree.uncaptured()?;
    paths.extend(worktree.changed_files()?.rewritten);

    let files = paths.iter().map(|path| worktree.stored(path));
    files.collect()
}

/// The results with their proofs. The three lists have one item for each selected fix.
fn prove(
    prover: &Prover<'_>,
    project: &Project,
    steps: &[&Step],
    jobs: &[Vec<TestJob<'_>>],
    tested: &[FixResults],
) -> Result<Vec<FixResults>> {
    let mut subjects = Vec::new();
    for (step, jobs, tested) in izip!(steps, jobs, tested) {
        let mut own_files = Vec::new();
        for test in &step.fix.record.tests {
            own_files.extend(project.test_files(&step.fix, test)?);
        }
        subjects.push(ProofSubject {
            step,
            test_paths: test_paths(project, &step.fix)?,
            own_files,
            jobs,
            baseline: &tested.tests,
        });
    }

    let proved = prover.prove_all(&subjects)?;
    let results = tested
        .iter()
        .zip(proved)
        .map(|(tested, proved)| FixResults {
            id: tested.id,
            tests: proved.tests,
            proof: proved.proof,
        });
    Ok(results.collect())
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
    let suite = host.suite.as_ref().or(project.manifest.suite.as_ref());
    Ok(Setup {
        root: workspace.root(),
        host,
        steps: build_steps(project, host, suite, features, options),
        has_nothing_to_build: project.manifest.build.as_ref().is_some_and(Vec::is_empty),
        suite: suite.cloned(),
        features,
        changed,
        applied: BTreeSet::new(),
        trust: Trust::Incremental,
        warnings: &workspace.context.warnings,
        jobs: workspace.context.jobs(),
        progress: workspace.context.progress,
        compilers: Default::default(),
    })
}

/// The command line's steps if it has any, or else the machine file's, or else the manifest's. A suite
/// whose programs must be built brings a step of its own.
fn build_steps(
    project: &Project,
    host: &Host,
    suite: Option<&Suite>,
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
    } else if let Some(steps) = &project.manifest.build {
        steps.clone()
    } else if suite.is_some_and(|it| it.framework.needs_a_build() && it.run.is_none()) {
        vec![BuildStep {
            cmake: Some(Cmake::default()),
            ..BuildStep::default()
        }]
    } else {
        Vec::new()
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
    let jobs = tests.map(|(index, (test, digest))| TestJob::new(fix.id, index, test, digest));
    Ok(jobs.collect())
}

/// Where a fix may have tests, by its record or else by the manifest.
pub fn test_paths(project: &Project, fix: &Fix) -> Result<TestPaths> {
    let globs = fix.record.test_paths.as_ref();
    TestPaths::new(globs.or(project.manifest.test_paths.as_ref()))
}
