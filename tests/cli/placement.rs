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

#[test]
fn a_look_alike_on_the_stated_line_is_refused_until_the_lines_are_corrected() {
    let reader = function("reader", "step");
    let old = setting(1) + &reader + &function("writer", "step");
    let new = setting(2) + &reader + &function("writer", "safe_step");
    let added = function("added", "step");
    let s = with_stored_patch(&old, &new, &(added.clone() + &old));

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
    let s = with_stored_patch(&old, &new, &old);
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

#[test]
fn a_locked_patch_keeps_its_result_with_a_warning_until_it_is_rewritten() {
    let functions = |step: &str| function("writer", step) + &function("reader", "step");
    let old = functions("step") + &lines(&[]) + &setting(1);
    let new = functions("safe_step") + &lines(&[]) + &setting(2);
    let s = with_stored_patch(&old, &new, &old);
    s.ok("apply");

    // This stands for the lock of a release that bumped to here, and left the patch as it was.
    let shifted = |text: &str| text.replace("15\n", "15\nmore\n");
    let old_pin = s.sh("git -C ../up rev-parse HEAD");
    let pin = s.commit("Add a line", &[("x.c", &shifted(&old))]);
    s.replace("fixstack.yaml", &old_pin, &pin);
    s.replace("fixstack.lock", &old_pin, &pin);

    s.ok("apply").says("it is applied as the lock has it");
    assert_eq!(s.tree("x.c"), shifted(&new));

    s.commit("Add a file", &[("y", "y\n")]);
    s.ok("bump main");
    assert_eq!(s.ok("apply --force").stderr, "");
    assert_eq!(s.tree("x.c"), shifted(&new));
}
