//! Bumps of MLX's pull requests, each held against `git merge-tree`.
//!
//! It takes some minutes, and needs git 2.40 and a clone that has the pull requests:
//!
//! ```sh
//! FIXSTACK_REFERENCE=/path/to/mlx cargo test --test cli mlx_merges -- --ignored --nocapture
//! ```

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::real_mlx::{TIP, beside_mlx};
use crate::support::*;

/// One pull request in this many is bumped.
const STRIDE: usize = 4;
/// How many commits each bump goes, in turn. The short ones mostly end before the pull request was
/// merged, and the long ones after it.
const DISTANCES: [usize; 3] = [3, 25, 120];

/// One pull request as a fix on its merge base, and the commit to carry it to.
struct Bump {
    number: usize,
    head: String,
    from: String,
    to: String,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Comparison {
    SameTree,
    BothStop,
    /// Git is clean, and its tree has a function twice.
    GitDoublesAFunction,
    /// The request was merged on the way, so it is absorbed, whatever git makes of later changes to it.
    Landed,
    Unexplained(String),
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn every_difference_from_git_is_explained() {
    let clone = beside_mlx();
    let mut bumps = sampled_bumps(&clone);
    let merged_and_changed = Bump {
        number: 1564,
        head: clone
            .sh("git -C \"$(git -C ../up remote get-url origin)\" rev-parse refs/pull/1564/head"),
        from: "76f275b4".to_owned(),
        to: "9bc2183a".to_owned(),
    };
    assert_eq!(compare(&clone, &merged_and_changed), Comparison::Landed);
    bumps.push(merged_and_changed);

    let compared: Vec<Comparison> = bumps.par_iter().map(|bump| compare(&clone, bump)).collect();

    let mut numbers: BTreeMap<Comparison, Vec<usize>> = BTreeMap::new();
    for (bump, comparison) in bumps.iter().zip(compared) {
        numbers.entry(comparison).or_default().push(bump.number);
    }
    for (comparison, numbers) in &numbers {
        let first = &numbers[..numbers.len().min(10)];
        println!("{:4} {comparison:?} {first:?}", numbers.len());
    }
    assert!(bumps.len() >= 600, "only {} bumps", bumps.len());
    assert!(
        !numbers
            .keys()
            .any(|comparison| matches!(comparison, Comparison::Unexplained(_)))
    );
}

fn sampled_bumps(clone: &Sandbox) -> Vec<Bump> {
    let line = clone.sh(&format!(
        "git -C ../up rev-list --first-parent --reverse {TIP}"
    ));
    let line: Vec<&str> = line.lines().collect();
    let heads = clone.sh("git -C ../up ls-remote origin 'refs/pull/*/head'");

    let mut bumps = Vec::new();
    for row in heads.lines().step_by(STRIDE) {
        let (head, name) = row.split_once('\t').unwrap();
        let from = clone.sh(&format!("git -C ../up merge-base {head} {TIP} || true"));
        let Some(position) = line.iter().position(|commit| *commit == from) else {
            continue;
        };
        let is_empty = clone
            .sh(&format!("git -C ../up diff --name-only {from} {head}"))
            .is_empty();
        if is_empty || from == TIP {
            continue;
        }

        let distance = DISTANCES[bumps.len() % DISTANCES.len()];
        bumps.push(Bump {
            number: name.split('/').nth(2).unwrap().parse().unwrap(),
            head: head.to_owned(),
            from,
            to: line.get(position + distance).unwrap_or(&TIP).to_string(),
        });
    }
    bumps
}

fn compare(clone: &Sandbox, bump: &Bump) -> Comparison {
    let Bump { head, from, to, .. } = bump;
    let up = clone.path("../up");
    let git = format!("git -C '{}'", up.display());

    let s = Sandbox::empty();
    let source = format!("{{git: '{}', rev: '{from}'}}", up.display());
    s.write(
        "fixstack.yaml",
        format!("format: 1\nname: mlx\nsource: {source}\n"),
    );
    s.sh(&format!("{git} diff --binary {from} {head} > 1.patch"));
    s.record(1, &format!("patch: 1.patch\n{UNTESTED}"));

    let ours = s.run(&format!("--offline bump {to}"));
    let outcome = ours.each("outcome");
    let theirs = s.sh(&format!(
        "{git} merge-tree --name-only --merge-base={from} {to} {head} || true"
    ));
    let conflicts: Vec<&str> = theirs
        .lines()
        .filter(|line| line.starts_with("CONFLICT"))
        .collect();
    let tree = theirs.lines().next().unwrap();
    let has_gits_tree = || {
        let differences = s.sh(&format!(
            "export GIT_INDEX_FILE=\"$PWD/index\" GIT_DIR='{}/.git' GIT_WORK_TREE=.fixstack/tree
            git add --all --force
            git diff-index --cached --name-only {tree}",
            up.display()
        ));
        differences.is_empty()
    };
    let was_merged = || {
        let subjects = s.sh(&format!("{git} log --format=%s {from}..{to}"));
        subjects.contains(&format!("(#{})", bump.number))
    };

    match (outcome.as_str(), conflicts.is_empty()) {
        ("conflict" | "gone" | "review", false) => Comparison::BothStop,
        ("review", true) if ours.stderr.contains("has it twice") && has_gits_tree() => {
            Comparison::GitDoublesAFunction
        }
        (_, true) if ours.code == 0 && has_gits_tree() => Comparison::SameTree,
        ("absorbed", _) if was_merged() => Comparison::Landed,
        _ => Comparison::Unexplained(format!(
            "{from}..{to} {outcome}: {conflicts:?} {}",
            ours.stderr
        )),
    }
}
