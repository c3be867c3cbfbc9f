//! Where a stored patch goes in a file that has shifted, and what is said when that is unclear.

use crate::support::*;

/// A function whose body is that of every other, but for the step in its middle.
fn function(name: &str, step: &str) -> String {
    format!(
        "int {name}(void)\n{{\n\tinit();\n\tprep();\n\tlock();\n\t{step}();\n\tunlock();\n\
         \tnote();\n\treturn 0;\n}}\n\n"
    )
}

fn setting(value: u32) -> String {
    format!("/* a */\n/* b */\n/* c */\n#define N {value}\n/* d */\n/* e */\n/* f */\n")
}

/// A project whose one fix was made from `old` to `new`, on a pin that has `pinned`.
fn with_stored_patch(old: &str, new: &str, pinned: &str) -> Sandbox {
    let s = Sandbox::new(&[("x.c", pinned)]);
    s.diff_fix(1, "x.c", old, new, UNTESTED);
    s
}

/// The same, with hunk headers that name no function.
fn with_unnamed_hunks(old: &str, new: &str, pinned: &str) -> Sandbox {
    let s = with_stored_patch(old, new, pinned);
    s.replace("patches/1.patch", " @@ int writer(void)", " @@");
    s
}

#[test]
fn a_look_alike_on_the_stated_line_is_refused_until_the_lines_are_corrected() {
    let reader = function("reader", "step");
    let old = setting(1) + &reader + &function("writer", "step");
    let new = setting(2) + &reader + &function("writer", "safe_step");
    let added = function("added", "step");
    let s = with_unnamed_hunks(&old, &new, &(added.clone() + &old));

    s.exits(1, "apply")
        .says("hunk 2 fits x.c in several places")
        .says("found at x.c:21, x.c:32")
        .says("its stated line does not count, since hunk 1 has moved down 11 lines");

    s.replace("patches/1.patch", "@@ -1,7 +1,7 @@", "@@ -12,7 +12,7 @@");
    s.replace("patches/1.patch", "@@ -21,7 +21,7 @@", "@@ -32,7 +32,7 @@");
    s.ok("apply");
    assert_eq!(s.tree("x.c"), added + &new);
}

#[test]
fn a_bump_rewrites_a_patch_that_the_shift_has_made_ambiguous() {
    let reader = function("reader", "step");
    let old = setting(1) + &reader + &function("writer", "step");
    let new = setting(2) + &reader + &function("writer", "safe_step");
    let added = function("added", "step");
    let s = with_unnamed_hunks(&old, &new, &old);
    s.commit("Add a function", &[("x.c", &(added.clone() + &old))]);

    assert_eq!(s.ok("bump main").each("outcome"), "merged");

    s.sh("rm -r .fixstack; fixstack apply; fixstack check");
    assert_eq!(s.tree("x.c"), added + &new);
}

#[test]
fn a_bump_follows_code_that_moved_past_another_hunk() {
    let between = lines(&[]);
    let old = setting(1) + &between + &function("writer", "step");
    let new = setting(2) + &between + &function("writer", "safe_step");
    let s = with_stored_patch(&old, &new, &old);
    let moved = function("writer", "step") + &setting(1) + &between;
    s.commit("Move the function up", &[("x.c", &moved)]);

    assert_eq!(s.ok("bump main").each("outcome"), "moved");

    s.sh("rm -r .fixstack; fixstack apply; fixstack check");
    let expected = function("writer", "safe_step") + &setting(2) + &between;
    assert_eq!(s.tree("x.c"), expected);
}

#[test]
fn a_first_line_is_not_put_below_what_the_file_has_gained() {
    let old = lines(&[]);
    let s = with_stored_patch(
        &old,
        &format!("#!/bin/sh\n{old}"),
        &format!("# Licence\n{old}"),
    );

    s.exits(1, "apply")
        .says("hunk 1 was made at the start of x.c, and does not fit there")
        .says("found at x.c:2");
}

