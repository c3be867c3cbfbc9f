//! How a fix is known in upstream's history without a word in its record, and what undoes a landing.

use crate::support::*;

fn sandbox() -> Sandbox {
    Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))])
}

fn with_rationale(s: &Sandbox, text: &str) {
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.sh(&format!(
        "sed -i 's/^rationale:.*/rationale: \"{text}\"/' fixes/0001-f.yaml"
    ));
}

#[test]
fn a_commit_with_the_same_changed_lines_is_the_fix_however_it_is_rewritten_later() {
    let s = sandbox();
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.commit("Change the context", &[("a", &lines(&[(3, "new")]))]);
    s.commit("Other words", &[("a", &lines(&[(3, "new"), (5, "mine")]))]);
    s.commit("Rewrite", &[("a", &lines(&[(5, "quite different")]))]);

    assert_contains(&s.ok("bump main").each("reason"), "makes the same change");
}

#[test]
fn a_change_id_and_a_cherry_picks_line_name_the_commit() {
    let id = "Change-Id: I0123456789abcdef0123456789abcdef01234567";
    let s = sandbox();
    s.commit(
        &format!("Fix\n\n{id}"),
        &[("a", &lines(&[(5, "reviewed")]))],
    );
    with_rationale(&s, id);
    assert_contains(&s.ok("bump main").each("reason"), "has its Change-Id");

    let s = sandbox();
    let commit = s.commit("Fix", &[("a", &lines(&[(5, "reviewed")]))]);
    with_rationale(&s, &format!("(cherry picked from commit {commit})"));
    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn backports_that_rewrite_each_other_are_absorbed_together() {
    let s = sandbox();
    s.commit("Guess", &[("a", &lines(&[(5, "guess")]))]);
    s.commit("Measure", &[("a", &lines(&[(5, "measure")]))]);
    s.sh("git -C ../up revert --no-edit HEAD");
    s.ok("pick main~3..main");

    assert_eq!(
        s.ok("bump main").each("outcome"),
        "absorbed absorbed absorbed"
    );
}

#[test]
fn a_revert_undoes_a_landing_whatever_happens_around_it() {
    let text =
        |guard: &str, call: &str| format!("int f(int n) {{\n  open(A{guard}  {call}(n);\n}}\n");
    let guard = ");\n  if (n < 0) return -1;\n";
    // Each has the fix, whether the revert says that it is one, and the call by then.
    for (fixed, is_named, call) in [
        (" | B);\n", false, "use"),
        (guard, false, "use"),
        (guard, true, "renamed"),
    ] {
        let s = Sandbox::new(&[("a.c", &text(");\n", "use"))]);
        let fix = s.commit("Fix", &[("a.c", &text(fixed, "use"))]);
        s.ok("pick main");
        let message = if is_named {
            format!("Undo\n\nThis reverts commit {fix}.")
        } else {
            "Tidy".to_owned()
        };
        s.commit(&message, &[("a.c", &text(");\n", call))]);
        s.commit("Rename", &[("a.c", &text(");\n", "other"))]);

        let bump = s.run("bump main");

        assert_ne!(bump.each("outcome"), "absorbed", "{fixed}");
        bump.says("is not absorbed");
    }
}

#[test]
fn a_changelog_that_upstream_replaces_undoes_no_landing() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("CHANGES.rst", "Old\n")]);
    s.commit(
        "Fix",
        &[
            ("a", &lines(&[(5, "fixed")])),
            ("CHANGES.rst", "A fix\nOld\n"),
        ],
    );
    s.ok("pick main");
    s.commit("Release", &[("CHANGES.rst", "Old\n")]);

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn an_amendment_of_a_backport_is_not_absorbed_with_it() {
    let s = sandbox();
    s.commit("Fix", &[("a", &lines(&[(5, "if (n < 0)")]))]);
    s.ok("pick main");
    s.edit("a", &lines(&[(5, "if (n <= 0)")]));
    s.ok("capture 1");

    s.exits(1, "bump main")
        .says("you have amended the fix since");
}

