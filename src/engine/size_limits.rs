//! Holds what a transaction writes to the limits under which it will be read again.
//!
//! Limits on content, such as a patch's lines or a record's depth, need no check here: a changed
//! project is parsed before it is stored.

use std::collections::BTreeSet;

use bytes::Bytes;

use crate::diagnostic::Result;
use crate::limits;
use crate::model::{evidence, notes};
use crate::patch::unified::{self, Patch};
use crate::project::{Changes, FIXES, Files, LOCAL_FIXES_MD, LOCK, MANIFEST, Project, WORK};
use crate::tree::{Delta, is_inside};

/// Refuses a change that no patch file could hold, for a command that stores its record first.
pub fn check_patch(project: &Project, file: &str, delta: &Delta) -> Result<()> {
    let patch = Bytes::from(unified::write(delta)?);
    let mut changes = Changes::default();
    changes.write(file, patch.clone());
    check(
        &Files::detached(project.root(), changes),
        None,
        &BTreeSet::new(),
    )?;
    Patch::parse_even_empty(file, &patch, 1).map(drop)
}

/// Refuses a planned file that is too large. `project` is the one that the files make, and `copies`
/// are the files of its overlays.
pub(super) fn check(
    files: &Files,
    project: Option<&Project>,
    copies: &BTreeSet<String>,
) -> Result<()> {
    for (file, planned) in &files.changes.0 {
        let Some(planned) = planned.as_ref().filter(|_| !is_inside(file, WORK)) else {
            continue;
        };
        let (limit, remedy) = if copies.contains(file) {
            (limits::FILE_BYTES, "keep that file out of the overlay")
        } else {
            limit_of(file, project)
        };

        if planned.blob.bytes()?.len() as u64 > limit {
            return Err(limits::too_large(format!("the new {file}"), limit)
                .in_file(file)
                .note("it could not be read again, so it is not written, and your edits stay")
                .help(remedy));
        }
    }
    Ok(())
}

/// The limit with which a file of the project is read, and the way to stay within it.
fn limit_of(file: &str, project: Option<&Project>) -> (u64, &'static str) {
    let mut fixes = project.iter().flat_map(|project| &project.fixes);
    let mut pin_places = project
        .iter()
        .flat_map(|it| it.manifest.source.pin_places());
    let is_record = fixes.any(|fix| fix.document.file == file)
        || (is_inside(file, FIXES) && file.matches('/').count() == 1 && file.ends_with(".yaml"));
    let is_manifest = file.replace(".yml", ".yaml") == MANIFEST;

    if is_record || is_manifest {
        (limits::YAML_BYTES, "shorten its text")
    } else if [
        LOCK,
        evidence::FILE,
        evidence::DRIFT_FILE,
        LOCAL_FIXES_MD,
        notes::FILE,
    ]
    .contains(&file)
        || pin_places.any(|place| place.file == file)
    {
        (
            limits::LOCK_BYTES,
            "shorten the records, or split the project",
        )
    } else {
        let remedy = "take the large files out of the change, or spread them over several fixes \
                      with `fixstack capture -- PATH`";
        (limits::PATCH_BYTES, remedy)
    }
}
