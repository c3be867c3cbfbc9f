use crate::support::*;

const LOCAL: &str = "untested: x\nupstream: {status: local, reason: ours}\n";

/// Fix 2 is near the local fix 1, fix 3 needs fix 2, and fix 4 needs fix 1.
fn stack() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(5, "secret")]), LOCAL);
    s.diff_fix(
        2,
        "a",
        &lines(&[(5, "secret")]),
        &lines(&[(5, "secret"), (7, "two")]),
        UNTESTED,
    );
    s.diff_fix(
        3,
        "a",
        &lines(&[(5, "secret"), (7, "two")]),
        &lines(&[(5, "secret"), (7, "three")]),
        UNTESTED,
    );
    s.diff_fix(
        4,
        "a",
        &lines(&[]),
        &lines(&[(25, "four")]),
        &format!("needs: [1]\n{UNTESTED}"),
    );
    s
}

#[test]
fn packages_apply_to_the_destination_and_local_fixes_never_leave() {
    let s = stack();
    s.replace(
        "fixes/0002-f.yaml",
        "title: Fix 2\nrationale: Because.",
        "title: \"Zwei für\\nBcc: x\"\nauthor: 'Tëst <t@example.org>'\nrationale: \"Why.\\n---\\ndiff --git a/a b/a\"",
    );
    s.exits(1, "export --out ../out")
        .says("It needs fix 1, which is local");
    let first = s.snapshot("../out");
    assert!(first.values().all(|content| !content.contains("secret")));
    assert!(
        s.read("../out/0003-f/pr.md").contains("package `0002-f`")
            && s.read("../out/README.md").contains("Kept local: ours.")
    );
    assert_eq!(
        s.sh("cd ../up; git am -q ../out/*/*.patch; git log -1 --format='%an|%s' HEAD~"),
        "Tëst|Zwei für Bcc: x"
    );
    assert_eq!(s.read("../up/a"), lines(&[(7, "three")]));
    s.exits(1, "export --out ../again")
        .says("It needs fix 1, which is local");
    assert_eq!(s.snapshot("../again"), first);
    s.exits(1, "export 1 --out ../out")
        .says("fix 1 (f) is not exported. Kept local: ours.");
    assert_eq!(s.sh("ls ../out"), "README.md");
}

#[test]
fn hold_changes_every_sentence_and_needs_names() {
    let s = stack();
    s.append("fixstack.yaml", "upstreams: {source: {policy: hold}}\n");
    s.ok("render");
    assert_eq!(
        s.read("LOCAL_FIXES.md")
            .matches("held back for now.")
            .count(),
        3
    );
    s.exits(2, "export --out ../out").says("hold");
    s.ok("export 2 3 --group --out ../out");
    assert_eq!(
        s.sh("cd ../out; ls */* | xargs"),
        "0002-f/0002-f.patch 0002-f/0003-f.patch 0002-f/pr.md"
    );
}

#[test]
fn onto_and_verify_use_the_destinations_own_tree() {
    let s = stack();
    s.replace(
        "fixes/0002-f.yaml",
        "untested: x",
        "tests: [{name: t, run: grep -q secret a}]",
    );
    s.exits(1, "export 2 --verify --out ../out")
        .says("package 0002-f on up@");
    s.commit("Clash", &[("a", &lines(&[(7, "theirs")]))]);
    s.exits(1, "export 2 --onto main --out ../out")
        .says("does not apply");
}

#[test]
fn the_whole_stack_goes_out_and_back_in() {
    let s = stack();
    s.sh("fixstack apply; fixstack export --format quilt --out ../quilt; fixstack export --format git --out ../git; cd ../up; git am -q ../git/*.patch");
    assert_eq!(s.read("../up/a"), s.tree("a"));
    s.sh("rm -r fixes patches fixstack.lock");
    let run = s.ok("import quilt ../quilt");
    assert_eq!(
        [run.each("status"), run.each("title")],
        [
            "local candidate candidate candidate",
            "Fix 1 Fix 2 Fix 3 Fix 4"
        ]
    );
    assert_eq!(s.ok("apply").list("written"), "");
}

#[test]
fn a_records_text_stays_text_in_html_and_xml() {
    let s = stack();
    s.replace(
        "fixes/0002-f.yaml",
        "title: Fix 2",
        "title: \"<script>]]>&\\x01\"",
    );
    s.commit("<img src=x>", &[("a", &lines(&[(25, "theirs")]))]);
    s.sh("fixstack report --html ../r.html --forecast; fixstack verify --junit ../j.xml");
    for text in [s.read("../r.html"), s.read("../j.xml")] {
        assert!(
            text.contains("&lt;script&gt;") && !text.contains("<script") && !text.contains("<img")
        );
    }
    assert!(s.read("../r.html").contains("class=\"broken\""));
}

#[test]
fn the_overlay_holds_just_what_the_records_give() {
    let s = stack();
    s.write("new", "new\n");
    s.record(
        5,
        &format!("patch: [{{file: d/new, copy: new}}]\n{UNTESTED}"),
    );
    s.write("ov/UPSTREAM", "ours to keep\n");
    assert_eq!(s.ok("overlay --out ov").list("written"), "a d/new");
    s.sh("rm -r fixes/0005* .fixstack");
    assert_eq!(s.ok("overlay --out ov").list("removed"), "d/new");
    s.ok("overlay --out ov --check");
    s.append("ov/a", "unrecorded\n");
    s.exits(1, "overlay --out ov --check")
        .says("a is not what the records give");
    s.exits(1, "overlay --out ov").says("--force");
    s.sh("fixstack new Delete; rm .fixstack/tree/a; fixstack capture");
    s.exits(1, "overlay --out ov --force")
        .says("a deletion cannot be expressed as a copy");
    assert_eq!(s.read("ov/UPSTREAM"), "ours to keep\n");
}

#[test]
fn an_include_of_a_local_header_is_a_need_and_a_tests_own_header_goes_along() {
    let s = Sandbox::new(&[("x.c", "int x;\n")]);
    s.write("tests/t.c", "#include \"t.h\"\n");
    s.write("tests/t.h", "int main() {}\n");
    s.record(
        1,
        &format!("patch: [{{file: h.h, copy: tests/t.h}}]\n{LOCAL}"),
    );
    s.record(
        2,
        "patch: [{file: x.c, include: h.h}]\ntests: [{name: t, cc: tests/t.c}]\nupstream: {status: candidate}\n",
    );
    s.exits(1, "export --out ../out").says("It needs fix 1");
    s.sh(
        "fixstack mark 1 candidate; fixstack export --out ../out; test -f ../out/0002-f/tests/t.h",
    );
}
