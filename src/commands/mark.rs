//! `mark`: sets a fix's upstream status, and keeps the comments of its record.

use itertools::Itertools;

use crate::engine::{Workspace, plans};
use crate::evaluate::{Context, Result};
use crate::history::marks::{self, short_patch_id};
use crate::model::fix::Fix;
use crate::model::upstream::{Status, Upstream};
use crate::model::yaml::Document;
use crate::model::{FixId, without_secrets};
use crate::output::Output;
use crate::project::Changes;

#[derive(clap::Args)]
pub struct Args {
    /// The fixes
    #[arg(value_name = "N", required = true, num_args = 1.., value_delimiter = ',')]
    ids: Vec<FixId>,
    /// Its new status
    #[arg(ignore_case = true)]
    status: Status,
    /// The pull request, or another place to look
    #[arg(long)]
    url: Option<String>,
    /// Upstream's commit
    #[arg(long, value_name = "HASH")]
    commit: Option<String>,
    /// Why it stays local, or was rejected
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Its destination: a layer's name, or `source`
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    let project = workspace.project()?;
    let mut changes = Changes::default();
    let mut names = Vec::new();
    for id in args.ids.iter().unique() {
        let fix = project.fix(*id)?;
        changes.save(&with_status(fix, args)?);
        names.push(fix.to_string());
    }

    let status = args.status;
    let transaction = plans::edit_records(&workspace, &changes)?;
    let committed = transaction.commit(&format!("mark {} as {status}", names.join(", ")))?;
    let mut lines = names.iter().map(|name| format!("{name} is {status}"));
    Ok(Output::of_commit(&committed).with_message(lines.join("\n")))
}

fn with_status(fix: &Fix, args: &Args) -> Result<Document> {
    let mut upstream = marked(fix.record.upstream.clone(), args);
    let is_sent_again = [args.status, fix.record.upstream.status] == [Status::Submitted; 2];
    upstream.sent = fix
        .only_diff()
        .filter(|_| is_sent_again)
        .and_then(short_patch_id);
    // Only to submit a fix says that upstream has it as it is now.
    let is_first_sight = args.status.can_land() && upstream.seen.is_none();
    if (args.status == Status::Submitted || is_first_sight) && !fix.is_retired() && !fix.is_draft()
    {
        upstream.seen = Some(marks::version_of(fix));
    }
    upstream
        .validate()
        .map_err(|error| error.help("give it with --reason, --url or --commit"))?;

    let mut document = fix.document.clone();
    document.set("upstream.status", args.status.to_string())?;
    for (key, value) in [
        ("upstream.url", upstream.url),
        ("upstream.commit", upstream.commit),
        ("upstream.reason", upstream.reason),
        ("upstream.to", upstream.to),
        ("upstream.sent", upstream.sent),
        ("upstream.seen", upstream.seen),
    ] {
        match value {
            Some(value) => document.set(key, value)?,
            None => document.remove(key)?,
        }
    }

    Ok(document)
}

/// The new status, with what still holds of the old one.
fn marked(mut old: Upstream, args: &Args) -> Upstream {
    // A reason explains one status only.
    if old.status != args.status {
        old.reason = None;
    }
    if matches!(
        args.status,
        Status::Local | Status::Candidate | Status::Unknown
    ) {
        old.url = None;
        old.commit = None;
    }

    let url = args.url.as_deref().map(without_secrets);
    Upstream {
        status: args.status,
        reason: args.reason.clone().or(old.reason),
        url: url.or(old.url),
        commit: args.commit.clone().or(old.commit),
        to: args.to.clone().or(old.to),
        ..old
    }
}
