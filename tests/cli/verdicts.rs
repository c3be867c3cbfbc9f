//! Small cases that could pass for a result, a proof, or a reason to retire a fix.

use crate::support::*;

const DOWN: &str = "def tiles(n):\n    return n // 8\n";
const UP: &str = "def tiles(n):\n    return (n + 7) // 8\n";
const CHECK: &str = "{name: t, run: python3 -c 'import m; assert m.tiles(9) == 2'}";

fn result_of(script: &str) -> String {
    let s = Sandbox::new(&[("a", "a\n")]);
    let test = format!("{{name: t, run: {script:?}}}");
    s.record(1, &format!("patch: []\n{}", tested(&test)));
    s.run("verify").results()
}

#[test]
fn a_script_stops_at_its_first_failing_line_or_pipe() {
    for (script, result) in [
        ("false\ntrue", "failed"),
        ("false && true\ntrue", "failed"),
        ("! true\ntrue", "failed"),
        ("set +e\nfalse\n\ntest $? = 1", "passed"),
        (
            "if false\nthen false\nfi\ngrep -qx 'a' <<END\na\nEND\nfalse ||\ntrue \\\n&& true",
            "passed",
        ),
        ("for f in a; do\n  ! true\n  echo\ndone", "failed"),
        ("f() {\n  ! true\n  echo\n}\nif f; then :; fi", "passed"),
        (
            "for f in a; do\n  false && continue\n  echo\ndone",
            "passed",
        ),
        (
            "test \"$(cat <<END | tail -n 1\n! a\nb\nEND\n)\" = b",
            "passed",
        ),
        ("! seq 200000 | grep -q 5", "failed"),
        ("test \"$(echo -n a)\" = a\nmkdir -p out\ncd $_", "passed"),
        ("false | cat", "failed"),
        ("(false | cat)\ntrue", "failed"),
        ("false | cat || true", "passed"),
        ("seq 200000 | grep -q 5", "passed"),
        ("yes | head -n 1 && true", "passed"),
        ("yes | head -n 1\nfalse | cat", "failed"),
    ] {
        assert_eq!(result_of(script), result, "{script}");
    }
}

#[test]
fn a_writer_that_its_reader_cuts_off_has_not_failed() {
    for script in [
        "mkdir out\nyes | head -n 1\nrmdir out",
        "if yes | grep -q y; then :; else false; fi",
        "yes | grep -q y || exit 1",
        "a=$(yes | cat | head -n 1)\nb=`yes | head -n 1`\ntest $a$b = yy",
        "cd . && n=1 && yes 2>&1 | head -n 1 > out\ntest $n = 1",
        "while :; do echo y; done | head -n 1",
        "f() { yes; }\n(f) |& head -n 1",
        "cat - /dev/zero <<END | head -c 1\na | b\nEND",
        "yes \\\n  | # why\n  cat |\n  head -n 1",
        "time yes | head -n 1",
        "test \"$(echo 'a|b' | cut -c2)\" = '|'\ncase a in a|b) test $((1|2)) = 3;; esac",
    ] {
        assert_eq!(result_of(script), "passed", "{script}");
    }
    for script in [
        "yes | head -n 1 | false",
        "{ false; echo; } | cat",
        "sh -c 'kill -PIPE $$'",
    ] {
        assert_eq!(result_of(script), "failed", "{script}");
    }
}

#[test]
fn a_negation_is_checked_however_it_is_written() {
    for script in [
        "for f in a; do ! true; echo; done",
        "for f in a; do\n  ! echo a |\n    grep -q a\n  echo\ndone",
        "! { echo a; false; } | grep -q a\ntrue",
        "! grep -q a <<END # why\na\nEND\ntrue",
        "if { echo a; false; } 2>&1 | grep -q a; then exit 1; fi",
        "{ echo a; false; } | grep -q a && exit 1\ntrue",
        "if false | cat; then :; else exit 1; fi",
        "false && true > out\ntrue",
        "set +o pipefail\nfalse | cat\ntest ${PIPESTATUS[0]} = 0",
    ] {
        assert_eq!(result_of(script), "failed", "{script}");
    }
}

