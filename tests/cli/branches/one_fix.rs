//! Branches that have each done something to the same fix.

use super::*;

#[test]
fn two_branches_may_change_different_hunks_of_one_fix() {
    let s = host();
    s.commit("Change", &[("a", &lines(&[(1, "up")]))]);
    bump(&s);
    s.sh("git checkout -q topic");
    amend_first(&s, 25, "more");
    merge(&s, "main", "topic", "--merge");

    s.ok("render");

    assert_eq!(
        s.read("copies/a"),
        lines(&[(1, "up"), (3, "First"), (25, "more")])
    );
}

#[test]
fn markers_in_a_patch_are_called_a_conflict() {
    let s = host();
    amend_first(&s, 3, "left");
    s.sh("git checkout -q topic");
    amend_first(&s, 3, "right");
    merge(&s, "main", "topic", "--merge");

    s.exits(2, "render")
        .says("a conflict in this patch")
        .says("patches/0001-first.patch:");

    s.sh("git checkout --ours patches/0001-first.patch; fixstack render; fixstack check");
}

#[test]
fn a_branch_that_was_squashed_before_brings_no_fix_twice() {
    let s = with_a_squashed_fix();
    s.sh("git checkout -q topic");
    add_fix(&s, "Bee", 18);
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("slug"), "first zebra ant bee");
    s.ok("check");
}

/// A host whose `main` has squashed in the topic's fix 2 as fix 3.
fn with_a_squashed_fix() -> Sandbox {
    let s = host();
    add_fix(&s, "Zebra", 28);
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 10);
    s.sh("git checkout -q main; git merge --squash topic || true
        fixstack render; git add -A; git commit -qm Squash");
    s
}

#[test]
fn a_squashed_fix_that_main_has_retired_stays_retired() {
    let s = with_a_squashed_fix();
    s.sh("fixstack retire 3 --reason Old; git commit -qam Retire");
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("slug"), "first zebra ant");
    assert_lacks(&s.read("copies/a"), "Ant");
}

#[test]
fn a_squashed_fix_that_its_branch_has_amended_since_gets_the_amendment() {
    let s = with_a_squashed_fix();
    s.sh(
        "git checkout -q topic; fixstack apply; fixstack edit 2; echo more >> .fixstack/tree/a
        fixstack capture; git commit -qam More",
    );
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("slug"), "first zebra ant");

    assert_contains(&s.read("copies/a"), "more");
}

#[test]
fn a_squashed_fix_is_known_by_what_its_record_once_was() {
    let s = with_a_squashed_fix();
    s.sh("fixstack renumber 3 7; git add -A; git commit -qm Renumber");
    s.replace("fixes/0007-ant.yaml", "TODO", "Later");
    s.sh("fixstack render; git commit -qam Why; fixstack renumber 7 8; git add -A; git commit -qm Again");
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("id"), "1 2 8");
}

#[test]
fn fixes_with_one_title_and_the_same_lines_in_two_places_both_stay() {
    let s = host();
    let guard_after = |line: usize| {
        s.sh(&format!(
            "fixstack apply; fixstack new Guard
            awk '1; NR == {line} {{print \"guard\"}}' .fixstack/tree/a > ../a; cp ../a .fixstack/tree/a
            fixstack capture; git add -A; git commit -qm Guard"
        ))
    };
    add_fix(&s, "Zebra", 28);
    guard_after(20);
    s.sh("git checkout -q topic");
    guard_after(10);
    merge(&s, "main", "topic", "--merge");

    s.ok("render");

    assert_eq!(s.read("copies/a").matches("guard").count(), 2);
}

#[test]
fn an_amendment_outlives_the_bump_that_absorbed_its_fix_on_another_branch() {
    let s = host();
    s.commit("Take it", &[("a", &lines(&[(3, "First")]))]);
    bump(&s);
    s.sh("git checkout -q topic");
    amend_first(&s, 25, "more");
    merge(&s, "main", "topic", "--merge");

    s.ok("render");

    assert_eq!(s.read("copies/a"), lines(&[(3, "First"), (25, "more")]));
}

