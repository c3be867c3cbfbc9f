//! Tells which function or other named block holds each line.
//!
//! The functions are those of the language's outline. The lines that the outline does not claim go
//! by indentation alone: those of classes and tables, and all of a file in an unknown language.
//! Where indentation shows no block either, a line has no scope.

use std::collections::BTreeMap;
use std::ops::Range;

use bstr::ByteSlice;
use bytes::Bytes;
use itertools::{EitherOrBoth, Itertools};

use super::function_name::function_name;
use super::outline::{Definition, Doubt, Outline};
use crate::text::{encoding, lines};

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

/// A function of the outline, by its lines. They count from 0.
pub struct Function {
    /// See [`Outline::written_name`].
    pub name: String,
    pub lines: Range<usize>,
    /// The line that has the name.
    heading: usize,
    /// Whether the last of `lines` is sure to be the function's last.
    has_certain_end: bool,
}

impl Function {
    /// Every function of the outline, nested ones too, in the order of their names in the text.
    pub(super) fn all(outline: &Outline<'_>) -> Vec<Self> {
        let source = &outline.source;
        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', source.text).collect();
        let line_at = |offset: usize| newlines.partition_point(|newline| *newline < offset);

        let by_lines = |definition: &Definition| {
            let bytes = source.span(&definition.tokens);
            let heading = line_at(source.start_of(definition.name.start));
            let first = match definition.doubt {
                Some(_) => heading,
                None => line_at(bytes.start).min(heading),
            };
            let last = line_at(bytes.end.saturating_sub(1)).max(heading);
            Self {
                name: lines::one_line(&encoding::lossy(&outline.written_name(definition))),
                lines: first..last + 1,
                heading,
                has_certain_end: definition.doubt != Some(Doubt::End),
            }
        };
        outline.functions().map(by_lines).collect()
    }

    /// The name without its qualifiers, and without a macro's arguments.
    pub fn own_name(&self) -> &str {
        own_name(self.name.split('(').next().unwrap_or_default())
    }
}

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
pub struct Scopes {
    text: Bytes,
    /// They are in the order of their scopes.
    extents: Vec<ScopeExtent>,
}

/// Where a scope stands in the text.
struct ScopeExtent {
    scope: Scope,
    /// The bytes of each run of its lines.
    runs: Vec<Range<usize>>,
    /// How many blocks make it up.
    blocks: usize,
}

/// A line that heads a block if the next is indented further.
struct OpenHeading {
    bytes: Range<usize>,
    indentation: usize,
    /// The index of the extent that the lines below it belong to.
    extent: Option<usize>,
    /// Whether it heads a scope of its own, and no line of that has come yet.
    awaits_body: bool,
}

impl Scopes {
    /// `functions` are those of the text, or of one with the same lines and more comments.
    pub(super) fn new(text: &Bytes, functions: &[Function]) -> Self {
        let mut scopes = Self {
            text: text.clone(),
            extents: Vec::new(),
        };
        let lines = lines::split(text);
        // In live text, a function under `#if 0` is blank.
        let has_heading =
            |it: &Function| lines.get(it.heading).is_some_and(|it| !lines::is_blank(it));
        let mut outlined: BTreeMap<usize, &Function> = BTreeMap::new();
        for function in functions {
            if function.has_certain_end && has_heading(function) {
                outlined.entry(function.lines.start).or_insert(function);
            }
        }

        let mut open: Vec<OpenHeading> = Vec::new();
        let mut index = 0;
        let mut offset = 0;
        while index < lines.len() {
            let function = outlined.get(&index);
            let scope = function.and_then(|it| scopes.open_function(it, &lines, &mut open));
            let end = match function.filter(|_| scope.is_some()) {
                Some(function) => function.lines.end.min(lines.len()),
                None => index + 1,
            };
            let length: usize = lines[index..end].iter().map(|line| line.len()).sum();
            let bytes = offset..offset + length;

            match scope {
                Some(scope) => scopes.extents.push(ScopeExtent {
                    scope,
                    runs: vec![bytes],
                    blocks: 1,
                }),
                None => scopes.add_by_indentation(bytes, &lines[index..], &mut open),
            }
            index = end;
            offset += length;
        }

        if open.last().is_some_and(|last| last.awaits_body) {
            scopes.settle_heading(&open, false);
        }
        scopes.join_blocks();
        scopes
    }

