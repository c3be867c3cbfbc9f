//! This repository's own project, and MLX's history, on a real clone of ml-explore/mlx.
//!
//! These tests apply and compare, and build nothing. The clone needs its pull requests:
//!
//! ```sh
//! FIXSTACK_REFERENCE=/path/to/mlx cargo test --test cli real_mlx -- --ignored
//! ```

use std::fs;

use serde_json::Value;

use crate::support::*;

const PIN: &str = "39886de4";
const FORK: &str = "75915908dfe5028335d318b10340313744fd3a8d";
pub const TIP: &str = "846d176227a0ac13d2667e58d2bb68b322109ab0";

/// An empty project, beside a clone `../up` that borrows the objects of the user's clone.
pub fn beside_mlx() -> Sandbox {
    let reference = std::env::var("FIXSTACK_REFERENCE").unwrap_or_default();
    assert!(
        !reference.is_empty(),
        "set FIXSTACK_REFERENCE to a clone of ml-explore/mlx that has its pull requests"
    );
    let Ok(clone) = fs::canonicalize(&reference) else {
        panic!("FIXSTACK_REFERENCE names {reference}, which does not exist");
    };

    let s = Sandbox::empty();
    let clone = clone.display();
    s.sh(&format!(
        "git clone -q --shared --no-checkout '{clone}' ../up"
    ));
    s
}

/// A copy of this repository's project, beside the clone.
fn own_project() -> Sandbox {
    let s = beside_mlx();
    for name in [
        "fixstack.yaml",
        "fixstack.lock",
        "LOCAL_FIXES.md",
        "fixstack.evidence.json",
        "fixes",
        "patches-rocm",
    ] {
        s.sh(&format!("cp -R '{REPOSITORY}/{name}' ."));
    }
    s
}

/// Runs the program with the clone as its only source of commits.
#[track_caller]
pub fn offline(s: &Sandbox, code: i32, arguments: &str) -> Run {
    s.exits(code, &format!("--offline --reference ../up {arguments}"))
}

