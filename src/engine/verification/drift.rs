//! The findings of drift that a build may explain its errors by, or close.

use std::collections::BTreeSet;

use crate::diagnostic::{Diagnostic, listing};
use crate::drift::{CaughtBy, Finding};
use crate::engine::workspace::Workspace;
use crate::evaluate::Evaluation;
use crate::history::drift::{DriftSearch, Stage};
use crate::project::Project;
use crate::tree::TreePath;
use crate::verify::build::BuildReport;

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

/// A warning for the open findings of drift that a build could have closed, and has not.
pub(super) fn unclosed_warning(open: &[Finding], build: &BuildReport) -> Option<Diagnostic> {
    let unclosed = open
        .iter()
        .filter(|it| it.caught_by != CaughtBy::Nothing && !build.closes.contains(&it.id()));
    let files: BTreeSet<&TreePath> = unclosed.map(|finding| &finding.path).collect();
    let message = format!(
        "drift stays open in {}: nothing shows that this build has compiled and linked that",
        listing(&files)
    );
    let help = "let the build keep its objects in $FIXSTACK_BUILD or print its commands, and check a \
        library with `--symbols PREFIX`";
    (!files.is_empty()).then(|| Diagnostic::finding(message).help(help))
}
