//! `undo` and `redo` restore files and tree to the byte, and never discard later work.

use crate::fixtures::*;
use crate::support::*;

/// Runs a command, and asserts that `undo` and `redo` go back and forth between its two states.
#[track_caller]
fn assert_reversible(s: &Sandbox, command: &str) {
    let before = s.state();
    s.ok(command);
    assert_undone_and_redone(s, &before, command);
}

#[track_caller]
fn assert_undone_and_redone(s: &Sandbox, before: &State, what: &str) {
    let after = s.state();
    assert_ne!(after.committed, before.committed, "{what} changed nothing");

    for _ in 0..2 {
        s.ok("undo");
        assert_eq!(s.state(), *before, "undo of {what}");
        s.ok("redo");
        assert_eq!(s.state(), after, "redo of {what}");
    }
}

#[test]
fn every_changing_command_is_reversible() {
    let s = with_layer();
    s.write("../q/series", "p\n");
    s.write("../q/p", "--- /dev/null\n+++ b/q\n@@ -0,0 +1 @@\n+q\n");
    s.write(
        "../overlay/a",
        lines(&[(5, "one"), (15, "fork"), (28, "copied")]),
    );
    s.sh("git -C ../up checkout -q -b picks");
    s.commit("Pick", &[("picked", "picked\n")]);
    s.sh("git -C ../up checkout -q fork");
    s.commit("Fork again", &[("forked", "forked\n")]);
    s.sh("git -C ../up checkout -q main");
    s.commit("Next", &[("b", &lines(&[(3, "up")]))]);

    for command in [
        "mark 1 submitted --url https://example.org/pull/1",
        "verify --record",
        "import overlay ../overlay",
        "import quilt ../q",
        "import git ../up picks",
        "new Another",
        "move 2 6 --file b",
        "renumber 1 9",
        "retire 4",
        "bump main",
        "bump --layer fork fork",
    ] {
        assert_reversible(&s, command);
    }

    s.replace("fixes/0002-f.yaml", "Because.", "Since.");
    assert_reversible(&s, "render");
}

#[test]
fn undoing_a_capture_puts_the_edits_back_for_the_same_fix() {
    let s = applied();
    s.ok("edit 1");
    s.sh("cd .fixstack/tree; chmod +x a; rm b; mkdir d; echo new > d/new; ln -s a link");
    s.sh("rm fixes/0002-f.yaml");

    assert_reversible(&s, "capture");
    let captured = s.state();

    s.ok("undo");
    s.ok("capture");
    assert_eq!(s.state(), captured);
}

#[test]
fn a_resolved_conflict_is_undone_in_one_step() {
    let s = with_upstream_clash();
    let before = s.state();
    s.exits(1, "bump main").says("conflict");
    s.edit("a", &lines(&[(5, "both")]));
    s.ok("bump --continue");
    assert_undone_and_redone(&s, &before, "the bump");

    let s = with_dependent_fix();
    s.ok("edit 1");
    s.edit("a", &lines(&[(5, "uno")]));
    let before = s.state();
    s.exits(1, "capture").says("conflict");
    s.edit("a", &lines(&[(5, "uno more")]));
    s.ok("capture --continue");
    assert_undone_and_redone(&s, &before, "the capture");
}

#[test]
fn a_change_made_during_a_pause_is_a_step_of_its_own() {
    let s = with_upstream_clash();
    let before = s.state();
    s.exits(1, "bump main").says("conflict");
    s.ok("retire 1");
    s.ok("bump --continue");

    s.ok("undo");
    assert_contains(&s.read("fixes/0001-f.yaml"), "retired");
    s.ok("undo");

    assert_eq!(s.state(), before);
}

#[test]
fn undo_goes_back_to_an_empty_folder_and_redo_all_the_way_forward() {
    let s = no_fixes();
    s.sh("rm fixstack.yaml");
    s.ok("init --git ../up");
    s.ok("new One");
    s.edit("a", "one\n");
    s.ok("capture");
    let last = s.state();

    for _ in 0..3 {
        s.ok("undo");
    }
    assert_eq!(s.files(""), [""; 0]);
    s.exits(2, "undo").says("nothing to undo");

    for _ in 0..3 {
        s.ok("redo");
    }
    assert_eq!(s.state(), last);
    s.exits(2, "redo").says("nothing to redo");
}

#[test]
fn a_new_change_ends_what_could_be_redone() {
    let s = applied();
    s.ok("retire 1");
    s.ok("undo");

    s.ok("retire 2");

    s.exits(2, "redo").says("nothing to redo");
}

