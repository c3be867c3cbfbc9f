//! Uncaptured edits are merged three ways whenever the records move beneath them.

use crate::support::*;

/// Fix 1 has line 5 of `a`, and the user has edited line 15 in the tree.
fn edited() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("apply");
    s.edit("a", &lines(&[(5, "one"), (15, "mine")]));
    s
}

#[test]
fn a_capture_after_a_pull_merges_the_edit_with_what_has_come() {
    for forgotten in ["", ".fixstack/.git"] {
        let s = edited();
        s.sh(&format!("rm -rf {forgotten}"));
        s.line_fix(2, "a", 25, "theirs", UNTESTED);

        s.ok("capture 1");

        assert_eq!(
            s.tree("a"),
            lines(&[(5, "one"), (15, "mine"), (25, "theirs")])
        );
        assert_contains(&s.read("patches/1.patch"), "+mine");
        assert_lacks(&s.read("patches/1.patch"), "theirs");
    }
}

#[test]
fn apply_after_a_pull_brings_the_edit_along_and_still_reports_it() {
    let s = edited();
    s.line_fix(1, "a", 5, "amended", UNTESTED);

    s.exits(1, "apply").says("1 hand edit: a");

    assert_eq!(s.tree("a"), lines(&[(5, "amended"), (15, "mine")]));
    let diff = s.ok("diff").json["diff"]["files"][0].clone();
    assert_eq!([&diff["added"], &diff["removed"]], [1, 1]);
}

#[test]
fn an_edit_that_conflicts_with_a_pull_gets_markers_and_is_captured_once_resolved() {
    let s = edited();
    s.line_fix(2, "a", 15, "theirs", UNTESTED);

    s.exits(1, "capture 2").says("a has conflict markers");
    assert_eq!(s.ok("status").json["status"]["unresolved"][0], "a");
    assert_contains(
        &s.tree("a"),
        "theirs\n=======\nmine\n>>>>>>> your uncaptured edit",
    );

    s.edit("a", &lines(&[(5, "one"), (15, "both")]));
    s.ok("capture 2");
    assert_contains(&s.read("patches/2.patch"), "+both");
}

#[test]
fn a_bump_merges_an_edit_into_a_renamed_file_and_undo_takes_it_back() {
    let s = edited();
    let before = s.state();
    s.sh("rm ../up/a");
    s.commit("Rename", &[("moved", &lines(&[(25, "up")]))]);

    s.ok("bump main");
    assert_eq!(s.files(".fixstack/tree"), ["b", "moved"]);
    assert_eq!(
        s.tree("moved"),
        lines(&[(5, "one"), (15, "mine"), (25, "up")])
    );

    s.ok("undo");
    assert_eq!(s.state(), before);
}

#[test]
fn a_bump_that_would_conflict_with_an_edit_changes_nothing() {
    let s = edited();
    let before = s.state();
    s.commit("Clash", &[("a", &lines(&[(15, "up")]))]);

    s.exits(1, "bump main")
        .says("your uncaptured edits of a would conflict");

    assert_eq!(s.state(), before);
    assert!(!s.path(".fixstack/bump-report.md").exists());
}

#[test]
fn a_new_file_in_the_place_of_upstreams_new_folder_is_refused_before_any_change() {
    let s = edited();
    s.edit("d", "mine\n");
    let before = s.state();
    s.commit("Folder", &[("a", &lines(&[(25, "up")])), ("d/f", "f\n")]);

    s.exits(1, "bump main").says("edits of d would conflict");

    assert_eq!(s.state(), before);
}

#[test]
fn status_names_the_edits_that_are_put_away_and_a_tree_whose_state_is_lost() {
    let s = edited();
    s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
    s.exits(1, "bump main");
    assert_eq!(s.ok("status").json["status"]["put_away"][0], "a");

    s.ok("bump --abort");
    s.write(".fixstack/state/tree", "damaged");
    assert_eq!(s.ok("status").json["status"]["tree"], "unknown");
}

#[test]
fn an_edit_comes_back_after_a_conflict_in_its_file() {
    for (ending, line_5) in [("--continue", "resolved"), ("--abort", "one")] {
        let s = edited();
        s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
        s.exits(1, "bump main").says("put away");
        assert_lacks(&s.tree("a"), "mine");
        s.edit("a", &lines(&[(5, "resolved")]));

        s.ok(&format!("bump {ending}"));

        assert_eq!(s.tree("a"), lines(&[(5, line_5), (15, "mine")]));
        assert_lacks(&s.read("patches/1.patch"), "mine");
    }
}

#[test]
fn undo_takes_out_the_markers_that_a_retire_has_put_into_an_edit() {
    let s = edited();
    s.edit("a", &lines(&[(5, "mine")]));
    let before = s.state();

    s.ok("retire 1").says("your uncaptured edits of a conflict");
    assert_contains(&s.tree("a"), "5\n=======\nmine\n");

    s.ok("undo");
    assert_eq!(s.state(), before);
}

#[test]
fn a_binary_edit_that_cannot_be_merged_is_rescued() {
    let s = edited();
    s.edit("a", "\0mine");

    s.ok("retire 1").says("kept in .fixstack/rescued/1");

    assert_eq!(s.read(".fixstack/rescued/1/a"), "\0mine");
    assert_eq!(s.tree("a"), lines(&[]));
}

#[test]
fn status_does_not_call_a_tree_current_that_git_has_taken_fixes_out_of() {
    let s = edited();
    s.sh("cd .fixstack/tree; git checkout -qf HEAD~1");

    assert_eq!(s.ok("status").json["status"]["tree"], "checked-out");
    s.exits(1, "drop 1").says("not on top of the fixes");
}

#[test]
fn status_and_diff_show_an_edited_copy() {
    let s = edited();
    s.append("fixstack.yaml", "overlays: [{dir: over}]\n");
    s.sh("fixstack apply --force; fixstack render");
    s.write("over/a", lines(&[(5, "one"), (20, "copy")]));

    let stale = s.ok("status").json["status"]["stale"].to_string();
    assert_contains(&stale, "over/a has been edited");
    let diff = s.ok("diff").json["diff"].clone();
    assert_eq!(diff["copies"][0], "over/a");
    assert_contains(diff["patch"].as_str().unwrap(), "-20\n+copy\n");
}
