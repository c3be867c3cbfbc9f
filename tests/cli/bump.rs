//! Carrying fixes to a new pin: every outcome, stopping, continuing and aborting.

use crate::support::*;

/// Upstream has the files `a` and `b`, of numbered lines.
fn two_files() -> Sandbox {
    Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[(1, "b")]))])
}

#[test]
fn one_pass_gives_every_outcome_and_a_stop_changes_nothing() {
    let s = two_files();
    let mine = lines(&[(5, "mine")]);
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.diff_fix(2, "a", &mine, &lines(&[(5, "mine again")]), UNTESTED);
    s.line_fix(3, "a", 15, "near", UNTESTED);
    s.line_fix(4, "a", 25, "taken", UNTESTED);
    s.line_fix(5, "b", 20, "far", UNTESTED);
    s.ok("render");

    // Upstream comes near fix 3, takes fix 4 and shifts fix 5. Then it clashes with fix 1.
    let a = lines(&[(13, "up"), (25, "taken")]);
    let b = lines(&[(1, "b\nb")]);
    let harmless = s.commit("Harmless", &[("a", &a), ("b", &b)]);
    let a = lines(&[(5, "theirs"), (13, "up"), (25, "taken")]);
    let clash = s.commit("Clash", &[("a", &a)]);
    let tip = s.commit("Later", &[]);
    let before = s.snapshot("");

    let forecast = s.ok("forecast");
    let breaks_at = format!("{clash} {clash} null null null");
    assert_eq!(forecast.each("breaks_at"), breaks_at);
    assert_eq!(forecast.json["last_clean"], harmless);

    let stopped = s.exits(1, "bump main");
    let outcomes = "conflict blocked merged absorbed moved";
    assert_eq!(stopped.each("outcome"), outcomes);
    assert_eq!(stopped.json["fixes"][0]["conflicts"][0]["caused_by"], clash);
    s.exits(1, "bump --continue")
        .says("still has conflict markers");
    s.exits(1, "apply").says("bump --continue");
    assert_eq!(s.snapshot(""), before);

    let resolved = lines(&[(3, "theirs"), (5, "mine"), (13, "up"), (25, "taken")]);
    s.edit("a", &resolved);
    let finished = s.ok("bump --continue");
    let outcomes = "merged merged merged absorbed moved";
    assert_eq!(finished.each("outcome"), outcomes);
    let expected = lines(&[
        (3, "theirs"),
        (5, "mine again"),
        (13, "up"),
        (15, "near"),
        (25, "taken"),
    ]);
    assert_eq!(s.tree("a"), expected);

    // What people wrote in the files that changed is kept.
    assert_contains(&s.read("fixstack.yaml"), &format!("{tip}  # the pin"));
    assert!(s.read("patches/3.patch").starts_with("A header.\n"));
    assert!(s.read("fixes/0004-f.yaml").starts_with("# kept\n"));
    assert_contains(&s.read("fixes/0004-f.yaml"), "retired: ");
    assert_eq!(s.snapshot("")["patches/5.patch"], before["patches/5.patch"]);

    assert_contains(&s.read(".fixstack/bump-report.md"), "Merged, not verified");
    s.ok("check");
    assert_eq!(s.ok("apply").list("written"), "");
}

#[test]
fn each_chain_of_blocked_fixes_has_one_conflict_with_its_own_cause() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let mut fixed = Vec::new();
    for (id, line) in (1..).zip([3, 13, 4, 14, 5, 15]) {
        let before = lines(&fixed);
        fixed.push((line, "fixed"));
        s.diff_fix(id, "a", &before, &lines(&fixed), UNTESTED);
    }
    s.ok("apply");
    s.commit("Far", &[("a", &lines(&[(25, "up")]))]);
    let second = s.commit("Second", &[("a", &lines(&[(12, "up"), (25, "up")]))]);
    let first = s.commit(
        "First",
        &[("a", &lines(&[(2, "up"), (12, "up"), (25, "up")]))],
    );

    let run = s.exits(1, "bump main");

    let outcomes = "conflict conflict blocked blocked blocked blocked";
    assert_eq!(run.each("outcome"), outcomes);
    for (index, cause) in [first, second].iter().enumerate() {
        assert_eq!(
            run.json["fixes"][index]["conflicts"][0]["caused_by"],
            *cause
        );
    }
}

