//! `new`, `edit`, `capture` and `move`.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

#[test]
fn a_new_fix_is_captured() {
    let s = applied();

    assert_snapshot!(s.transcript("new 'Mend line 25'"), @"
    $ fixstack new 'Mend line 25'
    fix 3 is fixes/0003-mend-line-25.yaml: write its rationale, edit .fixstack/tree, then run `fixstack capture`
    updated LOCAL_FIXES.md, fixes/0003-mend-line-25.yaml, fixes/schema/manifest.json, fixes/schema/record.json, fixstack.lock
    [exit 0]
    ");

    s.edit("a", &lines(&[(5, "one"), (25, "mended")]));
    s.edit("a.o", "a build product");
    assert_snapshot!(s.transcript("capture"), @"
    $ fixstack capture
    captured into fix 3: a
    updated LOCAL_FIXES.md, fixes/0003-mend-line-25.yaml, fixstack.lock, patches/0003-mend-line-25.patch
    [stderr]
    warning: left out as build products: a.o
      help: ignored files count as such; `--add FILE` takes one in
    [exit 0]
    ");
}

#[test]
fn a_fix_is_amended() {
    let s = applied();

    assert_snapshot!(s.transcript("edit 1"), @"
    $ fixstack edit 1
    the tree stands as of fix 1 (f): edit .fixstack/tree, then run `fixstack capture`
    [exit 0]
    ");

    s.edit("a", &lines(&[(5, "uno")]));
    assert_snapshot!(s.transcript("capture"), @"
    $ fixstack capture
    captured into fix 1: a
    updated fixstack.lock, patches/1.patch
    [exit 0]
    ");
}

#[test]
fn edits_must_be_captured_before_another_fix_is_begun() {
    let s = applied();
    s.ok("edit 1");
    s.edit("a", &lines(&[(5, "uno")]));

    assert_snapshot!(s.transcript("new Another"), @"
    $ fixstack new Another
    [stderr]
    error: your work on fix 1 is not captured: a
      help: run `fixstack capture` first, or take the edits back
    [exit 1]
    ");
    assert_snapshot!(s.transcript("edit 2"), @"
    $ fixstack edit 2
    [stderr]
    error: your work on fix 1 is not captured: a
      help: run `fixstack capture` first, or take the edits back
    [exit 1]
    ");
}

#[test]
fn capture_needs_a_fix_to_write_to() {
    let s = applied();
    s.edit("a", &lines(&[(5, "uno")]));

    assert_snapshot!(s.transcript("capture"), @"
    $ fixstack capture
    [stderr]
    error: no fix is being written
      help: name one, as in `fixstack capture 3`, or begin one with `fixstack new TITLE`
    [exit 2]
    ");
}

#[test]
fn a_conflict_in_a_later_fix_stops_the_capture() {
    let s = with_dependent_fix();
    s.ok("edit 1");
    s.edit("a", &lines(&[(5, "uno")]));

    assert_snapshot!(s.transcript("capture"), @"
    $ fixstack capture
      fix 3 (f)  conflict
    stopped; no committed file has changed
    [stderr]
    error: fix 3 (f): conflict
      --> .fixstack/tree/a:5:1
      a: 1 hunk in conflict
      help: edit the conflict markers in .fixstack/tree, then run `fixstack capture --continue`
    [exit 1]
    ");

    s.edit("a", &lines(&[(5, "uno more")]));
    assert_snapshot!(s.transcript("capture --continue"), @"
    $ fixstack capture --continue
      fix 3 (f)  merged
    captured into fix 1: a
    updated fixstack.lock, patches/1.patch, patches/3.patch
    [exit 0]
    ");
}

#[test]
fn abort_drops_a_stopped_capture() {
    let s = stopped_capture();

    assert_snapshot!(s.transcript("capture --abort"), @"
    $ fixstack capture --abort
    dropped the capture: your edits are back in the tree; records that you changed meanwhile stay as they are
    [exit 0]
    ");
    assert_eq!(s.tree("a"), lines(&[(5, "uno")]));
}

/// Fix 1 changes line 5 of `a`, and lines 15 and 25 of `b`.
fn with_fix_in_two_files() -> Sandbox {
    let s = applied();
    s.ok("edit 1");
    s.edit("b", &lines(&[(15, "x"), (25, "y")]));
    s.ok("capture");
    s
}

#[test]
fn move_takes_a_hunk_by_its_number() {
    let s = with_fix_in_two_files();

    assert_snapshot!(s.transcript("show 1 --hunks"), @"
    $ fixstack show 1 --hunks
    hunk 1: a @@ -5 +5 @@ (szkvs)
    -5
    +one
    hunk 2: b @@ -15 +15 @@ (wqxlk)
    -15
    +x
    hunk 3: b @@ -25 +25 @@ (zwopo)
    -25
    +y
    [exit 0]
    ");
    assert_snapshot!(s.transcript("move 1 2 --hunk 3"), @"
    $ fixstack move 1 2 --hunk 3
    moved 1 hunk from fix 1 (f) to fix 2 (f)
    updated fixstack.lock, patches/1.patch, patches/2.patch
    [exit 0]
    ");

    s.ok("apply --upto 1");
    assert_eq!(s.tree("b"), lines(&[(15, "x")]));
}

#[test]
fn move_takes_every_hunk_of_a_file_and_keeps_the_tree() {
    let s = with_fix_in_two_files();
    let before = s.snapshot(".fixstack/tree");

    assert_snapshot!(s.transcript("move 1 2 --file b"), @"
    $ fixstack move 1 2 --file b
    moved 2 hunks from fix 1 (f) to fix 2 (f)
    updated LOCAL_FIXES.md, fixstack.lock, patches/1.patch, patches/2.patch
    [exit 0]
    ");

    s.ok("check");
    assert_eq!(s.ok("apply").each("files"), r#"["a"] ["b"]"#);
    assert_eq!(s.snapshot(".fixstack/tree"), before);
}

#[test]
fn move_refuses_what_the_fix_does_not_have() {
    let s = applied();
    let before = s.snapshot("");

    assert_snapshot!(s.transcript("move 1 2 --file b"), @"
    $ fixstack move 1 2 --file b
    [stderr]
    error: fix 1 (f) has no hunk in b
      help: `fixstack show 1 --hunks` lists them
    [exit 2]
    ");
    assert_snapshot!(s.transcript("move 1 2 --hunk 9"), @"
    $ fixstack move 1 2 --hunk 9
    [stderr]
    error: fix 1 (f) has no hunk 9
      help: `fixstack show 1 --hunks` lists them
    [exit 2]
    ");
    assert_eq!(s.snapshot(""), before);
}
