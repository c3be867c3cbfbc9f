//! A bump or capture that release c838208 left stopped can be continued or aborted, and the
//! user's edits are kept. `tests/data/stopped-by-c838208/make.sh` shows how each came about.

use std::collections::BTreeMap;

use crate::support::*;

const TREE: &str = ".fixstack/tree";

/// The content of each file of a tree, by its path.
type Contents = BTreeMap<String, String>;

fn stopped(project: &str) -> Sandbox {
    let data = format!("{REPOSITORY}/tests/data/stopped-by-c838208");
    let s = Sandbox::empty();
    s.sh(&format!(
        "cp -R '{data}/{project}/.' .
        mv work .fixstack
        git init -q --bare -b main ../up
        git -C ../up fast-import --quiet < '{data}/upstream.stream'"
    ));
    assert_contains(&s.tree("a"), "<<<<<<<");
    s
}

fn contents(s: &Sandbox, folder: &str) -> Contents {
    let mut contents = Contents::new();
    for file in s.files(folder) {
        let text = s.read(&format!("{folder}/{file}"));
        contents.insert(file, text);
    }
    contents
}

/// What the records give up to a fix, in a folder that no stopped command has touched.
fn recorded_upto(s: &Sandbox, id: u32) -> Contents {
    let fresh = s.copy();
    fresh.sh("rm -r .fixstack");
    fresh.ok("check");
    fresh.ok(&format!("apply --locked --upto {id}"));
    contents(&fresh, TREE)
}

/// Asserts that one of the rescued copies of a file has exactly this content.
#[track_caller]
fn assert_rescued(s: &Sandbox, file: &str, content: &str) {
    let rescued = contents(s, ".fixstack/rescued");
    let is_kept = rescued
        .iter()
        .any(|(path, text)| path.ends_with(&format!("/{file}")) && text == content);
    assert!(is_kept, "no copy of {file} is {content:?}: {rescued:#?}");
}

/// The source's three files, with these changes to the lines of `a` and `b`.
fn source_with(a: &[(usize, &str)], b: &[(usize, &str)]) -> Contents {
    Contents::from([
        ("a".to_owned(), lines(a)),
        ("b".to_owned(), lines(b)),
        ("c".to_owned(), "unused\n".to_owned()),
    ])
}

/// The file `a` at the new pin, with this text in the line that is in conflict.
fn bumped_a(resolution: &str) -> String {
    lines(&[(5, resolution), (25, "up")])
}

/// Asserts that the pin has moved, and that each resolution went into its own fix.
#[track_caller]
fn assert_bumped(s: &Sandbox) {
    let tip = s.sh("git -C ../up rev-parse main");
    assert_contains(&s.read("fixstack.yaml"), &tip);

    let after_one = source_with(&[(5, "theirs and one"), (25, "up")], &[]);
    let after_all = source_with(&[(5, "theirs and two"), (25, "up")], &[(20, "three")]);
    assert_eq!(contents(s, TREE), after_all);
    assert_eq!(recorded_upto(s, 1), after_one);
    assert_eq!(recorded_upto(s, 3), after_all);
    assert_eq!(s.ok("apply").list("written"), "");
}

/// Asserts that the tree is as before the bump, and that nothing waits any more.
#[track_caller]
fn assert_not_bumped(s: &Sandbox) {
    let before = source_with(&[(5, "two")], &[(20, "three")]);
    assert_eq!(contents(s, TREE), before);
    assert_eq!(s.ok("apply --locked").list("written"), "");
}

#[test]
fn a_bump_is_continued() {
    let s = stopped("bump");
    s.exits(1, "bump --continue")
        .says("still has conflict markers");

    s.edit("a", &bumped_a("theirs and one"));
    s.exits(1, "bump --continue").says("fix 2 (f): conflict");
    s.edit("a", &bumped_a("theirs and two"));
    s.ok("bump --continue");

    assert_bumped(&s);
}

#[test]
fn a_bump_is_continued_with_the_resolution_that_the_release_took() {
    let s = stopped("bump-again");
    s.edit("a", &bumped_a("theirs and two"));

    s.ok("bump --continue");

    assert_bumped(&s);
}

#[test]
fn a_bump_is_aborted() {
    let s = stopped("bump");
    let committed = s.snapshot("");
    s.edit("a", &bumped_a("half done"));

    s.ok("bump --abort");

    assert_eq!(s.snapshot(""), committed);
    assert_rescued(&s, "a", &bumped_a("half done"));
    assert_not_bumped(&s);
}

#[test]
fn an_aborted_bump_keeps_the_resolution_that_the_release_took() {
    let s = stopped("bump-again");
    let committed = s.snapshot("");
    s.edit("a", &bumped_a("half done"));

    s.ok("bump --abort");

    assert_eq!(s.snapshot(""), committed);
    assert_rescued(&s, "a", &bumped_a("theirs and one"));
    assert_rescued(&s, "a", &bumped_a("half done"));
    assert_not_bumped(&s);
}

/// The tree as the user had edited it for fix 1, when they ran `capture`.
fn edited_tree() -> Contents {
    Contents::from([
        ("a".to_owned(), lines(&[(5, "uno")])),
        ("b".to_owned(), lines(&[(3, "edited")])),
        ("d".to_owned(), "added\n".to_owned()),
    ])
}

/// Resolves the conflict, and asserts that the edits went into fix 1 and the resolution into fix 2.
#[track_caller]
fn finish_capture(s: &Sandbox) {
    s.edit("a", &lines(&[(5, "uno and two")]));

    s.ok("capture --continue");

    let mut after_all = edited_tree();
    after_all.insert("a".to_owned(), lines(&[(5, "uno and two")]));
    after_all.insert("b".to_owned(), lines(&[(3, "edited"), (20, "three")]));
    assert_eq!(contents(s, TREE), after_all);
    assert_eq!(recorded_upto(s, 1), edited_tree());
    assert_eq!(recorded_upto(s, 3), after_all);
    assert_eq!(s.ok("apply").list("written"), "");
}

#[test]
fn a_capture_is_continued() {
    let s = stopped("capture");
    s.exits(1, "capture --continue")
        .says("still has conflict markers");

    finish_capture(&s);
}

#[test]
fn a_capture_is_aborted_and_can_be_begun_again() {
    let s = stopped("capture");
    let committed = s.snapshot("");
    s.edit("a", &lines(&[(5, "half done")]));

    s.ok("capture --abort");

    assert_eq!(s.snapshot(""), committed);
    assert_eq!(contents(&s, TREE), edited_tree());
    assert_rescued(&s, "a", &lines(&[(5, "half done")]));

    // The edits still count as edits, and are still meant for fix 1.
    s.exits(1, "capture").says("fix 2 (f): conflict");
    finish_capture(&s);
}
