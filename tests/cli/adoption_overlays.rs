//! `import overlay` of the overlays that the manifest declares.

use insta::assert_snapshot;

use crate::adoption_history::{IMPORT, copy, host, record, records};
use crate::support::*;

#[test]
fn all_declared_overlays_are_imported_with_their_features_and_prefix() {
    let s = host();
    s.write("gpu/b", lines(&[(7, "gpu")]));
    copy(&s, "Both", "ov/src/a", &[(5, "five")]);
    copy(&s, "On top", "gpu/a", &[(5, "five"), (6, "gpu")]);
    s.write("gpu/a", lines(&[(5, "five"), (6, "gpu"), (8, "eight")]));
    copy(&s, "Below", "ov/src/a", &[(5, "five"), (8, "eight")]);
    s.ok("init --overlay ov --overlay gpu,feature=gpu,prefix=src");

    s.ok(IMPORT);

    assert_eq!(
        records(&s),
        [
            "Both: -5 +five",
            "Both: -7 +gpu",
            "Below: -8 +eight",
            "On top: -6 +gpu"
        ]
    );
    let when = ["0001", "0002", "0003", "0004"].map(|id| record(&s, id)["when"].to_string());
    assert_eq!(when, ["null", "[\"gpu\"]", "null", "[\"gpu\"]"]);
    assert_eq!(s.sh("git status --porcelain ov gpu"), "");
    assert_eq!(items(&s.ok("log").json["log"]).len(), 2);
    s.ok("check");
}

#[test]
fn a_named_folder_has_its_declaration() {
    let s = host();
    copy(&s, "Fix", "gpu/a", &[(5, "five")]);
    s.ok("init --overlay gpu,feature=gpu,prefix=src");

    s.ok("import overlay ./gpu/");

    s.ok("apply --features gpu");
    assert_eq!(s.tree("src/a"), lines(&[(5, "five")]));
    s.ok("apply");
    assert_eq!(s.tree("src/a"), lines(&[]));
}

#[test]
fn a_forgotten_prefix_is_pointed_out_and_its_remedy_works() {
    let s = host();
    s.write("ov/new", "new\n");
    copy(&s, "Fix", "ov/a", &[(5, "five")]);
    s.ok("init --overlay ov");

    assert_snapshot!(s.transcript(IMPORT), @"
    $ fixstack import overlay --history
    imported 1 record: 1 unknown
    hunks: 2 by commit
    updated .gitattributes, LOCAL_FIXES.md, fixes/0001-fix.yaml, fixstack.lock, patches/0001-fix.patch
    [stderr]
    warning: a copy lands where the source has nothing: a (not on src/a)
      --> ov
      help: unless the file is new, run `fixstack undo`, give the overlay `prefix: src` under `overlays:`, and import again
    [exit 0]
    ");

    s.ok("undo");
    s.replace("fixstack.yaml", "{dir: ov}", "{dir: ov, prefix: src}");
    assert_eq!(s.ok(IMPORT).stderr, "");
    assert_eq!(records(&s), ["Fix: -5 +five +new"]);
}

#[test]
fn with_no_folder_the_manifest_must_declare_one() {
    let s = host();
    s.ok("init");

    s.exits(2, "import overlay").says("declares no overlay");
}

#[test]
fn a_copy_that_changes_nothing_is_removed_with_a_warning() {
    let s = host();
    s.write("ov/src/b", lines(&[]));
    copy(&s, "Fix", "ov/src/a", &[(5, "five")]);
    s.ok("init --overlay ov");

    s.ok(IMPORT).says("equals the pin's file is removed: src/b");

    assert_eq!(s.files("ov"), ["src/a"]);
    s.ok("check");
}

#[test]
fn a_fork_in_a_declared_overlay_is_no_ones_change() {
    let s = host();
    let base = s.sh("git -C ../up rev-parse HEAD");
    let fork = s.commit("Port", &[("src/gpu", &lines(&[]))]);
    let keys = format!("source: ../up\nbranch: gpu\ncommit: {fork}\nmerge_base: {base}\n");
    s.write("ov/UPSTREAM", keys);
    copy(&s, "Vendor the fork", "ov/src/gpu", &[]);
    copy(&s, "Fix", "ov/src/gpu", &[(5, "five")]);

    s.ok("init --from ov --git ../up --features gpu --overlay ov,feature=gpu");
    s.ok(IMPORT);

    assert_eq!(records(&s), ["Fix: -5 +five"]);
    s.ok("check");
}