#[test]
fn what_only_looks_like_a_pipe_or_a_negation_is_left_alone() {
    for script in [
        "for f in a; do\n  false && exit 1\ndone\ntrue",
        "cat <<A > one; cat <<B > two\na\nA\nx | y\nB\ngrep -qx 'x | y' two",
        "false && exit 1\nfalse && true; true",
        "die() { echo $1; exit 1; }\nfalse && die why\nfalse && { echo why; exit 1; }\ntrue",
        "a=1 b=2\ntest ${NO:-$((a | b))} = 3",
        "shopt -s extglob\nls @(a|b)",
        "all=(\n  ! -name x\n)\nfind . \"${all[@]}\"",
        "f() {\n  ! false\n}\nexport -f f\nbash -c f",
    ] {
        assert_eq!(result_of(script), "passed", "{script}");
    }
}

#[test]
fn a_summary_in_which_nothing_passed_is_no_pass() {
    for (printed, result) in [
        ("Ran 1 test in 0s\\nOK (expected failures=1)", "not-run"),
        ("Tests:       2 skipped, 2 total", "not-run"),
        (
            "=== RUN\\n--- PASS: TestA (0s)\\nok  a 0.1s [no tests to run]",
            "not-run",
        ),
        (
            "setUpClass (a.B) ... skipped\\nRan 1 test in 0s\\nOK (skipped=1)",
            "passed",
        ),
    ] {
        assert_eq!(
            result_of(&format!("printf '{printed}'")),
            result,
            "{printed}"
        );
    }
}

#[test]
fn a_cc_test_that_skips_every_case_has_not_passed() {
    let s = Sandbox::new(&[("a", "a\n")]);
    s.write(
        "t.c",
        "#include <stdio.h>\nint main() { puts(\"[  PASSED  ] 0 tests.\"); }\n",
    );
    s.record(1, &format!("patch: []\n{}", tested("{name: t, cc: t.c}")));

    assert_eq!(s.ok("verify").results(), "not-run");
}

#[test]
fn a_failure_that_does_not_repeat_proves_nothing_and_withdraws_a_proof() {
    let s = Sandbox::new(&[("a", "old\n")]);
    s.write(
        "t.sh",
        "grep -q new a && exit\n[ -f $FIXSTACK_ROOT/flaky ] || exit 1\n! mkdir once\n",
    );
    s.diff_fix(
        1,
        "a",
        "old\n",
        "new\n",
        &tested("{name: t, run: sh $FIXSTACK_ROOT/t.sh}"),
    );
    assert_eq!(s.ok("verify --prove --record").each("proof"), "proven");

    s.write("flaky", "");
    let run = s.ok("verify --prove --record");

    assert_contains(&run.each("proof_reason"), "not a second time");
    assert_lacks(&s.read("fixstack.evidence.json"), "proven");
}

#[test]
fn a_test_that_fails_only_on_its_first_run_in_a_folder_proves_nothing() {
    let s = Sandbox::new(&[("m.py", DOWN)]);
    let test = "{name: t, run: python3 m.py && ! mkdir snapshot}";
    s.files_fix(1, &[("m.py", UP)], &tested(test));
    s.exits(1, "verify");

    assert_eq!(s.exits(1, "verify --prove").each("proof"), "passes-without");
}

#[test]
fn a_test_that_cannot_call_the_old_code_proves_nothing() {
    let in_python = [
        ("m.py", "def tiles(n, size):\n    return n // size\n"),
        ("tests/t.sh", "python3 -c 'import m; m.tiles(8, 8)'\n"),
    ];
    let in_c = [
        ("m.h", "static int count(int n) { return n / 8; }\n"),
        (
            "tests/t.c",
            "#include \"../m.h\"\nint main() { return count(0); }\n",
        ),
        (
            "tests/t.sh",
            "cc tests/t.c -o ../t > ../said 2>&1 && ../t\n",
        ),
    ];
    for files in [&in_python[..], &in_c] {
        let s = Sandbox::new(&[
            ("m.py", DOWN),
            ("m.h", "static int tiles(int n) { return n / 8; }\n"),
        ]);
        s.files_fix(1, files, &tested("{name: t, run: sh tests/t.sh}"));

        assert_eq!(s.ok("verify --prove").each("proof_gap"), "cannot-call");
    }
}

