//! Proofs of fixes that bring their own tests: the code goes out, and the tests stay.

use serde_json::json;

use crate::support::*;

const LIBRARY: &str = "half() { echo $(($1 / 2)); }\n";
const FIXED_LIBRARY: &str = "half() { echo $((($1 + 1) / 2)); }\n";
const COMMENTED_LIBRARY: &str = "half() { echo $(($1 / 2)); }\n# A comment.\n";
const OLD_CHECK: &str = ". ./lib.sh\n[ $(half 4) = 2 ]\n";
const NEW_CHECK: &str = ". ./lib.sh\n[ $(half 3) = 2 ] || { echo \"got $(half 3)\"; exit 1; }\n";

/// A project whose only fix writes these files, and has this test.
fn fixed(upstream: &[(&str, &str)], files: &[(&str, &str)], test: &str) -> Sandbox {
    let s = Sandbox::new(upstream);
    s.files_fix(1, files, &tested(test));
    s
}

/// The library's fix, with its regression test in the existing file `test_file`.
fn with_regression_test(test_file: &str) -> Sandbox {
    fixed(
        &[("lib.sh", LIBRARY), (test_file, OLD_CHECK)],
        &[("lib.sh", FIXED_LIBRARY), (test_file, NEW_CHECK)],
        &format!("{{name: t, run: sh {test_file}}}"),
    )
}

