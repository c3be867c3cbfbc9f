//! Writes a delta as a diff that git reads.

use std::ops::Range;

use super::binary;
use crate::diagnostic::Result;
use crate::text::diff::{self, Region};
use crate::text::lines;
use crate::tree::{Change, Delta, Entry, Mode, TreePath, content};

const CONTEXT: usize = 3;

pub fn write(delta: &Delta) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    for Change {
        path,
        before,
        after,
    } in delta
    {
        let is_link = |entry: &Entry| entry.mode == Mode::Link;
        match (before.as_ref(), after.as_ref()) {
            (Some(before), Some(after)) if is_link(before) != is_link(after) => {
                write_file(path, Some(before), None, &mut out)?;
                write_file(path, None, Some(after), &mut out)?;
            }
            (before, after) => write_file(path, before, after, &mut out)?,
        }
    }
    Ok(out)
}

fn write_file(
    path: &TreePath,
    before: Option<&Entry>,
    after: Option<&Entry>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let (old, new) = (content(before)?, content(after)?);
    let is_binary = lines::is_binary(&old) || lines::is_binary(&new);
    let mut header = format!("diff --git {} {}\n", quote("a/", path), quote("b/", path));
    let mut same_mode = String::new();
    match (
        before.map(|entry| entry.mode.git()),
        after.map(|entry| entry.mode.git()),
    ) {
        (Some(old), Some(new)) if old != new => {
            header += &format!("old mode {old}\nnew mode {new}\n")
        }
        (Some(mode), Some(_)) => same_mode = format!(" {mode}"),
        (Some(mode), None) => header += &format!("deleted file mode {mode}\n"),
        (None, mode) => header += &format!("new file mode {}\n", mode.unwrap_or_default()),
    }
    if old != new || before.is_none() || after.is_none() {
        let id = |entry: Option<&Entry>| {
            entry.map_or("0".repeat(40), |entry| entry.blob.id().to_string())
                [..if is_binary { 40 } else { 12 }]
                .to_owned()
        };
        header += &format!("index {}..{}{same_mode}\n", id(before), id(after));
    }
    out.extend(header.bytes());
    if old != new && is_binary {
        out.extend(b"GIT binary patch\n");
        binary::write_literal(&new, out);
        binary::write_literal(&old, out);
    } else if old != new {
        let tab = if path.contains(' ') { "\t" } else { "" };
        let name = |entry: Option<&Entry>, prefix: &str| {
            entry.map_or("/dev/null".to_owned(), |_| quote(prefix, path) + tab)
        };
        out.extend(format!("--- {}\n+++ {}\n", name(before, "a/"), name(after, "b/")).bytes());
        out.extend(write_hunks(&old, &new));
    }
    Ok(())
}

fn quote(prefix: &str, path: &str) -> String {
    let needs_escape = |c: char| c.is_ascii_control() || c == '"' || c == '\\';
    if !path.contains(needs_escape) && !path.ends_with(' ') {
        return format!("{prefix}{path}");
    }
    let escaped: String = path
        .chars()
        .map(|c| {
            if needs_escape(c) {
                format!("\\{:03o}", u32::from(c))
            } else {
                c.to_string()
            }
        })
        .collect();
    format!("\"{prefix}{escaped}\"")
}

pub fn write_hunks(old: &[u8], new: &[u8]) -> Vec<u8> {
    let (old, new) = (lines::split(old), lines::split(new));
    let mut out = Vec::new();
    for group in diff::regions(&old, &new).chunk_by(|a, b| b.old.start - a.old.end <= 2 * CONTEXT) {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (leading, trailing) = (
            first.old.start.min(CONTEXT),
            (old.len() - last.old.end).min(CONTEXT),
        );
        let whole = Region {
            old: first.old.start - leading..last.old.end + trailing,
            new: first.new.start - leading..last.new.end + trailing,
        };
        out.extend(hunk_header(&whole).bytes());
        out.push(b'\n');
        let mut put = |sign: u8, lines: &[&[u8]]| {
            for line in lines {
                out.push(sign);
                out.extend_from_slice(line);
                if !line.ends_with(b"\n") {
                    out.extend(b"\n\\ No newline at end of file\n");
                }
            }
        };
        let mut at = whole.old.start;
        for region in group {
            put(b' ', &old[at..region.old.start]);
            put(b'-', &old[region.old.clone()]);
            put(b'+', &new[region.new.clone()]);
            at = region.old.end;
        }
        put(b' ', &old[at..whole.old.end]);
    }
    out
}

pub fn hunk_header(region: &Region) -> String {
    let range = |lines: &Range<usize>| match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        count => format!("{},{count}", lines.start + 1),
    };
    format!("@@ -{} +{} @@", range(&region.old), range(&region.new))
}

/// Lines added and lines removed.
pub fn line_counts(delta: &Delta) -> Result<(usize, usize)> {
    let mut counts = (0, 0);
    for change in delta {
        let (old, new) = (
            content(change.before.as_ref())?,
            content(change.after.as_ref())?,
        );
        if !lines::is_binary(&old) && !lines::is_binary(&new) {
            for region in diff::regions(&lines::split(&old), &lines::split(&new)) {
                counts = (counts.0 + region.new.len(), counts.1 + region.old.len());
            }
        }
    }
    Ok(counts)
}
