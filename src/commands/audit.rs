//! `audit`: lists the upstream commits that the stack undoes, and puts one back.

use std::collections::BTreeSet;

use super::stack_edit::{self, StopOptions};
use crate::diagnostic::{Diagnostic, count, listing};
use crate::engine::Workspace;
use crate::engine::rebase::{Intent, RebaseKind};
use crate::evaluate::{Context, Result, pins};
use crate::history::audit::Audit;
use crate::history::undoing_fixes;
use crate::history::undone::{self, AuditEntry};
use crate::output::table::table;
use crate::output::{Line, Output, styles};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// Put all of this upstream commit back into the fixes that undo it
    #[arg(long, value_name = "COMMIT", conflicts_with = "stopped")]
    restore: Option<String>,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    if args.restore.is_some() || args.stopped.is_given() {
        return restore(context, args);
    }

    let workspace = Workspace::to_read(context)?;
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let pins = pins::settled(&project, &evaluator.sources)?;
    if pins.source.commit().is_none() && pins.layers.is_empty() {
        let error = Diagnostic::invalid("an audit needs a git source, which has commits to search")
            .at(project.document.place("source"))
            .help("pin the source's repository, in a copy of the project if need be");
        return Err(error.into());
    }

    let stacks = evaluator.sound_stacks(&project, &pins)?;
    let audit = Audit {
        project: &project,
        sources: &evaluator.sources,
        pins: &pins,
        items: None,
        suspects: &BTreeSet::new(),
    };
    let result = audit.run(&stacks);
    let entries = undone::entries(&result.undone, &project);

    // Such a commit is often lost for good, so an error would be one for ever.
    if let Some(cause) = result.passed_over.values().next() {
        let commits = listing(result.passed_over.keys().map(|commit| commit.short()));
        context.warn(
            cause
                .clone()
                .about(format!("not searched in full: {commits}")),
        );
    }

    let is_complete = result.gaps.is_empty() && result.passed_over.is_empty();
    if is_complete {
        context.warnings.extend(needless_marks(&project, &entries));
    }
    let findings = entries.iter().filter_map(|entry| entry.finding(&project));
    Ok(Output::of_project(&project)
        .with_errors(findings.chain(result.gaps))
        .with_detail("audit", &entries)
        .with_lines(lines(&entries, is_complete)))
}

/// Puts a whole commit back. To take out only the hunks that purely undo it could leave half of the
/// commit in the code.
fn restore(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Audit)? {
        return Ok(output);
    }

    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let pins = pins::settled(&project, &evaluator.sources)?;
    let stacks = evaluator.sound_stacks(&project, &pins)?;
    let hash = args.restore.as_deref().unwrap_or_default();
    let (commit, fixes) = undoing_fixes::find(&project, &evaluator.sources, &pins, &stacks, hash)?;

    let intent = Intent::PutBack {
        commit: commit.id,
        subject: commit.subject,
        fixes,
    };
    stack_edit::run(&workspace, intent)
}

/// A warning for each commit under a record's `reverts` that its fix does not undo.
fn needless_marks(project: &Project, entries: &[AuditEntry]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for fix in project.fixes.iter().filter(|fix| !fix.is_retired()) {
        for hash in fix.record.reverts.iter() {
            let is_undone = |entry: &AuditEntry| {
                entry.commit.is_named_by(hash) && entry.fixes.contains(&fix.id)
            };
            if !entries.iter().any(is_undone) {
                let message = format!("{fix} says that it reverts {hash}, and is not seen to");
                let warning = Diagnostic::finding(message).at(fix.document.place("reverts"));
                warnings.push(warning.help("check the hash, or take it out"));
            }
        }
    }
    warnings
}

fn lines(entries: &[AuditEntry], is_complete: bool) -> Vec<Line> {
    let mut rows = Vec::new();
    for entry in entries {
        let state = if entry.intended {
            Line::styled(styles::GOOD, "intended")
        } else {
            Line::styled(styles::BAD, "undone")
        };
        rows.push([
            Line::commit(entry.commit.short()),
            state,
            entry.subject.as_str().into(),
        ]);

        let by = format!("by {} in {}", listing(entry.items()), listing(&entry.paths));
        rows.push([Line::default(), Line::default(), by.into()]);
    }

    let intended = entries.iter().filter(|entry| entry.intended).count();
    let mut summary = match entries.len() {
        0 => "found no upstream commit that the stack undoes".to_owned(),
        all => format!(
            "the stack undoes {}, {intended} on purpose",
            count(all, "upstream commit")
        ),
    };
    if !is_complete {
        summary += "; part of the history was not searched";
    }

    let mut lines = table(rows);
    lines.push(summary.into());
    lines
}
