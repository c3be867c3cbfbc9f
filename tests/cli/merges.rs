//! Merges in a bump: where they must stop as git does, and what they follow.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

fn first(argument: &str) -> String {
    format!("void first() {{\n  step0({argument});\n\n  step1();\n}}\n\n")
}

fn second(argument: &str) -> String {
    format!("void second() {{\n  b0();\n  step0({argument});\n  step1();\n}}\n\n")
}

const LAST: &str = "void last() {\n}\n";

#[test]
fn a_function_that_both_sides_add_is_not_kept_twice() {
    let old = first("") + LAST;
    let s = Sandbox::new(&[("a.c", &old)]);
    s.diff_fix(1, "a.c", &old, &(first("") + &second("") + LAST), UNTESTED);

    s.commit(
        "Take it",
        &[("a.c", &(first("ctx") + &second("ctx") + LAST))],
    );
    assert_eq!(
        s.exits(1, "bump main --dry-run").each("outcome"),
        "conflict"
    );

    // Here git is clean, and has it twice.
    s.commit("Move it", &[("a.c", &(second("ctx") + &old))]);
    let bump = s.exits(1, "bump main --dry-run");
    assert_eq!(bump.each("outcome"), "review");
    bump.says("upstream has added `second` too, so a.c has it twice");
}

