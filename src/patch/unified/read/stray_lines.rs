//! Checks the lines that belong to no file, for signs of a change that the patch leaves out.

use bstr::ByteSlice;

use super::binary_block;
use super::reader::Reader;
use crate::diagnostic::Result;
use crate::text::encoding;

/// What is known of the text around a line. It tells a program's output from a person's prose.
#[derive(Clone, Copy)]
pub struct Surroundings {
    /// Whether the patch holds the commands that `diff -r` prints.
    pub is_recursive_diff: bool,
    pub is_after_a_file: bool,
    /// Whether the line is among the commits of `git log`, whose messages are indented and may
    /// quote a diff.
    pub is_in_log: bool,
}

/// Notes a doubt if the current line stands for a change, and refuses a combined diff.
pub fn check(reader: &mut Reader<'_>, surroundings: Surroundings) -> Result<()> {
    let line = reader.line();
    if line.starts_with(b"diff --cc ") || line.starts_with(b"diff --combined ") {
        return Err(reader
            .error("this is a combined diff of a merge")
            .help("diff the merge against one parent"));
    }

    if names_binary_file(line) {
        binary_block::doubt_missing(reader);
    } else if surroundings.is_recursive_diff
        && line.starts_with(b"Only in ")
        && line.contains(&b':')
    {
        reader.doubt(
            "the diff names a file that only one side has, and leaves its content out",
            "make it again with `diff -ruN`, or delete this line if the file does not matter",
        );
    } else if let Some(help) = remedy_for_omission(reader, surroundings) {
        reader.doubt(
            "the diff names a change here that it does not spell out",
            help,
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
fn names_binary_file(line: &[u8]) -> bool {
    (line.starts_with(b"Binary files ") && line.ends_with(b" differ"))
        || line.starts_with(b"Cannot display: file marked as a binary")
}

/// The remedy, if the current line stands for a change that no hunk carries.
fn remedy_for_omission(reader: &Reader<'_>, surroundings: Surroundings) -> Option<&'static str> {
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
