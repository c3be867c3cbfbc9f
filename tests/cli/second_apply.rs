//! An `apply` that recalls what a long stack did to the files that no changed record touches.

use crate::support::*;

const FILES: usize = 130;

/// Two fixes that each change every file, and a third that changes the first.
fn long_stack() -> Sandbox {
    let names: Vec<String> = (0..FILES).map(|number| format!("f{number}")).collect();
    let text = lines(&[]);
    let files: Vec<(&str, &str)> = names.iter().map(|name| (&**name, &*text)).collect();
    let s = Sandbox::new(&files);

    for (id, line) in [(1, 5), (2, 15)] {
        let hunk = format!("@@ -{line} +{line} @@\n-{line}\n+fix {id}\n");
        let diff = |name: &String| format!("--- a/{name}\n+++ b/{name}\n{hunk}");
        s.write(
            &format!("{id}.patch"),
            names.iter().map(diff).collect::<String>(),
        );
        s.record(id, &format!("patch: {id}.patch\n{UNTESTED}"));
    }
    s.write(
        "3.patch",
        "--- a/f0\n+++ b/f0\n@@ -25 +25 @@\n-25\n+fix 3\n",
    );
    s.record(3, &format!("patch: 3.patch\n{UNTESTED}"));
    s.ok("apply");
    s
}

#[test]
fn an_edited_patch_gives_the_tree_and_lock_of_a_first_apply() {
    let s = long_stack();
    s.replace("3.patch", "+fix 3", "+edited");

    let run = s.ok("apply");

    assert_eq!(run.list("written"), "f0");
    let recalled = (s.snapshot(".fixstack/tree"), s.read("fixstack.lock"));
    s.sh("cd .fixstack/tree; git fsck --strict --no-dangling; git diff --exit-code");
    s.sh("rm -r .fixstack fixstack.lock");
    assert_eq!(s.ok("apply").json["fixes"], run.json["fixes"]);
    assert_eq!(
        (s.snapshot(".fixstack/tree"), s.read("fixstack.lock")),
        recalled
    );
}

#[test]
fn the_files_of_other_fixes_are_not_read_again() {
    let s = long_stack();
    s.replace(
        "3.patch",
        "f0\n+++ b/f0\n@@ -25 +25 @@\n-25\n",
        "new\n+++ b/new\n@@ -0,0 +1 @@\n",
    );
    s.ok("apply");

    // Every file has this one blob.
    s.sh("cd ../up; id=$(git rev-parse HEAD:f0); rm -f .git/objects/$(echo $id | sed 's|..|&/|')");
    s.replace("3.patch", "+fix 3", "+edited");

    assert_eq!(s.ok("apply").list("written"), "new");
    s.exits(3, "apply --force");
}

#[test]
fn an_edit_that_breaks_a_later_fix_is_reported() {
    let s = long_stack();
    s.replace(
        "1.patch",
        "f0\n@@ -5 +5 @@\n-5\n",
        "f0\n@@ -25 +25 @@\n-25\n",
    );

    assert_eq!(s.exits(1, "apply").each("outcome"), "clean clean conflict");
}

#[test]
fn a_repository_that_was_deleted_gets_the_content_of_recalled_files() {
    let s = long_stack();
    s.replace("3.patch", "+fix 3", "+edited");
    s.sh("rm -rf .fixstack/.git");

    s.ok("apply");

    let committed = s.sh("git -C .fixstack/tree show HEAD:f7");
    assert_eq!(committed, lines(&[(5, "fix 1"), (15, "fix 2")]).trim());
}

#[test]
fn an_apply_with_no_record_changed_writes_a_missing_copy() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.append("fixstack.yaml", "overlays: [{dir: over}]\n");
    // Only files whose time has passed let an `apply` skip the records.
    s.sh("fixstack apply; sleep 0.1; fixstack apply; rm over/a");

    assert_eq!(s.ok("apply").list("updated"), "over/a");
}

#[test]
fn a_stack_that_was_applied_before_comes_back_with_or_without_the_repository() {
    for forgotten in ["", ".fixstack/.git"] {
        let s = long_stack();
        let before = s.state();
        s.sh(&format!("fixstack apply --upto 0; rm -rf {forgotten}"));

        s.ok("apply");

        assert_eq!(s.state(), before);
    }
}
