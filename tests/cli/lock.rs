//! The lock confirms a tree and decides none, and git can merge it where the fixes fit together.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

const FEATURES: [&str; 4] = ["", "gpu", "trace", "gpu,trace"];
const CONDITIONS: [&str; 4] = ["[]", "[gpu]", "[trace]", "['!gpu']"];

/// Patches of which some are refused after others, and some gave other text by older rules.
const PATCHES: [&str; 8] = [
    "[{file: g.c, replace: '{ go(); }', with: 'go();'}]",
    "[{file: g.c, insert-before: 'go();', with: 'log();'}]",
    "[{file: g.c, replace: 'size = $n', with: 'size = 8'}]",
    "[{file: x.c, insert-before: 'int rows', with: 'int added(int n) { return n; }'}]",
    "[{file: x.c, within: cols, replace: 'n / 8', with: 'n / TILE'}]",
    "cols.patch",
    "[{file: new.txt, copy: dos.txt}]",
    "bat.patch",
];

fn alike(name: &str) -> String {
    format!("int {name}(int n) {{\n  a();\n  b();\n  c();\n  t = n / 8;\n  d();\n}}\n")
}

fn project_with(fixes: &[(usize, usize)]) -> Sandbox {
    let s = Sandbox::new(&[
        (".gitattributes", "*.bat eol=crlf\n"),
        ("r.bat", "1\n"),
        (
            "g.c",
            "int size = 2 * k;\nvoid f() {\n  if (a) {\n    go();\n  }\n}\n",
        ),
        ("x.c", &(alike("rows") + &alike("cols"))),
    ]);
    let hunk = "@@ -11,3 +11,3 @@ int cols(int n) {\n   c();\n-  t = n / 8;\n+  t = 0;\n   d();\n";
    s.write("cols.patch", format!("--- a/x.c\n+++ b/x.c\n{hunk}"));
    s.write(
        "bat.patch",
        "--- a/r.bat\n+++ b/r.bat\n@@ -1 +1 @@\n-1\n+2\n",
    );
    s.write("dos.txt", "a\r\n");
    s.append("fixstack.yaml", "features: [[], [gpu], [trace]]\n");

    for (id, (patch, when)) in (1..).zip(fixes) {
        let [patch, when] = [PATCHES[*patch], CONDITIONS[*when]];
        s.record(id, &format!("when: {when}\npatch: {patch}\n{UNTESTED}"));
    }
    s
}

/// The tree's digest, or null if the stack is refused, and what became of each fix.
fn outcome(s: &Sandbox, features: &str) -> (serde_json::Value, String) {
    let run = s.run(&format!("apply --features '{features}'"));
    (run.json["tree"]["digest"].clone(), run.each("outcome"))
}

#[test]
fn every_combination_gives_the_same_tree_with_and_without_the_lock_and_the_caches() {
    let mut runner = TestRunner::deterministic();
    let stacks = vec((0..PATCHES.len(), 0..CONDITIONS.len()), 2..5);
    let [mut applied, mut refused] = [0, 0];

    let sampled = (0..20).map(|_| stacks.new_tree(&mut runner).unwrap().current());
    let known_traps = [vec![(0, 1), (1, 2)], vec![(4, 1), (5, 2)]];
    for fixes in sampled.chain(known_traps) {
        let locked = project_with(&fixes);
        let bare = locked.copy();
        // Each combination has had its chance to leave something behind.
        for features in FEATURES {
            outcome(&locked, features);
        }

        for features in FEATURES {
            bare.sh("rm -rf .fixstack fixstack.lock ../cache");
            let expected = outcome(&bare, features);
            assert_eq!(outcome(&locked, features), expected, "{fixes:?} {features}");
            *if expected.0.is_null() {
                &mut refused
            } else {
                &mut applied
            } += 1;
        }
    }
    assert!(applied >= 20 && refused >= 10, "{applied} {refused}");
}

#[test]
fn a_tree_that_is_not_the_locked_one_is_named_and_relocked() {
    let s = project_with(&[(2, 0)]);
    s.ok("render");
    let lock = s.read("fixstack.lock");
    s.replace("fixstack.lock", "..100644:", "..100755:");

    s.exits(1, "check").says("not known to fit together in g.c");
    s.exits(1, "apply --locked");

    s.ok("apply");
    assert_eq!(s.read("fixstack.lock"), lock);
}

#[test]
fn a_copy_that_an_editor_has_converted_is_refused_and_one_that_is_captured_is_taken() {
    let s = project_with(&[(6, 0)]);
    s.write("dos.txt", "a\n");
    s.ok("apply");

    s.write("dos.txt", "a\r\n");
    s.exits(1, "apply").says("has had its line ends converted");

    s.write("dos.txt", "a\n");
    s.ok("edit 1");
    s.edit("new.txt", "a\r\n");
    s.sh("fixstack capture; fixstack check; rm -r .fixstack; fixstack apply --locked");
    assert_eq!(s.tree("new.txt"), "a\r\n");
}

