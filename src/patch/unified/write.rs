//! Writes a delta as a diff that git reads.

use std::ops::Range;

use bstr::ByteSlice;

use super::binary;
use super::quoting::{in_quotes, quote};
use crate::diagnostic::Result;
use crate::syntax::headings::Headings;
use crate::text::diff::Region;
use crate::text::differences::{self, Difference};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

/// How many unchanged lines a hunk shows above and below its change.
#[derive(Clone, Copy)]
pub struct ContextLines {
    above: usize,
    below: usize,
}

impl ContextLines {
    const USUAL: Self = Self::new(3, 3);

    /// From the most context to the least, for a hunk beside lines that are not in every tree.
    pub const NARROWING: [Self; 6] = [
        Self::USUAL,
        Self::new(2, 2),
        Self::new(1, 1),
        Self::new(3, 0),
        Self::new(0, 3),
        Self::new(0, 0),
    ];

    const fn new(above: usize, below: usize) -> Self {
        Self { above, below }
    }
}

/// The digits of a blob id that an `index` line shows for a text file.
const SHORT_ID_DIGITS: usize = 12;
/// Git applies a binary patch only if it has the ids in full.
const FULL_ID_DIGITS: usize = 40;

/// The diff of every file that the delta changes.
pub fn write(delta: &Delta) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for change in delta {
        out.extend(write_change(change, ContextLines::USUAL)?);
    }
    Ok(out)
}

/// The diff of one file.
pub fn write_change(change: &Change, context: ContextLines) -> Result<Vec<u8>> {
    let is_link = |entry: &Entry| entry.mode == Mode::Link;

    let mut out = Vec::new();
    let path = &change.path;
    match (change.before.as_ref(), change.after.as_ref()) {
        // Git writes a change between a file and a link as a deletion and a creation.
        (Some(before), Some(after)) if is_link(before) != is_link(after) => {
            write_file(path, Some(before), None, context, &mut out)?;
            write_file(path, None, Some(after), context, &mut out)?;
        }
        (before, after) => write_file(path, before, after, context, &mut out)?,
    }
    Ok(out)
}

/// The diff that gives a text file a new name, and quotes only the lines that it changes. So it
/// applies to other versions of the file too.
pub fn write_rename(from: &TreePath, change: &Change, context: ContextLines) -> Result<Vec<u8>> {
    let (before, after) = (change.before.as_ref(), change.after.as_ref());
    let old_name = quote(&format!("a/{from}"));
    let new_name = quote(&format!("b/{}", change.path));
    let mut head = format!("diff --git {old_name} {new_name}\n");
    head += &mode_lines(before, after);
    head += &format!(
        "rename from {}\nrename to {}\n",
        quote(from),
        quote(&change.path)
    );

    let hunks = hunks_with_context(&content(before)?, &content(after)?, context);
    if !hunks.is_empty() {
        head += &name_line("---", Some(&old_name));
        head += &name_line("+++", Some(&new_name));
    }
    Ok([head.into_bytes(), hunks].concat())
}

fn write_file(
    path: &TreePath,
    before: Option<&Entry>,
    after: Option<&Entry>,
    context: ContextLines,
    out: &mut Vec<u8>,
) -> Result<()> {
    let old = content(before)?;
    let new = content(after)?;
    let is_binary = lines::is_binary(&old) || lines::is_binary(&new);
    // With no `---` line to name the file, GNU patch reads a space in its name only in quotes.
    let quote = if old == new && path.contains(' ') {
        in_quotes
    } else {
        quote
    };
    let old_name = quote(&format!("a/{path}"));
    let new_name = quote(&format!("b/{path}"));

    out.extend(format!("diff --git {old_name} {new_name}\n").bytes());
    out.extend(mode_lines(before, after).bytes());
    if old != new || before.is_none() || after.is_none() {
        let digits = if is_binary {
            FULL_ID_DIGITS
        } else {
            SHORT_ID_DIGITS
        };
        out.extend(index_line(before, after, digits).bytes());
    }
    if old == new {
        return Ok(());
    }

    if is_binary {
        // The second block lets git apply the patch in reverse.
        out.extend(b"GIT binary patch\n");
        binary::write_literal(&new, out);
        binary::write_literal(&old, out);
    } else {
        out.extend(name_line("---", before.and(Some(&old_name))).bytes());
        out.extend(name_line("+++", after.and(Some(&new_name))).bytes());
        out.extend(hunks_with_context(&old, &new, context));
    }
    Ok(())
}

