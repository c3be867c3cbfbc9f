//! Checks the lines that belong to no file, for signs of a change that the patch leaves out.

use bstr::ByteSlice;

use super::binary_block;
use super::reader::Reader;
use super::translated::ComparedFolders;
use crate::diagnostic::Result;
use crate::text::encoding;

const ONE_SIDED: &str = "the diff names a file that only one side has, and leaves its content out";
const ONE_SIDED_HELP: &str =
    "make it again with `diff -ruN`, or delete this line if the file does not matter";

/// How far to look for the end of diff's notices.
const SEARCHED_LINES: usize = 1000;

/// What is known of the text around a line. It tells a program's output from a person's prose.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// Whether the patch holds the commands that `diff -r` prints.
    pub is_recursive_diff: bool,
    pub folders: Option<ComparedFolders<'a>>,
    pub is_after_a_file: bool,
    /// Whether the line is among the commits of `git log`, whose messages are indented and may
    /// quote a diff.
    pub is_in_log: bool,
}

/// Notes a doubt if the current line stands for a change, and refuses a combined diff.
pub fn check(reader: &mut Reader<'_>, surroundings: Surroundings<'_>) -> Result<()> {
    let line = reader.line();
    if line.starts_with(b"diff --cc ") || line.starts_with(b"diff --combined ") {
        return Err(reader
            .error("this is a combined diff of a merge")
            .help("diff the merge against one parent"));
    }

    if names_binary_file(line, reader.peek(1)) {
        binary_block::doubt_missing(reader);
    } else if surroundings.is_recursive_diff && is_only_in(line) {
        reader.doubt(ONE_SIDED, ONE_SIDED_HELP);
    } else if surroundings.is_recursive_diff && is_translated_only_in(reader, surroundings) {
        reader.doubt_translated(ONE_SIDED, ONE_SIDED_HELP);
    } else if let Some(help) = remedy_for_omission(reader, surroundings) {
        reader.doubt(
            "the diff names a change here that it does not spell out",
            help,
        );
    } else if let Some(file) = file_in_translated_message(reader, surroundings) {
        let file = encoding::lossy(file);
        reader.doubt_translated(
            &format!("the diff names {file} here, as it does a binary file, without its change"),
            "make it again with `git diff --no-index --binary`, or delete this line if the file \
             does not matter",
        );
    } else if surroundings.is_after_a_file && line.starts_with(b"@@ -") {
        reader.doubt(
            "this hunk belongs to no file: other text stands before it",
            "if mail or an editor wrapped long lines, get the original patch",
        );
    }
    Ok(())
}

/// Whether this is what diff or svn prints in place of a binary file's change.
fn names_binary_file(line: &[u8], next: &[u8]) -> bool {
    (line.starts_with(b"Binary files ") && line.ends_with(b" differ"))
        || line.starts_with(b"Cannot display: file marked as a binary")
        || next.starts_with(b"svn:mime-type = ")
}

fn is_only_in(line: &[u8]) -> bool {
    line.starts_with(b"Only in ") && line.contains(&b':')
}

/// Whether the current line is the `Only in` of `diff -r` in another language. After a file, its
/// form tells. Above the first, a person's prose may have that form, so its words must be diff's,
/// and nothing but diff's notices may stand between it and the file.
fn is_translated_only_in(reader: &Reader<'_>, surroundings: Surroundings<'_>) -> bool {
    let Some(folders) = surroundings.folders else {
        return false;
    };
    let line = reader.line();
    let is_command = |line: &[u8]| line.starts_with(b"diff ");

    if surroundings.is_after_a_file {
        let is_last_notice = reader.lines_left() == 1 || is_command(reader.peek(1));
        return folders.says_only_in(line)
            || (!is_command(line) && is_last_notice && folders.is_in_one(line));
    }

    let is_notice =
        |line: &[u8]| folders.says_only_in(line) || folders.file_in_both(line).is_some();
    let mut following = reader.upcoming().take(SEARCHED_LINES);
    folders.says_only_in(line)
        && following
            .find(|line| is_command(line) || !is_notice(line))
            .is_none_or(is_command)
}

/// The file that the current line names, if diff printed the line in place of a change.
fn file_in_translated_message<'a>(
    reader: &Reader<'a>,
    surroundings: Surroundings<'_>,
) -> Option<&'a [u8]> {
    let folders = surroundings.folders?;
    let is_command = |line: &[u8]| line.starts_with(b"diff ");
    let line = reader.line();
    let is_harmless = is_command(line)
        || line.starts_with(b"Common subdirectories: ")
        || line.ends_with(b" are identical");
    let file = folders.file_in_both(line).filter(|_| !is_harmless)?;

    // A person's header may name both files too, but diff's own lines reach down to the first file.
    let mut following = reader.upcoming().take(SEARCHED_LINES);
    let next_other =
        following.find(|line| is_command(line) || folders.file_in_both(line).is_none());
    let is_above_a_file =
        next_other.is_none_or(|line| is_command(line) || line.starts_with(b"--- "));
    (surroundings.is_after_a_file || is_above_a_file).then_some(file)
}

/// The remedy, if the current line stands for a change that no hunk carries.
fn remedy_for_omission(
    reader: &Reader<'_>,
    surroundings: Surroundings<'_>,
) -> Option<&'static str> {
    if is_empty_svn_entry(reader) {
        return Some(
            "for a copied or moved file use `svn diff --show-copies-as-adds`; for an empty one, \
             `svn diff --git`",
        );
    }
    if !surroundings.is_after_a_file && !surroundings.is_recursive_diff {
        return None;
    }

    let line = reader.line();
    let next = reader.peek(1);
    let changes_file_type = line.starts_with(b"File ") && line.contains_str(" while file ");
    let is_normal_diff = line.starts_with(b"diff ") && next.first().is_some_and(u8::is_ascii_digit);

    if changes_file_type || line.starts_with(b"Symbolic links ") {
        Some("make it again with `git diff --no-index`")
    } else if is_normal_diff {
        Some("make it again with `diff -u`")
    } else if !surroundings.is_in_log && is_indented_diff(line, next) {
        Some("take the indentation off")
    } else {
        None
    }
}

/// Whether an `Index:` line and its underline are all that svn wrote for a file.
fn is_empty_svn_entry(reader: &Reader<'_>) -> bool {
    reader.line().starts_with(b"Index: ")
        && reader.peek(1).starts_with(b"====")
        && (reader.lines_left() <= 2 || reader.peek(2).starts_with(b"Index: "))
}

/// Whether these are a `+++` line and a hunk header that is indented.
fn is_indented_diff(line: &[u8], next: &[u8]) -> bool {
    let unindented = next.trim_ascii_start();
    unindented != next
        && unindented.starts_with(b"@@ -")
        && encoding::lossy(line).trim_start().starts_with("+++ ")
}
