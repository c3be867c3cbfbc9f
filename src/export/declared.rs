//! The committed folder of packages that the manifest's `exports` names.
//!
//! `check` has no source to make the packages from. So the checklist ends in a digest of all that they
//! were made of.

use std::path::PathBuf;

use super::earlier::CHECKLIST;
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::model::lock::Lock;
use crate::overlay::ledger;
use crate::project::Project;
use crate::sys::fs;
use crate::text::encoding;
use crate::tree::{Hasher, content};

pub fn folder(project: &Project) -> Option<PathBuf> {
    Some(project.root().join(project.manifest.exports.as_ref()?))
}

/// The last line of the checklist.
pub(super) fn stamp(project: &Project, lock: &Lock) -> Result<String> {
    let mut hasher = Hasher::default();
    hasher.value(&(
        lock.pins().short_digest(),
        project.entries(lock)?,
        &project.manifest.author,
    ));
    for fix in &project.fixes {
        hasher.digest(&fix.digest).digest(&fix.patch_digest);
    }
    Ok(format!(
        "<!-- made by fixstack from {} -->",
        hasher.finish().short()
    ))
}

/// An error if the folder is not what an export would make of the records.
pub fn finding(project: &Project) -> Result<Option<Diagnostic>> {
    let (Some(folder), Some(lock)) = (folder(project), &project.lock) else {
        return Ok(None);
    };
    let name = project.manifest.exports.as_deref().unwrap_or_default();
    let checklist = content(fs::read_entry(&folder.join(CHECKLIST))?.as_ref())?;
    if !encoding::lossy(&checklist).contains(&stamp(project, lock)?) {
        let error = Diagnostic::finding("the packages are missing, or behind the records");
        return Ok(Some(
            error
                .in_file(name)
                .help("run `fixstack export`, and commit the folder"),
        ));
    }

    let altered = ledger::altered(&folder)?;
    Ok((!altered.is_empty()).then(|| {
        Diagnostic::finding(format!(
            "these files are not as fixstack wrote them: {}",
            listing(altered)
        ))
        .in_file(name)
        .help("make the change in the record, and run `fixstack export --force`")
    }))
}
