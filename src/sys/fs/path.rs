//! The forms in which paths are compared and shown.

use std::path::{Component, Path, PathBuf};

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

/// Where the file at `path` really is, or would be made: behind every link, even a dangling one.
/// There is no such place if the links form a loop, or go by way of a folder that is missing.
pub fn behind_links(path: &Path) -> Option<PathBuf> {
    const MOST_LINKS: usize = 40;

    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match std::fs::read_link(&path) {
            Ok(target) => path.set_file_name(target),
            Err(_) => return in_real_folder(&path),
        }
    }
    None
}

/// Where a link with this target would lead from `link`, even if its folder is not there yet.
pub fn link_destination(link: &Path, target: &str) -> PathBuf {
    let mut folder = absolute(link.parent().unwrap_or(link));
    let mut rest = target;
    while let Some(below) = rest.strip_prefix("../") {
        folder.pop();
        rest = below.trim_start_matches('/');
    }
    folder.join(rest)
}

/// The path with the links among its folders resolved. Its last name stays, even if that is a link.
pub fn in_real_folder(path: &Path) -> Option<PathBuf> {
    let folder = absolute(path.parent()?);
    let is_resolved = !folder.ancestors().any(Path::is_symlink)
        && !folder.components().any(|name| name == Component::ParentDir);
    is_resolved.then_some(folder.join(path.file_name()?))
}

/// The way from `root` to a path. It stays absolute if that way would lead through the top of the
/// file system, and so only put dots in front of it.
pub fn relative(root: &Path, path: &Path) -> String {
    let mut below_top = root.ancestors().filter(|folder| folder.parent().is_some());
    if below_top.any(|folder| path.starts_with(folder)) {
        return way_to(root, path);
    }
    path.strip_prefix(root)
        .unwrap_or(path)
        .display()
        .to_string()
}

/// A path as a message shows it: from the current folder, or else from the home folder. Messages
/// get pasted into issues and kept in the logs of CI, and need not tell where those are.
pub fn shown(path: &Path) -> String {
    let current = std::env::current_dir().unwrap_or_default();
    if let Some(home) = std::env::home_dir()
        && !current.starts_with(&home)
        && let Ok(below) = path.strip_prefix(&home)
    {
        return format!("~/{}", below.display());
    }
    if path == current {
        return ".".to_owned();
    }
    relative(&current, path)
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
