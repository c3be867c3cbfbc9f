//! `drift`: what upstream has changed under a layer or a fix, without a conflict.

use rayon::prelude::*;

use crate::drift::Finding;
use crate::engine::{Workspace, bump};
use crate::evaluate::{Context, Result};
use crate::history::drift::DriftSearch;
use crate::output::drift::{self, DriftEntry};
use crate::output::{Line, Output};

/// Beyond this many lines of hunks, the text has them only if they are asked for.
const MOST_HUNK_LINES: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// A revision, folder or archive that the pin might move to; by default the pin
    #[arg(value_name = "TO")]
    to: Option<String>,
    /// Follow this layer's fork, not the source
    #[arg(long, value_name = "NAME", requires = "to")]
    layer: Option<String>,
    /// Print the hunks of each commit that is to be ported, however many they are
    #[arg(long)]
    hunks: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let project = workspace.project()?;
    let [old, new] = bump::way(&workspace, args.to.as_deref(), args.layer.as_deref())?;
    let search = DriftSearch {
        evaluator: workspace.evaluator()?,
        project: &project,
        old: &old,
        new: &new,
    };
    let findings = search.ahead()?;
    let hunks = findings.par_iter().map(|finding| search.hunks(finding));
    let hunks = hunks.collect::<crate::diagnostic::Result<Vec<_>>>()?;
    let hunks_of = |wanted: &Finding| {
        let index = findings.iter().position(|it| std::ptr::eq(it, wanted))?;
        hunks[index].as_deref()
    };

    let hunk_lines: usize = hunks.iter().flatten().map(|it| it.lines().count()).sum();
    let shows_hunks = args.hunks || hunk_lines <= MOST_HUNK_LINES;
    let mut lines = drift::details(&findings, |it| hunks_of(it).filter(|_| shows_hunks));
    if !shows_hunks {
        lines.push(Line::markup("`--hunks` prints what each commit changes"));
    }
    lines.pop_if(|line| line.to_string().is_empty());
    if findings.is_empty() {
        lines.push("no drift is open".into());
    }

    let mut entries: Vec<DriftEntry<'_>> = Vec::new();
    for finding in &findings {
        for mut entry in drift::entries(finding) {
            entry.hunks = hunks_of(finding);
            entries.push(entry);
        }
    }
    Ok(Output::of_project(&project)
        .with_detail("drift", &entries)
        .with_errors(drift::error(&findings))
        .with_lines(lines))
}
