//! Finds the line that heads the function around a change, for a hunk's header.
//!
//! Git takes the last line that starts with a letter, which may be a label, a class or the function
//! before. Going by indentation finds the function itself, in any language.

use super::lines;
use super::scopes::{Scope, is_bracket_line};

/// Git cuts a heading to as many bytes.
const LONGEST_HEADING: usize = 80;

/// Reads a text once, from its start, however many headings are asked for.
pub struct Headings<'a> {
    lines: &'a [&'a [u8]],
    /// The number of lines that have been read.
    read: usize,
    /// The last line read, and each before it that is indented less than all that follow it.
    open: Vec<&'a [u8]>,
}

impl<'a> Headings<'a> {
    pub fn new(lines: &'a [&'a [u8]]) -> Self {
        Self {
            lines,
            read: 0,
            open: Vec::new(),
        }
    }

    /// The heading for a change at the line `index`, which removes or adds the lines `changed`.
    /// Changes must come in order.
    pub fn of_change(&mut self, index: usize, changed: &[&[u8]]) -> Option<&'a str> {
        self.read_up_to(index);

        let first_code = changed.iter().find(|line| is_code(line));
        let depth = first_code.map_or(usize::MAX, |line| indentation(line));
        let mut around = self.open.iter().filter(|line| indentation(line) < depth);
        let function = around.find(|line| heads_a_function(line));
        let outermost = self.open.first().filter(|line| starts_with_name(line));

        function.or(outermost).map(|line| shortened(line))
    }

    fn read_up_to(&mut self, end: usize) {
        for line in &self.lines[self.read..end] {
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
        let line = line.trim_ascii();
        let is_label = line.ends_with(b":") && !line.contains(&b' ');
        let has_brackets = |open: &&[u8]| open.contains(&b'(');
        line == b"where" || (is_label && self.open.iter().any(has_brackets))
    }
}

fn indentation(line: &[u8]) -> usize {
    lines::indentation(line, 0).len()
}

/// Blank lines, comments, directives and brackets stand at any depth.
fn is_code(line: &[u8]) -> bool {
    let is_remark = matches!(
        line.trim_ascii(),
        [] | [b'#' | b'*', ..] | [b'/', b'/' | b'*', ..]
    );
    !is_remark && !is_bracket_line(line)
}

fn heads_a_function(line: &[u8]) -> bool {
    let is_statement = line.trim_ascii_end().ends_with(b";");
    !is_statement && Scope::headed_by(line, None).is_some_and(|scope| scope.is_function)
}

fn starts_with_name(line: &[u8]) -> bool {
    matches!(line, [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$', ..])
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
        let lines = lines::split(text);
        let is_marked = |line: &&[u8]| line.windows(4).any(|word| word == b"HERE");
        let index = lines.iter().position(is_marked).unwrap();
        let heading = Headings::new(&lines).of_change(index, &lines[index..=index]);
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