/// The lines that say that a file is created, is deleted or gets another mode.
fn mode_lines(before: Option<&Entry>, after: Option<&Entry>) -> String {
    match (before, after) {
        (Some(old), Some(new)) if old.mode != new.mode => {
            format!("old mode {}\nnew mode {}\n", old.mode.git(), new.mode.git())
        }
        (Some(old), None) => format!("deleted file mode {}\n", old.mode.git()),
        (None, Some(new)) => format!("new file mode {}\n", new.mode.git()),
        _ => String::new(),
    }
}

/// The line with both blob ids, and with the mode if that stays the same.
fn index_line(before: Option<&Entry>, after: Option<&Entry>, digits: usize) -> String {
    let id = |entry: Option<&Entry>| match entry {
        Some(entry) => entry.blob.id().to_string()[..digits].to_owned(),
        None => "0".repeat(digits),
    };
    let mode = match (before, after) {
        (Some(old), Some(new)) if old.mode == new.mode => format!(" {}", old.mode.git()),
        _ => String::new(),
    };
    format!("index {}..{}{mode}\n", id(before), id(after))
}

/// A `---` or `+++` line. A file that does not exist has no name.
fn name_line(marker: &str, name: Option<&str>) -> String {
    match name {
        None => format!("{marker} /dev/null\n"),
        // Without the tab, GNU patch would end the name at its first space.
        Some(name) if name.contains(' ') => format!("{marker} {name}\t\n"),
        Some(name) => format!("{marker} {name}\n"),
    }
}

/// The hunks that turn one text into another, without the lines that name the file.
pub fn write_hunks(old: &[u8], new: &[u8]) -> Vec<u8> {
    hunks_with_context(old, new, ContextLines::USUAL)
}

fn hunks_with_context(old: &[u8], new: &[u8], context: ContextLines) -> Vec<u8> {
    let share_context = |a: &Difference, b: &Difference| {
        b.lines.old.start - a.lines.old.end <= context.below + context.above
    };

    let mut headings = Headings::new(old);
    let mut out = Vec::new();
    for differences in differences::between(old, new).chunk_by(share_context) {
        let first = &differences[0].bytes;
        let changed = if first.old.is_empty() {
            &new[first.new.clone()]
        } else {
            &old[first.old.clone()]
        };
        let heading = headings.of_change(first.old.start, changed);
        write_hunk(old, new, differences, heading, context, &mut out);
    }
    out
}

fn write_hunk(
    old: &[u8],
    new: &[u8],
    differences: &[Difference],
    heading: Option<&str>,
    context: ContextLines,
    out: &mut Vec<u8>,
) {
    let first = &differences[0];
    let last = &differences[differences.len() - 1];
    let above = old[..first.bytes.old.start].lines_with_terminator().rev();
    let above: Vec<&[u8]> = above.take(context.above).collect();
    let below = old[last.bytes.old.end..].lines_with_terminator();
    let below: Vec<&[u8]> = below.take(context.below).collect();

    let whole = Region {
        old: first.lines.old.start - above.len()..last.lines.old.end + below.len(),
        new: first.lines.new.start - above.len()..last.lines.new.end + below.len(),
    };
    out.extend(hunk_header(&whole).bytes());
    if let Some(heading) = heading {
        out.extend(format!(" {heading}").bytes());
    }
    out.push(b'\n');

    let mut context_start = first.bytes.old.start - above.concat().len();
    for Difference { bytes, .. } in differences {
        write_lines(b' ', &old[context_start..bytes.old.start], out);
        write_lines(b'-', &old[bytes.old.clone()], out);
        write_lines(b'+', &new[bytes.new.clone()], out);
        context_start = bytes.old.end;
    }
    write_lines(b' ', &below.concat(), out);
}

fn write_lines(sign: u8, text: &[u8], out: &mut Vec<u8>) {
    for line in text.lines_with_terminator() {
        out.push(sign);
        out.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            out.extend(b"\n\\ No newline at end of file\n");
        }
    }
}

/// The `@@` line of a hunk that covers this region, without a newline.
pub fn hunk_header(region: &Region) -> String {
    let range = |lines: &Range<usize>| match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    };
    format!("@@ -{} +{} @@", range(&region.old), range(&region.new))
}

/// The size of a change.
pub struct LineCounts {
    pub added: usize,
    pub removed: usize,
}

/// Counts the lines that the delta adds to text files and removes from them.
pub fn line_counts(delta: &Delta) -> Result<LineCounts> {
    let mut added = 0;
    let mut removed = 0;
    for change in delta {
        let old = content(change.before.as_ref())?;
        let new = content(change.after.as_ref())?;
        if lines::is_binary(&old) || lines::is_binary(&new) {
            continue;
        }
        for Difference { lines, .. } in differences::between(&old, &new) {
            added += lines.new.len();
            removed += lines.old.len();
        }
    }
    Ok(LineCounts { added, removed })
}
