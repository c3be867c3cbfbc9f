//! Writing the tree, the lock and LOCAL_FIXES.md, and checking them.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::support::*;

fn one_fix() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    s.line_fix(1, "a", 5, "five", UNTESTED);
    s
}

/// Applies until a run has nothing to do. Files count as unchanged only once their time has passed.
fn apply_until_settled(s: &Sandbox) {
    s.sh("sleep 0.1; fixstack apply; fixstack apply");
}

#[test]
fn only_what_differs_is_written_and_a_dropped_fix_is_undone() {
    let s = one_fix();
    s.write("patches/new", "new\n");
    s.copy_fix(2, "dir/new", "patches/new", UNTESTED);
    assert_eq!(s.ok("apply").list("written"), "a b dir/new");
    let untouched = s.path(".fixstack/tree/b");
    let modified = || untouched.metadata().unwrap().modified().unwrap();
    let first_written = modified();

    s.edit("a.o", "a build product");
    assert_eq!(s.ok("apply").list("written"), "");

    s.sh("rm fixes/*");
    let run = s.ok("apply");
    assert_eq!(run.list("written"), "a");
    assert_eq!(run.list("removed"), "dir/new");
    assert_eq!(s.tree("a"), lines(&[]));
    assert_eq!(modified(), first_written);
    assert_eq!(s.sh("ls -A .fixstack/tree | xargs"), "a a.o b");
}

#[test]
fn a_hand_edit_is_refused_even_with_its_size_and_time_kept() {
    let s = one_fix();
    apply_until_settled(&s);
    assert!(s.path(".fixstack/state/index").is_file());
    s.sh("cd .fixstack/tree; touch -r b ../time; echo x > b; touch -r ../time b");

    s.exits(1, "apply").says("1 hand edit: b");

    s.ok("apply --force").says("kept in");
    assert_eq!(s.tree("b"), "b\n");
    assert_eq!(s.read(".fixstack/rescued/1/b"), "x\n");
}

#[test]
fn an_edited_patch_is_noticed_after_a_run_with_nothing_to_do() {
    let s = one_fix();
    apply_until_settled(&s);

    s.replace("patches/1.patch", "five", "FIVE");

    assert_eq!(s.ok("apply").list("written"), "a");
}

#[test]
fn a_folder_of_someone_else_is_refused() {
    let s = one_fix();
    s.write("out/mine", "mine");

    s.exits(1, "apply --out out").says("did not fill it");

    assert_eq!(s.files("out"), ["mine"]);
}

#[test]
fn nothing_is_written_through_a_link_in_the_tree() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.ok("apply");
    s.sh("mkdir ../outside; ln -s ../../../outside .fixstack/tree/dir");
    s.write("x", "x\n");
    s.copy_fix(1, "dir/x", "x", UNTESTED);

    s.exits(1, "apply --force").says("symbolic link");

    assert!(s.snapshot("../outside").is_empty());
}

