//! Branches that have added fixes, or moved the pin.

use super::*;

#[test]
fn the_fix_that_is_being_edited_is_followed_to_its_new_number() {
    let s = host();
    add_fix(&s, "Zebra", 10);
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 20);
    s.ok("edit 2");
    s.append(".fixstack/tree/a", "more\n");
    merge(&s, "topic", "main", "--ours");

    s.ok("render");

    s.ok("capture");
    assert_contains(&s.read("patches/0003-ant.patch"), "+more");
}

#[test]
fn the_main_branchs_fix_keeps_its_number_and_the_others_their_order() {
    let start = host();
    add_fix(&start, "Zebra", 10);
    start.sh("git checkout -q topic");
    add_fix(&start, "Ant", 20);
    add_fix(&start, "Bee", 20);
    start.append("fixes/0003-bee.yaml", "needs: [2]\n");
    start.sh("fixstack render; git commit -qam Needs");

    for (branch, other) in [("main", "topic"), ("topic", "main")] {
        for (kept, command) in KEPT.iter().zip(["render", "renumber", "bump"]) {
            let s = start.copy();
            merge(&s, branch, other, kept);

            assert_eq!(s.ok(command).each("slug"), "first zebra ant bee");

            s.ok("check");
            let wanted = lines(&[(3, "First"), (10, "Zebra"), (20, "Bee")]);
            assert_eq!(s.read("copies/a"), wanted);
            assert_contains(&s.read("fixes/0004-bee.yaml"), "needs: [3]");
        }
    }
}

#[test]
fn a_fix_is_carried_through_the_other_branchs_bump() {
    let start = host();
    start.commit("Change", &[("a", &lines(&[(1, "up"), (8, "up")]))]);
    bump(&start);
    start.sh("git checkout -q topic");
    add_fix(&start, "Second", 5);
    let wanted = lines(&[(1, "up"), (3, "First"), (5, "Second"), (8, "up")]);

    for (branch, other) in [("main", "topic"), ("topic", "main")] {
        for kept in KEPT {
            let s = start.copy();
            merge(&s, branch, other, kept);

            assert_eq!(s.ok("render").each("outcome"), "clean merged");

            s.ok("check");
            assert_eq!(s.read("copies/a"), wanted);
            assert_eq!(s.tree("a"), wanted);
        }
    }
}

#[test]
fn a_merge_that_is_committed_already_is_settled_too_and_can_be_undone() {
    let s = host();
    s.sh("git -C ../up mv a b");
    s.commit("Rename", &[]);
    bump(&s);
    s.sh("git checkout -q topic");
    add_fix(&s, "Second", 20);
    merge(&s, "main", "topic", "--theirs");
    s.sh("git add -A; git commit -qm Merge");
    let merged = s.snapshot("");

    s.ok("render");

    s.ok("check");
    assert_eq!(s.files("copies"), ["b"]);
    assert_eq!(s.read("copies/b"), lines(&[(3, "First"), (20, "Second")]));
    s.ok("undo");
    assert_eq!(s.snapshot(""), merged);
}

#[test]
fn fixes_that_conflict_stop_with_markers() {
    let s = host();
    add_fix(&s, "Ours", 10);
    s.sh("git checkout -q topic");
    add_fix(&s, "Theirs", 10);
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.exits(1, "render").each("outcome"), "clean clean conflict");
    assert_contains(&s.tree("a"), "<<<<<<<");

    let resolved = lines(&[(3, "First"), (10, "Both")]);
    s.edit("a", &resolved);
    s.ok("bump --continue");
    s.ok("check");
    assert_eq!(s.read("copies/a"), resolved);
}

#[test]
fn a_rebase_of_the_branch_is_settled_like_a_merge() {
    let s = host();
    add_fix(&s, "Zebra", 10);
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 20);
    s.sh("if git rebase main; then exit 1; fi");

    assert_eq!(s.ok("render").each("slug"), "first zebra ant");

    s.sh("git add -A; GIT_EDITOR=true git rebase --continue; fixstack check");
}

