//! Tells from indentation alone which function or other named block holds each line.
//!
//! It knows no language. That is enough to tell two look-alikes apart, and where it finds no block
//! it claims nothing.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use bstr::ByteSlice;
use regex::Regex;

use super::regexes::fixed_regex;
use super::{encoding, lines};

/// Words that open a block which has no name of its own.
const CONTROL_WORDS: &[&str] = &[
    "case",
    "catch",
    "default",
    "do",
    "elif",
    "else",
    "elseif",
    "except",
    "finally",
    "for",
    "foreach",
    "if",
    "loop",
    "match",
    "private",
    "protected",
    "public",
    "switch",
    "try",
    "while",
    "with",
];
/// Words that may stand before a bracket in a function's heading, and are not its name.
const NOT_NAMES: &[&str] = &["__attribute__", "__declspec", "func", "function", "pub"];

/// A function, or a block outside any function, such as a class or a table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    /// Its name, after those of the blocks around it.
    pub name: String,
    /// Its first line without white space, which tells overloads apart.
    heading: String,
    pub is_function: bool,
}

/// The scopes of one text, each with its own lines. Those of a scope within it are not among them.
pub struct Scopes<'a> {
    text: &'a [u8],
    extents: BTreeMap<Arc<Scope>, Extent>,
}

/// Where a scope stands in the text.
#[derive(Default)]
struct Extent {
    /// The bytes of each run of its lines.
    runs: Vec<Range<usize>>,
    /// How many blocks make it up.
    blocks: usize,
}

/// A line that heads a block if the next is indented further.
struct OpenLine {
    bytes: Range<usize>,
    indentation: usize,
    /// The scope of the lines below it.
    scope: Option<Arc<Scope>>,
    /// Whether it heads a scope of its own, and no line of that has come yet.
    awaits_body: bool,
}

