//! Reads hunks as `diff -c` writes them: the old lines, and then the new.

use std::ops::RangeInclusive;

use super::reader::{Reader, parse_number};
use crate::diagnostic::Result;
use crate::patch::unified::hunk::{Hunk, HunkBuilder, HunkLine, LineKind};
use crate::text::encoding;

/// The marks by which one half of a hunk is known.
struct HalfSyntax {
    /// The text before the range of lines in the half's header.
    opening: &'static str,
    /// The text after that range.
    closing: &'static str,
    /// The sign of a line that only this half has.
    sign: u8,
}

const OLD_HALF: HalfSyntax = HalfSyntax {
    opening: "*** ",
    closing: " ****",
    sign: b'-',
};

const NEW_HALF: HalfSyntax = HalfSyntax {
    opening: "--- ",
    closing: " ----",
    sign: b'+',
};

/// The old or the new half of a hunk.
struct Half<'a> {
    /// The first line number, as the header states it.
    start: usize,
    lines: Vec<HalfLine<'a>>,
}

#[derive(Clone, Copy)]
struct HalfLine<'a> {
    is_changed: bool,
    content: HunkLine<'a>,
}

/// Reads the hunks of one file.
pub fn read(reader: &mut Reader<'_>) -> Result<Vec<Hunk>> {
    let mut hunks = Vec::new();
    while reader.line().starts_with(b"********") {
        hunks.push(read_hunk(reader)?);
    }

    if hunks.is_empty() || matches!(reader.line(), [b'+' | b'!', b' ', ..]) {
        return Err(reader
            .error("this hunk does not have the lines that its header counts")
            .help("make the patch again"));
    }
    Ok(hunks)
}

fn read_hunk(reader: &mut Reader<'_>) -> Result<Hunk> {
    let header_line = reader.line_number();
    let mut header = reader.line().splitn(2, |byte| *byte == b' ');
    let heading = header.nth(1).unwrap_or_default();
    reader.advance(1);
    let mut old = read_half(reader, &OLD_HALF)?;
    let mut new = read_half(reader, &NEW_HALF)?;

    // A half with no change of its own is left out.
    if old.lines.is_empty() {
        old.lines = context_of(&new);
    }
    if new.lines.is_empty() {
        new.lines = context_of(&old);
    }

    match interleave(&old, &new) {
        Some(builder) => Ok(builder.finish(header_line, old.start, new.start, heading)),
        None => Err(reader
            .error("the two halves of this hunk disagree on their context")
            .help("make the patch again")),
    }
}

fn context_of<'a>(half: &Half<'a>) -> Vec<HalfLine<'a>> {
    let context = half.lines.iter().filter(|line| !line.is_changed);
    context.copied().collect()
}

/// Puts the lines of both halves in the order of a unified hunk, unless their context differs.
fn interleave(old: &Half<'_>, new: &Half<'_>) -> Option<HunkBuilder> {
    let mut old = old.lines.iter().peekable();
    let mut new = new.lines.iter().peekable();

    let mut builder = HunkBuilder::default();
    loop {
        while let Some(line) = old.next_if(|line| line.is_changed) {
            builder.push(LineKind::Removed, line.content);
        }
        while let Some(line) = new.next_if(|line| line.is_changed) {
            builder.push(LineKind::Added, line.content);
        }
        match (old.next(), new.next()) {
            (None, None) => return Some(builder),
            (Some(a), Some(b)) if a.content.text == b.content.text => {
                builder.push(LineKind::Context, a.content);
            }
            _ => return None,
        }
    }
}

fn read_half<'a>(reader: &mut Reader<'a>, syntax: &HalfSyntax) -> Result<Half<'a>> {
    const HELP: &str = "the patch is damaged: get the original";

    let Some(range) = parse_range(reader.line(), syntax) else {
        let message = format!("expected `{}FIRST,LAST{}`", syntax.opening, syntax.closing);
        return Err(reader.error(message).help(HELP));
    };
    let start = *range.start();
    let count = match *range.end() {
        0 => 0,
        last => (last + 1).saturating_sub(start),
    };
    reader.advance(1);

    let mut lines = Vec::new();
    while lines.len() < count && !reader.is_done() {
        let is_changed = match reader.line() {
            [] | [b' '] | [b' ', b' ' | b'\t', ..] => false,
            [sign] | [sign, b' ' | b'\t', ..] if *sign == syntax.sign || *sign == b'!' => true,
            _ => break,
        };
        lines.push(HalfLine {
            is_changed,
            content: reader.take_hunk_line().without_prefix(2),
        });
    }

    if lines.len() < count {
        // Blank lines may follow a half that is left out.
        let is_blank = |line: &HalfLine<'_>| !line.is_changed && line.content.text.is_empty();
        if !lines.iter().all(is_blank) {
            let message = "this hunk has fewer lines than its header counts";
            return Err(reader.error(message).help(HELP));
        }
        lines.clear();
    }
    Ok(Half { start, lines })
}

/// Reads a header such as `*** 1,7 ****`, or `*** 1 ****` for a single line.
fn parse_range(line: &[u8], syntax: &HalfSyntax) -> Option<RangeInclusive<usize>> {
    let rest = encoding::strict(line)?.strip_prefix(syntax.opening)?;
    let (range, _) = rest.split_once(syntax.closing)?;
    let (first, last) = range.split_once(',').unwrap_or((range, range));
    Some(parse_number(first)?..=parse_number(last)?)
}
