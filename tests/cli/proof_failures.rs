//! Which failures are a proof: only those of a test that started, and then met the defect.

use serde_json::json;

use crate::support::*;

/// Proves a fix whose test prints `with` and passes, and without it prints `without` and fails.
/// `options` go at the end of the test.
fn prove(with: &str, without: &str, options: &str) -> Run {
    let s = Sandbox::new(&[("a", "old\n")]);
    s.write("with.txt", with);
    s.write("without.txt", without);
    let command = "grep -q new a && exec cat $FIXSTACK_ROOT/with.txt; \
        cat $FIXSTACK_ROOT/without.txt; exit 1";
    let test = format!("{{name: t, run: '{command}'{options}}}");
    s.diff_fix(1, "a", "old\n", "new\n", &tested(&test));

    s.ok("verify --prove")
}

#[track_caller]
fn assert_gap(gap: &str, outputs: &[&str]) {
    for output in outputs {
        let run = prove("", output, "");

        assert_eq!(run.each("proof"), "unviable", "{output}");
        assert_eq!(run.each("proof_gap"), gap, "{output}");
    }
}

#[test]
fn a_build_error_of_any_tool_proves_nothing() {
    assert_gap(
        "build-error",
        &[
            "t.c:2:9: error: 'x' undeclared",
            "t.c:2: error: 'x' undeclared",
            "\x1b[01m\x1b[Kt.c:2:9:\x1b[m\x1b[K \x1b[01;31m\x1b[Kerror: \x1b[m\x1b[K'x' undeclared",
            "t.c:1:10: fatal error: new.h: No such file or directory",
            "cc1: fatal error: new.c: No such file or directory",
            "t.cu(1): error: identifier \"x\" is undefined",
            "t.cu(1): catastrophic error: cannot open source file \"new.h\"",
            "nvlink error   : Undefined reference to '_Z1fv' in 't.o'",
            "1 error generated when compiling for gfx906.",
            "error: expected `;`\n --> src/lib.rs:3:9",
            "\x1b[1m\x1b[91merror[E0425]\x1b[0m: cannot find value `x` in this scope",
            "t.c:(.text+0x5): undefined reference to `f'",
            "ld.lld: error: undefined symbol: f",
            "/usr/bin/ld: cannot find -lnew",
            "FAIL\texample.org/lib [build failed]",
            "  File \"lib.py\", line 1\nSyntaxError: invalid syntax",
        ],
    );
}

#[test]
fn a_test_that_is_not_found_proves_nothing() {
    assert_gap(
        "no-such-test",
        &[
            "No tests were found!!!\nErrors while running CTest",
            "ERROR: test_z (unittest.loader._FailedTest.test_z)\nRan 1 test in 0.000s",
            "ERROR: not found: /p/test_a.py::test_z",
            "1 deselected in 0.01s",
            "No test cases matched 'z'",
            "unknown test: z",
        ],
    );
}

#[test]
fn an_import_error_proves_nothing() {
    assert_gap(
        "import-error",
        &[
            "ImportError: cannot import name 'f' from 'lib'",
            "E   ModuleNotFoundError: No module named 'lib'",
            "AttributeError: module 'lib' has no attribute 'f'",
            "Error: Cannot find module './lib'",
            "./t: error while loading shared libraries: libnew.so: cannot open",
        ],
    );
}

#[test]
fn a_missing_file_proves_nothing() {
    assert_gap(
        "missing-file",
        &[
            "cat: data: No such file or directory",
            "sh: 1: ./t: not found",
            "make: *** No rule to make target 'new'.  Stop.",
        ],
    );
}

#[test]
fn a_failed_check_is_a_proof_and_is_shown() {
    for check in [
        "t.cpp:5: ERROR: CHECK( f() == 2 ) is NOT correct!",
        "t.cpp(5): error: in \"f\": check f() == 2 has failed",
        "t.cpp:5: Failure",
        "t.c:5:3: runtime error: signed integer overflow",
        "AssertionError: 1 != 2",
        "thread 'f' panicked at tests/t.rs:5:5:",
    ] {
        let output = format!("1\n2\n3\n\n====\n\x1b[31m{check}\x1b[0m\n4\n5\n6\n7\n");

        let run = prove("", &output, "");

        assert_eq!(run.each("proof"), "proven", "{check}");
        let lines = &run.json["fixes"][0]["proof_failure"]["lines"];
        assert_eq!(*lines, json!(["2", "3", check, "4", "5", "6"]));
    }
}

#[test]
fn what_the_passing_test_prints_too_is_noise() {
    let noise = "cat: optional.conf: No such file or directory\n";

    assert_eq!(prove(noise, noise, "").each("proof"), "proven");
    assert_eq!(prove(noise, &noise.repeat(2), "").each("proof"), "unviable");
}

