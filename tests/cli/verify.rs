//! Building and testing: what counts as passed, limits, reuse, evidence and shards.

use crate::support::*;

/// One fix, which writes `five` into the file `a`, with these tests.
fn with_tests(tests: &[&str]) -> Sandbox {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    s.line_fix(1, "a", 5, "five", &tested(&tests.join(", ")));
    s
}

#[test]
fn not_run_is_not_passed() {
    let s = with_tests(&[
        "{name: a, present: five, count: 1}",
        "{name: b, run: grep -q five a}",
        "{name: c, run: 'true', requires: [gpu]}",
        "{name: d, runner: host, args: ['a b']}",
        "{name: e, run: test -f $FIXSTACK_BUILD/made}",
    ]);
    let run = s.ok("verify");
    assert_eq!(run.results(), "passed passed not-run not-run not-run");
    assert_eq!(run.json["build"]["result"], "not-run");
    s.exits(1, "verify --strict").says("--build");

    let host = "\
capabilities: [gpu]
runners: {host: test 'a b' =}
build: [{run: touch $FIXSTACK_BUILD/made}]
";
    s.write("fixstack.local.yaml", host);
    let run = s.ok("verify --strict");
    assert_eq!(run.results(), "passed passed passed passed passed");

    let run = s.exits(1, "verify --build false");
    run.says("build step `run` failed");
    assert_eq!(run.results(), "passed not-run not-run not-run not-run");
}

#[test]
fn a_glob_that_matches_no_file_fails() {
    let s = with_tests(&["{name: t, absent: x, in: [a, 'gone/**']}"]);

    s.exits(1, "verify").says("`gone/**` matches no file");
}

#[test]
fn a_time_out_ends_the_whole_group_and_endless_output_is_capped() {
    let s = with_tests(&[
        "{name: a, run: 'sleep 600 & echo $! > $FIXSTACK_ROOT/pid; wait', timeout: 1}",
        "{name: b, run: 'yes', timeout: 1}",
    ]);

    let run = s.exits(1, "verify");

    assert_eq!(run.results(), "timed-out timed-out");
    wait_until("the test's child has ended", || !s.is_running("pid"));
    let log = run.json["fixes"][0]["tests"][1]["log"].as_str().unwrap();
    let log_bytes = s.path(log).metadata().unwrap().len();
    assert!(log_bytes < 9 << 20, "the log has {log_bytes} bytes");
}

#[test]
fn independent_tests_run_at_once() {
    let waiting_for = |other: &str, name: &str| {
        let arrive = format!("touch $FIXSTACK_ROOT/{name}");
        let wait = format!("until test -f $FIXSTACK_ROOT/{other}; do sleep 0.05; done");
        format!("{{name: {name}, timeout: 60, run: '{arrive}; {wait}'}}")
    };
    let s = with_tests(&[&waiting_for("b", "a"), &waiting_for("a", "b")]);

    assert_eq!(s.ok("verify --jobs 2").results(), "passed passed");
}

/// Prints `N` and the variable `V`, and exits with the number of its arguments.
const TEST_PROGRAM: &str = r#"#include <cstdio>
#include <cstdlib>
#include "h.h"
int main(int n, char**) { std::printf("%d %s\n", N, std::getenv("V")); return n - 1; }
"#;

#[test]
fn a_change_recompiles_only_what_depends_on_it() {
    let s = Sandbox::new(&[
        ("h.h", "#define N 1\n"),
        ("a.c", "#include \"h.h\"\nint a = N;\n"),
        ("b.cpp", "int b;\n"),
    ]);
    s.write("t.cpp", TEST_PROGRAM);
    let test = "{name: t, cc: t.cpp, cases: [{env: {V: 7}, args: [x], exit: 1, stdout: 2 7}]}";
    s.diff_fix(1, "h.h", "#define N 1\n", "#define N 2\n", &tested(test));
    let build = "build: [{cc: {files: ['*.c', '*.cpp']}}]\n";
    s.append("fixstack.yaml", build);
    let compiled = |run: Run| run.json["build"]["steps"][0]["compiled"].to_string();

    assert_eq!(compiled(s.ok("verify")), r#"["a.c","b.cpp"]"#);
    assert_eq!(compiled(s.ok("verify")), "[]");

    s.replace("patches/1.patch", "N 2", "N 3");
    let run = s.exits(1, "verify");
    run.says(r#"printed "3 7" on stdout, expected "2 7""#);
    assert_eq!(compiled(run), r#"["a.c"]"#);
}

#[test]
#[ignore = "needs cmake"]
fn a_cmake_step_goes_on_past_errors() {
    let lists = "\
cmake_minimum_required(VERSION 3.10)
project(t C)
add_compile_options(-DN=${N})
add_library(a a.c)
add_library(b b.c)
";
    let s = Sandbox::new(&[
        ("CMakeLists.txt", lists),
        ("a.c", "int a[N];\n"),
        ("b.c", "int b[N];\n"),
    ]);
    s.append("fixstack.yaml", "build: [{cmake: {defines: {N: 1}}}]\n");
    let build = &s.ok("verify").json["build"];
    assert_eq!(build["result"], "passed", "{}", build["reason"]);

    s.replace("fixstack.yaml", "N: 1", "N: -1");
    let run = s.exits(1, "verify -j1");
    run.says("build step `cmake` failed");
    assert_eq!(items(&run.json["build"]["errors"]).len(), 2);
}

#[test]
fn evidence_adds_up_across_hosts_and_goes_stale() {
    let s = with_tests(&[
        "{name: text, present: five}",
        "{name: device, run: grep -q five a, requires: [gpu]}",
    ]);
    for host in ["name: amd\ncapabilities: [gpu]\n", "name: mac\n"] {
        s.write("fixstack.local.yaml", host);
        s.ok("verify --prove --record --junit ../junit.xml");
    }

    let page = s.read("LOCAL_FIXES.md");
    assert_contains(&page, "proven at device level; 2 of 2 passed");
    assert_contains(&page, "passed on amd, mac");
    assert_contains(&s.read("../junit.xml"), "<skipped");
    assert_eq!(s.ok("verify --prove --record").list("updated"), "");

    s.replace("patches/1.patch", "five", "five again");
    s.ok("render");
    let page = s.read("LOCAL_FIXES.md");
    assert_contains(&page, "not verified (stale)");
    assert_lacks(&page, "passed on");
}

#[test]
fn three_shards_merge_to_the_result_of_one_run() {
    let s = Sandbox::new(&[("a", &lines(&[]))]);
    for id in 1..=4 {
        let text = format!("fix{id}");
        let tests = tested(&format!(
            "{{name: t, run: grep -q {text} a}}, {{name: d, run: 'true', requires: [gpu]}}"
        ));
        s.line_fix(id, "a", id as usize * 7, &text, &tests);
    }
    s.ok("render");

    for shard in 1..=3 {
        let run = s.copy().ok(&format!("verify --prove --shard {shard}/3"));
        s.write(&format!("../{shard}.json"), run.json.to_string());
    }
    let unsharded = s.copy();
    let whole = unsharded.ok("verify --prove --record");
    let merged = s.ok("merge ../1.json ../2.json ../3.json --record");
    assert_eq!(merged.json["fixes"], whole.json["fixes"]);
    assert_eq!(s.snapshot(""), unsharded.snapshot(""));

    s.exits(1, "merge ../1.json ../3.json")
        .says("shard 2/3 is missing");

    s.replace("patches/1.patch", "fix1", "fix1!");
    s.exits(1, "merge ../1.json ../2.json ../3.json")
        .says("another tree");
}
