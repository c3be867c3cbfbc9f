use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;

/// At a line: how many lines go, and which come.
type Change = (usize, usize, Vec<u8>);

fn changed(text: &str, changes: &[Change], author: &str) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    for (at, removed, added) in changes {
        let at = at % (lines.len() + 1);
        // Some lines repeat, as braces and blank lines do in code.
        let line = |number: &u8| {
            if *number < 60 {
                "}".to_owned()
            } else {
                format!("{author} {number}")
            }
        };
        lines.splice(at..(at + removed).min(lines.len()), added.iter().map(line));
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

#[test]
fn a_bump_agrees_with_git_and_one_that_stops_changes_nothing() {
    let history = || {
        prop::collection::vec(
            prop::collection::vec(
                (
                    0..1000_usize,
                    0..3_usize,
                    prop::collection::vec(any::<u8>(), 0..3),
                ),
                1..3,
            ),
            1..4,
        )
    };
    let seen = std::cell::RefCell::new([0, 0]);
    let mut runner = TestRunner::new(Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    });
    let result = runner.run(&(history(), history()), |(ours, theirs)| {
        let base: String = (0..60)
            .map(|number| {
                if number % 5 == 4 {
                    "}\n".to_owned()
                } else {
                    format!("{number}\n")
                }
            })
            .collect();
        let s = Sandbox::new(&[("a", &base)]);
        for (author, commits, then) in [
            ("ours", &ours, "git checkout -q main"),
            ("theirs", &theirs, "true"),
        ] {
            s.sh(&format!(
                "git -C ../up checkout -q -B {}",
                if author == "ours" { "ours" } else { "main" }
            ));
            commits.iter().for_each(|changes| {
                drop(s.commit(
                    author,
                    &[("a", &changed(&s.read("../up/a"), changes, author))],
                ))
            });
            s.sh(&format!("cd ../up; {then}"));
        }
        s.ok("import git ../up ours");
        let (before, bump) = (s.snapshot(""), s.run("bump main"));
        let git_is_clean = s
            .sh("cd ../up; git rebase -q main ours >/dev/null 2>&1 && echo clean || true")
            == "clean";
        if bump.code != 0 {
            prop_assert_eq!((bump.code, s.snapshot("")), (1, before));
            seen.borrow_mut()[1] += 1;
        } else if git_is_clean {
            prop_assert_eq!(s.tree("a"), s.read("../up/a"));
            s.sh("rm -r .fixstack; fixstack check; fixstack apply --locked");
            prop_assert_eq!(s.tree("a"), s.read("../up/a"));
            seen.borrow_mut()[0] += 1;
        }
        Ok(())
    });
    result.unwrap();
    assert!(
        seen.borrow().iter().all(|count| *count >= 10),
        "too few clean or stopped bumps: {seen:?}"
    );
}
