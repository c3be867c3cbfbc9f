//! A host whose overlay is a fork's files with its own fixes, as mlxcel's for ROCm is.

use crate::fixtures::*;
use crate::support::*;

/// The host has an overlay for every build, and one with a fork's files for the feature `gpu`.
/// Returns the pin too.
fn host() -> (Sandbox, String) {
    let s = Sandbox::new(&[
        ("core/a.c", &lines(&[])),
        ("cpu/rows.c", "int rows_step;\n"),
    ]);
    let pin = s.sh("cd ../up; git rev-parse HEAD; git checkout -q -b fork");
    let fork = s.commit("Fork", &[("gpu/rows.cu", "int width = 32;\n")]);
    s.sh("git -C ../up checkout -q main; rm fixstack.yaml");

    let up = s.path("../up").display().to_string();
    let declare = |name: &str, tag: &str| {
        format!("FetchContent_Declare({name} GIT_REPOSITORY \"{up}\" GIT_TAG {tag})\n")
    };
    s.write(
        "CMakeLists.txt",
        declare("other", "v1") + &declare("lib", &pin),
    );
    s.write("ci.yml", format!("pin: {pin}\n"));
    s.write("always/cpu/rows.c", "int rows_step = 1;\n");
    s.write("extra/gpu/rows.cu", "int width = 64;\n");
    let keys =
        format!("source: {up}\ncommit: {fork}\nmerge_base: {pin}\nretargeted_to_pin: {pin}\n");
    s.write("extra/UPSTREAM", keys);
    s.write(
        "extra/LOCAL_FIXES.md",
        "1. **Widen.** `rows.cu` has half a `rows_step`.\n",
    );
    (s, pin)
}

const OVERLAYS: &str = "--overlay always --overlay extra,feature=gpu";

#[test]
fn one_init_links_the_layer_the_overlay_and_each_copy_of_the_pin() {
    for from in [
        "",
        "--from extra/UPSTREAM",
        "--from CMakeLists.txt --from extra",
    ] {
        let (s, _) = host();
        s.sh("git init -q; git add -A; git commit -qm Host");
        s.sh(&format!("fixstack init {OVERLAYS} {from}"));
        assert_contains(&s.read("fixstack.yaml"), "when: [gpu]");
        s.ok("import overlay --history");

        let new = s.commit("Newer", &[("core/a.c", &lines(&[(9, "nine")]))]);
        s.ok("bump main");
        for file in ["CMakeLists.txt", "ci.yml", "extra/UPSTREAM"] {
            assert_contains(&s.read(file), &new);
        }
        s.ok("check");
    }
}

#[test]
fn an_entry_keeps_to_its_overlay_and_the_page_lists_overlays_apart() {
    let (s, _) = host();
    s.sh("git init -q; git add always; git commit -qm Step; git add -A; git commit -qm Widen");
    s.sh(&format!("fixstack init {OVERLAYS}"));
    s.ok("import overlay --history --notes extra/LOCAL_FIXES.md");

    let listed = s.ok("list");
    assert_eq!(listed.each("title"), "Widen Step");
    assert_eq!(
        listed.json["fixes"][0]["files"],
        serde_json::json!(["gpu/rows.cu"])
    );
    let page = s.read("LOCAL_FIXES.md");
    let places = [
        "## Fixes in always",
        "**Step.**",
        "## Fixes in extra",
        "**Widen.**",
    ];
    assert!(
        places.map(|text| page.find(text).unwrap()).is_sorted(),
        "{page}"
    );
}

#[test]
fn a_layers_pick_and_its_report_keep_to_what_is_the_layers() {
    let s = with_layer();
    s.replace(
        "fixstack.yaml",
        "name: fork",
        "name: fork, paths: [a, pool]",
    );
    s.sh("git -C ../up checkout -q fork");
    s.commit("Grow the pool", &[("pool", "1\n"), ("glue", "1\n")]);
    s.ok("bump fork --layer fork");
    let bumped = s.read(".fixstack/bump-report.md");
    assert_contains(&bumped, "Nothing: we add and remove the same lines");

    s.commit("More", &[("pool", "2\n"), ("glue", "2\n")]);
    s.ok("pick --from fork fork").says("leave out what commit");
    assert_eq!(s.tree("pool"), "2\n");
    assert!(!s.path(".fixstack/tree/glue").exists());
}

#[test]
fn the_page_lists_each_resolution() {
    let s = with_layer();
    s.commit("Clash", &[("a", &lines(&[(15, "up")]))]);
    s.exits(1, "bump main");
    s.edit("a", &lines(&[(15, "both")]));
    s.ok("bump --continue");
    let page = s.read("LOCAL_FIXES.md");
    assert_contains(page.split("## Resolved conflicts").nth(1).unwrap(), "- `a`");
}

#[test]
fn several_fixes_are_marked_or_retired_in_one_step() {
    let s = with_dependent_fix();
    let before = s.state();
    s.exits(2, "mark 1 9 local --reason Ours");
    assert_eq!(s.state(), before);

    s.ok("mark 1 2,3 local --reason Ours");
    assert_eq!(s.ok("list").each("status"), "local local local");
    // Alone, fix 1 would stop at the fix that rewrites its line.
    s.ok("retire 1 3");
    assert_eq!(s.tree("a"), lines(&[]));
    s.ok("undo");
    s.ok("undo");
    assert_eq!(s.snapshot(""), before.committed);
}

#[test]
fn an_imported_entry_says_its_status_once_and_keeps_to_the_file_that_it_names() {
    let s = Sandbox::new(&[("x/r.c", "a\n"), ("x/sub/r.c", "b\n")]);
    s.write("over/x/r.c", "A\n");
    s.write("over/x/sub/r.c", "B\n");
    let notes = "1. **Mend r.c.** `x/r.c` was wrong. Kept local.\n\
        2. **Mend r.c.** `x/sub/r.c` was wrong. Applies to the fork.\n";
    s.write("over/LOCAL_FIXES.md", notes);
    s.ok("import overlay over --notes over/LOCAL_FIXES.md");

    let page = s.read("LOCAL_FIXES.md");
    assert_contains(&page, "was wrong. Kept local.\n");
    assert_contains(
        &page,
        "was wrong. Applies to upstream; to be proposed there.\n",
    );
    assert_eq!(
        s.ok("list").json["fixes"][1]["files"],
        serde_json::json!(["x/sub/r.c"])
    );
}
