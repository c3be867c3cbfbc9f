//! Pins are shown by their tags, and nothing that is committed depends on those.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

/// The applied project, pinned by the hash of `v1.0`. Upstream has an annotated `v1.1`.
fn released() -> Sandbox {
    let s = applied();
    s.sh("git -C ../up tag v1.0");
    s.commit("Far", &[("a", &lines(&[(25, "far")]))]);
    s.sh("git -C ../up tag -am Release v1.1");
    s
}

#[test]
fn each_command_that_names_a_pin_names_its_tag() {
    let s = released();

    assert_contains(&s.transcript("status"), "source up@a68b1df1 (v1.0)\n");
    assert_eq!(s.ok("status").json["status"]["tags"]["source"], "v1.0");
    assert_snapshot!(s.transcript("forecast"), @"
    $ fixstack forecast
    v1.0 → v1.1, 1 commit
    a bump to v1.1 would not stop
    [exit 0]
    ");

    let moved = &s.ok("bump main --dry-run").json["bump"]["moves"][0];
    assert_eq!([&moved["from_tag"], &moved["to_tag"]], ["v1.0", "v1.1"]);
    assert_contains(
        &s.transcript("bump main"),
        "source: v1.0 → v1.1, 1 new commit (a68b1df1..e1c1af9a)\n",
    );
    let report = s.read(".fixstack/bump-report.md");
    assert_contains(&report, "# Bump source to v1.1\n");
    assert_contains(
        &report,
        "| v1.0, `a68b1df1` (2026-01-01) | v1.1, `e1c1af9a`",
    );

    for command in ["log", "undo"] {
        let both = "from up@a68b1df1 (v1.0) to up@e1c1af9a (v1.1)";
        assert_contains(&s.transcript(command), both);
    }
}

#[test]
fn of_several_tags_the_one_written_wins_and_else_the_release() {
    let s = released();
    s.sh("cd ../up; git tag v1; git tag v1.1-rc2; git tag latest");

    assert_contains(&s.transcript("bump main --dry-run"), "v1.0 → v1.1,");
    assert_contains(&s.transcript("bump latest --dry-run"), "v1.0 → latest,");
}

#[test]
fn a_layer_shows_its_own_tag() {
    let s = with_layer();
    s.sh("git -C ../up tag fork-1 fork");

    assert_contains(&s.transcript("status"), "layer fork up@56836578 (fork-1)\n");
}

#[test]
fn a_clone_gives_the_tags_unless_it_is_of_another_repository() {
    let s = released();
    s.replace("fixstack.yaml", "../up", "https://example.org/up");
    s.ok("render --offline --reference ../up");
    let status = || s.transcript("status --offline --reference ../up");

    s.sh("git -C ../up remote add origin https://example.org/up");
    assert_contains(&status(), "@a68b1df1 (v1.0)\n");
    s.sh("git -C ../up remote set-url origin https://example.org/fork");
    assert_contains(&status(), "@a68b1df1\n");
}

#[test]
fn committed_files_are_the_same_without_tags() {
    let tagged = released();
    let untagged = tagged.copy();
    untagged.sh("git -C ../up tag -d v1.0 v1.1");

    tagged.ok("bump v1.1");
    untagged.ok("bump main");

    assert_eq!(tagged.snapshot(""), untagged.snapshot(""));
    tagged.sh("rm -rf ../up");
    tagged.ok("check");
    tagged.ok("log");
    assert_contains(&tagged.transcript("status"), "source up@e1c1af9a\n");
}