#[test]
fn an_amendment_of_a_fix_that_another_branch_has_dropped_is_refused() {
    let s = host();
    s.sh("fixstack drop 1; git commit -qam Drop; git checkout -q topic");
    amend_first(&s, 25, "more");
    merge(&s, "main", "topic", "--merge");

    s.exits(1, "render").says("the other has added to it");
}

#[test]
fn of_two_picks_of_one_commit_that_of_main_stays() {
    let s = host();
    s.commit("Theirs", &[("a", &lines(&[(20, "up")]))]);
    let pick = "fixstack apply; fixstack pick main; git add -A; git commit -qm Pick";
    s.sh(&format!("{pick}; git checkout -q topic"));
    add_fix(&s, "Ant", 10);
    s.sh(pick);
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("slug"), "first theirs ant");
}

#[test]
fn a_squashed_fix_whose_context_has_changed_is_not_applied_again() {
    let s = host();
    add_fix(&s, "Zebra", 12);
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 10);
    s.sh("git checkout -q main; git merge --squash topic || true
        fixstack render; git add -A; git commit -qm Squash
        fixstack retire 3 --reason Old; git commit -qam Retire");
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("slug"), "first zebra ant");
    assert_lacks(&s.read("copies/a"), "Ant");
}

#[test]
fn a_fix_that_one_branch_has_dropped_and_another_only_moved_is_gone() {
    let s = host();
    s.sh("fixstack drop 1; git commit -qam Drop; git checkout -q topic; fixstack apply");
    s.commit("Change", &[("a", &lines(&[(1, "up")]))]);
    bump(&s);
    s.sh("git checkout -q main; git merge topic || true");

    s.sh("fixstack render; fixstack check");

    assert!(!s.path("patches/0001-first.patch").exists());
}

#[test]
fn upstream_gets_no_credit_for_what_an_earlier_fix_has() {
    let s = with_a_squashed_fix();
    s.sh("fixstack fold 3 1; git commit -qam Fold");
    merge(&s, "main", "topic", "--merge");

    s.ok("render");

    assert_contains(
        &s.read("fixes/0003-ant.yaml"),
        "Absorbed by the fixes before it",
    );
}

#[test]
fn two_amendments_are_joined_unless_they_touch() {
    for (left, right) in [(20, 22), (5, 28), (12, 6)] {
        let s = host();
        amend_first(&s, left, "left");
        s.sh("git checkout -q topic");
        amend_first(&s, right, "right");
        merge(&s, "main", "topic", "--merge");

        s.sh("fixstack render; fixstack check");

        let wanted = lines(&[(3, "First"), (left, "left"), (right, "right")]);
        assert_eq!(s.read("copies/a"), wanted);
    }
}

/// Commits a bump to a release that has fix 1.
fn absorb_first(s: &Sandbox) {
    s.commit("Take it", &[("a", &lines(&[(3, "First")]))]);
    bump(s);
}

const MARK: &str = "fixstack mark 1 submitted --url https://e.org/pull/1; git commit -qam Mark";

#[test]
fn a_record_is_merged_key_by_key() {
    let s = host();
    absorb_first(&s);
    s.sh(&format!(
        "git checkout -q topic; {MARK}; git checkout -q main; git merge topic || true"
    ));

    s.sh("fixstack render; fixstack check");

    let record = s.read("fixes/0001-first.yaml");
    assert_contains(&record, "https://e.org/pull/1");
    assert_contains(&record, "retired: ");
}

#[test]
fn two_values_of_one_key_are_left_to_a_person() {
    let s = host();
    s.sh(&format!(
        "{MARK}; git checkout -q topic; fixstack mark 1 candidate; git commit -qam Other
        git merge main || true"
    ));

    s.exits(2, "render").says("fixes/0001-first.yaml:");
}

