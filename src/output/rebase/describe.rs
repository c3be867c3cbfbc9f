//! The output of a bump or a capture, and the bump's report.

use std::path::Path;

use serde::Serialize;

use super::outcomes::Outcomes;
use super::patch_changes::{self, PatchChange};
use super::summary::{self, DeltaChange, DeltaScope, LeftOut, PinMove, TouchingCommit};
use super::{conflicts, stack_edit};
use crate::diagnostic::{Diagnostic, Result, count, listing};
use crate::engine::Workspace;
use crate::engine::branches::Settled;
use crate::engine::rebase::without_fix::WithoutFix;
use crate::engine::rebase::{Conclusion, RebaseKind, Run};
use crate::engine::work_tree::checkout::WrittenTree;
use crate::history::undone::AuditEntry;
use crate::model::FixId;
use crate::model::features::{self, Features};
use crate::model::verdict::{Outcome, Verdict};
use crate::output::answer::Envelope;
use crate::output::command_output::Output;
use crate::output::drift;
use crate::output::line::Line;
use crate::output::pin_tags::PinTags;
use crate::output::reports::FixReport;
use crate::output::run_summary::ResultsText;
use crate::output::styles;
use crate::output::table::{table, tally};
use crate::render::BUMP_REPORT;
use crate::source::Sources;
use crate::sys::fs;
use crate::tree::short;

/// In a longer stack, the text leaves out the fixes that were carried untouched.
const MOST_FIXES_LISTED: usize = 40;

/// The `bump` field of the JSON.
#[derive(Serialize)]
struct BumpDetail {
    dry_run: bool,
    /// Whether every layer and fix was carried or absorbed. That says nothing of the build.
    merged: bool,
    /// Whether the stack built, and no test failed.
    verified: bool,
    /// Whether drift was looked for. It is wherever a pin moves and the old files can be read.
    drift_searched: bool,
    /// The features that were built, if any build was tried.
    built_features: Option<Features>,
    /// Whether the records and the pin have been written.
    finished: bool,
    /// The fix that `capture` wrote to.
    amended: Option<FixId>,
    /// The upstream commits that the new stack undoes, and the old one did not.
    undone: Vec<AuditEntry>,
    moves: Vec<TaggedMove>,
    left_out: Vec<LeftOut>,
    commits: Vec<TouchingCommit>,
    delta_changes: Vec<DeltaChange>,
    /// The same, without what the forks have changed themselves.
    own_delta_changes: Vec<DeltaChange>,
    patch_changes: Vec<PatchChange>,
    report: Option<String>,
}

#[derive(Serialize)]
struct TaggedMove {
    #[serde(flatten)]
    pin: PinMove,
    from_tag: Option<String>,
    to_tag: Option<String>,
}

/// The output for two branches that have been made one stack.
pub fn settled(workspace: &Workspace, settled: &Settled) -> Result<Output> {
    if matches!(settled.run.conclusion, Conclusion::Finished) && settled.run.updated.is_empty() {
        let output = Output::of_project(&*workspace.project()?);
        return Ok(output.with_message("the merge is settled"));
    }
    let moves = settled.renumbered.iter();
    let lines = moves.map(|(file, id)| format!("{file} is now fix {id}").into());
    describe_after(lines.collect(), workspace, &settled.run, None)
}

/// The output of a run. It writes the report into `report_file`, if there is one.
pub fn describe(workspace: &Workspace, run: &Run, report_file: Option<&Path>) -> Result<Output> {
    describe_after(Vec::new(), workspace, run, report_file)
}