#[test]
fn a_lock_that_git_has_put_together_from_both_fails_check_and_is_settled() {
    let start = host();
    start.commit("Change", &[("a", &lines(&[(28, "up")]))]);
    bump(&start);
    start.sh("git checkout -q topic");
    add_fix(&start, "Second", 20);

    for side in ["ours", "theirs"] {
        let s = start.copy();
        s.sh(&format!(
            "git checkout -q main; git merge -q --no-edit -X {side} topic"
        ));
        s.exits(1, "check").says("merged line by line");

        s.ok("render");

        s.ok("check");
        assert_eq!(
            s.read("copies/a"),
            lines(&[(3, "First"), (20, "Second"), (28, "up")])
        );
    }
}

#[test]
fn a_merge_leaves_an_unrelated_edit_of_a_copy_and_merges_one_of_the_tree() {
    let s = host();
    s.write("copies/own", "x\n");
    s.sh("fixstack capture --from-overlay; git add -A; git commit -qm Own; git branch -f topic");
    s.append("copies/own", "edit\n");
    add_fix(&s, "Ours", 10);
    s.sh("git checkout -q topic");
    add_fix(&s, "Theirs", 20);
    s.edit("a", "a leftover\n");
    merge(&s, "main", "topic", "--merge");

    s.ok("render").says("your uncaptured edits of a conflict");
    assert_contains(&s.tree("a"), "a leftover\n>>>>>>>");

    assert_eq!(s.read("copies/own"), "x\nedit\n");
    s.exits(1, "check").says("copies/own has been edited");
}

