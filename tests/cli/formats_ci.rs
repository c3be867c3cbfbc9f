//! What a CI service reads: JUnit XML, and the log in which GitHub looks for commands.

use serde_json::json;

use crate::support::*;

/// A project whose one test has this name, and fails after it has printed these bytes.
fn failing_with(name: &str, output: &[u8]) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.write("output", output);
    let test = json!({"name": name, "run": "cat \"$FIXSTACK_ROOT/output\"; exit 1"});
    s.line_fix(1, "a", 5, "##[error]five", &tested(&test.to_string()));
    s
}

#[test]
fn junit_is_well_formed_whatever_a_test_prints() {
    let output = [
        "]]><&\"'\u{fffe}\u{ffff}\ta\x1b[31mb\x1b[0m\0\x0b".as_bytes(),
        b"\xff",
    ]
    .concat();
    let s = failing_with("<a> & \"é\"", &output);
    s.replace("fixes/0001-f.yaml", "Fix 1", r#""T \uFFFF<""#);

    s.exits(1, "verify --junit j.xml");

    let xml = s.read("j.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let first = |tag: &str| {
        document
            .descendants()
            .find(|node| node.has_tag_name(tag))
            .unwrap()
    };
    assert_eq!(first("property").attribute("value"), Some("T \u{fffd}<"));
    let failure = first("failure");
    assert_eq!(
        failure.parent().unwrap().attribute("name"),
        Some("<a> & \"é\"")
    );
    assert_eq!(
        failure.text(),
        Some("]]><&\"'\u{fffd}\u{fffd}    ab\u{fffd}")
    );
}

/// The lines that GitHub's runner obeys.
fn commands(log: &str) -> Vec<&str> {
    let is_command = |line: &&str| line.trim_start().starts_with("::") || line.contains("##[");
    log.split(['\n', '\r']).filter(is_command).collect()
}

#[test]
fn only_our_own_annotations_are_workflow_commands() {
    let output = "::notice::one\n \u{a0}::add-mask::two\nx ##[error]three\r::debug::four\n";
    let s = failing_with("t\n::notice::name", output.as_bytes());
    let log = |command: &str| s.sh(&format!("{command} 2>&1 || true"));

    for command in [
        "fixstack --annotate verify",
        "fixstack --annotate --json verify",
    ] {
        let log = log(command);
        let [annotation] = commands(&log)[..] else {
            panic!("{log}");
        };
        assert!(
            annotation.starts_with("::error file=fixes/0001-f.yaml,"),
            "{log}"
        );
        assert_contains(&log, "\\::notice::one\n");
    }
    assert_eq!(
        commands(&log("GITHUB_ACTIONS=true fixstack verify")),
        [""; 0]
    );
    assert_eq!(commands(&log("fixstack --annotate show 1")), [""; 0]);

    // A document may be on its way to a file, and JSON keeps its values.
    assert_contains(
        &log("GITHUB_ACTIONS=true fixstack show 1"),
        "+##[error]five",
    );
    assert_contains(&s.run("verify").json.to_string(), "x ##[error]three");
}

#[test]
fn a_failed_build_has_its_output_in_junit_and_annotates_no_file_of_the_host() {
    let s = Sandbox::new(&[("CMakeLists.txt", "1\n")]);
    s.write("CMakeLists.txt", "the host's\n");

    let log = s.sh("fixstack verify --annotate --junit j.xml \
        --build 'echo CMakeLists.txt:1:1: error: boom; exit 1' 2>&1 || true");

    assert_eq!(
        commands(&log)[0],
        "::error::CMakeLists.txt:1 in the patched tree: boom%0Athis line belongs to upstream"
    );
    let xml = s.read("j.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let mut nodes = document.descendants();
    let failure = nodes.find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.text(), Some("CMakeLists.txt:1:1: error: boom"));
}
