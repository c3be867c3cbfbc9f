//! A stopped bump or capture belongs to its own command and to the project that it began on, and
//! the user's edits are kept whatever happens.

use crate::fixtures::*;
use crate::support::*;

#[test]
fn only_its_own_command_ends_a_pause() {
    for (s, owner, other) in [
        (stopped_bump(), "bump", "capture"),
        (stopped_capture(), "capture", "bump"),
    ] {
        let before = s.state();

        for flag in ["--abort", "--continue"] {
            s.exits(1, &format!("{other} {flag}"))
                .says(&format!("a {owner} has stopped"))
                .says(&format!("`fixstack {owner} --continue`"));
        }

        assert_eq!(s.state(), before);
    }
}

#[test]
fn nothing_else_writes_the_tree_during_a_pause() {
    let s = stopped_bump();
    s.sh("ln -s project/.fixstack/tree ../link");
    let before = s.state();

    for command in [
        "apply",
        "apply --force",
        "apply --out .fixstack/tree",
        "apply --force --out ../link",
        "verify",
        "edit 1",
        "move 1 2 --hunk 1",
        "renumber 1",
        "undo",
    ] {
        s.exits(1, command).says("a bump has stopped");
        assert_eq!(s.state(), before, "{command}");
    }

    s.ok("apply --out ../elsewhere");
    assert_eq!(s.read("../elsewhere/a"), lines(&[(5, "one")]));
}

#[test]
fn a_deleted_tree_is_no_resolution() {
    let s = stopped_bump();
    let before = s.state();
    s.sh("rm -r .fixstack/tree");

    s.exits(1, "bump --continue").says("fix 1 (f): conflict");

    assert_eq!(s.state(), before);
}

#[test]
fn a_bump_waits_for_the_branch_with_its_own_pin() {
    let s = applied();
    s.sh("git init -q -b main; git add -A; git commit -qm Start");
    let second = s.commit("Clash", &[("a", &lines(&[(5, "theirs")]))]);
    let third = s.commit("Back", &[("a", &lines(&[(25, "third")]))]);
    s.sh("git checkout -qb newer");
    s.ok(&format!("bump {third}"));
    s.sh("git commit -qam Newer; git checkout -q main");
    s.exits(1, &format!("bump {second}")).says("conflict");
    s.edit("a", &lines(&[(5, "both")]));

    s.sh("git checkout -q newer");
    let before = s.state();
    for command in ["bump --continue", &format!("bump {second}"), "capture 1"] {
        s.exits(1, command)
            .says("the stopped bump cannot go on: the source was locked at");
        assert_eq!(s.state(), before, "{command}");
    }

    s.sh("git checkout -q main");
    s.ok("bump --continue");
    assert_contains(&s.read("fixstack.yaml"), &second);
    assert_eq!(s.tree("a"), lines(&[(5, "both")]));
}

#[test]
fn a_bump_refuses_a_manifest_that_names_a_third_pin_and_accepts_its_own() {
    let s = stopped_bump();
    let first = s.sh("git -C ../up rev-parse HEAD~");
    let second = s.sh("git -C ../up rev-parse HEAD");
    let third = s.commit("Third", &[("c", "3\n")]);
    s.edit("a", &lines(&[(5, "both")]));

    s.replace("fixstack.yaml", &first, &third);
    s.exits(1, "bump --continue")
        .says("the manifest's source has changed since it began");

    s.replace("fixstack.yaml", &third, &second);
    s.ok("bump --continue");
    s.ok("check");
}

#[test]
fn a_resolution_does_not_go_to_another_fix_of_the_same_number() {
    let s = stopped_bump();
    s.edit("a", &lines(&[(5, "both")]));
    s.sh("mv fixes/0001-f.yaml fixes/0001-other.yaml");
    let before = s.state();

    s.exits(1, "bump --continue")
        .says("it began with fix 1 (f), and that number is now fix 1 (other)");

    assert_eq!(s.state(), before);
}

#[test]
fn a_resolution_is_not_dropped_for_a_fix_that_has_another_number_now() {
    let s = stopped_bump();
    s.edit("a", &lines(&[(5, "both")]));
    s.sh("mv fixes/0001-f.yaml fixes/0004-f.yaml");
    let before = s.state();

    s.exits(1, "bump --continue")
        .says("it began with fix 1 (f), and that fix is now fix 4 (f)");

    assert_eq!(s.state(), before);
}

#[test]
fn a_bump_carries_a_fix_that_was_added_during_its_pause() {
    let s = stopped_bump();
    s.line_fix(3, "b", 25, "three", UNTESTED);
    s.edit("a", &lines(&[(5, "both")]));

    s.ok("bump --continue");

    assert_eq!(s.tree("b"), lines(&[(5, "two"), (25, "three")]));
    s.ok("check");
}

#[test]
fn a_resolution_that_a_retired_fix_no_longer_needs_is_rescued() {
    let s = stopped_bump();
    s.edit("a", &lines(&[(5, "both")]));
    s.ok("retire 1");

    s.ok("bump --continue").says("is kept in");

    assert_eq!(s.tree("a"), lines(&[(5, "theirs")]));
    assert_eq!(s.read(".fixstack/rescued/1/a"), lines(&[(5, "both")]));
}

#[test]
fn a_note_above_a_patch_does_not_cost_a_stopped_capture_its_edits() {
    let s = stopped_capture();
    s.replace("patches/1.patch", "A header.", "A header, and a note.");
    s.replace("patches/3.patch", "A header.", "A header, and a note.");
    s.edit("a", &lines(&[(5, "uno more")]));

    s.ok("capture --continue");

    assert_contains(&s.read("patches/1.patch"), "A header, and a note.");
    assert_contains(&s.read("patches/1.patch"), "+uno\n");
    assert_eq!(s.tree("a"), lines(&[(5, "uno more")]));
}

#[test]
fn a_capture_refuses_to_finish_on_a_fix_whose_change_was_edited() {
    let s = stopped_capture();
    s.replace("patches/1.patch", "+one", "+eins");
    s.edit("a", &lines(&[(5, "uno more")]));

    s.exits(1, "capture --continue")
        .says("fix 1 (f), which your edits are for, has changed");

    s.ok("capture --abort");
    assert_eq!(s.tree("a"), lines(&[(5, "uno")]));
    assert_eq!(s.read(".fixstack/rescued/1/a"), lines(&[(5, "uno more")]));
}

#[test]
fn an_abort_keeps_every_edit_although_a_record_is_broken() {
    let s = stopped_capture();
    s.edit("a", "precious\n");
    s.append("fixes/0002-f.yaml", "oops: [\n");

    s.ok("capture --abort");

    assert_eq!(s.tree("a"), lines(&[(5, "uno")]));
    assert_eq!(s.read(".fixstack/rescued/1/a"), "precious\n");
}

#[test]
fn an_abort_keeps_the_captured_edits_although_the_source_is_gone() {
    let s = stopped_capture();
    s.sh("mv ../up ../gone");

    s.ok("capture --abort")
        .says("the tree could not be put back");

    assert_eq!(s.read(".fixstack/rescued/1/a"), lines(&[(5, "uno")]));
}
