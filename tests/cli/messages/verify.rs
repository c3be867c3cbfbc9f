//! `verify` and `merge`.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

#[test]
fn tests_that_pass() {
    let s = two_fixes();

    assert_snapshot!(s.transcript("verify"), @"
    $ fixstack verify
    applied 2 fixes to .fixstack/tree: 2 files written, 0 removed
    build not-run: no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml, or `build: []` to the manifest
    fix 1 (f)
        passed     host    runs
    fix 2 (f)
        passed     source  reads
    tests: 2 passed; the tree was not built
    updated LOCAL_FIXES.md, fixstack.lock
    [exit 0]
    ");
    assert_snapshot!(s.transcript("verify --build true --fresh --only 1"), @"
    $ fixstack verify --build true --fresh --only 1
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build passed
    fix 1 (f)
        passed     host    runs
    tests: 1 passed
    [stderr]
    a full build is coming, in .fixstack/build: --fresh trusts no earlier object
    building: run
    running 1 test
    [exit 0]
    ");
}

#[test]
fn a_test_that_fails() {
    let s = applied();
    s.replace(
        "fixes/0001-f.yaml",
        "grep -q one a",
        "'echo wrong answer; exit 4'",
    );

    assert_snapshot!(s.transcript("verify"), @"
    $ fixstack verify
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build not-run: no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml, or `build: []` to the manifest
    fix 1 (f)
        failed     host    runs
    fix 2 (f)
        passed     source  reads
    tests: 1 passed, 1 failed; the tree was not built
    updated LOCAL_FIXES.md, fixstack.lock
    [stderr]
    error: fix 1 (f): test `runs` failed: the command exited with 4
      --> fixes/0001-f.yaml:5:9
      wrong answer
      help: its output is in .fixstack/logs/test-0001-1-runs.log
    [exit 1]
    ");
}

#[test]
fn the_cause_of_a_failure_is_told_once() {
    for (test, arguments, cause) in [
        ("exit 4", "", "exited with 4"),
        ("'true'", "", "do not read"),
        ("'true'", "--build 'exit 5'", "exited with 5"),
    ] {
        for command in ["verify --prove", "bump main --verify"] {
            let s = applied();
            s.replace("fixes/0001-f.yaml", "grep -q one a", test);
            s.commit("Far", &[("a", &lines(&[(25, "far")]))]);

            let transcript = s.transcript(&format!("{command} {arguments}"));

            assert_eq!(transcript.matches(cause).count(), 1, "{transcript}");
        }
    }
}

#[test]
fn a_build_that_fails() {
    let s = applied();

    assert_snapshot!(s.transcript("verify --build 'echo a:5:1: error: no such thing; exit 1'"), @"
    $ fixstack verify --build 'echo a:5:1: error: no such thing; exit 1'
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build failed
    fix 1 (f)
        not-run    host    runs: the build has failed
    fix 2 (f)
        passed     source  reads
    tests: 1 not-run, 1 passed
    [stderr]
    a full build is coming, in .fixstack/build: nothing has been built there yet
    building: run
    running 2 tests
    error: no such thing
      --> a:5
      this line belongs to fix 1
    error: build step `run` failed: the command exited with 1
      help: its output is in .fixstack/logs/build-1.log
    [exit 1]
    ");
}

#[test]
fn strict_refuses_what_was_not_run() {
    let s = applied();
    s.replace(
        "fixes/0001-f.yaml",
        "name: runs,",
        "name: runs, requires: [gpu],",
    );

    assert_snapshot!(s.transcript("verify --strict"), @"
    $ fixstack verify --strict
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build not-run
    fix 1 (f)
        not-run    device  runs
    fix 2 (f)
        passed     source  reads
    tests: 1 not-run, 1 passed; the tree was not built
    updated LOCAL_FIXES.md, fixstack.lock
    [stderr]
    error: the build is not-run: no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml, or `build: []` to the manifest
    error: fix 1 (f): test `runs` not-run: needs gpu, which the machine file does not list under `capabilities`
      --> fixes/0001-f.yaml:5:9
    [exit 1]
    ");
}

#[test]
fn proofs() {
    let s = applied();

    assert_snapshot!(s.transcript("verify --prove --record"), @"
    $ fixstack verify --prove --record
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build not-run: no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml, or `build: []` to the manifest
    fix 1 (f)
        passed     host    runs
        proof: proven at host level
            without the fix, `runs`: the command exited with 1
    fix 2 (f)
        passed     source  reads
        proof: proven at source level
            without the fix, `reads`: 0 matches in 2 files, expected at least 1
    tests: 2 passed
    proofs: 2 proven; the tree was not built
    updated LOCAL_FIXES.md, fixstack.evidence.json
    [stderr]
    proving fix 1 (1 of 2): with it
    proving fix 1 (1 of 2): without it
    proving fix 1 (1 of 2): with it back
    proving fix 2 (2 of 2): with it
    proving fix 2 (2 of 2): without it
    proving fix 2 (2 of 2): with it back
    [exit 0]
    ");
}

#[test]
fn a_test_that_passes_without_its_fix() {
    let s = applied();
    s.replace("fixes/0001-f.yaml", "grep -q one a", "grep -q 30 a");

    assert_snapshot!(s.transcript("verify --prove"), @"
    $ fixstack verify --prove
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build not-run: no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml, or `build: []` to the manifest
    fix 1 (f)
        passed     host    runs
        proof: passes-without
    fix 2 (f)
        passed     source  reads
        proof: proven at source level
            without the fix, `reads`: 0 matches in 2 files, expected at least 1
    tests: 2 passed
    proofs: 1 passes-without, 1 proven; the tree was not built
    updated LOCAL_FIXES.md, fixstack.lock
    [stderr]
    proving fix 1 (1 of 2): with it
    proving fix 1 (1 of 2): without it
    proving fix 1 (1 of 2): seeing why its tests pass
    proving fix 1 (1 of 2): seeing why its tests pass
    proving fix 2 (2 of 2): with it
    proving fix 2 (2 of 2): without it
    proving fix 2 (2 of 2): with it back
    error: fix 1 (f) is not proven (passes-without): its tests pass without it: they miss the defect, or upstream has fixed it another way
      --> fixes/0001-f.yaml:5:1
      help: write a test that fails without the fix; if the defect is gone, run `fixstack retire 1`
    [exit 1]
    ");
}

#[test]
fn a_proof_with_the_fix_s_own_test_and_one_that_cannot_start() {
    let s = no_fixes();
    let check = "grep -q one a || { echo 'line 5: expected one'; exit 1; }\n";
    let files = [("a", &*lines(&[(5, "one")])), ("tests/a.sh", check)];
    s.files_fix(1, &files, &tested("{name: own, run: sh tests/a.sh}"));
    let files = [("b", &*lines(&[(5, "two")])), ("data", "x\n")];
    s.files_fix(
        2,
        &files,
        &tested("{name: reads, run: 'test -f data || { echo no data; false; }'}"),
    );
    s.ok("verify --build true");

    assert_snapshot!(s.transcript("verify --prove --in-place --build true"), @"
    $ fixstack verify --prove --in-place --build true
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build passed
    fix 1 (f)
        passed     host    own
        proof: proven at host level
            test files left in place: tests/a.sh
            without the fix, `own`: the command exited with 1
            | line 5: expected one
            its output is in .fixstack/logs/without-1-test-0001-1-own.log
    fix 2 (f)
        passed     host    reads
        proof: unviable: without the fix `reads` misses a file or a command, which proves nothing
            without the fix, `reads`: the command exited with 1
            | no data
            its output is in .fixstack/logs/without-2-test-0002-1-reads.log
            help: list the test's own files under `test-paths`; if this failure is the defect, have the test print it, and match that with `fails-with`
    tests: 2 passed
    proofs: 1 unviable, 1 proven
    [stderr]
    building: run
    running 2 tests
    proving fix 1 (1 of 2): without it
    building: run
    proving fix 1 (1 of 2): with it back
    building: run
    proving fix 2 (2 of 2): without it
    building: run
    proving fix 2 (2 of 2): restoring the tree and the build
    building: run
    [exit 0]
    ");
}

#[test]
fn merge_joins_shards_and_misses_none() {
    let s = applied();
    s.write("fixstack.local.yaml", "name: builder\n");
    for shard in 1..=2 {
        let run = s.ok(&format!("verify --shard {shard}/2"));
        s.write(&format!("../{shard}.json"), run.json.to_string());
    }

    assert_snapshot!(s.transcript("merge ../1.json ../2.json"), @"
    $ fixstack merge ../1.json ../2.json
    applied 2 fixes to .fixstack/tree: 0 files written, 0 removed
    build not-run: no build step is set: pass --build 'CMD', or add `build:` to fixstack.local.yaml, or `build: []` to the manifest
    fix 1 (f)
        passed     host    runs
    fix 2 (f)
        passed     source  reads
    tests: 2 passed; the tree was not built
    [exit 0]
    ");
    assert_snapshot!(s.transcript("merge ../1.json"), @"
    $ fixstack merge ../1.json
    [stderr]
    error: for machine builder, shard 2/2 is missing
      help: give each shard of one run once; machines of the same kind need a `name` in their machine files
    [exit 1]
    ");
}
