//! The library, as a host crate's build script uses it.

use std::collections::BTreeSet;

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

#[test]
fn a_build_script_compiles_at_most_150_crates() {
    let listing = Sandbox::empty().sh(&format!(
        "'{CARGO}' tree --offline --manifest-path '{REPOSITORY}/Cargo.toml' \
            --no-default-features -e normal,build --prefix none"
    ));

    let lines = listing.lines().map(|line| line.trim_end_matches(" (*)"));
    let crates: BTreeSet<&str> = lines.collect();
    assert!(crates.len() <= 150, "{} crates", crates.len());
}

#[test]
fn the_library_alone_gives_the_programs_tree_for_every_source_with_no_home() {
    let s = Sandbox::new(&[("a", &lines(&[])), ("b.py", "def f():\n    return 1\n")]);
    s.line_fix(1, "a", 5, "five", UNTESTED);
    s.record(
        2,
        &format!("patch: [{{file: b.py, replace: 'return 1', with: 'return 2'}}]\n{UNTESTED}"),
    );
    s.sh(&format!(
        "mkdir -p ../host/src ../folder; cp '{REPOSITORY}/Cargo.lock' ../host
        cp ../up/a ../up/b.py ../folder
        git -C ../up archive -o ../up.tar.gz HEAD; git -C ../up archive -o ../up.zip HEAD
        echo > ../no-folder"
    ));
    s.write(
        "../host/Cargo.toml",
        format!(
            "[package]\nname = 'applier'\nedition = '2024'\n[workspace]\n\
             [build-dependencies]\nfixstack = {{path = '{REPOSITORY}', default-features = false}}\n\
             [profile.dev]\ndebug = false\n"
        ),
    );
    s.write("../host/src/lib.rs", "");
    s.write(
        "../host/build.rs",
        r#"fn main() -> Result<(), fixstack::Error> {
            unsafe { std::env::set_var("HOME", "../no-folder/home") };
            unsafe { std::env::remove_var("XDG_CACHE_HOME") };
            for name in ["git", "tar", "zip", "path"] {
                fixstack::Apply::new(format!("../{name}")).run(format!("../out/{name}"))?;
            }
            Ok(())
        }"#,
    );
    let sources = [
        ("git", "--git ../up"),
        ("tar", "--archive ../up.tar.gz"),
        ("zip", "--archive ../up.zip"),
        ("path", "--path ../folder"),
    ];
    for (name, source) in sources {
        s.sh(&format!(
            "mkdir ../{name}; cd ../{name}; fixstack init {source}
            cp -R ../project/fixes ../project/patches .
            fixstack apply --out ../expected/{name}; rm -r .fixstack"
        ));
    }

    s.sh(&format!(
        "cd ../host; '{CARGO}' build -q --offline --target-dir '{TARGET_TMPDIR}/..'"
    ));

    for (name, _) in sources {
        let tree = s.snapshot(&format!("../out/{name}/tree"));
        assert_eq!(tree, s.snapshot(&format!("../expected/{name}")));
        assert_contains(&tree["b.py"], "return 2");
        assert!(!s.path(&format!("../{name}/.fixstack")).exists());
    }
}
