use proptest::prelude::*;

use super::hunks::Trail;
use super::later_commit::LaterCommit;
use crate::syntax::analysis::Analyses;
use crate::tree::Tree;
use crate::tree::testing::{seeded, tree_of};

const GUARD: &str = "  if (n < 0)\n    return -1;\n";
const OTHER: &str = "int g(int m) {\n  begin(m);\n  return end(m);\n}\n";

fn function(middle: &str) -> String {
    format!("int f(int n) {{\n  open_it(n);\n{middle}  total += use(p, n);\n  return total;\n}}\n")
}

/// Whether the change from the first tree to the second is undone by the rest.
fn is_undone_in(trees: &[Tree]) -> bool {
    let analyses = Analyses::default();
    let mut trail = Trail::of(&trees[0].diff(&trees[1]), &analyses).unwrap();
    for pair in trees[1..].windows(2) {
        let commit = LaterCommit::new(pair[0].diff(&pair[1]));
        trail.follow(&commit).unwrap();
    }
    trail.undone_at().is_some()
}

fn is_undone<T: AsRef<str>>(versions: &[T]) -> bool {
    let trees = versions.iter().map(|it| tree_of(&[("a.c", it.as_ref())]));
    is_undone_in(&trees.collect::<Vec<_>>())
}

fn is_undone_within(middles: &[&str]) -> bool {
    is_undone(&middles.iter().map(|it| function(it)).collect::<Vec<_>>())
}

#[test]
fn only_the_old_code_coming_back_undoes_a_change() {
    let [bug, fixed] = ["  t = n / 8;\n", "  t = (n + 7) / 8;\n"];

    assert!(is_undone_within(&[
        bug,
        fixed,
        "  t = n/8; // back\n  log();\n"
    ]));
    assert!(is_undone_within(&[bug, fixed, "  t = tiles(n);\n", bug]));
    assert!(!is_undone_within(&[bug, fixed, "  t = tiles(n);\n"]));
    assert!(!is_undone_within(&[bug, fixed, bug, fixed]));
}

#[test]
fn an_addition_is_undone_if_it_goes_and_its_neighbours_stay() {
    assert!(is_undone_within(&["", GUARD, ""]));
    assert!(is_undone_within(&[
        "",
        GUARD,
        "  if (n <= 0) return -1;\n",
        ""
    ]));
    assert!(!is_undone_within(&["", GUARD, "  n = clamp_to_range;\n"]));

    let renamed = function("")
        .replace("open_it", "start")
        .replace("use", "eat");
    assert!(is_undone(&[function(""), function(GUARD), renamed]));
    assert!(!is_undone(&[
        function("") + OTHER,
        function(GUARD) + OTHER,
        OTHER.to_owned()
    ]));
}

#[test]
fn an_addition_that_is_hoisted_is_not_undone() {
    let hoisted = function("").replace("  open_it", "  int m = abs(n);\n  open_it");

    assert!(!is_undone(&[
        function(""),
        function("  m = abs(n);\n"),
        hoisted
    ]));
}

#[test]
fn a_change_of_order_is_undone_whichever_block_a_diff_moves() {
    let [late, early] = ["  one();\n  two();\n", "  two();\n  one();\n"];

    assert!(is_undone_within(&[late, early, late]));
}

#[test]
fn code_is_followed_into_another_file() {
    let in_one = |middle: &str| tree_of(&[("a.c", &(function(middle) + OTHER))]);
    let in_two = |middle: &str| tree_of(&[("a.c", OTHER), ("b.c", &function(middle))]);

    for (before, after) in [("", GUARD), ("  free(p);\n", "")] {
        let [base, fixed] = [in_one(before), in_one(after)];
        let with = |later: &[Tree]| is_undone_in(&[&[base.clone(), fixed.clone()], later].concat());

        assert!(!with(&[in_two(after)]), "{before}");
        assert!(with(&[in_two(after), in_two(before)]), "{before}");
        assert!(with(&[in_two(before)]), "{before}");
    }
}

