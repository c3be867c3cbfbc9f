//! The contract of release c838208: its commands, exit codes, JSON fields and Rust API.
//!
//! A later build may add to these, and must keep them all. The README in the data's folder
//! describes the files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use serde_json::Value;

use crate::support::*;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/release-c838208");

/// Statements about what a command did, such as `exit 1` or `fixes[].id: number`.
type Facts = BTreeSet<String>;

/// A line of a contract file.
enum Line<'a> {
    /// `## TITLE` starts a scenario in an empty folder.
    Scenario,
    /// `> SCRIPT` arranges something, and must succeed.
    Setup(&'a str),
    /// `$ COMMAND` is observed.
    Command(&'a str),
    /// Any other text is a fact about the last command.
    Fact(&'a str),
    Blank,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        if text.starts_with("## ") {
            Self::Scenario
        } else if let Some(script) = text.strip_prefix("> ") {
            Self::Setup(script)
        } else if let Some(command) = text.strip_prefix("$ ") {
            Self::Command(command)
        } else if text.trim().is_empty() {
            Self::Blank
        } else {
            Self::Fact(text.trim())
        }
    }
}

/// Plays the lines of a contract file with one build of the program.
struct Player {
    /// Shell code that defines `fixstack` and the fixtures.
    prelude: String,
    sandbox: Sandbox,
    /// What the last command did.
    facts: Facts,
}

impl Player {
    fn new(program: &str) -> Self {
        Self {
            prelude: format!("fixstack() {{ '{program}' \"$@\"; }}\n. '{DATA}/fixtures.sh'\n"),
            sandbox: Sandbox::empty(),
            facts: Facts::new(),
        }
    }

    fn play(&mut self, line: &Line) {
        match line {
            Line::Scenario => {
                self.sandbox = Sandbox::empty();
                self.facts.clear();
            }
            Line::Setup(script) => {
                self.sandbox.sh(&format!("{}{script}", self.prelude));
            }
            Line::Command(command) => self.facts = self.observe(command),
            Line::Fact(_) | Line::Blank => {}
        }
    }

    fn observe(&self, command: &str) -> Facts {
        let script = format!("{}{command}", self.prelude);
        let mut shell = self.sandbox.command("sh");
        let output = shell.args(["-c", &script]).output().unwrap();

        let mut facts = Facts::from([format!("exit {}", output.status.code().unwrap())]);
        if command.ends_with(" -h") {
            add_help_facts(&String::from_utf8_lossy(&output.stdout), &mut facts);
        } else if let Ok(Value::Object(fields)) = serde_json::from_slice(&output.stdout) {
            for (name, value) in &fields {
                add_json_facts(name, value, &mut facts);
            }
        }
        facts
    }

    fn holds(&self, fact: &str) -> bool {
        // To give a problem the place or the help that it lacked only improves its wording.
        let is_about_problem = fact.contains("errors[].") || fact.contains("warnings[].");
        // Whether a refused `apply` reports its tree depends on the timing of earlier runs.
        let may_be_filled = is_about_problem || fact.starts_with("tree: ");
        if may_be_filled && let Some(path) = fact.strip_suffix(": null") {
            let prefix = format!("{path}: ");
            return self.facts.iter().any(|own| own.starts_with(&prefix));
        }
        self.facts.contains(fact)
    }

    /// The facts about the last command, without those that a longer path implies.
    fn facts_to_record(&self) -> Vec<&String> {
        let is_implied = |fact: &str| {
            let inner = match fact.split_once(": ") {
                Some((path, "array")) => format!("{path}[]"),
                Some((path, "object")) => format!("{path}."),
                _ => return false,
            };
            self.facts.iter().any(|own| own.starts_with(&inner))
        };
        self.facts
            .iter()
            .filter(|fact| !is_implied(fact))
            .sorted_by_key(|fact| !fact.starts_with("exit "))
            .collect()
    }
}

/// Adds the type of a value and of everything within it.
fn add_json_facts(path: &str, value: &Value, facts: &mut Facts) {
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            for item in items {
                add_json_facts(&format!("{path}[]"), item, facts);
            }
            "array"
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                add_json_facts(&format!("{path}.{name}"), field, facts);
            }
            "object"
        }
    };
    facts.insert(format!("{path}: {kind}"));
}

/// The commands, arguments and flags that a help page lists, each unwrapped to one line.
fn help_entries(page: &str) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for line in page.lines() {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if indent == 2 || (indent == 6 && text.starts_with("--")) {
            entries.push(text.to_owned());
        } else if indent > 2
            && let Some(entry) = entries.last_mut()
        {
            *entry += &format!("  {text}");
        }
    }
    entries
}

/// Adds what a help page lets a caller write. The names of values are wording, and are left out.
fn add_help_facts(page: &str, facts: &mut Facts) {
    let mut position = 0;
    for entry in help_entries(page) {
        let (spelling, description) = entry.split_once("  ").unwrap_or((&entry, ""));
        if spelling.starts_with('-') {
            let takes = if spelling.contains('<') { "a" } else { "no" };
            for flag in spelling.split([',', ' ']).filter(|w| w.starts_with('-')) {
                facts.insert(format!("flag {flag} takes {takes} value"));
                add_value_facts(&format!("flag {flag}"), description, facts);
            }
        } else if spelling.starts_with(['<', '[']) {
            position += 1;
            let argument = format!("argument {position}");
            if spelling.starts_with('[') {
                facts.insert(format!("{argument} is optional"));
            }
            if spelling.ends_with("...") {
                facts.insert(format!("{argument} repeats"));
            }
            add_value_facts(&argument, description, facts);
            facts.insert(argument);
        } else {
            facts.insert(format!("command {spelling}"));
        }
    }
}

