//! Finds the tests that ran on the old pin, and that the new one no longer has.
//!
//! Such a test does not fail, so nothing else would tell that its fix has lost its guard.

use itertools::izip;

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::verification::{self, Plan, Verification};
use crate::engine::workspace::Workspace;
use crate::model::fix::{Fix, Part};
use crate::model::verdict::Verdict;
use crate::presence;
use crate::stack::Stack;
use crate::text::lines;
use crate::tree::{PathFilter, Tree, content};
use crate::verify::{Building, Scratch};

const HELP: &str = "see whether upstream has renamed the test, or reverted the fix; then mend the \
    record's `tests`, or `fixstack restore` a retired fix";

/// An error for each such test.
pub(super) fn find(
    workspace: &Workspace,
    plan: &Plan<'_>,
    old: &Stack,
    verification: &Verification,
) -> Result<Vec<Diagnostic>> {
    let project = plan.project;
    let mut errors = Vec::new();
    let mut suspects = Vec::new();
    for results in &verification.fixes {
        let fix = project.fix(results.id)?;
        for (job, test) in izip!(verification::test_jobs(project, fix)?, &results.tests) {
            if test.has_declined() {
                suspects.push((job, test.reason.as_deref().unwrap_or_default()));
            }
        }

        // A command that runs a whole file passes without the case that upstream has taken out.
        let has_command = fix
            .record
            .tests
            .iter()
            .any(|it| it.needs_build() && it.suite.is_empty());
        if fix.is_retired()
            && has_command
            && let Some(revived) = project.revived(fix)
        {
            let test_paths = verification::test_paths(project, fix)?.filter;
            let has_tests = |tree: &Tree| has_its_tests(&revived, &test_paths, tree);
            if has_tests(&old.tree)? && !has_tests(&plan.evaluation.stack.tree)? {
                let message = format!(
                    "{fix} is retired, and the new pin no longer has the test that it added"
                );
                errors.push(
                    Diagnostic::finding(message)
                        .at(fix.document.place("tests"))
                        .help(HELP),
                );
            }
        }
    }
    if suspects.is_empty() {
        return Ok(errors);
    }

    // Only a run can tell them from tests that have always skipped themselves here.
    let features = &plan.evaluation.features;
    let setup = verification::setup(
        workspace,
        project,
        features,
        old.fixed_paths(),
        plan.building,
    )?;
    let jobs: Vec<_> = suspects.iter().map(|(job, _)| job.clone()).collect();
    let work = workspace.work();
    let scratch = Scratch::new(&setup, &work);
    let on_old_pin = || scratch.verify("old-pin", &old.tree, &jobs, Building::IfTestsNeedIt);
    let before = setup
        .progress
        .during_step("running tests on the old pin", on_old_pin)?;

    for ((job, reason), before) in izip!(suspects, before.tests) {
        if before.result == Verdict::Passed {
            let fix = project.fix(job.fix)?;
            let name = &job.test.name;
            let message =
                format!("{fix}: test `{name}` ran on the old pin, and no longer does: {reason}");
            let place = fix.document.place(&format!("tests.{}", job.index));
            errors.push(Diagnostic::finding(message).at(place).help(HELP));
        }
    }
    Ok(errors)
}

/// Whether a tree's test files have most of the lines that the fix adds to its own. Upstream may
/// have moved them, and changed a few.
fn has_its_tests(fix: &Fix, test_paths: &PathFilter, tree: &Tree) -> Result<bool> {
    let mut added = Vec::new();
    for part in fix.parts.iter() {
        if let Part::Diff { patch, .. } = part {
            let of_tests = patch.sides().filter(|(path, _)| test_paths.matches(path));
            added.extend(of_tests.flat_map(|(_, [old, new])| presence::without(&new, &old)));
        }
    }
    added.retain(|line| lines::has_word(line));

    let mut missing: Vec<&[u8]> = added.iter().map(|line| line.trim_ascii()).collect();
    for (_, entry) in tree.iter().filter(|(path, _)| test_paths.matches(path)) {
        let text = content(Some(entry))?;
        let present: Vec<&[u8]> = lines::split(&text)
            .into_iter()
            .map(<[u8]>::trim_ascii)
            .collect();
        missing = presence::without(&missing, &present);
    }
    Ok(missing.len() * 2 < added.len())
}
