//! Turns the bytes of a patch file into a [`Patch`], or says why they are none.

use bstr::ByteSlice;
use bytes::Bytes;

use super::reader::Reader;
use super::{files, mail};
use crate::diagnostic::{Cause, Diagnostic, Place, Result};
use crate::limits;
use crate::patch::unified::patch::FilePatch;
use crate::patch::unified::patch::Patch;
use crate::patch::unified::prefixes::NamePrefixes;
use crate::text::{encoding, line_end, lines, merge};
use crate::tree::count_lines;

impl Patch {
    /// Reads a patch, and takes `strip` folders off each path. Refuses one that holds no change.
    pub fn parse(name: &str, bytes: &[u8], strip: usize) -> Result<Self> {
        let patch = Self::parse_even_empty(name, bytes, strip)?;
        if patch.files.is_empty() && patch.doubts.is_empty() {
            return Err(Diagnostic::invalid("the patch has no hunks")
                .in_file(name)
                .help(why_no_hunks(&patch.header)));
        }
        Ok(patch)
    }

    /// Reads a patch that may be nothing but a header.
    pub fn parse_even_empty(name: &str, bytes: &[u8], strip: usize) -> Result<Self> {
        let bytes = encoding::without_bom(name, bytes)?;
        let text = mail::decode(&bytes).map_err(|error| error.in_file(name))?;
        check_readable(&text).map_err(|error| error.in_file(name))?;

        let mut reader = Reader::new(name, &text, strip);
        let files = files::read_all(&mut reader);
        // A message above the diff may quote a conflict.
        let start = files.as_ref().ok().and_then(|files| files.first());
        refuse_conflict(name, &text, start.map_or(0, |first| first.line))?;
        let mut files = files?;
        if let Some(last) = files.last_mut() {
            last.may_be_cut = !text.ends_with(b"\n");
        }

        let header = match files.first() {
            Some(first) => without_preamble(&reader.all_lines()[..first.line - 1]),
            None => reader.all_lines(),
        };
        Ok(Self {
            name: name.to_owned(),
            header: header.concat().into(),
            later_headers: later_headers(&text, &files),
            signature: signature(reader.all_lines()).concat().into(),
            prefixes: NamePrefixes::read(&reader.all_lines()[header.len()..], strip),
            files,
            doubts: reader.into_doubts(),
        })
    }
}

/// The text above the diff of each message but the first that has one.
fn later_headers(text: &[u8], files: &[FilePatch]) -> Vec<Bytes> {
    let mut headers = Vec::new();
    if files.iter().all(|file| file.message == files[0].message) {
        return headers;
    }
    let mut lines_above = 0;
    for message in mail::split_mailbox(text) {
        let lines = lines::split(message);
        if lines_above >= files[0].line
            && let Some(file) = files.iter().find(|file| file.line > lines_above)
        {
            let length = lines.len().min(file.line - 1 - lines_above);
            headers.push(without_preamble(&lines[..length]).concat().into());
        }
        lines_above += lines.len();
    }
    headers
}

/// The last lines, if they are `-- ` and a version. No line of a hunk starts with a digit.
fn signature<'a, 'b>(lines: &'a [&'b [u8]]) -> &'a [&'b [u8]] {
    let blanks = lines.iter().rev().take_while(|line| lines::is_blank(line));
    match &lines[..lines.len() - blanks.count()] {
        [above @ .., dashes, version]
            if dashes.trim_ascii_end() == b"--" && version[0].is_ascii_digit() =>
        {
            &lines[above.len()..]
        }
        _ => &[],
    }
}

/// Refuses the markers of git's merge, from this line on. Within a hunk, no line starts with one.
fn refuse_conflict(name: &str, text: &[u8], first_line: usize) -> Result<()> {
    if !text.contains_str("\n>>>>>>> ") {
        return Ok(());
    }
    let conflicts = merge::conflict_spans(text);
    let Some(conflict) = conflicts.iter().find(|it| it.end >= first_line) else {
        return Ok(());
    };
    Err(Diagnostic::invalid("a merge has left a conflict in this patch")
        .caused_by(Cause::ConflictMarkers)
        .at(Place::at(name, conflict.start + 1, 1))
        .help(format!(
            "`fixstack render` resolves generated lines. Where it cannot, keep one side with `git \
             checkout --ours {name}`, run it again, and then amend the fix"
        )))
}

/// Refuses a text that is too long, or whose hunks are all hidden by colours or line ends.
fn check_readable(text: &[u8]) -> Result<()> {
    let limit = limits::PATCH_LINES;
    if text.len() > limit && count_lines(text) > limit {
        let message = format!("the patch has more than the limit of {limit} lines");
        return Err(Diagnostic::invalid(message).help("split it"));
    }

    if !text.contains_str("\n@@ -")
        && (text.contains_str("\n\x1b[36m@@ -") || line_end::follows_bare_cr(text, "@@ -"))
    {
        let error = Diagnostic::invalid("the patch has no hunks that can be read");
        return Err(error.help(why_no_hunks(text)));
    }
    Ok(())
}

/// The likely reason that no hunk was found in a text, with its remedy.
fn why_no_hunks(text: &[u8]) -> &'static str {
    const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
    const XZ_MAGIC: &[u8] = b"\xfd7zXZ";

    if text.contains_str("\x1b[") {
        "it holds colour codes: make it again with --no-color"
    } else if line_end::follows_bare_cr(text, "@@ -") {
        "its lines end in a bare CR: convert them to LF"
    } else if text.contains_str("@@ -") {
        "its lines are indented or quoted, or lack `---` and `+++` headers: save the original diff"
    } else if text.starts_with(GZIP_MAGIC) || text.starts_with(XZ_MAGIC) {
        "it is compressed: unpack it"
    } else {
        "make it with `git diff`, `diff -u` or `diff -c`, or edit the tree and run \
         `fixstack capture`"
    }
}

/// Drops a final `Index:` line, its underline and a `diff` command, which belong to the file that
/// follows them.
fn without_preamble<'a, 'b>(mut lines: &'a [&'b [u8]]) -> &'a [&'b [u8]] {
    const PREAMBLE: [&[u8]; 3] = [b"Index: ", b"=======", b"diff "];

    while let [before @ .., last] = lines
        && PREAMBLE.iter().any(|start| last.starts_with(start))
    {
        lines = before;
    }
    lines
}
