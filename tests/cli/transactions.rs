//! Every change rebases the later fixes, covers every combination of features, and lands where the
//! user meant it to.

use crate::fixtures::*;
use crate::support::*;

/// Two captured fixes, on lines 10 and 13 of `a`: each is in the other's context.
fn neighbours() -> Sandbox {
    let s = no_fixes();
    s.ok("new One");
    s.edit("a", &lines(&[(10, "one")]));
    s.ok("capture");
    s.ok("new Two");
    s.edit("a", &lines(&[(10, "one"), (13, "two")]));
    s.ok("capture");
    s
}

#[test]
fn retire_rebases_a_neighbouring_fix() {
    let s = neighbours();

    let run = s.ok("retire 1");

    assert_eq!(run.stderr, "");
    assert_eq!(s.tree("a"), lines(&[(13, "two")]));
    assert_lacks(&s.read("patches/0002-two.patch"), "one");
    s.ok("check");
}

#[test]
fn retire_takes_a_fix_out_of_a_later_copy() {
    let s = two_fixes();
    s.write("patches/a", lines(&[(5, "one"), (20, "copied")]));
    s.copy_fix(3, "a", "patches/a", UNTESTED);
    s.ok("apply");

    s.ok("retire 1");

    assert_eq!(s.tree("a"), lines(&[(20, "copied")]));
}

#[test]
fn retire_stops_at_a_conflict_in_another_combination_of_features() {
    let s = two_fixes();
    let for_gpu = format!("when: [gpu]\n{UNTESTED}");
    s.diff_fix(
        3,
        "a",
        &lines(&[(5, "one")]),
        &lines(&[(5, "gpu")]),
        &for_gpu,
    );
    s.ok("verify");
    let before = s.state();

    s.exits(1, "retire 1")
        .says("fix 3 (f): conflict")
        .says("with features `gpu`");
    s.ok("retire --abort");

    assert_eq!(s.state(), before);
}

#[test]
fn retiring_an_absorbed_fix_keeps_the_evidence() {
    let s = applied();
    s.commit("Take it", &[("a", &lines(&[(5, "one")]))]);
    s.ok("bump main");
    let before = s.state();

    s.ok("retire 1");
    s.ok("retire 1 --reason Other");

    assert_contains(&s.read("fixes/0001-f.yaml"), "Absorbed at");
    assert_eq!(s.state(), before);
}

#[test]
fn renumber_moves_a_fix_past_its_neighbour_in_both_directions() {
    let s = neighbours();
    let before = s.state();

    let later = s.ok("renumber 1 3");
    assert_eq!(later.each("slug"), "two one");
    assert_eq!(later.stderr, "");
    assert_eq!(s.state().tree, before.tree);
    s.ok("check");

    s.ok("renumber 3 1");
    assert_eq!(s.state(), before);
}

#[test]
fn renumber_says_so_when_the_tree_changes() {
    let s = Sandbox::new(&[("a.c", "void f(void) {\n  start();\n}\n")]);
    for (id, call) in [(1, "one();"), (2, "two();")] {
        let edit = format!("{{file: a.c, insert-after: 'start();', with: '{call}'}}");
        s.record(id, &format!("patch: [{edit}]\n{UNTESTED}"));
    }
    s.ok("verify");

    s.ok("renumber 1 3")
        .says("the new order has changed the tree for features `default`: a.c");

    assert_eq!(
        s.tree("a.c"),
        "void f(void) {\n  start();\n  one();\n  two();\n}\n"
    );
}

#[test]
fn recorded_results_follow_a_renumbered_fix() {
    let s = applied();
    s.ok("verify --prove --record");
    let proofs = s.read("LOCAL_FIXES.md").matches("proven at").count();

    s.ok("renumber 1 3");

    assert!(proofs >= 2);
    assert_eq!(
        s.read("LOCAL_FIXES.md").matches("proven at").count(),
        proofs
    );
}

#[test]
fn a_retire_merges_the_edits_that_it_runs_into() {
    let s = neighbours();
    s.edit("a", &lines(&[(10, "one"), (13, "two"), (28, "mine")]));

    s.ok("retire 1").says("your edits of a stay in the tree");

    assert_eq!(s.tree("a"), lines(&[(13, "two"), (28, "mine")]));
}

#[test]
fn capture_follows_a_renumbered_fix() {
    let s = neighbours();
    s.ok("edit 1");
    s.edit("b", "for one\n");
    s.ok("renumber 1 3");
    s.ok("renumber 2 1");

    s.ok("capture");

    assert_contains(&s.read("patches/0003-one.patch"), "+for one");
    assert_lacks(&s.read("patches/0001-two.patch"), "for one");
}

#[test]
fn capture_refuses_a_number_that_now_belongs_to_another_fix() {
    let s = neighbours();
    s.edit("b", "for two\n");
    s.sh("mv fixes/0002-two.yaml fixes/0002-of-another-branch.yaml");
    let before = s.state();

    s.exits(2, "capture")
        .says("you were editing fix 2 (two), which the project no longer has");

    assert_eq!(s.state(), before);
}

#[test]
fn capture_does_not_take_a_partial_tree_for_edits_once_its_state_is_lost() {
    let s = applied();
    s.ok("apply --upto 1");
    s.write(".fixstack/state/tree", "");
    s.append(".fixstack/tree/a", "more\n");
    let before = s.state();

    s.exits(1, "capture 2").says("is lost or damaged");

    assert_eq!(s.state(), before);
}

#[test]
fn move_says_so_when_another_combination_loses_the_hunk() {
    let s = no_fixes();
    s.diff_fix(
        1,
        "a",
        &lines(&[]),
        &lines(&[(3, "early"), (25, "late")]),
        UNTESTED,
    );
    s.line_fix(2, "b", 5, "gpu", &format!("when: [gpu]\n{UNTESTED}"));
    s.ok("verify");

    let run = s.ok("--features gpu move 1 2 --hunk 2");

    run.says("moving these hunks has changed the tree for features `default`: a");
    assert_eq!(s.tree("a"), lines(&[(3, "early")]));
    s.ok("check");
}

#[test]
fn a_verified_bump_builds_the_tree_that_apply_writes() {
    let s = no_fixes();
    let build = "echo \"[$FIXSTACK_FEATURES]\" >> $FIXSTACK_ROOT/../built";
    s.append(
        "fixstack.yaml",
        &format!("features: [[cuda], [rocm]]\nbuild: [{{run: '{build}'}}]\n"),
    );
    s.line_fix(1, "a", 5, "cuda", &format!("when: [cuda]\n{UNTESTED}"));
    s.line_fix(2, "b", 5, "rocm", &format!("when: [rocm]\n{UNTESTED}"));
    s.ok("render");

    s.commit("Second", &[("c", "2\n")]);
    s.ok("bump main --verify");
    assert_eq!(s.ok("apply").list("written"), "");

    s.commit("Third", &[("c", "3\n")]);
    let text = s.transcript("bump main --verify --features rocm");
    assert_contains(&text, "merged and verified with features `rocm`");
    assert_eq!(s.read("../built"), "[]\n[rocm]\n");
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_cannot_be_written_is_an_error() {
    let s = applied();

    let code = s.sh("fixstack --json verify > /dev/full 2> ../stderr || echo $?");

    assert_eq!(code, "3");
    assert_contains(&s.read("../stderr"), "cannot write to standard output");
}
