//! Finds and reads the records.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::files::Files;
use super::index::RecordFile;
use super::layout::FIXES;
use crate::diagnostic::{Diagnostic, Result};
use crate::model::FixId;
use crate::model::fix::Fix;
use crate::model::manifest::Manifest;
use crate::model::order::{self, Order};

const VALID_IDS: Range<FixId> = 1..1_000_000_000;

impl RecordFile {
    /// Reads a name like `0007-short-title`, which is `file` without its folder and extension.
    fn from_stem(file: &str, stem: &str) -> Result<Self> {
        let (number, slug) = stem.split_once(['-', '_']).unwrap_or((stem, "fix"));
        match number.parse() {
            Ok(id) if VALID_IDS.contains(&id) && !slug.is_empty() => Ok(Self {
                id,
                slug: slug.to_owned(),
                file: file.to_owned(),
            }),
            _ => {
                let error = Diagnostic::invalid("a record's name starts with its number, from 1")
                    .in_file(file)
                    .help("name it like 0007-short-title.yaml");
                Err(error)
            }
        }
    }
}

/// Lists the records in order of their numbers, which may not yet be unique.
pub fn record_files(files: &Files, warnings: &mut Vec<Diagnostic>) -> Result<Vec<RecordFile>> {
    let mut records = Vec::new();
    for file in files.list_deep(FIXES)? {
        let name = &file[FIXES.len() + 1..];
        if name.contains('/') {
            warnings.extend(in_subfolder(&file));
        } else if let Some(stem) = record_stem(name) {
            records.push(RecordFile::from_stem(&file, stem)?);
        } else if name.to_lowercase().ends_with(".yaml.txt") {
            let warning = Diagnostic::invalid("this file is not read as a record")
                .in_file(&file)
                .help("if it is one, take `.txt` off its name");
            warnings.push(warning);
        }
    }

    records.sort_by_key(|record| record.id);
    Ok(records)
}

/// A warning for a file in a subfolder, if it is named like a record.
fn in_subfolder(file: &str) -> Option<Diagnostic> {
    let (folder, name) = file.rsplit_once('/')?;
    RecordFile::from_stem(file, record_stem(name)?).ok()?;
    if folder.contains("/.") {
        return None;
    }

    let warning =
        Diagnostic::invalid("a record in a subfolder is not read, so its fix is left out");
    Some(warning.in_file(file).help(format!(
        "move it to {FIXES}/{name}, and group it with `section:`; if it is not meant to apply, \
         move it out of {FIXES}/"
    )))
}

/// A file's name without its extension, if the file is a record.
fn record_stem(name: &str) -> Option<&str> {
    // These are backups and lock files of editors, and what macOS adds on foreign disks.
    if name.starts_with(['.', '#', '~']) {
        return None;
    }
    let (stem, extension) = name.rsplit_once('.')?;
    matches!(extension.to_lowercase().as_str(), "yaml" | "yml").then_some(stem)
}

const MOVED_IN_PLACE: &str = "if it was renamed, give the record's `patch` the new name. If its folder \
    was moved for a new version, run `fixstack bump`";

/// Reads every record, with the patches that it names. They come in order of application.
pub fn load(
    files: &Files,
    manifest: &Manifest,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Arc<Fix>>> {
    let records = record_files(files, warnings)?;
    check_numbers_are_unique(&records)?;

    // All results are kept, so that the error is always that of the first bad record.
    let results: Vec<Result<(Arc<Fix>, Vec<Diagnostic>)>> = records
        .par_iter()
        .map(|record| {
            let read = |file: &str, limit| {
                let found = files.require_input(file, limit);
                found.map_err(|error| match manifest.in_place_folder(file) {
                    Some(_) if !files.exists(file) => error.help(MOVED_IN_PLACE),
                    _ => error,
                })
            };
            let (fix, warnings) = files.index.fix(record, &read)?;
            check_references(&fix, manifest, &records)?;
            Ok((fix, warnings))
        })
        .collect();
    let mut fixes = Vec::new();
    for result in results {
        let (fix, of_record) = result?;
        fixes.push(fix);
        warnings.extend(of_record);
    }
    let fixes = order::arrange(fixes)?;

    let order = Order::of(&fixes);
    for fix in &fixes {
        check_needs(fix, &order)?;
    }
    Ok(fixes)
}

fn check_numbers_are_unique(records: &[RecordFile]) -> Result<()> {
    let Some([first, second]) = records.array_windows().find(|[a, b]| a.id == b.id) else {
        return Ok(());
    };

    let error = Diagnostic::invalid(format!(
        "two records have the number {}: {} and {}",
        first.id, first.file, second.file
    ));
    let help = "delete one if it is a copy; otherwise run `fixstack renumber`";
    Err(error.in_file(&second.file).help(help))
}

/// Checks that the layer and the fixes that a record names exist.
fn check_references(fix: &Fix, manifest: &Manifest, records: &[RecordFile]) -> Result<()> {
    if let Some(destination) = &fix.record.upstream.to {
        manifest
            .check_destination(destination)
            .map_err(|error| error.at(fix.document.place("upstream.to")))?;
    }

    let is_outside =
        |file: &String| file.starts_with("../") && manifest.in_place_folder(file).is_none();
    if let Some(file) = fix.patch_files().into_iter().find(is_outside) {
        let error = fix
            .document
            .invalid("patch", format!("{file} leads outside the project"));
        return Err(error
            .help("move it in; or if another build reads it, list its folder under `in-place`"));
    }

    let needed = fix.record.needs.iter().map(|id| ("needs", *id));
    let leader = fix.record.after.filter(|id| *id != order::START);
    for (key, id) in needed.chain(leader.map(|id| ("after", id))) {
        let position = records.binary_search_by_key(&id, |record| record.id);
        if position.is_err() {
            let error = fix.document.invalid(key, format!("there is no fix {id}"));
            return Err(error.help("correct the number"));
        }
    }
    Ok(())
}

/// Refuses a record that needs a fix that is not applied before it.
fn check_needs(fix: &Fix, order: &Order) -> Result<()> {
    let mut needs = fix.record.needs.iter();
    let Some(later) = needs.find(|needed| !order.precedes(**needed, fix.id)) else {
        return Ok(());
    };
    let id = fix.id;
    let message = format!("fix {id} needs fix {later}, which does not come before it");
    Err(fix.document.invalid("needs", message).help(format!(
        "correct the number; or take it out, and run `fixstack reorder {id} --after {later}` first"
    )))
}