#[test]
fn a_guard_that_upstream_takes_from_one_of_two_places_stays_a_fix() {
    let text = |first: &str, second: &str| {
        format!("int f() {{\n{first}  one();\n}}\nint g() {{\n{second}  two();\n}}\n")
    };
    let guard = "  if (size < 0) return -1;\n";
    let s = Sandbox::new(&[("a.c", &text("", ""))]);
    s.commit("Fix", &[("a.c", &text(guard, guard))]);
    s.ok("pick main");
    s.commit("Tidy", &[("a.c", &text(guard, ""))]);

    s.ok("bump main");

    assert_eq!(s.tree("a.c"), text(guard, guard));
}

/// A fix that one bump has retired, and that upstream then takes back beside another change.
fn retired_and_reverted() -> Sandbox {
    let s = sandbox();
    s.commit("Fix", &[("a", &lines(&[(5, "fixed")]))]);
    s.ok("pick main");
    s.ok("bump main");
    s.commit("Tidy", &[("a", &lines(&[(3, "other")]))]);
    assert_contains(&s.transcript("forecast"), "review");
    s.exits(1, "bump main")
        .says("no longer has its change at a:5, since");
    s
}

#[test]
fn a_retired_fix_whose_old_code_is_back_stops_the_bump_and_can_be_applied_again() {
    let s = retired_and_reverted();

    s.sh("sed -i '/^retired:/d' fixes/0001-fix.yaml");
    s.ok("bump --continue");

    assert_eq!(s.tree("a"), lines(&[(3, "other"), (5, "fixed")]));
}

#[test]
fn a_retired_fix_whose_old_code_is_back_can_be_left_out() {
    let s = retired_and_reverted();

    s.ok("bump --continue --accept 1");

    assert_eq!(s.tree("a"), lines(&[(3, "other")]));
    assert_contains(&s.read("fixes/0001-fix.yaml"), "retired:");
}

#[test]
fn a_deleted_file_that_upstream_renames_and_rewrites_is_not_absorbed() {
    let s = sandbox();
    s.ok("new unwanted");
    s.sh("rm .fixstack/tree/b");
    s.ok("capture");
    s.sh("git -C ../up mv b c");
    s.commit("Rename", &[]);
    s.commit("Rewrite", &[("c", "all new\n")]);

    s.exits(1, "bump main").says("renamed to c");
}

#[test]
fn a_line_that_upstream_has_added_close_by_is_not_added_twice() {
    let s = Sandbox::new(&[("list", "alpha\nbeta\ngamma\nkappa\nomega\n")]);
    s.files_fix(
        1,
        &[("list", "alpha\nbeta\ngamma\ndelta\nkappa\nomega\n")],
        UNTESTED,
    );
    s.commit(
        "Add two",
        &[("list", "alpha\nbeta\ndelta\nzeta\ngamma\nkappa\nomega\n")],
    );

    s.exits(1, "bump main")
        .says("upstream has added `delta` close by");
}

#[test]
fn a_resolution_that_rewords_upstreams_new_line_like_its_neighbours_undoes_nothing() {
    let rows = |names: &[&str], word: &str| -> String {
        names
            .iter()
            .map(|name| format!("link({name} {word} library)\n"))
            .collect()
    };
    let s = Sandbox::new(&[("b", &rows(&["small", "medium"], "HIDDEN"))]);
    s.files_fix(1, &[("b", &rows(&["small", "medium"], "SHOWN"))], UNTESTED);
    s.commit(
        "Add large",
        &[("b", &rows(&["small", "medium", "large"], "HIDDEN"))],
    );
    s.exits(1, "bump main");

    s.write(
        ".fixstack/tree/b",
        rows(&["small", "medium", "large"], "SHOWN"),
    );

    assert_eq!(s.ok("bump --continue").stderr, "");
}

#[test]
fn a_backport_whose_patch_is_edited_by_hand_is_not_absorbed() {
    let s = sandbox();
    s.commit("Fix", &[("a", &lines(&[(5, "if (n < 0)")]))]);
    s.ok("pick main");
    s.sh("sed -i 's/n < 0/n <= 0/' patches/0001-*");

    s.exits(1, "bump main")
        .says("you have amended the fix since");
}

