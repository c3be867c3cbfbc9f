//! Keeps the host's ignore rules, such as `*.patch`, from leaving files of the project out of git.

use std::collections::BTreeSet;
use std::path::Path;

use super::files::Files;
use super::layout::{HOST, WORK};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::limits;
use crate::model::evidence;
use crate::sys::git_ignore::{self, TrackedFiles};
use crate::text::encoding;
use crate::tree::TreePath;

const GITIGNORE: &str = ".gitignore";

/// Plans an exception in the project's .gitignore for each planned file that git would ignore.
pub fn plan_exceptions(files: &mut Files) -> Result<()> {
    let mut written = files.changed()?;
    // Whether evidence is committed is the user's choice.
    written.retain(|file| files.exists(file) && *file != evidence::FILE);
    let wanted = exceptions(files.root(), &ignored(files.root(), written));
    if wanted.is_empty() {
        return Ok(());
    }

    let old = files.read(GITIGNORE, limits::FILE_BYTES)?;
    let mut content = old.map(|old| old.bytes.to_vec()).unwrap_or_default();
    let old_text = encoding::lossy(&content).into_owned();
    for line in wanted {
        if old_text.lines().any(|old_line| old_line == line) {
            continue;
        }
        if content.last().is_some_and(|byte| *byte != b'\n') {
            content.push(b'\n');
        }
        content.extend(format!("{line}\n").bytes());
        files.changes.write(GITIGNORE, content.clone());
    }
    Ok(())
}

/// A warning if git ignores a file that has been read, such as a patch that was put there by hand.
pub fn warning(files: &Files) -> Option<Diagnostic> {
    let read = files.snapshot();
    let ignored = ignored(files.root(), read.keys().map(String::as_str).collect());
    if ignored.is_empty() {
        return None;
    }

    let message = format!("git ignores {}, which a clone needs", listing(&ignored));
    let lines = exceptions(files.root(), &ignored);
    Some(Diagnostic::finding(message).help(format!(
        "use `git add --force`, or add these lines to the project's {GITIGNORE}: {}",
        lines.join(" ")
    )))
}

/// Those of the files that belong in git, and that `git add` would leave out.
fn ignored(root: &Path, files: Vec<&str>) -> Vec<TreePath> {
    let Some(top) = root.ancestors().find(|top| top.join(".git").exists()) else {
        return Vec::new();
    };
    let candidates: Vec<&str> = files.into_iter().filter(|file| is_shared(file)).collect();
    let ignored = git_ignore::ignored(root, &candidates, TrackedFiles::AreNotIgnored);

    // A project that is ignored as a whole is not meant for that repository.
    let is_left_out = || !git_ignore::ignored(root, &["."], TrackedFiles::MayBeIgnored).is_empty();
    if ignored.is_empty() || (top != root && is_left_out()) {
        return Vec::new();
    }
    let paths = ignored.into_iter().map(TreePath::new);
    paths.flatten().collect()
}

/// Whether a file lies in the project, and is not for this machine alone.
fn is_shared(file: &str) -> bool {
    let path = Path::new(file);
    TreePath::new(file).is_ok()
        && !path.starts_with(WORK)
        && path.with_extension("yaml") != Path::new(HOST)
}

/// The lines that let these files in. Git does not look into an ignored folder, so those come too.
fn exceptions(root: &Path, files: &[TreePath]) -> Vec<String> {
    let folders = files.iter().flat_map(TreePath::folders);
    let folders: BTreeSet<String> = folders.map(|folder| format!("{folder}/")).collect();
    let folders: Vec<&str> = folders.iter().map(String::as_str).collect();

    let ignored_folders = git_ignore::ignored(root, &folders, TrackedFiles::MayBeIgnored);
    let mut patterns: BTreeSet<String> = ignored_folders.into_iter().map(escaped).collect();
    patterns.extend(files.iter().map(pattern));
    patterns.iter().map(|path| format!("!/{path}")).collect()
}

/// A pattern for a file and its like, so that two branches that each add a fix add the same line.
fn pattern(file: &TreePath) -> String {
    match file.folders().next_back() {
        Some(folder) if !file.extension().is_empty() => {
            format!("{}/*.{}", escaped(folder), escaped(file.extension()))
        }
        _ => escaped(file),
    }
}

fn escaped(name: &str) -> String {
    let mut pattern = String::new();
    for character in name.chars() {
        if matches!(character, '\\' | '*' | '?' | '[' | ' ') {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}
