//! Work that no fix has yet: `diff`, `capture -- PATH`, and what `verify` does with it.

use crate::support::*;

/// Fix 1 changes line 5 of `a`, and fix 2 line 25 of `a` and of `b`. Each tests its line of `a`.
fn two_fixes() -> Sandbox {
    let numbers = lines(&[]);
    let s = Sandbox::new(&[
        ("a", &numbers),
        ("b", &numbers),
        ("lib/c", "c\n"),
        ("stamp", "0\n"),
    ]);
    s.line_fix(1, "a", 5, "one", &tested("{name: t, run: grep -x one a}"));
    let a = lines(&[(5, "one"), (25, "two")]);
    let files = [("a", &a[..]), ("b", &lines(&[(25, "two")]))];
    s.files_fix(2, &files, &tested("{name: t, run: grep -x two a}"));
    s.ok("apply");
    s
}

/// The files that `diff` lists with these arguments.
#[track_caller]
fn edited(s: &Sandbox, arguments: &str) -> Vec<String> {
    let run = s.ok(&format!("diff {arguments}"));
    let files = items(&run.json["diff"]["files"]).iter();
    files
        .map(|file| file["path"].as_str().unwrap().to_owned())
        .collect()
}

fn files_of(run: &Run, position: usize) -> Vec<&str> {
    let files = items(&run.json["fixes"][position]["files"]).iter();
    files.map(|file| file.as_str().unwrap()).collect()
}

