//! The sources that a Bazel or CMake file fetches, and the parts of its text that are for each.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::text::fixed_regex;

/// The start of a call, or of a list that a variable is given.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"(?m)(?<callee>\w+) *\(|^[ \t]*(?<variable>\w+) *(?<adds>\+?)= *\[")
});

/// The arguments by which CMake's `set` or `list` names its variable.
static CMAKE_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"^\s*(?<adds>APPEND\s+|PREPEND\s+|)(?<variable>\w+)"));

/// A sign that a source is fetched here.
pub(super) static FETCH: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"://|\b(?:URL|GIT_REPOSITORY|PATCH_COMMAND|urls?|remote|module_name)\b")
});

/// The argument by which a call takes patches for a source that it only names.
static PATCHES: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"\bpatches\s*=|\sPATCHES\s"));

/// The argument that names a source, unless the first one does.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r#"\b(?:(?:name|module_name|crate|path)\s*=\s*|(?:NAME|REPO)\s+)["']?([^\s"',]+)"#)
});

static FIRST_ARGUMENT: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r#"^\s*(?:\w+\s*=\s*)?["']?([^\s"',]+)"#));

static WORD: LazyLock<Regex> = LazyLock::new(|| fixed_regex(r"\w+"));

/// A source that the list fetches.
pub struct Download {
    pub name: String,
    /// The arguments of its call, and the values of the variables that those use.
    pub text: String,
}

/// A statement that gives a variable a value, or adds to it.
struct Assignment<'a> {
    variable: &'a str,
    adds: bool,
}

#[derive(Default)]
struct ListVariable {
    /// The statements that have made its value, by their numbers.
    statements: BTreeSet<usize>,
    is_used: bool,
}

#[derive(Default)]
pub(super) struct Downloads {
    /// What stands between the brackets of each statement.
    statements: Vec<Range<usize>>,
    /// Each source, with the statements that are for it.
    sources: Vec<(Download, BTreeSet<usize>)>,
    /// The statements that go into other calls. Such a step may be for any source.
    steps: BTreeSet<usize>,
}

impl Downloads {
    /// `code` has no comments.
    pub fn read(code: &str) -> Self {
        let mut all = Self::default();
        let mut variables: HashMap<&str, ListVariable> = HashMap::new();
        let mut next = 0;
        while let Some(head) = STATEMENT.captures_at(code, next) {
            let start = head.get_match().end();
            let is_call = head.name("callee").is_some();
            let brackets = if is_call { ['(', ')'] } else { ['[', ']'] };
            let Some(length) = unmatched(code[start..].char_indices(), brackets) else {
                break;
            };
            next = start + length;
            let text = &code[start..next];
            let assignment = Assignment::of(&head, text);

            let mut statements = BTreeSet::from([all.statements.len()]);
            all.statements.push(start..next);
            // CMake's first word is the variable that is set.
            let words = WORD.find_iter(text);
            for word in words.skip(usize::from(is_call && assignment.is_some())) {
                if let Some(used) = variables.get_mut(word.as_str()) {
                    used.is_used = true;
                    statements.extend(&used.statements);
                }
            }

            if let Some(Assignment { variable, adds }) = assignment {
                // The branches of an `if` each set a variable, before anything uses it.
                let variable = variables.entry(variable).or_default();
                if variable.is_used && !adds {
                    *variable = ListVariable::default();
                }
                variable.statements.extend(statements);
            } else if let Some(name) = source_named_in(text) {
                let parts = statements
                    .iter()
                    .map(|it| &code[all.statements[*it].clone()]);
                let download = Download {
                    name: name.to_owned(),
                    text: parts.collect::<Vec<_>>().join("\n"),
                };
                all.sources.push((download, statements));
            } else {
                all.steps.extend(statements);
            }
        }
        all
    }

    pub fn all(&self) -> impl Iterator<Item = &Download> {
        self.sources.iter().map(|(download, _)| download)
    }

    /// The sources that the text at this place is for.
    pub fn at(&self, place: usize) -> impl Iterator<Item = &Download> {
        let statement = self.statement_at(place);
        let sources = self.sources.iter();
        sources
            .filter(move |(_, own)| statement.is_some_and(|it| own.contains(&it)))
            .map(|(download, _)| download)
    }

    /// Whether the text at this place is for the source of this name, or for a step.
    pub fn may_be_for(&self, name: &str, place: usize) -> bool {
        let statement = self.statement_at(place);
        statement.is_none_or(|it| self.steps.contains(&it))
            || self.at(place).any(|it| it.name == name)
    }

    fn statement_at(&self, place: usize) -> Option<usize> {
        self.statements.iter().position(|it| it.contains(&place))
    }
}

impl<'a> Assignment<'a> {
    fn of(head: &Captures<'a>, arguments: &'a str) -> Option<Self> {
        let in_arguments;
        let found = match head.name("callee").map(|it| it.as_str().to_lowercase()) {
            None => head,
            Some(callee) if callee == "set" || callee == "list" => {
                in_arguments = CMAKE_VARIABLE.captures(arguments)?;
                &in_arguments
            }
            Some(_) => return None,
        };
        Some(Self {
            variable: found.name("variable")?.as_str(),
            adds: !found["adds"].is_empty(),
        })
    }
}

/// The source that a call fetches or patches, if its arguments give that a name.
fn source_named_in(arguments: &str) -> Option<&str> {
    if !FETCH.is_match(arguments) && !PATCHES.is_match(arguments) {
        return None;
    }
    let found = NAME
        .captures(arguments)
        .or_else(|| FIRST_ARGUMENT.captures(arguments))?;
    let (_, [name]) = found.extract();
    Some(name).filter(|it| !it.starts_with('[') && it.contains(char::is_alphabetic))
}

/// The place of the first bracket that leads outward, and has no partner that leads inward.
pub(super) fn unmatched(
    characters: impl Iterator<Item = (usize, char)>,
    [inward, outward]: [char; 2],
) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, character) in characters {
        if character == inward {
            depth += 1;
        } else if character == outward && depth == 0 {
            return Some(at);
        } else if character == outward {
            depth -= 1;
        }
    }
    None
}
