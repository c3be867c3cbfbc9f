//! Random histories on both sides of a bump, with `git rebase` as the judge.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

/// A change to a run of lines.
#[derive(Clone, Debug)]
struct Splice {
    /// The first line, modulo the length of the file.
    at: usize,
    removed: usize,
    /// A number for each added line, from which its text is made.
    added: Vec<u8>,
}

type Commit = Vec<Splice>;

fn any_history() -> impl Strategy<Value = Vec<Commit>> {
    let parts = (0..1000_usize, 0..3_usize, vec(any::<u8>(), 0..3));
    let splice = parts.prop_map(|(at, removed, added)| Splice { at, removed, added });
    let commit = vec(splice, 1..3);
    vec(commit, 1..4)
}

/// Sixty lines, of which some repeat, as braces and blank lines do in code.
fn base_text() -> String {
    let line = |number| match number % 5 {
        4 => "}\n".to_owned(),
        _ => format!("{number}\n"),
    };
    (0..60).map(line).collect()
}

fn changed(text: &str, commit: &Commit, author: &str) -> String {
    let new_line = |number: &u8| match number {
        ..60 => "}\n".to_owned(),
        _ => format!("{author} {number}\n"),
    };

    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    for splice in commit {
        let start = splice.at % (lines.len() + 1);
        let end = lines.len().min(start + splice.removed);
        lines.splice(start..end, splice.added.iter().map(new_line));
    }
    lines.concat()
}

fn commit_all(s: &Sandbox, history: &[Commit], author: &str) {
    for commit in history {
        let text = changed(&s.read("../up/a"), commit, author);
        s.commit(author, &[("a", &text)]);
    }
}

/// Our commits are the project's fixes, and theirs are on upstream's `main`.
fn diverged(ours: &[Commit], theirs: &[Commit]) -> Sandbox {
    let s = Sandbox::new(&[("a", &base_text())]);
    s.sh("git -C ../up checkout -q -b ours");
    commit_all(&s, ours, "ours");
    s.sh("git -C ../up checkout -q main");
    commit_all(&s, theirs, "theirs");
    s.ok("import git ../up ours");
    s
}

#[test]
fn a_bump_agrees_with_git_and_one_that_stops_changes_nothing() {
    let mut runner = TestRunner::new(Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    });
    let clean_bumps = Cell::new(0);
    let stopped_bumps = Cell::new(0);

    let result = runner.run(&(any_history(), any_history()), |(ours, theirs)| {
        let s = diverged(&ours, &theirs);
        let before = s.snapshot("");

        let bump = s.run("bump main");
        let rebase = s.sh("cd ../up; git rebase -q main ours >/dev/null 2>&1 && echo ok || true");

        if bump.code != 0 {
            prop_assert_eq!(bump.code, 1);
            prop_assert_eq!(s.snapshot(""), before);
            stopped_bumps.update(|count| count + 1);
        } else if rebase == "ok" {
            prop_assert_eq!(s.tree("a"), s.read("../up/a"));
            s.sh("rm -r .fixstack; fixstack check; fixstack apply --locked");
            prop_assert_eq!(s.tree("a"), s.read("../up/a"));
            clean_bumps.update(|count| count + 1);
        }
        Ok(())
    });

    result.unwrap();
    assert!(clean_bumps.get() >= 10, "too few: {clean_bumps:?}");
    assert!(stopped_bumps.get() >= 10, "too few: {stopped_bumps:?}");
}