/// The same as `describe`, with these lines before the rest.
pub fn describe_after(
    mut lines: Vec<Line>,
    workspace: &Workspace,
    run: &Run,
    report_file: Option<&Path>,
) -> Result<Output> {
    let outcomes = Outcomes::of(&run.pass)?;
    for combination in &run.pass.combinations {
        let warnings = combination
            .carried
            .fixes
            .iter()
            .flat_map(|fix| &fix.warnings);
        workspace.context.warnings.extend(warnings.cloned());
    }
    if !matches!(
        run.request.command(),
        RebaseKind::Bump | RebaseKind::Capture
    ) {
        return Ok(stack_edit::describe(lines, run, outcomes));
    }

    let errors = match &run.conclusion {
        Conclusion::Finished => Vec::new(),
        Conclusion::Failed(errors) => errors.clone(),
        Conclusion::NeedsAPerson => {
            let paused = (!run.is_dry_run).then_some(run.request.command());
            conflicts::findings(&run.pass, &outcomes, paused)
        }
    };

    let mut output = Output::default();
    output.layers = outcomes.layers;
    output.fixes = outcomes.fixes.into_values().collect();
    run.project
        .sort_by_position(&mut output.fixes, |fix| fix.id);
    if let Some(verification) = &run.verification {
        output.build = verification.build.clone();
        output = output.with_results(&verification.fixes);
    }

    for tried in &run.without {
        let mut reports = output.fixes.iter_mut();
        if let Some(report) = reports.find(|report| report.id == tried.id) {
            report.without = Some(tried.result);
            lines.push(without_line(report, tried));
        }
    }

    let report_file = report_file.filter(|_| !run.is_refused());
    let detail = BumpDetail::new(workspace, run, report_file)?;
    let output = output.with_updated(run.updated.clone()).with_errors(errors);
    let mut open = Vec::new();
    if run.request.command() == RebaseKind::Bump {
        // A finished bump may have recorded a build.
        let project = if detail.finished {
            workspace.project()?
        } else {
            run.project.clone()
        };
        let stored = || project.stored_drift().unwrap_or_default();
        open = project.open_drift(run.drift.clone().unwrap_or_else(stored))?;
    }
    let output = output.with_drift(&open);
    if !run.is_refused() {
        lines.extend(drift::summary(&open, &drift_command(run)));
        lines.extend(detail.lines(&output, &workspace.context.warnings.to_vec()));
        lines.extend(released_candidates(run));
    }
    let output = output
        .with_tree(run.tree.clone())
        .with_detail("bump", &detail)
        .with_lines(lines);

    // The bump stands whether or not its report can be written.
    if let Some(file) = report_file
        && let Err(error) = write_report(workspace, run, &output, file)
    {
        workspace.context.warn(error);
    }
    Ok(output)
}

/// A line for each candidate whose `after` names a commit that this bump brings to its destination.
fn released_candidates(run: &Run) -> Vec<Line> {
    let mut lines = Vec::new();
    for fix in run
        .project
        .fixes
        .iter()
        .filter(|fix| !fix.is_retired() && !run.pass.is_emptied(fix.id))
    {
        let Some(after) = &fix.record.upstream.after else {
            continue;
        };
        let mut histories = run.pass.histories.iter();
        let own = histories.find(|it| it.name == run.project.destination_of(fix));
        if own.is_some_and(|it| it.commits.iter().any(|commit| commit.id.is_named_by(after))) {
            lines.push(Line::markup(&format!(
                "{fix} is no longer held back: its destination has {after}, so `fixstack export` takes it"
            )));
        }
    }
    lines
}

fn without_line(fix: &FixReport, tried: &WithoutFix) -> Line {
    let reason = tried.reason.as_deref().unwrap_or_default();
    let answer = match tried.result {
        Verdict::Passed => {
            Line::markup(&format!("passes without it: `fixstack retire {}`", fix.id))
        }
        Verdict::NotRun => format!("not run without it: {reason}").into(),
        Verdict::Failed | Verdict::TimedOut => format!("fails without it: {reason}").into(),
    };
    Line::from(format!("fix {} ({}) on the new pin: ", fix.id, fix.slug)) + answer
}

/// The command that shows the findings of a bump in full.
fn drift_command(run: &Run) -> String {
    match run.pass.histories.first().filter(|_| run.is_dry_run) {
        Some(history) if history.range.layer.is_some() => {
            format!(
                "fixstack drift {} --layer {}",
                history.to.short(),
                history.name
            )
        }
        Some(history) => format!("fixstack drift {}", history.to.short()),
        None if run.is_dry_run => "fixstack drift TO".to_owned(),
        None => "fixstack drift".to_owned(),
    }
}

