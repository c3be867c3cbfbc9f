//! These apply and compare, and build nothing. They run when FIXSTACK_REFERENCE names a clone of ml-explore/mlx
//! with its pull requests.

use std::io::Write;

use crate::support::*;

const TIP: &str = "846d176227a0ac13d2667e58d2bb68b322109ab0";
const FORK: &str = "75915908dfe5028335d318b10340313744fd3a8d";

/// Straight to the terminal, past the test harness's capture.
pub fn skip(reason: &str) {
    let line = format!(
        "SKIPPED {}: {reason}\n",
        std::thread::current().name().unwrap()
    );
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// This repository's project, with a clone that borrows the reference's objects as `../up`.
fn with_mlx(test: impl FnOnce(&Sandbox, &dyn Fn(i32, &str) -> Run)) {
    let Some(reference) = std::env::var("FIXSTACK_REFERENCE")
        .ok()
        .filter(|path| !path.is_empty())
    else {
        return skip("FIXSTACK_REFERENCE is not set");
    };
    let s = Sandbox::empty();
    s.sh(&format!("git clone -q --shared --no-checkout '{reference}' ../up; cd '{REPOSITORY}'; cp -R fixstack.yaml fixstack.lock LOCAL_FIXES.md fixes patches-rocm \"$OLDPWD\""));
    test(&s, &|code, arguments| {
        s.exits(code, &format!("--offline --reference ../up {arguments}"))
    });
}

#[test]
fn the_tree_is_pin_and_layer_but_for_the_fixed_files() {
    with_mlx(|s, run| {
        let applied = run(0, "apply --locked");
        assert_eq!(run(0, "apply").list("written"), "");
        s.sh(&format!("cd ../up; git checkout -q 39886de4; git checkout -q {FORK} -- CMakeLists.txt mlx ':!mlx/backend/cuda' ':!mlx/backend/metal'"));
        let (tree, expected) = (s.snapshot(".fixstack/tree"), s.snapshot("../up"));
        let differing: Vec<&String> = tree
            .keys()
            .chain(expected.keys())
            .filter(|path| tree.get(*path) != expected.get(*path))
            .collect();
        assert_eq!(differing.len(), 8 + 7);
        assert!(
            differing
                .iter()
                .all(|path| applied.each("files").contains(*path))
        );
    });
}

#[test]
fn bumps_and_the_forecast_name_the_known_commits() {
    with_mlx(|_, run| {
        let bump = run(1, &format!("bump {TIP} --dry-run"));
        let conflicts = bump.json["layers"][0]["conflicts"]
            .as_array()
            .unwrap()
            .iter();
        let conflicts: Vec<String> = conflicts
            .map(|own| {
                format!(
                    "{} {}",
                    own["hunks"],
                    &own["caused_by"].as_str().unwrap()[..8]
                )
            })
            .collect();
        assert_eq!(
            (conflicts.join(", "), bump.each("outcome")),
            (
                "2 b5404c99, 3 51bef6fc, 1 1f9fed2d".into(),
                "clean clean clean clean clean".into()
            )
        );
        assert!(
            run(0, &format!("forecast {TIP}")).json["layers"][0]["breaks_at"]
                .as_str()
                .unwrap()
                .starts_with("51bef6fc")
        );
        for commit in ["dfe7ff00", "0dadb703"] {
            assert_eq!(
                run(0, &format!("bump {commit} --layer rocm-fork --dry-run")).each("outcome"),
                "moved clean clean clean clean"
            );
        }
        assert_eq!(
            run(1, "bump eef0ca42 --layer rocm-fork --dry-run").json["fixes"][0]["outcome"],
            "conflict"
        );
    });
}

#[test]
fn each_package_applies_alone_on_the_fork() {
    with_mlx(|s, run| {
        run(0, "export --out ../out");
        let applied = s.sh(&format!("cd ../up; for package in ../out/0*; do git checkout -q {FORK}; git am -q $package/*.patch; basename $package | cut -c4; done | xargs"));
        assert_eq!(applied, "2 3 5");
    });
}

#[test]
fn the_stack_goes_out_as_an_overlay_and_comes_back() {
    with_mlx(|s, run| {
        let before = run(0, "apply");
        run(0, "overlay --out ../overlay");
        s.sh("rm -r fixes patches-rocm fixstack.lock; mv LOCAL_FIXES.md ../overlay");
        let after = run(
            0,
            "import overlay ../overlay --notes ../overlay/LOCAL_FIXES.md",
        );
        assert_eq!(
            ["title", "status", "files"].map(|field| after.each(field)),
            ["title", "status", "files"].map(|field| before.each(field))
        );
        assert_eq!(run(0, "apply").json["tree"], before.json["tree"]);
    });
}

#[test]
fn the_last_500_commits_give_the_tip() {
    with_mlx(|s, run| {
        s.sh(&format!("rm -r ./*; cd ../up; git checkout -q {TIP}; git format-patch -q --always -500 -o ../mails; cd ../mails; ls *.patch > series"));
        run(
            0,
            &format!(
                "init --git ../up --rev {}",
                s.sh("git -C ../up rev-parse HEAD~500")
            ),
        );
        s.sh("mkdir p; n=0; for mail in ../mails/*.patch; do n=$((n+1)); cp $mail p/$n; grep -q '^diff --git' $mail && patch=p/$n || patch='[]'; \
              printf 'title: x\\nrationale: x\\nuntested: x\\nupstream: {status: unknown}\\npatch: %s\\n' $patch > fixes/$n-x.yaml; done");
        assert_eq!(run(0, "apply").json["fixes"].as_array().unwrap().len(), 500);
        assert!(s.snapshot(".fixstack/tree") == s.snapshot("../up"));
    });
}

#[test]
fn exactly_the_merged_pull_requests_are_absorbed() {
    with_mlx(|s, run| {
        s.sh("rm -r ./*");
        run(0, "init --git ../up --rev 2c46b953");
        let table =
            std::fs::read_to_string(format!("{REPOSITORY}/bench/mlx-pull-requests.tsv")).unwrap();
        let rows: Vec<Vec<&str>> = table
            .lines()
            .skip(1)
            .map(|row| row.split('\t').collect())
            .collect();
        for (id, row) in (1..).zip(&rows) {
            s.sh(&format!(
                "git -C ../up diff --binary {TIP}...{} > {id}.patch",
                row[2]
            ));
            s.record(id, &format!("patch: {id}.patch\nuntested: x\nupstream: {{status: submitted, url: 'https://github.com/ml-explore/mlx/pull/{}'}}\n", row[0]));
        }
        let absorbed = || {
            run(1, &format!("bump {TIP} --dry-run"))
                .each("outcome")
                .split(' ')
                .map(|outcome| outcome == "absorbed")
                .collect::<Vec<_>>()
        };
        run(0, "apply");
        assert_eq!(
            absorbed(),
            rows.iter()
                .map(|row| row[1] == "merged")
                .collect::<Vec<_>>()
        );
        s.sh("for record in fixes/*.yaml; do sed 's,/pull/,/elsewhere/,' $record > edited; mv edited $record; done");
        assert_eq!(
            absorbed()
                .iter()
                .filter(|is_absorbed| **is_absorbed)
                .count(),
            7
        );
    });
}