#[test]
fn a_retired_fix_is_followed_into_another_file() {
    let parse = |guard: &str| {
        format!("int parse(int n) {{\n  open(n);\n{guard}  use(n);\n  return 0;\n}}\n")
    };
    let (guard, other) = ("  if (n < 0) return -1;\n", lines(&[]));
    for bumps_between in [false, true] {
        let s = Sandbox::new(&[("a.c", &(parse("") + &other))]);
        s.commit("Fix", &[("a.c", &(parse(guard) + &other))]);
        s.ok("pick main");
        s.ok("bump main");
        s.commit("Move", &[("a.c", &other), ("b.c", &parse(guard))]);
        if bumps_between {
            s.ok("bump main");
        }
        s.commit("Tidy", &[("b.c", &parse(""))]);

        s.exits(1, "bump main").says("no longer has its change");
    }
}

#[test]
fn a_retired_fix_is_followed_through_a_rename_in_an_earlier_bump() {
    let s = sandbox();
    s.commit("Fix", &[("a", &lines(&[(5, "fixed")]))]);
    s.ok("pick main");
    s.ok("bump main");
    s.sh("git -C ../up mv a c");
    s.commit("Rename", &[]);
    s.ok("bump main");
    s.commit("Tidy", &[("c", &lines(&[]))]);

    s.exits(1, "bump main").says("its change at c:5");
}

#[test]
fn the_revert_of_a_moved_line_is_no_second_landing() {
    let (late, early) = ("a\nb\nc\nlock\n", "lock\na\nb\nc\n");
    let s = Sandbox::new(&[("a", late)]);
    s.commit("Fix", &[("a", early)]);
    s.ok("pick main");
    s.commit("Tidy", &[("a", late)]);

    s.ok("bump main");

    assert_eq!(s.tree("a"), early);
}

#[test]
fn a_revert_counts_although_its_commit_lands_another_fix() {
    let s = sandbox();
    s.commit("Fix", &[("a", &lines(&[(5, "fixed")]))]);
    s.ok("pick main");
    let both = s.commit("Tidy", &[("a", &lines(&[(20, "other")]))]);
    s.ok("new other");
    s.edit("a", &lines(&[(5, "fixed"), (20, "other")]));
    s.ok("capture");
    s.ok(&format!("mark 2 merged --commit {both}"));

    s.ok("bump main");

    assert_eq!(s.tree("a"), lines(&[(5, "fixed"), (20, "other")]));
}

#[test]
fn an_amendment_outlives_marking_the_fix_as_merged() {
    let s = sandbox();
    let commit = s.commit("Fix", &[("a", &lines(&[(5, "n + 1")]))]);
    let submitted = "upstream: {status: submitted, url: 'https://example.org/o/r/pull/4'}\n";
    s.diff_fix(
        1,
        "a",
        &lines(&[]),
        &lines(&[(5, "n + 1")]),
        &format!("{submitted}untested: x\n"),
    );
    s.ok("apply");
    s.edit("a", &lines(&[(5, "n + 2")]));
    s.ok("capture 1");
    s.ok(&format!("mark 1 merged --commit {commit}"));

    s.exits(1, "bump main").says("you have amended");
}

#[test]
fn a_fix_that_a_point_release_retires_is_looked_for_in_the_next_release() {
    for (in_next, exit) in [("fixed", 0), ("5", 1)] {
        let s = sandbox();
        s.sh("git -C ../up checkout -qb release");
        s.commit("Fix", &[("a", &lines(&[(5, "fixed")]))]);
        s.ok("pick release");
        s.ok("bump release");
        s.sh("git -C ../up checkout -q main");
        let innocent = s.commit("Other", &[("news", "x\n")]);
        s.commit("Next", &[("a", &lines(&[(5, in_next), (20, "new")]))]);

        assert_lacks(&s.exits(exit, "bump main").stderr, &innocent[..8]);
    }
}

