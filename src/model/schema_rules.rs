//! Brings a schema that was derived from the types in line with what the program accepts.
//!
//! A schema cannot check what takes a parser or another file: patterns, globs, dates and paths.

use itertools::Itertools;
use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Map, Value, json};

use super::format::FORMAT;

pub fn complete(schema: &mut Schema) {
    // A path to a diff is told from a list of edits by its type, so it cannot be a number.
    let strict = schema.pointer("/definitions/PatchSpec/anyOf").cloned();
    RecursiveTransform(widen).transform(schema);
    if let Some(strict) = strict
        && let Some(widened) = schema.pointer_mut("/definitions/PatchSpec/anyOf")
    {
        *widened = strict;
    }

    let root = schema.ensure_object();
    let title = root["title"].as_str().unwrap_or_default().to_owned();
    add_rules(&title, root);
    if let Some(Value::Object(definitions)) = root.get_mut("definitions") {
        for (name, definition) in definitions {
            if let Value::Object(definition) = definition {
                add_rules(name, definition);
            }
        }
    }
}

/// The YAML reader takes any scalar as text, and a key without a value as an empty list or map.
fn widen(schema: &mut Schema) {
    if schema.get("const").is_some() || schema.get("enum").is_some() {
        return;
    }
    let needs_keys = schema.get("required").is_some() || schema.get("minItems").is_some();
    let Some(types) = schema.get_mut("type") else {
        return;
    };

    if *types == "string" || *types == json!(["string", "null"]) {
        *types = json!(["string", "number", "boolean", "null"]);
    } else if (*types == "array" || *types == "object") && !needs_keys {
        *types = json!([types, "null"]);
    }
}

/// Adds what the `validate` function of the type with this name checks.
fn add_rules(name: &str, schema: &mut Map<String, Value>) {
    let rules = match name {
        "Record" => record(),
        "Upstream" => upstream(),
        "Test" => test(),
        "EditSpec" => edit(),
        "Manifest" => vec![each(&["format"], &json!({"minimum": 1, "maximum": FORMAT}))],
        "Source" => source(),
        "Layer" => layer(),
        "BuildStep" => build_step(),
        "Status" | "Policy" => return allow_any_case(schema),
        "Host" => return allow_old_key(schema),
        _ => return,
    };
    schema.insert("allOf".to_owned(), rules.into());
}

fn record() -> Vec<Value> {
    vec![
        json!({"allOf": [has_text("title"), has_text("rationale")]}),
        each(&["untested", "retired"], &json!({"pattern": r"\S"})),
        each(&["reverts"], &hashes()),
        json!({"oneOf": [has_items("tests"), has("untested")]}),
    ]
}

fn upstream() -> Vec<Value> {
    let needs = |statuses: &[&str], detail: Value| {
        let status = json!({"pattern": any_case(statuses)});
        json!({"if": each(&["status"], &status), "then": detail})
    };
    vec![
        needs(&["local", "rejected"], has_text("reason")),
        needs(&["submitted"], has_text("url")),
        needs(
            &["merged", "backport"],
            json!({"anyOf": [has_text("url"), has_text("commit")]}),
        ),
        each(&["commit"], &hash()),
    ]
}

fn test() -> Vec<Value> {
    const KINDS: [&str; 5] = ["absent", "present", "cc", "run", "runner"];

    let repeats_absent = json!({"allOf": [has("absent"), each(&["count"], &json!({"const": 0}))]});
    vec![
        json!({"oneOf": (KINDS.map(has).into_iter().chain([has_items("suite")]).collect::<Vec<_>>())}),
        each(&KINDS, &json!({"pattern": r"\S"})),
        implies(has_items("in"), one_of(&["absent", "present"])),
        implies(
            has("count"),
            json!({"anyOf": [has("present"), repeats_absent]}),
        ),
        implies(
            json!({"anyOf": (["sources", "flags", "cases"].map(has_items))}),
            has("cc"),
        ),
        implies(
            has("fails-with"),
            json!({"not": one_of(&["absent", "present"])}),
        ),
        implies(has_items("args"), has("runner")),
        timeout(),
    ]
}

fn edit() -> Vec<Value> {
    const WITHOUT_OPTIONS: [&str; 3] = ["diff", "copy", "include"];
    const ADDITIONS: [&str; 3] = ["insert-before", "insert-after", "append-comment"];
    const REPLACEMENTS: [&str; 3] = ["replace", "replace-comment", "reword-comment"];

    let operations = [
        &WITHOUT_OPTIONS[..],
        &ADDITIONS,
        &REPLACEMENTS,
        &["delete-function"],
    ];
    let has_option = json!({"anyOf": (["with", "within", "count"].map(has))});
    vec![
        json!({"type": "object"}),
        one_of(&operations.concat()),
        each(&["include", "delete-function"], &json!({"pattern": r"\S"})),
        each(
            &[ADDITIONS, REPLACEMENTS].concat(),
            &json!({"pattern": r"\S"}),
        ),
        one_of(&["file", "diff"]),
        implies(one_of(&WITHOUT_OPTIONS), json!({"not": has_option})),
        implies(one_of(&ADDITIONS), has_text("with")),
        implies(one_of(&REPLACEMENTS), has("with")),
        each(&["count"], &json!({"minimum": 1})),
    ]
}

