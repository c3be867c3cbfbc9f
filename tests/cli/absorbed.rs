//! What it takes for a fix to be `absorbed`, by content and by history.

use crate::support::*;

const PULL: &str = "https://github.com/acme/lib/pull/12";

fn with_status(status: &str, url: &str) -> String {
    format!("untested: x\nupstream: {{status: {status}, reason: x, url: '{url}'}}\n")
}

/// A fix of line 5 of `a`, submitted at this URL.
fn submitted(url: &str) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("README", "x\n")]);
    s.line_fix(1, "a", 5, "mine", &with_status("submitted", url));
    s
}

/// Upstream changes the fix's line in a way of its own.
fn merge_reworked(s: &Sandbox, message: &str) -> String {
    s.commit(message, &[("a", &lines(&[(5, "reworked")]))])
}

#[track_caller]
fn assert_kept(s: &Sandbox, outcome: &str, reason: &str) {
    let bump = s.run("bump main --dry-run");
    assert_eq!(bump.each("outcome"), outcome);
    bump.says("is not absorbed")
        .says(reason)
        .says("fixstack retire 1");
}

#[test]
fn a_pull_request_that_changed_in_review_absorbs_its_fix() {
    let s = submitted(&format!("{PULL}/files#diff-1"));
    let commit = merge_reworked(&s, "Fix (#12) (#15)");

    let bump = s.ok("bump main");

    let evidence = format!(
        "pull request #12 was merged as {}, in another form",
        &commit[..8]
    );
    assert_eq!(bump.each("reason"), evidence);
    assert_eq!(bump.stderr, "");
    assert_contains(&s.read("fixes/0001-f.yaml"), "status: merged");
}

