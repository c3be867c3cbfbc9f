//! `renumber`: gives a record another number, as when two branches took the same one.
//!
//! It works on the records' files, since a project with a number used twice does not load.

use std::path::Path;

use crate::diagnostic::{self, Diagnostic};
use crate::engine::intent::{self, Renumbering};
use crate::engine::rebase::pass::Renumbered;
use crate::engine::rebase::pause;
use crate::engine::{Workspace, log};
use crate::evaluate::{Context, Result};
use crate::limits;
use crate::model::record::{PatchSpec, Record};
use crate::model::yaml::Document;
use crate::model::{FixId, fix};
use crate::output::Output;
use crate::project::{Changes, FIXES, Files, LOCAL_FIXES_MD, RecordFile, record_files};
use crate::tree::{Entry, FileContent};

#[derive(clap::Args)]
pub struct Args {
    /// A record's file, slug or number; by default each record that shares its number with the one
    /// in the lock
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

    let files = Files::new(workspace.root());
    let records = Records {
        // Loading the renumbered project gives the warnings.
        all: record_files(&files, &mut Vec::new())?,
        files,
    };
    let chosen = match &args.record {
        Some(name) => vec![records.named(name)?],
        None => records.duplicates()?,
    };
    let first_id = records.free_number(args.to)?;

    let mut changes = Changes::default();
    let mut moves = Vec::new();
    let mut duplicates = Vec::new();
    let mut lines = Vec::new();
    let mut description = "renumber".to_owned();
    for (record, id) in chosen.into_iter().zip(first_id..) {
        changes.extend(records.rename(record, id)?);
        changes.extend(records.follow_needs(context, record, id)?);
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

struct Records {
    files: Files,
    /// The records, in order of their numbers.
    all: Vec<RecordFile>,
}

impl Records {
    /// The one record with this number, slug or file.
    fn named(&self, name: &str) -> diagnostic::Result<&RecordFile> {
        let is_named = |record: &&RecordFile| {
            name.parse() == Ok(record.id)
                || record.slug == name
                || Path::new(&record.file).file_stem() == Path::new(name).file_stem()
        };
        let named: Vec<&RecordFile> = self.all.iter().filter(is_named).collect();

        match named[..] {
            [record] => Ok(record),
            _ => Err(
                Diagnostic::invalid(format!("that names {} records", named.len()))
                    .notes(named.iter().map(|record| record.file.clone()))
                    .help("name one by its file"),
            ),
        }
    }

    /// The records that must give up their numbers. A number stays with the record that
    /// LOCAL_FIXES.md already shows under it.
    fn duplicates(&self) -> diagnostic::Result<Vec<&RecordFile>> {
        let page = self.files.text(LOCAL_FIXES_MD)?.unwrap_or_default();
        let is_shown = |record: &RecordFile| {
            let parsed = self
                .document(record)
                .and_then(|document| Record::read(&document));
            parsed.is_ok_and(|parsed| page.contains(&format!("{}. **{}", record.id, parsed.title)))
        };

        let mut duplicates = Vec::new();
        for same in self
            .all
            .chunk_by(|a, b| a.id == b.id)
            .filter(|same| same.len() > 1)
        {
            let mut leaving: Vec<&RecordFile> = same.iter().collect();
            leaving.remove(same.iter().position(is_shown).unwrap_or(0));
            duplicates.extend(leaving);
        }
        Ok(duplicates)
    }

    /// The wanted number if no record has it, or with no wish the one after the last.
    fn free_number(&self, wanted: Option<FixId>) -> diagnostic::Result<FixId> {
        let Some(wanted) = wanted else {
            return Ok(self.all.last().map_or(1, |last| last.id + 1));
        };
        if let Some(holder) = self.all.iter().find(|record| record.id == wanted) {
            let message = format!("the number {wanted} is taken by {}", holder.file);
            let help = "leave the number out to get the next free one";
            return Err(Diagnostic::invalid(message).help(help));
        }
        Ok(wanted)
    }

    fn shares_number(&self, record: &RecordFile) -> bool {
        self.all
            .iter()
            .filter(|other| other.id == record.id)
            .count()
            > 1
    }

    /// Renames a record, and its diff too if that has the number in its name.
    fn rename(&self, record: &RecordFile, id: FixId) -> diagnostic::Result<Changes> {
        let mut document = self.document(record)?;
        let old_stem = fix::stem(record.id, &record.slug);
        let new_stem = fix::stem(id, &record.slug);

        let mut changes = Changes::default();
        if let PatchSpec::Diff(old) = Record::read(&document)?.patch
            && let new = old.replace(&old_stem, &new_stem)
            && !self.files.exists(&new)
            && let Some(FileContent { mode, bytes }) = self.files.read(&old, limits::PATCH_BYTES)?
        {
            document.set("patch", new.as_str())?;
            changes.remove(old);
            changes.set(new, Some(Entry::new(mode, bytes)));
        }
        changes.remove(&record.file);
        changes.write(format!("{FIXES}/{new_stem}.yaml"), document.to_bytes());
        Ok(changes)
    }

    /// Gives the new number to each record that needs the renumbered one. Where the old number was
    /// used twice, only the user knows which fix was meant.
    fn follow_needs(
        &self,
        context: &Context,
        record: &RecordFile,
        id: FixId,
    ) -> diagnostic::Result<Changes> {
        let mut changes = Changes::default();
        for other in self.all.iter().filter(|other| other.file != record.file) {
            let mut document = self.document(other)?;
            let needs = Record::read(&document)?.needs;
            if !needs.contains(&record.id) {
                continue;
            }

            if self.shares_number(record) {
                let message = format!("this may have meant what is now fix {id}");
                context.warn(document.invalid("needs", message).help("check the number"));
            } else {
                let renumber = |needed: &FixId| if *needed == record.id { id } else { *needed };
                document.set("needs", needs.iter().map(renumber).collect::<Vec<_>>())?;
                changes.save(&document);
            }
        }
        Ok(changes)
    }

    fn document(&self, record: &RecordFile) -> diagnostic::Result<Document> {
        let bytes = self.files.require(&record.file, limits::YAML_BYTES)?.bytes;
        Document::new(&record.file, &bytes)
    }
}
