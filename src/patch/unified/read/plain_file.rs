//! Reads a file's change as diff, quilt and svn write it: two name lines, and then hunks.

use bstr::ByteSlice;

use super::names::{self, DEV_NULL, Paths};
use super::reader::Reader;
use super::{context_hunks, svn_properties, unified_hunks};
use crate::diagnostic::Result;
use crate::patch::unified::patch::FilePatch;
use crate::tree::TreePath;

/// Reads the file whose name lines start at the current line, unless it has no change.
pub fn read(reader: &mut Reader<'_>) -> Result<Option<FilePatch>> {
    let is_context_diff = reader.line().starts_with(b"***");
    if !is_context_diff && !has_body(reader) {
        reader.doubt(
            "no hunk follows this file's header",
            "the patch is cut short or damaged: get the original",
        );
        reader.advance(2);
        return Ok(None);
    }

    let is_old_null = names::field(reader.line()).starts_with(DEV_NULL);
    let is_new_null = names::field(reader.peek(1)).starts_with(DEV_NULL);
    let truncated_name = truncated_name(reader);
    let Paths { mut old, mut new } = names::read_pair(reader)?;

    while !reader.is_done() && reader.line().is_empty() {
        reader.advance(1);
    }
    let hunks = if is_context_diff {
        context_hunks::read(reader)?
    } else {
        unified_hunks::read(reader)?
    };

    // A file that really dates from 1970 shows by its hunks that it exists.
    if old.is_none() && !is_old_null && hunks.iter().any(|hunk| hunk.old.lines > 0) {
        old = new.clone();
    }
    if new.is_none() && !is_new_null && hunks.iter().any(|hunk| hunk.new.lines > 0) {
        new = old.clone();
    }

    if hunks.is_empty() && old.is_some() && new.is_some() {
        return Ok(None);
    }
    Ok(Some(FilePatch {
        old,
        new,
        truncated_name,
        hunks,
        ..FilePatch::default()
    }))
}

/// Whether a hunk or svn's properties follow the name lines, after a few blank lines at most.
fn has_body(reader: &Reader<'_>) -> bool {
    const SEARCHED_LINES: usize = 4;

    let mut after_names = reader.upcoming().skip(2).take(SEARCHED_LINES);
    after_names
        .find(|line| !line.is_empty())
        .is_some_and(|line| line.starts_with(b"@@") || line.starts_with(svn_properties::START))
}

/// The new name up to its first space, if neither a tab nor quotes say where it ends.
fn truncated_name(reader: &Reader<'_>) -> Option<TreePath> {
    let field = names::field(reader.peek(1)).trim_ascii_end();
    if field.contains(&b'\t') || field.starts_with(b"\"") {
        return None;
    }
    let space = field.find_byte(b' ')?;
    names::to_path(reader, &field[..space], reader.strip).ok()
}
