use crate::support::*;

#[test]
fn new_and_capture_take_edits_and_leave_products_out() {
    let s = Sandbox::new(&[("a", "a\n"), ("b", "b\n"), (".gitignore", "*.log\n")]);
    s.sh("rm fixstack.yaml; fixstack init --git ../up; fixstack new 'Mend #1: a'; fixstack verify --build 'echo x > generated.h'");
    s.sh("cd .fixstack/tree; echo mended > a; rm b; mkdir d; printf '\\000\\001' > d/new; touch a.o x.log; fixstack capture");
    assert_eq!(s.ok("list").each("files"), r#"["a","b","d/new"]"#);
    assert!(
        s.read("fixes/0001-mend-1-a.yaml")
            .contains("$schema=schema/record.json")
            && s.path("fixes/schema/record.json").exists()
    );
    s.sh("fixstack check; fixstack apply --out ../fresh");
    assert_eq!(
        s.snapshot("../fresh").into_keys().collect::<Vec<_>>(),
        [".gitignore", "a", "d/new"]
    );
}

fn two_fixes() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(5, "one")]), UNTESTED);
    s.diff_fix(
        2,
        "a",
        &lines(&[(5, "one")]),
        &lines(&[(5, "one"), (8, "two")]),
        &format!("needs: [1]\n{UNTESTED}"),
    );
    s.ok("render");
    s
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

    let before = s.snapshot("");
    s.ok("edit 1");
    s.edit("a", &lines(&[(8, "clash")]));
    s.exits(1, "capture").says("fix 2 (f): conflict");
    s.ok("capture --abort");
    assert_eq!(
        (s.snapshot(""), s.tree("a")),
        (before, lines(&[(8, "clash")]))
    );
    s.exits(1, "capture").says("fix 2 (f): conflict");
    s.edit("a", &lines(&[(8, "both")]));
    s.sh("fixstack capture --continue; fixstack check; fixstack apply --upto 1");
    assert_eq!(s.tree("a"), lines(&[(8, "clash")]));
}

#[test]
fn an_amended_anchored_fix_keeps_its_edits() {
    let s = Sandbox::new(&[("x.c", "int a = 1;\n\nint b = 1;\n")]);
    s.record(
        1,
        &format!("patch:\n  # why\n  - {{file: x.c, replace: a = 1, with: a = 2}}\n{UNTESTED}"),
    );
    s.ok("edit 1");
    s.edit("x.c", "int a = 2;\n\nint b = 3;\n");
    s.ok("capture").says("keeps its anchored edits");
    assert!(
        s.read("fixes/0001-f.yaml")
            .contains("  # why\n  - {file: x.c, replace: a = 1, with: a = 2}\n  - {diff: ")
    );
}

#[test]
fn mark_and_retire_keep_comments_and_guard_the_stack() {
    let s = two_fixes();
    s.exits(2, "mark 1 submitted").says("--url");
    s.ok("mark 1 submitted --url https://example.org/pull/3");
    assert!(
        s.read("fixes/0001-f.yaml").starts_with("# kept\n")
            && s.read("LOCAL_FIXES.md").contains("Submitted to upstream")
    );
    s.exits(1, "retire 1")
        .says("fix 2 (f) needs fix 1")
        .says("nothing was changed");
    s.sh("fixstack retire 2 --reason Unused; fixstack check; fixstack apply");
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
    assert!(s.read("LOCAL_FIXES.md").contains("2. **Fix 2.**"));
}

#[test]
fn renumber_settles_a_number_that_two_branches_took() {
    let s = two_fixes();
    s.write(
        "fixes/0002-another.yaml",
        format!("title: Another\nrationale: x\npatch: []\n{UNTESTED}"),
    );
    s.exits(2, "list").says("fixstack renumber");
    assert_eq!(s.ok("renumber").each("slug"), "f f another");
    s.ok("check");
}
