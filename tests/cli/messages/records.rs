//! `mark`, `retire` and `renumber`.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

#[test]
fn mark_sets_a_status_that_has_its_details() {
    let s = applied();

    assert_snapshot!(s.transcript("mark 1 submitted"), @"
    $ fixstack mark 1 submitted
    [stderr]
    error: the status `submitted` needs a `url`
      help: give it with --reason, --url or --commit
    [exit 2]
    ");
    assert_snapshot!(s.transcript("mark 1 submitted --url https://example.org/pull/3"), @"
    $ fixstack mark 1 submitted --url https://example.org/pull/3
    fix 1 (f) is submitted
    updated LOCAL_FIXES.md, fixes/0001-f.yaml, fixstack.lock
    [exit 0]
    ");
}

#[test]
fn retire_takes_a_fix_out() {
    let s = applied();

    assert_snapshot!(s.transcript("retire 2 --reason 'No longer used'"), @"
    $ fixstack retire 2 --reason 'No longer used'
    fix 2 (f) is retired; its number, its entry and its tests stay
    updated LOCAL_FIXES.md, fixes/0002-f.yaml, fixstack.lock
    [exit 0]
    ");
}

#[test]
fn retire_stops_at_a_fix_that_another_builds_on() {
    let s = with_dependent_fix();

    assert_snapshot!(s.transcript("retire 1"), @"
    $ fixstack retire 1
      fix 3 (f)  conflict
    stopped; no committed file has changed
    [stderr]
    warning: fix 3 (f) needs fix 1 (f)
      --> fixes/0003-f.yaml:5:1
      help: check that it still works
    error: fix 3 (f): conflict
      --> .fixstack/tree/a:5:1
      a: 1 hunk in conflict
      help: edit the conflict markers in .fixstack/tree, then run `fixstack retire --continue`
    [exit 1]
    ");
}

#[test]
fn renumber_needs_a_free_number() {
    let s = applied();

    assert_snapshot!(s.transcript("renumber 2 1"), @"
    $ fixstack renumber 2 1
    [stderr]
    error: the number 1 is taken by fixes/0001-f.yaml
      help: leave the number out to get the next free one
    [exit 2]
    ");
    assert_snapshot!(s.transcript("renumber 2 5"), @"
    $ fixstack renumber 2 5
    fixes/0002-f.yaml is now fix 5
    updated LOCAL_FIXES.md, fixes/0002-f.yaml, fixes/0005-f.yaml, fixstack.lock
    [exit 0]
    ");
}

#[test]
fn renumber_settles_a_shared_number() {
    let s = applied();
    let record = format!("title: Other\nrationale: x\npatch: []\n{UNTESTED}");
    s.write("fixes/0002-other.yaml", record);

    assert_snapshot!(s.transcript("list"), @"
    $ fixstack list
    [stderr]
    error: two records have the number 2: fixes/0002-f.yaml and fixes/0002-other.yaml
      --> fixes/0002-other.yaml
      help: delete one if it is a copy; otherwise run `fixstack renumber`
    [exit 2]
    ");
    assert_snapshot!(s.transcript("renumber"), @"
    $ fixstack renumber
    fixes/0002-other.yaml is now fix 3
    updated LOCAL_FIXES.md, fixes/0002-other.yaml, fixes/0003-other.yaml, fixstack.lock
    [exit 0]
    ");
}
