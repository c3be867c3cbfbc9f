//! `list`: one line for each fix, with its recorded results and any conflict. It needs no source.

use std::iter;

use serde::Serialize;

use crate::diagnostic::{self, count};
use crate::engine::Workspace;
use crate::engine::rebase::{RebaseKind, pause};
use crate::engine::verification::recorded_results::{FixEvidence, RecordedResults};
use crate::evaluate::{Context, Result};
use crate::model::upstream::Status;
use crate::model::verdict::Proof;
use crate::model::verdict::Verdict;
use crate::output::reports::FixReport;
use crate::output::table::table;
use crate::output::{Line, Output, styles};
use crate::project::Project;
use crate::stack::Item;
use crate::text::lines;

#[derive(clap::Args)]
pub struct Args {
    /// Only the fixes with this upstream status; give several with commas
    #[arg(long, value_enum, value_delimiter = ',')]
    status: Vec<Status>,
}

#[derive(Serialize)]
struct ListDetail {
    /// The recorded results of each fix, in the order of `fixes`.
    evidence: Vec<FixEvidence>,
    /// The command that has stopped, if one has.
    stopped: Option<RebaseKind>,
    /// What the stopped command waits for.
    waiting: Vec<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.stored_project()?;
    let mut output = Output::of_project(&project);
    let mut detail = ListDetail {
        evidence: evidence(&workspace, &project),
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

    if !args.status.is_empty() {
        let is_wanted = |fix: &FixReport| args.status.contains(&fix.status);
        let both = iter::zip(output.fixes, detail.evidence);
        (output.fixes, detail.evidence) = both.filter(|(fix, _)| is_wanted(fix)).unzip();
    }
    for fix in &mut output.fixes {
        fix.url
            .clone_from(&project.fix(fix.id)?.record.upstream.url);
    }

    let mut lines = detail.lines(&output.fixes);
    if project.fixes.is_empty() {
        lines.insert(
            0,
            Line::markup("no fixes yet: `fixstack new TITLE` begins one"),
        );
    }
    Ok(output.with_detail("list", &detail).with_lines(lines))
}

fn evidence(workspace: &Workspace, project: &Project) -> Vec<FixEvidence> {
    let context = &workspace.context;
    let recorded = workspace
        .evaluator()
        .and_then(|it| RecordedResults::of(project, it));
    let recorded = or_warn(context, recorded).flatten();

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
    fn lines(&self, fixes: &[FixReport]) -> Vec<Line> {
        let rows = iter::zip(fixes, &self.evidence).map(|(fix, evidence)| row(fix, evidence));
        let mut lines = table(rows.collect());

        let is_unbuilt = |it: &FixEvidence| it.proof == Some(Proof::Proven) && !it.is_built;
        if self.evidence.iter().any(is_unbuilt) {
            let doubt = Line::styled(styles::DOUBTFUL, "the tree was not built");
            lines.push(doubt + " on any recorded host");
        }

        if let Some(command) = self.stopped {
            let subject = command.with_article();
            lines.push(Line::markup(&format!(
                "{subject} has stopped: finish it with `fixstack {command} --continue`, or drop \
                 it with `--abort`"
            )));
            let label = Line::from("  ") + Line::styled(styles::DOUBTFUL, "waiting") + ": ";
            lines.extend(
                self.waiting
                    .iter()
                    .map(|item| label.clone() + item.as_str()),
            );
        } else if self.evidence.iter().any(FixEvidence::has_stale) {
            lines.push(Line::markup(
                "`fixstack verify --prove --record` renews stale results",
            ));
        }
        lines
    }
}

fn row(fix: &FixReport, evidence: &FixEvidence) -> [Line; 6] {
    let waiting = fix.outcome.filter(|outcome| outcome.needs_a_person());
    let standing = if fix.is_retired() {
        styles::FAINT
    } else {
        styles::PLAIN
    };
    [
        format!("{:>3}", fix.id).into(),
        Line::styled(standing, fix.standing()),
        count(fix.files.len(), "file").into(),
        tests_cell(evidence),
        waiting.map_or_else(|| proof_cell(evidence), Line::result),
        match &fix.url {
            Some(url) => format!("{}  {}", fix.title, lines::one_line(url)).into(),
            None => fix.title.as_str().into(),
        },
    ]
}

/// The worst news of the tests, such as `1/2 failed`, or else just their number.
fn tests_cell(evidence: &FixEvidence) -> Line {
    let share = |some: usize| Line::from(format!("{some}/{} ", evidence.tests));
    if evidence.failed > 0 {
        share(evidence.failed) + Line::result(Verdict::Failed)
    } else if evidence.stale > 0 {
        share(evidence.stale) + Line::styled(styles::DOUBTFUL, "stale")
    } else if evidence.passed > 0 {
        share(evidence.passed) + Line::result(Verdict::Passed)
    } else {
        count(evidence.tests, "test").into()
    }
}

fn proof_cell(evidence: &FixEvidence) -> Line {
    match evidence.proof {
        Some(proof) => Line::result(proof),
        None if evidence.proof_is_stale => Line::styled(styles::DOUBTFUL, "stale"),
        None => Line::default(),
    }
}
