//! `bump` and `forecast`.

use insta::assert_snapshot;
use sha2::{Digest, Sha256};

use crate::fixtures::*;
use crate::support::*;

#[test]
fn a_bump_that_goes_through() {
    let s = applied();
    s.commit("Near", &[("a", &lines(&[(3, "near")]))]);
    s.commit("Take fix 2", &[("b", &lines(&[(5, "two")]))]);

    assert_snapshot!(s.transcript("bump main --dry-run"), @"
    $ fixstack bump main --dry-run
    source: a68b1df1 (2026-01-01) → 839edad6 (2026-01-01), 2 new commits
      fix 1 (f)  merged
      fix 2 (f)  absorbed  839edad6 makes the same change
    merged, not verified; no committed file has changed
    [exit 0]
    ");
    assert_snapshot!(s.transcript("bump main"), @"
    $ fixstack bump main
    source: a68b1df1 (2026-01-01) → 839edad6 (2026-01-01), 2 new commits
      fix 1 (f)  merged
      fix 2 (f)  absorbed  839edad6 makes the same change
    merged, not verified: 1 absorbed, 1 merged
    the report is in .fixstack/bump-report.md
    updated LOCAL_FIXES.md, fixes/0002-f.yaml, fixstack.lock, fixstack.yaml, patches/1.patch
    [exit 0]
    ");
    assert_snapshot!(s.transcript("bump"), @"
    $ fixstack bump
      fix 1 (f)  clean
    no pin has moved: name a revision, or change the pin in the manifest
    the report is in .fixstack/bump-report.md
    [exit 0]
    ");
}

#[test]
fn a_bump_of_a_layer() {
    let s = with_layer();
    s.sh("git -C ../up checkout -q fork");
    s.commit("More", &[("b", &lines(&[(25, "more")]))]);

    assert_snapshot!(s.transcript("bump fork --layer fork"), @"
    $ fixstack bump fork --layer fork
    fork: 56836578 (2026-01-01) → 1dcd59b3 (2026-01-01), 1 new commit
      layer fork  clean
      fix 1 (f)   clean
      fix 2 (f)   clean
    merged, not verified: 2 clean
    the report is in .fixstack/bump-report.md
    updated LOCAL_FIXES.md, fixstack.lock, fixstack.yaml
    [stderr]
    warning: upstream's branch is not at hand, so layer fork may have merged commits newer than the pin
      help: name a clone of upstream with --reference to have that checked
    [exit 0]
    ");
}

#[test]
fn an_unknown_revision() {
    let s = applied();

    assert_snapshot!(s.transcript("bump no-such-revision"), @"
    $ fixstack bump no-such-revision
    [stderr]
    error: cannot find `no-such-revision` of ../up
      searched ../up/.git
      help: check the revision's spelling
    [exit 2]
    ");
}

#[test]
fn a_conflict_stops_the_bump() {
    let s = with_upstream_clash();

    assert_snapshot!(s.transcript("bump main --dry-run"), @r#"
    $ fixstack bump main --dry-run
    source: a68b1df1 (2026-01-01) → 324d1d72 (2026-01-01), 1 new commit
      fix 1 (f)  conflict
      fix 2 (f)  clean
    the bump would stop; nothing was changed
    [stderr]
    error: fix 1 (f): conflict
      --> fixes/0001-f.yaml:4:1
      a: 1 hunk in conflict, since 324d1d72 "Clash"
    [exit 1]
    "#);
    assert_snapshot!(s.transcript("bump main"), @r#"
    $ fixstack bump main
    source: a68b1df1 (2026-01-01) → 324d1d72 (2026-01-01), 1 new commit
      fix 1 (f)  conflict
      fix 2 (f)  clean
    stopped; no committed file has changed
    the report is in .fixstack/bump-report.md
    [stderr]
    error: fix 1 (f): conflict
      --> .fixstack/tree/a:5:1
      a: 1 hunk in conflict, since 324d1d72 "Clash"
      help: edit the conflict markers in .fixstack/tree, then run `fixstack bump --continue`
    [exit 1]
    "#);
    assert_snapshot!(s.sh("sed -n '/^<<<<<<</,/^>>>>>>>/p' .fixstack/tree/a"), @"
    <<<<<<< upstream
    theirs
    =======
    one
    >>>>>>> fix 1 (f)
    ");
    assert_snapshot!(s.transcript("apply"), @"
    $ fixstack apply
    [stderr]
    error: a bump has stopped, and waits in the tree
      help: finish it with `fixstack bump --continue`, or drop it with `fixstack bump --abort`
    [exit 1]
    ");
}

#[test]
fn continue_needs_the_conflict_resolved() {
    let s = stopped_bump();

    assert_snapshot!(s.transcript("bump --continue"), @"
    $ fixstack bump --continue
    source: a68b1df1 (2026-01-01) → 324d1d72 (2026-01-01), 1 new commit
      fix 1 (f)  conflict
      fix 2 (f)  clean
    stopped; no committed file has changed
    the report is in .fixstack/bump-report.md
    [stderr]
    error: a still has conflict markers, for fix 1
      --> .fixstack/tree/a:5:1
      help: resolve them, then run `fixstack bump --continue`; `--abort` drops the bump
    [exit 1]
    ");

    s.edit("a", &lines(&[(5, "both")]));
    assert_snapshot!(s.transcript("bump --continue"), @"
    $ fixstack bump --continue
    source: a68b1df1 (2026-01-01) → 324d1d72 (2026-01-01), 1 new commit
      fix 1 (f)  merged
      fix 2 (f)  clean
    merged, not verified: 1 clean, 1 merged
    the report is in .fixstack/bump-report.md
    updated LOCAL_FIXES.md, fixstack.lock, fixstack.yaml, patches/1.patch
    [exit 0]
    ");
}

#[test]
fn abort_drops_a_stopped_bump() {
    let s = stopped_bump();

    assert_snapshot!(s.transcript("bump --abort"), @"
    $ fixstack bump --abort
    dropped the bump: the pin has not moved; records that you changed meanwhile stay as they are
    [exit 0]
    ");
    assert_snapshot!(s.transcript("bump --abort"), @"
    $ fixstack bump --abort
    [stderr]
    error: no bump has stopped
      help: there is nothing to drop
    [exit 2]
    ");
    assert_snapshot!(s.transcript("bump --continue"), @"
    $ fixstack bump --continue
    [stderr]
    error: no bump has stopped
      help: start one with `fixstack bump REVISION`
    [exit 2]
    ");
}

#[test]
fn a_verified_bump() {
    let s = applied();
    s.commit("Far", &[("a", &lines(&[(25, "far")]))]);

    assert_snapshot!(s.transcript("bump main --verify --build true"), @"
    $ fixstack bump main --verify --build true
    source: a68b1df1 (2026-01-01) → e1c1af9a (2026-01-01), 1 new commit
      fix 1 (f)  clean
      fix 2 (f)  clean
    build passed
    fix 1 (f)
        passed     host    runs
        proof: proven at host level
            without the fix, `runs`: the command exited with 1
    fix 2 (f)
        passed     source  reads
        proof: proven at source level
            without the fix, `reads`: 0 matches in 2 files, expected at least 1
    tests: 2 passed
    proofs: 2 proven
    merged and verified: 2 clean
    the report is in .fixstack/bump-report.md
    updated LOCAL_FIXES.md, fixstack.lock, fixstack.yaml
    [stderr]
    a full build is coming, in .fixstack/build: nothing has been built there yet
    building: run
    running 2 tests
    proving fix 1 (1 of 2): with it
    a full build is coming, in .fixstack/scratch/build: other trees are built apart from yours; `verify --prove --in-place` proves in yours
    building: run
    proving fix 1 (1 of 2): without it
    building: run
    proving fix 1 (1 of 2): with it back
    building: run
    proving fix 2 (2 of 2): with it
    proving fix 2 (2 of 2): without it
    proving fix 2 (2 of 2): with it back
    [exit 0]
    ");
}

#[test]
fn no_verify_finishes_a_bump_whose_build_fails() {
    let s = applied();
    let tip = s.commit("Far", &[("a", &lines(&[(25, "far")]))]);
    let before = s.snapshot("");
    let builds = || s.read("../builds").lines().count();

    assert_snapshot!(s.transcript("bump main --verify --build 'echo >> $FIXSTACK_ROOT/../builds; false'"), @"
    $ fixstack bump main --verify --build 'echo >> $FIXSTACK_ROOT/../builds; false'
    source: a68b1df1 (2026-01-01) → e1c1af9a (2026-01-01), 1 new commit
      fix 1 (f)  clean
      fix 2 (f)  clean
    build failed
    fix 1 (f)
        not-run    host    runs: the build has failed
        proof: not-run: the build fails even with the fix
    fix 2 (f)
        passed     source  reads
        proof: not-run: the build fails even with the fix
    tests: 1 not-run, 1 passed
    proofs: 2 not-run
    merged, not verified; no committed file has changed
    the report is in .fixstack/bump-report.md
    [stderr]
    a full build is coming, in .fixstack/build: nothing has been built there yet
    building: run
    running 2 tests
    error: build step `run` failed: the command exited with 1
      help: its output is in .fixstack/logs/build-1.log
    error: the stack has merged, and is not verified: the pin has not moved
      help: mend it in .fixstack/tree, with `fixstack new TITLE` and `fixstack capture`; or `fixstack bump --continue --no-verify` moves the pin as it is
    [exit 1]
    ");
    s.exits(1, "bump --continue").says("build");
    assert_eq!(s.snapshot(""), before);
    assert_eq!(builds(), 2);

    assert_snapshot!(s.transcript("bump --continue --no-verify"), @"
    $ fixstack bump --continue --no-verify
    source: a68b1df1 (2026-01-01) → e1c1af9a (2026-01-01), 1 new commit
      fix 1 (f)  clean
      fix 2 (f)  clean
    merged, not verified: 2 clean
    the report is in .fixstack/bump-report.md
    updated LOCAL_FIXES.md, fixstack.lock, fixstack.yaml
    [exit 0]
    ");
    assert_eq!(builds(), 2);
    assert_contains(&s.read("fixstack.yaml"), &tip);
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (25, "far")]));
    s.ok("check");
}

/// The two fixes on the archive `../1.tar.gz`, with a newer `../2.tar.gz` beside it.
fn on_an_archive() -> Sandbox {
    let s = two_fixes();
    s.commit("Far", &[("a", &lines(&[(25, "far")]))]);
    s.sh("git -C ../up archive --prefix=up/ -o ../1.tar.gz HEAD~
        git -C ../up archive --prefix=up/ -o ../2.tar.gz HEAD
        rm fixstack.yaml
        fixstack init --archive ../1.tar.gz
        fixstack render
        fixstack apply");
    s
}

fn checksum(s: &Sandbox, file: &str) -> String {
    let digest = Sha256::digest(std::fs::read(s.path(file)).unwrap());
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Names the archives' checksums, which depend on git's compressor.
fn name_checksums(s: &Sandbox, mut transcript: String) -> String {
    for number in [1, 2] {
        let sum = checksum(s, &format!("../{number}.tar.gz"));
        let whole_or_short = regex::Regex::new(&format!("{}[0-9a-f]*", &sum[..8])).unwrap();
        let name = format!("[sum {number}]");
        transcript = whole_or_short.replace_all(&transcript, name).into_owned();
    }
    transcript
}

#[test]
fn sha256_accepts_the_archive_that_has_it() {
    let s = on_an_archive();
    let sum = checksum(&s, "../2.tar.gz");

    let transcript = s.transcript(&format!("bump ../2.tar.gz --sha256 {sum}"));

    assert_snapshot!(name_checksums(&s, transcript), @"
    $ fixstack bump ../2.tar.gz --sha256 [sum 2]
    source: 1.tar.gz ([sum 1]) → 2.tar.gz ([sum 2])
      fix 1 (f)  clean
      fix 2 (f)  clean
    merged, not verified: 2 clean
    the report is in .fixstack/bump-report.md
    updated LOCAL_FIXES.md, fixstack.lock, fixstack.yaml
    [exit 0]
    ");
    assert_contains(&s.read("fixstack.yaml"), &sum);
    assert_eq!(s.tree("a"), lines(&[(5, "one"), (25, "far")]));
}

#[test]
fn sha256_refuses_another_archive() {
    let s = on_an_archive();
    let before = s.snapshot("");

    let transcript = s.transcript(&format!("bump ../2.tar.gz --sha256 {}", "0".repeat(64)));

    assert_snapshot!(name_checksums(&s, transcript), @"
    $ fixstack bump ../2.tar.gz --sha256 0000000000000000000000000000000000000000000000000000000000000000
    [stderr]
    error: the checksum of ../2.tar.gz is [sum 2], not 0000000000000000000000000000000000000000000000000000000000000000
      help: correct the SHA256 that was given, or get the archive again
    [exit 3]
    ");
    assert_eq!(s.snapshot(""), before);
    assert_eq!(s.tree("a"), lines(&[(5, "one")]));
}

#[test]
fn a_clear_forecast() {
    let s = applied();
    s.commit("Far", &[("a", &lines(&[(25, "far")]))]);

    assert_snapshot!(s.transcript("forecast --strict"), @"
    $ fixstack forecast --strict
    1 commit from a68b1df1 to e1c1af9a
    a bump to e1c1af9a would not stop
    [exit 0]
    ");
}

#[test]
fn a_forecast_names_the_commit_that_breaks_a_fix() {
    let s = with_upstream_clash();
    s.commit("Later", &[]);

    assert_snapshot!(s.transcript("forecast"), @"
    $ fixstack forecast
    2 commits from a68b1df1 to 83b0a77b
      fix 1  conflict  at 324d1d72 (+1, 2026-01-01)  Clash
    the furthest clean pin is a68b1df161dd6e6accc2fbaa05ddceb92f93be32 (+0)
    [exit 0]
    ");
    assert_snapshot!(s.transcript("forecast --strict"), @"
    $ fixstack forecast --strict
    2 commits from a68b1df1 to 83b0a77b
      fix 1  conflict  at 324d1d72 (+1, 2026-01-01)
    the furthest clean pin is a68b1df161dd6e6accc2fbaa05ddceb92f93be32 (+0)
    [stderr]
    error: fix 1 breaks at 324d1d72916e78bd2034738051c65cc60be56454: Clash
    [exit 1]
    ");
}
