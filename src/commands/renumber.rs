//! `renumber`: gives a record another number, as when two branches took the same one.

use std::path::Path;

use crate::diagnostic::{self, Diagnostic};
use crate::engine::intent::{self, Renumbering};
use crate::engine::rebase::pass::Renumbered;
use crate::engine::rebase::pause;
use crate::engine::record_files::Records;
use crate::engine::{Workspace, branches, log};
use crate::evaluate::{Context, Result};
use crate::model::FixId;
use crate::model::record::Record;
use crate::output::{self, Output};
use crate::project::{Changes, Files, RecordFile};

#[derive(clap::Args)]
pub struct Args {
    /// A record's file, slug or number; by default each record that shares its number with one that
    /// the main branch had first
    #[arg(value_name = "RECORD")]
    record: Option<String>,
    /// Its new number; by default the next free one
    #[arg(value_name = "N", value_parser = clap::value_parser!(u32).range(1..1_000_000_000))]
    to: Option<FixId>,
}

pub fn run(context: &Context, args: &Args) -> Result<Output> {
    let workspace = Workspace::to_write(context)?;
    pause::require_none(workspace.root())?;
    if let Some(recovered) = log::recovered(&workspace)?
        && recovered.description.starts_with("renumber")
        && recovered.direction().is_none()
    {
        let message = format!(
            "the interrupted `{}` has been finished",
            recovered.description
        );
        return Ok(Output::default().with_message(message));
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

    let mut changes = Changes::default();
    let mut moves = Vec::new();
    let mut duplicates = Vec::new();
    let mut lines = Vec::new();
    let mut description = "renumber".to_owned();
    for (record, id) in chosen.into_iter().zip(first_id..) {
        changes.extend(records.rename(record, records.document(record)?, id)?);
        changes.extend(follow_references(&records, context, record, id)?);
        moves.push(Renumbered {
            from: record.id,
            to: id,
        });
        if records.shares_number(record) {
            duplicates.push(record.file.clone());
        }
        lines.push(format!("{} is now fix {id}", record.file));
        description += &format!(" fix {} ({}) to {id},", record.id, record.slug);
    }
    if lines.is_empty() {
        lines.push("no two records share a number".to_owned());
    }

    let renumbering = Renumbering {
        files: records.files.with(&changes),
        moves,
        duplicates,
    };
    let transaction = intent::renumber(&workspace, renumbering)?;
    let committed = transaction.commit(description.trim_end_matches(','))?;
    Ok(Output::of_commit(&committed).with_message(lines.join("\n")))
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

/// Gives the new number to each record that needs or follows the renumbered one. Where the old
/// number was used twice, only the user knows which fix was meant.
fn follow_references(
    records: &Records,
    context: &Context,
    record: &RecordFile,
    id: FixId,
) -> diagnostic::Result<Changes> {
    let mut changes = Changes::default();
    for other in records.all.iter().filter(|other| other.file != record.file) {
        let mut document = records.document(other)?;
        let Record { needs, after, .. } = Record::read(&document)?;
        let is_needed = needs.contains(&record.id);
        let is_followed = after == Some(record.id);
        if !is_needed && !is_followed {
            continue;
        }

        if records.shares_number(record) {
            let key = if is_needed { "needs" } else { "after" };
            let message = format!("this may have meant what is now fix {id}");
            context.warn(document.invalid(key, message).help("check the number"));
            continue;
        }
        if is_needed {
            let renumber = |needed: &FixId| if *needed == record.id { id } else { *needed };
            document.set("needs", needs.iter().map(renumber).collect::<Vec<_>>())?;
        }
        if is_followed {
            document.set("after", id)?;
        }
        changes.save(&document);
    }
    Ok(changes)
}
