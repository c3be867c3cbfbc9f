//! Moves the patches of a folder that is named after the source's version, as the other build looks for
//! them under the new one.

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::records::record_files::Records;
use crate::limits;
use crate::model::manifest::Manifest;
use crate::model::record::Record;
use crate::model::version;
use crate::project::{Changes, Files, MANIFEST, host_pins};

/// The changes that follow such a folder, if someone has moved it together with the host's version. Until
/// then the project does not load.
pub fn follow_moved_folders(files: &Files) -> Result<Changes> {
    let is_gone = |manifest: &Manifest| {
        let mut folders = manifest.in_place.iter();
        folders.any(|it| it.follows_version && !files.root().join(&it.dir).exists())
    };
    let manifest = files.sound_manifest().filter(is_gone);
    let Some((mut manifest, document)) = manifest.zip(files.yaml(MANIFEST)?) else {
        return Ok(Changes::default());
    };
    host_pins::read(files, &document, None, &mut manifest.source)?;
    match &manifest.source.version {
        Some(release) => changes(files, release),
        None => Ok(Changes::default()),
    }
}

pub(super) fn changes(files: &Files, release: &str) -> Result<Changes> {
    let mut changes = Changes::default();
    let Some((manifest, mut document)) = files.sound_manifest().zip(files.yaml(MANIFEST)?) else {
        return Ok(changes);
    };

    let folders = manifest.in_place.iter().enumerate();
    for (index, folder) in folders.filter(|(_, it)| it.follows_version) {
        let old = folder.dir.trim_end_matches('/');
        let name = old.rsplit('/').next().unwrap_or(old);
        let Some(version) = version::guess(name).filter(|it| *it != release) else {
            continue;
        };
        let above = &old[..old.len() - name.len()];
        let dir = format!("{above}{}", name.replace(version, release));

        let records = Records::of(files.clone())?;
        for record in &records.all {
            let mut record = records.document(record)?;
            let file = Record::read(&record)?.patch.diff_file().unwrap_or_default();
            if let Some(name) = folder.name_of(&file) {
                let target = format!("{dir}/{name}");
                changes.extend(moved(files, &file, &target)?);
                record.set("patch", target)?;
                changes.save(&record);
            }
        }
        document.set(&format!("in-place.{index}.dir"), dir)?;
        changes.save(&document);
    }
    Ok(changes)
}

fn moved(files: &Files, file: &str, target: &str) -> Result<Changes> {
    let mut changes = Changes::default();
    let there = files.read(target, limits::PATCH_BYTES)?;
    if there.is_some() && !files.exists(file) {
        return Ok(changes);
    }

    let content = files.require(file, limits::PATCH_BYTES)?;
    if there.is_some_and(|it| it != content) {
        let error = Diagnostic::finding(format!("{file} has to move here, and differs"));
        return Err(error.in_file(target).help("delete one of the two"));
    }
    changes.remove(file);
    changes.set(target, Some(content.entry()));
    Ok(changes)
}