#[test]
fn undo_refuses_to_discard_a_later_edit_of_a_record() {
    let s = applied();
    s.ok("retire 1");
    s.append("fixes/0001-f.yaml", "# by hand\n");
    let before = s.state();

    s.exits(1, "undo")
        .says("would discard later changes to fixes/0001-f.yaml");

    assert_eq!(s.state(), before);
}

#[test]
fn undo_refuses_on_a_branch_that_lacks_the_operation() {
    let s = applied();
    s.sh("git init -q -b main; git add -A; git commit -qm Start; git checkout -qb other");
    s.ok("retire 1");
    s.sh("git commit -qam Retire; git checkout -q main");
    let before = s.state();

    s.exits(1, "undo").says("would discard later changes");

    assert_eq!(s.state(), before);
}

#[test]
fn undo_keeps_a_later_edit_of_the_tree_or_refuses() {
    let s = applied();
    s.ok("retire 1");

    s.edit("a", "in the way\n");
    let before = s.state();
    s.exits(1, "undo")
        .says("your uncaptured edits of a would conflict");
    assert_eq!(s.state(), before);

    s.edit("a", &lines(&[]));
    s.edit("b", "beside it\n");
    s.ok("undo").says("your edits of b stay in the tree");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    assert_eq!(s.tree("b"), "beside it\n");
}

#[test]
fn undo_refuses_to_break_a_fix_that_was_written_since() {
    let s = applied();
    s.ok("retire 1");
    s.line_fix(3, "a", 5, "instead", UNTESTED);
    let before = s.state();

    s.exits(1, "undo")
        .says("the records have changed since, and rest on it");

    assert_eq!(s.state(), before);
}

#[test]
fn undo_does_not_send_later_work_to_another_fix() {
    let s = applied();
    s.ok("retire 2");
    s.ok("edit 1");
    s.edit("c", "for one\n");

    s.ok("undo");
    s.ok("capture");
    assert_contains(&s.read("patches/1.patch"), "+for one");

    // This undo would bring back edits for fix 1, beside those for fix 2.
    s.ok("edit 2");
    s.edit("d", "for two\n");
    let before = s.state();
    s.exits(1, "undo")
        .says("your work on fix 2 is not captured");
    assert_eq!(s.state(), before);
}

#[test]
fn edits_for_a_fix_that_was_undone_need_another_named() {
    let s = applied();
    s.ok("new Third");
    s.edit("c", "for three\n");

    s.ok("undo");

    s.exits(2, "capture").says("you were editing fix 3 (third)");
    assert_eq!(s.tree("c"), "for three\n");
}

#[test]
fn undo_says_so_when_the_tree_goes_back_to_other_features() {
    let s = two_fixes();
    s.line_fix(3, "b", 25, "gpu", &format!("when: [gpu]\n{UNTESTED}"));
    s.ok("verify");
    s.ok("retire 1");
    s.ok("apply --features gpu");

    s.ok("undo")
        .says("the tree was for features `gpu`, and is back at `default`");
}

#[test]
fn undo_restores_a_link_and_keeps_a_later_mode() {
    let s = applied();
    s.sh("mv fixes/0001-f.yaml real.yaml; ln -s ../real.yaml fixes/0001-f.yaml");
    assert_reversible(&s, "retire 1");

    let record = s.read("fixes/0002-f.yaml");
    s.ok("retire 2");
    s.sh("chmod +x fixes/0002-f.yaml");
    s.ok("undo");

    assert_eq!(s.read("fixes/0002-f.yaml"), record);
    s.sh("test -x fixes/0002-f.yaml");
}

#[test]
fn locked_forbids_an_undo_that_changes_the_lock() {
    let s = applied();
    s.ok("retire 1");

    s.exits(1, "--locked undo")
        .says("--locked forbids writing it");
}

#[test]
fn the_log_keeps_the_last_hundred_operations() {
    let s = applied();

    for number in 0..105 {
        s.ok(&format!("mark 1 local --reason {number}x"));
    }

    let run = s.ok("log");
    let log = items(&run.json["log"]);
    assert_eq!(log.len(), 100);
    assert_eq!(log[0]["id"], 106);
    assert_eq!(log[0]["description"], "mark fix 1 (f) as local");
    assert_eq!(s.files(".fixstack/log").len(), 100);
}

#[test]
fn nothing_before_a_damaged_entry_is_undone() {
    let s = applied();
    s.ok("retire 1");
    s.write(".fixstack/log/2", "damaged");
    let before = s.state();

    s.exits(2, "undo").says("an entry of the log is damaged");

    assert_eq!(s.state(), before);
}
