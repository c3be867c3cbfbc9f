//! Reordering, inserting, folding, dropping, restoring and splitting fixes.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::fixtures::*;
use crate::support::*;

/// One fix for each of these changes to the lines of `a`, each on top of the last.
fn stack_of(changes: &[(usize, &str)]) -> Sandbox {
    let s = no_fixes();
    let text_after = |count: usize| {
        let newest_first: Vec<_> = changes[..count].iter().rev().copied().collect();
        lines(&newest_first)
    };
    for count in 1..=changes.len() {
        let id = count as u32;
        s.diff_fix(
            id,
            "a",
            &text_after(count - 1),
            &text_after(count),
            UNTESTED,
        );
    }
    s.ok("render");
    s.ok("apply");
    s
}

fn order(s: &Sandbox) -> String {
    s.ok("list").each("id")
}

#[test]
fn a_reorder_keeps_numbers_and_tree_and_the_way_back_stores_nothing() {
    let s = stack_of(&[(5, "one"), (7, "two"), (20, "three")]);
    let before = s.state();

    let run = s.ok("reorder 3 --before 1");

    assert_eq!(run.each("id"), "3 1 2");
    assert_eq!(s.state().tree, before.tree);
    assert_contains(&s.read("fixes/0003-f.yaml"), "after: 0");
    assert_contains(&s.read("LOCAL_FIXES.md"), "the order 3, 1, 2");
    s.ok("check");
    s.ok("apply --upto 3");
    assert_eq!(s.tree("a"), lines(&[(20, "three")]));

    s.ok("reorder 3 --after 2");
    assert_eq!(s.state(), before);
}

#[test]
fn every_command_goes_by_position_in_a_reordered_stack() {
    let s = stack_of(&[(5, "one"), (7, "two"), (20, "three")]);
    s.ok("reorder 1 --after 3");

    s.ok("edit 3");
    assert_eq!(s.tree("a"), lines(&[(7, "two"), (20, "three")]));
    s.edit("a", &lines(&[(7, "two"), (20, "tres")]));
    s.ok("capture");
    s.ok("new Fourth");
    s.edit("b", "fourth\n");
    s.ok("capture");
    assert_eq!(order(&s), "2 3 1 4");

    s.commit("Elsewhere", &[("a", &lines(&[(28, "theirs")]))]);
    assert_eq!(s.ok("bump main").each("id"), "2 3 1 4");
    let all = [(5, "one"), (7, "two"), (20, "tres"), (28, "theirs")];
    assert_eq!(s.tree("a"), lines(&all));

    s.ok("renumber 3 9");
    assert_eq!(order(&s), "2 4 9 1");
    s.ok("drop 9");
    assert_eq!(order(&s), "2 4 1");
    s.ok("check");
}

#[test]
fn fixes_on_adjoining_lines_pass_each_other() {
    let s = stack_of(&[(5, "one"), (6, "two")]);

    s.ok("reorder 2 --before 1");

    assert_eq!(s.tree("a"), lines(&[(5, "one"), (6, "two")]));
    s.ok("apply --upto 2");
    assert_eq!(s.tree("a"), lines(&[(6, "two")]));
}

#[test]
fn a_reorder_on_the_same_lines_stops_and_can_be_resolved_or_aborted() {
    let s = stack_of(&[(5, "one"), (5, "two")]);
    let before = s.state();

    s.exits(1, "reorder 2 --before 1")
        .says("fixstack reorder --continue");
    assert_eq!(s.state().committed, before.committed);
    s.exits(1, "bump --continue").says("a reorder has stopped");
    s.ok("reorder --abort");
    assert_eq!(s.state(), before);

    s.exits(1, "reorder 2 --before 1");
    s.edit("a", &lines(&[(5, "half")]));
    s.exits(1, "reorder --continue").says("fix 1");
    s.replace("fixes/0002-f.yaml", "Because.", "Written meanwhile.");
    s.edit("a", &lines(&[(5, "two")]));
    s.ok("reorder --continue");

    assert_eq!(order(&s), "2 1");
    assert_eq!(s.state().tree, before.tree);
    assert_contains(&s.read("fixes/0002-f.yaml"), "Written meanwhile.");
    s.ok("check");
}

#[test]
fn a_reorder_that_would_change_the_tree_is_refused() {
    let s = stack_of(&[(5, "one"), (5, "5")]);
    let before = s.state();

    s.exits(1, "reorder 2 --before 1").says("the tree differs");

    assert_eq!(s.state(), before);
}