    /// The scope of a function of the outline. None if it lies in another function.
    fn open_function(
        &mut self,
        function: &Function,
        lines: &[&[u8]],
        open: &mut Vec<OpenHeading>,
    ) -> Option<Scope> {
        let heading = lines[function.heading];
        self.close_blocks(open, lines::indentation(heading, 0).len());

        let outer = self.scope_below(open.last());
        if outer.is_some_and(|outer| outer.is_function) {
            return None;
        }
        let heading = encoding::lossy(heading);
        Some(Scope::new(outer, &function.name, &heading, true))
    }

    /// Adds the first of the lines `rest`, which stands at `bytes`.
    fn add_by_indentation(
        &mut self,
        bytes: Range<usize>,
        rest: &[&[u8]],
        open: &mut Vec<OpenHeading>,
    ) {
        let line = rest[0];
        let indentation = lines::indentation(line, 0).len();
        if !can_head_a_block(line, self.scope_below(open.last())) {
            // A bracket stands level with its heading.
            let reach = indentation + usize::from(is_bracket_line(line));
            let holder = open.iter().rfind(|open| open.indentation < reach);
            self.add(holder.and_then(|open| open.extent), &bytes);
            return;
        }
        self.close_blocks(open, indentation);

        let own = match rest.get(1) {
            Some(next) if plainly_heads_nothing(line, next) => None,
            _ => Scope::headed_by(line, self.scope_below(open.last())),
        };
        let own = own.map(|scope| self.begin(scope));
        let outer = open.last().and_then(|open| open.extent);
        if own.is_none() {
            self.add(outer, &bytes);
        }
        open.push(OpenHeading {
            bytes,
            indentation,
            awaits_body: own.is_some(),
            extent: own.or(outer),
        });
    }

    /// Ends the blocks that a line of code with this indentation lies outside of.
    fn close_blocks(&mut self, open: &mut Vec<OpenHeading>, indentation: usize) {
        if let Some(last) = open.last_mut().filter(|last| last.awaits_body) {
            last.awaits_body = false;
            let has_body = indentation > last.indentation;
            self.settle_heading(open, has_body);
        }
        open.truncate(open.partition_point(|open| open.indentation < indentation));
    }

    fn scope_below(&self, line: Option<&OpenHeading>) -> Option<&Scope> {
        Some(&self.extents[line?.extent?].scope)
    }

    /// Adds an extent with no lines yet, and returns its index.
    fn begin(&mut self, scope: Scope) -> usize {
        self.extents.push(ScopeExtent {
            scope,
            runs: Vec::with_capacity(1),
            blocks: 0,
        });
        self.extents.len() - 1
    }

    /// Gives the last open line to its own scope if that has a body, and else to the one around it.
    fn settle_heading(&mut self, open: &[OpenHeading], has_body: bool) {
        let Some((last, outer)) = open.split_last() else {
            return;
        };
        let heading = &self.text[last.bytes.clone()];
        match last.extent.map(|index| &mut self.extents[index]) {
            Some(own) if has_body || (own.scope.is_function && is_whole_function(heading)) => {
                own.blocks = 1;
                self.add(last.extent, &last.bytes);
            }
            _ => self.add(outer.last().and_then(|open| open.extent), &last.bytes),
        }
    }

    fn add(&mut self, extent: Option<usize>, line: &Range<usize>) {
        let Some(index) = extent else {
            return;
        };
        let runs = &mut self.extents[index].runs;
        match runs.last_mut() {
            Some(run) if run.end == line.start => run.end = line.end,
            _ => runs.push(line.clone()),
        }
    }

    /// Leaves one extent for each scope that has a block.
    fn join_blocks(&mut self) {
        self.extents.sort_by(|a, b| a.scope.cmp(&b.scope));
        self.extents.dedup_by(|later, first| {
            let is_same = later.scope == first.scope;
            if is_same {
                first.runs.append(&mut later.runs);
                first.blocks += later.blocks;
            }
            is_same
        });
        self.extents.retain(|extent| extent.blocks > 0);
    }

    pub fn iter(&self) -> impl Iterator<Item = &Scope> {
        self.extents.iter().map(|extent| &extent.scope)
    }

    /// The scopes whose name more than one block has.
    pub fn with_shared_names(&self) -> Vec<&Scope> {
        let by_name = self.extents.chunk_by(|a, b| a.scope.name == b.scope.name);
        let shared = by_name.filter(|same| same.len() > 1 || same[0].blocks > 1);
        shared.flatten().map(|extent| &extent.scope).collect()
    }

    /// The scopes of either text, but for those that have the same bytes in both.
    pub fn unequal_in<'s>(&'s self, other: &'s Self) -> Vec<&'s Scope> {
        let pairs = self
            .extents
            .iter()
            .merge_join_by(&other.extents, |a, b| a.scope.cmp(&b.scope));
        let unequal = pairs.filter(|pair| match pair {
            EitherOrBoth::Both(ours, theirs) => !self.runs_of(ours).eq(other.runs_of(theirs)),
            _ => true,
        });
        unequal.map(|pair| &pair.into_left().scope).collect()
    }

