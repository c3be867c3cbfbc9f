//! Fixes of one branch that the other's bump, or the other's fixes, absorb.

use super::*;

/// A host in which fix 2 is retired, since fix 1 has its change of line 10.
fn with_a_held_fix() -> Sandbox {
    let s = host();
    amend_first(&s, 10, "Ant");
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 10);
    merge(&s, "main", "topic", "--merge");
    s.sh("fixstack render; git add -A; git commit -qm Merge");
    s
}

#[test]
fn a_fix_that_another_had_absorbed_is_reviewed_when_that_one_goes() {
    let start = with_a_held_fix();

    for command in ["drop", "retire"] {
        let s = start.copy();
        s.exits(1, &format!("{command} 1"))
            .says("the other fixes no longer have its change");

        let accepted = s.copy();
        accepted.ok(&format!("{command} --continue --accept 2"));
        assert_contains(&accepted.read("fixes/0002-ant.yaml"), "Given up in");
        s.sh("grep -v ^retired fixes/0002-ant.yaml > ../record; cp ../record fixes/0002-ant.yaml");
        s.ok(&format!("{command} --continue"));
        assert_eq!(s.read("copies/a"), lines(&[(10, "Ant")]));
    }
}

#[test]
fn a_backport_is_absorbed_by_the_other_branchs_bump_however_upstream_has_built_on_it() {
    let s = host();
    s.commit("Fix", &[("a", &lines(&[(20, "fixed")]))]);
    s.sh(
        "git checkout -q topic; fixstack pick main; git add -A; git commit -qm Pick
        git checkout -q main; fixstack apply",
    );
    s.commit("Rework", &[("a", &lines(&[(20, "reworked")]))]);
    bump(&s);
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("outcome"), "clean absorbed");
}

#[test]
fn check_fails_once_git_has_taken_out_the_change_that_had_absorbed_a_fix() {
    let s = with_a_held_fix();

    s.sh("git revert --no-edit -X theirs HEAD^");

    s.exits(1, "check").says("fixstack.lock");
    s.exits(1, "render").says("fixstack restore 2");
    s.sh("fixstack restore 2; fixstack check");
    assert_eq!(s.read("copies/a"), lines(&[(3, "First"), (10, "Ant")]));
}

#[test]
fn a_squash_or_a_rebase_onto_a_bump_settles_after_it_is_finished() {
    for join in [
        "git checkout -q main; git merge --squash topic || keep; git commit -qm Squash",
        "git rebase main topic || keep; GIT_EDITOR=true git rebase --continue",
    ] {
        let s = host();
        s.commit("Fix", &[("a", &lines(&[(20, "fixed")]))]);
        s.sh(
            "git checkout -q topic; fixstack pick main; git add -A; git commit -qm Pick
            git checkout -q main; fixstack apply",
        );
        s.commit("Rework", &[("a", &lines(&[(20, "reworked")]))]);
        bump(&s);
        s.sh(&format!(
            "keep() {{ git checkout --ours fixstack.lock LOCAL_FIXES.md; git add -A; }}\n{join}"
        ));

        assert_eq!(s.ok("render").each("outcome"), "clean absorbed");
        s.ok("check");
    }
}

#[test]
fn a_held_fix_is_missed_after_its_own_patch_has_stopped_fitting() {
    let s = with_a_held_fix();
    s.commit("Close by", &[("a", &lines(&[(12, "up")]))]);
    s.sh("git -C ../up mv a b; git -C ../up commit -qm Rename");
    bump(&s);

    let amend = "fixstack edit 1; sed s/Ant/Bee/ .fixstack/tree/b > ../b; cp ../b .fixstack/tree/b";
    for (first, command) in [
        ("", "drop 1"),
        (amend, "capture"),
        ("rm fixes/0001-*", "render"),
    ] {
        let s = s.copy();
        s.sh(first);
        s.exits(1, command)
            .says("the other fixes no longer have its change");
    }
}

#[test]
fn a_held_fix_stays_retired_while_the_pin_or_a_fix_has_its_lines() {
    let start = with_a_held_fix();
    for (taken, reason) in [
        (&[(10, "Ant")][..], "Absorbed by"),
        (&[(3, "First"), (10, "Ant")], "Absorbed at"),
    ] {
        let s = start.copy();
        s.commit("Take it", &[("a", &lines(taken))]);

        s.sh("fixstack bump main; fixstack check");

        assert_contains(&s.read("fixes/0002-ant.yaml"), reason);
    }

    add_fix(&start, "Later", 10);
    assert_contains(&start.read("fixes/0002-ant.yaml"), "Absorbed by");
}