#[test]
fn a_regression_test_stays_and_proves_its_fix() {
    let run = with_regression_test("tests/half.sh").ok("verify --prove");

    assert_eq!(run.each("proof"), "proven");
    assert_eq!(run.each("kept"), r#"["tests/half.sh"]"#);
    let failure = &run.json["fixes"][0]["proof_failure"];
    assert_eq!(failure["lines"], json!(["got 1"]));
}

#[test]
fn test_paths_replace_the_defaults_and_a_record_s_replace_the_manifest_s() {
    let s = with_regression_test("qa/half.sh");
    s.replace("patches/1.patch", "got ", "expected 2, got ");
    assert_eq!(s.ok("verify --prove").each("proof_gap"), "inseparable");

    s.append("fixstack.yaml", "test-paths: [qa]\n");
    let run = s.ok("verify --prove --record");
    assert_eq!(run.each("proof"), "proven");
    assert_eq!(run.each("kept"), r#"["qa/half.sh"]"#);

    s.append("fixes/0001-f.yaml", "test-paths: []\n");
    assert_eq!(s.ok("verify --prove").each("kept"), "[]");
    assert_lacks(&s.read("LOCAL_FIXES.md"), "proven");
}

#[test]
fn bad_test_paths_are_refused_at_their_place() {
    for (globs, problem) in [("['a[']", "unclosed"), ("['!src']", "only excludes")] {
        let s = with_regression_test("tests/half.sh");
        s.append("fixstack.yaml", &format!("test-paths: {globs}\n"));

        s.exits(2, "verify").says(problem).says("fixstack.yaml:6");
    }
}

#[test]
fn a_comment_with_an_empty_test_passes_without() {
    let s = fixed(
        &[("lib.sh", LIBRARY)],
        &[
            ("lib.sh", COMMENTED_LIBRARY),
            ("test_new.sh", ". ./lib.sh\n"),
        ],
        "{name: t, run: sh test_new.sh}",
    );

    let run = s.exits(1, "verify --prove");

    assert_eq!(run.each("proof"), "passes-without");
    assert_eq!(run.each("kept"), r#"["test_new.sh"]"#);
}

#[test]
fn a_fix_of_tests_alone_has_nothing_to_prove() {
    let s = fixed(
        &[("tests/t.sh", "false\n")],
        &[("tests/t.sh", "true\n")],
        "{name: t, run: sh tests/t.sh}",
    );
    s.append("fixes/0001-f.yaml", "test-paths: []\n");
    assert_eq!(s.ok("verify --prove --record").each("proof"), "proven");

    s.replace("fixes/0001-f.yaml", "test-paths: []\n", "");
    let run = s.ok("verify --prove --record --strict --build true");

    assert_eq!(run.each("proof"), "not-run");
    assert_eq!(run.each("proof_gap"), "only-tests");
    assert_lacks(&s.read("fixstack.evidence.json"), "proven");
}

#[test]
fn a_test_that_goes_out_with_the_fix_proves_nothing_however_it_is_run() {
    for command in [
        "sh new.sh",
        "X=1 sh $FIXSTACK_TREE/new.sh",
        "cd . && ./new.sh 2>&1 || sh new.sh",
        "make -s new.sh",
        "sh new.sh 2>/dev/null || exit 1",
        "test -f new.sh",
    ] {
        let s = fixed(
            &[("lib.sh", LIBRARY), ("Makefile", "all:\n")],
            &[("lib.sh", COMMENTED_LIBRARY), ("new.sh", "true\n")],
            &format!("{{name: t, run: '{command}'}}"),
        );

        let run = s.ok("verify --prove");

        assert_eq!(run.each("proof"), "unviable", "{command}");
        assert_eq!(run.each("proof_gap"), "missing-file", "{command}");
    }
}

#[test]
fn a_silent_failure_counts_if_it_stays_beside_the_new_files() {
    let s = fixed(
        &[("lib.sh", LIBRARY)],
        &[("lib.sh", FIXED_LIBRARY), ("NEWS", "Rounds up.\n")],
        "{name: t, run: '. ./lib.sh; [ $(half 3) = 2 ]'}",
    );

    let run = s.ok("verify --prove");

    run.says("with only its new files");
    assert_eq!(run.each("proof"), "proven");
}

#[test]
fn tests_in_the_file_of_the_code_stay_when_it_goes() {
    let old =
        "pub fn half(n: u32) -> u32 { n / 2 }\n#[test]\nfn even() { assert_eq!(half(4), 2); }\n";
    let fixed_code = old.replace("n / 2", "n.div_ceil(2)");
    let new_test = format!("{fixed_code}#[test]\nfn odd() {{ assert_eq!(half(3), 2); }}\n");
    let new_check = fixed_code.replace("half(4)", "half(3)");
    let build = "rustc --test lib.rs -o ../t";

    for (new, command) in [
        (&new_test, format!("{build} && ../t odd")),
        (&new_test, format!("{build} && ../t")),
        (&new_test, format!("{build} && ../t odd | grep -q 1.passed")),
        (&new_check, format!("{build} && ../t")),
    ] {
        let test = format!("{{name: t, run: '{command}'}}");
        let s = fixed(&[("lib.rs", old)], &[("lib.rs", new)], &test);

        let run = s.ok("verify --prove --strict --build true");

        assert_eq!(run.each("proof"), "proven", "{command}");
        assert_eq!(run.each("kept"), r#"["lib.rs"]"#);
    }
}

#[test]
fn a_change_above_a_file_s_tests_can_be_parted_from_them() {
    let old = "fn half() {}\n\n#[test]\nfn even() {}\n";
    let new = old.replace("half", "halve");
    let s = fixed(
        &[("lib.rs", old)],
        &[("lib.rs", &new)],
        "{name: t, run: grep -q even lib.rs}",
    );

    assert_eq!(s.exits(1, "verify --prove").each("proof"), "passes-without");
}

#[test]
fn the_line_that_registers_a_new_test_stays() {
    let old = "run:\n\ttrue\n";
    let s = fixed(
        &[("lib.sh", LIBRARY), ("Makefile", old)],
        &[
            ("lib.sh", FIXED_LIBRARY),
            ("tests/half.sh", NEW_CHECK),
            ("Makefile", &format!("{old}\tsh tests/half.sh\n")),
        ],
        "{name: t, run: make -s}",
    );
    assert_eq!(s.ok("verify --prove").each("proof"), "proven");
}

#[test]
fn a_later_fix_that_only_builds_on_the_tests_stays() {
    let s = with_regression_test("tests/half.sh");
    let reworded = NEW_CHECK.replace("got", "found");
    let rest = format!("needs: [1]\n{UNTESTED}");
    s.diff_fix(2, "tests/half.sh", NEW_CHECK, &reworded, &rest);

    let run = s.ok("verify --prove");

    assert_eq!(run.each("taken_out_with"), "[] []");
    let failure = &run.json["fixes"][0]["proof_failure"];
    assert_eq!(failure["lines"], json!(["found 1"]));
}

#[test]
fn a_test_that_goes_out_with_a_dependent_is_no_ground_for_retiring() {
    let s = fixed(
        &[("lib.sh", LIBRARY), ("tests/half.sh", OLD_CHECK)],
        &[("lib.sh", FIXED_LIBRARY)],
        "{name: t, run: sh tests/half.sh}",
    );
    let tidied = FIXED_LIBRARY.replace("$1 + 1", "1 + $1");
    let files = [("lib.sh", &*tidied), ("tests/half.sh", NEW_CHECK)];
    s.files_fix(2, &files, UNTESTED);

    let run = s.ok("verify --prove");

    assert_eq!(run.each("taken_out_with"), "[2] []");
    assert_eq!(run.each("proof_gap"), "inseparable null");
}

#[test]
fn a_fix_that_a_later_one_has_replaced_takes_no_build() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    let guarded = lines(&[(20, "20\nguard")]);
    s.files_fix(
        1,
        &[("a", &guarded)],
        &tested("{name: t, run: grep -q guard a}"),
    );
    s.files_fix(2, &[("a", &lines(&[(2, "2\nguard")]))], UNTESTED);
    s.ok("verify --build true");

    let run = s.exits(1, "verify --prove --build true");

    assert_eq!(run.each("proof"), "passes-without not-run");
    run.says("fix 2 has replaced all of its code");
    assert_lacks(&run.stderr, "full build");
}

#[test]
fn what_may_be_a_test_that_went_out_is_no_ground_for_retiring() {
    for (file, line) in [("cases.txt", "3 2\n"), ("testlib.c", "half(3);\n")] {
        let s = fixed(
            &[("lib.sh", LIBRARY), (file, "old\n")],
            &[
                ("lib.sh", FIXED_LIBRARY),
                ("tests/odd.sh", NEW_CHECK),
                (file, line),
            ],
            "{name: t, run: 'true'}",
        );

        assert_eq!(
            s.ok("verify --prove").each("proof_gap"),
            "inseparable",
            "{file}"
        );
    }
}

#[test]
fn taking_out_only_the_news_shows_nothing() {
    let s = fixed(
        &[("pkg/test/client.sh", LIBRARY)],
        &[
            ("pkg/test/client.sh", FIXED_LIBRARY),
            ("NEWS", "Rounds up.\n"),
        ],
        "{name: t, run: 'true'}",
    );

    assert_eq!(s.ok("verify --prove").each("proof_gap"), "only-tests");
}
