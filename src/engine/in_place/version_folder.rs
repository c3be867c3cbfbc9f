//! Moves the patches of a folder that is named after the source's version, as the other build looks for
//! them under the new one.

use crate::diagnostic::{Diagnostic, Result};
use crate::engine::records::record_files::Records;
use crate::limits;
use crate::model::in_place::InPlaceFolder;
use crate::model::record::Record;
use crate::model::version::{self, VersionTemplate};
use crate::project::{Changes, Files, MANIFEST, host_pins};

/// Whether someone has moved such a folder. The project then does not load.
pub fn has_lost_folder(files: &Files) -> bool {
    let manifest = files.sound_manifest();
    let mut folders = manifest.iter().flat_map(|it| &it.in_place);
    folders.any(|it| it.follows_version && !files.root().join(&it.dir).exists())
}

/// The changes that bring each such folder's patches to that of this release, or else of the manifest's
/// version. Those that are there already are only named anew.
pub fn follow_version(files: &Files, release: Option<&str>) -> Result<Changes> {
    let mut changes = Changes::default();
    let manifest = files.sound_manifest();
    let manifest = manifest.filter(|it| it.in_place.iter().any(|folder| folder.follows_version));
    let Some(mut manifest) = manifest else {
        return Ok(changes);
    };
    let Some(mut document) = files.yaml(MANIFEST)? else {
        return Ok(changes);
    };
    host_pins::read(files, &document, None, &mut manifest.source)?;
    let Some(release) = release.or(manifest.source.version.as_deref()) else {
        return Ok(changes);
    };

    let folders = manifest.in_place.iter().enumerate();
    for (index, folder) in folders.filter(|(_, it)| it.follows_version) {
        let old = folder.file("");
        let Some(template) = template_of(old.trim_end_matches('/')) else {
            continue;
        };
        let dir = template.fill(release);

        // A merged branch may have put a patch into an earlier version's folder.
        let records = Records::of(files.clone())?;
        for record in &records.all {
            let mut record = records.document(record)?;
            let file = Record::read(&record)?.patch.diff_file().unwrap_or_default();
            let mut splits = file.match_indices('/').map(|(at, _)| file.split_at(at));
            let found = splits.find(|(home, _)| template.version_in(home).is_some());
            if let Some((home, name)) = found.filter(|(home, _)| *home != dir) {
                let target = format!("{dir}{name}");
                changes.extend(moved(files, &file, &target)?);
                if has_own_list(
                    files,
                    folder,
                    [release, template.version_in(home).unwrap_or_default()],
                ) {
                    changes.set(
                        &file,
                        files
                            .read_from_disk(&file, limits::PATCH_BYTES)?
                            .map(|it| it.entry()),
                    );
                }
                record.set("patch", target)?;
                changes.save(&record);
            }
        }
        if old != format!("{dir}/") {
            document.set(&format!("in-place.{index}.dir"), dir)?;
            changes.save(&document);
        }
    }
    Ok(changes)
}

/// Whether the old version's recipe stays beside the new one's, and so still needs its patches.
fn has_own_list(files: &Files, folder: &InPlaceFolder, [new, old]: [&str; 2]) -> bool {
    let list = folder.listed_in.as_ref().filter(|it| it.contains(new));
    list.is_some_and(|it| files.exists(&it.replace(new, old)))
}

/// The way to a folder, with `{version}` in its last name.
fn template_of(dir: &str) -> Option<VersionTemplate> {
    let name = dir.rsplit('/').next()?;
    let above = dir.strip_suffix(name)?;
    let name = VersionTemplate::of_name(name, version::guess(name)?)?;
    VersionTemplate::new(&format!("{above}{}", name.as_str()))
}

fn moved(files: &Files, file: &str, target: &str) -> Result<Changes> {
    let mut changes = Changes::default();
    let there = files.read(target, limits::PATCH_BYTES)?;
    if there.is_some() && !files.exists(file) {
        return Ok(changes);
    }

    let content = files.require(file, limits::PATCH_BYTES)?;
    // A bump may be rewriting the patch that someone has copied.
    let stored = files.read_from_disk(file, limits::PATCH_BYTES)?;
    if there.is_some() && there != stored && there.as_ref() != Some(&content) {
        let error = Diagnostic::finding(format!("{file} has to move here, and differs"));
        return Err(error.in_file(target).help("delete one of the two"));
    }
    changes.remove(file);
    changes.set(target, Some(content.entry()));
    Ok(changes)
}