/// A patch of `writer`, for a pin that has `pinned`.
fn for_writer(pinned: &str) -> Sandbox {
    let reader = function("reader", "step");
    let old = reader.clone() + &function("writer", "step");
    with_stored_patch(&old, &(reader + &function("writer", "safe_step")), pinned)
}

#[test]
fn a_hunk_goes_to_the_function_that_it_names_though_a_twin_is_at_its_line() {
    let above = function("added", "step") + &function("reader", "step");
    let s = for_writer(&(above.clone() + &function("writer", "step")));

    assert_eq!(s.ok("apply").each("outcome"), "moved");

    assert_eq!(s.tree("x.c"), above + &function("writer", "safe_step"));
}

#[test]
fn a_hunk_whose_function_has_changed_or_gone_does_not_take_a_twin() {
    let reader = function("reader", "step");
    for own in [function("writer", "other"), String::new()] {
        let s = for_writer(&(reader.clone() + &own));

        s.exits(1, "apply")
            .says("hunk 1 is for `int writer(void)`, and does not fit there in x.c")
            .says("found at x.c:3, in `int reader(void)`");

        s.sh("mv patches/1.patch ../; rm fixes/*");
        assert_eq!(s.exits(1, "pick ../1.patch").each("outcome"), "conflict");
        assert_contains(&s.tree("x.c"), &reader);
    }
}

#[test]
fn a_twin_that_has_the_change_does_not_absorb_the_fix() {
    let s = for_writer(&(function("reader", "safe_step") + &function("writer", "other")));

    assert_eq!(s.exits(1, "apply").each("outcome"), "conflict");
}

#[test]
fn a_bump_without_the_old_pin_does_not_take_a_twin() {
    let reader = function("reader", "step");
    let s = for_writer(&(reader.clone() + &function("writer", "step")));
    s.ok("apply");
    let rewritten = reader + &function("writer", "other");
    s.commit("Rewrite the writer", &[("x.c", &rewritten)]);

    let bump = s.exits(1, "bump main --without-old-pin");

    assert_eq!(bump.each("outcome"), "conflict");
    assert_eq!(s.tree("x.c"), rewritten);
}

#[test]
fn a_function_with_other_parameters_is_the_hunks_own_unless_it_is_an_overload() {
    let with_flag = |step| function("writer", step).replace("(void)", "(int flag)");
    let s = for_writer(&with_flag("step"));
    s.ok("apply");
    assert_eq!(s.tree("x.c"), with_flag("safe_step"));

    let s = for_writer(&(with_flag("step") + &function("writer", "other")));
    s.exits(1, "apply").says("in `int writer(int flag)`");
}

#[test]
fn a_method_stays_in_the_class_or_method_that_its_heading_names() {
    let class = |name: &str, method: &str, step: &str| {
        let body = ["a()", "b()", "c()", step, "d()", "e()", "f()"].join("\n        ");
        format!("class {name}:\n    def {method}(self):\n        {body}\n")
    };
    let twin = class("A", "rows", "step()");
    let [old, new] = ["step()", "safe()"].map(|step| twin.clone() + &class("B", "cols", step));

    for heading in ["class B:", "def cols(self):"] {
        let s = with_stored_patch(&old, &new, &(twin.clone() + &class("B", "cols", "other()")));
        s.replace("patches/1.patch", "@@ class B:", &format!("@@ {heading}"));

        s.exits(1, "apply")
            .says(&format!("hunk 1 is for `{heading}`"));
    }
}

/// The head of a function or a class in each style, and the line that ends it.
const HEADS: [(&str, &str); 14] = [
    ("void __launch_bounds__(256) NAME(int n) {", "}"),
    ("PyAPI_FUNC(int) NAME(int n) {", "}"),
    ("std::function<void(int)> NAME(int n) {", "}"),
    ("template <typename T = int> int NAME(int n) {", "}"),
    ("fn NAME<F: Fn(u8)>(n: F) {", "}"),
    ("impl Display for NAME {", "}"),
    ("func (r *NAME) Close() {", "}"),
    ("const NAME = (n) => {", "};"),
    ("test('NAME', () => {", "});"),
    ("def NAME", "end"),
    ("function(NAME n)", "endfunction()"),
    ("class NAME(B):", ""),
    ("impl<T> NAME<T> {", "}"),
    ("TEST_CASE(\"sums NAME\") {", "}"),
];

