//! Bumping when the old pin cannot be had any more.

use crate::fixtures::*;
use crate::support::*;

/// Replaces upstream's last commit by one with these files, and destroys the former.
fn force_push(s: &Sandbox, files: &[(&str, &str)]) {
    for (name, text) in files {
        s.write(&format!("../up/{name}"), text);
    }
    s.sh("cd ../up; git add -A; git commit -q --amend -m Rewritten
          git reflog expire --expire=now --all; git gc -q --prune=now");
}

#[test]
fn the_command_that_the_error_names_moves_the_pin() {
    let s = applied();
    force_push(&s, &[("a", &format!("0\n{}", lines(&[])))]);

    s.sh("rm -rf .fixstack");
    s.exits(3, "apply")
        .says("`fixstack bump REVISION --without-old-pin`");
    s.exits(3, "bump main")
        .says("run `fixstack bump main --without-old-pin` if the old pin is gone");
    let run = s.ok("bump main --without-old-pin");
    run.says("the records are applied as they are written");

    assert_eq!(run.each("outcome"), "moved clean");
    assert_eq!(run.json["bump"]["moves"][0]["name"], "source");
    assert_eq!(s.tree("a"), format!("0\n{}", lines(&[(5, "one")])));
    s.ok("check");
}

#[test]
fn a_fix_that_looks_applied_is_retired_only_on_the_users_word() {
    let s = applied();
    force_push(&s, &[("a", &lines(&[(5, "one")]))]);

    let run = s.exits(1, "bump main --without-old-pin");
    assert_eq!(run.says("look-alike").each("outcome"), "review clean");
    assert_lacks(&s.read("fixes/0001-f.yaml"), "retired");

    assert_eq!(s.ok("bump --accept 1").each("outcome"), "absorbed clean");
    assert_contains(&s.read("fixes/0001-f.yaml"), "retired");
}

#[test]
fn a_conflict_can_be_dropped_or_settled() {
    let s = applied();
    let before = s.state();
    force_push(&s, &[("a", &lines(&[(5, "theirs")])), ("c", "new\n")]);

    let run = s.exits(1, "bump main --without-old-pin");
    assert_eq!(run.each("outcome"), "conflict clean");
    s.ok("bump --abort");
    assert_eq!(s.state(), before);

    s.exits(1, "bump main --without-old-pin");
    s.edit("a", &lines(&[(5, "both")]));
    s.ok("bump --continue");
    s.sh("rm -rf .fixstack; fixstack apply; fixstack check");
    assert_eq!(s.tree("a"), lines(&[(5, "both")]));
}

#[test]
fn upstreams_change_is_not_overwritten_unseen() {
    let s = Sandbox::new(&[
        ("a", "old\n"),
        ("f.c", "int f() {\n  return 1;\n}\nint g;\n"),
    ]);
    s.write("patches/a", "ours\n");
    s.copy_fix(1, "a", "patches/a", UNTESTED);
    s.record(
        2,
        &format!("patch: [{{file: f.c, delete-function: f}}]\n{UNTESTED}"),
    );
    s.ok("render");
    force_push(
        &s,
        &[
            ("a", "new\n"),
            ("f.c", "int f() {\n  return 2;\n}\nint g;\n"),
        ],
    );

    let run = s.exits(1, "bump main --without-old-pin");
    assert_eq!(run.each("outcome"), "review review");
    assert_eq!(s.ok("bump --accept 1,2").each("outcome"), "clean clean");
}

#[test]
fn a_lost_commit_of_a_layer_is_left_behind() {
    let s = with_layer();
    s.sh("git -C ../up checkout -q fork");
    force_push(&s, &[("a", &lines(&[(15, "again")]))]);
    s.sh("git -C ../up checkout -q main");

    s.exits(3, "bump fork --layer fork")
        .says("`fixstack bump fork --layer fork --without-old-pin`");
    s.ok("bump fork --layer fork --without-old-pin");
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (15, "again")]));
    s.ok("check");
}

#[test]
fn a_replaced_archive_or_folder_is_left_behind() {
    for (source, to) in [("--archive ../p.tar", "../p.tar"), ("--path ../p", "../p")] {
        let s = Sandbox::empty();
        s.write("../p/a", lines(&[]));
        s.sh(&format!("tar -C .. -cf ../p.tar p; fixstack init {source}"));
        s.line_fix(1, "a", 5, "one", UNTESTED);
        s.ok("render");
        s.write("../p/a", lines(&[(20, "new")]));
        s.sh("tar -C .. -cf ../p.tar p; rm -rf .fixstack ../cache");

        let way_out = format!("bump {to} --without-old-pin");
        s.exits(3, &format!("bump {to}")).says(&way_out);
        s.ok(&way_out);
        assert_eq!(s.tree("a"), lines(&[(5, "one"), (20, "new")]));
        s.ok("check");
    }
}