#[test]
fn a_failing_edit_names_its_place_and_the_matches() {
    let overloads = "int f(int) { return 1; }\nint f(char) { return 2; }\n";
    let patch = "patch:
  - {file: x.c, include: y.h}
  - {file: x.c, delete-function: f}
";
    let s = Sandbox::new(&[("x.c", overloads)]);
    s.record(3, &format!("{patch}{UNTESTED}"));

    insta::assert_snapshot!(s.exits(1, "apply").stderr, @r"
    error: fix 3 (f): `delete-function: f` matches 2 functions, expected 1
      --> fixes/0003-f.yaml:6:5
      found at x.c:2, x.c:3
      help: set `count: 2`, or pick one by its parameters
    ");
    assert!(!s.path(".fixstack/tree").exists());
}

#[test]
fn check_needs_no_source_and_notices_drift() {
    let s = one_fix();
    s.ok("render");
    s.sh("rm -rf ../up");
    s.ok("check");
    s.ok("mark 1 local --reason ours");
    s.ok("check");

    let check_after_replacing = |file: &str, old: &str, new: &str| {
        s.replace(file, old, new);
        let run = s.exits(1, "check");
        s.replace(file, new, old);
        run
    };
    check_after_replacing("LOCAL_FIXES.md", "Because", "Since").says("LOCAL_FIXES.md is not what");
    check_after_replacing("patches/1.patch", "five", "5ive").says("digest differs");
    check_after_replacing("fixes/0001-f.yaml", "Fix 1", "Other").says("digest differs");
    check_after_replacing("fixstack.yaml", "rev: \"", "rev: \"v").says("pin has moved");

    s.exits(3, "apply").says("no git repository at that path");
}

#[test]
fn locked_forbids_a_new_lock() {
    let s = one_fix();

    s.exits(1, "apply --locked").says("--locked");

    assert!(!s.path("fixstack.lock").exists());
}

/// The numbers that a Markdown viewer shows for the items of a page's outermost lists.
fn shown_numbers(page: &str) -> Vec<u64> {
    let mut shown = Vec::new();
    // The next number of each open list. A list with bullets has none.
    let mut open_lists = Vec::new();

    for event in Parser::new(page) {
        match event {
            Event::Start(Tag::List(start)) => open_lists.push(start),
            Event::End(TagEnd::List(_)) => _ = open_lists.pop(),
            Event::Start(Tag::Item) => {
                if let [Some(next)] = &mut open_lists[..] {
                    shown.push(*next);
                    *next += 1;
                }
            }
            _ => {}
        }
    }
    shown
}

#[test]
fn numbers_show_rightly_where_they_skip() {
    let s = Sandbox::new(&[("a", "a\n")]);
    for id in [2, 3, 7, 12] {
        s.record(id, &format!("patch: []\n{UNTESTED}"));
    }
    s.replace("fixes/0003-f.yaml", "Fix 3", "'a | <b> *c*'");
    s.replace("fixes/0003-f.yaml", "Because.", r#""<script>\n\n1. inner""#);

    s.ok("render");

    let page = s.read("LOCAL_FIXES.md");
    assert_eq!(shown_numbers(&page), [2, 3, 7, 12]);
    assert_contains(&page, r"3. **a | \<b> \*c\*.**");
    for event in Parser::new(&page) {
        if let Event::Html(html) | Event::InlineHtml(html) = event {
            let ours = ["<!--", "<details><summary>Untested</summary>", "</details>"];
            assert!(ours.iter().any(|it| html.trim().starts_with(it)), "{html}");
        }
    }
}

#[test]
fn features_choose_fixes_and_check_covers_them_all() {
    let s = one_fix();
    s.line_fix(2, "a", 20, "gpu", &format!("when: [gpu]\n{UNTESTED}"));

    assert_eq!(s.ok("verify").each("id"), "1");
    assert_eq!(s.ok("apply --features gpu").each("id"), "1 2");
    assert_eq!(s.tree("a"), lines(&[(5, "five"), (20, "gpu")]));
    s.exits(2, "apply --features gpo")
        .says("did you mean `gpu`");

    s.commit("Touch 20", &[("a", &lines(&[(20, "up")]))]);
    let bump = s.exits(1, "bump main --dry-run");
    assert_eq!(bump.each("outcome"), "clean conflict");

    s.replace("patches/2.patch", "-20", "-twenty");
    s.ok("render").says("with features `gpu`");
    s.exits(1, "check")
        .says("not known to apply with features `gpu`");
}

#[test]
fn paths_that_differ_only_in_case_are_reported() {
    let s = Sandbox::new(&[("Dir/a", "a\n")]);
    s.write("x", "x");
    s.copy_fix(1, "dir/b", "x", UNTESTED);

    s.ok("render").says("Dir and dir differ only in case");
}

#[test]
fn the_demo_runs_the_whole_job() {
    let s = Sandbox::empty();

    let demo = s.ok("demo d");

    assert_eq!(demo.each("proof"), "proven proven proven not-run");
    let bump = Run {
        json: demo.json["demo"]["steps"][1]["report"].clone(),
        ..demo
    };
    assert_eq!(bump.each("outcome"), "moved merged clean absorbed");
    assert_contains(&s.read("d/packages/README.md"), "0002-scale-grid-stride");
    s.ok("-C d check");
}