#[test]
fn two_fixes_that_cover_for_each_other_are_not_to_be_retired() {
    let s = Sandbox::new(&[("a.sh", "a=0\n"), ("b.sh", "b=0\n"), ("c", "0\n")]);
    let test = tested("{name: t, run: '. ./a.sh; . ./b.sh; test $a$b != 00'}");
    s.files_fix(1, &[("a.sh", "a=1\n")], &test);
    s.files_fix(2, &[("c", "1\n")], UNTESTED);
    s.files_fix(3, &[("b.sh", "b=1\n")], &test);

    let run = s.ok("verify --prove");

    assert_eq!(run.each("proof_gap"), "covered null covered");
    assert_contains(&run.each("proof_reason"), "fix 3 covers for it");
    assert_lacks(&run.stderr, "retire");
}

#[test]
fn a_case_that_went_out_or_code_that_stayed_is_no_ground_for_retiring() {
    let by_rows = "import m\nfor row in open('rows'):\n    assert m.tiles(int(row)) == 2\n";
    let s = Sandbox::new(&[("m.py", DOWN), ("rows", "16\n"), ("t.py", by_rows)]);
    s.files_fix(
        1,
        &[("m.py", UP), ("rows", "16\n9\n")],
        &tested("{name: t, run: python3 t.py}"),
    );
    assert_contains(
        &s.ok("verify --prove").each("proof_reason"),
        "gone out with rows",
    );

    let forwards = "from testdata.m import tiles\n";
    let s = Sandbox::new(&[("m.py", forwards), ("testdata/m.py", DOWN)]);
    let files = [
        ("m.py", &*format!("{forwards}# Tidied.\n")),
        ("testdata/m.py", UP),
    ];
    s.files_fix(1, &files, &tested(CHECK));
    assert_contains(
        &s.ok("verify --prove").each("proof_reason"),
        "as if it were a test",
    );
}

#[test]
fn a_program_that_lacks_the_fixed_file_does_not_read_it() {
    let s = Sandbox::new(&[("a.c", "int a;\n"), ("t.c", "int main() {}\n")]);
    s.append(
        "fixstack.yaml",
        "build: [{run: 'cc -c a.c -o ../a.o; cc t.c -o ../t'}]\n",
    );
    s.files_fix(
        1,
        &[("a.c", "int a = 1;\n")],
        &tested("{name: t, run: ../t}"),
    );

    let run = s.exits(1, "verify --prove");

    assert_eq!(run.each("proof_gap"), "not-reached");
    assert_lacks(&run.stderr, "retire");
}

/// A Makefile that lists no headers. The check passes while `STEP` is 7.
fn with_careless_makefile() -> Sandbox {
    let s = Sandbox::new(&[
        ("Makefile", "check: t.o other.o\n\t$(CC) -o $@ $^\n"),
        ("inc/step.h", "#define STEP 0\n"),
        ("all.h", "#include \"inc/step.h\"\n"),
        (
            "t.c",
            "#include \"all.h\"\nint main(void) { return STEP != 7; }\n",
        ),
        ("other.c", "int other;\n"),
    ]);
    s.append("fixstack.yaml", "build: [{run: make}]\n");
    s.files_fix(
        1,
        &[("inc/step.h", "#define STEP 7\n")],
        &tested("{name: t, run: ./check}"),
    );
    s
}

#[test]
fn what_includes_a_changed_file_is_built_again_and_nothing_else() {
    let s = with_careless_makefile();
    let run = s.ok("verify --prove --in-place");
    assert_eq!(run.each("proof"), "proven");
    assert_eq!(run.each("proof_reason"), "null");

    s.replace("patches/1.patch", "STEP 7", "STEP 1");
    assert_eq!(s.exits(1, "verify").results(), "failed");
    assert_lacks(&s.read(".fixstack/logs/build-1.log"), "other.c");
}

