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

#[test]
fn a_patch_for_the_top_never_changes_the_folders_file_of_that_name() {
    let s = with_fix();
    s.commit("Top", &[("a", &lines(&[(20, "top")]))]);
    s.sh("git -C ../up format-patch -1 --stdout > ../known.patch
          git -C ../up diff HEAD~ > ../plain.patch
          grep -v ^index ../plain.patch > ../bare.patch");
    let before = s.state();

    for file in ["known", "plain"] {
        s.exits(2, &format!("pick ../{file}.patch"))
            .says("changes only files outside libs/one: a");
    }
    s.exits(2, "pick ../bare.patch")
        .says("may mean libs/one/a or the source's own a")
        .says("with a/libs/one/ and b/libs/one/ in front");
    assert_eq!(s.state(), before);

    s.sh("sed -E 's, ([ab])/a, \\1/libs/one/a,g' ../bare.patch > ../named.patch");
    s.ok("pick ../named.patch");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (20, "top")]));
}

#[test]
fn a_patch_with_the_trees_paths_is_known_by_its_files() {
    let s = with_fix();
    s.commit("Inside", &[("libs/one/b", "new\n")]);
    s.commit("Add", &[("libs/one/c", "c\n")]);
    s.sh("cd ../up; git format-patch -q -2 --relative=libs/one -o ../mails");

    s.ok("pick ../mails")
        .says("the patch is taken to mean files in libs/one/: c\n");
    assert_eq!([s.tree("b"), s.tree("c")], ["new\n", "c\n"]);
}

#[test]
fn the_way_to_a_commits_other_files_works() {
    let s = with_fix();
    s.commit("Both", &[("a", "top\n"), ("libs/one/b", "new\n")]);
    s.ok("pick main")
        .says("run `fixstack undo` if a fix was made");

    s.ok("undo");
    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    s.sh("fixstack bump; fixstack pick main");
    assert_eq!([s.tree("a"), s.tree("libs/one/b")], ["top\n", "new\n"]);
}

#[test]
fn a_quilt_export_can_be_imported_again() {
    let s = with_fix();
    s.sh("fixstack export --format quilt --out ../out; fixstack drop 1");

    s.ok("import quilt ../out");
    s.ok("apply");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
}

#[test]
fn a_package_names_the_targets_paths() {
    let s = with_fix();
    let rest = "tests: [{name: t, present: one, in: [a]}]\nupstream: {status: candidate}\n";
    s.line_fix(1, "a", 5, "one", rest);

    s.ok("export --out ../out");
    let text = s.read("../out/0001-f/pr.md");
    assert_contains(&text, "is the target's folder `libs/one/`.\n");
    assert_contains(&text, "\n- Search `libs/one/a` for `one`:");
}

#[test]
fn retired_fixes_keep_their_files_in_a_wider_or_narrower_folder() {
    let s = with_fix();
    s.write("patches/b", "copy\n");
    s.copy_fix(2, "b", "patches/b", UNTESTED);
    s.sh("fixstack retire 1 --reason Later; fixstack retire 2 --reason Later");
    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    s.ok("bump");
    let narrowed = s.copy();

    s.sh("fixstack restore 1; fixstack restore 2; fixstack check");
    assert_eq!(s.tree("a"), lines(&[]));
    assert_eq!(s.tree("libs/one/a"), lines(&[(5, "one")]));
    assert_eq!(s.tree("libs/one/b"), "copy\n");

    let s = narrowed;
    s.line_fix(3, "libs/one/a", 20, "three", UNTESTED);
    s.line_fix(4, "a", 20, "top", UNTESTED);
    s.sh("fixstack retire 3 --reason Later; fixstack retire 4 --reason Later");
    s.replace("fixstack.yaml", "  # subdir:", "  subdir:");
    s.exits(1, "bump").says("run `fixstack drop 4`");
    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    s.ok("drop 4");
    s.replace("fixstack.yaml", "  # subdir:", "  subdir:");
    s.sh("fixstack bump; for id in 1 2 3; do fixstack restore $id; done");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (20, "three")]));
    assert_eq!(s.tree("b"), "copy\n");
}

/// Adds the layer `f`, which is the branch `fork` with one commit.
fn add_layer(s: &Sandbox, files: &[(&str, &str)]) {
    s.sh("git -C ../up checkout -q -b fork");
    s.commit("Fork", files);
    s.sh("git -C ../up checkout -q main");
    s.append(
        "fixstack.yaml",
        "layers: [{name: f, git: ../up, rev: fork}]\n",
    );
    s.ok("apply");
}