#[test]
fn the_commit_that_absorbs_a_fix_in_other_words_is_not_the_cause_of_its_conflict() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let landing = s.commit("Take it", &[("a", &lines(&[(5, "int fixed = 1 + 0;")]))]);
    let rewrite = s.commit("Take it back", &[("a", &lines(&[(6, "other")]))]);
    let status = format!("upstream: {{status: backport, commit: '{landing}'}}\n");
    s.line_fix(
        1,
        "a",
        5,
        "int fixed = 1;",
        &format!("untested: x\n{status}"),
    );
    s.ok("apply");
    assert_eq!(
        s.ok(&format!("bump {landing} --dry-run")).each("outcome"),
        "absorbed"
    );

    let run = s.exits(1, "bump main");

    assert_eq!(run.json["fixes"][0]["conflicts"][0]["caused_by"], rewrite);
}

#[test]
fn abort_puts_the_tree_back_and_keeps_the_edit() {
    let s = two_files();
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s.ok("apply");
    s.commit("Clash", &[("a", &lines(&[(5, "theirs")]))]);
    s.exits(1, "bump main").says("conflict");
    s.edit("a", "half done");

    s.ok("bump --abort");

    assert_eq!(s.tree("a"), lines(&[(5, "mine")]));
    assert_eq!(s.read(".fixstack/rescued/1/a"), "half done");
}

#[test]
fn a_whole_file_copy_does_not_undo_upstream() {
    let s = two_files();
    s.write("patches/a", lines(&[(5, "mine")]));
    s.copy_fix(1, "a", "patches/a", UNTESTED);
    s.ok("apply");
    s.sh("cd ../up; git mv a moved; chmod +x moved");
    s.commit("Rename and mend", &[("moved", &lines(&[(20, "mended")]))]);

    assert_eq!(s.ok("bump main").each("outcome"), "merged");

    assert_eq!(s.read("patches/a"), lines(&[(5, "mine"), (20, "mended")]));
    assert!(s.snapshot(".fixstack/tree")["moved"].starts_with("100 "));
}

#[test]
fn a_twin_of_the_patched_code_is_not_patched_instead() {
    let section = |peak: u32| format!("x\ny\nz\npeak = {peak}\nu\nv\nw\n");
    let with_west = |peak: u32| format!("[east]\n{}[west]\n{}", section(1), section(peak));
    let s = Sandbox::new(&[("a", &with_west(1))]);
    s.diff_fix(1, "a", &with_west(1), &with_west(2), UNTESTED);
    s.ok("apply");
    s.commit("Change west", &[("a", &with_west(3))]);

    assert_eq!(s.exits(1, "bump main").each("outcome"), "conflict");
}

#[test]
fn added_deleted_and_gone_files() {
    let s = two_files();
    s.write("patches/new", "ours\n");
    s.copy_fix(1, "new", "patches/new", UNTESTED);
    s.line_fix(2, "b", 20, "mine", UNTESTED);
    s.ok("apply");
    s.sh("rm ../up/b");
    s.commit("Add and delete", &[("new", "theirs\n")]);

    assert_eq!(s.exits(1, "bump main").each("outcome"), "conflict gone");

    s.edit("new", "both\n");
    s.exits(1, "bump --continue").says("fixstack retire 2");

    s.ok("retire 2");
    assert_eq!(s.ok("bump --continue").each("outcome"), "merged retired");
    assert_eq!(s.read("patches/new"), "both\n");
}

const LEAKING: &str = "int f() {\n  if (a) { leak(); }\n  return 1;\n}\n";

/// An anchored edit replaces the `if` in `LEAKING`, and upstream has changed the file to this.
fn with_anchored_edit(upstream: &str) -> Sandbox {
    let s = Sandbox::new(&[("x.c", LEAKING)]);
    let edit = "{file: x.c, within: f, replace: 'if (...) {...}', with: 'safe();'}";
    s.record(1, &format!("patch: [{edit}]\n{UNTESTED}"));
    s.ok("apply");
    s.commit("Change", &[("x.c", upstream)]);
    s
}

#[test]
fn anchored_edits_are_matched_again() {
    let reformatted = "\nint f() {\n  if (a) {\n    leak();\n  }\n  return 1;\n}\n";
    let ambiguous = "int f() { if (a) { leak(); } if (b) { c(); } }\n";

    for (upstream, outcome) in [
        (reformatted, "moved"),
        ("int f() { safe( ); return 2; }\n", "absorbed"),
        ("int g() { return 1; }\n", "gone"),
        (ambiguous, "conflict"),
    ] {
        let run = with_anchored_edit(upstream).run("bump main");
        assert_eq!(run.each("outcome"), outcome, "{upstream}");
    }
}

