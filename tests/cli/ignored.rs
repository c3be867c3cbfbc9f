//! What git would ignore is never captured unasked. Git itself says what that is.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

const FOLDERS: [&str; 6] = ["", "src/", "src/gen/", "conf.d/", "mod/", "mod/src/"];
const NAMES: [&str; 9] = [
    "a.c", "A.C", "a.c~", ".env", "p.json", "x y", "{a,b}", "#x", "gen.o",
];

#[rustfmt::skip]
const PATTERNS: [&str; 29] = [
    "*", "*/", "s*/", "src", "/src/", "src/*", "src/**", "**/gen", "gen/", "mod/", "mod/**/a.c",
    "*.c", "/a.c", "?.c", "[a-c].*", "[!a]*", "[[:upper:]]*", "*.json", "p.json  ", ".env", "*~",
    "*.d", "x\\ y", "{a,b}", "\\#x", "#x", "*.o", "/**/p.*", "[a",
];

/// The text of an ignore file.
fn any_rules() -> impl Strategy<Value = String> {
    let line = (select(&["", "", "!"][..]), select(&PATTERNS[..]));
    let lines = vec(
        line.prop_map(|(sign, pattern)| format!("{sign}{pattern}")),
        0..4,
    );
    let marks = (select(&["", "\u{feff}"][..]), select(&["\n", "\r\n"][..]));
    (lines, marks).prop_map(|(lines, (start, end))| format!("{start}{}{end}", lines.join(end)))
}

/// The files that the only patch adds or changes.
fn captured(s: &Sandbox) -> String {
    s.sh("sed -n 's,^+++ b/,,p' patches/*.patch | xargs")
}

#[test]
fn the_new_files_are_those_that_git_lists() {
    let s = Sandbox::new(&[("tracked", "1\n")]);
    s.ok("apply");
    for (folder, name) in FOLDERS.iter().cartesian_product(NAMES) {
        s.edit(&format!("{folder}{name}"), "new\n");
    }
    let usual = s.read(".fixstack/.git/info/exclude");
    let mut runner = TestRunner::deterministic();
    let mut different_answers = BTreeSet::new();

    for round in 0..100 {
        let rules = vec(any_rules(), 5).new_tree(&mut runner).unwrap().current();
        s.edit(".gitignore", &rules[0]);
        s.edit("src/.gitignore", &rules[1]);
        s.edit("mod/src/.gitignore", &rules[2]);
        s.write(
            ".fixstack/.git/info/exclude",
            format!("{usual}{}", rules[3]),
        );
        s.write("../config/git/ignore", &rules[4]);
        let ignores_case = round % 4 == 0;
        let settings = format!("[core]\nignoreCase = {ignores_case}\n");
        s.write("../settings", settings);

        let user = "export XDG_CONFIG_HOME=$PWD/../config GIT_CONFIG_GLOBAL=$PWD/../settings";
        let by_git = s.sh(&format!(
            "{user}; cd .fixstack/tree; git ls-files --others --exclude-standard"
        ));
        let status = s.sh(&format!("{user}; fixstack --json status"));
        let status: serde_json::Value = serde_json::from_str(&status).unwrap();
        let ours = items(&status["status"]["new_files"]).iter();

        let ours = ours.map(|path| path.as_str().unwrap()).join("\n");
        assert_eq!(ours, by_git, "{rules:?}, ignoring case: {ignores_case}");
        different_answers.insert(by_git);
    }
    assert!(different_answers.len() > 50);
}

#[test]
fn an_exception_of_the_host_does_not_outrank_the_user_s_rule() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.write("../ignore", ".env\n");
    s.write(".gitignore", "/.fixstack\n!.env\n");
    s.sh("git init -q; git config -f ../settings core.excludesFile $PWD/../ignore");
    s.ok("new One");
    s.edit(".env", "secret\n");
    s.edit("b", "new\n");

    s.sh("GIT_CONFIG_GLOBAL=$PWD/../settings fixstack capture");

    assert_eq!(captured(&s), "b");
}

#[test]
fn a_resumed_bump_takes_no_ignored_file() {
    let rules = (".gitignore", "mod/\n*.json\n!package.json\n");
    let s = Sandbox::new(&[rules, ("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.ok("apply");
    s.commit("Clash", &[("a", &lines(&[(5, "theirs")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(5, "both")]));
    s.edit("mod/package.json", "secret\n");
    s.edit("package.json", "new\n");

    s.ok("bump --accept 1");

    assert_eq!(captured(&s), "a package.json");
}

/// An overlay with new files. Upstream ignores `*.key`, and the host `.env`.
fn with_new_copies(prepare: &str) -> Sandbox {
    let s = Sandbox::new(&[("lib/.gitignore", "*.key\n")]);
    s.append("fixstack.yaml", "overlays: [{dir: copies, prefix: lib}]\n");
    s.write(".gitignore", "/.fixstack\n.env\n");
    s.sh(&format!("git init -q; {prepare}"));
    for name in ["new.c", "d/.env", "d/my.key", "staged.key", "__pycache__/x"] {
        s.write(&format!("copies/{name}"), "new\n");
    }
    s.sh("git add copies/staged.key");
    s
}

#[test]
fn a_capture_from_an_overlay_takes_an_ignored_file_only_by_name() {
    let s = with_new_copies("fixstack render");

    s.ok("capture --from-overlay")
        .says("git ignores them: copies/__pycache__/x, copies/d/.env, copies/d/my.key");
    assert_eq!(captured(&s), "lib/new.c lib/staged.key");

    s.exits(2, "capture 1 --from-overlay --add lib/none")
        .says("no overlay has");
    s.ok("capture 1 --from-overlay --add lib/d/my.key");
    assert_eq!(captured(&s), "lib/d/my.key lib/new.c lib/staged.key");
    assert_eq!(s.read("copies/d/.env"), "new\n");
}

#[test]
fn an_import_of_an_overlay_leaves_ignored_files_out() {
    let s = with_new_copies("true");

    s.ok("import overlay")
        .says("git ignores them: __pycache__/x, d/.env, d/my.key");

    s.ok("apply");
    let files = s.files(".fixstack/tree/lib");
    assert_eq!(files, [".gitignore", "new.c", "staged.key"]);
    assert_eq!(s.read("copies/d/.env"), "new\n");
}

#[test]
fn the_rules_above_a_subdir_count() {
    let rules = "/sub/.env\n*.txt\n";
    let s = Sandbox::new(&[(".gitignore", rules), ("sub/.gitignore", "!b.txt\n")]);
    s.replace("fixstack.yaml", "git: ../up", "subdir: sub\n  git: ../up");
    s.sh("fixstack apply; fixstack new One");
    for file in [".env", "a.txt", "b.txt", "in/.env"] {
        s.edit(file, "new\n");
    }

    s.ok("capture");

    assert_eq!(captured(&s), "b.txt in/.env");
}

#[test]
fn the_rules_of_a_later_fix_count_while_an_earlier_one_is_edited() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.sh(
        "fixstack apply; fixstack new Ignore; echo .env > .fixstack/tree/.gitignore
        fixstack capture; echo secret > .fixstack/tree/.env; fixstack edit 1",
    );
    s.edit("b", "new\n");

    s.ok("capture");

    assert_eq!(captured(&s), ".gitignore a b");
}