#[test]
fn no_fix_comes_before_one_that_it_needs() {
    let s = with_dependent_fix();

    s.exits(1, "reorder 1 --after 3").says("needs fix 1");
    s.exits(1, "drop 1").says("needs fix 1");
    s.exits(2, "reorder 1 --after 1").says("cannot come");
    s.exits(2, "reorder 1 --after 8").says("no fix 8");

    s.append("fixes/0003-f.yaml", "after: 0\n");
    s.exits(2, "list").says("does not come before it");
}

#[test]
fn an_order_written_by_hand_is_checked() {
    let s = applied();

    s.append("fixes/0001-f.yaml", "after: 7\n");
    s.exits(2, "list").says("no fix 7").says("0001-f.yaml:");
    s.replace("fixes/0001-f.yaml", "after: 7", "after: 1");
    s.exits(2, "list").says("circle");
    s.replace("fixes/0001-f.yaml", "after: 1", "after: 2");
    s.exits(1, "check");
    s.ok("render");
    assert_eq!(order(&s), "2 1");
}

#[test]
fn a_new_fix_is_written_at_its_place() {
    let s = stack_of(&[(5, "one"), (9, "two")]);

    s.ok("new Between --after 1");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    s.edit("a", &lines(&[(5, "one"), (7, "between")]));
    s.ok("capture");

    assert_eq!(order(&s), "1 3 2");
    let all = lines(&[(5, "one"), (7, "between"), (9, "two")]);
    assert_eq!(s.tree("a"), all);
    s.ok("check");

    s.ok("new Last --after 2");
    assert_lacks(&s.read("fixes/0004-last.yaml"), "after:");
}

#[test]
fn a_fold_joins_change_prose_tests_and_results() {
    let s = with_dependent_fix();
    s.replace("fixes/0002-f.yaml", "Because.", "|\n  First.\n\n  Second.");
    s.replace("fixes/0003-f.yaml", "needs: [1]", "needs: [2]");
    s.ok("verify --record");
    let before = s.state();

    s.ok("fold 2 1");

    assert_eq!(order(&s), "1 3");
    assert_eq!(s.state().tree, before.tree);
    assert!(!s.path("patches/2.patch").exists());
    assert_contains(&s.read("fixes/0003-f.yaml"), "needs: [1]");
    insta::assert_snapshot!(s.read("fixes/0001-f.yaml"), @r"
    # kept
    title: Fix 1
    rationale: |
      Because.

      Fix 2.

      First.

      Second.
    patch: patches/1.patch
    tests: [{name: runs, run: grep -q one a}, {name: reads, present: two}]
    upstream: {status: candidate}
    ");
    assert_lacks(&s.read("fixstack.evidence.json"), "\"fix\": 2");
    assert_contains(&s.read("fixstack.evidence.json"), "reads");
    s.ok("check");
    assert_eq!(s.ok("verify").results(), "passed passed");

    s.ok("undo");
    assert_eq!(s.state(), before);
}

#[test]
fn a_fold_keeps_anchored_edits_and_both_tests_of_one_name() {
    let s = Sandbox::new(&[("a.c", "int f() { return 1; }\nint g() { return 2; }\n")]);
    for (id, old, new) in [(1, "1", "10"), (2, "2", "20")] {
        let edit = format!("{{file: a.c, replace: 'return {old};', with: 'return {new};'}}");
        let test = tested(&format!("{{name: t, present: '{new}'}}"));
        s.record(id, &format!("patch: [{edit}]\n{test}"));
    }
    s.ok("apply");
    let tree = s.tree("a.c");

    s.ok("fold 1 2");

    assert_eq!(s.tree("a.c"), tree);
    assert!(!s.path("patches").exists());
    assert_eq!(s.ok("verify").results(), "passed passed");
}

#[test]
fn a_fold_past_the_same_lines_stops_and_one_into_the_neighbour_does_not() {
    let s = stack_of(&[(20, "one"), (5, "two"), (5, "three")]);
    let before = s.state();

    s.exits(1, "fold 3 1").says("fixstack fold --continue");
    s.ok("fold --abort");
    s.exits(2, "fold 1 1").says("itself");
    assert_eq!(s.state(), before);

    s.ok("fold 3 2");
    assert_eq!(s.state().tree, before.tree);
}

#[test]
fn a_drop_deletes_record_patch_and_results_and_restacks() {
    let s = stack_of(&[(5, "one"), (7, "two")]);
    s.replace(
        "fixes/0001-f.yaml",
        "untested: x",
        "tests: [{name: t, present: one}]",
    );
    s.ok("verify --record");
    let before = s.state();

    s.ok("drop 1");

    assert_eq!(s.tree("a"), lines(&[(7, "two")]));
    assert_eq!(s.files("patches"), ["2.patch"]);
    assert_lacks(&s.read("fixstack.evidence.json"), "\"fix\": 1");
    s.ok("check");
    s.ok("undo");
    assert_eq!(s.state(), before);
}

#[test]
fn a_drop_leaves_a_file_of_the_host_that_the_fix_copied() {
    let s = no_fixes();
    s.write("include/config.h", "ours\n");
    s.copy_fix(1, "config.h", "include/config.h", UNTESTED);

    s.ok("drop 1");

    assert_eq!(s.read("include/config.h"), "ours\n");
}

#[test]
fn a_drop_stops_where_a_later_fix_rests_on_it() {
    let s = stack_of(&[(5, "one"), (5, "two")]);

    s.exits(1, "drop 1").says("fixstack drop --continue");
    assert!(s.path("fixes/0001-f.yaml").exists());
    s.edit("a", &lines(&[(5, "two")]));
    s.ok("drop --continue");

    assert_eq!(order(&s), "2");
    assert_eq!(s.tree("a"), lines(&[(5, "two")]));
    s.ok("check");
}

#[test]
fn a_restore_takes_back_a_retire() {
    let s = applied();
    let before = s.state();

    s.ok("retire 1");
    s.ok("restore 1");

    assert_eq!(s.state(), before);
}

#[test]
fn a_restore_merges_from_the_pin_that_the_patch_was_written_for() {
    let s = applied();
    s.ok("retire 1");
    s.ok("retire 2");
    let a = lines(&[(7, "theirs")]);
    let b = lines(&[(5, "theirs")]);
    s.commit("Nearby", &[("a", &a), ("b", &b)]);
    s.ok("bump main");

    s.ok("restore 1");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (7, "theirs")]));

    s.exits(1, "restore 2").says("conflict");
    assert_contains(&s.tree("b"), "<<<<<<<");
    s.ok("restore --abort");
    s.ok("check");
}