#[test]
fn an_anchored_edit_that_would_remove_new_code_needs_a_review() {
    let s = with_anchored_edit(&LEAKING.replace("leak();", "leak(); lock();"));

    let run = s.run("bump main");
    run.says("+  if (a) { leak(); lock(); }");
    assert_eq!(run.each("outcome"), "review");
    s.exits(1, "bump --continue").says("--accept 1");

    s.ok("bump --continue --accept 1");
    assert_contains(&s.read("fixes/0001-f.yaml"), "replace:");
    assert_contains(&s.tree("x.c"), "safe();");
}

#[test]
fn history_shows_a_fix_absorbed_unless_it_was_reverted() {
    let submitted_as = |number: u32| {
        let url = format!("https://example.org/pull/{number}");
        format!("untested: x\nupstream: {{status: submitted, url: '{url}'}}\n")
    };
    let s = two_files();
    let third = s.commit("Third, reworked", &[("a", &lines(&[(25, "reworked")]))]);
    s.line_fix(1, "a", 5, "mine", &submitted_as(1));
    s.line_fix(2, "a", 15, "mine", &submitted_as(2));
    s.line_fix(3, "a", 25, "mine", &backport_of(&third[..10]));
    s.ok("apply");

    let a = lines(&[(5, "reworked"), (25, "reworked")]);
    s.commit("First, reworked (#1)", &[("a", &a)]);
    let a = lines(&[(5, "reworked"), (15, "mine"), (25, "reworked")]);
    s.commit("Second (#2)", &[("a", &a)]);
    s.sh("git -C ../up revert --no-edit HEAD");

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed clean absorbed");
    assert_contains(&s.read("fixes/0001-f.yaml"), "pull request #1 was merged");
}

#[test]
fn a_pin_in_the_hosts_file_must_be_carried() {
    let manifest = r"format: 1
name: t
source:
  git: ../up
  rev-from: {file: CMakeLists.txt, match: 'GIT_TAG\s+(\w+)'}
";
    let s = two_files();
    let old = s.sh("git -C ../up rev-parse HEAD");
    s.write("fixstack.yaml", manifest);
    s.write("CMakeLists.txt", format!("fetch(GIT_TAG {old})\n"));
    s.ok("render");

    let new = s.commit("Next", &[("a", "new\n")]);
    s.replace("CMakeLists.txt", &old, &new);
    s.exits(1, "check").says("fixstack bump");
    s.exits(1, "apply").says("fixstack bump");
    s.ok("bump");
    s.ok("check");

    s.ok(&format!("bump {old}"));
    assert_eq!(s.read("CMakeLists.txt"), format!("fetch(GIT_TAG {old})\n"));
}

#[test]
fn verify_triages_every_error_before_the_pin_moves() {
    let include = "#include \"api.h\"\n";
    let using_api = |code: &str| format!("{include}{code}\n");
    let s = Sandbox::new(&[
        ("api.h", "int scale_rows(int n);\nint pad_rows(int n);\n"),
        ("a.cpp", include),
        ("b.cpp", include),
    ]);
    let caller = using_api("int a() { return scale_rows(1); }");
    s.diff_fix(1, "a.cpp", include, &caller, UNTESTED);
    s.append("fixstack.yaml", "build:\n  - cc: {files: ['*.cpp']}\n");
    s.ok("render");

    // One commit breaks the fix's code, and the next breaks upstream's own.
    let wider_api = "int scale_rows(int n, int m);\nint pad_rows(int n);\n";
    let widen = s.commit("Widen", &[("api.h", wider_api)]);
    let broken = using_api("int b() { return nothing; }");
    s.commit("Break", &[("b.cpp", &broken)]);
    let before = s.snapshot("");

    let stopped = s.exits(1, "bump main --verify");
    let errors = &stopped.json["build"]["errors"];
    assert_eq!(errors[0]["owner"], "fix 1");
    assert_eq!(errors[0]["likely_commit"], widen);
    assert_eq!(errors[1]["owner"], "upstream");
    assert_eq!(s.snapshot(""), before);

    // The bump finishes once both are mended.
    s.ok("new Mend");
    s.edit("b.cpp", "");
    s.exits(1, "capture").says("scale_rows");
    s.edit("a.cpp", &using_api("int a() { return scale_rows(1, 2); }"));
    assert_eq!(s.ok("capture 1").json["bump"]["verified"], true);

    s.exits(1, "verify --symbols scale_")
        .says("`scale_rows(int, int)` is used and nowhere defined");
}