#[test]
fn a_bump_does_not_pass_on_the_old_pins_objects() {
    for (file, text) in [
        ("all.h", "#error\n"),
        (
            "Makefile",
            "CFLAGS = -Dother=1\ncheck: t.o other.o\n\t$(CC) -o $@ $^\n",
        ),
    ] {
        let s = with_careless_makefile();
        s.ok("verify");
        s.commit("Break", &[(file, text)]);

        assert_eq!(
            s.exits(1, "bump main --verify").json["build"]["result"],
            "failed"
        );
    }
}

#[test]
fn a_file_that_is_taken_in_by_other_means_counts_as_included() {
    let main = "int main(void) { return STEP; }\n";
    for (rules, prefix, file, text) in [
        ("CFLAGS = -include v.h", "", "v.h", "#define STEP 0\n"),
        ("include flags.inc", "", "flags.inc", "CFLAGS = -DSTEP=0\n"),
        ("", "#include \"link.h\"\n", "v.h", "#define STEP 0\n"),
    ] {
        let makefile = format!("{rules}\ncheck: t.o\n\t$(CC) -o $@ $^\n");
        let s = Sandbox::new(&[
            ("Makefile", &makefile),
            ("t.c", &format!("{prefix}{main}")),
            (file, text),
        ]);
        s.sh("ln -s v.h ../up/link.h");
        s.commit("Link", &[]);
        s.ok("bump main");
        s.record(
            1,
            &format!("patch: []\n{}", tested("{name: t, run: ./check}")),
        );
        s.ok("verify --build make");

        s.files_fix(2, &[(file, &text.replace('0', "1"))], UNTESTED);

        assert_eq!(
            s.exits(1, "verify --build make").results(),
            "failed",
            "{rules}"
        );
    }
}

#[test]
fn a_unit_that_has_gone_is_no_longer_linked() {
    let makefile = "check: t.o lib.a\n\t$(CC) -o $@ $^\n\
        lib.a: $(patsubst %.c,%.o,$(wildcard lib/*.c))\n\tar r $@ $^\n";
    let s = Sandbox::new(&[
        ("Makefile", makefile),
        ("t.c", "int f(void);\nint main(void) { return f(); }\n"),
        ("lib/f.c", "int f(void) { return 0; }\n"),
        ("lib/g.c", "int g;\n"),
    ]);
    s.ok("verify --build make");
    s.sh("git -C ../up rm -q lib/f.c");
    s.commit("Drop f", &[]);

    let run = s.exits(1, "bump main --verify --build make");

    assert_eq!(run.json["build"]["errors"][0]["symbol"], "f");
}

#[test]
fn trees_do_not_share_a_cargo_target_folder() {
    let s = Sandbox::new(&[("a", "old\n")]);
    let test = "{name: t, run: echo $CARGO_TARGET_DIR >> $FIXSTACK_ROOT/seen; grep -q new a}";
    s.diff_fix(1, "a", "old\n", "new\n", &tested(test));

    s.sh("CARGO_TARGET_DIR=/shared fixstack verify --prove");

    assert_eq!(s.sh("sort -u seen | grep -c .fixstack"), "2");
}

#[test]
#[ignore = "needs cmake"]
fn cmake_finds_a_package_anew_when_its_root_changes() {
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(l NONE)\nfind_package(Sdk REQUIRED)\n\
        file(WRITE ${CMAKE_BINARY_DIR}/found ${SDK})\n";
    let s = Sandbox::new(&[("CMakeLists.txt", lists)]);
    s.append("fixstack.yaml", "build: [{cmake: {}}]\n");
    for name in ["one", "two"] {
        s.write(
            &format!("{name}/SdkConfig.cmake"),
            format!("set(SDK {name})\n"),
        );
        s.sh(&format!("Sdk_ROOT=$PWD/{name} fixstack verify"));
        assert_eq!(s.read(".fixstack/build/found"), name);
    }
}

#[test]
fn an_empty_list_of_steps_is_a_build_that_passes() {
    let s = Sandbox::new(&[("m.py", DOWN)]);
    s.append("fixstack.yaml", "build: []\n");
    s.files_fix(1, &[("m.py", UP)], &tested(CHECK));
    s.ok("verify --prove --strict");
    s.commit("Other", &[("news", "x\n")]);

    assert_eq!(s.ok("bump main --verify").json["bump"]["verified"], true);
}