#[test]
fn a_fix_that_upstream_has_stays_retired() {
    let s = applied();
    s.commit("Take it", &[("a", &lines(&[(5, "one")]))]);
    s.ok("bump main");
    let before = s.state();

    s.exits(1, "restore 1").says("would change nothing");

    assert_eq!(s.state(), before);
}

fn hunk_names(s: &Sandbox, id: u32) -> Vec<String> {
    let run = s.ok(&format!("show {id} --hunks"));
    let hunks = items(&run.json["show"]["hunks"]).iter();
    let name = |hunk: &serde_json::Value| hunk["name"].as_str().unwrap().to_owned();
    hunks.map(name).collect()
}

#[test]
fn the_names_of_hunks_hold_from_one_move_to_the_next() {
    let s = no_fixes();
    let added = |line: &str| format!("{line}\nsame");
    let (first, second, third) = (added("5"), added("15"), added("25"));
    let all = [(2, "other"), (5, &*first), (15, &*second), (25, &*third)];
    s.diff_fix(1, "a", &lines(&[]), &lines(&all), UNTESTED);
    s.ok("new Taker");
    let names = hunk_names(&s, 1);

    for name in [&names[1], &names[0], &names[3]] {
        s.ok(&format!("move 1 2 --hunk {name}"));
    }

    s.ok("apply --upto 1");
    assert_eq!(s.tree("a"), lines(&[(15, &second)]));
    assert_eq!(
        hunk_names(&s, 2),
        [0, 1, 3].map(|index| names[index].clone())
    );
    s.ok(&format!("move 1 2 --hunk {}", names[2]));
    let letters = &names[1][..5];
    s.exits(2, &format!("move 2 1 --hunk {letters}"))
        .says("several hunks");
}

