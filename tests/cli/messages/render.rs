//! `render` and `check`.

use insta::assert_snapshot;

use crate::fixtures::*;

#[test]
fn render_writes_once() {
    let s = two_fixes();

    assert_snapshot!(s.transcript("render"), @"
    $ fixstack render
    updated LOCAL_FIXES.md, fixstack.lock
    [exit 0]
    ");
    assert_snapshot!(s.transcript("render"), @"
    $ fixstack render
    LOCAL_FIXES.md is up to date
    [exit 0]
    ");
}

#[test]
fn render_check_passes_on_a_current_file() {
    let s = applied();

    assert_snapshot!(s.transcript("render --check"), @"
    $ fixstack render --check
    LOCAL_FIXES.md is up to date
    [exit 0]
    ");
}

#[test]
fn render_check_fails_on_an_outdated_file_and_writes_nothing() {
    let s = applied();
    s.replace("fixes/0001-f.yaml", "Because.", "For another reason.");
    let before = s.snapshot("");

    assert_snapshot!(s.transcript("render --check"), @"
    $ fixstack render --check
    [stderr]
    error: LOCAL_FIXES.md is not what the records give
      --> LOCAL_FIXES.md:11:1
      help: make the change in the record or in fixes/notes.md, then run `fixstack render`
    [exit 1]
    ");
    assert_eq!(s.snapshot(""), before);
}

#[test]
fn render_check_fails_on_a_missing_file_and_writes_nothing() {
    let s = applied();
    s.sh("rm LOCAL_FIXES.md");
    let before = s.snapshot("");

    assert_snapshot!(s.transcript("render --check"), @"
    $ fixstack render --check
    [stderr]
    error: LOCAL_FIXES.md is missing
      --> LOCAL_FIXES.md
      help: run `fixstack render`
    [exit 1]
    ");
    assert_eq!(s.snapshot(""), before);
}

#[test]
fn check_passes() {
    let s = applied();

    assert_snapshot!(s.transcript("check"), @"
    $ fixstack check
    2 records, the lock and LOCAL_FIXES.md agree
    [exit 0]
    ");
}

#[test]
fn check_lists_every_disagreement() {
    let s = applied();
    s.replace("patches/1.patch", "+one", "+uno");
    s.append("LOCAL_FIXES.md", "By hand.\n");

    assert_snapshot!(s.transcript("check"), @"
    $ fixstack check
    [stderr]
    error: fix 1 (f) has changed since the lock was written: its digest differs
      --> fixes/0001-f.yaml
      help: run `fixstack verify` or `fixstack render`, and commit the result
    error: LOCAL_FIXES.md is not what the records give
      --> LOCAL_FIXES.md:28:1
      help: make the change in the record or in fixes/notes.md, then run `fixstack render`
    [exit 1]
    ");
}

#[test]
fn check_without_a_lock() {
    let s = two_fixes();

    assert_snapshot!(s.transcript("check"), @"
    $ fixstack check
    [stderr]
    error: there is no lock
      --> fixstack.lock
      help: run `fixstack verify` or `fixstack render`, and commit the result
    [exit 1]
    ");
}
