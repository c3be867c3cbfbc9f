//! Asks git what it has of a folder in a work tree. Without git or a repository, it has nothing.

use std::collections::BTreeSet;
use std::path::Path;

use super::program::{ask, git};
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

/// The names of the folder's files in the index. No ignore rule counts against those.
pub fn tracked_names(folder: &Path) -> BTreeSet<String> {
    rows(folder, &["ls-files", "-z"]).into_iter().collect()
}

/// The files that git does not track yet, and whose attributes will give a clone other line ends.
pub fn untracked_to_convert(folder: &Path) -> Vec<String> {
    let converted = |row: &String| {
        let (line_ends, path) = row.split_once('\t')?;
        let has = |word: &str| line_ends.split(' ').any(|given| given == word);
        let lost = if has("eol=crlf") { "w/lf" } else { "w/crlf" };
        let is_text = has("attr/text") || has("attr/text=auto");
        (is_text && (has(lost) || has("w/mixed"))).then(|| path.to_owned())
    };
    let arguments = ["ls-files", "-z", "--others", "--exclude-standard", "--eol"];
    rows(folder, &arguments)
        .iter()
        .filter_map(converted)
        .collect()
}

/// Whether attributes make a checkout give CRLF to some file, whatever git's settings are.
pub fn asks_for_crlf(folder: &Path) -> bool {
    let asks = |row: &String| {
        row.split('\t')
            .next()
            .is_some_and(|it| it.contains("eol=crlf"))
    };
    rows(folder, &["ls-files", "-z", "--eol"]).iter().any(asks)
}

/// The repositories at or below `path` that the one around `root` takes as a commit's hash alone,
/// and that are not its submodules. All paths start at `root`.
pub fn nested_clones(root: &Path, path: &str) -> Vec<String> {
    let list = |options: &[&str]| {
        let command = ["--literal-pathspecs", "ls-files", "-z"];
        rows(root, &[&command[..], options, &["--", path]].concat())
    };
    let untracked = list(&["--others", "--exclude-standard"]);
    let untracked = untracked.iter().filter_map(|row| row.strip_suffix('/'));

    let staged = list(&["--stage"]);
    let links = staged.iter().filter(|row| row.starts_with("160000 "));
    let links = links.filter_map(|row| Some(row.split_once('\t')?.1));
    let undeclared =
        links.filter(|link| rows(root, &["submodule", "status", "--", link]).is_empty());
    untracked.chain(undeclared).map(str::to_owned).collect()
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

/// Whether a file is unchanged, is stored with LF, and has CRLF that not every checkout gives it.
/// Outside a repository no file is.
pub fn is_converted(folder: &Path, file: &str) -> bool {
    let answer = |arguments: &[&str]| {
        let mut command = git();
        command.arg("-C").arg(folder).arg("--literal-pathspecs");
        command.args(arguments).args(["--", file]);
        ask(command).ok().flatten().unwrap_or_default()
    };

    let row = answer(&["ls-files", "--stage", "--eol"]);
    let has = |fact: &str| row.split_whitespace().any(|given| given == fact);
    has("i/lf") && has("w/crlf") && !has("eol=crlf") && has(&answer(&["hash-object"]))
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

/// The file, from `folder`, and the line of each place below it that has this text. Outside a repository
/// all files are searched.
pub fn places_with(folder: &Path, texts: &[&str], is_repository: bool) -> Vec<(String, usize)> {
    let which = if is_repository {
        "--untracked"
    } else {
        "--no-index"
    };
    let mut command = git();
    command.arg("-C").arg(folder);
    command.args(["-c", "grep.column=false", "grep", "--no-color", "-zInF"]);
    command.args([which, "--exclude-standard"]);
    command.args(texts.iter().flat_map(|text| ["-e", text]));
    let listed = ask(command).ok().flatten().unwrap_or_default();

    let parse = |row: &str| {
        let mut fields = row.split('\0');
        Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
    };
    listed.lines().filter_map(parse).collect()
}

/// The files below a folder that have one of these names, and that git has or would add. There is no
/// answer outside a repository.
pub fn files_named(folder: &Path, names: &[&str]) -> Option<BTreeSet<String>> {
    let mut command = git();
    command.arg("-C").arg(folder);
    command.args([
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
    ]);
    command.args(names.iter().map(|name| format!(":(glob)**/{name}")));
    let listed = ask(command).ok()??;
    Some(listed.split_terminator('\0').map(str::to_owned).collect())
}
