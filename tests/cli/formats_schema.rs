//! The schemas accept what the program accepts: each value of a sound file is replaced in turn.

use serde_json::{Value, json};

use crate::support::*;

/// Refusals that take a parser, another file or another key's value, which a schema cannot know.
const BEYOND_A_SCHEMA: &[&str] = &[
    "does not exist",
    "there is no layer named",
    "there is no fix",
    "is not a commit's hash",
    "too few folders",
    "the reference",
    "cannot name a feature",
    "matches even an empty output",
];

/// The document with one value replaced, one key removed, or one key added.
fn variants(value: &Value, keys: &[&str]) -> Vec<Value> {
    let mut all = vec![
        json!(3),
        json!(true),
        json!(" "),
        json!("A"),
        json!([]),
        json!({}),
        json!(null),
    ];
    match value {
        Value::Object(map) => {
            for (key, inner) in map {
                let mut changed = map.clone();
                for variant in variants(inner, keys) {
                    changed[key] = variant;
                    all.push(changed.clone().into());
                }
                changed.remove(key);
                all.push(changed.into());
            }
            for key in keys.iter().filter(|key| !map.contains_key(**key)) {
                let mut changed = map.clone();
                changed.insert((*key).to_owned(), json!("a"));
                all.push(changed.into());
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                for variant in variants(item, keys) {
                    let mut changed = items.clone();
                    changed[index] = variant;
                    all.push(changed.into());
                }
            }
        }
        Value::String(text) => all.push(text.to_uppercase().into()),
        _ => all.push(json!(0)),
    }
    all
}

#[track_caller]
fn assert_agree(s: &Sandbox, schema: &str, file: &str, sound: &str, keys: &[&str]) {
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    let text = s.sh(&format!("fixstack schema {schema}"));
    compiler
        .add_resource("urn:schema", serde_json::from_str(&text).unwrap())
        .unwrap();
    let index = compiler.compile("urn:schema", &mut schemas).unwrap();

    let sound: Value = serde_yaml::from_str(sound).unwrap();
    s.write(file, sound.to_string());
    s.ok("list");
    schemas.validate(&sound, index).unwrap();

    let mut disagreements = Vec::new();
    for variant in variants(&sound, keys) {
        // An editor sees null for a key that has no value.
        let yaml = serde_yaml::to_string(&variant).unwrap();
        s.write(file, yaml.replace("null\n", "\n"));
        let run = s.run("list");

        let message = run.json["errors"][0]["message"]
            .as_str()
            .unwrap_or_default();
        let is_excused = BEYOND_A_SCHEMA.iter().any(|cause| message.contains(cause));
        let is_valid = schemas.validate(&variant, index).is_ok();
        if is_valid != (run.code == 0) && !is_excused {
            disagreements.push(format!("{variant}\n  {message}"));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn the_schema_of_a_record_agrees_with_the_program() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.write("t.c", "");
    s.write("p", "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n");

    for record in [
        "{title: t, rationale: r, patch: p, strip: 1, untested: u, links: [l], reverts: [0123abc],
          rejected: [{option: o, why: w}], upstream: {status: local, reason: r}}",
        "{title: t, rationale: r, upstream: {status: merged, commit: 0123abc},
          patch: [{file: a, replace: x, with: y, count: 1}, {diff: p}],
          tests: [{name: n, cc: t.c, timeout: 1, cases: [{env: {A: b}, stdout: o, exit: 1}]},
                  {name: m, present: x, in: [a], count: 1}]}",
    ] {
        let keys = ["untested", "run", "args", "with", "file"];
        assert_agree(&s, "record", "fixes/0001-f.yaml", record, &keys);
    }
}

#[test]
fn the_schemas_of_the_manifest_and_the_host_file_agree_with_the_program() {
    let s = Sandbox::new(&[("a", "1\n")]);
    let keys = ["run", "path", "rev"];

    let host = "{references: [../up], runners: {r: c}, build: [{run: make}]}";
    assert_agree(&s, "host", "fixstack.local.yaml", host, &keys);

    s.sh("rm fixstack.local.yaml");
    let manifest = "{format: 1, name: n, source: {git: ../up, rev: main, submodules: true},
        layers: [{name: l, git: ../up, rev: main}], upstreams: {source: {policy: hold}},
        build: [{cmake: {defines: {A: b}}}, {cc: {files: [a], defines: [A]}}], features: [[a]]}";
    assert_agree(&s, "manifest", "fixstack.yaml", manifest, &keys);
}
