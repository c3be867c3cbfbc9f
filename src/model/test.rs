//! The tests that a record links.

use std::collections::BTreeMap;

use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::build::validate_timeout;
use super::scalars::{self, Strings};
use super::verdict::Level;
use super::yaml::Document;
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::tree::{PathFilter, TreePath};

/// Exactly one of `absent`, `present`, `cc`, `run` and `runner`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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
    /// The name of a command in the host file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<String>,
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub args: Strings,
    /// Files of the project that the test reads: part of its digest, and of its export.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub files: Strings,
    /// Seconds; by default 600.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    /// Capabilities that the host file must list.
    #[serde(default, skip_serializing_if = "Strings::is_empty")]
    pub requires: Strings,
    /// Never runs beside another test.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exclusive: bool,
}

/// One run of a `cc` program.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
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

pub enum TestKind<'a> {
    Absent(&'a str),
    Present(&'a str),
    Cc(&'a str),
    Run(&'a str),
    Runner(&'a str),
}

impl Test {
    pub fn kind(&self) -> TestKind<'_> {
        match (&self.absent, &self.present, &self.cc, &self.run) {
            (Some(pattern), ..) => TestKind::Absent(pattern),
            (_, Some(pattern), ..) => TestKind::Present(pattern),
            (_, _, Some(file), _) => TestKind::Cc(file),
            (.., Some(command)) => TestKind::Run(command),
            _ => TestKind::Runner(self.runner.as_deref().unwrap_or_default()),
        }
    }

    pub fn reads_tree_only(&self) -> bool {
        self.absent.is_some() || self.present.is_some()
    }

    pub fn needs_build(&self) -> bool {
        self.run.is_some() || self.runner.is_some()
    }

    pub fn level(&self) -> Level {
        match () {
            () if !self.requires.is_empty() => Level::Device,
            () if self.reads_tree_only() => Level::Source,
            () => Level::Host,
        }
    }

    /// The project's files that make up the test.
    pub fn own_files(&self) -> impl Iterator<Item = &String> {
        self.cc.iter().chain(self.files.iter())
    }

    /// The project's files that its command names as `$FIXSTACK_ROOT/...`.
    pub fn mentioned_files(&self) -> Vec<TreePath> {
        let words = self
            .run
            .iter()
            .flat_map(|command| command.split("FIXSTACK_ROOT").skip(1));
        let names = words.filter_map(|rest| {
            rest.trim_start_matches(['}', '"'])
                .strip_prefix('/')?
                .split(|c: char| c.is_whitespace() || "\"';|&)<>".contains(c))
                .next()
        });
        names.filter_map(|name| TreePath::new(name).ok()).collect()
    }

    pub fn validate(&self, document: &Document, key: &str) -> Result<()> {
        let at = |name: &str| document.place(&format!("{key}.{name}"));
        let kinds = [
            &self.absent,
            &self.present,
            &self.cc,
            &self.run,
            &self.runner,
        ];
        if kinds
            .iter()
            .copied()
            .flatten()
            .filter(|text| !text.trim().is_empty())
            .count()
            != 1
            || kinds.iter().copied().flatten().count() != 1
        {
            let error = document.invalid(
                key,
                "a test has exactly one of `absent`, `present`, `cc`, `run` and `runner`",
            );
            return Err(error.help("make one test of each"));
        }
        let strays = [
            (
                "in",
                !self.within.is_empty() && !self.reads_tree_only(),
                "`absent` or `present`",
            ),
            (
                "count",
                self.count.is_some_and(|count| {
                    self.present.is_none() && (count > 0 || self.absent.is_none())
                }),
                "`present`",
            ),
            (
                "sources",
                !self.sources.is_empty() && self.cc.is_none(),
                "`cc`",
            ),
            ("flags", !self.flags.is_empty() && self.cc.is_none(), "`cc`"),
            ("cases", !self.cases.is_empty() && self.cc.is_none(), "`cc`"),
            (
                "args",
                !self.args.is_empty() && self.runner.is_none(),
                "`runner`",
            ),
        ];
        if let Some((name, _, kind)) = strays.iter().find(|(_, is_stray, _)| *is_stray) {
            return Err(Diagnostic::invalid(format!("`{name}` goes with {kind}"))
                .at(at(name))
                .help("remove it, or change the test's kind"));
        }
        for (name, pattern) in [("absent", &self.absent), ("present", &self.present)] {
            pattern
                .as_deref()
                .map(regex)
                .transpose()
                .map_err(|error| error.at(at(name)))?;
        }
        for (name, globs) in [("in", &self.within), ("sources", &self.sources)] {
            PathFilter::new(globs).map_err(|error| error.at(at(name)))?;
        }
        self.own_files()
            .try_for_each(|file| TreePath::new(file).map(drop))
            .map_err(|error| error.at(at("cc")))?;
        validate_timeout(self.timeout, document, key)
    }
}

/// `^` and `$` match at each line, whatever its end.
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