fn source() -> Vec<Value> {
    const SUMS_AND_VERSIONS: [&str; 4] = ["sha256", "checksum-from", "version", "version-from"];

    let has_rev = json!({"anyOf": [has("rev"), has("rev-from")]});
    let sum = json!({"not": {"type": "boolean"}, "pattern": "^[0-9a-fA-F]{64}$"});
    vec![
        one_of(&["git", "archive", "archive-from", "path"]),
        json!({"if": has("git"), "then": one_of(&["rev", "rev-from"]), "else": {"not": has_rev}}),
        implies(has("archive"), any_of(&SUMS_AND_VERSIONS)),
        implies(
            any_of(&["sha256", "checksum-from", "repository"]),
            any_of(&["archive", "archive-from"]),
        ),
        json!({"not": {"allOf": [has("version"), has("version-from")]}}),
        json!({"not": {"allOf": [has("sha256"), has("checksum-from")]}}),
        each(&["sha256"], &sum),
        implies(has("eol"), has("git")),
        json!({"anyOf": [has("git"), each(&["submodules"], &json!({"not": {"const": true}}))]}),
        each(&["git", "rev", "branch", "archive"], &argument()),
    ]
}

fn layer() -> Vec<Value> {
    let name = json!({
        "pattern": "^[0-9A-Za-z][-_.+0-9A-Za-z]*$",
        "minimum": 0,
        "not": {"const": "source"},
    });
    vec![
        json!({"allOf": (["name", "git", "rev"].map(has))}),
        each(&["name"], &name),
        each(&["git", "rev", "base", "branch"], &argument()),
        each(&["reverts"], &hashes()),
    ]
}

fn build_step() -> Vec<Value> {
    // `cmake:` without a value stands for its defaults.
    let kinds = [
        has("run"),
        json!({"required": ["cmake"]}),
        has("cc"),
        has("symbols"),
    ];
    vec![json!({"type": "object", "oneOf": kinds}), timeout()]
}

/// Keeps the words, which editors offer, and accepts them in any letter case too.
fn allow_any_case(schema: &mut Map<String, Value>) {
    let mut choices = Vec::new();
    let mut words = Vec::new();
    if let Some(Value::Array(described)) = schema.shift_remove("oneOf") {
        words.extend(described.iter().map(|choice| choice["const"].clone()));
        choices = described;
    } else if let Some(Value::Array(plain)) = schema.shift_remove("enum") {
        choices.push(json!({"enum": plain}));
        words = plain;
    }

    let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
    choices.push(json!({"type": "string", "pattern": any_case(&words)}));
    schema.insert("anyOf".to_owned(), choices.into());
}

fn allow_old_key(host: &mut Map<String, Value>) {
    host["properties"]["references"] = host["properties"]["clones"].clone();
}

/// A pattern for one of these words. The patterns of a schema have no flag for letter case.
fn any_case(words: &[&str]) -> String {
    let either = |letter: char| format!("[{letter}{}]", letter.to_ascii_uppercase());
    let words = words.iter().map(|word| word.chars().map(either).join(""));
    format!(r"^\s*({})\s*$", words.format("|"))
}

/// The key is given, and has a value.
fn has(key: &str) -> Value {
    json!({"required": [key], "properties": {key: {"not": {"type": "null"}}}})
}

fn has_text(key: &str) -> Value {
    json!({"required": [key], "properties": {key: {"not": {"type": "null"}, "pattern": r"\S"}}})
}

fn has_items(key: &str) -> Value {
    json!({"required": [key], "properties": {key: {"not": {"type": "null"}, "minItems": 1}}})
}

/// Exactly one of the keys is given.
fn one_of(keys: &[&str]) -> Value {
    json!({"oneOf": keys.iter().map(|key| has(key)).collect_vec()})
}

fn any_of(keys: &[&str]) -> Value {
    json!({"anyOf": keys.iter().map(|key| has(key)).collect_vec()})
}

fn implies(condition: Value, consequence: Value) -> Value {
    Map::from_iter([
        ("if".to_owned(), condition),
        ("then".to_owned(), consequence),
    ])
    .into()
}

/// Each of these keys that is given obeys the rule.
fn each(keys: &[&str], rule: &Value) -> Value {
    let rules = keys.iter().map(|key| ((*key).to_owned(), rule.clone()));
    json!({"properties": Map::from_iter(rules)})
}

fn timeout() -> Value {
    each(
        &["timeout"],
        &json!({"exclusiveMinimum": 0, "exclusiveMaximum": 1_000_000_000}),
    )
}

/// A commit's hash. One of digits alone is a number to YAML.
fn hash() -> Value {
    json!({"not": {"type": "boolean"}, "pattern": "^[0-9a-fA-F]{7,40}$"})
}

fn hashes() -> Value {
    json!({"allOf": [hash()], "items": hash()})
}

/// A revision or a location, which goes to another program and must not look like an option.
fn argument() -> Value {
    json!({"pattern": "^[^-]", "minimum": 0})
}
