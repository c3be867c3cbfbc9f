//! Patch files that another build goes on reading.

mod lists;
mod shared_folder;
mod two_versions;
mod yarn;

use crate::support::*;

const FIRST: &str = "../pkg/0001-first.patch";
const SECOND: &str = "../pkg/0002-second.patch";

/// Writes a patch of one line of `a`, with these prefixes before its names.
fn write_patch(s: &Sandbox, file: &str, header: &str, prefixes: [&str; 2], line: usize) {
    s.write("../x/old", lines(&[]));
    s.write("../x/new", lines(&[(line, &format!("ours{line}"))]));
    let hunks = s.sh("diff -u ../x/old ../x/new | tail -n +3");
    let [old, new] = prefixes;
    s.write(file, format!("{header}--- {old}a\n+++ {new}a\n{hunks}\n"));
}

/// A project beside a folder with two patches, which it has not adopted yet.
fn beside_patches(prefixes: [&str; 2], header: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    write_patch(&s, FIRST, header, prefixes, 5);
    write_patch(&s, SECOND, header, prefixes, 20);
    s
}

fn adopted(header: &str) -> Sandbox {
    let s = beside_patches(["a/", "b/"], header);
    s.ok("import patches ../pkg --in-place");
    s
}

/// What GNU patch makes of upstream's last commit with the folder's patches, which must fit exactly.
#[track_caller]
fn as_the_build_has_it(s: &Sandbox, strip: usize) -> String {
    let printed = s.sh(&format!(
        "rm -rf ../build; git clone -q ../up ../build
        for file in ../pkg/*.patch; do patch -F0 -t -N -p{strip} -d ../build < $file; done"
    ));
    assert_lacks(&printed, "offset");
    s.read("../build/a")
}

#[test]
fn a_rewrite_keeps_the_name_the_prefix_and_the_header() {
    let header = "Subject: Ours\n\nWhy.\n\nUpstream-Status: Pending\n---\n";
    for (prefixes, strip) in [
        (["a/", "b/"], 1),
        (["", ""], 0),
        (["lib.orig/", "lib/"], 1),
        (["a/node_modules/lib/", "b/node_modules/lib/"], 3),
    ] {
        let s = beside_patches(prefixes, header);
        let before = s.snapshot("../pkg");
        s.ok("import patches ../pkg --in-place");
        assert_eq!(s.snapshot("../pkg"), before);
        s.commit("Next", &[("a", &format!("top\n{}", lines(&[(3, "up")])))]);

        s.ok("bump main");
        s.sh("fixstack new Third; echo last >> .fixstack/tree/a; fixstack capture");

        assert_eq!(
            s.files("../pkg"),
            ["0001-first.patch", "0002-second.patch", "0003-third.patch"]
        );
        assert!(s.read(FIRST).starts_with(header));
        assert_contains(
            &s.read(FIRST),
            &format!("--- {}a\n+++ {}a\n", prefixes[0], prefixes[1]),
        );
        assert_eq!(as_the_build_has_it(&s, strip), s.tree("a"));
        s.ok("check");
    }
}

#[test]
fn mark_updates_the_status_line_in_the_files_own_dialect() {
    for (old, new) in [
        (
            "Upstream-Status: Inappropriate [ours,\nwrapped]",
            "Upstream-Status: Submitted [https://e.org/pull/1]",
        ),
        ("Upstream: N/A (ours)", "Upstream: https://e.org/pull/1"),
        ("Forwarded: not-needed", "Forwarded: https://e.org/pull/1"),
    ] {
        let s = adopted(&format!("Subject: Ours\n\n{old}\nSigned-off-by: A\n"));
        let before = s.read(FIRST);
        assert_eq!(s.ok("list").each("status"), "local local");

        s.ok("mark 1 submitted --url https://e.org/pull/1");

        assert_eq!(s.read(FIRST), before.replace(old, new));
        s.ok("check");
    }
}

#[test]
fn yoctos_line_counts_among_the_notes_of_a_mail_too() {
    let s = adopted("Subject: Ours\n\nWhy.\n---\nUpstream-Status: Pending\n\n");

    assert_eq!(s.ok("list").each("status"), "candidate candidate");
}

#[test]
fn mark_leaves_a_remark_beside_yoctos_line() {
    let remark = "Upstream: see https://e.org/issues/7\n";
    let s = adopted(&format!(
        "Subject: Ours\n\n{remark}Upstream-Status: Pending\n"
    ));

    s.ok("mark 1 submitted --url https://e.org/pull/1");

    assert_contains(
        &s.read(FIRST),
        &format!("{remark}Upstream-Status: Submitted"),
    );
}

#[test]
fn the_host_is_told_the_new_name_of_a_patch_that_moves() {
    let s = adopted("");
    for name in ["third", "fourth"] {
        s.sh(&format!(
            "fixstack apply; fixstack new {name}; echo x > .fixstack/tree/{name}; fixstack capture"
        ));
    }
    s.write("../notes", "pkg/0003-third.patch\n");

    s.ok("reorder 3 --after 4")
        .says("is now ../pkg/0005-third.patch, and is still named in ../notes:1");
}

#[test]
fn every_status_is_read_back_from_buildroots_line() {
    for status in [
        "candidate",
        "local --reason ours",
        "rejected --reason no",
        "submitted --url https://e.org/pull/1",
        "merged --url https://e.org/pull/1",
        "backport --url https://e.org/commit/1234abcd",
        "backport --commit 1234abcd",
    ] {
        let s = adopted("Subject: Ours\n\nUpstream: unclear\n");
        s.ok(&format!("mark 1,2 {status}"));
        let marked = s.ok("list").each("status");

        s.sh("rm -r fixes fixstack.lock");
        assert_eq!(
            s.ok("import patches ../pkg --in-place").each("status"),
            marked
        );
    }
}

#[test]
fn a_retired_fixs_file_goes_and_comes_back() {
    let s = beside_patches(["a/", "b/"], "");
    s.write(
        "../pkg/lib.bb",
        "SRC_URI = \"file://0001-first.patch \\\n  file://0002-second.patch\"\n",
    );
    s.ok("import patches ../pkg --in-place");
    let before = s.snapshot("../pkg");
    s.commit("Take it", &[("a", &lines(&[(20, "ours20")]))]);

    s.ok("bump main").says("still named in ../pkg/lib.bb:2");

    assert_eq!(s.files("../pkg"), ["0001-first.patch", "lib.bb"]);
    s.ok("check").says("take it out of this list");
    s.ok("undo");
    s.ok("retire 1 --reason Unneeded").says("lib.bb:1");
    assert!(!s.path(FIRST).exists());
    s.ok("restore 1");
    s.ok("renumber 1 7");
    assert_eq!(s.files("../pkg"), Vec::from_iter(before.into_keys()));
}

#[test]
fn a_patch_that_changes_nothing_is_retired_and_not_lost() {
    let s = beside_patches(["a/", "b/"], "");
    s.write("../pkg/0003-again.patch", s.read(FIRST));

    s.ok("import patches ../pkg --in-place").says("is retired");

    s.ok("check");
    assert_eq!(s.read("fixes/retired/0003-again.patch"), s.read(FIRST));
}

#[test]
fn check_fails_where_the_build_would_apply_other_patches() {
    let start = adopted("");

    let s = start.copy();
    write_patch(&s, "../pkg/0003-third.patch", "", ["a/", "b/"], 12);
    s.exits(1, "check").says("no record has it");
    assert_eq!(s.ok("import patches ../pkg --in-place").each("id"), "1 2 3");
    s.ok("check");

    let s = start.copy();
    s.append("fixes/0001-first.yaml", "retired: By hand.\n");
    s.exits(1, "check").says("the host still applies");
    s.sh("fixstack render; fixstack check");

    start.ok("reorder 2 --before 1");
    start.exits(1, "check").says("changes the same file");
}

#[test]
fn a_patch_outside_the_project_needs_its_folder_declared() {
    let s = beside_patches(["a/", "b/"], "");
    s.record(1, &format!("patch: {FIRST}\n{UNTESTED}"));

    s.exits(2, "apply").says("`in-place`");
}

#[test]
fn a_bump_keeps_the_strip_level_of_any_patch() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    write_patch(&s, "patches/p.patch", "", ["", ""], 5);
    s.record(1, &format!("patch: patches/p.patch\nstrip: 0\n{UNTESTED}"));
    s.commit("Next", &[("a", &lines(&[(3, "up")]))]);

    s.ok("bump main");

    s.sh("git -C ../up apply -p0 ../project/patches/p.patch");
}

/// A mail by `git format-patch` that changes one line of `a`.
fn mail(s: &Sandbox, line: usize, message: &str) -> String {
    s.sh("rm -rf ../w; git clone -q ../up ../w");
    s.write("../w/a", lines(&[(line, &format!("ours{line}"))]));
    s.sh(&format!(
        "cd ../w; git commit -qam 'Line {line}' -m '{message}'; git format-patch -1 --stdout"
    )) + "\n"
}

/// A host on `main` that has adopted one mail in `pkg`, with a branch `topic` at the same commit.
fn with_a_mail() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.write(
        "pkg/0001-first.patch",
        mail(&s, 15, "Upstream-Status: Pending"),
    );
    s.write(".gitignore", ".fixstack\n");
    s.sh("git init -q -b main; fixstack import patches pkg --in-place
        git add -A; git commit -qm Adopt; git branch topic");
    s
}

/// Commits a change of one line, after the command that says for which fix it is.
fn commit_line(s: &Sandbox, command: &str, line: usize) {
    s.sh(&format!(
        "fixstack apply; fixstack {command}
        sed '{line}s/.*/ours{line}/' .fixstack/tree/a > ../a; cp ../a .fixstack/tree/a
        fixstack capture; git add -A; git commit -qm Change"
    ));
}

