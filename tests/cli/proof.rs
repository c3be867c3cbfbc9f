use crate::support::*;

const CANDIDATE: &str = "upstream: {status: candidate}\n";

fn proof_of(tests: &str, code: i32) -> Run {
    let s = Sandbox::new(&[("h.h", "int old;\n")]);
    s.write("t.cpp", "#include \"h.h\"\nint main() { return fixed; }\n");
    s.diff_fix(
        1,
        "h.h",
        "int old;\n",
        "int fixed;\n",
        &format!("tests: [{tests}]\n{CANDIDATE}"),
    );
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
        let run = proof_of(test, 0);
        assert_eq!(
            [run.each("proof"), run.each("proof_level")],
            ["proven", level]
        );
    }
}

#[test]
fn a_vacuous_test_is_a_finding() {
    assert_eq!(
        proof_of("{name: t, run: 'true'}", 1)
            .says("vacuous, or upstream has fixed")
            .each("proof"),
        "passes-without"
    );
}

#[test]
fn a_compile_error_proves_nothing() {
    assert_eq!(
        proof_of("{name: t, cc: t.cpp}", 0).each("proof"),
        "unviable"
    );
    assert_eq!(
        proof_of(
            "{name: t, run: c++ -I. -fsyntax-only $FIXSTACK_ROOT/t.cpp}",
            0
        )
        .each("proof"),
        "unviable"
    );
}

#[test]
fn a_time_out_proves_nothing() {
    assert_eq!(
        proof_of(
            "{name: t, run: grep -q fixed h.h || sleep 600, timeout: 2}",
            0
        )
        .each("proof"),
        "not-run"
    );
}

#[test]
fn a_missing_device_proves_nothing() {
    assert_eq!(
        proof_of("{name: t, run: grep -q fixed h.h, requires: [gpu]}", 0).each("proof"),
        "not-run"
    );
}

#[test]
fn a_test_that_fails_for_another_reason_proves_nothing() {
    assert_eq!(
        proof_of("{name: t, run: mkdir $FIXSTACK_ROOT/once}", 0).each("proof"),
        "not-run"
    );
}

/// The build never refreshes its product, so what one fix's absence left there is still there for the next.
#[test]
fn a_stale_object_proves_nothing() {
    let s = Sandbox::new(&[("a", "broken\n"), ("b", "old\n")]);
    s.append(
        "fixstack.yaml",
        "build: [{run: test -f $FIXSTACK_BUILD/a.o || cp a $FIXSTACK_BUILD/a.o}]\n",
    );
    let tests =
        format!("tests: [{{name: t, run: grep -q fixed $FIXSTACK_BUILD/a.o}}]\n{CANDIDATE}");
    s.diff_fix(1, "a", "broken\n", "fixed\n", &tests);
    s.diff_fix(2, "b", "old\n", "new\n", &tests);
    assert_eq!(
        s.exits(1, "verify --prove").each("proof"),
        "proven passes-without"
    );
    s.write(".fixstack/scratch/build/a.o", "broken\n");
    assert_eq!(
        s.exits(1, "verify --prove --only 2").each("proof"),
        "not-run passes-without"
    );
}

#[test]
fn dependents_go_out_too_and_do_not_lend_their_effect() {
    let s = Sandbox::new(&[("a", "0\n")]);
    s.diff_fix(
        1,
        "a",
        "0\n",
        "1\n",
        &format!("tests: [{{name: t, present: '2'}}]\n{CANDIDATE}"),
    );
    s.diff_fix(
        2,
        "a",
        "1\n",
        "2\n",
        &format!("tests: [{{name: t, present: '2'}}]\n{CANDIDATE}"),
    );
    let run = s.ok("verify --prove");
    assert_eq!(
        [run.each("taken_out_with"), run.each("proof")],
        ["[2] []", "not-run proven"]
    );
}

#[test]
fn a_bump_points_out_a_fix_that_is_no_longer_needed() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.diff_fix(
        1,
        "a",
        &lines(&[]),
        &lines(&[(5, "guard")]),
        &format!("tests: [{{name: t, present: guard}}]\n{CANDIDATE}"),
    );
    s.commit("Guard elsewhere", &[("a", &lines(&[(25, "guard")]))]);
    assert_eq!(
        s.ok("bump main --verify")
            .says("no longer be needed")
            .each("proof"),
        "passes-without"
    );
}

#[test]
fn a_test_that_only_misses_a_file_of_the_fix_proves_nothing() {
    for test in [
        "{name: t, absent: zzz, in: [t.sh]}",
        "{name: t, run: sh t.sh}",
    ] {
        let s = Sandbox::new(&[("a", "a\n")]);
        s.write("t.sh", "true\n");
        s.record(
            1,
            &format!("patch: [{{file: t.sh, copy: t.sh}}]\ntests: [{test}]\n{CANDIDATE}"),
        );
        assert_eq!(s.ok("verify --prove").each("proof"), "unviable");
    }
}