#[test]
fn a_hunk_is_split_by_its_lines() {
    let s = no_fixes();
    let both = lines(&[(5, "one"), (6, "two")]);
    s.diff_fix(1, "a", &lines(&[]), &both, UNTESTED);
    s.ok("new Taker");
    insta::assert_snapshot!(s.transcript("show 1 --lines"), @r"
    $ fixstack show 1 --lines
    hunk 1: a @@ -5,2 +5,2 @@ (ttqxw)
       1 -5
       2 -6
       3 +one
       4 +two
    [exit 0]
    ");

    s.exits(2, "move 1 2 --hunk 1:4-5").says("no lines");
    s.ok("move 1 2 --hunk 1:1,1:3");

    assert_eq!(s.tree("a"), both);
    s.ok("apply --upto 1");
    assert_eq!(s.tree("a"), lines(&[(6, "two")]));
}

proptest! {
    #![proptest_config(Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..Config::default()
    })]

    /// Each fix rewrites one line of six in a row, so every two of them are in each other's way.
    #[test]
    fn any_surgery_leaves_each_fix_its_own_lines(
        steps in prop::collection::vec((0..6u8, 0..6usize, 0..6usize), 7)
    ) {
        let changes: Vec<(usize, &str)> = (11..).zip(["a", "b", "c", "d", "e", "f"]).collect();
        let s = stack_of(&changes);
        let mut model: Vec<(usize, Vec<(usize, &str)>)> =
            (1..).zip(changes.iter().map(|change| vec![*change])).collect();

        for (kind, one, other) in steps {
            let (id, own_lines) = model.remove(one % model.len());
            let Some(index) = other.checked_rem(model.len()) else {
                return Ok(());
            };
            let neighbour = model[index].0;
            if kind == 0 {
                s.ok(&format!("fold {id} {neighbour}"));
                model[index].1.extend(own_lines);
            } else if kind % 2 == 0 {
                s.ok(&format!("reorder {id} --before {neighbour}"));
                model.insert(index, (id, own_lines));
            } else {
                s.ok(&format!("reorder {id} --after {neighbour}"));
                model.insert(index + 1, (id, own_lines));
            }
        }

        s.ok("check");
        let mut so_far = Vec::new();
        for (id, own_lines) in model {
            so_far.extend(own_lines);
            s.ok(&format!("apply --upto {id}"));
            prop_assert_eq!(s.tree("a"), lines(&so_far));
        }
    }
}

/// Fixes 1 and 2 of one file, with these notes above their diffs.
fn with_notes(first: &str, second: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.line_fix(2, "a", 25, "two", UNTESTED);
    s.replace("patches/1.patch", "A header.\n\n", first);
    s.replace("patches/2.patch", "A header.\n\n", second);
    s
}

#[test]
fn a_fold_keeps_both_notes_above_the_diff() {
    let mail = |subject: &str| {
        format!(
            "From {} Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\nSubject: {subject}\n\n\
             Why.\n---\n a | 2 +-\n 1 file changed\n\n",
            "1".repeat(40)
        )
    };
    let (one, two) = (mail("One"), mail("Two"));
    for (first, second, both) in [
        ("First.\n\n", "Second.\n", "First.\n\nSecond.\n\n"),
        ("", "Second.\r\n\r\n", "Second.\n\n"),
        ("Same.\n\n", "Same.\n", "Same.\n\n"),
        (&one, &two, &format!("{one}{two}")),
    ] {
        let s = with_notes(first, second);
        s.ok("apply");

        s.ok("fold 2 1");

        let patch = s.read("patches/1.patch");
        assert_eq!(patch.split_once("diff --git").unwrap().0, both);
        s.ok("check");
        assert_eq!(s.tree("a"), lines(&[(5, "one"), (25, "two")]));
    }
}

#[test]
fn a_fold_that_leaves_no_diff_keeps_the_notes_in_the_rationale() {
    let s = with_notes("First.\n", "");
    s.diff_fix(2, "a", &lines(&[(5, "one")]), &lines(&[]), UNTESTED);

    s.ok("fold 2 1");

    assert_contains(&s.read("fixes/0001-f.yaml"), "  First.\n\n  A header.\n");
}

#[test]
fn a_move_of_all_hunks_takes_the_patchs_note_along() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.line_fix(2, "b", 5, "two", UNTESTED);
    s.write(
        "patches/1.patch",
        format!("Reviewed.\n\n{}", s.read("patches/1.patch")),
    );
    s.ok("apply");

    s.ok("move 1 2 --file a");

    assert_contains(&s.read("patches/2.patch"), "\n\nReviewed.\n\n");
}
