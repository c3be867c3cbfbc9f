//! What the bump's report says of rewritten patches, and how the HTML report shows prose.

use insta::assert_snapshot;

use crate::support::*;

const REPORT: &str = ".fixstack/bump-report.md";

/// The report's section on the patches, without its introduction.
#[track_caller]
fn patch_changes(report: &str) -> &str {
    let (_, rest) = report.split_once("the patch's own.\n").unwrap();
    rest.split_once("\n</details>\n\n## Build")
        .unwrap()
        .0
        .trim()
}

#[test]
fn a_rewritten_patch_is_compared_without_line_numbers_and_a_moved_one_is_not() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    let both = lines(&[(5, "ours"), (25, "ours too")]);
    s.diff_fix(1, "a", &lines(&[]), &both, UNTESTED);
    s.line_fix(2, "b", 20, "ours", UNTESTED);
    s.ok("apply");
    let new_a = format!("new\n{}", lines(&[(7, "theirs")]));
    let new_b = format!("new\n{}", lines(&[]));
    s.commit("Move on", &[("a", &new_a), ("b", &new_b)]);

    let dry = s.ok("bump main --dry-run --report ../dry.md");
    let real = s.ok("bump main");

    assert_snapshot!(patch_changes(&s.read(REPORT)), @"
    ### Fix 1: Fix 1

    ```diff
    @@ a
     -5
     +ours
      6
    - 7
    + theirs
      8
     @@
      22
    ```
    ");
    assert_eq!(
        patch_changes(&s.read("../dry.md")),
        patch_changes(&s.read(REPORT))
    );
    let changes = &real.json["bump"]["patch_changes"];
    assert_eq!(changes, &dry.json["bump"]["patch_changes"]);
    assert_eq!(changes[0]["fix"], 1);
}

#[test]
fn a_resolution_shows_after_continue_and_cannot_close_its_fence() {
    let s = Sandbox::new(&[("a", "1\n2\n3\n")]);
    s.diff_fix(1, "a", "1\n2\n3\n", "1\nours\n3\n", UNTESTED);
    s.ok("apply");
    s.commit("Clash", &[("a", "1\ntheirs\n3\n")]);
    s.exits(1, "bump main");
    assert_lacks(&s.read(REPORT), "How the patches changed");

    s.edit("a", "1\n````\n<b>\rboth\n3\n");
    s.ok("bump --continue");

    assert_snapshot!(patch_changes(&s.read(REPORT)), @"
    ### Fix 1: Fix 1

    `````diff
    @@ a
      ## a ##
     @@
      1
    --2
    -+ours
    +-theirs
    ++````
    ++<b>�both
      3
    `````
    ");
}

#[test]
fn a_renamed_file_shows_as_one_line() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 15, "ours", UNTESTED);
    s.ok("apply");
    s.sh("git -C ../up mv a z");
    s.commit("Rename", &[]);

    let run = s.ok("bump main");

    assert_eq!(
        run.json["bump"]["patch_changes"][0]["range_diff"],
        "@@ z\n- ## a ##\n+ ## z ##\n @@\n  12\n  13\n"
    );
}

#[test]
fn a_layers_new_resolution_is_compared_with_its_former_change() {
    let s = Sandbox::new(&[("a", "1\n")]);
    s.sh("git -C ../up checkout -qb fork");
    let head = s.commit("Fork", &[("a", "fork\n"), ("b", "b\n")]);
    s.sh("git -C ../up checkout -q main");
    let layer = format!("layers: [{{name: fork, git: ../up, rev: '{head}'}}]\n");
    s.append("fixstack.yaml", &layer);
    s.ok("apply");
    s.commit("Clash", &[("a", "theirs\n")]);
    s.exits(1, "bump main");

    s.edit("a", "both\n");
    s.ok("bump --continue");

    assert_snapshot!(patch_changes(&s.read(REPORT)), @"
    ### Layer fork: its resolutions

    ```diff
    @@ a
      ## a ##
     @@
    --1
    -+fork
    +-theirs
    ++both
    ```
    ");
}

/// The HTML report of a fix with this prose, from the fix's heading on.
fn article(prose: &str) -> String {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "ours", UNTESTED);
    s.replace(
        "fixes/0001-f.yaml",
        "title: Fix 1\nrationale: Because.",
        prose,
    );
    s.ok("report --html ../r.html");

    let page = s.read("../r.html");
    let (_, rest) = page.split_once("<h3>").unwrap();
    rest.split_once("<details").unwrap().0.to_owned()
}

#[test]
fn the_html_report_renders_the_markdown_of_all_prose() {
    let article = article(
        r#"title: Guard `f<T>`
rationale: |
  It **leaks**, see [the thread](https://example.org/?a=1&b=2).

  - one
  - two

  ```c
  if (a < b) {}
  ```
rejected: [{option: "A `lock`", why: "*slow*"}]
revisit: When `g` goes.
links: [https://example.org/1, "[two](https://example.org/2)"]"#,
    );

    for part in [
        "Guard <code>f&lt;T&gt;</code>",
        "It <strong>leaks</strong>",
        r#"<a href="https://example.org/?a=1&amp;b=2">the thread</a>"#,
        "<ul>\n<li>one</li>\n<li>two</li>\n</ul>",
        "if (a &lt; b) {}\n</code></pre>",
        "A <code>lock</code> — <em>slow</em>",
        "When <code>g</code> goes.",
        r#"example.org&#x2f;1</a>, <a href="https://example.org/2">two</a>"#,
    ] {
        assert_contains(&article, part);
    }
}

#[test]
fn the_html_report_keeps_a_reason_as_text() {
    let s = Sandbox::new(&[("a", "1\n")]);
    let reasons = "untested: a*b*c\nupstream: {status: local, reason: '__init__ of `v<T>`'}";
    s.record(1, &format!("patch: []\n{reasons}"));

    s.ok("report --html ../r.html");

    let page = s.read("../r.html");
    assert_contains(&page, "Untested:</span> a*b*c</div>");
    assert_contains(
        &page,
        "Kept local: __init__ of <code>v&lt;T&gt;</code>.</div>",
    );
}

#[test]
fn no_prose_brings_a_tag_a_script_or_a_load_into_the_html_report() {
    let text = r#"<script>x</script>

<img src=x onerror=x> <b>b</b> [a](javascript:x) ![p](https://example.org/p.png)

[q](https://example.org/"onclick="x)"#;
    let title = serde_json::to_string(&format!("On {text}")).unwrap();
    let text = serde_json::to_string(text).unwrap();
    let article = article(&format!(
        "title: {title}\nrationale: {text}\nrevisit: {text}\nlinks: [{text}, 'javascript:x']
rejected: [{{option: {text}, why: {text}}}]"
    ));

    assert_eq!(article.matches("&lt;script&gt;x").count(), 6);
    assert_contains(&article, r#"<a href="https://example.org/p.png">p</a>"#);
    assert_contains(&article, r#"/%22onclick=%22x">q</a>"#);
    for part in ["<script", "<img", "<b>", "href=\"javascript"] {
        assert_lacks(&article, part);
    }
}
