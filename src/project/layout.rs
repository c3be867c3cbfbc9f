//! Where a project is, and the names of the files and folders in it.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs;

pub const MANIFEST: &str = "fixstack.yaml";
/// The names that a manifest may have.
pub(super) const MANIFESTS: [&str; 2] = [MANIFEST, "fixstack.yml"];
pub const LOCK: &str = "fixstack.lock";
/// The settings of one machine, which are not committed.
pub const HOST: &str = "fixstack.local.yaml";
/// The generated page that describes the fixes.
pub const LOCAL_FIXES_MD: &str = "LOCAL_FIXES.md";
/// The folder of records.
pub const FIXES: &str = "fixes";
/// The folder for all that is not committed.
pub const WORK: &str = ".fixstack";

pub fn has_manifest(folder: &Path) -> bool {
    MANIFESTS.iter().any(|name| folder.join(name).exists())
}

/// Finds the nearest folder, from `start` up, that has a manifest.
pub fn find_root(start: &Path) -> Result<PathBuf> {
    for folder in start.ancestors() {
        if has_manifest(folder) {
            return Ok(folder.to_owned());
        }
    }

    let folder = match fs::shown(start).as_str() {
        "." => "this folder".to_owned(),
        other => other.to_owned(),
    };
    let message = format!("there is no {MANIFEST} in {folder} or above it");
    Err(Diagnostic::invalid(message)
        .help("start a project with `fixstack init`, or name one with -C"))
}
