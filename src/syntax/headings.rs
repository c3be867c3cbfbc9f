//! Finds the line that heads the function around a change, for a hunk's header.
//!
//! Git takes the last line that starts with a letter, which may be a label, a class or the function
//! before. Going by indentation finds the function itself, in any language. [`Headings`] finds the
//! heading to write, and [`open_lines`] the lines that a heading which was read could name.
//!
//! Every hunk's heading is checked whenever its patch is applied, which is too often to lex the file.
//! So headings use only the fallback of `scopes`, on the few lines that hold the change.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::Regex;

use super::function_name::{without_bracketed_text, words};
use super::scopes::{self, Scope, is_code, is_label};
use crate::text::{encoding, fixed_regex, lines};

/// Git cuts a heading to as many bytes.
const LONGEST_HEADING: usize = 80;
/// Git's heading is looked for within so many bytes above a hunk.
const LONGEST_SEARCH: usize = 512 << 10;

/// Goes through a text once, however many headings are asked for.
pub struct Headings<'a> {
    text: &'a [u8],
    /// The number of bytes that have been read.
    read: usize,
    /// The last line read, and each before it that is indented less than all that follow it.
    open: Vec<&'a [u8]>,
}

impl<'a> Headings<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            read: 0,
            open: Vec::new(),
        }
    }

    /// The heading for a change at `offset`, which removes or adds the lines `changed`.
    /// Changes must come in order.
    pub fn of_change(&mut self, offset: usize, changed: &[u8]) -> Option<&'a str> {
        self.read_up_to(offset);

        let depth = depth_of_change(changed);
        let mut around = self.open.iter().filter(|line| indentation(line) < depth);
        let function = around.find(|line| function_headed_by(line).is_some());
        let outermost = self.open.first().filter(|line| starts_with_name(line));

        function.or(outermost).map(|line| shortened(line))
    }

    fn read_up_to(&mut self, end: usize) {
        // Nothing stays open past a line that is not indented.
        let mut unread = Vec::new();
        for line in self.text[self.read..end].lines_with_terminator().rev() {
            unread.push(line);
            if indentation(line) == 0 && is_code(line) && !is_label(line) && !is_where(line) {
                break;
            }
        }

        for line in unread.into_iter().rev() {
            let depth = indentation(line);
            if !is_code(line) || self.is_within_heading_or_body(line) {
                continue;
            }
            let outer = self.open.partition_point(|open| indentation(open) < depth);
            self.open.truncate(outer);
            self.open.push(line);
        }
        self.read = end;
    }

    /// Whether a line is a label or the like, which may stand level with its function's heading.
    fn is_within_heading_or_body(&self, line: &[u8]) -> bool {
        let has_brackets = |open: &&[u8]| open.contains(&b'(');
        is_where(line) || (is_label(line) && self.open.iter().any(has_brackets))
    }
}

/// The heading that git and GNU diff write by default, from the text above a hunk. That comes in
/// runs of whole lines, the nearest first.
pub fn default_heading<'a>(above: impl Iterator<Item = &'a [u8]>) -> Option<&'a [u8]> {
    let mut searched = 0;
    for run in above {
        let nearest = &run[run.len().saturating_sub(LONGEST_SEARCH - searched)..];
        let is_whole = nearest.len() == run.len();
        let first = (is_whole && starts_with_name(run)).then_some(0);
        if let Some(start) = last_named_line(nearest).or(first) {
            return nearest[start..].lines_with_terminator().next();
        }
        if !is_whole {
            break;
        }
        searched += run.len();
    }
    None
}

/// The start of the last line that starts with a name, unless that is the text's first line.
///
/// Each hunk asks, and may lie thousands of lines deep in its function. So whole blocks are tested
/// without a branch, which the compiler turns into vector instructions.
fn last_named_line(text: &[u8]) -> Option<usize> {
    const BLOCK: usize = 256;
    let is_start = |(before, byte): (&u8, &u8)| (*before == b'\n') & starts_a_name(*byte);

    let mut end = text.len();
    while end > 1 {
        let start = end.saturating_sub(BLOCK).max(1);
        let pairs = || text[start - 1..end - 1].iter().zip(&text[start..end]);
        if pairs().fold(false, |found, pair| found | is_start(pair)) {
            return pairs().rposition(is_start).map(|index| start + index);
        }
        end = start;
    }
    None
}

/// A line that holds a change by indentation.
#[derive(Clone, Copy)]
pub struct OpenLine<'a> {
    pub text: &'a [u8],
    /// The number of lines between this line and the change.
    pub distance: usize,
}

/// The lines that hold a change, innermost first, from the lines above it, nearest first. `changed`
/// is what the change removes or adds.
pub fn open_lines<'a>(above: impl Iterator<Item = &'a [u8]>, changed: &[u8]) -> Vec<OpenLine<'a>> {
    let mut depth = depth_of_change(changed);
    let mut open = Vec::new();
    for (distance, text) in above.enumerate() {
        if depth == 0 {
            break;
        }
        if indentation(text) >= depth {
            continue;
        }
        if ends_a_block(text) {
            depth = indentation(text);
        } else if is_code(text) && !is_label(text) && !is_where(text) {
            depth = indentation(text);
            open.push(OpenLine { text, distance });
        }
    }
    open
}

