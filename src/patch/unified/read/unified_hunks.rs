//! Reads hunks as `diff -u` writes them.

use super::reader::{Reader, parse_number};
use crate::diagnostic::{Diagnostic, Result};
use crate::patch::unified::hunk::{Hunk, HunkBuilder, HunkLine, LineKind};
use crate::text::encoding;

/// Reads the hunks of one file.
pub fn read(reader: &mut Reader<'_>) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    while reader.line().starts_with(b"@@") {
        hunks.push(read_hunk(reader)?);
        pass_uncounted_lines(reader);
    }
    Ok(hunks)
}

/// The lines that a hunk's header gives for one side.
struct LineRange {
    start: usize,
    count: usize,
}

impl LineRange {
    /// Reads `-1,7`, or `+1` for a single line.
    fn parse(field: &[u8], sign: char) -> Option<Self> {
        let field = encoding::strict(field)?.strip_prefix(sign)?;
        let (start, count) = field.split_once(',').unwrap_or((field, "1"));
        Some(Self {
            start: parse_number(start)?,
            count: parse_number(count)?,
        })
    }
}

/// A line such as `@@ -1,7 +1 @@ int main()`.
struct HunkHeader<'a> {
    old: LineRange,
    new: LineRange,
    heading: &'a [u8],
}

impl<'a> HunkHeader<'a> {
    fn parse(line: &'a [u8]) -> Option<Self> {
        let mut fields = line.strip_prefix(b"@@ ")?.splitn(4, |byte| *byte == b' ');
        Some(Self {
            old: LineRange::parse(fields.next()?, '-')?,
            new: LineRange::parse(fields.next()?, '+')?,
            heading: fields.nth(1).unwrap_or_default(),
        })
    }
}

fn read_hunk(reader: &mut Reader<'_>) -> Result<Hunk> {
    let header_line = reader.line_number();
    let Some(header) = HunkHeader::parse(reader.line()) else {
        return Err(reader
            .error("this hunk header is malformed")
            .help("it should read `@@ -LINE,COUNT +LINE,COUNT @@`"));
    };
    reader.advance(1);

    let Some(builder) = read_lines(reader, &header) else {
        return Err(broken_hunk(reader, header_line));
    };
    let hunk = builder.finish(
        header_line,
        header.old.start,
        header.new.start,
        header.heading,
    );

    if hunk.old.text == hunk.new.text {
        reader.doubt_at(
            header_line,
            "this hunk changes nothing",
            "the patch may be cut short, or have lost white space or line ends: get the original",
        );
    }
    Ok(hunk)
}

/// Reads the lines that the header counts, or stops at the first that cannot be one of them.
fn read_lines(reader: &mut Reader<'_>, header: &HunkHeader<'_>) -> Option<HunkBuilder> {
    const MOST_TRIMMED_LINES: usize = 3;

    let mut builder = HunkBuilder::default();
    let mut old_left = header.old.count;
    let mut new_left = header.new.count;
    while old_left + new_left > 0 && !reader.is_done() {
        let line = reader.line();
        let kind = match line.first() {
            None | Some(b' ' | b'\t') => LineKind::Context,
            Some(b'-') => LineKind::Removed,
            Some(b'+') => LineKind::Added,
            Some(_) => return None,
        };
        if kind.is_on_old_side() {
            old_left = old_left.checked_sub(1)?;
        }
        if kind.is_on_new_side() {
            new_left = new_left.checked_sub(1)?;
        }

        // Editors drop the leading space of context that is blank or starts with a tab. GNU patch takes both.
        let sign_width = if matches!(line, [] | [b'\t', ..]) {
            0
        } else {
            1
        };
        builder.push(kind, reader.take_hunk_line().without_prefix(sign_width));
    }

    // Editors trim blank lines from the end of a file. Those put back must still match.
    if old_left != new_left || old_left > MOST_TRIMMED_LINES {
        return None;
    }
    for _ in 0..old_left {
        builder.push(LineKind::Context, HunkLine::BLANK);
    }
    Some(builder)
}

/// Passes spare context on the way to the next hunk, and doubts a change that no header counts.
fn pass_uncounted_lines(reader: &mut Reader<'_>) {
    let context = reader
        .upcoming()
        .take_while(|line| matches!(line, [] | [b' ', ..]))
        .count();
    let next = reader.peek(context);
    let is_signature = matches!(next, b"-- " | b"--" | b"---");

    if next.starts_with(b"@@ -") {
        reader.advance(context);
    } else if matches!(next, [b'+' | b'-', ..]) && !is_signature && !reader.starts_file(context) {
        reader.advance(context);
        reader.doubt(
            "the hunk has more lines than its `@@` header counts",
            "correct the counts in the header, or make the patch again",
        );
    }
}

/// The error for a hunk that cannot go on with the current line.
fn broken_hunk(reader: &Reader<'_>, header_line: usize) -> Diagnostic {
    const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
    const LATIN_1_NO_BREAK_SPACE: &[u8] = b"\xa0";

    let line = reader.line();
    let because = |cause: &str| {
        reader.error(format!(
            "the hunk that starts at line {header_line} is broken: {cause}"
        ))
    };

    if reader.is_done() {
        because("the file ends early").help("the patch is cut short: get the whole of it")
    } else if line.starts_with(NO_BREAK_SPACE) || line.starts_with(LATIN_1_NO_BREAK_SPACE) {
        because("a no-break space stands where a space belongs")
            .help("a mail program or web page changed it: get the original patch")
    } else if matches!(line, [] | [b' ' | b'+' | b'-' | b'@', ..]) {
        because("the counts in its header are wrong").help("correct them, or make the patch again")
    } else {
        because("this line starts with none of ` `, `+` and `-`").help(
            "a long line was wrapped, a leading space was lost, or the header's counts are wrong: \
             get the original patch",
        )
    }
}