#[test]
fn commits_that_together_make_the_change_are_the_fix() {
    let s = sandbox();
    let fixed = lines(&[(5, "five"), (20, "twenty")]);
    s.diff_fix(1, "a", &lines(&[]), &fixed, UNTESTED);
    s.ok("apply");
    s.commit("One", &[("a", &lines(&[(5, "five")]))]);
    s.commit("Two", &[("a", &fixed)]);
    s.commit("Later", &[("a", &lines(&[(5, "other"), (20, "twenty")]))]);

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn an_edit_of_the_patch_file_is_an_amendment_too() {
    let picked_with_a_conflict = |s: &Sandbox| {
        s.commit("Drift", &[("a", &lines(&[(4, "new")]))]);
        s.commit("Fix", &[("a", &lines(&[(4, "new"), (5, "n + 1")]))]);
        s.exits(1, "pick main");
        s.edit("a", &lines(&[(5, "n + 1")]));
        s.ok("pick --continue");
    };
    let submitted = |s: &Sandbox| {
        s.line_fix(1, "a", 5, "n + 1", UNTESTED);
        let commit = s.commit("Fix", &[("a", &lines(&[(5, "n + 1")]))]);
        s.ok(&format!("mark 1 merged --commit {commit}"));
    };
    for begin in [&picked_with_a_conflict as &dyn Fn(&Sandbox), &submitted] {
        let s = sandbox();
        begin(&s);
        assert_eq!(s.ok("bump main --dry-run").each("outcome"), "absorbed");

        s.sh("sed -i 's/n + 1/n + 2/' patches/*");

        s.exits(1, "bump main")
            .says("you have amended the fix since");
    }
}

#[test]
fn a_resolution_in_an_earlier_bump_is_no_amendment() {
    let s = sandbox();
    s.commit("Rename", &[("a", &lines(&[(5, "renamed")]))]);
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    let commit = s.commit("Fix", &[("a", &lines(&[(5, "reviewed")]))]);
    s.ok(&format!("mark 1 merged --commit {commit}"));
    s.exits(1, "bump main~1");
    s.edit("a", &lines(&[(5, "mine, renamed")]));
    s.ok("bump --continue");

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn an_amendment_of_order_or_indentation_counts_and_outlasts_a_mark() {
    for amended in ["two\none", "one\n  two"] {
        let s = sandbox();
        let commit = s.commit("Fix", &[("a", &lines(&[(5, "one\ntwo")]))]);
        s.ok("pick main");
        s.edit("a", &lines(&[(5, amended)]));
        s.ok("capture 1");
        s.ok(&format!("mark 1 backport --commit {commit}"));

        s.run("bump main").says("you have amended the fix since");
    }
}

#[test]
fn a_word_of_ones_own_in_a_picks_resolution_is_an_amendment() {
    let s = sandbox();
    s.commit("Drift", &[("a", &lines(&[(4, "new")]))]);
    s.commit("Fix", &[("a", &lines(&[(4, "new"), (5, "free(p)")]))]);
    s.exits(1, "pick main");
    s.edit("a", &lines(&[(5, "free(p, OURS)")]));
    s.ok("pick --continue");

    s.exits(1, "bump main")
        .says("you have amended the fix since");
}

#[test]
fn a_later_version_does_not_take_an_earlier_one_back() {
    let s = Sandbox::new(&[("a", &lines(&[(5, "version = 1.1.0")]))]);
    for version in ["1.1.1", "1.2.0"] {
        s.commit(
            version,
            &[("a", &lines(&[(5, &format!("version = {version}"))]))],
        );
    }
    s.ok("pick main~1");

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn the_revert_of_a_retired_fix_is_seen_behind_a_merge() {
    let s = sandbox();
    s.commit("Fix", &[("a", &lines(&[(5, "5\nguard(p)")]))]);
    s.sh("fixstack pick main; fixstack bump main; git -C ../up revert --no-edit HEAD");
    s.commit("Rewrite", &[("a", &lines(&[(5, "other words")]))]);
    s.sh("cd ../up; git checkout -qb release main~3; git merge -q --no-ff -m Merge main");

    assert_eq!(s.exits(1, "bump release").each("outcome"), "review");
}
