//! Making records from an overlay and its notes, and from a quilt series.

use crate::support::*;

const NOTES: &str = "\
# Ours

An introduction.

## Kernels

2. **Round up.** `a.c`: `tile_count` rounded down. Applies to the fork; to be proposed there.
5. **Free it.** `a.c` leaked in `make_plan`. Kept in our tree.

## Dropped

- Docs are not carried.
";

/// Three functions, with these bodies.
fn source(tile_count: &str, make_plan: &str, other: &str) -> String {
    format!(
        "int tile_count() {{\n  {tile_count}\n}}\n\n\
         int make_plan() {{\n  {make_plan}\n}}\n\n\
         int other() {{\n  {other}\n}}\n"
    )
}

#[test]
fn hunks_go_to_the_entry_that_names_them_and_the_rest_is_flagged() {
    let upstream = source("a;", "b;", "c;");
    let s = Sandbox::new(&[("a.c", &upstream), ("README.md", "upstream\n")]);
    s.write("../ov/a.c", source("x;", "y;", "z;"));
    s.write("../ov/README.md", "about the overlay\n");
    s.write("../ov/LOCAL_FIXES.md", NOTES);
    let import = "import overlay ../ov --notes ../ov/LOCAL_FIXES.md";

    let run = s.ok(import);
    assert_eq!(run.each("id"), "2 5 6");
    assert_eq!(run.each("status"), "candidate local unknown");
    let page = s.read("LOCAL_FIXES.md");
    assert_contains(&page, "An introduction.");
    assert_contains(&page, "## Kernels");
    assert_contains(&page, "Docs are not carried.");
    assert_contains(&page, "leaked in `make_plan`");

    // No entry names `other`, so its hunk has to be placed by hand.
    s.exits(1, "check").says("no entry explains");
    assert_eq!(s.ok("move 6 2 --hunk 1").each("id"), "2 5");
    s.ok("check");
    s.ok("apply --upto 2");
    assert_eq!(s.tree("a.c"), source("x;", "b;", "z;"));
    assert_eq!(s.tree("README.md"), "upstream\n");

    assert_eq!(s.ok(import).list("updated"), "");
}

#[test]
fn the_overlays_history_decides_where_there_is_one() {
    let s = Sandbox::new(&[("a.c", &source("a;", "b;", "c;"))]);
    s.sh("git init -q ../host");
    let commit_overlay = |notes: &str, code: &str| {
        s.write("../host/ov/LOCAL_FIXES.md", notes);
        s.write("../host/ov/a.c", code);
        s.sh("cd ../host; git add -A; git commit -qm change");
    };
    commit_overlay("1. **One.** Words.\n", &source("a;", "y;", "c;"));
    commit_overlay(
        "1. **One.** Words.\n2. **Two.** Words.\n",
        &source("x;", "y;", "c;").replace("  c;\n", ""),
    );

    let run = s.ok("import overlay ../host/ov --notes ../host/ov/LOCAL_FIXES.md");

    let hunks = &run.json["import"]["hunks"];
    for (index, fix) in [2, 1, 2].into_iter().enumerate() {
        assert_eq!(hunks[index]["fix"], fix, "hunk {index}");
        assert_eq!(hunks[index]["basis"], "history", "hunk {index}");
    }
}

#[test]
fn the_oldest_commit_of_a_shallow_clone_ties_no_hunk_to_an_entry() {
    let s = Sandbox::new(&[("a.c", &source("a;", "b;", "c;"))]);
    s.sh("git init -q ../host");
    let mut notes = String::new();
    for (entry, code) in [
        ("", source("x;", "b;", "c;")),
        ("1. **One.** Words.\n", source("x;", "y;", "c;")),
        ("2. **Two.** Words.\n", source("x;", "y;", "z;")),
    ] {
        notes += entry;
        s.write("../host/ov/LOCAL_FIXES.md", &notes);
        s.write("../host/ov/a.c", code);
        s.sh("cd ../host; git add -A; git commit -qm change");
    }
    s.sh("git clone -q --depth 2 --no-local ../host ../shallow");

    let run = s.ok("import overlay ../shallow/ov --notes ../shallow/ov/LOCAL_FIXES.md");

    // Fix 3 is the record for what nothing explains.
    let hunks = items(&run.json["import"]["hunks"]);
    let fixes: Vec<_> = hunks.iter().map(|hunk| hunk["fix"].as_u64()).collect();
    assert_eq!(fixes, [Some(3), Some(3), Some(2)]);
}

/// A hunk that matches twice, neither at its own line, and a binary file without its bytes.
const LAX_PATCH: &str = "\
Description: Near
Forwarded: no

--- a/a
+++ b/a
@@ -7,3 +7,3 @@
 x
-old
+new
 y
diff --git a/bin b/bin
new file mode 100644
Binary files /dev/null and b/bin differ
";

const EMPTYING_PATCH: &str = "\
Upstream-Status: Backport [https://example.org/c]
--- b
+++ b
@@ -1 +0,0 @@
-b
";

#[test]
fn a_quilt_series_gives_what_dpkg_source_gives_and_says_where_that_is_lax() {
    let s = Sandbox::new(&[
        ("a", "top\nx\nold\ny\n.\n.\n.\n.\nx\nold\ny\n"),
        ("b", "b\n"),
        ("c", "c\n"),
    ]);
    let series = "# a comment\nnear.patch\n\nsub/empty.diff -p0  # and another\n";
    s.write("../q/series", series);
    s.write("../q/near.patch", LAX_PATCH);
    s.write("../q/sub/empty.diff", EMPTYING_PATCH);

    let run = s.ok("import quilt ../q");
    run.says("by nearness")
        .says("holds none of its bytes")
        .says("b would be empty");
    assert_eq!(run.each("status"), "candidate backport");

    assert_eq!(s.ok("apply").list("written"), "a c");
    assert_eq!(s.tree("a"), "top\nx\nold\ny\n.\n.\n.\n.\nx\nnew\ny\n");

    assert_eq!(s.ok("import quilt ../q").each("id"), "1 2");
}
