//! The library, as a host crate's build script uses it.

use crate::support::*;

const CARGO: &str = env!("CARGO");
const TARGET_TMPDIR: &str = env!("CARGO_TARGET_TMPDIR");

#[test]
fn a_host_crate_compiles_the_patched_example_and_follows_its_records() {
    let s = Sandbox::empty();
    s.sh(&format!(
        "cp -R '{REPOSITORY}/tests/data/host-crate/.' '{REPOSITORY}/Cargo.lock' .
        fixstack demo vendor
        rm -r vendor/.fixstack"
    ));
    let manifest = s.read("Cargo.toml.in").replace("@REPOSITORY@", REPOSITORY);
    s.write("Cargo.toml", manifest);
    let run_host = format!(
        "export TILEKIT_TILE_EDGE=4294967296
        '{CARGO}' run -q --offline --target-dir '{TARGET_TMPDIR}/..'"
    );

    assert_eq!(s.sh(&run_host), "16");
    assert!(!s.path("vendor/.fixstack").exists());

    s.ok("-C vendor retire 3");
    assert_eq!(s.sh(&run_host), "0");
}