fn add_value_facts(subject: &str, description: &str, facts: &mut Facts) {
    let notes = Regex::new(r"\[(default|possible\s+values):([^\]]*)\]").unwrap();
    for note in notes.captures_iter(description) {
        let verb = match &note[1] {
            "default" => "defaults to",
            _ => "accepts",
        };
        for value in note[2].split(',') {
            facts.insert(format!("{subject} {verb} {}", value.trim()));
        }
    }
}

fn contract_files() -> Vec<PathBuf> {
    let files: Vec<PathBuf> = fs::read_dir(DATA)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|ending| ending == "txt"))
        .sorted()
        .collect();
    assert!(!files.is_empty(), "{DATA} has no contract files");
    files
}

/// A message for each fact in the file that does not hold for this build.
fn broken_facts(file: &Path) -> Vec<String> {
    let contract = fs::read_to_string(file).unwrap();
    let name = file.file_name().unwrap().display();

    let mut player = Player::new(PROGRAM);
    let mut last_command = "";
    let mut broken = Vec::new();
    for (number, line) in (1..).zip(contract.lines().map(Line::parse)) {
        player.play(&line);
        match line {
            Line::Command(command) => last_command = command,
            Line::Fact(fact) if !player.holds(fact) => {
                broken.push(format!("{name}:{number}: `{last_command}` lacks `{fact}`"));
            }
            _ => {}
        }
    }
    broken
}

#[test]
fn commands_exit_codes_and_json_fields_are_kept() {
    let files = contract_files();
    let broken: Vec<String> = files.par_iter().flat_map(|f| broken_facts(f)).collect();

    assert!(broken.is_empty(), "\n{}", broken.join("\n"));
}

/// Rewrites the facts under each command, for when a scenario is added.
#[test]
#[ignore = "rewrites the data; needs the program of release c838208 in FIXSTACK_RELEASE"]
fn record_the_facts_of_the_released_program() {
    let program = std::env::var("FIXSTACK_RELEASE")
        .expect("set FIXSTACK_RELEASE to the absolute path of the released program");

    for file in contract_files() {
        let mut player = Player::new(&program);
        let mut recorded = String::new();
        for text in fs::read_to_string(&file).unwrap().lines() {
            let line = Line::parse(text);
            player.play(&line);
            if !matches!(line, Line::Fact(_)) {
                recorded += &format!("{text}\n");
            }
            if matches!(line, Line::Command(_)) {
                for fact in player.facts_to_record() {
                    recorded += &format!("    {fact}\n");
                }
            }
        }
        fs::write(&file, recorded).unwrap();
    }
}

/// A rendered project whose only fix needs the feature `gpu`, and whose source has moved to
/// `../clone`.
fn project_with_moved_source() -> Sandbox {
    let s = Sandbox::new(&[("a", "old\n")]);
    let rest = format!("when: [gpu]\n{UNTESTED}");
    s.diff_fix(1, "a", "old\n", "new\n", &rest);
    s.ok("render");
    s.sh("mv ../up ../clone; rm -rf .fixstack");
    s
}

#[test]
fn the_library_applies_a_project() -> Result<(), fixstack::Error> {
    let s = project_with_moved_source();
    let before = s.snapshot("");
    let apply: fixstack::Apply = fixstack::Apply::new(s.path(""))
        .reference(s.path("../clone"))
        .offline(true);

    let plain: PathBuf = apply.clone().run(s.path("../plain"))?;
    let with_gpu: PathBuf = apply.feature("gpu").run(s.path("../gpu").as_path())?;

    assert!(plain.starts_with(s.path("../plain").canonicalize().unwrap()));
    assert_eq!(fs::read_to_string(plain.join("a")).unwrap(), "old\n");
    assert_eq!(fs::read_to_string(with_gpu.join("a")).unwrap(), "new\n");
    assert_eq!(s.snapshot(""), before);
    Ok(())
}

#[test]
fn the_librarys_error_is_a_standard_error_that_reads_well_from_main() {
    let s = project_with_moved_source();

    let error: fixstack::Error = fixstack::Apply::new(s.path("").to_str().unwrap())
        .feature(String::from("no-such-feature"))
        .reference(s.path("../clone").to_str().unwrap())
        .offline(true)
        .run(s.path("../out"))
        .unwrap_err();

    assert!(error.to_string().contains("no-such-feature"), "{error}");
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[test]
fn the_librarys_types_keep_their_traits() {
    fn is_builder<T: Clone + std::fmt::Debug + Send + Sync + 'static>() {}
    fn is_error<T: std::error::Error + Send + Sync + 'static>() {}

    is_builder::<fixstack::Apply>();
    is_error::<fixstack::Error>();
}
