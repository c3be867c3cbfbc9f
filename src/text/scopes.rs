//! Tells from indentation alone which function or other named block holds each line.
//!
//! It knows no language. That is enough to tell two look-alikes apart, and where it finds no block
//! it claims nothing.

use std::collections::BTreeMap;
use std::sync::LazyLock;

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
    lines: BTreeMap<Scope, Vec<&'a [u8]>>,
    /// How many blocks make up each scope.
    blocks: BTreeMap<Scope, usize>,
}

/// A line that heads a block if the next is indented further.
struct OpenLine<'a> {
    text: &'a [u8],
    indentation: usize,
    /// The scope of the lines below it.
    scope: Option<Scope>,
    /// Whether it heads a scope of its own, and no line of that has come yet.
    awaits_body: bool,
}

impl<'a> Scopes<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let mut scopes = Self {
            lines: BTreeMap::new(),
            blocks: BTreeMap::new(),
        };
        let mut open: Vec<OpenLine<'a>> = Vec::new();

        for line in lines::split(text) {
            let indentation = lines::indentation(line, 0).len();
            if !can_head_a_block(line, open.last()) {
                // A bracket stands level with its heading.
                let reach = indentation + usize::from(is_bracket_line(line));
                let holder = open.iter().rfind(|open| open.indentation < reach);
                scopes.add(holder.and_then(|open| open.scope.as_ref()), line);
                continue;
            }

            if let Some(last) = open.last_mut().filter(|last| last.awaits_body) {
                last.awaits_body = false;
                let has_body = indentation > last.indentation;
                scopes.settle_heading(&open, has_body);
            }
            open.truncate(open.partition_point(|open| open.indentation < indentation));

            let outer = open.last().and_then(|open| open.scope.as_ref());
            let own = Scope::headed_by(line, outer);
            if own.is_none() {
                scopes.add(outer, line);
            }
            open.push(OpenLine {
                text: line,
                indentation,
                awaits_body: own.is_some(),
                scope: own.or(outer.cloned()),
            });
        }

        if open.last().is_some_and(|last| last.awaits_body) {
            scopes.settle_heading(&open, false);
        }
        scopes
            .lines
            .retain(|scope, _| scopes.blocks.contains_key(scope));
        scopes
    }

    /// Gives the last open line to its own scope if that has a body, and else to the one around it.
    fn settle_heading(&mut self, open: &[OpenLine<'a>], has_body: bool) {
        let Some((last, outer)) = open.split_last() else {
            return;
        };
        match &last.scope {
            Some(scope) if has_body || (scope.is_function && is_whole_function(last.text)) => {
                *self.blocks.entry(scope.clone()).or_default() += 1;
                self.add(Some(scope), last.text);
            }
            _ => self.add(outer.last().and_then(|open| open.scope.as_ref()), last.text),
        }
    }

    fn add(&mut self, scope: Option<&Scope>, line: &'a [u8]) {
        let Some(scope) = scope else {
            return;
        };
        match self.lines.get_mut(scope) {
            Some(lines) => lines.push(line),
            None => _ = self.lines.insert(scope.clone(), vec![line]),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Scope> {
        self.lines.keys()
    }

    /// The number of blocks with this very heading.
    pub fn count(&self, scope: &Scope) -> usize {
        self.blocks.get(scope).copied().unwrap_or_default()
    }

    /// The number of blocks with this scope's name, whatever their headings.
    pub fn count_namesakes(&self, scope: &Scope) -> usize {
        let namesakes = self.namesakes(scope);
        namesakes.map(|(other, _)| self.count(other)).sum()
    }

    /// The lines of a scope of another text in this one: by its heading, or else by its name.
    pub fn lines_of(&self, scope: &Scope) -> Vec<&'a [u8]> {
        if let Some(lines) = self.lines.get(scope) {
            return lines.clone();
        }
        let namesakes = self.namesakes(scope);
        namesakes.flat_map(|(_, lines)| lines).copied().collect()
    }

    fn namesakes(&self, scope: &Scope) -> impl Iterator<Item = (&Scope, &Vec<&'a [u8]>)> {
        let first = Scope {
            name: scope.name.clone(),
            heading: String::new(),
            is_function: false,
        };
        self.lines
            .range(first..)
            .take_while(|(other, _)| other.name == scope.name)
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
fn can_head_a_block(line: &[u8], last: Option<&OpenLine<'_>>) -> bool {
    let line = line.trim_ascii();
    let is_in_function = last
        .and_then(|open| open.scope.as_ref())
        .is_some_and(|scope| scope.is_function);
    let is_label = is_in_function && line.ends_with(b":") && !line.contains(&b' ');

    let is_remark = matches!(line, [] | [b'#' | b'*', ..] | [b'/', b'/' | b'*', ..]);
    !is_remark && !is_label && !is_bracket_line(line)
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
