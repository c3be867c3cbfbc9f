use crate::support::*;

#[test]
fn a_host_crate_compiles_the_patched_example_and_follows_its_records() {
    let s = Sandbox::empty();
    s.sh(&format!("cp -R '{REPOSITORY}/tests/data/host-crate/.' '{REPOSITORY}/Cargo.lock' .; fixstack demo vendor; rm -r vendor/.fixstack"));
    s.write(
        "Cargo.toml",
        s.read("Cargo.toml.in").replace("@REPOSITORY@", REPOSITORY),
    );
    let run = format!(
        "TILEKIT_TILE_EDGE=4294967296 '{}' run -q --offline --target-dir '{}/..'",
        env!("CARGO"),
        env!("CARGO_TARGET_TMPDIR")
    );
    assert_eq!(s.sh(&run), "16");
    assert!(!s.path("vendor/.fixstack").exists());
    s.sh("fixstack -C vendor retire 3");
    assert_eq!(s.sh(&run), "0");
}
