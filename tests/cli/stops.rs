//! Every command that changes the stack can stop at a conflict, and go on.

use crate::support::*;

/// Three fixes of `a`. The first two change line 5 in turn, and the third changes it once more,
/// and line 20.
fn chain() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.files_fix(2, &[("a", &lines(&[(5, "two")]))], UNTESTED);
    s.files_fix(3, &[("a", &lines(&[(5, "three"), (20, "far")]))], UNTESTED);
    s.sh("fixstack apply; fixstack render");
    s
}

/// Resolves each conflict of a stopped command to a new text for line 5, until it has finished.
fn resolve_all(s: &Sandbox, command: &str) -> usize {
    for round in 1..10 {
        let markers = "/^<<<<<<</,/^>>>>>>>/";
        s.sh(&format!(
            "sed -i '{markers}c round{round}' .fixstack/tree/a"
        ));
        if s.run(&format!("{command} --continue")).code == 0 {
            return round;
        }
    }
    panic!("{command} does not finish");
}

#[test]
fn each_edit_of_the_records_stops_aborts_and_goes_on() {
    let cases = [
        ("retire 1", "1 2 3"),
        ("fold 3 1", "1 2"),
        ("fold 1 3", "2 3"),
        ("move 3 1 --hunk 1", "1 2 3"),
        ("move 1 3 --file a", "1 2 3"),
        ("renumber 1 7", "2 3 7"),
    ];
    for (line, ids) in cases {
        let command = line.split(' ').next().unwrap();
        let s = chain();
        let before = s.state();

        s.exits(1, line)
            .says(&format!("fixstack {command} --continue"));
        assert_eq!(s.ok("status").json["status"]["stopped"], command);
        s.ok(&format!("{command} --abort"));
        assert_eq!(s.state(), before, "{line}");

        s.exits(1, line);
        let last = resolve_all(&s, command);
        let expected = lines(&[(5, &format!("round{last}")), (20, "far")]);
        assert_eq!(s.tree("a"), expected, "{line}");
        assert_eq!(s.ok("check").each("id"), ids, "{line}");

        s.ok("undo");
        assert_eq!(s.state(), before, "{line}");
    }
}

#[test]
fn an_import_of_commits_stops_and_goes_on() {
    let s = chain();
    s.commit("Theirs", &[("a", &lines(&[(5, "theirs")]))]);
    s.commit("Empty", &[]);

    s.exits(1, "import git ../up main")
        .says("fixstack import --continue");
    s.edit("a", &lines(&[(5, "both"), (20, "far")]));
    let imported = s.ok("import --continue").json["import"].clone();

    assert_eq!(imported["imported"], serde_json::json!([4, 5]));
    assert_eq!(imported["without_changes"], serde_json::json!([5]));
    assert_contains(&s.read("patches/0004-theirs.patch"), "-three\n+both\n");
}

#[test]
fn a_stopped_fold_does_not_go_on_without_the_change_that_it_is_to_move() {
    let s = chain();
    s.exits(1, "fold 3 1");
    s.replace("patches/3.patch", "+far", "+further");

    s.exits(1, "fold --continue")
        .says("fix 3 (f), which it rewrites, has changed");
}

/// A bump has stopped in `a`, where fix 1 has one hunk in conflict and one that has merged.
fn stopped_bump() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[])), ("c", &lines(&[]))]);
    let fixed = lines(&[(5, "one"), (20, "clean")]);
    s.files_fix(
        1,
        &[("a", &fixed), ("c", &lines(&[(9, "clean")]))],
        UNTESTED,
    );
    s.ok("apply");
    s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
    s.exits(1, "bump main");
    s
}

#[test]
fn status_names_only_the_files_in_conflict() {
    let waiting = stopped_bump().ok("status").json["status"]["waiting"].clone();
    assert_eq!(waiting, serde_json::json!(["fix 1: conflict a"]));
}

#[test]
fn a_reset_or_a_stash_is_no_resolution() {
    let by_hand = "git reset -q --hard; sed -i s/up/again/ a";
    for script in [
        "git reset -q --hard",
        "git add a; git stash -q",
        "git checkout -qf",
        "git reset -q; git checkout -q .",
        "git add -A; git stash -q -- a",
        by_hand,
    ] {
        let s = stopped_bump();
        let marked = s.tree("a");
        s.sh(&format!("cd .fixstack/tree; {script}"));

        s.exits(1, "bump --continue")
            .says("git has reset or stashed a");
        assert_eq!(s.tree("a"), marked, "{script}");

        s.edit("a", &lines(&[(5, "both"), (20, "clean")]));
        s.ok("bump --continue");
        assert_contains(&s.read("patches/1.patch"), "+clean");
    }
}