/// A host with an overlay, a layer that changes `c` and `d`, and recorded results. Fixes 1 and 2
/// change `a` and `b`, and both change `shared`.
fn host() -> Sandbox {
    let text = lines(&[]);
    let files = ["a", "b", "c", "d", "shared"].map(|name| (name, &*text));
    let s = Sandbox::new(&files);
    s.sh("git -C ../up checkout -q -b fork");
    let forked = lines(&[(30, "fork")]);
    let fork = s.commit("Fork", &[("c", &forked), ("d", &forked)]);
    s.sh("git -C ../up checkout -q main");
    s.append(
        "fixstack.yaml",
        &format!("overlays: [{{dir: copies}}]\nlayers: [{{name: f, git: ../up, rev: '{fork}'}}]\n"),
    );
    s.write(".gitignore", ".fixstack\n");

    for (id, file, line) in [(1, "a", 5), (2, "b", 25)] {
        let rest = "tests: [{name: t, present: fix}]\nupstream: {status: candidate, to: source}\n";
        s.record(id, &format!("patch: []\n{rest}"));
        amend(
            &s,
            id,
            &format!("change {file} 5 fix; change shared {line} fix"),
        );
    }
    s.sh("fixstack verify --record; git init -q -b main; git add -A; git commit -qm Start");
    s
}

/// Amends a fix by a script that runs in the tree, in which `change FILE LINE TEXT` sets a line.
fn amend(s: &Sandbox, id: u32, script: &str) {
    s.sh(&format!(
        "change() {{ sed \"$2s/.*/$3/\" $1 > ../changed; cat ../changed > $1; }}
        fixstack apply; fixstack edit {id}; (cd .fixstack/tree; {script}); fixstack capture"
    ));
}

/// Amends fix 1 on the branch `one` and fix 2 on `two`, which is left checked out.
fn branches(start: &Sandbox, one: &str, two: &str) -> Sandbox {
    let s = start.copy();
    for (id, branch, script) in [(1, "one", one), (2, "two", two)] {
        s.sh(&format!("git checkout -q -b {branch} main"));
        amend(&s, id, script);
        s.sh("git add -A; git commit -qm Amend");
    }
    s
}

#[test]
fn branches_that_change_different_files_merge_with_git_alone() {
    let start = host();
    for (one, two) in [
        ("change a 15 x", "change b 15 x"),
        ("change shared 6 x", "change b 15 x"),
        ("change c 15 x", "change d 15 x"),
        ("echo x > new1", "echo x > new2"),
        ("change a 5 5", "change b 5 5"),
    ] {
        let s = branches(&start, one, two);

        s.sh("git merge -q --no-edit one; mv ../up ../away; fixstack check; mv ../away ../up");

        let merged = s.snapshot("");
        s.sh("fixstack apply --locked; fixstack render");
        assert_eq!(s.snapshot(""), merged, "{one}");
        s.sh("rm -r .fixstack fixstack.lock; fixstack render");
        assert_eq!(s.snapshot(""), merged, "{one}");
        assert_contains(&s.read("LOCAL_FIXES.md"), "not verified (stale)");
    }
}

#[test]
fn a_merge_of_changes_that_may_not_fit_fails_check_without_the_source() {
    let start = host();
    for (one, two, unfit) in [
        ("change shared 12 x", "change shared 18 x", "shared"),
        ("echo 1 > new", "echo 2 > new", "new"),
        (
            "echo x > new",
            "mkdir new; echo x > new/file",
            "new, new/file",
        ),
    ] {
        let amended = branches(&start, one, two);
        for side in ["ours", "theirs"] {
            let s = amended.copy();
            // Git itself stops at a copy that is a file on one side and a folder on the other.
            s.sh(&format!(
                "git merge -q --no-edit -X {side} one || true; rm -r ../up"
            ));

            s.exits(1, "check").says(&format!(
                "the fixes are not known to fit together in {unfit}\n"
            ));
        }
    }
}

#[test]
fn a_lock_with_one_branchs_pin_and_the_others_fix_fails_check() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.write(".gitignore", ".fixstack\n");
    s.sh("fixstack render; git init -q -b main; git add -A; git commit -qm Start");
    s.line_fix(1, "a", 5, "fix", UNTESTED);
    s.sh("git checkout -q -b topic; fixstack render; git add -A; git commit -qm Fix");
    s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
    s.sh("git checkout -q main; fixstack bump main; git commit -qam Bump");

    s.sh("git merge -q --no-edit -X ours topic; git checkout topic fixstack.lock");
    s.sh("(git show main^1:fixstack.lock; sed -n '/^fixes:/,$p' fixstack.lock) > ../lock");
    s.sh("mv ../lock fixstack.lock");

    s.exits(1, "check").says("not known to fit together in a");
    assert_eq!(s.exits(1, "render").each("outcome"), "conflict");
}

#[test]
fn a_patch_that_is_edited_after_a_clean_merge_is_only_relocked() {
    let s = branches(&host(), "change a 15 one", "change b 15 two");
    s.sh("git merge -q --no-edit one; fixstack apply");
    s.edit("d", "uncaptured\n");
    s.replace("patches/0001-f.patch", "+one", "+edited");

    s.ok("render");

    s.ok("check");
    assert_eq!(s.tree("d"), "uncaptured\n");
    assert_eq!(s.ok("log").json["log"][0]["description"], "render");
}

#[test]
fn a_layers_base_goes_into_the_manifest_once_it_is_not_the_merge_base() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up checkout -q -b fork");
    s.commit("First", &[("a", &lines(&[(5, "first")]))]);
    let both = lines(&[(5, "first"), (25, "second")]);
    s.commit("Second", &[("a", &both)]);
    s.append(
        "fixstack.yaml",
        "layers: [{name: k, git: ../up, rev: fork}]\n",
    );
    s.ok("apply");
    s.sh("cd ../up; git checkout -q main; git merge -q --no-ff --no-edit fork~");
    s.commit("Revert the first", &[("a", &lines(&[]))]);

    s.ok("bump main");

    assert_eq!(s.tree("a"), both);
    s.sh("rm -r .fixstack fixstack.lock; fixstack apply");
    assert_eq!(s.tree("a"), both);
}
