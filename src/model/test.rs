//! The tests that a record links.

use std::collections::BTreeMap;

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};

use super::build::validate_timeout;
use super::scalars::{self, Strings};
use super::verdict::Level;
use super::yaml::Document;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::tree::{PathFilter, TreePath};

/// Exactly one of `absent`, `present`, `cc`, `run`, `runner` and `suite`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Test {
    pub name: String,
    /// A regular expression that must match nowhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent: Option<String>,
    /// A regular expression that must match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub present: Option<String>,
    /// Globs of the files to search; by default all.
    #[serde(rename = "in", default, skip_serializing_if = "Strings::is_empty")]
    pub within: Strings,
    /// The exact number of matches.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
    /// A C or C++ program in the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cc: Option<String>,
    /// Globs of the tree's files to compile and link with the program.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub sources: Strings,
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub flags: Strings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
    /// A shell command, run in the tree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The name of a command in the machine file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub args: Strings,
    /// Cases of the manifest's `suite`, as its framework names them.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub suite: Strings,
    /// Files of the project that the test reads: part of its digest, and of its export.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub files: Strings,
    /// A regular expression that the output must match without the fix, for that to be a proof.
    #[serde(rename = "fails-with", skip_serializing_if = "Option::is_none")]
    pub fails_with: Option<String>,
    /// Seconds; by default 600.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// Capabilities that the machine file must list.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub requires: Strings,
    /// Never runs beside another test.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exclusive: bool,
}

/// One run of a `cc` program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct Case {
    pub name: Option<String>,
    /// A null value unsets the variable.
    #[serde(deserialize_with = "scalars::unique_keys")]
    pub env: BTreeMap<String, Option<String>>,
    pub args: Strings,
    pub exit: i32,
    /// The whole output, but for white space at its end.
    pub stdout: Option<String>,
    pub stderr: Option<String>,
}