#[test]
fn diff_prints_what_capture_would_take() {
    let s = two_fixes();
    assert_eq!(s.transcript("diff"), "$ fixstack diff\n[exit 0]\n");
    s.edit("lib/c", "C\n");
    s.edit("lib/new", "new\n");
    s.edit("lib/c.o", "object\n");
    s.sh("rm .fixstack/tree/stamp");

    insta::assert_snapshot!(s.transcript("diff"), @r"
    $ fixstack diff
    diff --git a/lib/c b/lib/c
    index f2ad6c76f011..3cc58df83752 100644
    --- a/lib/c
    +++ b/lib/c
    @@ -1 +1 @@
    -c
    +C
    diff --git a/lib/new b/lib/new
    new file mode 100644
    index 000000000000..3e757656cf36
    --- /dev/null
    +++ b/lib/new
    @@ -0,0 +1 @@
    +new
    diff --git a/stamp b/stamp
    deleted file mode 100644
    index 573541ac9702..000000000000
    --- a/stamp
    +++ /dev/null
    @@ -1 +0,0 @@
    -0
    [exit 0]
    ");
    let json = s.ok("diff").json;
    assert_eq!(json["diff"]["files"][2]["status"], "deleted");
    assert_eq!(json["diff"]["left_out"][0], "lib/c.o");
}

#[test]
fn paths_start_at_the_tree_s_root_or_where_the_shell_is() {
    let s = two_fixes();
    for file in ["a", "lib/c", "library"] {
        s.edit(file, "edited\n");
    }

    assert_eq!(edited(&s, "lib/"), ["lib/c"]);
    assert_eq!(edited(&s, "-- .fixstack/tree/a b"), ["a"]);
    assert_eq!(edited(&s, "-C .fixstack/tree/lib ."), ["lib/c"]);
    assert_eq!(edited(&s, "-C .fixstack/tree/lib ../a"), ["a"]);
    assert_eq!(edited(&s, "."), ["a", "lib/c", "library"]);
    s.exits(2, "diff nowhere").says("no file or folder nowhere");
    s.exits(2, "capture 1 -- b").says("no edits at b");
}

#[test]
fn capture_takes_only_the_named_paths_and_undo_gives_them_back() {
    let s = two_fixes();
    s.ok("new Three");
    for file in ["a", "lib/c", "lib/new", "other"] {
        s.edit(file, "edited\n");
    }
    let before = s.state();

    let run = s.ok("capture -- lib");

    assert_eq!(files_of(&run, 2), ["lib/c", "lib/new"]);
    assert_eq!(edited(&s, ""), ["a", "other"]);
    s.ok("undo");
    assert_eq!(s.state(), before);
}

#[test]
fn a_partial_tree_stays_so_while_it_has_other_edits() {
    let s = two_fixes();
    s.ok("edit 1");
    s.edit("lib/c", "edited\n");
    s.edit("b", &lines(&[(1, "later")]));

    s.ok("capture -- lib/c");
    assert_eq!(s.tree("b"), lines(&[(1, "later")]));

    let run = s.ok("capture");
    assert_eq!(files_of(&run, 0), ["a", "b", "lib/c"]);
    assert_eq!(s.tree("b"), lines(&[(1, "later"), (25, "two")]));
}

/// A capture of `a` into fix 1 has stopped at fix 2. It has left out edits of `b` and `lib/c`.
fn stopped_with_other_edits() -> Sandbox {
    let s = two_fixes();
    s.ok("edit 1");
    s.edit("a", &lines(&[(5, "one"), (25, "clash")]));
    s.edit("b", &lines(&[(1, "other")]));
    s.edit("lib/c", "other\n");

    s.exits(1, "capture -- a")
        .says("your other edits of b are put away");
    assert_eq!(s.tree("lib/c"), "other\n");
    s
}

#[test]
fn other_edits_outlast_a_conflict_and_join_no_fix() {
    let s = stopped_with_other_edits();
    s.edit("a", &lines(&[(5, "one"), (25, "two")]));

    s.ok("capture --accept 2");

    assert_eq!(edited(&s, ""), ["b", "lib/c"]);
    assert_eq!(s.tree("b"), lines(&[(1, "other")]));
    assert_lacks(&s.sh("cat patches/*"), "other");
}

#[test]
fn other_edits_outlast_an_abort() {
    let s = stopped_with_other_edits();

    s.ok("capture --abort");

    assert_eq!(edited(&s, ""), ["a", "b", "lib/c"]);
    assert_eq!(s.tree("b"), lines(&[(1, "other")]));
    assert_eq!(s.tree("lib/c"), "other\n");
}

#[test]
fn the_user_s_and_the_host_s_ignore_rules_hold() {
    let s = two_fixes();
    s.write("../ignore", "*.user\n");
    s.write("../.gitignore", "*.host\nnotes/\n/anchored\nproject/\n");
    s.write(".gitignore", ".fixstack/**\n*.project\n!kept.host\n");
    s.sh("cd ..; git init -q; git config core.excludesFile $PWD/ignore");
    s.append("../.git/info/exclude", "*.local\n");
    s.ok("new Three");
    let ignored = [
        "x.user",
        "lib/x.host",
        "lib/notes/x",
        "x.project",
        "x.local",
        "._a",
    ];
    for file in ignored.into_iter().chain(["anchored", "kept.host"]) {
        s.edit(file, "new\n");
    }

    assert_eq!(edited(&s, ""), ["anchored", "kept.host"]);
    assert_eq!(items(&s.ok("status").json["status"]["new_files"]).len(), 2);
    let run = s.ok("capture --add x.user");

    run.says("x.local");
    assert_eq!(files_of(&run, 2), ["anchored", "kept.host", "x.user"]);
}

#[test]
fn what_a_build_rewrote_is_left_out_until_it_is_named() {
    for taking in ["--add stamp", "-- stamp"] {
        let s = two_fixes();
        s.ok("new Three");
        s.edit("lib/c", "mine\n");
        s.ok("verify --dirty --build 'echo 1 > stamp; echo formatted >> lib/c'");
        assert_eq!(edited(&s, ""), ["lib/c"]);
        assert_eq!(
            items(&s.ok("status").json["status"]["hand_edits"]),
            ["lib/c"]
        );

        let run = s.ok("capture");

        run.says("left out, since a build rewrote them: stamp");
        assert_eq!(files_of(&run, 2), ["lib/c"]);
        s.exits(1, "apply").says("stamp (by a build)");
        let run = s.ok(&format!("capture {taking}"));
        assert_eq!(files_of(&run, 2), ["lib/c", "stamp"]);
    }
}

#[test]
fn an_edit_of_a_rewritten_file_is_the_user_s() {
    let s = two_fixes();
    s.ok("verify --build 'echo 1 > stamp'");
    s.edit("stamp", "1\nmine\n");
    s.ok("capture 1")
        .says("a build rewrote stamp before your edit");

    s.ok("verify --build 'echo 2 > stamp'");
    s.ok("apply --force");
    s.edit("stamp", "2\n");
    assert_eq!(edited(&s, ""), ["stamp"]);
}

#[test]
fn a_rewritten_file_gives_way_to_a_later_fix() {
    let s = two_fixes();
    s.ok("edit 1");
    s.edit("lib/c", "mine\n");
    s.ok("verify --dirty --build 'echo built >> b'");

    s.ok("capture").says(".fixstack/rescued/1");

    assert_eq!(s.tree("b"), lines(&[(25, "two")]));
}

#[test]
fn verify_dirty_tests_the_edits_and_leaves_them() {
    let s = two_fixes();
    s.ok("render");
    s.edit("a", &lines(&[(5, "one")]));
    let before = s.state();
    s.exits(1, "verify").says("verify --dirty");

    let run = s.exits(1, "verify --dirty");

    assert_eq!(run.results(), "passed failed");
    assert_lacks(&run.stderr, "changed during the build");
    assert_eq!(s.state(), before);
}

#[test]
fn verify_upto_tests_a_part_of_the_stack() {
    let s = two_fixes();

    let run = s.ok("verify --upto 1 --prove --build '! grep two a'");

    assert_eq!(run.results(), "passed");
    assert_eq!(run.each("proof"), "proven");
    s.exits(2, "verify --upto 1 --only 2")
        .says("ends before fix 2");
    s.exits(2, "verify --upto 7").says("7");
}

#[test]
fn neither_is_ever_recorded() {
    for flags in ["--dirty", "--upto 1"] {
        let s = two_fixes();
        if flags == "--dirty" {
            s.edit("lib/c", "edited\n");
        }
        s.exits(2, &format!("verify {flags} --record"));
        s.write(
            "../run.json",
            s.ok(&format!("verify {flags}")).json.to_string(),
        );

        s.exits(1, "merge ../run.json --record");

        assert!(!s.path("fixstack.evidence.json").exists());
    }
}

#[test]
fn evidence_does_not_rest_on_a_build_of_edits() {
    let s = two_fixes();
    let build = "--build 'cp -n lib/c $FIXSTACK_BUILD/c || true'";
    s.edit("lib/c", "edited\n");
    s.ok(&format!("verify --dirty {build}"));
    s.ok("apply --force");

    s.ok(&format!("verify --record {build}"));

    assert_eq!(s.read(".fixstack/build/c"), "c\n");
}

#[test]
fn verify_never_ends_an_edit_in_silence() {
    let s = two_fixes();
    s.ok("edit 1");
    s.edit("new", "new\n");

    s.exits(1, "verify")
        .says("your work on fix 1 is not captured: new");
    assert_eq!(s.ok("verify --dirty").results(), "passed");
    assert_eq!(s.ok("status").json["status"]["tree"], "partial");

    s.sh("rm .fixstack/tree/new");
    s.ok("verify").says("`fixstack edit 1` goes back");
    assert_eq!(s.ok("status").json["status"]["editing"], 1);
}