impl<'a> Scopes<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut scopes = Self {
            text,
            extents: BTreeMap::new(),
        };
        let mut open: Vec<OpenLine> = Vec::new();

        let mut bytes = 0..0;
        let mut all_lines = text.lines_with_terminator().peekable();
        while let Some(line) = all_lines.next() {
            bytes = bytes.end..bytes.end + line.len();
            let indentation = lines::indentation(line, 0).len();
            if !can_head_a_block(line, open.last()) {
                // A bracket stands level with its heading.
                let reach = indentation + usize::from(is_bracket_line(line));
                let holder = open.iter().rfind(|open| open.indentation < reach);
                scopes.add(holder.and_then(|open| open.scope.as_ref()), &bytes);
                continue;
            }

            if let Some(last) = open.last_mut().filter(|last| last.awaits_body) {
                last.awaits_body = false;
                let has_body = indentation > last.indentation;
                scopes.settle_heading(&open, has_body);
            }
            open.truncate(open.partition_point(|open| open.indentation < indentation));

            let outer = open.last().and_then(|open| open.scope.as_ref());
            let own = match all_lines.peek() {
                Some(next) if plainly_heads_nothing(line, next) => None,
                _ => Scope::headed_by(line, outer.map(Arc::as_ref)),
            };
            if own.is_none() {
                scopes.add(outer, &bytes);
            }
            open.push(OpenLine {
                bytes: bytes.clone(),
                indentation,
                awaits_body: own.is_some(),
                scope: own.map(Arc::new).or(outer.cloned()),
            });
        }

        if open.last().is_some_and(|last| last.awaits_body) {
            scopes.settle_heading(&open, false);
        }
        scopes.extents.retain(|_, extent| extent.blocks > 0);
        scopes
    }

    /// Gives the last open line to its own scope if that has a body, and else to the one around it.
    fn settle_heading(&mut self, open: &[OpenLine], has_body: bool) {
        let Some((last, outer)) = open.split_last() else {
            return;
        };
        let heading = &self.text[last.bytes.clone()];
        match &last.scope {
            Some(scope) if has_body || (scope.is_function && is_whole_function(heading)) => {
                self.extents.entry(scope.clone()).or_default().blocks += 1;
                self.add(Some(scope), &last.bytes);
            }
            _ => {
                let around = outer.last().and_then(|open| open.scope.as_ref());
                self.add(around, &last.bytes);
            }
        }
    }

    fn add(&mut self, scope: Option<&Arc<Scope>>, line: &Range<usize>) {
        let Some(scope) = scope else {
            return;
        };
        let runs = &mut self.extents.entry(scope.clone()).or_default().runs;
        match runs.last_mut() {
            Some(run) if run.end == line.start => run.end = line.end,
            _ => {
                // Most scopes are one run, and a long text has many.
                runs.reserve_exact(usize::from(runs.is_empty()));
                runs.push(line.clone());
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Scope> {
        self.extents.keys().map(Arc::as_ref)
    }

    /// The number of blocks with this very heading.
    pub fn count(&self, scope: &Scope) -> usize {
        self.extents.get(scope).map_or(0, |extent| extent.blocks)
    }

    /// The number of blocks with this scope's name, whatever their headings.
    pub fn count_namesakes(&self, scope: &Scope) -> usize {
        self.namesakes(scope).map(|extent| extent.blocks).sum()
    }

    /// The lines of a scope of another text in this one: by its heading, or else by its name.
    pub fn lines_of(&self, scope: &Scope) -> Vec<&'a [u8]> {
        let extents: Vec<&Extent> = match self.extents.get(scope) {
            Some(extent) => vec![extent],
            None => self.namesakes(scope).collect(),
        };
        let runs = extents.into_iter().flat_map(|extent| &extent.runs);
        runs.flat_map(|run| self.text[run.clone()].lines_with_terminator())
            .collect()
    }

    fn namesakes(&self, scope: &Scope) -> impl Iterator<Item = &Extent> {
        let first = Scope {
            name: scope.name.clone(),
            heading: String::new(),
            is_function: false,
        };
        self.extents
            .range::<Scope, _>(first..)
            .take_while(|(other, _)| other.name == scope.name)
            .map(|(_, extent)| extent)
    }
}

impl Scope {
    /// Its name without those of the blocks around it.
    pub fn own_name(&self) -> &str {
        self.name.rsplit([':', '.']).next().unwrap_or_default()
    }

    /// The scope that a line would open within `outer`. All that lies in a function is its own.
    pub(super) fn headed_by(line: &[u8], outer: Option<&Self>) -> Option<Self> {
        if outer.is_some_and(|outer| outer.is_function) {
            return None;
        }
        let line = encoding::lossy(line);
        let line = line.trim();
        let first_word = line
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .next()?;
        if CONTROL_WORDS.contains(&first_word) && !is_method_with_access(line) {
            return None;
        }

        let function = function_name(line).filter(|_| first_word != "class");
        let own_name = function.unwrap_or_else(|| block_name(line));
        Some(Self {
            name: match outer {
                Some(outer) => format!("{}::{own_name}", outer.name),
                None => own_name.to_owned(),
            },
            heading: line.split_whitespace().collect(),
            is_function: function.is_some(),
        })
    }
}

/// Whether the next line shows that a line has no body. That spares working out its name.
fn plainly_heads_nothing(line: &[u8], next: &[u8]) -> bool {
    lines::indentation(next, 0).len() <= lines::indentation(line, 0).len()
        && !is_whole_function(line)
        && !is_label(next)
        && can_head_a_block(next, None)
}

/// Whether a heading has its body on its own line.
fn is_whole_function(line: &[u8]) -> bool {
    line.contains(&b'{') && line.trim_ascii_end().ends_with(b"}")
}

/// Whether the line is Java's `public int f() {` or its like, rather than C++'s `public:`.
fn is_method_with_access(line: &str) -> bool {
    let mut starts = ["public ", "private ", "protected "].iter();
    starts.any(|start| line.starts_with(start)) && !line.ends_with(':')
}

/// The name before the parameters, if the line has any that are no part of a value.
fn function_name(line: &str) -> Option<&str> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"([\w:.~]+)(?:<[^(]*>)?\s*\("));

    let before_value = line.split(" = ").next()?;
    let name = CALL
        .captures_iter(before_value)
        .filter_map(|call| Some(call.get(1)?.as_str()))
        .find(|name| !NOT_NAMES.contains(name))?;

    // A macro such as `TEST_CASE("name")` is known by its arguments.
    let is_macro = !name.contains(char::is_lowercase);
    Some(if is_macro {
        line.trim_end_matches([' ', '{'])
    } else {
        name
    })
}

/// What a heading such as `class A: B {` or `table = [` calls its block.
fn block_name(line: &str) -> &str {
    let name = line.split(['(', '{', '=']).next().unwrap_or(line);
    let name = name.split(": ").next().unwrap_or(name);
    name.trim_end_matches([' ', ':'])
}

/// Comments, directives, labels and brackets stand at any depth, and end no block.
fn can_head_a_block(line: &[u8], last: Option<&OpenLine>) -> bool {
    let line = line.trim_ascii();
    let is_in_function = last
        .and_then(|open| open.scope.as_ref())
        .is_some_and(|scope| scope.is_function);
    let is_remark = matches!(line, [] | [b'#' | b'*', ..] | [b'/', b'/' | b'*', ..]);
    let is_in_body = is_in_function && is_label(line);
    !is_remark && !is_in_body && !is_bracket_line(line)
}

pub(super) fn is_label(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.ends_with(b":") && !line.contains(&b' ')
}

pub(super) fn is_bracket_line(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [b'{'] | [b')' | b']' | b'}', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        let scopes = Scopes::new(text.as_bytes());
        scopes.iter().map(|scope| scope.name.clone()).collect()
    }

    #[test]
    fn functions_are_found_in_any_style() {
        let c = "static int\nf(void)\n{\n\tif (a)\n\t\tb();\nout:\n\tc();\n}\nint g(int);\n";
        assert_eq!(names(c), ["f"]);

        let python = "class A(B):\n    def f(\n        self,\n    ):\n        pass\n";
        assert_eq!(names(python), ["class A", "class A::f"]);

        let go = "func (r *T) Close() {\n\tr.x()\n}\n";
        assert_eq!(names(go), ["Close"]);
        assert!(names("1\n2\n3\n").is_empty());
    }
}
