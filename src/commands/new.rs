//! `new`: begins a fix.

use crate::engine::rebase::pause;
use crate::engine::records::draft;
use crate::engine::records::placing::{self, Beside};
use crate::engine::records::schema;
use crate::engine::work_tree::edits::refuse_uncaptured;
use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// What the fix does, in a line
    title: String,
    /// The section of LOCAL_FIXES.md
    #[arg(long, value_name = "NAME")]
    section: Option<String>,
    /// Put it directly after this fix, not at the end; the tree then stands as of that place
    #[arg(long, value_name = "N")]
    after: Option<FixId>,
    /// Put it directly before this fix
    #[arg(long, value_name = "N", conflicts_with = "after")]
    before: Option<FixId>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    pause::require_free_numbers(workspace.root())?;
    let title = draft::title(&args.title)?;

    let (id, mut changes) = match project.newest_fix() {
        // The same command again, as after a kill, must not make a second record.
        Some(last) if last.is_draft() && last.record.title == title => (last.id, schema::files()),
        _ => {
            let id = project.next_id();
            let section = args.section.as_deref();
            (id, draft::files(id, &title, section, &context.features))
        }
    };
    if let Some(place) = Beside::of(args.before, args.after) {
        project.fix(place.neighbour())?;
        changes.extend(placing::moved(&project.with(&changes)?, id, place)?);
    }
    refuse_uncaptured(&mut workspace.worktree(), id)?;

    let transaction = plans::begin_fix(&workspace, &changes, id)?;
    let committed = transaction.commit(&format!("new fix {id}: {title}"))?;
    let project = workspace.project()?;
    let file = &project.fix(id)?.document.file;
    Ok(Output::of_commit(&committed).with_message(format!(
        "fix {id} is {file}: write its rationale, edit .fixstack/tree, then run `fixstack capture`"
    )))
}
