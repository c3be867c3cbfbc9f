//! Moves the patches of a folder that is named after the source's version, as the other build looks for
//! them under the new one.

use crate::diagnostic::{Diagnostic, Result};
use crate::evaluate::pins;
use crate::limits;
use crate::project::{Changes, Project};

pub(super) fn changes(project: &Project) -> Result<Changes> {
    let mut changes = Changes::default();
    let pins = pins::written(project);
    let Some(release) = pins.source.release() else {
        return Ok(changes);
    };

    let mut manifest = project.document.clone();
    let folders = project.manifest.in_place.iter().enumerate();
    for (index, folder) in folders.filter(|(_, it)| it.follows_version) {
        let dir = match folder.dir.trim_end_matches('/').rsplit_once('/') {
            Some((above, _)) => format!("{above}/{release}"),
            None => release.to_owned(),
        };
        if folder.file("") == format!("{dir}/") {
            continue;
        }

        for fix in &project.fixes {
            let file = fix.record.patch.diff_file().unwrap_or_default();
            let Some(name) = folder.name_of(&file) else {
                continue;
            };
            let target = format!("{dir}/{name}");
            let content = project.files.require(&file, limits::PATCH_BYTES)?;
            let there = project.files.read(&target, limits::PATCH_BYTES)?;
            if there.is_some_and(|it| it != content) {
                let error = Diagnostic::finding(format!("{fix} needs this name for its patch"));
                return Err(error.in_file(target).help("rename the file that has it"));
            }

            let mut document = fix.document.clone();
            document.set("patch", target.as_str())?;
            changes.save(&document);
            changes.remove(file);
            changes.set(target, Some(content.entry()));
        }
        manifest.set(&format!("in-place.{index}.dir"), dir)?;
        changes.save(&manifest);
    }
    Ok(changes)
}
