//! What `pick`, `import` and `forecast` learn from the history around a change.

use crate::support::*;

fn sandbox() -> Sandbox {
    Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))])
}

/// Makes a request of one commit on top of `main`.
fn request(s: &Sandbox, number: u32, file: &str) -> String {
    s.sh("git -C ../up checkout -q --detach main");
    let head = s.commit(&format!("wip {number}"), &[(file, &lines(&[(5, "asked")]))]);
    s.sh(&format!(
        "cd ../up; git update-ref refs/pull/{number}/head HEAD; git checkout -q main"
    ));
    head
}

#[test]
fn a_conflict_names_the_earlier_commit_that_it_lacks() {
    let s = sandbox();
    let needed = s.commit("Prepare", &[("a", &lines(&[(5, "prepared")]))]);
    s.commit("Other", &[("a", &lines(&[(5, "prepared"), (20, "x")]))]);
    s.commit("Fix", &[("a", &lines(&[(5, "fixed"), (20, "x")]))]);

    s.exits(1, "pick main")
        .says(&format!("builds on {} \"Prepare\"", &needed[..8]));
}

#[test]
fn a_later_revert_and_a_follow_up_are_named() {
    let s = sandbox();
    let first = s.commit("First", &[("a", &lines(&[(5, "first")]))]);
    s.sh("git -C ../up revert --no-edit HEAD");
    let second = s.commit("Second", &[("b", &lines(&[(5, "second")]))]);
    let message = format!("Mend\n\nFixes: {} (Second)", &second[..12]);
    let mend = s.commit(&message, &[("b", &lines(&[(5, "mended")]))]);

    s.ok(&format!("pick {first} {second}"))
        .says("upstream has reverted it")
        .says(&format!("`fixstack pick {}`", &mend[..8]));
    assert_contains(
        &s.transcript("forecast main"),
        "fix 1 was reverted upstream",
    );
    assert_contains(&s.transcript("forecast main"), "fix 2 was mended upstream");
    s.ok("undo");
    assert_eq!(s.ok(&format!("pick {second} {mend}")).stderr, "");
}

#[test]
fn a_commit_on_no_branch_is_no_backport() {
    let s = sandbox();
    let head = request(&s, 4, "a");

    assert_eq!(s.ok(&format!("pick {head}")).each("status"), "unknown");
}

#[test]
fn a_request_from_the_main_branch_brings_only_its_own_commits_to_a_release_branch() {
    let s = sandbox();
    s.sh("git -C ../up branch stable");
    s.commit("Feature", &[("b", &lines(&[(5, "feature")]))]);
    request(&s, 7, "a");
    s.replace("fixstack.yaml", "  git:", "  branch: stable\n  git:");

    s.ok("pick '#7'");

    assert_eq!(s.tree("a"), lines(&[(5, "asked")]));
    assert_eq!(s.tree("b"), lines(&[]));
}

#[test]
fn a_request_has_its_own_title_from_giteas_merge_and_from_a_squash() {
    let s = sandbox();
    let heads = [request(&s, 5, "a"), request(&s, 6, "b")];
    s.sh(&format!(
        "cd ../up; git merge -q --no-ff {} -m \"Merge pull request 'Round up' (#5) from f into main\"
         git merge -q --squash {}; git commit -q -m 'Merge ranges (#6)' -m '* wip'",
        heads[0], heads[1]
    ));

    assert_eq!(
        s.ok("pick '#5' '#6'").each("title"),
        "Round up Merge ranges"
    );
}

#[test]
fn a_pick_for_one_feature_does_not_count_for_another() {
    let s = sandbox();
    s.append("fixstack.yaml", "features: [[cuda], [rocm]]\n");
    s.commit("Fix", &[("a", &lines(&[(5, "fixed")]))]);
    s.ok("--features cuda pick main");

    s.ok("--features rocm pick main");

    assert_eq!(s.tree("a"), lines(&[(5, "fixed")]));
}

#[test]
fn an_import_takes_a_folder_with_no_series_and_a_patch_whose_context_has_drifted() {
    let s = sandbox();
    s.commit("Fix", &[("a", &lines(&[(10, "fixed")]))]);
    s.sh("git -C ../up format-patch -q -1 -o ../queue; git -C ../up reset -q --hard HEAD~");
    s.commit("Drift", &[("a", &lines(&[(8, "drifted")]))]);
    s.ok("bump main");

    s.ok("import quilt ../queue");

    s.ok("apply");
    assert_eq!(s.tree("a"), lines(&[(8, "drifted"), (10, "fixed")]));
}

#[test]
fn forecast_names_the_release_that_has_a_request_and_list_its_link() {
    let s = sandbox();
    let url = "https://github.com/acme/lib/pull/12";
    s.line_fix(
        1,
        "a",
        5,
        "mine",
        &format!("untested: x\nupstream: {{status: submitted, url: '{url}'}}\n"),
    );
    s.line_fix(2, "b", 5, "local", UNTESTED);
    s.commit("Fix (#12)", &[("a", &lines(&[(5, "reworked")]))]);
    assert_contains(&s.transcript("forecast main"), "is in no release yet");
    s.commit("Release", &[("c", "2\n")]);
    s.sh("git -C ../up tag v2");
    assert_contains(&s.transcript("list"), url);

    assert_contains(&s.transcript("forecast main"), "fix 1 was merged as");
    assert_contains(&s.transcript("forecast main"), "is in v2");
    assert_eq!(s.ok("list --status submitted,merged").each("id"), "1");
}
