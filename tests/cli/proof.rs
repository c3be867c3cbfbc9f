//! `verify --prove`: a fix is proven only if its test fails for want of that very fix.

use crate::support::*;

/// Proves a fix that renames `old` to `fixed` in `h.h`, and expects this exit code.
#[track_caller]
fn prove(test: &str, code: i32) -> Run {
    let s = Sandbox::new(&[("h.h", "int old;\n")]);
    s.write("t.cpp", "#include \"h.h\"\nint main() { return fixed; }\n");
    s.diff_fix(1, "h.h", "int old;\n", "int fixed;\n", &tested(test));

    let run = s.exits(code, "verify --prove");

    assert_eq!(s.tree("h.h"), "int fixed;\n");
    run
}

#[test]
fn a_proof_carries_its_level() {
    for (test, level) in [
        ("{name: t, present: fixed}", "source"),
        ("{name: t, run: grep -q fixed h.h}", "host"),
    ] {
        let run = prove(test, 0);

        assert_eq!(run.each("proof"), "proven");
        assert_eq!(run.each("proof_level"), level);
    }
}

#[test]
fn a_vacuous_test_is_a_finding() {
    let run = prove("{name: t, run: 'true'}", 1);

    run.says("its tests do not read h.h");
    assert_eq!(run.each("proof_gap"), "not-reached");

    let run = prove("{name: t, run: grep -q int h.h}", 1);
    run.says("fixstack retire 1");
    assert_eq!(run.each("proof"), "passes-without");
}

#[test]
fn a_compile_error_proves_nothing() {
    for test in [
        "{name: t, cc: t.cpp}",
        "{name: t, run: c++ -I. -fsyntax-only $FIXSTACK_ROOT/t.cpp}",
    ] {
        assert_eq!(prove(test, 0).each("proof"), "unviable", "{test}");
    }
}

#[test]
fn a_repeated_hang_is_a_proof_and_is_called_that() {
    let test = "{name: t, run: grep -q fixed h.h || sleep 600, timeout: 2}";
    let run = prove(test, 0);

    assert_eq!(run.each("proof"), "proven");
    assert_contains(&run.each("proof_reason"), "hangs");
}

#[test]
fn a_missing_device_proves_nothing() {
    let test = "{name: t, run: grep -q fixed h.h, requires: [gpu]}";
    assert_eq!(prove(test, 0).each("proof"), "not-run");
}

#[test]
fn a_test_that_fails_for_another_reason_proves_nothing() {
    let test = "{name: t, run: mkdir $FIXSTACK_ROOT/once}";
    assert_eq!(prove(test, 0).each("proof"), "not-run");
}

#[test]
fn a_stale_object_proves_nothing() {
    // This build never refreshes its product, so what one fix's absence left is there for the next.
    let build = "build: [{run: test -f $FIXSTACK_BUILD/a.o || cp a $FIXSTACK_BUILD/a.o}]\n";
    let s = Sandbox::new(&[("a", "broken\n"), ("b", "old\n")]);
    s.append("fixstack.yaml", build);
    let tests = tested("{name: t, run: grep -q fixed $FIXSTACK_BUILD/a.o}");
    s.diff_fix(1, "a", "broken\n", "fixed\n", &tests);
    s.diff_fix(2, "b", "old\n", "new\n", &tests);

    let run = s.exits(1, "verify --prove");
    assert_eq!(run.each("proof"), "proven unviable");

    s.write(".fixstack/scratch/build/a.o", "broken\n");
    let run = s.ok("verify --prove --only 2");
    assert_eq!(run.each("proof"), "not-run not-run");
}

#[test]
fn dependents_go_out_too_and_do_not_lend_their_effect() {
    let s = Sandbox::new(&[("a", "0\n")]);
    let tests = tested("{name: t, present: '2'}");
    s.diff_fix(1, "a", "0\n", "1\n", &tests);
    s.diff_fix(2, "a", "1\n", "2\n", &tests);

    let run = s.ok("verify --prove");

    assert_eq!(run.each("taken_out_with"), "[2] []");
    assert_eq!(run.each("proof"), "not-run proven");
}

#[test]
fn a_bump_points_out_a_fix_that_is_no_longer_needed() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "guard", &tested("{name: t, present: guard}"));
    s.commit("Guard elsewhere", &[("a", &lines(&[(25, "guard")]))]);

    let run = s.ok("bump main --verify");

    run.says("no longer be needed");
    assert_eq!(run.each("proof"), "passes-without");
}

#[test]
fn a_test_that_only_misses_a_file_of_the_fix_proves_nothing() {
    for test in [
        "{name: t, absent: zzz, in: [t.sh]}",
        "{name: t, run: sh t.sh}",
    ] {
        let s = Sandbox::new(&[("a", "a\n")]);
        s.write("t.sh", "true\n");
        s.copy_fix(1, "t.sh", "t.sh", &tested(test));

        assert_eq!(s.ok("verify --prove").each("proof"), "unviable", "{test}");
    }
}

#[test]
fn a_variable_that_names_the_tree_follows_the_proof() {
    let s = Sandbox::new(&[("a", "old\n")]);
    s.diff_fix(
        1,
        "a",
        "old\n",
        "new\n",
        &tested("{name: t, run: grep -q new $LIB/a}"),
    );

    let output = s.sh("LIB=$(pwd -P)/.fixstack/tree fixstack verify --prove");

    assert_contains(&output, "proofs: 1 proven");
}

#[test]
fn automake_is_asked_for_the_output_of_its_tests() {
    let s = Sandbox::new(&[("a", "old\n"), ("Makefile.am", "\n")]);
    let command = "grep -q new a || { echo ${VERBOSE:+t.c:1:1: error: bad}; false; }";
    s.diff_fix(
        1,
        "a",
        "old\n",
        "new\n",
        &tested(&format!("{{name: t, run: '{command}'}}")),
    );

    assert_eq!(s.ok("verify --prove").each("proof_gap"), "build-error");
}