/// The output of `--abort`.
pub fn aborted(command: RebaseKind, tree: Option<WrittenTree>) -> Output {
    let result = match command {
        RebaseKind::Bump => "the pin has not moved",
        RebaseKind::Capture if tree.is_some() => "your edits are back in the tree",
        RebaseKind::Capture => "nothing was captured",
        RebaseKind::Pick => "nothing was picked",
        RebaseKind::Import => "nothing was imported",
        RebaseKind::Reorder | RebaseKind::Renumber => "the order is as it was",
        RebaseKind::Fold | RebaseKind::Move | RebaseKind::Audit => "the fixes are as they were",
        RebaseKind::Drop | RebaseKind::Retire => "the fix stays",
        RebaseKind::Restore => "the fix stays retired",
    };
    Output::default().with_tree(tree).with_message(format!(
        "dropped the {command}: {result}; records that you changed meanwhile stay as they are"
    ))
}

fn write_report(workspace: &Workspace, run: &Run, output: &Output, file: &Path) -> Result<()> {
    let warnings = workspace.context.warnings.to_vec();
    let text = run
        .project
        .render(BUMP_REPORT, &Envelope::new(output, &warnings))?;
    fs::write(file, text.as_bytes())
}

impl BumpDetail {
    fn new(workspace: &Workspace, run: &Run, report_file: Option<&Path>) -> Result<Self> {
        let merged = !run.pass.needs_a_person();
        let amended = run.request.captured_id();
        let has_succeeded = matches!(run.conclusion, Conclusion::Finished);
        let verification = run.verification.as_ref();
        let has_built = verification.is_some_and(|tried| tried.build.result == Verdict::Passed);

        let mut delta_changes = Vec::new();
        if merged && amended.is_none() {
            delta_changes = summary::delta_changes(&run.pass, DeltaScope::WithForks)?;
        }
        let mut own_delta_changes = delta_changes.clone();
        if !delta_changes.is_empty() && !run.request.new.layers.is_empty() {
            own_delta_changes = summary::delta_changes(&run.pass, DeltaScope::Own)?;
        }
        Ok(Self {
            dry_run: run.is_dry_run,
            merged,
            verified: has_built && has_succeeded,
            drift_searched: run.drift.is_some(),
            built_features: verification.map(|tried| tried.features.clone()),
            finished: has_succeeded && !run.is_dry_run,
            amended,
            undone: run.undone.clone(),
            left_out: summary::left_out(&run.pass),
            moves: tagged_moves(&workspace.evaluator()?.sources, run)?,
            commits: summary::touching_commits(&run.pass),
            delta_changes,
            own_delta_changes,
            patch_changes: patch_changes::of(run)?,
            report: report_file.map(|file| fs::relative(workspace.root(), file)),
        })
    }

    fn lines(&self, output: &Output, warnings: &[Diagnostic]) -> Vec<Line> {
        let mut lines: Vec<Line> = self.moves.iter().map(move_line).collect();
        lines.extend(self.outcome_table(output));
        lines.extend(self.left_out.iter().map(left_out_line));

        let mut tests = output.fixes.iter().flat_map(|fix| &fix.tests);
        if !output.build.steps.is_empty() || tests.any(|test| test.digest.is_some()) {
            let results = ResultsText {
                build: &output.build,
                fixes: output.fixes.iter().collect(),
                has_proofs: true,
                problems: &[warnings, &output.errors].concat(),
            };
            lines.extend(results.lines());
        }

        lines.push(self.conclusion(output));
        if let Some(file) = &self.report {
            lines.push(format!("the report is in {file}").into());
        }
        lines
    }

