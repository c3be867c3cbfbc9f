//! Warnings for what the tree lacks, and for what an overlay hides.

use crate::fixtures::*;
use crate::support::*;

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5000\n";

#[test]
fn an_lfs_pointer_gets_a_warning_until_a_fix_brings_the_file() {
    let s = Sandbox::new(&[
        (".gitattributes", "*.dat filter=lfs -text\n"),
        ("lib/table.dat", POINTER),
        ("lib/real.dat", "real\n"),
    ]);
    s.append("fixstack.yaml", "  subdir: lib\n");
    s.ok("apply")
        .says("a Git LFS pointer in place of table.dat\n");

    s.write("patches/table.dat", "the table\n");
    s.copy_fix(1, "table.dat", "patches/table.dat", UNTESTED);
    assert_eq!(s.ok("apply").stderr, "");
}

#[test]
fn a_copy_of_a_file_that_the_layer_deletes_gets_a_warning() {
    let s = no_fixes();
    s.sh("cd ../up; git checkout -q -b fork; git rm -q b; git commit -qm Fork");
    s.append(
        "fixstack.yaml",
        "layers: [{name: f, git: ../up, rev: fork}]\n",
    );
    s.write("../overlay/b", lines(&[]));

    s.ok("import overlay ../overlay")
        .says("layer f deletes b, and the overlay's copy brings it back");
    s.sh("fixstack undo; rm ../overlay/b; fixstack import overlay ../overlay; fixstack apply");
    assert_eq!(s.files(".fixstack/tree"), ["a"]);
}

#[test]
fn a_crlf_copy_of_a_file_in_conflict_gets_a_warning() {
    let s = no_fixes();
    s.sh("git -C ../up checkout -q -b fork");
    s.commit("Fork", &[("a", &lines(&[(5, "fork")]))]);
    s.sh("git -C ../up checkout -q main");
    s.commit("Clash", &[("a", &lines(&[(5, "theirs")]))]);
    s.sh("rm fixstack.yaml; fixstack init --git ../up");
    s.append(
        "fixstack.yaml",
        "layers: [{name: f, git: ../up, rev: fork}]\n",
    );
    let copy = lines(&[(5, "both"), (20, "fix")]);

    s.write("../overlay/a", copy.replace('\n', "\r\n"));
    s.ok("import overlay ../overlay")
        .says("the copy of a has CRLF line ends");

    s.ok("undo");
    s.write("../overlay/a", &copy);
    let run = s.ok("import overlay ../overlay");
    assert_lacks(&run.stderr, "CRLF");
    assert_eq!(items(&run.json["import"]["imported"]).len(), 1);
}

#[test]
fn a_declared_overlay_keeps_a_file_that_the_layer_deletes() {
    for copy in [None, Some(lines(&[])), Some(lines(&[(5, "mine")]))] {
        let s = no_fixes();
        s.sh("cd ../up; git checkout -q -b fork; git rm -q b; git commit -qm Fork");
        s.sh("mkdir ov");
        s.append(
            "fixstack.yaml",
            "layers: [{name: f, git: ../up, rev: fork}]\noverlays: [{dir: ov}]\n",
        );
        if let Some(copy) = &copy {
            s.write("ov/b", copy);
        }

        s.ok("import overlay")
            .says("layer f deletes b, which no overlay can do");
        s.ok("apply --locked");
        assert_eq!(s.tree("b"), copy.unwrap_or(lines(&[])));
    }
}
