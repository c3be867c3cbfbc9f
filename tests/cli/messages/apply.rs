//! `apply`, and `--annotate` on its problems.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

#[test]
fn apply_counts_what_it_wrote() {
    let s = two_fixes();

    assert_snapshot!(s.transcript("apply"), @"
    $ fixstack apply
    applied 2 fixes to .fixstack/tree: 2 files written, 0 removed
    updated fixstack.lock
    [exit 0]
    ");
    assert_snapshot!(s.transcript("apply"), @"
    $ fixstack apply
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    [exit 0]
    ");
    assert_snapshot!(s.transcript("apply --upto 1"), @"
    $ fixstack apply --upto 1
    applied 1 fix to .fixstack/tree: 1 file written, 0 removed
    [exit 0]
    ");
    assert_snapshot!(s.transcript("apply --out '../other tree'"), @"
    $ fixstack apply --out '../other tree'
    applied 2 fixes to ../other tree: 2 files written, 0 removed
    [exit 0]
    ");
    assert_eq!(s.read("../other tree/b"), lines(&[(5, "two")]));
}

#[test]
fn apply_counts_layers() {
    let s = with_layer();

    assert_snapshot!(s.transcript("apply"), @"
    $ fixstack apply
    applied 1 layer and 2 fixes to .fixstack/tree: 0 files written, 0 removed
    [exit 0]
    ");
}

#[test]
fn a_hand_edit_is_refused_and_force_rescues_it() {
    let s = applied();
    s.edit("a", "by hand\n");

    assert_snapshot!(s.transcript("apply"), @"
    $ fixstack apply
    [stderr]
    error: the tree has 1 hand edit: a
      --> .fixstack/tree
      help: make them part of a fix with `fixstack capture`, or set them aside with `fixstack apply --force`
    [exit 1]
    ");
    assert_snapshot!(s.transcript("apply --force"), @"
    $ fixstack apply --force
    applied 2 fixes to .fixstack/tree: 1 file written, 0 removed
    [stderr]
    warning: your version of a was replaced, and is kept in .fixstack/rescued/1
    [exit 0]
    ");
    assert_eq!(s.read(".fixstack/rescued/1/a"), "by hand\n");
}

#[test]
fn a_patch_that_does_not_apply() {
    let s = two_fixes();
    s.replace("patches/1.patch", "-5\n", "-other\n");

    assert_snapshot!(s.transcript("apply"), @"
    $ fixstack apply
    [stderr]
    error: fix 1 (f): hunk 1 matches nowhere in a
      --> patches/1.patch:7:1
      help: the file is not what the patch was made for: make the change again, with `fixstack edit` and `capture`
    [exit 1]
    ");
}

#[test]
fn a_source_out_of_reach() {
    let s = two_fixes();
    s.sh("rm -rf ../up");

    assert_snapshot!(s.transcript("apply --offline"), @"
    $ fixstack apply --offline
    [stderr]
    error: cannot find `a68b1df161dd6e6accc2fbaa05ddceb92f93be32` of ../up
      --> fixstack.yaml:3:1
      help: there is no git repository at that path: correct it, or name a clone with --reference
    [exit 3]
    ");
}

#[test]
fn a_missing_lock_under_locked() {
    let s = two_fixes();

    assert_snapshot!(s.transcript("apply --locked"), @"
    $ fixstack apply --locked
    [stderr]
    error: the lock is missing or out of date, and --locked forbids writing it
      --> fixstack.lock
      help: run `fixstack apply`, and commit the lock
    [exit 1]
    ");
}

#[test]
fn annotate_repeats_an_error_with_its_place_in_the_checkout() {
    let s = two_fixes();
    s.replace("fixes/0001-f.yaml", "rationale", "rational");

    assert_snapshot!(s.transcript("apply --annotate"), @"
    $ fixstack apply --annotate
    [stderr]
    error: unknown key `rational`
      --> fixes/0001-f.yaml:3:1
      help: did you mean `rationale`?
    ::error file=fixes/0001-f.yaml,line=3,col=1::unknown key `rational`%0Adid you mean `rationale`?
    [exit 2]
    ");

    s.sh("mkdir 'vendor,1'; mv fixes patches fixstack.yaml 'vendor,1'");
    assert_snapshot!(s.transcript("-C vendor,1 apply --annotate"), @"
    $ fixstack -C vendor,1 apply --annotate
    [stderr]
    error: unknown key `rational`
      --> fixes/0001-f.yaml:3:1
      help: did you mean `rationale`?
    ::error file=vendor%2C1/fixes/0001-f.yaml,line=3,col=1::unknown key `rational`%0Adid you mean `rationale`?
    [exit 2]
    ");
}

#[test]
fn annotate_repeats_a_warning_and_adds_nothing_to_a_clean_run() {
    let s = applied();

    assert_snapshot!(s.transcript("apply --annotate"), @"
    $ fixstack apply --annotate
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    [exit 0]
    ");

    s.replace("fixes/0001-f.yaml", "Fix 1", "Fix #100%");
    assert_snapshot!(s.transcript("list --annotate"), @"
    $ fixstack list --annotate
      1  candidate  1 file  1 test  Fix
      2  local      1 file  1 test  Fix 2
    [stderr]
    warning: `#100%` is read as a comment
      --> fixes/0001-f.yaml:2:8
      help: put the whole value in quotes
    ::warning file=fixes/0001-f.yaml,line=2,col=8::`#100%25` is read as a comment%0Aput the whole value in quotes
    [exit 0]
    ");
}

#[test]
fn annotate_leaves_the_json_whole() {
    let s = two_fixes();

    let run = s.exits(2, "show 9 --annotate");

    run.says("no fix 9").says("\n::error::");
    assert_eq!(items(&run.json["errors"]).len(), 1);
}
