//! Keeps the repository out of the host's sight.
//!
//! The work folder ignores itself, but git reads no `.gitignore` in a folder that has a repository,
//! and would add that as a submodule. So the rule has to stand outside.

use std::path::Path;

use bstr::ByteSlice;

use crate::diagnostic::Result;
use crate::git::ignore;
use crate::project::WORK;
use crate::sys::fs;

/// Adds a rule to the host's `info/exclude`, unless the project has one, as after `init`.
pub fn hide_work_folder(root: &Path) -> Result<()> {
    let read = |file: &Path| std::fs::read(file).unwrap_or_default();
    let names_work = |line: &[u8]| line.trim_with(|c| c == '/') == WORK.as_bytes();
    if read(&root.join(".gitignore")).lines().any(names_work) {
        return Ok(());
    }
    let Some(file) = ignore::host_top(root).and_then(ignore::exclude_file) else {
        return Ok(());
    };

    let rule = format!("{WORK}/");
    let mut rules = read(&file);
    if rules.lines().any(|line| line == rule.as_bytes()) {
        return Ok(());
    }
    if rules.last().is_some_and(|byte| *byte != b'\n') {
        rules.push(b'\n');
    }
    rules.extend(format!("{rule}\n").bytes());
    fs::write(&file, &rules)
}
