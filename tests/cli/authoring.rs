//! Writing and changing fixes: `new`, `edit`, `capture`, `mark`, `retire` and `renumber`.

use crate::support::*;

/// Fix 1 changes line 5. Fix 2 needs it, and changes line 8.
fn two_fixes() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let after_one = lines(&[(5, "one")]);
    let after_two = lines(&[(5, "one"), (8, "two")]);
    let needs_one = format!("needs: [1]\n{UNTESTED}");
    s.line_fix(1, "a", 5, "one", UNTESTED);
    s.diff_fix(2, "a", &after_one, &after_two, &needs_one);
    s.ok("render");
    s
}

#[test]
fn new_and_capture_take_edits_and_leave_products_out() {
    let s = Sandbox::new(&[("a", "a\n"), ("b", "b\n"), (".gitignore", "*.log\n")]);
    s.sh("rm fixstack.yaml");
    s.ok("init --git ../up");
    s.ok("new 'Mend #1: a'");
    s.ok("verify --build 'echo x > generated.h'");

    s.sh(r"cd .fixstack/tree
        echo mended > a
        rm b
        mkdir d
        printf '\000\001' > d/new
        touch a.o x.log
        fixstack capture");

    assert_eq!(s.ok("list").each("files"), r#"["a","b","d/new"]"#);
    let record = s.read("fixes/0001-mend-1-a.yaml");
    assert_contains(&record, "$schema=schema/record.json");
    assert!(s.path("fixes/schema/record.json").exists());

    s.ok("check");
    s.ok("apply --out ../fresh");
    assert_eq!(s.files("../fresh"), [".gitignore", "a", "d/new"]);
}

#[test]
fn amending_a_fix_restacks_the_later_ones() {
    let s = two_fixes();
    s.ok("edit 1");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));

    s.edit("a", &lines(&[(5, "uno")]));
    s.exits(1, "new Another").says("not captured");
    s.ok("capture");
    assert_eq!(s.tree("a"), lines(&[(5, "uno"), (8, "two")]));

    // An edit that clashes with fix 2 stops the capture, and outlasts its abort.
    let before = s.snapshot("");
    s.ok("edit 1");
    s.edit("a", &lines(&[(8, "clash")]));
    s.exits(1, "capture").says("fix 2 (f): conflict");
    s.ok("capture --abort");
    assert_eq!(s.snapshot(""), before);
    assert_eq!(s.tree("a"), lines(&[(8, "clash")]));

    // The resolution goes to fix 2, and the edit to fix 1.
    s.exits(1, "capture").says("fix 2 (f): conflict");
    s.edit("a", &lines(&[(8, "both")]));
    s.ok("capture --continue");
    s.ok("check");
    s.ok("apply --upto 1");
    assert_eq!(s.tree("a"), lines(&[(8, "clash")]));
}

#[test]
fn an_amended_anchored_fix_keeps_its_edits() {
    let s = Sandbox::new(&[("x.c", "int a = 1;\n\nint b = 1;\n")]);
    let edits = "  # why\n  - {file: x.c, replace: a = 1, with: a = 2}\n";
    s.record(1, &format!("patch:\n{edits}{UNTESTED}"));
    s.ok("edit 1");
    s.edit("x.c", "int a = 2;\n\nint b = 3;\n");

    s.ok("capture").says("keeps its anchored edits");

    let record = s.read("fixes/0001-f.yaml");
    assert_contains(&record, &format!("{edits}  - {{diff: "));
}

#[test]
fn mark_and_retire_keep_comments_and_guard_the_stack() {
    let s = two_fixes();

    s.exits(2, "mark 1 submitted").says("--url");
    s.ok("mark 1 submitted --url https://example.org/pull/3");
    assert!(s.read("fixes/0001-f.yaml").starts_with("# kept\n"));
    assert_contains(&s.read("LOCAL_FIXES.md"), "Submitted to upstream");

    s.exits(1, "retire 1")
        .says("fix 2 (f) needs fix 1")
        .says("nothing was changed");

    s.ok("retire 2 --reason Unused");
    s.ok("check");
    s.ok("apply");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    assert_contains(&s.read("LOCAL_FIXES.md"), "2. **Fix 2.**");
}

#[test]
fn renumber_settles_a_number_that_two_branches_took() {
    let s = two_fixes();
    let record = format!("title: Another\nrationale: x\npatch: []\n{UNTESTED}");
    s.write("fixes/0002-another.yaml", record);
    s.exits(2, "list").says("fixstack renumber");

    assert_eq!(s.ok("renumber").each("slug"), "f f another");

    s.ok("check");
}
