//! The rows of `list`, and what it says below them.

use std::iter;

use serde::Serialize;

use super::evidence::{FixEvidence, RecordedResults};
use crate::diagnostic::{self, count};
use crate::engine::Workspace;
use crate::engine::rebase::{RebaseKind, pause};
use crate::evaluate::{Context, Result};
use crate::output::Output;
use crate::output::reports::FixReport;
use crate::output::table::table;
use crate::project::Project;
use crate::stack::Item;

#[derive(Serialize)]
struct ListDetail {
    /// The recorded results of each fix, in the order of `fixes`.
    evidence: Vec<FixEvidence>,
    /// The command that has stopped, if one has.
    stopped: Option<RebaseKind>,
    /// What the stopped command waits for.
    waiting: Vec<String>,
}

pub fn run(context: &Context) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.stored_project()?;
    let mut output = Output::of_project(&project);
    let mut detail = ListDetail {
        evidence: evidence(context, &project),
        stopped: None,
        waiting: Vec::new(),
    };

    if let Some(paused) = or_warn(context, pause::load(workspace.root())).flatten() {
        detail.stopped = Some(paused.request.command());
        detail.waiting = paused.waiting_lines();
        for layer in &mut output.layers {
            layer.outcome = paused.waiting_outcome(&Item::Layer(layer.name.clone()));
        }
        for fix in &mut output.fixes {
            fix.outcome = paused.waiting_outcome(&Item::Fix(fix.id)).or(fix.outcome);
        }
    }

    let lines = detail.lines(&output.fixes);
    Ok(output.with_detail("list", &detail).with_lines(lines))
}

fn evidence(context: &Context, project: &Project) -> Vec<FixEvidence> {
    let recorded = or_warn(context, RecordedResults::of(project)).flatten();

    let mut all = Vec::new();
    for fix in &project.fixes {
        let found = recorded
            .as_ref()
            .and_then(|recorded| or_warn(context, recorded.of_fix(project, fix)));
        all.push(found.unwrap_or_else(|| FixEvidence::none(fix)));
    }
    all
}

/// The fixes are worth listing even where a file that adds to them cannot be read.
fn or_warn<T>(context: &Context, result: diagnostic::Result<T>) -> Option<T> {
    result.map_err(|error| context.warn(error)).ok()
}

impl ListDetail {
    fn lines(&self, fixes: &[FixReport]) -> Vec<String> {
        let rows: Vec<_> = iter::zip(fixes, &self.evidence)
            .map(|(fix, evidence)| row(fix, evidence))
            .collect();
        let mut lines = table(&rows);
        if fixes.is_empty() {
            lines.push("no fixes yet: `fixstack new TITLE` begins one".to_owned());
        }

        if let Some(command) = self.stopped {
            lines.push(format!(
                "a {command} has stopped: finish it with `fixstack {command} --continue`, or drop \
                 it with `--abort`"
            ));
            lines.extend(self.waiting.iter().map(|item| format!("  waiting: {item}")));
        } else if self.evidence.iter().any(FixEvidence::has_stale) {
            lines.push("`fixstack verify --prove --record` renews stale results".to_owned());
        }
        lines
    }
}

fn row(fix: &FixReport, evidence: &FixEvidence) -> [String; 6] {
    let waiting = fix.outcome.filter(|outcome| outcome.needs_a_person());
    [
        format!("{:>3}", fix.id),
        fix.standing(),
        count(fix.files.len(), "file"),
        evidence.tests_cell(),
        waiting.map_or_else(|| evidence.proof_cell(), |outcome| outcome.to_string()),
        fix.title.clone(),
    ]
}
