//! Upstream commits that a stack undoes: finding them and marking them.

use serde_json::json;

use crate::support::*;

/// A project pinned after these commits, each with its version of `a`. Returns their hashes too.
pub fn after_commits(commits: &[(&str, String)]) -> (Sandbox, Vec<String>) {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    let commit = |(subject, text): &(&str, String)| s.commit(subject, &[("a", text)]);
    let hashes = commits.iter().map(commit).collect();
    s.ok("bump main");
    (s, hashes)
}

/// Captures this version of `a` as a new fix.
pub fn capture(s: &Sandbox, text: &str) -> Run {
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

const OPEN: &str = "int open(T *t) {\n  lock(t);\n  return t->id;\n}\n";
const GUARDED: &str = "int open(T *t) {\n  lock(t);\n  if (!t) return -1;\n  return t->id;\n}\n";
const CLOSE: &str = "\nint close(T *t) {\n  flush(t);\n  unlock(t);\n  return 0;\n}\n";

#[test]
fn to_move_a_function_to_another_file_is_not_to_undo_it() {
    let (s, _) = after_commits(&[("Open", OPEN.into()), ("Close", format!("{OPEN}{CLOSE}"))]);
    s.ok("new Move");
    s.edit("a", OPEN);

    let other = s.copy();
    other.edit("c", "int mine(void) {\n  return 0;\n}\n");
    other.ok("capture");
    assert_eq!(undone(&other), ["Close"]);

    s.edit("c", &format!("#include <t.h>\n{CLOSE}"));
    assert_eq!(s.ok("capture").stderr, "");
    assert!(undone(&s).is_empty());
}

#[test]
fn a_lost_line_has_not_moved_to_a_new_function_that_has_the_same() {
    let (s, _) = after_commits(&[("Open", OPEN.into()), ("Guard", GUARDED.into())]);
    let mine = "\nint mine(T *t) {\n  if (!t) return -1;\n  return 7;\n}\n";

    capture(&s, &format!("{OPEN}{mine}"));

    assert_eq!(undone(&s), ["Guard"]);
}

#[test]
fn to_add_a_look_alike_of_old_code_is_not_to_undo_its_replacement() {
    let old = "  begin();\n  use(count);\n  end();\n";
    let function = |name: &str, body: &str| format!("void {name}() {{\n{body}}}\n");
    let latest = function("fill", "  fill_all();\n");
    let (s, _) = after_commits(&[
        ("Add", function("fill", old)),
        ("Resize", function("fill", &old.replace("count", "length"))),
        ("Rewrite", latest.clone()),
    ]);

    capture(&s, &(latest + &function("mine", old)));

    assert!(undone(&s).is_empty());
}

#[test]
fn a_stale_copy_undoes_a_change_of_order() {
    let (s, _) = after_commits(&[("Swap", lines(&[(5, "6"), (6, "5")]))]);

    capture(&s, &lines(&[(20, "mine")]));

    assert_eq!(undone(&s), ["Swap"]);
}

#[test]
fn line_ends_neither_hide_an_undo_nor_make_one() {
    let (s, _) = after_commits(&[
        ("Kept", lines(&[(10, "10\ncheck")])),
        ("Lost", lines(&[(5, "guard"), (10, "10\ncheck")])),
    ]);

    capture(&s, &lines(&[(10, "10\ncheck")]).replace('\n', "\r\n"));

    assert_eq!(undone(&s), ["Lost"]);
}

#[test]
fn a_file_is_followed_to_its_former_names() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.commit("Guard", &[("a", &lines(&[(20, "guard")]))]);
    s.sh("git -C ../up mv a b");
    s.commit("Move", &[("b", &lines(&[(5, "up"), (20, "guard")]))]);
    s.sh("git -C ../up mv b c");
    s.commit("Move again", &[]);
    s.exits(1, "bump main");

    s.edit("c", &lines(&[(5, "mine")]));
    let bump = s.ok("bump --continue");

    assert_eq!(bump.json["bump"]["undone"][0]["subject"], "Guard");
    assert_eq!(bump.json["bump"]["undone"][0]["paths"], json!(["c"]));
    assert_eq!(undone(&s), ["Guard"]);
}

#[test]
fn a_layers_resolution_can_undo_a_commit_of_the_fork() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up checkout -q -b fork");
    let fork = s.commit("Fork", &[("a", &lines(&[(5, "fork")]))]);
    s.commit("Guard", &[("a", &lines(&[(5, "fork"), (20, "guard")]))]);
    s.commit("Again", &[("a", &lines(&[(5, "again"), (20, "guard")]))]);
    s.sh("git -C ../up checkout -q main");
    let layer = format!("layers: [{{name: fork, git: ../up, rev: '{fork}'}}]\n");
    s.append("fixstack.yaml", &layer);
    s.ok("render");

    s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(5, "up and fork")]));
    let transcript = s.transcript("bump --continue");
    assert_contains(&transcript, "merged, not verified\n");
    assert_lacks(&transcript, "undoes");

    s.exits(1, "bump fork --layer fork");
    s.edit("a", &lines(&[(5, "up and again")]));
    s.ok("bump --continue").says("layer fork undoes");
    assert_eq!(undone(&s), ["Guard"]);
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
fn old_code_that_upstream_brought_back_is_held_against_its_last_removal() {
    let (s, _) = after_commits(&[
        ("Try", lines(&[(5, "one way")])),
        ("Give up", lines(&[])),
        ("Replace", lines(&[(5, "another")])),
    ]);

    capture(&s, &lines(&[]));

    assert_eq!(undone(&s), ["Replace"]);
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
    assert_contains(&report, "audit --restore");
    assert_lacks(&report, "fixes/resolutions/");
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

    let report = s.read(".fixstack/bump-report.md");
    assert_contains(&report, "delete it from `fixes/resolutions/`");
    assert_lacks(&report, "--restore");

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

    capture(&s, &lines(&[])).says("\"Delete\"");

    s.ok(&format!("audit --restore {commit}"))
        .says("now changes nothing");
    assert_eq!(s.files(".fixstack/tree"), ["b"]);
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
