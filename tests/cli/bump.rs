use crate::support::*;

fn base() -> Sandbox {
    Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[(1, "b")]))])
}

#[test]
fn one_pass_gives_every_outcome_and_a_stop_changes_nothing() {
    let s = base();
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(5, "mine")]), UNTESTED);
    s.diff_fix(
        2,
        "a",
        &lines(&[(5, "mine")]),
        &lines(&[(5, "mine again")]),
        UNTESTED,
    );
    s.diff_fix(3, "a", &lines(&[]), &lines(&[(15, "near")]), UNTESTED);
    s.diff_fix(4, "a", &lines(&[]), &lines(&[(25, "taken")]), UNTESTED);
    s.diff_fix(5, "b", &lines(&[]), &lines(&[(20, "far")]), UNTESTED);
    s.ok("render");
    s.commit(
        "Harmless",
        &[
            ("a", &lines(&[(13, "up"), (25, "taken")])),
            ("b", &lines(&[(1, "b\nb")])),
        ],
    );
    let cause = s.commit(
        "Clash",
        &[("a", &lines(&[(5, "theirs"), (13, "up"), (25, "taken")]))],
    );
    let (tip, before) = (s.commit("Later", &[]), s.snapshot(""));
    let forecast = s.ok("forecast");
    assert_eq!(
        forecast.each("breaks_at"),
        format!("{cause} {cause} null null null")
    );
    assert_eq!(
        forecast.json["last_clean"],
        s.sh("git -C ../up rev-parse HEAD~2")
    );
    let run = s.exits(1, "bump main");
    assert_eq!(
        run.each("outcome"),
        "conflict blocked merged absorbed moved"
    );
    assert_eq!(run.json["fixes"][0]["conflicts"][0]["caused_by"], cause);
    s.exits(1, "bump --continue")
        .says("still has conflict markers");
    s.exits(1, "apply").says("bump --continue");
    assert_eq!(s.snapshot(""), before);

    s.edit(
        "a",
        &lines(&[(3, "theirs"), (5, "mine"), (13, "up"), (25, "taken")]),
    );
    assert_eq!(
        s.ok("bump --continue").each("outcome"),
        "merged merged merged absorbed moved"
    );
    assert_eq!(
        s.tree("a"),
        lines(&[
            (3, "theirs"),
            (5, "mine again"),
            (13, "up"),
            (15, "near"),
            (25, "taken")
        ])
    );
    assert!(
        s.read("fixstack.yaml")
            .contains(&format!("{tip}  # the pin"))
    );
    assert!(s.read("patches/3.patch").starts_with("A header.\n"));
    assert!(
        s.read("fixes/0004-f.yaml").starts_with("# kept\n")
            && s.read("fixes/0004-f.yaml").contains("retired: ")
    );
    assert_eq!(s.snapshot("")["patches/5.patch"], before["patches/5.patch"]);
    assert!(
        s.read(".fixstack/bump-report.md")
            .contains("Merged, not verified")
    );
    s.ok("check");
    assert_eq!(s.ok("apply").list("written"), "");
}

#[test]
fn abort_puts_the_tree_back_and_keeps_the_edit() {
    let s = base();
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(5, "mine")]), UNTESTED);
    s.ok("apply");
    s.commit("Clash", &[("a", &lines(&[(5, "theirs")]))]);
    s.exits(1, "bump main").says("conflict");
    s.edit("a", "half done");
    s.ok("bump --abort");
    assert_eq!(
        (s.tree("a"), s.read(".fixstack/rescued/1/a")),
        (lines(&[(5, "mine")]), "half done".into())
    );
}

#[test]
fn a_whole_file_copy_does_not_undo_upstream() {
    let s = base();
    s.write("patches/a", lines(&[(5, "mine")]));
    s.record(
        1,
        &format!("patch: [{{file: a, copy: patches/a}}]\n{UNTESTED}"),
    );
    s.ok("apply");
    s.sh("cd ../up; git mv a moved; chmod +x moved");
    s.commit("Rename and mend", &[("moved", &lines(&[(20, "mended")]))]);
    assert_eq!(s.ok("bump main").each("outcome"), "merged");
    assert_eq!(s.read("patches/a"), lines(&[(5, "mine"), (20, "mended")]));
    assert!(s.snapshot(".fixstack/tree")["moved"].starts_with("100 "));
}

#[test]
fn a_twin_of_the_patched_code_is_not_patched_instead() {
    let twice = "x\ny\nz\npeak = 1\nu\nv\nw\n";
    let s = Sandbox::new(&[("a", &format!("[east]\n{twice}[west]\n{twice}"))]);
    s.diff_fix(
        1,
        "a",
        &format!("[east]\n{twice}[west]\n{twice}"),
        &format!("[east]\n{twice}[west]\n{}", twice.replace('1', "2")),
        UNTESTED,
    );
    s.ok("apply");
    s.commit(
        "Change west",
        &[(
            "a",
            &format!("[east]\n{twice}[west]\n{}", twice.replace('1', "3")),
        )],
    );
    assert_eq!(s.exits(1, "bump main").each("outcome"), "conflict");
}

