//! Asks git what it has of a folder in a work tree. Without git or a repository, it has nothing.

use std::path::Path;

use super::git::{ask, git};
use crate::tree::{BlobId, Mode, TreePath};

/// A file as a commit has it.
pub struct CommittedFile {
    pub path: TreePath,
    pub mode: Mode,
    pub id: BlobId,
}

/// A file of the index.
pub struct TrackedFile {
    pub path: TreePath,
    pub mode: Mode,
    /// Whether every checkout gives it other line ends than it has in the work tree now.
    pub changes_line_ends: bool,
}

/// The files of the folder in `HEAD`.
pub fn committed(folder: &Path) -> Vec<CommittedFile> {
    let parse = |row: &String| {
        let (facts, path) = row.split_once('\t')?;
        let [mode, "blob", id] = facts.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let id = gix_hash::ObjectId::from_hex(id.as_bytes()).ok()?;
        Some(CommittedFile {
            path: TreePath::new(path).ok()?,
            mode: parse_mode(mode)?,
            id: BlobId(id.as_bytes().try_into().ok()?),
        })
    };
    rows(folder, &["ls-tree", "-z", "-r", "HEAD"])
        .iter()
        .filter_map(parse)
        .collect()
}

pub fn tracked(folder: &Path) -> Vec<TrackedFile> {
    let parse = |row: &String| {
        let (stage, rest) = row.split_once('\t')?;
        let (line_ends, path) = rest.split_once('\t')?;
        let has = |word: &str| line_ends.split(' ').any(|given| given == word);
        let is_text = has("i/lf") && !has("attr/-text");
        let changes_line_ends = if has("eol=crlf") {
            is_text && has("w/lf")
        } else {
            has("i/lf") && (has("w/crlf") || has("w/mixed"))
        };
        Some(TrackedFile {
            path: TreePath::new(path).ok()?,
            mode: parse_mode(stage.split(' ').next()?)?,
            changes_line_ends,
        })
    };
    rows(folder, &["ls-files", "-z", "--stage", "--eol"])
        .iter()
        .filter_map(parse)
        .collect()
}

/// The files that `git add` would leave out.
pub fn ignored(folder: &Path) -> Vec<String> {
    rows(
        folder,
        &[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
        ],
    )
}

fn parse_mode(octal: &str) -> Option<Mode> {
    u32::from_str_radix(octal, 8).ok().map(Mode::from_unix)
}

fn rows(folder: &Path, arguments: &[&str]) -> Vec<String> {
    let mut command = git();
    command.arg("-C").arg(folder).args(arguments);
    let listed = ask(command).ok().flatten().unwrap_or_default();
    listed.split_terminator('\0').map(str::to_owned).collect()
}
