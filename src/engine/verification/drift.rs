//! The findings of drift that a build may explain its errors by, or close.

use std::collections::BTreeSet;

use crate::diagnostic::Result;
use crate::diagnostic::{Diagnostic, listing};
use crate::drift::{CaughtBy, Finding};
use crate::engine::workspace::Workspace;
use crate::evaluate::Evaluation;
use crate::history::drift::{DriftSearch, Stage};
use crate::model::verdict::Verdict;
use crate::project::Project;
use crate::tree::TreePath;
use crate::verify::BuildFolder;
use crate::verify::build::BuildReport;
use crate::verify::proof::InPlace;

/// The findings that no fix has dealt with in the stack. A build stands without them, so there are
/// none where upstream's history is out of reach.
pub(super) fn unmended(
    workspace: &Workspace,
    project: &Project,
    evaluation: &Evaluation,
) -> Vec<Finding> {
    let Evaluation {
        pins,
        features,
        stack,
        ..
    } = evaluation;
    let stage = Stage {
        features: features.clone(),
        old: stack.clone(),
        new: Some(stack.clone()),
    };
    let found = workspace.evaluator().and_then(|evaluator| {
        let search = DriftSearch {
            evaluator,
            project,
            old: pins,
            new: pins,
        };
        search.run(&[stage])
    });
    let mut found = found.unwrap_or_default();
    found.retain(|finding| !finding.lines.is_empty());
    found
}

/// Tries the open findings on a build that has passed, and warns of those that it has not seen.
pub(super) fn close_findings(
    workspace: &Workspace,
    project: &Project,
    evaluation: &Evaluation,
    folder: &BuildFolder<'_>,
    passed: BuildReport,
) -> Result<BuildReport> {
    let findings = unmended(workspace, project, evaluation);
    let mut open = project.open_drift(findings)?;
    open.retain(|finding| finding.caught_by != CaughtBy::Nothing);
    if open.is_empty() {
        return Ok(passed);
    }

    let in_place = InPlace::new(folder, workspace.worktree(), &evaluation.stack.tree);
    let task = "trying which lines with drift the build compiles";
    let progress = workspace.context.progress;
    let build = match progress.during_step(task, || in_place.close_findings(&open))? {
        Some(last) if last.result != Verdict::Passed => return Ok(last),
        Some(BuildReport { closes, .. }) => BuildReport { closes, ..passed },
        None => passed,
    };

    open.retain(|finding| !build.closes.contains(&finding.id()));
    let files: BTreeSet<&TreePath> = open.iter().map(|finding| &finding.path).collect();
    if !files.is_empty() {
        let message = format!(
            "drift stays open in {}: nothing shows that this build would have refused those lines",
            listing(&files)
        );
        let help = "record a build that compiles them, and check a library with `--symbols PREFIX`; or give \
            the reason under `harmless-drift` in the manifest";
        workspace
            .context
            .warn(Diagnostic::finding(message).help(help));
    }
    Ok(build)
}
