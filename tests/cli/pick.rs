//! `pick`: commits, ranges, pull requests and patch files.

use crate::fixtures::*;
use crate::support::*;

/// The applied project, after three more commits upstream: on lines 10, 12 and 25 of `a`.
fn with_later_commits() -> (Sandbox, [String; 3]) {
    let s = applied();
    let changes = [(10, "ten"), (12, "twelve"), (25, "last")];
    let commits = [1, 2, 3].map(|count| {
        let message = format!("Change {count}\n\nReason {count}.");
        s.commit(&message, &[("a", &lines(&changes[..count]))])
    });
    (s, commits)
}

fn record(s: &Sandbox, id: u32) -> String {
    s.sh(&format!("cat fixes/{id:04}-*"))
}

#[test]
fn one_commit_is_one_fix_which_a_later_bump_absorbs() {
    let (s, commits) = with_later_commits();

    let run = s.ok("pick main~1");

    assert_eq!(run.list("picked"), "3");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (12, "twelve")]));
    insta::assert_snapshot!(record(&s, 3).replace(&commits[1], "HASH"), @r"
    # yaml-language-server: $schema=schema/record.json
    title: Change 2
    rationale: Reason 2.
    author: test <test@example.org>
    date: Thu, 1 Jan 2026 00:00:00 +0000
    origin: git:HASH
    patch: patches/0003-change-2.patch
    untested: Picked without a test.
    upstream:
      status: backport
      commit: HASH
      seen: 98c7aac1
    ");
    s.ok("check");

    let again = s.ok(&format!("pick {}", commits[1]));
    assert_eq!(
        again.json["skipped"][0]["reason"],
        "it is fix 3 (change-2) already"
    );
    assert_eq!(s.ok("bump main").each("outcome"), "clean clean absorbed");
}

#[test]
fn a_range_gives_a_fix_for_each_commit_that_the_tree_lacks() {
    let (s, _) = with_later_commits();
    s.line_fix(3, "a", 10, "ten", UNTESTED);

    let run = s.ok("pick main~3..main");

    assert_eq!(run.list("picked"), "4 5");
    assert_eq!(run.json["skipped"][0]["reason"], "the tree has its change");
    let all = [(5, "one"), (10, "ten"), (12, "twelve"), (25, "last")];
    assert_eq!(s.tree("a"), lines(&all));

    s.ok("undo");
    assert_eq!(s.ok("list").each("id"), "1 2 3");
}

#[test]
fn a_commit_that_the_pin_has_is_not_picked() {
    let (s, commits) = with_later_commits();
    s.commit("Rework", &[("a", &lines(&[(10, "reworked")]))]);
    s.ok("bump main");
    let before = s.state();

    let run = s.ok(&format!("pick {}", commits[0]));

    assert_contains(&run.json["skipped"].to_string(), "the pin has that commit");
    assert_eq!(s.state(), before);
    s.ok(&format!("pick {}", commits[2]))
        .says("has lost its change");
}

#[test]
fn a_conflict_stops_the_pick_and_changes_no_committed_file() {
    let s = with_upstream_clash();
    s.commit("Follow", &[("a", &lines(&[(5, "theirs"), (20, "more")]))]);
    let before = s.state();

    s.exits(1, "pick main~2..main")
        .says("fixstack pick --continue");
    assert_eq!(s.state().committed, before.committed);
    assert_contains(&s.tree("a"), "<<<<<<<");
    s.exits(1, "new Other").says("a pick has stopped");
    s.exits(1, "pick main").says("a pick has stopped");
    s.exits(1, "pick --continue").says("conflict markers");
    s.ok("pick --abort");
    assert_eq!(s.state(), before);

    s.exits(1, "pick main~2..main");
    s.edit("a", &lines(&[(5, "both")]));
    s.ok("pick --continue");
    assert_eq!(s.tree("a"), lines(&[(5, "both"), (20, "more")]));
    s.ok("check");
    s.ok("undo");
    assert_eq!(s.state(), before);
}

#[test]
fn a_pick_that_is_resolved_to_nothing_gets_no_record() {
    let s = with_upstream_clash();
    s.exits(1, "pick main");

    s.edit("a", &lines(&[(5, "one")]));

    assert_eq!(s.ok("pick --continue").each("id"), "1 2");
    assert_eq!(s.files("patches"), ["1.patch", "2.patch"]);
    s.ok("check");
}

#[test]
fn a_record_that_takes_the_number_meanwhile_is_not_overwritten() {
    let s = with_upstream_clash();
    s.exits(1, "pick main");

    s.line_fix(3, "b", 20, "mine", UNTESTED);

    s.exits(1, "pick --continue").says("has taken the number");
    s.ok("pick --abort");
}