    /// The number of blocks with this very heading.
    pub fn count(&self, scope: &Scope) -> usize {
        self.find(scope).map_or(0, |extent| extent.blocks)
    }

    /// The number of blocks with this scope's name, whatever their headings.
    pub fn count_namesakes(&self, scope: &Scope) -> usize {
        let namesakes = self.namesakes(scope).iter();
        namesakes.map(|extent| extent.blocks).sum()
    }

    /// The lines of a scope of another text in this one: by its heading, or else by its name.
    pub fn lines_of(&self, scope: &Scope) -> Vec<&[u8]> {
        let extents = match self.find(scope) {
            Some(extent) => std::slice::from_ref(extent),
            None => self.namesakes(scope),
        };
        let runs = extents.iter().flat_map(|extent| self.runs_of(extent));
        runs.flat_map(ByteSlice::lines_with_terminator).collect()
    }

    fn runs_of(&self, extent: &ScopeExtent) -> impl Iterator<Item = &[u8]> {
        extent.runs.iter().map(|run| &self.text[run.clone()])
    }

    fn find(&self, scope: &Scope) -> Option<&ScopeExtent> {
        let index = self.extents.binary_search_by(|it| it.scope.cmp(scope));
        Some(&self.extents[index.ok()?])
    }

    fn namesakes(&self, scope: &Scope) -> &[ScopeExtent] {
        let first = self
            .extents
            .partition_point(|it| it.scope.name < scope.name);
        let rest = &self.extents[first..];
        &rest[..rest.partition_point(|it| it.scope.name == scope.name)]
    }
}

impl Scope {
    /// Its name without those of the blocks around it.
    pub fn own_name(&self) -> &str {
        own_name(&self.name)
    }

    fn new(outer: Option<&Self>, own_name: &str, heading: &str, is_function: bool) -> Self {
        Self {
            name: match outer {
                Some(outer) => format!("{}::{own_name}", outer.name),
                None => own_name.to_owned(),
            },
            heading: heading.split_whitespace().collect(),
            is_function,
        }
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

        let function = function_name(line);
        let own_name = function.unwrap_or_else(|| block_name(line));
        Some(Self::new(outer, own_name, line, function.is_some()))
    }
}

/// The last part of a qualified name.
fn own_name(name: &str) -> &str {
    let after_receiver = name.rsplit(") ").next().unwrap_or_default();
    after_receiver.rsplit([':', '.']).next().unwrap_or_default()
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

/// What a heading such as `class A: B {` or `table = [` calls its block.
pub(super) fn block_name(line: &str) -> &str {
    let name = line.split(['(', '{', '=']).next().unwrap_or(line);
    let name = name.split(": ").next().unwrap_or(name);
    name.trim_end_matches([' ', ':'])
}

/// A label within a function may stand level with its heading, and does not end it.
fn can_head_a_block(line: &[u8], within: Option<&Scope>) -> bool {
    let is_in_function = within.is_some_and(|scope| scope.is_function);
    is_code(line) && !(is_in_function && is_label(line))
}

/// Whether a line's indentation means anything. Blank lines, comments, directives and brackets
/// stand at any depth.
pub(super) fn is_code(line: &[u8]) -> bool {
    let is_remark = matches!(
        line.trim_ascii(),
        [] | [b'#' | b'*', ..] | [b'/', b'/' | b'*', ..]
    );
    !is_remark && !is_bracket_line(line)
}

pub(super) fn is_label(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    line.ends_with(b":") && !line.contains(&b' ')
}

fn is_bracket_line(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [b'{'] | [b')' | b']' | b'}', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        let scopes = Scopes::new(&Bytes::from(text.to_owned()), &[]);
        scopes.iter().map(|scope| scope.name.clone()).collect()
    }

    #[test]
    fn indentation_alone_finds_functions_in_any_style() {
        let c = "static int\nf(void)\n{\n\tif (a)\n\t\tb();\nout:\n\tc();\n}\nint g(int);\n";
        assert_eq!(names(c), ["f"]);

        let python = "class A(B):\n    def f(\n        self,\n    ):\n        pass\n";
        assert_eq!(names(python), ["class A", "class A::f"]);

        let go = "func (r *T) Close() {\n\tr.x()\n}\n";
        assert_eq!(names(go), ["T) Close"]);
        assert!(names("1\n2\n3\n").is_empty());
    }
}
