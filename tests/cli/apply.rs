use crate::support::*;

fn one_fix() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", "b\n")]);
    s.diff_fix(1, "a", &lines(&[]), &lines(&[(5, "five")]), UNTESTED);
    s
}

#[test]
fn only_what_differs_is_written_and_a_dropped_fix_is_undone() {
    let s = one_fix();
    s.write("patches/new", "new\n");
    s.record(
        2,
        &format!("patch: [{{file: dir/new, copy: patches/new}}]\n{UNTESTED}"),
    );
    assert_eq!(s.ok("apply").list("written"), "a b dir/new");
    let modified = || {
        s.path(".fixstack/tree/b")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = modified();
    s.edit("a.o", "a build product");
    assert_eq!(s.ok("apply").list("written"), "");
    s.sh("rm fixes/*");
    let run = s.ok("apply");
    assert_eq!(
        (run.list("written"), run.list("removed")),
        ("a".into(), "dir/new".into())
    );
    assert_eq!((s.tree("a"), modified()), (lines(&[]), before));
    assert_eq!(s.sh("ls -A .fixstack/tree | xargs"), "a a.o b");
}

#[test]
fn a_hand_edit_is_refused_even_with_its_size_and_time_kept() {
    let s = one_fix();
    s.sh("sleep 0.1; fixstack apply; fixstack apply; test -f .fixstack/state/memo");
    s.sh("cd .fixstack/tree; touch -r b ../time; echo x > b; touch -r ../time b");
    s.exits(1, "apply").says("1 hand edit: b");
    s.ok("apply --force").says("kept in");
    assert_eq!(
        (s.tree("b"), s.read(".fixstack/rescued/1/b")),
        ("b\n".into(), "x\n".into())
    );
}

#[test]
fn an_edited_patch_is_noticed_after_a_run_with_nothing_to_do() {
    let s = one_fix();
    s.sh("sleep 0.1; fixstack apply; fixstack apply");
    s.replace("patches/1.patch", "five", "FIVE");
    assert_eq!(s.ok("apply").list("written"), "a");
}

#[test]
fn a_folder_of_someone_else_is_refused() {
    let s = one_fix();
    s.write("out/mine", "mine");
    s.exits(1, "apply --out out").says("did not fill it");
    assert_eq!(s.snapshot("out").len(), 1);
}

#[test]
fn nothing_is_written_through_a_link_in_the_tree() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.sh("fixstack apply; mkdir ../outside; ln -s ../../../outside .fixstack/tree/dir; echo x > x");
    s.record(1, &format!("patch: [{{file: dir/x, copy: x}}]\n{UNTESTED}"));
    s.exits(1, "apply --force").says("symbolic link");
    assert!(s.snapshot("../outside").is_empty());
}

#[test]
fn a_failing_edit_names_its_place_and_the_matches() {
    let s = Sandbox::new(&[(
        "x.c",
        "int f(int) { return 1; }\nint f(char) { return 2; }\n",
    )]);
    s.record(3, &format!("patch:\n  - {{file: x.c, include: y.h}}\n  - {{file: x.c, delete-function: f}}\n{UNTESTED}"));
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
    s.sh("fixstack render; rm -rf ../up; fixstack check; fixstack mark 1 local --reason ours; fixstack check");
    for (file, old, new, cause) in [
        (
            "LOCAL_FIXES.md",
            "Because",
            "Since",
            "LOCAL_FIXES.md is not what",
        ),
        ("patches/1.patch", "five", "5ive", "digest differs"),
        ("fixes/0001-f.yaml", "Fix 1", "Other", "digest differs"),
        ("fixstack.yaml", "rev: \"", "rev: \"v", "pin has moved"),
    ] {
        s.replace(file, old, new);
        s.exits(1, "check").says(cause);
        s.replace(file, new, old);
    }
    s.exits(3, "apply").says("no git repository at that path");
}

#[test]
fn locked_forbids_a_new_lock() {
    let s = one_fix();
    s.exits(1, "apply --locked").says("--locked");
    assert!(!s.path("fixstack.lock").exists());
}

#[test]
fn numbers_show_rightly_where_they_skip() {
    let s = Sandbox::new(&[("a", "a\n")]);
    for id in [2, 3, 7, 12] {
        s.record(id, &format!("patch: []\n{UNTESTED}"));
    }
    s.replace(
        "fixes/0003-f.yaml",
        "title: Fix 3\nrationale: Because.",
        "title: 'a | <b> *c*'\nrationale: \"<script>\\n\\n1. inner\"",
    );
    s.ok("render");
    let page = s.read("LOCAL_FIXES.md");
    let (mut shown, mut lists) = (Vec::new(), Vec::new());
    for event in pulldown_cmark::Parser::new(&page) {
        use pulldown_cmark::{Event, Tag, TagEnd};
        match (event, &mut lists[..]) {
            (Event::Start(Tag::List(start)), _) => lists.push(start),
            (Event::End(TagEnd::List(_)), _) => drop(lists.pop()),
            (Event::Start(Tag::Item), [Some(next)]) => {
                shown.push(std::mem::replace(next, *next + 1))
            }
            (Event::Html(html) | Event::InlineHtml(html), _) => {
                assert!(html.trim().starts_with("<!--"), "{html}")
            }
            _ => {}
        }
    }
    assert_eq!(shown, [2, 3, 7, 12]);
    assert!(
        page.contains(r"| 3 | a \| \<b> \*c\* | candidate |"),
        "{page}"
    );
}

#[test]
fn features_choose_fixes_and_check_covers_them_all() {
    let s = one_fix();
    s.diff_fix(
        2,
        "a",
        &lines(&[]),
        &lines(&[(20, "gpu")]),
        &format!("when: [gpu]\n{UNTESTED}"),
    );
    assert_eq!(s.ok("verify").each("id"), "1");
    assert_eq!(s.ok("apply --features gpu").each("id"), "1 2");
    assert_eq!(s.tree("a"), lines(&[(5, "five"), (20, "gpu")]));
    s.exits(2, "apply --features gpo")
        .says("did you mean `gpu`");
    s.commit("Touch 20", &[("a", &lines(&[(20, "up")]))]);
    assert_eq!(
        s.exits(1, "bump main --dry-run").each("outcome"),
        "clean conflict"
    );
    s.replace("patches/2.patch", "-20", "-twenty");
    s.ok("render").says("with features `gpu`");
    s.exits(1, "check")
        .says("not known to apply with features `gpu`");
}

#[test]
fn paths_that_differ_only_in_case_are_reported() {
    let s = Sandbox::new(&[("Dir/a", "a\n")]);
    s.write("x", "x");
    s.record(1, &format!("patch: [{{file: dir/b, copy: x}}]\n{UNTESTED}"));
    s.ok("render").says("Dir and dir differ only in case");
}

#[test]
fn the_demo_runs_the_whole_job() {
    let s = Sandbox::empty();
    let run = s.ok("demo d");
    assert_eq!(run.each("proof"), "proven proven proven not-run");
    let bump = Run {
        json: run.json["demo"]["steps"][1]["report"].clone(),
        ..run
    };
    assert_eq!(bump.each("outcome"), "moved merged clean absorbed");
    s.ok("-C d check");
    assert!(
        s.read("d/packages/README.md")
            .contains("0002-scale-grid-stride")
    );
}