#[track_caller]
fn assert_git_am_gives_the_tree(s: &Sandbox) {
    s.sh(
        "fixstack check; fixstack apply; rm -rf ../build; git clone -q ../up ../build
        git -C ../build am $PWD/pkg/*.patch",
    );
    assert_eq!(s.read("../build/a"), s.tree("a"));
}

#[test]
fn a_rewritten_mailbox_keeps_every_message() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let mails = mail(&s, 5, "First reason") + "\n" + &mail(&s, 20, "CVE: CVE-2025-1001");
    s.write("pkg/0001-both.patch", mails);
    s.ok("import patches pkg --in-place");
    assert_contains(&s.read("LOCAL_FIXES.md"), "CVE-2025-1001");
    s.commit("Next", &[("a", &format!("top\n{}", lines(&[])))]);

    s.ok("bump main");

    assert_git_am_gives_the_tree(&s);
    let message = s.sh("git -C ../build log -1 --format=%B");
    for text in ["First reason", "Line 20", "CVE: CVE-2025-1001"] {
        assert_contains(&message, text);
    }
}

#[test]
fn a_new_fix_among_mails_is_a_mail_with_their_status_line() {
    let s = with_a_mail();

    commit_line(&s, "new Second", 5);

    assert_git_am_gives_the_tree(&s);
    assert_contains(&s.read("pkg/0002-second.patch"), "\nUpstream-Status: ");
}

#[test]
fn a_binary_file_does_not_get_into_the_builds_patches() {
    let s = with_a_mail();
    s.sh("fixstack apply; fixstack edit 1");
    s.write(".fixstack/tree/blob", "\0\x01");

    s.exits(1, "capture").says("a binary file or a link");

    assert_eq!(s.sh("git status --short"), "");
}

#[test]
fn branches_that_change_the_folder_settle_with_one_render() {
    let bump = |s: &Sandbox| {
        s.commit("Next", &[("a", &format!("top\n{}", lines(&[])))]);
        s.sh("fixstack bump main; git commit -qam Bump");
    };
    let retire = |s: &Sandbox| {
        s.sh("fixstack retire 1 --reason Old; git add -A; git commit -qm Retire");
    };
    let add = |s: &Sandbox| commit_line(s, "new Zebra", 27);
    let amend = |s: &Sandbox| commit_line(s, "edit 1", 27);
    let cases = [
        (add as fn(&Sandbox), "new Ant"),
        (retire, "new Ant"),
        (amend, "edit 1"),
        (bump, "edit 1"),
    ];

    for (on_main, on_topic) in cases {
        let s = with_a_mail();
        s.sh("git checkout -q topic");
        commit_line(&s, on_topic, 4);
        s.sh("git checkout -q main; fixstack apply");
        on_main(&s);
        s.sh("git merge topic || true");

        s.ok("render");

        assert_git_am_gives_the_tree(&s);
        assert_contains(&s.tree("a"), "ours4");
    }
}

#[test]
fn a_lone_patch_does_not_hide_later_ones_by_its_name() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    write_patch(&s, "../pkg/musl.patch", "", ["a/", "b/"], 5);
    s.ok("import patches ../pkg --in-place");

    write_patch(&s, "../pkg/uclibc.patch", "", ["a/", "b/"], 20);

    s.exits(1, "check")
        .says("uclibc.patch, and no record has it");
}

#[test]
fn a_folder_that_is_named_after_the_version_moves_with_it() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up tag v1.0; rm fixstack.yaml; fixstack init --git ../up --version 1.0");
    write_patch(&s, "../pkg/1.0/0001-first.patch", "", ["a/", "b/"], 5);
    s.ok("import patches ../pkg/1.0 --in-place");
    s.commit("Next", &[("a", &lines(&[(3, "up")]))]);

    s.sh("git -C ../up tag v1.1; fixstack bump 1.1; fixstack check");

    assert_eq!(s.files("../pkg"), ["1.1/0001-first.patch"]);
    s.commit("Last", &[("b", "b")]);
    s.replace("fixstack.yaml", "version: \"1.1\"", "version: \"1.2\"");
    s.sh("git -C ../up tag v1.2; mv ../pkg/1.1 ../pkg/1.2; fixstack bump; fixstack check");

    s.write("../pkg/1.2/series", "");
    s.exits(1, "check")
        .says("in place of the patches beside it");
}