#[test]
fn fails_with_decides() {
    let with_pattern = |output: &str, pattern: &str| {
        let run = prove("", output, &format!(", fails-with: '{pattern}'"));
        format!("{} {}", run.each("proof"), run.each("proof_gap"))
    };
    let compile_error = "t.c:2:9: error: 'f' undeclared\n  2 | CHECK(f());\n1 error generated.";

    assert_eq!(
        with_pattern("\x1b[1mgot\x1b[0m 1", "^got 1$"),
        "proven null"
    );
    assert_eq!(with_pattern("got 3", "got 1"), "unviable other-failure");
    assert_eq!(
        with_pattern("No such file: out", "file: out"),
        "proven null"
    );
    assert_eq!(with_pattern(compile_error, "f. undeclared"), "proven null");
    assert_eq!(
        with_pattern(compile_error, "CHECK.*f"),
        "unviable build-error"
    );
}

#[test]
fn a_fails_with_that_could_mean_nothing_is_refused() {
    for (test, problem) in [
        (
            "run: 'true', fails-with: 'x*'",
            "matches even an empty output",
        ),
        ("run: 'true', fails-with: '('", "cannot be used"),
        ("present: a, fails-with: x", "`fails-with` goes with"),
    ] {
        let s = Sandbox::new(&[("a", "a\n")]);
        s.record(
            1,
            &format!("patch: []\n{}", tested(&format!("{{name: t, {test}}}"))),
        );

        s.exits(2, "verify").says(problem).says("0001-f.yaml:5");
    }
}

#[test]
fn a_command_that_runs_no_test_has_not_passed() {
    for (output, result) in [
        ("No tests were found!!!", "not-run"),
        (
            "[doctest] test cases: 0 | 0 passed | 0 failed | 9 skipped",
            "not-run",
        ),
        ("Ran 0 tests in 0.000s\n\nOK", "not-run"),
        (
            "running 0 tests\ntest result: ok. 0 passed; 0 failed",
            "not-run",
        ),
        ("test result: ok. 2 passed\nrunning 0 tests", "passed"),
        ("1/1 Test #1: a ....***Skipped   0.00 sec", "not-run"),
        ("Ran 1 test in 0.000s\n\nOK (skipped=1)", "not-run"),
        ("Ran 2 tests in 0.000s\n\nOK (skipped=1)", "passed"),
        ("1 skipped in 0.01s", "not-run"),
        ("--- SKIP: TestA (0.00s)\nok  \tlib/a\t0.1s", "not-run"),
        ("# pass 0\n# skipped 1", "not-run"),
        ("ok  \tlib/a\t0.1s [no tests to run]", "not-run"),
        ("ok  \tlib/a\t0.1s\n?   \tlib/b\t[no test files]", "passed"),
    ] {
        assert_eq!(prove(output, "", "").results(), result, "{output}");
    }
}

#[test]
fn a_build_that_fails_without_the_fix_shows_its_errors() {
    let s = Sandbox::new(&[("a.c", "int a = nope;\n")]);
    s.append("fixstack.yaml", "build: [{cc: {files: [a.c]}}]\n");
    let tests = tested("{name: t, run: 'true'}");
    s.diff_fix(1, "a.c", "int a = nope;\n", "int a;\n", &tests);

    let run = s.ok("verify --prove");

    assert_eq!(run.each("proof_gap"), "build-error");
    assert_contains(&run.each("proof_failure"), "a.c:1:9: error");
}

#[test]
fn a_pass_with_fewer_tests_is_no_ground_for_retiring() {
    for (with, without) in [
        ("2 passed in 0.1s", "1 passed, 1 skipped in 0.1s"),
        (
            "Test #1: a ... Passed 0 sec\nTest #2: b ... Passed 0 sec",
            "Test #1: a ... Passed 0 sec",
        ),
        ("[  PASSED  ] 2 tests.", "[  PASSED  ] 1 test."),
    ] {
        let before = format!("{without}\n");
        let s = Sandbox::new(&[("a", &before)]);
        s.diff_fix(
            1,
            "a",
            &before,
            &format!("{with}\n"),
            &tested("{name: t, run: cat *}"),
        );

        let run = s.ok("verify --prove");

        assert_eq!(run.each("proof_gap"), "no-such-test", "{with}");
    }
}

#[test]
fn an_unknown_name_is_the_defect_unless_the_fix_adds_it() {
    assert_gap(
        "import-error",
        &[
            "NameError: name 'new' is not defined",
            "AttributeError: 'A' object has no attribute 'new'",
            "TypeError: lib.new is not a function\n    at main (t.js:1:1)",
        ],
    );

    let typo = "NameError: name 'old' is not defined";
    assert_eq!(prove("", typo, "").each("proof"), "proven");
}
