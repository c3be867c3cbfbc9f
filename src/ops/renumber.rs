//! `renumber`: gives a record another number, as when two branches took the same one.

use super::report::Report;
use super::workspace::{Claim, Settings, Workspace};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::record::{PatchSpec, Record};
use crate::model::yaml::Document;
use crate::model::{FixId, fix};
use crate::project::{Changes, FIXES, Files, PAGE, RecordFile, record_files};
use crate::tree::Entry;
use std::path::Path;

#[derive(clap::Args)]
pub struct Options {
    /// A record's file, slug or number; by default each record that shares its number with the one in the lock
    #[arg(value_name = "RECORD")]
    pub record: Option<String>,
    /// Its new number; by default the next free one
    #[arg(value_name = "N", value_parser = clap::value_parser!(u32).range(1..1_000_000_000))]
    pub to: Option<FixId>,
}

/// Works on the files, since a project with a number used twice does not load.
pub fn renumber(settings: &Settings<'_>, options: &Options, report: &mut Report) -> Result<()> {
    let claim = Claim::new(settings, report)?;
    let files = Files::new(&claim.root);
    let records = record_files(&files, &mut report.warnings)?;
    let shares_number = |id: FixId| records.iter().filter(|record| record.id == id).count() > 1;
    let chosen: Vec<_> = match &options.record {
        Some(name) => {
            let file_name = |file: &str| Path::new(file).file_stem().map(ToOwned::to_owned);
            records
                .iter()
                .filter(|record| {
                    name.parse() == Ok(record.id)
                        || record.slug == *name
                        || file_name(&record.file) == file_name(name)
                })
                .collect()
        }
        None => {
            // The number stays with the record that the committed page already shows under it.
            let page = files.text(PAGE)?.unwrap_or_default();
            let is_shown = |record: &&RecordFile| {
                read(&files, &record.file)
                    .is_ok_and(|(_, own)| page.contains(&format!("{}. **{}", record.id, own.title)))
            };
            let keeper = |id: FixId| {
                records
                    .iter()
                    .filter(|record| record.id == id)
                    .min_by_key(|record| !is_shown(record))
                    .map(|record| &record.file)
            };
            records
                .iter()
                .filter(|record| keeper(record.id) != Some(&record.file))
                .collect()
        }
    };
    if options.record.is_some() && chosen.len() != 1 {
        return Err(
            Diagnostic::invalid(format!("that names {} records", chosen.len()))
                .notes(chosen.iter().map(|record| record.file.clone()))
                .help("name one by its file"),
        );
    }
    if let Some(taken) = records.iter().find(|record| Some(record.id) == options.to) {
        return Err(Diagnostic::invalid(format!(
            "the number {} is taken by {}",
            taken.id, taken.file
        ))
        .help("leave the number out to get the next free one"));
    }
    let (mut changes, mut moved) = (Changes::default(), Vec::new());
    for (record, id) in chosen.into_iter().zip(
        options
            .to
            .unwrap_or(records.last().map_or(1, |last| last.id + 1))..,
    ) {
        let (mut document, own) = read(&files, &record.file)?;
        let (old_stem, stem) = (
            fix::stem(record.id, &record.slug),
            fix::stem(id, &record.slug),
        );
        if let PatchSpec::Diff(old) = &own.patch
            && let new = old.replace(&old_stem, &stem)
            && !files.exists(&new)
            && let Some((bytes, mode)) = files.read(old, limits::PATCH_BYTES)?
        {
            document.set("patch", new.as_str())?;
            changes
                .0
                .extend([(old.clone(), None), (new, Some(Entry::new(mode, bytes)))]);
        }
        changes.remove(&record.file);
        changes.write(format!("{FIXES}/{stem}.yaml"), document.to_bytes());
        for other in records.iter().filter(|other| other.file != record.file) {
            let (mut document, needing) = read(&files, &other.file)?;
            if needing.needs.contains(&record.id) && shares_number(record.id) {
                report.warnings.push(
                    document
                        .invalid("needs", format!("this may have meant what is now fix {id}"))
                        .help("check the number"),
                );
            } else if needing.needs.contains(&record.id) {
                document.set(
                    "needs",
                    needing
                        .needs
                        .iter()
                        .map(|needed| if *needed == record.id { id } else { *needed })
                        .collect::<Vec<_>>(),
                )?;
                changes.save(&document);
            }
        }
        moved.push(format!("{} is now fix {id}", record.file));
    }
    let workspace = Workspace::load(settings, files.with(&changes), Some(claim), report)?;
    workspace.require_no_session()?;
    let lock = workspace.lock_for(&workspace.project, report)?;
    workspace.commit_with_page(&workspace.project, &lock, report)?;
    report.say(if moved.is_empty() {
        "no two records share a number".to_owned()
    } else {
        moved.join("\n")
    });
    Ok(())
}

fn read(files: &Files, file: &str) -> Result<(Document, Record)> {
    let document = Document::new(file, &files.require(file, limits::YAML_BYTES)?.0)?;
    Record::read(&document).map(|record| (document, record))
}
