//! Takes a fix out of a project, with all that only it refers to.

use std::collections::BTreeSet;

use super::placing;
use crate::diagnostic::Result;
use crate::model::evidence;
use crate::model::fix::Fix;
use crate::project::{Changes, Project};

/// The removal of the record, its patch and its results. No other record may need it.
pub fn changes(project: &Project, fix: &Fix) -> Result<Changes> {
    let mut changes = Changes::default();
    changes.remove(&fix.document.file);

    let others = project.fixes.iter().filter(|other| other.id != fix.id);
    let shared: BTreeSet<String> = others.flat_map(|other| other.patch_files()).collect();
    // A file that is copied from elsewhere in the host is the host's own.
    let folder = format!("{}/", project.manifest.patches());
    for file in fix.patch_files() {
        if !shared.contains(&file) && (file.starts_with(&folder) || !fix.copies(&file)) {
            changes.remove(file.as_str());
        }
    }

    for document in placing::without(project, fix.id)? {
        changes.save(&document);
    }

    // A later fix may get this number, and must not inherit its results.
    if let Some(stored) = project.evidence()? {
        let mut remaining = stored.clone();
        remaining.forget(fix.id);
        if remaining != stored {
            changes.write(evidence::FILE, remaining.to_text());
        }
    }
    Ok(changes)
}