#[test]
fn a_new_fix_gets_nothing_that_was_meant_for_a_dropped_one() {
    for is_marked in [true, false] {
        let s = host();
        s.sh("fixstack drop 1; git commit -qam Drop");
        add_fix(&s, "Other", 20);
        let record = s.read("fixes/0001-other.yaml");
        s.sh("git checkout -q topic; fixstack apply");
        if is_marked {
            s.sh(MARK);
        } else {
            absorb_first(&s);
        }
        s.sh("git checkout -q main; git merge topic || true");
        assert_ne!(s.read("fixes/0001-other.yaml"), record);
        s.replace("fixes/0001-other.yaml", "TODO", "By hand");

        s.sh("fixstack render; fixstack check");

        let [found, wanted] = [
            s.read("fixes/0001-other.yaml"),
            record.replace("TODO", "By hand"),
        ]
        .map(|text| serde_yaml::from_str::<serde_yaml::Value>(&text).unwrap());
        assert_eq!(found, wanted);
        assert_eq!(s.ok("list").each("slug"), "other");
    }
}

#[test]
fn a_fix_goes_under_its_new_number_too_unless_a_person_keeps_it() {
    let start = host();
    add_fix(&start, "Zebra", 28);
    start.sh("git checkout -q topic");
    add_fix(&start, "Ant", 10);
    merge(&start, "main", "topic", "--merge");
    start.sh("fixstack render; git add -A; git commit -qm Merge; git revert topic || true");

    let s = start.copy();
    assert_eq!(s.ok("render").each("slug"), "first zebra");

    start.sh("git add fixes patches");
    start.ok("render").says("the merge has kept it");
    assert_contains(&start.read("copies/a"), "Ant");
}

#[test]
fn a_fix_applies_again_unless_the_pin_that_absorbed_it_stays() {
    let s = host();
    s.commit("Change", &[("a", &lines(&[(20, "up")]))]);
    bump(&s);
    s.sh("git checkout -q topic; fixstack apply");
    absorb_first(&s);
    merge(&s, "main", "topic", "--merge");

    s.sh("git checkout --ours fixstack.yaml; fixstack render; fixstack check");

    assert_eq!(s.read("copies/a"), lines(&[(3, "First"), (20, "up")]));
}