#[test]
fn a_pick_follows_a_file_that_upstream_has_renamed_since_the_pin() {
    let s = applied();
    s.sh("git -C ../up mv a renamed");
    s.commit("Rename", &[]);
    s.commit("Mend", &[("renamed", &lines(&[(20, "mended")]))]);

    s.ok("pick main");

    assert_eq!(s.tree("a"), lines(&[(5, "one"), (20, "mended")]));
    assert_eq!(s.files(".fixstack/tree"), ["a", "b"]);
}

#[test]
fn a_commit_comes_from_another_repository() {
    let s = applied();
    s.sh("git clone -q ../up ../fork; cd ../fork; echo new > c; git add c; git commit -qm Add");

    s.ok("pick main --from ../fork");

    assert_eq!(s.tree("c"), "new\n");
}

/// The applied project, and pull request 7: two commits on `b`, on top of a later commit on `a`.
fn with_pull_request() -> Sandbox {
    let s = applied();
    s.commit("Not of the request", &[("a", &lines(&[(20, "main")]))]);
    s.sh("git -C ../up checkout -q -b topic");
    s.commit("Begin", &[("b", &lines(&[(15, "begun")]))]);
    s.commit("End", &[("b", &lines(&[(15, "begun"), (25, "ended")]))]);
    s.sh("cd ../up; git update-ref refs/pull/7/head topic; git checkout -q main");
    s.commit("Later", &[("c", "later\n")]);
    s
}

#[track_caller]
fn assert_has_just_the_request(s: &Sandbox) {
    assert_eq!(s.ok("list").each("id"), "1 2 3");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    assert_eq!(
        s.tree("b"),
        lines(&[(5, "two"), (15, "begun"), (25, "ended")])
    );
}

const SQUASH: &str = "cd ../up; git merge -q --squash topic; git commit -qm 'The title (#7)'";

#[test]
fn an_open_pull_request_is_one_fix_which_its_merge_absorbs() {
    let s = with_pull_request();

    s.ok("pick '#7'");

    assert_has_just_the_request(&s);
    assert_contains(&record(&s, 3), "status: submitted");
    assert_contains(&record(&s, 3), "up/pull/7");
    s.sh(SQUASH);
    assert_contains(
        &s.ok("bump main").each("reason"),
        "pull request #7 was merged",
    );
}

#[test]
fn a_merged_pull_request_has_its_title_and_its_landing() {
    let merge = "cd ../up; git merge -q topic -m 'Merge pull request #7 from a/b\n\nThe title'";
    for script in [SQUASH, merge] {
        let s = with_pull_request();
        s.sh(script);
        let landing = s.sh("git -C ../up rev-parse main");
        s.commit("Even later", &[("c", "even later\n")]);
        s.sh("git -C ../up remote add origin git@example.org:owner/lib.git");

        s.ok("--offline pick https://example.org/owner/lib/pull/7/files");

        assert_has_just_the_request(&s);
        let record = record(&s, 3);
        assert_contains(&record, "title: The title\n");
        assert_contains(&record, "status: backport");
        assert_contains(&record, "url: https://example.org/owner/lib/pull/7\n");
        assert_contains(&record, &landing);
    }
}

#[test]
fn a_pull_request_that_was_rebased_is_known_as_merged() {
    let s = with_pull_request();
    s.sh("git -C ../up cherry-pick topic~1 topic");

    s.ok("pick '#7'");

    assert_has_just_the_request(&s);
    assert_contains(&record(&s, 3), "status: backport");
    assert_eq!(s.ok("bump main").each("outcome"), "clean clean absorbed");
}

#[test]
fn a_merge_request_is_found_under_its_own_ref() {
    let s = with_pull_request();
    s.sh("git -C ../up update-ref refs/merge-requests/9/head topic");

    assert_ne!(s.run("pick '#9'").says("refs/pull/9/head").code, 0);
    s.ok("pick '!9'");

    assert_has_just_the_request(&s);
}

#[test]
fn a_pull_request_whose_start_git_does_not_show_is_refused() {
    let s = with_pull_request();
    s.sh("git -C ../up reset -q --hard topic");

    s.exits(1, "pick '#7'").says("fast-forward");
}

