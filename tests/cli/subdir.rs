//! One folder of the source as the tree.

use crate::support::*;

/// A project of libs/one, whose fix changes line 5 of `a`. The source has another `a` at its top.
fn with_fix() -> Sandbox {
    let s = Sandbox::new(&[
        ("a", &lines(&[])),
        ("libs/one/a", &lines(&[])),
        ("libs/one/b", &lines(&[])),
    ]);
    s.sh("rm fixstack.yaml; fixstack init --git ../up --subdir libs/one/");
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("render");
    s.ok("apply");
    s
}

#[test]
fn history_is_that_of_the_folder() {
    let s = with_fix();
    assert_eq!(s.files(".fixstack/tree"), ["a", "b"]);
    let outside = s.commit("Outside", &[("a", &lines(&[(5, "top")]))]);
    let bad = s.commit("Bad", &[("libs/one/b", "bad\n")]);
    let clash = s.commit("Clash", &[("libs/one/a", &lines(&[(5, "theirs")]))]);

    assert_eq!(s.run("forecast").json["fixes"][0]["breaks_at"], *clash);
    let run = s.exits(1, "bump main --dry-run");
    assert_eq!(run.json["fixes"][0]["conflicts"][0]["caused_by"], *clash);
    let run = s.run(&format!("bisect --to {bad} --run '! grep -q bad b'"));
    assert_contains(&run.json["bisect"]["commit"].to_string(), &bad);
    assert_eq!(s.ok(&format!("bump {outside}")).each("outcome"), "clean");
}

#[test]
fn a_named_commit_absorbs_a_fix_that_changed_in_review() {
    let s = with_fix();
    let commit = s.commit("Take", &[("libs/one/a", &lines(&[(5, "one, reviewed")]))]);
    s.line_fix(1, "a", 5, "one", &backport_of(&commit));
    s.ok("render");

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn audit_sees_the_folders_commits() {
    let old = "int f() {\n  return unsafe_read(buffer);\n}\n";
    let new = "int f() {\n  return checked_read(buffer, length);\n}\n";
    let s = Sandbox::new(&[("lib/f.c", old)]);
    let commit = s.commit("Check", &[("lib/f.c", new)]);
    s.sh("rm fixstack.yaml; fixstack init --git ../up --subdir lib");
    s.diff_fix(1, "f.c", new, old, UNTESTED);

    assert_eq!(s.exits(1, "audit").json["audit"][0]["commit"], *commit);
}

#[test]
fn a_layer_gives_its_change_of_the_folder() {
    let s = with_fix();
    s.sh("git -C ../up checkout -q -b fork");
    s.commit("Fork", &[("a", "top\n"), ("libs/one/b", "fork\n")]);
    s.append(
        "fixstack.yaml",
        "layers: [{name: f, git: ../up, rev: fork}]\n",
    );

    s.ok("apply");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    assert_eq!(s.tree("b"), "fork\n");
}

#[test]
fn commits_and_their_patches_are_taken_for_the_folder() {
    for command in ["pick main", "import git ../up main"] {
        let s = with_fix();
        s.commit("Both", &[("a", "top\n"), ("libs/one/b", "new\n")]);
        s.ok(command)
            .says("without its changes outside libs/one: a");
        s.ok("apply");
        assert_eq!([s.tree("a"), s.tree("b")], [&lines(&[(5, "one")]), "new\n"]);
    }

    let s = with_fix();
    s.commit("Both", &[("a", "top\n"), ("libs/one/b", "new\n")]);
    s.sh("cd ../up; git diff HEAD~ > ../both.patch; git diff HEAD~ libs > ../inside.patch");
    s.exits(2, "pick ../both.patch").says("outside libs/one: a");
    s.ok("pick ../inside.patch");
    assert_eq!(s.tree("b"), "new\n");
}

#[test]
fn exports_have_the_folder_again() {
    for (format, patch) in [
        ("packages", "0001-f/0001-f"),
        ("git", "0001-f"),
        ("quilt", "0001-f"),
    ] {
        let s = with_fix();
        s.ok(&format!("export --format {format} --out ../out"));
        s.sh(&format!("git -C ../up am -q ../out/{patch}.patch"));
        assert_eq!(s.read("../up/libs/one/a"), lines(&[(5, "one")]));
        assert_eq!(s.read("../up/a"), lines(&[]));
    }
}

#[test]
fn a_folder_that_upstream_has_moved_is_followed_by_a_new_subdir() {
    let s = with_fix();
    let before = s.state();
    s.sh("git -C ../up mv libs/one uno");
    s.commit("Move", &[("uno/a", &lines(&[(20, "new")]))]);

    s.exits(1, "bump main").says("has no folder libs/one");
    assert_eq!(s.state(), before);

    s.replace("fixstack.yaml", "libs/one", "uno");
    s.ok("bump main");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (20, "new")]));
    s.ok("check");
}

#[test]
fn fixes_keep_their_files_in_a_wider_or_narrower_folder() {
    let s = with_fix();
    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    s.exits(1, "check").says("`subdir` has changed");
    s.exits(1, "apply").says("run `fixstack bump`");

    s.ok("bump");
    assert_eq!(
        [s.tree("a"), s.tree("libs/one/a")],
        [lines(&[]), lines(&[(5, "one")])]
    );
    s.ok("check");

    s.line_fix(2, "a", 5, "top", UNTESTED);
    s.ok("render");
    s.replace("fixstack.yaml", "  # subdir:", "  subdir:");
    s.exits(1, "bump")
        .says("changes a, which is outside the new `subdir`");
    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    s.ok("drop 2");
    s.replace("fixstack.yaml", "  # subdir:", "  subdir:");
    s.ok("bump");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
}

#[test]
fn an_archive_or_a_folder_can_be_narrowed_too() {
    for (source, to) in [("--archive ../1.tar", "../2.tar"), ("--path ../p", "../p")] {
        let s = Sandbox::empty();
        s.write("../p/lib/a", lines(&[]));
        s.write("../p/lib/b", "b\n");
        s.write("../p/top", "top\n");
        s.sh("mkdir ../p/lib/empty; tar -C .. -cf ../1.tar p");
        s.exits(1, &format!("init {source} --subdir lob"))
            .says("has no folder lob");
        s.ok(&format!("init {source} --subdir lib"));
        s.line_fix(1, "a", 5, "one", UNTESTED);
        s.ok("apply");
        assert_eq!(s.path(".fixstack/tree/empty").is_dir(), to.ends_with("tar"));

        s.write("../p/lib/a", lines(&[(7, "near")]));
        s.sh("tar -C .. -cf ../2.tar p");
        assert_eq!(s.ok(&format!("bump {to}")).each("outcome"), "merged");
        assert_eq!(s.files(".fixstack/tree"), ["a", "b"]);
        assert_eq!(s.tree("a"), lines(&[(5, "one"), (7, "near")]));
    }
}

#[test]
fn a_subdir_stays_inside_the_source() {
    let s = with_fix();
    s.replace("fixstack.yaml", "libs/one", "../one");
    s.exits(2, "apply").says("leads outside the tree");
}
