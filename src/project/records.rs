//! Finds and reads the records.

use std::sync::Arc;

use rayon::prelude::*;

use super::Files;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::model::FixId;
use crate::model::fix::{Fix, Part};
use crate::model::lock::Lock;
use crate::model::manifest::Manifest;
use crate::model::yaml::Document;
use crate::text::line_end;
use crate::tree::TreePath;

pub const FOLDER: &str = "fixes";

pub struct RecordFile {
    pub id: FixId,
    pub slug: String,
    pub file: String,
}

/// In order of their numbers, which may not yet be unique.
pub fn record_files(files: &Files, warnings: &mut Vec<Diagnostic>) -> Result<Vec<RecordFile>> {
    let mut records = Vec::new();
    for file in files.list(FOLDER, false)? {
        let name = &file[FOLDER.len() + 1..];
        let Some((stem, extension)) = name.rsplit_once('.') else {
            continue;
        };
        // Backups and lock files of editors, and what macOS adds on foreign disks.
        if name.starts_with(['.', '#', '~'])
            || !matches!(extension.to_lowercase().as_str(), "yaml" | "yml")
        {
            if name.to_lowercase().ends_with(".yaml.txt") {
                warnings.push(
                    Diagnostic::invalid("this file is not read as a record")
                        .in_file(&file)
                        .help("if it is one, take `.txt` off its name"),
                );
            }
            continue;
        }
        let (number, slug) = stem.split_once(['-', '_']).unwrap_or((stem, "fix"));
        match number.parse::<FixId>() {
            Ok(id @ 1..1_000_000_000) if !slug.is_empty() => records.push(RecordFile {
                id,
                slug: slug.to_owned(),
                file,
            }),
            _ => {
                return Err(
                    Diagnostic::invalid("a record's name starts with its number, from 1")
                        .in_file(&file)
                        .help("name it like 0007-short-title.yaml"),
                );
            }
        }
    }
    records.sort_by_key(|record| record.id);
    Ok(records)
}

pub fn load(
    files: &Files,
    manifest: &Manifest,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Arc<Fix>>> {
    let records = record_files(files, warnings)?;
    if let Some([first, second]) = records.array_windows().find(|[a, b]| a.id == b.id) {
        let error = Diagnostic::invalid(format!(
            "two records have the number {}: {} and {}",
            first.id, first.file, second.file
        ));
        return Err(error.in_file(&second.file).help(format!(
            "delete one if it is a copy; otherwise run `fixstack renumber {}`",
            second.file
        )));
    }
    let read = |record: &RecordFile| {
        let document = Document::new(
            &record.file,
            &files.require(&record.file, limits::YAML_BYTES)?.0,
        )?;
        let fix = Fix::new(record.id, &record.slug, document, &|path| {
            files.require(path, limits::PATCH_BYTES)
        })?;
        if let Some(to) = &fix.record.upstream.to {
            manifest
                .check_destination(to)
                .map_err(|error| error.at(fix.document.place("upstream.to")))?;
        }
        match fix.record.needs.iter().find(|needed| {
            records
                .binary_search_by_key(needed, |record| &record.id)
                .is_err()
        }) {
            Some(needed) => Err(fix
                .document
                .invalid("needs", format!("there is no fix {needed}"))
                .help("correct the number")),
            None => Ok(Arc::new(fix)),
        }
    };
    // Collected in two steps, so that the error is always that of the first bad record.
    let fixes: Vec<Arc<Fix>> = records
        .par_iter()
        .map(read)
        .collect::<Vec<_>>()
        .into_iter()
        .collect::<Result<_>>()?;
    warnings.extend(fixes.iter().flat_map(|fix| fix.document.warnings()));
    Ok(fixes)
}

/// A whole file may be meant to have CRLF. The lock knows: if it was made from the LF form, that form is used.
pub fn undo_autocrlf(files: &Files, lock: &Lock, fixes: &mut [Arc<Fix>]) -> Result<()> {
    for fix in fixes {
        let Some(locked) = lock
            .fix(fix.id)
            .filter(|locked| locked.patch != fix.patch_digest)
        else {
            continue;
        };
        if fix
            .parts
            .iter()
            .any(|part| matches!(part, Part::Copy { .. }))
        {
            let read = |path: &TreePath| {
                files
                    .require(path, limits::PATCH_BYTES)
                    .map(|(bytes, mode)| (line_end::undo_crlf(&bytes).into_owned().into(), mode))
            };
            let with_lf = Fix::new(fix.id, &fix.slug, fix.document.clone(), &read)?;
            if with_lf.patch_digest == locked.patch {
                *fix = Arc::new(with_lf);
            }
        }
    }
    Ok(())
}