#[test]
fn after_a_reset_git_knows_the_conflict_again() {
    let s = stopped_bump();
    for _ in 0..2 {
        s.sh("git -C .fixstack/tree reset -q --hard");
        s.exits(1, "bump --continue")
            .says("git checkout --ours -- a");
    }

    s.sh("git -C .fixstack/tree checkout -q --ours -- a");

    s.ok("bump --continue").says("lacks hunks of fix 1");
}

#[test]
fn a_refused_command_does_not_say_that_it_has_stopped() {
    let s = chain();
    s.sh("git -C .fixstack/tree checkout -q HEAD~1");

    assert_lacks(&s.transcript("drop 1"), "stopped");
    s.exits(2, "drop --abort");
}

#[test]
fn to_take_upstreams_file_on_purpose_goes_on_and_names_the_lost_hunks() {
    let s = stopped_bump();
    s.sh("cd .fixstack/tree; git checkout -q --ours a; git add a");

    s.ok("bump --continue")
        .says("your resolution of a lacks hunks of fix 1 that had merged");
}

/// Upstream has rewritten the one line of each of these fixes, which are in `a` and in `b`.
fn with_rewritten_lines(fixes: &[&str]) -> Sandbox {
    let plain = lines(&[]);
    let s = Sandbox::new(&["a", "b", "x", "y"].map(|name| (name, plain.as_str())));
    for (id, file) in (1..).zip(fixes) {
        s.line_fix(id, file, 5, "fixed", UNTESTED);
    }
    s.ok("apply");
    let rewritten = lines(&[(5, "up")]);
    s.commit("Move", &[("a", &rewritten), ("b", &rewritten)]);
    s.exits(1, "bump main");
    for file in fixes {
        s.edit(file, &rewritten);
    }
    s
}

#[test]
fn a_fix_that_is_given_up_is_not_called_absorbed() {
    let s = with_rewritten_lines(&["a"]);

    assert_eq!(s.ok("bump --continue").each("outcome"), "given-up");
    assert_contains(&s.read("fixes/0001-f.yaml"), "Given up at");
}

