//! The overlay of mlxcel, from a clone of chiuchris/mlxcel, on a clone of MLX. Nothing is built.
//!
//! ```sh
//! FIXSTACK_MLXCEL=/path/to/mlxcel FIXSTACK_REFERENCE=/path/to/mlx \
//!     cargo test --test cli mlxcel -- --ignored
//! ```

use crate::real_mlx::{beside_mlx, offline};
use crate::support::*;

/// A project that has imported mlxcel's `patches/`.
fn imported() -> Sandbox {
    let clone = std::env::var("FIXSTACK_MLXCEL").unwrap_or_default();
    assert!(
        !clone.is_empty(),
        "set FIXSTACK_MLXCEL to a clone of chiuchris/mlxcel"
    );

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
