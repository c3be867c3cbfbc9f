//! `new`: begins a fix.

use crate::engine::edits::refuse_uncaptured;
use crate::engine::{Workspace, draft, intent, schema};
use crate::evaluate::{Context, Result};
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// What the fix does, in a line
    title: String,
    /// The section of LOCAL_FIXES.md
    #[arg(long, value_name = "NAME")]
    section: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    let title = draft::title(&args.title)?;

    let (id, changes) = match project.fixes.last() {
        // The same command again, as after a kill, must not make a second record.
        Some(last) if last.is_draft() && last.record.title == title => (last.id, schema::files()),
        _ => {
            let id = project.next_id();
            let section = args.section.as_deref();
            (id, draft::files(id, &title, section, &context.features))
        }
    };
    refuse_uncaptured(&mut workspace.worktree(), id)?;

    let transaction = intent::begin_fix(&workspace, &changes, id)?;
    let committed = transaction.commit(&format!("new fix {id}: {title}"))?;
    let project = workspace.project()?;
    let file = &project.fix(id)?.document.file;
    Ok(Output::of_commit(&committed).with_message(format!(
        "fix {id} is {file}: write its rationale, edit .fixstack/tree, then run `fixstack capture`"
    )))
}