#[test]
fn a_fix_that_is_ported_to_another_file_stays_that_fix() {
    let s = with_rewritten_lines(&["a"]);
    s.edit("x", &lines(&[(9, "ported")]));

    let run = s.ok("bump --continue");

    run.says("fix 1 (f) is ported: it takes your edits of x");
    assert_eq!(run.each("files"), r#"["x"]"#);
    assert_lacks(&s.read("fixes/0001-f.yaml"), "retired");
    assert_lacks(&run.json.to_string(), "the pin has part of it");
}

/// A bump has stopped at fix 1, whose record has these keys, and `x` had an edit of line 20 by then.
fn stopped_with_an_earlier_edit(keys: &str) -> Sandbox {
    let plain = lines(&[]);
    let s = Sandbox::new(&[("a", &plain), ("x", &plain)]);
    s.line_fix(1, "a", 5, "fixed", &format!("{keys}{UNTESTED}"));
    s.ok("apply");
    s.edit("x", &lines(&[(20, "mine")]));
    s.commit("Move", &[("a", &lines(&[(5, "up")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(5, "up")]));
    s
}

#[test]
fn a_port_that_is_tangled_with_an_earlier_edit_waits_until_its_file_is_named() {
    let s = stopped_with_an_earlier_edit("");
    s.edit("x", &lines(&[(20, "mine"), (21, "ported")]));

    s.exits(1, "bump --continue")
        .says("may be the port of fix 1");

    s.ok("capture 1 -- x")
        .says("from before the stop is captured too");
    assert_contains(&s.read("patches/1.patch"), "+ported");
}

#[test]
fn an_abort_brings_back_an_earlier_edit_that_a_reset_took_out() {
    let s = stopped_with_an_earlier_edit("");
    s.sh("git -C .fixstack/tree reset -q --hard");

    s.ok("bump --abort");

    assert_eq!(s.tree("x"), lines(&[(20, "mine")]));
}

#[test]
fn a_reset_does_not_resolve_a_binary_conflict() {
    let s = Sandbox::new(&[("a", "a\0")]);
    s.write("patches/a", "fixed\0");
    s.copy_fix(1, "a", "patches/a", UNTESTED);
    s.ok("apply");
    s.commit("Clash", &[("a", "up\0")]);
    s.exits(1, "bump main");
    s.sh("git -C .fixstack/tree reset -q --hard");

    s.exits(1, "bump --continue")
        .says("git has reset or stashed a");

    s.edit("a", "up\0");
    assert_eq!(s.ok("bump --continue").each("outcome"), "given-up");
}

#[test]
fn a_port_to_a_file_with_an_earlier_edit_leaves_that_edit_uncaptured() {
    for (keys, line_9) in [("", "ported"), ("when: [gpu]\n", "9")] {
        let s = stopped_with_an_earlier_edit(keys);
        s.edit("x", &lines(&[(9, "ported"), (20, "mine")]));

        s.ok("bump --continue").says("fix 1 (f) is ported");

        assert_contains(&s.read("patches/1.patch"), "+ported");
        assert_lacks(&s.read("patches/1.patch"), "mine");
        assert_eq!(s.tree("x"), lines(&[(9, line_9), (20, "mine")]));
    }
}

#[test]
fn a_port_that_renames_a_file_leaves_its_earlier_edit_uncaptured() {
    for command in ["bump --continue", "capture 1"] {
        let s = stopped_with_an_earlier_edit("");
        s.sh("rm .fixstack/tree/x");
        s.edit("z", &lines(&[(9, "ported"), (20, "mine")]));

        let run = s.ok(command);

        assert_eq!(run.each("files"), r#"["x","z"]"#);
        assert_contains(&s.read("patches/1.patch"), "+ported");
        assert_lacks(&s.read("patches/1.patch"), "mine");
        assert_eq!(s.tree("z"), lines(&[(9, "ported"), (20, "mine")]));
    }
}

#[test]
fn a_port_next_to_a_later_fix_stops_that_fix() {
    let plain = lines(&[]);
    let s = Sandbox::new(&[("a", &plain), ("x", &plain)]);
    s.line_fix(1, "a", 5, "fixed", UNTESTED);
    s.line_fix(2, "x", 5, "later", UNTESTED);
    s.ok("apply");
    s.commit("Move", &[("a", &lines(&[(5, "up")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(5, "up")]));
    let both = lines(&[(5, "later"), (6, "ported")]);
    s.edit("x", &both);

    assert_eq!(
        s.exits(1, "bump --continue").each("outcome"),
        "merged conflict"
    );

    s.edit("x", &both);
    s.ok("bump --continue");
    assert_contains(&s.read("patches/1.patch"), "+ported");
}

#[test]
fn a_file_that_differs_by_feature_can_be_renamed() {
    for line_20 in ["20", "changed"] {
        let s = beside_a_feature(9);
        s.sh("rm .fixstack/tree/a");
        s.edit("b c", &lines(&[(20, line_20)]));

        s.ok("capture");

        assert_contains(&s.read("patches/0002-everywhere.patch"), "rename to b c");
        s.ok("apply --features gpu");
        assert_eq!(s.tree("b c"), lines(&[(9, "gpu"), (20, line_20)]));
    }
}

#[test]
fn where_two_fixes_may_have_been_ported_the_user_says_which_has_what() {
    let s = with_rewritten_lines(&["a", "b"]);
    s.edit("x", &lines(&[(9, "of two")]));
    s.edit("y", &lines(&[(9, "of one")]));

    s.exits(1, "bump --continue")
        .says("may belong to any of fix 1, fix 2");

    assert_eq!(s.ok("capture 1 -- y").each("files"), r#"["y"] ["x"]"#);
}

/// Fix 1 is for the feature `gpu`, and has this line of `a`. Fix 2 is begun, for every build.
fn beside_a_feature(line: usize) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", line, "gpu", &format!("when: [gpu]\n{UNTESTED}"));
    s.ok("new Everywhere");
    s.edit("a", &lines(&[(5, "all")]));
    s
}

#[test]
fn a_patch_has_only_the_context_that_all_features_share() {
    let s = beside_a_feature(7);

    s.ok("capture");

    s.ok("apply --features gpu");
    assert_eq!(s.tree("a"), lines(&[(5, "all"), (7, "gpu")]));
}

#[test]
fn a_resolution_with_one_feature_serves_the_others_too() {
    let s = beside_a_feature(6);
    s.exits(1, "capture").says("with features `gpu`");
    s.edit("a", &lines(&[(5, "all"), (6, "gpu")]));

    s.ok("capture --continue");

    assert_eq!(s.tree("a"), lines(&[(5, "all")]));
    s.ok("apply --features gpu");
    assert_eq!(s.tree("a"), lines(&[(5, "all"), (6, "gpu")]));
}

/// Fix 2 was made on fix 1 and retired, and then fix 1 was amended to have these lines.
fn amended_under_a_retired_fix(amended: &[(usize, &str)]) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.ok("new Two");
    s.edit("a", &lines(&[(5, "one"), (8, "two")]));
    s.sh("fixstack capture; fixstack retire 2");
    s.edit("a", &lines(amended));
    s.ok("capture 1");
    s
}

#[test]
fn restore_merges_past_an_amended_fix_even_in_another_clone() {
    for forgotten in ["", ".fixstack"] {
        let s = amended_under_a_retired_fix(&[(5, "amended")]);
        s.sh(&format!("rm -rf {forgotten}"));

        s.ok("restore 2");

        assert_eq!(s.tree("a"), lines(&[(5, "amended"), (8, "two")]));
    }
}

#[test]
fn restore_shows_markers_where_an_amended_fix_has_taken_its_line() {
    let s = amended_under_a_retired_fix(&[(5, "one"), (8, "taken")]);

    s.exits(1, "restore 2");

    assert_contains(&s.tree("a"), "taken\n=======\ntwo\n");
}

#[test]
fn a_file_in_conflict_that_is_renamed_keeps_its_resolution() {
    let s = stopped_bump();
    s.sh("mv .fixstack/tree/a .fixstack/tree/z");
    s.exits(1, "bump --continue")
        .says("z still has conflict markers");

    let resolved = lines(&[(5, "both")]);
    s.edit("z", &resolved);
    s.ok("bump --continue");
    s.ok("apply --out ../fresh");
    assert_eq!(s.files("../fresh"), ["b", "c", "z"]);
    assert_eq!(s.read("../fresh/z"), resolved);
}

#[test]
fn a_saved_copy_of_a_conflict_is_no_port() {
    let s = stopped_bump();
    s.sh("cd .fixstack/tree; cp a saved; git checkout -q --ours -- a");
    s.exits(1, "capture 1").says("saved has conflict markers");
}

#[test]
fn a_reset_is_no_resolution_of_a_fold() {
    let s = crate::fixtures::no_fixes();
    for (id, text) in [(1, "one"), (2, "two"), (3, "three")] {
        s.files_fix(id, &[("a", &lines(&[(5, text)]))], UNTESTED);
    }
    s.ok("apply");
    s.exits(1, "fold 3 1");
    s.sh("git -C .fixstack/tree reset -q --hard");
    s.exits(1, "fold --continue")
        .says("git has reset or stashed a");
}

#[test]
fn a_port_into_the_file_of_another_conflict_is_asked_about() {
    for (answer, taker) in [
        ("capture 1 -- b", 1),
        ("capture 1", 1),
        ("bump --continue --accept 1", 2),
    ] {
        let s = with_rewritten_lines(&["a", "b"]);
        let left = lines(&[(5, "both"), (20, "ported")]);
        s.edit("b", &left);

        s.exits(1, "bump --continue").says("may be its port");
        s.ok(answer);

        assert_contains(&s.read(&format!("patches/{taker}.patch")), "+ported");
        assert_contains(&s.read("patches/2.patch"), "+both");
        assert_eq!(s.tree("b"), left);
        assert_eq!(
            s.ok("status").json["status"]["hand_edits"].to_string(),
            "[]"
        );
    }
}

#[test]
fn a_resolved_file_that_replaces_another_keeps_its_resolution() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "other\n")]);
    s.line_fix(1, "a", 5, "fixed", UNTESTED);
    s.ok("apply");
    s.commit("Clash", &[("a", &lines(&[(5, "up")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(5, "both")]));
    s.sh("mv .fixstack/tree/a .fixstack/tree/b");

    s.ok("bump --continue");

    s.ok("apply --force");
    assert_eq!(s.tree("b"), lines(&[(5, "both")]));
}

#[test]
fn an_uncaptured_deletion_meets_the_new_name_of_its_file() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "other\n")]);
    s.ok("apply");
    s.sh("rm .fixstack/tree/a; git -C ../up mv a c");
    s.commit("Rename", &[]);

    s.exits(1, "bump main")
        .says("your uncaptured edits of a would conflict");
}
