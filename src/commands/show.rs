//! `show`: a fix's record, and the diff that it makes.

use serde::Serialize;

use crate::diagnostic;
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Failure, Result, features_including, pins};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::output::{Line, Output, styles};
use crate::patch::unified;
use crate::stack::lines::hunk_names::HunkName;
use crate::stack::lines::hunks;
use crate::text::{encoding, line_end, lines};
use crate::tree::{Delta, TreePath, content};

#[derive(clap::Args)]
pub struct Args {
    /// The fix
    #[arg(value_name = "N")]
    id: FixId,
    /// Print only its hunks, numbered and named for `fixstack move`
    #[arg(long)]
    hunks: bool,
    /// The same as --hunks, with a number for each line, by which a hunk is split
    #[arg(long)]
    lines: bool,
}

#[derive(Serialize)]
struct ShowDetail {
    file: String,
    record: String,
    /// What the fix does to the tree before it, or null if that cannot be worked out.
    diff: Option<String>,
    hunks: Vec<HunkView>,
}

#[derive(Serialize)]
struct HunkView {
    number: usize,
    /// Unlike the number, it stays the same while other hunks move.
    name: String,
    path: TreePath,
    text: String,
}

/// What applying a fix came to.
struct AppliedFix {
    output: Output,
    delta: Delta,
    names: Vec<HunkName>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.project()?;
    let fix = project.fix(args.id)?;
    let mut detail = ShowDetail {
        file: fix.document.file.clone(),
        record: fix.document.text.clone(),
        diff: None,
        hunks: Vec::new(),
    };

    // The record is worth showing even where the fix cannot be applied.
    let mut diff = Vec::new();
    let mut output = match apply(&workspace, fix) {
        Ok(AppliedFix {
            output,
            delta,
            names,
        }) => {
            diff = unified::write(&delta)?;
            detail.diff = Some(encoding::lossy(&diff).into_owned());
            detail.hunks = hunk_views(&delta, &names)?;
            output
        }
        Err(failure) => Output::from(failure),
    };
    output.fixes.retain(|report| report.id == fix.id);
    let output = output.with_detail("show", &detail);

    if args.hunks || args.lines {
        let texts = detail.hunks.iter().map(|hunk| hunk.to_text(args));
        return Ok(output.with_verbatim(texts.fold(Line::default(), |all, text| all + text)));
    }
    let record = format!("# {}\n{}\n", detail.file, detail.record);
    Ok(output.with_diff([record.into_bytes(), diff].concat()))
}

/// Applies the stack for features that include the fix. Other fixes need not apply.
fn apply(workspace: &Workspace, fix: &Fix) -> Result<AppliedFix> {
    let project = workspace.project()?;
    let evaluator = workspace.evaluator()?;
    let features = features_including(&project, &workspace.context.features, fix)?;
    let pins = pins::settled(&project, &evaluator.sources)?;
    let stack = evaluator.stack(&project, &pins, &features)?;

    let mut delta = Delta::default();
    let mut names = Vec::new();
    if let Some(step) = stack.step(fix.id) {
        let problems = step
            .problems
            .iter()
            .map(|problem| problem.diagnostic.clone());
        Failure::unless_empty(problems.collect()).map_err(|failure| failure.with_stack(&stack))?;
        delta = step.delta.clone();
        names = stack.hunk_names(step)?;
    }

    let mut output = Output::of_stack(&stack);
    if stack.is_sound() && project.lock.is_none() {
        let evaluation = evaluator.accept(&project, pins, &features, stack)?;
        output.updated = plans::store_missing_lock(workspace, &evaluation)?;
    }
    Ok(AppliedFix {
        output,
        delta,
        names,
    })
}

impl HunkView {
    fn to_text(&self, args: &Args) -> Line {
        let mut lines = self.text.lines();
        let heading = lines.next().unwrap_or_default();
        let label = format!("hunk {}: {} ", self.number, self.path);
        let mut text = Line::styled(styles::STRONG, label) + Line::styled(styles::HUNK, heading);
        text += format!(" ({})\n", self.name);
        for (number, line) in (1..).zip(lines) {
            if args.lines {
                text += format!("{number:>4} ");
            }
            text += Line::styled(styles::of_hunk_line(line), line) + "\n";
        }
        text
    }
}

fn hunk_views(delta: &Delta, names: &[HunkName]) -> diagnostic::Result<Vec<HunkView>> {
    let mut views = Vec::new();
    for change in delta {
        let old_text = content(change.before.as_ref())?;
        let new_text = content(change.after.as_ref())?;
        let old = lines::split(&old_text);
        let new = lines::split(&new_text);

        for hunk in hunks::of_change(change)? {
            let text = match hunk.region {
                Some(region) => format!(
                    "{}\n{}{}",
                    unified::hunk_header(&region),
                    signed('-', &old[region.old]),
                    signed('+', &new[region.new])
                ),
                None => "the whole file\n".to_owned(),
            };
            views.push(HunkView {
                number: views.len() + 1,
                name: names[views.len()].to_string(),
                path: hunk.path,
                text,
            });
        }
    }
    Ok(views)
}

fn signed(sign: char, lines: &[&[u8]]) -> String {
    lines
        .iter()
        .map(|line| format!("{sign}{}\n", encoding::lossy(line_end::chomp(line))))
        .collect()
}