#[test]
fn a_rebase_after_the_squash_of_an_amended_fix_brings_no_fix_twice() {
    let s = host();
    add_fix(&s, "Zebra", 28);
    s.sh("git checkout -q topic");
    add_fix(&s, "Ant", 10);
    s.sh(
        "echo more >> .fixstack/tree/a; fixstack capture 2; git commit -qam More
        git checkout -q main; git merge --squash topic || true
        fixstack render; git add -A; git commit -qm Squash",
    );

    s.sh("git rebase main topic || for step in 1 2; do
            fixstack render; git add -A; GIT_EDITOR=true git rebase --continue || true
        done");

    assert_eq!(s.ok("list").each("slug"), "first zebra ant");
    s.ok("check");
}

#[test]
fn a_conflict_that_came_after_the_last_merge_is_not_taken_for_its() {
    let s = host();
    amend_first(&s, 20, "left");
    s.sh("git checkout -q topic");
    amend_first(&s, 28, "right");
    merge(&s, "main", "topic", "--merge");
    s.sh("fixstack render; git add -A; git commit -qm Merge");
    amend_first(&s, 3, "stashed");
    s.sh("git reset -q HEAD~; git stash -q");
    amend_first(&s, 3, "committed");
    s.sh("git stash pop || true");

    s.exits(2, "render").says("a conflict in this patch");
}

#[test]
fn tests_links_and_comments_of_both_branches_stay_and_so_do_edits_beside_the_markers() {
    let s = host();
    let with_test = |name: &str| {
        let test = format!("# For {name}.\ntests: [{{name: {name}, run: 'true'}}]\n");
        s.replace(
            "fixes/0001-first.yaml",
            "untested: No test has been written yet.\n",
            &test,
        );
        s.append("fixes/0001-first.yaml", &format!("links: ['o/{name}#1']\n"));
        s.sh("fixstack render; git commit -qam Test");
    };
    with_test("left");
    s.sh("git checkout -q topic");
    with_test("right");
    s.sh("git merge main || true");
    s.replace("fixes/0001-first.yaml", "TODO", "By hand");

    s.sh("fixstack render; fixstack check");

    let record = s.read("fixes/0001-first.yaml");
    for name in ["left", "right"] {
        for text in [
            format!("For {name}."),
            format!("name: {name}"),
            format!("o/{name}#1"),
        ] {
            assert_contains(&record, &text);
        }
    }
    assert_contains(&record, "By hand");
}

#[test]
fn an_edit_beside_the_markers_of_a_patch_is_not_overwritten() {
    let s = host();
    amend_first(&s, 20, "left");
    s.sh("git checkout -q topic");
    amend_first(&s, 22, "right");
    merge(&s, "main", "topic", "--merge");
    s.replace("patches/0001-first.patch", "+First", "+By hand");

    s.exits(2, "render").says("a conflict in this patch");

    assert_contains(&s.read("patches/0001-first.patch"), "+By hand");
}

#[test]
fn a_fix_is_known_under_another_name_although_it_is_amended() {
    let s = host();
    amend_first(&s, 20, "left");
    s.sh(&format!(
        "{MARK}; git checkout -q topic; git mv fixes/0001-first.yaml fixes/0001-new.yaml"
    ));
    amend_first(&s, 28, "right");
    merge(&s, "main", "topic", "--merge");

    assert_eq!(s.ok("render").each("status"), "submitted");

    let wanted = lines(&[(3, "First"), (20, "left"), (28, "right")]);
    assert_eq!(s.read("copies/a"), wanted);
}

#[test]
fn an_amendment_of_a_diff_that_has_left_its_record_is_refused() {
    let s = host();
    s.replace("fixes/0001-first.yaml", "patches/0001-first.patch", "[]");
    s.sh("git rm -q patches/0001-first.patch; fixstack render; git commit -qam Empty; git checkout -q topic");
    amend_first(&s, 25, "more");
    s.sh("git merge main || true");

    s.exits(1, "render").says("has given up this patch");
}

#[test]
fn a_record_that_has_been_edited_by_hand_does_not_go_with_its_fix() {
    let s = host();
    s.sh(&format!("fixstack drop 1; git commit -qam Drop; git checkout -q topic; {MARK}; git merge main || true"));
    s.replace("fixes/0001-first.yaml", "TODO", "By hand");

    s.exits(1, "render").says("has added to it");
}

#[test]
fn a_fold_of_a_fix_that_the_other_branch_has_dropped_is_pointed_out() {
    let s = host();
    add_fix(&s, "Ant", 10);
    s.sh("git branch -f topic; fixstack drop 2; git commit -qam Drop
        git checkout -q topic; fixstack apply; fixstack fold 2 1; git commit -qam Fold");
    merge(&s, "main", "topic", "--merge");

    s.ok("render").says("has folded it into fix 1");
}

#[test]
fn a_key_that_both_branches_have_added_in_different_places_is_joined() {
    let s = host();
    let record = "fixes/0001-first.yaml";
    s.append(record, "advisories: [CVE-2025-0001] # From main.\n");
    s.sh("fixstack render; git commit -qam Left; git checkout -q topic");
    s.replace(
        record,
        "title:",
        "advisories: [CVE-2025-0002] # From topic.\ntitle:",
    );
    s.sh("fixstack render; git commit -qam Right; git merge main || true");

    s.sh("fixstack render; fixstack check");

    for text in [
        "CVE-2025-0001",
        "CVE-2025-0002",
        "# From main.",
        "# From topic.",
    ] {
        assert_contains(&s.read(record), text);
    }
}
