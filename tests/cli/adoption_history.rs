//! `import overlay --history`: which commit each change goes to.

use insta::assert_snapshot;
use itertools::Itertools;

use crate::support::*;

pub const IMPORT: &str = "import overlay --history";

/// A host that pins an upstream with `src/a` and `src/b`, and has no overlay yet.
pub fn host() -> Sandbox {
    let s = Sandbox::empty();
    s.sh("git init -q -b main ../up; git init -q -b main .");
    let first = s.commit("Start", &[("src/a", &lines(&[])), ("src/b", &lines(&[]))]);
    pin(&s, &first);
    commit(&s, "Depend on lib");
    s
}

fn pin(s: &Sandbox, rev: &str) {
    let cmake = format!("FetchContent_Declare(lib GIT_REPOSITORY ../up GIT_TAG {rev})\n");
    s.write("CMakeLists.txt", cmake);
}

fn commit(s: &Sandbox, message: &str) {
    s.sh(&format!("git add -A; git commit -qm '{message}'"));
}

/// Commits a copy that has these of its numbered lines replaced.
pub fn copy(s: &Sandbox, message: &str, file: &str, changes: &[(usize, &str)]) {
    s.write(file, lines(changes));
    commit(s, message);
}

/// Changes `src/a` upstream, and pins that commit without committing in the host.
fn bump(s: &Sandbox, subject: &str, changes: &[(usize, &str)]) -> String {
    let hash = s.commit(subject, &[("src/a", &lines(changes))]);
    pin(s, &hash);
    hash[..8].to_owned()
}

/// Imports `ov` with its history, which must leave it as it is.
fn adopt(s: &Sandbox, options: &str) -> Run {
    let before = s.snapshot("ov");
    s.ok("init --overlay ov");
    let run = s.ok(&format!("{IMPORT} {options}"));
    assert_eq!(s.snapshot("ov"), before);
    run
}

/// Each record's title, with the lines that its patch removes and adds.
pub fn records(s: &Sandbox) -> Vec<String> {
    let mut records = Vec::new();
    for file in s.files("fixes").iter().filter(|file| file.starts_with('0')) {
        let record = record(s, &file[..4]);
        let patch = record["patch"].as_str().map(|file| s.read(file));
        let patch = patch.unwrap_or_default();
        let mut changed = patch.lines().filter(|line| {
            line.starts_with(['-', '+']) && !line.starts_with("---") && !line.starts_with("+++")
        });
        let title = record["title"].as_str().unwrap();
        records.push(format!("{title}: {}", changed.join(" ")));
    }
    records
}

pub fn record(s: &Sandbox, number: &str) -> serde_json::Value {
    serde_yaml::from_str(&s.sh(&format!("cat fixes/{number}-*.yaml"))).unwrap()
}

