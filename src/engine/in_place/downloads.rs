//! The sources that a list names by its calls or its keys, and the parts of its text that are for each.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::keys::{self, PatchKey};
use crate::text::{fixed_regex, unmatched};

/// The start of a call, or of a list that a variable is given.
static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"(?m)(?<callee>\w+) *\(|^[ \t]*(?<variable>\w+) *(?<adds>\+?)= *\[")
});

/// The arguments by which CMake's `set`, `list` or `file` names its variable.
static CMAKE_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"^\s*(?:GLOB\w*\s+)?(?<adds>APPEND\s+|PREPEND\s+|)(?<variable>\w+)")
});

/// A sign that a source is fetched here.
pub(super) static FETCH: LazyLock<Regex> = LazyLock::new(|| {
    fixed_regex(r"://|\b(?:URL|GIT_REPOSITORY|PATCH_COMMAND|urls?|remote|module_name)\b")
});

/// The argument by which a call takes a version or patches for a source that it only names.
static OF_SOURCE: LazyLock<Regex> =
    LazyLock::new(|| fixed_regex(r"\b(?:patches|version)\s*=|\sPATCHES\s"));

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
    /// Its call with the callee. There is none if it is a key.
    pub call: Option<Range<usize>>,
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
    /// Each source that is a key, with its value. That is for it alone, whichever call has the table.
    keyed: Vec<(Download, Range<usize>)>,
    /// All keys that have patches, since any may be the source's.
    keys: Vec<PatchKey>,
}

impl Downloads {
    /// `code` has no comments.
    pub fn read(code: &str, dependency: Option<&str>, release: Option<&str>) -> Self {
        let mut all = Self::of_calls(code);
        let keys = keys::read(code, release);
        for key in keys::of_packages(&keys, dependency) {
            let download = Download {
                name: key.name.clone(),
                text: code[key.value.clone()].to_owned(),
                call: None,
            };
            all.keyed.push((download, key.value.clone()));
        }
        all.keys = keys;
        all
    }

    fn of_calls(code: &str) -> Self {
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
            // CMake names the variable that is set among the arguments.
            let set = assignment.as_ref().filter(|_| is_call);
            let value = set.and_then(|it| text.split_once(it.variable));
            for word in WORD.find_iter(value.map_or(text, |(_, value)| value)) {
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
            } else if let Some(name) = source_named_in(&head, text) {
                let parts = statements
                    .iter()
                    .map(|it| &code[all.statements[*it].clone()]);
                let download = Download {
                    name: name.to_owned(),
                    text: parts.collect::<Vec<_>>().join("\n"),
                    call: Some(head.get_match().start()..next),
                };
                all.sources.push((download, statements));
            } else {
                all.steps.extend(statements);
            }
        }
        all
    }

    pub fn all(&self) -> impl Iterator<Item = &Download> {
        let keyed = self.keyed.iter().map(|(download, _)| download);
        self.sources
            .iter()
            .map(|(download, _)| download)
            .chain(keyed)
    }

    /// All that `dependency` could be.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let of_keys = self.keys.iter().map(|it| it.name.as_str());
        self.all().map(|it| it.name.as_str()).chain(of_keys)
    }

    /// The place of a second key that gives this source other patches than the first.
    pub fn second_key(&self, name: &str) -> Option<usize> {
        let own = self.keys.iter().filter(|it| it.name == name);
        Some(own.unique_by(|it| &it.patches).nth(1)?.value.start)
    }

    /// The sources that the text at this place is for.
    pub fn at(&self, place: usize) -> Vec<&Download> {
        if let Some(keyed) = self.keyed_at(place) {
            return vec![keyed];
        }
        let statement = self.statement_at(place);
        let sources = self.sources.iter();
        sources
            .filter(|(_, own)| statement.is_some_and(|it| own.contains(&it)))
            .map(|(download, _)| download)
            .collect()
    }

    /// Whether the text at this place is for the source of this name, or for a step.
    pub fn may_be_for(&self, name: &str, place: usize) -> bool {
        let statement = self.statement_at(place);
        let is_for_step = statement.is_none_or(|it| self.steps.contains(&it));
        (is_for_step && self.keyed_at(place).is_none())
            || self.at(place).iter().any(|it| it.name == name)
    }

    /// Of keys inside one another, the innermost comes last.
    fn keyed_at(&self, place: usize) -> Option<&Download> {
        let found = self.keyed.iter().rfind(|(_, it)| it.contains(&place));
        found.map(|(download, _)| download)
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
            Some(callee) if is_cmake_assignment(&callee, arguments) => {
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

fn is_cmake_assignment(callee: &str, arguments: &str) -> bool {
    let is_glob = callee == "file" && arguments.trim_start().starts_with("GLOB");
    callee == "set" || callee == "list" || is_glob
}

/// The source that a call fetches or patches, if its arguments give that a name.
fn source_named_in<'a>(head: &Captures<'_>, arguments: &'a str) -> Option<&'a str> {
    let names_the_host = matches!(head.name("callee")?.as_str(), "module" | "project");
    if names_the_host || !(FETCH.is_match(arguments) || OF_SOURCE.is_match(arguments)) {
        return None;
    }
    let found = NAME
        .captures(arguments)
        .or_else(|| FIRST_ARGUMENT.captures(arguments))?;
    let (_, [name]) = found.extract();
    Some(name).filter(|it| !it.starts_with('[') && it.contains(char::is_alphabetic))
}
