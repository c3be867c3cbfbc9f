//! Committed copies of the whole tree.

use crate::support::*;

const FILES: [(&str, &str); 4] = [
    ("README.md", "read\n"),
    ("old/x", "x\n"),
    ("swap", "file\n"),
    (".gitignore", "*.o\n"),
];

/// A host whose project has a fix, and declares `../host/vendor` without having written it.
fn declared() -> Sandbox {
    let a = lines(&[]);
    let s = Sandbox::new(&[&FILES[..], &[("a", &a)]].concat());
    s.sh("git init -q .");
    s.append("fixstack.yaml", "outputs: [{dir: vendor}]\n");
    s.line_fix(1, "a", 5, "mine", UNTESTED);
    s
}

fn written() -> Sandbox {
    let s = declared();
    s.sh("fixstack render; fixstack apply");
    s
}

fn move_upstream(s: &Sandbox) {
    s.sh("cd ../up; git rm -qr old swap; ln -s a link; echo x > run; chmod +x run");
    s.commit("Next", &[("swap/inner", "folder\n")]);
}

#[track_caller]
fn assert_is_the_tree(s: &Sandbox) {
    s.ok("check");
    s.ok("apply");
    assert_eq!(s.snapshot("vendor"), s.snapshot(".fixstack/tree"));
}

#[test]
fn an_output_is_the_tree_through_a_bump_and_its_undo() {
    let s = written();
    assert_is_the_tree(&s);
    move_upstream(&s);

    s.ok("bump main");
    assert_is_the_tree(&s);
    assert!(!s.path("vendor/old").exists());

    s.ok("undo");
    assert_is_the_tree(&s);
}

#[test]
fn check_needs_no_source_to_see_what_is_wrong_with_an_output() {
    let start = written();
    start.sh("rm -rf ../up");
    start.write("vendor/a.o", "a build's");
    start.ok("check");

    for (change, message) in [
        ("echo x >> vendor/README.md", "has been edited"),
        ("rm vendor/old/x", "is missing from the output"),
        ("echo x > vendor/new.c", "is an extra file in the output"),
        ("chmod +x vendor/a", "has been edited"),
    ] {
        let s = start.copy();
        s.sh(change);
        s.exits(1, "check").says(message);
    }
}

#[test]
fn an_edit_of_an_output_is_captured() {
    let s = written();
    s.write("vendor/README.md", "edited\n");

    s.ok("capture 1 --from-overlay");

    assert_eq!(s.tree("README.md"), "edited\n");
    assert_is_the_tree(&s);
}

#[test]
fn the_unpatched_release_is_taken_over_and_another_version_only_by_force() {
    let s = declared();
    s.sh("mkdir vendor; git -C ../up archive HEAD | tar x -C vendor");
    s.ok("render");
    assert_is_the_tree(&s);

    let s = declared();
    s.write("vendor/older.c", "older");
    s.exits(1, "render").says("overlay --force");
    assert_eq!(s.files("vendor"), ["older.c"]);

    s.ok("overlay --force").says("rescued");
    assert_is_the_tree(&s);
}

#[test]
fn a_bot_that_vendors_the_new_release_too_leaves_no_mixture() {
    let s = written();
    let old = s.sh("git -C ../up rev-parse HEAD");
    move_upstream(&s);
    s.replace("fixstack.yaml", &old, "main");
    s.sh("rm -r vendor/*; git -C ../up archive HEAD | tar x -C vendor; echo x > vendor/.checksum");

    s.exits(1, "check");
    s.ok("bump");

    assert_is_the_tree(&s);
}

#[test]
fn each_output_has_its_own_features() {
    let s = declared();
    s.replace("fixstack.yaml", "}]", "}, {dir: ../gpu, features: [gpu]}]");
    s.line_fix(2, "a", 20, "gpu", &format!("when: [gpu]\n{UNTESTED}"));

    s.ok("render");

    assert_eq!(s.read("vendor/a"), lines(&[(5, "mine")]));
    assert_eq!(s.read("../gpu/a"), lines(&[(5, "mine"), (20, "gpu")]));
}

#[test]
fn an_output_cannot_hold_what_the_tree_is_made_from() {
    for folder in ["../up", "../project", "patches", "."] {
        let s = declared();
        s.replace("fixstack.yaml", "vendor", folder);
        s.exits(2, "overlay --force").says("fixstack.yaml:6");
    }
}

#[test]
fn check_warns_of_files_that_git_would_leave_out() {
    let s = written();
    s.write(".git/info/exclude", "old\n");

    s.ok("check").says("git ignores old/x");
}

#[test]
fn force_leaves_no_mixture_in_a_folder_that_is_not_declared() {
    let s = declared();
    s.sh("mkdir ../out; cd ../out; echo old > a; touch b c d");
    let before = s.snapshot("../out");

    s.exits(1, "apply --force --out ../out")
        .says("empty the folder");

    assert_eq!(s.snapshot("../out"), before);
}

#[test]
fn check_warns_of_line_ends_that_the_sources_own_attributes_would_change() {
    let s = declared();
    s.replace(
        "fixstack.yaml",
        "  git: ../up",
        "  eol: stored\n  git: ../up",
    );
    s.commit("Next", &[(".gitattributes", "*.md text eol=crlf\n")]);
    s.sh("fixstack render; fixstack bump main");

    s.ok("check").says("other line ends in README.md");
    s.sh("git add -A");
    s.ok("check").says("other line ends in README.md");

    s.sh("fixstack new Exact; echo '* -text' >> .fixstack/tree/.gitattributes; fixstack capture");
    assert_lacks(&s.sh("fixstack check 2>&1"), "line ends");
}

#[test]
fn force_leaves_no_mixture_where_another_version_has_replaced_what_was_written() {
    let s = written();
    s.ok("apply --out ../out");
    s.sh("echo older > ../out/a; echo older > ../out/gone");

    s.exits(1, "apply --out ../out").says("adding --force");
    s.ok("apply --out ../out --force");

    assert_eq!(s.snapshot("../out"), s.snapshot("vendor"));
}
