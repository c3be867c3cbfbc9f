//! The forms in which paths are compared and shown.

use std::path::{Path, PathBuf};

/// Makes a path absolute, and resolves its links as far as it exists.
pub fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    if let Ok(resolved) = std::fs::canonicalize(&path) {
        return resolved;
    }

    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => absolute(folder).join(name),
        _ => path,
    }
}

/// A path as messages and the manifest write it: from the project's root, if it lies below that.
pub fn relative(root: &Path, path: &Path) -> String {
    let shown = path.strip_prefix(root).unwrap_or(path);
    shown.display().to_string()
}

/// The shortest way from a folder to a path. Both start at the same place.
pub fn way_to(folder: &Path, path: &Path) -> String {
    for (steps_up, ancestor) in folder.ancestors().enumerate() {
        if let Ok(down) = path.strip_prefix(ancestor) {
            return format!("{}{}", "../".repeat(steps_up), down.display());
        }
    }
    path.display().to_string()
}
