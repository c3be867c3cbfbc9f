//! `export`, `overlay` and `report`.

use insta::assert_snapshot;

use crate::fixtures::*;

#[test]
fn packages_for_the_candidates() {
    let s = with_dependent_fix();

    assert_snapshot!(s.transcript("export --out ../out"), @"
    $ fixstack export --out ../out
      0001-f  for up@a68b1df1
      0003-f  for up@a68b1df1, after fix 1
      fix 2 stays. Kept local: ours.
    wrote 2 packages to ../out
    [exit 0]
    ");
}

#[test]
fn a_local_fix_is_not_exported() {
    let s = applied();

    assert_snapshot!(s.transcript("export 2 --out ../out"), @"
    $ fixstack export 2 --out ../out
      fix 1 stays. Not named in this export.
      fix 2 stays. Kept local: ours.
    wrote 0 packages to ../out
    [stderr]
    error: fix 2 (f) is not exported. Kept local: ours.
      --> fixes/0002-f.yaml
    [exit 1]
    ");
}

#[test]
fn a_package_that_does_not_apply_to_its_destination() {
    let s = with_upstream_clash();

    assert_snapshot!(s.transcript("export 1 --onto main --out ../out"), @"
    $ fixstack export 1 --onto main --out ../out
      fix 1 stays. Fix 1 does not apply to up@324d1d72: conflict in a.
      fix 2 stays. Kept local: ours.
    wrote 0 packages to ../out
    [stderr]
    error: fix 1 (f) is not exported. Fix 1 does not apply to up@324d1d72: conflict in a.
      --> fixes/0001-f.yaml
    [exit 1]
    ");
}

#[test]
fn the_whole_stack() {
    let s = applied();

    assert_snapshot!(s.transcript("export --format quilt --out ../quilt"), @"
    $ fixstack export --format quilt --out ../quilt
      0001-f  for up@a68b1df1
      0002-f  for up@a68b1df1
    wrote 2 patches to ../quilt
    [exit 0]
    ");
    assert_snapshot!(s.transcript("export --format git --out ../git"), @"
    $ fixstack export --format git --out ../git
      0001-f  for up@a68b1df1
      0002-f  for up@a68b1df1
    wrote 2 patches to ../git
    [exit 0]
    ");
}

#[test]
fn an_overlay_is_written_and_checked() {
    let s = applied();

    assert_snapshot!(s.transcript("overlay --out ../overlay"), @"
    $ fixstack overlay --out ../overlay
    the overlay has 2 files, as the records give them
    [exit 0]
    ");
    assert_snapshot!(s.transcript("overlay --out ../overlay --check"), @"
    $ fixstack overlay --out ../overlay --check
    the overlay has 2 files, as the records give them
    [exit 0]
    ");
}

#[test]
fn an_overlay_with_a_hand_edit() {
    let s = applied();
    s.ok("overlay --out ../overlay");
    s.append("../overlay/a", "by hand\n");

    assert_snapshot!(s.transcript("overlay --out ../overlay --check"), @"
    $ fixstack overlay --out ../overlay --check
    [stderr]
    error: ../overlay/a has been edited, and no record has the change
      --> ../overlay/a
      help: make the change in the tree and run `fixstack capture`; then write the overlay again
    [exit 1]
    ");
    assert_snapshot!(s.transcript("overlay --out ../overlay"), @"
    $ fixstack overlay --out ../overlay
    [stderr]
    error: these files are not as fixstack wrote them: a
      --> ../overlay
      help: make the change in a fix; --force overwrites them, and keeps a copy of each
    [exit 1]
    ");
}

#[test]
fn the_html_report() {
    let s = with_upstream_clash();

    assert_snapshot!(s.transcript("report --html ../report.html --forecast"), @"
    $ fixstack report --html ../report.html --forecast
    wrote ../report.html
    [exit 0]
    ");
    assert_snapshot!(s.transcript("report --html ../report.html --forecast no-such-revision"), @"
    $ fixstack report --html ../report.html --forecast no-such-revision
    [stderr]
    error: cannot find `no-such-revision` of ../up
      searched ../up/.git
      help: check the revision's spelling
    [exit 2]
    ");
}