/// A text of few different lines, which can be paired in many ways.
fn text(lines: &[u8]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// A base and two versions of it, each with one or two runs of lines replaced.
fn any_versions() -> impl Strategy<Value = [String; 3]> {
    let line = || 0..7_u8;
    let splices = || vec((0..30_usize, 0..3_usize, vec(line(), 0..5)), 1..3);

    (vec(line(), 24), splices(), splices()).prop_map(|(base, ours, theirs)| {
        let [ours, theirs] = [ours, theirs].map(|splices| {
            let mut lines = base.clone();
            for (at, removed, added) in splices {
                let start = at % lines.len();
                lines.splice(start..lines.len().min(start + removed), added);
            }
            text(&lines)
        });
        [text(&base), ours, theirs]
    })
}

#[test]
fn a_merge_is_clean_just_where_gits_is_and_gives_the_same_text() {
    const FILES: usize = 600;

    let mut runner = TestRunner::deterministic();
    let mut versions = || any_versions().new_tree(&mut runner).unwrap().current();
    let files: Vec<[String; 3]> = (0..FILES).map(|_| versions()).collect();
    let s = Sandbox::new(&[]);
    let commit = |version: usize| {
        for (name, versions) in files.iter().enumerate() {
            s.write(&format!("../up/{name}"), &versions[version]);
        }
        s.commit("Change", &[])
    };
    let base = commit(0);
    s.sh("git -C ../up checkout -q -b fork");
    let fork = commit(1);
    s.sh("git -C ../up checkout -q main");
    commit(2);
    let layer = format!("{{name: fork, git: ../up, rev: '{fork}'}}");
    let source = format!("{{git: ../up, rev: '{base}'}}");
    s.write(
        "fixstack.yaml",
        format!("format: 1\nname: t\nsource: {source}\nlayers: [{layer}]\n"),
    );

    s.exits(1, "bump main");
    s.sh("git -C ../up merge -q fork || true");

    let mut conflicts = 0;
    for (name, versions) in files.iter().enumerate() {
        let ours = s.tree(&name.to_string());
        let gits = s.read(&format!("../up/{name}"));
        if gits.contains("<<<<<<<") {
            assert!(ours.contains("<<<<<<<"), "{versions:?}");
            conflicts += 1;
        } else {
            assert_eq!(ours, gits, "{versions:?}");
        }
    }
    assert!(
        (100..FILES - 100).contains(&conflicts),
        "{conflicts} conflicts"
    );
}

/// A project whose upstream has two files in `src`, and one beside it.
fn with_folder() -> Sandbox {
    let other = lines(&[]).replace('\n', " b\n");
    Sandbox::new(&[("src/a", &lines(&[])), ("src/b", &other), ("top", "top\n")])
}

fn change_upstream(s: &Sandbox, script: &str) {
    s.sh(&format!("cd ../up; {script}"));
    s.commit("Change", &[]);
}

/// Makes a fix of what the script does in the tree.
fn capture(s: &Sandbox, script: &str) {
    s.ok("new Fix");
    s.sh(&format!("cd .fixstack/tree; {script}"));
    s.ok("capture");
}

#[test]
fn new_files_follow_their_renamed_folder() {
    let s = with_folder();
    capture(
        &s,
        "echo new > src/new; mkdir src/deep; echo deep > src/deep/new",
    );
    capture(&s, "echo more >> src/new");
    s.write("patches/copied", "copied\n");
    s.copy_fix(3, "src/copied", "patches/copied", UNTESTED);
    s.ok("apply");
    change_upstream(&s, "mkdir lib; git mv src lib/core");

    assert_eq!(s.ok("forecast").each("outcome"), "moved moved moved");
    assert_eq!(s.ok("bump main").each("outcome"), "moved moved moved");

    let names = ["a", "b", "copied", "deep/new", "new"];
    assert_eq!(s.files(".fixstack/tree/lib/core"), names);
    assert!(!s.path(".fixstack/tree/src").exists());
    assert_eq!(s.tree("lib/core/new"), "new\nmore\n");
    s.sh("rm -r .fixstack; fixstack apply --locked");
}

#[test]
fn upstreams_new_file_follows_a_folder_that_a_fix_renames() {
    let s = with_folder();
    capture(&s, "mv src lib");
    change_upstream(&s, "echo new > src/new");

    s.ok("bump main");

    assert_eq!(
        s.files(".fixstack/tree"),
        ["lib/a", "lib/b", "lib/new", "top"]
    );
}

#[test]
fn a_folder_that_stays_or_is_deleted_keeps_the_new_file() {
    for script in ["mkdir lib; git mv src/a lib", "git rm -qr src"] {
        let s = with_folder();
        capture(&s, "echo new > src/new");
        change_upstream(&s, script);

        assert_eq!(s.ok("bump main").each("outcome"), "clean");
        assert_eq!(s.tree("src/new"), "new\n");
    }
}

#[test]
fn sides_that_disagree_about_a_path_stop_as_in_git() {
    let cases = [
        (
            "echo new > src/new",
            "mkdir x y; git mv src/a x; git mv src/b y",
            "split",
        ),
        (
            "mv src/a src/ours",
            "git mv src/a src/theirs",
            "one side renamed it",
        ),
        (
            "mv src/a src/ours",
            "git rm -q src/a",
            "one side renamed it",
        ),
        ("rm src/a", "git mv src/a src/theirs", "one side renamed it"),
    ];
    for (ours, theirs, explanation) in cases {
        let s = with_folder();
        capture(&s, ours);
        change_upstream(&s, theirs);

        s.exits(1, "bump main").says(explanation);
        s.ok("bump --accept 1");
    }
}

#[test]
fn the_same_rename_on_both_sides_is_no_conflict() {
    let s = with_folder();
    capture(&s, "mv src/a src/c; echo more >> src/c");
    change_upstream(&s, "git mv src/a src/c");

    s.ok("bump main");

    assert_eq!(s.tree("src/c"), lines(&[]) + "more\n");
}

#[test]
fn a_change_of_line_ends_is_followed() {
    let crlf = |text: String| text.replace('\n', "\r\n");
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "mine", UNTESTED);

    s.commit("Use CRLF", &[("a", &crlf(lines(&[(25, "up")])))]);
    s.ok("bump main");
    assert_eq!(s.tree("a"), crlf(lines(&[(5, "mine"), (25, "up")])));

    s.commit("Use LF", &[("a", &lines(&[(5, "theirs")]))]);
    s.exits(1, "bump main").says("1 hunk in conflict");
    assert_contains(&s.tree("a"), "4\n<<<<<<< upstream\ntheirs\n=======\nmine\n");
}

#[test]
fn a_file_is_followed_through_a_rename_that_converts_its_line_ends() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.sh("git -C ../up rm -q a");
    s.commit("Rename", &[("b", &lines(&[]).replace('\n', "\r\n"))]);

    s.ok("bump main");

    assert_eq!(s.tree("b"), lines(&[(5, "mine")]).replace('\n', "\r\n"));
}