#[test]
fn gitlabs_merge_commit_and_a_commits_url_count_too() {
    let s = submitted("https://gitlab.com/acme/lib/-/merge_requests/12");
    merge_reworked(&s, "Merge branch\n\nSee merge request acme/lib!12");
    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");

    let s = submitted(PULL);
    let commit = merge_reworked(&s, "Fix");
    s.replace("fixes/0001-f.yaml", "pull/12", &format!("commit/{commit}"));
    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn a_commit_that_leaves_the_fixs_files_or_lines_alone_is_not_the_fix() {
    let s = submitted(PULL);
    s.commit("Mend a typo (#12)", &[("README", "y\n")]);
    assert_kept(&s, "clean", "changes none of the fix's files");

    let s = submitted(PULL);
    s.commit("Other (#12)", &[("a", &lines(&[(25, "other")]))]);
    assert_kept(&s, "clean", "changes none of the fix's lines");
}

#[test]
fn the_number_must_be_that_of_the_same_repository() {
    let s = submitted("https://github.com/someone/fork/pull/12");
    s.sh("git -C ../up remote add origin git@github.com:Acme/lib.git");
    merge_reworked(&s, "Fix (#12)");
    assert_kept(
        &s,
        "conflict",
        "the fix's `url` is in github.com/someone/fork",
    );

    s.replace("fixes/0001-f.yaml", "someone/fork", "acme/lib");
    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

#[test]
fn a_fix_lands_whatever_its_status() {
    for status in ["rejected", "local", "candidate"] {
        let s = submitted(PULL);
        s.replace("fixes/0001-f.yaml", "submitted", status);
        merge_reworked(&s, "Fix (#12)");

        assert_eq!(s.ok("bump main").each("outcome"), "absorbed", "{status}");
    }
}

#[test]
fn a_revert_is_told_by_content_whatever_it_is_called() {
    let s = submitted(PULL);
    merge_reworked(&s, "Fix (#12)");
    s.commit("Tidy up", &[("a", &lines(&[(25, "other")]))]);
    assert_kept(&s, "clean", "the new pin no longer has that change");

    // This says that it reverts, and brings the change back.
    merge_reworked(&s, "Revert \"Fix (#12)\" (#13)");
    assert_eq!(s.ok("bump main --dry-run").each("outcome"), "absorbed");

    s.commit("Rewrite", &[("a", &lines(&[(5, "quite different")]))]);
    assert_eq!(s.ok("bump main --dry-run").each("outcome"), "absorbed");
}

#[test]
fn a_merged_pull_request_is_followed_through_a_rename() {
    let s = submitted(PULL);
    merge_reworked(&s, "Fix (#12)");
    s.sh("git -C ../up mv a b");
    s.commit("Rename", &[]);

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}

/// A submitted fix of line 5 in both `a` and `b`.
fn in_two_files() -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b", &lines(&[]))]);
    let fixed = lines(&[(5, "mine")]);
    s.files_fix(
        1,
        &[("a", &fixed), ("b", &fixed)],
        &with_status("submitted", PULL),
    );
    s
}

#[test]
fn what_upstream_did_not_take_stays_if_it_merges() {
    let s = in_two_files();
    s.commit("Fix a (#12)", &[("a", &lines(&[(5, "mine")]))]);

    let bump = s.ok("bump main");

    bump.says("upstream did not take its change at b:5");
    assert_eq!(s.tree("b"), lines(&[(5, "mine")]));
}

#[test]
fn what_upstream_did_not_take_stays_if_the_rest_was_reworked() {
    let s = in_two_files();
    merge_reworked(&s, "Fix a (#12)");

    let bump = s.ok("bump main");

    assert_eq!(bump.each("outcome"), "merged");
    bump.says("upstream did not take its change at b:5");
    assert_eq!(s.tree("a"), lines(&[(5, "reworked")]));
    assert_eq!(s.tree("b"), lines(&[(5, "mine")]));
}

#[test]
fn a_fix_of_which_only_comments_remain_says_so() {
    let s = Sandbox::new(&[("a.c", &lines(&[]))]);
    let fixed = lines(&[(1, "// Patched.\n1"), (20, "fixed")]);
    s.diff_fix(1, "a.c", &lines(&[]), &fixed, UNTESTED);
    s.commit("Fix", &[("a.c", &lines(&[(20, "fixed")]))]);

    let bump = s.ok("bump main");

    assert_eq!(bump.each("outcome"), "merged");
    assert_eq!(
        bump.each("reason"),
        "only comments remain: `fixstack retire 1` drops them"
    );
    assert_eq!(s.tree("a.c"), fixed);
}

const BUG: &str = "n / 8";
const FIXED: &str = "(n + 7) / 8";

fn function(heading: &str, value: &str) -> String {
    format!(
        "int {heading} {{\n  int a = 1;\n  int b = 2;\n  int c = 3;\n  int t = {value};\n  \
         use(a);\n  use(b);\n  use(c);\n  return t;\n}}\n"
    )
}

/// A bump of the fix of `tiles`, as a diff and as an anchored edit, to this version of its file.
fn bumps_to(upstream: &str) -> [Run; 2] {
    let old = function("tiles(int n)", BUG);
    let s = Sandbox::new(&[("a.c", &old)]);
    s.commit("Change", &[("a.c", upstream)]);

    s.diff_fix(1, "a.c", &old, &function("tiles(int n)", FIXED), UNTESTED);
    let of_diff = s.run("bump main --dry-run");
    let edit = format!("{{file: a.c, replace: '{BUG}', with: '{FIXED}'}}");
    s.record(1, &format!("patch: [{edit}]\n{UNTESTED}"));
    [of_diff, s.run("bump main --dry-run")]
}

#[test]
fn a_look_alike_with_the_fixs_form_does_not_absorb_it() {
    let own = function("tiles(int n)", "n / TILE");
    for heading in ["tiles_ceil(int n)", "tiles(long n)"] {
        let twin = function(heading, FIXED);

        for upstream in [format!("{own}\n{twin}"), format!("{twin}\n{own}")] {
            for bump in bumps_to(&upstream) {
                assert_eq!(bump.each("outcome"), "conflict", "{upstream}");
            }
        }
    }
}

#[test]
fn a_fix_that_lands_in_a_look_alike_is_for_review() {
    let own = function("tiles(int n)", "n / TILE");
    let twin = function("rows(int n)", BUG);

    let [_, of_edit] = bumps_to(&format!("{twin}\n{own}"));

    assert_eq!(of_edit.each("outcome"), "review");
    of_edit.says("written for `tiles` in a.c, and now changes `rows` instead");
}

#[test]
fn a_function_that_is_renamed_or_gives_its_code_away_is_still_the_fixs_place() {
    for bump in bumps_to(&function("count_tiles(long n)", FIXED)) {
        assert_eq!(bump.each("outcome"), "absorbed");
    }

    let caller = "int tiles(int n) {\n  return helper(n);\n}\n";
    // The diff's header names `tiles`, so the diff is rewritten.
    let bumps = bumps_to(&(function("helper(int n)", BUG) + caller));
    assert_eq!(bumps.map(|bump| bump.each("outcome")), ["merged", "clean"]);
    for bump in bumps_to(&(function("helper(int n)", FIXED) + caller)) {
        assert_eq!(bump.each("outcome"), "absorbed");
    }

    // This one has been rewritten, and does not call the look-alike.
    let rewritten = "int tiles(int n) {\n  return n / TILE;\n}\n";
    for bump in bumps_to(&(function("rows(int n)", BUG) + rewritten)) {
        assert_eq!(bump.each("outcome"), "review");
    }
}

const UNGUARDED: &str = "int f(int *p) {\n  use(p);\n  return *p;\n}\n";
const GUARD: &str = "  if (!p) return 0;\n";

fn with_guard(guard: &str) -> String {
    UNGUARDED.replace("  return", &format!("{guard}  return"))
}

/// A submitted fix that adds these lines to `f`.
fn submitted_guard(guard: &str) -> Sandbox {
    let s = Sandbox::new(&[("a.c", UNGUARDED)]);
    let rest = with_status("submitted", PULL);
    s.diff_fix(1, "a.c", UNGUARDED, &with_guard(guard), &rest);
    s
}

#[test]
fn a_change_that_upstream_has_switched_off_is_not_there() {
    for disabled in [format!("  //{GUARD}"), format!("#if 0\n{GUARD}#endif\n")] {
        let s = submitted_guard(GUARD);
        s.commit("Guard (#12)", &[("a.c", &with_guard(GUARD))]);
        s.commit("Disable", &[("a.c", &with_guard(&disabled))]);

        assert_kept(&s, "conflict", "the new pin no longer has that change");
    }

    let dead = format!("#if 0\n{}#endif\n", function("tiles(int n)", FIXED));
    for bump in bumps_to(&(dead + "int tiles(int m) {\n  return fast(m);\n}\n")) {
        assert_eq!(bump.each("outcome"), "conflict");
    }
}

#[test]
fn a_later_edit_of_the_merged_lines_is_upstreams_affair_and_is_in_the_report() {
    let s = submitted_guard(GUARD);
    s.commit("Guard (#12)", &[("a.c", &with_guard(GUARD))]);
    s.commit(
        "Narrow the guard",
        &[("a.c", &with_guard("  if (on && !p) return 0;\n"))],
    );

    let bump = s.ok("bump main");

    assert_eq!(bump.each("outcome"), "absorbed");
    assert_eq!(bump.stderr, "");
    assert_contains(&s.read(".fixstack/bump-report.md"), "Narrow the guard");
}

#[test]
fn a_hunk_of_which_upstream_took_some_lines_stays() {
    let s = submitted_guard(&format!("{GUARD}  check(p);\n"));
    s.commit("Guard (#12)", &[("a.c", &with_guard(GUARD))]);
    assert_kept(&s, "conflict", "did not take its change at a.c:3");

    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let fixed = lines(&[(5, "five"), (6, "six")]);
    s.diff_fix(1, "a", &lines(&[]), &fixed, &with_status("submitted", PULL));
    s.commit("Fix (#12)", &[("a", &lines(&[(5, "five")]))]);
    assert_kept(&s, "conflict", "did not take its change at a:5");
}

#[test]
fn a_pull_request_that_came_down_to_a_comment_or_a_test_is_not_the_fix() {
    let s = submitted_guard(GUARD);
    s.commit("Explain (#12)", &[("a.c", &with_guard("  // Not null.\n"))]);
    assert_kept(&s, "conflict", "changes none of the fix's lines");

    let s = Sandbox::new(&[("a", &lines(&[])), ("test", "first\n")]);
    let files = [("a", &lines(&[(5, "mine")])[..]), ("test", "first\nnew\n")];
    s.files_fix(1, &files, &with_status("submitted", PULL));
    s.commit("Test (#12)", &[("test", "first\nnew, expected to fail\n")]);
    assert_kept(&s, "merged", "did not take its change at a:5");
}

#[test]
fn a_revert_in_a_file_that_the_fix_lacks_counts() {
    let s = submitted(PULL);
    s.commit("Add a helper", &[("helper", "old\n")]);
    let reworked = lines(&[(5, "call the helper")]);
    s.commit("Fix (#12)", &[("a", &reworked), ("helper", "mended\n")]);
    s.commit("Tidy up", &[("helper", "old\n")]);

    assert_kept(&s, "conflict", "no longer has that change");
}

#[test]
fn a_number_that_is_ambiguous_needs_the_fixs_own_lines() {
    let with_origin = || {
        let s = submitted(PULL);
        s.sh("git -C ../up remote add origin https://github.com/acme/lib");
        s.commit("Other (#12)", &[("a", &lines(&[(25, "other")]))]);
        s
    };

    let s = with_origin();
    s.sh("git -C ../up remote add parent https://github.com/parent/lib");
    assert_kept(&s, "clean", "changes none of the fix's lines");

    let s = with_origin();
    s.line_fix(2, "a", 25, "other", &with_status("submitted", PULL));
    assert_eq!(s.ok("bump main").each("outcome"), "clean absorbed");
}

#[test]
fn a_commits_url_is_read_from_any_forge() {
    let s = submitted(PULL);
    let commit = merge_reworked(&s, "Fix");

    for page in [
        "lib.git/commit/?id=",
        "?p=lib.git;a=commitdiff;h=",
        "lib/+/",
    ] {
        let url = format!("https://example.org/{page}{commit}");
        s.line_fix(1, "a", 5, "mine", &with_status("backport", &url));

        assert_eq!(s.ok("bump main --dry-run").each("outcome"), "absorbed");
    }
}

#[test]
fn a_function_that_is_unfixed_in_another_branch_or_file_is_not_absorbed() {
    let fixed = function("tiles(int n)", FIXED);
    let other = function("tiles(int n)", "n / TILE");
    let [of_diff, _] = bumps_to(&format!("#ifdef A\n{fixed}#else\n{other}#endif\n"));
    assert_eq!(of_diff.each("outcome"), "conflict");
    of_diff.says("one of its definitions of `tiles` has not");

    let old = function("tiles(int n)", BUG);
    let s = Sandbox::new(&[("a.c", &old)]);
    s.diff_fix(1, "a.c", &old, &fixed, UNTESTED);
    let twin = function("blocks(int n)", FIXED);
    s.commit("Move", &[("a.c", &twin), ("tiles.c", &old)]);
    s.exits(1, "bump main").says("`tiles` in tiles.c has not");

    let s = Sandbox::new(&[("a.c", &with_guard(GUARD))]);
    s.diff_fix(1, "a.c", &with_guard(GUARD), UNGUARDED, UNTESTED);
    let callee = format!("int use(int *p) {{\n{GUARD}}}\n");
    s.commit("Move", &[("a.c", UNGUARDED), ("use.c", &callee)]);
    s.exits(1, "bump main").says("`use` in use.c has not");
}

#[test]
fn a_function_that_both_sides_add_is_for_review_whatever_its_parameters() {
    for (file, ours, theirs) in [
        ("a.py", "def n(x):\n  pass\n", "def n(x, y=0):\n  pass\n"),
        (
            "a.c",
            "int n(int x) { return 1; }\n",
            "int n(int y) { return 1; }\n",
        ),
    ] {
        let old = lines(&[]);
        let s = Sandbox::new(&[(file, &old)]);
        s.diff_fix(1, file, &old, &format!("{ours}{old}"), UNTESTED);
        s.commit("Add", &[(file, &format!("{old}{theirs}"))]);

        s.exits(1, "bump main").says("upstream has added `n` too");
    }
}

#[test]
fn what_only_looks_like_a_comment_is_code() {
    for (file, old, new) in [
        ("a.go", "//go:build linux\n", "//go:build linux && !arm\n"),
        (
            "a.py",
            "K = \"\"\"\n# a\n\"\"\"\n",
            "K = \"\"\"\n# b\n\"\"\"\n",
        ),
    ] {
        let text = |head: &str, line: &str| head.to_owned() + &lines(&[(20, line)]);
        let s = Sandbox::new(&[(file, &text(old, "bug"))]);
        s.diff_fix(1, file, &text(old, "bug"), &text(new, "fixed"), UNTESTED);
        s.commit("Fix", &[(file, &text(old, "fixed"))]);

        assert_contains(&s.ok("bump main").each("reason"), "the pin has part of it");
    }
}

#[test]
fn a_fix_that_the_user_gives_up_is_not_recorded_as_absorbed() {
    let s = submitted(PULL);
    s.sh("git -C ../up rm -q a");
    s.commit("Delete", &[]);
    s.exits(1, "bump main");

    s.ok("bump --continue --accept 1");

    assert_contains(&s.read("fixes/0001-f.yaml"), "Given up at ");
}

#[test]
fn a_fix_that_itself_moves_a_function_is_absorbed() {
    let moved = function("tiles(int n)", BUG);
    let s = Sandbox::new(&[("a.c", &(lines(&[]) + &moved))]);
    s.files_fix(1, &[("a.c", &lines(&[])), ("b.c", &moved)], UNTESTED);
    s.commit("Move", &[("a.c", &lines(&[(5, "other")])), ("b.c", &moved)]);

    assert_eq!(s.ok("bump main").each("outcome"), "absorbed");
}
