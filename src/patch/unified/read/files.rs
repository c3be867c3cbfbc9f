//! Walks a patch file, and finds its files among messages and other text.

use bstr::ByteSlice;

use super::reader::Reader;
use super::stray_lines::{self, Surroundings};
use super::translated::ComparedFolders;
use super::{git_file, mail, plain_file, svn_properties};
use crate::diagnostic::Result;
use crate::patch::unified::patch::FilePatch;

/// Reads to the end of the patch, and returns its files in order.
pub fn read_all(reader: &mut Reader<'_>) -> Result<Vec<FilePatch>> {
    let mut files = Vec::new();
    let mut message = 0;
    let mut surroundings = Surroundings {
        is_recursive_diff: reader.upcoming().any(is_diff_command),
        folders: ComparedFolders::of(reader),
        is_after_a_file: false,
        is_in_log: false,
    };

    while !reader.is_done() {
        let line = reader.line();
        let line_number = reader.line_number();

        let mut file = None;
        if mail::starts_message(line) {
            message += 1;
            reader.advance(1);
            reader.advance(lines_of_prose(reader));
        } else if starts_log_entry(line) {
            message += 1;
            surroundings.is_in_log = true;
            reader.advance(1);
        } else if line.starts_with(git_file::START) {
            file = git_file::read(reader)?;
        } else if reader.starts_file(0) {
            file = plain_file::read(reader)?;
        } else if line.starts_with(svn_properties::START) {
            file = svn_properties::read(reader)?;
        } else {
            stray_lines::check(reader, surroundings)?;
            reader.advance(1);
        }

        if let Some(file) = file {
            surroundings.is_after_a_file = true;
            files.push(FilePatch {
                line: line_number,
                message,
                ..file
            });
        }
    }
    Ok(files)
}

/// Whether this is the command that `diff -r` prints above each file.
fn is_diff_command(line: &[u8]) -> bool {
    line.starts_with(b"diff ") && !line.starts_with(b"diff --git")
}

/// Whether this is the line with which `git log` starts a commit.
fn starts_log_entry(line: &[u8]) -> bool {
    const ID_DIGITS: usize = 40;

    line.strip_prefix(b"commit ")
        .is_some_and(|rest| rest.len() >= ID_DIGITS)
}

/// The number of lines at the start of a mail that are known to be its commit message. They are
/// skipped, since a message may quote a diff.
fn lines_of_prose(reader: &Reader<'_>) -> usize {
    if let Some(separator) = find_diffstat_separator(reader) {
        return separator;
    }

    // With no separator of any kind, the message ends at git's first header.
    for (ahead, line) in rest_of_message(reader).enumerate() {
        if line == b"---" {
            break;
        }
        if line.starts_with(git_file::START) {
            return ahead;
        }
    }
    0
}

fn rest_of_message<'a>(reader: &Reader<'a>) -> impl Iterator<Item = &'a [u8]> {
    let lines = reader.upcoming();
    lines.take_while(|line| !mail::starts_message(line))
}

/// The distance to the `---` above a diffstat or notes, if the message has one.
fn find_diffstat_separator(reader: &Reader<'_>) -> Option<usize> {
    let mut has_seen_diff = false;
    for (ahead, line) in rest_of_message(reader).enumerate() {
        has_seen_diff |= line.starts_with(git_file::START);
        if line != b"---" {
            continue;
        }

        // In a hunk, `---` is the removal of the line `--`.
        let is_in_hunk =
            has_seen_diff && matches!(reader.peek(ahead - 1), [b' ' | b'+' | b'-' | b'@', ..]);
        let next = reader.peek(ahead + 1);
        let is_above_diffstat = next.starts_with(b" ") && next.contains_str(" | ");
        let is_above_notes = reader.peek(ahead + 2).starts_with(b"Notes");
        if !is_in_hunk && (is_above_diffstat || is_above_notes) {
            return Some(ahead);
        }
    }
    None
}
