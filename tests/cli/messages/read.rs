//! `list`, `show` and `blame`.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

#[test]
fn list_has_a_row_for_each_fix() {
    let s = with_dependent_fix();
    s.ok("retire 2");

    assert_snapshot!(s.transcript("list"), @"
    $ fixstack list
      1  candidate  1 file   1 test   Fix 1
      2  retired    0 files  1 test   Fix 2
      3  candidate  1 file   0 tests  Fix 3
    [exit 0]
    ");
}

#[test]
fn list_shows_recorded_results_without_the_source() {
    let s = with_dependent_fix();
    s.replace("fixes/0002-f.yaml", "present: two", "present: three");
    s.replace(
        "fixes/0001-f.yaml",
        "}]",
        "}, {name: far, run: x, requires: [gpu]}]",
    );
    s.exits(1, "verify --prove --record");
    s.sh("rm -rf ../up ../cache .fixstack");

    assert_snapshot!(s.transcript("list"), @"
    $ fixstack list
      1  candidate  1 file  1/2 passed  proven  Fix 1
      2  local      1 file  1/1 failed          Fix 2
      3  candidate  1 file  0 tests             Fix 3
    the tree was not built on any recorded host
    [exit 0]
    ");
    let evidence = &s.ok("list").json["list"]["evidence"];
    assert_eq!(evidence[0]["proof"], "proven");
    assert_eq!(evidence[1]["failed"], 1);
}

#[test]
fn list_calls_results_stale_once_a_test_a_patch_or_the_pin_has_changed() {
    let recorded = applied();
    recorded.ok("verify --prove --record");
    let next = recorded.commit("Far", &[("a", &lines(&[(25, "far")]))]);

    let s = recorded.copy();
    s.replace("fixes/0001-f.yaml", "grep -q one a", "grep one a");
    assert_snapshot!(s.transcript("list"), @"
    $ fixstack list
      1  candidate  1 file  1/1 stale   stale   Fix 1
      2  local      1 file  1/1 passed  proven  Fix 2
    the tree was not built on any recorded host
    `fixstack verify --prove --record` renews stale results
    [exit 0]
    ");

    let pin = recorded.sh("git -C ../up rev-parse HEAD~");
    for change in [
        "fixstack bump main".to_owned(),
        "sed -i.old s/^+one/+uno/ patches/1.patch".to_owned(),
        format!("sed -i.old s/{pin}/{next}/ fixstack.yaml"),
    ] {
        let s = recorded.copy();
        s.sh(&change);
        assert_eq!(
            s.transcript("list").matches("1/1 stale  stale").count(),
            2,
            "{change}"
        );
    }
}

#[test]
fn list_shows_what_a_stopped_command_waits_for() {
    let s = stopped_bump();
    s.sh("rm -rf ../up");

    assert_snapshot!(s.transcript("list"), @"
    $ fixstack list
      1  candidate  1 file  1 test  conflict  Fix 1
      2  local      1 file  1 test            Fix 2
    a bump has stopped: finish it with `fixstack bump --continue`, or drop it with `--abort`
      waiting: fix 1: conflict a
    [exit 0]
    ");
    assert_eq!(s.ok("list").each("outcome"), "conflict null");
}

#[test]
fn list_warns_of_evidence_that_it_cannot_read() {
    let s = applied();
    s.write("fixstack.evidence.json", "{");

    let run = s.ok("list");

    assert_eq!(run.says("the evidence cannot be read").each("id"), "1 2");
}

#[test]
fn a_hunk_names_its_function_and_a_stored_patch_is_not_rewritten_for_that() {
    let function = |changes| {
        format!(
            "int parse(void)\n{{\n{}}}\n",
            textwrap::indent(&lines(changes), "  ")
        )
    };
    let s = Sandbox::new(&[("a.c", &function(&[]))]);
    s.diff_fix(
        1,
        "a.c",
        &function(&[]),
        &function(&[(10, "one")]),
        UNTESTED,
    );
    s.replace("patches/1.patch", " int parse(void)", "");
    let stored = s.read("patches/1.patch");

    assert_contains(&s.transcript("show 1"), " @@ int parse(void)\n");

    s.ok("new Second");
    s.edit("a.c", &function(&[(10, "one"), (25, "two")]));
    s.ok("capture");
    s.commit("Elsewhere", &[("b", "b\n")]);
    s.ok("bump main");
    assert_contains(
        &s.read("patches/0002-second.patch"),
        " @@ int parse(void)\n",
    );
    assert_eq!(s.read("patches/1.patch"), stored);
}

#[test]
fn list_without_fixes() {
    let s = no_fixes();

    assert_snapshot!(s.transcript("list"), @"
    $ fixstack list
    no fixes yet: `fixstack new TITLE` begins one
    [exit 0]
    ");
}

#[test]
fn list_with_an_invalid_record() {
    let s = two_fixes();
    s.replace("fixes/0001-f.yaml", "candidate", "candid");

    assert_snapshot!(s.transcript("list"), @"
    $ fixstack list
    [stderr]
    error: upstream.status: unknown variant `candid`
      --> fixes/0001-f.yaml:6:20
      help: did you mean `candidate`?
    [exit 2]
    ");
}

#[test]
fn show_prints_the_record_and_its_diff() {
    let s = applied();

    assert_snapshot!(s.transcript("show 1"), @"
    $ fixstack show 1
    # fixes/0001-f.yaml
    # kept
    title: Fix 1
    rationale: Because.
    patch: patches/1.patch
    tests: [{name: runs, run: grep -q one a}]
    upstream: {status: candidate}

    diff --git a/a b/a
    index e8823e176663..9c4da3a0c208 100644
    --- a/a
    +++ b/a
    @@ -2,7 +2,7 @@
     2
     3
     4
    -5
    +one
     6
     7
     8
    [exit 0]
    ");
    assert_snapshot!(s.transcript("show 1 --hunks"), @"
    $ fixstack show 1 --hunks
    hunk 1: a @@ -5 +5 @@ (szkvs)
    -5
    +one
    [exit 0]
    ");
}

#[test]
fn show_of_an_unknown_fix() {
    let s = applied();

    assert_snapshot!(s.transcript("show 9"), @"
    $ fixstack show 9
    [stderr]
    error: there is no fix 9
      help: `fixstack list` shows the fixes
    [exit 2]
    ");
}

#[test]
fn blame_names_the_owner_of_each_line() {
    let s = Sandbox::new(&[("a", "first\nsecond\nthird\n")]);
    s.diff_fix(
        1,
        "a",
        "first\nsecond\nthird\n",
        "first\nmended\nthird\n",
        UNTESTED,
    );
    s.ok("render");

    assert_snapshot!(s.transcript("blame a"), @"
    $ fixstack blame a
    upstream      1  first
    fix 1         2  mended
    upstream      3  third
    [exit 0]
    ");
    assert_snapshot!(s.transcript("blame no-such-file"), @"
    $ fixstack blame no-such-file
    [stderr]
    error: the tree has no file no-such-file
      help: give the path from the tree's root
    [exit 2]
    ");
}
