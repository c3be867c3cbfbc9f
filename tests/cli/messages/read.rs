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
    hunk 1: a @@ -5 +5 @@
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
