//! `renumber`: gives a record another number, as when two branches took the same one.

use std::path::Path;

use super::stack_edit::{self, StopOptions};
use crate::diagnostic::{self, Diagnostic};
use crate::engine::rebase::{Intent, RebaseKind, Renumbered};
use crate::engine::records::record_files::Records;
use crate::engine::{Workspace, branches, plans};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::output::{self, Output};
use crate::project::{Files, RecordFile};

#[derive(clap::Args)]
pub struct Args {
    /// A record's file, slug or number; by default each record that shares its number with one that
    /// the main branch had first
    #[arg(value_name = "RECORD", conflicts_with = "stopped")]
    record: Option<String>,
    /// Its new number; by default the next free one
    #[arg(value_name = "N", value_parser = clap::value_parser!(u32).range(1..1_000_000_000))]
    to: Option<FixId>,
    #[command(flatten)]
    stopped: StopOptions,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    if let Some(output) = args.stopped.resume(&workspace, RebaseKind::Renumber)? {
        return Ok(output);
    }
    if let Some(output) = stack_edit::recovered(&workspace, |it| it.starts_with("renumber"))? {
        return Ok(output);
    }

    if args.record.is_none()
        && let Some(settled) = branches::settle(&workspace)?
    {
        return Ok(output::rebase::settled(&workspace, &settled)?);
    }

    // A project in which two records share a number does not load.
    let records = Records::of(match workspace.project() {
        Ok(project) => project.files.clone(),
        Err(_) => Files::new(workspace.root()),
    })?;
    let chosen = match &args.record {
        Some(name) => vec![named(&records, name)?],
        None => records.duplicates()?,
    };
    let first_id = free_number(&records, args.to)?;

    if chosen.is_empty() {
        let committed = plans::render(&workspace)?.commit("renumber")?;
        return Ok(Output::of_commit(&committed).with_message("no two records share a number"));
    }

    let renumbered = |(record, to): (&RecordFile, FixId)| Renumbered {
        file: record.file.clone(),
        slug: record.slug.clone(),
        from: record.id,
        to,
        is_duplicate: records.shares_number(record),
    };
    let moves = chosen.into_iter().zip(first_id..).map(renumbered).collect();
    stack_edit::run(&workspace, Intent::Renumber(moves))
}

/// The one record with this number, slug or file.
fn named<'r>(records: &'r Records, name: &str) -> diagnostic::Result<&'r RecordFile> {
    let is_named = |record: &&RecordFile| {
        name.parse() == Ok(record.id)
            || record.slug == name
            || Path::new(&record.file).file_stem() == Path::new(name).file_stem()
    };
    let named: Vec<&RecordFile> = records.all.iter().filter(is_named).collect();

    match named[..] {
        [record] => Ok(record),
        _ => Err(
            Diagnostic::invalid(format!("that names {} records", named.len()))
                .notes(named.iter().map(|record| record.file.clone()))
                .help("name one by its file"),
        ),
    }
}

/// The wanted number if no record has it, or with no wish the one after the last.
fn free_number(records: &Records, wanted: Option<FixId>) -> diagnostic::Result<FixId> {
    let Some(wanted) = wanted else {
        return Ok(records.all.last().map_or(1, |last| last.id + 1));
    };
    if let Some(holder) = records.all.iter().find(|record| record.id == wanted) {
        let message = format!("the number {wanted} is taken by {}", holder.file);
        let help = "leave the number out to get the next free one";
        return Err(Diagnostic::invalid(message).help(help));
    }
    Ok(wanted)
}