#[test]
fn a_merge_is_settled_in_a_linked_work_tree() {
    let s = host();
    add_fix(&s, "Zebra", 10);

    s.sh("git worktree add -q ../second topic; cd ../second
        fixstack new Ant; echo Ant >> .fixstack/tree/a; fixstack capture
        git add -A; git commit -qm Ant
        if git merge main; then exit 1; fi");

    assert_eq!(s.ok("-C ../second render").each("slug"), "first zebra ant");
}

#[test]
fn needs_follows_its_fix_through_a_rebase_of_several_commits() {
    let s = host();
    add_fix(&s, "Zebra", 10);
    s.sh("git checkout -q topic");
    add_fix(&s, "Helper", 17);
    add_fix(&s, "Caller", 25);
    s.append("fixes/0003-caller.yaml", "needs: [2]\n");
    s.sh("fixstack render; git commit -qa --amend --no-edit");

    s.sh("git rebase main || true
        for commit in 1 2; do
            fixstack render; git add -A; GIT_EDITOR=true git rebase --continue || true
        done");

    assert_eq!(s.ok("check").each("slug"), "first zebra helper caller");
    assert_contains(&s.read("fixes/0004-caller.yaml"), "needs: [3]");
}

#[test]
fn three_claims_on_one_number_are_settled_at_once() {
    let start = host();
    for (name, line) in [("one", 10), ("two", 17), ("three", 25)] {
        start.sh(&format!("git checkout -qb {name} topic"));
        add_fix(&start, name, line);
    }

    for bring in [
        "git merge -X ours -m Merge $name",
        "git merge -X theirs --squash $name; git commit -m Squash",
        "git merge --squash $name; git commit -am Markers; git branch -D $name",
    ] {
        let s = start.copy();
        s.sh(&format!(
            "set +e; git checkout -q main; for name in one two three; do {bring}; done"
        ));

        assert_eq!(s.ok("render").each("id"), "1 2 3 4", "{bring}");

        s.ok("check");
        let wanted = lines(&[(3, "First"), (10, "one"), (17, "two"), (25, "three")]);
        assert_eq!(s.read("copies/a"), wanted);
        assert!(s.path("fixes/0002-one.yaml").exists(), "{bring}");
    }
}

#[test]
fn a_fix_is_cherry_picked_to_a_release_branch_on_an_older_pin() {
    let s = host();
    add_fix(&s, "Second", 10);
    s.commit("Change", &[("a", &lines(&[(18, "up")]))]);
    bump(&s);
    add_fix(&s, "Third", 20);
    s.sh("git checkout -q topic; if git cherry-pick main; then exit 1; fi");

    assert_eq!(s.ok("render").each("slug"), "first third");

    assert_eq!(s.read("copies/a"), lines(&[(3, "First"), (20, "Third")]));
    s.ok("check");
}

#[test]
fn a_cherry_picked_fix_does_not_need_whichever_fix_has_that_number() {
    let s = host();
    add_fix(&s, "Helper", 10);
    add_fix(&s, "Caller", 20);
    s.append("fixes/0003-caller.yaml", "needs: [2]\n");
    s.sh("fixstack render; git commit -qa --amend --no-edit; git checkout -q topic");
    add_fix(&s, "Other", 28);
    s.sh("if git cherry-pick main; then exit 1; fi");

    s.exits(2, "render")
        .says("fix 2 (helper) of its own branch");
}

#[test]
fn a_settled_merge_stays_settled() {
    let s = host();
    add_fix(&s, "Zebra", 10);
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 20);
    merge(&s, "main", "topic", "--merge");
    s.sh(
        "fixstack render; git add -A; git commit -qm Merge; fixstack drop 3; git commit -qam Drop",
    );
    s.replace("fixes/0001-first.yaml", "TODO", "Why");

    s.ok("render");

    assert_eq!(s.ok("log").json["log"][0]["description"], "render");
}

#[test]
fn a_squash_that_kept_the_lock_of_the_old_pin_is_settled() {
    let s = host();
    add_fix(&s, "Zebra", 10);
    s.commit("Change", &[("a", &lines(&[(18, "up")]))]);
    bump(&s);
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 20);
    s.sh("git checkout -q main; git merge --squash topic || true
        git checkout topic -- fixstack.lock LOCAL_FIXES.md copies; git commit -qam Squash");

    assert_eq!(s.ok("render").each("slug"), "first zebra ant");
    s.ok("check");
}

#[test]
fn a_rebase_keeps_the_order_of_fixes_that_git_did_not_stop_at() {
    for at_each_stop in ["true", "fixstack render"] {
        let s = host();
        add_fix(&s, "Zebra", 28);
        s.sh("git checkout -q topic");
        for (title, line) in [("Ant", 10), ("Bee", 18), ("Cat", 19)] {
            add_fix(&s, title, line);
        }
        s.sh(&format!(
            "git rebase main || true
            while [ -d .git/rebase-merge ]; do
                {at_each_stop}; git add -A; GIT_EDITOR=true git rebase --continue || true
            done"
        ));

        s.ok("render");

        assert_eq!(s.ok("list").each("slug"), "first zebra ant bee cat");
    }
}

#[test]
fn a_fix_keeps_its_place_when_the_other_branch_drops_the_one_before_it() {
    let s = host();
    for (title, line) in [("Ant", 10), ("Bee", 18), ("Cat", 26)] {
        add_fix(&s, title, line);
    }
    s.sh(
        "git branch -f topic; fixstack reorder 4 --after 2; git commit -qam Reorder
        git checkout -q topic; fixstack apply; fixstack drop 2; git commit -qam Drop
        git merge main || true",
    );

    assert_eq!(s.ok("render").each("slug"), "first cat bee");
}

#[test]
fn a_retired_patch_does_not_follow_the_other_branchs_restored_one() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.append("fixstack.yaml", "in-place: [{dir: pkg}]\n");
    s.write(".gitignore", ".fixstack\n");
    s.sh("git init -q -b main");
    add_fix(&s, "First", 3);
    s.sh("fixstack retire 1; git add -A; git commit -qm Retire; git checkout -qb topic");
    add_fix(&s, "Ant", 10);
    s.sh(
        "fixstack retire 2; git add -A; git commit -qm Retire; git checkout -q main
        fixstack apply; fixstack restore 1; git add -A; git commit -qm Restore
        git merge topic || true",
    );
    assert_eq!(s.files("pkg").len(), 2);

    s.sh("fixstack render; fixstack check");

    assert_eq!(s.files("pkg"), ["0001-first.patch"]);
}
