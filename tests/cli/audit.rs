//! Upstream commits that a stack undoes: finding them, marking them, and putting them back.

use serde_json::json;

use crate::support::*;

/// A project pinned after these commits, each with its version of `a`. Returns their hashes too.
fn after_commits(commits: &[(&str, String)]) -> (Sandbox, Vec<String>) {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    let commit = |(subject, text): &(&str, String)| s.commit(subject, &[("a", text)]);
    let hashes = commits.iter().map(commit).collect();
    s.ok("bump main");
    (s, hashes)
}

/// Captures this version of `a` as a new fix.
fn capture(s: &Sandbox, text: &str) -> Run {
    s.ok("new Fix");
    s.edit("a", text);
    s.ok("capture")
}

/// The subjects of the undone commits, sorted.
fn undone(s: &Sandbox) -> Vec<String> {
    let audit = s.run("audit");
    let entries = items(&audit.json["audit"]).iter();
    let mut subjects: Vec<String> = entries
        .map(|entry| entry["subject"].as_str().unwrap().to_owned())
        .collect();
    subjects.sort();
    subjects
}

#[test]
fn each_undone_commit_is_one_entry_until_it_is_marked() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    let guarded = lines(&[(5, "guard"), (20, "guard")]);
    let commit = s.commit("Guard", &[("a", &guarded), ("b", &guarded)]);
    s.ok("bump main");
    s.diff_fix(1, "a", &guarded, &lines(&[]), UNTESTED);
    s.diff_fix(2, "b", &guarded, &lines(&[(5, "guard")]), UNTESTED);

    let entry = json!({
        "commit": commit, "subject": "Guard", "date": "2026-01-01",
        "fixes": [1, 2], "layers": [], "paths": ["a", "b"], "intended": false,
    });
    assert_eq!(s.exits(1, "audit").json["audit"], json!([entry]));

    let mark = format!("reverts: [{}]\n", &commit[..8]);
    s.append("fixes/0001-f.yaml", &mark);
    s.exits(1, "audit").says("fix 2 undoes");
    s.append("fixes/0002-f.yaml", &mark);
    assert_eq!(s.ok("audit").json["audit"][0]["intended"], true);

    s.ok("render");
    let shown = format!("*Reverts:* `{}`", &commit[..8]);
    assert_contains(&s.read("LOCAL_FIXES.md"), &shown);
}

#[test]
fn a_stale_copy_undoes_each_commit_since_even_beside_its_own_change() {
    let (s, _) = after_commits(&[
        ("Older", lines(&[(25, "kept")])),
        ("First", lines(&[(5, "b"), (25, "kept")])),
        ("Second", lines(&[(5, "c"), (25, "kept")])),
        (
            "Insert",
            lines(&[(5, "c"), (10, "10\nguard"), (25, "kept")]),
        ),
        (
            "Beside",
            lines(&[(5, "c"), (10, "10\nguard"), (15, "up"), (25, "kept")]),
        ),
    ]);

    capture(&s, &lines(&[(16, "mine"), (25, "kept")]));

    assert_eq!(undone(&s), ["Beside", "First", "Insert", "Second"]);
}

#[test]
fn to_change_move_or_indent_upstreams_lines_is_not_to_undo_them() {
    let text = lines(&[(5, "up"), (10, "10\nmoved"), (15, "15\nindented")]);
    let (s, _) = after_commits(&[("Change", text)]);

    let run = capture(
        &s,
        &lines(&[(5, "mine"), (15, "15\n  indented"), (20, "20\nmoved")]),
    );

    assert_eq!(run.stderr, "");
    assert_eq!(s.ok("audit").json["audit"], json!([]));
}

#[test]
fn what_upstream_or_a_later_fix_has_settled_is_not_listed() {
    let (s, _) = after_commits(&[("Try", lines(&[(5, "up")])), ("Give up", lines(&[]))]);
    capture(&s, &lines(&[(6, "mine")]));
    assert!(undone(&s).is_empty());

    let (s, _) = after_commits(&[("Guard", lines(&[(5, "guard")]))]);
    capture(&s, &lines(&[]));
    capture(&s, &lines(&[(5, "guard")]));
    assert!(undone(&s).is_empty());
}

#[test]
fn capture_and_import_warn_once_of_what_they_newly_undo() {
    let (s, hashes) = after_commits(&[("Guard", lines(&[(5, "guard"), (20, "guard")]))]);
    let warning = format!(
        "fix 1 undoes all or part of upstream's {} \"Guard\"",
        &hashes[0][..8]
    );

    let imported = s.copy();
    imported.write("../ov/a", lines(&[]));
    let import = imported.ok("import overlay ../ov");
    assert_eq!(import.stderr.matches(&warning).count(), 1);

    assert_eq!(capture(&s, &lines(&[])).stderr.matches(&warning).count(), 1);
    s.edit("a", &lines(&[(12, "mine")]));
    assert_eq!(s.ok("capture").stderr, "");
}