#[test]
fn added_deleted_and_gone_files() {
    let s = base();
    s.write("patches/new", "ours\n");
    s.record(
        1,
        &format!("patch: [{{file: new, copy: patches/new}}]\n{UNTESTED}"),
    );
    s.diff_fix(2, "b", &lines(&[]), &lines(&[(20, "mine")]), UNTESTED);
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

#[test]
fn anchored_edits_are_matched_again() {
    let text = "int f() {\n  if (a) { leak(); }\n  return 1;\n}\n";
    let outcome = |upstream: &str| {
        let s = Sandbox::new(&[("x.c", text)]);
        s.record(
            1,
            &format!("patch: [{{file: x.c, within: f, replace: 'if (...) {{...}}', with: 'safe();'}}]\n{UNTESTED}"),
        );
        s.ok("apply");
        s.commit("Change", &[("x.c", upstream)]);
        (s.run("bump main"), s)
    };
    assert_eq!(
        outcome("\nint f() {\n  if (a) {\n    leak();\n  }\n  return 1;\n}\n")
            .0
            .each("outcome"),
        "moved"
    );
    assert_eq!(
        outcome("int f() { safe( ); return 2; }\n")
            .0
            .each("outcome"),
        "absorbed"
    );
    assert_eq!(outcome("int g() { return 1; }\n").0.each("outcome"), "gone");
    assert_eq!(
        outcome("int f() { if (a) { leak(); } if (b) { c(); } }\n")
            .0
            .each("outcome"),
        "conflict"
    );
    let (run, s) = outcome(&text.replace("leak();", "leak(); lock();"));
    assert_eq!(
        run.says("+  if (a) { leak(); lock(); }").each("outcome"),
        "review"
    );
    s.exits(1, "bump --continue").says("--accept 1");
    s.ok("bump --continue --accept 1");
    assert!(s.read("fixes/0001-f.yaml").contains("replace:") && s.tree("x.c").contains("safe();"));
}

#[test]
fn history_shows_a_fix_absorbed_unless_it_was_reverted() {
    let s = base();
    for (id, line) in [(1, 5), (2, 15)] {
        s.diff_fix(
            id,
            "a",
            &lines(&[]),
            &lines(&[(line, "mine")]),
            &format!("untested: x\nupstream: {{status: submitted, url: 'https://example.org/pull/{id}'}}\n"),
        );
    }
    let commit = s.commit("Third, reworked", &[("a", &lines(&[(25, "reworked")]))]);
    s.diff_fix(
        3,
        "a",
        &lines(&[]),
        &lines(&[(25, "mine")]),
        &format!(
            "untested: x\nupstream: {{status: backport, commit: '{}'}}\n",
            &commit[..10]
        ),
    );
    s.ok("apply");
    s.commit(
        "First, reworked (#1)",
        &[("a", &lines(&[(5, "reworked"), (25, "reworked")]))],
    );
    s.commit(
        "Second (#2)",
        &[(
            "a",
            &lines(&[(5, "reworked"), (15, "mine"), (25, "reworked")]),
        )],
    );
    s.sh("git -C ../up revert --no-edit HEAD");
    assert_eq!(s.ok("bump main").each("outcome"), "absorbed clean absorbed");
    assert!(
        s.read("fixes/0001-f.yaml")
            .contains("pull request #1 was merged")
    );
}

#[test]
fn a_pin_in_the_hosts_file_must_be_carried() {
    let s = base();
    let old = s.sh("git -C ../up rev-parse HEAD");
    s.write(
        "fixstack.yaml",
        "format: 1\nname: t\nsource:\n  git: ../up\n  rev-from: {file: CMakeLists.txt, match: 'GIT_TAG\\s+(\\w+)'}\n",
    );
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
    let s = Sandbox::new(&[
        ("api.h", "int scale_rows(int n);\nint pad_rows(int n);\n"),
        ("a.cpp", "#include \"api.h\"\n"),
        ("b.cpp", "#include \"api.h\"\n"),
    ]);
    s.diff_fix(
        1,
        "a.cpp",
        "#include \"api.h\"\n",
        "#include \"api.h\"\nint a() { return scale_rows(1); }\n",
        UNTESTED,
    );
    s.append("fixstack.yaml", "build:\n  - cc: {files: ['*.cpp']}\n");
    s.ok("render");
    let cause = s.commit(
        "Widen",
        &[(
            "api.h",
            "int scale_rows(int n, int m);\nint pad_rows(int n);\n",
        )],
    );
    s.commit(
        "Break",
        &[("b.cpp", "#include \"api.h\"\nint b() { return nothing; }\n")],
    );
    let before = s.snapshot("");
    let errors = s.exits(1, "bump main --verify").json["build"]["errors"].clone();
    assert_eq!(
        [
            &errors[0]["owner"],
            &errors[0]["likely_commit"],
            &errors[1]["owner"]
        ],
        ["fix 1", &cause, "upstream"]
    );
    assert_eq!(s.snapshot(""), before);

    s.ok("new Mend");
    s.edit("b.cpp", "");
    s.exits(1, "capture").says("scale_rows");
    s.edit(
        "a.cpp",
        "#include \"api.h\"\nint a() { return scale_rows(1, 2); }\n",
    );
    assert_eq!(s.ok("capture 1").json["bump"]["verified"], true);
    s.exits(1, "verify --symbols scale_")
        .says("`scale_rows(int, int)` is used and nowhere defined");
}