#[test]
fn a_fix_that_stops_a_bump_has_its_tests_run_without_it() {
    for (upstream, test, without) in [
        ("-(-n // 8)", CHECK, "passed"),
        ("n >> 3", CHECK, "failed"),
        ("n >> 3", "{name: t, run: 'true'}", "not-run"),
    ] {
        let s = Sandbox::new(&[("m.py", DOWN)]);
        s.files_fix(1, &[("m.py", UP)], &tested(test));
        s.ok("apply");
        s.commit("Rewrite", &[("m.py", &DOWN.replace("n // 8", upstream))]);

        assert_eq!(s.exits(1, "bump main --verify").each("without"), without);

        if without == "passed" {
            assert_contains(&s.read(".fixstack/bump-report.md"), "`fixstack retire 1`");
            s.ok("retire 1");
            assert_eq!(s.ok("bump --continue").results(), "passed");
        }
    }
}

#[test]
fn a_test_that_is_gone_stops_a_bump() {
    let old = "import unittest, m\nclass T(unittest.TestCase):\n    def test_even(self): pass\n";
    let new = format!("{old}    def test_odd(self):\n        self.assertEqual(m.tiles(9), 2)\n");
    for test in [
        "{name: t, suite: [test_m.T.test_odd]}",
        "{name: t, run: python3 -m unittest}",
    ] {
        let s = Sandbox::new(&[("m.py", DOWN), ("test_m.py", old)]);
        s.append("fixstack.yaml", "suite: {framework: unittest}\n");
        let fixed = [("m.py", UP), ("test_m.py", &new)];
        s.files_fix(1, &fixed, &tested(test));
        s.commit("Take it", &fixed);
        assert_eq!(s.ok("bump main --verify").each("outcome"), "absorbed");
        s.commit(
            "Revert it",
            &[
                ("m.py", "def tiles(n): return n >> 3\n"),
                ("test_m.py", old),
            ],
        );

        s.exits(1, "bump main --verify").says("no longer");
    }
}

#[test]
fn stale_evidence_is_history_and_each_host_is_told_what_it_has_yet_to_run() {
    let s = Sandbox::new(&[("m.py", DOWN), ("a", "a\n")]);
    s.write("fixstack.local.yaml", "name: amd\n");
    s.files_fix(1, &[("m.py", UP)], &tested(CHECK));
    s.ok("verify --prove --record");
    assert_eq!(
        s.ok("status").json["status"]["yet_to_run"].to_string(),
        "[]"
    );

    s.files_fix(
        2,
        &[("a", "b\n")],
        &tested("{name: u, present: b, requires: [npu]}"),
    );
    s.ok("render");
    let page = s.read("LOCAL_FIXES.md");
    assert_contains(&page, "last result of amd: passed, at pin ");
    assert_lacks(&page, "*Changed*");
    let history = s.ok("list").json["list"]["evidence"][0]["history"].clone();
    assert_eq!(history[0]["fix_has_changed"], false);
    assert_lacks(&page, "proven");
    let open = r#"[{"host":"amd","tests":[{"fix":1,"name":"t"}]}]"#;
    assert_eq!(
        s.ok("status").json["status"]["yet_to_run"].to_string(),
        open
    );

    s.replace("patches/1.patch", "n + 7", "7 + n");
    s.ok("render");
    assert_contains(
        &s.read("LOCAL_FIXES.md"),
        "*Changed* since the last result of amd",
    );
}

#[test]
fn a_change_of_the_build_steps_makes_evidence_stale() {
    for file in ["fixstack.yaml", "fixstack.local.yaml"] {
        let s = Sandbox::new(&[("m.py", DOWN)]);
        s.sh(&format!("echo 'build: [{{run: echo one}}]' >> {file}"));
        s.files_fix(1, &[("m.py", UP)], &tested(CHECK));
        s.ok("verify --prove --record");
        assert_eq!(s.ok("list").json["list"]["evidence"][0]["proof"], "proven");

        s.replace(file, "echo one", "echo two");

        assert_eq!(
            s.ok("list").json["list"]["evidence"][0]["stale"],
            1,
            "{file}"
        );
    }
}
