//! `init` and `demo`.

use insta::assert_snapshot;

use crate::fixtures::*;
use crate::support::*;

#[test]
fn init_starts_a_project_once() {
    let s = no_fixes();
    s.sh("rm fixstack.yaml");

    assert_snapshot!(s.transcript("init --git ../up"), @"
    $ fixstack init --git ../up
    next: `fixstack import` adopts existing fixes, and `fixstack new TITLE` begins one
    updated .gitattributes, .gitignore, fixes/schema/manifest.json, fixes/schema/record.json, fixstack.yaml
    [exit 0]
    ");
    assert_snapshot!(s.transcript("init --git ../up"), @"
    $ fixstack init --git ../up
    [stderr]
    error: this folder is a project already
      --> fixstack.yaml
      help: edit the manifest, or start in another folder
    [exit 2]
    ");
}

#[test]
fn init_needs_a_source_within_reach() {
    let s = Sandbox::empty();

    assert_snapshot!(s.transcript("init"), @"
    $ fixstack init
    [stderr]
    error: the project needs a source
      help: give --git URL, --archive URL, --path DIR, or --from an UPSTREAM or CMake file
    [exit 2]
    ");
    assert_snapshot!(s.transcript("init --git ../no-such-repository --offline"), @"
    $ fixstack init --git ../no-such-repository --offline
    [stderr]
    error: cannot find `HEAD` of ../no-such-repository
      help: there is no git repository at that path: correct it, or name a clone with --reference
    [exit 3]
    ");
}

#[test]
fn the_demo_explains_each_step() {
    let s = Sandbox::empty();

    assert_snapshot!(s.transcript("demo d"), @r#"
    $ fixstack demo d
    # Apply four fixes to release 1 of a small C++ library, build it, and test them
    $ fixstack verify
    applied 4 fixes to d/.fixstack/tree: 13 files written, 0 removed
    build passed
        tilekit: 5 of 5 units compiled
    fix 1 (gemm-scales-leak)
        passed     source  no-heap-pair
        passed     host    nothing-left-allocated
    fix 2 (scale-grid-stride)
        passed     host    scales-past-the-grid
        not-run    device  scales-on-a-device: needs gpu, which the machine file does not list under `capabilities`
    fix 3 (env-int-range)
        passed     source  old-parser-gone
        passed     host    settings-stay-in-range
    fix 4 (tile-count-round-up)
        passed     host    covers-partial-tiles
    tests: 1 not-run, 6 passed
    updated LOCAL_FIXES.md, fixstack.lock

    # Carry them to release 2
    $ fixstack bump v2
    source: v1 → v2, 1 new commit (7274371e..5794c698)
      fix 1 (gemm-scales-leak)     moved
      fix 2 (scale-grid-stride)    merged
      fix 3 (env-int-range)        clean
      fix 4 (tile-count-round-up)  absorbed  pull request #7 was merged as 5794c698
    merged, not verified: 1 clean, 1 moved, 1 absorbed, 1 merged
    the report is in .fixstack/bump-report.md
    updated LOCAL_FIXES.md, fixes/0004-tile-count-round-up.yaml, fixstack.lock, fixstack.yaml, patches/0002-scale-grid-stride.patch

    # Prove that each fix is still needed: its tests must fail without it
    $ fixstack verify --prove --in-place --record
    applied 3 fixes to d/.fixstack/tree: 0 files written, 0 removed
    build passed
        tilekit: 2 of 5 units compiled
    fix 1 (gemm-scales-leak)
        passed     source  no-heap-pair
        passed     host    nothing-left-allocated
        proof: proven at host level
            without the fix, `nothing-left-allocated`: the program exited with 1
            | arrays leaked by one gemm: 1
            its output is in .fixstack/logs/without-1-test-0001-2-nothing-left-allocated.log
    fix 2 (scale-grid-stride)
        passed     host    scales-past-the-grid
        not-run    device  scales-on-a-device: needs gpu, which the machine file does not list under `capabilities`
        proof: proven at host level
            test files left in place: tests/scale_large.cpp
            without the fix, `scales-past-the-grid`: the command exited with 1
            | element 2048 of 4101 is 1, expected 3
            its output is in .fixstack/logs/without-2-test-0002-1-scales-past-the-grid.log
    fix 3 (env-int-range)
        passed     source  old-parser-gone
        passed     host    settings-stay-in-range
        proof: proven at host level
            without the fix, `settings-stay-in-range`: case would wrap to zero printed "0" on stdout, expected "16" (2 cases failed)
            | 0
            | -2147483648
            its output is in .fixstack/logs/without-3-test-0003-2-settings-stay-in-range.log
    fix 4 (tile-count-round-up), retired
        passed     host    covers-partial-tiles
    tests: 1 not-run, 6 passed
    proofs: 3 proven
    updated LOCAL_FIXES.md, fixstack.evidence.json

    # Look ahead: the next release would merge cleanly, and no longer compile
    $ fixstack drift next
    removed   tilekit::Thread::total
        at tilekit/elementwise.cpp:18 (fix 2)
        by 2cc87327 Rename Thread::total to grid_size (#9)
       was std::size_t total() const

    # Package the candidates for upstream
    $ fixstack export --out packages
      0002-scale-grid-stride  for upstream@5794c698
      0003-env-int-range      for upstream@5794c698
      fix 1 stays. Kept local: It is safe only while launches are synchronous, and upstream may want to change that.
      fix 4 stays. Retired: Absorbed at 5794c698: pull request #7 was merged as 5794c698.
    wrote 2 packages to packages

    # Put it all on one page
    $ fixstack report --html report.html
    wrote report.html

    The project is in d: read LOCAL_FIXES.md, fixes/ and packages/ there.
    [stderr]
    a full build is coming, in .fixstack/build: nothing has been built there yet
    building: tilekit
    running 7 tests
    building: tilekit
    running 7 tests
    proving fix 1 (1 of 3): without it
    proving fix 1 (1 of 3): with it back
    proving fix 2 (2 of 3): without it
    building: tilekit
    proving fix 2 (2 of 3): with it back
    building: tilekit
    proving fix 3 (3 of 3): without it
    proving fix 3 (3 of 3): with it back
    [exit 0]
    "#);
    assert_snapshot!(s.transcript("demo d"), @"
    $ fixstack demo d
    [stderr]
    error: d is not empty
      help: name a new folder, or none to get a temporary one
    [exit 2]
    ");
}
