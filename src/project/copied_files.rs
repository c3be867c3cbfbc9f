//! The line ends of the whole files that fixes copy into the tree.
//!
//! Such a file may be meant to have CRLF, or may have got it from `core.autocrlf`. Git knows which.
//! The lock does not decide it, and only shows when something other than git has converted a file.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::files::Files;
use crate::diagnostic::{Diagnostic, Result};
use crate::git::folder;
use crate::limits;
use crate::model::fix::{Fix, Part};
use crate::model::lock::Lock;
use crate::text::line_end;
use crate::tree::{FileContent, TreePath};

/// Takes back the CRLF that this machine's checkout has given to copied files.
pub fn undo_autocrlf(files: &Files, fixes: &mut [Arc<Fix>]) -> Result<()> {
    for fix in fixes {
        let mut converted = with_crlf(fix)?;
        converted.retain(|file| folder::is_converted(files.root(), file));
        if !converted.is_empty() {
            *fix = Arc::new(with_lf_in(&converted, fix, files)?);
        }
    }
    Ok(())
}

/// The copied files that have CRLF, and had LF when the lock was written.
pub fn converted_since(lock: &Lock, files: &Files, fixes: &[Arc<Fix>]) -> Result<Vec<TreePath>> {
    let mut converted = Vec::new();
    for fix in fixes {
        let Some(locked) = lock.fix(fix.id).filter(|it| it.patch != fix.patch_digest) else {
            continue;
        };
        let copied = with_crlf(fix)?;
        if !copied.is_empty() && with_lf_in(&copied, fix, files)?.patch_digest == locked.patch {
            converted.extend(copied);
        }
    }
    Ok(converted)
}

/// Refuses a copied file that an editor or an archiver has converted, since the tree would get its
/// CRLF. A conversion that the command itself has planned is meant.
pub fn refuse_converted(lock: &Lock, files: &Files, fixes: &[Arc<Fix>]) -> Result<()> {
    let converted = converted_since(lock, files, fixes)?;
    let is_on_disk = |file: &&TreePath| !files.changes.0.contains_key(file.as_str());
    let Some(file) = converted.iter().find(is_on_disk) else {
        return Ok(());
    };

    let message = "this file has had its line ends converted to CRLF since the lock was written";
    Err(Diagnostic::finding(message).in_file(file).help(
        "convert it back to LF; if CRLF is meant, then make that change with `fixstack edit` and \
         `fixstack capture`",
    ))
}

/// The files that a fix copies, and whose lines all end in CRLF.
fn with_crlf(fix: &Fix) -> Result<BTreeSet<TreePath>> {
    let mut found = BTreeSet::new();
    if fix.is_one_diff() {
        return Ok(found);
    }
    for part in &fix.parts {
        if let Part::Copy { from, entry, .. } = part {
            let bytes = entry.blob.bytes()?;
            if line_end::undo_crlf(&bytes).len() < bytes.len() {
                found.insert(from.clone());
            }
        }
    }
    Ok(found)
}

/// The fix as it would be with LF in these files.
fn with_lf_in(chosen: &BTreeSet<TreePath>, fix: &Fix, files: &Files) -> Result<Fix> {
    let read = |path: &str| {
        let FileContent { mode, mut bytes } = files.require(path, limits::PATCH_BYTES)?;
        if chosen.contains(path) {
            bytes = line_end::undo_crlf(&bytes).into_owned().into();
        }
        Ok(FileContent { mode, bytes })
    };
    Fix::new(fix.id, &fix.slug, fix.document.clone(), &read)
}