/// What a test does, with its pattern, file, command, runner's name or cases.
#[cfg_attr(feature = "cli", derive(strum::IntoStaticStr))]
#[cfg_attr(feature = "cli", strum(serialize_all = "kebab-case"))]
pub enum TestKind<'a> {
    Absent(&'a str),
    Present(&'a str),
    Cc(&'a str),
    Run(&'a str),
    Runner(&'a str),
    Suite(&'a [String]),
}

impl Test {
    pub fn kind(&self) -> TestKind<'_> {
        if let Some(pattern) = &self.absent {
            TestKind::Absent(pattern)
        } else if let Some(pattern) = &self.present {
            TestKind::Present(pattern)
        } else if let Some(file) = &self.cc {
            TestKind::Cc(file)
        } else if let Some(command) = &self.run {
            TestKind::Run(command)
        } else if !self.suite.is_empty() {
            TestKind::Suite(&self.suite)
        } else {
            TestKind::Runner(self.runner.as_deref().unwrap_or_default())
        }
    }

    /// Whether the test only searches the tree, and runs nothing.
    pub fn reads_tree_only(&self) -> bool {
        self.absent.is_some() || self.present.is_some()
    }

    pub fn needs_build(&self) -> bool {
        self.run.is_some() || self.runner.is_some() || !self.suite.is_empty()
    }

    pub fn level(&self) -> Level {
        if !self.requires.is_empty() {
            Level::Device
        } else if self.reads_tree_only() {
            Level::Source
        } else {
            Level::Host
        }
    }

    /// The project's files that make up the test.
    pub fn own_files(&self) -> impl Iterator<Item = &String> {
        self.cc.iter().chain(self.files.iter())
    }

    /// The project's files that its command names as `$FIXSTACK_ROOT/...`.
    pub fn mentioned_files(&self) -> Vec<TreePath> {
        let Some(command) = &self.run else {
            return Vec::new();
        };
        command
            .split("FIXSTACK_ROOT")
            .skip(1)
            .filter_map(path_after_variable)
            .collect()
    }

    /// Checks the test that stands at `key` in a record.
    pub fn validate(&self, document: &Document, key: &str) -> Result<()> {
        if !self.has_one_kind() {
            let message =
                "a test has exactly one of `absent`, `present`, `cc`, `run`, `runner` and `suite`";
            return Err(document.invalid(key, message).help("make one test of each"));
        }
        self.check_options_fit_kind(document, key)?;

        let subkey = |name: &str| format!("{key}.{name}");
        if let Some(pattern) = &self.absent {
            document.locate(&subkey("absent"), regex(pattern))?;
        }
        if let Some(pattern) = &self.present {
            document.locate(&subkey("present"), regex(pattern))?;
        }
        if let Some(pattern) = &self.fails_with
            && document
                .locate(&subkey("fails-with"), regex(pattern))?
                .is_match(b"")
        {
            return Err(document
                .invalid(
                    &subkey("fails-with"),
                    "`fails-with` matches even an empty output",
                )
                .help("give words that the test prints only when it meets the defect"));
        }
        document.locate(&subkey("in"), PathFilter::new(&self.within))?;
        document.locate(&subkey("sources"), PathFilter::new(&self.sources))?;
        for file in self.own_files() {
            document.locate(&subkey("cc"), TreePath::new(file))?;
        }
        validate_timeout(self.timeout, document, key)
    }

    /// Whether exactly one of the keys that set the kind is given, and is not blank.
    fn has_one_kind(&self) -> bool {
        let kinds = [
            &self.absent,
            &self.present,
            &self.cc,
            &self.run,
            &self.runner,
        ];
        let subjects = kinds.into_iter().flatten();
        let has_one = subjects.clone().count() + usize::from(!self.suite.is_empty()) == 1;
        has_one
            && subjects
                .chain(self.suite.iter())
                .all(|it| !it.trim().is_empty())
    }

    /// Refuses a key that this kind of test would ignore.
    fn check_options_fit_kind(&self, document: &Document, key: &str) -> Result<()> {
        let misplaced = |option: &str, kind: &str| {
            let message = format!("`{option}` goes with {kind}");
            document
                .invalid(&format!("{key}.{option}"), message)
                .help("remove it, or change the test's kind")
        };

        if !self.within.is_empty() && !self.reads_tree_only() {
            return Err(misplaced("in", "`absent` or `present`"));
        }
        let count_repeats_absent = self.absent.is_some() && self.count == Some(0);
        if self.count.is_some() && self.present.is_none() && !count_repeats_absent {
            return Err(misplaced("count", "`present`"));
        }
        if !self.sources.is_empty() && self.cc.is_none() {
            return Err(misplaced("sources", "`cc`"));
        }
        if !self.flags.is_empty() && self.cc.is_none() {
            return Err(misplaced("flags", "`cc`"));
        }
        if !self.cases.is_empty() && self.cc.is_none() {
            return Err(misplaced("cases", "`cc`"));
        }
        if self.fails_with.is_some() && self.reads_tree_only() {
            return Err(misplaced("fails-with", "`cc`, `run`, `runner` or `suite`"));
        }
        if !self.args.is_empty() && self.runner.is_none() {
            return Err(misplaced("args", "`runner`"));
        }
        Ok(())
    }
}

/// The path that follows a shell variable's name, as in `"${NAME}"/path`, up to the word's end.
fn path_after_variable(rest: &str) -> Option<TreePath> {
    let ends_word = |c: char| c.is_whitespace() || "\"';|&)<>".contains(c);
    let rest = rest.trim_start_matches(['}', '"']).strip_prefix('/')?;
    TreePath::new(rest.split(ends_word).next()?).ok()
}

/// Compiles a user's pattern, in which `^` and `$` match at each line, whatever its end.
pub fn regex(pattern: &str) -> Result<Regex> {
    RegexBuilder::new(pattern)
        .multi_line(true)
        .crlf(true)
        .size_limit(limits::REGEX_BYTES)
        .build()
        .map_err(|error| {
            Diagnostic::invalid("this regular expression cannot be used")
                .note(error.to_string())
                .help("put `\\` before a bracket or other sign that is meant literally")
        })
}
