//! `log`, `undo` and `redo`.

use insta::assert_snapshot;

use crate::fixtures::*;

#[test]
fn undo_redo_and_their_log() {
    let s = applied();
    s.ok("retire 1");

    assert_snapshot!(s.transcript("undo"), @"
    $ fixstack undo
    undid `retire fix 1 (f)`; `fixstack redo` brings it back
    updated LOCAL_FIXES.md, fixes/0001-f.yaml, fixstack.lock
    [exit 0]
    ");
    assert_snapshot!(s.transcript("redo"), @"
    $ fixstack redo
    redid `retire fix 1 (f)`
    updated LOCAL_FIXES.md, fixes/0001-f.yaml, fixstack.lock
    [exit 0]
    ");
    insta::with_settings!({filters => vec![(r"\d{4}-\d\d-\d\d \d\d:\d\d", "[time]")]}, {
        assert_snapshot!(s.transcript("log"), @"
        $ fixstack log
        *   4  [time] UTC  redo: retire fix 1 (f)
            3  [time] UTC  undo: retire fix 1 (f)
            2  [time] UTC  retire fix 1 (f)
            1  [time] UTC  render
        `fixstack undo` takes back the one marked *
        [exit 0]
        ");
    });
}

#[test]
fn before_any_operation() {
    let s = two_fixes();

    assert_snapshot!(s.transcript("log"), @"
    $ fixstack log
    no operation has changed the project yet
    [exit 0]
    ");
    assert_snapshot!(s.transcript("redo"), @"
    $ fixstack redo
    [stderr]
    error: there is nothing to redo
      help: `fixstack log` shows the operations that are kept; old ones are dropped
    [exit 2]
    ");
}

#[test]
fn undo_refuses_to_discard_a_later_edit() {
    let s = applied();
    s.ok("retire 1");
    s.append("fixes/0001-f.yaml", "# by hand\n");

    assert_snapshot!(s.transcript("undo"), @"
    $ fixstack undo
    [stderr]
    error: cannot undo `retire fix 1 (f)`, which would discard later changes to fixes/0001-f.yaml
      --> fixes/0001-f.yaml
      help: set those changes aside first, or go back to the branch that it was done on; nothing was changed
    [exit 1]
    ");
}
