//! `merge`: joins the results of shards and hosts.

use std::path::PathBuf;

use crate::diagnostic::Diagnostic;
use crate::engine::verification::evidence::{HostResults, TestedTree};
use crate::engine::{Proposal, Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::output::Output;
use crate::output::run_summary::ResultOptions;
use crate::output::shards::{Verified, joined_output, joined_run};

#[derive(clap::Args)]
pub struct Args {
    /// What `fixstack verify --json` printed, one file for each shard and machine
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    results: ResultOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    let lock = Proposal::new(&workspace, project.clone())?.lock;

    let mut parts: Vec<Verified> = Vec::new();
    for file in &args.files {
        let in_file = |error: Diagnostic| error.in_file(file.display());
        let part = Verified::read(&context.path(file)).map_err(in_file)?;
        part.check_project(&project, &lock).map_err(in_file)?;
        part.check_same_tree(parts.first()).map_err(in_file)?;
        parts.push(part);
    }
    let Some(first) = parts.first() else {
        return Ok(Output::default());
    };

    let run = joined_run(first, &parts)?;
    let mut output = joined_output(first, &parts);
    if args.results.record && run.may_be_recorded() {
        let results: Vec<HostResults> = parts.iter().map(Verified::results).collect();
        let tree = TestedTree {
            tree: &first.tree.digest,
            stack: &first.run.stack,
        };
        let transaction = plans::record_evidence(&workspace, &project, tree, &results)?;
        output.updated = transaction.commit("merge --record")?.updated;
    }
    Ok(run.conclude(context, &project, &args.results, output)?)
}
