//! Keeps the host's ignore rules, such as `*.patch`, from leaving files of the project out of git.

use std::collections::BTreeSet;
use std::path::Path;

use super::files::Files;
use super::layout::{HOST, WORK};
use crate::diagnostic::{Diagnostic, Result, listing};
use crate::git::folder;
use crate::git::ignore::{self, IgnoreRules};
use crate::limits;
use crate::model::evidence;
use crate::text::encoding;
use crate::tree::TreePath;

const GITIGNORE: &str = ignore::FILE;

/// Files of the project that belong in git, and that `git add` would leave out.
#[derive(Default)]
struct Ignored {
    files: Vec<TreePath>,
    /// The ignored folders above them, each with a final slash.
    folders: BTreeSet<String>,
}

/// Plans an exception in the project's .gitignore for each planned file that git would ignore.
pub fn plan_exceptions(files: &mut Files) -> Result<()> {
    let mut written = files.changed()?;
    // Whether evidence is committed is the user's choice.
    written.retain(|file| files.exists(file) && *file != evidence::FILE);
    let wanted = Ignored::among(files.root(), written)?.exceptions();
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
pub fn warning(files: &Files) -> Result<Option<Diagnostic>> {
    let read = files.snapshot();
    let ignored = Ignored::among(files.root(), read.keys().map(String::as_str).collect())?;
    if ignored.files.is_empty() {
        return Ok(None);
    }

    let message = format!(
        "git ignores {}, which a clone needs",
        listing(&ignored.files)
    );
    Ok(Some(Diagnostic::finding(message).help(format!(
        "use `git add --force`, or add these lines to the project's {GITIGNORE}: {}",
        ignored.exceptions().join(" ")
    ))))
}

impl Ignored {
    fn among(root: &Path, mut files: Vec<&str>) -> Result<Self> {
        files.retain(|file| is_shared(file));
        let Some(top) = ignore::host_top(root).filter(|_| !files.is_empty()) else {
            return Ok(Self::default());
        };
        let prefix = ignore::prefix(top, root);
        let from_top = |path: &str| format!("{prefix}{path}");
        let paths: Vec<String> = files.iter().map(|file| from_top(file)).collect();
        let rules = IgnoreRules::of_repository(top, paths.iter().map(String::as_str))?;

        // A project that is ignored as a whole is not meant for that repository.
        files.retain(|file| rules.cover(&from_top(file)));
        if files.is_empty() || (top != root && rules.cover(&prefix)) {
            return Ok(Self::default());
        }
        let tracked = folder::tracked_names(root);
        files.retain(|file| !tracked.contains(*file));

        let files: Vec<TreePath> = files.into_iter().flat_map(TreePath::new).collect();
        let folders = files.iter().flat_map(TreePath::folders);
        let mut folders: BTreeSet<String> = folders.map(|folder| format!("{folder}/")).collect();
        folders.retain(|folder| rules.cover(&from_top(folder)));
        Ok(Self { files, folders })
    }

    /// The lines that let the files in. Git does not look into an ignored folder, so those come
    /// too.
    fn exceptions(&self) -> Vec<String> {
        let folders = self.folders.iter().map(|folder| escaped(folder));
        let patterns: BTreeSet<String> = folders.chain(self.files.iter().map(pattern)).collect();
        patterns.iter().map(|path| format!("!/{path}")).collect()
    }
}

/// Whether a file lies in the project, and is not for this machine alone.
fn is_shared(file: &str) -> bool {
    let path = Path::new(file);
    TreePath::new(file).is_ok()
        && !path.starts_with(WORK)
        && path.with_extension("yaml") != Path::new(HOST)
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