fn short_hash(commit: &Value) -> &str {
    &commit.as_str().unwrap()[..8]
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn the_tree_is_pin_and_layer_but_for_the_fixed_files() {
    let s = own_project();
    s.sh(&format!(
        "cd ../up
        git checkout -q {PIN}
        git checkout -q {FORK} -- CMakeLists.txt mlx ':!mlx/backend/cuda' ':!mlx/backend/metal'"
    ));

    let fixed_files = offline(&s, 0, "apply --locked").each("files");

    let tree = s.snapshot(".fixstack/tree");
    let unfixed = s.snapshot("../up");
    let differs = |path: &&String| tree.get(*path) != unfixed.get(*path);
    assert_eq!(tree.keys().filter(differs).count(), 8);
    assert_eq!(unfixed.keys().filter(differs).count(), 7);
    for path in tree.keys().chain(unfixed.keys()).filter(differs) {
        assert_contains(&fixed_files, path);
    }
    assert_eq!(offline(&s, 0, "apply").list("written"), "");
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn a_bump_of_the_source_and_the_forecast_name_the_known_commits() {
    let s = own_project();

    let bump = offline(&s, 1, &format!("bump {TIP} --dry-run"));
    let forecast = offline(&s, 0, &format!("forecast {TIP}"));

    let conflicts: Vec<String> = items(&bump.json["layers"][0]["conflicts"])
        .iter()
        .map(|file| format!("{} by {}", file["hunks"], short_hash(&file["caused_by"])))
        .collect();
    assert_eq!(
        conflicts,
        ["2 by b5404c99", "3 by 51bef6fc", "1 by 1f9fed2d"]
    );
    assert_eq!(bump.each("outcome"), "clean clean clean clean clean");
    assert_eq!(
        short_hash(&forecast.json["layers"][0]["breaks_at"]),
        "51bef6fc"
    );
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn bumps_of_the_fork_have_the_known_outcomes() {
    let s = own_project();

    for commit in ["dfe7ff00", "0dadb703"] {
        let bump = offline(&s, 0, &format!("bump {commit} --layer rocm-fork --dry-run"));
        assert_eq!(bump.each("outcome"), "moved clean clean clean clean");
    }

    let bump = offline(&s, 1, "bump eef0ca42 --layer rocm-fork --dry-run");
    assert_eq!(bump.json["fixes"][0]["outcome"], "conflict");
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn the_fixes_undo_only_commits_of_the_fork_and_say_so() {
    let s = own_project();

    let audit = offline(&s, 0, "audit");

    let entries = items(&audit.json["audit"]).iter();
    let commits: Vec<&str> = entries.map(|entry| short_hash(&entry["commit"])).collect();
    assert_eq!(commits, ["0fc27fc1", "82fb6809", "7c800305"]);
    let of_the_fork = s.sh(&format!("git -C ../up rev-list {TIP}..{FORK}"));
    assert!(commits.iter().all(|commit| of_the_fork.contains(commit)));
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn each_package_applies_alone_on_the_fork() {
    let s = own_project();

    offline(&s, 0, "export --out ../out");

    let applied = s.sh(&format!(
        "cd ../up
        for package in ../out/0*; do
            git checkout -q {FORK}
            git am -q $package/*.patch
            basename $package | cut -c4
        done"
    ));
    assert_eq!(applied, "2\n3\n5");
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn the_stack_goes_out_as_an_overlay_and_comes_back() {
    let s = own_project();
    let before = offline(&s, 0, "apply");

    offline(&s, 0, "overlay --out ../overlay");
    s.sh("rm -r fixes patches-rocm fixstack.lock *.json; mv LOCAL_FIXES.md ../overlay");
    let after = offline(
        &s,
        0,
        "import overlay ../overlay --notes ../overlay/LOCAL_FIXES.md",
    );

    for field in ["title", "status", "files"] {
        assert_eq!(after.each(field), before.each(field));
    }
    assert_eq!(offline(&s, 0, "apply").json["tree"], before.json["tree"]);
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn the_last_500_commits_give_the_tip() {
    let s = beside_mlx();
    s.sh(&format!("git -C ../up checkout -q {TIP}"));
    s.sh("git -C ../up format-patch -q --always --numbered-files -500 -o \"$PWD/mails\"");
    let pin = s.sh("git -C ../up rev-parse HEAD~500");
    offline(&s, 0, &format!("init --git ../up --rev {pin}"));
    let with_diff = s.sh("grep -l '^diff --git' mails/*");
    for id in 1..=500 {
        let mail = format!("mails/{id}");
        let has_diff = with_diff.lines().any(|name| name == mail);
        let patch = if has_diff { &mail } else { "[]" };
        s.record(id, &format!("patch: {patch}\n{UNTESTED}"));
    }

    let run = offline(&s, 0, "apply");

    assert_eq!(items(&run.json["fixes"]).len(), 500);
    // On failure, `assert_eq!` would print both trees whole.
    assert!(s.snapshot(".fixstack/tree") == s.snapshot("../up"));
}

/// A row of the benchmark's table of pull requests.
struct PullRequest {
    number: String,
    is_merged: bool,
    head: String,
}

fn pull_requests() -> Vec<PullRequest> {
    let table = fs::read_to_string(format!("{REPOSITORY}/bench/mlx-pull-requests.tsv")).unwrap();
    let parse = |row: &str| {
        let cells: Vec<&str> = row.split('\t').collect();
        PullRequest {
            number: cells[0].to_owned(),
            is_merged: cells[1] == "merged",
            head: cells[2].to_owned(),
        }
    };
    table.lines().skip(1).map(parse).collect()
}

/// Whether a bump to the tip finds each fix absorbed.
fn absorbed_at_tip(s: &Sandbox) -> Vec<bool> {
    let bump = offline(s, 1, &format!("bump {TIP} --dry-run"));
    assert_contains(&bump.each("outcome"), "conflict");

    let fixes = items(&bump.json["fixes"]);
    fixes
        .iter()
        .map(|fix| fix["outcome"] == "absorbed")
        .collect()
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn exactly_the_merged_pull_requests_are_absorbed() {
    let s = beside_mlx();
    offline(&s, 0, "init --git ../up --rev 2c46b953");
    let requests = pull_requests();
    for (id, request) in (1..).zip(&requests) {
        let range = format!("{TIP}...{}", request.head);
        s.sh(&format!("git -C ../up diff --binary {range} > {id}.patch"));
        let url = format!("https://github.com/ml-explore/mlx/pull/{}", request.number);
        let upstream = format!("upstream: {{status: submitted, url: '{url}'}}");
        s.record(id, &format!("patch: {id}.patch\nuntested: x\n{upstream}\n"));
    }
    offline(&s, 0, "apply");

    let merged: Vec<bool> = requests.iter().map(|request| request.is_merged).collect();
    assert_eq!(absorbed_at_tip(&s), merged);

    // Without its number, a pull request is recognised by its changed lines.
    for id in 1..=requests.len() {
        s.replace(&format!("fixes/{id:04}-f.yaml"), "/pull/", "/elsewhere/");
    }
    assert_eq!(absorbed_at_tip(&s), merged);
}

#[test]
#[ignore = "needs a clone of MLX in FIXSTACK_REFERENCE"]
fn drift_names_what_a_compiler_and_a_linker_find_at_the_tip() {
    let s = own_project();
    offline(&s, 0, "drift");

    let run = offline(&s, 1, &format!("drift {TIP}"));
    let (unported, breaks): (Vec<&Value>, Vec<&Value>) = items(&run.json["drift"])
        .iter()
        .partition(|entry| entry["kind"] == "unported");
    let breaks = breaks.iter().map(|entry| {
        let file = entry["path"].as_str().unwrap().rsplit('/').next().unwrap();
        format!("{file}:{} {}", entry["line"], short_hash(&entry["commit"]))
    });
    assert_eq!(
        Vec::from_iter(breaks),
        [
            "compiled.cpp:913 b5404c99",
            "custom_kernel.cpp:246 51bef6fc",
            "scaled_dot_product_attention.cpp:144 772bc8a0",
            "event.hip:385 06f154bc",
            "primitives.cpp:36 a79332de",
            "sort.hip:653 5ec30acd",
        ]
    );

    let commits = unported.iter().map(|entry| short_hash(&entry["commit"]));
    let commits = std::collections::BTreeSet::from_iter(commits);
    assert_eq!(commits.len(), 17);
    assert!(commits.contains("9f5f7931") && commits.contains("d5841be9"));
}