#[test]
fn a_twin_is_told_by_its_head_in_any_language() {
    for (head, end) in HEADS {
        let block = |name: &str, step: &str| {
            let body = ["a()", "b()", "c()", step, "d()", "e()", "f()"].join("\n  ");
            format!("{}\n  {body}\n{end}\n", head.replace("NAME", name))
        };
        let twin = block("rows", "step()");
        let [old, new] = ["step()", "safe()"].map(|step| twin.clone() + &block("cols", step));

        let s = with_stored_patch(&old, &new, &twin);

        s.exits(1, "apply")
            .says(&format!("hunk 1 is for `{}`", head.replace("NAME", "cols")));
    }
}

/// What `diff -p` leaves of the head of `count_all_columns`.
const CUT_HEADING: &str = "static unsigned long long count_all_colu";

/// A hunk with `heading`, for a pin whose only block has the lines `head` above its body.
fn with_heading(heading: &str, head: &str) -> Sandbox {
    let body = |step| ["a()", "b()", "c()", step, "d()", "e()", "f()"].join("\n    ");
    let block = |head: &str, step| format!("{head}\n\n    {}\n", body(step));
    let [old, new] = ["step()", "safe()"].map(|step| block("HEAD", step));

    let s = with_stored_patch(&old, &new, &block(head, "step()"));
    s.replace("patches/1.patch", "@@ HEAD", &format!("@@ {heading}"));
    s
}

#[test]
fn a_twin_is_told_although_its_head_has_another_form() {
    for (heading, head) in [
        ("class Mail:", "if have_ssl:\n  class SecureMail(Mail):"),
        ("impl<T> Cols<T> {", "impl Rows {"),
        ("struct Cols {", "pub struct Rows {"),
        ("- (void)cols {", "- (void)rows {"),
        (CUT_HEADING, "static unsigned long long count_all_rows() {"),
        ("struct point", "struct point3d\n{"),
        ("struct A {", "union B {"),
        ("struct __cols {", "struct __rows {"),
        ("struct A a[] __init = {", "struct A b[] __init = {"),
        ("struct A {", "void f() {"),
        ("class A extends C {", "class B extends C {"),
        ("impl A for C {", "impl B for C {"),
        ("A::A(int n) {", "A::~A() {"),
        ("A operator+(A n) {", "A operator-(A n) {"),
    ] {
        with_heading(heading, head)
            .exits(1, "apply")
            .says(&format!("hunk 1 is for `{heading}`"));
    }
}

#[test]
fn a_block_whose_head_has_been_edited_is_the_hunks_own() {
    for (heading, head) in [
        ("int SHA256(char *d) {", "int SHA256(const char *d) {"),
        (
            CUT_HEADING,
            "static inline unsigned long long count_all_columns() {",
        ),
        ("impl std::Display for A {", "impl core::Display for A {"),
        ("struct A {", "struct alignas(16) A {"),
        ("class API A {", "class EXPORT A final {"),
        ("void A<T>::f() {", "void A<T, U>::f() {"),
        ("impl fmt::Display for A {", "impl Display for A {"),
        ("int table[8] = {", "int table[9] = {"),
        ("impl<const N: usize> A<N> {", "impl A {"),
        ("struct A {", "class A {"),
    ] {
        let s = with_heading(heading, head);

        s.ok("apply");

        assert_contains(&s.tree("x.c"), "safe()");
    }
}

#[test]
fn a_hunk_between_functions_belongs_to_none() {
    let with_limit = |above: &str, limit: u32| format!("{above}\n\n\n\n#define MAX {limit}\n");
    let first = function("first", "step");
    let both = first.clone() + &function("second", "step");
    let [old, new] = [12, 13].map(|limit| with_limit(&first, limit));
    let s = with_stored_patch(&old, &new, &with_limit(&both, 12));

    s.ok("apply");

    assert_eq!(s.tree("x.c"), with_limit(&both, 13));
}
