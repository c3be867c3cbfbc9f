//! `status`, in each state of the tree.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

#[test]
fn before_anything_is_applied() {
    let s = two_fixes();
    let before = s.snapshot("");

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    fixes: 1 candidate, 1 local
    tree: missing: run `fixstack apply`
      stale: there is no lock
    [exit 0]
    ");
    assert_eq!(s.snapshot(""), before);
    assert!(!s.path(".fixstack").exists());
}

#[test]
fn with_a_current_tree() {
    let s = with_layer();

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    source up@a68b1df1
    layer fork up@56836578
    fixes: 1 candidate, 1 local
    tree: current
    [exit 0]
    ");
}

#[test]
fn with_a_tree_that_ends_at_a_fix() {
    let s = applied();
    s.ok("apply --upto 1");

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    source up@a68b1df1
    fixes: 1 candidate, 1 local
    tree: partial
    [exit 0]
    ");
}

#[test]
fn while_a_fix_is_edited() {
    let s = applied();
    s.ok("edit 1");
    s.edit("a", "by hand\n");
    s.edit("new", "new\n");
    let before = s.snapshot(".fixstack/tree");

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    source up@a68b1df1
    fixes: 1 candidate, 1 local
    tree: partial
    `fixstack capture` writes to fix 1
      edited: a
      new: new
    [exit 0]
    ");
    assert_eq!(s.snapshot(".fixstack/tree"), before);
}

#[test]
fn after_a_patch_has_changed() {
    let s = applied();
    s.replace("patches/1.patch", "+one", "+uno");

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    source up@a68b1df1
    fixes: 1 candidate, 1 local
    tree: outdated: run `fixstack apply`
      stale: fix 1 (f) has changed since the lock was written: its digest differs
    [exit 0]
    ");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
}

#[test]
fn after_a_fix_is_retired() {
    let s = applied();
    s.ok("retire 2");

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    source up@a68b1df1
    fixes: 1 candidate, 1 retired
    tree: current
    [exit 0]
    ");
}

#[test]
fn in_a_stopped_bump() {
    let s = stopped_bump();

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    source up@a68b1df1
    fixes: 1 candidate, 1 local
    tree: a bump has stopped: finish it with `fixstack bump --continue`, or drop it with `--abort`
      waiting: fix 1: conflict a
    [exit 0]
    ");
}

#[test]
fn in_a_stopped_capture() {
    let s = stopped_capture();

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    test
    source up@a68b1df1
    fixes: 2 candidate, 1 local
    tree: a capture has stopped: finish it with `fixstack capture --continue`, or drop it with `--abort`
      waiting: fix 3: conflict a
    [exit 0]
    ");
}

#[test]
fn outside_a_project() {
    let s = Sandbox::empty();

    assert_snapshot!(s.transcript("status"), @"
    $ fixstack status
    [stderr]
    error: there is no fixstack.yaml in this folder or above it
      help: start a project with `fixstack init`, or name one with -C
    [exit 2]
    ");
}
