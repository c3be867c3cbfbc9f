//! Putting an undone commit back into a fix.

use crate::audit::{after_commits, capture};
use crate::support::*;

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
        .says("fixstack audit --continue");

    assert_eq!(s.snapshot(""), committed);
    let conflict = "<<<<<<< upstream\nuse new\n=======\ntwice 20\n>>>>>>> fix 1 (fix)";
    assert_eq!(s.tree("a"), lines(&[(5, "declare new"), (20, conflict)]));
    s.exits(1, "capture").says("conflict markers");
    s.edit("a", &lines(&[(5, "declare new"), (20, "twice new")]));
    s.ok("capture");
    s.ok("audit");
}

/// Every text of up to four lines from two. Each change among them has many right diffs.
fn repetitive_texts() -> Vec<String> {
    let mut texts = Vec::new();
    for length in 1..=4 {
        for bits in 0..1 << length {
            let line = |at: u32| ["left();\n", "right();\n"][bits >> at & 1];
            texts.push((0..length).map(line).collect());
        }
    }
    texts
}

#[test]
fn an_exact_revert_is_restored_to_the_pin_however_its_lines_pair() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let texts = repetitive_texts();
    let mut old = vec![("a".to_owned(), lines(&[]))];
    let mut new = vec![("a".to_owned(), lines(&[(5, "guard")]))];
    for (number, (before, after)) in itertools::iproduct!(&texts, &texts).enumerate() {
        old.push((format!("f{number}"), before.clone()));
        new.push((format!("f{number}"), after.clone()));
    }
    let write = |folder: &str, files: &[(String, String)]| {
        for (name, text) in files {
            s.write(&format!("{folder}/{name}"), text);
        }
    };
    write("../up", &old);
    s.commit("Old", &[]);
    write("../up", &new);
    let commit = s.commit("New", &[]);
    s.ok("bump main");
    s.ok("new Revert");
    write(".fixstack/tree", &old);
    s.ok("capture");

    s.ok(&format!("audit --restore {commit}"))
        .says("now changes nothing");

    assert_eq!(s.snapshot(".fixstack/tree"), s.snapshot("../up"));
}

#[test]
fn a_file_that_the_commit_added_comes_back_and_one_that_it_changed_does_not() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("old", "old\n")]);
    let used = lines(&[(5, "include")]);
    let files = [("a", &*used), ("lib/new", "new\n"), ("old", "changed\n")];
    let commit = s.commit("Add", &files);
    s.ok("bump main");
    s.ok("new Fix");
    s.sh("cd .fixstack/tree; rm -r lib old");

    let in_conflict = s.copy();
    in_conflict.edit("a", &lines(&[(6, "mine")]));
    in_conflict.ok("capture");
    in_conflict.exits(1, &format!("audit --restore {commit}"));
    assert_eq!(in_conflict.tree("lib/new"), "new\n");

    s.edit("a", &lines(&[(20, "mine")]));
    s.ok("capture");
    s.ok(&format!("audit --restore {commit}"));
    assert_eq!(s.files(".fixstack/tree"), ["a", "lib/new"]);
    assert_eq!(s.tree("a"), lines(&[(5, "include"), (20, "mine")]));
    assert_eq!(s.tree("lib/new"), "new\n");
}

#[test]
fn an_undone_rename_is_made_again_with_the_fixs_own_edit() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up mv a b");
    let commit = s.commit("Move", &[("b", &lines(&[(5, "guard")]))]);
    s.sh("git -C ../up mv b c");
    s.commit("Move again", &[]);
    s.ok("bump main");
    s.ok("new Fix");
    s.sh("rm .fixstack/tree/c");
    s.edit("a", &lines(&[(20, "mine")]));
    s.ok("capture");

    s.ok(&format!("audit --restore {commit}"));

    assert_eq!(s.files(".fixstack/tree"), ["c"]);
    assert_eq!(s.tree("c"), lines(&[(5, "guard"), (20, "mine")]));
}

#[test]
fn a_file_keeps_the_name_and_the_line_ends_that_the_fix_gave_it() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    let guarded = lines(&[(5, "guard")]);
    let commit = s.commit("Guard", &[("a", &guarded), ("b", &guarded)]);
    s.ok("bump main");
    s.ok("new Fix");
    s.sh("rm .fixstack/tree/b");
    s.edit("c", &lines(&[]));
    s.edit("a", &lines(&[]).replace('\n', "\r\n"));
    s.ok("capture");

    s.ok(&format!("audit --restore {commit}"));

    assert_eq!(s.files(".fixstack/tree"), ["a", "c"]);
    assert_eq!(s.tree("a"), guarded.replace('\n', "\r\n"));
    assert_eq!(s.tree("c"), guarded);
}

#[test]
fn an_edit_in_a_file_that_the_commit_deleted_is_not_lost() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    s.sh("git -C ../up rm -q a");
    let commit = s.commit("Delete", &[]);
    s.ok("bump main");
    let mine = lines(&[(5, "mine")]);
    capture(&s, &mine);

    s.exits(1, &format!("audit --restore {commit}"));

    let marked = format!("<<<<<<< upstream\n=======\n{mine}>>>>>>> fix 1 (fix)\n");
    assert_eq!(s.tree("a"), marked);
}

#[test]
fn a_restore_that_would_double_moved_lines_stops_with_markers() {
    let (s, hashes) = after_commits(&[("Add", lines(&[(5, "guard"), (20, "20\nhelper")]))]);
    s.ok("new Fix");
    s.edit("a", &lines(&[]));
    s.edit("c", "helper\n");
    s.ok("capture");

    s.exits(1, &format!("audit --restore {}", hashes[0]));

    let undone = "<<<<<<< upstream\nguard\n=======\n5\n>>>>>>> fix 1 (fix)";
    let moved = "20\n<<<<<<< upstream\nhelper\n=======\n>>>>>>> fix 1 (fix)";
    assert_eq!(s.tree("a"), lines(&[(5, undone), (20, moved)]));
}