#[test]
fn a_helper_or_a_variable_that_is_no_longer_needed_undoes_nothing() {
    let base = function("  old_way();\n");
    let fixed = function("  g(k);\n").replace("  open_it", "  int k = 2;\n  open_it");
    let rewritten = function("  quite = other\n");

    assert!(!is_undone(&[&base, &(fixed.clone() + OTHER), &fixed]));
    assert!(!is_undone(&[&base, &fixed, &rewritten]));
    assert!(!is_undone(&[&base, &fixed, &function("  g(2);\n")]));
    assert!(is_undone(&[&base, &(base.clone() + OTHER), &base]));
}

#[test]
fn one_old_line_in_a_large_change_counts_only_in_a_commit_that_is_about_it() {
    let text = |first: &str, call: &str, tail: &str| {
        let line = |at: usize| {
            format!(
                "{}(a{at});\nx{at};\ny{tail};\nz{at};\n",
                if at == 0 { first } else { call }
            )
        };
        (0..20).map(line).collect::<String>()
    };
    let [base, fixed] = [text("old", "old", ""), text("new", "new", "")];

    assert!(is_undone(&[&base, &fixed, &text("old", "new", "")]));
    assert!(!is_undone(&[&base, &fixed, &text("old", "new", "2")]));
}

#[test]
fn a_revert_is_known_after_a_rename_and_in_half_of_a_hunk() {
    let versions = ["get(n)", "get(n + 1)", "get(size + 1)", "get(size)"];
    assert!(is_undone(
        &versions.map(|it| function(&format!("  p = {it};\n")))
    ));

    let versions = ["int i = get(n)", "int i = get(n + 1)", "long i = get(n)"];
    assert!(is_undone(
        &versions.map(|it| function(&format!("  {it};\n")))
    ));

    let [old, new] = ["  a(1);\n  b(1);\n", "  a(2);\n  b(2);\n"];
    assert!(is_undone_within(&[old, new, "  a(2);\n  b(1);\n"]));
}

#[test]
fn an_addition_is_undone_by_the_old_function_after_a_rewrite() {
    let rewritten = "int f(int n) {\n  return safely[n];\n}\n".to_owned();

    assert!(is_undone(&[
        function(""),
        function(GUARD),
        rewritten,
        function("")
    ]));
}

#[test]
fn a_look_alike_with_the_old_code_undoes_nothing() {
    let with = |call: &str| function(&format!("  p = {call};\n")) + OTHER;
    let copy = function("  p = get(n);\n").replace("int f", "int h");

    assert!(!is_undone(&[
        with("get(n)"),
        with("get(n + 1)"),
        with("get(n + 2)") + &copy
    ]));
}

#[test]
fn a_decorator_and_an_indentation_are_code_in_python() {
    let text = |decorator: &str, indentation: &str, argument: &str| {
        let text = format!(
            "{decorator}def f():\n  with lock:\n    a()\n  {indentation}b()\n  c()\n  d({argument})\n"
        );
        tree_of(&[("m.py", &text)])
    };
    let base = text("", "", "");

    assert!(is_undone_in(&[
        base.clone(),
        text("@admin\n", "", "1"),
        text("", "", "1")
    ]));
    assert!(is_undone_in(&[
        base,
        text("", "  ", "1"),
        text("", "", "1")
    ]));
}

#[test]
fn a_binary_file_is_undone_by_its_old_bytes() {
    assert!(is_undone(&["\0a\nb", "\0a\nc", "\0a\nb"]));
    assert!(!is_undone(&["\0a\nb", "\0a\nc", "\0a\nd"]));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_history_can_be_followed_and_no_commit_undoes_nothing(
        versions in prop::collection::vec("(a\\(b\\);\n|c = 1;\n|d\n|\\}\n|\n|// e\n|\\x00){0,9}", 2..6),
    ) {
        is_undone(&versions);
        prop_assert!(!is_undone(&[&versions[0], &versions[1], &versions[1]]));
    }
}