#[test]
fn each_commit_whose_change_survives_is_a_record() {
    let s = host();
    s.sh("git remote add origin git@example.org:team/host.git");
    copy(
        &s,
        "Mend five (#12)\n\nIt was wrong.",
        "ov/src/a",
        &[(5, "five")],
    );
    copy(
        &s,
        "Try",
        "ov/src/a",
        &[(5, "five"), (9, "try"), (20, "try")],
    );
    copy(
        &s,
        "Settle",
        "ov/src/a",
        &[(5, "five"), (6, "six"), (9, "nine")],
    );
    s.ok("init --overlay ov");

    assert_snapshot!(s.transcript(IMPORT), @"
    $ fixstack import overlay --history
    imported 2 records: 2 unknown
    hunks: 3 by commit
    updated .gitattributes, LOCAL_FIXES.md, fixes/0001-mend-five-12.yaml, fixes/0002-settle.yaml, fixstack.lock, patches/0001-mend-five-12.patch, patches/0002-settle.patch
    [exit 0]
    ");

    assert_eq!(
        records(&s),
        ["Mend five (#12): -5 +five", "Settle: -6 +six -9 +nine"]
    );
    let first = record(&s, "0001");
    assert_eq!(first["rationale"], "It was wrong.");
    assert_eq!(first["author"], "test <test@example.org>");
    assert_eq!(first["date"], "Thu, 1 Jan 2026 00:00:00 +0000");
    assert_eq!(first["links"][0], "https://example.org/team/host/pull/12");
    s.ok("check");
    assert_eq!(s.ok(IMPORT).list("updated"), "");
}

#[test]
fn a_bump_owns_neither_what_it_carries_nor_upstreams_changes() {
    let s = host();
    copy(
        &s,
        "Fix",
        "ov/src/a",
        &[(5, "five"), (25, "old_name(x, y, z)")],
    );
    // Upstream changes a line far from the fix, and then the very line that the fix replaces.
    bump(&s, "Far", &[(15, "far")]);
    copy(
        &s,
        "Bump",
        "ov/src/a",
        &[(5, "five"), (15, "far"), (25, "new_name(x, y, z)")],
    );
    bump(&s, "Near", &[(5, "near"), (15, "far")]);
    let merged = [
        (5, "both"),
        (10, "ten"),
        (15, "far"),
        (25, "new_name(x, y, z)"),
    ];
    copy(&s, "Bump, and mend ten", "ov/src/a", &merged);

    adopt(&s, "");

    assert_eq!(
        records(&s),
        [
            "Fix: -near +both -25 +new_name(x, y, z)",
            "Bump, and mend ten: -10 +ten"
        ]
    );
}

#[test]
fn what_a_stale_copy_undoes_is_one_record_for_each_commit() {
    let s = host();
    copy(&s, "Fix", "ov/src/a", &[(5, "five")]);
    let one = bump(&s, "One", &[(6, "one")]);
    bump(&s, "Two", &[(6, "one"), (15, "two")]);
    let three = bump(&s, "Three", &[(6, "one"), (15, "two"), (25, "25\nthree")]);
    commit(&s, "Bump");
    copy(
        &s,
        "Catch up in part",
        "ov/src/a",
        &[(5, "five"), (15, "two")],
    );

    adopt(&s, "").says(&format!("audit --restore {three}"));

    let mut expected = vec![
        "Fix: -5 +five".to_owned(),
        format!("Undo upstream's {one}: One: -one +6"),
        format!("Undo upstream's {three}: Three: -three"),
    ];
    expected.sort();
    assert_eq!(records(&s).into_iter().sorted().collect_vec(), expected);
    s.ok("check");
    s.ok(&format!("audit --restore {three}"));
    assert_contains(&s.read("ov/src/a"), "three");
}

#[test]
fn a_commit_that_undoes_upstream_on_purpose_keeps_its_change() {
    let s = host();
    bump(&s, "Regress", &[(15, "slow")]);
    copy(&s, "Bump, but keep the old code", "ov/src/a", &[]);

    adopt(&s, "").says("fix 1 undoes");

    assert_eq!(records(&s), ["Bump, but keep the old code: -slow +15"]);
}

#[test]
fn the_history_is_followed_through_renames() {
    let s = host();
    copy(&s, "First", "old/src/a", &[(5, "five")]);
    s.sh("git mv old older");
    copy(
        &s,
        "Move, and mend",
        "older/src/a",
        &[(5, "five"), (9, "nine")],
    );
    s.sh("git mv older ov");
    commit(&s, "Move");
    s.sh("git -C ../up mv src/a src/c; git mv ov/src/a ov/src/c");
    pin(&s, &s.commit("Rename", &[]));
    commit(&s, "Bump");

    adopt(&s, "");

    assert_eq!(records(&s), ["First: -5 +five", "Move, and mend: -9 +nine"]);
}

#[test]
fn a_merge_owns_only_what_neither_side_had() {
    let s = host();
    copy(&s, "First", "ov/src/a", &[(5, "five")]);
    s.sh("git checkout -qb side");
    copy(&s, "Side", "ov/src/a", &[(5, "five"), (25, "side")]);
    s.sh("git checkout -q main");
    bump(&s, "Upstream", &[(15, "new")]);
    copy(&s, "Bump", "ov/src/a", &[(5, "five"), (15, "new")]);
    s.sh("git merge -q --no-commit side");
    let merged = [(5, "five"), (10, "ten"), (15, "new"), (25, "side")];
    copy(&s, "Merge pull request #7 from side", "ov/src/a", &merged);

    adopt(&s, "");

    assert_eq!(
        records(&s),
        [
            "First: -5 +five",
            "Side: -25 +side",
            "Merge pull request #7 from side: -10 +ten"
        ]
    );
    assert_eq!(record(&s, "0002")["links"][0], "#7");
}

#[test]
fn an_old_pin_that_is_not_at_hand_is_named_and_passed_over() {
    let s = host();
    pin(&s, &"ab".repeat(20));
    copy(&s, "Fix", "ov/src/a", &[(5, "five"), (15, "ancient")]);
    bump(&s, "Upstream", &[(25, "new")]);
    copy(&s, "Bump", "ov/src/a", &[(5, "five"), (25, "new")]);

    adopt(&s, "").says("old pins of the host are not at hand: abababab");

    assert_eq!(records(&s), ["Fix: -5 +five"]);
}

#[test]
fn without_rev_from_dates_tell_a_stale_copy() {
    let s = host();
    copy(&s, "Fix", "ov/src/a", &[(5, "five")]);
    s.write("../up/src/a", lines(&[(15, "new")]));
    s.sh("GIT_COMMITTER_DATE=2026-02-01T00:00:00Z git -C ../up commit -qam Later");
    let later = s.sh("git -C ../up rev-parse --short=8 HEAD");

    s.ok("init --git ../up --overlay ov");
    s.ok(IMPORT);

    let undone = format!("Undo upstream's {later}: Later: -new +15");
    assert_eq!(records(&s), ["Fix: -5 +five", &undone]);
}

#[test]
fn whole_files_have_owners_and_what_is_not_committed_has_none() {
    let s = host();
    s.write("ov/blob", b"\0one");
    copy(&s, "Add", "ov/src/a", &[(5, "five")]);
    s.write("ov/blob", b"\0two");
    commit(&s, "Replace the blob");
    s.write("ov/src/a", lines(&[(5, "five"), (20, "draft")]));

    let run = adopt(&s, "");

    assert_eq!(
        run.each("title"),
        "Add Replace the blob Unattributed changes"
    );
    assert_eq!(records(&s)[2], "Unattributed changes: -20 +draft");
}

#[test]
fn a_shallow_clone_or_no_repository_is_refused() {
    let s = host();
    copy(&s, "Fix", "ov/src/a", &[(5, "five")]);
    s.sh("git clone -q --depth 1 \"file://$PWD\" ../shallow");
    s.ok("-C ../shallow init --overlay ov");

    assert_snapshot!(s.transcript("-C ../shallow import overlay --history"), @"
    $ fixstack -C ../shallow import overlay --history
    [stderr]
    error: a shallow clone lacks the commits that wrote the overlay
      --> ../shallow/.git
      help: deepen it with `git fetch --unshallow`, or leave out --history
    [exit 3]
    ");

    s.sh("rm -rf ../shallow/.git");
    s.exits(2, &format!("-C ../shallow {IMPORT}"))
        .says("no git history");
}

#[test]
fn entries_keep_their_numbers_and_commits_take_the_rest() {
    let s = host();
    let first = "1. **Five.** `src/a` was wrong. Kept local.\n";
    s.write("NOTES.md", first);
    copy(&s, "Mend five (#3)", "ov/src/a", &[(5, "five")]);
    copy(&s, "Mend nine", "ov/src/a", &[(5, "five"), (9, "nine")]);
    copy(&s, "Mend b (#4)", "ov/src/b", &[(7, "seven")]);
    s.append(
        "NOTES.md",
        "2. **Written late.** `src/b` too. Kept local.\n",
    );
    commit(&s, "Catch up on the notes");

    adopt(&s, "--notes NOTES.md");

    assert_eq!(
        records(&s),
        [
            "Five: -5 +five",
            "Written late: -7 +seven",
            "Mend nine: -9 +nine"
        ]
    );
    assert_eq!(record(&s, "0001")["links"][0], "#3");
    assert_eq!(record(&s, "0002")["links"][0], "#4");
    s.ok("check");
}

#[test]
fn a_host_that_moved_its_cmake_file_keeps_its_old_pins() {
    let s = host();
    copy(&s, "Fix", "ov/src/a", &[(5, "five")]);
    let stale = bump(&s, "Upstream", &[(15, "new")]);
    commit(&s, "Bump");
    s.sh("mkdir deps; git mv ov CMakeLists.txt deps");
    s.replace("deps/CMakeLists.txt", "../up", "../../up");
    commit(&s, "Move");

    s.ok("-C deps init --overlay ov");
    let run = s.ok(&format!("-C deps {IMPORT}"));

    assert_eq!(
        run.each("title"),
        format!("Fix Undo upstream's {stale}: Upstream")
    );
}

#[test]
fn a_blank_line_that_a_late_sync_leaves_out_undoes_no_commit() {
    let s = host();
    copy(&s, "Fix", "ov/src/a", &[(5, "five")]);
    bump(&s, "Upstream", &[(15, "15\nnew\n\nnewer")]);
    commit(&s, "Bump");
    copy(
        &s,
        "Sync",
        "ov/src/a",
        &[(5, "five"), (15, "15\nnew\nnewer")],
    );

    adopt(&s, "");

    assert_eq!(records(&s), ["Fix: -5 +five", "Sync: -"]);
}