/// The words in the name of the function that a line heads, if it heads one.
pub fn function_name(line: &[u8]) -> Option<Vec<String>> {
    Some(words(&function_headed_by(line)?.name))
}

/// The words that name and qualify the block that a line heads, without type arguments and sizes.
/// A branch or a loop has none.
pub fn block_name(line: &[u8]) -> Option<Vec<String>> {
    static ATTRIBUTE: LazyLock<Regex> =
        LazyLock::new(|| fixed_regex(r"(?:alignas|__attribute__|__declspec) ?\(_*\)"));

    Scope::headed_by(line, None)?;
    let outline = without_bracketed_text(&encoding::lossy(line));
    let outline = ATTRIBUTE.replace_all(&outline, "");
    Some(words(scopes::block_name(&outline)))
}

fn function_headed_by(line: &[u8]) -> Option<Scope> {
    let is_statement = line.trim_ascii_end().ends_with(b";");
    Scope::headed_by(line, None).filter(|scope| scope.is_function && !is_statement)
}

fn ends_a_block(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), b"}" | b"};")
}

fn depth_of_change(changed: &[u8]) -> usize {
    let first_code = changed.lines().find(|line| is_code(line));
    first_code.map_or(usize::MAX, indentation)
}

fn is_where(line: &[u8]) -> bool {
    line.trim_ascii() == b"where"
}

fn indentation(line: &[u8]) -> usize {
    lines::indentation(line, 0).len()
}

fn starts_with_name(line: &[u8]) -> bool {
    line.first().is_some_and(|byte| starts_a_name(*byte))
}

fn starts_a_name(byte: u8) -> bool {
    byte.is_ascii_alphabetic() | (byte == b'_') | (byte == b'$')
}

/// The start of a line, as far as it is plain UTF-8: a heading must not change how a patch reads.
fn shortened(line: &[u8]) -> &str {
    let line = line.trim_ascii();
    let mut chunks = line[..line.len().min(LONGEST_HEADING)].utf8_chunks();
    let text = chunks.next().map_or("", |chunk| chunk.valid());
    let end = text.find(|c: char| c.is_control() && c != '\t');
    text[..end.unwrap_or(text.len())].trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The heading for a change of the line that holds `HERE`.
    fn heading(text: &[u8]) -> Option<String> {
        let mark = text.find("HERE").unwrap();
        let start = lines::start_of_line(text, mark);
        let heading = Headings::new(text).of_change(start, &text[start..]);
        heading.map(str::to_owned)
    }

    #[test]
    fn the_function_is_found_in_any_style() {
        for (text, expected) in [
            ("int f()\n{\n}\nint g()\n{\n  HERE\n", "int g()"),
            ("int f()\n{\n  a();\nfail:\n#if A\n  HERE\n", "int f()"),
            ("int f(\n    int a) {\n  if (a) {\n    HERE\n", "int f("),
            ("class A {\npublic:\n  void f() {\n    HERE\n", "void f() {"),
            ("class A(B):\n  def f(x):\n    HERE\n", "def f(x):"),
            ("class A(B):\n  def f(x):\n    a\n  HERE\n", "class A(B):"),
            ("impl A {\n  fn f()\n  where\n  {\n    HERE\n", "fn f()"),
            ("one:\n  a: 1\ntwo:\n  HERE\n", "two:"),
            ("int f() {\r\n  HERE\r\n", "int f() {"),
        ] {
            assert_eq!(heading(text.as_bytes()).unwrap(), expected, "{text}");
        }
        assert_eq!(heading(b"1\n2\nHERE\n"), None);
    }

    #[test]
    fn gits_heading_is_the_nearest_line_that_starts_with_a_name() {
        for depth in 0..300 {
            let body = " x\n".repeat(depth);
            let text = format!("first\nsecond\n{body}");
            let above = |runs: &[&str]| {
                default_heading(runs.iter().map(|run| run.as_bytes())).map(<[u8]>::to_vec)
            };

            assert_eq!(above(&[&text]).unwrap(), b"second\n");
            assert_eq!(above(&[&body, "first\n"]).unwrap(), b"first\n");
            assert_eq!(above(&[&body]), None);
        }
    }

    #[test]
    fn a_heading_is_short_and_plain() {
        assert_eq!(
            heading(b"f() { // caf\xe9\n HERE\n").unwrap(),
            "f() { // caf"
        );
        assert_eq!(heading(b"f() \x1b[2J {\n HERE\n").unwrap(), "f()");

        let long = format!("f{}() {{\n HERE\n", "é".repeat(50));
        assert_eq!(heading(long.as_bytes()).unwrap().len(), 79);
    }
}
