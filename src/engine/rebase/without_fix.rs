//! Runs the tests of a fix that stops a bump, on the new pin without it.
//!
//! A fix often conflicts because upstream has mended the same lines. Its tests know whether it has.

use super::intent::BumpTrial;
use super::pass::Combination;
use crate::diagnostic::{Result, listing};
use crate::engine::verification;
use crate::engine::workspace::Workspace;
use crate::model::FixId;
use crate::model::verdict::{Outcome, Verdict};
use crate::project::Project;
use crate::stack::carry::CarriedFix;
use crate::stack::merge::Merger;
use crate::text::merge::Side;
use crate::tree::{Delta, Tree, TreePath};
use crate::verify::proof::{PartedFix, is_read};
use crate::verify::{Building, Scratch};

pub struct WithoutFix {
    pub id: FixId,
    /// A time-out counts as a failure.
    pub result: Verdict,
    /// Why the tests did not pass.
    pub reason: Option<String>,
}

pub(super) fn try_each(
    workspace: &Workspace,
    project: &Project,
    combination: &Combination,
    trial: &BumpTrial,
) -> Result<Vec<WithoutFix>> {
    let Combination {
        features, carried, ..
    } = combination;
    let changed = carried.base.diff(&carried.tree).paths().cloned().collect();
    let setup = verification::setup(workspace, project, features, changed, &trial.building)?;
    let work = workspace.work();
    let scratch = Scratch::new(&setup, &work);

    let mut all = Vec::new();
    for fix in &carried.fixes {
        if fix.outcome.needs_a_person() && fix.outcome != Outcome::Blocked {
            let id = fix.fix.id;
            let task = format!("testing the new pin without fix {id}");
            let run = || try_one(project, &scratch, combination, fix);
            let (result, reason) = setup.progress.during_step(&task, run)?;
            all.push(WithoutFix { id, result, reason });
        }
    }
    Ok(all)
}

fn try_one(
    project: &Project,
    scratch: &Scratch<'_>,
    combination: &Combination,
    carried: &CarriedFix,
) -> Result<(Verdict, Option<String>)> {
    let not_run = |reason: String| Ok((Verdict::NotRun, Some(reason)));
    let fix = &carried.fix;
    let jobs = verification::test_jobs(project, fix)?;
    if jobs.is_empty() {
        return not_run("it has no test".to_owned());
    }

    // Where its tests conflict, upstream's side may lack the very check.
    let change = carried.merged.taking(Side::Local);
    let others = &combination.carried.tree;
    let parted = PartedFix::new(&change, others, &verification::test_paths(project, fix)?)?;
    let Some(tree) = with_tests(others, &parted.tests)? else {
        return not_run("its own tests do not fit the new pin".to_owned());
    };

    let label = format!("without-{}", fix.id);
    let results = scratch.verify(&label, &tree, &jobs, Building::IfTestsNeedIt)?;
    if let Some(worst) = results
        .tests
        .iter()
        .filter(|it| it.result != Verdict::Passed)
        .max_by_key(|it| it.result)
    {
        let reason = format!(
            "`{}`: {}",
            worst.name,
            worst.reason.as_deref().unwrap_or_default()
        );
        let result = if worst.result.is_failure() {
            Verdict::Failed
        } else {
            Verdict::NotRun
        };
        return Ok((result, Some(reason)));
    }

    let old_files = combination
        .old
        .step(fix.id)
        .into_iter()
        .flat_map(|step| step.delta.paths());
    let old_files = old_files.filter(|path| change.get(path).is_none() && tree.get(path).is_some());
    let test_paths = verification::test_paths(project, fix)?.filter;
    let mut files: Vec<&TreePath> = parted.code.paths().chain(old_files).collect();
    files.retain(|path| !test_paths.matches(path));
    if !files.is_empty()
        && !is_read(
            scratch,
            &format!("control-{}", fix.id),
            &tree,
            &files,
            &jobs,
        )?
    {
        return not_run(format!("its tests do not read {}", listing(files)));
    }
    Ok((Verdict::Passed, None))
}

/// A later fix may have changed the same test files.
fn with_tests(tree: &Tree, tests: &Delta) -> Result<Option<Tree>> {
    let mut before = tree.clone();
    for change in tests {
        before.set(change.path.clone(), change.before.clone());
    }
    let merged = Merger::default().merge(tests, &before, tree)?;
    Ok(merged
        .conflicts
        .is_empty()
        .then(|| tree.with(&merged.delta)))
}
