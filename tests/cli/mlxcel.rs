//! The overlay of mlxcel, from a clone of chiuchris/mlxcel, on a clone of MLX. Nothing is built.
//!
//! ```sh
//! FIXSTACK_MLXCEL=/path/to/mlxcel FIXSTACK_REFERENCE=/path/to/mlx \
//!     cargo test --test cli mlxcel -- --ignored
//! ```

use crate::real_mlx::{beside_mlx, offline};
use crate::support::*;

fn clone() -> String {
    let clone = std::env::var("FIXSTACK_MLXCEL").unwrap_or_default();
    assert!(
        !clone.is_empty(),
        "set FIXSTACK_MLXCEL to a clone of chiuchris/mlxcel"
    );
    clone
}

/// A project that has imported mlxcel's `patches/`.
fn imported() -> Sandbox {
    let clone = clone();
    let s = beside_mlx();
    s.sh(&format!(
        "mkdir ../overlay
        git -C '{clone}' archive 2582f6ef:src/lib/mlx-cpp/patches | tar -x -C ../overlay"
    ));
    offline(&s, 0, "init --git ../up --rev b7c3dd6d");
    offline(&s, 0, "import overlay ../overlay");
    offline(&s, 0, "apply");
    s
}

fn undone(s: &Sandbox) -> Vec<String> {
    let audit = offline(s, 1, "audit");
    let entries = items(&audit.json["audit"]).iter();
    entries
        .map(|entry| entry["commit"].as_str().unwrap()[..8].to_owned())
        .collect()
}

#[test]
#[ignore = "needs clones of mlxcel and MLX in FIXSTACK_MLXCEL and FIXSTACK_REFERENCE"]
fn the_audit_names_seven_commits_and_a_restore_brings_a_lost_function_back() {
    let s = imported();
    let seven = [
        "b7c3dd6d", "a5a684db", "b5404c99", "790be8aa", "d142de6a", "66f58032", "0ff1115a",
    ];
    assert_eq!(undone(&s), seven);
    assert_lacks(&s.tree("mlx/backend/cuda/matmul.cpp"), "BlockMaskedMM");

    offline(&s, 0, "audit --restore 0ff1115a");

    assert_eq!(undone(&s), seven[..6]);
    assert_contains(&s.tree("mlx/backend/cuda/matmul.cpp"), "BlockMaskedMM");
}

/// Adopts both overlays in a clone that is at this commit, and returns the import's answer.
fn adopt_at(commit: &str) -> (Sandbox, Run) {
    const PROJECT: &str = "-C src/lib/mlx-cpp";

    let s = beside_mlx();
    let clone = clone();
    s.sh(&format!(
        "git clone -q --shared --no-checkout '{clone}' .; git checkout -q {commit}"
    ));
    let up = s.path("../up");
    let run = |arguments: &str| {
        let reference = up.display();
        s.ok(&format!(
            "{PROJECT} --offline --reference '{reference}' {arguments}"
        ))
    };

    let init = run("init --overlay patches --overlay patches-cuda,feature=cuda,prefix=mlx");
    let import = run("import overlay --history");
    run("check");

    let pins = items(&init.json["init"]["pins"]).iter();
    let linked = pins.filter(|pin| pin["left"].is_null());
    assert_eq!(
        linked.map(|pin| &pin["file"]).collect::<Vec<_>>(),
        [
            "CMakeLists.txt",
            "../../../.github/workflows/release.yml",
            "../mlxcel-core/build.rs"
        ]
    );
    let hunks = items(&import.json["import"]["hunks"]);
    assert!(hunks.iter().all(|hunk| !hunk["basis"].is_null()));
    (s, import)
}

fn changed_copies(s: &Sandbox) -> String {
    s.sh("git status --porcelain 'src/lib/mlx-cpp/patches*'")
}

#[test]
#[ignore = "needs clones of mlxcel and MLX in FIXSTACK_MLXCEL and FIXSTACK_REFERENCE"]
fn two_commands_adopt_both_overlays_and_the_three_pins() {
    let (s, import) = adopt_at("2582f6ef");
    assert_eq!(changed_copies(&s), "");

    let mut undone = Vec::new();
    let subjects = s.sh("git log --format=%s -- 'src/lib/mlx-cpp/patches*'");
    for fix in items(&import.json["fixes"]) {
        let title = fix["title"].as_str().unwrap();
        match title.strip_prefix("Undo upstream's ") {
            Some(rest) => undone.push(&rest[..8]),
            None => assert_contains(&subjects, title),
        }
    }
    assert_eq!(
        undone,
        [
            "0ff1115a", "66f58032", "d142de6a", "0778926a", "790be8aa", "b5404c99"
        ]
    );

    // This commit moved the pin, and undid two of upstream's on purpose.
    let revert = s.sh("grep -l git:a9cc0c3 src/lib/mlx-cpp/fixes/*.yaml");
    assert_contains(&s.read(&revert), "#829");
}

#[test]
#[ignore = "needs clones of mlxcel and MLX in FIXSTACK_MLXCEL and FIXSTACK_REFERENCE"]
fn the_same_commands_adopt_an_earlier_state() {
    let (s, import) = adopt_at("2546fcb^");

    let needless = "mlx/backend/metal/kernels/scaled_dot_product_attention.metal";
    import.says(&format!("is removed: {needless}"));
    assert_eq!(
        changed_copies(&s),
        format!("D src/lib/mlx-cpp/patches/{needless}")
    );
}
