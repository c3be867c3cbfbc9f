//! `import`, from each kind of source.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

/// A project without fixes, and a series in `../q` whose one patch replaces `old` on line 5.
fn with_series(old: &str) -> Sandbox {
    let s = no_fixes();
    let header = "Description: Mend line 5\nForwarded: no\n\n--- a/a\n+++ b/a\n";
    s.write("../q/series", "mend.patch\n");
    s.write(
        "../q/mend.patch",
        format!("{header}@@ -4,3 +4,3 @@\n 4\n-{old}\n+five\n 6\n"),
    );
    s
}

#[test]
fn a_quilt_series_is_imported_once() {
    let s = with_series("5");

    assert_snapshot!(s.transcript("import quilt ../q"), @"
    $ fixstack import quilt ../q
    imported 1 record: 1 candidate
    updated LOCAL_FIXES.md, fixes/0001-mend.yaml, fixes/schema/manifest.json, fixes/schema/record.json, fixstack.lock, patches/0001-mend.patch
    [exit 0]
    ");
    assert_snapshot!(s.transcript("import quilt ../q"), @"
    $ fixstack import quilt ../q
    nothing new to import
    [exit 0]
    ");
}

#[test]
fn a_quilt_series_that_does_not_apply() {
    let s = with_series("other");

    assert_snapshot!(s.transcript("import quilt ../q"), @"
    $ fixstack import quilt ../q
      fix 1 (mend)  conflict
    stopped; no committed file has changed
    [stderr]
    error: fix 1 (mend): conflict
      --> ../q/mend.patch:6:1
      a: the patch does not apply
      hunk 1 matches nowhere in a
      help: edit the record or .fixstack/tree, then run `fixstack import --continue`; `--accept 1` takes the tree as it is
    [exit 1]
    ");
}

#[test]
fn commits() {
    let s = no_fixes();
    s.commit("Mend a", &[("a", &lines(&[(5, "one")]))]);
    s.commit("Mend b", &[("b", &lines(&[(5, "two")]))]);

    assert_snapshot!(s.transcript("import git ../up no-such-branch"), @"
    $ fixstack import git ../up no-such-branch
    [stderr]
    error: cannot find `no-such-branch` of .../up
      searched ../up/.git
      help: check the revision's spelling
    [exit 2]
    ");
    assert_snapshot!(s.transcript("import git ../up main~2..main"), @"
    $ fixstack import git ../up main~2..main
    imported 2 records: 2 unknown
    updated LOCAL_FIXES.md, fixes/0001-mend-a.yaml, fixes/0002-mend-b.yaml, fixes/schema/manifest.json, fixes/schema/record.json, fixstack.lock, patches/0001-mend-a.patch, patches/0002-mend-b.patch
    [exit 0]
    ");
}

#[test]
fn an_overlay_with_a_change_that_its_notes_do_not_explain() {
    let s = Sandbox::new(&[("a.c", &lines(&[])), ("b.c", &lines(&[]))]);
    s.write("../overlay/a.c", lines(&[(5, "one")]));
    s.write("../overlay/b.c", lines(&[(5, "two")]));
    s.write(
        "../notes.md",
        "1. **One.** `a.c` was wrong. Kept in our tree.\n",
    );

    assert_snapshot!(s.transcript("import overlay ../no-such-folder"), @"
    $ fixstack import overlay ../no-such-folder
    [stderr]
    error: ../no-such-folder is not a folder
      help: name the folder that mirrors the source's tree
    [exit 2]
    ");
    assert_snapshot!(s.transcript("import overlay ../overlay --notes ../notes.md"), @"
    $ fixstack import overlay ../overlay --notes ../notes.md
    imported 2 records: 1 local
    hunks: 1 by file, 1 unattributed
    updated LOCAL_FIXES.md, fixes/0001-one.yaml, fixes/0002-unattributed-changes.yaml, fixes/schema/manifest.json, fixes/schema/record.json, fixstack.lock, patches/0001-one.patch, patches/0002-unattributed-changes.patch
    [stderr]
    warning: fix 2 holds 1 hunk that no entry explains, and `check` fails until that is settled
      help: list them with `fixstack show 2 --hunks`, and give each to its fix with `fixstack move 2 N --hunk K`
    [exit 0]
    ");
}