#[test]
fn a_mailbox_and_a_folder_give_a_fix_for_each_patch() {
    for what in ["../all.mbox", "../out"] {
        let (s, commits) = with_later_commits();
        s.sh("cd ../up
            git format-patch -3 --stdout > ../all.mbox
            git format-patch -q -3 --cover-letter -o ../out");

        let run = s.ok(&format!("pick {what}"));

        assert_eq!(run.each("title"), "Fix 1 Fix 2 Change 1 Change 2 Change 3");
        let all = [(5, "one"), (10, "ten"), (12, "twelve"), (25, "last")];
        assert_eq!(s.tree("a"), lines(&all));
        assert_contains(&record(&s, 4), &commits[1]);
        assert_contains(&record(&s, 4), "status: backport");
        s.ok("check");
    }
}

/// Writes a diff of `a` with no `index` line, as `diff -u` does.
fn plain_diff(s: &Sandbox, file: &str, old: &str, new: &str) {
    s.write("../old", old);
    s.write("../new", new);
    s.write(
        file,
        s.sh("diff -u -L a/a -L b/a ../old ../new || true") + "\n",
    );
}

#[test]
fn the_patches_of_a_folder_go_by_their_numbers() {
    let s = applied();
    let first = lines(&[(20, "first")]);
    plain_diff(&s, "../in/9-first.diff", &lines(&[]), &first);
    plain_diff(
        &s,
        "../in/10-second.patch",
        &first,
        &lines(&[(20, "second")]),
    );
    s.write("../in/README", "x");

    s.ok("pick ../in").says("not picked: README");

    assert_eq!(s.tree("a"), lines(&[(5, "one"), (20, "second")]));
}

#[test]
fn a_plain_diff_is_merged_from_the_version_that_it_fits() {
    let s = applied();
    s.commit("Nearby", &[("a", &lines(&[(22, "theirs")]))]);
    s.ok("bump main");
    plain_diff(
        &s,
        "../pin.diff",
        &lines(&[]),
        &lines(&[(7, "for the pin")]),
    );
    plain_diff(
        &s,
        "../old.diff",
        &lines(&[]),
        &lines(&[(20, "for the old pin")]),
    );

    s.ok("pick ../pin.diff ../old.diff");

    let all = [
        (5, "one"),
        (7, "for the pin"),
        (20, "for the old pin"),
        (22, "theirs"),
    ];
    assert_eq!(s.tree("a"), lines(&all));
}

#[test]
fn a_git_diff_is_merged_from_the_version_that_it_names() {
    let (s, _) = with_later_commits();

    s.sh("git -C ../up diff main~2 main~1 | fixstack pick -");

    assert_eq!(s.tree("a"), lines(&[(5, "one"), (12, "twelve")]));
}

#[test]
fn a_patch_that_fits_no_version_stops_with_its_other_hunks_applied() {
    let s = applied();
    let old = lines(&[(27, "unknown")]);
    let new = lines(&[(15, "fits"), (26, "misfit"), (27, "unknown")]);
    plain_diff(&s, "../x.diff", &old, &new);

    s.exits(1, "pick ../x.diff").says("../x.diff:12");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (15, "fits")]));
    s.exits(1, "pick --continue");

    let by_hand = lines(&[(5, "one"), (15, "fits"), (26, "misfit")]);
    s.edit("a", &by_hand);
    s.ok("pick --continue");
    s.ok("apply --out ../fresh");
    assert_eq!(s.read("../fresh/a"), by_hand);
}

#[test]
fn what_cannot_be_read_picks_nothing() {
    let (s, _) = with_later_commits();
    s.write("../prose.patch", "No diff here.\n");
    let before = s.state();

    s.exits(2, "pick main ../prose.patch").says("no hunks");
    s.exits(2, "pick main..main~1").says("no commits");
    s.exits(2, "pick --continue").says("no pick has stopped");
    s.exits(2, "--offline pick https://example.org/x.patch")
        .says("download");
    assert_ne!(s.run("pick nowhere").says("nowhere").code, 0);

    assert_eq!(s.state(), before);
}

