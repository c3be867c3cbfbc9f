use crate::support::*;

const NOTES: &str = "# Ours\n\nAn introduction.\n\n## Kernels\n\n\
    2. **Round up.** `a.c`: `tile_count` rounded down. Applies to the fork; to be proposed there.\n\
    5. **Free it.** `a.c` leaked in `make_plan`. Kept in our tree.\n\n## Dropped\n\n- Docs are not carried.\n";

fn source(first: &str, second: &str, third: &str) -> String {
    format!(
        "int tile_count() {{\n  {first}\n}}\n\nint make_plan() {{\n  {second}\n}}\n\nint other() {{\n  {third}\n}}\n"
    )
}

#[test]
fn hunks_go_to_the_entry_that_names_them_and_the_rest_is_flagged() {
    let s = Sandbox::new(&[
        ("a.c", &source("a;", "b;", "c;")),
        ("README.md", "upstream\n"),
    ]);
    s.write("../ov/a.c", source("x;", "y;", "z;"));
    s.write("../ov/README.md", "about the overlay\n");
    s.write("../ov/LOCAL_FIXES.md", NOTES);
    let run = s.ok("import overlay ../ov --notes ../ov/LOCAL_FIXES.md");
    assert_eq!(
        [run.each("id"), run.each("status")],
        ["2 5 6", "candidate local unknown"]
    );
    let page = s.read("LOCAL_FIXES.md");
    assert!(
        [
            "An introduction.",
            "## Kernels",
            "Docs are not carried.",
            "leaked in `make_plan`"
        ]
        .iter()
        .all(|text| page.contains(text))
    );
    s.exits(1, "check").says("no entry explains");
    assert_eq!(s.ok("move 6 2 --hunk 1").each("id"), "2 5");
    s.sh("fixstack check; fixstack apply --upto 2");
    assert_eq!(
        [s.tree("a.c"), s.tree("README.md")],
        [source("x;", "b;", "z;"), "upstream\n".into()]
    );
    assert_eq!(
        s.ok("import overlay ../ov --notes ../ov/LOCAL_FIXES.md")
            .list("updated"),
        ""
    );
}

#[test]
fn the_overlays_history_decides_where_there_is_one() {
    let s = Sandbox::new(&[("a.c", &source("a;", "b;", "c;"))]);
    s.sh("git init -q ../host");
    for (notes, text) in [
        ("1. **One.** Words.\n", source("a;", "y;", "c;")),
        (
            "1. **One.** Words.\n2. **Two.** Words.\n",
            source("x;", "y;", "c;").replace("  c;\n", ""),
        ),
    ] {
        s.write("../host/ov/LOCAL_FIXES.md", notes);
        s.write("../host/ov/a.c", text);
        s.sh("cd ../host; git add -A; git commit -qm change");
    }
    let hunks = s
        .ok("import overlay ../host/ov --notes ../host/ov/LOCAL_FIXES.md")
        .json["import"]["hunks"]
        .clone();
    assert_eq!(
        [0, 1, 2].map(|at| format!("{} {}", hunks[at]["fix"], hunks[at]["basis"])),
        ["2 \"history\"", "1 \"history\"", "2 \"history\""]
    );
}

#[test]
fn a_quilt_series_gives_what_dpkg_source_gives_and_says_where_that_is_lax() {
    let s = Sandbox::new(&[
        ("a", "top\nx\nold\ny\n.\n.\n.\n.\nx\nold\ny\n"),
        ("b", "b\n"),
        ("c", "c\n"),
    ]);
    s.write(
        "../q/series",
        "# a comment\nnear.patch\n\nsub/empty.diff -p0  # and another\n",
    );
    s.write("../q/near.patch", "Description: Near\nForwarded: no\n\n--- a/a\n+++ b/a\n@@ -7,3 +7,3 @@\n x\n-old\n+new\n y\ndiff --git a/bin b/bin\nnew file mode 100644\nBinary files /dev/null and b/bin differ\n");
    s.write(
        "../q/sub/empty.diff",
        "Upstream-Status: Backport [https://example.org/c]\n--- b\n+++ b\n@@ -1 +0,0 @@\n-b\n",
    );
    let run = s.ok("import quilt ../q");
    assert_eq!(
        run.says("by nearness")
            .says("holds none of its bytes")
            .says("b would be empty")
            .each("status"),
        "candidate backport"
    );
    assert_eq!(s.ok("apply").list("written"), "a c");
    assert!(s.tree("a").starts_with("top\nx\nold\n") && s.tree("a").ends_with("x\nnew\ny\n"));
    assert_eq!(s.ok("import quilt ../q").each("id"), "1 2");
}
