//! `render`: writes LOCAL_FIXES.md, and brings the lock and the overlays up to date, also after a
//! merge of two branches.

use crate::engine::{Proposal, Workspace, branches, plans};
use crate::evaluate::{Context, Result, staleness};
use crate::output::{self, Output};
use crate::project::LOCAL_FIXES_MD;

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if the file is out of date
    #[arg(long)]
    check: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let output = if args.check {
        check(context)?
    } else {
        let workspace = Workspace::to_write(context)?;
        if let Some(settled) = branches::settle(&workspace)? {
            return Ok(output::rebase::settled(&workspace, &settled)?);
        }
        Output::of_commit(&plans::render(&workspace)?.commit("render")?)
    };

    if !output.errors.is_empty() {
        return Ok(output);
    }
    let message = format!("{LOCAL_FIXES_MD} is up to date");
    if output.updated.iter().any(|file| file == LOCAL_FIXES_MD) {
        // The list of updated files already says it to a person.
        return Ok(output.with_detail("message", &message));
    }
    Ok(output.with_message(message))
}

fn check(context: &Context) -> Result<Output> {
    let workspace = Workspace::to_read(context)?;
    let proposal = Proposal::new(&workspace, workspace.project()?)?;
    let stale = staleness::of_local_fixes(&proposal.project, &proposal.lock)?;

    let output = proposal
        .evaluation
        .map(|evaluation| Output::of_stack(&evaluation.stack));
    Ok(output.unwrap_or_default().with_errors(stale))
}