#[test]
fn a_resolution_that_undoes_upstream_leads_the_report() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    let beside = s.commit("Beside", &[("a", &lines(&[(5, "5\ncheck")]))]);
    let apart = s.commit("Apart", &[("a", &lines(&[(5, "5\ncheck"), (20, "guard")]))]);
    s.exits(1, "bump main");

    s.edit("a", &lines(&[(5, "mine")]));
    s.ok("bump --continue").says(&beside[..8]).says(&apart[..8]);

    let report = s.read(".fixstack/bump-report.md");
    assert!(
        report
            .lines()
            .nth(2)
            .unwrap()
            .starts_with("**This bump undoes")
    );
    assert_contains(
        &report,
        &format!("- {} Apart: by fix 1 in `a`\n", &apart[..8]),
    );
}

#[test]
fn a_layers_resolution_is_audited_and_can_be_marked() {
    let s = crate::fixtures::with_layer();
    s.commit("Clash", &[("a", &lines(&[(15, "up")]))]);
    let guard = s.commit("Guard", &[("a", &lines(&[(15, "up"), (25, "guard")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(15, "both")]));
    s.ok("bump --continue").says("layer fork undoes");

    assert_eq!(
        s.exits(1, "audit").json["audit"][0]["layers"],
        json!(["fork"])
    );
    s.exits(2, &format!("audit --restore {guard}"))
        .says("a resolution of layer fork");

    s.replace(
        "fixstack.yaml",
        "name: fork,",
        &format!("name: fork, reverts: ['{guard}'],"),
    );
    s.ok("audit");
    s.ok("render");
    assert_contains(&s.read("LOCAL_FIXES.md"), "Layer `fork` reverts upstream's");
}

#[test]
fn a_fix_can_undo_a_commit_of_the_fork() {
    let s = crate::fixtures::with_layer();

    capture(&s, &lines(&[(5, "one")]));

    assert_eq!(undone(&s), ["Fork"]);
}

#[test]
fn a_file_that_upstream_deleted_is_undone_by_bringing_it_back() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    s.sh("git -C ../up rm -q a");
    let commit = s.commit("Delete", &[]);
    s.ok("bump main");

    capture(&s, &lines(&[(5, "mine")])).says("\"Delete\"");

    s.ok(&format!("audit --restore {commit}"))
        .says("now changes nothing");
    assert_eq!(s.files(".fixstack/tree"), ["b"]);
}

#[test]
fn a_commit_is_restored_whole_and_the_fixs_own_change_stays() {
    let (s, hashes) = after_commits(&[
        (
            "Guard",
            lines(&[(5, "guard"), (10, "10\ncheck"), (20, "b")]),
        ),
        (
            "Later",
            lines(&[(5, "guard"), (10, "10\ncheck"), (20, "c")]),
        ),
    ]);
    capture(&s, &lines(&[(15, "mine"), (20, "c")]));
    capture(&s, &lines(&[(7, "next"), (15, "mine"), (20, "c")]));
    let before = s.state();

    s.ok(&format!("audit --restore {}", &hashes[0][..8]));

    let restored = [
        (5, "guard"),
        (7, "next"),
        (10, "10\ncheck"),
        (15, "mine"),
        (20, "c"),
    ];
    assert_eq!(s.tree("a"), lines(&restored));
    s.ok("audit");
    s.exits(2, &format!("audit --restore {}", hashes[0]))
        .says("no fix undoes");
    s.ok("undo");
    assert_eq!(s.state(), before);
}

#[test]
fn where_the_fix_builds_on_the_old_code_a_restore_stops_with_markers() {
    let (s, hashes) = after_commits(&[("Rename", lines(&[(5, "declare new"), (20, "use new")]))]);
    capture(&s, &lines(&[(20, "twice 20")]));
    let committed = s.snapshot("");

    s.exits(1, &format!("audit --restore {}", hashes[0]))
        .says("conflicts with fix 1");

    assert_eq!(s.snapshot(""), committed);
    let conflict = "<<<<<<< upstream\nuse new\n=======\ntwice 20\n>>>>>>> fix 1 (fix)";
    assert_eq!(s.tree("a"), lines(&[(5, "declare new"), (20, conflict)]));
    s.exits(1, "capture").says("conflict markers");
    s.edit("a", &lines(&[(5, "declare new"), (20, "twice new")]));
    s.ok("capture");
    s.ok("audit");
}

#[test]
fn an_audit_without_the_history_does_not_pass() {
    let (s, _) = after_commits(&[
        ("One", lines(&[(5, "up")])),
        ("Two", lines(&[(5, "up"), (9, "up")])),
    ]);
    capture(&s, &lines(&[(9, "up")]));
    s.sh("mv ../up ../full; git clone -q --depth 1 \"file://$PWD/../full\" ../up");
    s.exits(3, "audit").says("a shallow clone");

    let s = Sandbox::empty();
    s.write("../lib/a", "a\n");
    s.ok("init --path ../lib");
    s.exits(2, "audit").says("needs a git source");
}

#[test]
fn a_mark_must_be_a_hash_and_is_questioned_if_it_is_not_needed() {
    let s = crate::fixtures::applied();

    s.append("fixes/0001-f.yaml", "reverts: [1234567]\n");
    s.ok("audit")
        .says("says that it reverts 1234567, and is not seen to");

    s.replace("fixes/0001-f.yaml", "1234567", "main");
    s.exits(2, "audit").says("`main` is not a commit's hash");
}