#[test]
fn a_resolution_keeps_its_file_in_a_wider_or_narrower_folder() {
    let s = with_fix();
    let forked = lines(&[(20, "fork")]);
    add_layer(&s, &[("a", &forked), ("libs/one/a", &forked)]);
    s.commit("Clash", &[("libs/one/a", &lines(&[(20, "up")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(20, "resolved")]));
    s.ok("bump --continue");
    let resolved = lines(&[(5, "one"), (20, "resolved")]);

    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    s.ok("bump");
    assert_eq!([s.tree("a"), s.tree("libs/one/a")], [&*forked, &resolved]);
    assert_eq!(s.files("fixes/resolutions"), ["f/libs/one/a.patch"]);

    s.replace("fixstack.yaml", "  # subdir:", "  subdir:");
    s.ok("bump");
    assert_eq!(s.tree("a"), resolved);
    assert_eq!(s.files("fixes/resolutions"), ["f/a.patch"]);
}

#[test]
fn a_layer_from_before_the_folder_moved_is_still_read() {
    let s = with_fix();
    add_layer(&s, &[("libs/one/b", &lines(&[(5, "fork")]))]);
    s.sh("git -C ../up mv libs/one uno");
    s.commit("Move", &[("uno/b", &lines(&[(20, "new")]))]);

    s.replace("fixstack.yaml", "libs/one", "uno");
    s.ok("bump main");
    assert_contains(&s.read("fixstack.yaml"), "  former-subdirs: [libs/one]\n");
    s.sh("fixstack check; rm -r .fixstack fixstack.lock");
    s.sh("fixstack apply; git -C ../up mv uno ein");
    s.commit("Move again", &[]);
    s.replace("fixstack.yaml", "subdir: uno", "subdir: ein");
    s.ok("bump main");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    assert_eq!(s.tree("b"), lines(&[(5, "fork"), (20, "new")]));

    s.sh("git -C ../up checkout -q fork");
    s.commit("More", &[("libs/one/c", "c\n")]);
    s.sh("git -C ../up checkout -q main; fixstack bump --layer f fork");
    assert_eq!(s.tree("c"), "c\n");
}

#[test]
fn a_layer_that_has_both_folders_must_merge_the_move() {
    let s = with_fix();
    s.commit("Other", &[("uno/x", "x\n")]);
    s.ok("bump main");
    add_layer(&s, &[("libs/one/b", "fork\n")]);
    s.sh("git -C ../up mv libs/one/a libs/one/b uno");
    s.commit("Move", &[]);
    s.replace("fixstack.yaml", "libs/one", "uno");
    s.exits(1, "bump main").says("layer f cannot follow");

    s.sh(
        "cd ../up; git checkout -qb merged fork; git merge -q --no-edit main; git checkout -q main",
    );
    s.replace("fixstack.yaml", "rev: fork", "rev: merged");
    s.ok("bump main");
    assert_eq!(
        [s.tree("a"), s.tree("b")],
        [&lines(&[(5, "one")]), "fork\n"]
    );
}

#[test]
fn the_pin_moves_in_one_bump_and_the_tree_widens_in_another() {
    let s = with_fix();
    s.commit("New", &[("libs/one/b", "new\n")]);
    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    for options in ["", "--without-old-pin"] {
        s.exits(1, &format!("bump main {options}"))
            .says("cannot both move the pin and widen");
    }

    s.replace("fixstack.yaml", "  # subdir:", "  subdir:");
    s.ok("bump main");
    s.replace("fixstack.yaml", "  subdir:", "  # subdir:");
    s.ok("bump");
    assert_eq!(s.tree("a"), lines(&[]));
    assert_eq!(s.tree("libs/one/a"), lines(&[(5, "one")]));
}

#[test]
fn the_links_that_leave_the_folder_are_named_until_a_fix_takes_them() {
    let s = Sandbox::new(&[("TERMS", "terms\n"), ("core/d/a", "a\n")]);
    s.sh("cd ../up/core
        ln -s ../TERMS terms; ln -s ../terms d/chained; ln -s /absent absolute
        ln -s ../core/d/a around; ln -s .. d/top; ln -s d/top/../TERMS by-folder
        ln -s ../d/a d/inside; ln -s loop loop; ln -s missing dangling");
    s.commit("Add links", &[]);
    s.sh("cd ..; git -C up archive --prefix=p/ -o ../up.tar HEAD; tar xf up.tar");
    let named = |run: Run| -> Vec<String> {
        let lines = run.stderr.lines().filter(|line| line.contains(" -> "));
        lines.map(|line| line.trim().to_owned()).collect()
    };
    let all = [
        "absolute -> /absent",
        "around -> ../core/d/a",
        "by-folder -> d/top/../TERMS",
        "d/chained -> ../terms",
        "terms -> ../TERMS",
    ];

    for source in ["--archive ../up.tar", "--path ../p", "--git ../up"] {
        s.sh("rm -rf .fixstack fixstack.*");
        assert_eq!(named(s.ok(&format!("init {source} --subdir core"))), all);
        assert_eq!(named(s.ok("apply")), all);
    }

    s.ok("new 'Take the links'");
    s.sh("cd .fixstack/tree; rm terms absolute around; echo terms > terms");
    s.ok("capture");
    s.commit("Next", &[("core/d/a", "b\n")]);
    assert_eq!(named(s.ok("bump main")), ["by-folder -> d/top/../TERMS"]);
}
