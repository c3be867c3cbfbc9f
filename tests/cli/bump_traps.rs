//! Histories in which a fix looks absorbed, or carried, and is not.

use crate::support::*;

/// A fix makes these anchored edits in `x.c`, which upstream has changed from `old` to `new`.
fn with_edits(old: &str, edits: &[&str], new: &str) -> Sandbox {
    let s = Sandbox::new(&[("x.c", old)]);
    let list: String = edits.iter().map(|edit| format!("  - {edit}\n")).collect();
    s.record(1, &format!("patch:\n{list}{UNTESTED}"));
    s.ok("apply");
    s.commit("Change", &[("x.c", new)]);
    s
}

/// The outcome for a diff from `old` to `ours`, when upstream goes from `old` to `theirs`.
fn outcome_of_diff(old: &str, ours: &str, theirs: &str) -> String {
    let s = Sandbox::new(&[("a", old)]);
    s.diff_fix(1, "a", old, ours, UNTESTED);
    s.commit("Change", &[("a", theirs)]);
    s.run("bump main").each("outcome")
}

#[test]
fn the_new_text_in_another_place_is_no_sign_of_absorption() {
    let edit = "{file: x.c, replace: '256', with: '1024'}";
    let s = with_edits("int n = 256;\n", &[edit], "int n = 128;\nchar b[1024];\n");

    assert_eq!(s.run("bump main").each("outcome"), "gone");
}

#[test]
fn an_edit_that_upstream_took_leaves_the_record() {
    let edits = [
        "{file: x.c, replace: a(), with: b()}",
        "{file: x.c, insert-after: 'c();', with: 'd();'}",
    ];
    let s = with_edits("a();\n\nc();\n", &edits, "a();\n\nc();\nd();\n");

    assert_eq!(s.run("bump main").each("outcome"), "merged");

    assert_eq!(s.tree("x.c"), "b();\n\nc();\nd();\n");
    assert_lacks(&s.read("fixes/0001-f.yaml"), "insert-after");
    assert!(!s.path("patches").exists());
}

#[test]
fn moved_code_takes_the_fix_along_but_a_copy_of_it_does_not() {
    let block = |middle: &str| format!("p\nq\nr\n{middle}\ns\nt\nu\n");
    let rest = lines(&[]);
    let old = block("bug") + &rest;
    let ours = block("ok") + &rest;

    let moved = rest.clone() + &block("bug");
    assert_eq!(outcome_of_diff(&old, &ours, &moved), "moved");

    let changed_and_copied = block("bug(1)") + &rest + &block("bug");
    let outcome = outcome_of_diff(&old, &ours, &changed_and_copied);
    assert_eq!(outcome, "conflict");
}

#[test]
fn a_deleted_line_that_upstream_only_moved_is_not_absorbed() {
    let old = lines(&[(5, "5\nbad")]);
    let ours = lines(&[]);
    let theirs = lines(&[(25, "25\nbad")]);

    assert_eq!(outcome_of_diff(&old, &ours, &theirs), "gone");
}

#[test]
fn a_reverted_merge_takes_its_commits_with_it() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.sh("git -C ../up checkout -q -b topic");
    let mend = s.commit("Mend", &[("a", &lines(&[(5, "mine")]))]);
    s.sh("cd ../up
        git checkout -q main
        git merge -q --no-ff --no-edit topic
        git revert --no-edit -m1 HEAD");
    s.commit("More", &[("a", &lines(&[(25, "up")]))]);
    s.line_fix(1, "a", 5, "mine", &backport_of(&mend));

    // `main^^` is the merge, before its revert.
    assert_eq!(s.ok("bump main --dry-run").each("outcome"), "clean");
    assert_eq!(s.ok("bump main^^ --dry-run").each("outcome"), "absorbed");

    s.ok("bump main^^");
    s.exits(1, "bump main")
        .says("the new pin no longer has its change");
}

#[test]
fn a_copy_edited_while_the_bump_waits_is_still_merged() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    s.write("patches/a", lines(&[(5, "mien")]));
    s.copy_fix(1, "a", "patches/a", UNTESTED);
    s.diff_fix(2, "b", "b\n", "ours\n", UNTESTED);
    s.commit("Change", &[("a", &lines(&[(20, "up")])), ("b", "theirs\n")]);
    s.exits(1, "bump main").says("conflict");

    s.replace("patches/a", "mien", "mine");
    s.edit("b", "both\n");
    s.ok("bump --continue");

    assert_eq!(s.tree("a"), lines(&[(5, "mine"), (20, "up")]));
}