#[test]
fn a_change_to_a_file_that_the_pin_lacks_has_a_way_out() {
    let s = applied();
    s.commit("Add", &[("new", "1\n")]);
    s.commit("Change", &[("new", "2\n")]);

    insta::assert_snapshot!(s.transcript("pick main"), @r#"
    $ fixstack pick main
      fix 3 (change)  gone
    stopped; no committed file has changed
    [stderr]
    warning: commit dbc011e0 builds on 8394d51b "Add", which the pin lacks
      help: resolve the conflict, or run `fixstack pick --abort` and pick 8394d51b first
    error: fix 3 (change): gone
      new: the stack below this fix has no such file
      help: run `fixstack pick --abort`, and pick what adds the file first; or leave this one out with `fixstack pick --continue --accept 3`
    [exit 1]
    "#);

    assert_eq!(s.ok("pick --continue --accept 3").list("picked"), "");
    assert_eq!(s.ok("pick main~2..main").list("picked"), "3 4");
}

#[test]
fn mergetool_keeps_a_file_that_the_picked_commit_deletes() {
    let s = applied();
    s.sh("cd ../up; git rm -q a; echo c > c; git add c; git commit -qm Delete");
    s.exits(1, "pick main")
        .says("this fix deletes it, and the stack below has changed it");
    s.exits(1, "pick --continue")
        .says("still has conflict markers");

    s.sh("cd .fixstack/tree; echo m | git -c mergetool.x.cmd=true mergetool -t x; echo n > new");
    let run = s.ok("pick --continue");

    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    assert_eq!(s.tree("c"), "c\n");
    run.says("new in the tree, and in no fix yet: new");
}

#[test]
fn what_git_show_prints_is_one_fix_and_a_longer_log_is_refused() {
    let (s, _) = with_later_commits();
    s.sh("git -C ../up show > one.patch; git -C ../up log -p -2 > two.patch");

    s.exits(2, "pick two.patch").says("in no known order");
    s.ok("pick one.patch");

    assert_contains(
        &record(&s, 3),
        "title: Change 3\nrationale: Reason 3.\nauthor: test <",
    );
}

#[test]
fn a_cover_letter_among_the_named_files_is_passed_over() {
    let (s, _) = with_later_commits();
    s.sh("git -C ../up format-patch -q --cover-letter -1 -o ../out");

    let run = s.ok("pick ../out/0000-cover-letter.patch ../out/0001-Change-3.patch");

    assert_eq!(run.list("picked"), "3");
}

#[test]
fn a_request_that_has_grown_names_its_earlier_fix() {
    let s = applied();
    let push = |changes: &[(usize, &str)]| {
        s.sh("git -C ../up checkout -q topic");
        s.commit("Topic", &[("a", &lines(changes))]);
        s.sh("cd ../up; git update-ref refs/pull/7/head topic; git checkout -q main");
    };
    s.sh("git -C ../up branch topic");
    push(&[(10, "ten")]);
    s.ok("pick '#7'");
    push(&[(10, "ten"), (20, "twenty")]);

    s.exits(1, "pick '#7'").says("`fixstack pick --refresh 3`");
    assert_contains(
        &s.transcript("forecast main"),
        "fix 3 is behind its request",
    );
    s.line_fix(4, "a", 28, "later", UNTESTED);
    push(&[(20, "twenty")]);

    assert_eq!(s.ok("pick --refresh 3").stderr, "");

    assert_eq!(
        s.tree("a"),
        lines(&[(5, "one"), (20, "twenty"), (28, "later")])
    );
    assert_contains(&s.transcript("pick --refresh 3"), "has its head already");
    s.ok("check");
}

#[test]
fn a_commit_that_a_layer_has_and_has_changed_since_is_passed_over() {
    let s = applied();
    s.sh("git -C ../up checkout -qb fork");
    s.commit("First", &[("a", &lines(&[(20, "x")]))]);
    s.commit("Second", &[("a", &lines(&[(20, "y")]))]);
    s.append(
        "fixstack.yaml",
        "layers: [{name: fork, git: ../up, rev: fork}]\n",
    );
    s.ok("bump --no-verify");

    let run = s.ok("pick fork~1 --from fork");

    let reason = "layer fork has that commit, and its lines have changed since";
    assert_eq!(run.json["skipped"][0]["reason"], reason);
}

#[test]
fn a_commit_and_its_mail_are_read_in_the_encoding_that_they_declare() {
    let start = Sandbox::new(&[("a", "1\n")]);
    start.write("../up/a", "2\n");
    start.sh(r#"cd ../up; hello=$(printf '\317\360\350\342\345\362')
        GIT_AUTHOR_NAME=$hello git -c i18n.commitEncoding=windows-1251 commit -qa \
            -m "$hello" -m "$hello!"
        git format-patch -1 --stdout --encoding=windows-1251 > ../mail.patch"#);

    for what in ["main", "../mail.patch"] {
        let s = start.copy();
        s.ok(&format!("pick {what}"));

        let record: serde_yaml::Value = serde_yaml::from_str(&s.sh("cat fixes/0001*")).unwrap();
        assert_eq!(record["title"], "Привет", "{what}");
        assert_eq!(record["rationale"].as_str().unwrap().trim(), "Привет!");
        assert_eq!(record["author"], "Привет <test@example.org>");
    }
}
