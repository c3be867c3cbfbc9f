//! Finds tests for fixes in the source's suite, and writes them into their records.

use std::collections::BTreeSet;

use serde_yaml::Mapping;

use super::run::{setup, test_paths};
use crate::diagnostic::{Diagnostic, Result};
use crate::engine::workspace::Workspace;
use crate::evaluate::Evaluation;
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::record::slug;
use crate::project::{Changes, MANIFEST, Project};
use crate::verify::build_options::BuildOptions;
use crate::verify::proof::{InPlace, Link, Prover};
use crate::verify::{BuildFolder, Scratch, Setup, suite};

pub struct LinkRequest<'a> {
    pub project: &'a Project,
    pub evaluation: &'a Evaluation,
    pub fixes: &'a BTreeSet<FixId>,
    /// Whether to build in the user's tree, which must hold the stack.
    pub is_in_place: bool,
    pub building: &'a BuildOptions,
}

pub fn find(workspace: &Workspace, request: &LinkRequest<'_>) -> Result<Vec<Link>> {
    let Evaluation {
        stack, features, ..
    } = request.evaluation;
    let setup = Setup {
        applied: stack.steps.iter().map(|step| step.fix.id).collect(),
        ..setup(
            workspace,
            request.project,
            features,
            stack.fixed_paths(),
            request.building,
        )?
    };
    if setup.suite.is_none() {
        let framework = suite::detect(&stack.tree)?.map_or("NAME".to_owned(), |it| it.to_string());
        let error = Diagnostic::invalid("`link` needs to know the source's test framework");
        return Err(error
            .in_file(MANIFEST)
            .help(format!("add `suite: {{framework: {framework}}}`")));
    }

    let mut fixes = Vec::new();
    for step in stack
        .steps
        .iter()
        .filter(|it| request.fixes.contains(&it.fix.id))
    {
        fixes.push((step, test_paths(request.project, &step.fix)?));
    }

    let work = workspace.work();
    let folder = BuildFolder::new(&setup, work.clone());
    if request.is_in_place {
        folder.verify(&mut workspace.worktree(), &stack.tree, &[])?;
    }
    let in_place = || InPlace::new(&folder, workspace.worktree(), &stack.tree);
    let prover = Prover {
        stack,
        scratch: &Scratch::new(&setup, &work),
        in_place: request.is_in_place.then(in_place),
        progress: setup.progress,
    };
    prover.link_all(&fixes)
}

/// The records with a test for the cases that they do not have yet.
pub fn with_tests(project: &Project, links: &[Link]) -> Result<Changes> {
    let mut changes = Changes::default();
    for link in links {
        let fix = project.fix(link.id)?;
        let mut cases = link.cases.clone();
        cases.retain(|case| {
            fix.record
                .tests
                .iter()
                .all(|test| !test.suite.contains(case))
        });
        let Some(first) = cases.first() else {
            continue;
        };

        let test = Mapping::from_iter([
            ("name".into(), unused_name(fix, first).into()),
            ("suite".into(), cases.into()),
        ]);
        let mut document = fix.document.clone();
        if fix.record.tests.is_empty() {
            document.remove("untested")?;
            document.set_block("tests", vec![test])?;
        } else {
            document.push("tests", test)?;
        }
        changes.save(&document);
    }
    Ok(changes)
}

/// A name for a test, after the last part of its first case's.
fn unused_name(fix: &Fix, case: &str) -> String {
    let function = case.split('[').next().unwrap_or(case);
    let last = function
        .rsplit([':', '.'])
        .next()
        .filter(|_| !case.contains(' '));
    let name = slug(last.unwrap_or(case));

    let is_unused = |name: &String| fix.record.tests.iter().all(|test| test.name != *name);
    let numbered = (2..).map(|number| format!("{name}-{number}"));
    let mut names = std::iter::once(name.clone()).chain(numbered);
    names.find(is_unused).unwrap_or_default()
}