    fn outcome_table(&self, output: &Output) -> Vec<Line> {
        let lists_all = self.amended.is_none() && output.fixes.len() <= MOST_FIXES_LISTED;
        let is_news = |outcome: &Outcome| lists_all || *outcome > Outcome::Moved;

        let mut rows = Vec::new();
        for layer in &output.layers {
            if let Some(outcome) = layer.outcome.filter(is_news) {
                rows.push([
                    format!("  layer {}", layer.name).into(),
                    Line::result(outcome),
                    Line::default(),
                ]);
            }
        }
        for fix in &output.fixes {
            if let Some(outcome) = fix.outcome.filter(is_news)
                && !fix.is_retired()
                && self.amended != Some(fix.id)
            {
                rows.push([
                    format!("  fix {} ({})", fix.id, fix.slug).into(),
                    Line::result(outcome),
                    fix.reason.as_deref().unwrap_or_default().into(),
                ]);
            }
        }
        table(rows)
    }

    fn conclusion(&self, output: &Output) -> Line {
        if !self.merged && self.dry_run {
            return "the bump would stop; nothing was changed".into();
        }
        if !self.finished && !output.updated.is_empty() {
            return Line::styled(styles::BAD, "stopped");
        }
        if !self.merged {
            return conflicts::stopped_line();
        }

        if let Some(id) = self.amended {
            if !self.finished {
                return Line::markup(
                    "not captured yet; your edits are kept, and `fixstack capture` goes on",
                );
            }
            let amended = output.fixes.iter().filter(|fix| fix.id == id);
            let files = listing(amended.flat_map(|fix| &fix.files));
            return format!("captured into fix {id}: {files}").into();
        }

        if !self.finished {
            return self.state() + "; no committed file has changed";
        }
        if self.moves.is_empty() && output.updated.is_empty() {
            return "no pin has moved: name a revision, or change the pin in the manifest".into();
        }
        if output.fixes.is_empty() {
            return self.state();
        }
        let outcomes = output.fixes.iter().filter_map(|fix| fix.outcome);
        self.state() + ": " + tally(outcomes, Line::result)
    }

    fn state(&self) -> Line {
        if !self.verified {
            let doubt = Line::styled(styles::DOUBTFUL, "not verified");
            return Line::result(Outcome::Merged) + ", " + doubt;
        }
        let mut line = Line::styled(styles::GOOD, "merged and verified");
        if let Some(built) = self.built_features.as_ref().filter(|it| !it.is_empty()) {
            line += format!(" with features `{}`", features::label(built));
        }
        line
    }
}

fn tagged_moves(sources: &Sources, run: &Run) -> Result<Vec<TaggedMove>> {
    let moves = summary::moves(sources, run)?;
    if moves.is_empty() {
        return Ok(Vec::new());
    }

    let tags = PinTags::of(sources, &run.request.old);
    let tagged = |pin: PinMove| TaggedMove {
        from_tag: tags.tag(&pin.name, &pin.from),
        to_tag: tags.tag(&pin.name, &pin.to),
        pin,
    };
    Ok(moves.into_iter().map(tagged).collect())
}

fn move_line(moved: &TaggedMove) -> Line {
    let pin = &moved.pin;
    let name = |version: &str, tag: &Option<String>, date: &Option<String>| match (tag, date) {
        (Some(tag), _) => Line::styled(styles::STRONG, tag),
        (None, Some(date)) => Line::commit(short(version)) + format!(" ({date})"),
        (None, None) => Line::styled(styles::STRONG, version),
    };
    let from = name(&pin.from, &moved.from_tag, &pin.from_date);
    let to = name(&pin.to, &moved.to_tag, &pin.to_date);

    let mut line = Line::from(format!("{}: ", pin.name)) + from + " → " + to;
    if let Some(commits) = pin.commits {
        line += format!(", {}", count(commits, "new commit"));
    }
    if moved.from_tag.is_some() || moved.to_tag.is_some() {
        let range = Line::commit(short(&pin.from)) + ".." + Line::commit(short(&pin.to));
        line += Line::from(" (") + range + ")";
    }
    line
}

fn left_out_line(left_out: &LeftOut) -> Line {
    let lead = format!(
        "layer {}: `paths` leaves out the fork's changes to ",
        left_out.layer
    );
    Line::markup(&lead) + listing(&left_out.paths)
}
